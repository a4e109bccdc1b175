"""A cadmium-sulphide cell.

Light frees carriers, which recombine in pairs: du/dt = (s^2 - u^2) / tau, with s = sqrt(E / 10 lx).
So a cell is slower in dim light, and fades in the dark as a power law.
"""

import math
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from mark1.devices.compiling import law

Value = TypeVar("Value", float, NDArray[np.float64])

REFERENCE_LUX = 10.0
REFERENCE_C = 25.0
# Beyond this, tanh is 1 to the last bit.
_SETTLED = 19.0


@law
def cell_carriers(start: float, steady: float, time: float, tau: float) -> float:
    """The carrier level u, `time` after it was `start`, in light that would hold it at `steady`."""
    if steady * time >= _SETTLED * tau or start == steady:
        return steady
    progress = time / tau
    if steady > 0 and steady * progress > 1e-5:
        remaining = math.exp(-2 * steady * progress)
        progress = (1 - remaining) / ((1 + remaining) * steady)
    return (start + steady * steady * progress) / (1 + start * progress)


@law
def cell_crossing_time(start: float, steady: float, level: float, tau: float) -> float:
    """When `cell_carriers` reaches `level`, which lies between `start` and `steady`."""
    if tau == 0 or level == start:
        return 0.0
    if level == steady:
        return math.inf
    progress = (level - start) / (steady * steady - level * start)
    if steady * progress > 1e-5:
        ratio = (steady + level) * (steady - start) / ((steady - level) * (steady + start))
        progress = math.log(ratio) / (2 * steady)
    return tau * progress


@law
def cell_siemens(carriers: Value, lit_siemens: Value, dark_siemens: float, gamma: Value) -> Value:
    """Conductance. `lit_siemens` is what 10 lx adds to the dark conductance."""
    return dark_siemens + lit_siemens * carriers ** (2 * gamma)  # type: ignore[no-any-return]


@law
def carriers_for_siemens(
    siemens: Value, lit_siemens: Value, dark_siemens: float, gamma: Value
) -> Value:
    """The inverse of `cell_siemens`, for conductances above the dark one."""
    return ((siemens - dark_siemens) / lit_siemens) ** (0.5 / gamma)  # type: ignore[no-any-return]


def lit_siemens(at_10_lx_ohms: float, dark_ohms: float) -> float:
    return 1 / at_10_lx_ohms - 1 / dark_ohms


def temperature_factor(temperature_c: float, resistance_per_c: float) -> float:
    """What multiplies the light-dependent conductance."""
    return math.exp(-resistance_per_c * (temperature_c - REFERENCE_C))


def dulling(history_ratio: float, gamma: float) -> float:
    """The share of its light that a fully light-adapted cell no longer responds to."""
    return 1 - math.pow(history_ratio, -1 / gamma)
