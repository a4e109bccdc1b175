"""Waiting on signals. Expected times are closed forms of the parts' laws."""

import functools
import math

import numpy as np
import pytest
import simpy

import mark1
from machine.workbench import CARDS, build, fired, hold, show, wait
from mark1.signals import KINDS, Signal, part_counts

WHITE = np.full((20, 20), 255, np.uint8)
COIL_S = 8.55 / 1100
ONLY_S_COILS = {"effects__s_relay_lag": True, "s_units__coil_spread_fraction": 0}


def until(machine, name, **levels):
    return machine.env.run(machine.when(name, **levels)), machine.now


def tick_of(seconds):
    return math.ceil(seconds * 1e6)


def test_a_switching_is_a_simpy_event_at_its_own_tick():
    machine = build("ideal", **ONLY_S_COILS)
    machine.insert_card(WHITE)
    assert type(machine.when("s[7].on")) is simpy.Event
    closes = tick_of(COIL_S * math.log(5))
    assert until(machine, "s[7].on") == ("s[7].on", closes)
    assert type(machine.now) is int
    assert machine.read("s[7].on") == 1
    assert machine.solution(closes - 1).read("s[7].on") == 0


def test_it_is_planned_again_when_an_input_changes_first():
    machine = build("ideal", **ONLY_S_COILS)
    machine.insert_card(WHITE)
    closing = machine.when("s[7].on")
    wait(machine, 0.01)
    machine.remove_card()
    wait(machine, 0.005)
    assert not closing.triggered
    machine.insert_card(WHITE)
    machine.env.run(closing)
    left = (1 - math.exp(-0.01 / COIL_S)) * math.exp(-0.005 / COIL_S)
    assert machine.now == 15_000 + tick_of(COIL_S * math.log((1 - left) / 0.2))


def test_a_list_of_names_gives_the_first_to_move():
    machine = build("ideal", **ONLY_S_COILS)
    machine.insert_card(WHITE)
    assert until(machine, ["r[1].on", "s[7].on"]) == ("s[7].on", tick_of(COIL_S * math.log(5)))


def test_a_loop_hears_each_of_the_parts_that_move_at_one_tick():
    machine, heard = build("ideal", **ONLY_S_COILS), []

    def listen(machine):
        while True:
            heard.append((yield machine.when("s[*].on")))

    machine.add_process(listen)
    show(machine, CARDS[0])
    assert sorted(heard) == sorted(f"s[{n}].on" for n in np.flatnonzero(CARDS[0]))


def test_a_level_must_be_crossed_and_in_the_way_that_is_asked():
    machine = build("ideal", **ONLY_S_COILS)
    machine.insert_card(WHITE)
    assert until(machine, "s[0].coil", above=0.5)[1] == tick_of(COIL_S * math.log(2))
    again, falling = machine.when("s[0].coil", above=0.5), machine.when("s[0].coil", below=0.25)
    wait(machine, 1)
    began = machine.now
    machine.remove_card()
    machine.env.run(falling)
    assert machine.now - began == tick_of(COIL_S * math.log(4))
    assert not again.triggered


def test_a_cell_crosses_a_resistance_when_its_law_says():
    machine = build("ideal", effects__cell_lag=True)
    machine.insert_card(WHITE)
    steady = math.sqrt(2000 * 0.9 * 0.8 / (4 * 4.5**2 * 1.25**2) / 10)
    carriers = ((1 / 20e3 - 1e-6) / (1 / 9e3 - 1e-6)) ** (0.5 / 0.676)
    expected = tick_of(0.0108 * (1 + 0.061 * (steady - 1)) / steady * math.atanh(carriers / steady))
    assert until(machine, "cell[3,4].ohms", below=20e3) == ("cell[3,4].ohms", expected)


def test_a_needle_passes_its_bus_when_a_damped_mass_would():
    machine = build("ideal", effects__meter_ballistics=True)
    machine.pots.weights = 1.0 * machine.settings.fitted_pots(2)
    machine.insert_card(CARDS[0])
    rise_s = (math.pi - math.acos(0.81)) / (13.5 * math.sqrt(1 - 0.81**2))
    assert until(machine, "r[0].meter", above=machine.read("r[0].volts"))[1] == tick_of(rise_s)


def test_a_smooth_signal_has_changed_once_it_has_moved_by_its_resolution():
    machine, ticks = build("ideal"), []
    show(machine, CARDS[0])
    name = f"pot[{np.flatnonzero(fired(machine))[0]},0].position"

    def listen(machine):
        while True:
            yield machine.when(name)
            ticks.append(machine.now)

    machine.add_process(listen)
    hold(machine, 0.001)
    # 0.0002 of a step of 0.2 s is 40 us.
    assert len(ticks) == 24
    assert set(np.diff(ticks)) <= {40, 41}


@pytest.mark.parametrize("kind", KINDS)
def test_every_signal_can_be_read_and_waited_on(kind):
    machine = build(controls__value_system="gamma")
    if kind.startswith("capacitor") or kind.endswith("held_off"):
        machine = build("rosenblatt-1958", pots__layout="per_a_unit", race__start_s=0.05)
    counts = part_counts(machine.settings)[kind.partition(".")[0]]
    name = kind.replace(".", "[*]." if counts else ".")
    before, event = machine.read(name), machine.when(name)
    assert np.shape(before) == counts
    assert isinstance(machine.read(Signal(kind, (0,) * len(counts)).name), float)

    def work(machine):
        yield machine.wait(0.1)
        machine.insert_card(CARDS[0], noise_at=5)
        yield machine.wait(0.1)
        machine.press_key(1, 0)
        yield machine.wait(0.2)
        machine.release_key()
        yield machine.wait(0.1)
        machine.change({"room.temperature_c": 30, "controls.threshold_steps": 2})

    machine.add_process(work)
    moved = machine.env.run(event)
    assert moved.replace(moved[moved.find("[") : moved.find("]") + 1], "") == kind
    assert np.any(machine.read(name) != before)


def test_a_process_may_answer_at_once():
    """It holds the key until the bus reaches 3 V, which no fixed pulse could do."""
    machine = build("ideal")
    show(machine, CARDS[0])

    def teach(machine):
        machine.press_key(1, 0)
        yield machine.when("r[0].volts", above=3)
        machine.release_key()

    machine.add_process(teach)
    wait(machine, 5)
    a_tick = fired(machine).sum() * 22 / 12 * 1e-6
    assert 3 < machine.read("r[0].volts") <= 3 + a_tick


def test_a_relay_that_cuts_its_own_light_is_a_buzzer():
    machine, ticks = build("ideal", effects__lamp_level=True, **ONLY_S_COILS), []

    def interrupter(machine):
        while True:
            yield machine.when("s[0].on")
            ticks.append(machine.now)
            machine.change({"lamps.volts": 0 if machine.read("s[0].on") else 115})

    machine.add_process(interrupter)
    show(machine, WHITE, 0.2)
    # The coil falls from 80% to 40%, and climbs back.
    assert np.diff(ticks[::2]) / 1e6 == pytest.approx(COIL_S * math.log(2 * 3), abs=5e-6)
    assert len(ticks) > 20


def test_with_no_listener_the_circuit_puts_nothing_on_the_clock():
    machine = build()
    show(machine, CARDS[0])
    hold(machine, 0.2)
    machine.env.run()
    assert machine.time_s == 1.2


@pytest.mark.parametrize("limit_s", [0.25, 0.5, 1.0])
def test_a_switching_that_ties_with_a_time_limit_is_not_lost(limit_s):
    machine, heard = build("ideal"), []

    def listen(machine):
        while True:
            moves = machine.when("s[0].on")
            if moves in (yield moves | machine.wait(limit_s)):
                heard.append(machine.time_s)

    def work(machine):
        for _ in range(3):
            yield machine.wait(0.5)
            yield machine.wait(0.5)
            machine.insert_card(WHITE, after_ticks=1_000_000)
            yield machine.wait(2)
            machine.remove_card()

    machine.add_process(work)
    machine.add_process(listen)
    wait(machine, 10)
    assert heard == [2, 3, 5, 6, 8, 9]


def test_events_that_were_given_up_are_forgotten_and_others_kept():
    machine = build("ideal", effects__end_stops=True)
    kept = machine.when("r[0].volts", above=1)

    def watchdog(machine):
        for level in range(50):
            yield machine.when("r[0].volts", above=1e6 + level) | machine.wait(0.1)
            machine.insert_card(CARDS[level % 2])

    machine.add_process(watchdog)
    wait(machine, 6)
    assert len(machine._listening.banks["r_units"].watches) <= 3
    hold(machine, 0.2)
    assert kept.processed


def test_a_card_on_its_way_is_not_seen_until_it_is_in():
    machine, dark = build(), build()
    machine.insert_card(WHITE, after_ticks=500_000)
    for each in (machine, dark):
        wait(each, 0.4)
    for name in ("operator.phase", "cell[*].*", "s[*].*", "s[*].settled"):
        assert np.array_equal(machine.read(name), dark.read(name)), name
    assert machine.picture is None
    with pytest.raises(mark1.InputError, match="on its way"):
        machine.insert_card(WHITE)
    assert until(machine, "cell[0,0].lux") == ("cell[0,0].lux", 500_000)


def test_a_wait_that_may_never_end_can_be_given_a_limit():
    machine = build()
    never = machine.when("s[0].on")
    assert never not in machine.env.run(never | machine.wait(2))
    assert machine.time_s == 2


@pytest.mark.parametrize(
    ("name", "levels", "words"),
    [
        ("s[0].of", {}, r"Did you mean s\[0\].on"),
        ("s[400].on", {}, "no such part"),
        ("r[0].volts", {"above": math.nan}, "above = nan"),
        ("r[0].volts", {"above": "3 V"}, "should be a finite number"),
        ("r[0].volts", {"above": 1, "below": 2}, "leaving the band"),
        ("a[3].on", {"above": 1}, "is 0 or 1"),
        ("r[0].on", {"below": 0}, "is 0 or 1"),
        ([], {}, "is not a signal"),
    ],
)
def test_a_bad_wait_is_named(name, levels, words):
    with pytest.raises(mark1.InputError, match=words):
        build().when(name, **levels)


@pytest.mark.parametrize(
    ("seconds", "words"), [(1e-7, "at least the clock's tick"), (0, "for ever")]
)
def test_a_loop_that_would_stop_the_clock_is_refused(seconds, words):
    def spin(machine):
        while True:
            yield machine.wait(seconds)

    with pytest.raises(mark1.InputError, match=words):
        mark1.run("e-vs-x", processes=[spin])


def test_feedback_with_no_lag_in_it_is_refused():
    def interrupter(machine):
        while True:
            yield machine.when("s[0].on")
            machine.change({"lamps.volts": 0 if machine.read("s[0].on") else 115})

    machine = build("ideal", effects__lamp_level=True)
    machine.add_process(interrupter)
    wait(machine, 1)
    with pytest.raises(mark1.InputError, match="for ever"):
        show(machine, WHITE)


class TestProcessesInTests:
    KEYS = (("training.trials", 60), ("cards.positions", "centred"), ("lamps.volts", 60))

    @staticmethod
    def dimmer():
        """The lamps are right only while a card is in, so a copy made between cards is blind."""

        def process(machine):
            while True:
                yield machine.when("operator.phase")
                machine.change({"lamps.volts": 115 if machine.read("operator.phase") else 60})

        return process

    def test_they_are_left_out_unless_they_are_part_of_the_circuit(self):
        def saboteur(machine):
            clocks.append(machine.env)
            yield machine.wait(1e6)

        clocks = []
        mark1.run("e-vs-x", overrides=dict(self.KEYS), processes=[saboteur])
        assert len(clocks) == 1

    def test_a_mark_leaves_the_function_as_it_was_and_its_key_is_locked_in_a_test(self):
        def teacher(machine):
            yield machine.when("operator.phase", above=0.5)
            machine.press_key(1, 0)
            yield machine.wait(0.5)
            driven.append(machine.read("pot[*].motor").any())

        keys = {"training.trials": 1, "cards.positions": "centred"}
        for process, is_copied in ((mark1.part_of_circuit(teacher), True), (teacher, False)):
            driven = []
            mark1.run("e-vs-x", overrides=keys, processes=[process])
            assert sum(driven) == 1
            assert (len(driven) > 1) == is_copied

    def test_one_that_is_part_of_the_circuit_runs_there_too(self, tmp_path):
        marked = functools.partial(mark1.part_of_circuit(self.dimmer()))
        keys = dict(self.KEYS)
        result = mark1.run("e-vs-x", overrides=keys, processes=[marked], out=tmp_path / "run")
        assert result.summary["accuracy"] == 1
        assert result.curve["accuracy"][0] == 0.5
        with pytest.raises(mark1.InputError, match="your own processes"):
            mark1.classify(tmp_path / "run", CARDS)
        with pytest.raises(mark1.InputError, match="your own processes"):
            mark1.run("e-vs-x", overrides={"start_from": tmp_path / "run"})
        unmarked = mark1.run(
            "e-vs-x", overrides=keys | {"training.trials": 1}, processes=[self.dimmer()]
        )
        assert unmarked.summary["accuracy"] == 0.5
