"""What S- and A-units share: a threshold stage that drives a relay's coil, and its contact."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from mark1.arrays import Floats, Indices, State, Table
from mark1.machine import rows as at
from mark1.machine.bank import Bank
from mark1.machine.course import Curves, Steps, columns
from mark1.machine.rows import (
    AMPS,
    CHANGE,
    COIL,
    FULL,
    HIGH,
    ON,
    SINCE,
    STUCK,
    TAU,
    TIME,
    UNIT,
    Moment,
)
from mark1.parts import Relay
from mark1.parts.compiling import compiled, in_loops
from mark1.parts.relay import SETTLED_TAUS
from mark1.settings.sections import RelayStage

if TYPE_CHECKING:
    from mark1.machine.solution import Solution

# A coil's current is sampled at these times after its stage switches, in time constants.
AFTER_FLIP_TAUS = np.append(-2 * np.log(np.linspace(1, 0.025, 40)), SETTLED_TAUS)


class RelayBank(Bank):
    """`ROW` is where the bank's rows begin, and `NAME` is its name in snapshots."""

    ROW: ClassVar[int]
    NAME: ClassVar[str]

    def fit_relays(self, count: int, stage: RelayStage, henries: Floats) -> None:
        """Give the first units the stage's relay, with these factors. Any others switch at once."""
        self.count, self.parts = count, self.frame.parts[self.ROW :, :count]
        self.parts[TAU, : len(henries)] = stage.coil_henries / stage.coil_ohms * henries
        self.relay, self.parts[FULL] = self.device(stage), 1.0
        self.parts[FULL, : len(henries)] = full = stage.full_current()
        self.parts[STUCK] = self.frame.saved[f"{self.NAME}.stuck"]
        # A coil that is too weak to pull in may yet hold, so it always has to be followed.
        taus = SETTLED_TAUS + 0.01 if full > stage.pull_in_fraction else np.inf
        self.frame.knobs[at.SETTLING_S] += taus * (self.parts[TAU].max() or 1e-300)

    def load(self, rows: Table) -> None:
        for field, row in (("high", HIGH), ("coil", COIL), ("on", ON)):
            rows[self.ROW + row, : self.count] = self.frame.saved[f"{self.NAME}.{field}"]

    def save(self, moment: Moment) -> State:
        high, coil, on = (self.row(moment, row) for row in (HIGH, COIL, ON))
        fields = {"coil": coil.copy(), "high": high > 0, "on": on > 0}
        return {f"{self.NAME}.{field}": array for field, array in fields.items()}

    def row(self, moment: Moment, row: int) -> Floats:
        return moment[0][self.ROW + row, : self.count]

    def drive(self, solution: "Solution") -> Floats:
        return self.row(solution.end, HIGH)

    def drive_course(self, solution: "Solution", parts: Indices) -> Steps:
        return self._steps(solution, HIGH, parts)[0]

    def on(self, solution: "Solution") -> Floats:
        return self.row(solution.end, ON)

    def on_course(self, solution: "Solution", parts: Indices) -> Steps:
        return self._steps(solution, ON, parts)[0]

    def coil(self, solution: "Solution") -> Floats:
        return self.row(solution.end, COIL)

    def coil_course(self, solution: "Solution", parts: Indices) -> Curves:
        (flips, amps), taus = self._steps(solution, HIGH, parts), self.parts[TAU, parts]
        # Flips that are close together share their samples.
        grain = np.median(taus) / 8
        begun = np.unique(np.append(0, flips.times) // grain) * grain if grain else np.zeros(1)
        fades = np.minimum(begun[:, None] + taus.max() * AFTER_FLIP_TAUS, solution.span_s)
        fades = np.unique(fades // grain * grain) if grain else begun
        times = np.unique([*fades, *flips.times, *np.nextafter(flips.times, 0), solution.span_s])
        latest = flips.latest(times)
        first = np.where(latest, np.append(0, amps)[latest], self.row(solution.start, COIL)[parts])
        since = times[:, None] - np.append(0, flips.times)[latest]
        current = np.vectorize(compiled(current_after, self.relay, trusting=True), otypes=[float])
        return Curves(times, current(first, flips.at(times) * self.parts[FULL, parts], since, taus))

    def _steps(self, solution: "Solution", row: int, parts: Indices) -> tuple[Steps, Floats]:
        """The course of the stages or of the contacts, and the coil's current at each change."""
        listed = solution.switchings[self.ROW + row]
        which = columns(parts, self.count)[listed[:, UNIT].astype(np.intp)]
        own, first = listed[which >= 0], self.row(solution.start, row)[parts]
        return Steps(first, own[:, TIME], which[which >= 0], 1.0 * (own[:, CHANGE] > 0)), own[
            :, AMPS
        ]


@in_loops
def note(listed: Table, count: int, time: float, unit: int, change: float) -> int:
    """Add a switching to a list of `count`, and return the new count."""
    listed[count, TIME], listed[count, UNIT], listed[count, CHANGE] = time, unit, change
    return count + 1


@in_loops
def current_after(relay: Relay, start: float, final: float, time: float, tau: float) -> float:
    return final if time >= SETTLED_TAUS * tau else relay.current(start, final, time, tau)


@in_loops
def put_at_rest(parts: Table, start: Table, end: Table, bank: int, unit: int, high: bool) -> None:
    """End a stage as `high`, and its relay where that would hold it."""
    was_on, is_stuck = start[bank + ON, unit], parts[bank + STUCK, unit]
    end[bank + HIGH, unit], end[bank + COIL, unit] = high, high * parts[bank + FULL, unit]
    end[bank + ON, unit] = was_on if is_stuck else 1.0 * high


@in_loops
def have_moved(start: Table, end: Table, bank: int, count: int) -> bool:
    """Whether any of a bank's stages, coils or contacts ends otherwise than it began."""
    moved = 0
    for row in range(bank + HIGH, bank + ON + 1):
        for unit in range(count):
            moved += start[row, unit] != end[row, unit]
    return moved > 0


@in_loops
def run_coil(
    relay: Relay, before: float, final: float, on: float, time: float, tau: float
) -> tuple[float, float]:
    """The current after `time`, and when the contact moved, or -1 if it did not."""
    coil = current_after(relay, before, final, time, tau)
    level = relay.drop_out_fraction if on else relay.pull_in_fraction
    if not (coil < level and final < level if on else coil >= level and final > level):
        return coil, -1.0
    return coil, min(relay.crossing_time(before, final, level, tau), time) if tau > 0 else 0.0


@in_loops
def run_coils(
    s_relay: Relay,
    a_relay: Relay,
    parts: Table,
    start: Table,
    end: Table,
    bank: int,
    units: Indices,
    listed: Table,
    first_flip: int,
    count: int,
    span_s: float,
) -> int:
    """Drive the coils of `units` by their stages' flips, which are `listed[first_flip:count]`.

    The contacts' switchings are added to the list, and its new count is returned.
    """
    for place in range(len(units)):
        unit = units[place]
        end[bank + HIGH, unit], end[bank + SINCE, unit] = start[bank + HIGH, unit], 0.0
        end[bank + COIL, unit], end[bank + ON, unit] = (
            start[bank + COIL, unit],
            start[bank + ON, unit],
        )
    last_flip = count
    # A coil runs up to each of its flips, and then every coil runs on to the end.
    for index in range(first_flip, last_flip + len(units)):
        is_flip = index < last_flip
        unit = int(listed[index, UNIT]) if is_flip else units[index - last_flip]
        until = listed[index, TIME] if is_flip else span_s
        high, before, on = end[bank + HIGH, unit], end[bank + COIL, unit], end[bank + ON, unit]
        final = high * parts[bank + FULL, unit]
        if before != final or on != high:
            since = end[bank + SINCE, unit]
            course = before, final, on, until - since, parts[bank + TAU, unit]
            end[bank + COIL, unit], delay = (
                run_coil(a_relay, *course) if bank else run_coil(s_relay, *course)
            )
            if delay >= 0 and not parts[bank + STUCK, unit]:
                count = note(listed, count, min(since + delay, until), unit, 1 - 2 * on)
                end[bank + ON, unit] = 1 - on
        if is_flip:
            listed[index, AMPS] = end[bank + COIL, unit]
            end[bank + HIGH, unit], end[bank + SINCE, unit] = 1 - high, until
    return count
