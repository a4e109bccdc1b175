"""Keeping the pictures of a test deck apart from those of the training deck."""

from collections.abc import Callable

import numpy as np
from numpy.random import RandomState
from numpy.typing import NDArray

from mark1.cards.deck import Deck
from mark1.errors import InputError

REDRAWS = 8


def hold_out(deck: Deck, fraction: float, random: RandomState, place: str) -> tuple[Deck, Deck]:
    """Training and test decks. Each label gives up `fraction` of its distinct pictures.

    Copies of a picture stay together, whatever their labels, and each label keeps a picture.
    """
    numbers: dict[bytes, int] = {}
    picture = np.array([numbers.setdefault(card.tobytes(), len(numbers)) for card in deck.images])
    names, label = np.unique(deck.labels, return_inverse=True)
    owned = [random.permutation(np.unique(picture[label == code])) for code in range(len(names))]
    held = np.zeros(len(numbers), bool)
    decided = np.zeros(len(numbers), bool)
    decided[[own[0] for own in owned]] = True
    for name, own in zip(names, owned, strict=True):
        wanted = max(1, round(fraction * len(own))) - held[own].sum()
        held[own[~decided[own]][: max(0, wanted)]] = True
        decided[own] = True
        if not held[own].any():
            raise InputError(
                f"{place} = {fraction}: the label {str(name)!r} has too few different pictures "
                "to hold one out. Add pictures, or remove the key."
            )
    return deck.take(~held[picture]), deck.take(held[picture])


def drawn_anew(draw: Callable[[], Deck], training: Deck) -> Deck:
    """A drawn deck in which each card seen in training gives way to a new one of its label.

    A label keeps such cards only if further draws show no new picture of it.
    """
    known = {card.tobytes() for card in training.images}

    def is_new(deck: Deck) -> NDArray[np.bool_]:
        return np.array([card.tobytes() not in known for card in deck.images])

    deck = draw()
    new = is_new(deck)
    for _ in range(REDRAWS):
        if new.all():
            return deck
        spare = draw()
        spare = spare.take(is_new(spare))
        for label in np.unique(deck.labels[~new]):
            offered = spare.images[spare.labels == label]
            places = np.flatnonzero(~new & (deck.labels == label))[: len(offered)]
            deck.images[places] = offered[: len(places)]
            new[places] = True
    for label in np.unique(deck.labels[~new]):
        found = deck.images[new & (deck.labels == label)]
        places = np.flatnonzero(~new & (deck.labels == label))
        if len(found):
            deck.images[places] = found[np.arange(len(places)) % len(found)]
    return deck
