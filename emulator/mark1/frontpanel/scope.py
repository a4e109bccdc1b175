"""The oscilloscope: one part's signals through the last trial and the one on show.

It keeps the stretches that the machine has solved, so a part can be chosen after the event.
"""

import math
from collections import deque
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from mark1.arrays import Indices
from mark1.clock import TICKS_PER_S, ticks
from mark1.diagrams.sheet import Diagram, rows_of
from mark1.diagrams.subject import Subject
from mark1.diagrams.svg import sheet_svg
from mark1.errors import InputError
from mark1.machine import Machine, Solution
from mark1.phrases import capital
from mark1.probes import Recorder, Trace
from mark1.probes.trace import phase_times
from mark1.runs.manual import ManualSession, Trial
from mark1.signals import KINDS

Kind = Literal["cell", "unit", "pot", "meter"]
# Traces run this far ahead, as if no input changed. The page reveals them in step with the clock.
LEAD_TICKS = ticks(0.25)
MOST_STRETCHES = 300
# Each turn of a control makes a new circuit, of a megabyte or so, which its stretches keep alive.
MOST_EVENTS = 16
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
        self._past: deque[tuple[int, int, Solution]] = deque(maxlen=MOST_STRETCHES)
        self._first_trial = 0
        session.machine.observers.append(self._keep)

    def probe(self, kind: Kind, number: int, r: int) -> None:
        machine = self.session.machine
        settings = machine.settings
        count = settings.cell_count if kind == "cell" else settings.source_count
        if number >= count or r >= machine.in_use:
            raise InputError(f"This machine has no such {kind} in use.")
        if kind == "unit" and number == len(machine.plugboard):
            kind = "pot"  # The bias has nothing else.
        elif kind == "unit" and not settings.a_units.count:
            kind = "cell"
        self.part = Part(kind, number, r if kind in ("pot", "meter") else 0)

    def forget(self) -> None:
        """Show no trial from before now."""
        self._first_trial = self.session.trial

    def follow(self, trial: Trial) -> None:
        self._trial, self._on_copy = trial, deque[Solution](maxlen=MOST_STRETCHES)
        if trial.machine is not self.session.machine:
            trial.machine.observers.append(self._on_copy.append)

    def view(self) -> dict[str, Any]:
        part, trial, machine = self.part, self._trial, self._trial.machine.copy()
        times = trial.start, trial.card_in, trial.reading, trial.end
        trials = [[tick / TICKS_PER_S for tick in times]]
        # A break between the two would squeeze both out of sight.
        last = self.session.last
        before = [phase_times(row)[1:] for row in last[last["trial"] >= self._first_trial]]
        trials = [marks for marks in before if marks[-1] == trials[0][0]] + trials

        recorder = Recorder(machine, _signals(part, machine))
        [record] = machine.observers
        for solution in (*(solution for *_, solution in self._past), *self._on_copy):
            record(solution)
        machine.env.run(until=machine.now + LEAD_TICKS)
        ends = self._cords[:, 0 if part.kind == "cell" else 1]
        own = (ends == part.number) & ~machine.state()["a_units.pulled"] & (part.kind != "meter")
        return {
            "part": {"kind": part.kind, "index": part.number, "r": part.r},
            "title": title(part, machine),
            "traces": [_trace_view(trace, machine) for trace in recorder.read().uncut()],
            "trials": [dict(zip(MARKS, marks, strict=True)) for marks in trials],
            "cords": self._cords[own].tolist(),
        }

    def _keep(self, solution: Solution) -> None:
        trial, events = self.session.trial, len(self.session.progress.events_done)
        self._past.append((trial, events, solution))
        while self._past[0][0] < trial - 1 or self._past[0][1] < events - MOST_EVENTS:
            self._past.popleft()


def circuit_svg(part: Part, session: ManualSession) -> Callable[[], str]:
    """What draws the part's diagram. That has no values as built, and so gives no fault away."""
    settings, (_, n, r) = session.machine.settings, part
    places: dict[Kind, dict[str, tuple[int, ...]]] = {
        "cell": {"cell": divmod(n, settings.cells.columns), "s": (n,), "source": (n,)},
        "unit": {"a": (n,)},
        "pot": {"pot": (n, r), "r": (r,)},
        "meter": {"r": (r,)},
    }
    subject = Subject("", settings, session.setup.parameters, places[part.kind])
    pieces = [name for row in rows_of(subject) for name in row]
    first = {"cell": 0, "unit": 2, "pot": len(pieces) - 4, "meter": len(pieces) - 2}[part.kind]
    return lambda: sheet_svg(Diagram(subject), pieces[first : first + 2])


def title(part: Part, machine: Machine) -> str:
    n, r = part.number, part.r
    row, column = divmod(n, machine.settings.cells.columns)
    pot = "Bias" if n == len(machine.plugboard) else f"{capital(machine.settings.words.pot)} {n}"
    return {
        "cell": f"Cell {row}, {column}",
        "unit": f"A-unit {n}",
        "pot": f"{pot}, R{r}",
        "meter": f"R-unit {r}",
    }[part.kind]


def _signals(part: Part, machine: Machine) -> list[str]:
    n, r, settings = part.number, part.r, machine.settings
    row, column = divmod(n, settings.cells.columns)
    output = "level" if settings.controls.signals == "graded" else "on"
    return {
        "cell": [f"cell[{row},{column}].ohms", f"s[{n}].{output}"],
        "unit": [f"a[{n}].volts", f"a[{n}].on"],
        "pot": [f"pot[{n},{r}].position", f"pot[{n},{r}].motor"],
        "meter": [f"r[{r}].volts", f"r[{r}].meter"],
    }[part.kind]


def _trace_view(trace: Trace, machine: Machine) -> dict[str, Any]:
    """A relay `isContact`. Any other signal with no unit is a share of its full value."""
    kind, threshold = trace.signal.kind, None
    if kind in ("a.volts", "r.volts"):
        threshold = float(machine.read(trace.name.replace("volts", "threshold")))
    return {
        "name": trace.name,
        "title": KINDS[kind].title(machine.settings),
        "unit": trace.unit,
        "holds": trace.holds,
        "isContact": kind.endswith(".on"),
        "range": _range(trace, threshold or 0.0),
        "threshold": threshold,
        "times": trace.times.round(6).tolist(),
        "values": trace.values.round(4).tolist(),
    }


def _range(trace: Trace, threshold: float) -> tuple[float, float]:
    """The ends of a trace's axis. They never close in on it, so a small change looks small.

    Resistance gets whole decades. Any other axis takes in 0 and 1, and a signed one is symmetric.
    """
    if trace.unit == "Ω":
        low = math.floor(math.log10(trace.values.min()))
        return 10.0**low, 10.0 ** max(math.ceil(math.log10(trace.values.max())), low + 1)
    reach = max(float(abs(trace.values).max()), abs(threshold), 1.0)
    decade = 10.0 ** math.floor(math.log10(reach))
    end = next(n * decade for n in (1, 1.5, 2, 3, 5, 10) if n * decade >= reach)
    return (0.0 if trace.signal.kind.endswith((".on", ".level")) else -end), end
