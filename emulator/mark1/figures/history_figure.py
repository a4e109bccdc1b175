"""The record beside the three machines: medians, with a line from the worst seed to the best."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from mark1.figures.style import ALERT, ANALOG, IDEAL, Sheet, styled
from mark1.phrases import counted
from mark1.studies.history import NEAR, Rerun, by_model
from mark1.studies.history_record import TYPEFACES_RECORD
from mark1.studies.table import Table

MARKS = (IDEAL, "s"), (ANALOG, "o"), (ALERT, "^")
MODEL_SPACING = 0.25


@styled
def history_figure(rerun: Rerun) -> Figure:
    figure = Sheet(figsize=(11.5, 7.4))
    figure.suptitle(
        f"The Mark I's record, rerun: median and range of {counted(rerun.seeds, 'seed')}"
    )
    experiments, typefaces = figure.subplots(1, 2, width_ratios=(1.15, 1))
    _scores(experiments, rerun.table, "The experiments")
    scores = by_model(rerun.table)[0]["record_accuracy"]
    ends = (np.arange(len(scores)) + side for side in (-0.48, 0.48))
    experiments.vlines(scores, *ends, color="black", linewidth=2, zorder=1, label="on record")

    _scores(typefaces, rerun.conditions, "Two typefaces: what brings 85%")
    typefaces.axvline(TYPEFACES_RECORD, color="black", linewidth=2, zorder=1)
    near = TYPEFACES_RECORD - NEAR, TYPEFACES_RECORD + NEAR
    typefaces.axvspan(*near, color="black", alpha=0.07, linewidth=0)
    figure.legend(*experiments.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def _scores(axes: Axes, table: Table, title: str) -> None:
    for index, (rows, (colour, marker)) in enumerate(zip(by_model(table), MARKS, strict=True)):
        places, model = np.arange(len(rows)) + (index - 1) * MODEL_SPACING, rows[0]["model"]
        ranges = rows["lowest_accuracy"], rows["highest_accuracy"]
        axes.hlines(places, *ranges, color=colour, linewidth=1.2, alpha=0.6)
        axes.plot(rows["accuracy"], places, marker, color=colour, markersize=4.5, label=model)
    for place in range(0, len(rows), 2):
        axes.axhspan(place - 0.5, place + 0.5, color="#F4F4F4", zorder=0, linewidth=0)
    axes.set_yticks(range(len(rows)), rows["experiment"].tolist())
    axes.tick_params(axis="y", length=0)
    axes.set(title=title, xlabel="Cards right, motors off")
    axes.set(xlim=(0, 1.03), ylim=(len(rows) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="x")
