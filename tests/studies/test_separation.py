"""Separability, margins and bounds against closed forms, brute force and a plain linear program."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from mark1.studies import separation as module
from mark1.studies.separation import separation

SPOTS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], bool)
WITH_BIAS = np.column_stack([SPOTS, np.ones(4, bool)])


def lamps(text):
    return np.array([digit == "1" for digit in text])


def test_and_has_the_margin_of_the_closed_form():
    # The shortest weights that clear 0 by 1 are (2, 2, -3).
    found = separation(WITH_BIAS, lamps("0001"), 0.5, 30)
    assert found.margin == pytest.approx(1 / math.sqrt(17))
    assert found.mistake_bound == (3 + 1) * 17
    assert found.fits


def test_xor_needs_all_four_cards_to_refute():
    found = separation(WITH_BIAS, lamps("0110"), 0.5, 30)
    assert (found.separable, found.conflict) == (False, (0, 1, 2, 3))


def test_with_no_bias_and_leans_on_the_threshold():
    assert separation(SPOTS, lamps("0001"), 0, 30).separable is False
    low, high = (separation(SPOTS, lamps("0001"), threshold, 30) for threshold in (0.5, 10.5))
    assert (low.separable, low.margin, low.mistake_bound, low.fits) == (True, None, None, False)
    assert high.fits
    assert high.mistake_bound >= 6


@settings(max_examples=150)
@given(
    seed=st.integers(0, 10_000),
    count=st.integers(1, 7),
    threshold=st.sampled_from([-2.5, -1, 0, 0.5, 1, 3.5, 12]),
    reach=st.integers(0, 2),
)
def test_small_tasks_against_brute_force(seed, count, threshold, reach):
    draws = np.random.default_rng(seed)
    signals, lit = draws.random((count, 4)) < 0.5, draws.random(count) < 0.5
    found = separation(signals, lit, threshold, reach)

    def is_feasible(cards):
        sides = np.where(lit[cards], -1, 1)
        limits = sides * threshold - 1e-3 * lit[cards]
        return linprog(
            np.zeros(4), sides[:, None] * signals[cards], limits, bounds=(None, None)
        ).success

    assert found.separable == is_feasible(np.arange(count))
    if not found.separable:
        assert not is_feasible(list(found.conflict))
        return
    every = np.array(list(itertools.product(range(-reach, reach + 1), repeat=4)))
    assert found.fits == ((every @ signals.T > threshold) == lit).all(axis=1).any()
    if found.mistake_bound is not None:
        weights, mistakes = np.zeros(4), 0
        while len(wrong := np.flatnonzero((signals @ weights > threshold) != lit)):
            card = draws.choice(wrong)
            weights, mistakes = weights + signals[card] * (1 if lit[card] else -1), mistakes + 1
            assert mistakes <= found.mistake_bound


def test_a_deck_taken_in_rounds_gives_the_same_answers(monkeypatch):
    draws = np.random.default_rng(0)
    signals = draws.random((600, 20))
    lit = signals @ draws.normal(size=20) > 0
    whole = separation(signals, lit, 0.5, 1000)
    monkeypatch.setattr(module, "CARDS_A_ROUND", 50)
    assert separation(signals, lit, 0.5, 1000).margin == pytest.approx(whole.margin, rel=2e-3)
    spoilt = separation(np.vstack([signals, signals[7]]), np.append(lit, ~lit[7]), 0.5, 1000)
    assert spoilt.separable is False
    monkeypatch.setattr(module, "ROUNDS", 1)
    assert separation(signals, lit, 0.5, 1000).separable is None
