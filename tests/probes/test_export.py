import csv
import functools

import numpy as np
import pytest
from vcdvcd import VCDVCD

import mark1
from mark1.probes import Recording, export

NAMES = ["operator.phase", "cell[9,9].*", "s[189].on", "a[3].*", "r[0].*", "pot[2:6,0].*"]


@pytest.fixture(scope="module")
def whole():
    keys = {"training.trials": 12, "training.curve_cards": 0}
    return mark1.run("e-vs-x", overrides=keys, probes=NAMES).probes


@pytest.fixture(params=["at once", "piece by piece"])
def traces(whole, request, monkeypatch):
    if request.param == "at once":
        return whole
    pieces = functools.partial(Recording.pieces, most_points=1)
    monkeypatch.setattr(Recording, "pieces", lambda self, *_: pieces(self))
    monkeypatch.setattr(export, "CELLS_AT_ONCE", 500)
    return whole.between(3.3, 40.1)


def test_lines_between_the_rows_of_a_table_draw_every_signal(traces, tmp_path):
    traces.save(tmp_path / "t.csv"), traces.save(tmp_path / "t.NPZ")
    with (tmp_path / "t.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    table, arrays = np.array(rows, float), np.load(tmp_path / "t.NPZ")
    assert header == ["time_s", *traces] == ["time_s", *arrays["names"]]
    assert arrays["units"].tolist() == [trace.unit for trace in traces.values()]
    times = table[:, 0]
    assert (np.diff(times) > 0).all()
    assert (times[0], times[-1]) == (traces.start_s, traces.end_s)
    middles = ((times[1:] + times[:-1]) / 2)[np.diff(times) > 1.1e-6]
    for column, (name, trace) in zip(table.T[1:], traces.items(), strict=True):
        assert np.isin(trace.times, times).all(), name
        np.testing.assert_allclose(arrays[name], column, rtol=1e-8)
        np.testing.assert_allclose(np.interp(middles, times, column), trace.at(middles), 1e-6, 1e-7)


def test_an_independent_reader_gets_the_traces_back_from_a_vcd(traces, tmp_path):
    traces.save(tmp_path / "t.vcd")
    dump = VCDVCD(str(tmp_path / "t.vcd"))
    tick_s = float(dump.timescale["timescale"])
    assert len(dump.signals) == len(traces)
    assert dump.endtime * tick_s == pytest.approx(traces.end_s, abs=1e-9)

    def changes(path, base=None):
        pairs = dump[f"mark1.{path}"].tv
        return np.transpose([(t * tick_s, int(v, base) if base else float(v)) for t, v in pairs])

    for path, name in [("s_units.s189.s189_on", "s[189].on"), ("operator.phase", "operator.phase")]:
        times, values = changes(path, 2)
        assert len(times) > 5
        assert times == pytest.approx(traces[name].times[:-1], abs=1e-9)
        assert values.tolist() == traces[name].values[:-1].tolist()
    moments = np.linspace(traces.start_s, traces.end_s, 20_001)[1:-1]
    for path, name, share, amount in [
        ("cells.cell9_9.cell9_9_ohms", "cell[9,9].ohms", 0.011, 0),
        ("a_units.a3.a3_volts", "a[3].volts", 0, 1e-12),
        ("r_units.r0.r0_meter", "r[0].meter", 0, 0.026),
        ("pots.pot3_0.pot3_0_position", "pot[3,0].position", 0, 0.011),
    ]:
        times, values = changes(path)
        held = values[np.searchsorted(times, moments, "right") - 1]
        assert np.ptp(held) > 0.5
        np.testing.assert_allclose(held, traces[name].at(moments), share, amount)


def test_a_failed_write_leaves_the_old_file(whole, tmp_path, monkeypatch):
    (tmp_path / "t.vcd").write_text("old")
    monkeypatch.setattr(export, "_stairs", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        whole.save(tmp_path / "t.vcd")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
