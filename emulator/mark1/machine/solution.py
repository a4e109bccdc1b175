"""A stretch solved up to one tick, seen through its signals."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from mark1.arrays import Floats, Indices, Picture, Table
from mark1.clock import TICKS_PER_S
from mark1.machine.course import Curves, Steps
from mark1.machine.rows import HIGH, ON, TIME, A, Moment, S
from mark1.signals import locate

if TYPE_CHECKING:
    from mark1.machine.stretch import Stretch

# Times after a change of light: 6 us apart at first, and then 6% apart, for longer than any run.
AFTER_LIGHT_S = 1e-4 * (1.06 ** np.arange(560) - 1)
_LISTED = S + HIGH, S + ON, A + HIGH, A + ON


class Switchings:
    """The flips of the stages, and the switchings of the contacts, by their row of the state."""

    def __init__(self, listed: Table, ends: tuple[int, ...]) -> None:
        self._listed, self._ends = listed, (0, *ends)
        self._sorted: dict[int, Floats] = {}

    def unsorted(self, row: int) -> Floats:
        """Each unit's own are in the order of time."""
        place = _LISTED.index(row)
        return self._listed[self._ends[place] : self._ends[place + 1]]

    def __getitem__(self, row: int) -> Floats:
        if row not in self._sorted:
            listed = self.unsorted(row)
            self._sorted[row] = listed.take(listed[:, TIME].argsort(kind="stable"), axis=0)
        return self._sorted[row]


class Solution:
    """The machine from `start_tick` to `end_tick`, while its inputs stayed as they were.

    It is dark for `dark_s`, and then lit if `is_lit`. `read` gives a signal's value at the end, and
    `course` its way there.
    """

    def __init__(
        self,
        stretch: "Stretch",
        tick: int,
        end: Moment,
        needles: Callable[[], Floats] | None = None,
    ) -> None:
        self.stretch, self.circuit = stretch, stretch.circuit
        self.start, self.end, self._needles = stretch.start, end, needles
        self.start_rows, self.start_pots, self.start_lamps = self.start
        self.end_rows, self.end_pots, self.end_lamps = end
        self.start_tick, self.end_tick = stretch.tick, tick
        self.span_s = (tick - stretch.tick) / TICKS_PER_S
        dark_s = stretch.dark_s
        self.is_lit, self.dark_s = dark_s <= self.span_s, min(dark_s, self.span_s)
        self.picture: Picture | None = stretch.card[0] if stretch.card and self.is_lit else None
        self.key_held, self.coasts = stretch.key is not None, stretch.coasts

    def read(self, name: str) -> Any:
        """A signal's value at the end: a float, or a new array if the name selects many."""
        kinds, parts, shape = locate(name, self.circuit.settings)
        values = np.array([self.values(kind)[parts] for kind in kinds])
        return values.reshape(shape) if shape else values.item()

    def values(self, kind: str) -> Floats:
        """Every part's value at the end, for a key of `KINDS`."""
        values: Floats = getattr(self.circuit.bank_of(kind), kind.partition(".")[2])(self)
        return values

    def course(self, kind: str, parts: Indices) -> Curves | Steps:
        """`Steps` for a kind that holds, or else `Curves`. `parts` are as `locate` gives them."""
        method = getattr(self.circuit.bank_of(kind), f"{kind.partition('.')[2]}_course", None)
        course: Curves | Steps = method(self, parts) if method else Steps(self.values(kind)[parts])
        return course

    def buses_if(self, levels: Floats, closed: Floats) -> Floats:
        """What `r[N].volts` would be, in use, for other values of `source[*].level` and `.on`."""
        return self.circuit.r_units.volts_for(self.end_pots, levels, closed)

    # What several signals need is worked out once.

    def dark_then(self, dark: Floats, lit: Floats) -> Steps:
        """The course of values that depend only on whether the card is in."""
        if not (self.is_lit and self.dark_s):
            return Steps(lit if self.is_lit else dark)
        which = np.flatnonzero(lit != dark)
        return Steps(dark, np.full(len(which), self.dark_s), which, lit[which])

    @cached_property
    def switchings(self) -> Switchings:
        ends = self.stretch.follow(self.end_tick, self.end_rows.copy(), *self.circuit.all_units)
        return Switchings(self.circuit.frame.build.switchings[: ends[-1]].copy(), ends)

    @cached_property
    def light_times(self) -> Floats:
        """Times to sample cells at: most densely just after the light changes."""
        dark = _until(AFTER_LIGHT_S, self.dark_s)[: None if self.dark_s or not self.is_lit else 0]
        lit = _until(AFTER_LIGHT_S, self.span_s - self.dark_s) if self.is_lit else np.zeros(0)
        times = np.append(dark, np.minimum(self.dark_s + lit, self.span_s))
        times[-1] = self.span_s
        return times

    @cached_property
    def buses(self) -> Curves:
        return self.circuit.r_units.buses(self)

    @cached_property
    def swing(self) -> tuple[Curves, Floats]:
        """The course of the needles in use, and each one's reading and speed at the end."""
        assert self._needles, "only the machine knows where its needles stood"
        return self.circuit.meters.swing(self.buses, self._needles())


def _until(times: Floats, span_s: float) -> Floats:
    return np.append(times[: np.searchsorted(times, span_s)], span_s)
