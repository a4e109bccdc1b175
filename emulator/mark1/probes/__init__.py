"""Probes: signals by name, their course through each interval, and recordings of them.

Recording: signals > solved, sampling, bus > thinning > recorder > recording, tape > export
On runs: sizing > probing > replaying > causes > explaining > path, wording
"""

from mark1.probes.recorder import Recorder
from mark1.probes.recording import Recording, Trace
from mark1.signals import KINDS, PHASES, Signal, select

__all__ = ["KINDS", "PHASES", "Recorder", "Recording", "Signal", "Trace", "select"]
