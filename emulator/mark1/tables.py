"""Delimited text as people save it: any usual separator, decimal commas, titles, empty rows."""

import csv
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from mark1.errors import InputError, brief
from mark1.files import check_size

SEPARATORS = "\t;|,"  # The comma comes last, as it may be a decimal mark.
MAX_TITLE_ROWS = 50
MAX_ROWS = 500_000
MAX_LINES = 5_000_000
MAX_LINE_CHARACTERS = 5_000_000

_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([,.' ])\d{3}(\1\d{3})*((?!\1)[.,]\d*)?", re.ASCII)


@dataclass(frozen=True, slots=True)
class Row:
    """One row's cells under the names that the caller asked for."""

    path: Path
    line: int
    cells: dict[str, str]
    decimal_mark: str | None

    @property
    def place(self) -> str:
        return f"{self.path}, line {self.line}"

    def number(self, column: str) -> float:
        """The cell as a finite number."""
        text = self.cells[column]
        value = as_number(text, self.decimal_mark)
        if value is not None:
            return value
        if _GROUPED.fullmatch(text):
            raise InputError(
                f"{self.place}: {column} = {brief(text)} could have a decimal comma or a "
                "thousands separator. Write it with a decimal point and no separator."
            )
        raise InputError(f"{self.place}: {column} = {brief(text)}: it should be a number.")

    def integer(self, column: str) -> int:
        """The cell as a whole number; 3.0 is one."""
        value = self.number(column)
        if not value.is_integer():
            raise InputError(f"{self.place}: {column} = {value}: it should be a whole number.")
        return int(value)


def read_table(
    path: Path,
    columns: Sequence[str],
    *,
    optional: Sequence[str] = (),
    limit_bytes: int = 20_000_000,
) -> list[Row]:
    """The rows under the header that names all `columns`; there is at least one.

    Names match in any case, order and punctuation: "Time (ms)" is `time_ms`. Other columns are
    ignored. An `optional` column is in `Row.cells` only if the file has it.
    """
    lines = filled_lines(path, limit_bytes)
    separator, header = _find_header(lines, columns, path)
    wanted = [name for name in (*columns, *optional) if column_name(name) in header]
    for name in wanted:
        if header.count(column_name(name)) > 1:
            raise InputError(f"{path}: two columns are named {name}. Remove or rename one.")
    index = {name: header.index(column_name(name)) for name in wanted}

    found: list[tuple[int, dict[str, str]]] = []
    for line, text in lines:
        while text.count('"') % 2 and _ends_inside_quotes(text, separator):
            more = next(lines, None)
            if more is None or len(text) > 10_000:
                raise InputError(f"{path}, line {line}: a quotation mark is never closed.")
            text += " " + more[1]
        cells = split_cells(text, separator)
        if not cells or (
            column_name(cells[0]) == header[0] and [*map(column_name, cells)] == header
        ):
            continue
        if len(cells) > len(header):
            raise InputError(
                f"{path}, line {line}: {len(cells)} cells under a header of {len(header)}. "
                f"Look for a stray {separator!r}, or put quotes around a cell that holds one."
            )
        if len(found) == MAX_ROWS:
            raise InputError(f"{path}: over the limit of {MAX_ROWS:,} rows. Use fewer.")
        found.append((line, {name: "".join(cells[at : at + 1]) for name, at in index.items()}))
    if not found:
        raise InputError(f"{path}: there are no rows under the header. Add some.")
    mark = decimal_mark(cell for _, named in found for cell in named.values())
    return [Row(path, line, named, mark) for line, named in found]


def filled_lines(path: Path, limit_bytes: int) -> Iterator[tuple[int, str]]:
    """Each line that holds more than separators, with its number from 1, read as it is needed."""
    check_size(path, limit_bytes)
    try:
        with path.open(encoding="utf-8-sig") as file:
            for line, text in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS), ""), 1):
                if len(text) == MAX_LINE_CHARACTERS or line > MAX_LINES:
                    raise InputError(
                        f"{path}, line {line}: over the limit of {MAX_LINES:,} lines, or "
                        f"{MAX_LINE_CHARACTERS:,} characters in one. Is it the right file?"
                    )
                if text.strip(SEPARATORS + ' "\n\xa0\x1a'):
                    yield line, text.rstrip("\n").lstrip("\ufeff")
    except UnicodeDecodeError:
        raise InputError(f'{path}: not UTF-8 text. Save it as "CSV UTF-8" or UTF-8.') from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from None


def split_cells(text: str, separator: str) -> list[str]:
    """A line's cells, without padding and without the empty ones at its end."""
    try:
        cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:  # One enormous cell: the caller refuses it as it would any wrong cell.
        cells = [text]
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def column_name(text: str) -> str:
    """A header cell without its case and punctuation."""
    return re.sub(r"[\W_]+", "", text.casefold())


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that the first unmistakable decimal among `cells` uses. "1,234" is not one."""
    for cell in cells:
        marks = [mark for mark in ".," if mark in cell]
        if len(marks) == 2 and _GROUPED.fullmatch(cell):
            return max(marks, key=cell.rfind)
        if marks and _NUMBER.fullmatch(cell.replace(",", ".")) and not _GROUPED.fullmatch(cell):
            return marks[0]
    return None


def as_number(text: str, mark: str | None) -> float | None:
    """`text` as a finite number with the decimal `mark`; None if it is not one, or ambiguous."""
    text = text.replace("\u2212", "-").replace("\xa0", " ").replace("\u202f", " ")
    if grouped := _GROUPED.fullmatch(text):
        if mark is None and grouped[1] == ",":
            return None
        if grouped[1] != (mark or "."):
            text = text.replace(grouped[1], "")
    text = text.replace(",", ".")
    return float(text) if _NUMBER.fullmatch(text) and math.isfinite(float(text)) else None


def _ends_inside_quotes(text: str, separator: str) -> bool:
    """Whether a quoted cell runs on to the next line, which an inch sign in a note does not."""
    return len(split_cells(f"{text}{separator}x", separator)[-1]) > 1


def _find_header(
    lines: Iterator[tuple[int, str]], columns: Sequence[str], path: Path
) -> tuple[str, list[str]]:
    """The separator and the column names, leaving `lines` at the first row."""
    missing = list(columns)
    for _, (_, text) in zip(range(MAX_TITLE_ROWS), lines, strict=False):
        for separator in sorted(SEPARATORS, key=text.count, reverse=True):
            header = [column_name(cell) for cell in split_cells(text, separator)]
            absent = [name for name in columns if column_name(name) not in header]
            if not absent:
                return separator, header
            missing = min(missing, absent, key=len)
    raise InputError(
        f"{path}: no header row has {', '.join(missing)}. "
        f"Put this line above the rows: {','.join(columns)}"
    )
