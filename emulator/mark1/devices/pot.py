"""A wire-wound pot across a split supply. `place` runs from -1 at one stop to +1 at the other."""

import math

import numpy as np

from mark1.devices.compiling import law

# The peak of place * (1 - place^2).
_PEAK_BOW = 2 / (3 * math.sqrt(3))


@law
def nearest_turn(position: float, pitch: float) -> float:
    """The turn of wire that a wiper at `position` touches. One turn lies at the centre."""
    return float(np.rint(position / pitch)) * pitch if pitch > 0 else position


@law
def taper_error(place: float, linearity: float) -> float:
    """What an uneven winding adds to `place`: at most `linearity` of the full range."""
    return 2 * linearity * place * (1 - place * place) / _PEAK_BOW


@law
def wiper_ohms(place: float, track_ohms: float) -> float:
    """A wiper's source resistance: the two parts of the track in parallel."""
    return track_ohms * (1 - place * place) / 4
