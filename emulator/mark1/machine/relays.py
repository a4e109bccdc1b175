"""What S- and A-units share: a threshold stage that drives a relay's coil, and its contact."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from mark1.arrays import Floats, Indices, State, Table
from mark1.devices.compiling import in_loops, unsigned
from mark1.devices.relay import SETTLED_TAUS, coil_crossing_time, coil_current
from mark1.machine import rows as at
from mark1.machine.bank import Bank
from mark1.machine.course import Curves, Steps, columns
from mark1.machine.rows import AMPS, CHANGE, COIL, HIGH, ON, SINCE, STUCK, TAU, TIME, UNIT, Moment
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
        self.parts[at.PULL_IN] = stage.pull_in_fraction
        self.parts[at.DROP_OUT] = stage.drop_out_fraction
        self.parts[STUCK] = self.frame.saved[f"{self.NAME}.stuck"]
        self.frame.knobs[at.SETTLING_S] += (SETTLED_TAUS + 0.01) * self.parts[TAU].max()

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
        current = np.vectorize(self.laws.compiled(coil_current))
        return Curves(times, current(first, flips.at(times), since, taus))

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
def run_coils(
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
        unit = unsigned(units[place])
        end[bank + HIGH, unit], end[bank + SINCE, unit] = start[bank + HIGH, unit], 0.0
        end[bank + COIL, unit], end[bank + ON, unit] = (
            start[bank + COIL, unit],
            start[bank + ON, unit],
        )
    last_flip = count
    # A coil runs up to each of its flips, and then every coil runs on to the end.
    for index in range(first_flip, last_flip + len(units)):
        is_flip = index < last_flip
        unit = unsigned(int(listed[index, UNIT]) if is_flip else units[index - last_flip])
        until = listed[index, TIME] if is_flip else span_s
        high, before, on = end[bank + HIGH, unit], end[bank + COIL, unit], end[bank + ON, unit]
        if before != high or on != high:
            since, tau = end[bank + SINCE, unit], parts[bank + TAU, unit]
            end[bank + COIL, unit] = coil = coil_current(before, high, until - since, tau)
            level = parts[bank + (at.PULL_IN if high else at.DROP_OUT), unit]
            if on != high and not parts[bank + STUCK, unit] and (coil >= level) == (high > 0):
                time = since + coil_crossing_time(before, high, level, tau)
                count = note(listed, count, time if time < until else until, unit, high - on)
                end[bank + ON, unit] = high
        if is_flip:
            listed[index, AMPS] = end[bank + COIL, unit]
            end[bank + HIGH, unit], end[bank + SINCE, unit] = 1 - high, until
    return count
