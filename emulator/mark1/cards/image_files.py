"""Decks from image files, loose or in a folder for each label."""

import io
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mark1.cards.arrays import NO_LABEL, label_texts
from mark1.cards.deck import UNSTATED, Deck, Shape, Treatment, UsualInk, check_count
from mark1.cards.fitting import Grey, fitted
from mark1.cards.paper import Look, ink_on, look, without_desk
from mark1.errors import InputError
from mark1.files import check_size

MAX_BYTES = 250_000_000
NOT_CARDS = re.compile(
    r"\.(?!.*\.(png|jpe?g)$).*|\._.*|__macosx|thumbs\.db|desktop\.ini|readme|licen[cs]e"
    r"|(readme|licen[cs]e|notes?)\.txt|.*\.(md|json|toml|ya?ml|xml|xmp|py|ipynb)",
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
    paths: list[Path] = []
    for subfolder in subfolders:
        paths += _entries(subfolder)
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
    return entries


def read_images(
    paths: Sequence[Path], labels: Sequence[str], shape: Shape, treatment: Treatment
) -> Deck:
    from mark1.cards.decoding import decoded

    check_count(len(paths), shape, str(paths[0].parent))
    for path in paths:
        check_size(path, MAX_BYTES)
    loaders = [partial(decoded, path, str(path)) for path in paths]
    images, treatment = _cards(loaders, shape, treatment)
    return Deck(images, np.array(labels, np.str_), treatment)


def picture_from_bytes(
    data: bytes,
    shape: Shape = (20, 20),
    *,
    treatment: Treatment = UNSTATED,
    name: str = "the picture",
) -> NDArray[np.uint8]:
    """The card for an uploaded image file. Pass the training deck's `treatment`."""
    from mark1.cards.decoding import decoded

    if len(data) > MAX_BYTES:
        raise InputError(f"{name}: over the limit of {MAX_BYTES / 1e6:.0f} MB. Scale it down.")
    cards, _ = _cards([lambda: decoded(io.BytesIO(data), name)], shape, treatment)
    return cards.reshape(shape)


def _cards(
    loaders: Sequence[Callable[[], Grey]], shape: Shape, treatment: Treatment
) -> tuple[NDArray[np.uint8], Treatment]:
    """Bright figures on black. Pictures are loaded one at a time, as photographs are large."""

    def card(picture: Grey, dark: bool) -> NDArray[np.uint8]:
        if dark:
            picture = 1 - picture if picture.shape == shape else ink_on(picture)
        return fitted(picture[None], shape, treatment.crop).reshape(shape)

    ink = treatment.ink
    if ink == "auto" and treatment.usual_ink == "unturned":
        ink = "light"

    def load(index: int) -> Grey:
        picture = loaders[index]()
        return picture if ink == "light" else without_desk(picture)

    cards = np.empty((len(loaders), *shape), np.uint8)
    if ink != "auto":
        for index in range(len(cards)):
            cards[index] = card(load(index), ink == "dark")
        return cards, treatment

    looks: list[Look] = []
    exact: dict[int, Grey] = {}
    for index in range(len(cards)):
        picture = load(index)
        looks.append(look(picture))
        if picture.shape == shape:
            exact[index] = picture
        elif looks[index].sure:
            cards[index] = card(picture, looks[index].paper > 0)

    usual = treatment.usual_ink
    if usual == "auto":
        usual = _usual_ink(looks, [looks[index] for index in exact])
    doubtful_are_dark = _vote(looks, usual, len(exact) == len(looks))
    for index, seen in enumerate(looks):
        if index in exact:
            dark = usual != "mixed" and (seen.paper > 0 if seen.sure else doubtful_are_dark)
            cards[index] = card(exact[index], dark)
        elif not seen.sure:
            cards[index] = card(load(index), doubtful_are_dark)
    return cards, replace(treatment, usual_ink=usual)


def _usual_ink(looks: list[Look], exact: list[Look]) -> UsualInk:
    """Retina-sized pictures are turned over only if they are plainly ink on paper, as a deck."""
    on_paper = sum(seen.paper > 0.35 for seen in exact)
    on_black = any(seen.sure and seen.paper < 0 for seen in exact)
    if on_paper and (on_black or on_paper < 0.75 * len(exact)):
        return "mixed"
    return "dark" if _vote(looks, "auto", len(exact) == len(looks)) else "light"


def _vote(looks: list[Look], usual: UsualInk, all_exact: bool) -> bool:
    """Whether the pictures that do not speak for themselves are dark ink on paper."""
    if sure := sum(np.sign(seen.paper) for seen in looks if seen.sure):
        return bool(sure > 0)
    paper = float(np.mean([seen.paper for seen in looks]))
    if usual in ("dark", "light") and abs(paper) < 0.6:
        return usual == "dark"
    return paper > (0.35 if all_exact else 0)
