"""The stretches that the meters' needles still remember."""

import copy
from typing import Self

import numpy as np

from mark1.arrays import Floats
from mark1.machine.solution import Solution
from mark1.machine.stretch import Stretch

# Past this many stretches the needles are solved, whether or not anyone is looking.
MOST_KEPT = 100_000


class Past:
    """Stretches are kept in two batches, each at least as long as a needle's memory.

    Only a batch's first, and the first under new settings, keeps its parts' state. The others are
    solved again from those if the needles are ever asked for.
    """

    def __init__(self, in_use: int) -> None:
        self.begin(np.zeros((in_use, 2)))

    def begin(self, needles: Floats) -> None:
        """Forget all stretches. `needles` has each one's reading and speed as the next starts."""
        self._needles, self._full_at = needles, 0
        self._older: list[Stretch] = []
        self._newer: list[Stretch] = []

    def add(self, stretch: Stretch) -> None:
        """Take over a stretch that has been solved to its end."""
        del stretch.end
        if stretch.tick >= self._full_at:
            self._older, self._newer = self._newer, [stretch]
            self._full_at = stretch.tick + stretch.circuit.meters.memory_ticks
            return
        if stretch.circuit is self._newer[-1].circuit:
            del stretch.start
        self._newer.append(stretch)
        if len(self._newer) > MOST_KEPT:
            self.needles()

    def needles(self) -> Floats:
        """Each needle's reading and speed at the end of the latest stretch."""
        stretches, needles, moment = self._older + self._newer, self._needles, None
        for kept in stretches:
            stretch, meters = kept.like(getattr(kept, "start", moment)), kept.circuit.meters  # type: ignore[arg-type]
            moment = stretch.at(kept.end_tick)
            if kept.end_tick > stretches[-1].end_tick - meters.memory_ticks:
                _, needles = meters.swing(Solution(stretch, kept.end_tick, moment).buses, needles)
        self.begin(needles)
        return needles

    def copy(self) -> Self:
        past = copy.copy(self)
        past._newer = self._newer.copy()
        return past
