"""Whether weights exist that light one R-unit for the right cards, and how soon they are found.

A lamp lights when `signals @ weights > threshold`, with weights and threshold in steps. Signals are
never negative. The threshold is fixed, so it is not one more weight.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, LinearConstraint, OptimizeResult, milp, nnls

from mark1.arrays import Floats, Indices

# The solvers see this many new cards a round; every answer is then checked on all the cards.
CARDS_A_ROUND = 1500
ROUNDS = 8
# Past this time, a linear or integer program leaves its question undecided.
PROGRAM_LIMIT_S = 5.0
TOLERANCE = 1e-7
INFEASIBLE = 2  # as `milp` reports it


@dataclass(frozen=True)
class Separation:
    """None stands for what was not decided, or does not apply.

    `conflict` holds cards that no weights get all right. `margin` is that of a plane through the
    origin, and `radius` the length of the longest signal. `fits` says whether weights exist
    within the pots' travel and step. Weights lean on the threshold if none would do with it at 0.
    """

    separable: bool | None
    radius: float
    conflict: tuple[int, ...] = ()
    margin: float | None = None
    mistake_bound: int | None = None
    fits: bool | None = None
    leans_on_threshold: bool = False

    @property
    def may_be_jumped(self) -> bool:
        """Whether the weights that would do lie in a gap narrower than a correction."""
        return self.leans_on_threshold and self.mistake_bound is None


class _Task(NamedTuple):
    """`sides` is +1 for a card that should light the lamp, and -1 for one that should not."""

    signals: NDArray[Any]
    sides: Floats

    def rows(self, cards: Indices) -> Floats:
        return np.asarray(self.signals[cards] * self.sides[cards, None])

    def clearances(self, weights: Floats, threshold: float) -> Floats:
        """How far each card's sum lies on its right side of the threshold."""
        sums = np.einsum("ij,j->i", self.signals, weights)  # `@` would copy the deck as floats
        return np.asarray(self.sides * (sums - threshold))


class _Search(NamedTuple):
    """Weights that part all the cards, or else the cards in conflict, or neither."""

    weights: Floats | None
    cards: Indices
    is_refuted: bool = False


def separation(
    signals: NDArray[Any], lit: NDArray[np.bool_], threshold: float, half_travel: float
) -> Separation:
    """`signals` is cards x pots: bool if they are all-or-nothing, when pots take whole steps."""
    squares = np.einsum("ij,ij->i", signals, signals, dtype=float)
    longest = float(squares.max())
    radius = math.sqrt(longest)
    # A card with no signal has a sum of 0 whatever the weights, so it is always right or wrong.
    hopeless = np.flatnonzero((squares == 0) & (lit != (threshold < 0)))
    if len(hopeless):
        return Separation(False, radius, (int(hopeless[0]),))
    cards = np.flatnonzero(squares)
    if not len(cards):
        return Separation(True, radius, mistake_bound=0, fits=True)
    task = _Task(signals[cards], np.where(lit[cards], 1.0, -1.0))

    # Weights can be scaled, so only the threshold's sign bears on whether any exist.
    search = _least_weights(task, float(np.sign(threshold)))
    if search.is_refuted:
        return Separation(False, radius, tuple(sorted(cards[search.cards].tolist())))
    if search.weights is None:
        return Separation(None, radius)

    plain = _least_weights(task, 0.0) if threshold else search
    if plain.weights is None:
        margin, bound = None, _bound_about_threshold(task, search.cards, threshold, longest)
    else:
        search = plain
        margin = float(task.clearances(plain.weights, 0).min() / np.linalg.norm(plain.weights))
        # Novikoff's proof, with 2 |threshold| more in each mistake's growth of |weights|^2.
        bound = math.floor((longest + 2 * abs(threshold)) / margin**2 + 1e-6)
    in_steps = signals.dtype == bool
    fits = _fits(task, search, threshold, half_travel, in_steps)
    if fits is False and in_steps and not math.isclose(half_travel, round(half_travel)):
        # A pot that has met a stop stands between whole steps, so only the travel can rule it out.
        fits = False if _fits(task, search, threshold, half_travel, False) is False else None
    return Separation(True, radius, (), margin, bound, fits, plain.is_refuted)


def _least_weights(task: _Task, threshold_sign: float) -> _Search:
    """The shortest weights that clear by 1 a threshold of this sign, or of 0.

    Least-distance programming, as non-negative least squares (Lawson and Hanson). Where there are
    no such weights, the cards that it uses are a proof of that, by Farkas's lemma.
    """
    count, pots = task.signals.shape
    cards = np.linspace(0, count - 1, min(count, CARDS_A_ROUND), dtype=np.intp)
    found = None
    for _ in range(ROUNDS):
        # The last unknown is the threshold's size, and the last row holds it at 1 or more.
        rows = np.column_stack([task.rows(cards), -threshold_sign * task.sides[cards]])
        rows = np.vstack([rows, np.eye(1, pots + 1, pots)])
        system = np.vstack([rows.T, np.ones(len(rows))])
        system = np.column_stack([system, np.eye(1, pots + 2, pots + 1)[0]])
        if pots > len(rows):
            # The same problem, in fewer equations.
            system = np.asarray(np.linalg.qr(system, mode="r"))
        try:
            shares, residual = nnls(system[:, :-1], system[:, -1], maxiter=20 * count)
        except RuntimeError:
            break
        if residual < TOLERANCE:
            return _Search(None, cards[shares[:-1] > TOLERANCE * shares.max()], is_refuted=True)
        unknowns = rows.T @ shares / residual**2
        weights = unknowns[:-1]
        clearances = task.clearances(weights, threshold_sign * unknowns[-1])
        found = weights if clearances.min() > 0 else found
        short = np.setdiff1d(np.flatnonzero(clearances < 0.999), cards)
        if not len(short):
            break
        support = cards[shares[:-1] > 0]
        cards = np.union1d(support, np.argsort(clearances)[: CARDS_A_ROUND + len(support)])
    return _Search(found, cards)


def _widest_clearance(
    task: _Task, cards: Indices, threshold: float, reach: float, most: float, is_whole: bool = False
) -> OptimizeResult:
    """The weights within +- `reach` that keep `cards` clearest, and last in `x` that clearance.

    It is at most `most`. Whole weights are slow to find, so they only have to clear just that.
    """
    pots = task.signals.shape[1]
    rows = np.column_stack([task.rows(cards), -np.ones(len(cards))])
    return milp(
        -np.eye(1, pots + 1, pots)[0],
        integrality=np.array([is_whole] * pots + [False], int),
        constraints=LinearConstraint(rows, lb=threshold * task.sides[cards]),
        bounds=Bounds([-reach] * pots + [most if is_whole else -np.inf], [reach] * pots + [most]),
        options={"time_limit": PROGRAM_LIMIT_S},
    )


def _bound_about_threshold(
    task: _Task, cards: Indices, threshold: float, longest: float
) -> int | None:
    """The bound where weights part the cards only by leaning on the threshold.

    If weights `w` clear it by `c`, each mistake brings the pots nearer to `w` by `2 c - longest`
    in squared distance. A smaller clearance promises nothing: a correction may jump the gap.
    """
    solved = _widest_clearance(task, cards, threshold, np.inf, longest)
    if not solved.success:
        return None
    weights = solved.x[:-1]
    gain = 2 * task.clearances(weights, threshold).min() - longest
    return math.floor(weights @ weights / gain + 1e-6) if gain > TOLERANCE else None


def _fits(
    task: _Task, search: _Search, threshold: float, reach: float, in_steps: bool
) -> bool | None:
    """Try the weights in hand, then a linear program, then an integer one."""
    needed = 0.0
    if in_steps:
        # Whole sums: the threshold may as well lie midway between two, half a step from each.
        reach, threshold, needed = math.floor(reach + 1e-9), math.floor(threshold) + 0.5, 0.5

    def will_do(weights: Floats) -> bool:
        weights = np.clip(np.rint(weights) if in_steps else weights, -reach, reach)
        return bool(task.clearances(weights, threshold).min() > 0)

    assert search.weights is not None
    to_the_stops = search.weights * reach / (np.abs(search.weights).max() or 1)
    if any(will_do(to_the_stops * scale) for scale in (1, 1.5, 2, 3, 5)):
        return True
    for most, is_whole in ((np.inf, False), (needed, True))[: 1 + in_steps]:
        solved = _widest_clearance(task, search.cards, threshold, reach, most, is_whole)
        if solved.success and will_do(solved.x[:-1]):
            return True
        if solved.status == INFEASIBLE or (solved.success and solved.x[-1] < needed - TOLERANCE):
            return False
        if not solved.success:
            break
    return None
