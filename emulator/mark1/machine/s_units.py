"""S-units: each cell's divider, threshold stage and relay, or its manual switch."""

import numpy as np

from mark1.devices.cds_cell import (
    REFERENCE_LUX,
    carriers_for_siemens,
    cell_crossing_time,
    cell_siemens,
)
from mark1.devices.compiling import Laws
from mark1.devices.threshold import divider_fraction, is_high, siemens_for_fraction
from mark1.machine.bank import Floats, Records, spread
from mark1.machine.camera import Picture
from mark1.machine.cells import Cells, lit_tau
from mark1.machine.clock import Interval
from mark1.machine.relays import RelayBank, remember, run_coil
from mark1.settings import Settings

# One switching left over from before, one as the field darkens and one as it lights.
MOST_EDGES = 3


class SUnits(RelayBank):
    """Thresholds are kept as the carrier levels at which the divider's voltage crosses them."""

    def __init__(self, settings: Settings, seed: int, laws: Laws, cells: Cells) -> None:
        count = settings.cell_count
        super().__init__(count, MOST_EDGES * count + 1)
        self.fit_coils(settings.s_units, count, seed, "s_coil")
        self.cells, self.laws = cells, laws
        self._trim_error = spread(seed, "trim_error", count, settings.s_units.trim_error_fraction)
        self.last_edge_s = 0.0
        self._advance = laws.compiled(advance)

    def tune(self, settings: Settings) -> None:
        self._trim(settings)
        stage, room = settings.s_units, settings.room
        drift = stage.threshold_volts_per_c * (room.temperature_c - room.trimmed_at_c)
        self.on_volts = stage.supply_volts / 2 + drift + stage.hysteresis_volts / 2
        self.off_volts = self.on_volts - stage.hysteresis_volts
        parts = self.parts
        parts["on_level"] = self._carriers_at(self.on_volts / stage.supply_volts)
        parts["off_level"] = self._carriers_at(self.off_volts / stage.supply_volts)
        self.manual = settings.controls.input == "switches"
        if not self.manual:
            levels = self.cells.parts["carriers"], parts["off_level"], parts["on_level"]
            parts["high"] = is_high(parts["high"], *levels)  # type: ignore[arg-type]
        self._follows_divider = "graded_curve" in settings.effects

    def advance(self, interval: Interval) -> None:
        self.edge_count, self.last_edge_s = self._advance(
            self.parts,
            self.cells.parts,
            self.cells.camera.picture,
            self.manual,
            interval.dark_s,
            interval.span_s,
            interval.lit,
            self.edges,
        )

    def graded(self, carriers: Floats) -> Floats:
        """Graded outputs at these carrier levels: 0 for the black card, and 1 for the white."""
        if self._follows_divider:
            now = divider_fraction(self.cells.siemens(carriers), self.trimmer_ohms)
            black, white = self.plain_fractions
        else:
            now = carriers**2 * ~self.cells.parts["dead"]
            black, white = self.plain_carriers[0] ** 2, self.plain_carriers[1] ** 2
        return np.maximum((now - black) / np.maximum(white - black, 1e-30), 0)

    def _trim(self, settings: Settings) -> None:
        """Set each trimmer as a technician would: to half the supply, with a mid-grey card in."""
        cells, lamps = self.cells, settings.lamps
        supply = 1.0 if "lamp_level" in settings.effects else lamps.volts / lamps.rated_volts
        lit_siemens = cells.lit_siemens_at(settings.room.trimmed_at_c)
        carriers = [
            np.sqrt(cells.camera.plain_card_lux(level, supply) / REFERENCE_LUX)
            for level in (0.0, 1.0, 0.5)
        ]
        black, white, grey = (
            self.laws(cell_siemens)(level, lit_siemens, cells.dark_siemens, cells.gamma)
            for level in carriers
        )
        self.trimmer_ohms = self._trim_error / grey
        self.plain_carriers = carriers[:2]
        self.plain_fractions = [divider_fraction(g, self.trimmer_ohms) for g in (black, white)]

    def _carriers_at(self, fraction: float) -> Floats:
        """Infinite if no light brings the divider there, and -1 if a dark cell passes it."""
        cells = self.cells
        if fraction >= 1:
            return np.full(len(self.parts), np.inf)
        siemens = siemens_for_fraction(fraction, self.trimmer_ohms)
        with np.errstate(all="ignore"):
            levels = self.laws(carriers_for_siemens)(
                siemens, cells.lit_siemens, cells.dark_siemens, cells.gamma
            )
        return np.where(siemens > cells.dark_siemens, levels, -1.0)


def advance(
    units: Records,
    cells: Records,
    picture: Picture,
    manual: bool,
    dark_s: float,
    span_s: float,
    lit: bool,
    edges: Records,
) -> tuple[int, float]:
    """Return the number of edges and the time of the last."""
    count, last, columns = 0, 0.0, picture.shape[1]
    for index in range(len(units)):
        unit, cell = units[index], cells[index]
        remember(unit)
        if manual:
            after_dark = unit.high and dark_s == 0
            at_end = lit and picture[index // columns, index % columns] > 127
        else:
            after_dark = is_high(unit.high, cell.at_light, unit.off_level, unit.on_level)
            at_end = is_high(after_dark, cell.carriers, unit.off_level, unit.on_level)
        since = 0.0
        if after_dark != unit.high:
            if not manual:
                delay = cell_crossing_time(cell.at_start, 0.0, unit.off_level, cell.fall_tau)
                since = min(max(delay, 0.0), dark_s)
            count += run_coil(unit, index, 0.0, since, edges[count])
            unit.high = after_dark
        if at_end != unit.high:
            crossing = dark_s
            if not manual:
                level = unit.on_level if at_end else unit.off_level
                delay = cell_crossing_time(cell.at_light, cell.steady, level, lit_tau(cell))
                crossing = min(dark_s + max(delay, 0.0), span_s)
            count += run_coil(unit, index, since, crossing, edges[count])
            unit.high, since = at_end, crossing
        count += run_coil(unit, index, since, span_s, edges[count])
    for index in range(count):
        if edges[index].time > last:
            last = edges[index].time
    return count, last
