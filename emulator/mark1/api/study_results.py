"""Studies' results, as users hold them: tables, figures, and a page in a notebook."""

from pathlib import Path
from typing import TYPE_CHECKING

from mark1.errors import InputError
from mark1.runs.integrity import intact
from mark1.studies import comparison, sweeping
from mark1.studies.folder import HEADER, StudyFolder
from mark1.studies.grid import Grid
from mark1.studies.pairs import Pairs

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Comparison(comparison.Comparison):
    def figure(self) -> "Figure":
        """Learning against trials and against machine time, saturation, and the weights."""
        from mark1.figures.comparison_figure import comparison_figure

        return comparison_figure(self)

    def effects_figure(self) -> "Figure":
        """The worst effects: what each costs alone, and what removing it recovers."""
        from mark1.figures.comparison_figure import effects_figure

        if self.effects is None:
            raise InputError("The effects were not weighed. Compare with attribute=True.")
        return effects_figure(self)

    def figures(self) -> dict[str, "Figure"]:
        """Every figure, by the name of its file."""
        ranking = {} if self.effects is None else {"effects": self.effects_figure()}
        return {"compare": self.figure()} | ranking

    def _repr_html_(self) -> str:
        return _in_notebook(self)


class Sweep(sweeping.Sweep):
    def figure(self, measure: str | None = None, plot: str | None = None) -> "Figure":
        """One measure against the varied keys; `plot` is "lines", "heat" or "auto"."""
        from mark1.figures.sweep_figure import sweep_figure

        return sweep_figure(self, measure or self.design.measure, plot or self.design.plot)

    def figures(self) -> dict[str, "Figure"]:
        """Every figure, by the name of its file."""
        return {"sweep": self.figure()}

    def _repr_html_(self) -> str:
        return _in_notebook(self)


def design_of(store: StudyFolder) -> Pairs | Grid:
    with intact(store.path / HEADER):
        kinds: dict[str, type[Pairs | Grid]] = {Pairs.kind: Pairs, Grid.kind: Grid}
        return kinds[store.kind].model_validate(store.question)


def result_of(store: StudyFolder, folder: Path | None) -> Comparison | Sweep:
    design = design_of(store)
    if isinstance(design, Pairs):
        return Comparison(design, store, folder)
    return Sweep(design, store, folder)


def _in_notebook(study: Comparison | Sweep) -> str:
    from mark1.reports.page import notebook_html

    return notebook_html(study, study.figures())
