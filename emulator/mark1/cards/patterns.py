"""Cards for the textbook tasks: left or right, square or circle, logic, and parity."""

from itertools import product
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.random import RandomState
from pydantic import Field

from mark1.cards.deck import MAX_CARDS, Deck, Shape
from mark1.cards.recipe import WHITE, Figure, Recipe, blank_deck, check_fit, scatter, stamp
from mark1.errors import InputError


class LeftRight(Recipe):
    """A square mark anywhere in one half of the field."""

    count: int = Field(200, ge=2, le=MAX_CARDS)
    mark_cells: int = Field(6, ge=1)

    def figures(self, shape: Shape, random: RandomState, folder: Path) -> Deck:
        half = shape[1] // 2
        check_fit("mark_cells", self.mark_cells, min(shape[0], half), shape)
        mark = _block(self.mark_cells)
        deck = blank_deck(["left", "right"], self.count, shape)
        for card, label in zip(deck.images, deck.labels, strict=True):
            side = card[:, :half] if label == "left" else card[:, -half:]
            scatter(side, mark, None, random)
        return deck


class Shapes(Recipe):
    """Outlines of circles and squares, of varied width, near the centre."""

    count: int = Field(120, ge=2, le=MAX_CARDS)
    min_width_cells: int = Field(10, ge=4)
    max_width_cells: int = Field(16, ge=4)
    outline_cells: int = Field(2, ge=1)
    shift_cells: int = Field(1, ge=0)

    def figures(self, shape: Shape, random: RandomState, folder: Path) -> Deck:
        check_fit("max_width_cells", self.max_width_cells, min(shape), shape)
        if self.min_width_cells > self.max_width_cells:
            raise InputError(
                f"min_width_cells = {self.min_width_cells}: it should be at most "
                f"max_width_cells, {self.max_width_cells}."
            )
        deck = blank_deck(["circle", "square"], self.count, shape)
        for card, label in zip(deck.images, deck.labels, strict=True):
            width = random.randint(self.min_width_cells, self.max_width_cells + 1)
            y, x = np.abs(np.indices((width, width)) - (width - 1) / 2)
            depth = width / 2 - (np.hypot(y, x) if label == "circle" else np.maximum(y, x))
            outline = (depth > 0) & (depth <= min(self.outline_cells, width))
            scatter(card, outline * np.uint8(WHITE), self.shift_cells, random)
        return deck


class Logic(Recipe):
    """The four cases of two spots, labelled 1 where the function is true."""

    count: int = Field(4, ge=4, le=MAX_CARDS)
    function: Literal["and", "or", "xor"] = "xor"
    spot_cells: int = Field(6, ge=1)

    def figures(self, shape: Shape, random: RandomState, folder: Path) -> Deck:
        half = shape[1] // 2
        check_fit("spot_cells", self.spot_cells, min(shape[0], half), shape)
        truth = {"and": "0001", "or": "0111", "xor": "0110"}[self.function]
        deck = blank_deck(list(truth), self.count, shape)
        top, margin = (shape[0] - self.spot_cells) // 2, (half - self.spot_cells) // 2
        lefts = margin, shape[1] - margin - self.spot_cells
        for case, spots in enumerate(product((False, True), repeat=2)):
            for card, (lit, left) in product(deck.images[case::4], zip(spots, lefts, strict=True)):
                if lit:
                    stamp(card, _block(self.spot_cells), top, left)
        return deck


class Parity(Recipe):
    """An even or odd number of spots on a grid of places.

    Every place but one is lit by the toss of a coin and that one sets the parity, so any part of
    the card that leaves out a place is distributed alike in the two classes.
    """

    count: int = Field(2000, ge=2, le=MAX_CARDS)
    spot_cells: int = Field(2, ge=1)
    gap_cells: int = Field(1, ge=0)

    def figures(self, shape: Shape, random: RandomState, folder: Path) -> Deck:
        check_fit("spot_cells", self.spot_cells, min(shape) // 2, shape)
        check_fit("gap_cells", self.gap_cells, min(shape) - 2 * self.spot_cells, shape)
        pitch = self.spot_cells + self.gap_cells
        rows, columns = ((side + self.gap_cells) // pitch for side in shape)
        deck = blank_deck(["even", "odd"], self.count, shape)
        lit = random.randint(2, size=(self.count, rows, columns), dtype=np.uint8)
        lit[:, 0, 0] ^= lit.sum(axis=(1, 2)) % 2 != (deck.labels == "odd")
        place = np.pad(_block(self.spot_cells), (0, self.gap_cells))
        height, width = rows * pitch - self.gap_cells, columns * pitch - self.gap_cells
        for card, spots in zip(deck.images, np.kron(lit, place).astype(np.uint8), strict=True):
            stamp(card, spots[:height, :width], (shape[0] - height) // 2, (shape[1] - width) // 2)
        return deck


def _block(cells: int) -> Figure:
    return np.full((cells, cells), WHITE, np.uint8)
