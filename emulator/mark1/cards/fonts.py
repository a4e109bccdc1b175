"""A font's characters, drawn on the cell grid."""

import re
from contextlib import suppress
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from mark1.cards.deck import Shape
from mark1.cards.recipe import Figure
from mark1.cards.resampling import as_bytes, onto_cells
from mark1.errors import InputError, brief, did_you_mean
from mark1.settings.shipped import user_path

EM_PIXELS = 256
CELL_PIXELS = 8
NOT_A_CHARACTER = "\U0010ffff"  # No font maps it, so it draws the font's missing-glyph box.
JOINERS = re.compile("[\u200c\u200d\ufe00-\ufe0f]")  # These shape a letter, and draw nothing.


@cache
def shipped_fonts() -> dict[str, Path]:
    """The faces that come with Matplotlib, found without the cost of importing it."""
    package = find_spec("matplotlib")
    assert package is not None
    assert package.origin is not None
    folder = Path(package.origin).parent / "mpl-data" / "fonts" / "ttf"
    return {path.stem: path for path in sorted(folder.glob("*.ttf"))}


def font_path(font: str, folder: Path) -> Path:
    path = user_path(font, folder)
    if path.is_file():
        return path.resolve()
    for name, shipped in shipped_fonts().items():
        if _plain(name) == _plain(font):
            return shipped
    raise InputError(
        f"font = {brief(font)}: neither a file nor a shipped face. "
        + did_you_mean(font, shipped_fonts())
    )


def _plain(name: str) -> str:
    return name.lower().removesuffix(".ttf").replace(" ", "").replace("-", "")


@lru_cache(maxsize=20_000)
def glyph(
    font: Path, character: str, height_cells: int, degrees: int, room: Shape, hard: bool
) -> Figure:
    """The character, with capitals `height_cells` high; squeezed if it exceeds `room`."""
    ink, capital_pixels = _outline(font, character)
    # Round capitals overshoot the flat ones, and Q has a tail: all get the same block.
    scale = height_cells / max(capital_pixels, ink.height)
    if degrees:
        ink = ink.rotate(degrees, Image.Resampling.BILINEAR, expand=True)
        ink = ink.crop(ink.getbbox())
    rows = min(room[0], max(1, round(ink.height * scale)))
    columns = min(room[1], max(1, round(ink.width * scale)))
    fine = ink.resize((columns * CELL_PIXELS, rows * CELL_PIXELS), Image.Resampling.BOX)
    cover = onto_cells(np.asarray(fine, np.float32)[None] / 255, (rows, columns))[0]
    return as_bytes((cover >= 0.5).astype(np.float32) if hard else cover)


@lru_cache(maxsize=1024)
def _outline(font: Path, character: str) -> tuple[Image.Image, int]:
    """The character drawn large and cropped to its ink, and the height of the font's capitals."""
    # Only Raqm joins a letter and its signs; a lone character is the same with or without it.
    face = _face(font, ImageFont.Layout.BASIC if len(character) == 1 else None)
    try:
        ink, missing, capital = (_drawn(face, text) for text in (character, NOT_A_CHARACTER, "H"))
        plain = _face(font, ImageFont.Layout.BASIC)
        signs = [sign for sign in character if not JOINERS.fullmatch(sign)]
        lacks_one = any(_drawn(plain, sign) == missing for sign in signs)
    except (OSError, ValueError):
        raise InputError(f"font: {font} is damaged. Choose another.") from None
    if lacks_one or not ink.getbbox():
        codes = " ".join(f"U+{ord(sign):04X}" for sign in character)
        raise InputError(
            f"letters: {font.name} has no glyph for {character!r} ({codes}). "
            "Choose a font that has one."
        )
    return ink, capital.height


@lru_cache(maxsize=16)
def _face(font: Path, layout: ImageFont.Layout | None) -> ImageFont.FreeTypeFont:
    """The font at `EM_PIXELS`, or a bitmap font at the largest size that it has."""
    for pixels in range(EM_PIXELS, 0, -1):
        with suppress(OSError, ValueError):
            return ImageFont.FreeTypeFont(font, pixels, layout_engine=layout)
    raise InputError(f"font: {font} is damaged, or not a TrueType, OpenType, BDF or PCF font.")


def _drawn(face: ImageFont.FreeTypeFont, text: str) -> Image.Image:
    page = Image.new("L", (4 * EM_PIXELS, 3 * EM_PIXELS))
    ImageDraw.Draw(page).text((2 * EM_PIXELS, 2 * EM_PIXELS), text, 255, face, anchor="ms")
    return page.crop(page.getbbox() or (0, 0, 1, 1))
