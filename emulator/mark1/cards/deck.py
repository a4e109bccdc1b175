"""A deck: pictures at the retina's size, each with a label."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from mark1.errors import InputError
from mark1.phrases import counted, percent

MAX_CARDS = 200_000
MAX_LABELS = 256
MAX_LABEL_LENGTH = 100
MAX_DECK_CELLS = 200_000_000
MID_GREY = 128  # the S-units are trimmed to switch here
NO_LABEL = ""

Shape = tuple[int, int]
Ink = Literal["auto", "dark", "light"]
# No picture of an "unturned" deck is turned over. Format 1 runs also call that "mixed".
UsualInk = Literal[Ink, "unturned", "mixed"]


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
    usual_black_level: float | None = None
    usual_label_column: str | None = None

    def for_later_pictures(self) -> "Treatment":
        """With what goes without saying: drawn cards are bytes, and arrays were bright figures."""
        if self.usual_white_level is None:
            return replace(self, usual_white_level=255)
        return replace(self, usual_ink="light") if self.usual_ink == "auto" else self


UNSTATED = Treatment()


@dataclass(frozen=True, eq=False)
class Deck:
    """`images` is n x rows x columns, 0 for the black card and 255 for the white figure.

    A deck just read from a user's pictures names its `source`, and says which were `turned` over.
    """

    images: NDArray[np.uint8]
    labels: NDArray[np.str_]
    treatment: Treatment = UNSTATED
    source: str = ""
    turned: NDArray[np.bool_] | None = None

    def __len__(self) -> int:
        return len(self.images)

    def take(self, chosen: NDArray[np.bool_] | NDArray[np.intp]) -> "Deck":
        """The cards that a mask or a list of indices picks."""
        turned = None if self.turned is None else self.turned[chosen]
        return replace(self, images=self.images[chosen], labels=self.labels[chosen], turned=turned)

    def description(self) -> str:
        """In a line: the cards, the labels, whether they were turned over, and the cells lit."""
        labels = sorted_labels(self.labels)
        shown = ", ".join(labels[:10]) + (", ..." if len(labels) > 10 else "")
        turned = 0 if self.turned is None else np.count_nonzero(self.turned)
        how = "not" if not turned else "all" if turned == len(self) else f"{turned:,}"
        lit = np.count_nonzero(self.images >= MID_GREY) / self.images.size
        return (
            f"{counted(len(self), 'card')}, {counted(len(labels), 'label')} ({shown}); "
            f"{how} turned over; {percent(lit)} of cells lit"
        )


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
