"""A model's parts as a data sheet draws them."""

from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullFormatter, StrMethodFormatter

from mark1.datasheets.curves import Curve
from mark1.figures.style import ALERT, ANALOG, IDEAL, Sheet, styled
from mark1.phrases import capital

_RESISTANCE = "resistance (Ω)"
# Each curve's title, the labels of its x and y axes, and the place of its legend.
_PANELS: dict[str, tuple[str, str, str, Any]] = {
    "cell_light": ("Cell: resistance against light", "light (lx)", _RESISTANCE, "lower left"),
    "cell_rise": ("Cell: light on, after dark", "time (ms)", _RESISTANCE, "best"),
    "cell_fall": ("Cell: light off", "time (ms)", _RESISTANCE, "lower right"),
    "s_loop": ("S-unit: hysteresis", "light (lx)", "share on", "lower right"),
    "a_loop": ("A-unit: hysteresis", "summing node (V)", "share on", "lower right"),
    "a_relay": ("A relay: one pulse", "time (ms)", "share of rated current", "center right"),
    "s_relay": ("S relay: one pulse", "time (ms)", "share of rated current", "center right"),
    "pot_pulses": ("{}: pulses up and down", "pulses", "position (steps)", "lower left"),
    "pot_step": ("{}: one pulse", "key held (ms)", "movement to rest (steps)", "upper left"),
    "meter": ("Meter: a step", "time (ms)", "share of the step", "best"),
}
_STYLES: dict[str, dict[str, Any]] = {
    "one unit, rising": {"color": ANALOG},
    "one unit, falling": {"color": ALERT},
    "all units, rising": {"color": ANALOG, "linestyle": ":", "linewidth": 1.2},
    "all units, falling": {"color": ALERT, "linestyle": ":", "linewidth": 1.2},
    "ideal": {"color": IDEAL, "linestyle": "--", "linewidth": 1},
}


@styled
def curves_figure(title: str, curves: Mapping[str, Curve]) -> Figure:
    """One relay stands for both: the A-units', if there are any, unless only the other fails."""
    names = [name for name in _PANELS if name in curves]
    if "a_relay" in names:
        only_s_fails = curves["s_relay"].remark and not curves["a_relay"].remark
        names.remove("a_relay" if only_s_fails else "s_relay")
    figure = Sheet(figsize=(12, 9.6))
    figure.suptitle(title)
    for place, name in enumerate(names, 1):
        _draw(figure.add_subplot(3, 3, place), name, curves[name])
    return figure


def plain_log_ticks(axis: Axis, prefixes: bool = False) -> None:
    """Label a logarithmic axis without mathtext, which the shared style turns off."""
    axis.set_major_formatter(EngFormatter(sep="") if prefixes else StrMethodFormatter("{x:g}"))
    axis.set_minor_formatter(NullFormatter())


def _draw(axes: Axes, name: str, curve: Curve) -> None:
    title, x_label, y_label, legend_at = _PANELS[name]
    part = capital(curve.part)
    title = f"{title.partition(':')[0]}: {curve.remark}" if curve.remark else title.format(part)
    scale = 1000 if curve.x_unit == "s" else 1
    for label, y in curve.lines.items():
        axes.plot(
            scale * curve.x,
            y,
            label=label.replace("middle pot", "median"),
            **_STYLES.get(label, {}),
        )
    if curve.spread:
        shade: dict[str, Any] = {"color": ANALOG, "alpha": 0.2, "linewidth": 0}
        axes.fill_between(scale * curve.x, *curve.spread, label="nine in ten", **shade)
    if curve.y_unit == "ohm":
        axes.set(xscale="log", yscale="log")
        plain_log_ticks(axes.xaxis)
        plain_log_ticks(axes.yaxis, prefixes=True)
    elif curve.marks:  # Leave room above the lines for the marks' labels.
        bottom, top = axes.get_ylim()
        axes.set_ylim(bottom, top + 0.12 * (top - bottom))
    axes.margins(x=0)
    low, high = axes.get_xlim()
    for label, at in curve.marks.items():
        if low <= scale * at <= high:
            axes.axvline(scale * at, color=IDEAL, linewidth=0.7, ymax=0.88)
            text = f"{label}\n{scale * at:{'.0f' if scale * at >= 100 else '.3g'}}"
            side = {"drive off": "right", "opens": "left"}.get(label, "center")
            place = axes.get_xaxis_transform()
            axes.text(scale * at, 0.89, text, transform=place, ha=side, size=8, color=IDEAL)
    axes.set(title=title, xlabel=x_label, ylabel=y_label)
    axes.grid(True)
    if len(curve.lines) > 1 or curve.spread:
        axes.legend(loc=legend_at, fontsize=8, frameon=True, edgecolor="none")
