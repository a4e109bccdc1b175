"""Decks from arrays of pixels and labels, whichever file they came in."""

import math
import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mark1.cards.deck import MAX_LABEL_LENGTH, NO_LABEL, Deck, Shape, Treatment, check_count
from mark1.cards.treatment import STRAY_RATIO, treated
from mark1.errors import InputError, brief

BATCH_PIXELS = 400_000
MAX_SIDE_PIXELS = 4096
MAX_PIXEL_VALUE = 65535
WORKING_PIXELS = 1024  # along the longer side; enough to keep a fine pen line

_LABELS = str, bytes, int, float, np.number, np.bool_
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def deck_from_arrays(
    images: Any,
    labels: Any,
    shape: Shape,
    treatment: Treatment,
    name: str,
    place: Callable[[int, int], str] | None = None,
) -> Deck:
    """The pictures as cards. With `labels` None, every card has NO_LABEL.

    `place(card, pixel)` names a cell of a typed table, where a stray bright pixel is a mistake.
    """
    stack = _stack(images, shape, name)
    names = np.full(len(stack), NO_LABEL) if labels is None else label_texts(labels, name)
    if len(names) != len(stack):
        raise InputError(
            f"{name}: {len(stack):,} images but {len(names):,} labels. Give each image one label."
        )

    def check(low: float, high: float, remedy: str) -> None:
        if not low <= float(stack.min()) <= float(stack.max()) <= high:
            first = int(np.argmin((stack >= low) & (stack <= np.float64(high))))
            card, pixel = divmod(first, stack[0].size)
            where = f"{place(card, pixel)}" if place else f"{name}: card {card}"
            value = f"{stack.flat[first]:g}".replace("nan", "NaN")
            raise InputError(f"{where} has a pixel of {value}. {remedy}.")

    darkest = stack.min(axis=tuple(range(1, stack.ndim)))
    is_signed = bool(np.mean(darkest < -0.5) >= 0.5)
    most = treatment.white_level or MAX_PIXEL_VALUE
    limit = f"{most:g}, the white_level" if treatment.white_level else most
    check(-is_signed, most, f"Pixels must be numbers from 0 to {limit}, or else from -1 to 1")

    parts = in_batches(len(stack), stack[0].size, shape)
    batches = [partial(_working, stack[part], is_signed) for part in parts]
    deck = treated(batches, names, shape, treatment)
    if place and (white := deck.treatment.usual_white_level):
        remedy = f"The rest of the deck stops at {white:g}. Correct it, or state cards.white_level"
        check(-1, STRAY_RATIO * white, remedy)
    return deck


def finished_deck(images: Any, labels: Any, shape: Shape, treatment: Treatment, name: str) -> Deck:
    """Cards that `treatment` has already made: at most they are fitted to another retina."""
    deck = deck_from_arrays(images, labels, shape, Treatment("light", 255), name)
    return replace(deck, treatment=treatment)


def in_batches(count: int, pixels: int, shape: Shape) -> list[slice]:
    """Slices of `count` pictures of so many `pixels`, few enough to work on in little memory."""
    size = max(1, BATCH_PIXELS // max(pixels, shape[0] * shape[1]))
    return [slice(start, start + size) for start in range(0, count, size)]


def is_picture(pixels: int, shape: Shape) -> bool:
    """Whether a row of so many pixels fills the retina or a square."""
    return pixels == shape[0] * shape[1] or (pixels > 1 and math.isqrt(pixels) ** 2 == pixels)


def label_texts(labels: Any, name: str) -> NDArray[np.str_]:
    """Labels as text, in which 3, 3.0, b"3" and "3" are one label."""
    given = np.asarray(labels, dtype=object)
    if given.ndim == 2 and given.shape[1] == 1:
        given = given[:, 0]
    if given.ndim != 1:
        raise InputError(
            f"{name}: labels has shape {given.shape}. Give a flat list, one label for each image."
        )
    texts = [_label_text(label) if isinstance(label, _LABELS) else NO_LABEL for label in given]
    for text in dict.fromkeys(texts):
        if not 0 < len(text) <= MAX_LABEL_LENGTH or _CONTROL.search(text):
            card = texts.index(text)
            raise InputError(
                f"{name}: card {card} has the label {brief(given[card])}. Give it a number, or "
                f"printable text of 1 to {MAX_LABEL_LENGTH} characters."
            )
    return np.array(texts, dtype=np.str_)


@lru_cache(1024, typed=True)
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
    """`images` as n x height x width, perhaps with a last axis of RGB or RGBA."""
    try:
        stack = np.asarray(images)
    except ValueError:
        raise InputError(f"{name}: the images differ in size. Make them all one size.") from None
    if stack.dtype.kind not in "biuf" or stack.ndim == 0:
        raise InputError(f"{name}: images holds {stack.dtype.name} values. Give arrays of numbers.")
    check_count(len(stack), shape, name)
    given = stack.shape
    if stack.ndim == 2 and is_picture(given[1], shape):
        side = math.isqrt(given[1])
        stack = stack.reshape(-1, *(shape if given[1] == math.prod(shape) else (side, side)))
    elif stack.ndim == 4 and 1 in (given[1], given[3]):
        stack = stack.squeeze(axis=3 if given[3] == 1 else 1)
    elif stack.ndim == 4 and given[1] == 3 and given[3] > 4:
        stack = np.moveaxis(stack, 1, 3)
    if not stack.size or not (stack.ndim == 3 or stack.shape[3:] in ((3,), (4,))):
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


def _working(pictures: NDArray[Any], is_signed: bool) -> NDArray[Any]:
    """The pictures with black at 0, and reduced as large image files are."""
    if is_signed:
        pictures = (pictures + 1.0) / 2
    if max(pictures.shape[1:]) <= WORKING_PIXELS:
        return pictures
    from mark1.cards.image_files import reduced_array

    return np.array([reduced_array(picture) for picture in pictures])
