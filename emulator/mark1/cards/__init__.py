"""Cards: drawn from a recipe or read from users' files, and brought to the retina's size."""

from mark1.cards.deck import Deck, Treatment, sorted_labels
from mark1.cards.deck_files import write_deck
from mark1.cards.sources import CardSource, build_deck, build_decks

__all__ = [
    "CardSource",
    "Deck",
    "Treatment",
    "build_deck",
    "build_decks",
    "sorted_labels",
    "write_deck",
]
