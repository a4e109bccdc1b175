"""Carrying out a scenario's events."""

import numpy as np
from numpy.typing import NDArray

from mark1.clock import ticks
from mark1.errors import InputError
from mark1.machine import Machine, faults
from mark1.store.setup import Setup
from mark1.store.snapshot import Progress
from mark1.streams import stream


def check_events(setup: Setup, machine: Machine) -> None:
    """Refuse an event that names a part the machine lacks, before hours of training lead to it."""
    for index, event in enumerate(setup.events):
        if event.parts is not None:
            try:
                faults.choose(machine, event.action, event.parts)
            except InputError as error:
                raise InputError(f"{setup.name}: events.{index}.parts: {error}") from None


def happen(setup: Setup, index: int, machine: Machine, progress: Progress) -> None:
    event = setup.events[index]
    progress.events_done.append(index)
    if event.values is not None:
        machine.change(event.values)
    elif event.wait_s is not None:
        progress.owed_rest += ticks(event.wait_s)
    elif event.action == "change_deck":
        progress.deck = sum(other.action == "change_deck" for other in setup.events[: index + 1])
    elif event.action == "zero_pots":
        faults.zero_pots(machine)
    elif event.action == "repair":
        faults.repair(machine)
    else:
        parts = _at_random(setup, index, machine) if event.parts is None else event.parts
        faults.damage(machine, event.action, parts, event.closed)


def _at_random(setup: Setup, index: int, machine: Machine) -> NDArray[np.intp]:
    """A larger fraction takes the same parts and more, so a sweep over it is paired."""
    event = setup.events[index]
    possible = np.argwhere(faults.candidates(machine, event.action))
    order = stream(setup.seed, "event", index).permutation(len(possible))
    return possible[order[: round((event.fraction or 0) * len(possible))]]
