"""Decks drawn in a text file: a `label:` line, then rows of # and . for each card."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from mark1.cards.arrays import MAX_SIDE_PIXELS, finished_deck, in_batches, is_picture
from mark1.cards.deck import Deck, Shape, Treatment, check_count
from mark1.cards.resampling import fitted
from mark1.errors import InputError, brief
from mark1.tables import Line, filled_lines

MAX_BYTES = 100_000_000
FIGURE = "#Xx*@1█■"
GROUND = ".-_0·□"
EXAMPLE = 'Start each card with a line such as "label: E", then draw its rows with # and dots.'

_LABEL = re.compile(r"label\s*[:=]\s*(.*)", re.IGNORECASE)
# Word processors turn three dots into an ellipsis.
_CELLS = str.maketrans({**dict.fromkeys(FIGURE, "#"), **dict.fromkeys(GROUND, "."), "…": "..."})


@dataclass
class Grid:
    line: int
    label: str | None
    rows: int = 0
    columns: int = 0
    cells: bytearray = field(default_factory=bytearray)

    @property
    def size(self) -> str:
        return f"{self.rows} x {self.columns}"


def are_grids(head: list[Line], shape: Shape) -> bool:
    """Whether a text file that starts with these lines holds grids, and not a table."""
    texts = [text.strip() for _, text in head]
    if not texts or any(map(_LABEL.fullmatch, texts)):
        return bool(texts)
    cells = texts[-1].split()
    width, row = len(cells), "".join(cells)
    if width in (1, len(row)) and not row.translate(_CELLS).strip("#."):
        # Spaced 0s and 1s, with any label such as X, are a table if long enough to be pictures.
        is_long = width > 36 or (width > 10 and is_picture(width - 1, shape))
        return width == len(texts) or not (is_long and row[1:-1].isdecimal())
    return False


def read_grids(path: Path, shape: Shape, treatment: Treatment) -> Deck:
    grids = _parse(path, shape)
    if not grids:
        raise InputError(f"{path}: no cards found. {EXAMPLE}")
    first = grids[0]
    if first.label is None and len(grids) > 1:
        raise InputError(f"{path}, line {first.line}: a grid has no label. {EXAMPLE}")
    for grid in grids:
        if not grid.rows:
            raise InputError(f"{path}, line {grid.line}: a label has no grid under it. Draw one.")
        if grid.size != first.size:
            raise InputError(
                f"{path}, line {grid.line}: this card is {grid.size} but the first is "
                f"{first.size}. Draw all cards one size, each under its own label line."
            )
    cells = np.frombuffer(b"".join(grid.cells for grid in grids), np.uint8)
    images = (cells == ord("#")).reshape(len(grids), first.rows, -1)
    labels = None if first.label is None else [grid.label for grid in grids]
    # A grid says for itself which cells are the figure.
    cards = np.empty((len(images), *shape), np.uint8)
    for part in in_batches(len(images), images[0].size, shape):
        cards[part] = fitted(images[part].astype(np.float32), shape, treatment.crop)
    return finished_deck(cards, labels, shape, Treatment(crop=treatment.crop), str(path))


def _parse(path: Path, shape: Shape) -> list[Grid]:
    grids: list[Grid] = []
    previous = 0
    for line, text in filled_lines(path, MAX_BYTES):
        text = text.strip()
        if heading := _LABEL.fullmatch(text):
            if not heading[1]:
                raise InputError(f"{path}, line {line}: the label is empty. {EXAMPLE}")
            grids.append(Grid(line, heading[1]))
            check_count(len(grids), shape, str(path))
            continue
        marks = text.translate(_CELLS).split()
        row = "".join(marks)
        if row.strip("#.") or (len(marks) > 1 and len(row) > len(marks)):
            is_comment = text.startswith(("# ", "//")) and re.search(r"[^\W\d_Xx]{2}", text)
            is_title = not grids and row.count("#") + row.count(".") < len(row) / 2
            if is_comment or is_title:
                continue
            raise InputError(f"{path}, line {line}: {brief(text)} is not a row of cells. {EXAMPLE}")
        if not grids or (grids[-1].label is None and line > previous + 1):
            grids.append(Grid(line, None))
            if len(grids) > 1:
                break
        grid = grids[-1]
        if grid.rows and len(row) != grid.columns:
            raise InputError(
                f"{path}, line {line}: the row has {len(row)} cells, but the one above has "
                f"{grid.columns}. {EXAMPLE}"
            )
        grid.rows, grid.columns = grid.rows + 1, len(row)
        if max(grid.rows, grid.columns) > MAX_SIDE_PIXELS:
            raise InputError(
                f"{path}, line {line}: the card is over the limit of {MAX_SIDE_PIXELS:,} cells "
                f"a side. {EXAMPLE}"
            )
        grid.cells += row.encode()
        previous = line
    return grids


def grids_text(deck: Deck, name: str) -> str:
    if not np.isin(deck.images, (0, 255)).all():
        raise InputError(f"{name}: grids cannot hold this deck's greys. Write an .npz file.")
    cards = []
    for label, image in zip(deck.labels, deck.images, strict=True):
        cells = np.where(image, ord("#"), ord(".")).astype(np.uint8)
        cards.append(f"label: {label}\n" + "".join(f"{row.tobytes().decode()}\n" for row in cells))
    return "\n".join(cards)
