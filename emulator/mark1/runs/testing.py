"""Showing cards to a copy of a machine, through the same circuit, with the motors off."""

import functools
import hashlib
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mark1.arrays import Indices, as_picture
from mark1.machine import Machine, Solution
from mark1.runs.operator import Note, operate
from mark1.runs.schedule import BLOCK, plan
from mark1.streams import stream

Lamps = NDArray[np.int64]


@functools.lru_cache(maxsize=8)
def shuffled(seed: int, size: int, passes: int = 1) -> Indices:
    """The order of a test. In a sorted deck, the last card's ghost would give the answer away."""
    draws = stream(seed, "test order")
    return np.concatenate([draws.permutation(size) for _ in range(passes)])


def show_cards(
    bench: Machine,
    images: NDArray[np.uint8],
    order: Indices,
    seed: int,
    rest_ticks: int,
    note: Note,
) -> bool:
    """Work a copy of a machine through `order`. Say whether `note` stopped that."""
    bench.is_key_locked = True
    bench.release_key()
    bench.remove_card()
    for first in range(0, len(order), BLOCK):
        cards = order[first : first + BLOCK]
        turns = plan(bench.settings, seed, range(first, first + len(cards)), cards, "test")
        turns["rest"][0] = 0 if first else rest_ticks
        procedure = operate(bench, as_picture(images), turns, "motors off", note)
        if bench.env.run(bench.env.process(procedure)):
            return True
    return False


def read_cards(
    machine: Machine,
    images: NDArray[np.uint8],
    seed: int,
    rest_ticks: int = 0,
    look: Callable[[int, Solution], None] | None = None,
) -> Lamps:
    """The lamps for each card. `look` is given its number and the machine at its reading."""
    bench, lamps, latest = machine.copy(), [0] * len(images), deque[Solution](maxlen=1)
    if look:
        bench.observers.append(latest.append)

    def note(card: int, lit: int, is_right: bool, held: bool, volts: float) -> bool:
        lamps[card] = lit
        if look:
            look(card, latest[0])
        return False

    show_cards(bench, images, shuffled(seed, len(images)), seed, rest_ticks, note)
    return np.array(lamps, np.int64)


def noting(signal: str, table: NDArray[Any]) -> Callable[[int, Solution], None]:
    """A `look` that fills in each card's row of `table` with a signal."""
    return lambda card, reading: table.__setitem__(card, reading.read(signal))


def best_naming(lamps: Lamps, wanted: Lamps, codes: tuple[int, ...]) -> dict[int, int]:
    """With no teacher, which lamps go with which label is chance: take the match that fits best."""
    from scipy.optimize import linear_sum_assignment

    seen, which = np.unique(lamps, return_inverse=True)
    agreement = np.array([np.bincount(which, wanted == code, len(seen)) for code in codes])
    labels, patterns = linear_sum_assignment(agreement, maximize=True)
    return {int(seen[p]): codes[label] for label, p in zip(labels, patterns, strict=True)}


def digests(images: Iterable[NDArray[np.uint8]]) -> NDArray[np.uint64]:
    """A number for each picture, which is the same for the same pixels."""
    each = (hashlib.blake2b(image.tobytes(), digest_size=8).digest() for image in images)
    return np.frombuffer(b"".join(each), "<u8")
