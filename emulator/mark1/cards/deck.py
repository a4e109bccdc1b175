"""A deck: pictures at the retina's size, each with a label."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Deck:
    """`images` is n x rows x columns, 0 for the black card and 255 for the white figure."""

    images: NDArray[np.uint8]
    labels: NDArray[np.str_]

    def __len__(self) -> int:
        return len(self.images)


def sorted_labels(labels: Iterable[str]) -> list[str]:
    """The distinct labels in the order that R-units take them: by value if all are numbers."""
    names = sorted({str(label) for label in labels})
    try:
        return sorted(names, key=float)
    except ValueError:
        return names
