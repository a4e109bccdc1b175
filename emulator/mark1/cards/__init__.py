"""Cards: drawn from a recipe or read from users' files, and brought to the retina's size."""

from mark1.cards.deck import Deck, Treatment, sorted_labels
from mark1.cards.deck_files import read_pictures, write_deck
from mark1.cards.folders import picture_from_bytes
from mark1.cards.sources import CardSource, build_deck, build_decks

__all__ = [
    "CardSource",
    "Deck",
    "Treatment",
    "build_deck",
    "build_decks",
    "picture_from_bytes",
    "read_pictures",
    "sorted_labels",
    "write_deck",
]
