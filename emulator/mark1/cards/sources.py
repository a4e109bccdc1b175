"""From whatever a user names as cards to a checked training deck and test deck."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from numpy.typing import ArrayLike
from pydantic import Field

from mark1.cards.arrays import NO_LABEL, deck_from_arrays
from mark1.cards.connectedness import Connectedness
from mark1.cards.deck import MAX_LABELS, UNSTATED, Deck, Ink, Shape, Treatment, check_count
from mark1.cards.deck_files import read_deck
from mark1.cards.letters import Letters
from mark1.cards.patterns import LeftRight, Logic, Parity, Shapes
from mark1.cards.recipe import Recipe
from mark1.cards.splitting import drawn_anew, hold_out
from mark1.errors import InputError, brief, did_you_mean
from mark1.settings.shipped import user_path
from mark1.streams import stream
from mark1.validation import Schema, validated

CardSource: TypeAlias = str | PathLike[str] | Deck | tuple[ArrayLike, ArrayLike] | Mapping[str, Any]

KINDS: dict[str, type[Recipe]] = {
    "letters": Letters,
    "left-right": LeftRight,
    "shapes": Shapes,
    "logic": Logic,
    "parity": Parity,
    "connectedness": Connectedness,
}
HOLD_OUT = "hold_out_fraction"
SOURCE_KEYS = {"kind", "path", "images"}


class HoldOut(Schema):
    hold_out_fraction: float = Field(0.0, ge=0, lt=1)


class OwnPictures(Schema):
    """A table that names a file or holds arrays."""

    path: str | Path | None = None
    images: Any = None
    labels: Any = None
    ink: Ink = "auto"
    white_level: float | None = Field(None, gt=0)
    crop: bool = False


@dataclass(frozen=True)
class _Request:
    """What a deck is wanted for, and what messages call its table."""

    shape: Shape
    seed: int
    folder: Path
    origin: str
    table: str

    @property
    def name(self) -> str:
        return f"{self.origin}: {self.table}" if self.origin else self.table

    def where(self, key: str) -> str:
        return f"{self.name}.{key}"


def build_decks(
    cards: CardSource,
    test_cards: CardSource | None = None,
    *,
    shape: Shape = (20, 20),
    seed: int = 0,
    folder: Path = Path(),
    origin: str = "",
) -> tuple[Deck, Deck | None]:
    """The training deck, and the test deck if `test_cards` or `hold_out_fraction` gives one.

    Paths inside tables are relative to `folder`; `origin` names the tables' file in messages.
    `test_cards` outranks `hold_out_fraction`, and gets the treatment of the training pictures.
    """
    request = _Request(shape, seed, folder, origin, "cards")
    fraction = 0.0
    if isinstance(cards, Mapping) and HOLD_OUT in cards:
        cards = dict(cards)
        table = {HOLD_OUT: cards.pop(HOLD_OUT)}
        fraction = validated(HoldOut, table, request.where).hold_out_fraction
    training, name = _build(cards, request, None)
    if (training.labels == training.labels[0]).all():
        hint = " The label is the first column, unless a header row names another one label."
        raise InputError(
            f"{name}: every card has the label {str(training.labels[0])!r}. Training needs at "
            f"least two labels.{hint if name.lower().endswith(('.csv', '.tsv')) else ''}"
        )
    if test_cards is not None:
        test_cards = _inherited(test_cards, cards)
        return training, _build(test_cards, replace(request, table="test_cards"), training)[0]
    if fraction:
        return hold_out(training, fraction, stream(seed, "hold_out"), request.where(HOLD_OUT))
    return training, None


def build_deck(
    source: CardSource,
    *,
    shape: Shape = (20, 20),
    seed: int = 0,
    folder: Path = Path(),
    origin: str = "",
    stream_name: str = "cards",
) -> Deck:
    """One deck, which may have a single label. `stream_name` also names its table in messages."""
    return _build(source, _Request(shape, seed, folder, origin, stream_name), None)[0]


def _inherited(test_cards: CardSource, cards: CardSource) -> CardSource:
    """A test table that names no source of its own is a variation on the training table."""
    if not isinstance(test_cards, Mapping) or not isinstance(cards, Mapping):
        return test_cards
    if SOURCE_KEYS & test_cards.keys():
        return test_cards
    if test_cards.get("positions") == "every":
        cards = {key: value for key, value in cards.items() if key != "count"}
    return {**cards, **test_cards}


def _build(source: CardSource, request: _Request, training: Deck | None) -> tuple[Deck, str]:
    """The deck, and its name for messages."""
    shape, name = request.shape, request.name
    treatment = training.treatment if training else UNSTATED
    if isinstance(source, Mapping) and SOURCE_KEYS & source.keys() == {"kind"}:
        deck = _drawn(source, request, training)
    elif isinstance(source, Mapping):
        deck, name = _own_pictures(source, request, treatment)
    elif isinstance(source, str | PathLike):
        deck, name = read_deck(Path(source), shape, treatment), str(source)
    elif isinstance(source, Deck):
        deck = deck_from_arrays(source.images, source.labels, shape, UNSTATED, name)
        deck = replace(deck, treatment=source.treatment)
    elif isinstance(source, tuple | list) and len(source) == 2:
        deck = deck_from_arrays(source[0], source[1], shape, treatment, name)
    else:
        raise InputError(
            f"{name} = {brief(source)}: it should be a path, an (images, labels) pair, a Deck, "
            "or a table with a kind or a path."
        )
    labels = set(deck.labels.tolist())
    if NO_LABEL in labels:
        where = ", in an array named labels" if name.lower().endswith(".npz") else ""
        raise InputError(
            f"{name}: the cards have no labels. Add labels, one for each picture{where}."
        )
    if len(labels) > MAX_LABELS:
        raise InputError(
            f"{name}: {len(labels):,} different labels are over the limit of {MAX_LABELS}. "
            "Check that the labels name classes, not single cards."
        )
    return deck, name


def _own_pictures(
    table: Mapping[str, Any], request: _Request, treatment: Treatment
) -> tuple[Deck, str]:
    if len(SOURCE_KEYS & table.keys()) != 1:
        raise InputError(
            f"{request.name} needs exactly one of kind ({', '.join(KINDS)}), path and images. "
            f"It has: {', '.join(map(str, table)) or 'no keys'}."
        )
    own = validated(OwnPictures, table, request.where)
    treatment = replace(
        treatment, **own.model_dump(include={"ink", "white_level", "crop"} & {*table})
    )
    if own.path is None:
        deck = deck_from_arrays(own.images, own.labels, request.shape, treatment, request.name)
        return deck, request.name
    if "labels" in table:
        raise InputError(f"{request.where('labels')}: a path brings its own labels. Remove it.")
    path = user_path(str(own.path), request.folder)
    return read_deck(path, request.shape, treatment), str(path)


def _drawn(table: Mapping[str, Any], request: _Request, training: Deck | None) -> Deck:
    keys = dict(table)
    kind = str(keys.pop("kind")).strip().lower()
    if kind not in KINDS:
        raise InputError(
            f"{request.where('kind')} = {brief(kind)} is not a kind of card. "
            + did_you_mean(kind, KINDS)
        )
    recipe = validated(KINDS[kind], keys, request.where)
    check_count(recipe.count or 1, request.shape, request.where("count"))
    random = stream(request.seed, request.table)

    def draw() -> Deck:
        return recipe.draw(request.shape, random, request.folder)

    try:
        return drawn_anew(draw, training) if training and recipe.is_a_sample else draw()
    except InputError as error:
        raise InputError(request.where(str(error))) from None
