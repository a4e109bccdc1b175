"""The plugboard's cords, and what they add up to at each A-unit.

Cord voltages are whole quanta, so a sum is exact however it is arrived at. Training shows the same
cards again and again, so a card's sums are reached from those that it gave the last time.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mark1.arrays import Indices, Picture, Table
from mark1.machine.rows import ON, SHADE, SUM, S
from mark1.parts.compiling import in_loops

Whole = Annotated[NDArray[np.int64], 2]
QUANTUM_VOLTS = 2.0**-30
# Enough for the sums of 2,300 cards on the Mark I.
KEPT_BYTES = 10 * 2**20

# Rows of the `table`. Cords are sorted by cell, and a cell's run from its FIRST_CORD to the
# next's. A CORD has its unit in the low UNIT_BITS, and its quanta above them. PLACE leads from a
# picture's hash to its sums, and TAKEN counts those in use. The others are scratch.
FIRST_CORD, CORD, PLACE, TAKEN, TOTAL, QUEUE, LEVEL, BAND, TABLE_ROWS = range(9)
UNIT_BITS = 20


class CordSums(NamedTuple):
    """A row of `sums` is what the A-units get from the S relays in that row of `closed`."""

    table: Whole
    sums: Whole
    closed: Picture


def plug(cells: Indices, units: Indices, quanta: Indices, shape: tuple[int, int]) -> CordSums:
    """The cords from `cells` to `units`, for a `shape` of so many units and cells."""
    table = np.zeros((TABLE_ROWS, len(units) + sum(shape) + 1), np.int64)
    table[FIRST_CORD, : shape[1] + 1] = np.searchsorted(cells, np.arange(shape[1] + 1))
    table[CORD, : len(units)] = quanta << UNIT_BITS | units
    rows = KEPT_BYTES // (8 * shape[0] + shape[1])
    return CordSums(
        table, np.empty((rows, shape[0]), np.int64), np.empty((rows, shape[1]), np.uint8)
    )


@in_loops
def cord_at(table: Whole, cord: int) -> tuple[int, int]:
    """A cord's unit and quanta."""
    return table[CORD, cord] & (1 << UNIT_BITS) - 1, table[CORD, cord] >> UNIT_BITS


@in_loops
def sum_cords(table: Whole, sums: Whole, closed: Picture, end: Table, lit: bool) -> None:
    """Fill in SUM. The picture, if it is `lit`, only chooses which sums to start from."""
    cells, units, hashed = closed.shape[1], sums.shape[1], 0
    for cell in range(cells if lit else 0):
        hashed += int(end[SHADE, cell]) * table[FIRST_CORD, cell + 1]
    hashed %= table.shape[1]
    # Once the rows are all taken, new pictures share the first.
    if not table[PLACE, hashed] and table[TAKEN, 0] < len(sums):
        table[PLACE, hashed] = row = table[TAKEN, 0]
        table[TAKEN, 0] += 1
        for unit in range(units):
            sums[row, unit] = 0
        for cell in range(cells):
            closed[row, cell] = 0
    row = table[PLACE, hashed]
    changed = 0
    for cell in range(cells):
        changed += (end[S + ON, cell] > 0) != (closed[row, cell] > 0)
    # The cells that count are queued, since a branch for each would be slow.
    queued = 0
    for cell in range(cells if changed else 0):
        table[QUEUE, queued] = cell
        queued += (end[S + ON, cell] > 0) != (closed[row, cell] > 0)
    for place in range(queued):
        cell = table[QUEUE, place]
        change = -1 if closed[row, cell] else 1
        closed[row, cell] = change > 0
        for cord in range(table[FIRST_CORD, cell], table[FIRST_CORD, cell + 1]):
            unit, quanta = cord_at(table, cord)
            sums[row, unit] += change * quanta
    for unit in range(units):
        end[SUM, unit] = QUANTUM_VOLTS * sums[row, unit]
