"""The plugboard as a cord list: a CSV file with a row for each cord."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mark1.errors import InputError, brief
from mark1.files import written_whole
from mark1.plugboard import Cords
from mark1.settings import Settings
from mark1.tables import Row, read_table

COLUMNS = ("a_unit", "s_unit", "sign")
MAX_BYTES = 20_000_000
_SIGNS = {"+": 1, "e": 1, "excitatory": 1, "-": -1, "\u2212": -1, "i": -1, "inhibitory": -1}


def cord_rows(cords: Cords) -> NDArray[np.intp]:
    a_units, s_units = np.nonzero(cords)
    return np.column_stack([a_units, s_units, cords[a_units, s_units]])


def write_cord_list(cords: Cords, path: Path) -> None:
    with written_whole(path) as scratch:
        np.savetxt(scratch, cord_rows(cords), "%d", ",", header=",".join(COLUMNS), comments="")


def read_cord_list(path: Path, settings: Settings) -> Cords:
    count, cells = settings.a_units.count, settings.cell_count
    if not count:
        raise InputError(f"{path}: a cord list needs A-units, and a_units.count is 0. Raise it.")
    cords = np.zeros((count, cells), np.int8)
    for row in read_table(path, COLUMNS, limit_bytes=MAX_BYTES):
        a_unit = _index(row, "a_unit", count, "a_units.count")
        s_unit = _index(row, "s_unit", cells, "cells.rows and cells.columns")
        if cords[a_unit, s_unit]:
            raise InputError(
                f"{row.place}: a second cord from S-unit {s_unit} to A-unit {a_unit}. "
                "An A-unit's cords go to distinct cells: remove one."
            )
        cords[a_unit, s_unit] = _sign(row)
    used, sockets = np.count_nonzero(cords, axis=0), settings.plugboard.max_cords_per_s_unit
    if used.max() > sockets:
        raise InputError(
            f"{path}: S-unit {used.argmax()} has {used.max()} cords and {sockets} sockets. "
            "Move some, or raise plugboard.max_cords_per_s_unit."
        )
    return cords


def _index(row: Row, column: str, size: int, keys: str) -> int:
    index = row.integer(column)
    if not 0 <= index < size:
        raise InputError(
            f"{row.place}: {column} = {index}: it should be from 0 to {size - 1}. "
            f"Correct it, or raise {keys}."
        )
    return index


def _sign(row: Row) -> int:
    text = row.cells["sign"].lower()
    if text in _SIGNS:
        return _SIGNS[text]
    if any(character.isdigit() for character in text) and abs(row.number("sign")) == 1:
        return row.integer("sign")
    raise InputError(
        f"{row.place}: sign = {brief(row.cells['sign'])}: "
        "it should be 1 (excitatory) or -1 (inhibitory)."
    )
