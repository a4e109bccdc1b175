"""The reinforcement circuit: the signed drive level that each motor gets while the key is held."""

from typing import NamedTuple

from mark1.arrays import Floats, Planes, Table
from mark1.devices.compiling import in_loops
from mark1.machine import rows as at
from mark1.machine.rows import FITTED, ON, POSITION, A

VALUE_SYSTEMS = ("alpha", "beta", "gamma")
ALPHA, BETA, GAMMA = range(3)

# The tick, and a bit for each R-unit to be turned up, and down.
Press = tuple[int, int, int]


class Key(NamedTuple):
    """The key, held. `driven` has a bit for each R-unit whose motors have power.

    For those, `drives` holds the levels behind an open and a closed relay: 2 x R-units x sources.
    """

    press: Press
    driven: int
    drives: Planes


@in_loops
def shares(system: float, active: float, size: float, beta_gain: float) -> tuple[float, float]:
    """The drive of an active and of an inactive unit in a set of `size` (Rosenblatt 1958, Table 1).

    Levels are scaled down where they would exceed the nominal drive, 1.
    """
    if system == ALPHA:
        return 1.0, 0.0
    if active <= 0:
        return 0.0, 0.0
    if system == BETA:
        return min(beta_gain * size / active, 1.0), 0.0
    larger = max(active, size - active)
    return max(size - active, 0.0) / larger, -active / larger


def latch(
    pot_parts: Planes, knobs: Floats, rows: Table, pots: Planes, up: int, down: int, drives: Planes
) -> int:
    """Fill in `drives`, and return `Key.driven`. `up` and `down` have a bit for each R-unit."""
    system, decay, most = knobs[at.VALUE_SYSTEM], knobs[at.DECAY], knobs[at.MOST_DRIVE]
    signal = at.SIGNAL if knobs[at.GRADED] else A + ON
    driven = 0
    for r in range(pots.shape[1]):
        direction = ((up >> r) & 1) - ((down >> r) & 1)
        if direction == 0 and decay == 0:
            continue
        driven |= 1 << r
        active = size = 0.0
        for a in range(0 if system == ALPHA else pots.shape[2]):
            size += pot_parts[FITTED, r, a]
            active += pot_parts[FITTED, r, a] * rows[signal, a]
        when_closed, when_open = shares(system, active, size, knobs[at.BETA_GAIN])
        for a in range(pots.shape[2]):
            level = rows[signal, a] if rows[A + ON, a] else 1.0
            # Decay is a servo that drives each motor back in proportion to its pot's value.
            idle = direction * when_open - decay * pots[POSITION, r, a]
            busy = idle + direction * level * (when_closed - when_open)
            drives[0, r, a] = min(max(idle, -most), most)
            drives[1, r, a] = min(max(busy, -most), most)
    return driven
