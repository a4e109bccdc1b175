"""Rerunning the Mark I's record, and finding out why a task is not learned."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mark1.api.progress import progress_bar
from mark1.api.study_results import load_drawing
from mark1.cards import CardSource
from mark1.errors import whole_number
from mark1.runs import prepare
from mark1.settings import Name
from mark1.store.places import claim_folder
from mark1.studies.history import MAX_SEEDS, Rerun, rerun
from mark1.studies.parallel import check_jobs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from mark1.studies.diagnose_result import Diagnosis


@dataclass(frozen=True, repr=False)
class History(Rerun):
    """`folder` holds history.png and runs.csv, if they were asked for."""

    folder: Path | None = None

    def figure(self) -> "Figure":
        from mark1.figures.history_figure import history_figure

        return history_figure(self)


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
        from mark1.figures.style import save_figure

        result.runs.to_csv(folder / "runs.csv")
        save_figure(result.figure(), folder / "history.png")
    return result


def diagnose(
    scenario: Name | None = None,
    *,
    cards: CardSource | None = None,
    test_cards: CardSource | None = None,
    model: Name | None = None,
    seed: int = 0,
    overrides: Mapping[str, Any] | None = None,
    progress: bool = False,
) -> "Diagnosis":
    """Say whether the run that `mark1.run` would make learns its cards, and if not, why not."""
    from mark1.studies.diagnose import diagnose

    setup, _ = prepare(
        scenario, cards=cards, test_cards=test_cards, model=model, seed=seed, overrides=overrides
    )
    with progress_bar(setup.name, progress) as report:
        return diagnose(setup, report)
