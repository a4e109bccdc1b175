"""Runs: the operator's procedure, a session of trials, the tests, and replay."""

from mark1.runs.outcome import Outcome
from mark1.runs.preparation import prepare
from mark1.runs.replay import Replay
from mark1.runs.session import Session, build_machine
from mark1.runs.training import train

__all__ = ["Outcome", "Replay", "Session", "build_machine", "prepare", "train"]
