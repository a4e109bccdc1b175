"""Breaking a machine's parts, and mending them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mark1.errors import InputError, brief, did_you_mean
from mark1.machine.machine import Machine

FAULTS = {
    "kill_cells": "[row, column]",
    "stick_s_relays": "an S-unit's number",
    "pull_cords": "[A-unit, S-unit]",
    "pull_a_units": "an A-unit's number",
    "stick_a_relays": "an A-unit's number",
    "jam_motors": "[A-unit, R-unit]",
    "open_wipers": "[A-unit, R-unit]",
}


def candidates(machine: Machine, fault: str) -> NDArray[np.bool_]:
    """True for each part that can have this fault, in an array that users' indices fit."""
    if fault not in FAULTS:
        raise InputError(f"{fault!r} is not a fault. {did_you_mean(fault, FAULTS)}")
    if fault == "kill_cells":
        return np.ones(machine.settings.shape, bool)
    if fault == "stick_s_relays":
        return np.ones(machine.settings.cell_count, bool)
    if fault == "pull_cords":
        return np.asarray(machine.plugboard != 0)
    if fault in ("jam_motors", "open_wipers"):
        return np.asarray(machine.pots.parts["fitted"].T)
    return np.ones(len(machine.plugboard), bool)


def choose(machine: Machine, fault: str, parts: ArrayLike) -> NDArray[np.bool_]:
    """The named parts as a mask like `candidates`."""
    possible = candidates(machine, fault)
    chosen = np.zeros_like(possible)
    named: Any = parts.tolist() if isinstance(parts, np.ndarray) else parts
    for part in named if isinstance(named, Iterable) else [named]:
        index = tuple(part) if isinstance(part, Iterable) else (part,)
        fits = len(index) == possible.ndim and all(
            np.issubdtype(type(place), np.integer) and 0 <= place < size
            for place, size in zip(index, possible.shape, strict=True)
        )
        if not (fits and possible[index]):
            example = np.argwhere(possible)[-1].squeeze().tolist()
            raise InputError(
                f"{fault}: the machine has no such part in use as {brief(part)}. "
                f"Give each as {FAULTS[fault]}; the last is {example}."
            )
        chosen[index] = True
    return chosen


def damage(machine: Machine, fault: str, parts: ArrayLike, closed: bool = False) -> None:
    """Give `parts` a fault, now. `closed` is the position in which a relay sticks."""
    chosen = choose(machine, fault, parts)
    machine.catch_up()
    a_units = machine.a_units
    if fault == "kill_cells":
        machine.cells.parts["dead"] |= chosen.ravel()
    elif fault == "pull_cords":
        a_units.pulled |= chosen[a_units.cords["unit"], a_units.cords["cell"]]
    elif fault in ("jam_motors", "open_wipers"):
        machine.pots.parts["jammed" if fault == "jam_motors" else "open_wiper"] |= chosen.T
    else:
        relays = (machine.s_units if fault == "stick_s_relays" else a_units).parts[: len(chosen)]
        relays["stuck"] |= chosen
        relays["on"][chosen] = closed
    machine.tune()


def repair(machine: Machine) -> None:
    """Mend every fault."""
    machine.catch_up()
    machine.cells.parts["dead"] = machine.a_units.pulled[:] = False
    machine.s_units.parts["stuck"] = machine.a_units.parts["stuck"] = False
    machine.pots.parts["jammed"] = machine.pots.parts["open_wiper"] = False
    machine.tune()


def zero_pots(machine: Machine) -> None:
    """Turn every pot back to its centre, by hand."""
    machine.catch_up()
    machine.pots.parts["position"] = machine.pots.parts["slack"] = 0
    machine.tune()
