"""Runs as plain data: their inputs, snapshots and results, in memory and in a folder.

Nothing here needs the engine.
"""

from mark1.store.folder import RunFolder
from mark1.store.results import Results
from mark1.store.setup import Setup

__all__ = ["Results", "RunFolder", "Setup"]
