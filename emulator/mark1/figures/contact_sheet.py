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
    see: Callable[[NDArray[np.uint8]], NDArray[Any]] | None = None,
    *,
    title: str = "Cards",
) -> Figure:
    """Some cards of each label, spread evenly through the deck.

    `see` takes the images on the sheet, and gives the cells' signals for them, from 0 to 1.
    """
    labels = sorted_labels(deck.labels)
    members = [np.flatnonzero(deck.labels == label) for label in labels]
    # Many labels stand in several columns, with fewer cards each.
    columns = 1 if len(labels) <= 12 else 2 if len(labels) <= 40 else 4
    across = PICTURES_ACROSS // columns // (2 if see else 1)
    most = min(across * (3 if len(labels) <= 4 else 1), max(map(len, members)))
    across = min(across, most)
    picks = [
        cards[np.linspace(0, len(cards) - 1, min(most, len(cards)), dtype=int)] for cards in members
    ]
    images = deck.images[np.concatenate(picks)]
    pictures = np.repeat(images[..., None] / 255, 3, axis=3)
    if see:
        lamps = DARK_LAMP + np.clip(see(images)[..., None], 0, 1) * (LAMP_COLOUR - DARK_LAMP)
        pictures = np.concatenate([pictures, lamps], axis=2)
    by_label = np.split(pictures, np.cumsum([*map(len, picks)])[:-1])
    gap = max(1, images.shape[2] // 10)
    strips = [_strip(some, across, -(-most // across), gap) for some in by_label]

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
    key = " Amber, beside each card: what the cells will see." if see else ""
    write(MARGIN_INCHES, 0.33, title, size=13, weight="bold")
    write(MARGIN_INCHES, 0.56, f"{len(deck):,} cards, {len(labels)} labels.{key}", color="0.35")
    axes.set(xlim=(0, width), ylim=(height, 0))
    return figure


def _strip(pictures: NDArray[Any], across: int, down: int, gap: int) -> NDArray[np.float32]:
    """One label's pictures tiled into a single one, which draws far faster than many would."""
    _, height, width, _ = pictures.shape
    strip = np.ones((down * (height + gap) + gap, across * (width + gap) + gap, 3), np.float32)
    for place, picture in enumerate(pictures):
        top, left = (place // across) * (height + gap), (place % across) * (width + gap)
        # A mount keeps a white figure at the card's edge apart from the page.
        mount = strip[top : top + height + 2 * gap, left : left + width + 2 * gap]
        mount[:] = MOUNT_COLOUR
        mount[gap:-gap, gap:-gap] = picture
    return strip
