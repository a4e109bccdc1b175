"""A machine has learned once, with its motors off, it gets every card right."""

import numpy as np
import pytest

import mark1
from mark1.phrases import headline
from mark1.runs import Session, prepare, train
from support import random_cards

QUICK = {"training.curve_cards": 0}
HASTY = {"operator.swap_s": 0.01, "operator.read_after_s": 0.012}


def with_events(tmp_path, *events):
    path = tmp_path / "mine.toml"
    head = '[cards]\nkind = "letters"\npositions = "every"\n[training]\ncurve_cards = 0\n'
    path.write_text(head + "".join(f"[[events]]\n{event}\n" for event in events))
    return path


@pytest.mark.parametrize("model", ["direct", "ideal"])
@pytest.mark.parametrize(
    "keys",
    [{"operator.error_rate": 0.05}, HASTY, HASTY | {"training.order": "fixed"}],
    ids=["wrong teacher", "hasty", "hasty, in a fixed order"],
)
def test_one_layer_never_learns_xor(model, keys):
    keys = (
        keys | QUICK | {"a_units.count": 0, "training.stop": "clean_pass", "training.trials": 400}
    )
    for seed in range(8):
        summary = mark1.run("xor", model=model, seed=seed, overrides=keys).summary
        assert (summary["learned_at_trial"], summary["trials"]) == (None, 400)


@pytest.mark.parametrize(
    "keys", [{"operator.error_rate": 0.3}, {"a_units.noise_volts": 0.5}, HASTY]
)
def test_identical_pictures_with_different_labels_are_never_learned(keys):
    images = random_cards(2)[0][[0, 0, 1]]
    for seed in range(5):
        overrides = keys | QUICK | {"training.trials": 300}
        result = mark1.run(cards=(images, ["a", "b", "a"]), seed=seed, overrides=overrides)
        assert result.summary["learned_at_trial"] is None
        assert "Not learned in 300 trials" in repr(result)


@pytest.mark.parametrize(
    ("scenario", "keys"),
    [
        ("e-vs-x", {}),
        ("e-vs-x-wrong-trainer", {}),
        ("alphabet", {}),
        ("and", {"operator.error_rate": 0.1}),
    ],
)
def test_training_that_stops_at_the_date_leaves_a_machine_that_knows_the_deck(scenario, keys):
    for seed in range(3):
        learned = mark1.run(scenario, seed=seed, overrides=keys | QUICK).summary["learned_at_trial"]
        stopped = mark1.run(
            scenario, seed=seed, overrides=keys | QUICK | {"training.trials": learned}
        )
        assert stopped.summary["train_accuracy"] == 1
        assert stopped.summary["learned_at_trial"] == learned


def test_harmless_changes_leave_the_date_where_it_was(tmp_path):
    def fidget(machine):
        while True:
            yield machine.wait(77.7)
            machine.change({})

    events = [
        f'at_s = {300 * n}\naction = "set"\nvalues = {{ room.temperature_c = {22 + n / 128} }}'
        for n in range(1, 28)
    ]
    runs = [mark1.run(with_events(tmp_path, *events)), mark1.run("e-vs-x", processes=[fidget])]
    assert [run.summary["learned_at_trial"] for run in (*runs, mark1.run("e-vs-x"))] == [719] * 3


def test_the_summary_says_when_it_was_lost_or_shaken(tmp_path):
    lost = mark1.run(with_events(tmp_path, 'at_trial = 2000\naction = "zero_pots"'))
    assert (lost.summary["learned_at_trial"], lost.summary["lost"]) == (719, True)
    assert "Learned in 719 trials, 60 min of machine time, but lost since" in repr(lost)
    shaken = mark1.run(with_events(tmp_path, 'at_trial = 900\naction = "zero_pots"'))
    mistakes = (~shaken.trials["correct"][900:]).sum()
    assert (shaken.summary["mistakes_since_learned"], shaken.summary["lost"]) == (mistakes, False)
    assert f"After it had learned, it made {mistakes} mistakes" in repr(shaken)


@pytest.mark.parametrize("keys", [{"training.trials": 0}, {"operator.error_rate": 0.3}])
def test_the_summary_says_when_the_machine_began_trained(tmp_path, keys):
    first = mark1.run("e-vs-x", out=tmp_path / "first", overrides=QUICK)
    result = mark1.run("e-vs-x", overrides={"start_from": first.folder} | keys | QUICK)
    assert result.summary["learned_at_trial"] == 0
    assert "Knew the deck from the start" in repr(result)


def test_a_deck_that_was_known_just_before_an_event_counts_as_learned(tmp_path):
    path = with_events(tmp_path, 'at_trial = 740\naction = "zero_pots"')
    summary = mark1.run(path, overrides={"training.trials": 750}).summary
    assert (summary["learned_at_trial"], summary["lost"]) == (719, True)


def test_a_machine_that_a_repair_cures_is_dated_from_the_repair(tmp_path):
    broken = with_events(tmp_path, 'at_trial = 2000\naction = "pull_a_units"\nfraction = 0.1')
    first = mark1.run(broken, out=tmp_path / "first")
    assert first.summary["lost"]
    path = with_events(tmp_path, 'at_trial = 2\naction = "repair"')
    result = mark1.run(path, overrides={"start_from": first.folder, "training.trials": 300})
    assert result.trials["correct"].all()
    assert result.summary["learned_at_trial"] == 2


def test_a_change_of_deck_moves_the_date_only_if_the_deck_is_new(tmp_path):
    change = 'action = "change_deck"\ncards = { kind = "letters", positions = "every"'
    same = mark1.run(with_events(tmp_path, f"at_trial = 800\n{change} }}"))
    assert same.summary["learned_at_trial"] == 719
    closing = mark1.run(with_events(tmp_path, f"at_trial = 2000\n{change}, height_cells = 9 }}"))
    assert closing.summary["train_accuracy"] < 1
    assert not closing.summary["lost"]
    assert "The deck was changed after the last trial" in repr(closing)


def test_a_date_that_was_never_tested_is_not_taken_on_trust():
    session = Session(prepare("xor", overrides=QUICK)[0])
    session.advance(50)
    snapshot = session.snapshot()
    snapshot.progress.learned_at = 12, 50_000_000
    assert train(Session(session.setup, snapshot)).summary["learned_at_trial"] is None

    stored = {"mistakes_since_learned": None, "lost": False, "learned_at_trial": 12, "trials": 50}
    stored |= {"train_accuracy": 0.5, "saturated_fraction": 0, "learned_at_s": 50.0}
    assert headline(stored, "pot").startswith("A clean pass from trial 12 in 50 trials")


def test_weights_that_a_process_dials_in_count_from_the_start():
    weights = mark1.run("e-vs-x", overrides=QUICK).weights

    def dial(machine):
        machine.pots.weights = weights
        yield machine.wait(1)

    assert mark1.run("e-vs-x", processes=[dial], overrides=QUICK).summary["learned_at_trial"] == 0


def test_with_no_teacher_the_classes_may_be_named_either_way():
    keys = QUICK | {"training.stop": "clean_pass"}
    results = [mark1.run("spontaneous", seed=seed, overrides=keys) for seed in range(10)]
    learned = [result for result in results if result.summary["learned_at_trial"] is not None]
    assert {result.summary["train_accuracy"] for result in learned} == {1}
    assert {bool(result.trials["correct"][-1]) for result in learned} == {False, True}


@pytest.mark.parametrize("trial", [3, 9, 14])
def test_a_snapshot_within_a_pass_gives_the_same_date(trial):
    keys = QUICK | {"training.rule": "forced", "training.trials": 60}
    setup, _ = prepare(cards=random_cards(12), overrides=keys)
    unbroken = Session(setup)
    unbroken.advance(trial)
    sessions = unbroken, Session(setup, unbroken.snapshot())
    for session in sessions:
        session.advance(60)
    dates = {session.progress.learned_at for session in sessions}
    assert len(dates) == 1
    assert None not in dates


class TestDecayThatOvershoots:
    KEYS = (
        ("controls.decay_fraction", 1),
        ("effects.end_stops", False),
        ("motors.speed_spread_fraction", 0.5),
        ("training.rule", "forced"),
    )

    def test_the_motors_own_speed_holds_it_in(self):
        weights = mark1.run("e-vs-x", overrides=dict(self.KEYS) | QUICK).weights
        assert 0 < np.abs(weights).max() < 10

    def test_with_no_limit_at_all_it_is_refused(self):
        with pytest.raises(mark1.InputError, match="decay_fraction = 1: the pots swing further"):
            mark1.run("e-vs-x", overrides=dict(self.KEYS) | QUICK | {"effects.drive_limit": False})
