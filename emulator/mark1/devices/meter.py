"""A moving-coil meter: a damped mass on a spring."""

import math

from mark1.devices.compiling import law


@law
def needle(
    reading: float, speed: float, volts: float, time: float, damping: float, rad_per_s: float
) -> tuple[float, float]:
    """The needle's reading and speed, `time` after it had these, with `volts` applied."""
    decay = damping * rad_per_s
    ring = rad_per_s * math.sqrt(abs(1 - damping * damping))
    if damping < 1:
        fade = math.exp(-decay * time)
        even, odd = fade * math.cos(ring * time), fade * math.sin(ring * time) / ring
    elif damping > 1:
        slow, fast = math.exp((ring - decay) * time), math.exp(-(ring + decay) * time)
        even, odd = (slow + fast) / 2, (slow - fast) / (2 * ring)
    else:
        even = math.exp(-decay * time)
        odd = even * time
    error = reading - volts
    return (
        volts + error * even + (speed + decay * error) * odd,
        speed * even - (decay * speed + rad_per_s * rad_per_s * error) * odd,
    )
