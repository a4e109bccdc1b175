"""R-units: a summing bus, an amplifier, a threshold circuit and a lamp for each.

The key holds the lamps as they were read; that is how the reinforcement circuit knows them.
"""

import numpy as np

from mark1.devices.bus import bus_volts
from mark1.devices.compiling import Laws
from mark1.devices.threshold import high_history
from mark1.machine.a_loops import CLOSED, SIGNAL
from mark1.machine.bank import Bank, Floats, Records, record
from mark1.machine.clock import Interval
from mark1.machine.pots import CURRENT, LOAD, Pots
from mark1.settings import Settings
from mark1.streams import stream

R_UNIT = record("step_volts sag offset rail on_level off_level", flags="on on_before unresolved")
# A graded bus has no steps to follow, so it is sampled this often after each change of light.
GRADED_SAMPLES = 100


class RUnits(Bank):
    """`lamps` has a bit for each lit R-unit. Those beyond `in_use` are switched off."""

    STATE = ("on",)

    def __init__(self, settings: Settings, seed: int, laws: Laws, pots: Pots) -> None:
        count = settings.r_units.count
        self.pots, self.a_units, self.in_use, self.laws = pots, pots.a_units, pots.in_use, laws
        self.parts = np.zeros(count, R_UNIT)
        offsets = stream(seed, "amplifier_offset").standard_normal(count)
        self.parts["offset"] = settings.r_units.offset_volts * offsets
        self.volts = np.zeros(count)
        self.lamps = 0
        self._advance = laws.compiled(advance, any_order=True)

    def tune(self, settings: Settings) -> None:
        r_units, controls, parts = settings.r_units, settings.controls, self.parts
        parts["step_volts"] = settings.step_volts
        is_loaded = "bus_loading" in settings.effects
        parts["sag"] = r_units.load_ohms / r_units.summing_ohms if is_loaded else 0
        parts["rail"] = r_units.rail_volts if "amplifier_rails" in settings.effects else np.inf
        threshold = controls.threshold_steps * settings.step_volts + controls.threshold_volts
        parts["on_level"] = threshold + r_units.hysteresis_volts / 2
        parts["off_level"] = threshold - r_units.hysteresis_volts / 2
        self.lamps = self._lit_bits()

    def advance(self, interval: Interval) -> None:
        sources, feeds = self.a_units.levels, self.pots.feeds
        lamps = self._advance(
            self.parts, self.in_use, sources, feeds, self.volts, interval.key_held
        )
        self.lamps = lamps if lamps >= 0 else self._resolve(interval)

    def history(self, interval: Interval, r: int) -> tuple[Floats, Floats]:
        """One bus through the interval just solved, key up: times, and the volts from each."""
        feeds, sources = self.pots.feeds[:, r], self.a_units
        if sources.is_graded:
            times = _graded_times(interval)
            signals = sources.signals(sources.s_units.cells.carriers_during(interval, times))
            load = np.full(len(times), feeds[LOAD] @ sources.levels[CLOSED])
            return times, self.amplified(r, signals @ feeds[CURRENT], load)
        sources.resolve_all(interval)
        edges = sources.switchings()
        steps = feeds[:, edges["unit"]] * edges["change"]
        sums = np.cumsum(np.column_stack([feeds @ sources.parts["on_before"], steps]), axis=1)
        times = np.append(0.0, edges["time"])
        last_of_instant = np.append(times[1:] > times[:-1], True)
        return times[last_of_instant], self.amplified(r, *sums[:, last_of_instant])

    def amplified(self, r: int, current: Floats, load: Floats) -> Floats:
        """An R-unit's voltage for these totals of `Pots.feeds`."""
        unit = self.parts[r]
        amplifier = unit["step_volts"], unit["sag"], unit["offset"], unit["rail"]
        return self.laws(bus_volts)(current, load, *amplifier)

    def _resolve(self, interval: Interval) -> int:
        """A bus that ends inside its band leaves the lamp as its last excursion left it."""
        for r in np.flatnonzero(self.parts["unresolved"]).tolist():
            unit = self.parts[r]
            _, volts = self.history(interval, r)
            levels = unit["off_level"], unit["on_level"]
            unit["on"] = high_history(unit["on_before"], volts, *levels)[-1]
        return self._lit_bits()

    def _lit_bits(self) -> int:
        return sum(1 << int(r) for r in np.flatnonzero(self.parts["on"][: self.in_use]))


def _graded_times(interval: Interval) -> Floats:
    spacing = np.append(0, np.geomspace(1e-4, 1, GRADED_SAMPLES))
    lit_s = interval.span_s - interval.dark_s
    return np.unique(np.append(interval.dark_s * spacing, interval.dark_s + lit_s * spacing))


def advance(
    units: Records, in_use: int, sources: Floats, feeds: Floats, volts: Floats, held: bool
) -> int:
    """Return the lamps as bits, or -1 if a bus ends inside its band."""
    lamps = 0
    for r in range(in_use):
        unit = units[r]
        current = load = 0.0
        for a in range(sources.shape[1]):
            current += feeds[CURRENT, r, a] * sources[SIGNAL, a]
            load += feeds[LOAD, r, a] * sources[CLOSED, a]
        volts[r] = bus_volts(current, load, unit.step_volts, unit.sag, unit.offset, unit.rail)
        unit.on_before = unit.on
        if not held:
            unit.on = volts[r] > unit.on_level
        unit.unresolved = not held and unit.on != (volts[r] > unit.off_level)
        lamps |= -1 if unit.unresolved else unit.on << r
    return lamps
