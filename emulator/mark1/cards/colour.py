"""Colour and transparency, turned into greys that keep a figure apart from its ground."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mark1.cards.resampling import Grey

# For the luma, the strongest and the weakest primary, red, green and blue.
PREFERENCES = np.array([[1.5], [1.25], [1.25], [1], [1], [1]])


def as_grey(pictures: NDArray[Any]) -> Grey:
    """A new stack on the same scale, from one that may have a last axis of RGB or RGBA.

    A picture's grey is its luma, unless it has far more contrast in its strongest or its weakest
    primary, as blue on black and yellow on white have, or in one primary, as red on green has.
    """
    if pictures.ndim == 3:
        return pictures.astype(np.float32)
    red, green, blue, *alpha = np.moveaxis(pictures, 3, 0).astype(np.float32, order="C")
    luma = green + 0.299 * (red - green) + 0.114 * (blue - green)  # ITU-R 601
    ends = [end(end(red, green), blue) for end in (np.maximum, np.minimum)]
    choices = np.array([luma, *ends, red, green, blue])
    if alpha:
        white = 1 if pictures.max() <= 1 else max(255, float(alpha[0].max()))
        for at in np.flatnonzero(alpha[0].min(axis=(1, 2)) < white):
            opacity = alpha[0][at] / white
            choices[:, at] += (1 - opacity) * (_backing(luma[at], opacity, white) - choices[:, at])
    best = np.argmax(
        np.array([choice.std(axis=(1, 2)) for choice in choices]) * PREFERENCES, axis=0
    )
    grey: Grey = choices[best, np.arange(len(best))]
    return grey


def _backing(tone: Grey, opacity: Grey, white: float) -> float:
    """What to put behind the clear parts: more of the sheet, or else the figure's opposite."""
    solid = opacity > opacity.max() / 2
    if not solid.any():
        return 0
    usual = float(np.median(tone[solid]))
    is_sheet = solid.mean() > 0.5 and np.ptp(tone[solid]) > 0.3 * white
    return usual if is_sheet else white * (usual < white / 2)
