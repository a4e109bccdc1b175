"""ngspice solves a small machine from its light and starting state, and the engine must agree."""

import dataclasses
import functools
import re

import numpy as np
import pytest

from mark1.machine import faults
from mark1.runs import Session, prepare
from mark1.spice import compare, netlist_text, next_trial, solve
from support import program, random_cards

SMALL = {
    "cells.rows": 5,
    "cells.columns": 5,
    "a_units.count": 24,
    "a_units.threshold_cords": 1,
    "plugboard.excitatory_cords": 4,
    "plugboard.inhibitory_cords": 3,
}
HASTY = {"operator.kind": "feeder", "operator.swap_s": 0.01, "operator.read_after_s": 0.03}
DIRECT = {"a_units.count": 0, "controls.bias": True}


@pytest.fixture(autouse=True)
def _needs_ngspice():
    program("ngspice")


def trained(values, model="mark1", labels=2, trials=30):
    cards = random_cards(24, labels, shape=(5, 5), lit=0.45)
    session = Session(prepare(cards=cards, model=model, overrides=SMALL | values)[0])
    session.advance(trials)
    return session


def first_trial(session, key_held=True):
    trials = (next_trial(session) for _ in range(100))
    return next(trial for trial in trials if bool(trial.given.hold_s) == key_held)


def checked(trial):
    return compare(trial, solve(netlist_text(trial.given)))


@pytest.mark.parametrize("pace", [{}, HASTY], ids=["patient", "hasty"])
@pytest.mark.parametrize("key_held", [False, True], ids=["right", "corrected"])
def test_a_trial_is_within_the_stated_limits(pace, key_held):
    found = checked(first_trial(trained(pace), key_held))
    assert found.cell_fraction < 0.01
    assert found.relay_s < 0.5e-3
    assert found.bus_fraction < 0.005
    assert found.lamps == found.ngspice_lamps
    assert found.pot_s < 1e-3
    assert found.switchings > 10
    assert found.bus_moments > 100
    assert (found.pots_turned > 0) == key_held


@pytest.mark.parametrize(
    ("model", "labels", "values"),
    [
        ("ideal", 2, {}),
        ("ideal", 2, {"operator.swap_s": 0, "operator.read_after_s": 0}),
        ("mark1-1960", 3, HASTY),
        ("direct", 2, DIRECT | HASTY),
        ("direct", 2, DIRECT | HASTY | {"controls.signals": "graded"}),
        ("direct", 2, DIRECT | {"controls.signals": "graded", "effects.all": False}),
        ("mark1", 3, HASTY | {"controls.value_system": "gamma"}),
        ("mark1", 2, HASTY | {"controls.value_system": "beta", "controls.decay_fraction": 0.02}),
        ("mark1", 2, {"training.rule": "spontaneous", "controls.input": "switches"}),
        ("mark1", 2, {"operator.break_every_trials": 1, "room.temperature_c": 40}),
    ],
)
def test_other_models_and_controls_agree(model, labels, values):
    found = checked(first_trial(trained(values, model, labels)))
    assert found.failures == []
    assert found.pots_turned > 0


def test_pots_that_run_into_their_stops_agree():
    trial = first_trial(trained({"training.rule": "forced", "pots.travel_s": 0.3}))
    assert (trial.solved[-1].pots.at_stop() & ~trial.given.machine.pots.at_stop()).any()
    assert checked(trial).failures == []


@pytest.mark.parametrize("values", [{}, DIRECT], ids=["A layer", "direct"])
def test_a_machine_with_every_fault_agrees(values):
    session = trained(values | HASTY)
    draws = np.random.default_rng(0)
    for fault in faults.FAULTS:
        parts = draws.permutation(np.argwhere(faults.candidates(session.machine, fault)))[:3]
        faults.damage(session.machine, fault, parts, closed=fault.startswith("stick"))
    found = checked(first_trial(session))
    assert found.failures == []
    assert found.pots_turned > 0


@functools.cache
def patient_trial():
    return first_trial(trained({}))


def scaled(text, pattern, factor):
    changed = re.sub(rf"({pattern})([\d.e+-]+)", lambda m: f"{m[1]}{float(m[2]) * factor}", text)
    assert changed != text
    return changed


@pytest.mark.parametrize(
    ("pattern", "factor", "failure"),
    [
        (r"Xcell7 .* lit_siemens=", 1.02, "cells"),
        (r"a_unit threshold=\S+ noise=\S+ henries=", 1.08, "relays"),
        (r"Rload0 bus0 0 ", 1.05, "buses"),
        (r"step_s=", 1.01, "pots"),
    ],
)
def test_a_small_planted_error_is_caught(pattern, factor, failure):
    trial = patient_trial()
    text = scaled(netlist_text(trial.given), pattern, factor)
    assert failure in compare(trial, solve(text)).failures


def test_a_wrong_lamp_is_caught():
    trial = patient_trial()
    level = 99 if trial.solved[0].r_units.lamps else -99
    text = re.sub(r"(Vr_threshold r_threshold 0) \S+", rf"\1 {level}", netlist_text(trial.given))
    assert "lamps" in compare(trial, solve(text)).failures


def test_a_switching_that_the_engine_lacks_is_caught():
    trial = patient_trial()
    waves, wrong = solve(netlist_text(trial.given)), trial.solved[0].copy()
    wrong.a_units.edge_count -= 1
    lost = wrong.a_units.edges[wrong.a_units.edge_count]["unit"]
    found = compare(dataclasses.replace(trial, solved=[wrong, trial.solved[1]]), waves)
    assert "relays" in found.failures
    assert found.worst_relay == f"a[{lost}]"
