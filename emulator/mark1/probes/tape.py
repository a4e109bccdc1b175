"""A recording on disk: points are appended as they come, and sorted by signal at the end."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import IO

import numpy as np

from mark1.errors import InputError
from mark1.files import read_text, written_whole
from mark1.machine import Machine
from mark1.arrays import Floats, Records
from mark1.probes.recorder import Recorder, by_signal
from mark1.probes.recording import Recording
from mark1.signals import KINDS, Signal
from mark1.probes.thinning import POINT
from mark1.runs.storage import write_arrays, write_json

FORMAT_VERSION = 1
POINTS_AT_ONCE = 1 << 18
MAX_INDEX_BYTES = 20_000_000
INDEX, POINTS, UNFINISHED = "signals.json", "points.npy", "unfinished"


class Tape:
    """Moves a recorder's points into `folder`, so that memory stays bounded."""

    def __init__(self, folder: Path, recorder: Recorder) -> None:
        self.folder, self.recorder = folder, recorder
        self._loose = folder / UNFINISHED / "points.bin"
        self._loose.parent.mkdir(parents=True, exist_ok=True)
        self._count, self._start_s = 0, recorder.start_s
        recorder.machine.observers.append(self._after_interval)

    def mark(self, trial: int) -> None:
        """Make all that came before `trial` safe."""
        self._flush()
        recorder = self.recorder
        state = recorder.state() | {
            "closing": recorder.closing_points(),
            "count": np.array(self._count),
            "window": np.array([self._start_s, recorder.end_s]),
        }
        write_arrays(_mark_file(self.folder, trial), state)

    def rewind(self, trial: int) -> None:
        """Go on from the mark at `trial`, and drop whatever was written after it."""
        with np.load(_mark_file(self.folder, trial)) as mark:
            self.recorder.restore(mark)
            self._count, self._start_s = int(mark["count"]), float(mark["window"][0])

    def detach(self) -> None:
        self.recorder.detach()
        self.recorder.machine.observers.remove(self._after_interval)

    def _after_interval(self, _: Machine) -> None:
        if self.recorder.point_count >= POINTS_AT_ONCE:
            self._flush()

    def _flush(self) -> None:
        points = self.recorder.take_points()
        with self._loose.open("ab") as file:
            file.truncate(self._count * POINT.itemsize)
            file.write(points.data)
        self._count += len(points)


def has_mark(folder: Path, trial: int) -> bool:
    """Whether the mark at `trial` is there, with all the points before it."""
    mark_file, loose = _mark_file(folder, trial), folder / UNFINISHED / "points.bin"
    if not (mark_file.is_file() and loose.is_file()):
        return False
    with np.load(mark_file) as mark:
        return bool(loose.stat().st_size >= mark["count"] * POINT.itemsize)


def is_finished(folder: Path) -> bool:
    return (folder / INDEX).is_file()


def finish(folder: Path, trial: int, signals: Sequence[Signal], fingerprint: str) -> None:
    """Sort the points up to the mark at `trial` by signal. The index is written last."""
    with np.load(_mark_file(folder, trial)) as mark:
        count, closing, window = int(mark["count"]), mark["closing"], mark["window"].tolist()
    loose = folder / UNFINISHED / "points.bin"

    def block(first: int) -> Records:
        if first >= count:
            return np.asarray(closing)
        size = min(POINTS_AT_ONCE, count - first)
        return np.fromfile(loose, POINT, size, offset=first * POINT.itemsize)

    firsts = [*range(0, count, POINTS_AT_ONCE), count]
    totals = sum(np.bincount(block(first)["signal"], minlength=len(signals)) for first in firsts)
    offsets = np.append(0, np.cumsum(totals))
    total, filled = int(offsets[-1]), offsets[:-1].copy()
    with written_whole(folder / POINTS) as scratch, scratch.open("wb") as file:
        write_npy_header(file, (2, total))
        origin = file.tell()
        for first in firsts:
            counts, table = by_signal(block(first), len(signals))
            ends = np.cumsum(counts)
            for row in range(2):
                for signal in np.flatnonzero(counts):
                    file.seek(origin + table.itemsize * int(row * total + filled[signal]))
                    file.write(table[row, ends[signal] - counts[signal] : ends[signal]].data)
            filled += counts
    index = {
        "format_version": FORMAT_VERSION,
        "fingerprint": fingerprint,
        "window_s": window,
        "names": [signal.name for signal in signals],
        "units": [KINDS[signal.kind].unit for signal in signals],
        "offsets": offsets.tolist(),
    }
    write_json(folder / INDEX, index)
    shutil.rmtree(folder / UNFINISHED)


def open_recording(folder: Path, signals: Sequence[Signal], fingerprint: str) -> Recording:
    """A finished recording, which stays on disk. It must be of these signals, and of this run."""

    def points() -> Floats:
        return np.load(folder / POINTS, mmap_mode="r")  # type: ignore[no-any-return]

    folder = folder.resolve()
    try:
        index = json.loads(read_text(folder / INDEX, MAX_INDEX_BYTES))
        is_later = index["format_version"] > FORMAT_VERSION
        offsets, (start_s, end_s) = np.array(index["offsets"], np.intp), index["window_s"]
        is_sound = (
            index["fingerprint"] == fingerprint
            and index["names"] == [signal.name for signal in signals]
            and len(offsets) == len(signals) + 1
            and points().shape == (2, offsets[-1])
        )
    except (ValueError, TypeError, KeyError, OSError, EOFError):
        is_later = is_sound = False
    if is_later:
        raise InputError(f"{folder}: the recording is from a later release. Upgrade mark1.")
    if not is_sound:
        raise InputError(
            f"{folder}: the recording is unfinished, damaged, or from another run. "
            "`mark1 resume` finishes one, and `mark1 trace` with signal names replays them."
        )
    return Recording(signals, points, offsets, start_s, end_s)


def write_npy_header(file: IO[bytes], shape: tuple[int, ...]) -> None:
    """Begin an .npy file of floats, whose numbers are then written piece by piece."""
    header = {"descr": np.dtype(float).str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)


def _mark_file(folder: Path, trial: int) -> Path:
    return folder / UNFINISHED / f"{trial:08d}.npz"
