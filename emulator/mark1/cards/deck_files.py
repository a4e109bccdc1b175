"""Which reader or writer a path needs."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mark1.cards.arrays import NO_LABEL
from mark1.cards.deck import UNSTATED, Deck, Shape, Treatment, check_count
from mark1.cards.grids import grids_text, read_grids
from mark1.cards.image_files import list_folder, read_images
from mark1.cards.npz import read_npz, write_npz
from mark1.cards.pixel_table import read_pixel_table
from mark1.errors import InputError
from mark1.files import written_whole

READERS = {".npz": read_npz, ".csv": read_pixel_table, ".tsv": read_pixel_table, ".txt": read_grids}


class Pictures(NamedTuple):
    """`names` says where each picture came from; `labels` is None unless all have one."""

    images: NDArray[np.uint8]
    names: list[str]
    labels: NDArray[np.str_] | None


def read_deck(path: Path, shape: Shape, treatment: Treatment) -> Deck:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder. Check the name.")
    if path.is_dir():
        paths, labels = list_folder(path)
        if NO_LABEL in labels:
            raise InputError(
                f"{path}: the pictures have no labels. Put them in a folder for each label, "
                f"such as {path / 'E'} and {path / 'X'}."
            )
        return read_images(paths, labels, shape, treatment)
    if not _is_deck_file(path):
        raise InputError(
            f"{path}: not a deck. Name a folder of images by label, or a file that ends in "
            f"{', '.join(READERS)}."
        )
    return READERS[path.suffix.lower()](path, shape, treatment)


def read_pictures(
    paths: Iterable[str | Path], *, shape: Shape = (20, 20), treatment: Treatment = UNSTATED
) -> Pictures:
    """Pictures to classify, from image files, folders (flat or by label) and deck files.

    Pass the training deck's `treatment`. A card in a deck file is named FILE[N], from 0.
    """
    if treatment.usual_ink == "auto":
        treatment = replace(treatment, usual_ink="light")
    files: list[tuple[Path, str]] = []
    for path in map(Path, paths):
        files += zip(*list_folder(path), strict=True) if path.is_dir() else [(path, NO_LABEL)]
    decks: list[Deck] = []
    names: list[str] = []
    for are_decks, group in groupby(files, key=lambda file: _is_deck_file(file[0])):
        run, run_labels = zip(*group, strict=True)
        if not are_decks:
            decks.append(read_images(run, run_labels, shape, treatment))
            names += map(str, run)
            continue
        for path in run:
            decks.append(read_deck(path, shape, treatment))
            names += (f"{path}[{card}]" for card in range(len(decks[-1])))
            check_count(len(names), shape, str(path))
    check_count(len(names), shape, "pictures")
    labels = np.concatenate([deck.labels for deck in decks])
    images = np.concatenate([deck.images for deck in decks])
    return Pictures(images, names, None if (labels == NO_LABEL).any() else labels)


def write_deck(deck: Deck, path: str | Path) -> None:
    """Write .npz, which keeps greys and the deck's treatment, or .txt grids."""
    path = Path(path)
    if path.suffix.lower() not in (".npz", ".txt"):
        raise InputError(f"{path}: a deck is written as .npz or .txt. Change the ending.")
    try:
        with written_whole(path) as scratch:
            if path.suffix.lower() == ".npz":
                write_npz(deck, scratch)
            else:
                scratch.write_text(grids_text(deck, str(path)), encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}).") from None


def _is_deck_file(path: Path) -> bool:
    return path.suffix.lower() in READERS
