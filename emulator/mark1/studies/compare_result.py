"""A finished comparison: the paired differences, where the pairs part, and what is to blame."""

import statistics
from pathlib import Path
from typing import Any

import numpy as np

from mark1.errors import brief
from mark1.phrases import counted, percent
from mark1.shell import command
from mark1.store.places import command_on
from mark1.studies import compare_effects, measures
from mark1.studies.compare import SIDES, Pairs
from mark1.studies.folder import StudyFolder
from mark1.studies.intervals import ANY, differences, paired, paired_shares, share
from mark1.studies.measures import FIGURES, MEASURES, mean_of, points_text, share_text, values_of
from mark1.studies.study import Section, Study
from mark1.studies.table import Row, Table


class Comparison(Study[Pairs]):
    """Differences are analog minus ideal, seed by seed.

    `differences` has a row for each measure, `partings` for each seed, and `effects` for each
    effect, worst first. `curves` holds each side's learning curves, seed by seed.
    """

    def __init__(self, design: Pairs, store: StudyFolder, folder: Path | None) -> None:
        super().__init__(design, store, folder)
        self.model, self._setups = design.models[1], [*store.setups()]
        self._other = "its ideal twin" if design.is_twin else design.models[0]
        # What to call the ideal side and the analog side.
        self.names = self._other.removeprefix("its "), self.model
        self.title = f"{design.name}: {self.model} against {self._other}, paired on {self._seeds}"
        results = {task: _compact(result) for task, result in store.results(self._release)}
        pairs = [results[f"{seed} pair"] for seed in design.seeds]
        self._sides = {side: [pair["runs"][i] for pair in pairs] for i, side in enumerate(SIDES)}
        self.samples = self._samples(*self._sides.values())
        self._same_cords = all(pair["same_cords"] for pair in pairs)
        self.curves = {name: [pair["curves"][i] for pair in pairs] for i, name in enumerate(SIDES)}
        self.weights: dict[str, Any] = pairs[0]["weights"]
        self.runs = Table(
            {"seed": seed, "side": side, "model": model} | {name: run[name] for name in FIGURES}
            for seed, pair in zip(design.seeds, pairs, strict=True)
            for side, model, run in zip(SIDES, design.models, pair["runs"], strict=True)
        )
        # Each build's accuracy with its twin's weights and no training, if that was measured.
        self._transfers: list[float] = [pair["transfer"] for pair in pairs if design.transfer]
        self.partings = Table(map(_parting_row, design.seeds, pairs))
        # The first seed whose machines answer differently, and the first trial that shows it.
        self.parting = next((row for row in self.partings if row["trial"] is not None), None)
        self.differences = Table(map(self._difference_row, MEASURES))
        self.effects = None if design.effects is None else self._ranked(design.effects, results)
        for side, runs in self._sides.items():
            means = {name: mean_of(name, runs) for name in (*FIGURES, "wall_time_s")}
            self.summary[side] = means | {"never_learned": sum(not run["learned"] for run in runs)}
        self.summary |= {
            "models": dict(zip(SIDES, design.models, strict=True)),
            "accuracy_difference": {k: self.differences[0][k] for k in ("mean", "low", "high")},
            "differences": {row.pop("measure"): row for row in self.differences},
            "parting": self.parting and self.parting | {"commands": self._explaining()},
            "transfer": self._transfer() if self._transfers else None,
        } | ({} if self.effects is None else {"effects": [*self.effects]})

    def kept_runs(self) -> list[Path]:
        """The run folders of the pair that parts first, the ideal one first."""
        if not (self.folder and self.parting):
            return []
        return [self.folder / f"{side}-seed-{self.parting['seed']}" for side in SIDES]

    def commands(self) -> list[str]:
        words = self.design.run_arguments[1]
        can_ask = words is not None and self._has_margins()
        return self._explaining() + [command("mark1", "margins", *words or ())] * can_ask

    def _explaining(self) -> list[str]:
        trial = self.parting["trial"] if self.parting else 0
        return [command_on("explain", path, self._setups, trial=trial) for path in self.kept_runs()]

    def tables(self) -> dict[str, Table]:
        tables = {"runs": self.runs, "differences": self.differences, "partings": self.partings}
        return tables if self.effects is None else tables | {"effects": self.effects}

    def sections(self) -> list[Section]:
        taught, note = self.design.has_teacher, "Differences in shares are in percentage points."
        note += f" {self._learning_note(self.runs['learned'].all())}" * taught
        hidden = [name for name in MEASURES if measures.is_taught(name) and not taught]
        hidden += ["lost"] * (not self.runs["lost"].any())
        rows = (row for row in self.differences if row["measure"] not in hidden)
        gaps = Section("Paired differences", Table(map(self._in_words, rows)), note)
        return [gaps, *compare_effects.sections(self.effects, taught)]

    def findings(self) -> list[str]:
        found = [self.headline(), *[self._learning()] * self.design.has_teacher]
        found += self._transfer_in_words() + self._build_in_words()
        if not self._same_cords:
            found.append("The two models are built differently, so they cannot share their cords.")
        if self.effects is not None:
            gaps, taught = self.summary["differences"], self.design.has_teacher
            is_worse = gaps["accuracy"]["high"] < 0 or (taught and gaps["mistake_rate"]["low"] > 0)
            found += compare_effects.findings(self.effects, taught, is_worse)
        return [*found, self._parting_in_words(), self._margin_in_words()]

    def headline(self) -> str:
        row = self.differences[0]
        ideal, analog = (share_text(row[side]) for side in SIDES)
        scores = f"{self.model} scores {analog} and {self._other} {ideal}"
        if self.design.seed_count == 1:
            return f"{scores}. One seed cannot tell a difference from noise: use more seeds."
        if self.samples == 1:
            return f"{scores}. The seeds all repeat one pair of runs, so there is no interval."
        if row["low"] == row["high"] == 0:
            return f"{scores}, alike on every seed. Any difference is within noise."
        gap = f"{points_text(row['mean'])} points"
        if len({*self._gaps("accuracy")}) == 1:
            few = ", but so few seeds may tie by chance" * row["within_noise"]
            return f"{scores}. The difference is {gap} on every seed{few}."
        interval = f"95% interval {points_text(row['low'])} to {points_text(row['high'])}"
        verdict = "within noise" if row["within_noise"] else "more than noise"
        return f"{scores}. The difference, {gap} ({interval}), is {verdict}."

    def _learning(self) -> str:
        def count(runs: list[Row]) -> str:
            _, low, high = share(values_of("learned", runs[: self.samples]))
            interval = f" (95% interval {low:.0%} to {high:.0%})" * (self.samples > 1)
            learned, lost = (sum(run[name] for run in runs) for name in measures.SHARES_OF_RUNS)
            return f"{learned:,}{interval}" + f", but lost it again on {lost:,}" * (lost > 0)

        ideal, analog = map(count, self._sides.values())
        seeds, other, model = counted(self.design.seed_count, "seed"), self._other, self.model
        return f"Of {seeds}, {model} learned the deck on {analog}; {other} learned it on {ideal}."

    def _transfer(self) -> Row:
        """The mean accuracy with the twin's weights, and what a build's own training adds to it."""
        own = values_of("accuracy", self._sides["analog"])
        gain = paired(differences(own, self._transfers)[: self.samples], (-1.0, 1.0))
        return {
            "accuracy": statistics.mean(self._transfers),
            "accuracies": self._transfers,
            "learning_gain": gain.as_dict(),
        }

    def _transfer_in_words(self) -> list[str]:
        if not (found := self.summary["transfer"]):
            return []
        mean, low, high = map(points_text, found["learning_gain"].values())
        text = f"With its twin's weights and no training, {self.model} scores"
        interval = f" (95% interval {low} to {high})" * (self.samples > 1 and low != high)
        gain = f"training on its own parts changes that by {mean} points{interval}"
        return [
            f"{text} {share_text(found['accuracy'])}"
            + f"; {gain}" * (low != high or mean != "0")
            + "."
        ]

    def _passing(self) -> int:
        return sum(run["accuracy"] >= measures.USUAL_GOAL for run in self._sides["analog"])

    def _has_margins(self) -> bool:
        return self._passing() / self.design.seed_count >= measures.USUAL_YIELD

    def _margin_in_words(self) -> str:
        seeds = counted(self.design.seed_count, "seed")
        count = f"reaches {percent(measures.USUAL_GOAL)} on {self._passing():,} of {seeds}"
        if self._has_margins():
            return f"{self.model} {count}. `margins` tells how close to failing it is."
        return (
            f"{self.model} {count}, so by that goal it has no margin left. `diagnose` tells why, "
            "and `margins` with a lower --goal how near it is to doing worse."
        )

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
            + (
                "`explain` shows why."
                if self.folder
                else "Pass out= to keep this pair for `explain`."
            )
        )

    def _gaps(self, name: str) -> list[float]:
        ideal, analog = (values_of(name, runs[: self.samples]) for runs in self._sides.values())
        return differences(analog, ideal)

    def _difference_row(self, name: str) -> Row:
        gaps, bounds = self._gaps(name), (-1.0, 1.0) if MEASURES[name].is_share else ANY
        is_counted = name in measures.SHARES_OF_RUNS and self.samples > 1
        found = paired_shares(gaps) if is_counted else paired(gaps, bounds)
        means = {side: mean_of(name, runs) for side, runs in self._sides.items()}
        return {"measure": name, **means, **found.as_dict(), "within_noise": found.is_within_noise}

    def _in_words(self, row: Row) -> Row:
        name = row["measure"]
        measure = MEASURES[name]
        cut = [sum(run[name] is None for run in runs) for runs in self._sides.values()]
        gap, interval = measure.signed(row["mean"]), ""
        verdict = "higher" if row["mean"] > 0 else "lower"
        if row["within_noise"]:
            verdict = "within noise"
        elif cut[row["mean"] < 0]:  # The side that seems quicker has runs that never learned.
            verdict = "not known"
        if any(cut) and not all(cut):
            gap = ("≥ " if cut[1] else "≤ ") + gap
        if min(cut) == self.design.seed_count:
            gap, verdict = "", "neither learned"
        elif self.samples == 1:
            verdict = "one pair cannot tell"
        elif name not in measures.SHARES_OF_RUNS and len({*self._gaps(name)}) == 1:
            interval, verdict = "all alike", verdict if row["mean"] else "the same"
        else:
            interval = f"{measure.signed(row['low'])} to {measure.signed(row['high'])}"
        # A trailing space keeps a model's name from colliding with another heading.
        sides = {
            f"{title} ": "≥ " * bool(count) + measure.text(row[side])
            for title, side, count in zip(self.names, SIDES, cut, strict=True)
        }
        rest = {"Difference": gap, "95% interval": interval, "Verdict": verdict}
        return {"Measure": measure.title, **sides, **rest}

    def _ranked(self, acting: tuple[str, ...], results: dict[str, Row]) -> Table:
        design, rows = self.design, []
        runs = {side: own[: self.samples] for side, own in self._sides.items()}
        for name in acting + design.idle:
            for way, side in zip(compare_effects.WAYS, SIDES, strict=True):
                tasks = (f"{seed} {way} {name}" for seed in design.seeds[: self.samples])
                runs[way] = [results[task] for task in tasks] if name in acting else runs[side]
            rows.append(
                compare_effects.weigh(
                    name, self.catalogue.effects[name], runs, len(acting), design.has_teacher
                )
            )
        return Table(sorted(rows, key=compare_effects.rank))


def _compact(result: Row) -> Row:
    """A journal's result, in little memory: a study may have 100,000."""
    if "curves" not in result:
        return {name: result[name] for name in ("accuracy", "mistake_rate")}
    runs = [run | measures.stored_figures(run) for run in result["runs"]]
    return result | {"runs": runs, "curves": [*map(np.array, result["curves"])]}


def _parting_row(seed: int, pair: Row) -> Row:
    found = pair["parting"] or {"trial": None, "label": None, "answers": (None, None)}
    answers = {f"{side}_answer": text for side, text in zip(SIDES, found["answers"], strict=True)}
    return {"seed": seed, "trial": found["trial"], "label": found["label"], **answers}
