"""A-units: a resistive sum of cords into a threshold stage and a relay.

The pots hang on *sources*: the A-units, then the bias if there is one. With no A layer, each cell
has a source of its own that passes its signal on at once.
"""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mark1.arrays import Floats, Indices, Table
from mark1.machine import rows as at
from mark1.machine.bank import Frame
from mark1.machine.cords import BAND, FIRST_CORD, LEVEL, QUANTUM_VOLTS, TOTAL, Whole, cord_at
from mark1.machine.course import Curves, Steps, columns
from mark1.machine.relays import RelayBank, note, put_at_rest
from mark1.machine.rows import CHANGE, HIGH, OFF_LEVEL, ON, ON_LEVEL, SCRATCH, SUM, TIME, UNIT, A, S
from mark1.machine.s_units import SUnits
from mark1.parts.compiling import in_loops
from mark1.parts.threshold import is_high

if TYPE_CHECKING:
    from mark1.machine.solution import Solution

OUT_OF_REACH = 2**52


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
        self.cords = build.cords_of((self.cord_volts / QUANTUM_VOLTS).astype(np.int64))
        self.parts[ON_LEVEL] = self._thresholds + band / 2
        self.parts[OFF_LEVEL] = self._thresholds - band / 2

    def load(self, rows: Table) -> None:
        super().load(rows)
        live = self.cord_volts * rows[S + ON, self.frame.build.cord_cells]
        rows[SUM, : self.count] = np.bincount(self.frame.build.cord_units, live, self.count)

    def cells_of(self, units: Indices) -> Indices:
        """The cells that have a cord to any of `units`."""
        cords = self.frame.build.plugboard.take(units, axis=0, mode="clip")
        signs: NDArray[np.int8] = np.bitwise_or.reduce(cords)
        return signs.nonzero()[0]

    def graded(self, carriers: Floats, closed: Floats) -> Floats:
        """What the sources of a graded machine give at these carrier levels: ... x sources."""
        signals = np.ones((*carriers.shape[:-1], self.count))
        signals[..., : len(self._plugged)] = self.s_units.graded(carriers) * self._plugged
        return np.asarray(signals * closed)

    def levels_at(self, solution: "Solution", times: Floats) -> Floats:
        """The same at `times` in a solved stretch."""
        return self.graded(self.s_units.cells.carriers_at(solution, times), self.on(solution))

    def level(self, solution: "Solution") -> Floats:
        return solution.end_rows[at.SIGNAL if self.is_graded else A + ON, : self.count]

    def level_course(self, solution: "Solution", parts: Indices) -> Curves:
        if not self.is_graded:
            return self.on_course(solution, parts).curves(solution.span_s)
        times, carriers = self.s_units.cells.carriers_course(solution)
        return Curves(times, self.graded(carriers, self.on(solution))[:, parts])

    def threshold(self, solution: "Solution") -> Floats:
        return self._thresholds

    def held_off(self, solution: "Solution") -> Floats:
        response = solution.stretch.held_on
        return np.zeros(self.count) if response is None else 1.0 - self.frame.build.fitted[response]

    def noise(self, solution: "Solution") -> Floats:
        first = solution.stretch.noise_at
        return self.frame.build.tolerances.a_noise_volts[first : first + self.count]

    def volts(self, solution: "Solution") -> Floats:
        return np.asarray(solution.end_rows[SUM, : self.count] + self.noise(solution))

    def volts_course(self, solution: "Solution", parts: Indices) -> Steps:
        build, edges = self.frame.build, solution.switchings[S + ON]
        column = columns(parts, self.count)[build.cord_units]
        own = column >= 0
        volts = np.zeros((self.s_units.count, len(parts)))
        volts[build.cord_cells[own], column[own]] = self.cord_volts[own]
        steps = volts[edges[:, UNIT].astype(np.intp)] * edges[:, CHANGE, None]
        first, noise = solution.start_rows[SUM, parts], self.noise(solution)[parts]
        # Cords that change at one instant make one step.
        last_of_instant = np.diff(edges[:, TIME], append=np.inf) > 0
        sums = np.vstack([first, steps]).cumsum(axis=0)[np.append(True, last_of_instant)]
        rows, which = np.nonzero(np.diff(sums, axis=0))
        times = edges[last_of_instant, TIME][rows]
        return Steps(first + noise, times, which, sums[rows + 1, which] + noise[which])


@in_loops
def settle_a_units(
    parts: Table, start: Table, end: Table, noise: Floats, noise_at: int, count: int
) -> int:
    """Put each relay where it would come to rest if its sum had gone straight to SUM.

    Return how many sums lie inside their bands. SCRATCH marks those.
    """
    doubtful = 0
    for unit in range(count):
        volts = end[SUM, unit] + noise[noise_at + unit]
        off, on = parts[A + OFF_LEVEL, unit], parts[A + ON_LEVEL, unit]
        put_at_rest(parts, start, end, A, unit, is_high(start[A + HIGH, unit] > 0, volts, off, on))
        end[SCRATCH, unit] = in_band = (volts > off) & (volts <= on)
        doubtful += in_band
    return doubtful


@in_loops
def flip_a_units(
    parts: Table,
    cords: Whole,
    noise: Floats,
    noise_at: int,
    start: Table,
    end: Table,
    units: Indices,
    listed: Table,
    edge: int,
    count: int,
) -> int:
    """Add the flips of the stages of `units` to the list, and return its new count.

    `listed[edge:count]` are the switchings of their S relays, in the order of time.
    """
    # Here TOTAL is the sum less the level that would flip the stage, so a flip changes its sign.
    # Units that may have flipped are queued behind the list, as a branch would be slow.
    for unit in range(min(cords.shape[1], end.shape[1])):
        cords[TOTAL, unit] = OUT_OF_REACH
    last_edge, queued, time = count, count, 0.0
    for place in range(len(units)):
        unit = units[place]
        offset = start[SUM, unit] + noise[noise_at + unit]
        off = quanta_above(parts[A + OFF_LEVEL, unit] - offset)
        on = quanta_above(parts[A + ON_LEVEL, unit] - offset)
        high = start[A + HIGH, unit] > 0
        cords[LEVEL, unit], cords[BAND, unit] = (off, on - off) if high else (on, off - on)
        cords[TOTAL, unit], end[SCRATCH, unit] = -cords[LEVEL, unit], high
        listed[queued, UNIT] = unit
        queued += (cords[TOTAL, unit] >= 0) != high
    for index in range(edge, last_edge + 1):
        # Cords that change at one instant all count before any stage responds.
        if index == last_edge or listed[index, TIME] > time:
            for place in range(count, queued):
                unit = int(listed[place, UNIT])
                high, band = cords[TOTAL, unit] >= 0, cords[BAND, unit]
                if high != end[SCRATCH, unit]:
                    cords[TOTAL, unit] -= band
                    cords[LEVEL, unit] += band
                    cords[BAND, unit], end[SCRATCH, unit] = -band, high
                    count = note(listed, count, time, unit, 2.0 * high - 1)
            queued = count
        if index < last_edge:
            time, change = listed[index, TIME], int(listed[index, CHANGE])
            cell = int(listed[index, UNIT])
            for cord in range(cords[FIRST_CORD, cell], cords[FIRST_CORD, cell + 1]):
                unit, quanta = cord_at(cords, cord)
                before, listed[queued, UNIT] = cords[TOTAL, unit], unit
                cords[TOTAL, unit] = after = before + change * quanta
                queued += before ^ after < 0
    for place in range(len(units)):
        unit = units[place]
        added = cords[TOTAL, unit] + cords[LEVEL, unit]
        end[SUM, unit] = start[SUM, unit] + QUANTUM_VOLTS * added
    return count


@in_loops
def quanta_above(volts: float) -> int:
    """The fewest quanta that are above `volts`, which may be infinite."""
    return int(np.floor(min(max(volts / QUANTUM_VOLTS, -OUT_OF_REACH), OUT_OF_REACH))) + 1
