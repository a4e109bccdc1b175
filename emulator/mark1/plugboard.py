"""The plugboard: A-units x cells, with +1 for an excitatory cord and -1 for an inhibitory one."""

import numpy as np
from numpy.typing import NDArray

from mark1.settings import Settings
from mark1.streams import stream

Cords = NDArray[np.int8]


def random_plugboard(settings: Settings, seed: int) -> Cords:
    """Plug each A-unit into distinct cells, at random among those with a socket to spare."""
    board, count, cells = settings.plugboard, settings.a_units.count, settings.cell_count
    if count == 0:
        return np.eye(cells, dtype=np.int8)
    signs = np.repeat([1, -1], [board.excitatory_cords, board.inhibitory_cords])
    each = len(signs)
    cords = np.zeros((count, cells), np.int8)
    spare = np.full(cells, board.max_cords_per_s_unit)
    draws = stream(seed, "plugboard")
    for unit in range(count):
        lots = draws.random_sample(cells)
        # On a nearly full board, the emptiest cells go first, or the last units would find no room.
        later = count - unit - 1
        is_tight = np.minimum(spare, later).sum() - each < later * each
        chosen = np.argpartition(lots - (spare if is_tight else spare > 0), each - 1)[:each]
        cords[unit, chosen[np.argsort(lots[chosen])]] = signs
        spare[chosen] -= 1
    return cords
