"""Delimited text, read by NumPy and the csv module, with faults named by line and column."""

import csv
import gzip
import io
import itertools
import math
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from mark1.errors import InputError, brief
from mark1.files import check_size

SEPARATORS = "\t;|, "  # By rank: a comma may be a decimal mark, and a space may be padding.
MAX_TITLE_ROWS = 50
MAX_ROWS = 500_000
MAX_LINES = 10_000_000
MAX_LINE_CHARACTERS = 5_000_000
BATCH_CHARACTERS = 200_000

_PADDING = SEPARATORS + '"\n\xa0\x1a'
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([,.' ])\d{3}(\1\d{3})*((?!\1)[.,]\d*)?", re.ASCII)

Line = tuple[int, str]  # its number from 1, and its text


class Rows(NamedTuple):
    """`numbers` and `texts` are each rows x the columns that were asked for."""

    lines: Sequence[int]
    numbers: NDArray[np.float64]
    texts: NDArray[Any]


@dataclass(frozen=True)
class Table:
    """`names` are the columns' names, and `body` gives the lines under them, once."""

    path: Path
    separator: str
    names: list[str]
    body: Iterator[Line]

    def place(self, line: int) -> str:
        return f"{self.path}, line {line}"

    def batches(
        self, columns: Sequence[int], texts: Sequence[int] = (), words: Mapping[str, float] = {}
    ) -> Iterator[Rows]:
        """`columns` as finite numbers, for which lower-case `words` may stand; `texts` as text."""
        is_number = np.isin(range(len(self.names)), columns)
        runs = [(kind, len([*run])) for kind, run in itertools.groupby(is_number.tolist())]
        among_numbers = is_number.cumsum()[[*columns]] - 1
        among_texts = (~is_number).cumsum()[[*texts]] - 1
        mark = None
        while batch := _batch(self.body):
            if mark != "," and (rows := self._plain(batch, runs)):
                yield Rows(rows.lines, rows.numbers[:, among_numbers], rows.texts[:, among_texts])
                continue
            lines, cells = self._cells(batch, max(columns) + 1)
            chosen = cells[:, [*columns]]
            distinct = dict.fromkeys(chosen.flat)
            mark = mark or decimal_mark(distinct)
            value = {cell: words.get(cell.lower(), as_number(cell, mark)) for cell in distinct}
            numbers = np.fromiter(map(value.get, chosen.flat), float).reshape(chosen.shape)
            for row, column in np.argwhere(np.isnan(numbers))[:1]:
                cell, name = chosen[row, column], self.names[columns[column]]
                fault = (
                    " could have a decimal comma or a thousands separator. Write it with a "
                    "decimal point and no separator."
                    if _GROUPED.fullmatch(cell)
                    else ": it should be a number."
                )
                raise InputError(f"{self.place(lines[row])}: {name} = {brief(cell)}{fault}")
            yield Rows(lines, numbers, cells[:, [*texts]])

    def _plain(self, batch: list[Line], runs: list[tuple[bool, int]]) -> Rows | None:
        """Every column by NumPy's fast reader, or None if the rows need reading cell by cell.

        `runs` counts off the columns, as numbers or not.
        """
        lines, texts = zip(*batch, strict=True)
        separator = self.separator.strip(" ") or None
        for kind in ("i4", "f8"):  # Whole numbers parse much faster.
            record = np.dtype([("", kind if is_number else "O", (n,)) for is_number, n in runs])
            with suppress(ValueError):
                rows = np.loadtxt(texts, record, None, separator, ndmin=1, quotechar='"')
                fields = [rows[name] for name in record.names or ()]
                numbers = np.hstack([field for field in fields if field.dtype == kind], dtype=float)
                others = np.hstack([f for f in fields if f.dtype != kind] or [numbers[:, :0]])
                if len(rows) == len(batch) and np.isfinite(numbers).all():
                    return Rows(lines, numbers, np.frompyfunc(str.strip, 2, 1)(others, ' "'))
        return None

    def _cells(self, batch: list[Line], needed: int) -> tuple[list[int], NDArray[Any]]:
        """Each row's first line, and its cells. A quoted cell may run over several lines."""
        texts = [f"{text} " for _, text in batch]
        reader = csv.reader([*texts, ""], delimiter=self.separator, skipinitialspace=True)
        lines, rows, width = [], [], len(self.names)
        while reader.line_num < len(batch):
            lines.append(batch[reader.line_num][0])
            cells = _next_cells(reader)
            if reader.line_num > len(batch):
                raise InputError(f"{self.place(lines[-1])}: a quotation mark is never closed.")
            if not needed <= len(cells) <= width:
                raise InputError(
                    f"{self.place(lines[-1])}: the row has {len(cells)} cells, not {width}. Look "
                    f"for a missing or stray {self.separator!r}, and quote a cell that holds one."
                )
            rows.append(cells + [""] * (width - len(cells)))
        return lines, np.array(rows, object)


def find_table(
    path: Path, limit_bytes: int, is_header: Callable[[list[str]], bool]
) -> Table | None:
    """The table under the first line whose cells, by some separator, pass `is_header`."""
    lines = filled_lines(path, limit_bytes)
    head = first_lines(lines)
    # Spaces come last, as the words of a title may be the names of columns.
    for separators in (SEPARATORS[:-1], " "):
        for (at, (_, text)), separator in itertools.product(enumerate(head), separators):
            if is_header(names := split_cells(text, separator)):
                body = itertools.chain(head[at + 1 :], lines)
                return Table(path, separator, names, (line for line in body if line[1] != text))
    return None


@contextmanager
def opened(path: Path, limit_bytes: int) -> Iterator[IO[bytes]]:
    """A user's file to read from, unpacked if its name ends in .gz."""
    check_size(path, limit_bytes)
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield cast(IO[bytes], file)
    except UnicodeDecodeError:
        raise InputError(f'{path}: not UTF-8 text. Save it as "CSV UTF-8" or UTF-8.') from None
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read ({reason}).") from None


def filled_lines(path: Path, limit_bytes: int) -> Iterator[Line]:
    """Each line that holds more than separators, read as it is needed."""
    with opened(path, limit_bytes) as data, io.TextIOWrapper(data, "utf-8-sig") as file:
        line = 1
        while block := file.read(BATCH_CHARACTERS):
            block += (end := file.readline(MAX_LINE_CHARACTERS))
            limit_bytes -= len(block)
            if len(end) == MAX_LINE_CHARACTERS or line > MAX_LINES or limit_bytes < 0:
                raise InputError(
                    f"{path}: over the limit of {MAX_LINES:,} lines, of {MAX_LINE_CHARACTERS:,} "
                    "characters in one, or of its size once unpacked. Is it the right file?"
                )
            texts = block.replace("\ufeff", "").split("\n")
            trimmed = enumerate([text.rstrip(SEPARATORS) for text in texts], line)
            yield from itertools.compress(trimmed, [text.strip(_PADDING) for text in texts])
            line += len(texts) - 1


def first_lines(lines: Iterator[Line]) -> list[Line]:
    """Enough lines to hold the titles and the header."""
    return _batch(itertools.islice(lines, MAX_TITLE_ROWS), 2 * MAX_LINE_CHARACTERS)


def split_cells(text: str, separator: str) -> list[str]:
    """A line's cells, without padding, or the "# " that numpy.savetxt puts before a header."""
    texts = [text.removeprefix("# ")]
    return _next_cells(csv.reader(texts, delimiter=separator, skipinitialspace=True))


def column_name(text: str) -> str:
    """A header cell without its case and punctuation: "Time (ms)" is "timems"."""
    return re.sub(r"[\W_]+", "", text.casefold())


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that the first unmistakable decimal among `cells` uses. "1,234" is not one."""
    for cell in cells:
        marks = [mark for mark in ".," if mark in cell]
        if marks and (len(marks) == 2) == bool(_GROUPED.fullmatch(cell)):
            return max(marks, key=cell.rfind)
    return None


def as_number(text: str, mark: str | None) -> float:
    """`text` as a finite number with the decimal `mark`; NaN if it is not one, or ambiguous."""
    text = text.replace("\u2212", "-").replace("\xa0", " ").replace("\u202f", " ")
    if (grouped := _GROUPED.fullmatch(text)) and grouped[1] != (mark or "."):
        text = text.replace(grouped[1], "") if mark or grouped[1] != "," else ""
    with suppress(ValueError):
        if math.isfinite(number := float(text.replace(",", "."))) and "_" not in text:
            return number
    return math.nan


def _next_cells(reader: Iterator[list[str]]) -> list[str]:
    """Without the empty cells at the end; none if a cell is too long for the csv module."""
    with suppress(csv.Error):
        cells = [cell.strip() for cell in next(reader, [])]
        while cells and not cells[-1]:
            cells.pop()
        return cells
    return []


def _batch(lines: Iterator[Line], characters: int = BATCH_CHARACTERS) -> list[Line]:
    batch = []
    for line in lines:
        batch.append(line)
        characters -= len(line[1])
        if characters < 0:
            break
    return batch
