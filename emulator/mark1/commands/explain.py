"""`mark1 explain`: the reasons for one answer."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from mark1.commands.options import option, options_of, print_json
from mark1.errors import whole_number
from mark1.explanation.findings import Findings
from mark1.explanation.wording import by_stage, in_words, reason, verdict
from mark1.files import FIGURE_SUFFIXES, check_output, is_read_only, unused
from mark1.reports.notebook import Display, Pictured
from mark1.runs import Replay
from mark1.settings import Name
from mark1.store import RunFolder
from mark1.studies.study import Section
from mark1.studies.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Explanation(Findings, Pictured):
    """Why one trial went as it did. Print it for the words; `as_dict()` has the numbers."""

    def figure(self) -> "Figure":
        from mark1.figures.explain_figure import explain_figure

        return explain_figure(self)

    def _display(self) -> Display:
        rows = ({"Stage": stage, "What happened": sentence} for stage, sentence in by_stage(self))
        stages = Section(f"From the card to the {self.words.motor}s", Table(rows))
        return Display(verdict(self), [reason(self)], [self.figure()], [stages])

    def __repr__(self) -> str:
        return in_words(self)


def explain(
    run_dir: Name, trial: int, *, out: Name | None = None, parts: Sequence[type] = ()
) -> Explanation:
    """Why the machine answered as it did in one trial of a stored run. `out` saves the figure."""
    file = None if out is None else check_output(out, FIGURE_SUFFIXES)
    trial = whole_number("trial", trial)
    explanation = Explanation(Replay(RunFolder.open(run_dir, parts), trial))
    if file:
        explanation.save(file)
    return explanation


@options_of(
    explain, out=option(Path, "FILE", "The figure: .png, .svg or .pdf; by default in RUN_DIR.")
)
def main(run_dir: Path, trial: int, out: Path | None = None, as_json: bool = False) -> None:
    """Say why the machine answered as it did in one trial, in words and a figure."""
    explanation = explain(run_dir, trial, out=out)
    if as_json:
        print_json(explanation.as_dict() | {"figure": out and str(out)})
        return
    print(explanation, flush=True)
    if out is None and is_read_only(run_dir):
        print(f"\n{run_dir} is read-only. For the figure, name a file elsewhere with --out.")
        return
    if out is None:
        out = unused(run_dir / f"explain-{trial}.png")
        explanation.save(out)
    print(f"\nThe figure is {out}.")
