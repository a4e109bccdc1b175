"""Decks in CSV files: a label and a picture's pixels on each row."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict, TypeAdapter

from mark1 import tables
from mark1.cards.arrays import deck_from_arrays
from mark1.cards.deck import Deck, Shape, Treatment, check_count
from mark1.errors import InputError, brief

MAX_BYTES = 1_500_000_000
MAX_PIXELS = 100_000_000
BATCH_CHARACTERS = 2_000_000
LABEL_HEADERS = ("label", "labels", "class", "target", "category", "letter", "digit", "y")

TRUTH = {"true": 1.0, "false": 0.0}

_DECIMALS = TypeAdapter(list[float], config=ConfigDict(defer_build=True))

Line = tuple[int, str]


@dataclass(frozen=True)
class Layout:
    separator: str
    width: int
    header: str | None
    label_column: int | None
    pixel_columns: list[int]


def read_pixel_table(path: Path, shape: Shape, treatment: Treatment) -> Deck:
    lines = tables.filled_lines(path, MAX_BYTES)
    layout, first_rows = _layout(_batch(lines), shape, path)
    rows = (row for row in chain(first_rows, lines) if row[1] != layout.header)
    labels: list[str] = []
    blocks: list[NDArray[Any]] = []
    while batch := _batch(rows):
        names, pixels = _read_plain(batch, layout) or _read_cell_by_cell(batch, layout, path)
        if layout.label_column is not None and "" in names:
            raise InputError(f"{path}, line {batch[names.index('')][0]}: no label. Add one.")
        labels += names
        check_count(len(labels), shape, str(path))
        if len(labels) * pixels.shape[1] > MAX_PIXELS:
            raise InputError(f"{path}: over the limit of {MAX_PIXELS:,} pixels. Use fewer cards.")
        blocks.append(pixels)
    check_count(len(labels), shape, str(path))
    images = np.concatenate(blocks)
    blocks.clear()
    if layout.label_column is None:
        return deck_from_arrays(images, None, shape, treatment, str(path))
    if layout.header is None and layout.label_column == 0:
        _check_label_is_first(images, path)
    if labels[-1].casefold() in ("total", "sum") and labels.count(labels[-1]) == 1:
        raise InputError(f"{path}: the last row, {labels[-1]}, looks like a sum. Remove it.")
    plain = {label: _plain_label(label) for label in set(labels)}
    return deck_from_arrays(images, [plain[label] for label in labels], shape, treatment, str(path))


def _batch(lines: Iterator[Line]) -> list[Line]:
    batch: list[Line] = []
    size = 0
    for line in islice(lines, 2000):
        batch.append(line)
        size += len(line[1])
        if size > BATCH_CHARACTERS:
            break
    return batch


def _layout(head: list[Line], shape: Shape, path: Path) -> tuple[Layout, list[Line]]:
    """What the columns hold, and `head` without its titles and header."""
    sample = [text for _, text in head[: tables.MAX_TITLE_ROWS]]
    counts = {mark: sum(text.count(mark) for text in sample) for mark in tables.SEPARATORS}
    separator = next(mark for mark, count in counts.items() if 2 * count >= max(counts.values()))
    rows = [tables.split_cells(text, separator) for text in sample]
    width = max(map(len, rows), default=0)
    # A title has few cells, and those are not mostly numbers as a cut-off card's would be.
    titles = (len(row) <= width / 2 and _numbers(row) <= max(1, len(row) / 2) for row in rows)
    start = next((at for at, title in enumerate(titles) if not title), 0)
    if width < 4:
        raise InputError(
            f"{path}: no cards found. Each row needs a label and a picture's pixels, separated "
            "by commas, semicolons or tabs."
        )
    first = rows[start]
    names = [tables.column_name(cell) for cell in first]
    label = next((names.index(name) for name in LABEL_HEADERS if name in names), None)
    counted = [cell for cell in first if cell.isdecimal()]
    numbered = len(counted) > 16 and counted == [str(n) for n in range(len(counted))]
    # pandas heads unnamed columns 0, 1, 2, ...
    named = label is not None and names[label] != "y" and len(set(first)) == len(first)
    # A card whose pixels are all "nan" repeats itself, as a header does not.
    worded = _numbers(first) < len(first) / 2 and (label is not None or len(set(first)) > width / 2)
    if worded or numbered or named:
        header, width, start = sample[start], len(first), start + 1
    else:
        header, names, label = None, [], None
        lengths = [len(row) for row in rows[start:]]
        width = max(lengths, key=lengths.count)

    def is_picture(pixels: int) -> bool:
        return pixels == shape[0] * shape[1] or (pixels > 1 and math.isqrt(pixels) ** 2 == pixels)

    if label is None and not is_picture(width):
        data = rows[start:]
        words = [any(not _numbers([row[end]]) for row in data if row) for end in (0, -1)]
        label = width - 1 if words == [False, True] else 0
    pixels = [column for column in range(width) if column != label]
    if names:
        pixels = _named_pixels(first, pixels)
    if not is_picture(len(pixels)):
        raise InputError(
            f"{path}, line {head[max(0, start - bool(header))][0]}: {len(pixels)} pixels make no "
            f"square picture. Give each row one label and, say, {shape[0] * shape[1]} pixels."
        )
    return Layout(separator, width, header, label, pixels), head[start:]


def _numbers(cells: list[str]) -> int:
    return sum(_pixel(cell, ",") is not None for cell in cells)


def _pixel(cell: str, mark: str | None) -> float | None:
    return TRUTH.get(cell.lower(), tables.as_number(cell, mark))


def _named_pixels(header: list[str], columns: list[int]) -> list[int]:
    """Where the header numbers its pixels: those columns, in order, without ids and notes."""
    numbers = {column: re.findall(r"\d{1,9}", header[column]) for column in columns}
    numbered = [column for column in columns if numbers[column]]
    if len(numbered) < len(columns) / 2:
        return columns
    if all(len(numbers[column]) == 1 for column in numbered):
        order = {int(numbers[column][0]): column for column in numbered}
        if len(order) == len(numbered):
            return [order[number] for number in sorted(order)]
    return numbered


def _read_plain(batch: list[Line], layout: Layout) -> tuple[list[str], NDArray[Any]] | None:
    """Labels and pixels by a fast reader, or None if the rows need a closer look."""
    mark, label = layout.separator, layout.label_column
    texts = [text.rstrip(mark + " ") for _, text in batch]
    quoted = any('"' in text for text in texts)
    if any(text.count(mark) != layout.width - 1 or (quoted and ' "' in text) for text in texts):
        return None
    commas = mark != "," and any("," in text for text in texts)
    try:
        pixels = _pixels_in([text.replace(",", ".") for text in texts] if commas else texts, layout)
    except ValueError:
        return None
    if len(pixels) != len(batch) or not float(np.abs(pixels).max()) <= 1e30:
        return None
    if commas and pixels.max() > 1:  # 1,234 may be a thousand and more.
        cells = (cell for text in texts for cell in tables.split_cells(text, mark))
        if tables.decimal_mark(cells) != ",":
            return None
    if label is None:
        names = [""] * len(batch)
    elif quoted:
        names = _columns(texts, mark, [label], object)[:, 0].tolist()
    else:
        names = [text.split(mark, label + 1)[label] for text in texts]
    # Not bytes, which would say that white is 255 whatever the file's own scale.
    compact = np.int16 if pixels.dtype == np.uint8 else np.float32
    return [name.strip() for name in names], pixels.astype(compact)


def _pixels_in(texts: list[str], layout: Layout) -> NDArray[Any]:
    mark = layout.separator
    with suppress(ValueError):
        return _columns(texts, mark, layout.pixel_columns, np.uint8)
    if layout.pixel_columns == list(range(1, layout.width)):
        # Decimals parse several times faster as JSON than through NumPy's reader.
        with suppress(ValueError):
            cells = ",".join(text.partition(mark)[2] for text in texts).replace(mark, ",")
            values = _DECIMALS.validate_json(f"[{cells}]", strict=True)
            return np.fromiter(values, np.float64).reshape(len(texts), layout.width - 1)
    return _columns(texts, mark, layout.pixel_columns, np.float64)


def _columns(texts: list[str], mark: str, columns: list[int], dtype: type) -> NDArray[Any]:
    return np.loadtxt(texts, dtype, None, mark, usecols=columns, ndmin=2, quotechar='"')


def _read_cell_by_cell(
    batch: list[Line], layout: Layout, path: Path
) -> tuple[list[str], NDArray[Any]]:
    rows = [tables.split_cells(text, layout.separator) for _, text in batch]
    needed = max(*layout.pixel_columns, layout.label_column or 0) + 1
    for (line, _), cells in zip(batch, rows, strict=True):
        if not needed <= len(cells) <= layout.width:
            raise InputError(
                f"{path}, line {line}: the row has {len(cells)} cells, not {layout.width}. "
                "Give every row a label and the same number of pixels."
            )
    pixels = [[cells[column] for column in layout.pixel_columns] for cells in rows]
    distinct = dict.fromkeys(chain.from_iterable(pixels))
    mark = tables.decimal_mark(distinct)
    value = {cell: _pixel(cell, mark) for cell in distinct}
    for cell in (cell for cell, number in value.items() if number is None or abs(number) > 1e30):
        at = next(at for at, row in enumerate(pixels) if cell in row)
        column = layout.pixel_columns[pixels[at].index(cell)] + 1
        raise InputError(
            f"{path}, line {batch[at][0]}, column {column}: the pixel is {brief(cell)}. "
            "Write a plain number, such as 255 or 0.5."
        )
    label = layout.label_column
    names = ["" if label is None else cells[label] for cells in rows]
    return names, np.array([[value[cell] for cell in row] for row in pixels], np.float32)


def _plain_label(label: str) -> str:
    """A whole number as numpy.savetxt or a spreadsheet wrote it, such as 3.000e+00, made 3."""
    number = tables.as_number(label, tables.decimal_mark([label]))
    written_out = number is not None and number.is_integer() and {".", ","} & set(label)
    return str(int(number or 0)) if written_out else label


def _check_label_is_first(images: NDArray[Any], path: Path) -> None:
    """Refuse two-tone pictures whose last pixel takes values that no other pixel has."""
    sample = images[:1000]
    tones = np.union1d(sample[:, :-1], 0)
    if len(tones) <= 2 and not np.isin(sample[:, -1], tones).all():
        raise InputError(
            f"{path}: the last column looks like the labels. Move it to the front, or add a "
            "header row that names it label."
        )
