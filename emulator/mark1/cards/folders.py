"""Decks from a file for each picture, loose or in a folder for each label."""

import io
import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress, groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mark1.cards.arrays import in_batches, label_texts
from mark1.cards.deck import NO_LABEL, UNSTATED, Deck, Shape, Treatment, check_count
from mark1.cards.grids import read_grids
from mark1.cards.treatment import treated
from mark1.errors import InputError
from mark1.files import check_size

MAX_BYTES = 250_000_000
KEPT_BYTES = 50_000_000  # of decoded pictures; the rest are decoded again to make their cards
IMAGE = re.compile(r".*\.(png|jpe?g|jfif|bmp|gif|tiff?|webp|p[bgpn]m|hei[cf]|avif)", re.IGNORECASE)
NOT_CARDS = re.compile(
    r"\.(?!.*\.(png|jpe?g)$).*|\._.*|__macosx|@eadir|icon\r|readme|licen[cs]e|.*zone\.identifier"
    r"|(readme|licen[cs]e|notes?)\.txt"
    r"|.*\.(md|json|toml|ya?ml|xml|xmp|py|ipynb|aae|thm|pp3|dop|db|ini|lnk|url|log|html?)",
    re.IGNORECASE,
)


def list_folder(folder: Path) -> tuple[list[Path], list[str]]:
    """The folder's pictures and their labels; NO_LABEL for all if it has no subfolders."""
    entries = _entries(folder)
    subfolders = [entry for entry in entries if entry.is_dir()]
    if not subfolders:
        return entries, [NO_LABEL] * len(entries)
    for loose in entries:
        if not loose.is_dir() and loose.suffix.lower() not in (".txt", ".csv"):
            raise InputError(f"{loose}: it has no label. Move it into its label's folder, or out.")
    paths = [path for subfolder in subfolders for path in _entries(subfolder)]
    for nested in filter(Path.is_dir, paths):
        raise InputError(
            f"{nested}: a folder inside a label's folder. Name the folder that holds one folder "
            "for each label, with the pictures directly inside those."
        )
    return paths, label_texts([path.parent.name for path in paths], str(folder)).tolist()


def _entries(folder: Path) -> list[Path]:
    try:
        entries = sorted(path for path in folder.iterdir() if not NOT_CARDS.fullmatch(path.name))
    except OSError as error:
        raise InputError(f"{folder}: cannot be read ({error.strerror}).") from None
    if not entries:
        raise InputError(f"{folder}: the folder has no pictures. Add some, or remove it.")
    # What shares an image's name is its side file: a caption, a raw original, a phone's clip.
    images = {path for path in entries if IMAGE.fullmatch(path.name)}
    taken = {name for path in images for name in (path.stem, path.name)}
    return [path for path in entries if path in images or path.stem not in taken or path.is_dir()]


def read_files(
    paths: Sequence[Path], labels: Sequence[str], shape: Shape, treatment: Treatment
) -> Deck:
    """A card from each file, which is an image or, if it ends in .txt, a grid."""
    check_count(len(paths), shape, str(paths[0].parent))
    names = np.array(labels, np.str_)
    cards, turned = np.empty((len(paths), *shape), np.uint8), np.zeros(len(paths), bool)
    is_grid = np.array([path.suffix.lower() == ".txt" for path in paths])
    for at in np.flatnonzero(is_grid).tolist():
        grids = read_grids(paths[at], shape, treatment)
        if len(grids) > 1:
            raise InputError(f"{paths[at]}: several grids. In a label's folder, a file holds one.")
        cards[at] = grids.images[0]
    if not is_grid.all():
        deck = _read_images([*compress(paths, ~is_grid)], shape, treatment)
        cards[~is_grid], turned[~is_grid], treatment = deck.images, deck.turned, deck.treatment
    return Deck(cards, names, treatment, turned=turned)


def _read_images(paths: Sequence[Path], shape: Shape, treatment: Treatment) -> Deck:
    from mark1.cards.image_files import decoded

    for path in paths:
        check_size(path, MAX_BYTES)
    kept: list[NDArray[Any]] = []
    room = KEPT_BYTES
    while room > 0 and len(kept) < len(paths):
        kept.append(decoded(path := paths[len(kept)], str(path)))
        room -= kept[-1].nbytes
    batches: list[Callable[[], NDArray[Any]]] = []
    # Like pictures are treated together, which is several times as fast.
    for _, group in groupby(kept, lambda picture: (picture.shape, picture.dtype)):
        like = list(group)
        batches += [
            partial(np.array, like[part]) for part in in_batches(len(like), like[0].size, shape)
        ]
    batches += [
        partial(lambda path: decoded(path, str(path))[None], path) for path in paths[len(kept) :]
    ]
    return treated(batches, np.full(len(paths), NO_LABEL), shape, treatment)


def picture_from_bytes(
    data: bytes,
    shape: Shape = (20, 20),
    *,
    treatment: Treatment = UNSTATED,
    name: str = "the picture",
) -> NDArray[np.uint8]:
    """The card for an uploaded image file. Pass the training deck's `treatment`."""
    from mark1.cards.image_files import decoded

    if len(data) > MAX_BYTES:
        raise InputError(f"{name}: over the limit of {MAX_BYTES / 1e6:.0f} MB. Scale it down.")
    picture = decoded(io.BytesIO(data), name)[None]
    deck = treated([lambda: picture], np.full(1, NO_LABEL), shape, treatment.for_later_pictures())
    return deck.images.reshape(shape)
