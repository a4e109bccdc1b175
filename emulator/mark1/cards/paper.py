"""Telling ink on paper from a bright figure, and lifting the ink off a photographed sheet."""

from typing import NamedTuple

import numpy as np

from mark1.cards.fitting import LEAST_CONTRAST, Grey, border

PHOTO_PIXELS = 64  # Along the shorter side. A smaller picture has no lighting worth undoing.
DEEPEST_SHADOW = 0.4  # of the paper's brightness; what is darker is ink


class Look(NamedTuple):
    """`paper` runs from -1 for a black card to 1 for white paper; `sure` needs no vote."""

    paper: float
    sure: bool


def look(picture: Grey) -> Look:
    """The ground is what fills both the border and most of the picture."""
    low, high = picture.min(), picture.max()
    if high - low < LEAST_CONTRAST:
        return Look(1.0 if low > 0.5 else -1.0, sure=False)
    if _is_photo(picture) and (sign := _stroke_sign(picture)):
        return Look(-sign, sure=True)
    bright = picture > (low + high) / 2
    edge = 2 * float(border(bright.astype(np.float32)).mean()) - 1
    whole = 2 * float(bright.mean()) - 1
    agreed = np.sign(edge) * whole > 0.1
    return Look(edge if agreed else edge / 3, sure=bool(agreed and abs(edge) > 0.94))


def ink_on(paper: Grey) -> Grey:
    """The ink as a bright figure, without the shadows and gradients of the room's light."""
    if not _is_photo(paper) or np.ptp(border(paper)) < LEAST_CONTRAST:
        return 1 - paper
    from scipy import ndimage

    # A closing fills in every dark mark narrower than its window, and leaves the lighting.
    # The margin lets a shadow run on past the edge, so that it is not taken for a mark.
    reach = min(paper.shape) // 4
    closed = ndimage.grey_closing(np.pad(paper, reach, mode="edge"), size=2 * reach + 1)
    lit = closed[reach:-reach, reach:-reach]
    brightest = max(float(lit.max()), 1e-3)
    lit = np.where(lit < DEEPEST_SHADOW * brightest, brightest, lit)
    ink: Grey = np.clip(1 - paper / lit, 0, 1)
    return ink


def without_desk(picture: Grey) -> Grey:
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
