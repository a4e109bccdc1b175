"""A stretch of time in which the inputs stay as they are, solved from its start to any tick.

Solving never changes the start. So it makes no difference who looks at a stretch, or how often.
"""

import math

from mark1.arrays import Floats, Indices, Picture, Table, aligned, frozen
from mark1.clock import TICKS_PER_S
from mark1.machine.circuit import BUSES, CELLS, IN_MOTION, MOTORS, SUMS_IN_BAND, WHOLE, Circuit
from mark1.machine.pots import MOVED, NO_SWITCHINGS, STILL
from mark1.machine.reinforcement import Key
from mark1.machine.rows import CARRIERS, MOTION, ON, SCRATCH, SIGNAL, A, Moment
from mark1.machine.solution import Solution, Switchings

# A picture, how many cells down and across it sits, the tick at which its light was set, and the
# tick at which it went in.
Card = tuple[Picture, float, float, int, int]

# The card, the key, and where the A-units' noise starts in its table.
Inputs = tuple[Card | None, Key | None, int]
NO_INPUTS: Inputs = None, None, 0
# Thirty years: nothing is foreseen beyond this, from the start of a stretch.
FAR_TICKS = 10**15


class Stretch:
    """From `tick`: dark, and then lit by `card` if there is one. Either part may be empty.

    The mains end it at `limit`, if no input does sooner. Its two arrays of rows take turns as the
    start and the end, so whoever keeps a moment needs a `copy` of the stretch. It `coasts` if some
    pot is moving as it starts.
    """

    __slots__ = (
        *("_spare", "card", "circuit", "end", "end_tick", "key"),
        *("coasts", "end_coasts", "limit", "noise_at", "start", "tick"),
    )

    def __init__(
        self, circuit: Circuit, tick: int, start: Moment, inputs: Inputs = NO_INPUTS
    ) -> None:
        rows, self._spare = aligned((2, *start[0].shape))
        rows[:], self.circuit, self.tick = start[0], circuit, tick
        self.start = self.end = rows, frozen(start[1]), start[2]
        self.coasts = self.end_coasts = bool(start[1][MOTION].any())
        card, self.key, self.noise_at = inputs
        self.show(card)

    @property
    def held_on(self) -> int | None:
        """The response that holds off its rivals, where responses compete."""
        return None

    def copy(self) -> "Stretch":
        return self.with_parts(self.circuit, self.start, self.card)

    def with_parts(self, circuit: Circuit, start: Moment, card: Card | None) -> "Stretch":
        """A stretch from the same tick, under the same key and noise."""
        return Stretch(circuit, self.tick, start, (card, self.key, self.noise_at))

    def show(self, card: Card | None) -> None:
        """Set the light: this card's from the tick that it names, or none."""
        self.card, self.end_tick = card, -1
        self.limit = card[3] + self.circuit.camera.sample_ticks if card else math.inf

    @property
    def dark_s(self) -> float:
        """How long the stretch is dark at first, which may be for ever."""
        return max(self.card[3] - self.tick, 0) / TICKS_PER_S if self.card else math.inf

    def pass_limit(self) -> None:
        """After `move_on(limit)`: show the card again, in new light if the mains set the limit."""
        assert self.card
        picture, down, across, lit_at, in_at = self.card
        is_due = self.tick >= lit_at + self.circuit.camera.sample_ticks
        self.show((picture, down, across, self.tick if is_due else lit_at, in_at))

    def move_on(self, tick: int) -> None:
        """Start again from where the parts are at `tick`. `show` must follow."""
        end = self.end if tick == self.end_tick else self.at(tick, STILL)
        self._spare, self.start, self.tick = self.start[0], end, tick
        self.coasts = self.end_coasts

    def at(self, tick: int, feeds: int = MOVED) -> Moment:
        """The parts at `tick`, until the next call."""
        if tick != self.end_tick:
            pots, end, span_s = self.start[1], self._spare, (tick - self.tick) / TICKS_PER_S
            task = MOTORS if self.key else self.circuit.task
            if self.coasts and not self.key:
                turning = None, self.tick, self.start, end, NO_SWITCHINGS, span_s
                pots, self.end_coasts = self.circuit.pots.turned(*turning)
            found = self._settle(end, pots, span_s, task)
            if found >= 0 and task == WHOLE:
                self.end = end, pots, found
            else:
                self.end = self._finish(tick, span_s, end, pots, found, feeds)
            self.end_tick = tick
        return self.end

    def foresee(self, tick: int, cells: Indices, units: Indices, row: int) -> Floats:
        """The switchings of a few relays up to `tick`, without solving any other part."""
        self.end_tick = -1
        self._settle(self._spare, self.start[1], (tick - self.tick) / TICKS_PER_S, CELLS)
        ends = self.follow(tick, self._spare, cells, units)
        return Switchings(self.circuit.frame.build.switchings, ends).unsorted(row)

    def follow(self, tick: int, end: Table, cells: Indices, units: Indices) -> tuple[int, ...]:
        """List these units' switchings up to `tick`. `end` holds the cells, and is filled in.

        Return what `Switchings` needs. The list lasts until any copy of the machine makes another.
        """
        timing = self.dark_s, self.noise_at, (tick - self.tick) / TICKS_PER_S
        return self.circuit.follow(self.start[0], end, cells, units, *timing)

    def _finish(
        self, tick: int, span_s: float, end: Table, pots: Floats, found: int, feeds: int
    ) -> Moment:
        """Do what `settle` had to leave."""
        circuit, switchings = self.circuit, None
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
            turning = self.key, self.tick, self.start, end, edges, span_s, feeds
            pots, self.end_coasts = circuit.pots.turned(*turning)
            return end, pots, self.start[2]
        lamps = self._settle(end, pots, span_s, BUSES)
        if lamps < 0:
            solution = Solution(self, tick, (end, pots, 0))
            if switchings:
                solution.switchings = switchings
            lamps = circuit.r_units.lamps_after(solution)
        return end, pots, lamps

    def _settle(self, end: Table, pots: Floats, span_s: float, task: int) -> int:
        picture, down, across, lit_at, _ = self.card or self.circuit.no_card
        start, dark = self.start[0], lit_at - self.tick
        return self.circuit.settle(
            start, end, pots, picture, down, across, lit_at, dark, self.noise_at, span_s, task
        )
