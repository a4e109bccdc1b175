"""A summing bus and the amplifier on it."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from mark1.devices.compiling import law

Value = TypeVar("Value", float, NDArray[np.float64])


@law
def bus_volts(
    current: Value, load: Value, step_volts: float, sag: float, offset: float, rail: float
) -> Value:
    """The amplified bus, sum(G V) / (G_load + sum(G)), held between the rails.

    `current` is sum(G V) and `load` is sum(G), with G in units of the nominal summing conductance
    and V in steps. `sag` is that conductance over the load's.
    """
    volts = step_volts * current / (1 + sag * load) + offset
    return np.minimum(np.maximum(volts, -rail), rail)  # type: ignore[no-any-return]
