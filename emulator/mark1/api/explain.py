"""`mark1.explain`: the reasons for one answer."""

from typing import TYPE_CHECKING

from mark1.errors import whole_number
from mark1.explanation.findings import Findings
from mark1.explanation.wording import in_words
from mark1.files import FIGURE_SUFFIXES, check_output
from mark1.runs import Replay
from mark1.settings import Name
from mark1.store import RunFolder

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Explanation(Findings):
    """Why one trial went as it did. Print it for the words; `as_dict()` has the numbers."""

    def figure(self) -> "Figure":
        from mark1.figures.explain_figure import explain_figure

        return explain_figure(self)

    def save(self, out: Name) -> None:
        """Write the figure as .png, .svg or .pdf."""
        from mark1.figures.style import save_figure

        save_figure(self.figure(), out)

    def __repr__(self) -> str:
        return in_words(self)


def explain(run_dir: Name, trial: int, *, out: Name | None = None) -> Explanation:
    """Why the machine answered as it did in one trial of a stored run. `out` saves the figure."""
    file = None if out is None else check_output(out, FIGURE_SUFFIXES)
    trial = whole_number("trial", trial)
    explanation = Explanation(Replay(RunFolder.open(run_dir), trial))
    if file:
        explanation.save(file)
    return explanation
