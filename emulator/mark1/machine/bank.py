"""What all banks have in common. A bank holds every part of one kind, a record for each."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from mark1.machine.clock import Interval
from mark1.settings import Settings
from mark1.streams import stream

# A structured array: `records["coil"]` in NumPy, and `records[i].coil` in a compiled loop.
Records = NDArray[Any]
Floats = NDArray[np.float64]
State = dict[str, NDArray[Any]]


def record(floats: str, ints: str = "", flags: str = "") -> np.dtype[Any]:
    kinds = ((floats, "f8"), (ints, "i4"), (flags, "?"))
    return np.dtype([(name, kind) for names, kind in kinds for name in names.split()], align=True)


def spread(seed: int, name: str, shape: int | tuple[int, ...], deviation: float) -> Floats:
    """Log-normal factors about 1, from a stream of their own; exactly 1 if `deviation` is 0."""
    if not deviation:
        return np.ones(shape)
    return np.exp(deviation * stream(seed, name).standard_normal(shape))


class Bank:
    """`STATE` names the fields of `parts` that a snapshot keeps; `tune` derives all the others."""

    STATE: ClassVar[tuple[str, ...]]
    parts: Records

    def tune(self, settings: Settings) -> None:
        """Take up changed controls, faults or state. `settings` are the effective ones."""
        raise NotImplementedError

    def advance(self, interval: Interval) -> None:
        """Solve the interval, which the banks before this one have solved already."""
        raise NotImplementedError

    def state(self) -> State:
        return {field: self.parts[field].copy() for field in self.STATE}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        for field in self.STATE:
            self.parts[field] = state[field]
