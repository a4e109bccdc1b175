"""What the scenarios about the machine itself must show."""

import subprocess
import sys

import numpy as np
import pytest

import mark1

QUICK = {"training.curve_cards": 0}


def accuracy(scenario, seed=0, model=None, **values):
    overrides = QUICK | {key.replace("__", "."): value for key, value in values.items()}
    overrides["beside_twin"] = False
    return mark1.run(scenario, seed=seed, model=model, overrides=overrides).summary["accuracy"]


def median(scenario, **values):
    return np.median([accuracy(scenario, seed, **values) for seed in range(3)])


def test_e_vs_x_is_learned_on_nine_seeds_of_ten():
    assert sum(accuracy("e-vs-x", seed) >= 0.99 for seed in range(10)) >= 9


def test_a_reading_after_a_millisecond_ruins_it_but_not_its_twin():
    assert median("e-vs-x", operator__read_after_s=0.001) < 0.65
    assert median("e-vs-x", operator__read_after_s=0.001, model="ideal") == 1


def test_a_travel_of_one_step_ruins_it_through_the_stops():
    assert median("e-vs-x", pots__travel_s=0.2) < 0.75
    assert median("e-vs-x", pots__travel_s=0.2, effects__end_stops=False) > 0.95


def test_saturation_is_shown_beside_a_twin_that_learns():
    result = mark1.run("saturation", overrides=QUICK)
    assert result.summary["accuracy"] < 0.95
    assert result.summary["saturated_fraction"] > 0.2
    assert result.twin.summary["accuracy"] == 1
    assert np.abs(result.weights).max() == 2 < np.abs(result.twin.weights).max()


def test_the_hasty_operator_fails_through_lag_alone():
    no_lag = {f"effects__{name}_lag": False for name in ("cell", "s_relay", "a_relay")}
    assert median("hasty-operator") < 0.95
    assert median("hasty-operator", **no_lag) >= 0.99


def test_dim_light_is_cured_by_light_or_by_patience():
    assert median("dim-light") < 0.95
    assert median("dim-light", lamps__illuminance_lx=2000) >= 0.99
    assert median("dim-light", operator__swap_s=2.8, operator__read_after_s=1.35) >= 0.99


def test_damage_breaks_the_machine_and_training_mends_it():
    curve = mark1.run("damage").curve
    before, after = curve["accuracy"][curve["trial"] == 2000]
    assert before >= 0.99
    assert after < 0.9
    assert curve["accuracy"][-1] >= 0.98


def test_overnight_the_pots_hold_while_the_cells_recover():
    result = mark1.run("overnight")
    assert result.summary["events_not_reached"] == 0
    assert result.curve["time_s"][-1] - result.summary["machine_time_s"] == pytest.approx(14 * 3600)
    assert result.summary["accuracy"] >= 0.95
    assert (result.weights == mark1.run("e-vs-x").weights).all()


def test_the_same_seed_gives_the_same_run_in_another_process(tmp_path):
    code = "import mark1, numpy; numpy.save('rows', mark1.run('e-vs-x', seed=7).trial_rows)"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    rows = np.load(tmp_path / "rows.npy")
    assert (rows == mark1.run("e-vs-x", seed=7).trial_rows).all()
    assert (rows != mark1.run("e-vs-x", seed=8).trial_rows).any()
