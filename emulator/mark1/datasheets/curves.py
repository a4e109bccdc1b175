"""A model's parts, measured as for a data sheet: by working a machine and reading its signals."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mark1.arrays import Floats, Records, as_records
from mark1.clock import TICKS_PER_S, ticks
from mark1.machine import Machine, faults
from mark1.parts.relay import SETTLED_TAUS
from mark1.plugboard import Cords
from mark1.probes import Recorder, Trace
from mark1.settings import Settings

STEP_LUX = (1.0, 10.0, 100.0)
MOST_PULSES_TO_A_STOP = 300
POINTS = 400
X_COLUMNS = {"s": "time_s", "lx": "lux", "V": "volts"}
# Long enough for any cell to settle.
SETTLED_S = 1e6
# Long enough for any motor to stop coasting.
AT_REST_S = 1e4
# The controls at their simplest, and every cell's light steady and from its own square of the card.
PLAIN: dict[str, Any] = {
    "controls.value_system": "alpha",
    "controls.decay_fraction": 0,
    "controls.signals": "binary",
    "controls.input": "camera",
    "controls.bias": False,
    "race.system": "off",
    **dict.fromkeys(["effects.mains_drift", "effects.blur", "effects.light_history"], False),
}
# Lamps and a lens that give a white card a lux for each volt.
OPTICS: dict[str, Any] = {
    **dict.fromkeys(["lamps.illuminance_lx", "lamps.rated_volts", "lamps.voltage_exponent"], 1),
    **dict.fromkeys(["camera.white_reflectance", "camera.transmission_fraction"], 1),
    **dict.fromkeys(["camera.black_reflectance", "camera.magnification_ratio"], 0),
    "camera.f_number": 0.5,
}
# Those, and one A-unit that repeats the first S-unit.
BENCH = OPTICS | {"a_units.count": 1, "a_units.threshold_cords": 1}
BENCH |= {"plugboard.excitatory_cords": 1, "plugboard.inhibitory_cords": 0}
SWITCHES: dict[str, Any] = {"controls.input": "switches"}
# The model's own machine, with other values for some keys.
Model = Callable[[dict[str, Any]], Machine]


@dataclass(frozen=True)
class Curve:
    """`lines` are y against `x`. `spread` holds nine parts in ten; `marks` are values of x.

    `part` names what was measured, where models differ in that. `remark` is what it failed to do.
    """

    x_unit: str
    y_unit: str
    x: Floats
    lines: dict[str, Floats]
    spread: tuple[Floats, Floats] | None = None
    marks: dict[str, float] = field(default_factory=dict)
    part: str = ""
    remark: str = ""

    def table(self) -> Records:
        """A row for each x, in a column named for its unit, with the lines and the spread."""
        spread = dict(zip(("5th percentile", "95th percentile"), self.spread or (), strict=False))
        columns = {X_COLUMNS.get(self.x_unit, self.x_unit): self.x, **self.lines, **spread}
        return as_records(columns)

    def marks_in_words(self) -> str:
        scale, unit = (1000, "ms") if self.x_unit == "s" else (1, self.x_unit)
        marks = [f"{name} at {scale * x:.3g} {unit}" for name, x in self.marks.items()]
        return ", ".join(filter(None, [self.remark, *marks]))


def measure_parts(settings: Settings, plugboard: Cords, seed: int) -> dict[str, Curve]:
    """Every curve by name. A machine with no A layer has no `a_loop` and no `a_relay`."""
    settings = settings.changed(PLAIN)

    def model(values: dict[str, Any]) -> Machine:
        return Machine(settings.changed(values), plugboard, seed, in_use=1)

    machine = model({})
    drawn = machine.tolerances
    curves = {
        "cell_light": _cell_light(machine.copy(), seed),
        "cell_rise": _cell_step(settings, rising=True),
        "cell_fall": _cell_step(settings, rising=False),
        "s_loop": _s_loop(settings, model),
        "s_relay": _relay(settings, "s", drawn.s_coil_henries),
    }
    if settings.a_units.count:
        curves["a_loop"] = _a_loop(machine, model)
        curves["a_relay"] = _relay(settings, "a", drawn.a_coil_henries)
    faults.damage(machine, "stick_a_relays", np.arange(len(plugboard)), closed=True)
    weight = settings.words.pot
    return curves | {
        "pot_pulses": replace(_pot_pulses(machine.copy()), part=weight),
        "pot_step": replace(_pot_step(machine), part=weight),
        "meter": _meter(settings),
    }


def _bench(settings: Settings, *effects: str, seed: int = 0) -> Machine:
    """A machine as `BENCH` describes it, that has none of the model's effects but these."""
    settings = replace(settings.changed(BENCH), effects=settings.effects & {*effects})
    return Machine(settings, np.eye(1, settings.cell_count, dtype=np.int8), seed, in_use=1)


def _wait(machine: Machine, seconds: float) -> None:
    machine.env.run(machine.env.timeout(ticks(seconds)))


def _show(machine: Machine, shade: int = 255) -> Floats:
    """Put in a plain card, from 0 for black to 255 for white. Return each cell's light, in lx."""
    machine.insert_card(np.full(machine.settings.shape, shade, np.uint8))
    return machine.solution().values("cell.lux")


def _nine_in_ten(values: Floats) -> tuple[Floats, Floats]:
    low, high = np.percentile(values, (5, 95), axis=1)
    return low, high


def _cell_light(machine: Machine, seed: int) -> Curve:
    lux = np.logspace(-2, 3, 101)

    def ohms(*effects: str) -> Floats:
        bench, readings = _bench(machine.settings, "temperature", *effects, seed=seed), []
        _show(bench)
        for volts in lux.tolist():
            bench.change({"lamps.volts": volts})
            readings.append(bench.solution().values("cell.ohms"))
        return np.array(readings)

    shades = {"black": 0, "white": 255}
    marks = {name: float(np.median(_show(machine, shade))) for name, shade in shades.items()}
    spread = _nine_in_ten(ohms("cell_spread"))
    return Curve("lx", "ohm", lux, {"nominal": ohms()[:, 0]}, spread, marks)


def _cell_step(settings: Settings, rising: bool) -> Curve:
    cells, lines = settings.effective.cells, {}
    tau = (cells.rise_tau_s if rising else cells.fall_tau_s) or 0.01
    after = np.ceil(TICKS_PER_S * tau * np.geomspace(0.01, 30 if rising else 300, POINTS))
    for lux in STEP_LUX:
        bench = _bench(settings, "temperature", "cell_lag")
        bench.change({"lamps.volts": lux})
        _show(bench)
        if not rising:
            _wait(bench, SETTLED_S)
            bench.remove_card()
        solutions = (bench.solution(bench.now + int(tick)) for tick in after)
        lines[f"{lux:g} lx"] = np.array([one.values("cell.ohms")[0] for one in solutions])
    return Curve("s", "ohm", after / TICKS_PER_S, lines)


def _loop(
    machine: Machine, kind: str, apply: Callable[[Any], Floats], levels: Floats, least_width: float
) -> tuple[Floats, dict[str, Floats]]:
    """Sweep up through `levels` and down again. `apply` sets one, and returns each unit's input.

    Return inputs about the switchings, with the middle unit's state and the share of all units on.
    """
    inputs, states = [], []
    for level in [*levels.tolist(), *levels[::-1].tolist()]:
        inputs.append(apply(level))
        _wait(machine, 1)
        states.append(machine.solution().values(kind))
    own, count = np.array(inputs[: len(levels)]), len(levels)
    ways = {"rising": np.array(states[:count]), "falling": np.array(states[: count - 1 : -1])}
    switchings = np.concatenate([own[1:][np.diff(on, axis=0) != 0] for on in ways.values()])
    low, high = np.percentile(switchings if len(switchings) else own, (0, 100))
    margin = max(0.15 * (high - low), least_width / 2)
    x = np.linspace(low - margin, high + margin, POINTS)
    units = {
        way: np.array([np.interp(x, *unit) > 0.5 for unit in zip(own.T, on.T, strict=True)])
        for way, on in ways.items()
    }
    middle = np.argsort(units["rising"].sum(axis=1))[own.shape[1] // 2]
    lines = {f"one unit, {way}": 1.0 * on[middle] for way, on in units.items()}
    return x, lines | {f"all units, {way}": on.mean(axis=0) for way, on in units.items()}


def _s_loop(settings: Settings, model: Model) -> Curve:
    """Cards of every shade, from one that reflects nothing to one that turns every unit on."""
    lamps = settings.lamps
    volts = lamps.rated_volts if "lamp_level" in settings.effects else lamps.volts
    as_trimmed = model({"lamps.volts": volts, "effects.falloff": False})
    # At 1 V the bench's mid-grey card gives the light that the model's units were trimmed for.
    white_lx = float(_show(as_trimmed, 0)[0] + _show(as_trimmed, 255)[0])
    values = OPTICS | {"lamps.volts": 1, "lamps.illuminance_lx": white_lx}
    machine = model(values | {"effects.lamp_level": True, "effects.cell_lag": False})
    _show(machine)
    while not machine.read("s[*].drive").all() and machine.settings.lamps.volts < 500:
        machine.change({"lamps.volts": 2 * machine.settings.lamps.volts})
    lux, lines = _loop(machine, "s.drive", lambda shade: _show(machine, shade), np.arange(256.0), 2)
    return Curve("lx", "share on", np.maximum(lux, 0), lines)


def _a_loop(machine: Machine, model: Model) -> Curve:
    """Cords move a sum too coarsely. So the thresholds are moved instead, by a volt a degree."""
    stage, thresholds = machine.settings.effective.a_units, machine.read("a[*].threshold")
    ideal = model({"effects.temperature": False, "effects.a_threshold_spread": False})
    nominal, theta = float(np.median(ideal.read("a[*].threshold"))), stage.threshold_cords
    cord_volts = nominal / (theta - 0.5)
    biased = {"effects.temperature": True, "a_units.threshold_volts_per_c": -1}
    bench = model(biased | {"room.trimmed_at_c": 0, "a_units.noise_volts": 0} | SWITCHES)

    def apply(degrees: float) -> Floats:
        bench.change({"room.temperature_c": degrees})
        return np.asarray(thresholds - bench.read("a[*].threshold"))

    unbiased, reach = thresholds - apply(0), 0.6 * stage.hysteresis_volts + 0.01 * cord_volts
    degrees = np.linspace(unbiased.min() - reach, unbiased.max() + reach, POINTS).clip(-40, 100)
    volts, lines = _loop(bench, "a.drive", apply, degrees, 0.6 * cord_volts)
    marks = {f"{n} cord{'s' * (abs(n) != 1)}": n * cord_volts for n in (theta - 1, theta)}
    return Curve("V", "share on", volts, lines, marks=marks)


def _relay(settings: Settings, part: str, factors: Floats) -> Curve:
    """The middle relay of the S- or A-units, driven until well after it closes, and let go."""
    stage = getattr(settings.effective, f"{part}_units")
    henries = min(stage.coil_henries * np.sort(factors)[len(factors) // 2].item(), 1e6)
    own = {f"{part}_units.coil_henries": henries, f"{part}_units.coil_spread_fraction": 0}
    tau = henries / stage.coil_ohms or 0.008

    def pulse(taus: float) -> tuple[float, Trace, Trace, list[float]]:
        effects = f"{part}_relay_lag", f"{part}_coil_supply"
        bench = _bench(settings.changed(own | SWITCHES), *effects)
        scope = Recorder(bench, [f"{part}[0].coil", f"{part}[0].on"])
        held_s = max(float(f"{taus * tau:.1g}"), 1 / TICKS_PER_S)
        _show(bench)
        _wait(bench, held_s)
        bench.remove_card()
        _wait(bench, 2 * held_s)
        coil, contact = scope.read().values()
        return held_s, coil, contact, contact.times[1:][np.diff(contact.values) != 0].tolist()

    # On a low supply it closes late, if at all.
    moves = pulse(2 * SETTLED_TAUS)[-1]
    held_s, coil, contact, moves = pulse(max([5, *(2 * at / tau for at in moves[:1] if henries)]))
    times = np.linspace(-0.1, 2, 3 * POINTS) * held_s
    lines = {"coil current": coil.at(times) * (times >= 0), "contact": contact.at(times)}
    if not contact.values.any():
        remark = f"never pulls in on {stage.supply_volts:g} V"
        return Curve("s", "share of rated", times, lines, None, {"drive off": held_s}, "", remark)
    moves = moves if henries else []
    marks = {"closes": moves[0], "drive off": held_s, "opens": moves[1]} if moves[1:] else {}
    return Curve("s", "share of rated", times, lines, marks=marks)


def _pulse(machine: Machine, way: int, seconds: float) -> Floats:
    """Hold the key once. Return where R-unit 0's pots come to rest, in steps."""
    machine.press_key(up=int(way > 0), down=int(way < 0))
    _wait(machine, seconds)
    machine.release_key()
    _wait(machine, AT_REST_S)
    return np.asarray(machine.read("pot[0:512,0].position"))


def _pot_pulses(machine: Machine) -> Curve:
    """Up into one stop, down into the other, and up to the centre."""
    half = min(max(round(machine.settings.half_travel), 1), MOST_PULSES_TO_A_STOP)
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
    lines = {}
    for name, way in (("same way", 1), ("reversed", -1)):
        ends = np.array([_pulse(machine.copy(), way, length) for length in seconds])
        lines[name] = np.median(way * (ends - start), axis=1)
    lines["ideal"] = seconds / usual_s
    return Curve("s", "steps", seconds, lines, marks={"usual pulse": usual_s})


def _meter(settings: Settings) -> Curve:
    """The bias pot is dialled from its centre to give the bus a step."""
    damping, rad_per_s = settings.r_units.meter_damping_ratio, settings.r_units.meter_rad_per_s
    times = np.linspace(0, 7 * max(damping * 2, 1 / damping) / rad_per_s, POINTS)
    bench = _bench(settings.changed({"controls.bias": True}), "meter_ballistics")
    bench.pots.weights = settings.fitted_pots(1)[:1] * np.array([[0], [100 / settings.step_volts]])
    scope = Recorder(bench, "r[0].meter")
    _wait(bench, times[-1] + 1 / TICKS_PER_S)
    reading = scope.read()["r[0].meter"].at(times) / bench.read("r[0].volts") * (times > 0)
    swings = "meter_ballistics" in settings.effects
    marks = {"99%": float(times[np.argmax(reading >= 0.99)])} if swings else {}
    return Curve("s", "share of the step", times, {"needle": reading}, marks=marks)
