"""A cadmium-sulphide cell.

Light frees carriers, which recombine in pairs: du/dt = (s^2 - u^2) / tau, with s = sqrt(E / 10 lx).
So a cell is slower in dim light, and fades in the dark as a power law.
"""

import math
from collections.abc import Iterator
from typing import Self, TypeVar

import numpy as np
from pydantic import model_validator

from mark1.arrays import Floats
from mark1.parts.part import MAX_SECONDS, Effect, Part, goes_one_way, key, zeroes
from mark1.parts.pen import Pen

Value = TypeVar("Value", float, Floats)

REFERENCE_LUX = 10.0
REFERENCE_C = 25.0
# A fall is over once the carriers are within this of their steady level.
ARRIVED_RATIO = 1.001
# Beyond this, tanh is 1 to the last bit.
_SETTLED = 19.0


def _solved_time(self: "Cell", start: float, steady: float, level: float, tau: float) -> float:
    early, late = -40.0, 40.0
    for _ in range(60):
        middle = (early + late) / 2
        is_past = (self.carriers(start, steady, tau * math.exp(middle), tau) > level) == (
            steady > start
        )
        early, late = (early, middle) if is_past else (middle, late)
    return tau * math.exp(late)


def _never_known(self: "Cell", start: float, steady: float, time: float, tau: float) -> bool:
    return False


def _solved_carriers(self: "Cell", siemens: float, lit_siemens: float, gamma: float) -> float:
    if self.siemens(0.0, lit_siemens, gamma) >= siemens:
        return -1.0
    low, high = -40.0, 40.0
    for _ in range(60):
        middle = (low + high) / 2
        is_past = self.siemens(math.exp(middle), lit_siemens, gamma) > siemens
        low, high = (low, middle) if is_past else (middle, high)
    return math.exp(high) if high < 40 else math.inf


class Cell(Part):
    """Its state is its carrier level, which is 1 in a steady 10 lx."""

    rows: int = key("Rows of the retina", 1, 64)
    columns: int = key("Columns of the retina", 1, 64)
    at_10_lx_ohms: float = key("Resistance at 10 lx and 25 C", 1, 1e9)
    gamma: float = key("Slope of log resistance against log light", 0.1, 1.5)
    dark_ohms: float = key("Resistance in the dark", 10, 1e12)
    rise_tau_s: float = key("Time constant towards more light, at 10 lx", 0, 1000)
    fall_tau_s: float = key("Time constant towards less light, at 10 lx", 0, 1000)
    rise_trap_fraction: float = key(
        "Share of that rise that more light does not hasten", 0, 0.9, 0.0
    )
    fall_trap_fraction: float = key(
        "Share of that fall that more light does not hasten", 0, 0.9, 0.0
    )
    resistance_spread_fraction: float = key("Standard deviation of log resistance", 0, 2)
    gamma_spread_fraction: float = key("Standard deviation of log gamma", 0, 0.2)
    lag_spread_fraction: float = key("Standard deviation of the log time constants", 0, 2)
    resistance_per_c: float = key("Relative rise in resistance with temperature", -0.05, 0.05)
    history_ratio: float = key("Resistance after hours of light over that after dark", 1, 10)
    history_tau_s: float = key("Time constant of the light history", 1e-3, MAX_SECONDS)

    laws = ("carriers", "slowing", "siemens")
    effects = {
        "cell_lag": zeroes("Cells rise fast and fade slowly", "rise_tau_s", "fall_tau_s"),
        "cell_spread": zeroes(
            "No two cells are alike",
            *("resistance_spread_fraction", "gamma_spread_fraction", "lag_spread_fraction"),
        ),
        "light_history": Effect("Hours of light dull a cell", {"history_ratio": 1}),
        "temperature": zeroes("Cells and thresholds drift with temperature", "resistance_per_c"),
    }
    shortcuts = {
        "carriers": {"crossing_time": _solved_time, "has_settled": _never_known},
        "siemens": {"carriers_for": _solved_carriers},
    }

    @model_validator(mode="after")
    def _dark_is_darker(self) -> Self:
        if self.dark_ohms <= self.at_10_lx_ohms:
            raise ValueError("dark_ohms must be above at_10_lx_ohms")
        return self

    def carriers(self, start: float, steady: float, time: float, tau: float) -> float:
        """The carrier level `time` after it was `start`, in light that holds it at `steady`."""
        if self.has_settled(start, steady, time, tau):
            return steady
        progress = time / tau
        if steady > 0 and steady * progress > 1e-5:
            remaining = math.exp(-2 * steady * progress)
            progress = (1 - remaining) / ((1 + remaining) * steady)
        return (start + steady * steady * progress) / (1 + start * progress)

    def has_settled(self, start: float, steady: float, time: float, tau: float) -> bool:
        """Whether `carriers` is `steady` by then, to the last bit."""
        return (steady * time >= _SETTLED * tau) | (start == steady)

    def crossing_time(self, start: float, steady: float, level: float, tau: float) -> float:
        """When `carriers` reaches `level`, which lies between `start` and `steady`."""
        if level == start:
            return 0.0
        if level == steady:
            return math.inf
        progress = (level - start) / (steady * steady - level * start)
        if steady * progress > 1e-5:
            ratio = (steady + level) * (steady - start) / ((steady - level) * (steady + start))
            progress = math.log(ratio) / (2 * steady)
        return tau * progress

    def slowing(self, is_rising: bool, lit_level: float) -> float:
        """What multiplies tau on the way to or from the steady carrier level `lit_level`.

        Pairs recombine in a time that goes as 1 / `lit_level`. Traps add one that does not.
        """
        share = self.rise_trap_fraction if is_rising else self.fall_trap_fraction
        return 1 + share * (lit_level - 1)

    def falls_from(self, before: float, steady: float, carriers: float) -> float:
        """The level whose `slowing` a fall has: `before`, until the cell is down to `steady`."""
        return before if carriers > steady * ARRIVED_RATIO and before > steady else steady

    def siemens(self, carriers: Value, lit_siemens: Value, gamma: Value) -> Value:
        """Conductance. `lit_siemens` is what 10 lx adds to this cell's dark conductance."""
        return 1 / self.dark_ohms + lit_siemens * carriers ** (2 * gamma)  # type: ignore[no-any-return]

    def carriers_for(self, siemens: Floats, lit_siemens: Floats, gamma: Floats) -> Floats:
        """The inverse of `siemens`, or -1 for a conductance that a dark cell passes."""
        added = siemens - 1 / self.dark_ohms
        return np.where(added > 0, (added / lit_siemens) ** (0.5 / gamma), -1.0)

    def lit_siemens(self) -> float:
        """What 10 lx adds to a nominal cell's dark conductance, at 25 C."""
        return 1 / self.at_10_lx_ohms - 1 / self.dark_ohms

    def temperature_factor(self, temperature_c: float) -> float:
        """What multiplies `lit_siemens`."""
        return math.exp(-self.resistance_per_c * (temperature_c - REFERENCE_C))

    def dulling(self) -> float:
        """The share of its light that a fully light-adapted cell no longer responds to."""
        return 1 - math.pow(self.history_ratio, -1 / self.gamma)

    def flaws(self) -> Iterator[str]:
        levels = [0.0, *np.geomspace(1e-3, 30, 60).tolist()]
        curve = [self.siemens(level, self.lit_siemens(), self.gamma) for level in levels]
        yield from goes_one_way("siemens", [0, *curve], 1)
        for start, steady in ((0.0, 1.0), (1.0, 0.0), (0.2, 3.0), (3.0, 0.2)):
            course = [self.carriers(start, steady, time, 0.02) for time in levels]
            yield from goes_one_way("carriers", [start, *course, steady], steady - start)

    def schematic(self, pen: Pen) -> None:
        pen.supply((4, 2.1), "+{s_units.supply_volts}")
        pen.symbol("Photoresistor", (4, 0), (4, 2.1))
        pen.signal((3.15, 1.5), "cell.lux", "right")
        pen.text((4.5, 1.9), "{at_10_lx_ohms} at 10 lx")
        pen.signal((4.5, 1.3), "cell.ohms")
        pen.grounded("ResistorVar", (4, 0), 2.2)
        pen.text((3.25, -0.9), "trimmer", "{built:trimmer}", align="right")
        pen.dots((4, 0))
        pen.wire((4, 0), (8, 0))
        pen.signal((7.7, -0.4), "s.volts", "right")
        pen.note(
            "Slope {gamma}; {dark_ohms} in the dark",
            "At 10 lx, τ is {rise_tau_s} up, {fall_tau_s} down",
            "The trimmer matches it on a grey card",
        )
