"""A relay's coil: an inductance and a resistance. Currents are shares of the full current."""

import math

from mark1.devices.compiling import law

# After this many time constants the current is taken as final. It is within 1.2e-7 of that, and
# a settled relay is then the same, bit for bit, whether or not its transient was computed.
SETTLED_TAUS = 16.0


@law
def coil_current(start: float, final: float, time: float, tau: float) -> float:
    """The current `time` after it was `start`, on its way to `final`."""
    if time >= SETTLED_TAUS * tau:
        return final
    return final + (start - final) * math.exp(-time / tau)


@law
def coil_crossing_time(start: float, final: float, level: float, tau: float) -> float:
    """When `coil_current` reaches `level`; 0 if it is there or beyond at the start."""
    remaining = (start - final) / (level - final)
    return tau * math.log(remaining) if remaining > 1 and tau > 0 else 0.0
