"""The trials as planned: which card, how long each phase takes, what the operator will teach.

Every draw is keyed by the seed, its purpose and the trial's number, and by nothing else. So a run
can be taken up at any trial, and a model and its twin get the same cards at the same pace.
"""

import functools

import numpy as np
from numpy.typing import NDArray

from mark1.arrays import Floats, Records
from mark1.clock import TICKS_PER_S, ticks
from mark1.machine import NOISE_STARTS
from mark1.settings import Settings
from mark1.streams import stream

BLOCK = 1024

# Times are in ticks. `wanted` and `taught` are lamps, as bits. `insists` holds the key whatever
# the lamps show.
TURN = np.dtype(
    [(name, "i8") for name in ("card", "rest", "swap", "wait", "hold", "wanted", "taught", "noise")]
    + [("down", "f8"), ("across", "f8"), ("insists", "?")]
)
# A trial done by hand: the key is held if `hold` is not 0, to teach the label numbered `taught`.
SCRIPT = np.dtype([(name, "i8") for name in ("card", "swap", "wait", "hold", "taught")])


def training_cards(order: str, seed: int, size: int, trials: range) -> NDArray[np.intp]:
    """The cards, of a deck of `size`, for `trials`, which lie in one block."""
    numbers = np.arange(trials.start, trials.stop)
    if order == "fixed":
        return numbers % size
    if order == "random":
        return (_draws(seed, "order", trials)[:, 0] * size).astype(np.intp)
    group = size * -(-BLOCK // size)
    first, last = trials.start // group, (trials.stop - 1) // group
    passes = np.concatenate([_passes(seed, size, index) for index in range(first, last + 1)])
    return passes[numbers - first * group]


def plan(
    settings: Settings,
    seed: int,
    trials: range,
    cards: NDArray[np.intp],
    phase: str = "training",
) -> Records:
    """Turns for `cards` at the operator's pace, with nothing yet to teach."""
    operator, camera = settings.effective.operator, settings.effective.camera
    is_human = operator.kind == "human"
    turns = np.zeros(len(trials), TURN)
    turns["card"] = cards
    pace = _draws(seed, f"{phase} pace", trials, normal=True)
    for column, (field, seconds, jitter) in enumerate(
        [
            ("swap", operator.swap_s, operator.jitter_fraction),
            ("wait", operator.read_after_s, operator.jitter_fraction),
            ("hold", operator.reinforce_s, operator.key_jitter_fraction),
        ]
    ):
        # Log-normal, with the set time as its mean.
        factors = np.exp(jitter * pace[:, column] - jitter**2 / 2) if is_human else 1
        turns[field] = np.rint(ticks(seconds) * factors)
    turns["hold"] = np.maximum(turns["hold"], 1)
    if is_human and operator.break_every_trials and phase == "training":
        numbers = np.arange(trials.start, trials.stop)
        is_due = (numbers > 0) & (numbers % operator.break_every_trials == 0)
        turns["rest"] = is_due * ticks(operator.break_s)
    shifts = camera.misplacement_cells * _draws(seed, f"{phase} misplacement", trials, normal=True)
    turns["down"], turns["across"] = shifts[:, 0], shifts[:, 1]
    turns["noise"] = _draws(seed, f"{phase} noise", trials)[:, 0] * NOISE_STARTS
    return turns


def taught_labels(
    labels: NDArray[np.intp], count: int, error_rate: float, seed: int, trials: range
) -> NDArray[np.intp]:
    """`labels`, each swapped for another of the `count` with the chance `error_rate`."""
    if not error_rate:
        return labels
    draws = _draws(seed, "operator error", trials)
    others = (labels + 1 + (draws[:, 1] * (count - 1)).astype(np.intp)) % count
    return np.where(draws[:, 0] < error_rate, others, labels)


def seconds(ticks: NDArray[np.integer]) -> Floats:
    return np.asarray(ticks / TICKS_PER_S)


def _draws(seed: int, purpose: str, trials: range, normal: bool = False) -> Floats:
    block, first = divmod(trials.start, BLOCK)
    return _block(seed, purpose, block, normal)[first : first + len(trials)]


@functools.lru_cache(maxsize=32)
def _block(seed: int, purpose: str, block: int, normal: bool) -> Floats:
    draws = stream(seed, purpose, block)
    return draws.standard_normal((BLOCK, 3)) if normal else draws.random_sample((BLOCK, 3))


@functools.lru_cache(maxsize=4)
def _passes(seed: int, size: int, group: int) -> NDArray[np.intp]:
    """Shuffled passes through a deck, enough of them to fill a block."""
    lots = stream(seed, "shuffle", group).random_sample((-(-BLOCK // size), size))
    return np.argsort(lots, axis=1).ravel()
