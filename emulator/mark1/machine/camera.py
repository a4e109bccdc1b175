"""Lamps, card and lens: the light that falls on each cell.

The lens turns the picture upside down. A cell is numbered by the square of the card that it looks
at, so cell [0, 0] sees the card's top left corner from the bottom right of the focal plane.
"""

import math

import numpy as np

from mark1.arrays import Floats, Picture, Table
from mark1.clock import ticks
from mark1.machine import rows as at
from mark1.machine.bank import Bank, Frame
from mark1.machine.rows import COLUMN, FALLOFF, KNOBS, LUX, SCRATCH, SHADE
from mark1.parts import Lamps, Lens
from mark1.parts.compiling import in_loops


class Camera(Bank):
    """The light on a card follows the mains every `sample_ticks`, which may be infinite."""

    def __init__(self, frame: Frame) -> None:
        super().__init__(frame)
        settings, knobs, count = frame.settings, frame.knobs, frame.settings.cell_count
        lamps, camera = settings.lamps, settings.camera
        self.lamps, self.lens = self.device(lamps), self.device(camera)
        frame.parts[FALLOFF, :count] = camera.falloff(settings.shape).ravel()
        frame.parts[COLUMN, :count] = np.arange(count) % settings.cells.columns
        knobs[at.AXIS_LUX] = camera.image_lux(lamps.illuminance_lx)
        is_capped = settings.controls.input == "switches"
        knobs[at.SUPPLY] = 0 if is_capped else lamps.volts / lamps.rated_volts
        knobs[at.DRIFT_RAD_PER_S] = 2 * math.pi / lamps.mains_period_s
        knobs[at.DRIFT_PHASE] = frame.build.tolerances.mains_phase_rad
        self.supply, self.sample_ticks = float(knobs[at.SUPPLY]), math.inf
        if lamps.mains_samples and lamps.mains_drift_fraction and not is_capped:
            self.sample_ticks = max(ticks(lamps.mains_period_s / lamps.mains_samples), 1)

    def plain_card_lux(self, level: float, supply_ratio: float) -> Floats:
        """The light from a card of one shade, from 0 for black to 1 for white."""
        knobs, vignette = self.frame.knobs, self.frame.parts[FALLOFF, : self.settings.cell_count]
        black, white = self.lens.black_reflectance, self.lens.white_reflectance
        reflectance, output = black + level * (white - black), self.lamps.output(supply_ratio)
        return np.asarray(knobs[at.AXIS_LUX] * output * reflectance * vignette)


@in_loops
def expose(
    lamps: Lamps,
    lens: Lens,
    parts: Table,
    end: Table,
    picture: Picture,
    down: float,
    across: float,
    mains_s: float,
) -> None:
    """Fill in SHADE and LUX for a card that sits `down` and `across` cells off centre."""
    (rows, columns), blur, total = picture.shape, lens.blur_cells, 0
    count = rows * columns
    for row in range(rows):
        for column in range(columns):
            end[SHADE, row * columns + column] = picture[row, column]
    for cell in range(count):
        end[SCRATCH, cell] = end[LUX, cell] = 0.0
        total += int(end[SHADE, cell])

    # Light spills along the rows, and then down the columns.
    for axis in range(2):
        shift, stride = (down, columns) if axis else (across, 1)
        source, target = (SCRATCH, LUX) if axis else (SHADE, SCRATCH)
        for by in range(math.floor(shift - 4 * blur), math.ceil(shift + 4 * blur) + 1):
            share, offset = lens.spill(by - shift), by * stride
            if share == 0:
                continue
            first = offset if offset > 0 else 0
            least, most = 1.0 * by, 1.0 * (columns + by)
            for step in range(count - abs(offset)):
                cell, origin = first + step, first + step - offset
                in_row = (parts[COLUMN, cell] >= least) & (parts[COLUMN, cell] < most)
                end[target, cell] += (share if in_row | (axis > 0) else 0.0) * end[source, origin]

    phase = parts[KNOBS, at.DRIFT_RAD_PER_S] * mains_s + parts[KNOBS, at.DRIFT_PHASE]
    supply = parts[KNOBS, at.SUPPLY] * (1 + lamps.mains_drift_fraction * math.sin(phase))
    light = parts[KNOBS, at.AXIS_LUX] * lamps.output(supply)
    contrast = (lens.white_reflectance - lens.black_reflectance) / 255
    floor = light * (lens.black_reflectance + lens.glare_fraction * contrast * total / count)
    slope = light * contrast * (1 - lens.glare_fraction)
    for cell in range(count):
        level = end[LUX, cell]
        end[LUX, cell] = parts[FALLOFF, cell] * (floor + slope * (level if level > 0 else 0.0))
