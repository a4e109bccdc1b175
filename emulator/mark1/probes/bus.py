"""The buses through one solved interval, and the meters and lamps that follow them."""

import math

import numpy as np

from mark1.devices.meter import needle
from mark1.devices.threshold import high_history
from mark1.machine.a_loops import CLOSED
from mark1.arrays import Floats
from mark1.machine.pots import CURRENT, LOAD
from mark1.probes.solved import Curves, Solved
from mark1.settings import Settings

# A needle is sampled this often, in radians of its natural swing.
NEEDLE_STEP_RAD = 0.05
# After this many of its time constants a needle has forgotten where it was, to 1 part in 1e12.
FORGOTTEN_TAUS = 32


def bus_curves(solved: Solved) -> Curves:
    """The voltage of every R-unit; 0 for those that are switched off."""
    r_units = solved.machine.r_units
    if r_units.a_units.is_graded:
        times, columns = _graded(solved)
    elif solved.interval.key_held:
        times, columns = _while_turning(solved)
    else:
        steps = [r_units.history(solved.interval, r) for r in range(r_units.in_use)]
        times = np.repeat(np.append(steps[0][0], solved.interval.span_s), 2)[1:-1]
        columns = [np.repeat(volts, 2) for _, volts in steps]
    volts = np.zeros((len(times), len(r_units.parts)))
    volts[:, : r_units.in_use] = np.transpose(columns)
    return Curves(times, volts)


def _graded(solved: Solved) -> tuple[Floats, list[Floats]]:
    machine = solved.machine
    if solved.interval.key_held:
        times, feeds = solved.key_times, solved.key_feeds
        carriers = machine.cells.carriers_during(solved.interval, times)
    else:
        (times, carriers), feeds = solved.carriers(slice(None)), machine.pots.feeds[None]
    signals, closed = machine.a_units.signals(carriers), machine.a_units.levels[CLOSED]
    return times, [
        machine.r_units.amplified(r, (feeds[:, CURRENT, r] * signals).sum(1), load @ closed)
        for r in range(machine.r_units.in_use)
        for load in [feeds[:, LOAD, r]]
    ]


def _while_turning(solved: Solved) -> tuple[Floats, list[Floats]]:
    """Wipers are sampled at `key_times`. Each joins or leaves its bus at its relay's own time."""
    a_units, r_units, grid = solved.machine.a_units, solved.machine.r_units, solved.key_times
    edges = a_units.switchings()
    instants = np.unique(edges["time"])
    times = np.concatenate([instants, instants, grid])
    sides = np.repeat([0, 1, 1], [len(instants), len(instants), len(grid)])
    order = np.lexsort((sides, times))
    times, sides = times[order], sides[order]
    before, after = (np.searchsorted(edges["time"], times, side) for side in ("left", "right"))
    passed = np.where(sides, after, before)
    place = np.interp(times, grid, np.arange(len(grid)))
    lower, upper = np.floor(place).astype(int), np.ceil(place).astype(int)
    columns = []
    for r in range(r_units.in_use):
        feeds = solved.key_feeds[:, :, r]
        at_first = (feeds @ a_units.parts["on_before"])[..., None]
        sums = np.concatenate([at_first, feeds[..., edges["unit"]] * edges["change"]], 2).cumsum(2)
        low, high = sums[lower, :, passed].T, sums[upper, :, passed].T
        columns.append(r_units.amplified(r, *(low + (place - lower) * (high - low))))
    return times, columns


def lamp_switchings(solved: Solved, bus: Curves, r: int) -> tuple[Floats, Floats]:
    """When a lamp changes, and to what. The key holds it as it was read."""
    r_units = solved.machine.r_units
    if solved.interval.key_held or r >= r_units.in_use:
        return np.zeros(0), np.zeros(0)
    unit, times, volts = r_units.parts[r], bus.times, bus.values[:, r]
    lit = high_history(unit["on_before"], volts, unit["off_level"], unit["on_level"])
    # Between two samples a graded bus may graze a threshold; the lamp that was read stands.
    lit[-1] = unit["on"]
    after = np.flatnonzero(lit != np.append(unit["on_before"], lit[:-1]))
    before = np.maximum(after - 1, 0)
    rise = volts[after] - volts[before]
    needed = np.where(lit[after], unit["on_level"], unit["off_level"]) - volts[before]
    share = np.clip(needed / np.where(rise == 0, np.inf, rise), 0, 1)
    return times[before] + share * (times[after] - times[before]), lit[after].astype(float)


def needle_memory_s(settings: Settings) -> float:
    """How far back a bus still shows in its meter."""
    if "meter_ballistics" not in settings.effects:
        return 0.0
    damping, rad_per_s = settings.r_units.meter_damping_ratio, settings.r_units.meter_rad_per_s
    slowest = rad_per_s * (damping - math.sqrt(max(damping**2 - 1, 0)))
    return FORGOTTEN_TAUS / slowest if slowest > 0 else math.inf


def meter_curves(solved: Solved, bus: Curves, needles: Floats) -> Curves:
    """The meters on these buses. `needles` has each one's reading and speed, and moves on."""
    machine, interval = solved.machine, solved.interval
    memory_s, meter = needle_memory_s(machine.settings), machine.settings.r_units
    if not memory_s:
        return bus
    # From each point of the bus, sample evenly until the next, or until the needle is at rest.
    step_s = NEEDLE_STEP_RAD / meter.meter_rad_per_s
    firsts = np.unique(bus.times // step_s)
    counts = np.minimum(np.diff(firsts, append=firsts[-1]), memory_s / 2 // step_s).astype(int)
    steps = np.repeat(firsts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum()) + 1
    times = np.union1d(bus.times, np.minimum(steps * step_s, interval.span_s))
    readings = np.empty((len(times), len(needles)))
    ballistics = float(meter.meter_damping_ratio), float(meter.meter_rad_per_s)
    volts = np.ascontiguousarray(bus.values)
    machine.laws.compiled(swing_needles)(bus.times, volts, times, *ballistics, needles, readings)
    return Curves(times, readings)


def swing_needles(
    bus_times: Floats,
    volts: Floats,
    times: Floats,
    damping: float,
    rad_per_s: float,
    needles: Floats,
    readings: Floats,
) -> None:
    """From each of `times`, which include the bus's own, to the next, apply the bus's mean."""
    for r in range(len(needles)):
        reading, speed, point = needles[r, 0], needles[r, 1], 0
        readings[0, r] = reading
        for row in range(1, len(times)):
            step = times[row] - times[row - 1]
            while bus_times[point + 1] < times[row]:
                point += 1
            since = times[row] - step / 2 - bus_times[point]
            share = since / (bus_times[point + 1] - bus_times[point])
            mean = volts[point, r] + share * (volts[point + 1, r] - volts[point, r])
            reading, speed = needle(reading, speed, mean, step, damping, rad_per_s)
            readings[row, r] = reading
        needles[r, 0], needles[r, 1] = reading, speed
