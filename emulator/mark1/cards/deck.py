"""A deck: pictures at the retina's size, each with a label."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from mark1.errors import InputError

MAX_CARDS = 200_000
MAX_LABELS = 256
MAX_LABEL_LENGTH = 100
MAX_DECK_CELLS = 200_000_000

Shape = tuple[int, int]
Ink = Literal["auto", "dark", "light"]
# "mixed" decks have both grounds; "unturned" ones reached the camera as dark figures on white.
UsualInk = Literal[Ink, "mixed", "unturned"]


@dataclass(frozen=True)
class Treatment:
    """How a deck's pictures became cards, kept so that later pictures are treated alike.

    `ink`, `white_level` and `crop` are as the user stated them. The `usual_` fields are what
    was found in the deck; they decide for a later picture that does not speak for itself.
    """

    ink: Ink = "auto"
    white_level: float | None = None
    crop: bool = False
    usual_ink: UsualInk = "auto"
    usual_white_level: float | None = None


UNSTATED = Treatment()


@dataclass(frozen=True, eq=False)
class Deck:
    """`images` is n x rows x columns, 0 for the black card and 255 for the white figure."""

    images: NDArray[np.uint8]
    labels: NDArray[np.str_]
    treatment: Treatment = UNSTATED

    def __len__(self) -> int:
        return len(self.images)

    def take(self, chosen: NDArray[np.bool_] | NDArray[np.intp]) -> "Deck":
        """The cards that a mask or a list of indices picks."""
        return Deck(self.images[chosen], self.labels[chosen], self.treatment)


def sorted_labels(labels: Iterable[str]) -> list[str]:
    """The distinct labels in the order that R-units take them: by value if all are numbers."""
    names = sorted({str(label) for label in labels})
    try:
        numeric = all(math.isfinite(float(name)) for name in names)
    except ValueError:
        return names
    return sorted(names, key=float) if numeric else names


def check_count(count: int, shape: Shape, name: str) -> None:
    """Refuse an empty deck, or one too large to hold, before its cards are made."""
    if count == 0:
        raise InputError(f"{name}: the deck is empty. Give it at least one card.")
    limit = min(MAX_CARDS, MAX_DECK_CELLS // (shape[0] * shape[1]))
    if count > limit:
        raise InputError(f"{name}: the deck is over the limit of {limit:,} cards. Use fewer.")
