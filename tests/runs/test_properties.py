"""What must hold for any valid machine and procedure, extremes included."""

from collections import defaultdict
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from mark1.clock import ticks
from mark1.machine.circuit import Circuit
from mark1.machine.faults import FAULTS
from mark1.machine.r_units import RUnits
from mark1.machine.rows import SETTLING_S
from mark1.machine.stretch import Stretch
from mark1.parts.threshold import high_history
from mark1.probes import Recorder
from mark1.runs import Session, prepare, train
from mark1.settings import Event
from mark1.settings.events import LIVE_KEYS
from mark1.signals import locate
from support import EFFECTS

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
# With no pauses of days, so that a float of seconds tells one tick from the next.
BRISK = VALUES | {"operator.swap_s": pick([0.0, 0.004, 0.05, 2.8])}
BRISK |= {
    "operator.reinforce_s": pick([1e-6, 0.03, 0.2]),
    "lamps.mains_period_s": pick([9.0, 600.0]),
}
PHASES = "break_s", "swap_s", "read_after_s", "reinforce_s"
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
def setups(draw, values=VALUES):
    # Few extremes at once leave a machine that still works; many leave one that must not crash.
    keys = draw(st.sets(pick(sorted(values)), max_size=draw(pick([3, 8, 36]))))
    overrides = SMALL | draw(BUILDS) | {key: draw(values[key]) for key in sorted(keys)}
    overrides |= {f"effects.{name}": False for name in draw(st.sets(pick(sorted(EFFECTS))))}
    seed = draw(st.integers(0, 99))
    images = np.random.default_rng(seed).choice([0, 0, 0.45, 0.55, 1, 1], (9, 4, 5))
    labels = np.arange(9) % draw(st.integers(2, 9))
    setup = prepare(cards=(images, labels), seed=seed, overrides=overrides)[0]
    return replace(setup, events=tuple(draw(st.lists(events(setup), max_size=draw(pick([0, 6]))))))


@settings(max_examples=150)
@given(setups())
def test_no_nan_no_time_running_backwards_and_no_pot_past_a_stop(setup):
    session, clock = Session(setup), [0]

    def watch(solution):
        assert solution.start_tick == clock[-1]
        assert 0 <= solution.dark_s <= solution.span_s
        clock.append(solution.end_tick)
        for name in ("s[*].on", "source[*].on"):
            (kind,), parts, _ = locate(name, setup.settings)
            times = solution.course(kind, parts).times
            assert ((times >= 0) & (times <= solution.span_s)).all()
        if "end_stops" in setup.settings.effects:
            assert (
                np.abs(solution.read("pot[*].position")).max()
                <= session.machine.settings.half_travel
            )

    session.machine.observers.append(watch)
    outcome = train(session)
    assert outcome.summary["trials"] == 40
    assert np.isfinite(outcome.trial_rows["r0_volts"]).all()
    assert all(np.isfinite(array).all() for array in outcome.machine.state().values())


def assert_same(first, first_rows, second, second_rows):
    assert (first_rows == second_rows).all()
    state = second.machine.state()
    assert all((state[name] == array).all() for name, array in first.machine.state().items())


def following_every_switching(setup, trials):
    """A session that never takes a relay to have come to rest."""
    settle = Circuit.__init__

    def never_settled(circuit, *arguments):
        settle(circuit, *arguments)
        circuit.frame.knobs[SETTLING_S] = np.inf

    with mock.patch.object(Circuit, "__init__", never_settled):
        session = Session(setup)
        return session, session.advance(trials)


@settings(max_examples=150)
@given(setups())
def test_skipping_settled_transients_gives_the_same_run_as_following_them_all(setup):
    skipping = Session(setup)
    assert_same(skipping, skipping.advance(40), *following_every_switching(setup, 40))


def test_skipping_is_exact_on_the_full_machine_where_it_mostly_skips():
    setup, _ = prepare("e-vs-x")
    skipping, followed = Session(setup), []
    for session in (
        lambda: (skipping, skipping.advance(2000)),
        lambda: following_every_switching(setup, 2000),
    ):
        with mock.patch.object(Stretch, "follow", autospec=True, side_effect=Stretch.follow) as spy:
            followed.append((session(), spy.call_count))
    (skipped, few), (resolved, many) = followed
    assert_same(*skipped, *resolved)
    assert few < 300 < 2000 < many


@pytest.mark.parametrize("hysteresis_volts", [0.5, 3.0])
def test_a_lamp_ends_as_it_would_if_every_coasting_pot_were_followed(hysteresis_volts):
    def following(bank, solution, r):
        volts = solution.course("r.volts", np.array([r])).values[:, 0]
        levels = solution.read("r[0].threshold") + np.array([-0.5, 0.5]) * hysteresis_volts
        return bool(high_history(solution.start_lamps >> r & 1 > 0, volts, *levels)[-1])

    # Long coasts, into cards that come soon.
    keys = {"motors.coast_s": 0.5, "operator.swap_s": 0.02, "operator.read_after_s": 0.4}
    setup, _ = prepare("e-vs-x", overrides=keys | {"r_units.hysteresis_volts": hysteresis_volts})
    bounded, followed = Session(setup), Session(setup)
    rows = bounded.advance(150)
    with mock.patch.object(RUnits, "_ends_lit", autospec=True, side_effect=following) as spy:
        assert_same(bounded, rows, followed, followed.advance(150))
    assert spy.call_count > 10


HELD = ["operator.phase", "cell[*].lux", "s[*].on", "s[*].drive", "source[*].on", "r[*].on"]
HELD += ["pot[*].motor", "a[*].volts", "a[*].drive", "a[*].noise", "r[0].threshold"]
LEVELS = {"cell[1,1].ohms": 3e4, "s[6].volts": 6.0, "s[6].level": 0.5, "s[6].coil": 0.5}
LEVELS |= {"r[*].volts": 0.21, "r[0].meter": 0.21, "pot[0:4,0].position": 0.43}
LEVELS |= {"source[0].level": 0.5}


def listening_to(names, setup, trials):
    """A session, its rows, and the ticks and new values that each signal was heard with."""
    session, heard = Session(setup), defaultdict(list)

    def listen(machine, name):
        while True:
            moved = yield machine.when(name, above=LEVELS.get(name))
            heard[moved].append(machine.now)

    for name in names:
        session.machine.env.process(listen(session.machine, name))
    return session, session.advance(trials), heard


def within_a_tick(times):
    """A trace's times are rounded to a ten-thousandth of a tick, which may cross a whole one."""
    return {time + step for time in times for step in (-1, 0, 1)}


def changes_of(trace):
    """The ticks at which a trace that holds stands otherwise than at the tick before."""
    at = np.ceil(np.round(trace.times * 1e6, 3))
    is_last = np.append(at[1:] > at[:-1], True)
    return {*at[is_last][1:][np.diff(trace.values[is_last]) != 0].astype(int).tolist()}


@settings(max_examples=40, phases=[Phase.generate])
@given(setups(BRISK), st.randoms())
def test_listening_to_all_some_or_none_gives_one_run_and_the_probes_times(setup, random):
    has_a_units = setup.settings.a_units.count
    held = [name for name in HELD if has_a_units or not name.startswith("a[")]
    silent = Session(setup)
    recorder = Recorder(silent.machine, held)
    rows, names = silent.advance(8), [*held, *LEVELS]
    some, some_rows, _ = listening_to(random.sample(names, 3), setup, 8)
    every, every_rows, heard = listening_to(names, setup, 8)
    assert_same(silent, rows, some, some_rows)
    assert_same(silent, rows, every, every_rows)

    # An input may undo a change within the tick that it came in. That is heard, but not traced.
    ends = np.cumsum([[row[phase] for phase in PHASES] for row in rows])
    inputs = {0, *map(ticks, ends), *(ticks(event.at_s or 0) for event in setup.events)}
    for name, trace in recorder.read().items():
        probed = changes_of(trace) - {silent.machine.now}
        assert probed <= within_a_tick(heard[name]), name
        assert {*heard[name]} <= within_a_tick(probed) | inputs, name


@settings(max_examples=150)
@given(setups(), st.integers(0, 39))
def test_a_snapshot_holds_the_whole_state(setup, trial):
    unbroken = Session(setup)
    unbroken.advance(trial)
    taken_up = Session(setup, unbroken.snapshot())
    assert_same(unbroken, unbroken.advance(40), taken_up, taken_up.advance(40))
    assert unbroken.snapshot().progress == taken_up.snapshot().progress


def trained_beside_idle_inputs(setup, period_s):
    def idle(machine):
        while period_s:
            yield machine.wait(period_s)
            machine.change({})

    session = Session(replace(setup, events=()), judges=False)
    session.machine.add_process(idle)
    return session.advance(4)["lamps"], session.machine.state()


@settings(max_examples=20, phases=[Phase.generate])
@given(setups(BRISK))
def test_inputs_that_change_nothing_change_nothing(setup):
    operator = setup.settings.operator
    trial_s = operator.swap_s + operator.read_after_s + operator.reinforce_s
    lamps, state = trained_beside_idle_inputs(setup, 0)
    busy_lamps, busy_state = trained_beside_idle_inputs(setup, max(trial_s / 17.3, 2e-6))
    assert busy_lamps.tolist() == lamps.tolist()
    for name, array in state.items():
        # A coil counts as settled within 1.2e-7, which a stretch that is cut in two may not reach.
        assert np.allclose(busy_state[name], array, rtol=1e-6, atol=1e-6), name
