"""Recorded signals on one time axis: a panel for each kind."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullFormatter

from mark1.arrays import Floats
from mark1.figures.style import SERIES, WEIGHT_COLOURS, Sheet, styled
from mark1.phrases import time_unit
from mark1.probes import Recording, Trace
from mark1.settings import Settings
from mark1.signals import KINDS, PHASES, STATES

# More signals of one kind than there are colours are drawn as a picture, a row to each.
MOST_LINES = len(SERIES)
MOST_ROWS, COLUMNS = 1024, 1500
# A trace with more points than this is drawn as the range that it covers in each column.
MOST_POINTS = 20_000


@styled
def trace_figure(recording: Recording, title: str, settings: Settings) -> Figure:
    groups = {kind: [s.name for s in recording.signals if s.kind == kind] for kind in KINDS}
    groups = {kind: names for kind, names in groups.items() if names}
    heights = [_height(kind, len(names)) for kind, names in groups.items()]
    figure = Sheet(figsize=(11, 1.1 + sum(heights) + 0.2 * len(groups)))
    panels = figure.subplots(len(groups), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    span_s = recording.end_s - recording.start_s
    # Far from the start, a short window is easier to read in time from its own beginning.
    origin_s = recording.start_s if recording.start_s > 20 * span_s else 0.0
    unit, size = time_unit(recording.end_s - origin_s) if span_s < 2 or span_s > 600 else ("s", 1.0)
    for axes, (kind, names) in zip(panels, groups.items(), strict=True):
        if len(names) > MOST_LINES:
            _picture(axes, recording, names, origin_s, size, settings)
            continue
        in_lanes = kind in STATES and len(names) > 1
        for lane, name in enumerate(names):
            trace, is_outline = _drawable(recording, name)
            lift = 1.5 * (len(names) - 1 - lane) if in_lanes else 0
            times, values = (trace.times - origin_s) / size, trace.values + lift
            style = "steps-post" if trace.holds and not is_outline else "default"
            axes.plot(times, values, drawstyle=style, linewidth=1.1, label=name)
        label_panel(axes, kind, names[0] if len(names) == 1 else "", settings)
        if in_lanes:
            axes.set_yticks(1.5 * np.arange(len(names)) + 0.5, names[::-1])
            axes.set_ylim(-0.3, 1.5 * len(names) - 0.2)
        elif len(names) > 1:
            axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize=8)
        axes.grid(axis="x")
    if span_s:
        panels[-1].set_xlim(
            (recording.start_s - origin_s) / size, (recording.end_s - origin_s) / size
        )
    since = f" after {origin_s:,.6f}".rstrip("0").rstrip(".") + " s" if origin_s else ""
    panels[-1].set_xlabel(f"Machine time{since} ({unit})")
    figure.align_ylabels(panels)
    figure.suptitle(title)
    return figure


def label_panel(axes: Axes, kind: str, name: str, settings: Settings) -> None:
    """Name a panel at its left, and scale it as its kind is read."""
    title, unit = KINDS[kind].title(settings), KINDS[kind].unit
    text = f"{title} ({unit})" if unit else title
    axes.set_ylabel(f"{text}\n{name}".strip(), rotation=0, ha="right", va="center")
    axes.tick_params(labelsize=8)
    states = PHASES if kind == "operator.phase" else STATES.get(kind)
    if states:
        axes.set_yticks(range(len(states)), states)
        axes.set_ylim(-0.3, len(states) - 0.7)
    elif kind == "cell.ohms":
        axes.set_yscale("log")
        low, high = axes.get_ylim()
        axes.yaxis.set_major_formatter(EngFormatter(sep=""))
        if high > 10 * low:
            axes.yaxis.set_minor_formatter(NullFormatter())
        else:
            axes.yaxis.set_major_locator(MaxNLocator(3))
            axes.minorticks_off()
    else:
        axes.yaxis.set_major_locator(MaxNLocator(4))
        axes.ticklabel_format(axis="y", useOffset=False)
        axes.margins(y=0.12)


def corners(trace: Trace, knots: Floats) -> tuple[Floats, Floats]:
    """The corners of a trace's line, with more at the `knots` where an uneven axis bends it."""
    if trace.holds:
        return np.repeat(trace.times, 2)[1:], np.repeat(trace.values, 2)[:-1]
    knots = np.setdiff1d(knots, trace.times)
    places = np.searchsorted(trace.times, knots)
    return np.insert(trace.times, places, knots), np.insert(trace.values, places, trace.at(knots))


def _height(kind: str, count: int) -> float:
    if count > MOST_LINES:
        return 2.2
    return 0.3 + 0.25 * count if kind in STATES else 0.7 if kind == "operator.phase" else 1.5


def _drawable(recording: Recording, name: str) -> tuple[Trace, bool]:
    """The trace, or if it is long, its outline: the least and the most in each column."""
    times = recording.uncut(name)[0].times
    first, last = np.searchsorted(times, [recording.start_s, recording.end_s])
    if last - first <= MOST_POINTS:
        return recording[name], False
    edges = np.linspace(recording.start_s, recording.end_s, COLUMNS + 1)
    ranges: list[Floats] = []
    for part in range(0, COLUMNS, 50):
        own = edges[part : part + 51]
        trace = recording.between(own[0], own[-1])[name]
        places = np.searchsorted(trace.times, own[:-1])
        values = np.insert(trace.values, places, trace.at(own[:-1]))
        starts = places + np.arange(len(places))
        ranges.append(np.transpose([f.reduceat(values, starts) for f in (np.minimum, np.maximum)]))
    return Trace(trace.signal, np.repeat(edges[:-1], 2), np.ravel(ranges)), True


def _picture(
    axes: Axes,
    recording: Recording,
    names: Sequence[str],
    origin_s: float,
    size: float,
    settings: Settings,
) -> None:
    stride = -(-len(names) // MOST_ROWS) | 1
    names, times = names[::stride], np.linspace(recording.start_s, recording.end_s, COLUMNS)
    rows = np.array([recording.uncut(name)[0].at(times) for name in names], np.float32)
    kind, reach = recording.uncut(names[0])[0].signal.kind, float(np.abs(rows).max()) or 1
    if kind == "cell.ohms":
        colours, norm = "cividis_r", Normalize() if rows.min() == rows.max() else LogNorm()
    elif kind.startswith(("pot.", "r.volts", "r.meter", "a.volts")) or rows.min() < 0:
        colours, norm = WEIGHT_COLOURS, Normalize(-reach, reach)
    else:
        colours, norm = "Blues" if kind in STATES else "cividis", Normalize(0, reach)
    extent = ((times[0] - origin_s) / size, (times[-1] - origin_s) / size, len(names) - 0.5, -0.5)
    image = axes.imshow(rows, colours, norm, aspect="auto", extent=extent, interpolation="nearest")
    marks = np.unique(np.linspace(0, len(names) - 1, 6).astype(int))
    axes.set_yticks(marks, [names[mark] for mark in marks], size=8)
    title, unit = KINDS[kind].title(settings), KINDS[kind].unit
    notes = [
        f"({unit})" if unit else "(on in blue)" * (kind in STATES),
        f"1 in {stride} shown" * (stride > 1),
    ]
    axes.set_ylabel("\n".join([title, *notes]).strip(), rotation=0, ha="right", va="center")
    if kind not in STATES:
        colour_bar(image, axes.inset_axes((1.01, 0, 0.015, 1)), "vertical")


def colour_bar(image: AxesImage, place: Axes, way: Literal["vertical", "horizontal"]) -> None:
    """A picture on a logarithmic scale is one of ohms."""
    bar = place.figure.colorbar(image, place, orientation=way)
    place.tick_params(labelsize=8)
    if isinstance(image.norm, LogNorm):
        low, high = image.get_clim()
        marks = (1,) if high > 30 * low else (1, 2, 5)
        bar.locator = LogLocator(subs=marks) if high > 3 * low else MaxNLocator(3)
        bar.formatter = EngFormatter("Ω")
        bar.minorticks_off()
