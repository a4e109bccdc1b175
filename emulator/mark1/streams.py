"""Named random streams, so that one kind of draw never shifts another."""

import zlib

import numpy as np


def stream(seed: int, name: str, *keys: int) -> np.random.RandomState:
    """The stream for one purpose of one run; `keys` split it further, as by block of trials.

    NumPy freezes `RandomState`'s methods but not `Generator`'s, and a stored run must replay
    under any later NumPy.
    """
    sequence = np.random.SeedSequence(seed, spawn_key=(zlib.crc32(name.encode()), *keys))
    return np.random.RandomState(np.random.PCG64(sequence))
