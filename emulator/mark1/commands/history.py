"""`mark1 history`: the Mark I's record, rerun."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mark1.commands.options import option, options_of, reply
from mark1.commands.progress import progress_bar
from mark1.commands.study_results import load_drawing
from mark1.errors import whole_number
from mark1.reports.notebook import Display, Pictured
from mark1.settings import Name
from mark1.store.integrity import intact, read_header, write_header
from mark1.store.layout import fingerprint
from mark1.store.places import claim_folder
from mark1.studies.history import MAX_SEEDS, NOTES, Rerun, rerun
from mark1.studies.history_figure_8 import FIGURE_8_TITLE, figure_8_in_words
from mark1.studies.parallel import check_jobs
from mark1.studies.study import Section
from mark1.studies.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

HEADER, FORMAT_VERSION = "history.json", 1
_TABLES = ("runs", "table", "conditions", "figure_8")


@dataclass(frozen=True, repr=False)
class History(Rerun, Pictured):
    """`folder` holds history.png, runs.csv and history.json, if they were asked for."""

    folder: Path | None = None

    def figure(self) -> "Figure":
        from mark1.figures.history_figure import history_figure

        return history_figure(self)

    def _display(self) -> Display:
        sections = [
            Section("The experiments", self.side_by_side(), " ".join(NOTES)),
            Section("Two typefaces", self.conditions_side_by_side()),
            Section(FIGURE_8_TITLE, figure_8_in_words(self.figure_8)),
        ]
        return Display(self.title, [], [self.figure()], sections)

    def _reply(self, as_json: bool) -> None:
        where = f"The figure is history.png in {self.folder}; runs.csv has every run."
        reply(as_json, self.summary | {"folder": str(self.folder)}, self, "", where)


def is_history(folder: Name) -> bool:
    return Path(folder, HEADER).is_file()


def stored_history(folder: Path) -> History:
    with intact(folder / HEADER):
        stored = read_header(folder / HEADER, FORMAT_VERSION)
        if fingerprint(stored["results"], {}) != stored["fingerprint"]:
            raise ValueError("it was changed after it was written")
    tables = {name: Table(stored["results"][name]) for name in _TABLES}
    return History(stored["results"]["seeds"], **tables, folder=folder)


def history(
    *,
    seeds: int = 10,
    jobs: int | None = None,
    out: Name | bool | None = None,
    progress: bool = False,
) -> History:
    """Run the Mark I's experiments on ideal, mark1 and mark1-1960, with seeds from 0.

    Nothing is written unless `out` names an empty folder, or is True for a new one under runs/.
    """
    seeds, jobs = whole_number("seeds", seeds, 1, MAX_SEEDS), check_jobs(jobs)
    folder = claim_folder(None if out is True else out, "history") if out else None
    meanwhile = load_drawing if folder else lambda: None
    with progress_bar("history", progress) as report:
        result = History(**vars(rerun(seeds, jobs, report, meanwhile)), folder=folder)
    if folder:
        result.runs.to_csv(folder / "runs.csv")
        result.save(folder / "history.png")
        results = {"seeds": seeds} | {name: [*getattr(result, name)] for name in _TABLES}
        header = {"results": results, "fingerprint": fingerprint(results, {})}
        write_header(folder / HEADER, FORMAT_VERSION, header)
    return result


@options_of(
    history,
    seeds=option(int, "N", "Runs of each experiment."),
    out=option(Path, "DIR", "For the figure and the runs; by default runs/history-N."),
)
def main(out: Path | None = None, as_json: bool = False, **options: Any) -> None:
    """Rerun the Mark I's experiments, and set the results beside the record."""
    history(out=out or True, **options)._reply(as_json)
