"""A stretch of time in which the inputs stay as they are, solved from its start to any tick.

Solving never changes the start. So it makes no difference who looks at a stretch, or how often.
"""

import math
from typing import Any

import numpy as np

from mark1.arrays import Floats, Indices, Picture
from mark1.clock import TICKS_PER_S
from mark1.machine.circuit import BUSES, IN_MOTION, LIGHT, RELAYS, SUMS_IN_BAND, WHOLE, Circuit
from mark1.machine.pots import NO_SWITCHINGS
from mark1.machine.reinforcement import Key
from mark1.machine.rows import CARRIERS, ON, SCRATCH, SIGNAL, A, Moment
from mark1.machine.solution import Solution, Switchings

# A picture, how many cells down and across it sits, and the tick at which its light was set.
Card = tuple[Picture, float, float, int]


class Stretch:
    """From `tick`: dark, and then lit by `card` if there is one. Either part may be empty.

    The mains end it at `limit`, if no input does sooner.
    """

    __slots__ = ("card", "circuit", "end", "end_tick", "key", "limit", "noise_at", "start", "tick")

    def __init__(
        self,
        circuit: Circuit,
        tick: int,
        start: Moment,
        card: Card | None = None,
        key: Key | None = None,
        noise_at: int = 0,
    ) -> None:
        self.circuit, self.tick, self.start = circuit, tick, start
        self.card, self.key, self.noise_at = card, key, noise_at
        self.limit: float = (
            card[3] + (circuit.camera.sample_ticks or math.inf) if card else math.inf
        )
        self.end, self.end_tick = start, -1

    def like(self, start: Moment) -> "Stretch":
        return Stretch(self.circuit, self.tick, start, self.card, self.key, self.noise_at)

    def at(self, tick: int) -> Moment:
        """The parts at `tick`. The latest answer is kept."""
        if tick != self.end_tick:
            self.end, self.end_tick = self.solve(tick), tick
        return self.end

    def solve(self, tick: int) -> Moment:
        circuit, key = self.circuit, self.key
        start, pots, lamps = self.start
        end = np.empty_like(start)
        inputs = self._inputs(tick)
        is_plain = key is None and not circuit.a_units.is_graded
        found = circuit.settle(
            *circuit.arrays, start, end, pots, *inputs, WHOLE if is_plain else RELAYS
        )
        if is_plain and found >= 0:
            return tuple.__new__(Moment, (end, pots, found))

        switchings = None
        if found == IN_MOTION:
            switchings = self.follow(tick, end, *circuit.all_units)
        elif found == SUMS_IN_BAND:
            units = end[SCRATCH, : pots.shape[2]].nonzero()[0]
            self.follow(tick, end, circuit.a_units.cells_of(units), units)
        if circuit.a_units.is_graded:
            carriers, closed = end[CARRIERS, : circuit.cells.count], end[A + ON, : pots.shape[2]]
            end[SIGNAL, : len(closed)] = circuit.a_units.graded(carriers, closed)
        if key is not None:
            edges = switchings.unsorted(A + ON) if switchings else NO_SWITCHINGS
            pots = circuit.pots.turned(key, self.tick, self.start, end, edges, inputs[-2])
            return Moment(end, pots, lamps)
        lamps = circuit.settle(*circuit.arrays, start, end, pots, *inputs, BUSES)
        if lamps < 0:
            solution = Solution(self, tick, Moment(end, pots, 0))
            if switchings:
                solution.switchings = switchings
            lamps = circuit.r_units.lamps_after(solution)
        return Moment(end, pots, lamps)

    def light(self) -> Floats:
        """New rows that hold only the stretch's light."""
        start, pots, _ = self.start
        end, circuit = np.empty_like(start), self.circuit
        if self.card:
            circuit.settle(*circuit.arrays, start, end, pots, *self._inputs(self.tick), LIGHT)
        return end

    def follow(self, tick: int, end: Floats, cells: Indices, units: Indices) -> Switchings:
        """Every switching of these units up to `tick`. `end` holds the light, and is filled in.

        The result lasts until the next call for any copy of this machine.
        """
        circuit, listed = self.circuit, self.circuit.frame.build.switchings
        picture, _, _, _, *timing = self._inputs(tick)
        arguments = self.start[0], end, cells, units, picture, *timing, listed
        return Switchings(listed, circuit.follow(*circuit.arrays, *arguments))

    def _inputs(self, tick: int) -> tuple[Any, ...]:
        picture, down, across, lit_at = self.card or self.circuit.no_card
        span_s = (tick - self.tick) / TICKS_PER_S
        if lit_at < self.tick:
            lit = self.card is not None
            return picture, down, across, -1.0, self.noise_at, 0.0 if lit else span_s, span_s, lit
        dark_s = (lit_at - self.tick) / TICKS_PER_S
        return picture, down, across, lit_at / TICKS_PER_S, self.noise_at, dark_s, span_s, True
