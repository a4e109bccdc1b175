"""Why an S- or A-unit stood otherwise than the ideal machine's, as the lamps were read."""

import numpy as np
from numpy.typing import NDArray

from mark1.arrays import Floats
from mark1.clock import ticks
from mark1.machine import Machine
from mark1.machine.a_loops import SUM
from mark1.settings import Settings

# Long enough for any cell to settle. A cell's light is held for as long as its card is in.
SETTLED_S = 1e6

S_CAUSES = {
    "stuck": "the relay is stuck",
    "dead": "the cell is dead",
    "s_relay_lag": "the relay had not moved yet",
    "cell_lag": "the cell was still lagging",
    "ghost": "the cell still held the card before",
    "s_hysteresis": "the light lies inside the hysteresis band",
    "lamp_level": "the lamps are off their rated voltage",
    "mains_drift": "the mains had drifted",
    "falloff": "the light falls off towards the corners",
    "blur": "the lens blurs the cells nearby into it",
    "glare": "glare shifts its light",
    "misplacement": "the card sat off centre",
    "cell_spread": "the cell differs from its type",
    "light_history": "hours of light have dulled the cell",
    "temperature": "the temperature has changed since the trim",
    "trim_error": "the trimmer is a little off",
    "several": "several small errors add up",
}
A_CAUSES = {
    "stuck": "the relay is stuck, or the unit is pulled",
    "a_relay_lag": "the relay had not moved yet",
    "s_units": "fed by S-units that differed",
    "pulled_cords": "cords are pulled",
    "a_hysteresis": "the sum lies inside the hysteresis band",
    "a_threshold_spread": "threshold spread",
    "a_noise": "noise",
    "cord_spread": "cord resistor spread",
    "temperature": "the threshold has drifted with temperature",
}
# The effects that move a settled cell against its threshold.
_STEADY = list(S_CAUSES)[list(S_CAUSES).index("lamp_level") : -1]


def shown_the_card(like: Machine, settings: Settings, seed: int, lit_s: float) -> Machine:
    """A sound machine with `like`'s cords, settled on the card that went into `like` at `lit_s`."""
    bench = Machine(settings, like.plugboard, seed, like.pots.in_use)
    bench.cells.parts["history"] = like.cells.parts["history"]
    bench.restore(bench.state(), ticks(lit_s), settings)
    is_askew = "misplacement" in settings.effects
    bench.insert_card(like.camera.picture, like.camera.shift if is_askew else (0.0, 0.0))
    bench.env.run(bench.wait(SETTLED_S))
    bench.catch_up()
    return bench


def s_causes(machine: Machine, ideal: Machine, seed: int, lit_s: float) -> dict[int, str]:
    """A key of `S_CAUSES` for each S-unit that differs. `lit_s` is when the card went in.

    A steady error is laid to the effect without which the unit would be most safely right.
    """
    units, cells, wanted = machine.s_units.parts, machine.cells.parts, ideal.s_units.parts["on"]
    would_settle = _headroom(machine, wanted) > 0
    in_band = (cells["steady"] > units["off_level"]) & (cells["steady"] <= units["on_level"])
    causes = _first_that_holds(
        units["on"] != wanted,
        stuck=units["stuck"],
        s_relay_lag=units["high"] == wanted,
        dead=cells["dead"],
        ghost=would_settle & ~wanted,
        cell_lag=would_settle,
        s_hysteresis=in_band
        & ((2 * cells["steady"] > units["on_level"] + units["off_level"]) == wanted),
        several=np.ones_like(wanted),
    )
    effects = [name for name in _STEADY if name in machine.settings.effects]
    steady = [unit for unit, cause in causes.items() if cause == "several"]
    if steady and effects:
        without = (machine.settings.changed({f"effects.{name}": False}) for name in effects)
        rooms = [_headroom(shown_the_card(machine, one, seed, lit_s), wanted) for one in without]
        for unit, room in zip(steady, np.transpose(rooms)[steady], strict=True):
            if room.max() > 0:
                causes[unit] = effects[room.argmax()]
            elif in_band[unit]:
                causes[unit] = "s_hysteresis"
    return causes


def a_causes(machine: Machine, ideal: Machine) -> dict[int, str]:
    """A key of `A_CAUSES` for each A-unit that differs."""
    a_units, count = machine.a_units, machine.a_units.count
    if not count:
        return {}
    units, wanted = a_units.parts[:count], ideal.a_units.parts["on"][:count]
    nominal_level = ideal.a_units.parts["on_level"][:count]
    live = a_units.cord_signs * machine.s_units.parts["on"][a_units.cords["cell"]]
    nominal, plugged = (
        np.bincount(a_units.cords["unit"], cords, count) * a_units.cord_volts[:count]
        for cords in (live, live * ~a_units.pulled)
    )
    volts, noise = a_units.levels[SUM, :count], a_units.held_noise()[:count]
    level = (units["on_level"] + units["off_level"]) / 2
    # How far each error pushed the unit towards being on.
    pushes = {
        "a_threshold_spread": -a_units.threshold_errors,
        "a_noise": noise,
        "cord_spread": volts - plugged,
        "temperature": nominal_level + a_units.threshold_errors - level,
    }
    worst = np.argmax(np.where(wanted, -1, 1) * np.array(list(pushes.values())), axis=0)
    return _first_that_holds(
        units["on"] != wanted,
        stuck=units["stuck"],
        a_relay_lag=units["high"] == wanted,
        s_units=(nominal > nominal_level) != wanted,
        pulled_cords=(plugged > nominal_level) != wanted,
        a_hysteresis=(volts + noise > level) == wanted,
        **{name: worst == index for index, name in enumerate(pushes)},
    )


def _headroom(machine: Machine, wanted: NDArray[np.bool_]) -> Floats:
    """By what share each cell, once settled, clears the threshold that makes it as `wanted`."""
    units, steady = machine.s_units.parts, machine.cells.parts["steady"]
    level = np.where(wanted, units["on_level"], units["off_level"])
    return np.asarray(np.where(wanted, 1, -1) * (steady / np.maximum(level, 1e-12) - 1))


def _first_that_holds(differs: NDArray[np.bool_], **tests: NDArray[np.bool_]) -> dict[int, str]:
    names, first = list(tests), np.argmax(list(tests.values()), axis=0)
    return {unit: names[first[unit]] for unit in np.flatnonzero(differs).tolist()}
