"""A finished sweep: every run, the mean at each point, and the range that reaches the goal."""

import itertools
import json
import math
import statistics
from pathlib import Path
from typing import Any

import numpy as np

from mark1.arrays import Floats
from mark1.phrases import counted, percent
from mark1.studies.folder import StudyFolder
from mark1.studies.grid import Grid
from mark1.studies.intervals import estimate
from mark1.studies.measures import (
    FIGURES,
    MEASURES,
    NEED_A_TEACHER,
    learning_note,
    share_text,
    value_of,
)
from mark1.studies.study import Section, Study
from mark1.studies.table import Row, Table, cell_text

_WHOLE = ("learned_at_trial", "trials", "corrections")
_PACE = ("operator.swap_s", "operator.read_after_s")
_TRAVEL = ("pots.travel_s", "operator.reinforce_s")
_TAUGHT_ONLY = {"Learned"} | {
    measure.title for name, measure in MEASURES.items() if name.startswith(NEED_A_TEACHER)
}


class Sweep(Study):
    """`points` has a row for each combination of values, with the means over its seeds.

    `limits` has one for each line through the first key: the values of it that reach the goal.
    """

    def __init__(self, design: Grid, store: StudyFolder, folder: Path | None) -> None:
        self.design, self.folder = design, folder
        self.values = {key: [_cell(value) for value in values] for key, values in design.vary}
        self.keys = list(self.values)
        places = [{key: _cell(value) for key, value in point.items()} for point in design.points()]
        figures = np.zeros((len(places), design.seed_count, len(FIGURES)))
        for task, result in store.results():
            seed, _, index = task.split()
            figures[int(index), int(seed) - design.first_seed] = [result[x] for x in FIGURES]
        self.runs = Table(
            place | {"seed": seed} | _typed(run)
            for place, runs in zip(places, figures, strict=True)
            for seed, run in zip(design.seeds, runs, strict=True)
        )
        self.points = Table(
            place | _means([_typed(run) for run in runs])
            for place, runs in zip(places, figures, strict=True)
        )
        self.limits = Table(map(self._limit, self._lines()))

    @property
    def title(self) -> str:
        design = self.design
        model = f" on {design.model}" if design.model else ""
        return f"{design.name}{model}: {' by '.join(self.keys)}, {design.seeds_in_words()}"

    @property
    def summary(self) -> dict[str, Any]:
        return {
            "scenario": self.design.name,
            "seeds": list(self.design.seeds),
            "vary": dict(self.design.vary),
            "goal": self.design.goal,
            "points": list(self.points),
            "limits": list(self.limits),
        }

    def tables(self) -> dict[str, Table]:
        return {"runs": self.runs, "points": self.points}

    def sections(self) -> list[Section]:
        note = "Means over the seeds."
        if taught := self._learned():
            note += " " + learning_note(all(taught))
        sections = [Section("Each point", Table(map(self._in_words, self.points)), note)]
        if len(self.keys) > 1:
            goal = percent(self.design.goal)
            rows = (
                {key: label(line[0][key]) for key in self.keys[1:]}
                | {f"{self.keys[0]} for {goal}": self._passing(line) or "none"}
                | self._extremes_in_words(limit)
                for line, limit in zip(self._lines(), self.limits, strict=True)
            )
            sections.append(Section(f"Where mean accuracy reaches {goal}", Table(rows)))
        return sections

    def findings(self) -> list[str]:
        accuracy, goal = self.points["accuracy"], percent(self.design.goal)
        worst, best = self.points[int(accuracy.argmin())], self.points[int(accuracy.argmax())]
        if worst["accuracy"] == best["accuracy"]:
            found = [f"Mean accuracy is {share_text(best['accuracy'])} at every point."]
        else:
            low, high = (
                f"{share_text(point['accuracy'])} ({self.place(point)})" for point in (worst, best)
            )
            found = [f"Mean accuracy runs from {low} to {high}."]
        passing = int((accuracy >= self.design.goal).sum())
        if len(self.keys) == 1 and passing:
            extremes = self._extremes_in_words(self.limits[0]).items()
            more = "".join(f" {title}: {amount}." for title, amount in extremes)
            found.append(
                f"It reaches {goal} with {self.keys[0]} = {self._passing(self.points)}.{more}"
            )
        else:
            found.append(f"It reaches {goal} at {passing:,} of {counted(len(accuracy), 'point')}.")
        if never := (taught := self._learned()).count(False):
            found.append(f"{never:,} of {counted(len(taught), 'run')} made no clean pass.")
        if self.design.seed_count == 1:
            found.append("One seed cannot tell a difference from noise: use more seeds.")
        return found

    def place(self, point: Row) -> str:
        return ", ".join(f"{key} = {label(point[key])}" for key in self.keys)

    def _learned(self) -> list[bool]:
        """Whether each run that had a teacher made a clean pass."""
        return [run["learned"] for run in self.runs if self.design.has_teacher(run)]

    def _lines(self) -> list[Table]:
        """The points, in groups that differ only in the first key."""
        count = len(self.points) // len(self.values[self.keys[0]])
        return [self.points[start::count] for start in range(count)]

    def _limit(self, line: Table) -> Row:
        key = self.keys[0]
        passing = [point for point in line if point["accuracy"] >= self.design.goal]
        numbers = [point[key] for point in passing if is_number(point[key])]
        return {other: line[0][other] for other in self.keys[1:]} | {
            "lowest": min(numbers, default=None),
            "highest": max(numbers, default=None),
            "most_cards_per_s": max((point["cards_per_s"] for point in passing), default=None),
            "least_travel_steps": min((point["travel_steps"] for point in passing), default=None),
        }

    def _extremes_in_words(self, limit: Row) -> Row:
        shown = {}
        if self.keys[0] in _PACE:
            shown["Most cards a second"] = limit["most_cards_per_s"]
        if self.keys[0] in _TRAVEL:
            shown["Least travel in steps"] = limit["least_travel_steps"]
        return {title: "" if x is None else f"{x:.3g}" for title, x in shown.items()}

    def _passing(self, line: Table) -> str:
        """The first key's values that reach the goal, with unbroken stretches as ranges."""
        key, goal = self.keys[0], self.design.goal
        if not all(map(is_number, self.values[key])):
            return ", ".join(label(point[key]) for point in line if point["accuracy"] >= goal)
        points = sorted(line, key=lambda point: point[key])
        stretches = [
            [label(point[key]) for point in stretch]
            for passes, stretch in itertools.groupby(points, lambda p: p["accuracy"] >= goal)
            if passes
        ]
        return ", ".join(" to ".join(dict.fromkeys([run[0], run[-1]])) for run in stretches)

    def _in_words(self, point: Row) -> Row:
        row = {key: label(point[key]) for key in self.keys}
        if {*self.keys} & {*_TRAVEL}:
            row["Steps"] = f"{point['travel_steps']:.4g}"
        if {*self.keys} & {*_PACE}:
            row["Cards/s"] = f"{point['cards_per_s']:.3g}"
        row["Accuracy"] = share_text(point["accuracy"])
        if (seeds := self.design.seed_count) > 1:
            row["95% interval"] = " to ".join(
                f"{100 * point[f'accuracy_{end}']:.1f}" for end in ("low", "high")
            )
        row["Learned"] = f"{round(point['learned'] * seeds)} of {seeds}"
        for name in ("learned_at_trial", "saturated_fraction", self.design.measure):
            measure = MEASURES[name]
            is_bound = bool(measure.at_least) and point["learned"] < 1
            row[measure.title] = "≥ " * is_bound + measure.text(point[name])
        if not self.design.has_teacher(point):
            row |= dict.fromkeys(_TAUGHT_ONLY & row.keys(), "no teacher")
        return row


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def label(value: Any) -> str:
    """A varied value, with no more digits than tell it apart."""
    return f"{value:.10g}" if is_number(value) else cell_text(value)


def _cell(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list) else value


def _typed(numbers: Floats) -> Row:
    """A run's figures, which were held as floats, as they were given."""
    run: Row = {
        name: None if math.isnan(number) else int(number) if name in _WHOLE else number
        for name, number in zip(FIGURES, numbers.tolist(), strict=True)
    }
    return run | {"learned": bool(run["learned"])}


def _means(runs: list[Row]) -> Row:
    accuracy = estimate((run["accuracy"] for run in runs), (0.0, 1.0))
    ends = {"accuracy_low": accuracy.low, "accuracy_high": accuracy.high}
    means = {name: statistics.mean(value_of(name, run) for run in runs) for name in FIGURES}
    return {"accuracy": accuracy.mean} | ends | means
