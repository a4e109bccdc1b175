import gc
import os
import subprocess
import sys
import weakref

import numpy as np
import pytest

import mark1
from machine.workbench import CARDS, build, fired, hold, show, wait
from mark1.machine import faults
from mark1.probes import Recorder
from mark1.runs.summary import saturated_fraction

SWINGING = {"lamps__mains_period_s": 0.5, "lamps__mains_drift_fraction": 0.1}

# From a wiper to the R-unit: the amplifier, and the load over a summing resistor.
GAIN = 150 * 100 / 100e3


def test_an_s_relay_closes_after_its_cell_crosses_mid_grey_and_its_coil_pulls_in():
    machine = build(
        "ideal",
        effects__cell_lag=True,
        effects__s_relay_lag=True,
        s_units__coil_spread_fraction=0,
    )
    show(machine, CARDS[0])
    white = np.sqrt(2000 * 0.9 * 0.8 / (4 * 4.5**2 * 1.25**2) / 10)
    crossing = 0.0108 * (1 + 0.061 * (white - 1)) / white * np.arctanh(np.sqrt(0.425 / 0.8))
    edges = machine.solution().course("s.on", np.arange(400))
    assert sorted(edges.which) == list(np.flatnonzero(CARDS[0]))
    assert edges.times == pytest.approx(crossing + 8.55 / 1100 * np.log(5))


def test_a_short_wait_reads_a_half_formed_picture_and_a_short_swap_leaves_a_ghost():
    machine, lit = build(), CARDS.reshape(4, -1) > 0
    show(machine, CARDS[0], 0.027)
    assert 0 < machine.read("s[*].on").sum() < 0.9 * lit[0].sum()
    wait(machine, 1)
    assert (machine.read("s[*].on") == lit[0]).mean() > 0.97
    show(machine, CARDS[1], 0.005)
    assert machine.read("s[*].on")[lit[0] & ~lit[1]].mean() > 0.9


def test_reading_more_often_changes_nothing():
    once, often = build(), build()
    for card, up, down in zip(CARDS, (1, 2, 3, 0), (2, 1, 0, 3), strict=True):
        for machine, looks in ((once, 1), (often, 25)):
            machine.insert_card(card)
            for _ in range(looks):
                wait(machine, 0.03 / looks)
                machine.read("r[*].*")
            machine.press_key(up, down)
            for _ in range(looks):
                wait(machine, 0.1 / looks)
                machine.read("pot[*].*")
            machine.release_key()
    assert np.abs(once.pots.weights).max() > 0.5
    for name, array in once.state().items():
        assert (often.state()[name] == array).all(), name


def test_a_motor_runs_only_from_when_its_a_relay_closes():
    machine = build("ideal", effects__a_relay_lag=True, a_units__coil_spread_fraction=0)
    machine.insert_card(CARDS[0])
    hold(machine, 0.2)
    operate_s = 8.55 / 1100 * np.log(5)
    assert machine.pots.weights[:, 0] == pytest.approx(fired(machine) * (1 - operate_s / 0.2))
    assert not machine.pots.weights[:, 1].any()


def test_a_pulse_loses_its_dead_time_lag_and_backlash():
    machine = build(effects__speed_spread=False)
    show(machine, CARDS[0])
    hold(machine, 0.2, up=1, down=2)
    run = (0.2 - 0.01 - 0.0083) / 0.2
    up, down = machine.pots.weights[fired(machine), :2].T
    assert up == pytest.approx(1.015 * run - 0.1)
    assert down == pytest.approx(-0.985 * run + 0.1)


def test_the_clutch_slips_at_a_stop_so_the_way_back_starts_at_once():
    machine = build("ideal", effects__end_stops=True)
    show(machine, CARDS[0])
    hold(machine, 100)
    active = fired(machine)
    assert (machine.pots.weights[active, 0] == 30).all()
    assert saturated_fraction(machine) == active.sum() / 1024
    assert machine.r_units.volts[0] == pytest.approx(GAIN * 11 * active.sum())
    hold(machine, 0.2, up=0, down=1)
    assert (machine.pots.weights[active, 0] == 29).all()


def test_a_lamp_inside_its_band_stays_as_the_last_excursion_left_it():
    machine = build("ideal", effects__r_hysteresis=True, r_units__hysteresis_volts=GAIN)
    lamps = []
    show(machine, CARDS[0])
    pot = np.flatnonzero(fired(machine))[0]
    for steps in (1, 3, 1, 0, -1, 0):
        weights = np.zeros((512, 8))
        weights[pot, 0] = steps
        machine.pots.weights = weights
        wait(machine, 1)
        lamps.append(machine.r_units.lamps)
    assert lamps == [0, 1, 1, 1, 0, 0]


@pytest.mark.parametrize("seconds", [None, 1])
def test_a_dropped_machine_frees_its_parts_without_waiting_for_the_collector(seconds):
    gc.disable()
    try:
        machine = build()
        if seconds:
            show(machine, CARDS[0], seconds)
        parts = weakref.ref(machine), weakref.ref(machine.tolerances)
        del machine
        assert [part() for part in parts] == [None, None]
    finally:
        gc.enable()


def test_a_copy_goes_its_own_way():
    machine = build()
    show(machine, CARDS[0])
    before, clone = machine.state(), machine.copy()
    hold(clone, 1)
    assert clone.pots.weights.any()
    assert (machine.time_s, clone.time_s) == (1, 2)
    assert all((machine.state()[name] == array).all() for name, array in before.items())


def test_a_new_pulse_length_leaves_the_wipers_where_they_are():
    machine = build()
    show(machine, CARDS[0])
    hold(machine, 0.2, up=0, down=1)
    machine.pots.weights = machine.pots.weights / 10
    wait(machine, 1)
    volts, weights = machine.r_units.volts[0], machine.pots.weights
    machine.change({"operator.reinforce_s": 0.4})
    wait(machine, 1)
    assert machine.r_units.volts[0] == pytest.approx(volts)
    assert machine.pots.weights == pytest.approx(weights / 2)


def test_hours_of_light_raise_a_cells_resistance_by_the_history_ratio():
    machine = build("ideal", effects__light_history=True)
    white, siemens = np.full((20, 20), 255, np.uint8), []
    for seconds in (1e5, 1):
        show(machine, white, seconds)
        siemens.append(1 / machine.read("cell[*].ohms") - 1e-6)
    assert siemens[0] / siemens[1] == pytest.approx(1.2, rel=1e-4)


def test_light_history_fades_in_the_dark_with_its_time_constant():
    machine = build()
    show(machine, CARDS[0], 1e4)
    machine.remove_card()
    adapted = machine.state()["cells.history"]
    wait(machine, 7200)
    assert adapted.max() > 0.5
    assert machine.state()["cells.history"] == pytest.approx(adapted / np.e)


def test_a_warm_room_lowers_thresholds_by_two_millivolts_a_degree():
    machine = build()
    a_volts, s_volts = machine.read("a[*].threshold"), machine.read("s[*].threshold")
    machine.change({"room.temperature_c": 32})
    assert machine.read("a[*].threshold") == pytest.approx(a_volts - 0.02)
    assert machine.read("s[*].threshold") == pytest.approx(s_volts - 0.02)


def test_the_light_on_a_card_follows_the_mains():
    machine = build("ideal", effects__mains_drift=True, **SWINGING)
    scope = Recorder(machine, "cell[0,0].lux")
    show(machine, np.full((20, 20), 255, np.uint8), 2)
    lux, phase = scope.read()["cell[0,0].lux"], machine.tolerances.mains_phase_rad
    times = np.linspace(0, 2, 999)
    white = 2000 * 0.9 * 0.8 / (4 * 4.5**2 * 1.25**2)
    expected = white * (1 + 0.1 * np.sin(4 * np.pi * times + phase)) ** 3.4
    # The light is held for 1/64 of a period, in which it moves by a tenth of its swing at most.
    assert lux.at(times) == pytest.approx(expected, abs=0.11 * np.ptp(expected) / 2)


def test_a_swing_too_fast_to_follow_is_refused():
    with pytest.raises(mark1.InputError, match=r"mains_period_s = 0.001.*99,200 times in a trial"):
        build(lamps__mains_period_s=0.001)


def test_relays_chatter_with_a_deep_swing_of_the_mains():
    machine = build(**SWINGING | {"lamps__mains_drift_fraction": 0.3})
    scope = Recorder(machine, "s[210].on")
    show(machine, np.full((20, 20), 255, np.uint8), 5)
    relay = scope.read()["s[210].on"]
    closings = relay.times[1:][np.diff(relay.values) > 0]
    assert np.diff(closings)[1:] == pytest.approx([0.5] * (len(closings) - 2), abs=0.008)
    assert len(closings) >= 10


@pytest.mark.parametrize("values", [{}, {"operator.swap_s": 1.0}, {"lamps.volts": 115}])
def test_a_change_that_does_not_touch_the_light_leaves_it_alone(values):
    plain, changed = build(**SWINGING), build(**SWINGING)
    for machine in (plain, changed):
        show(machine, CARDS[0], 0.1003)
    changed.change(values)
    for machine in (plain, changed):
        wait(machine, 0.2)
    assert (changed.read("cell[*].lux") == plain.read("cell[*].lux")).all()
    assert changed.read("cell[*].ohms") == pytest.approx(plain.read("cell[*].ohms"), rel=1e-9)


def test_nothing_that_is_read_is_stale():
    machine = build("ideal")
    show(machine, CARDS[0])
    active, lux = fired(machine), machine.camera.lux.max()
    machine.press_key(1, 0)
    wait(machine, 0.05)
    assert machine.pots.weights[active, 0] == pytest.approx(0.25)
    assert machine.r_units.volts[0] == pytest.approx(GAIN * 0.25 * active.sum() * 22 / 60)
    machine.release_key()
    assert machine.r_units.lamps == 1
    machine.remove_card()
    machine.change({"lamps.volts": 57.5})
    assert machine.camera.lux.max() == pytest.approx(lux * 0.5**3.4)
    assert not machine.read("cell[*].lux").any()


def test_a_needle_remembers_stretches_that_nobody_watched():
    watched, unwatched = build(), build()
    for machine in (watched, unwatched):
        for card in [*CARDS] * 30:
            show(machine, card, 0.05)
            hold(machine, 0.04, up=1, down=2)
            if machine is watched:
                machine.read("r[0].meter")
        machine.change({"lamps.volts": 100})
        machine.remove_card()
        wait(machine, 0.1)
    assert np.abs(watched.read("r[0:2].meter") - watched.read("r[0:2].volts")).min() > 1
    assert unwatched.read("r[*].meter") == pytest.approx(watched.read("r[*].meter"), abs=1e-9)


def test_no_drive_takes_a_motor_past_full_speed():
    moved = []
    for is_limited in (True, False):
        machine = build("ideal", effects__drive_limit=is_limited, controls__decay_fraction=0.5)
        machine.pots.weights = 10.0 * machine.settings.fitted_pots(2)
        hold(machine, 0.2, up=0)
        moved.append(10 - machine.read("pot[7,1].position"))
    assert moved == [1, 5]


class TestDiallingWeights:
    def test_they_go_through_the_stops_and_reach_the_bus(self):
        machine = build("ideal", effects__end_stops=True)
        show(machine, CARDS[0])
        machine.pots.weights = 99.0 * machine.settings.fitted_pots(2)
        assert set(machine.pots.weights[:, :2].flat) == {30}
        assert machine.read("r[1].volts") == pytest.approx(GAIN * 11 * fired(machine).sum())

    def test_writing_into_them_is_refused(self):
        with pytest.raises(ValueError, match="read-only"):
            build().pots.weights[:] = 1

    @pytest.mark.parametrize(
        ("weights", "words"),
        [
            (np.ones((8, 512)), "512 x 8"),
            (np.full((512, 8), np.nan), "finite"),
            ("heavy", "finite"),
            (np.ones((512, 8)), r"weights\[0, 2\] = 1: the machine has no such pot"),
        ],
    )
    def test_weights_that_do_not_fit_are_refused(self, weights, words):
        with pytest.raises(mark1.InputError, match=words):
            build().pots.weights = weights


def test_the_loops_run_as_plain_python():
    program = (
        "import mark1\n"
        "keys = {'cells.rows': 8, 'cells.columns': 8, 'cards.height_cells': 7, 'a_units.count': 30,"
        " 'training.trials': 12, 'training.curve_cards': 0}\n"
        "for name in ('e-vs-x', 'hasty-operator'):\n"
        "    run = mark1.run(name, overrides=keys, probes=['r[0].*', 's[9].coil', 'cell[3,3].*'])\n"
        "    print(run.weights.round(9).tolist(), run.trials['lamps'], len(run.probes.points()[0]))"
    )
    compiled, plain = (
        subprocess.run(
            [sys.executable, "-c", program],
            env=os.environ | {"NUMBA_DISABLE_JIT": str(off)},
            capture_output=True,
            text=True,
            check=True,
        ).stdout
        for off in (0, 1)
    )
    assert "1" in compiled
    assert plain == compiled


def test_the_key_holds_the_lamps_as_they_were_read():
    machine = build("ideal")
    show(machine, CARDS[0])
    machine.press_key(1, 0)
    wait(machine, 0.2)
    assert machine.r_units.volts[0] > 1
    assert machine.r_units.lamps == 0
    machine.release_key()
    assert machine.r_units.lamps == 1


class TestFaults:
    def sums(self, machine, card):
        return machine.plugboard @ (card.ravel() > 0).astype(int)

    def test_a_dead_cell_is_dark_and_a_stuck_relay_is_deaf(self):
        machine, card = build("ideal"), CARDS[0].copy()
        bright, dark = np.argwhere(card)[:30], np.flatnonzero(card == 0)[:30]
        show(machine, card)
        faults.damage(machine, "kill_cells", bright)
        faults.damage(machine, "stick_s_relays", dark, closed=True)
        wait(machine, 1)
        seen = card.copy()
        seen[tuple(bright.T)], seen.ravel()[dark] = 0, 255
        assert (fired(machine) == (self.sums(machine, seen) >= 2)).all()
        faults.repair(machine)
        wait(machine, 1)
        assert (fired(machine) == (self.sums(machine, card) >= 2)).all()

    def test_pulled_cords_and_units_no_longer_fire(self):
        machine = build("ideal")
        show(machine, CARDS[0])
        first, second, *others = np.flatnonzero(fired(machine))
        cords = [[first, cell] for cell in np.flatnonzero(machine.plugboard[first] == 1)]
        faults.damage(machine, "pull_cords", cords)
        faults.damage(machine, "pull_a_units", [second])
        wait(machine, 1)
        assert list(np.flatnonzero(fired(machine))) == others

    def test_a_jammed_pot_stays_and_an_open_wiper_turns_unheard(self):
        machine = build("ideal")
        show(machine, CARDS[0])
        jammed, opened, *others = np.flatnonzero(fired(machine))
        faults.damage(machine, "jam_motors", [[jammed, 0]])
        faults.damage(machine, "open_wipers", [[opened, 0]])
        hold(machine, 0.2)
        assert list(machine.pots.weights[[jammed, opened], 0]) == [0, 1]
        assert machine.r_units.volts[0] == pytest.approx(GAIN * len(others) * 22 / 60)
        faults.repair(machine)
        hold(machine, 0.2)
        assert machine.r_units.volts[0] == pytest.approx(GAIN * (2 * len(others) + 3) * 22 / 60)


def test_a_change_of_setting_lets_the_old_parts_go():
    machine = build()
    old = weakref.ref(machine.stretch().circuit.cells.cell)
    machine.change({"lamps.volts": 100})
    gc.collect()
    assert old() is None


@pytest.mark.parametrize("kept_bytes", [10_000, 10_000_000])
def test_sums_are_the_closed_cords_whichever_cards_came_before(kept_bytes, monkeypatch):
    monkeypatch.setattr("mark1.machine.cords.KEPT_BYTES", kept_bytes)
    machine, draws = build("ideal"), np.random.default_rng(0)
    # By Millman's theorem, for twenty cords of 100 kilohms into 10.
    for supply_volts in (24, 20):
        machine.change({"a_units.supply_volts": supply_volts})
        for card in CARDS[draws.integers(4, size=12)]:
            machine.insert_card(card, draws.normal(0, 0.5, 2))
            wait(machine, 1)
            cords = machine.plugboard @ machine.read("s[*].on")
            assert machine.read("a[*].volts") == pytest.approx(cords * supply_volts / 30, abs=1e-7)


def test_later_presses_leave_alone_what_was_kept_of_the_pots():
    machine = build(effects__coasting=False)
    show(machine, CARDS[0])
    for keep in (machine.copy, machine.solution, machine.pots_for_later):
        hold(machine, 0.2)
        before, kept = machine.pots.weights, keep()
        hold(machine, 0.2)
        assert not np.array_equal(machine.pots.weights, before)
        then = kept()["pots.position"].T if callable(kept) else kept.read("pot[*].position")
        assert np.array_equal(then, before)


@pytest.mark.parametrize("shift", [(0, np.nan), (np.inf, 0)])
def test_a_shift_that_is_not_finite_is_refused_and_the_card_stays_in(shift):
    machine = build()
    show(machine, CARDS[0])
    with pytest.raises(mark1.InputError, match="give two finite numbers"):
        machine.insert_card(CARDS[1], shift)
    assert np.array_equal(machine.picture, CARDS[0])
