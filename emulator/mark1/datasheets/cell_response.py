"""What the CdS cell's law gives for a user's readings, and how far a real cell strays from it."""

import functools
from collections.abc import Mapping

import numpy as np

from mark1.arrays import Floats
from mark1.datasheets.readings import Readings
from mark1.parts import Cell
from mark1.parts.cell import REFERENCE_LUX
from mark1.parts.compiling import compiled
from mark1.parts.device import Device

# In log resistance: how far the law misses oscilloscope records of one cell, fitted to its fall.
RISE_ERROR, FALL_ERROR = 0.15, 0.02
# Assumed: a real cell's line against light bends by this, times the square of decades from 10 lx.
BEND = 0.03
TIMES = ("rise_tau_s", "fall_tau_s", "rise_trap_fraction", "fall_trap_fraction")


class Response:
    """The law's resistance at some `rows` of one file."""

    def __init__(self, file: Readings, rows: slice = slice(None)) -> None:
        self.file, self.rows = file, rows
        self.lux, self.measured_ohms = file.lux[rows], file.ohms[rows]
        # Following a long recording is most of a fit's work, and only the times bear on it.
        self._carriers = functools.lru_cache(6)(self._followed)

    def ohms(self, values: Mapping[str, float], late: float) -> Floats:
        """A logged light changes the share `late` of the way through its gap."""
        return _ohms(values, self._carriers(late, *(values[key] for key in TIMES)))

    def _followed(self, late: float, *timing: float) -> Floats:
        light, times = self.file.light, self.file.times
        if light is None or times is None:
            return np.sqrt(self.lux / REFERENCE_LUX)
        cell = Cell.model_construct(None, **dict(zip(TIMES, timing, strict=True)))
        steady = np.sqrt(np.append(light.before, light.lux) / REFERENCE_LUX)
        changes = light.earliest + late * (light.latest - light.earliest)
        levels = np.empty(len(self.lux))
        run = compiled(follow, Device(cell), trusting=True)
        run(np.ascontiguousarray(times[self.rows], float), changes, steady, levels)
        return levels


def law_errors(values: Mapping[str, float], lux: Floats, ohms: Floats) -> tuple[Floats, Floats]:
    """Smooth errors in log resistance that more rows do not average away: rows x shapes.

    Each shape is one standard deviation. The first array is for the line against light. The second
    is for a moving cell: bumps along its course, which fade out as it settles, and a slow tail.
    """
    decades = np.log10(np.where(lux > 0, lux, REFERENCE_LUX) / REFERENCE_LUX)
    to_go = np.log(ohms / steady_ohms(values, lux))
    course = np.log(np.expm1(np.clip(np.abs(to_go), 0.003, 15)))
    centres = np.arange(course.min(), course.max() + 0.7, 0.7)
    bumps = np.exp(-((course[:, None] - centres) ** 2))
    bumps /= np.linalg.norm(bumps, axis=1, keepdims=True)
    sizes = np.clip(to_go, 0, RISE_ERROR), np.clip(-to_go, 0, FALL_ERROR)
    # The law's rise ends as exp(-2 t / tau). A real one ends nearer to 1 / t.
    tail = np.zeros_like(to_go)
    tail[to_go > 1e-12] = RISE_ERROR / np.maximum(1, -np.log(to_go[to_go > 1e-12]) / 4)
    moving = np.column_stack([tail, *(size[:, None] * bumps for size in sizes)])
    return BEND * decades[:, None] ** 2, moving


def steady_ohms(values: Mapping[str, float], lux: Floats) -> Floats:
    return _ohms(values, np.sqrt(lux / REFERENCE_LUX))


def _ohms(values: Mapping[str, float], carriers: Floats) -> Floats:
    cell = Cell.model_construct(None, **values)
    lit, gamma = np.array(max(cell.lit_siemens(), 1e-15)), np.array(cell.gamma)
    return 1 / cell.siemens(carriers, lit, gamma)


def follow(cell: Cell, times: Floats, changes: Floats, steady: Floats, levels: Floats) -> None:
    """Fill in the carrier `levels` at `times`. `steady` has the first light's, then each change's.

    As in the machine, a fall is as slow as the light that it began in makes it.
    """
    level = light = last_lit = steady[0]
    passed, since, tau = 0, 0.0, 1.0
    for row in range(len(times)):
        while passed < len(changes) and changes[passed] < times[row]:
            level = cell.carriers(level, light, changes[passed] - since, tau)
            last_lit = cell.falls_from(last_lit, light, level)
            since, light = changes[passed], steady[passed + 1]
            tau = cell.fall_tau_s * cell.slowing(False, max(light, last_lit))
            if light > level:
                tau = cell.rise_tau_s * cell.slowing(True, light)
            passed += 1
        levels[row] = cell.carriers(level, light, times[row] - since, tau)
