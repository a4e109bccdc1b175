"""S-units: each cell's divider, threshold stage and relay, or its manual switch."""

from typing import TYPE_CHECKING, Any

import numpy as np

from mark1.arrays import Floats, Indices, Table
from mark1.machine import rows as at
from mark1.machine.bank import Frame
from mark1.machine.camera import Camera
from mark1.machine.cells import Cells
from mark1.machine.course import Curves, Steps
from mark1.machine.relays import RelayBank, have_moved, note, put_at_rest
from mark1.machine.rows import (
    AT_LIGHT,
    CARRIERS,
    HIGH,
    KNOBS,
    OFF_LEVEL,
    ON_LEVEL,
    SHADE,
    STEADY,
    S,
)
from mark1.parts import Cell
from mark1.parts.cell import REFERENCE_LUX
from mark1.parts.compiling import for_arrays, in_loops
from mark1.parts.threshold import divider_fraction, is_high, siemens_for_fraction

if TYPE_CHECKING:
    from mark1.machine.solution import Solution

# What the S relays did in a stretch: nothing, or they came to rest early, or they did not.
STILL, SETTLED, UNSETTLED = range(3)


class SUnits(RelayBank):
    """Thresholds are kept as the carrier levels at which the divider's voltage crosses them."""

    ROW, NAME = S, "s_units"

    def __init__(self, frame: Frame, camera: Camera, cells: Cells) -> None:
        super().__init__(frame)
        self.cells, stage, room = cells, frame.settings.s_units, frame.settings.room
        self.fit_relays(cells.count, stage, frame.build.tolerances.s_coil_henries)
        self._trim(camera)
        drift = stage.threshold_volts_per_c * (room.temperature_c - room.trimmed_at_c)
        self._threshold_volts = stage.supply_volts / 2 + drift
        on_volts = self._threshold_volts + stage.hysteresis_volts / 2
        self.parts[ON_LEVEL] = self._carriers_at(on_volts)
        self.parts[OFF_LEVEL] = self._carriers_at(on_volts - stage.hysteresis_volts)
        frame.knobs[at.MANUAL] = frame.settings.controls.input == "switches"

    def load(self, rows: Table) -> None:
        super().load(rows)
        if not self.frame.knobs[at.MANUAL]:
            high, carriers = rows[[S + HIGH, CARRIERS], : self.count]
            levels: Any = high > 0, carriers, self.parts[OFF_LEVEL], self.parts[ON_LEVEL]
            rows[S + HIGH, : self.count] = is_high(*levels)

    def graded(self, carriers: Floats) -> Floats:
        """Graded outputs at these carrier levels: 0 for the black card, and 1 for the white."""
        if "graded_curve" in self.settings.effects:
            now = divider_fraction(self.cells.siemens(carriers), self._trimmer_ohms)
            black, white = self._plain_fractions
        else:
            now = carriers**2 * self.cells.alive
            black, white = self._plain_carriers[0] ** 2, self._plain_carriers[1] ** 2
        return np.asarray(np.maximum((now - black) / np.maximum(white - black, 1e-30), 0))

    def volts(self, solution: "Solution") -> Floats:
        return self._divider(self.cells.carriers(solution))

    def volts_course(self, solution: "Solution", parts: Indices) -> Curves:
        times, carriers = self.cells.carriers_course(solution, parts)
        return Curves(times, self._divider(carriers, parts))

    def level(self, solution: "Solution") -> Floats:
        return self.graded(self.cells.carriers(solution))

    def level_course(self, solution: "Solution", parts: Indices) -> Curves:
        times, carriers = self.cells.carriers_course(solution)
        return Curves(times, self.graded(carriers)[:, parts])

    def settled(self, solution: "Solution") -> Floats:
        return self._divider(solution.end_rows[STEADY, : self.count] * solution.is_lit)

    def settled_course(self, solution: "Solution", parts: Indices) -> Steps:
        dark = self._divider(np.zeros(len(parts)), parts)
        return solution.dark_then(dark, self.settled(solution)[parts])

    def threshold(self, solution: "Solution") -> Floats:
        return np.full(self.count, self._threshold_volts)

    def _divider(self, carriers: Floats, parts: Any = slice(None)) -> Floats:
        share = divider_fraction(self.cells.siemens(carriers, parts), self._trimmer_ohms[parts])
        return self.settings.s_units.supply_volts * share

    def _trim(self, camera: Camera) -> None:
        """Set each trimmer as a technician would: to half the supply, with a mid-grey card in."""
        cells, settings, lamps = self.cells, self.settings, self.settings.lamps
        supply = 1.0 if "lamp_level" in settings.effects else lamps.volts / lamps.rated_volts
        lit_siemens = cells.lit_siemens_at(settings.room.trimmed_at_c)
        lux = np.array([camera.plain_card_lux(level, supply) for level in (0.0, 1.0, 0.5)])
        self._plain_carriers = carriers = np.sqrt(lux / REFERENCE_LUX)
        siemens = cells.siemens_for(carriers, lit_siemens, cells.gamma)
        self._trimmer_ohms = self.frame.build.tolerances.trimmer_ohms / siemens[2]
        self._plain_fractions = divider_fraction(siemens[:2], self._trimmer_ohms)

    def _carriers_at(self, volts: float) -> Floats:
        """Infinite if no light brings the divider there, and -1 if a dark cell passes it."""
        cells, fraction = self.cells, volts / self.settings.s_units.supply_volts
        if fraction >= 1:
            return np.full(self.count, np.inf)
        siemens = siemens_for_fraction(fraction, self._trimmer_ohms)
        with np.errstate(all="ignore"):
            inverse = for_arrays(cells.cell, "carriers_for")
            return np.asarray(inverse(siemens, cells.lit_siemens, cells.gamma))


@in_loops
def settle_s_units(
    parts: Table,
    start: Table,
    end: Table,
    count: int,
    dark_s: float,
    lit_s: float,
    lit: bool,
) -> int:
    """Put each relay where it would come to rest. Return STILL, SETTLED or UNSETTLED.

    SETTLED means that the last stage flipped in time for two relays in a row to come to rest.
    """
    manual = parts[KNOBS, at.MANUAL] > 0
    flips = late = 0
    for cell in range(count):
        was_high = start[S + HIGH, cell] > 0
        off, on = parts[S + OFF_LEVEL, cell], parts[S + ON_LEVEL, cell]
        after_dark = is_high(was_high, end[AT_LIGHT, cell], off, on)
        high = is_high(after_dark, end[CARRIERS, cell], off, on)
        late += is_high(after_dark, end[at.EARLY, cell], off, on) != high
        if manual:
            after_dark, high = was_high & (dark_s == 0), lit & (end[SHADE, cell] > 127)
        put_at_rest(parts, start, end, S, cell, high)
        flips += after_dark != high
    if not (flips or have_moved(start, end, S, count)):
        return STILL
    return UNSETTLED if (late and not manual) or lit_s <= parts[KNOBS, at.SETTLING_S] else SETTLED


@in_loops
def flip_s_units(
    law: Cell,
    parts: Table,
    start: Table,
    end: Table,
    cells: Indices,
    dark_s: float,
    span_s: float,
    listed: Table,
) -> int:
    """List the times at which the stages of `cells` flip, and return their count."""
    count, lit, manual = 0, dark_s <= span_s, parts[KNOBS, at.MANUAL] > 0
    dark_s = dark_s if lit else span_s
    for place in range(len(cells)):
        cell = cells[place]
        high, off, on = (
            start[S + HIGH, cell] > 0,
            parts[S + OFF_LEVEL, cell],
            parts[S + ON_LEVEL, cell],
        )
        after_dark = is_high(high, end[AT_LIGHT, cell], off, on)
        at_end = is_high(after_dark, end[CARRIERS, cell], off, on)
        if manual:
            after_dark, at_end = high & (dark_s == 0), lit & (end[SHADE, cell] > 127)
        # First the flip in the dark, if there is one, and then that in the light.
        for part in range(0 + (high == after_dark), 1 + (at_end != after_dark)):
            first, steady, time, latest = start[CARRIERS, cell], 0.0, 0.0, dark_s
            if part:
                first, steady, time, latest = end[AT_LIGHT, cell], end[STEADY, cell], dark_s, span_s
            tau = end[at.LIT_TAU if part else at.DARK_TAU, cell]
            if tau > 0 and not manual:
                delay = law.crossing_time(first, steady, off if high else on, tau)
                time += delay if delay > 0 else 0.0
            count = note(listed, count, time if time < latest else latest, cell, 1.0 - 2 * high)
            high = not high
    return count
