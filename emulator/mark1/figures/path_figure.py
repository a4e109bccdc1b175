"""One trial along its whole path, on a time axis that is stretched where things happen fast."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from mark1.arrays import Floats
from mark1.explanation.findings import Findings
from mark1.explanation.path import Path
from mark1.explanation.wording import seconds, verdict
from mark1.figures.style import ALERT, ANALOG, IDEAL, WARM, Sheet, styled
from mark1.figures.trace_figure import corners, label_panel
from mark1.probes import Recording, Trace
from mark1.probes.trace import phase_times
from mark1.signals import STATES

SHORTEST_ZOOM_S = 0.02
SQUEEZED = "#F0F0F0"
LABELS_AT = -0.06
# The width of a letter in a tick's label, as a share of the time axis.
LETTER = 0.008


class Stretch(NamedTuple):
    """A part of the time axis with one scale. Its ticks count from `since_s`."""

    start_s: float
    end_s: float
    since_s: float
    width: float
    is_squeezed: bool = False


@styled
def path_figure(recording: Recording, found: Findings, path: Path) -> Figure:
    start_s, _, lit_s, read_s, end_s = phase_times(found.row)
    phases = {"dark": (start_s, lit_s), "card in": (lit_s, read_s), "key held": (read_s, end_s)}
    if found.race and found.race.start_s < read_s:
        phases |= {"card in": (lit_s, found.race.start_s), "race": (found.race.start_s, read_s)}
        phases["key held"] = phases.pop("key held")
    stretches = _stretches(recording, phases)
    knots = np.array([start_s, *(stretch.end_s for stretch in stretches)])
    places = np.cumsum([0, *(stretch.width for stretch in stretches)])

    def across(times: Floats | list[float]) -> Floats:
        return np.asarray(np.interp(times, knots, places / places[-1]))

    rows = [trace for trace in recording.values() if trace.signal.kind != "r.meter"]
    heights = [0.45 if t.signal.kind in (*STATES, "operator.phase") else 1.0 for t in rows]
    heights = [1.6 if t.signal.kind == "r.volts" else h for t, h in zip(rows, heights, strict=True)]
    # Fixed margins: working out a layout for ten panels takes as long as all the rest.
    figure = Sheet(figsize=(12, 9.2), layout="none")  # type: ignore[arg-type]
    margins = {"left": 0.165, "right": 0.92, "top": 0.895, "bottom": 0.075, "hspace": 0.22}
    panels = figure.subplots(len(rows), height_ratios=heights, gridspec_kw=margins)
    ticks, labels = _ticks(stretches)
    squeezed = [across([s.start_s, s.end_s]) for s in stretches if s.is_squeezed]
    for axes, trace in zip(panels, rows, strict=True):
        axes.set(xlim=(0, 1), xticks=[])
        axes.spines["bottom"].set_visible(axes is panels[-1])
        kind = trace.signal.kind
        if kind == "operator.phase":
            _phases(axes, phases, across([*(first for first, _ in phases.values()), end_s]))
            continue
        _backdrop(axes, squeezed, across(ticks), across([lit_s, read_s]))
        times, values = corners(trace, knots)
        axes.plot(across(times), values, color=ANALOG, linewidth=1.2, clip_on=False)
        if kind in (*STATES, "pot.motor"):
            axes.fill_between(across(times), values, color=ANALOG, alpha=0.18, linewidth=0)
        if kind == "r.volts":
            times, values = corners(recording[trace.name.replace("volts", "meter")], knots)
            axes.plot(across(times), values, color=WARM, linewidth=2.2, zorder=1.5)
            is_high = path.levels[kind][0] > np.mean(axes.get_ylim())
            beside = {"transform": axes.transAxes, "size": 8, "weight": "bold", "va": "center"}
            axes.text(1.006, 0.08 if is_high else 0.92, "meter", color=WARM, **beside)
        if levels := path.levels.get(trace.name) or path.levels.get(kind):
            _levels(axes, kind, levels)
        label_panel(axes, kind, trace.name, found.setup.settings)
        axes.yaxis.set_label_coords(LABELS_AT, 0.5)
        if kind == "pot.motor":
            axes.set(ylim=(-1.2, 1.2))
            axes.set_yticks([-1, 0, 1], ["down", "0", "up"])
    panels[-1].set_xticks(across(ticks), _uncrowded(across(ticks), labels))
    note = "; grey stretches are squeezed" if squeezed else ""
    panels[-1].set_xlabel(f"Time into each phase{note}. The trial starts at {start_s:,.3f} s.")
    figure.text(0.5, 0.972, verdict(found), ha="center", size=12, weight="bold")
    figure.text(0.5, 0.945, "; ".join(path.reasons) + ".", ha="center", color="#444444")
    return figure


def _stretches(recording: Recording, phases: dict[str, tuple[float, float]]) -> list[Stretch]:
    """Each phase opens with a close view that lasts until the relays are at rest."""
    # The light follows the mains in steps, and so never rests.
    stretches, traces = [], [t for t in recording.values() if t.signal.kind != "cell.lux"]
    for start_s, end_s in phases.values():
        busy_s = max(_at_rest(trace, start_s, end_s) for trace in traces) - start_s
        is_key = (start_s, end_s) == phases["key held"]
        zoom_s = max(1.15 * busy_s, SHORTEST_ZOOM_S)
        width = 3.0 if (start_s, end_s) == phases["card in"] else 2.0
        if end_s - start_s > 2.5 * zoom_s and (busy_s or not is_key):
            stretches.append(Stretch(start_s, start_s + zoom_s, start_s, width))
            stretches.append(Stretch(start_s + zoom_s, end_s, start_s, 1.2, is_squeezed=True))
        elif end_s > start_s:
            stretches.append(Stretch(start_s, end_s, start_s, width))
    start_s = phases["dark"][0]
    return stretches or [Stretch(start_s, start_s + SHORTEST_ZOOM_S, start_s, 1.0)]


def _at_rest(trace: Trace, start_s: float, end_s: float) -> float:
    """A trace's last jump in a phase. A graded signal has none, and rests within 5% of white."""
    if trace.signal.kind == "s.level":
        times = trace.times[np.abs(trace.values - trace.at(end_s, "left")) > 0.05]
    else:
        times = trace.times if trace.holds else trace.times[1:][np.diff(trace.times) == 0]
    return float(times[(times > start_s) & (times < end_s)].max(initial=start_s))


def _ticks(stretches: list[Stretch]) -> tuple[list[float], list[str]]:
    ticks, labels = [], []
    for stretch in stretches:
        first, last = stretch.start_s - stretch.since_s, stretch.end_s - stretch.since_s
        locator = MaxNLocator(
            round(1.5 * stretch.width) + (not stretch.is_squeezed), steps=[1, 2, 5, 10]
        )
        room = 0.25 * (last - first) / stretch.width
        for time_s in map(float, locator.tick_values(first, last)):
            if time_s == first == 0 or first + room < time_s < last - room:
                ticks.append(stretch.since_s + time_s)
                text = f"{time_s:g} s" if last >= 0.5 else f"{1000 * time_s:g} ms"
                labels.append(text if time_s else "0")
    return ticks, labels


def _uncrowded(places: Floats, labels: list[str]) -> list[str]:
    """Leave out each label that would run into the one before, unless it starts a phase."""
    kept, free_from = [], 0.0
    for place, text in zip(places, labels, strict=True):
        reach = LETTER * (len(text) + 0.5) / 2
        kept.append(text if text == "0" or place - reach >= free_from else "")
        free_from = place + reach if kept[-1] else free_from
    return kept


def _phases(axes: Axes, phases: dict[str, tuple[float, float]], edges: Floats) -> None:
    axes.set(ylim=(0, 1), yticks=[])
    axes.set_ylabel("Operator", rotation=0, ha="right", va="center")
    axes.yaxis.set_label_coords(LABELS_AT, 0.5)
    axes.spines["left"].set_visible(False)
    looks = {"dark": ("#3A3A3A", "white"), "card in": ("#FBE8B5", "black")}
    looks |= {"race": ("#F5CF6B", "black"), "key held": (ALERT, "white")}
    for index, (name, (start_s, end_s)) in enumerate(phases.items()):
        if end_s > start_s:
            (left, right), (fill, ink) = edges[index : index + 2], looks[name]
            axes.axvspan(left, right, color=fill, linewidth=0)
            text = f"{name}, {seconds(end_s - start_s)}"
            axes.text((left + right) / 2, 0.47, text, color=ink, ha="center", va="center")
    axes.text(edges[-2], 1.05, "lamps read\n▼", ha="center", va="bottom", size=8, linespacing=0.9)


def _backdrop(axes: Axes, squeezed: list[Floats], ticks: Floats, changes: Floats) -> None:
    for left, right in squeezed:
        axes.axvspan(left, right, color=SQUEEZED, linewidth=0, zorder=0)
    upright = axes.get_xaxis_transform()
    for places, colour, top in ((ticks, "#E0E0E0", 1), (changes, IDEAL, 1.25)):
        axes.vlines(places, 0, top, color=colour, linewidth=0.7, transform=upright, zorder=0.5)


def _levels(axes: Axes, kind: str, levels: tuple[float, float]) -> None:
    for level in set(levels):
        axes.axhline(level, color=ALERT, linestyle="--", linewidth=0.8)
    text = "threshold" if levels[0] == levels[1] else "on and off\nthresholds"
    text = {"pot.position": "end stop", "capacitor.volts": "trip level"}.get(kind, text)
    beside = axes.get_yaxis_transform()
    axes.text(1.006, sum(levels) / 2, text, color=ALERT, size=8, va="center", transform=beside)
