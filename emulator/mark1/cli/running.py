"""`mark1 run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import mark1
from mark1.cli.options import (
    Cards,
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
from mark1.shell import command

if TYPE_CHECKING:
    from mark1.api.result import Result


def run(
    scenario: OptionalScenario = None,
    cards: Cards = None,
    test_cards: TestCards = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run folder; by default runs/NAME-N.")
    ] = None,
    probes: Annotated[
        list[str] | None,
        typer.Option("--probe", metavar="SIGNAL", help="Record a signal, such as 'r[0].volts'."),
    ] = None,
    model: Model = None,
    seed: Seed = 0,
    assignments: Set = None,
    as_json: Json = False,
) -> None:
    """Train a machine on a scenario or on your cards, test it, and keep the run."""
    with interruptible():
        result = mark1.run(
            scenario,
            cards=cards,
            test_cards=test_cards,
            model=model,
            seed=seed,
            overrides=overrides(assignments),
            probes=probes or (),
            out=out or True,
            progress=True,
        )
    if not as_json:
        print_decks(result)
    print_result(result, as_json)


def print_decks(result: "Result") -> None:
    """Say what was read from each deck of the user's own."""
    for pair in result.setup.decks:
        for use, deck in zip(("train", "test"), pair, strict=True):
            if deck and deck.source:
                print(f"Read from {deck.source}, to {use} on: {deck.description()}.")


def print_result(result: "Result", as_json: bool) -> None:
    if as_json:
        twin = {"twin": result.twin.summary} if result.twin else {}
        print_json(result.summary | {"run_dir": str(result.folder)} | twin)
    else:
        print(f"{result}\nThe run is in {result.folder}, and its figure is run.png there.")
        if result.folder and (result.folder / "probes.png").exists():
            print(
                f"Its probes are drawn in probes.png. For the numbers: "
                f"{command('mark1', 'trace', result.folder, '--out', 'probes.csv')}"
            )
