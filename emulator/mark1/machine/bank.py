"""What all banks have in common. A bank holds every part of one kind."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mark1.arrays import Floats, Indices, State, Table
from mark1.errors import InputError
from mark1.machine.cords import CordSums, plug
from mark1.machine.rows import Moment
from mark1.machine.tolerances import Tolerances
from mark1.parts import Part
from mark1.parts.compiling import check
from mark1.parts.device import Device
from mark1.settings import Settings


class Build:
    """What stays with a machine for life. `in_use` counts the R-units that are switched on.

    Cords are sorted by cell, and then by A-unit.
    """

    def __init__(
        self, settings: Settings, plugboard: NDArray[np.int8], seed: int, in_use: int
    ) -> None:
        for section, own in settings.own_parts.items():
            if own.is_missing:
                raise InputError(own.asking_for(section))
        self.plugboard, self.in_use = plugboard, in_use
        cells, units = np.divmod(np.flatnonzero(plugboard.T != 0), len(plugboard))
        self.cord_cells, self.cord_units, self.cord_signs = cells, units, plugboard[units, cells]
        self.tolerances = Tolerances.draw(settings.effective, seed, len(units))
        self.fitted = settings.fitted_pots(in_use).T
        # An S relay switches three times in a stretch at most, and each may flip its A-units.
        most = 6 * len(units) + 3 * settings.source_count + 5 * settings.cell_count + 1
        self.switchings = np.empty((most, 4))
        self._shape = settings.source_count, settings.cell_count
        self._latest: tuple[Indices, CordSums] | None = None

    def cords_of(self, quanta: Indices) -> CordSums:
        """The cords with these voltages. A change of any other setting keeps their sums."""
        if not (self._latest and np.array_equal(self._latest[0], quanta)):
            self._latest = quanta, plug(self.cord_cells, self.cord_units, quanta, self._shape)
        return self._latest[1]


@dataclass(frozen=True, eq=False)
class Frame:
    """What the banks of one circuit share. `settings` are the effective ones.

    `saved` is the state that the circuit was made from, faults included.
    """

    build: Build
    settings: Settings
    saved: State
    parts: Table
    knobs: Floats


class Bank:
    """A bank fills in its share of the frame as it is made, and never changes afterwards.

    It has a method for each of its signals, such as `on(solution)`, which gives every part's value
    at the solution's end. One that can change within a stretch has a second, such as
    `on_course(solution, parts)`.
    """

    def __init__(self, frame: Frame) -> None:
        self.frame, self.settings = frame, frame.settings

    def device(self, part: Part, **given: float) -> Any:
        """`part` for the compiled loops. A user's is first tried on a copy."""
        if self.settings.catalogue.own:
            check(Device(part, **given))
        return Device(part, **given)

    def load(self, rows: Table) -> None:
        """Put the frame's saved state into `rows`."""

    def save(self, moment: Moment) -> State:
        """What has changed since `load`, under the names that snapshots use."""
        return {}
