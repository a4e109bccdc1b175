"""A user's pulse trains, with the fitted law and what is left over."""

import math

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from mark1.datasheets.part_card import value_lines
from mark1.datasheets.weight_fit import WeightFit
from mark1.figures.fit_figure import MOST_DOTS
from mark1.figures.style import ALERT, ANALOG, GOOD, IDEAL, Sheet, styled

MOST_TRAINS = 8


@styled
def weight_fit_figure(fit: WeightFit) -> Figure:
    """The first few trains, one after another."""
    figure = Sheet(figsize=(8, 6))
    figure.suptitle(
        "\n".join(value_lines(fit.values, fit.errors)), size=9.5, family="monospace", ma="left"
    )
    above, below = figure.subplots(2, sharex=True, height_ratios=(3, 1))
    span, start = np.ptp(np.concatenate([train.values for train in fit.trains])), 0.0
    trains = fit.trains[:MOST_TRAINS]
    count = sum(len(train.values) for train in trains)
    every, size = math.ceil(count / MOST_DOTS), 4.5 if count < 100 else 2
    for train, fitted, (pulses, law) in zip(trains, fit.fitted, fit.courses, strict=False):
        x = start + np.cumsum(np.abs(train.pulses))
        is_down = np.append(train.pulses[1], train.pulses[1:]) < 0
        for label, colour, rows in (("up", ANALOG, ~is_down), ("down", GOOD, is_down)):
            shown, misfit = np.flatnonzero(rows)[::every], 100 * (train.values - fitted) / span
            above.plot(x[shown], train.values[shown], "o", color=colour, ms=size, label=label)
            below.plot(x[shown], misfit[shown], "o", color=colour, ms=0.7 * size)
        above.plot(start + pulses, law, color=ALERT, label="fitted")
        start = x[-1]
    for bound in fit.bounds:
        above.axhline(bound, color=IDEAL, linestyle="--", linewidth=0.8, label="bounds")
    lines = {line.get_label(): line for line in above.get_lines()}
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=4)
    verdict = "; a poor fit" * fit.is_poor
    first = f" (the first {len(trains)} of {len(fit.trains)} trains)" * (
        len(fit.trains) > MOST_TRAINS
    )
    above.set(title=f"Misfit: {fit.misfit:.1%} of the range{verdict}{first}", ylabel=train.label)
    if span < 0.01:
        above.yaxis.set_major_formatter(EngFormatter(sep=""))
    below.axhline(0, color=IDEAL, linewidth=0.8)
    below.set(xlabel="pulses", ylabel="misfit (%)")
    above.grid(True)
    below.grid(True)
    return figure
