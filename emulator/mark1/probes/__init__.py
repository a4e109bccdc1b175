"""Probes: recording a machine's signals, in memory, on disk, or from a replay."""

from mark1.probes.recorder import Recorder
from mark1.store.traces import Recording, Trace

__all__ = ["Recorder", "Recording", "Trace"]
