"""`mark1 cards`: what the cells will see."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from mark1.cards import CardSource
from mark1.commands.options import option, options_of
from mark1.figures.contact_sheet import contact_sheet as draw
from mark1.figures.style import save_figure
from mark1.files import guarding_inputs
from mark1.runs import build_machine, prepare
from mark1.settings import Name
from mark1.studies.readings import retina_signals


@guarding_inputs()
def contact_sheet(
    scenario: Name | None = None,
    *,
    cards: CardSource | None = None,
    model: Name | None = None,
    seed: int = 0,
    overrides: Mapping[str, Any] | None = None,
    out: Name | None = None,
) -> Figure:
    """Training cards of each label, and beside them the S-units at the moment of reading.

    The cards pass through the model's camera, cells and relays, at the operator's pace.
    """
    setup, _ = prepare(scenario, cards=cards, model=model, seed=seed, overrides=overrides)
    deck = setup.decks[0].training
    seen = partial(retina_signals, build_machine(setup), seed=setup.seed)
    name = Path(cards).resolve().name if isinstance(cards, str | os.PathLike) else setup.name
    figure = draw(deck, seen, title=f"{name} on {setup.model}, seed {setup.seed}")
    if out is not None:
        save_figure(figure, out)
    return figure


@options_of(contact_sheet, out=option(Path, "FILE", "The sheet: .png, .svg or .pdf."))
def main(out: Path, **options: Any) -> None:
    """Draw a contact sheet of the cards, with what the cells will see of each."""
    contact_sheet(out=out, **options)
    print(f"The contact sheet is in {out}.")
