"""The machine's time, and the lines by which its processes wake one another."""

from dataclasses import dataclass

import simpy

TICKS_PER_S = 1_000_000


def ticks(seconds: float) -> int:
    return round(float(seconds) * TICKS_PER_S)


@dataclass(slots=True)
class Interval:
    """The stretch of time that the banks are solving: dark, then lit by one card.

    Either part may be empty. Times in the banks are seconds from `start_tick`.
    """

    start_tick: int = 0
    span_s: float = 0.0
    dark_s: float = 0.0
    lit: bool = False
    key_held: bool = False
    observed: bool = False


class Line(simpy.Event):
    """An event that is armed again and again, since a new one for every card costs a tenth more."""

    def __init__(self, env: simpy.Environment) -> None:
        super().__init__(env)
        self._ok, self._value = True, None
