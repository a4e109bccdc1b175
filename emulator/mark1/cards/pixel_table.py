"""Decks in tables: a label and a picture's pixels on each row."""

import itertools
import math
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mark1 import tables
from mark1.cards.arrays import deck_from_arrays, is_picture
from mark1.cards.deck import Deck, Shape, Treatment, check_count
from mark1.errors import InputError, brief, did_you_mean
from mark1.tables import Table, as_numbers, column_name, decimal_mark

MAX_BYTES = 1_500_000_000
MAX_PIXELS = 100_000_000
LABEL_HEADERS = ("label", "labels", "class", "target", "category", "letter", "digit", "y")
ROW_NUMBER_HEADERS = ("", "id", "index", "unnamed0")


def read_pixel_table(
    path: Path, shape: Shape, treatment: Treatment, label_column: str | None, key: str
) -> Deck:
    """`label_column` is "first", "last" or a header's name; `key` is what messages call it."""
    table = _table(path)
    label = _stated(table, label_column, key) if label_column else _headed(table.names, shape)
    columns = _pixel_columns(table.names, label)
    if label is None and is_picture(len(columns) - 1, shape):
        lines, pixels, texts = _read(table, columns[1:-1], [columns[0], columns[-1]], shape)
        first, last = _compact(as_numbers(texts.T, decimal_mark(texts.flat)))
        label_column = _label_end(first, pixels, last, treatment.usual_label_column)
        if label_column == "first":
            texts, pixels, columns = texts[:, :1], np.c_[pixels, last], columns[1:]
        elif label_column == "last":
            texts, pixels, columns = texts[:, 1:], np.c_[first, pixels], columns[:-1]
        else:
            raise InputError(
                f"{path}: the labels could be in the first column or the last. Set {key} to "
                "first or last, or add a header row that names their column label."
            )
    else:
        lines, pixels, texts = _read(table, columns, [] if label is None else [label], shape)
    labels = _labels(path, texts[:, 0].tolist(), lines) if texts.size else None
    if not is_picture(len(columns), shape):
        # What follows the picture may be a column for each label, with a 1 in the card's own.
        pixels, marks = np.hsplit(pixels, [math.isqrt(len(columns)) ** 2])
        if labels or not (np.isin(marks, (0, 1)).all() and (marks.sum(axis=1) == 1).all()):
            raise InputError(
                f"{path}, line {lines[0]}: {len(columns) - (not labels)} pixels make no square "
                f"picture. Give each row one label and, say, {shape[0] * shape[1]} pixels."
            )
        labels = marks.argmax(axis=1).astype(str).tolist()

    def place(card: int, pixel: int) -> str:
        return f"{path}, line {lines[card]}, column {columns[pixel] + 1}"

    treatment = replace(treatment, usual_label_column=label_column)
    return deck_from_arrays(pixels, labels, shape, treatment, str(path), place)


def _table(path: Path) -> Table:
    """The table under any titles. Without a header, its columns are named by number."""
    lines = tables.filled_lines(path, MAX_BYTES)
    head = tables.first_lines(lines)
    sample = re.sub(" +", " ", "".join(text for _, text in head[len(head) // 2 :]))
    counts = {mark: sample.count(mark) for mark in tables.SEPARATORS}
    separator = next(mark for mark in counts if 2 * counts[mark] >= max(counts.values()))
    rows = [tables.split_cells(text, separator) for _, text in head]
    width = max(map(len, rows), default=0)
    if width < 4:
        raise InputError(
            f"{path}: no cards found. Each row needs a label and a picture's pixels, separated "
            "by commas, semicolons, tabs or spaces."
        )
    # A title has few cells, and those are not mostly numbers as a cut-off card's would be.
    for start, first in enumerate(rows):  # noqa: B007
        numbers = (cells := as_numbers(first, ","))[~np.isnan(cells)]
        if len(first) > width / 2 or len(numbers) > max(1, len(first) / 2):
            break
    is_named = bool({*map(column_name, first)} & {*LABEL_HEADERS[:4]})
    is_counted = len(numbers) >= (2 if is_named else 9) and (np.diff(numbers) == 1).all()
    body = itertools.chain(head[start:], lines)
    # A card whose pixels are all "nan" repeats itself, as a header does not.
    if is_counted or len(numbers) < len(first) / 2 < len({*first}):
        return Table(path, separator, first, (row for row in body if row[1] != head[start][1]))
    width = Counter(map(len, rows[start:])).most_common(1)[0][0]
    return Table(path, separator, [f"column {at + 1}" for at in range(width)], body)


def _compact(numbers: NDArray[Any]) -> NDArray[Any]:
    """As bytes where they fit, and else as single floats."""
    with np.errstate(invalid="ignore"):
        small = numbers.astype(np.uint8)
    return small if np.array_equal(small, numbers) else numbers.clip(-1e30, 1e30).astype(np.float32)


def _stated(table: Table, wanted: str, key: str) -> int:
    columns = {column_name(name): at for at, name in enumerate(table.names)}
    # pandas and R put the rows' numbers first, under no name.
    columns |= {"first": int(not table.names[0]), "last": len(table.names) - 1}
    if column_name(wanted) not in columns:
        raise InputError(
            f"{key} = {brief(wanted)}: {table.path} has no such column. "
            + did_you_mean(wanted, ["first", "last", table.names[0], table.names[-1]])
        )
    return columns[column_name(wanted)]


def _headed(header: list[str], shape: Shape) -> int | None:
    """The column that the header calls the label, or the only one that it sets apart."""
    names, pixels = [*map(column_name, header)], _pixel_columns(header, None)
    others = [at for at in {*range(len(names))} - {*pixels} if names[at] not in ROW_NUMBER_HEADERS]
    apart = others[0] if len(others) == 1 and is_picture(len(pixels), shape) else None
    return next((names.index(name) for name in LABEL_HEADERS if name in names), apart)


def _pixel_columns(names: list[str], label: int | None) -> list[int]:
    """Where the header numbers its pixels: those columns, in order, without ids and notes."""
    stems = {at: re.sub(r"\d+", "0", name) for at, name in enumerate(names) if at != label}
    stem, count = Counter(stems.values()).most_common(1)[0]
    if count < len(stems) / 2:
        return [*stems]
    columns = [at for at in stems if stems[at] == stem]
    if stem.count("0") == 1:
        columns.sort(key=lambda at: int(re.findall(r"\d{1,9}", names[at])[0]))
    return columns


def _read(
    table: Table, columns: list[int], texts: list[int], shape: Shape
) -> tuple[list[int], NDArray[Any], NDArray[Any]]:
    """The rows' line numbers, their `columns` as numbers, and their `texts`."""
    lines: list[int] = []
    blocks, cells = [], []
    for more, numbers, words in table.batches(columns, texts):
        lines += more
        check_count(len(lines), shape, str(table.path))
        if len(lines) * len(columns) > MAX_PIXELS:
            raise InputError(f"{table.path}: over the limit of {MAX_PIXELS:,} pixels. Use fewer.")
        blocks.append(_compact(numbers))
        cells.append(words)
    check_count(len(lines), shape, str(table.path))
    return lines, np.concatenate(blocks), np.concatenate(cells)


def _labels(path: Path, texts: list[str], lines: list[int]) -> list[str]:
    """A whole number as numpy.savetxt or a spreadsheet wrote it, such as 3.000e+00, is made 3."""
    if "" in texts:
        raise InputError(f"{path}, line {lines[texts.index('')]}: no label. Add one.")
    if texts[-1].casefold() in ("total", "sum") and texts.count(texts[-1]) == 1:
        raise InputError(f"{path}: the last row, {texts[-1]}, looks like a sum. Remove it.")
    decimals = [text for text in {*texts} if "." in text or "," in text]
    numbers = as_numbers([text.replace(",", ".") for text in decimals])
    whole = {text: f"{n:.0f}" for text, n in zip(decimals, numbers, strict=True) if n.is_integer()}
    return [whole.get(text, text) for text in texts]


def _label_end(
    first: NDArray[Any], inner: NDArray[Any], last: NDArray[Any], usual: str | None
) -> str | None:
    """Which end of the rows holds the labels, if beyond doubt. `usual` is the training deck's.

    A pixel is a number, and takes much the same values as the pixel beside it.
    """
    words = np.isnan([first, last]).sum(axis=1)
    if words.max() >= min(2, len(first) / 2):  # One word among many numbers is a slip.
        return "last" if words[1] > words[0] else "first"
    lead = _distance(first, inner[:, 0]) - _distance(last, inner[:, -1])
    chance = min(0.4, 2 / math.sqrt(len(first)))
    if usual in ("first", "last"):
        return usual if (lead if usual == "last" else -lead) <= chance else None
    first_varies, last_varies = np.ptp([first, last], axis=1) != 0
    if lead > chance or (first_varies and not last_varies and lead > 0):
        return "first"
    # The first column is the documented place, so only one that never varies gives way.
    return "last" if lead < -chance and not first_varies else None


def _distance(*columns: NDArray[Any]) -> float:
    """Kolmogorov and Smirnov's, between two columns' values: 0 if alike, and at most 1."""
    pair = np.sort(columns)
    below = [np.searchsorted(values, pair, side="right") for values in pair]
    return float(np.abs(below[0] - below[1]).max() / pair.shape[1])
