"""Why a trial went as it did: each stage as the lamps were read, and what the key then did."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from mark1.arrays import Floats
from mark1.clock import TICKS_PER_S
from mark1.explanation.causes import A_CAUSES, S_CAUSES
from mark1.explanation.findings import Findings
from mark1.explanation.race import Race
from mark1.explanation.wording import by_cause, lamp_state, reason, seconds, verdict
from mark1.figures.style import ALERT, ANALOG, GOOD, IDEAL, SERIES, WARM, Sheet, styled
from mark1.figures.trace_figure import colour_bar
from mark1.phrases import capital, counted

MARKS = ("o", "s", "D", "^", "v", "P")
MARK_COLOURS = (ALERT, "#56B4E9", GOOD, WARM, SERIES[4], ANALOG)


@styled
def explain_figure(found: Findings) -> Figure:
    read, shape = found.read, found.read.settings.shape
    figure = Sheet(figsize=(12, 7.8))
    figure.suptitle(f"{verdict(found)}\n{reason(found)}")
    top, bottom = figure.subfigures(2, squeeze=False, height_ratios=(1.25, 1))[:, 0]
    card, cells, s_units, a_units = top.subplots(1, 4)
    _grid(card, read.picture / 255, "The card")
    _cells(cells, found)
    on = read["s.on"].reshape(shape)
    _units(s_units, "S-units", on, found.s_causes, S_CAUSES)
    if read.settings.a_units.count:
        _units(a_units, "A-units", _folded(read["a.on"]), found.a_causes, A_CAUSES)
    else:
        signals = read["source.level"][: on.size].reshape(shape)
        _grid(a_units, signals, f"Signals to the {found.words.pot}s")
    r_units, motors = bottom.subplots(1, 2)
    if found.race:
        _race(r_units, found, found.race)
    else:
        _r_units(r_units, found)
    (_motors if found.row["reinforce_s"] else _idle_pots)(motors, found)
    return figure


def _grid(axes: Axes, picture: Floats, title: str) -> None:
    axes.imshow(picture, cmap="gray", vmin=0, vmax=1)
    axes.set(title=title, xticks=[], yticks=[], anchor="N")
    axes.spines[:].set(visible=True, color="#BBBBBB")


def _folded(states: Floats) -> Floats:
    """A row of units laid out in a square, row by row."""
    side = math.ceil(math.sqrt(len(states)))
    return np.pad(states, (0, side * side - len(states))).reshape(side, side)


def _cells(axes: Axes, found: Findings) -> None:
    ohms = found.read["cell.ohms"]
    _grid(axes, ohms, "Cells as the race ended" if found.race else "Cells at the reading")
    image = axes.images[0]
    image.set(cmap="cividis_r", norm=LogNorm(ohms.min() / 1.05, ohms.max() * 1.05))
    colour_bar(image, axes.inset_axes((0, -0.09, 1, 0.05)), "horizontal")


def _units(
    axes: Axes, name: str, on: Floats, causes: dict[int, str], phrases: dict[str, str]
) -> None:
    _grid(axes, 0.15 + 0.75 * on, f"{name}: {on.sum():,.0f} on (light)")
    size = (130 / max(on.shape)) ** 2 * 0.6
    for index, (cause, units) in enumerate(by_cause(causes)):
        mark, colour = MARKS[index % len(MARKS)], MARK_COLOURS[index % len(MARK_COLOURS)]
        rows, columns = np.divmod(units, on.shape[1])
        label = f"{len(units):,}: {phrases[cause]}"
        axes.scatter(columns, rows, size, colour, marker=mark, linewidths=0, label=label)
    note = (
        f"{len(causes):,} unlike the ideal machine's" if causes else "All as in the ideal machine"
    )
    axes.text(0, -0.03, note, va="top", size=9, transform=axes.transAxes)
    if causes:
        tight = {"handlelength": 0.8, "handletextpad": 0.4, "borderpad": 0, "borderaxespad": 0}
        tight |= {"fontsize": 7.5, "markerscale": 7 / math.sqrt(size)}
        axes.legend(loc="upper left", bbox_to_anchor=(0, -0.11), **tight)


def _r_units(axes: Axes, found: Findings) -> None:
    units = found.r_units()
    rows, volts = np.arange(len(units)), [unit["volts"] for unit in units]
    colours = [ALERT if found.is_wrong(unit) else ANALOG for unit in units]
    axes.barh(rows, volts, 0.55, color=colours)
    ideal = [unit["ideal_volts"] for unit in units]
    axes.plot(ideal, rows, "D", color="black", markerfacecolor="white", label="with ideal units")
    level = units[0]["threshold_volts"]
    axes.axvline(level, color=IDEAL, linestyle="--", linewidth=1, label="threshold")
    names = [f"{lamp_state(found, u, 'wrong')}: {u['margin_volts']:+.3f} V" for u in units]
    reach = 1.12 * max(np.abs([*volts, *ideal, level]).max(), 0.1)
    spare = max(3 - len(units), 0) / 2
    axes.set_yticks(rows, names, size=8.5 if len(units) <= 12 else 5)
    axes.set(xlim=(-reach, reach), ylim=(len(units) - 0.4 + spare, -0.6 - spare))
    axes.set(title="R-units and their margins", xlabel="Bus at the reading (V)")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 0.98), ncols=2, fontsize=8, borderpad=0)


def _race(axes: Axes, found: Findings, race: Race) -> None:
    """The stretch that ended the race. Each capacitor is drawn as a share of its own trip level."""
    solution, units = race.finish.solution, found.r_units()
    times, volts = solution.course("capacitor.volts", np.arange(len(units)))[:2]
    times_ms = 1000 * np.maximum(solution.start_tick / TICKS_PER_S + times - race.start_s, 0)
    shares = 100 * volts / race.finish["r.threshold"][: len(units)]
    axes.plot(times_ms, shares, color="#BBBBBB", linewidth=1)
    for r, unit in enumerate(units):
        if unit["on"] or unit["wanted"] or r == race.runner_up:
            colour = GOOD if unit["wanted"] else ALERT if unit["on"] else ANALOG
            roles = ["won"] * unit["on"] + ["wanted"] * unit["wanted"] or ["nearest rival"]
            label = f"R{r}, {' and '.join(roles)}: {race.shares[r]:.1%}"
            axes.plot(times_ms, shares[:, r], color=colour, linewidth=1.8, label=label)
    axes.axhline(100, color=IDEAL, linestyle="--", linewidth=1)
    axes.set(title="The race", xlabel="Time from its start (ms)")
    axes.set(ylabel="Capacitor (% of its trip level)")
    axes.legend(loc="lower left", fontsize=8)


def _idle_pots(axes: Axes, found: Findings) -> None:
    read, closed = found.read, found.read["source.level"][:, None] > 0.5
    groups = [read["pot.position"][read.fitted & chosen] for chosen in (closed, ~closed)]
    names = [f"{len(groups[0]):,} of active units", f"{len(groups[1]):,} others"]
    axes.hist(
        groups, 31, histtype="stepfilled", stacked=True, color=[ANALOG, "#BBBBBB"], label=names
    )
    axes.set(
        title="Key not pressed", xlabel="Position (steps)", ylabel=capital(found.words.pot) + "s"
    )
    axes.legend(fontsize=8)


def _motors(axes: Axes, found: Findings) -> None:
    read, ran, held_s = found.read, found.drives != 0, found.row["reinforce_s"]
    before, fitted = read["pot.position"], read.fitted
    dots: dict[str, Any] = {"alpha": 0.7, "linewidths": 0, "rasterized": fitted.sum() > 5000}
    for chosen, colour, name in [
        (fitted & ~ran, "#BBBBBB", "idle"),
        (ran & ~found.at_stop, ANALOG, found.words.ran),
        (found.at_stop, ALERT, "at a stop"),
    ]:
        if chosen.any():
            label = f"{chosen.sum():,} {name}"
            axes.scatter(before[chosen], found.moved[chosen], 12, colour, label=label, **dots)
    if found.at_stop.any():
        for stop in (-read.settings.half_travel, read.settings.half_travel):
            axes.axvline(stop, color=ALERT, linestyle="--", linewidth=0.8)
    reach = 1.15 * max(np.abs(found.moved).max(), 1)
    title = f"Key held {seconds(held_s)}: {counted(int(ran.sum()), found.words.motor)}"
    axes.set(title=title, ylim=(-reach, 1.25 * reach), ylabel="Moved (steps)")
    axes.set_xlabel(f"{capital(found.words.pot)}'s position at the reading (steps)")
    axes.legend(loc="upper center", ncols=3, fontsize=8, handletextpad=0, borderaxespad=0)
