"""Probes, paths and explanations on random valid machines, extremes included."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings

import mark1
from mark1.probes import Recorder
from mark1.runs import Session, train
from mark1.store import RunFolder
from runs.test_properties import setups


@pytest.mark.filterwarnings("error")
@settings(max_examples=40)
@given(setups())
def test_any_machine_can_be_probed_traced_and_explained(setup):
    setup = setup.with_values({"training.trials": 8}, "a test")
    session, parts = Session(setup), ["cell", "s", "pot", "r"]
    parts += ["a"] * bool(setup.settings.a_units.count)
    recorder = Recorder(session.machine, ["operator.phase", *(f"{part}[*].*" for part in parts)])
    rows, whole = session.advance(8), recorder.read()
    for trace in whole.values():
        assert np.isfinite(trace.values).all(), trace.name
        assert (np.diff(trace.times) >= 0).all(), trace.name

    with tempfile.TemporaryDirectory() as scratch:
        run = train(Session(setup), RunFolder.create(Path(scratch, "run"), setup))
        assert run.trial_rows.tobytes() == rows.tobytes()
        explanation, path = mark1.explain(run.folder, 6), mark1.trace(run.folder, trial=6)
    assert f"card {rows['card'][6]}" in str(explanation)
    facts = json.loads(json.dumps(explanation.as_dict(), allow_nan=False))
    assert facts["r_units"][0]["volts"] == pytest.approx(rows["r0_volts"][6])
    times = np.linspace(path.start_s, path.end_s, 50)[1:-1]
    for name, trace in path.items() if path.end_s > path.start_s else ():
        if trace.holds:
            assert np.array_equal(trace.at(times), whole[name].at(times)), name
