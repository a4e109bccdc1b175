"""Find the fault: one of a few suspect parts is broken, and the oscilloscope tells which."""

from typing import Literal, NamedTuple

import numpy as np

from mark1.arrays import Indices
from mark1.errors import InputError
from mark1.frontpanel.machines import Machines
from mark1.frontpanel.scope import Kind, Part, title

FaultName = Literal["kill_cells", "stick_s_relays", "stick_a_relays", "jam_motors"]
SUSPECTS_OF_A_KIND = 3


class Fault(NamedTuple):
    """A fault of one `kind` of part, and the `sign` of it on the oscilloscope."""

    kind: Kind
    words: str
    sign: str


FAULTS: dict[FaultName, Fault] = {
    "kill_cells": Fault("cell", "Dead cell", "its resistance stays high in the light"),
    "stick_s_relays": Fault("cell", "Stuck S relay", "the cell responds, but the relay does not"),
    "stick_a_relays": Fault("unit", "Stuck A relay", "the relay disobeys the sum and threshold"),
    "jam_motors": Fault("pot", "Jammed motor", "the motor has drive, but the pot stays still"),
}


class FaultHunt:
    """Breaks a part of the machine, though not of its twin, so that the card on show reveals it.

    `part` has the `fault`. `faults` are those that this model can have.
    """

    def __init__(self, machines: Machines, random: np.random.Generator) -> None:
        machine, settings = machines.trial.machine, machines.session.adjusted.settings
        self._machine, self.is_solved = machine, False
        self.guesses = 0
        self.last_guess: tuple[Part, FaultName] | None = None
        is_absent = {
            "kill_cells": settings.controls.input == "switches",
            "stick_s_relays": settings.controls.signals == "graded",
            "stick_a_relays": not settings.a_units.count,
            "jam_motors": not settings.has_motors,
        }
        self.faults = [name for name in FAULTS if not is_absent[name]]
        firing, r = machine.read("source[*].level") > 0.5, machine.in_use - 1
        has_pot = settings.fitted_pots(machine.in_use)[:, r]
        now = machine.solution()
        margins = np.abs(now.values("a.volts") - now.values("a.threshold"))
        # Only parts whose duty for this card is plain. Units of both states, or a lamp would tell.
        working: dict[Kind, Indices] = {
            "cell": np.flatnonzero(machines.card.picture == machines.card.picture.max()),
            "unit": np.argsort(margins)[len(margins) // 3 :],
            "pot": np.flatnonzero(firing & has_pot),
        }
        self.faults = [name for name in self.faults if len(working[FAULTS[name].kind])]
        self.suspects = [
            Part(kind, number, r if kind == "pot" else 0)
            for kind in dict.fromkeys(FAULTS[name].kind for name in self.faults)
            for number in sorted(random.permutation(working[kind])[:SUSPECTS_OF_A_KIND].tolist())
        ]
        self.fault = self.faults[random.integers(len(self.faults))]
        possible = [part for part in self.suspects if part.kind == FAULTS[self.fault].kind]
        self.part = possible[random.integers(len(possible))]
        n = self.part.number
        places = {"kill_cells": list(divmod(n, settings.cells.columns)), "jam_motors": [n, r]}
        stuck = {"closed": not firing[n]} if self.fault == "stick_a_relays" else {}
        machines.session.cause(action=self.fault, parts=[places.get(self.fault, n)], **stuck)
        machines.scope.forget()
        machines.sample()

    def title(self, part: Part) -> str:
        return title(part, self._machine)

    def accuse(self, part: Part, fault: FaultName) -> None:
        if self.is_solved or part not in self.suspects or FAULTS[fault].kind != part.kind:
            raise InputError("Put the oscilloscope on one of the suspects first.")
        self.guesses, self.last_guess = self.guesses + 1, (part, fault)
        self.is_solved = self.last_guess == (self.part, self.fault)
