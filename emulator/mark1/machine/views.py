"""`machine.camera`, `machine.pots` and `machine.r_units`: some signals under familiar names.

Their arrays are frozen, since writing into a copy would be lost without a word.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from mark1.arrays import Floats, frozen
from mark1.errors import InputError

if TYPE_CHECKING:
    from mark1.machine.machine import Machine


@dataclass(frozen=True)
class CameraView:
    machine: "Machine"

    @property
    def lux(self) -> Floats:
        """The light on each cell from the latest card, under the lamps as they are now."""
        machine = self.machine
        if machine.picture is None and machine.last_card:
            card, machine = machine.last_card, machine.copy(with_processes=False)
            machine.insert_card(card[0], card[1:3])
        return frozen(machine.read("cell[*].lux").ravel())


@dataclass(frozen=True)
class RUnitsView:
    machine: "Machine"

    @property
    def volts(self) -> Floats:
        return frozen(self.machine.read("r[*].volts"))

    @property
    def lamps(self) -> int:
        """A bit for each lit lamp, with R-unit 0 lowest."""
        return self.machine.reading()[0]


@dataclass(slots=True)
class PotsView:
    machine: "Machine"

    @property
    def weights(self) -> Floats:
        """Sources x R-units, in nominal steps. Assign a whole array to dial the pots by hand."""
        return frozen(self.machine.read("pot[*].position"))

    @weights.setter
    def weights(self, weights: ArrayLike) -> None:
        fitted = self.machine.settings.fitted_pots(self.machine.in_use)
        try:
            steps = np.array(weights, float)
        except (TypeError, ValueError):
            steps = np.array(np.nan)
        if steps.shape != fitted.shape or not np.isfinite(steps).all():
            raise InputError(
                f"weights of shape {steps.shape}: give finite numbers, {len(fitted)} x "
                f"{fitted.shape[1]}, with a row for each A-unit and a column for each R-unit."
            )
        for a, r in np.argwhere((steps != self.weights) & ~fitted)[:1].tolist():
            raise InputError(
                f"weights[{a}, {r}] = {steps[a, r]:g}: the machine has no such pot in use. "
                "Leave it as it is."
            )
        self.machine.dial(steps.T)
