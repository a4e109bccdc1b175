"""Names for the kinds of array that the package passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Picture = NDArray[np.uint8]
# A structured array, with a row for each trial, card or point.
Records = NDArray[Any]
# Arrays by name, as an .npz file holds them.
State = dict[str, NDArray[Any]]
