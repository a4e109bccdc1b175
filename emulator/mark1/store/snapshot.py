"""A run's state between two trials."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mark1.arrays import State


@dataclass(slots=True)
class Progress:
    """How far a run has come. Times are in ticks."""

    trial: int = 0
    now: int = 0
    corrections: int = 0
    key_ticks: int = 0
    deck: int = 0
    owed_rest: int = 0
    events_done: list[int] = field(default_factory=list)
    changes: dict[str, Any] = field(default_factory=dict)
    # Cards answered rightly since the last mistake, and the trial and time that followed it.
    clean: set[int] = field(default_factory=set)
    clean_since: tuple[int, int] = (0, 0)
    # With no teacher: the lamps that those cards got, by the number of their label.
    naming: dict[int, int] = field(default_factory=dict)
    learned_at: tuple[int, int] | None = None
    # Format 1 dated learning by a clean pass alone.
    is_tested: bool = False


def keeps_naming(naming: dict[int, int], label: int, lamps: int) -> bool:
    """Whether each label still has lamps of its own. A new label's are added to `naming`."""
    if label not in naming and lamps in naming.values():
        return False
    return naming.setdefault(label, lamps) == lamps


class Snapshot(NamedTuple):
    progress: Progress
    machine: State
