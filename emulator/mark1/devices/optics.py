"""From the lamps to the light on a cell."""

import math

import numpy as np
from numpy.typing import NDArray

from mark1.devices.compiling import in_loops, law


@law
def lamp_output(supply_ratio: float, exponent: float) -> float:
    """A tungsten lamp's light over its rated light, at `supply_ratio` of its rated voltage."""
    return math.pow(supply_ratio, exponent)


def image_lux(card_lux: float, transmission: float, f_number: float, magnification: float) -> float:
    """Light on the axis from a perfectly white, matt card: the camera equation."""
    return card_lux * transmission / (4 * f_number**2 * (1 + magnification) ** 2)


def falloff(shape: tuple[int, int], corner_angle_deg: float) -> NDArray[np.float64]:
    """The cos^4 law at the centre of each cell."""
    rows, columns = shape
    down, across = np.indices(shape)
    radius = np.hypot(2 * down + 1 - rows, 2 * across + 1 - columns) / math.hypot(rows, columns)
    tangent = radius * math.tan(math.radians(corner_angle_deg))
    return np.asarray(1 / (1 + tangent**2) ** 2)


@in_loops
def _blurred_ramp(x: float, blur: float) -> float:
    """max(x, 0), convolved with a Gaussian."""
    if abs(x) >= 8 * blur:
        return max(x, 0.0)
    z = x / (blur * math.sqrt(2))
    return x * (1 + math.erf(z)) / 2 + blur * math.exp(-z * z) / math.sqrt(2 * math.pi)


@law
def spill(distance: float, blur: float) -> float:
    """The share of one square of the card that falls on a cell `distance` cells from its image.

    It holds along one axis: a square, a cell and a Gaussian, convolved.
    """
    outer = _blurred_ramp(distance + 1, blur) + _blurred_ramp(distance - 1, blur)
    return outer - 2 * _blurred_ramp(distance, blur)
