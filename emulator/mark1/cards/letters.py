"""Block letters from a real font."""

import unicodedata
from itertools import product
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.random import RandomState
from pydantic import Field

from mark1.cards.arrays import label_texts
from mark1.cards.deck import Deck, Shape, check_count
from mark1.cards.recipe import Figure, Recipe, blank_deck, check_fit, corners, scatter, stamp
from mark1.errors import InputError, did_you_mean

DEFAULT_FONT = "DejaVuSans-Bold"
VARIED_CARDS_PER_FORM = 50
MAX_FORMS = 4096


class Form(NamedTuple):
    """One character in one font, and the label that it stands for."""

    label: str
    character: str
    font: Path


class Letters(Recipe):
    letters: str | dict[str, str] = "EX"
    font: str | list[str] | dict[str, str | list[str]] = DEFAULT_FONT
    height_cells: int = Field(14, ge=3)
    max_width_cells: int | None = Field(None, ge=1)
    edges: Literal["hard", "grey"] = "hard"
    positions: Literal["centred", "every", "random"] = "centred"
    shift_cells: int | None = Field(None, ge=0)
    height_spread_cells: int = Field(0, ge=0)
    rotation_deg: float = Field(0.0, ge=0, le=180)

    @property
    def is_a_sample(self) -> bool:
        return self.positions != "every"

    def figures(self, shape: Shape, random: RandomState, folder: Path) -> Deck:
        spread = self.height_spread_cells
        check_fit("height_cells", self.height_cells, shape[0], shape)
        most_spread = min(shape[0] - self.height_cells, self.height_cells - 3)
        check_fit("height_spread_cells", spread, most_spread, shape)
        forms = self._forms(folder)
        if self.positions == "every":
            return self._at_every_position(forms, shape, random)

        shift = self.shift_cells if self.positions == "random" else self.shift_cells or 0
        varied = shift != 0 or spread or self.rotation_deg or self.noise_fraction
        varied = varied or self.brightness_range[0] < self.brightness_range[1]
        count = self.count or len(forms) * (VARIED_CARDS_PER_FORM if varied else 1)
        if count < len(forms):
            raise InputError(f"count = {count}: it should be at least {len(forms)}, one a form.")
        deck = blank_deck([form.label for form in forms], count, shape)
        for index, card in enumerate(deck.images):
            figure = self._glyph(forms[index % len(forms)], shape, random)
            scatter(card, figure, shift, random)
        return deck

    def _at_every_position(self, forms: list[Form], shape: Shape, random: RandomState) -> Deck:
        if self.count:
            raise InputError(
                f'count = {self.count}: positions = "every" makes one card for each position. '
                'Remove count, or use positions = "random".'
            )
        places: list[tuple[Form, int, int]] = []
        for form in forms:
            size = self._glyph(form, shape).shape
            tops, lefts = (corners(size[axis], shape[axis], self.shift_cells) for axis in (0, 1))
            check_count(len(places) + len(tops) * len(lefts), shape, "positions")
            places += product([form], tops, lefts)
        deck = blank_deck([form.label for form, _, _ in places], len(places), shape)
        for card, (form, top, left) in zip(deck.images, places, strict=True):
            figure = self._glyph(form, shape, random)
            # A taller or tilted letter moves in as far as it must to stay whole.
            rows, columns = figure.shape
            stamp(card, figure, min(top, shape[0] - rows), min(left, shape[1] - columns))
        return deck

    def _glyph(self, form: Form, shape: Shape, random: RandomState | None = None) -> Figure:
        """With `random`, its height and tilt vary."""
        from mark1.cards.fonts import glyph

        height, degrees = self.height_cells, 0
        if random:
            height += random.randint(-self.height_spread_cells, self.height_spread_cells + 1)
            degrees = round(random.uniform(-self.rotation_deg, self.rotation_deg))
        room = shape[0], min(shape[1], self.max_width_cells or shape[1])
        return glyph(form.font, form.character, height, degrees, room, self.edges == "hard")

    def _forms(self, folder: Path) -> list[Form]:
        from mark1.cards.fonts import font_path

        groups = self.letters
        if isinstance(groups, str):
            groups = {character: character for character in _characters(groups)}
        fonts = self.font if isinstance(self.font, dict) else dict.fromkeys(groups, self.font)
        for label in sorted(fonts.keys() - groups.keys()):
            raise InputError(f"font.{label} is not a label. {did_you_mean(label, groups)}")
        if not groups:
            raise InputError('letters is empty. Name some, such as "EX".')

        forms: list[Form] = []
        labels = label_texts(np.array(list(groups)), "letters")
        for label, (key, text) in zip(labels, groups.items(), strict=True):
            names = fonts.get(key, DEFAULT_FONT)
            names = [names] if isinstance(names, str) else names
            characters = _characters(text)
            if not characters or not names:
                raise InputError(f"letters: the label {key!r} needs a character and a font.")
            if len(forms) + len(characters) * len(names) > MAX_FORMS:
                raise InputError(f"letters: over the limit of {MAX_FORMS:,} forms. Use fewer.")
            paths = [font_path(name, folder) for name in names]
            forms += [Form(str(label), *form) for form in product(characters, paths)]
        return forms


def _characters(text: str) -> list[str]:
    """The distinct letters as a reader sees them: each with its accents and vowel signs."""
    import regex

    found = regex.findall(r"\X", "".join(unicodedata.normalize("NFC", text).split()))
    letters, commas = found[::2], found[1::2]
    is_a_list = len(letters) > 1 and {*commas} == {","} and all(c[0].isalnum() for c in letters)
    return list(dict.fromkeys(letters if is_a_list else found))
