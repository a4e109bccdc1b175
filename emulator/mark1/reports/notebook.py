"""How every result shows itself in a notebook. Nothing heavy is imported until one does."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from mark1.settings import Name

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from mark1.studies.study import Section


class Display(NamedTuple):
    """A result for people to read. All text is shown as text."""

    title: str
    findings: Sequence[str]
    figures: Iterable["Figure"] = ()
    sections: Sequence["Section"] = ()
    commands: Sequence[str] = ()


class Displayed(ABC):
    """A result that a notebook shows with its findings, figures and tables."""

    @abstractmethod
    def _display(self) -> Display: ...

    def _repr_html_(self) -> str:
        from mark1.reports.page import notebook_html

        return notebook_html(self._display())


class Pictured(Displayed):
    """One that has a figure."""

    @abstractmethod
    def figure(self) -> "Figure": ...

    def save(self, out: Name) -> None:
        """Write the figure as .png, .svg or .pdf."""
        from mark1.figures.style import save_figure

        save_figure(self.figure(), out)
