"""`mark1 panel`."""

from typing import Annotated

import typer

import mark1
from mark1.cli.options import Model, Seed, Set, interruptible, overrides


def panel(
    scenario: Annotated[
        str | None,
        typer.Argument(
            metavar="[SCENARIO]", help="One to watch; without it, you are the operator."
        ),
    ] = None,
    port: Annotated[int, typer.Option(metavar="N", help="On 127.0.0.1; 0 is any free one.")] = 1958,
    model: Model = None,
    seed: Seed = 0,
    assignments: Set = None,
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
) -> None:
    """Open the machine's front panel in a browser: teach it yourself, or watch a scenario."""
    with interruptible():
        mark1.panel(
            scenario,
            port=port,
            model=model,
            seed=seed,
            overrides=overrides(assignments),
            browser=browser,
        )
