"""The figures of docs/studies.md: a comparison, its effects, and the three worked sweeps."""

from pathlib import Path

import matplotlib as mpl

import mark1
from mark1.figures.style import save_figure


def draw(folder: Path):
    comparison = mark1.compare("saturation", seeds=5, attribute=True)
    travel = {"pots.travel_s": [0.4, 0.6, 0.8, 1.2, 1.6, 3.2, 12]}
    pace = {
        "operator.read_after_s": [0.03, 0.05, 0.08, 0.13, 0.2, 0.3],
        "lamps.illuminance_lx": [8, 30, 125, 500, 2000],
    }
    removal = {"events.0.fraction": [0, 0.25, 0.5, 0.75, 0.9], "training.trials": [2000, 4000]}
    nothing_else = {"events.1.fraction": 0, "events.2.fraction": 0}
    figures = {
        "compare": comparison.figure(),
        "effects": comparison.effects_figure(),
        "sweep-travel": mark1.sweep("e-vs-x", travel).figure(),
        "sweep-pace": mark1.sweep("dim-light", pace).figure(),
        "sweep-removal": mark1.sweep("damage", removal, overrides=nothing_else).figure(),
    }
    with mpl.rc_context({"savefig.dpi": 85}):
        for name, figure in figures.items():
            save_figure(figure, folder / f"{name}.png")
