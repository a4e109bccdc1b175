"""A model's parts, measured as for a data sheet, with the engine's own laws and banks."""

import math
from dataclasses import dataclass, field

import numpy as np

from mark1.arrays import Floats, Records
from mark1.devices import cds_cell
from mark1.devices.meter import needle
from mark1.devices.relay import coil_crossing_time, coil_current
from mark1.devices.threshold import high_history
from mark1.machine import Machine, faults
from mark1.plugboard import Cords
from mark1.settings import Settings

STEP_LUX = (1.0, 10.0, 100.0)
MOST_PULSES_TO_A_STOP = 300
POINTS = 400


@dataclass(frozen=True)
class Curve:
    """`lines` are y against `x`. `spread` holds nine parts in ten; `marks` are values of x."""

    x_unit: str
    y_unit: str
    x: Floats
    lines: dict[str, Floats]
    spread: tuple[Floats, Floats] | None = None
    marks: dict[str, float] = field(default_factory=dict)


def measure_parts(settings: Settings, plugboard: Cords, seed: int) -> dict[str, Curve]:
    """Every curve by name. A machine with no A layer has no `a_loop` and no `a_relay`."""
    plain = {"controls.value_system": "alpha", "controls.decay_fraction": 0}
    plain |= {"controls.signals": "binary", "controls.input": "camera", "controls.bias": False}
    machine = Machine(settings.changed(plain), plugboard, seed, in_use=1)
    curves = {
        "cell_light": _cell_light(machine),
        "cell_rise": _cell_step(machine, rising=True),
        "cell_fall": _cell_step(machine, rising=False),
        "s_loop": _s_loop(machine),
        "s_relay": _relay(machine.s_units.parts),
    }
    if machine.a_units.count:
        curves |= {"a_loop": _a_loop(machine), "a_relay": _relay(machine.a_units.parts)}
    faults.damage(machine, "stick_a_relays", np.arange(len(plugboard)), closed=True)
    return curves | {
        "pot_pulses": _pot_pulses(machine.copy()),
        "pot_step": _pot_step(machine),
        "meter": _meter(machine.settings.effective),
    }


def _carriers(lux: Floats) -> Floats:
    return np.sqrt(lux / cds_cell.REFERENCE_LUX)


def _nominal_ohms(settings: Settings, carriers: Floats) -> Floats:
    cells = settings.effective.cells
    lit = cds_cell.lit_siemens(cells.at_10_lx_ohms, cells.dark_ohms)
    lit *= cds_cell.temperature_factor(settings.room.temperature_c, cells.resistance_per_c)
    gamma = np.array(cells.gamma)
    return 1 / cds_cell.cell_siemens(carriers, np.array(lit), 1 / cells.dark_ohms, gamma)


def _nine_in_ten(values: Floats) -> tuple[Floats, Floats]:
    low, high = np.percentile(values, (5, 95), axis=1)
    return low, high


def _card_lux(machine: Machine) -> dict[str, float]:
    lamps = machine.settings.lamps
    return {
        name: float(
            np.median(machine.camera.plain_card_lux(level, lamps.volts / lamps.rated_volts))
        )
        for name, level in (("black", 0), ("white", 1))
    }


def _cell_light(machine: Machine) -> Curve:
    lux = np.logspace(-2, 3, 101)
    nominal = _nominal_ohms(machine.settings, _carriers(lux))
    spread = _nine_in_ten(1 / machine.cells.siemens(_carriers(lux)[:, None]))
    return Curve("lx", "ohm", lux, {"nominal": nominal}, spread, _card_lux(machine))


def _cell_step(machine: Machine, rising: bool) -> Curve:
    cells = machine.settings.effective.cells
    tau = cells.rise_tau_s if rising else cells.fall_tau_s
    times = (tau or 0.01) * np.geomspace(0.01, 30 if rising else 300, POINTS)
    lines = {}
    for lux, lit in zip(STEP_LUX, _carriers(np.array(STEP_LUX)), strict=True):
        start, steady = (0.0, lit) if rising else (lit, 0.0)
        levels = [cds_cell.cell_carriers(start, steady, t, tau) if tau else steady for t in times]
        lines[f"{lux:g} lx"] = _nominal_ohms(machine.settings, np.array(levels))
    return Curve("s", "ohm", times, lines)


def _loop(inputs: Floats, off_levels: Floats, on_levels: Floats) -> dict[str, Floats]:
    """The middle unit's state, and the share of all that are on, as the input rises and falls."""
    sweep = np.concatenate([inputs, inputs[::-1]])
    states = np.array(
        [high_history(False, sweep, *levels) for levels in zip(off_levels, on_levels, strict=True)]
    )
    lines = {}
    middle = states[np.argsort(on_levels)[len(states) // 2]]
    for name, on in (("one unit", 1.0 * middle), ("all units", states.mean(axis=0))):
        lines[f"{name}, rising"], lines[f"{name}, falling"] = on[:POINTS], on[: POINTS - 1 : -1]
    return lines


def _around(parts: Records, least_width: float) -> Floats:
    levels = np.concatenate([parts["off_level"], parts["on_level"]])
    levels = levels[np.isfinite(levels)]
    low, high = (levels.min(), levels.max()) if len(levels) else (0, 0)
    margin = max(0.15 * (high - low), least_width / 2)
    return np.linspace(low - margin, high + margin, POINTS)


def _s_loop(machine: Machine) -> Curve:
    parts = machine.s_units.parts
    carriers = np.maximum(_around(parts, 0.1), 0)
    lines = _loop(carriers, parts["off_level"], parts["on_level"])
    return Curve("lx", "share on", cds_cell.REFERENCE_LUX * carriers**2, lines)


def _a_loop(machine: Machine) -> Curve:
    bank, theta = machine.a_units, machine.settings.a_units.threshold_cords
    cord_volts = float(np.median(bank.cord_volts))
    volts = _around(bank.parts, 0.6 * cord_volts)
    marks = {
        f"{cords} cord{'s' * (abs(cords) != 1)}": cords * cord_volts for cords in (theta - 1, theta)
    }
    lines = _loop(volts, bank.parts["off_level"], bank.parts["on_level"])
    return Curve("V", "share on", volts, lines, marks=marks)


def _relay(parts: Records) -> Curve:
    """The middle relay, driven for five time constants and then let go."""
    relay = np.sort(parts, order="tau")[len(parts) // 2]
    tau = float(relay["tau"])
    held_s = float(f"{5 * (tau or 0.008):.1g}")
    peak = coil_current(0, 1, held_s, tau)
    closes = coil_crossing_time(0, 1, relay["pull_in"], tau)
    opens = held_s + coil_crossing_time(peak, 0, relay["drop_out"], tau)
    times = np.linspace(-0.1 * held_s, 2 * held_s, 3 * POINTS)
    coil = [
        coil_current(0, 1, t, tau) if t < held_s else coil_current(peak, 0, t - held_s, tau)
        for t in np.maximum(times, 0)
    ]
    lines = {
        "coil current": np.array(coil) * (times >= 0),
        "contact": 1.0 * ((times >= closes) & (times < opens)),
    }
    marks = {"closes": closes, "drive off": held_s, "opens": opens} if tau else {}
    return Curve("s", "share of full", times, lines, marks=marks)


def _pulse(machine: Machine, way: int, seconds: float) -> Floats:
    """Hold the key once. Return where R-unit 0's pots then are, in steps."""
    machine.press_key(up=int(way > 0), down=int(way < 0))
    machine.env.run(machine.wait(seconds))
    machine.release_key()
    return np.array(machine.pots.parts["position"][0, :512])


def _pot_pulses(machine: Machine) -> Curve:
    """Up into one stop, down into the other, and up to the centre."""
    half = min(math.ceil(machine.pots.half_travel), MOST_PULSES_TO_A_STOP)
    over = math.ceil(half / 2)
    ways = np.repeat([1, -1, 1], [half + over, 2 * half + over, half])
    seconds = machine.settings.operator.reinforce_s
    steps = np.array([_pulse(machine, way, seconds) for way in ways])
    steps = np.vstack([np.zeros_like(steps[0]), steps])
    lines = {"middle pot": np.median(steps, axis=1), "ideal": np.append(0.0, ways.cumsum())}
    marks = {"down": half + over, "up": 3 * half + 2 * over}
    pulses = np.arange(len(steps), dtype=float)
    return Curve("pulses", "steps", pulses, lines, _nine_in_ten(steps), dict(marks))


def _pot_step(machine: Machine) -> Curve:
    """What one pulse does against its length, after a usual pulse up."""
    usual_s = machine.settings.operator.reinforce_s
    seconds = np.linspace(0, 1.25 * usual_s, 51)
    start = _pulse(machine, 1, usual_s)
    state, now = machine.state(), machine.now
    lines = {}
    for name, way in (("same way", 1), ("reversed", -1)):
        moved = []
        for length in seconds:
            machine.restore(state, now, machine.settings)
            moved.append(np.median(np.abs(_pulse(machine, way, length) - start)))
        lines[name] = np.array(moved)
    lines["ideal"] = seconds / usual_s
    return Curve("s", "steps", seconds, lines, marks={"usual pulse": usual_s})


def _meter(settings: Settings) -> Curve:
    damping, rad_per_s = settings.r_units.meter_damping_ratio, settings.r_units.meter_rad_per_s
    times = np.linspace(0, 7 * max(damping * 2, 1 / damping) / rad_per_s, POINTS)
    reading = np.array([needle(0, 0, 1, time, damping, rad_per_s)[0] for time in times])
    marks = {"99%": float(times[np.argmax(reading >= 0.99)])}
    if "meter_ballistics" not in settings.effects:
        reading, marks = 1.0 * (times > 0), {}
    return Curve("s", "share of the step", times, {"needle": reading}, marks=marks)
