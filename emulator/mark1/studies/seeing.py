"""What a machine's layers make of each card, read through the circuit with the motors off."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mark1.machine import Machine
from mark1.machine.a_loops import SIGNAL
from mark1.runs.scoring import read_cards


def pot_signals(machine: Machine, images: NDArray[np.uint8], seed: int) -> NDArray[Any]:
    """Cards x sources: what reaches the pots at each reading. Bool, unless signals are graded."""
    sources = machine.a_units
    signals = np.zeros((len(images), len(sources.parts)), float if sources.is_graded else bool)

    def look(card: int, bench: Machine) -> None:
        signals[card] = bench.a_units.levels[SIGNAL]

    read_cards(machine, images, seed, look=look)
    return signals


def retina_signals(machine: Machine, images: NDArray[np.uint8], seed: int) -> NDArray[Any]:
    """In the shape of `images`: the monitor lamps at each reading, or the graded signals."""
    if machine.a_units.is_graded:
        cells = machine.settings.cell_count
        return pot_signals(machine, images, seed)[:, :cells].reshape(images.shape)
    seen = np.zeros(images.shape, bool)

    def look(card: int, bench: Machine) -> None:
        seen[card].flat = bench.s_units.parts["on"]

    read_cards(machine, images, seed, look=look)
    return seen
