"""The design of a comparison: two machines on each seed, with the same cords and cards."""

import functools
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from mark1.cards import CardSource
from mark1.errors import InputError
from mark1.runs import Outcome, RunFolder, Session, Setup, prepare, train, training
from mark1.runs.arguments import Words, as_words
from mark1.runs.outcome import with_labels
from mark1.settings import EFFECTS, Name
from mark1.settings.layers import dotted
from mark1.studies import attribution
from mark1.studies.design import Design, Job, check_seeds, run_seconds
from mark1.studies.inputs import Inputs, Variant
from mark1.studies.measures import figures_of, measure_run

SIDES = ("ideal", "analog")
CURVE_COLUMNS = ("trial", "time_s", "accuracy", "saturated_fraction")
MOST_WEIGHTS = 4096


class Pairs(Design):
    """The ideal side is the model's twin, or else the model that it is set against.

    `effects` are those to attribute the loss to, and `idle` those that cannot act here.
    `run_arguments` follow `mark1 run` to give each side's runs, less the seed.
    """

    kind: ClassVar[str] = "compare"

    models: tuple[str, str]
    is_twin: bool
    effects: tuple[str, ...] | None
    idle: tuple[str, ...]
    has_teacher: bool
    run_arguments: tuple[Words | None, Words | None]

    @classmethod
    def ask(
        cls,
        scenario: Name | None,
        cards: CardSource | None,
        test_cards: CardSource | None,
        model: Name | None,
        against: Name | None,
        seeds: tuple[int, int],
        overrides: Mapping[str, Any] | None,
        attribute: bool,
    ) -> tuple[Self, list[Variant]]:
        if attribute and against is not None:
            raise InputError(
                "--attribute weighs a model's effects against its own ideal twin. "
                "Leave out --against, or --attribute."
            )
        chosen = check_seeds(*seeds, 2 + 2 * len(EFFECTS) * attribute)
        decks: dict[str, Any] = {"cards": cards, "test_cards": test_cards}

        def setup(model: Name | None, seed: int) -> Setup:
            return prepare(scenario, **decks, model=model, seed=seed, overrides=overrides)[0]

        analog = functools.lru_cache(1)(functools.partial(setup, model))
        first = analog(chosen[0])
        own_words = as_words(scenario, overrides, **decks, model=model)
        if against is None:
            ideal = Variant(lambda seed: analog(seed).ideal_twin(), "same")
            single = [f"effects.{name}" for name in EFFECTS]
            others = {k: v for k, v in dotted(overrides or {}, "--set").items() if k not in single}
            other_words = as_words(scenario, others | {"effects.all": False}, **decks, model=model)
        else:
            ideal = Variant(functools.lru_cache(1)(functools.partial(setup, against)), "other")
            other_words = as_words(scenario, overrides, **decks, model=against)
        models = ideal.prepare(chosen[0]).model, first.model
        if models[0] == models[1]:
            models = f"{models[0]} (--against)", models[1]
        acting, idle = attribution.sort_effects(first)
        counts = {"seed": chosen[0] or None, "seeds": len(chosen)}
        words = as_words(scenario, overrides, **decks, model=model, against=against, **counts)
        design = cls(
            name=first.name,
            description=first.description,
            first_seed=chosen[0],
            seed_count=len(chosen),
            arguments=words and (*words, *["--attribute"] * attribute),
            models=models,
            is_twin=against is None,
            effects=acting if attribute else None,
            idle=idle if attribute else (),
            has_teacher=first.settings.training.rule != "spontaneous",
            run_arguments=(other_words, own_words),
        )
        return design, [ideal, Variant(analog, "same")]

    def tasks(self) -> Iterator[str]:
        for seed in self.seeds:
            yield f"{seed} pair"
            for effect in self.effects or ():
                yield from (f"{seed} {way} {effect}" for way in attribution.WAYS)

    def job(self, task: str, inputs: Inputs) -> Job:
        seed, way, *effect = task.split()
        analog = inputs.setup(1, int(seed))
        if effect:
            return functools.partial(measure_run, attribution.changed(analog, way, effect[0]))
        is_first = int(seed) == self.first_seed
        return functools.partial(measure_pair, inputs.setup(0, int(seed)), analog, is_first)

    def work_s(self, inputs: Inputs) -> float:
        each = run_seconds(inputs.setup(side, self.first_seed) for side in (0, 1))
        curves_s = 0.25
        return self.seed_count * (curves_s + 2 * each * (1 + len(self.effects or ())))

    def keep_run(self, inputs: Inputs, side: int, seed: int, path: Path) -> None:
        """Make one run again, as an ordinary run folder, or finish it if it was begun."""
        if (path / "summary.json").is_file():
            return
        if (path / "run.json").is_file():
            training.resume(RunFolder.open(path))
            return
        if (path / "snapshots").is_dir():
            shutil.rmtree(path)  # It was cut off before it held a result.
        words = self.run_arguments[side]
        setup = inputs.setup(side, seed).given_by(words and (*words, "--seed", str(seed)))
        train(Session(setup), RunFolder.create(path, setup))


def measure_pair(ideal: Setup, analog: Setup, with_weights: bool) -> dict[str, Any]:
    runs = train(Session(ideal)), train(Session(analog))
    return {
        "runs": [figures_of(run) for run in runs],
        "curves": [[run.curve[column].tolist() for column in CURVE_COLUMNS] for run in runs],
        "parting": _parting(*runs),
        "same_cords": np.array_equal(ideal.plugboard, analog.plugboard),
        "weights": _weights(*runs) if with_weights else None,
    }


def _parting(ideal: Outcome, analog: Outcome) -> dict[str, Any] | None:
    """The first trial at which the lamps differ, or the answers if the two use other lamps."""
    shared = min(len(ideal.trial_rows), len(analog.trial_rows))
    lamps = [run.trial_rows["lamps"][:shared] for run in (ideal, analog)]
    if ideal.setup.coding == analog.setup.coding:
        differs = lamps[0] != lamps[1]
    else:
        differs = ideal.setup.coding.names(lamps[0]) != analog.setup.coding.names(lamps[1])
    if not differs.any():
        return None
    trial = int(differs.argmax())
    rows = [
        with_labels(r.trial_rows[trial : trial + 1], r.setup.coding)[0] for r in (ideal, analog)
    ]
    return {"trial": trial, "label": rows[1]["label"], "answers": [row["answer"] for row in rows]}


def _weights(ideal: Outcome, analog: Outcome) -> dict[str, Any]:
    """Both machines' pots in use; pot for pot if they are built alike."""
    pots = [run.machine.pots for run in (ideal, analog)]
    positions = [bank.parts["position"][bank.parts["fitted"]] for bank in pots]
    same_pots = np.array_equal(pots[0].parts["fitted"], pots[1].parts["fitted"])
    has_stops = "end_stops" in analog.setup.settings.effects
    return {
        "positions": [
            some[:: -(-len(some) // MOST_WEIGHTS)].round(3).tolist() for some in positions
        ],
        "are_paired": same_pots and np.array_equal(ideal.setup.plugboard, analog.setup.plugboard),
        "stop": pots[1].half_travel if has_stops else None,
    }
