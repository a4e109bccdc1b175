"""A user's measurements of a cell, from CSV: resistance against light, or against time."""

import itertools
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mark1.arrays import Floats
from mark1.errors import InputError, brief
from mark1.tables import (
    MAX_TITLE_ROWS,
    SEPARATORS,
    Row,
    column_name,
    filled_lines,
    read_table,
    split_cells,
)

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
    """`size` is None if the header gives no unit."""

    header: str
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
    columns = _find_columns(path)
    rows = read_table(path, [column.header for column in columns.values()], limit_bytes=MAX_BYTES)
    values = {name: _values(rows, name, column) for name, column in columns.items()}
    notes = [
        f"{path.name}: {brief(column.header)} has no unit, and was read as "
        f"{QUANTITIES[name].base_unit}."
        for name, column in columns.items()
        if column.size is None
    ]
    ohms = values["resistance"] if "resistance" in values else 1 / values["conductance"]
    lines, lux, times = [row.line for row in rows], values.get("light"), values.get("time")
    if times is None:
        return Readings(path, lines, ohms, values["light"], notes)
    for at in np.flatnonzero(np.diff(times) < 0)[:1]:
        raise InputError(
            f"{rows[at + 1].place}: the time goes back. Sort the rows by time, and give each "
            "recording a file of its own."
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


def _values(rows: list[Row], name: str, column: Column) -> Floats:
    quantity = QUANTITIES[name]
    with np.errstate(over="ignore"):
        values: Floats = np.array([row.number(column.header) for row in rows]) * (
            column.size or 1.0
        )
    for at in np.flatnonzero((values < quantity.least) | (values > quantity.most))[:1]:
        raise InputError(
            f"{rows[at].place}: {column.header} = {rows[at].cells[column.header]}: it should be "
            f"from {quantity.least:g} to {quantity.most:g} {quantity.base_unit}. "
            "Correct the row, or remove it."
        )
    return values


def _find_columns(path: Path) -> dict[str, Column]:
    """The header is the first line that names the cell's response, and the light or the time."""
    for line, text in itertools.islice(filled_lines(path, MAX_BYTES), MAX_TITLE_ROWS):
        for separator in sorted(SEPARATORS, key=text.count, reverse=True):
            cells = split_cells(text, separator)
            named = [found for cell in cells if (found := _recognised(cell))]
            columns = dict(named)
            if not (columns.keys() & {"resistance", "conductance"} and len(cells) > 1):
                continue
            _check_header(cells, named, f"{path}, line {line}")
            if columns.keys() & {"light", "time"}:
                if "resistance" in columns:
                    columns.pop("conductance", None)
                return columns
    raise InputError(
        f"{path}: no header row names the resistance with the light or the time. Put a line such "
        "as lux,ohms or time_ms,kohms above the rows."
    )


def _check_header(cells: list[str], named: list[tuple[str, Column]], place: str) -> None:
    columns = dict(named)
    for name, column in named:
        if columns[name] is not column:
            raise InputError(
                f"{place}: {brief(column.header)} and {brief(columns[name].header)} both give the "
                f"{name}. Remove or rename one."
            )
    for name, cell in itertools.product(("time", "light"), cells):
        if name not in columns and column_name(cell).startswith(name):
            raise InputError(
                f"{place}: the unit of {brief(cell)} is not known. "
                f"Name the column like {QUANTITIES[name].example!r}."
            )


def _recognised(header: str) -> tuple[str, Column] | None:
    text = column_name(header)
    for name, quantity in QUANTITIES.items():
        stem = f"{_OWNER}(?:{quantity.names}){_OWNER}"
        # Alone, "ms" is a time, and "k" is nothing.
        may_stand_alone = name != "conductance" and text not in ("k", "meg", "min")
        for unit, size in quantity.units.items():
            lead = f"(?:{stem}(?:in)?|{_OWNER})" if may_stand_alone else stem
            if re.fullmatch(f"{lead}(?:{unit})", text):
                return name, Column(header, size)
        if re.fullmatch(stem, text):
            return name, Column(header, None)
    return None
