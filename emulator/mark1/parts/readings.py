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
    """Patterns for a header, as `column_name` leaves it. `units` gives each one's size."""

    names: str
    units: dict[str, float]
    base_unit: str
    example: str
    least: float
    most: float


_OHMS, _MICRO = "(ohms?|ω)", "(u|μ|micro)"
QUANTITIES = {
    "resistance": Quantity(
        "resistance|res|r",
        {_OHMS: 1, f"k(ilo?)?{_OHMS}|k": 1e3, f"m(ega?)?{_OHMS}|meg": 1e6},
        "ohms",
        "Resistance (kohm)",
        1e-3,
        1e13,
    ),
    "time": Quantity(
        "(elapsed)?time(stamp)?|elapsed|t",
        {
            "s|secs?|seconds?": 1,
            "ms|msecs?|millis(econds?)?": 1e-3,
            f"{_MICRO}s(ec|econds?)?": 1e-6,
            "min|minutes?": 60,
        },
        "seconds",
        "Time (ms)",
        -1e10,
        1e10,
    ),
    "light": Quantity(
        "illuminance|illumination|light(level|intensity)?|intensity|brightness|ev?",
        {"lu?x|luxlx": 1, "klu?x": 1e3, "fc|footcandles?": 10.7639},
        "lux",
        "Light (lx)",
        0,
        1e6,
    ),
    "conductance": Quantity(
        "conductance|g",
        {"s|siemens": 1, "m(illi)?s(iemens)?": 1e-3, f"{_MICRO}s(iemens)?": 1e-6},
        "siemens",
        "Conductance (uS)",
        1e-13,
        1e3,
    ),
}
_OWNER = "(?:ldr|cell|cds|photocell|photoresistor|sensor|measured|mean|average|avg)?"


class Column(NamedTuple):
    """`size` is that of the header's unit, or None if it gives none."""

    at: int
    size: float | None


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
    columns = _columns(table)
    lines, values = _values(table, columns)
    notes = [
        f"{path.name}: {brief(table.names[column.at])} has no unit, and was read as "
        f"{QUANTITIES[name].base_unit}."
        for name, column in columns.items()
        if column.size is None
    ]
    ohms = values["resistance"] if "resistance" in values else 1 / values["conductance"]
    lux, times = values.get("light"), values.get("time")
    if times is None:
        return Readings(path, lines, ohms, values["light"], notes)
    for at in np.flatnonzero(np.diff(times) < 0)[:1]:
        raise InputError(
            f"{table.place(lines[at + 1])}: the time goes back. Sort the rows by time, and give "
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


def _values(table: Table, columns: dict[str, Column]) -> tuple[list[int], dict[str, Floats]]:
    """The rows' line numbers, and each quantity in its base unit."""
    lines: list[int] = []
    blocks = []
    for rows in table.batches([column.at for column in columns.values()]):
        lines += rows.lines
        blocks.append(rows.numbers)
        if len(lines) > MAX_ROWS:
            raise InputError(f"{table.path}: over the limit of {MAX_ROWS:,} rows. Use fewer.")
    if not lines:
        raise InputError(f"{table.path}: there are no rows under the header. Add some.")
    values = {}
    for (name, column), given in zip(columns.items(), np.concatenate(blocks).T, strict=True):
        quantity = QUANTITIES[name]
        with np.errstate(over="ignore"):
            values[name] = given * (column.size or 1.0)
        for at in np.flatnonzero(values[name].clip(quantity.least, quantity.most) != values[name]):
            raise InputError(
                f"{table.place(lines[at])}: {table.names[column.at]} = {given[at]:g}: it should "
                f"be from {quantity.least:g} to {quantity.most:g} {quantity.base_unit}. "
                "Correct the row, or remove it."
            )
    return lines, values


def _is_header(cells: list[str]) -> bool:
    """Whether the cells name the cell's response, and the light or the time."""
    named = {found[0] for cell in cells if (found := _quantity(cell))}
    has_cause = named & {"light", "time"} or any(map(_meant, cells))
    return bool(has_cause and named & {"resistance", "conductance"})


def _columns(table: Table) -> dict[str, Column]:
    columns: dict[str, Column] = {}
    for at, cell in enumerate(table.names):
        if found := _quantity(cell):
            name, size = found
            if name in columns:
                raise InputError(
                    f"{table.path}: {brief(table.names[columns[name].at])} and {brief(cell)} both "
                    f"give the {name}. Remove or rename one."
                )
            columns[name] = Column(at, size)
    for cell in table.names:
        if (name := _meant(cell)) and name not in columns:
            raise InputError(
                f"{table.path}: the unit of {brief(cell)} is not known. "
                f"Name the column like {QUANTITIES[name].example!r}."
            )
    if "resistance" in columns:
        columns.pop("conductance", None)
    return columns


def _meant(header: str) -> str:
    """The time or the light, if the header starts with that word, whatever unit follows."""
    return next((name for name in ("time", "light") if column_name(header).startswith(name)), "")


def _quantity(header: str) -> tuple[str, float | None] | None:
    """The quantity that a header names, and the size of its unit."""
    text = column_name(header)
    for name, quantity in QUANTITIES.items():
        stem = f"{_OWNER}(?:{quantity.names}){_OWNER}"
        # Alone, "ms" is a time, and "k" is nothing.
        may_stand_alone = name != "conductance" and text not in ("k", "meg", "min")
        for unit, size in quantity.units.items():
            lead = f"(?:{stem}(?:in)?|{_OWNER})" if may_stand_alone else stem
            if re.fullmatch(f"{lead}(?:{unit})", text):
                return name, size
        if re.fullmatch(stem, text):
            return name, None
    return None
