"""The machine's time: whole microseconds."""

from typing import Any

TICKS_PER_S = 1_000_000


def ticks(seconds: float) -> int:
    return round(float(seconds) * TICKS_PER_S)


def ticks_to_reach(seconds: Any) -> Any:
    """The fewest ticks that are not short of `seconds`, as a float or an array of floats."""
    nearest = (seconds * TICKS_PER_S + 0.5) // 1
    return nearest + (nearest / TICKS_PER_S < seconds)
