"""What each of the Mark I's experiments must show, over ten seeds."""

import numpy as np
import pytest

import mark1
from mark1.settings.layers import dotted
from mark1.settings.shipped import read_toml, shipped
from mark1.studies.history_record import EXPERIMENTS


def runs(scenario, model=None, seeds=10, **values):
    overrides = {key.replace("__", "."): value for key, value in values.items()}
    overrides["training.curve_cards"] = 0
    return [mark1.run(scenario, model=model, seed=s, overrides=overrides) for s in range(seeds)]


def scores(results, name="accuracy"):
    return np.array([result.summary[name] for result in results])


@pytest.mark.parametrize("name", sorted({entry.scenario for entry in EXPERIMENTS}))
def test_a_scenario_chooses_no_part_values(name):
    path = shipped("scenario")[name]
    chosen = {key.partition(".")[0] for key in dotted(read_toml(path), name)}
    own = {"description", "model", "cards", "test_cards", "codes"}
    assert chosen <= own | {"training", "operator", "controls"}
    first, second, *_ = path.read_text("utf-8").splitlines()
    assert first.startswith("description = ")
    assert second.startswith("# ")


def test_left_right_carries_over_to_new_cards_after_fifty_trials():
    results = runs("left-right")
    assert (scores(results, "trials") == 50).all()
    assert not scores(results, "test_cards_seen").any()
    assert np.median(scores(results)) >= 0.95


def test_the_forced_rule_outvotes_a_wrong_trainer_and_the_corrective_rule_does_not():
    forced = runs("e-vs-x-wrong-trainer")
    wrong = np.mean([run.trials["taught"] != run.trials["wanted"] for run in forced])
    assert wrong == pytest.approx(0.3, abs=0.03)
    assert np.median(scores(forced)) >= 0.99
    corrective = runs("e-vs-x-wrong-trainer", training__rule="corrective")
    assert 0.55 < np.mean([run.trials["correct"][100:] for run in corrective]) < 0.8


def test_eight_letters_are_learned_anywhere():
    assert np.median(scores(runs("eight-letters"))) >= 0.95


@pytest.mark.parametrize("model", ["mark1", "mark1-1960"])
def test_the_alphabet_is_perfect_within_forty_exposures(model):
    results = runs("alphabet", model)
    assert results[0].setup.coding.in_use == 5
    assert list(np.bincount(results[0].trials["card"])) == [40] * 26
    assert np.median(scores(results)) == 1


def test_two_typefaces_beat_the_record_unless_training_is_short():
    assert np.median(scores(runs("two-typefaces"))) > 0.95
    assert np.median(scores(runs("two-typefaces", "mark1-1960"))) > 0.95
    short = runs("two-typefaces", "mark1-1960", training__trials=15 * 26)
    assert 0.75 < np.median(scores(short)) < 0.95


@pytest.mark.parametrize("name", ["parity", "connectedness"])
def test_new_cards_stay_at_chance(name):
    results = runs(name)
    assert not scores(results, "test_cards_seen").any()
    # One run's 1,000 cards have a standard error of 0.016.
    assert np.median(scores(results)) == pytest.approx(0.5, abs=0.025)
    assert np.median(scores(results, "train_accuracy")) > 0.55


@pytest.mark.parametrize(("name", "model"), [("and", None), ("or", None), ("xor", "mark1")])
def test_logic_that_is_learned(name, model):
    assert (scores(runs(name, model)) == 1).all()


def test_one_layer_never_learns_xor():
    assert scores(runs("xor", training__trials=3000)).max() <= 0.75


def test_letter_g_is_learned_against_one_volt():
    results = runs("letter-g")
    assert (scores(results) == 1).all()
    trials = results[0].trials
    assert (trials["r0_volts"][trials["lamps"] == 1] > 0.97).all()
    assert (trials["r0_volts"][trials["lamps"] == 0] < 1.03).all()


def after_one_g(**values):
    """The first card, which is a G, and each pot's share of its travel after one correction."""
    (result,) = runs("letter-g", seeds=1, training__trials=1, training__order="fixed", **values)
    card = result.setup.decks[0].training.images[0].ravel()
    return card, result.weights[:, 0] / result.settings.half_travel


def test_brighter_cells_turn_their_pots_further():
    card, turned = after_one_g()
    shades = [
        turned[(card >= low) & (card < low + 64)].mean() for low in range(0, 256 - 64 + 1, 64)
    ]
    assert np.all(np.diff(shades) > 0)


def test_the_pulse_is_the_learning_rate():
    short, long = (after_one_g(operator__reinforce_s=pulse)[1].sum() for pulse in (0.5, 1.0))
    # Dead time, lag and backlash take a little from each pulse.
    assert 2 < long / short < 2.3


def test_square_and_circle_are_told_apart_by_corners_and_sides():
    results = runs("square-circle")
    assert not scores(results, "test_cards_seen").any()
    assert np.median(scores(results)) >= 0.9
    for result in results:
        assert result.labels[1] == "square"
        turns = [np.rot90(result.retina_weights()[0], turn) for turn in range(4)]
        assert min(turn[2:6, 2:6].mean() for turn in turns) > 0
        assert max(turn[1:5, 8:12].mean() for turn in turns) < 0


def test_decay_sorts_two_classes_with_no_teacher():
    with_decay = runs("spontaneous")
    assert np.median(scores(with_decay)) >= 0.95
    assert np.median(scores(runs("spontaneous", controls__decay_fraction=0))) < 0.9
    (lied_to,) = runs("spontaneous", seeds=1, operator__error_rate=0.5)
    assert (lied_to.weights == with_decay[0].weights).all()
