"""An interval that the machine has just solved, and the times at which it is sampled."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mark1.machine import Machine
from mark1.arrays import Floats

# Times after a change of light: 6 us apart at first, and then 6% apart, for longer than any run.
AFTER_LIGHT_S = 1e-4 * (1.06 ** np.arange(560) - 1)
# Even samples of a press of the key, and more as the motors start, in units of their lag.
KEY_SAMPLES = 40
AFTER_START_LAGS = np.array([0, 0.25, 0.5, 0.75, 1, 1.5, 2, 3])


class Curves(NamedTuple):
    """`values` is times x parts. Times run from 0 to the interval's end; a jump repeats one."""

    times: Floats
    values: Floats


class Steps(NamedTuple):
    """Each part's `first` value, then its changes, in order: part `which` takes a value."""

    first: NDArray[Any]
    times: Floats = np.zeros(0)
    which: NDArray[np.intp] = np.zeros(0, np.intp)
    values: NDArray[Any] = np.zeros(0)


class Solved:
    """What several probes need from one interval is worked out once."""

    def __init__(self, machine: Machine) -> None:
        self.machine, self.interval = machine, machine.interval

    def carriers(self, cells: Any) -> Curves:
        """The carrier levels of `cells`, most densely just after the light changes."""
        interval = self.interval
        dark = _after_light(interval.dark_s) if interval.dark_s or not interval.lit else np.zeros(0)
        lit = _after_light(interval.span_s - interval.dark_s) if interval.lit else np.zeros(0)
        times = np.append(dark, np.minimum(interval.dark_s + lit, interval.span_s))
        times[-1] = interval.span_s
        # A cell with no lag jumps as the card comes, so the dark part ends just before that.
        asked = times.copy()
        if len(dark) and len(lit):
            asked[len(dark) - 1] = np.nextafter(interval.dark_s, 0)
        return Curves(times, self.machine.cells.carriers_during(interval, asked, cells))

    @cached_property
    def key_times(self) -> Floats:
        gears, span_s = self.machine.pots.gears[0], self.interval.span_s
        starting = gears["dead_time"] + gears["lag"] * AFTER_START_LAGS
        return np.union1d(np.linspace(0, span_s, KEY_SAMPLES + 1), starting[starting < span_s])

    @property
    def key_feeds(self) -> Floats:
        """`Pots.feeds` at each of `key_times`, for the R-units in use."""
        return self._turning[1]

    @property
    def key_positions(self) -> Floats:
        """`key_times` x R-units in use x sources."""
        return self._turning[0]

    @cached_property
    def _turning(self) -> tuple[Floats, Floats]:
        pots = self.machine.pots
        shape = (pots.in_use, pots.parts.shape[1])
        positions = np.empty((len(self.key_times), *shape))
        feeds = np.empty((len(self.key_times), 2, *shape))
        for row, time_s in enumerate(self.key_times):
            parts, fed = pots.during(time_s)
            positions[row], feeds[row] = parts["position"][: pots.in_use], fed[:, : pots.in_use]
        return positions, feeds


def _after_light(span_s: float) -> Floats:
    return np.append(AFTER_LIGHT_S[: np.searchsorted(AFTER_LIGHT_S, span_s)], span_s)
