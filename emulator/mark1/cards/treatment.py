"""From pictures to cards, whichever file they came in. Ink and levels are settled once a deck."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mark1.cards.colour import as_grey
from mark1.cards.deck import Deck, Shape, Treatment, UsualInk
from mark1.cards.paper import grounds, ink_on, without_frames
from mark1.cards.resampling import fitted

FULL_SCALES = (1, 255, 65535)
STRAY_RATIO = 1.3  # A lone pixel that is so much brighter than the rest does not set white.

# What is noted of each picture before any card is made. `solid` is its third brightest pixel.
SURVEY = np.dtype(
    [(name, "f8") for name in ("darkest", "solid", "peak", "paper", "if_cropped", "pixels")]
    + [(name, "?") for name in ("plain", "is_bytes", "fits")]
)
Survey = NDArray[np.void]


def treated(
    batches: Sequence[Callable[[], NDArray[Any]]],
    labels: NDArray[np.str_],
    shape: Shape,
    treatment: Treatment,
) -> Deck:
    """Each of `batches` gives a stack of pictures, and is called twice, so that none is kept."""
    survey = np.concatenate([_survey(batch(), shape) for batch in batches])
    turned, ink = _turned(survey, treatment)
    # One folder may hold files of 8 and of 16 bits, which cannot share a scale.
    whites = np.empty(len(survey))
    for depth in filter(np.any, (survey["is_bytes"], ~survey["is_bytes"])):
        whites[depth] = _white_level(survey[depth], treatment)
    white = float(whites.max())
    black = _black_level(survey, white, treatment)

    cards = np.empty((len(survey), *shape), np.uint8)
    start = 0
    for batch in batches:
        grey = as_grey(batch())
        these = slice(start, start := start + len(grey))
        grey /= whites[these, None, None].astype(np.float32)
        # Bright figures of the retina's size are cards already, and so are their stated negatives.
        fits, dark = grey.shape[1:] == shape, turned[these]
        if fits and black:
            grey = (grey - black / white) / (1 - black / white)
        np.clip(grey, 0, 1, out=grey)
        if dark.any():
            grey[dark] = ink_on(grey[dark], is_lit=not fits or treatment.ink == "auto")
        if not fits and not dark.all():
            grey[~dark] = without_frames(grey[~dark])
        cards[these] = fitted(grey, shape, treatment.crop)
    found = replace(treatment, usual_ink=ink, usual_white_level=white, usual_black_level=black)
    return Deck(cards, labels, found, turned=turned)


def _survey(pictures: NDArray[Any], shape: Shape) -> Survey:
    grey = as_grey(pictures)
    survey = np.empty(len(grey), SURVEY)
    pixels = np.sort(grey.reshape(len(grey), -1))
    survey["darkest"], survey["solid"], survey["peak"] = pixels.take([0, -3, -1], 1, mode="wrap").T
    survey["pixels"] = pixels.shape[1]
    survey["paper"], survey["plain"], survey["if_cropped"] = grounds(grey)
    survey["is_bytes"], survey["fits"] = pictures.dtype == np.uint8, grey.shape[1:] == shape
    return survey


def _turned(survey: Survey, treatment: Treatment) -> tuple[NDArray[np.bool_], UsualInk]:
    """Which pictures are ink on paper, and the deck's usual ink."""
    ink: UsualInk = treatment.usual_ink if treatment.ink == "auto" else treatment.ink
    if treatment.ink != "auto" or ink in ("unturned", "mixed"):
        return np.full(len(survey), ink == "dark"), ink
    on_paper, on_black = (survey["plain"] & (sign * survey["paper"] > 0) for sign in (1, -1))
    has_grounds = survey["plain"].mean() >= 0.5
    if ink == "auto":
        paper = survey["paper"].mean()
        # Pictures with no margins were cropped if their sizes differ, and else may have been.
        is_cropped = not has_grounds and (np.ptp(survey["pixels"]) > 0 or abs(paper) < 0.3)
        if is_cropped and abs(survey["if_cropped"].mean()) > 0.05:
            paper = 0.3 * np.sign(survey["if_cropped"].mean())
        # Pictures of the retina's size may well be finished cards, so they need more evidence.
        ink = "dark" if paper > (0.5 if survey["fits"].all() else 0.02) else "light"
        if ink == "light" and (on_paper & (survey["fits"] | ~has_grounds)).any():
            return np.zeros(len(survey), bool), "unturned"
    elif max(on_paper.mean(), on_black.mean()) > 0.5:
        ink = "dark" if on_paper.mean() > 0.5 else "light"
    return np.where(survey["plain"] & has_grounds, on_paper, ink == "dark"), ink


def _white_level(survey: Survey, treatment: Treatment) -> float:
    """The pixel value that stands for white: in short, the deck's brightest."""
    peaks, solid = survey["peak"], float(survey["solid"].max())
    stray = peaks > STRAY_RATIO * solid
    # Where most pictures have such pixels, they are the figures.
    peak = float(peaks.max() if stray.mean() > 0.5 else max(solid, peaks[~stray].max()))
    most = 255 if survey["is_bytes"][0] else np.inf
    stated, usual = treatment.white_level, min(most, treatment.usual_white_level or 0)
    if stated and peak <= stated * 1.001 and stated <= most:
        return stated
    # Later pictures may be dimmer than the training deck's, unless they are on another scale.
    for level, bright in ((usual, peak), (usual, solid), (1, peak)) if usual else ():
        if level / 8 < bright <= level * STRAY_RATIO:
            return level
    return next((full for full in FULL_SCALES if 0.75 <= peak / full < 1.001), max(peak, 0) or 1)


def _black_level(survey: Survey, white: float, treatment: Treatment) -> float:
    """0, unless figure and ground are both pale: pencil on paper, or white on grey."""
    darkest, usual = float(survey["darkest"].min()), treatment.usual_black_level
    if usual is not None and white == treatment.usual_white_level and darkest >= usual / 2:
        return usual
    has_ground = survey["plain"].mean() >= 0.5 or survey["paper"].mean() > 0.5
    is_pale = has_ground and white / 4 < darkest < white
    return darkest if is_pale and not treatment.white_level else 0
