"""What a finished run leaves."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mark1.machine import Machine
from mark1.machine.bank import Floats, Records
from mark1.runs.coding import Coding
from mark1.runs.setup import Setup


@dataclass(eq=False, repr=False)
class Outcome:
    """Tables are NumPy structured arrays: `trials["correct"]`, or `pandas.DataFrame(trials)`."""

    setup: Setup
    summary: dict[str, Any]
    machine: Machine
    curve: Records
    trial_rows: Records
    test_rows: Records
    folder: Path | None = None

    @property
    def plugboard(self) -> NDArray[np.int8]:
        """A-units x cells: +1 for an excitatory cord, -1 for an inhibitory one, else 0."""
        return self.setup.plugboard.copy()

    @property
    def weights(self) -> Floats:
        """A-units x R-units, in nominal steps. A bias pot adds a last row."""
        return self.machine.pots.weights

    def retina_weights(self) -> Floats:
        """Each R-unit's weights summed back along the cords: R-units in use x rows x columns."""
        return self.machine.retina_weights()

    @property
    def labels(self) -> tuple[str, ...]:
        return self.setup.coding.labels

    @cached_property
    def trials(self) -> Records:
        """A row for each card shown in training."""
        return with_labels(self.trial_rows, self.setup.coding)

    @cached_property
    def tests(self) -> Records:
        """A row for each card that `accuracy` was measured on."""
        return with_labels(self.test_rows, self.setup.coding)


def with_labels(rows: Records, coding: Coding) -> Records:
    """`rows` with the card's `label` and the machine's `answer` in words."""
    table = np.zeros(len(rows), [*rows.dtype.descr, ("label", "O"), ("answer", "O")])
    for name in rows.dtype.names or ():
        table[name] = rows[name]
    table["label"], table["answer"] = coding.names(rows["wanted"]), coding.names(rows["lamps"])
    return table
