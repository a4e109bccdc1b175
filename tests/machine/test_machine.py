import gc
import inspect
import weakref

import numpy as np
import pytest

from mark1.machine import Machine, faults
from mark1.plugboard import random_plugboard
from mark1.settings import load_scenario
from support import random_cards

CARDS = 255 * random_cards(4)[0].astype(np.uint8)


def build(model="mark1", **values):
    overrides = {key.replace("__", "."): value for key, value in values.items()}
    settings = load_scenario(model=model, overrides=overrides).settings
    return Machine(settings, random_plugboard(settings, 0), 0, 2)


def wait(machine, seconds):
    machine.env.run(machine.wait(seconds))
    machine.catch_up()


def show(machine, card, seconds=1.0):
    machine.insert_card(card)
    wait(machine, seconds)


def hold(machine, seconds, up=1, down=0):
    machine.press_key(up, down)
    wait(machine, seconds)
    machine.release_key()


def fired(machine):
    return machine.a_units.parts["on"].copy()


@pytest.mark.parametrize("key_held", [False, True])
def test_a_card_passes_through_a_simpy_process_for_each_bank(key_held):
    machine, woken = build(), []
    names = {id(bank): name for name, bank in machine.banks.items()}
    machine.env.run(machine.wait(0))
    machine.insert_card(CARDS[0])
    if key_held:
        machine.press_key(1, 0)
    solved = machine.solve()
    while not solved.processed:
        for resume in machine.env._queue[0][-1].callbacks:
            bank = inspect.getgeneratorlocals(resume.__self__._generator)["bank"]
            woken.append(names[id(bank)])
        machine.env.step()
    assert woken == ["cells", "s_units", "a_units", *["pots"] * key_held, "r_units"]
    assert type(machine.env.now) is int


def test_an_s_relay_closes_after_its_cell_crosses_mid_grey_and_its_coil_pulls_in():
    machine = build(
        "ideal",
        effects__cell_lag=True,
        effects__s_relay_lag=True,
        s_units__coil_spread_fraction=0,
    )
    show(machine, CARDS[0])
    white = np.sqrt(2000 * 0.9 * 0.8 / (4 * 4.5**2 * 1.25**2) / 10)
    crossing = 0.0108 / white * np.arctanh(np.sqrt(0.425 / 0.8))
    edges = machine.s_units.switchings()
    assert sorted(edges["unit"]) == list(np.flatnonzero(CARDS[0]))
    assert edges["time"] == pytest.approx(crossing + 8.55 / 1100 * np.log(5))


def test_a_short_wait_reads_a_half_formed_picture_and_a_short_swap_leaves_a_ghost():
    machine, lit = build(), CARDS.reshape(4, -1) > 0
    show(machine, CARDS[0], 0.027)
    assert 0 < machine.s_units.parts["on"].sum() < 0.9 * lit[0].sum()
    wait(machine, 1)
    assert (machine.s_units.parts["on"] == lit[0]).mean() > 0.97
    show(machine, CARDS[1], 0.005)
    assert machine.s_units.parts["on"][lit[0] & ~lit[1]].mean() > 0.9


def test_looking_more_often_changes_nothing_but_rounding():
    once, often = build(), build()
    for card, up, down in zip(CARDS, (1, 2, 3, 0), (2, 1, 0, 3), strict=True):
        for machine, looks in ((once, 1), (often, 25)):
            machine.insert_card(card)
            for _ in range(looks):
                wait(machine, 0.03 / looks)
            machine.press_key(up, down)
            for _ in range(looks):
                wait(machine, 0.1 / looks)
            machine.release_key()
    assert np.abs(once.pots.weights).max() > 0.5
    for name, array in once.state().items():
        assert often.state()[name].astype(float) == pytest.approx(array.astype(float), abs=1e-5), (
            name
        )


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
    assert machine.pots.saturated_fraction() == active.sum() / 1024
    assert machine.r_units.volts[0] == pytest.approx(11 * active.sum())
    hold(machine, 0.2, up=0, down=1)
    assert (machine.pots.weights[active, 0] == 29).all()


def test_a_lamp_inside_its_band_stays_as_the_last_excursion_left_it():
    machine = build("ideal", effects__r_hysteresis=True, r_units__hysteresis_volts=1.0)
    lamps = []
    show(machine, CARDS[0])
    pot = np.flatnonzero(fired(machine))[0]
    for steps in (1, 3, 1, 0, -1, 0):
        machine.pots.parts["position"][0, pot] = steps
        machine.tune()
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
        parts = [weakref.ref(bank.parts) for bank in machine.banks.values()]
        del machine
        assert [part() is None for part in parts] == [True] * 5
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
    machine.pots.parts["position"] /= 10
    machine.tune()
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
        cells = machine.cells
        siemens.append(cells.siemens(cells.parts["carriers"]) - cells.dark_siemens)
    assert siemens[0] / siemens[1] == pytest.approx(1.2, rel=1e-4)


def test_light_history_fades_in_the_dark_with_its_time_constant():
    machine = build()
    show(machine, CARDS[0], 1e4)
    machine.remove_card()
    adapted = machine.cells.parts["history"].copy()
    wait(machine, 7200)
    assert adapted.max() > 0.5
    assert machine.cells.parts["history"] == pytest.approx(adapted / np.e)


def test_a_warm_room_lowers_thresholds_by_two_millivolts_a_degree():
    machine = build()
    a_volts, s_volts = machine.a_units.parts["on_level"].copy(), machine.s_units.on_volts
    machine.change({"room.temperature_c": 32})
    assert machine.a_units.parts["on_level"] == pytest.approx(a_volts - 0.02)
    assert machine.s_units.on_volts == pytest.approx(s_volts - 0.02)


def test_the_key_holds_the_lamps_as_they_were_read():
    machine = build("ideal")
    show(machine, CARDS[0])
    hold(machine, 0.2)
    assert machine.r_units.volts[0] > 1
    assert machine.r_units.lamps == 0
    wait(machine, 0.001)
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
        assert machine.r_units.volts[0] == pytest.approx(len(others) * 22 / 60)
        faults.repair(machine)
        hold(machine, 0.2)
        assert machine.r_units.volts[0] == pytest.approx((2 * len(others) + 3) * 22 / 60)
