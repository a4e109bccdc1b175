"""The operator's routine: pace, order, stopping, testing."""

import numpy as np
import pytest

import mark1
from support import random_cards

PHASES = ("break_s", "swap_s", "read_after_s", "reinforce_s")


def run(cards=None, **values):
    overrides = {key.replace("__", "."): value for key, value in values.items()}
    cards = cards or random_cards(12)
    return mark1.run(cards=cards, overrides={"training.curve_cards": 0} | overrides)


def test_machine_time_is_the_sum_of_the_operators_phases():
    result = run(training__trials=1500)
    trials = result.trials
    ends = np.cumsum(sum(trials[phase] for phase in PHASES))
    assert result.summary["machine_time_s"] == pytest.approx(ends[-1], abs=1e-6)
    assert trials["start_s"][1:] == pytest.approx(ends[:-1], abs=1e-6)
    assert result.summary["motor_time_s"] == pytest.approx(trials["reinforce_s"].sum())
    assert list(np.flatnonzero(trials["break_s"])) == [700, 1400]
    assert trials["swap_s"].mean() == pytest.approx(2.8, rel=0.02)
    assert np.log(trials["swap_s"]).std() == pytest.approx(0.15, rel=0.1)


def test_a_feeder_keeps_exact_time():
    summary = run(operator__kind="feeder", training__trials=1500).summary
    assert summary["machine_time_s"] == pytest.approx(1500 * 4.15 + summary["corrections"] * 0.2)


def test_the_key_is_held_exactly_when_the_lamps_are_wrong():
    trials = run(training__trials=100).trials
    assert ((trials["reinforce_s"] > 0) == ~trials["correct"]).all()
    assert ((trials["label"] == trials["answer"]) == trials["correct"]).all()


def test_card_orders():
    fixed, shuffled, random = (
        run(training__order=order, training__trials=2400).trials["card"].reshape(-1, 12)
        for order in ("fixed", "shuffled", "random")
    )
    assert (fixed == np.arange(12)).all()
    assert (np.sort(shuffled) == np.arange(12)).all()
    assert len(np.unique(shuffled, axis=0)) == 200
    assert (np.sort(random) != np.arange(12)).any()
    assert np.bincount(random.ravel()) == pytest.approx(200, rel=0.25)


def test_a_wrong_operator_teaches_another_label_at_the_set_rate():
    trials = run(random_cards(12, 4), operator__error_rate=0.3).trials
    assert (trials["taught"] != trials["wanted"]).mean() == pytest.approx(0.3, abs=0.03)
    assert set(trials["taught"]) == {1, 2, 4, 8}


@pytest.mark.parametrize("order", ["shuffled", "random"])
def test_a_clean_pass_stops_once_every_card_was_right_since_the_last_mistake(order):
    result = run(training__stop="clean_pass", training__order=order)
    trials, learned = result.trials, result.summary["learned_at_trial"]
    assert learned == np.flatnonzero(~trials["correct"])[-1] + 1
    assert result.summary["learned_at_s"] == trials["start_s"][learned]
    assert len(set(trials["card"][learned:])) == 12 > len(set(trials["card"][learned:-1]))


def test_machine_time_stops_the_first_trial_that_would_start_after_it():
    result = run(training__machine_time_s=100)
    assert result.trials["start_s"][-1] < 100 <= result.summary["machine_time_s"]


def test_asking_for_trials_outranks_a_scenarios_way_of_stopping(tmp_path):
    path = tmp_path / "clean.toml"
    path.write_text('[cards]\nkind = "letters"\n[training]\nstop = "clean_pass"\n')
    assert mark1.run(path).summary["trials"] < 50
    assert mark1.run(path, overrides={"training.trials": 77}).summary["trials"] == 77


def test_sampling_the_curve_does_not_disturb_the_run():
    plain, sampled = (
        mark1.run("hasty-operator", overrides={"training.curve_cards": n, "training.trials": 200})
        for n in (0, 20)
    )
    assert len(plain.curve) == 1 < len(sampled.curve)
    assert (plain.trial_rows == sampled.trial_rows).all()
    assert plain.summary["accuracy"] == sampled.summary["accuracy"]


def test_accuracy_says_whether_its_cards_were_seen():
    held_out = mark1.run("e-vs-x", overrides={"cards.hold_out_fraction": 0.25})
    assert held_out.summary["test_cards_seen"] == 0
    assert held_out.summary["accuracy"] < held_out.summary["train_accuracy"]
    assert "none seen in training" in repr(held_out)
    assert "12 cards, 5 of them seen in training" in repr(run(training__trials=5))
    assert "12 cards, all seen in training" in repr(run(training__trials=12))


def test_labels_go_to_r_units_in_sorted_order():
    images, _ = random_cards(20)
    for labels, wanted in [
        (["b", "a"], [1, 0]),
        ([10, 9, 2], [4, 2, 1]),
        (list("abcdefghi"), list(range(9))),
    ]:
        result = run((images[: len(labels)], labels), training__order="fixed")
        assert list(result.trials["wanted"][: len(labels)]) == wanted


def test_a_scenario_may_give_its_own_codes(tmp_path):
    path = tmp_path / "coded.toml"
    path.write_text('[cards]\nkind = "letters"\n[codes]\nE = "110"\nX = "001"\n')
    result = mark1.run(path, overrides={"training.trials": 20})
    assert set(zip(result.trials["label"], result.trials["wanted"], strict=True)) == {
        ("E", 3),
        ("X", 4),
    }
    assert result.summary["accuracy"] == 1
