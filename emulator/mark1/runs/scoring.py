"""Showing cards to a copy of a machine, through the same circuit, with the motors off."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from mark1.machine import Machine
from mark1.machine.bank import Floats
from mark1.machine.machine import as_picture
from mark1.runs.operator import operate
from mark1.runs.schedule import BLOCK, plan
from mark1.streams import stream

Lamps = NDArray[np.int64]


def read_cards(
    machine: Machine,
    images: NDArray[np.uint8],
    seed: int,
    rest_ticks: int = 0,
    look: Callable[[int, Machine], None] | None = None,
) -> tuple[Lamps, Floats]:
    """The lamps for each card, and the R-units' voltages. `machine` is left as it was.

    The cards are shuffled: in a sorted deck, the ghost of the last card would give the answer away.
    `look` is called with each card's number and the machine as it stood at the reading.
    """
    bench, images = machine.copy(), as_picture(images)
    bench.release_key()
    bench.remove_card()
    lamps = np.zeros(len(images), np.int64)
    volts = np.zeros((len(images), len(bench.r_units.volts)))

    def note(card: int, lit: int, *_: object) -> bool:
        lamps[card], volts[card] = lit, bench.r_units.volts
        if look:
            look(card, bench)
        return False

    order = stream(seed, "test order").permutation(len(images))
    for first in range(0, len(order), BLOCK):
        cards = order[first : first + BLOCK]
        turns = plan(bench.settings, seed, range(first, first + len(cards)), cards, "test")
        turns["rest"][0] = 0 if first else rest_ticks
        bench.env.run(bench.env.process(operate(bench, images, turns, "motors off", note)))
    return lamps, volts[:, : bench.r_units.in_use]


def best_naming(lamps: Lamps, wanted: Lamps, codes: tuple[int, ...]) -> dict[int, int]:
    """With no teacher, which lamps go with which label is chance: take the match that fits best."""
    from scipy.optimize import linear_sum_assignment

    seen, which = np.unique(lamps, return_inverse=True)
    agreement = np.array([np.bincount(which, wanted == code, len(seen)) for code in codes])
    labels, patterns = linear_sum_assignment(agreement, maximize=True)
    return {int(seen[p]): codes[label] for label, p in zip(labels, patterns, strict=True)}
