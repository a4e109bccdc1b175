"""How large a recording will be, judged by a few trials, before the work is begun."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mark1.errors import InputError
from mark1.phrases import counted
from mark1.probes.recorder import Recorder
from mark1.probes.thinning import POINT
from mark1.runs import Session

MAX_BYTES = 4_000_000_000
MAX_TABLE_CELLS = 100_000_000
# Up to this size a recording is held in memory, and beyond it on disk.
IN_MEMORY_BYTES = 30_000_000
POINT_BYTES = 16
PILOT_TRIALS = 6
REMEDY = "Probe fewer signals, or fewer trials: `mark1 trace` replays any trial of a run."


class Size(NamedTuple):
    """`rows` counts the distinct times, at each of which a table needs a row."""

    signals: int
    trials: int
    points: float
    rows: float

    @property
    def bytes(self) -> float:
        return self.points * POINT_BYTES

    def check(self, folder: Path) -> None:
        """Refuse a recording that is over the limit, or that `folder`'s disk has no room for."""
        what = f"{counted(self.signals, 'signal')} over {counted(self.trials, 'trial')}"
        if self.bytes > MAX_BYTES:
            raise InputError(
                f"Recording {what} would take about {gigabytes(self.bytes)}, over the limit of "
                f"{gigabytes(MAX_BYTES)}. {REMEDY}"
            )
        # The points are on disk twice while they are sorted.
        needed = self.points * (POINT_BYTES + POINT.itemsize)
        existing = next(path for path in (folder, *folder.resolve().parents) if path.exists())
        free = shutil.disk_usage(existing).free
        if needed > free:
            raise InputError(
                f"Recording {what} needs about {gigabytes(needed)} in {existing}, which has "
                f"{gigabytes(free)} free. {REMEDY}"
            )


def estimate(session: Session, names: Sequence[str], trials: int) -> Size:
    """Spend `session` on a few trials, and scale up what they record."""
    recorder = Recorder(session.machine, names)
    tried = max(len(session.advance(session.trial + min(trials, PILOT_TRIALS))), 1)
    times, count = recorder.take_points()["time"], len(recorder.signals)
    # Every signal has a first point, however long the recording.
    points = max(len(times) - count, 0) * trials / tried + 2 * count
    return Size(count, trials, points, len(np.unique(times)) * trials / tried)


def check_table(rows: float, signals: int) -> None:
    cells = rows * (signals + 1)
    if cells > MAX_TABLE_CELLS:
        raise InputError(
            f"A table of {counted(signals, 'signal')} would have about {rows:,.0f} rows and take "
            f"{gigabytes(8 * cells)}, over the limit of {gigabytes(8 * MAX_TABLE_CELLS)}. "
            "Write a .vcd file, which holds only the changes, or choose fewer signals or trials."
        )


def gigabytes(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e8 else f"{size / 1e6:,.1f} MB"
