"""Arguments and output that several commands share."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

Scenario = Annotated[str, typer.Argument(metavar="SCENARIO", help="A shipped name, or a file.")]
OptionalScenario = Annotated[
    str | None, typer.Argument(metavar="[SCENARIO]", help="A shipped name, or a file.")
]
RunDir = Annotated[Path, typer.Argument(metavar="RUN_DIR", help="A folder that mark1 wrote.")]
Model = Annotated[
    str | None, typer.Option(metavar="NAME|FILE", help="The model, in place of the scenario's.")
]
Seed = Annotated[int, typer.Option(metavar="N", help="Draws the cords, the parts and the order.")]
Set = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a key; `mark1 show` lists them."),
]
Cards = Annotated[
    Path | None,
    typer.Option(metavar="PATH", help="Training cards: .npz, .csv, .txt or a folder of images."),
]
TestCards = Annotated[Path | None, typer.Option(metavar="PATH", help="Cards to test on.")]
Jobs = Annotated[
    int | None, typer.Option(metavar="N", help="Processes to use; by default one for each core.")
]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON.")]


def overrides(assignments: list[str] | None) -> dict[str, Any]:
    from mark1.settings.scenario import parse_assignments

    return parse_assignments(assignments or [])


def print_json(content: Any) -> None:
    print(json.dumps(content, indent=2, allow_nan=False))


@contextmanager
def interruptible() -> Iterator[None]:
    """On Ctrl-C, print how to go on. Typer would exit without a word."""
    try:
        yield
    except KeyboardInterrupt as error:
        print("\nmark1: stopped.", *getattr(error, "__notes__", []), file=sys.stderr)
        raise typer.Exit(130) from None
