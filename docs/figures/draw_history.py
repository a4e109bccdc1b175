"""The figure of `mark1 history`."""

from pathlib import Path

import mark1
from mark1.figures.style import save_figure


def draw(folder: Path):
    save_figure(mark1.history().figure(), folder / "history.png")
