"""The weights: pots turned by motors, through gears with play, between two end stops."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mark1.devices.compiling import Laws, in_loops
from mark1.devices.motor import motor_travel, through_backlash
from mark1.devices.pot import nearest_turn, taper_error, wiper_ohms
from mark1.machine.a_units import AUnits
from mark1.machine.bank import Bank, Floats, Records, State, record, spread
from mark1.machine.clock import TICKS_PER_S, Interval, ticks
from mark1.machine.reinforcement import VALUE_SYSTEMS, latch
from mark1.settings import Settings
from mark1.streams import stream

# Positions are in nominal steps from the centre, so an ideal machine's are whole numbers.
# Resistances are in units of the nominal summing resistor.
POT = record(
    "position slack drive_closed drive_open speed linearity track summing",
    flags="fitted jammed open_wiper",
)
GEARS = record("step_s half_travel stop play pitch asymmetry dead_time lag")
# Planes of `Pots.feeds`: what each wiper gives its bus while its A relay is closed.
CURRENT, LOAD = range(2)


class Pots(Bank):
    """`parts` is R-units x sources; `fitted` marks the pairs that have a pot in use."""

    STATE = ("position", "slack", "jammed", "open_wiper")

    def __init__(
        self, settings: Settings, seed: int, laws: Laws, a_units: AUnits, in_use: int
    ) -> None:
        pots, r_units = settings.pots, settings.r_units
        shape = (r_units.count, len(a_units.parts))
        self.a_units, self.in_use = a_units, in_use
        self.parts = parts = np.zeros(shape, POT)
        parts["fitted"] = fitted_pairs(settings, shape, in_use)
        # The sources with a single pot, whichever R-unit it serves.
        self._single = slice(len(a_units.parts) - settings.controls.bias)
        if pots.layout == "per_pair":
            self._single = slice(0)
        parts["speed"] = spread(seed, "speed_spread", shape, settings.motors.speed_spread_fraction)
        parts["linearity"] = pots.linearity_fraction * stream(seed, "taper").uniform(-1, 1, shape)
        parts["track"] = spread(seed, "track_spread", shape, pots.track_spread_fraction)
        parts["track"] *= pots.track_ohms / r_units.summing_ohms
        parts["summing"] = spread(seed, "summing_spread", shape, r_units.summing_spread_fraction)
        self.gears = np.zeros(1, GEARS)
        self.feeds = np.zeros((2, *shape))
        # How long each source's motors have had their present drive.
        self.powered_s = np.zeros(shape[1])
        self.driven = 0
        self._half_travel = 1.0
        self._latch, self._advance = laws.compiled(latch), laws.compiled(advance)

    def tune(self, settings: Settings) -> None:
        pots, motors, gears = settings.pots, settings.motors, self.gears
        step_ticks = ticks(settings.operator.reinforce_s)
        half_travel = ticks(pots.travel_s) / step_ticks / 2
        stop = half_travel if "end_stops" in settings.effects else np.inf
        if half_travel != self._half_travel:
            # A new pulse length changes the size of a step, and leaves each wiper where it is.
            for field in ("position", "slack"):
                self.parts[field] = self.parts[field] / self._half_travel * half_travel
            self._half_travel = half_travel
        self.parts["position"] = np.clip(self.parts["position"], -stop, stop)
        gears["step_s"] = step_ticks / TICKS_PER_S
        gears["half_travel"], gears["stop"] = half_travel, stop
        gears["play"] = 2 * half_travel * motors.backlash_deg / pots.angle_deg
        play = gears["play"][0]
        self.parts["slack"] = np.clip(self.parts["slack"], -play / 2, play / 2)
        gears["pitch"] = 2 * half_travel / pots.wire_turns if pots.wire_turns else 0
        gears["asymmetry"] = motors.asymmetry_fraction
        gears["dead_time"], gears["lag"] = motors.dead_time_s, motors.lag_s
        controls = settings.controls
        system = VALUE_SYSTEMS.index(controls.value_system)
        self._controls = system, float(controls.beta_gain_fraction), float(controls.decay_fraction)
        self._run(0, 0.0, 0, refresh=True)

    def press(self, up: int, down: int) -> None:
        """Power the motors of the R-units whose bits are set in `up` and `down`."""
        sources = self.a_units
        self.driven = self._latch(
            self.parts, sources.levels, sources.is_graded, up, down, self.in_use, *self._controls
        )
        self.powered_s.fill(0)

    def advance(self, interval: Interval) -> None:
        if interval.observed:
            self.before = self.parts.copy(), self.powered_s.copy()
        self._run(self.driven, interval.span_s, self.a_units.edge_count, refresh=False)

    def during(self, time_s: float) -> tuple[Records, Floats]:
        """`parts` and `feeds` as they were at `time_s` in an observed interval of the key."""
        # Records are copied field by field, and bytes ten times as fast.
        pots, powered_s = (array.view(np.uint8).copy().view(array.dtype) for array in self.before)
        feeds, sources = self.feeds.copy(), self.a_units
        edges = sources.edges[: sources.edge_count]
        edges = edges[edges["time"] <= time_s]
        arguments = (sources.parts, edges, len(edges), powered_s, self.driven, float(time_s), True)
        self._advance(pots[: self.in_use], self.gears, feeds, *arguments)
        return pots, feeds

    @property
    def weights(self) -> Floats:
        """Sources x R-units, in nominal steps."""
        return np.ascontiguousarray(self.parts["position"].T)

    @property
    def half_travel(self) -> float:
        """Nominal steps from the centre to either end of the track."""
        return self._half_travel

    def at_stop(self) -> NDArray[np.bool_]:
        return np.asarray(np.abs(self.parts["position"]) >= self.gears["stop"][0])

    def saturated_fraction(self) -> float:
        return float(self.at_stop()[self.parts["fitted"]].mean())

    def state(self) -> State:
        return super().state() | {"half_travel": np.array(self._half_travel)}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        super().restore(state)
        # Under other labels such a pot goes to another bus, and takes its position with it.
        single = self.parts[:, self._single]
        for field in self.STATE:
            single[field] = single["fitted"] * single[field].sum(axis=0)
        self._half_travel = float(state["half_travel"])

    def _run(self, driven: int, span_s: float, edge_count: int, refresh: bool) -> None:
        sources = self.a_units
        arguments = (sources.edges, edge_count, self.powered_s, driven, span_s, refresh)
        self._advance(self.parts, self.gears, self.feeds, sources.parts, *arguments)


def fitted_pairs(settings: Settings, shape: tuple[int, int], in_use: int) -> NDArray[np.bool_]:
    """With one pot to a source, the R-units in use take the sources in turn."""
    r, source = np.indices(shape)
    fitted = r < in_use
    if settings.pots.layout == "per_a_unit":
        is_bias = settings.controls.bias & (source == shape[1] - 1)
        fitted &= (source % in_use == r) | is_bias
    return np.asarray(fitted)


@in_loops
def turn(pot: Any, gears: Any, closed: bool, steps: float) -> bool:
    """Run a pot's motor for `steps` at the drive that its A relay passes. Say whether it ran."""
    drive = pot.drive_closed if closed else pot.drive_open
    if (drive == 0) | pot.jammed | (not pot.fitted):
        return False
    speed = pot.speed * (1 + (0.5 if drive > 0 else -0.5) * gears.asymmetry)
    pot.slack, moved = through_backlash(pot.slack, drive * speed * steps, gears.play)
    pot.position = min(max(pot.position + moved, -gears.stop), gears.stop)
    return True


@in_loops
def feed(pot: Any, gears: Any) -> tuple[float, float]:
    """A wiper's current into its bus, and its conductance."""
    level = min(max(nearest_turn(pot.position, gears.pitch), -gears.stop), gears.stop)
    place = min(max(level / gears.half_travel, -1.0), 1.0)
    level += gears.half_travel * taper_error(place, pot.linearity)
    load = (pot.fitted and not pot.open_wiper) / (pot.summing + wiper_ohms(place, pot.track))
    return load * level, load


def advance(
    pots: Records,
    all_gears: Records,
    feeds: Floats,
    relays: Records,
    edges: Records,
    edge_count: int,
    powered_s: Floats,
    driven: int,
    span_s: float,
    refresh: bool,
) -> None:
    """Turn the driven pots through the interval. A motor starts afresh when its relay switches."""
    gears = all_gears[0]
    edge = 0
    begun_s = ended_s = steps = 0.0
    for a in range(pots.shape[1]):
        closed, since = relays[a].on_before, 0.0
        while True:
            switches = edge < edge_count and edges[edge].unit == a
            until = edges[edge].time if switches else span_s
            stretch = powered_s[a], powered_s[a] + (until - since)
            # Most relays do not move while the key is held, so most stretches are the same.
            if stretch[0] != begun_s or stretch[1] != ended_s:
                begun_s, ended_s = stretch
                travel = motor_travel(ended_s, gears.dead_time, gears.lag)
                steps = (travel - motor_travel(begun_s, gears.dead_time, gears.lag)) / gears.step_s
            r = 0
            while r < pots.shape[0] and (refresh or driven >> r):
                ran = bool((driven >> r) & 1) and turn(pots[r, a], gears, closed, steps)
                if ran or refresh:
                    feeds[CURRENT, r, a], feeds[LOAD, r, a] = feed(pots[r, a], gears)
                r += 1
            powered_s[a] = 0.0 if switches else ended_s
            if not switches:
                break
            closed, since, edge = not closed, until, edge + 1
