"""The stretches that the meters' needles still remember."""

import copy
from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from mark1.arrays import Floats
from mark1.machine.reinforcement import Press
from mark1.machine.solution import Solution
from mark1.machine.stretch import Card, Stretch

# A batch begins with a copy of the parts' state, so it is not worth starting one more often.
BATCH = 1024
# Past this many batches the needles are solved, whether or not anyone is looking.
MOST_BATCHES = 12

# A stretch's card, press of the key, noise and end tick.
Entry = tuple[Card | None, Press | None, int, int]


class Batch(NamedTuple):
    """`log` has an entry for `first`, and for each stretch that followed it."""

    first: Stretch
    log: list[Entry]


class Past:
    """Only inputs are noted. The stretches are solved again if the needles are ever asked for."""

    def __init__(self, in_use: int) -> None:
        self.begin(np.zeros((in_use, 2)))

    def begin(self, needles: Floats) -> None:
        """Forget all stretches. `needles` has each one's reading and speed as the next starts."""
        self._needles, self._batches = needles, list[Batch]()
        self.cut()

    def cut(self) -> None:
        """The next stretch does not follow from the last, as the parts have been altered."""
        self._log: list[Entry] = []
        self._room = 0

    def add(self, stretch: Stretch, end_tick: int) -> None:
        if not self._room:
            self._begin_batch(stretch)
        self._room -= 1
        self._log.append(
            (stretch.card, stretch.key and stretch.key.press, stretch.noise_at, end_tick)
        )

    def needles(self) -> Floats:
        """Each needle's reading and speed at the end of the latest stretch."""
        needles = self._needles
        for first, log in self._batches:
            stretch, meters = first.copy(), first.circuit.meters
            for card, press, stretch.noise_at, tick in log:
                if press != (stretch.key and stretch.key.press):
                    stretch.key = press and first.circuit.reinforcement.latch(press, stretch.start)
                stretch.show(card)
                if tick > self._batches[-1].log[-1][-1] - meters.memory_ticks:
                    buses = Solution(stretch, tick, stretch.at(tick)).buses
                    _, needles = meters.swing(buses, needles)
                stretch.move_on(tick)
        self.begin(needles)
        return needles

    def for_later(self) -> Callable[[], Floats]:
        """A function that gives `needles` as of now, however far the machine goes on."""
        kept, log, length = self.copy(), self._log, len(self._log)
        return lambda: (self if self._log is log and len(log) == length else kept).needles()

    def copy(self) -> Self:
        past = copy.copy(self)
        past._batches = [Batch(first, log.copy()) for first, log in self._batches]
        past.cut()
        return past

    def _begin_batch(self, stretch: Stretch) -> None:
        forgotten = stretch.tick - stretch.circuit.meters.memory_ticks
        while self._batches and self._batches[0].log[-1][-1] <= forgotten:
            del self._batches[0]
        if len(self._batches) >= MOST_BATCHES:
            self.needles()
        self._log, self._room = [], BATCH
        self._batches.append(Batch(stretch.copy(), self._log))
