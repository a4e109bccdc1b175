"""A run's decks: the first pair, and one for each `change_deck` event."""

from collections.abc import Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from mark1.cards import CardSource, Treatment, build_decks
from mark1.cards.deck import MAX_DECK_CELLS
from mark1.cards.sources import as_table
from mark1.errors import InputError
from mark1.settings import Scenario
from mark1.store.setup import Decks

MAX_RUN_CELLS = 2 * MAX_DECK_CELLS  # the largest training deck and the largest test deck


def run_decks(
    scenario: Scenario,
    cards: CardSource | None,
    test_cards: CardSource | None,
    changes: Mapping[str, Any],
    seed: int,
    treatment: Treatment | None,
) -> tuple[Decks, ...]:
    """`changes` are the overrides by dotted key; `treatment` is that of an earlier run's deck."""
    if cards is not None and test_cards is None:
        test_cards = _keys_of("test_cards", changes) or None
    cards = _with_keys(cards, "cards", changes)
    test_cards = _with_keys(test_cards, "test_cards", changes)
    if cards is None:  # A scenario's test deck belongs to its own training deck.
        cards = scenario.header.cards
        test_cards = scenario.header.test_cards if test_cards is None else test_cards
    if cards is None:
        lead = "There are" if scenario.origin == "--set" else f"{scenario.origin}:"
        raise InputError(
            f"{lead} no cards. Name a scenario with a [cards] table, or give --cards PATH."
        )
    sources: list[tuple[Any, Any, str]] = [(cards, test_cards, scenario.origin)]
    sources += [
        (event.cards, event.test_cards, f"{scenario.origin}: events.{index}")
        for index, event in enumerate(scenario.events)
        if event.action == "change_deck"
    ]
    build = partial(build_decks, shape=scenario.settings.shape, seed=seed, folder=scenario.folder)
    decks: list[Decks] = []
    cells = 0
    for training, test, origin in sources:
        pair = build(training, test, origin=origin, treatment=treatment)
        cells += sum(deck.images.size for deck in pair if deck)
        if cells > MAX_RUN_CELLS:
            raise InputError(
                f"{origin}: the run's decks together are over the limit of {MAX_RUN_CELLS:,} "
                "cells. Use smaller decks, or fewer change_deck events."
            )
        decks.append(Decks(*pair))
        treatment = decks[0].training.treatment  # Later decks get the first's.
    return tuple(decks)


def _keys_of(deck: str, changes: Mapping[str, Any]) -> dict[str, Any]:
    keys = (key for key in changes if key.startswith(f"{deck}."))
    return {key.partition(".")[2]: changes[key] for key in keys}


def _with_keys(
    source: CardSource | None, deck: str, changes: Mapping[str, Any]
) -> CardSource | None:
    """Cards given in place of a scenario's, with overrides such as `cards.ink` applied to them."""
    keys = _keys_of(deck, changes)
    if source is None or not keys:
        return source
    if isinstance(source, str | PathLike):
        source = Path(source).absolute()  # A table's path is relative to the scenario.
    return {**as_table(source, deck), **keys}
