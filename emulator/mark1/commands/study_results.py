"""Studies' results, as users hold them: tables, figures, and a page in a notebook."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from mark1.commands.options import reply
from mark1.errors import InputError
from mark1.reports.notebook import Display, Pictured
from mark1.store.integrity import intact
from mark1.studies import compare_result, margins_result, sweep_result
from mark1.studies.compare import Pairs
from mark1.studies.folder import HEADER, StudyFolder
from mark1.studies.margins import Ladders
from mark1.studies.study import Study
from mark1.studies.sweep import Grid

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class _Drawn(Study[Any], Pictured):
    def figures(self) -> dict[str, "Figure"]:
        """Every figure, by the name of its file."""
        return {self.design.kind: self.figure()}

    def _display(self) -> Display:
        figures = self.figures().values()
        return Display(self.title, self.findings(), figures, self.sections(), self.commands())

    def _reply(self, as_json: bool) -> None:
        where = f"The study is in {self.folder}, with runs.csv and its figures."
        reply(as_json, self.summary | {"run_dir": str(self.folder)}, self, "", where)


class Comparison(compare_result.Comparison, _Drawn):
    def figure(self) -> "Figure":
        """Learning against trials and against machine time, saturation, and the weights."""
        from mark1.figures.comparison_figure import comparison_figure

        return comparison_figure(self)

    def effects_figure(self) -> "Figure":
        """The effects that stand out: what each costs alone, and what removing it recovers."""
        from mark1.figures.comparison_figure import effects_figure

        if self.effects is None:
            raise InputError("The effects were not weighed. Compare with attribute=True.")
        return effects_figure(self)

    def figures(self) -> dict[str, "Figure"]:
        ranking = {} if self.effects is None else {"effects": self.effects_figure()}
        return super().figures() | ranking


class Sweep(sweep_result.Sweep, _Drawn):
    def figure(self, measure: str | None = None, plot: str | None = None) -> "Figure":
        """One measure against the varied keys; `plot` is "lines", "heat" or "auto"."""
        from mark1.figures.sweep_figure import sweep_figure

        return sweep_figure(self, measure or self.design.measure, plot or self.design.plot)


class Margins(margins_result.Margins, _Drawn):
    def figure(self) -> "Figure":
        """A bar from each key's nominal value to its edges, tightest first."""
        from mark1.figures.margins_figure import margins_figure

        return margins_figure(self)


AnyStudy = Comparison | Sweep | Margins
AnyDesign = Pairs | Grid | Ladders


def load_drawing() -> None:
    """Import what figures need, which takes half a second, while workers do the runs."""
    for module in ("mark1.figures.style", "matplotlib.backends.backend_agg", "scipy.special"):
        importlib.import_module(module)


def design_of(store: StudyFolder) -> AnyDesign:
    with intact(store.path / HEADER):
        kinds: dict[str, type[AnyDesign]] = {kind.kind: kind for kind in get_args(AnyDesign)}
        return kinds[store.kind].model_validate(store.question)


def result_of(store: StudyFolder, folder: Path | None) -> AnyStudy:
    design = design_of(store)
    if isinstance(design, Pairs):
        return Comparison(design, store, folder)
    if isinstance(design, Ladders):
        return Margins(design, store, folder)
    return Sweep(design, store, folder)
