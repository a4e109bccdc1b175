"""How large a recording will be, judged by samples of the run, before the work is begun."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mark1.errors import InputError
from mark1.machine import Machine
from mark1.arrays import Floats
from mark1.phrases import counted
from mark1.probes.recorder import Recorder
from mark1.signals import select
from mark1.probes.thinning import POINT
from mark1.runs import Session

MAX_BYTES = 4_000_000_000
MAX_TABLE_CELLS = 100_000_000
# Up to this size a recording is held in memory, and beyond it on disk.
IN_MEMORY_BYTES = 30_000_000
POINT_BYTES = 16
PILOT_TRIALS = 6
# Past this, a size is scaled up from the latest stretch, so that a refusal comes within seconds.
MOST_TRIALS_TRIED = 20_000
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


def check_recording(
    session: Session, names: Sequence[str], trials: int, folder: Path, as_table: bool = False
) -> None:
    """Spend `session` on finding whether its next `trials` can be recorded, and refuse if not."""

    def check(size: Size) -> None:
        size.check(folder)
        if as_table:
            check_table(size.rows, size.signals)

    for least, likely in estimates(session, names, trials):
        try:
            return check(likely)
        except InputError as error:
            refusal = error
        try:
            check(least)
        except InputError:
            break
    raise refusal


def estimates(session: Session, names: Sequence[str], trials: int) -> Iterator[tuple[Size, Size]]:
    """The least and the likely size, ever better, from ever longer stretches of the run.

    The key is held less and less as a machine learns, so the start says little of what pots will
    record. Only each stretch's first trials are probed; in the rest, the presses are just counted.
    """
    count, first = len(select(names, session.machine.settings)), session.trial
    may_end_early = session.setup.settings.training.stop == "clean_pass"
    # Points and rows. Every signal has a point at either end, however short the recording.
    so_far, pressed, done = np.array([2.0 * count, 0.0]), [], 0
    while True:
        end = first + min(max(4 * done, PILOT_TRIALS), trials)
        corrections = session.progress.corrections
        each_trial, seen = _pilot(session, names, min(session.trial + PILOT_TRIALS, end))
        session.advance(end)
        pressed += seen
        presses = session.progress.corrections - corrections
        stretch, done = session.trial - first - done, session.trial - first
        added = each_trial * stretch + presses * np.mean(pressed or [np.zeros(2)], axis=0)
        so_far += added
        left = 0 if session.is_finished else trials - done
        least = so_far + each_trial * left * (not may_end_early)
        likely = so_far + added / max(stretch, 1) * left
        yield Size(count, done + left, *least), Size(count, done + left, *likely)
        if not left or done >= MOST_TRIALS_TRIED:
            return


def _pilot(session: Session, names: Sequence[str], to_trial: int) -> tuple[Floats, list[Floats]]:
    """The points and rows of a mean trial without the key, and those of each press."""
    machine, recorder = session.machine, Recorder(session.machine, names)
    waits: list[Floats] = []
    presses: list[Floats] = []

    def weigh(_: Machine) -> None:
        times = recorder.take_points()["time"]
        amounts = np.array([len(times), len(np.unique(times))], float)
        (presses if machine.interval.key_held else waits).append(amounts)

    machine.observers.append(weigh)
    tried = len(session.advance(to_trial))
    machine.observers.remove(weigh)
    recorder.detach()
    # The first interval has a point for every signal, even those that never move.
    return sum(waits[1:], np.zeros(2)) / max(tried - 1, 1), presses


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
