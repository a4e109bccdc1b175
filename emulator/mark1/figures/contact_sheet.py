"""A contact sheet: each label's cards, and beside them what the cells will see."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from mark1.cards import Deck, sorted_labels
from mark1.figures.style import Sheet

CARD_INCHES = 0.62
PICTURES_ACROSS = 16
MARGIN_INCHES = 0.2
HEADING_INCHES = 0.75
LABEL_CHARACTERS = 16
LAMP_COLOUR = np.array([1.0, 0.72, 0.2])
MOUNT_COLOUR = np.array([0.55, 0.6, 0.66])
DARK_LAMP = np.array([0.16, 0.13, 0.1])


def contact_sheet(
    deck: Deck,
    seen: NDArray[Any] | Callable[[NDArray[np.uint8]], NDArray[Any]] | None = None,
    *,
    per_label: int | None = None,
    title: str = "Cards",
) -> Figure:
    """Up to `per_label` cards of each label, spread evenly through the deck.

    `seen` has the shape of `deck.images`: bool, 0-1 float, or uint8 up to 255. Or it is a
    function that gives this for some of the images, and is asked only about those on the sheet.
    """
    if isinstance(seen, np.ndarray) and seen.shape != deck.images.shape:
        raise ValueError(f"seen has shape {seen.shape}, but the cards have {deck.images.shape}.")
    labels = sorted_labels(deck.labels)
    members = [np.flatnonzero(deck.labels == label) for label in labels]
    # Many labels stand in several columns, with fewer cards each.
    columns = 1 if len(labels) <= 12 else 2 if len(labels) <= 40 else 4
    across = PICTURES_ACROSS // columns // (1 if seen is None else 2)
    most = min(per_label or across * (3 if len(labels) <= 4 else 1), max(map(len, members)))
    across = min(across, most)
    picks = [
        cards[np.linspace(0, len(cards) - 1, min(most, len(cards)), dtype=int)] for cards in members
    ]
    if callable(seen):
        shown = np.concatenate(picks)
        signals = seen(deck.images[shown])
        seen = np.zeros(deck.images.shape, signals.dtype)
        seen[shown] = signals
    strips = [_strip(deck, seen, cards, across, -(-most // across)) for cards in picks]

    inches = CARD_INCHES / max(deck.images.shape[1:])
    strip_height, strip_width = (side * inches for side in strips[0].shape[:2])
    label_width = 0.35 + max(0.6, 0.1 * min(LABEL_CHARACTERS, max(map(len, labels))))
    rows = -(-len(labels) // columns)
    row_height = strip_height + 0.08
    width = max(6.5, columns * (label_width + strip_width) + MARGIN_INCHES)
    height = rows * row_height + HEADING_INCHES + MARGIN_INCHES / 2
    figure = Sheet(figsize=(width, height))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()

    def write(x: float, y: float, text: str, **style: Any) -> None:
        axes.text(x, y, text, parse_math=False, usetex=False, **style)

    for index, (label, cards, strip) in enumerate(zip(labels, members, strips, strict=True)):
        left = (index // rows) * (label_width + strip_width) + label_width
        top = HEADING_INCHES + (index % rows) * row_height
        extent = (left, left + strip_width, top + strip_height, top)
        axes.imshow(strip, extent=extent, interpolation="nearest")
        name = label if len(label) <= LABEL_CHARACTERS else label[: LABEL_CHARACTERS - 1] + "…"
        write(left - 0.1, top + 0.33, name, ha="right", size=11, weight="bold")
        share = f"{len(picks[index])} of {len(cards):,}"
        write(left - 0.1, top + 0.52, share, ha="right", size=8, color="0.35")
    key = "" if seen is None else " Amber, beside each card: what the cells will see."
    write(MARGIN_INCHES, 0.33, title, size=13, weight="bold")
    write(MARGIN_INCHES, 0.56, f"{len(deck):,} cards, {len(labels)} labels.{key}", color="0.35")
    axes.set(xlim=(0, width), ylim=(height, 0))
    return figure


def _strip(
    deck: Deck, seen: NDArray[Any] | None, cards: NDArray[np.intp], across: int, down: int
) -> NDArray[np.float32]:
    """One label's cards tiled into a single picture, which draws far faster than many would."""
    _, height, width = deck.images.shape
    gap = max(1, width // 10)
    pitch = width + gap if seen is None else 2 * width + 2 * gap
    strip = np.ones((down * (height + gap) + gap, across * pitch + gap, 3), np.float32)
    for place, card in enumerate(cards):
        top, left = (place // across) * (height + gap), (place % across) * pitch
        # A mount keeps a white figure at the card's edge apart from the page.
        strip[top : top + height + 2 * gap, left : left + pitch + gap] = MOUNT_COLOUR
        tile = strip[top + gap : top + gap + height, left + gap :]
        tile[:, :width] = deck.images[card, :, :, None] / 255
        if seen is not None:
            level = np.clip(seen[card, :, :, None] / (255 if seen.dtype == np.uint8 else 1), 0, 1)
            tile[:, width : 2 * width] = DARK_LAMP + level * (LAMP_COLOUR - DARK_LAMP)
    return strip
