"""The order in which cards are offered to a visitor."""

import functools

import numpy as np

from mark1.cards import Deck
from mark1.streams import stream

MOST_CARDS = 2000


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
