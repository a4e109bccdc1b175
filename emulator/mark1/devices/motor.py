"""A small DC motor and its gears. Friction stops it as soon as its drive is cut."""

import math

from mark1.devices.compiling import law


@law
def motor_travel(time: float, dead_time: float, lag: float) -> float:
    """How far a motor has turned `time` after power-on, in seconds at full speed."""
    running = max(time - dead_time, 0.0)
    return running + lag * math.expm1(-running / lag) if lag > 0 else running


@law
def through_backlash(slack: float, turn: float, play: float) -> tuple[float, float]:
    """The new slack, within +- `play` / 2, and how much of the motor's `turn` reaches the wiper."""
    wanted = slack + turn
    taken = min(max(wanted, -play / 2), play / 2)
    return taken, wanted - taken
