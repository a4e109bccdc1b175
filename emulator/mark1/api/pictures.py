"""Pictures and cords: what the cells will see, what a trained machine answers, how it is wired."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from mark1.cards import CardSource, Treatment, read_pictures
from mark1.cards.arrays import deck_from_arrays, is_picture
from mark1.cards.deck import Shape
from mark1.cards.deck_files import Pictures
from mark1.errors import InputError
from mark1.files import check_output, guarding_inputs
from mark1.machine.cord_list import cord_rows, write_cord_list
from mark1.runs import Outcome, build_machine, prepare
from mark1.settings import Name
from mark1.store import RunFolder
from mark1.studies.classify import Answers, last_deck, show_pictures
from mark1.studies.readings import retina_signals

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from numpy.typing import NDArray


def classify(
    run: Name | Outcome,
    pictures: Name | Sequence[Name] | ArrayLike,
    *,
    labels: ArrayLike | None = None,
) -> Answers:
    """Show pictures to a trained machine: a run folder, or the result of `mark1.run`.

    `pictures` is one or more image files, folders or deck files, or an array of images, for which
    `labels` may give the right answers. They get the treatment of the training cards.
    """
    if not isinstance(run, Outcome):
        folder = RunFolder.open(run)
        folder.check_whole()
        run = folder.results(Outcome)
    shape, treatment = run.setup.settings.shape, last_deck(run).treatment
    return show_pictures(run, *_as_cards(pictures, labels, shape, treatment))


@guarding_inputs()
def contact_sheet(
    scenario: Name | None = None,
    *,
    cards: CardSource | None = None,
    model: Name | None = None,
    seed: int = 0,
    overrides: Mapping[str, Any] | None = None,
    out: Name | None = None,
) -> "Figure":
    """Training cards of each label, and beside them the S-units at the moment of reading.

    The cards pass through the model's camera, cells and relays, at the operator's pace.
    """
    from mark1.figures.contact_sheet import contact_sheet as draw
    from mark1.figures.style import save_figure

    setup, _ = prepare(scenario, cards=cards, model=model, seed=seed, overrides=overrides)
    deck = setup.decks[0].training
    seen = partial(retina_signals, build_machine(setup), seed=setup.seed)
    name = Path(cards).resolve().name if isinstance(cards, str | os.PathLike) else setup.name
    figure = draw(deck, seen, title=f"{name} on {setup.model}, seed {setup.seed}")
    if out is not None:
        save_figure(figure, out)
    return figure


def cords(run: Name | Outcome, out: Name | None = None) -> "NDArray[np.intp]":
    """A run's plugboard as rows of (A-unit, S-unit, sign), written to the CSV file `out`.

    `plugboard.cord_list` plugs another machine from that file.
    """
    setup = run.setup if isinstance(run, Outcome) else RunFolder.open(run).setup
    if not setup.settings.a_units.count:
        raise InputError(
            f"{setup.name} ran on {setup.model}, which has no A-units, and so no cords to list."
        )
    if out is not None:
        write_cord_list(setup.plugboard, check_output(out, (".csv",)))
    return cord_rows(setup.plugboard)


def _as_cards(pictures: Any, labels: Any, shape: Shape, treatment: Treatment) -> Pictures:
    given = [pictures] if isinstance(pictures, str | os.PathLike) else pictures
    if isinstance(given, Sequence) and all(isinstance(path, str | os.PathLike) for path in given):
        if labels is not None:
            raise InputError("labels go with an array of images; files bring their own.")
        return read_pictures(map(Path, given), shape=shape, treatment=treatment)
    if labels is None:
        pictures = _as_a_stack(pictures, shape)
    deck = deck_from_arrays(pictures, labels, shape, treatment.for_later_pictures(), "pictures")
    names = [f"pictures[{card}]" for card in range(len(deck))]
    return Pictures(deck.images, names, None if labels is None else deck.labels)


def _as_a_stack(pictures: Any, shape: Shape) -> Any:
    """A lone picture as a stack of one, so that its rows are not taken for pictures."""
    if isinstance(pictures, Sequence):
        return pictures
    array = np.asarray(pictures)
    if array.ndim == 3 and array.shape[2] in (3, 4) and array.shape[1] > 4:
        return array if array.shape[1:] == shape else array[None]
    if array.ndim != 2:
        return array
    rows, columns = array.shape
    if array.shape == shape or not is_picture(columns, shape):
        return array[None]
    if rows == columns:
        raise InputError(
            f"pictures of shape {array.shape} may be one picture, or {rows} flat ones. Put one "
            "picture in a list, or reshape many to cards x rows x columns."
        )
    return array
