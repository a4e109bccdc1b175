"""The weights: pots turned by motors, through gears with play, between two end stops."""

from typing import TYPE_CHECKING

import numpy as np

from mark1.arrays import Floats, Indices, Planes, State, Table
from mark1.clock import TICKS_PER_S, ticks
from mark1.devices.compiling import unsigned
from mark1.devices.motor import motor_travel, through_backlash
from mark1.devices.pot import nearest_turn, taper_error, wiper_ohms
from mark1.machine import rows as at
from mark1.machine.bank import Bank, Frame
from mark1.machine.course import Curves, Steps, columns
from mark1.machine.reinforcement import Key
from mark1.machine.rows import CHANGE, ON, POSITION, POWERED, SINCE, SLACK, TIME, UNIT, A, Moment

if TYPE_CHECKING:
    from mark1.machine.solution import Solution

NO_SWITCHINGS = np.zeros((0, 4))
# Pots are also sampled as their own relays switch, unless there are more switchings than this.
MOST_SWITCHINGS_SAMPLED = 24


class Pots(Bank):
    """Signals number a pot as source * R-units + R-unit. Those of idle R-units stand still."""

    def __init__(self, frame: Frame) -> None:
        super().__init__(frame)
        settings, knobs, saved, drawn = (
            frame.settings,
            frame.knobs,
            frame.saved,
            frame.build.tolerances,
        )
        pots, motors = settings.pots, settings.motors
        self.in_use, fitted = frame.build.in_use, frame.build.fitted
        planes = (
            drawn.motor_speed * (fitted & ~saved["pots.jammed"]),
            drawn.pot_linearity_fraction,
            drawn.track_ohms * (pots.track_ohms / settings.r_units.summing_ohms),
            drawn.summing_ohms,
            fitted & ~saved["pots.open_wiper"],
        )
        self.parts: Planes = np.array([plane[: self.in_use] for plane in planes], float)
        knobs[at.STEP_S] = ticks(settings.operator.reinforce_s) / TICKS_PER_S
        knobs[at.HALF_TRAVEL] = half = settings.half_travel
        knobs[at.STOP] = stop = half if "end_stops" in settings.effects else np.inf
        knobs[at.PLAY] = play = 2 * half * motors.backlash_deg / pots.angle_deg
        knobs[at.PITCH] = 2 * half / pots.wire_turns if pots.wire_turns else 0
        knobs[at.ASYMMETRY] = motors.asymmetry_fraction
        knobs[at.DEAD_TIME], knobs[at.LAG] = motors.dead_time_s, motors.lag_s
        shafts = np.array([saved["pots.position"], saved["pots.slack"]])
        if saved["pots.half_travel"] != half:
            # A new pulse length changes the size of a step, and leaves each wiper where it is.
            shafts = shafts / saved["pots.half_travel"] * half
        reach = np.array([stop, play / 2])[:, None, None]
        self._shafts = np.clip(shafts, -reach, reach)
        self._turn = self.laws.compiled(turn)

    def loaded(self, rows: Table) -> Floats:
        """The pots as they were saved."""
        pots = np.zeros((at.POT_PLANES, *self.parts.shape[1:]))
        pots[[POSITION, SLACK]] = self._shafts[:, : self.in_use]
        idle = self.parts, self.frame.knobs, np.zeros((2, self.in_use, 1)), True, rows, rows.copy()
        self._turn(*idle, pots, NO_SWITCHINGS, 0.0, True)
        return pots

    def save(self, moment: Moment) -> State:
        position, slack = shafts = self._shafts.copy()
        shafts[:, : self.in_use] = moment[1][[POSITION, SLACK]]
        half_travel = np.array(self.settings.half_travel)
        return {"pots.position": position, "pots.slack": slack, "pots.half_travel": half_travel}

    def turned(
        self, key: Key, tick: int, start: Moment, end: Table, edges: Table, span_s: float
    ) -> Floats:
        """The pots `span_s` after `tick`. `edges` are the A relays' switchings until then."""
        pots = start[1].copy()
        power = self.parts, self.frame.knobs, key.drives, key.press[0] == tick
        self._turn(*power, start[0], end, pots, edges, span_s, False)
        return pots

    def during(self, solution: "Solution", times: Floats) -> Floats:
        """The pots at each of `times` in a solved stretch."""
        key, tick, start = solution.stretch.key, solution.stretch.tick, solution.start
        if key is None:
            return np.broadcast_to(start[1], (len(times), *start[1].shape))
        edges, scratch = solution.switchings[A + ON], np.empty_like(start[0])
        passed = np.searchsorted(edges[:, TIME], times, "right").tolist()
        moments = zip(passed, times.tolist(), strict=True)
        return np.array([self.turned(key, tick, start, scratch, edges[:n], t) for n, t in moments])

    def position(self, solution: "Solution") -> Floats:
        return self.save(solution.end)["pots.position"].T.ravel()

    def position_course(self, solution: "Solution", parts: Indices) -> Curves:
        key, at_end = solution.stretch.key, self.position(solution)[parts]
        sources, r = np.divmod(parts, self.settings.r_units.count)
        if key is None or not self._drives(solution)[:, sources, r].any():
            return Curves(np.array([0, solution.span_s]), np.array([at_end, at_end]))
        (times, pots), edges = solution.turning, solution.switchings[A + ON]
        own = edges[np.isin(edges[:, UNIT], sources), TIME]
        if 0 < len(own) <= MOST_SWITCHINGS_SAMPLED:
            own = np.minimum(np.append(own, own + self.frame.knobs[at.DEAD_TIME]), solution.span_s)
            times, rows = np.unique(np.append(times, own), return_index=True)
            pots = np.concatenate([pots, self.during(solution, own)])[rows]
        in_use = r < self.in_use
        return Curves(times, np.where(in_use, pots[:, POSITION, r * in_use, sources], at_end))

    def motor(self, solution: "Solution") -> Floats:
        idle, busy = self._drives(solution)
        return np.ravel(np.where(solution.end_rows[A + ON, : len(idle), None], busy, idle))

    def motor_course(self, solution: "Solution", parts: Indices) -> Steps:
        if solution.stretch.key is None:
            return Steps(np.zeros(len(parts)))
        drives, edges = self._drives(solution), solution.switchings[A + ON]
        sources, r = np.divmod(parts, self.settings.r_units.count)
        first = drives[solution.start_rows[A + ON, sources].astype(np.intp), sources, r]
        units, closes = edges[:, UNIT].astype(np.intp), 1 * (edges[:, CHANGE] > 0)
        places = columns(parts, drives[0].size).reshape(drives[0].shape)[units]
        rows, r = np.nonzero((places >= 0) & (drives[0] != drives[1])[units])
        return Steps(
            first, edges[rows, TIME], places[rows, r], drives[closes[rows], units[rows], r]
        )

    def _drives(self, solution: "Solution") -> Floats:
        """Each motor's drive with its relay open, and with it closed: 2 x sources x R-units."""
        key, drives = solution.stretch.key, np.zeros(self._shafts.shape)
        if key:
            drives[:, : self.in_use] += key.drives * self.frame.build.fitted[: self.in_use]
        return drives.transpose(0, 2, 1)


def turn(
    parts: Planes,
    knobs: Floats,
    drives: Planes,
    is_new_press: bool,
    start: Table,
    end: Table,
    pots: Planes,
    edges: Table,
    span_s: float,
    feed_all: bool,
) -> None:
    """Turn the driven `pots` through a stretch. A motor starts afresh when its relay switches.

    CURRENT and LOAD are worked out for each pot that turns, or with `feed_all` for every pot.
    """
    count, stop, half_travel = pots.shape[2], knobs[at.STOP], knobs[at.HALF_TRAVEL]
    dead_time, lag, step_s = knobs[at.DEAD_TIME], knobs[at.LAG], knobs[at.STEP_S]
    asymmetry, play, pitch = knobs[at.ASYMMETRY], knobs[at.PLAY], knobs[at.PITCH]
    begun_s = ended_s = steps = 0.0
    each = unsigned(drives.shape[2] > 1)
    for r in range(pots.shape[1]):
        # An R-unit whose motors all have one drive, and that 0, has nothing to turn.
        if not (feed_all or each or drives[0, r, 0] or drives[1, r, 0]):
            continue
        for a in range(count):
            end[POWERED, a] = 0.0 if is_new_press else start[POWERED, a]
            end[A + SINCE, a], end[at.SCRATCH, a] = 0.0, start[A + ON, a]
        # A motor runs up to each switching of its relay, and then every motor runs on to the end.
        for index in range(len(edges) + count):
            switches = index < len(edges)
            a = unsigned(int(edges[index, UNIT]) if switches else index - len(edges))
            until, closed = edges[index, TIME] if switches else span_s, end[at.SCRATCH, a]
            powered_s = end[POWERED, a]
            end[POWERED, a] = now_s = powered_s + (until - end[A + SINCE, a])
            if switches:
                end[POWERED, a], end[A + SINCE, a], end[at.SCRATCH, a] = 0.0, until, 1 - closed
            drive, speed = drives[unsigned(int(closed)), r, a * each], parts[at.SPEED, r, a]
            if drive * speed != 0:
                # Most relays do not move while the key is held, so most runs are the same.
                if powered_s != begun_s or now_s != ended_s:
                    begun_s, ended_s = powered_s, now_s
                    travel = motor_travel(ended_s, dead_time, lag)
                    steps = (travel - motor_travel(begun_s, dead_time, lag)) / step_s
                speed *= 1 + (0.5 if drive > 0 else -0.5) * asymmetry
                slack, moved = through_backlash(pots[SLACK, r, a], drive * speed * steps, play)
                pots[POSITION, r, a] = min(max(pots[POSITION, r, a] + moved, -stop), stop)
                pots[SLACK, r, a] = slack
            elif not feed_all:
                continue
            level = min(max(nearest_turn(pots[POSITION, r, a], pitch), -stop), stop)
            place = min(max(level / half_travel, -1.0), 1.0)
            level += half_travel * taper_error(place, parts[at.LINEARITY, r, a])
            ohms = parts[at.SUMMING, r, a] + wiper_ohms(place, parts[at.TRACK, r, a])
            pots[at.LOAD, r, a] = load = parts[at.CONNECTED, r, a] / ohms
            pots[at.CURRENT, r, a] = load * level
