"""Cards, and the order in which they are offered to a visitor."""

import functools
from typing import NamedTuple

import numpy as np

from mark1.arrays import Picture
from mark1.cards import Deck
from mark1.streams import stream

MOST_CARDS = 2000


class Card(NamedTuple):
    """A drawing or a dropped picture has no `label`: it takes that of the last key held for it."""

    picture: Picture
    label: str | None = None
    is_drawn: bool = False

    @classmethod
    def of(cls, deck: Deck, number: int) -> "Card":
        return cls(deck.images[number], str(deck.labels[number]))


@functools.lru_cache(maxsize=2)
def dealing_order(deck: Deck) -> list[int]:
    """Different cards, shuffled, with the labels in turn: a run of one label teaches little."""
    shuffled = stream(0, "dealing").permutation(len(deck))[:MOST_CARDS].tolist()
    distinct = {(deck.images[n].tobytes(), deck.labels[n]): n for n in shuffled}
    numbers = np.array(list(distinct.values()), np.intp)
    labels, turn = deck.labels[numbers], np.zeros(len(numbers))
    for label in np.unique(labels):
        # A rare label's cards are spread through the whole pass.
        turn[labels == label] = np.linspace(0, 1, np.count_nonzero(labels == label), endpoint=False)
    return list(numbers[np.lexsort((labels, turn))].tolist())
