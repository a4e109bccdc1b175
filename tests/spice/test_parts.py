"""Each part's physics in a trial where it matters: ngspice agrees, and notices if it is altered."""

import pytest

import mark1
from mark1.machine.circuit import Circuit
from mark1.parts import Cell, Weight
from mark1.runs import Session
from mark1.spice import compare, netlist_text, next_trial, solve
from spice.trials import FEWER, HASTY, SMALL, building_with, finished, plant, trained
from support import program, random_cards

FORCED = FEWER | HASTY | {"training.rule": "forced"}
BRIGHT = {"lamps.illuminance_lx": 200_000}


@pytest.fixture
def check(monkeypatch):
    """Check a session's next trial, and then again with each `wrong` value in the engine."""
    program("ngspice")

    def check(session, failure, wrong):
        start = session.setup, session.snapshot()
        trial = next_trial(session)
        waves = solve(netlist_text(trial.given))
        assert compare(trial, waves).failures == []
        for key, value in wrong.items():
            with monkeypatch.context() as patch:
                plant(patch, Circuit, "__init__", building_with({key: value}))
                assert failure in compare(next_trial(Session(*start)), waves).failures, key
        return trial

    return check


@pytest.mark.parametrize("swap_s", [0.01, 0])
def test_traps_slow_cells_in_bright_light(check, swap_s):
    session = trained(FORCED | BRIGHT | {"operator.swap_s": swap_s})
    wrong = {"cells.rise_trap_fraction": 0.055, "cells.fall_trap_fraction": 0.35}
    assert check(session, "cells", wrong).given.state["cells.last_lit"].max() > 9


def test_a_fall_keeps_its_traps_through_steps_of_the_mains(check):
    mains = {"lamps.mains_period_s": 0.02, "lamps.mains_samples": 4, "operator.swap_s": 0}
    check(trained(FORCED | BRIGHT | mains), "cells", {"cells.fall_trap_fraction": 0.35})


@pytest.mark.parametrize(("bank", "volts"), [("s_units", 10), ("a_units", 20), ("a_units", 36)])
def test_coils_are_slower_or_faster_off_their_rated_voltage(check, bank, volts):
    session = trained(FORCED | {f"{bank}.supply_volts": volts})
    check(session, "relays", {f"{bank}.coil_rated_volts": 0})


@pytest.mark.parametrize(("volts", "holds"), [(12, True), (6, False)])
def test_coils_on_a_failing_supply_hold_or_drop_and_never_pull_in(check, volts, holds):
    session = trained(FORCED | {"operator.swap_s": 0, "a_units.count": 48})
    session.machine.change({"a_units.supply_volts": volts})
    trial = check(session, "relays", {"a_units.coil_rated_volts": 0})
    before, after = trial.given.state["a_units.on"], finished(trial).read("a[*].on") > 0
    assert before.any()
    assert not (after & ~before).any()
    assert after.any() == holds


def test_relays_stated_by_their_times_and_pots_by_their_steps(check):
    stated = {"a_units.operate_s": 0.02, "a_units.release_s": 0.004, "pots.travel_steps": 4}
    check(
        trained(FORCED | stated), "relays", {"a_units.operate_s": 0.021, "a_units.release_s": 0.005}
    )
    check(trained(FORCED | stated), "pots", {"pots.travel_steps": 4.2})


@pytest.mark.parametrize(
    "values",
    [
        {},
        {"motors.coast_s": 0.3},
        {"motors.coast_s": 0.3, "controls.value_system": "gamma", "controls.decay_fraction": 0.05},
    ],
    ids=["into the card", "into the press", "gamma with decay"],
)
def test_motors_coast_on_from_the_last_press(check, values):
    session = trained(FORCED | values)
    wrong = {"motors.coast_s": 0.5 * session.machine.settings.motors.coast_s}
    assert check(session, "pots", wrong).given.state["pots.speed"].any()


def test_motors_coast_through_a_reading_with_no_key(check):
    # The track is smooth, since buses are not compared while wipers are on different turns.
    session = trained(FEWER | HASTY | {"motors.coast_s": 1, "pots.wire_turns": 0})
    while True:
        start = session.setup, session.snapshot()
        given = next_trial(session).given
        if not given.hold_s and abs(given.state["pots.speed"]).max() > 0.5:
            break
    check(Session(*start), "buses", {"motors.coast_s": 0})


@pytest.mark.parametrize("dead_s", [0, 0.01])
def test_motors_that_cannot_coast_stop_as_their_relays_change_over(check, dead_s):
    early = {"operator.read_after_s": 0.01, "controls.value_system": "gamma"}
    session = trained(FORCED | early | {"effects.coasting": False, "motors.dead_time_s": dead_s})
    check(session, "pots", {"motors.lag_s": 0.012})


@pytest.mark.parametrize(
    ("values", "failure", "wrong"),
    [
        ({"pots.plating_levels": 20}, "buses", {"pots.plating_levels": 0}),
        (
            {"pots.plating_bow_fraction": 0.2, "pots.travel_steps": 6},
            "buses",
            {"pots.plating_bow_fraction": 0.15},
        ),
        (
            {"r_units.summing_ohms": 10, "r_units.load_ohms": 0.01},
            "buses",
            {"pots.plated_ohms": 1.5},
        ),
    ],
)
def test_memistors(check, values, failure, wrong):
    check(trained(FORCED | {"pots.part": "memistor"} | values), failure, wrong)


@pytest.mark.parametrize("up", [1, 0])
def test_soft_bounds(check, up):
    values = {"pots.part": "soft-bounds", "pots.softness_up_fraction": up}
    session = trained(FORCED | values | {"controls.value_system": "gamma"})
    wrong = {"pots.pulse_spread_fraction": 0.3, "pots.softness_down_fraction": 0.8}
    check(session, "pots", wrong | {"pots.softness_up_fraction": 0.5})


class Slow(Weight):
    def pulse(self, drive, seconds):
        self.position += drive * seconds / self.step_s / 2


class Dull(Cell):
    def slowing(self, is_rising, lit_level):
        return 2.0


def stored(tmp_path, **parts):
    overrides = SMALL | FORCED | {f"{name}.part": kind for name, kind in parts.items()}
    cards = random_cards(6, shape=(5, 5), lit=0.45)
    return mark1.run(
        cards=cards, overrides=overrides | {"training.trials": 3}, out=tmp_path / "r"
    ).folder


def test_a_users_weight_is_refused_until_it_gives_its_circuit(tmp_path, monkeypatch):
    program("ngspice")
    run = stored(tmp_path, pots=Slow)
    with pytest.raises(mark1.InputError, match=r"no circuit for Slow.*method `spice`"):
        mark1.netlist(run, 2, parts=[Slow])
    for rate, failures in ((0.5, []), (0.51, ["pots"])):

        def spice(self, moves, has_stops, rate=rate):
            return f"Bslow 0 shaft I={rate}*V(drive)/step_s" + self.spice_output("V(shaft)", "0")

        monkeypatch.setattr(Slow, "spice", spice)
        assert mark1.netlist(run, 2, parts=[Slow]).check().failures == failures


def test_a_users_cell_is_refused(tmp_path):
    with pytest.raises(mark1.InputError, match=r"no circuit for Dull, this run's cells\.part"):
        mark1.netlist(stored(tmp_path, cells=Dull), 2, parts=[Dull])
