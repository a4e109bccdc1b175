"""A-units: a resistive sum of cords into a threshold circuit and a relay.

The pots hang on *sources*: the A-units, then the bias if there is one. With no A layer, each cell
has a source of its own that passes its signal on at once.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mark1.devices.compiling import Laws
from mark1.devices.relay import SETTLED_TAUS
from mark1.machine.a_loops import CLOSED, SIGNAL, SUM, resolve, settle
from mark1.machine.bank import Floats, State, record, spread
from mark1.machine.clock import Interval
from mark1.machine.plugboard import Cords
from mark1.machine.relays import RelayBank
from mark1.machine.s_units import MOST_EDGES, SUnits
from mark1.settings import Settings
from mark1.streams import stream

# Cord voltages are multiples of this, so sums are exact and do not depend on the order of arrival.
QUANTUM_VOLTS = 2.0**-30
# A card's noise is a stretch of one long table, from a start that is drawn for the trial.
NOISE_STARTS = 1 << 14
CORD = np.dtype([("volts", "f8"), ("unit", "u4"), ("cell", "u4")])
ARRIVAL = record("time volts")


class AUnits(RelayBank):
    """`cords` are sorted by cell: cell i has `cords[first_cord[i] : first_cord[i + 1]]`."""

    def __init__(
        self, settings: Settings, seed: int, laws: Laws, s_units: SUnits, plugboard: Cords
    ) -> None:
        stage, self.count = settings.a_units, settings.a_units.count
        sources = len(plugboard) + settings.controls.bias
        cell, unit = np.nonzero(plugboard.T)
        super().__init__(sources, MOST_EDGES * len(cell) + 2 * sources + 1)
        self.fit_coils(stage, self.count, seed, "a_coil")
        self.s_units = s_units
        self.is_graded = settings.controls.signals == "graded"

        self.cords = np.zeros(len(cell), CORD)
        self.cords["unit"], self.cords["cell"] = unit, cell
        self.cord_signs = plugboard[unit, cell]
        self.cord_ohms = stage.cord_ohms * spread(
            seed, "cord_spread", len(cell), stage.cord_spread_fraction
        )
        self.pulled = np.zeros(len(cell), bool)
        self.first_cord = np.searchsorted(cell, np.arange(plugboard.shape[1] + 1)).astype(np.uint32)
        fan_in = np.bincount(unit, minlength=sources)
        # What one nominal cord adds to each unit's sum.
        self.cord_volts = stage.supply_volts / (stage.cord_ohms / stage.load_ohms + fan_in)
        errors = stream(seed, "a_threshold_spread").standard_normal(self.count)
        self.threshold_errors = stage.threshold_spread_volts * errors
        self.noise = np.zeros(NOISE_STARTS + sources)
        if stage.noise_volts and self.count:
            self.noise = stream(seed, "a_noise").normal(0, stage.noise_volts, len(self.noise))
        self.noise_start = 0

        self.levels = np.zeros((4, sources))
        self._arrivals = np.empty(MOST_EDGES * len(cell), ARRIVAL)
        self._queue = np.empty_like(s_units.edges)
        self._inboxes = np.zeros((2, sources), np.uint32)
        self._inboxes[0] = MOST_EDGES * (np.cumsum(fan_in) - fan_in)
        self._settling_s = SETTLED_TAUS * float(self.parts["tau"].max())
        self.is_resolved = False
        self._settle, self._resolve = laws.compiled(settle), laws.compiled(resolve)

    def tune(self, settings: Settings) -> None:
        stage, room, cords, parts = settings.a_units, settings.room, self.cords, self.parts
        parts["on_level"] = parts["off_level"] = -np.inf
        if self.count:
            siemens = ~self.pulled / self.cord_ohms
            node = 1 / stage.load_ohms + np.bincount(cords["unit"], siemens, len(parts))
            volts = stage.supply_volts * self.cord_signs * siemens / node[cords["unit"]]
            cords["volts"] = np.rint(volts / QUANTUM_VOLTS) * QUANTUM_VOLTS
            threshold = (stage.threshold_cords - 0.5) * self.cord_volts[: self.count]
            threshold += stage.threshold_volts_per_c * (room.temperature_c - room.trimmed_at_c)
            threshold += self.threshold_errors
            parts["on_level"][: self.count] = threshold + stage.hysteresis_volts / 2
            parts["off_level"][: self.count] = threshold - stage.hysteresis_volts / 2
        elif not self.is_graded:
            cords["volts"] = ~self.pulled
            parts["on_level"][: len(cords)] = parts["off_level"][: len(cords)] = 0.5
        live = cords["volts"] * self.s_units.parts["on"][cords["cell"]]
        self.levels[SUM] = np.bincount(cords["unit"], live, len(parts))
        self.levels[CLOSED] = self.levels[SIGNAL] = parts["on"]
        self._grade()

    def advance(self, interval: Interval) -> None:
        # Once every coil has had time to settle, only a unit inside its band depends on the order
        # in which its cords came live. But motors and observers need each contact's own time.
        may_skip = (
            interval.span_s - self.s_units.last_edge_s >= self._settling_s
            and not interval.key_held
            and not interval.observed
        )
        unresolved = self._settle(
            self.parts,
            self.levels,
            self.s_units.parts,
            self.first_cord,
            self.cords,
            self.noise,
            self.noise_start,
            may_skip,
        )
        self.is_resolved = not may_skip
        if unresolved:
            self._follow(interval)
        if self.is_graded:
            self._grade()

    def resolve_all(self, interval: Interval) -> None:
        """Fill in `edges` for the interval just solved, if its transients were skipped."""
        if not self.is_resolved:
            self.parts["unresolved"] = self.is_resolved = True
            self._follow(interval)
            self._grade()

    def signals(self, carriers: Floats) -> Floats:
        """What the sources of a graded machine give at these carrier levels: ... x sources."""
        signals = np.ones((*carriers.shape[:-1], len(self.parts)))
        signals[..., : len(self.cords)] = self.s_units.graded(carriers) * ~self.pulled
        return np.asarray(signals * self.levels[CLOSED])

    def held_noise(self) -> Floats:
        return self.noise[self.noise_start : self.noise_start + len(self.parts)]

    def state(self) -> State:
        return super().state() | {"pulled": self.pulled.copy()}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        super().restore(state)
        self.pulled[:] = state["pulled"]

    def _follow(self, interval: Interval) -> None:
        self.edge_count = self._resolve(
            self.parts,
            self.levels,
            self.s_units.edges,
            self.s_units.edge_count,
            self.first_cord,
            self.cords,
            self.noise,
            self.noise_start,
            interval.span_s,
            self._queue,
            self._inboxes,
            self._arrivals,
            self.edges,
        )

    def _grade(self) -> None:
        if self.is_graded:
            self.levels[SIGNAL] = self.signals(self.s_units.cells.parts["carriers"])
