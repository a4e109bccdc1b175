"""A-units: a resistive sum of cords into a threshold stage and a relay.

The pots hang on *sources*: the A-units, then the bias if there is one. With no A layer, each cell
has a source of its own that passes its signal on at once.
"""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mark1.arrays import Floats, Indices
from mark1.devices.compiling import in_loops
from mark1.devices.threshold import is_high
from mark1.machine import rows as at
from mark1.machine.bank import Frame
from mark1.machine.course import Curves, Steps, columns
from mark1.machine.relays import RelayBank, note
from mark1.machine.rows import CHANGE, COIL, HIGH, OFF_LEVEL, ON, ON_LEVEL, SUM, TIME, UNIT, A, S
from mark1.machine.s_units import SUnits

if TYPE_CHECKING:
    from mark1.machine.solution import Solution

Cords = NDArray[np.uint32]
# Cord voltages are multiples of this, so sums are exact and do not depend on the order of arrival.
QUANTUM_VOLTS = 2.0**-30


class AUnits(RelayBank):
    """`cord_volts` is what each cord adds to its unit's sum while its S relay is closed."""

    ROW, NAME = A, "a_units"

    def __init__(self, frame: Frame, s_units: SUnits) -> None:
        super().__init__(frame)
        build, stage, room = frame.build, frame.settings.a_units, frame.settings.room
        units, drawn = build.cord_units, build.tolerances
        self.s_units, self._plugged = s_units, ~frame.saved["a_units.pulled"]
        self.fit_relays(frame.settings.source_count, stage, drawn.a_coil_henries)
        frame.knobs[at.GRADED] = self.is_graded = frame.settings.controls.signals == "graded"
        self._thresholds, band = np.full(self.count, -np.inf), 0.0
        self.cord_volts = 1.0 * self._plugged
        if stage.count:
            siemens = self._plugged / (stage.cord_ohms * drawn.cord_ohms)
            node = 1 / stage.load_ohms + np.bincount(units, siemens, self.count)
            volts = stage.supply_volts * build.cord_signs * siemens / node[units]
            self.cord_volts = np.rint(volts / QUANTUM_VOLTS) * QUANTUM_VOLTS
            fan_in = np.bincount(units, minlength=stage.count)
            one_cord = stage.supply_volts / (stage.cord_ohms / stage.load_ohms + fan_in)
            threshold = (stage.threshold_cords - 0.5) * one_cord
            threshold += stage.threshold_volts_per_c * (room.temperature_c - room.trimmed_at_c)
            self._thresholds[: stage.count] = threshold + drawn.a_threshold_volts
            band = stage.hysteresis_volts
        elif not self.is_graded:
            self._thresholds[: len(units)] = 0.5
        self.parts[ON_LEVEL] = self._thresholds + band / 2
        self.parts[OFF_LEVEL] = self._thresholds - band / 2

    def load(self, rows: Floats) -> None:
        super().load(rows)
        live = self.cord_volts * rows[S + ON, self.frame.build.cord_cells]
        rows[SUM, : self.count] = np.bincount(self.frame.build.cord_units, live, self.count)

    def cells_of(self, units: Indices) -> Indices:
        """The cells that have a cord to any of `units`."""
        plugboard = self.frame.build.plugboard
        return np.flatnonzero(plugboard[units[units < len(plugboard)]].any(axis=0))

    def graded(self, carriers: Floats, closed: Floats) -> Floats:
        """What the sources of a graded machine give at these carrier levels: ... x sources."""
        signals = np.ones((*carriers.shape[:-1], self.count))
        signals[..., : len(self._plugged)] = self.s_units.graded(carriers) * self._plugged
        return np.asarray(signals * closed)

    def level(self, solution: "Solution") -> Floats:
        return solution.end.rows[at.SIGNAL if self.is_graded else A + ON, : self.count]

    def level_course(self, solution: "Solution", parts: Indices) -> Curves:
        if not self.is_graded:
            return self.on_course(solution, parts).curves(solution.span_s)
        times, carriers = self.s_units.cells.carriers_course(solution)
        return Curves(times, self.graded(carriers, self.on(solution))[:, parts])

    def threshold(self, solution: "Solution") -> Floats:
        return self._thresholds

    def noise(self, solution: "Solution") -> Floats:
        first = solution.stretch.noise_at
        return self.frame.build.tolerances.a_noise_volts[first : first + self.count]

    def volts(self, solution: "Solution") -> Floats:
        return np.asarray(solution.end.rows[SUM, : self.count] + self.noise(solution))

    def volts_course(self, solution: "Solution", parts: Indices) -> Steps:
        build, edges = self.frame.build, solution.switchings[S + ON]
        column = columns(parts, self.count)[build.cord_units]
        own = column >= 0
        volts = np.zeros((self.s_units.count, len(parts)))
        volts[build.cord_cells[own], column[own]] = self.cord_volts[own]
        steps = volts[edges[:, UNIT].astype(np.intp)] * edges[:, CHANGE, None]
        first, noise = solution.start.rows[SUM, parts], self.noise(solution)[parts]
        # Cords that change at one instant make one step.
        last_of_instant = np.diff(edges[:, TIME], append=np.inf) > 0
        sums = np.vstack([first, steps]).cumsum(axis=0)[np.append(True, last_of_instant)]
        rows, which = np.nonzero(np.diff(sums, axis=0))
        times = edges[last_of_instant, TIME][rows]
        return Steps(first + noise, times, which, sums[rows + 1, which] + noise[which])


@in_loops
def sum_cords(
    first_cord: Cords, cord_units: Cords, cord_volts: Floats, end: Floats, count: int
) -> None:
    """Fill in SUM from the S relays that are closed."""
    for unit in range(count):
        end[SUM, unit] = 0.0
    for cell in range(len(first_cord) - 1):
        if end[S + ON, cell]:
            for cord in range(first_cord[cell], first_cord[cell + 1]):
                end[SUM, cord_units[cord]] += cord_volts[cord]


@in_loops
def settle_a_units(
    parts: Floats, start: Floats, end: Floats, noise: Floats, noise_at: int, count: int
) -> tuple[int, int]:
    """Put each relay where it would come to rest if its sum had gone straight to SUM.

    Return how many that moves, and how many sums lie inside their bands. SCRATCH marks those.
    """
    moving = doubtful = 0
    for unit in range(count):
        volts = end[SUM, unit] + noise[np.uint64(noise_at + unit)]
        off, on = parts[A + OFF_LEVEL, unit], parts[A + ON_LEVEL, unit]
        was_high, was_on = start[A + HIGH, unit], start[A + ON, unit]
        high = 1.0 * is_high(was_high > 0, volts, off, on)
        contact = was_on if parts[A + at.STUCK, unit] else high
        in_band = (volts > off) & (volts <= on)
        end[A + HIGH, unit] = end[A + COIL, unit] = high
        end[A + ON, unit], end[at.SCRATCH, unit] = contact, in_band
        moving += (was_high != high) | (start[A + COIL, unit] != high) | (was_on != contact)
        doubtful += in_band
    return moving, doubtful


@in_loops
def flip_a_units(
    parts: Floats,
    first_cord: Cords,
    cord_units: Cords,
    cord_volts: Floats,
    noise: Floats,
    noise_at: int,
    start: Floats,
    end: Floats,
    units: Indices,
    listed: Floats,
    edge: int,
    count: int,
) -> int:
    """Add the flips of the stages of `units` to the list, and return its new count.

    `listed[edge:count]` are the switchings of their S relays, in the order of time.
    """
    # SCRATCH is the sum so far. MORE_SCRATCH is the stage, or 2 for a unit that is left out.
    for unit in range(end.shape[1]):
        end[at.SCRATCH, unit], end[at.MORE_SCRATCH, unit] = start[SUM, unit], 2.0
    for place in range(len(units)):
        unit = np.uint32(units[place])
        end[at.MORE_SCRATCH, unit] = start[A + HIGH, unit]
    last_edge, time, group = count, 0.0, edge
    # Every unit responds at the start, as its noise may be new. Later, only those that cords reach.
    for index in range(edge - 1, last_edge):
        first, last = 0, len(units)
        if index >= edge:
            cell = np.uint32(listed[index, UNIT])
            first, last, time = (
                int(first_cord[cell]),
                int(first_cord[cell + 1]),
                listed[index, TIME],
            )
        # Cords that change at one instant all count before any stage responds.
        while group < last_edge and listed[group, TIME] == time:
            cell, change = np.uint32(listed[group, UNIT]), listed[group, CHANGE]
            for cord in range(first_cord[cell], first_cord[cell + 1]):
                end[at.SCRATCH, cord_units[cord]] += change * cord_volts[cord]
            group += 1
        for place in range(first, last):
            unit = cord_units[np.uint32(place)] if index >= edge else np.uint32(units[place])
            high = end[at.MORE_SCRATCH, unit]
            volts = end[at.SCRATCH, unit] + noise[np.uint64(noise_at + unit)]
            off, on = parts[A + OFF_LEVEL, unit], parts[A + ON_LEVEL, unit]
            if is_high(high > 0, volts, off, on) + high == 1:
                count = note(listed, count, time, unit, 1 - 2 * high)
                end[at.MORE_SCRATCH, unit] = 1 - high
    for place in range(len(units)):
        unit = np.uint32(units[place])
        end[SUM, unit] = end[at.SCRATCH, unit]
    return count
