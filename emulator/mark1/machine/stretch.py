"""A stretch of time in which the inputs stay as they are, solved from its start to any tick.

Solving never changes the start. So it makes no difference who looks at a stretch, or how often.
"""

import math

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

    __slots__ = (
        "card", "circuit", "end", "end_tick", "key", "light", "limit", "noise_at", "start", "tick"
    )  # fmt: skip

    def __init__(
        self,
        circuit: Circuit,
        tick: int,
        start: Moment,
        card: Card | None = None,
        key: Key | None = None,
        noise_at: int = 0,
    ) -> None:
        self.circuit = circuit
        self.tick = tick
        self.start = self.end = start
        self.key = key
        self.noise_at = noise_at
        self.card: Card | None = None
        self.light: tuple[Picture, float, float, float, float] = circuit.darkness
        self.limit: float = math.inf
        self.end_tick = -1
        if card:
            self.show(card)

    def show(self, card: Card) -> None:
        """End the dark part."""
        picture, down, across, lit_at = self.card = card
        if lit_at < self.tick:
            self.light = picture, down, across, -1.0, 0.0
        else:
            dark_s = (lit_at - self.tick) / TICKS_PER_S
            self.light = picture, down, across, lit_at / TICKS_PER_S, dark_s
        self.limit = lit_at + self.circuit.camera.sample_ticks
        self.end_tick = -1

    def like(self, start: Moment) -> "Stretch":
        return Stretch(self.circuit, self.tick, start, self.card, self.key, self.noise_at)

    def at(self, tick: int) -> Moment:
        """The parts at `tick`. The latest answer is kept."""
        if tick != self.end_tick:
            circuit = self.circuit
            start, pots, _ = self.start
            picture, down, across, mains_s, dark_s = self.light
            end, span_s = np.empty(start.shape), (tick - self.tick) / TICKS_PER_S
            task = RELAYS if self.key else circuit.task
            found = circuit.settle(
                start,
                end,
                pots,
                picture,
                down,
                across,
                mains_s,
                dark_s,
                self.noise_at,
                span_s,
                task,
            )
            is_done = task == WHOLE and found >= 0
            self.end = (end, pots, found) if is_done else self._finish(tick, span_s, end, found)
            self.end_tick = tick
        return self.end

    def lit_rows(self) -> Floats:
        """New rows that hold only the stretch's light."""
        end = np.empty(self.start[0].shape)
        if self.card:
            self._settle(end, self.light[4], LIGHT)
        return end

    def follow(self, tick: int, end: Floats, cells: Indices, units: Indices) -> tuple[int, ...]:
        """List every switching of these units up to `tick`. `end` holds the light, and is filled in.

        Return what `Switchings` needs. The list lasts until any copy of the machine makes another.
        """
        timing = self.light[4], self.noise_at, (tick - self.tick) / TICKS_PER_S
        return self.circuit.follow(self.start[0], end, cells, units, self.light[0], *timing)

    def _finish(self, tick: int, span_s: float, end: Floats, found: int) -> Moment:
        """Do what `settle` had to leave."""
        circuit, (_, pots, lamps), switchings = self.circuit, self.start, None
        if found == IN_MOTION:
            listed = circuit.frame.build.switchings
            switchings = Switchings(listed, self.follow(tick, end, *circuit.all_units))
        elif found == SUMS_IN_BAND:
            units = end[SCRATCH, : pots.shape[2]].nonzero()[0]
            self.follow(tick, end, circuit.a_units.cells_of(units), units)
        if circuit.a_units.is_graded:
            carriers, closed = end[CARRIERS, : circuit.cells.count], end[A + ON, : pots.shape[2]]
            end[SIGNAL, : len(closed)] = circuit.a_units.graded(carriers, closed)
        if self.key:
            edges = switchings.unsorted(A + ON) if switchings else NO_SWITCHINGS
            return (
                end,
                circuit.pots.turned(self.key, self.tick, self.start, end, edges, span_s),
                lamps,
            )
        lamps = self._settle(end, span_s, BUSES)
        if lamps < 0:
            solution = Solution(self, tick, (end, pots, 0))
            if switchings:
                solution.switchings = switchings
            lamps = circuit.r_units.lamps_after(solution)
        return end, pots, lamps

    def _settle(self, end: Floats, span_s: float, task: int) -> int:
        start, pots, _ = self.start
        return self.circuit.settle(start, end, pots, *self.light, self.noise_at, span_s, task)
