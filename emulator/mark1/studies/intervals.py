"""A mean over seeds with its 95% interval, by Student's t. Nothing in it is drawn at random."""

import math
import statistics
from collections.abc import Iterable, Sequence
from typing import NamedTuple

CONFIDENCE = 0.95
Bounds = tuple[float, float]
ANY: Bounds = (-math.inf, math.inf)


class Estimate(NamedTuple):
    mean: float
    low: float
    high: float

    @property
    def is_within_noise(self) -> bool:
        return self.low <= 0 <= self.high

    def as_dict(self) -> dict[str, float | None]:
        """For JSON and tables, which have no infinity."""
        return {name: x if math.isfinite(x) else None for name, x in self._asdict().items()}


def estimate(samples: Iterable[float], bounds: Bounds = ANY) -> Estimate:
    """The interval stays within `bounds`. One sample rules out nothing, so it gets all of them."""
    from scipy.special import stdtrit

    values = [float(sample) for sample in samples]
    mean = statistics.mean(values)  # Exact, so that equal samples give an interval of no width.
    if len(values) == 1:
        return Estimate(mean, *bounds)
    error = statistics.stdev(values) / math.sqrt(len(values))
    reach = float(stdtrit(len(values) - 1, (1 + CONFIDENCE) / 2)) * error
    return Estimate(mean, max(mean - reach, bounds[0]), min(mean + reach, bounds[1]))


def paired_shares(differences: Sequence[float]) -> Estimate:
    """For yes-or-no outcomes, whose differences are -1, 0 or 1 and far from what t assumes.

    This is Agresti and Min's interval: Wald's, with half a pair added to each of the four kinds.
    """
    count, mean = len(differences) + 2, statistics.fmean(differences)
    net, unlike = sum(differences), sum(map(abs, differences)) + 1
    z = statistics.NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
    reach = z * math.sqrt(unlike - net**2 / count) / count
    return Estimate(mean, max(net / count - reach, -1.0), min(net / count + reach, 1.0))
