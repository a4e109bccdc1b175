"""Bringing a picture of any size onto the retina's cells, with its strokes still visible."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mark1.cards.deck import Shape

Grey = NDArray[np.floating[Any]]  # 0 is the card and 1 the figure

LEAST_CONTRAST = 0.04  # A picture with less is blank: stretching it would only raise its grain.
# A stroke that straddles two cells must still take one of them past mid-grey.
LEAST_STROKE_CELLS = 1.25
FAINTEST_STROKE = 0.2  # how far a stroke must stand above the cells to either side


def as_bytes(grey: Grey) -> NDArray[np.uint8]:
    return np.rint(np.clip(grey, 0, 1) * 255).astype(np.uint8)


def border(pictures: Grey) -> Grey:
    """The outermost pixels of each picture."""
    sides = pictures[..., 0, :], pictures[..., -1, :], pictures[..., 1:-1, 0]
    return np.concatenate([*sides, pictures[..., 1:-1, -1]], axis=-1)


def fitted(pictures: Grey, shape: Shape, crop: bool) -> NDArray[np.uint8]:
    """A stack of bright figures as cards. Those of the retina's size stay as they are."""
    if crop:
        figures = [_cropped(picture) for picture in _stretched(pictures)]
        cover = np.concatenate([onto_cells(figure[None], shape) for figure in figures])
    elif pictures.shape[1:] == shape:
        return as_bytes(pictures)
    else:
        cover = onto_cells(_stretched(pictures), shape)
    cover = np.maximum(cover, _crests(cover) * np.float32(0.5))
    # Blur takes up to 30% from a lone cell, and its relay pulls in a little above mid-grey. So the
    # shade leaves the cover at 0.4, and is 0.9 where a cell is half covered.
    return as_bytes(np.maximum(cover, np.minimum(0.4 + 5 * (cover - 0.4), 1 - (1 - cover) / 5)))


def onto_cells(pictures: Grey, shape: Shape) -> Grey:
    """The mean brightness under each cell, with strokes thinner than a cell made bolder.

    The picture keeps its proportions, centred on a black card.
    """
    _, height, width = pictures.shape
    cell_pixels = max(height / shape[0], width / shape[1])
    down = _overlaps(shape[0], height, cell_pixels)
    across = _overlaps(shape[1], width, cell_pixels).T
    cells: Grey = down @ pictures @ across
    solid = cells > 0.5

    # A stroke's width is twice its area over the length of its outline.
    figure = pictures > 0.4
    area = figure.sum(axis=(1, 2), dtype=np.int32)
    joins = figure[:, 1:] & figure[:, :-1], figure[..., 1:] & figure[..., :-1]
    outline = 4 * area - 2 * sum(join.sum(axis=(1, 2), dtype=np.int32) for join in joins)
    stroke_pixels = np.maximum(2 * area / np.maximum(outline, 1), 1)
    gain = (LEAST_STROKE_CELLS * cell_pixels / stroke_pixels).astype(np.float32)
    thin = gain > 1
    bolder = gain[thin, None, None] * (down @ (pictures[thin] * figure[thin]) @ across)
    cells[thin] = np.maximum(cells[thin], np.minimum(bolder, 1))
    if cell_pixels >= 3:
        # Solid parts raise that mean width, so away from them each cell is judged by the length
        # of stroke that crosses it.
        sides = (4 - _neighbours(figure, ((0, 1), (2, 1), (1, 0), (1, 2)))) * figure
        length = down @ (pictures * sides) @ across * (cell_pixels / 2)
        brightness = down @ (pictures * figure) @ across / np.maximum(down @ figure @ across, 1e-6)
        apart = _neighbours(solid, tuple(np.ndindex(3, 3))) == 0
        cells = np.maximum(cells, apart * np.minimum(LEAST_STROKE_CELLS * length, brightness))
    return cells


def _crests(cover: Grey) -> NDArray[np.bool_]:
    """The brightest cells across each stroke, which keep a faint or slanting one unbroken."""
    _, rows, columns = cover.shape
    padded = np.pad(cover, ((0, 0), (2, 2), (2, 2)))
    down = [padded[:, top : top + rows, 2:-2] for top in range(5)]
    across = [padded[:, 2:-2, left : left + columns] for left in range(5)]
    crests = np.zeros(cover.shape, bool)
    for line in (down, across):
        beside, beyond = np.maximum(line[1], line[3]), np.maximum(line[0], line[4])
        crests |= (cover >= beside) & (cover > beyond + FAINTEST_STROKE)
    return crests


def _neighbours(
    marked: NDArray[np.bool_], offsets: tuple[tuple[int, ...], ...]
) -> NDArray[np.int8]:
    """For each place, how many are marked at these offsets within its 3 x 3 surroundings."""
    _, height, width = marked.shape
    padded = np.pad(marked, ((0, 0), (1, 1), (1, 1)))
    count = np.zeros(marked.shape, np.int8)
    for top, left in offsets:
        count += padded[:, top : top + height, left : left + width]
    return count


def _overlaps(cells: int, pixels: int, cell_pixels: float) -> Grey:
    """Along one axis, the share of each cell that each pixel covers."""
    edges = (np.arange(cells + 1) - cells / 2) * cell_pixels + pixels / 2
    before_edge = np.clip(edges[:, None] - np.arange(pixels), 0, 1)
    return (np.diff(before_edge, axis=0) / cell_pixels).astype(np.float32)


def _stretched(pictures: Grey) -> Grey:
    """Each picture with its ground made black and its brightest part white."""
    peak = pictures.max(axis=(1, 2), keepdims=True)
    darkest = pictures.min(axis=(1, 2), keepdims=True)
    ground = np.median(border(pictures), axis=1)[:, None, None]
    # Where the figure itself runs along the border, the border says nothing about the ground.
    ground = np.where(ground < (peak + darkest) / 2, ground, darkest)
    contrast = peak - ground
    blank = contrast < LEAST_CONTRAST
    stretched: Grey = (pictures - np.where(blank, 0, ground)) / np.where(blank, 1, contrast)
    return np.clip(stretched, 0, 1, out=stretched)


def _cropped(picture: Grey) -> Grey:
    """The figure's bounding box, with a margin that keeps it off the field's dim edge."""
    rows, columns = np.nonzero(picture > 0.5)
    if not len(rows):
        return picture
    box = picture[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    return np.pad(box, max(box.shape) // 8)
