"""Recording any stretch of a stored run, by running it again with probes on."""

import bisect
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mark1.clock import TICKS_PER_S, ticks
from mark1.errors import InputError, whole_number
from mark1.machine import needle_memory_s
from mark1.probes.spool import Spool
from mark1.runs import Replay
from mark1.runs.replay import stored_trials
from mark1.store import RunFolder
from mark1.store.traces import Recording

PHASE_COLUMNS = ("break_s", "swap_s", "read_after_s", "reinforce_s")
TRIALS_AT_ONCE = 100


class Window(NamedTuple):
    """A stretch of machine time, and the trials that it touches."""

    trials: range
    start_s: float
    end_s: float


def phase_times(row: np.void) -> list[float]:
    """When a trial starts, its break ends, its card is in, its lamps are read, and it ends."""
    tick, times = 0, []
    for column in ("start_s", *PHASE_COLUMNS):
        tick += ticks(float(row[column]))
        times.append(tick / TICKS_PER_S)
    return times


def window_of_trials(folder: RunFolder, first: int, count: int) -> Window:
    """`count` trials from `first`, or as many of them as the run has."""
    first, count = whole_number("trial", first), whole_number("count", count)
    if count < 1:
        raise InputError(f"count = {count}: it should be 1 or more.")
    trials = range(first, min(first + count, stored_trials(folder, first)))
    return Window(trials, _times(folder, first)[0], _times(folder, trials[-1])[-1])


def window_of_time(folder: RunFolder, start_s: float | None, end_s: float | None) -> Window:
    count = stored_trials(folder)
    last_s = _times(folder, count - 1)[-1]
    start, end = start_s or 0.0, math.inf if end_s is None else end_s
    if start_s is None and end_s is None:
        return Window(range(count), 0.0, last_s)
    if not 0 <= start < min(end, last_s):
        until = "on" if end_s is None else f"to {end_s:g} s"
        raise InputError(
            f"{folder.path} has nothing from {start:g} s {until}. "
            f"Choose a window between 0 and {last_s:g} s."
        )
    end = min(end, last_s)
    stop = bisect.bisect_left(range(count), end, key=lambda trial: _times(folder, trial)[0])
    return Window(range(_trial_at(folder, start, stop), stop), start, end)


def replay_before(folder: RunFolder, window: Window) -> Replay:
    """A replay that stands early enough for the meters to be right by the window's first trial."""
    first = window.trials[0]
    since_s = _times(folder, first)[0] - needle_memory_s(folder.setup.settings)
    return Replay(folder, _trial_at(folder, since_s, first + 1))


def record(
    replay: Replay,
    names: Sequence[str],
    window: Window,
    report: Callable[[float], None] | None = None,
) -> Recording:
    session, trials = replay.session, window.trials
    replay.advance(trials[0])
    spool = Spool(session, names)
    for first in trials[::TRIALS_AT_ONCE]:
        replay.advance(min(first + TRIALS_AT_ONCE, trials.stop))
        if report:
            report((session.trial - trials[0]) / len(trials))
    recording = spool.finish()
    is_whole = (window.start_s, window.end_s) == (recording.start_s, recording.end_s)
    return recording if is_whole else recording.between(window.start_s, window.end_s)


def _times(folder: RunFolder, trial: int) -> list[float]:
    return phase_times(folder.trials(trial, trial + 1)[0])


def _trial_at(folder: RunFolder, time_s: float, stop: int) -> int:
    """The last trial before `stop` that starts by `time_s`, or else the first of all."""
    return bisect.bisect_right(range(1, stop), time_s, key=lambda trial: _times(folder, trial)[0])
