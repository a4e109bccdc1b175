"""The panel's knobs, and the keys of the model that each one turns."""

from typing import Any, Literal

from mark1.settings import Settings

Knob = Literal["light", "rate", "pulse"]
SHORTEST_CARD_S = 1e-3


def turned(knob: Knob, value: float, first: Settings) -> dict[str, Any]:
    """The card rate shares its time between swap and wait as the scenario did at `first`."""
    low, high = ranges(first)[knob]
    value = min(max(value, low), high)
    if knob == "light":
        return {"lamps.volts": value}
    if knob == "pulse":
        return {"operator.reinforce_s": value}
    period = first.operator.swap_s + first.operator.read_after_s
    dark = first.operator.swap_s / period if period else 0.5
    card_s = 60 / value
    return {"operator.swap_s": card_s * dark, "operator.read_after_s": card_s * (1 - dark)}


def readings(settings: Settings) -> dict[str, Any]:
    """Volts on the lamps, cards a minute with no key, seconds of pulse, and the S-units' input."""
    operator = settings.operator
    return {
        "light": settings.lamps.volts,
        "rate": 60 / max(operator.swap_s + operator.read_after_s, SHORTEST_CARD_S),
        "pulse": operator.reinforce_s,
        "input": settings.controls.input,
    }


def ranges(first: Settings) -> dict[Knob, tuple[float, float]]:
    """Each knob's travel, which takes in the scenario's own setting."""
    usual: dict[Knob, tuple[float, float]] = {
        "light": (0.0, round(1.2 * first.lamps.rated_volts)),
        "rate": (5.0, 3000.0),
        "pulse": (0.01, 3.0),
    }
    now = readings(first)
    return {
        knob: (min(low, now[knob]), max(high, now[knob])) for knob, (low, high) in usual.items()
    }
