"""Relays on a low supply, motors that run on, cells after bright light, and the meters' scale."""

import math

import numpy as np
import pytest

import mark1
from machine.workbench import CARDS, build, fired, hold, show, wait
from mark1.machine import faults

TAU_S = 8.55 / 1100


def delay(machine, start):
    """From `start` to the next switching of an A relay."""
    began = machine.time_s
    start()
    machine.env.run(machine.when("a[*].on") | machine.wait(5))
    return machine.time_s - began


def relay_bench(**keys):
    on = {"effects__a_relay_lag": True, "effects__a_coil_supply": True}
    return build("ideal", a_units__coil_spread_fraction=0, **on, **keys)


@pytest.mark.parametrize("volts", [30, 24, 21, 19.5])
def test_a_relay_slows_as_its_supply_sags(volts):
    machine = relay_bench(a_units__supply_volts=volts)
    closes = delay(machine, lambda: machine.insert_card(CARDS[0]))
    assert closes == pytest.approx(-TAU_S * math.log(1 - 0.8 * 24 / volts), abs=1e-6)
    wait(machine, 1)
    opens = delay(machine, machine.remove_card)
    assert opens == pytest.approx(TAU_S * math.log(volts / 24 / 0.4), abs=1e-6)


def test_a_relay_holds_on_a_supply_that_would_not_pull_it_in_and_then_drops():
    machine = relay_bench()
    show(machine, CARDS[0])
    closed = fired(machine)
    machine.change({"a_units.supply_volts": 12})
    wait(machine, 1)
    assert closed.any()
    assert (fired(machine) == closed).all()
    show(machine, CARDS[1])
    assert fired(machine).any()
    assert not (fired(machine) & ~closed).any()
    opens = delay(machine, lambda: machine.change({"a_units.supply_volts": 6}))
    assert opens == pytest.approx(TAU_S * math.log(0.25 / 0.15), abs=1e-6)


@pytest.mark.parametrize("key", ["s_units.supply_volts", "a_units.supply_volts"])
def test_nothing_is_learned_on_5_volts(key, tmp_path):
    run = mark1.run("alphabet", overrides={key: 5, "training.trials": 60}, out=tmp_path)
    assert not run.weights.any()
    wrong = np.flatnonzero(~run.trials["correct"])[0]
    assert "The circuit is the cause: no relay closed" in str(mark1.explain(tmp_path, wrong))


def test_a_relay_may_be_stated_by_its_times():
    machine = relay_bench(a_units__operate_s=0.03, a_units__release_s=0.01)
    assert delay(machine, lambda: machine.insert_card(CARDS[0])) == pytest.approx(0.03, abs=2e-6)
    wait(machine, 1)
    assert delay(machine, machine.remove_card) == pytest.approx(0.01, abs=2e-6)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"a_units.release_s": 1}, r"--set: a_units\.release_s = 1: .* from 0\.00173 to 0\.0358 s"),
        ({"pots.travel_steps": 0}, r"pots\.travel_steps = 0: it should be greater than 0"),
        ({"pots.travel_steps": 8, "pots.travel_s": 3}, "say the same thing"),
        ({"cells.part": "memistor"}, "memistor.toml sets no key of cells"),
    ],
)
def test_a_statement_that_cannot_hold_is_refused(keys, words):
    with pytest.raises(mark1.InputError, match=words):
        mark1.show(overrides=keys)


def test_a_pot_may_be_stated_by_its_steps():
    keys = {"pots.travel_steps": 8, "operator.reinforce_s": 0.3, "training.trials": 200}
    assert np.abs(mark1.run("saturation", overrides=keys).weights).max() == 4


def test_a_motor_coasts_into_the_next_card_and_lights_the_lamp():
    keys = {"motors__coast_s": 1, "controls__threshold_steps": 512 * 2.875}
    machine = build("ideal", effects__coasting=True, **keys)
    faults.damage(machine, "stick_a_relays", range(512), closed=True)
    hold(machine, 0.2)
    machine.insert_card(CARDS[0], after_ticks=100_000)
    # It slows evenly from 5 steps a second, and so is at 1 + 5 t - 2.5 t^2.
    machine.env.run(machine.when("r[0].on"))
    assert machine.time_s == pytest.approx(0.2 + 0.5, abs=2e-6)
    assert machine.read("pot[7,0].position") == pytest.approx(2.875, abs=1e-5)
    wait(machine, 5)
    assert machine.read("pot[7,0].position") == pytest.approx(3.5)


@pytest.mark.parametrize(("lux", "fall_s"), [("10 lx", 0.120), ("100 lx", 0.068)])
def test_the_machines_cells_fall_as_the_law_does(lux, fall_s):
    # Between NORP12's 120 ms at 10 lx and 48 ms at 1000 lx; its E^-0.2 gives 76 ms at 100 lx.
    fall = mark1.curves(overrides={"a_units.count": 8, "room.temperature_c": 25})["cell_fall"]
    lit = 9000 if lux == "10 lx" else 1908
    assert np.interp(10 * lit, fall.lines[lux], fall.x) == pytest.approx(fall_s, rel=0.1)


@pytest.mark.parametrize("scenario", ["e-vs-x", "eight-letters", "alphabet", "two-typefaces"])
def test_95_per_cent_of_readings_are_on_the_meters_scale(scenario):
    trials = mark1.run(scenario, overrides={"training.curve_cards": 0}).trials
    assert np.mean(np.abs(trials["r0_volts"]) < 15) >= 0.95


ONE_PULSE = {"training.trials": 1, "training.rule": "forced", "training.curve_cards": 0}
ONE_PULSE |= {"cards.positions": "centred"}


def test_a_machine_that_goes_on_may_be_stated_anew(tmp_path):
    first = ONE_PULSE | {"pots.part": "memistor", "pots.travel_steps": 8}
    mark1.run("e-vs-x", overrides=first, out=tmp_path / "first")
    keys = {"start_from": tmp_path / "first", "pots.travel_steps": 16, "pots.plating_levels": 50}
    settings = mark1.run("e-vs-x", overrides=ONE_PULSE | keys).settings
    assert (settings.half_travel, settings.pots.plating_levels) == (8, 50)


def test_the_last_correction_counts_with_its_coasting(tmp_path):
    keys = ONE_PULSE | {"effects.coasting": True}
    run = mark1.run("e-vs-x", model="ideal", overrides=keys, out=tmp_path / "run")
    # Friction takes 30 ms to stop it, at half speed on average, after a pulse of 200 ms.
    assert np.abs(run.weights).max() == pytest.approx(1.075)
    motor = mark1.explain(run.folder, 0).as_dict()["motors"][0]
    assert abs(motor["moved_steps"]) == pytest.approx(1.075)
    keys = ONE_PULSE | {"start_from": run.folder, "pots.part": "memistor"}
    assert not mark1.run("e-vs-x", overrides=keys).machine.state()["pots.motion"].any()


@pytest.mark.parametrize("bank", ["s", "a"])
def test_a_starved_relay_is_not_called_late(bank, tmp_path):
    keys = ONE_PULSE | {f"{bank}_units.coil_rated_volts": 48}
    run = mark1.run("e-vs-x", overrides=keys, out=tmp_path / "run")
    text = str(mark1.explain(run.folder, 0))
    assert "too low for the relay to pull in" in text
    assert "not moved yet" not in text


def test_a_control_that_is_turned_in_a_motors_dead_time_does_not_start_it_again():
    machine = build(effects__speed_spread=False)
    show(machine, CARDS[0])
    machine.press_key(1, 0)
    for _ in range(40):
        wait(machine, 0.005)
        machine.change({"lamps.volts": 115})
    run = (0.2 - 0.01 - 0.0083) / 0.2
    assert machine.pots.weights[fired(machine), 0] == pytest.approx(1.015 * run - 0.1)


def test_a_fall_is_as_slow_as_its_bright_light_made_it_through_any_small_steps():
    steady, stepped = build(), build()
    for machine, step_volts in ((steady, 0), (stepped, 1e-6)):
        show(machine, CARDS[0])
        for step in range(5):
            machine.change({"lamps.volts": 60 + step * step_volts})
            wait(machine, 0.01)
    assert stepped.read("cell[*].ohms") == pytest.approx(steady.read("cell[*].ohms"), rel=1e-5)
