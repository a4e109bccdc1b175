"""The retina of cadmium-sulphide cells."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from mark1.arrays import Floats, Indices, State, Table
from mark1.machine import rows as at
from mark1.machine.bank import Bank, Frame
from mark1.machine.course import Curves, Steps
from mark1.machine.rows import (
    AT_LIGHT,
    CARRIERS,
    DARK_TAU,
    EARLY,
    FALL_TAU,
    HISTORY,
    KNOBS,
    LAST_LIT,
    LIT_TAU,
    LUX,
    RISE_TAU,
    STEADY,
    Moment,
)
from mark1.parts import Cell
from mark1.parts.cell import REFERENCE_LUX
from mark1.parts.compiling import compiled, for_arrays, in_loops

if TYPE_CHECKING:
    from mark1.machine.solution import Solution

SAVED = {"cells.carriers": CARRIERS, "cells.history": HISTORY, "cells.last_lit": LAST_LIT}


class Cells(Bank):
    """A cell's state is its carrier level, its latest light, and its history, from 0 to 1."""

    def __init__(self, frame: Frame) -> None:
        super().__init__(frame)
        cells, drawn = frame.settings.cells, frame.build.tolerances
        self.count, self.cell = frame.settings.cell_count, self.device(cells)
        self.siemens_for = for_arrays(self.cell, "siemens")
        frame.parts[RISE_TAU, : self.count] = cells.rise_tau_s * drawn.cell_lag
        frame.parts[FALL_TAU, : self.count] = cells.fall_tau_s * drawn.cell_lag
        frame.knobs[at.DULLING] = cells.dulling()
        self.gamma = cells.gamma * drawn.cell_gamma
        self.alive = ~frame.saved["cells.dead"]
        self.lit_siemens = self.lit_siemens_at(frame.settings.room.temperature_c) * self.alive

    def load(self, rows: Table) -> None:
        for name, row in SAVED.items():
            rows[row, : self.count] = self.frame.saved[name]

    def save(self, moment: Moment) -> State:
        return dict(zip(SAVED, moment[0][[*SAVED.values()], : self.count], strict=True))

    def lit_siemens_at(self, temperature_c: float) -> Floats:
        cells, drawn = self.settings.cells, self.frame.build.tolerances
        return cells.lit_siemens() / drawn.cell_ohms * cells.temperature_factor(temperature_c)

    def siemens(self, carriers: Floats, parts: Any = slice(None)) -> Floats:
        """The conductances of `parts` at these carrier levels; cells run along the last axis."""
        return np.asarray(self.siemens_for(carriers, self.lit_siemens[parts], self.gamma[parts]))

    def carriers(self, solution: "Solution") -> Floats:
        return solution.end_rows[CARRIERS, : self.count]

    def carriers_at(self, solution: "Solution", times: Floats, parts: Any = None) -> Floats:
        """Times x parts, which by default are all."""
        cells = np.arange(self.count) if parts is None else np.ascontiguousarray(parts, np.intp)
        levels = np.empty((len(times), len(cells)))
        dark_s = solution.dark_s if solution.is_lit else math.inf
        rows = solution.start_rows, solution.end_rows
        compiled(sample, self.cell, trusting=True)(
            *rows, cells, dark_s, np.ascontiguousarray(times, float), levels
        )
        return levels

    def carriers_course(self, solution: "Solution", parts: Any = None) -> Curves:
        times = solution.light_times
        # A cell with no lag jumps as the card comes, so the dark part ends just before that.
        asked = np.where(np.diff(times, append=np.inf) > 0, times, np.nextafter(times, 0))
        return Curves(times, self.carriers_at(solution, asked, parts))

    def lux(self, solution: "Solution") -> Floats:
        return solution.end_rows[LUX, : self.count] if solution.is_lit else np.zeros(self.count)

    def lux_course(self, solution: "Solution", parts: Indices) -> Steps:
        return solution.dark_then(np.zeros(len(parts)), self.lux(solution)[parts])

    def ohms(self, solution: "Solution") -> Floats:
        return 1 / self.siemens(self.carriers(solution))

    def ohms_course(self, solution: "Solution", parts: Indices) -> Curves:
        times, carriers = self.carriers_course(solution, parts)
        return Curves(times, 1 / self.siemens(carriers, parts))


@in_loops
def carriers_after(cell: Cell, start: float, steady: float, time: float, tau: float) -> float:
    return cell.carriers(start, steady, time, tau) if tau > 0 else steady


@in_loops
def advance_cells(
    cell: Cell,
    parts: Table,
    start: Table,
    end: Table,
    count: int,
    dark_s: float,
    lit_s: float,
    lit: bool,
    is_new_light: bool,
) -> None:
    """Take every cell through the dark and then the light. EARLY is SETTLING_S before the end.

    A fall is as slow as the light that it began in makes it. History changes over hours, so
    what it takes from STEADY is held for as long as the light is.
    """
    rested = math.exp(-dark_s / cell.history_tau_s)
    adapted = -math.expm1(-lit_s / cell.history_tau_s)
    fades, early_s = dark_s > 0 or not lit, max(lit_s - parts[KNOBS, at.SETTLING_S], 0.0)
    dulling, lagging = parts[KNOBS, at.DULLING], 0
    for n in range(count):
        level, before, history = start[CARRIERS, n], start[LAST_LIT, n], start[HISTORY, n] * rested
        light = end[LUX, n] * (1 / REFERENCE_LUX)
        steady = (
            math.sqrt(light * (1 - dulling * history)) if is_new_light else lit * start[STEADY, n]
        )
        dark_tau = parts[FALL_TAU, n] * cell.slowing(False, before)
        first = carriers_after(cell, level, 0.0, dark_s, dark_tau) if fades else level
        rise = parts[RISE_TAU, n] * cell.slowing(True, steady)
        fall = parts[FALL_TAU, n] * cell.slowing(False, steady if steady > before else before)
        tau = (rise if steady > first else fall) if is_new_light else start[LIT_TAU, n]
        end[HISTORY, n] = history + adapted * ((light if light < 1 else 1.0) - history)
        end[STEADY, n], end[AT_LIGHT, n] = steady, first
        end[DARK_TAU, n], end[LIT_TAU, n] = dark_tau, tau
        end[LAST_LIT, n] = steady if lit_s > 0 else before
        end[EARLY, n] = end[CARRIERS, n] = steady if lit else first
        lagging += not cell.has_settled(first, steady, early_s, tau)
    for n in range(count if lit and lagging else 0):
        first, steady, tau = end[AT_LIGHT, n], end[STEADY, n], end[LIT_TAU, n]
        if early_s > 0:
            end[EARLY, n] = carriers_after(cell, first, steady, early_s, tau)
        end[CARRIERS, n] = level = carriers_after(cell, first, steady, lit_s, tau)
        if lit_s > 0:
            end[LAST_LIT, n] = cell.falls_from(start[LAST_LIT, n], steady, level)


def sample(
    cell: Cell,
    start: Table,
    end: Table,
    cells: Indices,
    dark_s: float,
    times: Floats,
    levels: Table,
) -> None:
    for row in range(len(times)):
        for column in range(len(cells)):
            n, time = cells[column], times[row]
            first, steady, tau = start[CARRIERS, n], 0.0, end[DARK_TAU, n]
            if time >= dark_s:
                first, steady, tau = end[AT_LIGHT, n], end[STEADY, n], end[LIT_TAU, n]
                time -= dark_s
            levels[row, column] = carriers_after(cell, first, steady, time, tau)
