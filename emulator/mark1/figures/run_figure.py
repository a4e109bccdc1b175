"""A run at a glance: how it learned, where the time went, and where the pots ended."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from mark1.figures.style import ALERT, ANALOG, IDEAL, WARM, WEIGHT_COLOURS, Sheet, styled
from mark1.phrases import accuracy_in_words, capital, duration, headline, percent, time_unit
from mark1.runs import Outcome
from mark1.store.coding import Coding


@styled
def run_figure(run: Outcome, twin: Outcome | None = None) -> Figure:
    # Fixed margins: working out a layout takes longer than all the drawing, and every run pays.
    figure = Sheet(figsize=(11, 7.2), layout="none")  # type: ignore[arg-type]
    title = f"{run.setup.title}: {accuracy_in_words(run.summary)}"
    figure.suptitle(f"{title}\n{headline(run.summary, run.settings.words.pot)}", y=0.99)
    _learning_curve(figure.add_axes((0.07, 0.545, 0.475, 0.35)), run, twin)
    _time_spent(figure.add_axes((0.63, 0.545, 0.355, 0.35)), run)
    _pot_positions(figure.add_axes((0.07, 0.07, 0.475, 0.35)), run)
    _weight_maps(figure.add_axes((0.63, 0.025, 0.355, 0.395)), run)
    return figure


def _learning_curve(axes: Axes, run: Outcome, twin: Outcome | None) -> None:
    unit, size = time_unit(run.curve["time_s"][-1] or 2)
    times, has_test = run.curve["time_s"] / size, any(pair.test for pair in run.setup.decks)
    name = "test deck" if has_test else "training deck"
    axes.plot(times, run.curve["accuracy"], "o-", color=ANALOG, markersize=3, label=name)
    if has_test:
        axes.plot(times, run.curve["train_accuracy"], ":", color=ANALOG, label="training deck")
    if twin:
        twin_times = twin.curve["time_s"] / size
        axes.plot(twin_times, twin.curve["accuracy"], "--", color=IDEAL, label="ideal twin")
    marks: dict[float, list[str]] = {}
    starts = np.append(run.trial_rows["start_s"], run.summary["machine_time_s"])
    for event in run.setup.events:
        at_trial = event.at_trial or 0
        if at_trial < len(starts) and (event.at_s or 0) <= starts[-1]:
            at_s = starts[at_trial] if event.at_s is None else event.at_s
            words = run.settings.words.action(event.action), *list(event.values or ())[:1]
            marks.setdefault(at_s / size, []).append(" ".join(words))
    for at, actions in marks.items():
        axes.axvline(at, color=WARM, linewidth=1)
        if len(marks) <= 12:
            text = " " + ", ".join(list(dict.fromkeys(actions))[:3])
            axes.text(at, 0.02, text, rotation=90, ha="right", va="bottom", size=8, clip_on=True)
    axes.set(title="Learning curve", xlabel=f"Machine time ({unit})", ylim=(0, 1.03))
    if not times[-1]:
        axes.set_xlim(-0.05, 1)
    axes.set_ylabel(f"Cards right, {run.settings.words.motors_off}")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y")
    axes.legend(loc="lower right")


def _time_spent(axes: Axes, run: Outcome) -> None:
    phases = {
        "Swapping\ncards": "swap_s",
        "Waiting\nto read": "read_after_s",
        "Holding\nthe key": "reinforce_s",
        "Breaks": "break_s",
    }
    seconds = np.array([run.trial_rows[column].sum() for column in phases.values()])
    unit, size = time_unit(seconds.max() or 2)
    bars = axes.barh(list(phases), seconds / size, color=[ANALOG, ANALOG, ALERT, IDEAL], height=0.6)
    shares = seconds / (seconds.sum() or 1)
    notes = [f"{duration(s)} ({percent(share)})" for s, share in zip(seconds, shares, strict=True)]
    axes.bar_label(bars, notes, padding=4)
    axes.invert_yaxis()
    axes.set(title="Where the time went", xlabel=f"Machine time ({unit})")
    axes.set_xlim(0, 1.6 * (seconds.max() or 1) / size)


def _pot_positions(axes: Axes, run: Outcome) -> None:
    positions = run.weights[run.settings.fitted_pots(run.setup.coding.in_use)]
    half = run.settings.half_travel
    reach = max(half, np.abs(positions).max())
    # One bin a step, centred on whole steps, unless that makes too few or too many.
    width = math.ceil(reach / 50) if reach >= 8 else 1 / math.ceil(8 / reach)
    bins = math.ceil(reach / width)
    edges = width * (np.arange(-bins, bins + 2) - 0.5)
    axes.stairs(*np.histogram(positions, edges), fill=True, color=ANALOG)
    has_stops = "end_stops" in run.settings.effects
    share = percent(run.summary["saturated_fraction"])
    pot = run.settings.words.pot
    note = f"end stops: {share} of {pot}s" if has_stops else "ends of the range (no stops)"
    axes.axvline(-half, color=ALERT, linestyle="--", label=note)
    axes.axvline(half, color=ALERT, linestyle="--")
    axes.set_title(f"{capital(pot)} positions")
    axes.set(xlabel="Steps from the centre", ylabel=f"{capital(pot)}s")
    axes.margins(y=0.18)
    axes.legend(loc="upper center")


def _weight_maps(panel: Axes, run: Outcome) -> None:
    maps = run.retina_weights()[:8]
    columns = min(len(maps), 4 if len(maps) > 6 else 3) if len(maps) != 4 else 2
    width, height = 0.78 / columns, 1 / math.ceil(len(maps) / columns)
    limit = np.abs(maps).max() or 1
    for r, picture in enumerate(maps):
        row, column = divmod(r, columns)
        axes = panel.inset_axes(
            (column * width, 1 - (row + 1) * height, 0.92 * width, height - 0.1)
        )
        image = axes.imshow(picture, cmap=WEIGHT_COLOURS, vmin=-limit, vmax=limit)
        axes.set(xticks=[], yticks=[])
        axes.spines[:].set(visible=True, color="#BBBBBB")
        axes.set_title(_lit_for(r, run.setup.coding), size=8.5, weight="normal", loc="center")
    bar = panel.inset_axes((0.8, 0.08, 0.03, 0.76))
    panel.figure.colorbar(image, bar, label="Steps; red lights the lamp")
    panel.set_title("Weights projected onto the retina")
    panel.set_axis_off()


def _lit_for(r: int, coding: Coding) -> str:
    lit = [label for label, code in zip(coding.labels, coding.codes, strict=True) if code >> r & 1]
    text, room = " ".join(lit), 30 if coding.in_use == 1 else 10
    gap = "\n" if coding.in_use > 6 and len(text) > 6 else " "  # Four maps to a row are narrow.
    return f"R{r}:{gap}{text if len(text) <= room else text[: room - 1] + '…'}"
