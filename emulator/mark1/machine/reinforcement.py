"""The reinforcement circuit: the signed drive level that each motor gets while the key is held."""

from mark1.devices.compiling import in_loops
from mark1.machine.a_loops import CLOSED, SIGNAL
from mark1.machine.bank import Floats, Records

VALUE_SYSTEMS = ("alpha", "beta", "gamma")
ALPHA, BETA, GAMMA = range(3)


@in_loops
def shares(system: int, active: float, size: float, beta_gain: float) -> tuple[float, float]:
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
    pots: Records,
    sources: Floats,
    graded: bool,
    up: int,
    down: int,
    in_use: int,
    system: int,
    beta_gain: float,
    decay: float,
) -> int:
    """Set the drive behind each A relay's two contacts. Return the R-units with any, as bits.

    `up` and `down` hold a bit for each R-unit to be turned that way.
    """
    driven = 0
    for r in range(in_use):
        direction = ((up >> r) & 1) - ((down >> r) & 1)
        if direction == 0 and decay == 0:
            continue
        driven |= 1 << r
        active = size = 0.0
        if system != ALPHA:
            for a in range(pots.shape[1]):
                size += pots[r, a].fitted
                active += pots[r, a].fitted * sources[SIGNAL, a]
        when_closed, when_open = shares(system, active, size, beta_gain)
        for a in range(pots.shape[1]):
            pot = pots[r, a]
            signal = sources[SIGNAL, a] if graded and sources[CLOSED, a] else 1.0
            # Decay is a servo that drives each motor back in proportion to its pot's value.
            pot.drive_open = direction * when_open - decay * pot.position
            pot.drive_closed = pot.drive_open + direction * signal * (when_closed - when_open)
    return driven
