"""`mark1 cards`, `mark1 classify` and `mark1 cords`."""

from pathlib import Path
from typing import Annotated

import typer

import mark1
from mark1.cli.options import (
    Cards,
    Json,
    Model,
    OptionalScenario,
    RunDir,
    Seed,
    Set,
    overrides,
    print_json,
)
from mark1.shell import command


def cards(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The sheet: .png, .svg or .pdf.")],
    scenario: OptionalScenario = None,
    cards: Cards = None,
    model: Model = None,
    seed: Seed = 0,
    assignments: Set = None,
) -> None:
    """Draw a contact sheet of the cards, with what the cells will see of each."""
    changes = overrides(assignments)
    mark1.contact_sheet(scenario, cards=cards, model=model, seed=seed, overrides=changes, out=out)
    print(f"The contact sheet is in {out}.")


def classify(
    run_dir: RunDir,
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Images, folders of them, or decks.")
    ],
    as_json: Json = False,
) -> None:
    """Show new pictures to a trained machine, with the motors off."""
    answers = mark1.classify(run_dir, paths)
    if as_json:
        print_json(answers.summary)
    else:
        print(answers.text())


def cords(
    run_dir: RunDir,
    out: Annotated[Path, typer.Option(metavar="FILE.csv", help="The cord list to write.")],
) -> None:
    """Export a run's plugboard as a cord list."""
    count = len(mark1.cords(run_dir, out))
    advice = f"To plug them: {command('--set', f'plugboard.cord_list={out}')}"
    print(f"{count:,} cords are in {out}. {advice}")
