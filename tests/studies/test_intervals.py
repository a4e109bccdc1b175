import math

import numpy as np
import pytest
from scipy import stats

from mark1.studies.intervals import differences, estimate, paired, paired_shares, share


def test_the_interval_is_that_of_the_paired_t_test():
    before, after = np.random.default_rng(0).normal(size=(2, 7))
    expected = stats.ttest_rel(after, before).confidence_interval()
    found = estimate(after - before)
    assert (found.low, found.high) == pytest.approx(tuple(expected))


def test_one_sample_rules_nothing_out():
    assert estimate([0.25], (-1, 1)) == (0.25, -1, 1)
    assert estimate([3.0]).as_dict() == {"mean": 3.0, "low": None, "high": None}
    assert estimate([3.0]).is_within_noise


def test_equal_samples_give_an_interval_of_no_width():
    assert estimate([0.1] * 7) == (0.1, 0.1, 0.1)
    assert estimate([0.0] * 3).is_within_noise


def test_an_interval_stays_within_what_is_possible():
    assert estimate([0.1, 0.9], (0, 1))[1:] == (0, 1)


@pytest.mark.parametrize(("yes", "count"), [(0, 5), (15, 20), (20, 20), (1, 1)])
def test_a_share_has_the_exact_binomial_interval(yes, count):
    expected = stats.binomtest(yes, count).proportion_ci()
    assert share([1] * yes + [0] * (count - yes)) == pytest.approx((yes / count, *expected))


def test_tied_differences_count_once_the_sign_test_passes():
    for count in range(2, 13):
        chance = stats.binomtest(count, count).pvalue
        assert paired([0.25] * count).is_within_noise == (chance > 0.05)
        assert paired([0.25] * count, among=30).is_within_noise == (chance > 0.05 / 30)


def test_of_thirty_harmless_effects_one_stands_out_in_about_one_study_of_twenty():
    studies = np.random.default_rng(2).normal(size=(200, 30, 5)).tolist()
    alarms = [any(not paired(x, among=30).is_within_noise for x in study) for study in studies]
    assert 0.01 < np.mean(alarms) < 0.1  # 0.049, give or take 0.015; uncorrected it is 0.79


def test_two_seeds_that_agree_do_not_settle_a_yes_or_no_question():
    assert paired_shares([-1, -1]).is_within_noise
    assert not paired_shares([-1] * 8).is_within_noise


def test_the_interval_for_shares_covers_the_truth_about_as_often_as_it_says():
    draws = np.random.default_rng(1).choice([-1, 0, 1], (2000, 10), p=[0.3, 0.65, 0.05])
    found = [paired_shares(row.tolist()) for row in draws]
    assert 0.93 < np.mean([e.low <= -0.25 <= e.high for e in found]) < 0.995
    assert all(e.low <= e.mean <= e.high and math.isfinite(e.low) for e in found)


def test_differences_that_tie_but_for_rounding_are_a_tie():
    assert 0.9 - 0.8 != 0.8 - 0.7
    assert paired(differences([0.9, 0.8], [0.8, 0.7])).is_within_noise
