"""`mark1 history` and `mark1 diagnose`."""

from pathlib import Path
from typing import Annotated

import typer

import mark1
from mark1.cli.options import (
    Cards,
    Jobs,
    Json,
    Model,
    OptionalScenario,
    Seed,
    Set,
    TestCards,
    interruptible,
    overrides,
    print_json,
)


def history(
    seeds: Annotated[int, typer.Option(metavar="N", help="Runs of each experiment.")] = 10,
    jobs: Jobs = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For the figure and the runs; by default runs/history-N."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Rerun the Mark I's experiments, and set the results beside the record."""
    with interruptible():
        result = mark1.history(seeds=seeds, jobs=jobs, out=out or True, progress=True)
    if as_json:
        print_json(result.summary | {"folder": str(result.folder)})
    else:
        print(f"{result}\n\nThe figure is history.png in {result.folder}; runs.csv has every run.")


def diagnose(
    scenario: OptionalScenario = None,
    cards: Cards = None,
    test_cards: TestCards = None,
    model: Model = None,
    seed: Seed = 0,
    assignments: Set = None,
    as_json: Json = False,
) -> None:
    """Tell why a task is not learned: the cards, the pots, the trials or the circuit."""
    with interruptible():
        found = mark1.diagnose(
            scenario,
            cards=cards,
            test_cards=test_cards,
            model=model,
            seed=seed,
            overrides=overrides(assignments),
            progress=True,
        )
    if as_json:
        print_json(found.summary)
    else:
        print(found)
