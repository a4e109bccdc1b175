"""What must hold for any valid machine and procedure, extremes included."""

from dataclasses import replace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from mark1.machine.faults import FAULTS
from mark1.runs import Session, prepare, train
from mark1.settings import EFFECTS, Event
from mark1.settings.events import LIVE_KEYS

pick = st.sampled_from
VALUES = {
    "room.temperature_c": pick([-40.0, 22.0, 100.0]),
    "lamps.volts": pick([0.0, 95.0, 115.0, 200.0]),
    "lamps.illuminance_lx": pick([0.0, 1e-6, 30.0, 2000.0, 1e6]),
    "lamps.mains_drift_fraction": pick([0.0, 0.5]),
    "camera.blur_cells": pick([0.0, 0.2, 10.0]),
    "camera.misplacement_cells": pick([0.0, 0.3, 10.0]),
    "camera.black_reflectance": pick([0.0, 0.05, 0.79]),
    "cells.rise_tau_s": pick([0.0, 1e-9, 0.01, 1000.0]),
    "cells.fall_tau_s": pick([0.0, 1e-9, 0.03, 1000.0]),
    "cells.gamma": pick([0.1, 0.7, 1.5]),
    "cells.history_tau_s": pick([0.001, 7200.0]),
    "s_units.hysteresis_volts": pick([0.0, 0.3, 5.0, 100.0]),
    "s_units.trim_error_fraction": pick([0.0, 0.03, 2.0]),
    "s_units.coil_henries": pick([0.0, 8.55, 1e4]),
    "a_units.threshold_cords": st.integers(-1, 2),
    "a_units.hysteresis_volts": pick([0.0, 0.16, 2.5]),
    "a_units.noise_volts": pick([0.0, 0.02, 3.0]),
    "a_units.coil_henries": pick([0.0, 8.55, 1e4]),
    "motors.dead_time_s": pick([0.0, 0.01, 5.0]),
    "motors.lag_s": pick([0.0, 0.0083, 5.0]),
    "motors.backlash_deg": pick([0.0, 1.0, 360.0]),
    "pots.travel_s": pick([1e-6, 0.1, 12.0, 1e7]),
    "pots.wire_turns": pick([0, 1, 3, 172]),
    "pots.layout": pick(["per_pair", "per_a_unit"]),
    "r_units.hysteresis_volts": pick([0.0, 0.04, 3.0]),
    "controls.bias": st.booleans(),
    "controls.threshold_steps": pick([0.0, 0.5, -2.0]),
    "controls.value_system": pick(["alpha", "beta", "gamma"]),
    "controls.decay_fraction": pick([0.0, 0.03, 1.0]),
    "operator.kind": pick(["human", "feeder"]),
    "operator.swap_s": pick([0.0, 0.004, 0.05, 2.8, 1e7]),
    "operator.read_after_s": pick([0.0, 0.02, 0.16, 1.35]),
    "operator.reinforce_s": pick([1e-6, 0.03, 0.2, 100.0]),
    "operator.error_rate": pick([0.0, 0.3, 1.0]),
    "training.rule": pick(["corrective", "forced", "spontaneous"]),
    "training.order": pick(["shuffled", "fixed", "random"]),
}
BUILDS = pick(
    [
        {"a_units.count": 1},
        {"a_units.count": 60},
        {"a_units.count": 60, "r_units.hysteresis_volts": 2.0, "a_units.hysteresis_volts": 2.5},
        {"a_units.count": 20, "controls.input": "switches"},
        {"a_units.count": 0},
        {"a_units.count": 0, "controls.signals": "graded"},
    ]
)
SMALL = {
    "cells.rows": 4,
    "cells.columns": 5,
    "plugboard.excitatory_cords": 4,
    "plugboard.inhibitory_cords": 3,
    "training.trials": 40,
    "training.curve_cards": 0,
}


@st.composite
def events(draw, setup):
    """Before a trial, or on the clock: at a feeder's reading, during its key, or anywhere."""
    operator = setup.settings.operator
    reading_s = operator.swap_s + operator.read_after_s
    share = draw(pick([0, 1, 1.02, 2, 7.3, 21.9]))
    when = draw(pick([{"at_trial": draw(st.integers(0, 40))}, {"at_s": share * reading_s}]))
    action = draw(pick([*FAULTS, "repair", "zero_pots", "wait", "set", "set", "set"]))
    what = {"fraction": draw(pick([0.2, 1.0]))} if action in FAULTS else {}
    if action.startswith("stick"):
        what["closed"] = draw(st.booleans())
    elif action == "wait":
        what["wait_s"] = draw(pick([0.01, 1e4]))
    elif action == "set":
        key = draw(pick([key for key in LIVE_KEYS if key in VALUES]))
        what["values"] = {key: draw(VALUES[key])}
    return Event(action=action, **when, **what)


@st.composite
def setups(draw):
    # Few extremes at once leave a machine that still works; many leave one that must not crash.
    keys = draw(st.sets(pick(sorted(VALUES)), max_size=draw(pick([3, 8, 36]))))
    overrides = SMALL | draw(BUILDS) | {key: draw(VALUES[key]) for key in sorted(keys)}
    overrides |= {f"effects.{name}": False for name in draw(st.sets(pick(sorted(EFFECTS))))}
    seed = draw(st.integers(0, 99))
    images = np.random.default_rng(seed).choice([0, 0, 0.45, 0.55, 1, 1], (9, 4, 5))
    labels = np.arange(9) % draw(st.integers(2, 9))
    setup = prepare(cards=(images, labels), seed=seed, overrides=overrides)[0]
    return replace(setup, events=tuple(draw(st.lists(events(setup), max_size=draw(pick([0, 6]))))))


@settings(max_examples=300)
@given(setups())
def test_no_nan_no_time_running_backwards_and_no_pot_past_a_stop(setup):
    session, clock = Session(setup), [0]

    def watch(machine):
        interval = machine.interval
        assert interval.start_tick == clock[-1]
        assert 0 <= interval.dark_s <= interval.span_s
        clock.append(machine.now)
        for bank in (machine.s_units, machine.a_units):
            times = bank.switchings()["time"]
            assert ((times >= 0) & (times <= interval.span_s)).all()
        if "end_stops" in setup.settings.effects:
            assert np.abs(machine.pots.weights).max() <= machine.pots.half_travel

    session.machine.observers.append(watch)
    outcome = train(session)
    assert outcome.summary["trials"] == 40
    assert np.isfinite(outcome.trial_rows["r0_volts"]).all()
    assert all(np.isfinite(array).all() for array in outcome.machine.state().values())


def assert_same(first, first_rows, second, second_rows):
    assert (first_rows == second_rows).all()
    state = second.machine.state()
    assert all((state[name] == array).all() for name, array in first.machine.state().items())


@settings(max_examples=300)
@given(setups())
def test_skipping_settled_transients_gives_the_same_run_as_resolving_them_all(setup):
    skipping, resolving = Session(setup), Session(setup)
    resolving.machine.observers.append(lambda machine: None)
    assert_same(skipping, skipping.advance(40), resolving, resolving.advance(40))


def test_skipping_is_exact_on_the_full_machine_where_it_mostly_skips():
    setup, _ = prepare("e-vs-x")
    skipping, resolving = Session(setup), Session(setup)
    resolving.machine.observers.append(lambda machine: None)
    assert_same(skipping, skipping.advance(2000), resolving, resolving.advance(2000))
    assert resolving.machine.a_units.is_resolved
    assert not skipping.machine.a_units.is_resolved


@settings(max_examples=150)
@given(setups(), st.integers(0, 39))
def test_a_snapshot_holds_the_whole_state(setup, trial):
    unbroken = Session(setup)
    unbroken.advance(trial)
    taken_up = Session(setup, unbroken.snapshot())
    assert_same(unbroken, unbroken.advance(40), taken_up, taken_up.advance(40))
    assert unbroken.snapshot().progress == taken_up.snapshot().progress
