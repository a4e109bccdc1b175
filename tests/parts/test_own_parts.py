"""Users' own classes, in every command."""

import json
import math
import pickle
from types import ModuleType

import numpy as np
import pytest

import mark1
from mark1 import InputError
from mark1.parts import Cell, Drawn, Effect, MotorPot, Relay, Variable, Weight, key
from mark1.parts.device import Device
from mark1.parts.source import digest
from mark1.runs import prepare

QUICK = {"training.trials": 40, "training.curve_cards": 0, "cards.positions": "centred"}
ONE_PULSE = QUICK | {"training.trials": 1, "training.rule": "forced"}


class Tiring(Weight):
    """Each step leaves the next one smaller."""

    wear_fraction: float = key("Share of a step that each step wears away", 0, 1, default=0.2)
    effects = {"wear": Effect("Steps shrink with use", {"wear_fraction": 0})}
    used_steps = Variable()

    @Drawn
    def zeal(self, draws, shape):
        return draws.uniform(0.5, 1, shape)

    def pulse(self, drive, seconds):
        steps = drive * seconds / self.step_s
        self.position += self.zeal * steps * self.left()
        self.used_steps += abs(steps)

    def left(self):
        return math.exp(-self.wear_fraction * self.used_steps)


NOTES = ModuleType("notes")
NOTES.rate = 1.0
OWN = QUICK | {"pots.part": Tiring}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    keys = OWN | {"training.snapshot_every_trials": 2, "training.rule": "forced"}
    return mark1.run("e-vs-x", overrides=keys, out=tmp_path_factory.mktemp("own") / "run")


def test_a_weight_has_keys_state_and_a_spread_of_its_own():
    keys = OWN | {"training.rule": "forced", "training.order": "fixed"}
    runs = [
        mark1.run("e-vs-x", model="ideal", overrides=keys | {"training.trials": n})
        for n in (1, 2, 3)
    ]
    one, two, three = (run.weights[:, 0] for run in runs)
    only_first_card = (one != 0) & (two == one)
    assert 0.5 <= np.abs(one[one != 0]).min() < 0.55 < 0.95 < np.abs(one).max() <= 1
    assert three[only_first_card] == pytest.approx(one[only_first_card] * (1 + math.exp(-0.2)))


def test_what_a_study_says_to_type_next_works_with_the_class(tmp_path):
    folder = tmp_path / "it's kept"
    noisy = OWN | {"a_units.noise_volts": 8}
    study = mark1.compare("e-vs-x", overrides=noisy, seeds=1, jobs=1, out=folder)
    trials = [eval(line).trial for line in mark1.load(folder).commands()]
    assert trials == [study.parting["trial"]] * 2

    (folder / "journal.txt").write_text("")
    with pytest.raises(InputError, match="did not finish") as refusal:
        mark1.load(folder)
    assert eval(str(refusal.value).split("`")[1]).parting == study.parting


def test_a_stored_run_names_the_class_and_opens_without_it(stored):
    header = json.loads((stored.folder / "run.json").read_text("utf-8"))
    assert header["setup"]["parameters"]["pots.kind"]["value"].startswith("Tiring (")
    assert (mark1.load(stored.folder).weights == stored.weights).all()
    page = mark1.report(stored.folder).read_text("utf-8")
    assert "Tiring (" in page
    assert "Share of a step that each step wears away" in page


@pytest.mark.parametrize(
    "use",
    [
        lambda run, **own: mark1.trace(run, trial=31, **own),
        lambda run, **own: mark1.explain(run, 31, **own),
        lambda run, **own: mark1.classify(run, np.zeros((1, 20, 20)), **own),
    ],
)
def test_a_replay_asks_for_the_class_again(stored, use):
    with pytest.raises(InputError, match=r"your own class Tiring \(\w+\).*parts=\["):
        use(stored.folder)
    assert use(stored.folder, parts=[Tiring]) is not None


def test_a_class_needs_no_list_around_it_and_has_no_motors(stored):
    text = str(mark1.explain(stored.folder, 3, parts=Tiring))
    assert "weights moved" in text
    assert "motor" not in text.lower()


def test_a_class_that_has_changed_is_refused(stored):
    class Tiring(Weight):
        def pulse(self, drive, seconds):
            self.position += drive * seconds

    with pytest.raises(InputError, match="have changed since"):
        mark1.explain(stored.folder, 3, parts=[Tiring])


def test_going_on_from_a_run_needs_its_class(stored):
    keys = QUICK | {"start_from": stored.folder, "training.trials": 0}
    with pytest.raises(InputError, match=r"as pots\.part to go on"):
        mark1.run("e-vs-x", overrides=keys)
    later = mark1.run("e-vs-x", overrides=keys | {"pots.part": Tiring})
    assert (later.weights == stored.weights).all()


def test_going_on_with_another_weight_leaves_the_classs_keys_behind(stored):
    keys = QUICK | {"start_from": stored.folder, "training.trials": 0, "pots.part": "wire-wound"}
    assert (mark1.run("e-vs-x", overrides=keys).weights == stored.weights).all()


def test_a_classs_default_for_a_shipped_key_counts_unless_the_machine_has_the_class(tmp_path):
    class Short(Weight):
        travel_s: float = 2.0

    keys = QUICK | {"pots.part": Short, "training.trials": 0}
    assert prepare("e-vs-x", overrides=keys)[0].settings.pots.travel_s == 2
    mark1.run("e-vs-x", overrides=keys | {"pots.travel_s": 3}, out=tmp_path / "first")
    later, _ = prepare("e-vs-x", overrides=keys | {"start_from": tmp_path / "first"})
    assert later.settings.pots.travel_s == 3


def test_keys_may_have_the_names_of_other_parts_laws():
    class Named(Weight):
        volts: float = 0.25
        center: float = 2.0

        def pulse(self, drive, seconds):
            self.position += self.volts * self.center * drive * seconds / self.step_s

    mark1.run("e-vs-x", overrides=ONE_PULSE)
    run = mark1.run("e-vs-x", model="ideal", overrides=ONE_PULSE | {"pots.part": Named})
    assert np.abs(run.weights).max() == 0.5


def test_a_heavy_motor_may_run_on_against_its_drive():
    heavy = mark1.run("e-vs-x", overrides=ONE_PULSE | {"motors.lag_s": 5}).settings.pots
    device = Device(heavy, step_s=0.2, half_travel=30, stop=30, speed_spread=1, track_spread=1)
    assert not list(device.flaws())


def test_a_digest_follows_what_the_laws_read_and_nothing_else(monkeypatch):
    def made(way="up", table=(1,), off=0):
        class Own(Weight):
            effects = {"own": Effect("", {"travel_s": off})}

            def pulse(self, drive, seconds):
                self.position += sum([NOTES.rate * n for n in table]) * (way == "up")

        return digest(Own)

    def documented(way="up", table=(1,)):
        class Own(Weight):
            effects = {"own": Effect("In other words", {"travel_s": 0})}

            def pulse(self, drive, seconds):
                """It adds."""
                self.position += sum([NOTES.rate * n for n in table]) * (way == "up")  # So.

        return digest(Own)

    first = made()
    monkeypatch.setitem(globals(), "position", 3)
    assert first == made() == documented()
    others = [made(way="down"), made(table=[2]), made(off=1)]
    monkeypatch.setattr(NOTES, "rate", 2.0)
    assert len({first, *others, made()}) == 5


def test_its_twin_is_the_textbook_and_its_effects_are_ranked():
    study = mark1.compare("e-vs-x", overrides=OWN, seeds=2, attribute=True, jobs=1)
    names = {row["name"] for row in study.effects}
    assert "wear" in names
    assert "backlash" not in names
    twin = mark1.run("e-vs-x", overrides=OWN | {"effects.all": False})
    assert (twin.weights == mark1.run("e-vs-x", model="ideal", overrides=QUICK).weights).all()


def test_a_class_that_no_worker_can_import_runs_on_all_cores(monkeypatch):
    class Slow(Weight):
        share: float = 0.5

        def pulse(self, drive, seconds):
            self.position += self.share * drive * seconds / self.step_s

    monkeypatch.setattr("mark1.studies.parallel.WORTH_FORKS_S", 0)
    monkeypatch.setattr("mark1.studies.parallel.WORTH_WORKERS_S", 0)
    vary, keys = {"pots.share": [0.0, 0.5]}, QUICK | {"pots.part": Slow}
    one, two = (mark1.sweep("e-vs-x", vary, overrides=keys, seeds=2, jobs=n) for n in (1, 2))
    assert one.runs["accuracy"].tolist() == two.runs["accuracy"].tolist()
    assert [point["accuracy"] for point in two.points] == [0.5, 1]


def test_a_class_that_comes_back_to_its_own_process_is_left_alone():
    _cannot_be_pickled = (n for n in ())

    class Local(Weight):
        def level(self):
            return self.position

    law, settings = Local.level, prepare("e-vs-x", overrides={"pots.part": Local})[0].settings
    assert type(pickle.loads(pickle.dumps(settings)).pots) is Local
    assert Local.level is law


def test_a_sweep_sets_classes_beside_cards_and_curves_measure_them():
    study = mark1.sweep("e-vs-x", {"pots.part": ["memistor", Tiring]}, overrides=QUICK, seeds=1)
    assert "Tiring" in str(study)
    sheet = mark1.curves("ideal", overrides={"pots.part": Tiring, "a_units.count": 64})
    line = sheet["pot_pulses"].lines["middle pot"]
    assert line[3] / line[1] == pytest.approx(1 + math.exp(-0.2) + math.exp(-0.4))


def test_crossings_are_solved_for_from_the_forward_laws():
    class Plain(Cell):
        def carriers(self, start, steady, time, tau):
            return steady + (start - steady) * math.exp(-time / tau)

        def siemens(self, carriers, lit_siemens, gamma):
            return lit_siemens * carriers if carriers > 0.01 else lit_siemens * 0.01

    class Ramp(Relay):
        def current(self, start, final, time, tau):
            return start + (final - start) * min(time / tau, 1.0)

    def bench(machine):
        yield machine.when("operator.phase", above=0.5)
        card_s, cell = machine.time_s, np.argmax(machine.read("cell[*].lux"))
        seen["steady"] = math.sqrt(machine.read("cell[*].lux").max() / 10)
        for signal in ("drive", "on"):
            yield machine.when(f"s[{cell}].{signal}")
            seen[signal] = machine.time_s - card_s

    seen, on = {}, {"effects.cell_lag": True, "effects.s_relay_lag": True}
    keys = ONE_PULSE | on | {"cells.part": Plain, "s_units.part": Ramp}
    keys |= {"cells.rise_trap_fraction": 0, "s_units.coil_spread_fraction": 0}
    mark1.run("e-vs-x", model="ideal", overrides=keys, processes=[bench])
    # The trimmer matches the cell on a mid-grey card, so the stage flips at that carrier level.
    grey = seen["steady"] * math.sqrt(0.425 / 0.8)
    assert seen["drive"] == pytest.approx(-0.0108 * math.log(1 - grey / seen["steady"]), abs=2e-6)
    assert seen["on"] - seen["drive"] == pytest.approx(0.8 * 8.55 / 1100, abs=2e-6)


def test_a_law_sees_the_present_value_of_a_number_outside_it():
    class Geared(MotorPot):
        def full_speed(self, drive):
            return drive * np.interp(speed, np.array([0.0, 2.0]), np.array([0.0, 1.0]))

    reached = {}
    for speed in (2.0, 1.0):
        result = mark1.run("e-vs-x", model="ideal", overrides=ONE_PULSE | {"pots.part": Geared})
        reached[speed] = np.abs(result.weights).max()
    assert reached == {2.0: 1.0, 1.0: 0.5}


def part(base, **laws):
    return type("Odd", (base,), {"__module__": __name__, **laws})


def backwards(self, drive, seconds):
    self.position -= drive


def nan_when_long(self, drive, seconds):
    self.position += drive * math.sqrt(1 - seconds / self.step_s)


@pytest.mark.parametrize(
    ("section", "own", "words"),
    [
        ("pots", part(Weight, pulse=backwards), "Odd: pulse does not move one way"),
        ("pots", part(Weight, pulse=nan_when_long), "Odd gave a value that is not a number"),
        ("pots", part(Weight, level=lambda self: math.log(self.position)), "Odd: .* not a number"),
        ("pots", part(Weight, level=lambda self: object()), "Odd: level cannot be compiled"),
        ("pots", part(Weight, level=lambda self: None), "Odd: level gives a value that is not a"),
        ("pots", part(Weight, pulse=lambda self: 0), r"method of \(self, drive, seconds\)"),
        ("pots", part(Weight, puls=backwards), "Odd has no law. Did you mean pulse"),
        ("cells", part(Cell, siemens=lambda s, u, g, n: g / (1 + u)), "siemens does not move one"),
        ("a_units", part(Relay, current=lambda s, i, f, t, tau: i), "not within 1% of final"),
        ("cells", Tiring, "Tiring is a Weight. Here a part must extend Cell"),
        ("pots", part(Weight, level=lambda self: -self.position), "level does not move one way"),
        ("pots", type("Odd", (Tiring, type("Mixed", (), {})), {"__module__": __name__}), "Mixed"),
        ("pots", part(Weight, __annotations__={"R_on": float}), "R_on of Odd. Rename it"),
        ("pots", dict, "give a class of your own that extends"),
    ],
)
def test_a_bad_part_is_named(section, own, words):
    with pytest.raises(InputError, match=words):
        mark1.run("e-vs-x", overrides=QUICK | {f"{section}.part": own, "training.rule": "forced"})
