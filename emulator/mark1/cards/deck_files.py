"""Which reader or writer a deck's file needs."""

from pathlib import Path

from mark1.cards.deck import Deck, Shape, Treatment
from mark1.cards.npz import read_npz, write_npz
from mark1.files import written_whole


def read_deck(path: Path, shape: Shape, treatment: Treatment) -> Deck:
    return read_npz(path, shape, treatment)


def write_deck(deck: Deck, path: str | Path) -> None:
    with written_whole(Path(path)) as scratch:
        write_npz(deck, scratch)
