"""Decks from arrays of pixels and labels, whichever file they came in."""

import math
import re
import unicodedata
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mark1.cards.deck import MAX_LABEL_LENGTH, Deck, Shape, Treatment, check_count
from mark1.cards.fitting import Grey, border, fitted
from mark1.errors import InputError, brief

BATCH_PIXELS = 1_000_000
MAX_SIDE_PIXELS = 4096
NO_LABEL = ""

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def deck_from_arrays(
    images: Any, labels: Any, shape: Shape, treatment: Treatment, name: str
) -> Deck:
    """A deck in which bright is the figure, unless `treatment` says that the ink is dark.

    With `labels` None, every card has NO_LABEL.
    """
    stack = _stack(images, shape, name)
    names = np.full(len(stack), NO_LABEL) if labels is None else label_texts(labels, name)
    if len(names) != len(stack):
        raise InputError(
            f"{name}: {len(stack):,} images but {len(names):,} labels. Give each image one label."
        )
    white = _white_level(stack, shape, treatment, name)
    is_dark = treatment.ink == "dark"
    if treatment.ink == "auto" and _on_paper(stack, white):
        # Whichever way up the training pictures reached the camera, later ones must too.
        is_dark = treatment.usual_ink == "dark"
        if treatment.usual_ink == "auto":
            treatment = replace(treatment, usual_ink="unturned")
    cards = np.empty((len(stack), *shape), np.uint8)
    batch = max(1, BATCH_PIXELS // max(stack[0].size, cards[0].size))
    for start in range(0, len(stack), batch):
        grey = _grey(stack[start : start + batch], white)
        cards[start : start + batch] = fitted(1 - grey if is_dark else grey, shape, treatment.crop)
    return Deck(cards, names, replace(treatment, usual_white_level=white))


def label_texts(labels: Any, name: str) -> NDArray[np.str_]:
    """Labels as text, in which 3, 3.0, b"3" and "3" are one label."""
    given = np.asarray(labels, dtype=object)
    if given.ndim == 2 and given.shape[1] == 1:
        given = given[:, 0]
    if given.ndim != 1:
        raise InputError(
            f"{name}: labels has shape {given.shape}. Give a flat list, one label for each image."
        )
    texts = [_label_text(label) for label in given]
    for card, text in enumerate(texts):
        if not 0 < len(text) <= MAX_LABEL_LENGTH or _CONTROL.search(text):
            raise InputError(
                f"{name}: card {card} has the label {brief(given[card])}. Give it a number, or "
                f"printable text of 1 to {MAX_LABEL_LENGTH} characters."
            )
    return np.array(texts, dtype=np.str_)


def _label_text(label: object) -> str:
    if isinstance(label, np.generic):
        label = label.item()
    if isinstance(label, bytes):
        label = label.decode(errors="backslashreplace")
    if isinstance(label, float) and math.isfinite(label):
        return str(int(label) if label.is_integer() else label)
    if not isinstance(label, str | int):
        return NO_LABEL
    return unicodedata.normalize("NFC", " ".join(str(label).split()))


def _stack(images: Any, shape: Shape, name: str) -> NDArray[Any]:
    """`images` as n x height x width, perhaps with a last axis of three colours."""
    try:
        stack = np.asarray(images)
    except ValueError:
        raise InputError(f"{name}: the images differ in size. Make them all one size.") from None
    if stack.dtype.kind not in "biuf" or stack.ndim == 0:
        raise InputError(f"{name}: images holds {stack.dtype.name} values. Give arrays of numbers.")
    check_count(len(stack), shape, name)
    given = stack.shape
    if stack.ndim == 2:
        side = math.isqrt(given[1])
        if given[1] == shape[0] * shape[1]:
            stack = stack.reshape(-1, *shape)
        elif given[1] == side * side > 0:
            stack = stack.reshape(-1, side, side)
    elif stack.ndim == 4 and 1 in (given[1], given[3]):
        stack = stack.squeeze(axis=3 if given[3] == 1 else 1)
    if not stack.size or not (stack.ndim == 3 or stack.shape[3:] == (3,)):
        raise InputError(
            f"{name}: images has shape {given}. Give cards x rows x columns, or a row of pixels "
            "for each card that makes a square picture."
        )
    if max(stack.shape[1:]) > MAX_SIDE_PIXELS:
        raise InputError(
            f"{name}: images of shape {given} are over the limit of {MAX_SIDE_PIXELS:,} pixels "
            "a side. Scale them down."
        )
    return stack


def _grey(pictures: NDArray[Any], white: float) -> Grey:
    grey: Grey = np.clip(pictures.astype(np.float32) / np.float32(white), 0, 1)
    luma = np.array([0.299, 0.587, 0.114], np.float32)  # ITU-R 601, as Pillow has it
    return grey @ luma if grey.ndim == 4 else grey


def _on_paper(stack: NDArray[Any], white: float) -> bool:
    """Whether a sample of the pictures is bright nearly all round the edge, and mostly within."""
    count = min(len(stack), max(1, BATCH_PIXELS // stack[0].size))
    bright = _grey(stack[np.linspace(0, len(stack) - 1, count, dtype=int)], white) > 0.5
    return bool(bright.mean() > 0.5 and border(bright.astype(np.float32)).mean() > 0.9)


def _white_level(stack: NDArray[Any], shape: Shape, treatment: Treatment, name: str) -> float:
    """The pixel value that stands for white."""
    low, high = float(stack.min()), float(stack.max())
    bipolar = low == -1 and high == 1 and bool(np.isin(stack, (-1, 1)).all())
    ceiling = treatment.white_level or 65535
    if not (bipolar or 0 <= low <= high <= ceiling):
        first = np.argmin((stack >= 0) & (stack <= ceiling))
        raise InputError(
            f"{name}: card {first // stack[0].size} has a pixel of "
            f"{str(stack.flat[first]).replace('nan', 'NaN')}. Pixels must be numbers from 0 to "
            f"{ceiling:g}{', the white_level' if treatment.white_level else ''}."
        )
    if treatment.white_level:
        return treatment.white_level
    if high <= 1:
        return 1
    if stack.dtype == np.uint8 and stack.shape[1:3] == shape:
        return 255
    usual = treatment.usual_white_level
    if usual and usual / 8 < high <= usual:
        return usual
    # Data sets also come on scales such as 0-16, which read as bytes would light no cell.
    return 255 if 128 <= high <= 255 else high
