"""Runs: the operator's procedure, a session of trials, and the folder that keeps it."""

from mark1.runs.folder import RunFolder
from mark1.runs.outcome import Outcome
from mark1.runs.preparing import prepare
from mark1.runs.replay import Replay
from mark1.runs.session import Session
from mark1.runs.setup import Setup
from mark1.runs.training import train

__all__ = ["Outcome", "Replay", "RunFolder", "Session", "Setup", "prepare", "train"]
