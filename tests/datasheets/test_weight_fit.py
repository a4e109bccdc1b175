"""Fits to aihwkit's figures, to trains made by its law, and to the machine's own weights."""

import json
import tomllib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mark1
from mark1 import InputError
from mark1.machine import Machine
from mark1.settings import load_scenario

WAYS = np.repeat([1, -1], 40)
LAW = {"travel_steps": 20, "softness_up_fraction": 0.3, "softness_down_fraction": 0.7}


def train(ways=WAYS, spread=0.0, seed=0):
    """A weight from -1 to 1, before and after each pulse, by the linear-step law with `LAW`."""
    weights, chances = [-1.0], np.random.default_rng(seed).standard_normal(len(ways))
    for way, chance in zip(ways, chances, strict=True):
        step = 0.1 * (way - (0.3 if way > 0 else 0.7) * weights[-1]) * (1 + spread * chance)
        weights.append(np.clip(weights[-1] + step, -1, 1))
    return np.array(weights)


def saved(path, header, *columns):
    rows = (",".join(map(str, row)) for row in zip(*columns, strict=True))
    path.write_text("\n".join([header, *rows]), "utf-8")
    return path


def test_aihwkits_figures_give_its_settings_and_the_card_repeats_them(cli):
    # aihwkit 1.1.0: soft bounds at +-1, dw 0.05, 30 pulses up and then 30 down.
    pulses, weights = [0, 1, 5, 10, 30, 31, 40, 60], [0, 0.05, 0.2262, 0.4013, 0.7854]
    weights += [0.6961, 0.0690, -0.6168]
    path = saved(Path("pulses.csv"), "pulse,weight", pulses, weights)
    done = json.loads(cli("fit", path, "--out", "mine.toml", "--json").out)
    assert [done["values"][key] for key in LAW] == pytest.approx([40, 1, 1], rel=0.005)
    assert Path(done["figure"]).read_bytes().startswith(b"\x89PNG")
    curve = mark1.curves(overrides={"pots.part": "mine.toml", "a_units.count": 8})["pot_pulses"]
    assert curve.marks["down"] == 30
    assert curve.lines["middle pot"][pulses] / 20 == pytest.approx(weights, abs=0.002)
    card = tomllib.loads(Path("mine.toml").read_text())["pots"]
    assert card["travel_steps"]["status"] == "calibrated"
    assert card["step_spread_fraction"]["status"] == "assumed"


def test_the_figure_draws_the_law_between_sparse_readings(tmp_path):
    pulses = np.arange(0, 81, 8)
    path = saved(tmp_path / "sparse.csv", "pulse,weight", pulses, train()[pulses])
    lines = mark1.fit([path, path]).figure().axes[0].get_lines()
    first, second = (line.get_xydata() for line in lines if line.get_label() == "fitted")
    assert first == pytest.approx(np.c_[np.arange(81), train()], abs=0.01)
    assert second == pytest.approx(np.c_[np.arange(80, 161), train()], abs=0.01)


MICROSIEMENS, NUMBERS, SIGNS = 50 + 30 * train(), np.arange(81), np.append(0, WAYS)
UP, DOWN = MICROSIEMENS[:41], MICROSIEMENS[40:]
TABLES = {
    "no way": ("Pulse #,Conductance (µS)", NUMBERS, MICROSIEMENS),
    "ohms": ("time (s),pulse number,R [kOhm]", NUMBERS / 10, NUMBERS, 1e3 / MICROSIEMENS),
    "volts that depress": (
        "Pulse,V_read,Voltage (V),I (nA)",
        NUMBERS,
        0.1 + 0 * SIGNS,
        -2.5 * SIGNS,
        -MICROSIEMENS,
    ),
    "words": ("pulse,phase,G", NUMBERS, np.where(SIGNS < 0, "LTD", "LTP"), MICROSIEMENS),
    "a count that starts again": (
        "PulseNum,WriteVH,Conductance",
        np.r_[0:41, 1:41],
        SIGNS,
        MICROSIEMENS,
    ),
    "a count that runs back": ("pulses,weight", np.r_[0:41, 39:-1:-1], MICROSIEMENS),
    "a signed count": ("pulses,weight", np.r_[0:41, -1:-41:-1], MICROSIEMENS),
    "two columns": ("Potentiation (uS),Depression (uS)", UP, DOWN),
    "one shorter": ("Pulse,LTP,LTD", NUMBERS[:41], UP, [*DOWN[:35], *[""] * 6]),
    "down mirrored": ("Pulse,LTP,LTD", NUMBERS[:41], UP, DOWN[::-1]),
}


@pytest.mark.parametrize("shape", TABLES)
def test_tables_of_any_usual_shape_give_the_same_weight(tmp_path, shape):
    found = mark1.fit(saved(tmp_path / "pulses.csv", *TABLES[shape]))
    assert {key: found.values[key] for key in LAW} == pytest.approx(LAW, rel=0.01)


def test_a_file_for_each_way_is_one_device(tmp_path):
    ways = {"set": UP, "reset": DOWN}
    files = [saved(tmp_path / f"{n}.csv", "pulse,G", NUMBERS[:41], g) for n, g in ways.items()]
    found = mark1.fit(files)
    assert (found.devices, found.values["travel_steps"]) == (1, pytest.approx(20, rel=0.01))


def test_noise_of_reading_is_not_taken_for_spread_between_pulses(tmp_path):
    ways, noise = np.tile(WAYS, 6), np.random.default_rng(1).normal(0, 0.03, 481)
    for spread in (0, 0.4):
        columns = np.arange(481), np.append(0, ways), train(ways, spread) + noise
        found = mark1.fit(saved(tmp_path / "a.csv", "pulse,sign,weight", *columns))
        for key, true in (LAW | {"pulse_spread_fraction": spread}).items():
            scale = true if key == "travel_steps" else 1
            assert abs(found.values[key] - true) < 3 * found.errors[key] * scale


def test_the_machines_own_weights_give_their_card_back(tmp_path):
    keys = LAW | {"pulse_spread_fraction": 0.3, "step_spread_fraction": 0.2}
    overrides = {"pots.part": "soft-bounds", "a_units.count": 8, "a_units.threshold_cords": 0}
    overrides |= {f"pots.{key}": value for key, value in keys.items()}
    model = load_scenario(None, "mark1", overrides).settings
    machine, rows = Machine(model, np.eye(8, 400, dtype=np.int8), 0, in_use=1), [np.zeros(8)]
    machine.env.run(machine.env.timeout(10**6))
    for way in WAYS:
        machine.press_key(up=int(way > 0), down=int(way < 0))
        machine.env.run(machine.env.timeout(200_000))
        machine.release_key()
        rows.append(machine.read("pot[0:8,0].position"))
    columns = np.repeat(range(8), 81), np.tile(NUMBERS, 8), np.tile(SIGNS, 8), np.ravel(rows, "F")
    found = mark1.fit(saved(tmp_path / "a.csv", "device,pulse,sign,weight", *columns))
    assert found.devices == 8
    for key, true in keys.items():
        scale = true if key == "travel_steps" else 1
        assert abs(found.values[key] - true) < 3 * found.errors[key] * scale


def test_a_linear_weight_travels_as_far_as_it_was_seen_to(tmp_path):
    found = mark1.fit(saved(tmp_path / "a.csv", "pulse,weight", NUMBERS, SIGNS.cumsum()))
    assert found.values["travel_steps"] == pytest.approx(40, rel=0.01)
    assert "travel_steps" not in found.errors


def test_a_smooth_departure_from_the_law_is_not_taken_for_spread_between_pulses(tmp_path):
    up, down = 1 - np.exp(-NUMBERS / 15), np.exp(-NUMBERS / 8)
    found = mark1.fit(saved(tmp_path / "a.csv", "LTP,LTD", up[:51], down[:51]))
    assert found.values["pulse_spread_fraction"] < 0.1
    assert "pulse_spread_fraction" not in found.errors


def test_a_weight_that_jumps_is_called_a_poor_fit(tmp_path):
    jumps = np.r_[np.tanh(np.linspace(-6, 6, 41)), -np.tanh(np.linspace(-6, 6, 40))]
    found = mark1.fit(saved(tmp_path / "a.csv", "pulse,sign,weight", NUMBERS, SIGNS, jumps))
    assert "fits poorly" in repr(found)
    assert '"calibrated"' not in found.card


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pulse,G\n" + "\n".join(f"{n},{n}" for n in range(9)), "both up and down"),
        ("pulse,ohms\n0,100\n1,0", "line 3: ohms = '0'"),
        ("pulse,sign,weight\n0,up,1\n1,sideways,2", "line 3: sign = 'sideways'"),
        ("LTP,LTD\n3,1\n2,2\n1,3", "'LTP' falls as it is pulsed up"),
        ("pulse,weight", "no rows"),
    ],
)
def test_bad_trains_are_refused(cli, text, message):
    Path("a.csv").write_text(text)
    done = cli("fit", "a.csv", "--out", "a.toml")
    assert (done.status, Path("a.toml").exists()) == (2, False)
    assert message in done.err


@settings(max_examples=15)
@given(
    header=st.sampled_from(
        ["pulse,sign,weight", "pulse,x,ohms", "pulse,LTP,LTD", "device,pulse,G"]
    ),
    rows=st.lists(st.tuples(*[st.integers(-1, 9).map(str)] * 3), min_size=5, max_size=9),
)
def test_any_table_gives_a_usable_card_or_a_message(tmp_path, header, rows):
    (tmp_path / "a.csv").write_text("\n".join([header, *map(",".join, rows)]))
    try:
        mark1.fit(tmp_path / "a.csv", out=tmp_path / "a.toml")
    except InputError:
        return
    assert mark1.show(overrides={"pots.part": str(tmp_path / "a.toml")})["pots.travel_s"]
