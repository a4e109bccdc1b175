"""What a machine's layers make of each card, read through the circuit with the motors off."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mark1.machine import Machine
from mark1.runs.testing import read_signal


def pot_signals(machine: Machine, images: NDArray[np.uint8], seed: int) -> NDArray[Any]:
    """Cards x sources: what reaches the pots at each reading. Bool, unless signals are graded."""
    kind = float if machine.settings.controls.signals == "graded" else bool
    return read_signal(machine, images, seed, "source[*].level", kind=kind)


def retina_signals(machine: Machine, images: NDArray[np.uint8], seed: int) -> NDArray[Any]:
    """In the shape of `images`: the monitor lamps at each reading, or the graded signals."""
    if machine.settings.controls.signals == "graded":
        return pot_signals(machine, images, seed)[:, : images[0].size].reshape(images.shape)
    return read_signal(machine, images, seed, "s[*].on", kind=bool).reshape(images.shape)
