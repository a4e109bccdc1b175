"""Lamps, card and lens: the light that falls on each cell.

The lens turns the picture upside down. A cell is numbered by the square of the card that it looks
at, so cell [0, 0] sees the card's top left corner from the bottom right of the focal plane.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mark1.devices.compiling import Laws, in_loops
from mark1.devices.optics import falloff, image_lux, lamp_output, spill
from mark1.machine.bank import Floats, Records, record
from mark1.settings import Settings
from mark1.streams import stream

Picture = NDArray[np.uint8]

LENS = record("lux supply exponent drift drift_rad_per_s drift_phase black white blur glare")
# Planes of `Camera.planes`.
LUX, FALLOFF, LEVEL, SMEARED = range(4)


class Camera:
    """`picture` is the card in the holder; `shift` is how many cells down and across it sits."""

    def __init__(self, settings: Settings, seed: int, laws: Laws) -> None:
        self.lens = np.zeros(1, LENS)
        self.lens["drift_phase"] = stream(seed, "mains_drift").uniform(0, 2 * math.pi)
        self.planes = np.zeros((4, settings.cell_count))
        self.planes[FALLOFF] = falloff(settings.shape, settings.camera.corner_angle_deg).ravel()
        self.picture: Picture = np.zeros(settings.shape, np.uint8)
        self.shift = (0.0, 0.0)
        self.laws = laws
        self._expose = laws.compiled(expose)

    def tune(self, settings: Settings) -> None:
        lamps, camera, lens = settings.lamps, settings.camera, self.lens
        lens["lux"] = image_lux(
            lamps.illuminance_lx,
            camera.transmission_fraction,
            camera.f_number,
            camera.magnification_ratio,
        )
        capped = settings.controls.input == "switches"
        lens["supply"] = 0 if capped else lamps.volts / lamps.rated_volts
        lens["exponent"] = lamps.voltage_exponent
        lens["drift"] = lamps.mains_drift_fraction
        lens["drift_rad_per_s"] = 2 * math.pi / lamps.mains_period_s
        lens["black"], lens["white"] = camera.black_reflectance, camera.white_reflectance
        lens["blur"], lens["glare"] = camera.blur_cells, camera.glare_fraction

    def expose(self, time_s: float) -> None:
        """Work out `lux` for the card, with the mains as they are at `time_s`."""
        down, across = self.shift
        self._expose(self.lens, self.picture, down, across, time_s, self.planes)

    @property
    def lux(self) -> Floats:
        """The light of the last card, by cell."""
        return np.asarray(self.planes[LUX])

    def focal_plane(self) -> Floats:
        """`lux` as it lies in the camera: upside down."""
        return self.lux.reshape(self.picture.shape)[::-1, ::-1]

    def plain_card_lux(self, level: float, supply_ratio: float) -> Floats:
        """The light from a card of one shade, from 0 for black to 1 for white."""
        lens = self.lens[0]
        reflectance = lens["black"] + level * (lens["white"] - lens["black"])
        output = self.laws(lamp_output)(supply_ratio, lens["exponent"])
        return np.asarray(lens["lux"] * output * reflectance * self.planes[FALLOFF])


@in_loops
def reach(shift: float, blur: float) -> tuple[int, int]:
    """The range of distances, in cells, over which a square spills its light."""
    return math.floor(shift - 4 * blur), math.ceil(shift + 4 * blur) + 1


@in_loops
def add_shifted(target: Any, source: Any, start: int, end: int, by: int, share: float) -> None:
    """Add `source[start:end]`, moved `by` places, to the same part of `target`."""
    first = max(start, start + by)
    for step in range(min(end, end + by) - first):
        # Unsigned indices spare the test for negative ones, so the loop is vectorised.
        target[np.uint64(first + step)] += share * source[np.uint64(first + step - by)]


def expose(
    lenses: Records, picture: Picture, down: float, across: float, time_s: float, planes: Floats
) -> None:
    lens = lenses[0]
    rows, columns = picture.shape
    count = rows * columns
    lux, vignette, level, smeared = planes[LUX], planes[FALLOFF], planes[LEVEL], planes[SMEARED]
    total = 0
    for row in range(rows):
        for column in range(columns):
            total += picture[row, column]
            level[np.uint64(row * columns + column)] = picture[row, column]
    for cell in range(count):
        smeared[cell] = lux[cell] = 0.0

    first, last = reach(across, lens.blur)
    for by in range(first, last):
        share = spill(by - across, lens.blur)
        for row in range(rows):
            add_shifted(smeared, level, row * columns, (row + 1) * columns, by, share)
    first, last = reach(down, lens.blur)
    for by in range(first, last):
        add_shifted(lux, smeared, 0, count, by * columns, spill(by - down, lens.blur))

    mains = 1 + lens.drift * math.sin(lens.drift_rad_per_s * time_s + lens.drift_phase)
    light = lens.lux * lamp_output(lens.supply * mains, lens.exponent)
    contrast = (lens.white - lens.black) / 255
    floor = light * (lens.black + lens.glare * contrast * total / count)
    slope = light * contrast * (1 - lens.glare)
    for cell in range(count):
        lux[cell] = vignette[cell] * (floor + slope * max(lux[cell], 0.0))
