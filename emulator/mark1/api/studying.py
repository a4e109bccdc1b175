"""Comparing two machines, sweeping keys, and finishing whatever was interrupted."""

import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, cast

from mark1.api.progress import progress_bar
from mark1.api.result import Result
from mark1.api.running import resume_run
from mark1.api.study_results import Comparison, Sweep, design_of, result_of
from mark1.cards import CardSource
from mark1.errors import InputError
from mark1.runs import storage
from mark1.runs.places import check_unused, resumable
from mark1.settings import Name
from mark1.studies.design import Design, carry_out
from mark1.studies.folder import INPUTS, StudyFolder, is_study
from mark1.studies.grid import Grid
from mark1.studies.inputs import Variant, write_inputs
from mark1.studies.pairs import Pairs
from mark1.studies.parallel import check_jobs


def compare(
    scenario: Name | None = None,
    *,
    cards: CardSource | None = None,
    test_cards: CardSource | None = None,
    model: Name | None = None,
    against: Name | None = None,
    seeds: int = 10,
    seed: int = 0,
    overrides: Mapping[str, Any] | None = None,
    attribute: bool = False,
    out: Name | bool | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Comparison:
    """Run a model beside its ideal twin, or `against` another, on `seeds` seeds from `seed`.

    `attribute` also ranks the model's effects by the damage that they do. Nothing is kept unless
    `out` names a study folder, or is True for a new one under runs/.
    """
    asked = Pairs.ask(
        scenario, cards, test_cards, model, against, (seed, seeds), overrides, attribute
    )
    return cast(Comparison, _study(*asked, out, jobs, scheduler, progress))


def sweep(
    scenario: Name | None = None,
    vary: Mapping[str, Iterable[Any]] | None = None,
    *,
    cards: CardSource | None = None,
    test_cards: CardSource | None = None,
    model: Name | None = None,
    seeds: int = 5,
    seed: int = 0,
    overrides: Mapping[str, Any] | None = None,
    measure: str = "accuracy",
    plot: str = "auto",
    goal: float = 0.95,
    out: Name | bool | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Sweep:
    """Run every combination of the values in `vary`, on `seeds` seeds from `seed`.

    `vary` takes "model" and any key of `overrides`. `measure` and `plot` choose the figure, and
    `goal` is the mean accuracy that counts as success. `out` is as for `compare`.
    """
    view = measure, plot, goal
    asked = Grid.ask(scenario, cards, test_cards, model, vary or {}, (seed, seeds), overrides, view)
    return cast(Sweep, _study(*asked, out, jobs, scheduler, progress))


def resume(
    run_dir: Name, *, jobs: int | None = None, scheduler: str | None = None, progress: bool = False
) -> Result | Comparison | Sweep:
    """Finish a run or a study, with exactly the result of an unbroken one, or only open it."""
    check_jobs(jobs)
    if not is_study(run_dir):
        return resume_run(run_dir, progress=progress)
    return _finished(StudyFolder.open(run_dir), jobs, scheduler, progress)


def _study(
    design: Design,
    variants: list[Variant],
    out: Name | bool | None,
    jobs: int | None,
    scheduler: str | None,
    progress: bool,
) -> Comparison | Sweep:
    check_jobs(jobs)
    named = None if isinstance(out, bool) or not out else Path(out)
    if named and named.suffix.lower() in (".csv", ".png", ".html") and not named.is_dir():
        raise InputError(f"--out {named} names a folder, which gets the tables and the figures.")
    if named:
        check_unused(named)
    if scheduler is not None:
        from mark1.studies.cluster import connect

        connect(scheduler).close()
    with tempfile.TemporaryDirectory(prefix="mark1-") as scratch:
        inputs = Path(scratch, INPUTS)
        with progress_bar("Drawing cords and cards", progress) as report:
            write_inputs(inputs, variants, design.seeds, report)
        home = named if out else Path(scratch, "study")
        store = StudyFolder.create(home, design.name, design.kind, design.model_dump(), inputs)
        if not out:
            with progress_bar(design.name, progress) as report:
                carry_out(design, store, jobs, scheduler, report)
            return result_of(store, None)
    return _finished(store, jobs, scheduler, progress)


def _finished(
    store: StudyFolder, jobs: int | None, scheduler: str | None, progress: bool
) -> Comparison | Sweep:
    design = design_of(store)
    with resumable(store.path):
        with progress_bar(design.name, progress) as report:
            carry_out(design, store, jobs, scheduler, report)
        study = result_of(store, store.path)
        _write_results(study, store)
    return study


def _write_results(study: Comparison | Sweep, store: StudyFolder) -> None:
    """Write what the folder lacks; a file that is there may hold a user's edits."""
    for name, table in study.tables().items():
        if not (file := store.path / f"{name}.csv").exists():
            table.to_csv(file)
    if isinstance(study, Comparison) and (parting := study.parting):
        with store.inputs() as inputs:
            for side, path in enumerate(study.kept_runs()):
                study.design.keep_run(inputs, side, parting["seed"], path)
    if not (store.path / "summary.json").exists():
        from mark1.figures.style import save_figure

        for name, figure in study.figures().items():
            save_figure(figure, store.path / f"{name}.png")
        storage.write_json(store.path / "summary.json", study.summary)
