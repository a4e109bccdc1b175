"""Fitting the soft-bounds weight to pulse trains.

A noisy pulse moves all later readings, and a noisy reading only itself. A Kalman filter tells the
two apart, and leaves independent misfits for least squares.
"""

import copy
import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from mark1.arrays import Floats, Indices, Table
from mark1.datasheets.profile import SIGMAS, Solution, Values, best_fit, standard_error
from mark1.datasheets.trains import MAX_DEVICES, MAX_READINGS, Train
from mark1.errors import InputError
from mark1.parts.compiling import compiled
from mark1.parts.device import Device, opened
from mark1.parts.weights.soft_bounds import SoftBounds

RANGES = {
    "travel_steps": (2.0, 1e6),
    "softness_up_fraction": (0.0, 1.0),
    "softness_down_fraction": (0.0, 1.0),
}
PULSE_SPREAD, STEP_SPREAD = "pulse_spread_fraction", "step_spread_fraction"
MOST_SPREAD = 10.0
LEAST_READINGS = 6
# In shares of the readings' range: a misfit beyond their scatter that is poor, and the least noise.
POOR_FIT, LEAST_NOISE = 0.05, 0.001
# A limit that the steps shrink towards is taken for the bound, if it is within this of their reach.
NEAR_LIMIT = 1.5
# Rows of what `follow` fills in.
EXPECTED, GAIN, VARIANCE = range(3)


@dataclass(frozen=True)
class WeightFit:
    """`errors` are as a cell's. `bounds` and `fitted`, the law with no noise, are as the readings.

    `courses` have that law between the readings too: for each train, pulses so far and values.
    `misfit` and `scatter`, which is that of one reading, are rms shares of the readings' range.
    """

    trains: Sequence[Train]
    values: Values
    errors: Values
    devices: int
    bounds: tuple[float, float]
    fitted: list[Floats]
    courses: list[tuple[Floats, Floats]]
    misfit: float
    scatter: float
    is_poor: bool
    reaches_bounds: bool


def fit_weight(trains: Sequence[Train]) -> WeightFit:
    """All devices share their bounds and softness, as in the machine. Each has its own step."""
    problem = _Problem(trains)
    plain = problem.filter_for(problem.start(0.5), 0.0, 1.0)
    closest = found = problem.best([problem.start(0.1), problem.start(0.9)], plain).values
    for _ in range(3):
        spread, noise = problem.noises(found)
        weights = problem.filter_for(found, spread, noise)
        found = problem.best([found], weights).values
    # Neighbours differ by their noise, and hardly by any fault of the law's.
    misfits = problem.readings - problem.course(closest)
    scatter = float(np.sqrt(np.mean(np.diff(misfits)[problem.firsts[1:] == 0] ** 2) / 2))
    is_dense = np.median(np.abs(problem.pulses)) <= 1 and len(misfits) > 20
    is_poor = np.mean(misfits**2) - is_dense * scatter**2 > POOR_FIT**2
    is_poor |= spread > 0.99 * MOST_SPREAD
    errors = dict[str, float | None]()
    if is_poor:
        found, spread = closest, 0.0
    else:
        # Misfits that follow one another are the law's, not the pulses', and count as fewer.
        alike = problem.likeness(found, weights)
        strays = alike > 0.3 + 2 / math.sqrt(len(misfits))
        if strays:
            weights[VARIANCE] *= min((1 + alike) / (1 - alike), max(len(misfits) / 5, 1))
        best = problem.best([found], weights)
        found = problem.with_plain_bounds(*best, weights)
        errors = {key: problem.error(key, best, weights, found[key]) for key in RANGES}
        errors[PULSE_SPREAD] = None if strays else problem.spread_error(best.values, spread, noise)
        spread *= math.sqrt(1 - alike) if strays else 1
    steps = problem.steps(found)
    values = {key: found[key] for key in RANGES} | {PULSE_SPREAD: spread, STEP_SPREAD: 0.0}
    if len(steps) > 1:
        values[STEP_SPREAD] = deviation = min(float(steps.std(ddof=1)), 2.0)
        # The devices are a sample, so their mean step and its spread are uncertain too.
        if len(steps) > 3 and not is_poor:
            errors[STEP_SPREAD] = max(deviation, 0.01) / math.sqrt(2 * (len(steps) - 1))
        if error := errors.get("travel_steps"):
            error = math.hypot(error, deviation / math.sqrt(len(steps)))
            errors["travel_steps"] = error if error < 0.2 else None
    course, ends = problem.course(found), found["middle"] + found["half"] * np.array([-1, 1])
    low, high = (problem.low + problem.range * ends).tolist()
    return WeightFit(
        trains,
        values,
        {key: error for key, error in errors.items() if error},
        len(steps),
        (low, high),
        np.split(problem.low + problem.range * course, np.flatnonzero(problem.firsts)[1:]),
        problem.filled_in(found, course),
        float(np.sqrt(np.mean((problem.readings - course) ** 2))),
        scatter * is_dense,
        bool(is_poor),
        bool(np.abs(course - found["middle"]).max() > 0.95 * found["half"]),
    )


def _widened(values: Values, ratio: float) -> Values:
    """The same course between bounds that are `ratio` times as far apart, as far as may be."""
    law = {key: float(np.clip(values[key] * ratio, *ends)) for key, ends in RANGES.items()}
    return values | law | {"half": values["half"] * ratio}


def _device_numbers(trains: Sequence[Train]) -> list[int]:
    """A file that goes both ways has devices of its own. Files that go one way share theirs."""
    ways = {train.path: set[float]() for train in trains}
    for train in trains:
        ways[train.path] |= {*np.sign(train.pulses).tolist()}
    names = [(t.path if ways[t.path] >= {1, -1} else None, t.device) for t in trains]
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    return [numbers[name] for name in names]


class _Problem:
    """Readings run from 0 to 1. The bounds are `half` either side of `middle`."""

    def __init__(self, trains: Sequence[Train]) -> None:
        values, lengths = np.concatenate([t.values for t in trains]), [len(t.lines) for t in trains]
        self.low, self.range = values.min(), np.ptp(values)
        self.pulses = np.concatenate([train.pulses for train in trains])
        self.devices: Indices = np.repeat(_device_numbers(trains), lengths).astype(np.intp)
        self.firsts = np.concatenate([np.eye(1, length)[0] for length in lengths])
        names = ", ".join(dict.fromkeys(str(train.path) for train in trains))
        if len(values) > MAX_READINGS or self.devices.max() >= MAX_DEVICES:
            raise InputError(
                f"{names}: over the limit of {MAX_READINGS:,} readings or {MAX_DEVICES} devices. "
                "Use fewer."
            )
        both_ways = self.pulses.min() < 0 < self.pulses.max()
        if not (both_ways and self.range > 0 and len(values) >= LEAST_READINGS):
            raise InputError(
                f"{names}: a weight needs pulses that move it both up and down, and at least "
                f"{LEAST_READINGS} readings. Add the other way, as more rows or as a second file."
            )
        if len({train.label.split()[0] for train in trains} - {"value"}) > 1:
            raise InputError(f"{names}: these hold different quantities. Give one in all.")
        self.readings = (values - self.low) / self.range
        self.others = [f"device {number}" for number in range(1, self.devices.max() + 1)]
        self.ranges = RANGES | {"middle": (1e-3, 2.0), "half": (0.05, 20.0)}
        self.ranges |= dict.fromkeys(self.others, (1e-3, 1e3))

    def start(self, softness: float) -> Values:
        legs = 1 + np.count_nonzero(np.diff(np.sign(self.pulses[self.pulses != 0])))
        travel = max(np.abs(self.pulses).sum() / legs * (1 - 0.6 * softness), 2.0)
        start = dict(zip(RANGES, (travel, softness, softness), strict=True))
        return start | {"middle": 0.5, "half": 0.5} | dict.fromkeys(self.others, 1.0)

    def steps(self, values: Values) -> Floats:
        """Each device's step over their mean."""
        steps = np.array([1.0, *(values[key] for key in self.others)])
        return np.asarray(steps / steps.mean())

    def _followed(
        self, values: Values, rows: Table, spread: float = 0.0, noise: float = 0.0
    ) -> Floats:
        """Misfits from what each reading's forerunners foretell. A `noise` fills in the filter."""
        half_travel, law = values["travel_steps"] / 2, {key: values[key] for key in RANGES}
        size = values["half"] / half_travel
        weight = Device(SoftBounds.model_construct(), **law, step_s=1, half_travel=half_travel)
        seen, steps = (self.readings - values["middle"]) / size, self.steps(values)[self.devices]
        run = compiled(follow, weight, trusting=True)
        run(self.firsts, self.pulses, steps, seen, spread, noise / size, rows)
        return np.asarray((seen - rows[EXPECTED]) * size)

    def filter_for(self, values: Values, spread: float, noise: float) -> Table:
        rows = np.zeros((3, len(self.readings)))
        self._followed(values, rows, spread, noise)
        rows[VARIANCE] *= (2 * values["half"] / values["travel_steps"]) ** 2
        return rows

    def residuals(self, values: Values, weights: Table) -> Floats:
        return np.asarray(self._followed(values, weights) / np.sqrt(weights[VARIANCE]))

    def likeness(self, values: Values, weights: Table) -> float:
        """The correlation of neighbouring misfits; less if they are smaller than expected."""
        misfits = self.residuals(values, weights)
        return float(misfits[1:] @ misfits[:-1]) / max(float(misfits @ misfits), len(misfits) / 2)

    def with_plain_bounds(self, best: Values, cost: float, weights: Table) -> Values:
        """Bounds that the readings leave open go to a near limit, or else to the readings' ends."""
        softness = max(best["softness_up_fraction"], best["softness_down_fraction"])
        reach = np.abs(self.readings - best["middle"]).max()
        is_near = best["half"] < NEAR_LIMIT * reach * softness
        ratio = 1 / softness if is_near else 0.5 / best["half"]
        moved = _widened(best, ratio) | ({} if is_near else {"middle": 0.5})
        is_allowed = np.sum(self.residuals(moved, weights) ** 2) < cost + SIGMAS**2
        return moved if is_allowed else best

    def course(self, values: Values) -> Floats:
        """The law with no noise, from the start that suits each train best."""
        rows = np.zeros((3, len(self.readings)))
        trains = np.cumsum(self.firsts, dtype=np.intp) - 1

        def misfits(shifts: Floats) -> Floats:
            moved = copy.copy(self)
            moved.readings = self.readings + shifts[trains] * self.firsts
            return np.asarray(moved._followed(values, rows) - shifts[trains] * self.firsts)

        shifts = np.zeros(trains[-1] + 1)
        for _ in range(4):
            now = misfits(shifts)
            slopes = (now - misfits(shifts + 1e-6)) / 1e-6
            shifts += np.bincount(trains, slopes * now) / np.bincount(trains, slopes**2)
        return np.asarray(self.readings - misfits(shifts))

    def filled_in(self, values: Values, course: Floats) -> list[tuple[Floats, Floats]]:
        """Each train's `course` pulse by pulse, or as finely as the limit on readings allows."""
        cuts = np.abs(self.pulses).clip(1, MAX_READINGS // len(course)).astype(int)
        fine, rows = copy.copy(self), np.repeat(np.arange(len(course)), cuts)
        fine.pulses, fine.readings = (self.pulses / cuts)[rows], course[rows]
        fine.firsts, fine.devices = self.firsts[rows], self.devices[rows]
        law = fine.readings - fine._followed(values, np.zeros((3, len(rows))))
        trains = np.split(np.array([fine.pulses, law]), np.flatnonzero(fine.firsts)[1:], axis=1)
        return [(np.abs(pulses).cumsum(), self.low + self.range * own) for pulses, own in trains]

    def best(self, starts: Sequence[Values], weights: Table, *held: str) -> Solution:
        residuals = functools.partial(self.residuals, weights=weights)
        return best_fit(residuals, starts, self.ranges, held, 1e-4, ftol=1e-4, max_nfev=30)

    def error(self, key: str, best: Solution, weights: Table, about: float) -> float | None:
        def excess(value: float) -> float:
            ratio = value / max(best.values[key], 1e-6)
            nearby = [best.values, *[_widened(best.values, ratio)] * (0.5 < ratio < 2)]
            moved = self.best([start | {key: value} for start in nearby], weights, key)
            return moved.cost - best.cost

        return standard_error(key, best.values[key], RANGES[key], excess, about)

    def _surprise(self, values: Values, spread: float, log_noise: float) -> float:
        """Minus twice the log likelihood."""
        weights = self.filter_for(values, spread, math.exp(log_noise))
        misfits = self._followed(values, weights)
        terms = misfits**2 / weights[VARIANCE] + np.log(weights[VARIANCE])
        # A pulse against a stop says nothing of the spread between pulses.
        room = np.sign(self.pulses) * (np.roll(self.readings, 1) - values["middle"])
        return float(terms[(self.firsts == 0) & (room < 0.95 * values["half"])].sum())

    def noises(self, values: Values, spread: float | None = None) -> tuple[float, float]:
        """The likeliest spread between pulses, unless it is given, and noise of a reading."""
        limits = [
            (0, MOST_SPREAD) if spread is None else (spread, spread),
            (math.log(LEAST_NOISE), 0),
        ]

        def surprise(pair: Floats) -> float:
            return self._surprise(values, *pair.tolist()) / len(self.readings)

        first = np.array([0.3 if spread is None else spread, math.log(0.01)])
        found = minimize(surprise, first, bounds=limits, method="Nelder-Mead", tol=1e-3)
        return float(found.x[0]), math.exp(found.x[1])

    def spread_error(self, values: Values, spread: float, noise: float) -> float | None:
        least = self._surprise(values, spread, math.log(noise))

        def excess(other: float) -> float:
            return self._surprise(values, other, math.log(self.noises(values, other)[1])) - least

        return standard_error(PULSE_SPREAD, spread, (0.0, math.inf), excess, spread)


def follow(
    kind: SoftBounds,
    firsts: Floats,
    pulses: Floats,
    steps: Floats,
    seen: Floats,
    spread: float,
    noise: float,
    rows: Table,
) -> None:
    """Fill in what is EXPECTED of each reading, in steps, and with a `noise` the rest of `rows`."""
    weight = opened(kind)[0]
    stop, place, doubt = weight.half_travel, 0.0, 0.0
    for row in range(len(seen)):
        if firsts[row]:
            place, doubt = seen[row], noise * noise
            rows[EXPECTED, row], rows[VARIANCE, row] = place, doubt or rows[VARIANCE, row]
            continue
        count, way, before = abs(pulses[row]), math.copysign(1.0, pulses[row]), place
        weight.step_spread, weight.position = steps[row], before + 1
        weight.pulse(way, count)
        beside, weight.position = weight.position, before
        weight.pulse(way, count)
        rows[EXPECTED, row] = place = min(max(weight.position, -stop), stop)
        if noise:
            doubt *= (beside - weight.position) ** 2
            doubt += (spread * (weight.position - before)) ** 2 / max(count, 1.0)
            # Against a stop, only the rare pulse that runs backwards shows.
            doubt *= 0.03 if way * before > 0.995 * stop and way * place >= stop else 1.0
            rows[VARIANCE, row] = doubt + noise * noise
            rows[GAIN, row] = doubt / rows[VARIANCE, row]
            doubt *= 1 - rows[GAIN, row]
        place += rows[GAIN, row] * (seen[row] - place)
