import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mark1.plugboard import random_plugboard
from mark1.settings import load_scenario


def board(plus=10, minus=10, count=512, seed=0, **more):
    overrides = {
        "plugboard.excitatory_cords": plus,
        "plugboard.inhibitory_cords": minus,
        "a_units.count": count,
    }
    return random_plugboard(load_scenario(overrides=overrides | more).settings, seed)


# Rosenblatt 1958, Eqs. 1 and 2, for theta = 1.
@pytest.mark.parametrize(
    ("plus", "minus", "pa_fifth", "pa_half", "pc"),
    [
        (7, 3, 0.5816, 0.8281, 0.5149),
        (5, 5, 0.3401, 0.3770, 0.2371),
        (10, 0, 0.8926, 0.9990, 0.8865),
    ],
)
def test_firing_chances_are_rosenblatts(plus, minus, pa_fifth, pa_half, pc):
    cords = board(plus, minus).astype(float)
    ranks = np.random.default_rng(0).random((400, 300)).argsort(axis=0)
    first, second, half = (
        cords @ lit >= 1 for lit in (ranks < 80, (ranks >= 80) & (ranks < 160), ranks < 200)
    )
    assert first.mean() == pytest.approx(pa_fifth, abs=0.02)
    assert half.mean() == pytest.approx(pa_half, abs=0.02)
    assert second[first].mean() == pytest.approx(pc, abs=0.02)


@pytest.mark.parametrize("count", [512, 800])
def test_no_cell_has_more_cords_than_sockets_even_on_a_full_board(count):
    cords = board(count=count, **{"plugboard.max_cords_per_s_unit": 40})
    assert np.count_nonzero(cords, axis=0).max() <= 40
    assert ((cords == 1).sum(axis=1) == 10).all()
    assert ((cords == -1).sum(axis=1) == 10).all()


@given(st.integers(1, 12), st.integers(1, 30), st.integers(0, 1), st.integers(0, 99))
def test_any_board_that_has_room_is_filled(each, count, spare, seed):
    sockets = -(-each * count // 12) + spare
    sizes = {"cells.rows": 3, "cells.columns": 4, "plugboard.max_cords_per_s_unit": sockets}
    cords = board(each, 0, count, seed, **sizes)
    assert cords.sum(axis=0).max() <= sockets
    assert (cords.sum(axis=1) == each).all()


def test_a_larger_machine_gets_more_sockets():
    assert np.count_nonzero(board(count=2048), axis=0).max() > 40
