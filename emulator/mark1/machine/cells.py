"""The retina of cadmium-sulphide cells."""

import math
from typing import Any

import numpy as np

from mark1.devices import cds_cell
from mark1.devices.cds_cell import REFERENCE_LUX, cell_carriers, cell_siemens
from mark1.devices.compiling import Laws, in_loops
from mark1.machine.bank import Bank, Floats, Records, record, spread
from mark1.machine.camera import LUX, Camera
from mark1.machine.clock import TICKS_PER_S, Interval
from mark1.settings import Settings

# Carrier levels: `at_start` of the interval, `at_light` when its dark part ends, `carriers` at its
# end, and `steady` where the card's light would hold them. `history` runs from 0 to 1.
CELL = record("carriers at_start at_light steady history rise_tau fall_tau", flags="dead")


class Cells(Bank):
    STATE = ("carriers", "history", "dead")

    def __init__(self, settings: Settings, seed: int, laws: Laws, camera: Camera) -> None:
        cells, count = settings.cells, settings.cell_count
        self.camera, self.laws = camera, laws
        self.parts = np.zeros(count, CELL)
        lag = spread(seed, "cell_lag", count, cells.lag_spread_fraction)
        self.parts["rise_tau"] = cells.rise_tau_s * lag
        self.parts["fall_tau"] = cells.fall_tau_s * lag
        self.gamma = cells.gamma * spread(seed, "cell_gamma", count, cells.gamma_spread_fraction)
        self.dark_siemens = 1 / cells.dark_ohms
        self._siemens_at_25_c = cds_cell.lit_siemens(cells.at_10_lx_ohms, cells.dark_ohms) / spread(
            seed, "cell_resistance", count, cells.resistance_spread_fraction
        )
        self._per_c = cells.resistance_per_c
        self._dulling = cds_cell.dulling(cells.history_ratio, cells.gamma)
        self._history_tau = float(cells.history_tau_s)
        self.new_light = False
        self._advance = laws.compiled(advance)

    def tune(self, settings: Settings) -> None:
        self.camera.tune(settings)
        self.lit_siemens = self.lit_siemens_at(settings.room.temperature_c) * ~self.parts["dead"]

    def advance(self, interval: Interval) -> None:
        new_light, self.new_light = self.new_light and interval.lit, False
        if new_light:
            self.camera.expose(interval.start_tick / TICKS_PER_S + interval.dark_s)
        self._advance(
            self.parts,
            self.camera.planes,
            interval.dark_s,
            interval.span_s,
            interval.lit,
            new_light,
            self._dulling,
            self._history_tau,
        )

    def lit_siemens_at(self, temperature_c: float) -> Floats:
        return self._siemens_at_25_c * cds_cell.temperature_factor(temperature_c, self._per_c)

    def siemens(self, carriers: Floats) -> Floats:
        """The cells' conductances at these carrier levels; cells run along the last axis."""
        return self.laws(cell_siemens)(carriers, self.lit_siemens, self.dark_siemens, self.gamma)

    def carriers_during(
        self, interval: Interval, times: Floats, which: Any = slice(None)
    ) -> Floats:
        """Carrier levels at `times` in the interval just solved: times x cells."""
        cells = np.ascontiguousarray(self.parts[which])
        levels = np.empty((len(times), len(cells)))
        dark_s = interval.dark_s if interval.lit else math.inf
        self.laws.compiled(sample)(cells, dark_s, times, levels)
        return levels


@in_loops
def lit_tau(cell: Any) -> float:
    return float(cell.rise_tau if cell.steady > cell.at_light else cell.fall_tau)


def advance(
    cells: Records,
    planes: Floats,
    dark_s: float,
    span_s: float,
    lit: bool,
    new_light: bool,
    dulling: float,
    history_tau: float,
) -> None:
    lit_s = span_s - dark_s
    rested = math.exp(-dark_s / history_tau)
    adapted = -math.expm1(-lit_s / history_tau)
    for index in range(len(cells)):
        cell = cells[index]
        level = cell.at_start = cell.carriers
        if dark_s > 0:
            level = cell_carriers(level, 0.0, dark_s, cell.fall_tau)
        cell.at_light = level
        cell.history *= rested
        if lit:
            light = planes[LUX, index] * (1 / REFERENCE_LUX)
            # History changes over hours, so it is held for as long as a card is in place.
            if new_light:
                cell.steady = math.sqrt(light * (1 - dulling * cell.history))
            level = cell_carriers(level, cell.steady, lit_s, lit_tau(cell))
            cell.history += adapted * (min(light, 1.0) - cell.history)
        cell.carriers = level


def sample(cells: Records, dark_s: float, times: Floats, levels: Floats) -> None:
    for row in range(len(times)):
        time = times[row]
        for index in range(len(cells)):
            cell = cells[index]
            if time < dark_s:
                level = cell_carriers(cell.at_start, 0.0, time, cell.fall_tau)
            else:
                level = cell_carriers(cell.at_light, cell.steady, time - dark_s, lit_tau(cell))
            levels[row, index] = level
