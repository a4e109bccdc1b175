"""Comparing two machines, sweeping keys, and finishing whatever was interrupted."""

import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, cast

from mark1.api.progress import progress_bar
from mark1.api.result import Result
from mark1.api.running import resume_run
from mark1.api.study_results import Comparison, Sweep, design_of, load_drawing, result_of
from mark1.cards import CardSource
from mark1.errors import InputError
from mark1.settings import Name
from mark1.settings.layers import dotted
from mark1.store import layout
from mark1.store.places import check_unused, resumable
from mark1.studies.compare import Pairs
from mark1.studies.design import Design, Request, carry_out
from mark1.studies.folder import INPUTS, StudyFolder, is_study
from mark1.studies.inputs import Variant, write_inputs
from mark1.studies.measures import run_seconds
from mark1.studies.parallel import check_jobs, connect, in_order
from mark1.studies.sweep import Grid

# A run that is kept, with its learning curve, takes about this many times as long as a bare one.
CURVE_COST = 4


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
    request = Request(scenario, cards, test_cards, model, dotted(overrides or {}, "--set"))
    asked = Pairs.ask(request, seed, seeds, against, attribute)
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
    goal: float | None = None,
    out: Name | bool | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Sweep:
    """Run every combination of the values in `vary`, on `seeds` seeds from `seed`.

    `vary` takes "model" and any key of `overrides`. `measure` and `plot` choose the figure.
    `goal` is the measure's least mean, by default 0.95, or its most where less is better. `out` is
    as for `compare`.
    """
    request = Request(scenario, cards, test_cards, model, dotted(overrides or {}, "--set"))
    asked = Grid.ask(request, seed, seeds, vary or {}, measure=measure, plot=plot, goal=goal)
    return cast(Sweep, _study(*asked, out, jobs, scheduler, progress))


def resume(
    run_dir: Name, *, jobs: int | None = None, scheduler: str | None = None, progress: bool = False
) -> Result | Comparison | Sweep:
    """Finish a run or a study, with exactly the result of an unbroken one, or only open it."""
    jobs = check_jobs(jobs)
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
    jobs = check_jobs(jobs)
    named = None if isinstance(out, bool) or not out else Path(out)
    if named and named.suffix.lower() in (".csv", ".png", ".html") and not named.is_dir():
        raise InputError(f"--out {named} names a folder, which gets the tables and the figures.")
    if named:
        check_unused(named)
    if scheduler is not None:
        connect(scheduler).close()
    with tempfile.TemporaryDirectory(prefix="mark1-") as scratch:
        inputs = Path(scratch, INPUTS)
        with progress_bar("Drawing cords and cards", progress) as report:
            write_inputs(inputs, variants, design.seeds, report)
        home = named if out else Path(scratch, "study")
        store = StudyFolder.create(home, design.name, design.kind, design.model_dump(), inputs)
        if not out:
            with progress_bar(design.name, progress) as report:
                carry_out(design, store, jobs, scheduler, report, lambda: None)
            return result_of(store, None)
    return _finished(store, jobs, scheduler, progress)


def _finished(
    store: StudyFolder, jobs: int, scheduler: str | None, progress: bool
) -> Comparison | Sweep:
    design = design_of(store)
    with resumable(store.path):
        with progress_bar(design.name, progress) as report:
            carry_out(design, store, jobs, scheduler, report, load_drawing)
        study = result_of(store, store.path)
        _write_results(study, store, jobs)
    return study


def _write_results(study: Comparison | Sweep, store: StudyFolder, jobs: int) -> None:
    """Write what the folder lacks; a file that is there may hold a user's edits."""
    for name, table in study.tables().items():
        if not (file := store.path / f"{name}.csv").exists():
            table.to_csv(file)
    is_finished, runs, work_s = (store.path / "summary.json").exists(), [], 0.0
    if isinstance(study, Comparison) and study.parting:
        seed = study.parting["seed"]
        with store.inputs() as inputs:
            for side, path in enumerate(study.kept_runs()):
                if not (path / "summary.json").is_file():
                    runs.append(study.design.run_job(inputs, side, seed, path))
                    work_s += CURVE_COST * run_seconds(inputs.setup(side, seed))

    def draw() -> None:
        if not is_finished:
            from mark1.figures.style import save_figure

            for name, figure in study.figures().items():
                save_figure(figure, store.path / f"{name}.png")

    list(in_order(runs, min(jobs, len(runs)), work_s, meanwhile=draw))
    if not is_finished:
        layout.write_json(store.path / "summary.json", study.summary)
