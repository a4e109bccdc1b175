"""Fitting the CdS cell's law to readings, and finding out which of its parameters they settle."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from mark1.devices.cds_cell import REFERENCE_LUX, cell_carriers, cell_siemens, lit_siemens
from mark1.devices.compiling import Laws
from mark1.errors import InputError
from mark1.arrays import Floats
from mark1.parts.readings import Readings

# The range of each parameter, in the order in which undetermined ones are given up.
RANGES = {
    "dark_ohms": (10.0, 1e12),
    "rise_tau_s": (1e-6, 1000.0),
    "fall_tau_s": (1e-6, 1000.0),
    "gamma": (0.1, 1.5),
    "at_10_lx_ohms": (1.0, 1e9),
}
_STEADY = ("at_10_lx_ohms", "gamma")
# By what factor a value that stands in for an undetermined one may well be out.
DOUBT = {"dark_ohms": 10.0, "rise_tau_s": 2.0, "fall_tau_s": 2.0, "gamma": 1.15}
# A parameter is determined if the standard error of its logarithm is below this.
LOOSEST = 0.2
# No reading is trusted to better than this, however well a few of them happen to fit.
LEAST_NOISE = 0.01
# Neighbours in a long recording share their errors, so a file counts as this many rows at most.
MOST_INDEPENDENT_ROWS = 50


@dataclass(frozen=True)
class CellFit:
    """`errors` has the relative standard error of each value that the readings determine.

    It includes the doubt about those that they do not. `fitted_ohms` is by file.
    """

    readings: Sequence[Readings]
    values: dict[str, float]
    errors: dict[str, float]
    fitted_ohms: list[Floats]

    def misfits(self) -> list[Floats]:
        """For each file, the logarithm of each reading over its fitted value."""
        pairs = zip(self.readings, self.fitted_ohms, strict=True)
        return [np.log(readings.ohms / fitted) for readings, fitted in pairs]


def fit_cell(files: Sequence[Readings], fallback: Mapping[str, float]) -> CellFit:
    """Least squares in log resistance. An undetermined value is taken from `fallback`.

    If the readings rule that one out, it is left at a value that they allow.
    """
    problem = _Problem(files)
    free = list(RANGES)
    best = min((problem.solve(start, free) for start in problem.starts()), key=lambda s: s.cost)
    while loose := [key for key in free if key in DOUBT and best.errors[key] > LOOSEST]:
        key = loose[0]
        free.remove(key)
        afresh = best.values | {name: problem.starts()[0][name] for name in _STEADY if name in free}
        tries = (
            problem.solve(start | {key: fallback[key]}, free) for start in (best.values, afresh)
        )
        usual = min(tries, key=lambda solution: solution.cost)
        is_allowed = usual.cost - best.cost <= 4 * best.noise**2
        best = usual if is_allowed else problem.solve(best.values, free)
    values = {key: best.values[key] for key in reversed(RANGES)}
    is_flat = values["dark_ohms"] < 1.01 * values["at_10_lx_ohms"] or values["gamma"] < 0.11
    if is_flat or best.errors["at_10_lx_ohms"] > 1 or _rises_with_light(files):
        names = ", ".join(str(readings.path) for readings in files)
        raise InputError(
            f"{names}: no cell fits these readings. A cell's resistance falls as its light grows: "
            "check the columns and their units, and include readings in the light."
        )
    fitted = [problem.ohms(index, best.values) for index in range(len(files))]
    errors = dict(best.errors)
    for key in (key for key in DOUBT if key not in free):
        moved = problem.solve(best.values | {key: DOUBT[key] * values[key]}, free).values
        errors = {k: math.hypot(errors[k], math.log(moved[k] / values[k])) for k in errors}
    return CellFit(files, values, errors, fitted)


def _rises_with_light(files: Sequence[Readings]) -> bool:
    steady = (f for f in files if f.times is None)
    return any(f.ohms[f.lux.argmax()] > 1.2 * f.ohms[f.lux.argmin()] for f in steady)


def steady_ohms(values: Mapping[str, float], lux: Floats) -> Floats:
    return _ohms(values, np.sqrt(lux / REFERENCE_LUX))


def _ohms(values: Mapping[str, float], carriers: Floats) -> Floats:
    lit = max(lit_siemens(values["at_10_lx_ohms"], values["dark_ohms"]), 1e-15)
    gamma = np.array(values["gamma"])
    return 1 / cell_siemens(carriers, np.array(lit), 1 / values["dark_ohms"], gamma)


def follow(
    gaps: Floats,
    steady: Floats,
    before: float,
    late: float,
    rise_tau: float,
    fall_tau: float,
    levels: Floats,
) -> None:
    """Fill in `levels` row by row. Each row's light comes on the share `late` through its gap."""
    level = light = before
    for row in range(len(gaps)):
        tau = rise_tau if light > level else fall_tau
        level = cell_carriers(level, light, late * gaps[row], tau)
        light = steady[row]
        tau = rise_tau if light > level else fall_tau
        level = levels[row] = cell_carriers(level, light, (1 - late) * gaps[row], tau)


@dataclass(frozen=True)
class _Solution:
    values: dict[str, float]
    errors: dict[str, float]
    cost: float
    noise: float


class _Problem:
    """A logged light column does not say when in a gap it changed, so that is fitted too."""

    def __init__(self, files: Sequence[Readings]) -> None:
        self.files = files
        self.weights = [math.sqrt(min(MOST_INDEPENDENT_ROWS / len(f.ohms), 1)) for f in files]
        self.rows = sum(min(len(f.ohms), MOST_INDEPENDENT_ROWS) for f in files)
        self.timings = [
            f"late {index}"
            for index, f in enumerate(files)
            if f.times is not None and not f.steps_at_zero
        ]
        self.highest = max(float(f.ohms.max()) for f in files)
        # A floor a thousand times above every reading is as good as none.
        self.ranges = RANGES | {"dark_ohms": (10.0, min(max(1e3 * self.highest, 1e6), 1e12))}
        # Kept as exp(share), since all unknowns are fitted by their logarithms.
        self.ranges |= dict.fromkeys(self.timings, (1.0, math.e))

    def starts(self) -> list[dict[str, float]]:
        brightest = max(self.files, key=lambda f: f.lux.max(initial=f.lux_before))
        lux = brightest.lux.max(initial=max(brightest.lux_before, 1e-3))
        at_10_lx = float(brightest.ohms.min() * (lux / REFERENCE_LUX) ** 0.7)
        start = {
            "at_10_lx_ohms": at_10_lx,
            "gamma": 0.7,
            "dark_ohms": 10 * max(self.highest, at_10_lx),
        } | dict.fromkeys(self.timings, math.exp(0.5))
        is_timed = any(f.times is not None for f in self.files)
        taus = (0.001, 0.02, 0.5) if is_timed else (0.02,)
        return [start | {"rise_tau_s": tau, "fall_tau_s": tau} for tau in taus]

    def ohms(self, index: int, values: Mapping[str, float]) -> Floats:
        file = self.files[index]
        if file.times is None:
            return steady_ohms(values, file.lux)
        if file.steps_at_zero:
            gaps, late = np.diff(np.maximum(file.times, 0), prepend=0), 0.0
        else:
            gaps = np.diff(file.times, prepend=file.times[0])
            late = math.log(values[f"late {index}"])
        steady, before = np.sqrt(file.lux / REFERENCE_LUX), file.lux_before / REFERENCE_LUX
        taus = float(values["rise_tau_s"]), float(values["fall_tau_s"])
        levels = np.empty(len(gaps))
        Laws().compiled(follow)(gaps, steady, math.sqrt(before), late, *taus, levels)
        return _ohms(values, levels)

    def solve(self, start: dict[str, float], free: list[str]) -> _Solution:
        keys = free + self.timings

        def values(logs: Floats) -> dict[str, float]:
            return start | dict(zip(keys, np.exp(logs).tolist(), strict=True))

        def residuals(logs: Floats) -> Floats:
            return np.concatenate(
                [
                    weight * np.log(self.ohms(index, values(logs)) / file.ohms)
                    for index, (file, weight) in enumerate(
                        zip(self.files, self.weights, strict=True)
                    )
                ]
            )

        low, high = np.log([self.ranges[key] for key in keys]).T
        first = np.clip(np.log([start[key] for key in keys]), low, high)
        found = least_squares(residuals, first, bounds=(low, high), ftol=1e-6, max_nfev=100)
        cost = 2 * float(found.cost)
        noise = max(math.sqrt(cost / max(self.rows - len(keys), 1)), LEAST_NOISE)
        # A timing is known to lie within its gap; of the rest nothing is known beforehand.
        prior = np.diag([1e-6 if key in free else 12.0 for key in keys])
        slopes = np.asarray(found.jac) / noise
        errors = np.sqrt(np.abs(np.diag(np.linalg.inv(slopes.T @ slopes + prior))))
        errors[np.minimum(found.x - low, high - found.x) < 1e-3] = np.inf
        return _Solution(
            values(found.x), dict(zip(free, errors.tolist(), strict=False)), cost, noise
        )
