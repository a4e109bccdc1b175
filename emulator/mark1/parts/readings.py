"""A user's measurements of a cell, from CSV: resistance against light, or against time."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mark1.arrays import Floats
from mark1.errors import InputError, brief
from mark1.tables import MAX_ROWS, Table, column_name, find_table

MAX_BYTES = 20_000_000


class Quantity(NamedTuple):
    """`names` and `units` are patterns for a header, as `column_name` leaves it."""

    names: str
    units: dict[str, float]  # each one's size
    base_unit: str
    least: float
    most: float


_MICRO = "(u|μ|micro)"
_OHMS = {"ohms?|ω": 1, "k(ilo?)?(ohms?|ω)|k": 1e3, "m(ega?)?(ohms?|ω)|meg": 1e6}
_SIEMENS = {"s|siemens": 1, "m(illi)?s(iemens)?": 1e-3, f"{_MICRO}s(iemens)?": 1e-6}
_LUX = {"lu?x|luxlx": 1, "klu?x": 1e3, "fc|footcandles?": 10.7639}
_SECONDS = {"s|secs?|seconds?": 1, "ms|msecs?|millis(econds?)?": 1e-3, "min|minutes?": 60}
_SECONDS[f"{_MICRO}s(ec|econds?)?"] = 1e-6
_LIGHT = "illuminance|illumination|light(level|intensity)?|intensity|brightness|ev?"
QUANTITIES = {
    "resistance": Quantity("resistance|res|r", _OHMS, "ohms", 1e-3, 1e13),
    "time": Quantity("(elapsed)?time(stamp)?|elapsed|t", _SECONDS, "seconds", -1e10, 1e10),
    "light": Quantity(_LIGHT, _LUX, "lux", 0, 1e6),
    "conductance": Quantity("conductance|g", _SIEMENS, "siemens", 1e-13, 1e3),
}
_OWNER = "(?:ldr|cell|cds|photocell|photoresistor|sensor|measured|mean|average|avg)?"


@dataclass(frozen=True)
class Readings:
    """One file. With no `times`, the cell had settled at each row's light.

    Otherwise it had settled in `lux_before`. If `steps_at_zero`, the light changed once, at time 0;
    if not, it changed between the rows where `lux` does.
    """

    path: Path
    lines: list[int]
    ohms: Floats
    lux: Floats
    notes: list[str]
    times: Floats | None = None
    lux_before: float = 0.0
    steps_at_zero: bool = False


def read_readings(path: Path, lit_lux: float | None = None) -> Readings:
    """`lit_lux` is the light of a step response whose file does not give it."""
    table = find_table(path, MAX_BYTES, _is_header)
    if table is None:
        raise InputError(
            f"{path}: no header row names the resistance with the light or the time. Put a line "
            "such as lux,ohms or time_ms,kohms above the rows."
        )
    lines, values, notes = _values(table)
    ohms = values["resistance"] if "resistance" in values else 1 / values["conductance"]
    lux, times = values.get("light"), values.get("time")
    if times is None:
        return Readings(path, lines, ohms, values["light"], notes)
    for at in np.flatnonzero(np.diff(times) < 0)[:1]:
        raise InputError(
            f"{path}, line {lines[at + 1]}: the time goes back. Sort the rows by time, and give "
            "each recording a file of its own."
        )
    if lux is not None and np.ptp(lux) > 0:
        return Readings(path, lines, ohms, lux, notes, times, float(lux[0]))
    lit = float(lux[0]) if lux is not None and lux[0] > 0 else lit_lux
    if lit is None:
        raise InputError(
            f"{path}: a cell's speed depends on its light, which this file does not give. "
            "Add a lux column, or give the light of the step with --lux."
        )
    before, after = (0.0, lit) if ohms[-1] < ohms[0] else (lit, 0.0)
    lux = np.where(times > 0, after, before)
    return Readings(path, lines, ohms, lux, notes, times, before, steps_at_zero=True)


def _values(table: Table) -> tuple[list[int], dict[str, Floats], list[str]]:
    """The rows' line numbers, each quantity in its base unit, and notes on the units."""
    path, columns = table.path, _columns(table)
    lines: list[int] = []
    blocks = []
    for more, numbers, _ in table.batches([at for at, _ in columns.values()]):
        lines += more
        blocks.append(numbers)
        if len(lines) > MAX_ROWS:
            raise InputError(f"{path}: over the limit of {MAX_ROWS:,} rows. Use fewer.")
    if not lines:
        raise InputError(f"{path}: there are no rows under the header. Add some.")
    values, notes = {}, []
    numbers = np.vstack(blocks, dtype=float)
    for (name, (at, size)), given in zip(columns.items(), numbers.T, strict=True):
        header, (*_, unit, least, most) = table.names[at], QUANTITIES[name]
        if size is None:
            notes.append(f"{path.name}: {brief(header)} has no unit, and was read as {unit}.")
        size = size or 1.0
        for row in np.flatnonzero((given < least / size) | (given > most / size)):
            raise InputError(
                f"{path}, line {lines[row]}: {header} = {given[row]:g}: it should be from "
                f"{least:g} to {most:g} {unit}. Correct the row, or remove it."
            )
        values[name] = given * size
    return lines, values, notes


def _is_header(cells: list[str]) -> bool:
    """Whether the cells name the cell's response, and the light or the time."""
    named = {_quantity(cell)[0] or _meant(cell) for cell in cells}
    return bool(named & {"light", "time"} and named & {"resistance", "conductance"})


def _columns(table: Table) -> dict[str, tuple[int, float | None]]:
    """For each quantity, its column and the size of its unit."""
    columns: dict[str, tuple[int, float | None]] = {}
    for at, header in enumerate(table.names):
        name, size = _quantity(header)
        if name in columns:
            raise InputError(
                f"{table.path}: {brief(table.names[columns[name][0]])} and {brief(header)} both "
                f"give the {name}. Remove or rename one."
            )
        if name:
            columns[name] = at, size
    for header in table.names:
        if (name := _meant(header)) and name not in columns:
            raise InputError(
                f"{table.path}: the unit of {brief(header)} is not known. "
                f"Name the column like '{name} ({QUANTITIES[name].base_unit})'."
            )
    if "resistance" in columns:
        columns.pop("conductance", None)
    return columns


def _meant(header: str) -> str:
    """The time or the light, if the header starts with that word, whatever unit follows."""
    return next((name for name in ("time", "light") if column_name(header).startswith(name)), "")


def _quantity(header: str) -> tuple[str, float | None]:
    """The quantity that a header names, if any, and the size of its unit, if it has one."""
    text = column_name(header)
    for name, quantity in QUANTITIES.items():
        stem = f"{_OWNER}(?:{quantity.names}){_OWNER}"
        # Alone, "ms" is a time, and "k" is nothing.
        may_stand_alone = name != "conductance" and text not in ("k", "meg", "min")
        lead = f"(?:{stem}(?:in)?|{_OWNER})" if may_stand_alone else stem
        for unit, size in quantity.units.items():
            if re.fullmatch(f"{lead}(?:{unit})", text):
                return name, size
        if re.fullmatch(stem, text):
            return name, None
    return "", None
