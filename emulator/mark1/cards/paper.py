"""Telling ink on paper from a bright figure, and lifting the ink off a photographed sheet."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mark1.cards.resampling import LEAST_CONTRAST, Grey, border

PHOTO_PIXELS = 64  # Along the shorter side. A smaller picture has no room for a desk.
SHEET_PIXELS = 20  # In a smaller one, a grey patch or a line round the edge is part of the figure.
DEEPEST_SHADOW = 0.4  # of the paper's brightness; what is darker is ink


def grounds(pictures: Grey) -> tuple[Grey, NDArray[np.bool_], Grey]:
    """Each picture's ground: what fills most of it, and its edge and corners inside any frame.

    Gives that from -1 for a black card to 1 for paper; whether it is plain; and the same as -1, 0
    or 1, supposing that the figure touches all four sides.
    """
    low, high = (end(pictures, axis=(1, 2), keepdims=True) for end in (np.min, np.max))
    # Middle greys may be a shadow on paper or a glow on black, so they count for neither.
    third = (high - low) / 3
    tones = (pictures > high - third).astype(np.float32) - (pictures < low + third)
    side = min(tones.shape[1:])
    inside = _inset(tones, side // 16)
    whole, edge = tones.mean(axis=(1, 2)), border(inside).mean(axis=1)
    corners = inside[:, [0, 0, -1, -1], [0, -1, 0, -1]].mean(axis=1)
    has_figure = (high - low > LEAST_CONTRAST * high).ravel()
    paper = has_figure * (2 * whole + edge + corners) / 4
    rings = [border(_inset(tones, depth)).mean(axis=1) for depth in (0, side // 32)]
    plain = has_figure & (abs(whole) > 0.4) & (np.sign(whole) * [*rings, edge] > 0.9).any(axis=0)
    paper[plain] = np.sign(whole[plain])
    if side >= PHOTO_PIXELS:
        # Uneven light or a desk can hide a photograph's ground, but not its strokes.
        for at in np.flatnonzero(has_figure & ~plain):
            picture = pictures[at] / high[at]
            if _is_photo(picture) and (sign := _stroke_sign(_without_desk(picture))):
                paper[at], plain[at] = -sign, True
    sides = inside[:, 0], inside[:, -1], inside[..., 0], inside[..., -1]
    dark, bright = (np.all([(s == tone).any(axis=1) for s in sides], axis=0) for tone in (-1, 1))
    return paper, plain, (side >= SHEET_PIXELS) * (abs(edge) < 0.9) * (1.0 * dark - bright)


def ink_on(papers: Grey, is_lit: bool) -> Grey:
    """The ink as bright figures, without frames; and if `is_lit` by a room, without its shadows."""
    side = min(papers.shape[1:])
    if is_lit and side >= PHOTO_PIXELS:
        papers = np.array([_without_desk(paper) for paper in papers])
    figures = without_frames(1 - papers)
    if is_lit and side >= SHEET_PIXELS:
        # A shadow comes in from the edge.
        for at in np.flatnonzero(np.ptp(border(figures), axis=1) > LEAST_CONTRAST):
            figures[at] = _without_shadows(1 - figures[at])
    return figures


def _without_shadows(paper: Grey) -> Grey:
    side = min(paper.shape)
    darkest, brightest = float(paper.min()), float(paper.max())
    broad, narrow = _closed(paper, side // 4), _closed(paper, max(1, side // 24))
    lit = np.where(broad < DEEPEST_SHADOW * brightest, brightest, broad)
    # A narrower shadow differs from a broad stroke in being far paler than the ink.
    is_light = narrow > darkest + DEEPEST_SHADOW * (brightest - darkest)
    lit = np.where(is_light | (narrow > 0.85 * lit), narrow, lit)
    # Filling in takes the top of the grain, and not its middle.
    grain = min(float(np.quantile((lit - paper)[::4, ::4], 0.3)), brightest / 10)
    ink = np.maximum(1 - paper / (lit - grain), 0)
    # Ink on a shadow's edge may be set against either side's light, so the darkest ink is levelled.
    return np.clip(ink / 0.85, 0, ink.max()) if ink.any() else 1 - paper


def without_frames(figures: Grey) -> Grey:
    """Bright figures, changed in place: where a line runs round the very edge, it is wiped out."""
    side = min(figures.shape[1:])
    if side < SHEET_PIXELS:
        return figures
    depth = side // 16
    ground = np.median(border(_inset(figures, depth)), axis=1)
    level = ground + 0.3 * (figures.max(axis=(1, 2)) - ground)
    for at in np.flatnonzero(border(figures).min(axis=1) > level):
        marked = figures[at] > level[at]
        shares = [border(_inset(marked, ring)).mean() for ring in range(depth + 1)]
        width = int(np.argmax(np.less(shares, 0.5)))
        blurred = min(depth, width + side // 100)
        # With nothing inside it, or with strokes as bold as itself joined on, it is the figure.
        is_apart = shares[blurred] < 0.02 or width <= max(1, side // 50)
        if is_apart and _inset(marked, depth).any():
            figures[at] = np.pad(_inset(figures[at], blurred), blurred, mode="edge")
    return figures


def _without_desk(picture: Grey) -> Grey:
    """A photograph of a sheet on a dark desk, with paper in place of the desk.

    Such a sheet differs from a bright figure in that its holes are pen strokes: long and thin.
    """
    if not _is_photo(picture):
        return picture
    bright = picture > np.percentile(picture[::4, ::4], (2, 98)).mean()
    if bright.mean() < 0.25 or border(bright.astype(np.float32)).mean() > 0.9:
        return picture
    from scipy import ndimage

    side = min(picture.shape)
    regions, _ = ndimage.label(bright)
    largest = regions == 1 + np.bincount(regions.ravel())[1:].argmax()
    outside, _ = ndimage.label(np.pad(~largest, 1, constant_values=True))
    sheet = (outside != outside[0, 0])[1:-1, 1:-1]
    sheet = ndimage.minimum_filter(sheet, size=3 + side // 40, mode="nearest")
    if not sheet.any():
        return picture
    tone = np.median(picture[sheet])
    marks = sheet & (picture < 0.7 * tone)
    long_enough = marks.sum() > side / 2
    thin = not ndimage.minimum_filter(marks, size=side // 10).any()
    dark_desk = np.median(picture[~sheet]) < 0.55 * tone
    if not (long_enough and thin and dark_desk and marks.sum() < 0.2 * sheet.sum()):
        return picture
    return np.where(sheet, picture, tone)


def _inset(pictures: NDArray[Any], pixels: int) -> NDArray[Any]:
    return pictures[..., pixels : -pixels or None, pixels : -pixels or None]


def _closed(paper: Grey, reach: int) -> Grey:
    """The picture with every dark mark narrower than twice `reach` filled in."""
    from scipy import ndimage

    # The margin lets a shadow run on past the edge, so that it is not taken for a mark.
    padded = np.pad(paper, reach, mode="edge")
    return _inset(ndimage.grey_closing(padded, size=(2 * reach + 1,) * 2), reach)


def _is_photo(picture: Grey) -> bool:
    """Whether it is large and has many tones, unlike a drawing made on a screen."""
    if min(picture.shape) < PHOTO_PIXELS:
        return False
    counts = np.bincount((picture[::2, ::2] * 255).round().astype(np.intp).ravel())
    return bool(np.sort(counts)[-2:].sum() < 0.8 * counts.sum())


def _stroke_sign(picture: Grey) -> int:
    """-1 if the sharp marks are darker than what surrounds them, 1 if brighter, 0 if unclear.

    An edge, such as a shadow's, departs from the local mean as much one way as the other.
    """
    from scipy import ndimage

    for windows_across in (30, 10, 3):
        window = 3 + min(picture.shape) // windows_across
        detail = picture - ndimage.uniform_filter(picture, window, mode="nearest")
        cubes = detail * detail * detail
        if abs(cubes.sum()) > 0.7 * np.abs(cubes).sum():
            return int(np.sign(cubes.sum()))
    return 0
