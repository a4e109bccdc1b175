"""The record beside the three machines: medians, with a line from the worst seed to the best."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from mark1.figures.style import ALERT, ANALOG, IDEAL, Sheet, styled
from mark1.phrases import counted
from mark1.studies.history import MODELS, NEAR, Rerun, grouped
from mark1.studies.history_record import TYPEFACES_RECORD
from mark1.studies.table import Table

MARKS = dict(zip(MODELS, ((IDEAL, "s"), (ANALOG, "o"), (ALERT, "^")), strict=True))
MODEL_SPACING = 0.25


@styled
def history_figure(rerun: Rerun) -> Figure:
    figure = Sheet(figsize=(11.5, 7.4))
    figure.suptitle(
        f"The Mark I's record, rerun: median and range of {counted(rerun.seeds, 'seed')}"
    )
    experiments, typefaces = figure.subplots(1, 2, width_ratios=(1.15, 1))
    _scores(experiments, rerun.table, "The experiments")
    recorded = [
        (by_model["mark1"]["record_accuracy"], place)
        for place, by_model in enumerate(grouped(rerun.table).values())
        if by_model["mark1"]["record_accuracy"] is not None
    ]
    scores, places = zip(*recorded, strict=True)
    ends = [[place + side for place in places] for side in (-0.48, 0.48)]
    experiments.vlines(scores, *ends, color="black", linewidth=2, zorder=1, label="on record")

    _scores(typefaces, rerun.conditions, "Two typefaces: what brings 85%")
    typefaces.axvline(TYPEFACES_RECORD, color="black", linewidth=2, zorder=1)
    near = TYPEFACES_RECORD - NEAR, TYPEFACES_RECORD + NEAR
    typefaces.axvspan(*near, color="black", alpha=0.07, linewidth=0)
    figure.legend(*experiments.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def _scores(axes: Axes, table: Table, title: str) -> None:
    groups = grouped(table)
    for index, (model, (colour, marker)) in enumerate(MARKS.items()):
        rows = Table(by_model[model] for by_model in groups.values())
        places = [place + (index - 1) * MODEL_SPACING for place in range(len(rows))]
        ranges = rows["lowest_accuracy"], rows["highest_accuracy"]
        axes.hlines(places, *ranges, color=colour, linewidth=1.2, alpha=0.6)
        axes.plot(rows["accuracy"], places, marker, color=colour, markersize=4.5, label=model)
    for place in range(0, len(groups), 2):
        axes.axhspan(place - 0.5, place + 0.5, color="#F4F4F4", zorder=0, linewidth=0)
    axes.set_yticks(range(len(groups)), list(groups))
    axes.tick_params(axis="y", length=0)
    axes.set(title=title, xlabel="Cards right, motors off")
    axes.set(xlim=(0, 1.03), ylim=(len(groups) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="x")
