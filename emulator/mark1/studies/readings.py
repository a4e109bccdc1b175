"""What a machine's layers make of each card, read through the circuit with the motors off."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mark1.machine import Machine
from mark1.runs.testing import noting, read_cards


def pot_signals(machine: Machine, images: NDArray[np.uint8], seed: int) -> NDArray[Any]:
    """Cards x sources: what reaches the pots at each reading. Bool, unless signals are graded."""
    settings = machine.settings
    is_graded = settings.controls.signals == "graded"
    signals = np.zeros((len(images), settings.source_count), float if is_graded else bool)
    read_cards(machine, images, seed, look=noting("source[*].level", signals))
    return signals


def retina_signals(machine: Machine, images: NDArray[np.uint8], seed: int) -> NDArray[Any]:
    """In the shape of `images`: the monitor lamps at each reading, or the graded signals."""
    if machine.settings.controls.signals == "graded":
        return pot_signals(machine, images, seed)[:, : images[0].size].reshape(images.shape)
    seen = np.zeros((len(images), images[0].size), bool)
    read_cards(machine, images, seed, look=noting("s[*].on", seen))
    return seen.reshape(images.shape)
