"""Names for the kinds of array that the package passes around."""

import math
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
# The number is that of the axes.
Table = Annotated[Floats, 2]
Planes = Annotated[Floats, 3]
Picture = Annotated[NDArray[np.uint8], 2]
# A structured array, with a row for each trial, card or point.
Records = NDArray[Any]
# Arrays by name, as an .npz file holds them.
State = dict[str, NDArray[Any]]


def aligned(shape: tuple[int, ...]) -> Floats:
    """An empty array that starts on a line of the cache, which makes vectorised loops faster."""
    block = np.empty(math.prod(shape) + 7)
    return np.ndarray(shape, float, block, -block.ctypes.data % 64)


def frozen(array: Floats) -> Floats:
    """The same array, which can no longer be written to."""
    array.flags.writeable = False
    return array


def as_picture(image: NDArray[Any]) -> Picture:
    """An array in the one layout that the compiled loops take."""
    return np.require(image, np.uint8, ["C", "W"])


def as_records(columns: Mapping[str, NDArray[Any]]) -> Records:
    """Columns of one length as a table, which `pandas.DataFrame` takes with their names."""
    kinds = [(name, column.dtype) for name, column in columns.items()]
    table = np.empty(len(next(iter(columns.values()))), kinds)
    for name, column in columns.items():
        table[name] = column
    return table
