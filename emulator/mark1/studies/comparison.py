"""A finished comparison: the paired differences, where the pairs part, and what is to blame."""

import shlex
import statistics
from pathlib import Path
from typing import Any

import numpy as np

from mark1.errors import brief
from mark1.arrays import Floats
from mark1.phrases import counted
from mark1.studies import attribution
from mark1.studies.folder import StudyFolder
from mark1.studies.intervals import ANY, Estimate, estimate, paired_shares
from mark1.studies.measures import (
    FIGURES,
    MEASURES,
    NEED_A_TEACHER,
    learning_note,
    points_text,
    share_text,
    value_of,
)
from mark1.studies.pairs import SIDES, Pairs
from mark1.studies.study import Section, Study
from mark1.studies.table import Row, Table


class Comparison(Study):
    """Differences are analog minus ideal, seed by seed.

    `differences` has a row for each measure, `partings` for each seed, and `effects` for each
    effect, worst first. `curves` holds each side's learning curves, seed by seed.
    """

    def __init__(self, design: Pairs, store: StudyFolder, folder: Path | None) -> None:
        self.design, self.folder = design, folder
        pairs: dict[int, dict[str, Any]] = {}
        singles: dict[str, dict[str, float]] = {}
        for task, result in store.results():
            if task.endswith(" pair"):
                result["curves"] = [np.array(curve) for curve in result["curves"]]
                pairs[int(task.split()[0])] = result
            else:
                singles[task] = {name: result[name] for name in ("accuracy", "mistake_rate")}
        ordered = [pairs[seed] for seed in design.seeds]
        self._sides = [[pair["runs"][side] for pair in ordered] for side in (0, 1)]
        self._same_cords = all(pair["same_cords"] for pair in ordered)
        self.curves: dict[str, list[Floats]] = {
            name: [pair["curves"][side] for pair in ordered] for side, name in enumerate(SIDES)
        }
        self.weights: dict[str, Any] = ordered[0]["weights"]
        self.runs = Table(
            (
                {"seed": seed, "side": name, "model": model} | run
                for seed in design.seeds
                for name, model, run in zip(SIDES, design.models, pairs[seed]["runs"], strict=True)
            ),
            ["seed", "side", "model", *FIGURES],
        )
        self.partings = Table(_parting_row(seed, pairs[seed]["parting"]) for seed in design.seeds)
        self.differences = Table(self._difference_row(name) for name in MEASURES)
        self.effects = None if design.effects is None else self._ranked(singles)

    @property
    def names(self) -> tuple[str, str]:
        """What to call the ideal side and the analog side."""
        return ("ideal twin" if self.design.is_twin else self.design.models[0]), self.model

    @property
    def model(self) -> str:
        return self.design.models[1]

    @property
    def title(self) -> str:
        name, seeds = self.design.name, self.design.seeds_in_words()
        return f"{name}: {self.model} against {self._other}, paired on {seeds}"

    @property
    def _other(self) -> str:
        return "its ideal twin" if self.design.is_twin else self.design.models[0]

    @property
    def parting(self) -> Row | None:
        """The first seed whose machines answer differently, and the first trial that shows it."""
        return next((row for row in self.partings if row["trial"] is not None), None)

    def kept_runs(self) -> list[Path]:
        """The run folders of that pair, ideal first."""
        if not (self.folder and (parting := self.parting)):
            return []
        return [self.folder / f"{side}-seed-{parting['seed']}" for side in SIDES]

    def commands(self) -> list[str]:
        trial = str((self.parting or {}).get("trial"))
        return [
            shlex.join(["mark1", "explain", str(path), "--trial", trial])
            for path in self.kept_runs()
        ]

    def difference(self, name: str) -> Estimate:
        if name == "learned":
            return paired_shares(self._gaps(name))
        return estimate(self._gaps(name), (-1.0, 1.0) if MEASURES[name].is_share else ANY)

    @property
    def summary(self) -> dict[str, Any]:
        design, parting = self.design, self.parting
        summary: dict[str, Any] = {"scenario": design.name, "seeds": list(design.seeds)}
        for side, model, runs in zip(SIDES, design.models, self._sides, strict=True):
            means = {name: _mean(name, runs) for name in (*FIGURES, "wall_time_s")}
            summary[side] = means | {"never_learned": sum(not run["learned"] for run in runs)}
            summary.setdefault("models", {})[side] = model
        summary["accuracy_difference"] = self.difference("accuracy").as_dict()
        summary["differences"] = {row.pop("measure"): row for row in self.differences}
        summary["parting"] = parting and parting | {"commands": self.commands()}
        if self.effects is not None:
            summary["effects"] = list(self.effects)
        return summary

    def tables(self) -> dict[str, Table]:
        tables = {"runs": self.runs, "differences": self.differences, "partings": self.partings}
        return tables if self.effects is None else tables | {"effects": self.effects}

    def sections(self) -> list[Section]:
        rows, note = list(self.differences), "Differences in shares are in percentage points."
        if self.design.has_teacher:
            note += " " + learning_note(self.runs["learned"].all())
        else:
            rows = [row for row in rows if not row["measure"].startswith(NEED_A_TEACHER)]
        paired = Section("Paired differences", Table(map(self._in_words, rows)), note)
        return [paired, *attribution.sections(self.effects or Table([]), self.design.idle)]

    def findings(self) -> list[str]:
        found = [self.headline(), *[self._learning()] * self.design.has_teacher]
        if not self._same_cords:
            found.append("The two models are built differently, so they cannot share their cords.")
        if self.effects is not None:
            found += attribution.findings(self.effects)
        return [*found, self._parting_in_words()]

    def headline(self) -> str:
        row, other, model = self.differences[0], self._other, self.model
        scores = (
            f"{model} scores {share_text(row['analog'])} and {other} {share_text(row['ideal'])}"
        )
        if self.design.seed_count == 1:
            return f"{scores}. One seed cannot tell a difference from noise: use more seeds."
        if row["low"] == row["high"] == 0:
            return f"{scores}, alike on every seed. Any difference is within noise."
        gap = f"{points_text(row['mean'])} points"
        if row["low"] == row["high"]:
            return f"{scores}. The difference is {gap} on every seed."
        interval = f"95% interval {points_text(row['low'])} to {points_text(row['high'])}"
        verdict = "within noise" if row["within_noise"] else "more than noise"
        return f"{scores}. The difference, {gap} ({interval}), is {verdict}."

    def _learning(self) -> str:
        ideal, analog = (sum(run["learned"] for run in runs) for runs in self._sides)
        seeds, other, model = counted(self.design.seed_count, "seed"), self._other, self.model
        return f"Of {seeds}, {model} learned the deck on {analog} and {other} on {ideal}."

    def _parting_in_words(self) -> str:
        if not (parting := self.parting):
            return "No pair parts ways: the lamps agree at every trial that both machines ran."
        trials = [row["trial"] for row in self.partings if row["trial"] is not None]
        usual = f", typically at trial {statistics.median_low(trials):,}" * (len(trials) > 1)
        return (
            f"The lamps come to differ in {len(trials):,} of "
            f"{counted(self.design.seed_count, 'pair')}{usual}. Seed {parting['seed']} parts at "
            f"trial {parting['trial']}: shown {brief(parting['label'])}, {self._other} answers "
            f"{brief(parting['ideal_answer'])} and {self.model} {brief(parting['analog_answer'])}. "
            + ("To see why:" if self.folder else "Pass out= to keep this pair for `explain`.")
        )

    def _gaps(self, name: str) -> list[float]:
        pairs = zip(*self._sides, strict=True)
        return [value_of(name, analog) - value_of(name, ideal) for ideal, analog in pairs]

    def _difference_row(self, name: str) -> Row:
        found = self.difference(name)
        means = {side: _mean(name, runs) for side, runs in zip(SIDES, self._sides, strict=True)}
        return {"measure": name, **means, **found.as_dict(), "within_noise": found.is_within_noise}

    def _in_words(self, row: Row) -> Row:
        measure = MEASURES[row["measure"]]
        cut = [sum(run[row["measure"]] is None for run in runs) for runs in self._sides]
        ideal, analog = (
            "≥ " * bool(count) + measure.text(row[side])
            for side, count in zip(SIDES, cut, strict=True)
        )
        gap, interval = measure.signed(row["mean"]), ""
        if any(cut) and not all(cut):
            gap = ("≥ " if cut[1] else "≤ ") + gap
        if min(cut) == self.design.seed_count:
            gap, verdict = "", "neither learned"
        elif self.design.seed_count == 1:
            verdict = "one seed cannot tell"
        elif not any(self._gaps(row["measure"])):
            verdict = "the same"
        else:
            interval = f"{measure.signed(row['low'])} to {measure.signed(row['high'])}"
            sign = "higher" if row["mean"] > 0 else "lower"
            verdict = "within noise" if row["within_noise"] else sign
        # A trailing space keeps a model's name from colliding with another heading.
        sides = {f"{name} ": text for name, text in zip(self.names, (ideal, analog), strict=True)}
        rest = {"Difference": gap, "95% interval": interval, "Verdict": verdict}
        return {"Measure": measure.title, **sides, **rest}

    def _ranked(self, singles: dict[str, dict[str, float]]) -> Table:
        design, (ideal, analog) = self.design, self._sides
        rows = []
        for name in design.effects or ():
            alone, without = (
                [singles[f"{seed} {way} {name}"] for seed in design.seeds]
                for way in attribution.WAYS
            )
            rows.append(attribution.weigh(name, ideal, analog, alone, without, design.has_teacher))
        rows += [
            attribution.weigh(name, ideal, analog, ideal, analog, True) for name in design.idle
        ]
        return Table(sorted(rows, key=lambda row: -row["damage"]))


def _mean(name: str, runs: list[dict[str, Any]]) -> float:
    return statistics.mean(value_of(name, run) for run in runs)


def _parting_row(seed: int, parting: dict[str, Any] | None) -> Row:
    found = parting or {"trial": None, "label": None, "answers": (None, None)}
    answers = {f"{side}_answer": text for side, text in zip(SIDES, found["answers"], strict=True)}
    return {"seed": seed, "trial": found["trial"], "label": found["label"], **answers}
