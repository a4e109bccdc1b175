"""`mark1 curves`: a model's data sheet."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mark1.commands.options import MODEL_ARGUMENT, option, options_of
from mark1.datasheets.curves import Curve, measure_parts
from mark1.files import guarding_inputs
from mark1.reports.notebook import Display, Pictured
from mark1.runs.preparation import checked_seed, plug_cords
from mark1.settings import Name, load_scenario

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Curves(dict[str, Curve], Pictured):
    """Each curve by name, in seconds, ohms, volts, lux and nominal steps."""

    title = ""

    def figure(self) -> "Figure":
        from mark1.figures.curves_figure import curves_figure

        return curves_figure(self.title, self)

    def _display(self) -> Display:
        marked = [f"{name}: {one.marks_in_words()}." for name, one in self.items() if one.marks]
        return Display(self.title, marked, [self.figure()])

    def __repr__(self) -> str:
        return f"{self.title}: {', '.join(self)}"


@guarding_inputs()
def curves(
    model: Name = "mark1",
    *,
    out: Name | None = None,
    seed: int = 0,
    overrides: Mapping[str, Any] | None = None,
) -> Curves:
    """Measure a model's parts as for a data sheet. `out` names a figure to write."""
    loaded, seed = load_scenario(None, model, overrides), checked_seed(seed)
    build = seed if loaded.header.parts_seed is None else loaded.header.parts_seed
    found = Curves(measure_parts(loaded.settings, plug_cords(loaded, seed), build))
    found.title = f"The parts of {loaded.model} at {loaded.settings.room.temperature_c:g} °C"
    if out is not None:
        found.save(out)
    return found


@options_of(
    curves, model=MODEL_ARGUMENT, out=option(Path, "FILE", "The figure: .png, .svg or .pdf.")
)
def main(out: Path, **options: Any) -> None:
    """Draw a model's parts as a data sheet would."""
    found = curves(out=out, **options)
    print(f"{found.title}: {out}")
    for name in (name for name, curve in found.items() if curve.remark):
        print(f"{name}: {found[name].remark}.")
