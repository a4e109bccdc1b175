"""The oscilloscope: one part's signals through the last trial and the one on show.

A take is fixed once it is made, so its whole trace is sent at once and the page reveals it in step
with the clock.
"""

from typing import Any, Literal, NamedTuple

import numpy as np

from mark1.clock import TICKS_PER_S
from mark1.errors import InputError
from mark1.frontpanel.bench import Bench
from mark1.frontpanel.stage import Stage, Take
from mark1.machine import Machine
from mark1.probes import KINDS, Recorder, Trace

Kind = Literal["cell", "unit", "pot", "meter"]


class Part(NamedTuple):
    """`number` counts cells or sources, and `r` R-units."""

    kind: Kind
    number: int
    r: int


def check_part(part: Part, machine: Machine) -> None:
    count = len(machine.cells.parts if part.kind == "cell" else machine.a_units.parts)
    if part.number >= count or part.r >= machine.r_units.in_use:
        raise InputError(f"This machine has no such {part.kind} in use.")


def scope_view(part: Part, bench: Bench) -> dict[str, Any]:
    take, before = bench.stage.take, bench.before
    takes = [before, take] if before and not take["rest"] else [take]
    title, names = _probes(part, bench.stage.machine)
    pieces: list[list[Trace]] = []
    trials, needles = [], None
    for played in takes:
        stage = Stage(played)
        if needles is None:
            # One tick brings up the buses, so that the needles start from where those stand.
            stage.run_to(stage.now + 1)
        recorder = Recorder(stage.machine, names)
        if needles is not None:
            recorder.restore(recorder.state() | {"needles": needles})
        stage.run_to(played.reading + played["hold"])
        needles = recorder.state()["needles"]
        pieces.append(list(recorder.read().values()))
        trials.append(_marks(played, stage.end))
    return {
        "part": {"kind": part.kind, "index": part.number, "r": part.r},
        "title": title,
        "traces": [_joined(traces) for traces in zip(*pieces, strict=True)],
        "trials": trials,
        "cords": _cords(part, bench.stage.machine),
    }


def _probes(part: Part, machine: Machine) -> tuple[str, list[str]]:
    n, r = part.number, part.r
    if part.kind == "meter":
        return f"R-unit {r}", [f"r[{r}].volts", f"r[{r}].meter"]
    is_bias = n == len(machine.plugboard)
    if part.kind == "pot" or (part.kind == "unit" and is_bias):
        title = f"Bias, R{r}" if is_bias else f"Pot {n}, R{r}"
        return title, [f"pot[{n},{r}].position", f"pot[{n},{r}].motor"]
    if part.kind == "unit" and machine.a_units.count:
        return f"A-unit {n}", [f"a[{n}].volts", f"a[{n}].on"]
    row, column = divmod(n, machine.settings.cells.columns)
    output = f"s[{n}].level" if machine.a_units.is_graded else f"s[{n}].on"
    return f"Cell {row}, {column}", [f"cell[{row},{column}].ohms", output]


def _marks(take: Take, end: int) -> dict[str, float]:
    ticks = {"start": take.start + take["rest"], "cardIn": take.card_in, "read": take.reading}
    return {name: tick / TICKS_PER_S for name, tick in (ticks | {"end": end}).items()}


def _joined(traces: tuple[Trace, ...]) -> dict[str, Any]:
    first = traces[0]
    return {
        "name": first.name,
        "title": KINDS[first.signal.kind].title,
        "unit": first.unit,
        "holds": first.holds,
        "times": np.concatenate([trace.times for trace in traces]).round(6).tolist(),
        "values": np.concatenate([trace.values for trace in traces]).round(4).tolist(),
    }


def _cords(part: Part, machine: Machine) -> list[list[int]]:
    """The cords that end at the part, as cell, unit and sign."""
    cords = machine.a_units.cords
    ends = cords["cell" if part.kind == "cell" else "unit"]
    own = (ends == part.number) & ~machine.a_units.pulled & (part.kind != "meter")
    table = np.column_stack([cords["cell"], cords["unit"], machine.a_units.cord_signs])
    return list(table[own].tolist())
