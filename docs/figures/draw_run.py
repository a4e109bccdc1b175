"""The figure of the README's run."""

from pathlib import Path

import mark1
from mark1.figures.style import save_figure


def draw(folder: Path):
    save_figure(mark1.run("e-vs-x").figure(), folder / "run.png")
