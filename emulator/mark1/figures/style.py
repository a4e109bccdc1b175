"""The look that all figures share, and how they are saved."""

import functools
import io
import warnings
from contextlib import suppress
from os import PathLike
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.rcsetup import cycler
from matplotlib.text import Text

from mark1.files import FIGURE_SUFFIXES, check_output, written_whole

# From Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
ANALOG, IDEAL, ALERT, GOOD, WARM = "#0072B2", "#6E6E6E", "#D55E00", "#009E73", "#E69F00"
SERIES = (ANALOG, ALERT, GOOD, WARM, "#CC79A7", "#56B4E9", IDEAL, "#000000")
WEIGHT_COLOURS = "RdBu_r"

_STYLE: dict[Any, Any] = {
    "figure.constrained_layout.use": True,
    "figure.dpi": 120,
    "figure.titlesize": 12,
    "font.size": 9.5,
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # Else each drawing measures every axis, to keep the titles clear.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler("color", SERIES),
    "grid.color": "#E3E3E3",
    "legend.frameon": False,
    # Users' labels stay text, dollar signs and all.
    "text.parse_math": False,
}
# A decorator, which runs a drawing function in that style.
styled = mpl.rc_context(_STYLE)


class Sheet(Figure):
    """A figure that a notebook shows even though pyplot does not know of it."""

    def draw(self, renderer: RendererBase) -> None:
        """Draw, with a system font for each character that a text's own font lacks."""
        for text in self.findobj(Text):
            if not text.get_text().isascii():
                own = font_manager.findfont(text.get_fontproperties())
                others = (_family_with(character, own) for character in text.get_text())
                text.set_fontfamily(
                    [*dict.fromkeys([*text.get_fontfamily(), *filter(None, others)])]
                )
        super().draw(renderer)

    def _repr_png_(self) -> bytes:
        return figure_bytes(self, "png")


@functools.cache
def _family_with(character: str, own_path: str) -> str | None:
    """Another family that has the character; None if the text's own font has it, or none does."""
    own = font_manager.get_font(own_path)
    if own.get_char_index(ord(character)) or not character.isprintable():
        return None
    for path in _system_fonts():
        with suppress(OSError, RuntimeError):  # Matplotlib cannot use bitmap fonts.
            font = FT2Font(path)
            if font.get_char_index(ord(character)) and font.family_name != own.family_name:
                # Matplotlib's own list is as old as its cache.
                font_manager.fontManager.addfont(path)
                return font.family_name
    return None


@functools.cache
def _system_fonts() -> list[str]:
    """Sans-serif first. A "last resort" font has only a box for each script."""
    paths = (path for path in font_manager.findSystemFonts() if "lastresort" not in path.lower())
    return sorted(paths, key=lambda path: ("sans" not in path.lower(), path))


def figure_bytes(figure: Figure, kind: str, dpi: int | None = None) -> bytes:
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(buffer, format=kind, dpi=dpi)
    return buffer.getvalue()


def save_figure(figure: Figure, out: str | PathLike[str]) -> None:
    path = check_output(out, FIGURE_SUFFIXES)
    content = figure_bytes(figure, path.suffix.lower()[1:])
    with written_whole(path) as scratch:
        scratch.write_bytes(content)
