"""A signal's course through a stretch. Times are in seconds from the stretch's start."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mark1.arrays import Floats, Indices


class Curves(NamedTuple):
    """`values` is times x parts. Times run from 0 to the stretch's end; a jump repeats one."""

    times: Floats
    values: Floats


class Steps(NamedTuple):
    """Each part's `first` value, then its changes in order: part `which` takes a value."""

    first: NDArray[Any]
    times: Floats = np.zeros(0)
    which: Indices = np.zeros(0, np.intp)
    values: NDArray[Any] = np.zeros(0)

    def latest(self, times: Floats) -> Indices:
        """Times x parts: each part's last change by then, counted from 1, or 0 for none."""
        places = np.zeros((len(times) + 1, len(self.first)), np.intp)
        rows = np.searchsorted(times, self.times)
        np.maximum.at(places, (rows, self.which), np.arange(1, len(rows) + 1))
        return np.maximum.accumulate(places[:-1])

    def at(self, times: Floats) -> Floats:
        """Times x parts, for rising `times`. At a jump it is the value after."""
        latest = self.latest(times)
        return np.where(latest > 0, np.append(0.0, self.values)[latest], self.first)

    def curves(self, span_s: float) -> Curves:
        instants = np.unique(self.times)
        values = np.vstack([self.first, self.at(instants)])
        return jumps(np.append(0.0, instants), values, span_s)


def jumps(times: Floats, values: Floats, span_s: float) -> Curves:
    """Rows of `values` that each hold from its time until the next."""
    return Curves(np.repeat(np.append(times, span_s), 2)[1:-1], np.repeat(values, 2, axis=0))


def columns(parts: Indices, count: int) -> Indices:
    """For each of `count` parts, its place in `parts`, or -1."""
    places = np.full(count, -1)
    places[parts] = np.arange(len(parts))
    return places
