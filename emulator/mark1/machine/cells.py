"""The retina of cadmium-sulphide cells."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from mark1.arrays import Floats, Indices, State, Table
from mark1.devices import cds_cell
from mark1.devices.cds_cell import REFERENCE_LUX, cell_carriers, cell_siemens
from mark1.devices.compiling import in_loops
from mark1.machine import rows as at
from mark1.machine.bank import Bank, Frame
from mark1.machine.course import Curves, Steps
from mark1.machine.rows import (
    AT_LIGHT,
    CARRIERS,
    EARLY,
    FALL_TAU,
    HISTORY,
    LUX,
    RISE_TAU,
    STEADY,
    Moment,
)

if TYPE_CHECKING:
    from mark1.machine.solution import Solution


class Cells(Bank):
    """A cell's state is its carrier level, and its light history, which runs from 0 to 1."""

    def __init__(self, frame: Frame) -> None:
        super().__init__(frame)
        cells, drawn = frame.settings.cells, frame.build.tolerances
        self.count = frame.settings.cell_count
        frame.parts[RISE_TAU, : self.count] = cells.rise_tau_s * drawn.cell_lag
        frame.parts[FALL_TAU, : self.count] = cells.fall_tau_s * drawn.cell_lag
        frame.knobs[at.DULLING] = cds_cell.dulling(cells.history_ratio, cells.gamma)
        frame.knobs[at.HISTORY_TAU] = cells.history_tau_s
        self.gamma, self.dark_siemens = cells.gamma * drawn.cell_gamma, 1 / cells.dark_ohms
        self.alive = ~frame.saved["cells.dead"]
        self.lit_siemens = self.lit_siemens_at(frame.settings.room.temperature_c) * self.alive

    def load(self, rows: Table) -> None:
        rows[CARRIERS, : self.count] = self.frame.saved["cells.carriers"]
        rows[HISTORY, : self.count] = self.frame.saved["cells.history"]

    def save(self, moment: Moment) -> State:
        carriers, history = moment[0][[CARRIERS, HISTORY], : self.count]
        return {"cells.carriers": carriers, "cells.history": history}

    def lit_siemens_at(self, temperature_c: float) -> Floats:
        cells, drawn = self.settings.cells, self.frame.build.tolerances
        at_25_c = cds_cell.lit_siemens(cells.at_10_lx_ohms, cells.dark_ohms) / drawn.cell_ohms
        return at_25_c * cds_cell.temperature_factor(temperature_c, cells.resistance_per_c)

    def siemens(self, carriers: Floats, parts: Any = slice(None)) -> Floats:
        """The conductances of `parts` at these carrier levels; cells run along the last axis."""
        own = self.lit_siemens[parts], self.dark_siemens, self.gamma[parts]
        return self.laws(cell_siemens)(carriers, *own)

    def carriers(self, solution: "Solution") -> Floats:
        return solution.end_rows[CARRIERS, : self.count]

    def carriers_at(self, solution: "Solution", times: Floats, parts: Any = None) -> Floats:
        """Times x parts, which by default are all."""
        cells = np.arange(self.count) if parts is None else parts
        levels = np.empty((len(times), len(cells)))
        dark_s = solution.dark_s if solution.is_lit else math.inf
        rows = solution.start_rows, solution.end_rows
        self.laws.compiled(sample)(self.frame.parts, *rows, cells, dark_s, times, levels)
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
def lit_carriers(start: float, steady: float, time: float, rise: float, fall: float) -> float:
    return cell_carriers(start, steady, time, rise if steady > start else fall)


@in_loops
def meet_light(knobs: Floats, start: Table, end: Table, count: int, dark_s: float) -> None:
    """Fill in STEADY. History changes over hours, so it is held for as long as the light is."""
    dulling, rested = knobs[at.DULLING], math.exp(-dark_s / knobs[at.HISTORY_TAU])
    for cell in range(count):
        light = end[LUX, cell] * (1 / REFERENCE_LUX)
        end[STEADY, cell] = math.sqrt(light * (1 - dulling * (start[HISTORY, cell] * rested)))


@in_loops
def advance_cells(
    parts: Table,
    knobs: Floats,
    start: Table,
    end: Table,
    count: int,
    dark_s: float,
    lit_s: float,
    lit: bool,
) -> None:
    """Take every cell through the dark and then the light. EARLY is SETTLING_S before the end."""
    rested = math.exp(-dark_s / knobs[at.HISTORY_TAU])
    adapted = -math.expm1(-lit_s / knobs[at.HISTORY_TAU])
    fades = dark_s > 0 or not lit
    for cell in range(count):
        level, history = start[CARRIERS, cell], start[HISTORY, cell] * rested
        if fades:
            level = cell_carriers(level, 0.0, dark_s, parts[FALL_TAU, cell])
        end[AT_LIGHT, cell] = end[CARRIERS, cell] = level
        light = end[LUX, cell] * (1 / REFERENCE_LUX)
        end[HISTORY, cell] = history + adapted * ((light if light < 1 else 1.0) - history)
    early_s = lit_s - knobs[at.SETTLING_S]
    for cell in range(count if lit else 0):
        end[EARLY, cell] = first = end[AT_LIGHT, cell]
        steady, rise, fall = end[STEADY, cell], parts[RISE_TAU, cell], parts[FALL_TAU, cell]
        if early_s >= 0:
            end[EARLY, cell] = lit_carriers(first, steady, early_s, rise, fall)
        end[CARRIERS, cell] = lit_carriers(first, steady, lit_s, rise, fall)


def sample(
    parts: Table,
    start: Table,
    end: Table,
    cells: Indices,
    dark_s: float,
    times: Floats,
    levels: Floats,
) -> None:
    for row in range(len(times)):
        for column in range(len(cells)):
            cell, time = cells[column], times[row]
            first, steady = start[CARRIERS, cell], 0.0
            if time >= dark_s:
                first, steady, time = end[AT_LIGHT, cell], end[STEADY, cell], time - dark_s
            rise, fall = parts[RISE_TAU, cell], parts[FALL_TAU, cell]
            levels[row, column] = lit_carriers(first, steady, time, rise, fall)
