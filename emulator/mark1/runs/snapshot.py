"""A run's state between two trials."""

from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict

from mark1.machine.bank import State


class Progress(BaseModel):
    """How far a run has come. Times are in ticks."""

    model_config = ConfigDict(extra="forbid")

    trial: int = 0
    now: int = 0
    corrections: int = 0
    key_ticks: int = 0
    deck: int = 0
    owed_rest: int = 0
    events_done: list[int] = []
    changes: dict[str, Any] = {}
    # Cards answered rightly since the last mistake, and the trial and time that followed it.
    clean: set[int] = set()
    clean_since: tuple[int, int] = (0, 0)
    learned_at: tuple[int, int] | None = None


class Snapshot(NamedTuple):
    progress: Progress
    machine: State
