"""The oscilloscope: one part's signals through the last trial and the one on show.

It keeps the stretches that the machine has solved, so a part can be chosen after the event.
"""

from collections import deque
from typing import Any, Literal, NamedTuple

from mark1.arrays import Indices
from mark1.clock import TICKS_PER_S, ticks
from mark1.errors import InputError
from mark1.machine import Machine, Solution
from mark1.probes import Recorder, Trace
from mark1.probes.trace import phase_times
from mark1.runs.manual import ManualSession, Trial
from mark1.signals import KINDS

Kind = Literal["cell", "unit", "pot", "meter"]
# Traces run this far ahead, as if no input changed. The page reveals them in step with the clock.
LEAD_TICKS = ticks(0.25)
MOST_STRETCHES = 300
MARKS = ("start", "cardIn", "read", "end")


class Part(NamedTuple):
    """`number` counts cells or sources, and `r` R-units."""

    kind: Kind
    number: int
    r: int


class Scope:
    """It is on `part` of the session's machine, or of a copy that is looking at a card."""

    def __init__(self, session: ManualSession, cords: Indices) -> None:
        self.session, self._cords, self.part = session, cords, Part("meter", 0, 0)
        self._past: deque[tuple[int, Solution]] = deque(maxlen=MOST_STRETCHES)
        session.machine.observers.append(self._keep)

    def probe(self, part: Part) -> None:
        machine = self.session.machine
        settings = machine.settings
        count = settings.cell_count if part.kind == "cell" else settings.source_count
        if part.number >= count or part.r >= machine.in_use:
            raise InputError(f"This machine has no such {part.kind} in use.")
        self.part = part

    def follow(self, trial: Trial) -> None:
        self._trial, self._on_copy = trial, deque[Solution](maxlen=MOST_STRETCHES)
        if trial.machine is not self.session.machine:
            trial.machine.observers.append(self._on_copy.append)

    def view(self) -> dict[str, Any]:
        part, trial, machine = self.part, self._trial, self._trial.machine.copy()
        times = trial.start, trial.card_in, trial.reading, trial.end
        trials = [[tick / TICKS_PER_S for tick in times]]
        # A break between the two would squeeze both out of sight.
        before = [phase_times(row)[1:] for row in self.session.last]
        trials = [marks for marks in before if marks[-1] == trials[0][0]] + trials

        title, names = _probes(part, machine)
        recorder = Recorder(machine, names)
        [record] = machine.observers
        for solution in (*(solution for _, solution in self._past), *self._on_copy):
            record(solution)
        machine.env.run(until=machine.now + LEAD_TICKS)
        ends = self._cords[:, 0 if part.kind == "cell" else 1]
        own = (ends == part.number) & ~machine.state()["a_units.pulled"] & (part.kind != "meter")
        return {
            "part": {"kind": part.kind, "index": part.number, "r": part.r},
            "title": title,
            "traces": [_trace_view(trace) for trace in recorder.read().uncut()],
            "trials": [dict(zip(MARKS, marks, strict=True)) for marks in trials],
            "cords": self._cords[own].tolist(),
        }

    def _keep(self, solution: Solution) -> None:
        self._past.append((self.session.trial, solution))
        while self._past[0][0] < self.session.trial - 1:
            self._past.popleft()


def _probes(part: Part, machine: Machine) -> tuple[str, list[str]]:
    n, r, settings = part.number, part.r, machine.settings
    if part.kind == "meter":
        return f"R-unit {r}", [f"r[{r}].volts", f"r[{r}].meter"]
    is_bias = n == len(machine.plugboard)
    if part.kind == "pot" or (part.kind == "unit" and is_bias):
        title = f"Bias, R{r}" if is_bias else f"Pot {n}, R{r}"
        return title, [f"pot[{n},{r}].position", f"pot[{n},{r}].motor"]
    if part.kind == "unit" and settings.a_units.count:
        return f"A-unit {n}", [f"a[{n}].volts", f"a[{n}].on"]
    row, column = divmod(n, settings.cells.columns)
    output = f"s[{n}].level" if settings.controls.signals == "graded" else f"s[{n}].on"
    return f"Cell {row}, {column}", [f"cell[{row},{column}].ohms", output]


def _trace_view(trace: Trace) -> dict[str, Any]:
    return {
        "name": trace.name,
        "title": KINDS[trace.signal.kind].title,
        "unit": trace.unit,
        "holds": trace.holds,
        "times": trace.times.round(6).tolist(),
        "values": trace.values.round(4).tolist(),
    }
