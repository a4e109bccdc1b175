"""Probes on a session, from its present trial to the end of the job."""

import math
import tempfile
from collections.abc import Sequence
from pathlib import Path

from mark1.devices.compiling import Laws
from mark1.arrays import Floats
from mark1.probes import tape
from mark1.probes.recorder import Recorder
from mark1.probes.recording import Recording
from mark1.signals import select
from mark1.probes.sizing import IN_MEMORY_BYTES, POINT_BYTES, check_recording
from mark1.runs import RunFolder, Session, Setup

FOLDER = "probes"


class Probing:
    """The recording goes into the run's `folder`; with none, into one that lasts as long as it."""

    def __init__(
        self, session: Session, names: Sequence[str], folder: RunFolder | None = None
    ) -> None:
        self.session, self.recorder = session, Recorder(session.machine, names)
        self._scratch = None
        if folder:
            self._path, self._fingerprint = folder.path / FOLDER, folder.fingerprint
        else:
            self._scratch = tempfile.TemporaryDirectory(prefix="mark1-")
            self._path, self._fingerprint = Path(self._scratch.name), ""
        self._tape = tape.Tape(self._path, self.recorder)
        if folder and session.trial:
            self._tape.rewind(session.trial)

    def mark(self) -> None:
        self._tape.mark(self.session.trial)

    def finish(self) -> Recording:
        self.mark()
        self._tape.detach()
        signals, scratch = self.recorder.signals, self._scratch
        tape.finish(self._path, self.session.trial, signals, self._fingerprint)
        recording = tape.open_recording(self._path, signals, self._fingerprint)
        if scratch and recording.offsets[-1] * POINT_BYTES <= IN_MEMORY_BYTES:
            points = recording.points().copy()
            recording.points = lambda: points
            scratch.cleanup()
        elif scratch:
            recording.points = _KeptAlive(recording, scratch)
        return recording


class _KeptAlive:
    """A recording's points, holding on to the temporary folder that they are mapped from."""

    def __init__(self, recording: Recording, scratch: object) -> None:
        self._points, self._scratch = recording.points, scratch

    def __call__(self) -> Floats:
        return self._points()


def check_probes(setup: Setup, names: Sequence[str], laws: Laws, folder: Path | None) -> None:
    """Refuse probes on a whole run that would record too much, before anything is written."""
    session, training = Session(setup, laws=laws), setup.settings.training
    trials, operator = session.last_trial, setup.settings.operator
    if training.stop == "machine_time" and setup.script is None:
        trials = math.ceil(training.machine_time_s / (operator.swap_s + operator.read_after_s))
    check_recording(session, names, trials, folder or Path(tempfile.gettempdir()))


def probe_names(folder: RunFolder) -> list[str]:
    return list(folder.output.get("probes", []))


def is_pending(folder: RunFolder) -> bool:
    """Whether the run has probes whose recording is not finished."""
    return bool(probe_names(folder)) and not tape.is_finished(folder.path / FOLDER)


def can_go_on(folder: RunFolder, trial: int) -> bool:
    return tape.has_mark(folder.path / FOLDER, trial)


def stored_recording(folder: RunFolder) -> Recording:
    """What a finished run's probes recorded."""
    signals = select(probe_names(folder), folder.setup.settings)
    return tape.open_recording(folder.path / FOLDER, signals, folder.fingerprint)
