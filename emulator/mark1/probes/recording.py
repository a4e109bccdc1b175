"""What probes leave: a trace for each signal."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mark1.errors import InputError, brief, did_you_mean
from mark1.machine.bank import Floats
from mark1.probes.signals import KINDS, Signal, tidy


@dataclass(frozen=True, eq=False)
class Trace:
    """One signal: `values`, in `unit`, at `times`, in seconds of machine time.

    If it `holds`, each value stands until the next time. If not, it runs straight from point to
    point, and a jump is two points at one time.
    """

    signal: Signal
    times: Floats
    values: Floats

    @property
    def name(self) -> str:
        return self.signal.name

    @property
    def unit(self) -> str:
        return KINDS[self.signal.kind].unit

    @property
    def holds(self) -> bool:
        return KINDS[self.signal.kind].holds

    def at(self, time_s: ArrayLike, side: Literal["left", "right"] = "right") -> Any:
        """The value at any times. At a jump it is the one after, or with "left" the one before."""
        time_s = np.asarray(time_s, float)
        later = np.searchsorted(self.times, time_s, side)
        before, after = np.maximum(later - 1, 0), np.minimum(later, len(self.times) - 1)
        if self.holds:
            return self.values[before]
        gap = self.times[after] - self.times[before]
        share = (time_s - self.times[before]) / np.where(gap > 0, gap, np.inf)
        moved = self.values[before] + share * (self.values[after] - self.values[before])
        return np.where(share >= 1, self.values[after], moved)[()]

    def between(self, start_s: float, end_s: float) -> "Trace":
        """The part in a window, with a point at either end."""
        times, values = self.times, self.values
        if not len(times) or (start_s <= times[0] and end_s >= times[-1]):
            return self
        inside = slice(np.searchsorted(times, start_s, "right"), np.searchsorted(times, end_s))
        last = values[-1] if end_s >= times[-1] else self.at(end_s, "left")
        return Trace(
            self.signal,
            np.concatenate([[start_s], times[inside], [end_s]]),
            np.concatenate([[self.at(start_s)], values[inside], [last]]),
        )


class Recording(Mapping[str, Trace]):
    """Traces by signal name, from `start_s` to `end_s`.

    `points()` gives times in its first row and values in its second, and may map them from a
    file. Signal i has the columns `offsets[i]` to `offsets[i + 1]`.
    """

    def __init__(
        self,
        signals: Sequence[Signal],
        points: Callable[[], Floats],
        offsets: NDArray[np.intp],
        start_s: float,
        end_s: float,
    ) -> None:
        self.signals, self.points, self.offsets = list(signals), points, offsets
        self.start_s, self.end_s = start_s, end_s
        self._numbers = {signal.name: number for number, signal in enumerate(signals)}

    @classmethod
    def like(cls, other: "Recording") -> Self:
        return cls(other.signals, other.points, other.offsets, other.start_s, other.end_s)

    def between(self, start_s: float, end_s: float) -> Self:
        """The same signals in a window of machine time."""
        start, end = max(start_s, self.start_s), min(end_s, self.end_s)
        if not start < end:
            raise InputError(
                f"There is nothing from {start_s:g} s to {end_s:g} s. "
                f"Choose a window between {self.start_s:g} s and {self.end_s:g} s."
            )
        return type(self)(self.signals, self.points, self.offsets, start, end)

    def uncut(self) -> list[Trace]:
        """Every trace as it was recorded, which may be beyond the window. Nothing is copied."""
        points = np.asarray(self.points())
        return [self._trace(points, number) for number in range(len(self))]

    def __getitem__(self, name: str) -> Trace:
        if tidy(name) not in self._numbers:
            raise KeyError(f"{brief(name)} was not recorded. {did_you_mean(tidy(name), self)}")
        trace = self._trace(np.asarray(self.points()), self._numbers[tidy(name)])
        return trace.between(self.start_s, self.end_s)

    def __contains__(self, name: object) -> bool:
        return tidy(str(name)) in self._numbers

    def __iter__(self) -> Iterator[str]:
        return iter(self._numbers)

    def __len__(self) -> int:
        return len(self.signals)

    def __repr__(self) -> str:
        names = ", ".join(list(self)[:6]) + (
            f" and {len(self) - 6:,} more" if len(self) > 6 else ""
        )
        return f"{names or 'No signals'}, from {self.start_s:,.3f} s to {self.end_s:,.3f} s"

    def _trace(self, points: Floats, number: int) -> Trace:
        times, values = points[:, self.offsets[number] : self.offsets[number + 1]]
        return Trace(self.signals[number], times, values)
