"""Decks in the idx format of MNIST and its kin: a file of images, and one of labels beside it."""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mark1.cards.arrays import deck_from_arrays
from mark1.cards.deck import Deck, Shape, Treatment
from mark1.errors import InputError
from mark1.tables import opened

MAX_BYTES = 500_000_000  # the file, and its array once unpacked
TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}


def is_idx(start: bytes) -> bool:
    """Whether a file starts with two zero bytes, a type and a number of dimensions."""
    return len(start) >= 4 and start[:2] == b"\0\0" and start[2] in TYPES and 0 < start[3] <= 4


def read_idx(path: Path, shape: Shape, treatment: Treatment) -> Deck:
    """Without a labels file, the cards have no labels."""
    images = _array(path)
    if images.ndim == 1:
        raise InputError(f"{path}: this file holds labels. Name the images file beside it.")
    name = re.sub(r"\.gz$", "", path.name).replace("images", "labels").replace("idx3", "idx1")
    beside = (path.with_name(name + ending) for ending in ("", ".gz"))
    labels = next((_array(file) for file in beside if file != path and file.is_file()), None)
    return deck_from_arrays(images, labels, shape, treatment, str(path))


def _array(path: Path) -> NDArray[Any]:
    with opened(path, MAX_BYTES) as file:
        if not is_idx(start := file.read(4)):
            raise InputError(f"{path}: not an idx file. Fetch it again.")
        kind = np.dtype(TYPES[start[2]])
        sides = [int.from_bytes(file.read(4)) for _ in range(start[3])]
        size = math.prod(sides) * kind.itemsize
        if max(size, *sides) > MAX_BYTES:
            raise InputError(f"{path}: over the limit of {MAX_BYTES / 1e6:.0f} MB unpacked.")
        data = file.read(size + 1)
    if len(data) != size or not size:
        raise InputError(f"{path}: its length does not fit its shape, {sides}. Fetch it again.")
    return np.frombuffer(data, kind).reshape(sides)
