"""What the [cards] tables that draw their own pictures have in common."""

from abc import abstractmethod
from pathlib import Path

import numpy as np
from numpy.random import RandomState
from numpy.typing import NDArray
from pydantic import Field, field_validator

from mark1.cards.deck import MAX_CARDS, Deck, Shape, check_count
from mark1.errors import InputError
from mark1.validation import Schema

Figure = NDArray[np.uint8]
WHITE = 255


class Recipe(Schema):
    """A family of cards. Its errors name a key; the caller adds the file and the table."""

    count: int | None = Field(None, ge=1, le=MAX_CARDS)
    noise_fraction: float = Field(0.0, ge=0, le=0.5)
    brightness_range: list[float] = Field([1.0, 1.0], min_length=2, max_length=2)

    @field_validator("brightness_range")
    @classmethod
    def _in_order(cls, ends: list[float]) -> list[float]:
        if not 0 < ends[0] <= ends[1] <= 1:
            raise ValueError("it should be [dimmest, brightest], each above 0 and at most 1")
        return ends

    @property
    def is_a_sample(self) -> bool:
        """Whether the cards are drawn at random, so that one may stand in for another."""
        return True

    @abstractmethod
    def figures(self, shape: Shape, random: RandomState, folder: Path) -> Deck:
        """The cards at full brightness and without noise."""

    def draw(self, shape: Shape, random: RandomState, folder: Path) -> Deck:
        deck = self.figures(shape, random, folder)
        dimmest, brightest = self.brightness_range
        if self.noise_fraction or dimmest < 1:
            for card in deck.images:
                flipped = random.random_sample(shape) < self.noise_fraction
                card[flipped] = WHITE - card[flipped]
                card[:] = np.rint(card * random.uniform(dimmest, brightest))
        return deck


def corners(size: int, field: int, shift_cells: int | None) -> range:
    """Along one axis, where a figure may start: inside the field, and that near its centre."""
    reach = field if shift_cells is None else shift_cells
    centred = (field - size) // 2
    return range(max(0, centred - reach), min(field - size, centred + reach) + 1)


def stamp(card: Figure, figure: Figure, top: int, left: int) -> None:
    card[top : top + figure.shape[0], left : left + figure.shape[1]] = figure


def scatter(card: Figure, figure: Figure, shift_cells: int | None, random: RandomState) -> None:
    """Stamp the figure at a random place, within `shift_cells` of the centre."""
    tops, lefts = (corners(figure.shape[axis], card.shape[axis], shift_cells) for axis in (0, 1))
    stamp(card, figure, tops[random.randint(len(tops))], lefts[random.randint(len(lefts))])


def blank_deck(labels: list[str], count: int, shape: Shape) -> Deck:
    """Black cards whose labels take turns."""
    check_count(count, shape, "count")
    return Deck(np.zeros((count, *shape), np.uint8), np.resize(np.array(labels), count))


def check_fit(key: str, value: int, most: int, shape: Shape) -> None:
    if value > most:
        raise InputError(
            f"{key} = {value}: it should be at most {most} to fit {shape[0]} x {shape[1]} cells "
            "(cells.rows x cells.columns)."
        )
