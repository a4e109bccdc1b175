"""The weights, which are pots unless the model chooses another kind."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from mark1.arrays import Floats, Indices, Planes, State, Table
from mark1.clock import TICKS_PER_S, ticks
from mark1.machine import rows as at
from mark1.machine.bank import Bank, Frame
from mark1.machine.course import Curves, Steps, columns
from mark1.machine.reinforcement import Key
from mark1.machine.rows import CHANGE, MOTION, ON, POSITION, SINCE, TIME, UNIT, A, Moment
from mark1.machine.tolerances import PULSE_CHANCES
from mark1.parts import Variable, Weight
from mark1.parts.compiling import compiled
from mark1.parts.device import opened

if TYPE_CHECKING:
    from mark1.machine.solution import Solution

NO_SWITCHINGS, NO_TIMES = np.zeros((0, 4)), np.zeros(0)
# Pots are also sampled as their own relays switch, unless there are more switchings than this.
MOST_SWITCHINGS_SAMPLED = 24
# Which R-units' FEEDS `turn` works out: all, those whose pots it moves, or those that it moves and
# leaves standing. The last is enough for a stretch's start, since the others are turned again.
ALL, MOVED, STILL = range(3)
QUEUE = at.S + SINCE
# Even samples of a press of the key. After it, samples are ever further apart.
KEY_SAMPLES = 40
AFTER_KEY_S = 4e-3 * (1.25 ** np.arange(120) - 1)


class Pots(Bank):
    """Signals number a pot as source * R-units + R-unit. Those of idle R-units stand still."""

    def __init__(self, frame: Frame) -> None:
        super().__init__(frame)
        settings, saved, drawn = frame.settings, frame.saved, frame.build.tolerances
        self.in_use, fitted, half = frame.build.in_use, frame.build.fitted, settings.half_travel
        planes = (
            fitted & ~saved["pots.jammed"],
            drawn.summing_ohms,
            fitted & ~saved["pots.open_wiper"],
            *drawn.pots.values(),
        )
        parts: Planes = np.array([plane[: self.in_use] for plane in planes], float, order="C")
        stop = half if "end_stops" in settings.effects else math.inf
        step_s = ticks(settings.operator.reinforce_s) / TICKS_PER_S
        typical = {name: np.median(plane) for name, plane in drawn.pots.items()}
        weight = self.device(settings.pots, step_s=step_s, half_travel=half, stop=stop, **typical)
        variables = settings.pots.members(Variable)
        self._names = [f"pots.{name}" for name in variables]
        self._saved = np.array([saved[name] for name in self._names])
        if saved["pots.half_travel"] != half:
            # A new pulse length changes the size of a step, and leaves each wiper where it is.
            in_steps = [variable.in_steps for variable in variables.values()]
            self._saved[in_steps] = self._saved[in_steps] / saved["pots.half_travel"] * half
        self._saved[0] = self._saved[0].clip(-stop, stop)
        own = parts, drawn.pulse_chances, 1 / settings.r_units.summing_ohms
        self._turn = functools.partial(compiled(turn, weight, trusting=True), *own)
        self._no_key = Key((-1, 0, 0), np.zeros((2, self.in_use, 1)))

    def loaded(self, rows: Table) -> Floats:
        """The pots as they were saved."""
        pots = np.zeros((len(self._names) + 2, self.in_use, self.settings.source_count))
        pots[at.VARIABLES] = self._saved[:, : self.in_use]
        return self.turned(None, 0, (rows, pots, 0), rows.copy(), NO_SWITCHINGS, 0.0, ALL)[0]

    def save(self, moment: Moment) -> State:
        planes = self._saved.copy()
        planes[:, : self.in_use] = moment[1][at.VARIABLES]
        half_travel = np.array(self.settings.half_travel)
        return dict(zip(self._names, planes, strict=True)) | {"pots.half_travel": half_travel}

    def turned(
        self,
        key: Key | None,
        tick: int,
        start: Moment,
        end: Table,
        edges: Table,
        span_s: float,
        feeds: int = MOVED,
    ) -> tuple[Floats, bool]:
        """The pots `span_s` after `tick`, and whether any still moves.

        `edges` are the A relays' switchings until then, if the key is held. With `feeds` STILL the
        start is done with, and its pots are used up unless someone has `frozen` them.
        """
        pots = start[1] if feeds == STILL and start[1].flags.writeable else start[1].copy()
        (pressed, _, _), drives = key or self._no_key
        return pots, self._turn(drives, pressed, tick, start[0], end, pots, edges, span_s, feeds)

    def during(self, solution: "Solution", times: Floats) -> Iterator[tuple[Floats, bool]]:
        """As `turned`, at each of `times` in a solved stretch. Each overwrites the one before."""
        key, tick, start = solution.stretch.key, solution.stretch.tick, solution.start
        edges = solution.switchings[A + ON] if key else NO_SWITCHINGS
        passed, scratch = np.searchsorted(edges[:, TIME], times, "right"), np.empty_like(start[0])
        pots, ((pressed, _, _), drives) = np.empty_like(start[1]), key or self._no_key
        power = drives, pressed, tick, start[0], scratch
        for count, time_s in zip(passed.tolist(), times.tolist(), strict=True):
            pots[:] = start[1]
            yield pots, self._turn(*power, pots, edges[:count], time_s, MOVED)

    def after(self, solution: "Solution", time_s: float) -> tuple[Floats, bool]:
        return next(self.during(solution, np.array([time_s])))

    def sample_times(self, solution: "Solution") -> Floats:
        span_s, is_held = solution.span_s, solution.key_held
        times = self.settings.pots.bends_s() if is_held else AFTER_KEY_S
        even = np.linspace(0, span_s, KEY_SAMPLES + 1 if is_held else 2)
        light = solution.light_times if solution.circuit.a_units.is_graded else even
        return np.unique(np.concatenate([even, times[times < span_s], light]))

    def sampled(
        self, solution: "Solution", take: Callable[[Floats], Floats], more: Floats = NO_TIMES
    ) -> tuple[Floats, Floats]:
        """Times in a stretch, with `more`, and what is to `take` of the pots at each.

        If the pots come to rest, that is the last.
        """
        times, samples = np.union1d(self.sample_times(solution), more), []
        for pots, moves in self.during(solution, times):
            samples.append(take(pots))
            if not (moves or solution.key_held):
                break
        return times[: len(samples)], np.array(samples)

    def position(self, solution: "Solution") -> Floats:
        idle = self._saved[0, self.in_use :]
        return np.concatenate([solution.end_pots[POSITION], idle]).T.ravel()

    def position_course(self, solution: "Solution", parts: Indices) -> Curves:
        key, at_end = solution.stretch.key, self.position(solution)[parts]
        sources, r = np.divmod(parts, self.settings.r_units.count)
        in_use = r < self.in_use
        coasts = solution.start_pots[MOTION, r * in_use, sources].any()
        if not (coasts or (key and self._drives(solution)[:, sources, r].any())):
            return Curves(np.array([0, solution.span_s]), np.array([at_end, at_end]))
        edges = solution.switchings[A + ON] if key else NO_SWITCHINGS
        own = edges[np.isin(edges[:, UNIT], sources), TIME]
        more = np.append(own, own[:, None] + self.settings.pots.bends_s()[:1])
        more = (
            np.minimum(more, solution.span_s) if len(own) <= MOST_SWITCHINGS_SAMPLED else NO_TIMES
        )
        times, steps = self.sampled(
            solution, lambda pots: pots[POSITION, r * in_use, sources], more
        )
        values = np.vstack([np.where(in_use, steps, at_end), at_end])
        return Curves(np.append(times, solution.span_s), values)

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
        key, drives = solution.stretch.key, np.zeros((2, *self._saved.shape[1:]))
        if key:
            drives[:, : self.in_use] += key.drives * self.frame.build.fitted[: self.in_use]
        return drives.transpose(0, 2, 1)


def turn(
    kind: Weight,
    parts: Planes,
    chances: Floats,
    summing_siemens: float,
    drives: Planes,
    pressed: int,
    tick: int,
    start: Table,
    end: Table,
    pots: Planes,
    edges: Table,
    span_s: float,
    feeds: int,
) -> bool:
    """Take `pots` through a stretch from `tick`, and say whether any still moves at its end.

    One `weight` stands for each in turn. `feeds` says whose CURRENT and LOAD are worked out.
    """
    weight, numbers, variables, drawn = opened(kind)
    count, each, still_moves = pots.shape[2], int(drives.shape[2] > 1), False
    first_chance = pressed % 1_000_003 * 40_503

    def take_up(r: int, a: int) -> None:
        for plane in range(variables):
            numbers[plane] = pots[POSITION + plane, r, a]
        for plane in range(drawn):
            numbers[variables + plane] = parts[at.DRAWN + plane, r, a]
        numbers[variables + drawn] = chances[(first_chance + r * count + a) % PULSE_CHANCES]

    for r in range(pots.shape[1]):
        moving = 0
        for a in range(count):
            moving |= pots[MOTION, r, a] != 0
        idle, busy = drives[0, r, 0], drives[1, r, 0]
        if not (moving or feeds == ALL or each or idle or busy):
            continue
        # Those that may move are queued, since a branch for each would be slow.
        queued, moves, takes_all = 0, False, (len(edges) > 0) | (each > 0)
        for a in range(count):
            end[A + SINCE, a], end[at.SCRATCH, a] = 0.0, start[A + ON, a]
            end[at.MORE_SCRATCH, a] = pressed == tick
            drive = busy if start[A + ON, a] else idle
            end[QUEUE, a] = takes_all | (drive != 0) | (pots[MOTION, r, a] != 0)
        for a in range(count):
            may_move, end[QUEUE, queued] = end[QUEUE, a] > 0, a
            queued += may_move
        # A weight runs up to each switching of its relay, and then every one runs on to the end.
        for index in range(len(edges) + queued):
            switches = index < len(edges)
            a = int(edges[index, UNIT] if switches else end[QUEUE, index - len(edges)])
            until, closed = edges[index, TIME] if switches else span_s, end[at.SCRATCH, a]
            seconds, was_cut = until - end[A + SINCE, a], end[at.MORE_SCRATCH, a] > 0
            if switches:
                end[A + SINCE, a], end[at.SCRATCH, a] = until, 1 - closed
                end[at.MORE_SCRATCH, a] = True
            drive = drives[int(closed), r, a * each] * parts[at.FREE, r, a]
            if not (drive or pots[MOTION, r, a]):
                continue
            take_up(r, a)
            # The drive is cut for an instant as the key goes down, and as the relay changes over.
            for runs in range(1 - (was_cut & (weight.motion != 0)), 1 + (seconds > 0)):
                weight.pulse(drive * runs, seconds * runs)
            position = weight.position if parts[at.FREE, r, a] else pots[POSITION, r, a]
            is_past = abs(position) > weight.stop
            weight.position = math.copysign(weight.stop, position) if is_past else position
            for plane in range(variables):
                pots[POSITION + plane, r, a] = numbers[plane]
            moves |= weight.motion != 0 and not switches
        still_moves |= moves
        for a in range(0 if moves and feeds == STILL else count):
            take_up(r, a)
            level, ohms = weight.level(), parts[at.SUMMING, r, a] + weight.ohms() * summing_siemens
            pots[at.LOAD, r, a] = load = parts[at.CONNECTED, r, a] / ohms
            pots[at.CURRENT, r, a] = load * level
    return still_moves
