"""What `compare`, `sweep` and `margins` share: a study's folder, from its inputs to its figures."""

import tempfile
from contextlib import suppress
from pathlib import Path

from mark1.commands.progress import progress_bar
from mark1.commands.study_results import (
    AnyStudy,
    Comparison,
    Margins,
    design_of,
    load_drawing,
    result_of,
)
from mark1.errors import InputError
from mark1.files import written_whole
from mark1.settings import Name
from mark1.store import layout
from mark1.store.places import check_unused, claim_folder, resumable
from mark1.studies import budget
from mark1.studies.design import Design, Unanswerable, carry_out
from mark1.studies.folder import INPUTS, StudyFolder
from mark1.studies.inputs import Variant, write_inputs
from mark1.studies.measures import run_seconds
from mark1.studies.parallel import check_jobs, connect, in_order

# A run that is kept, with its learning curve, takes about this many times as long as a bare one.
CURVE_COST = 4


def start_study(
    design: Design,
    variants: list[Variant],
    out: Name | bool | None,
    jobs: int | None,
    scheduler: str | None,
    progress: bool,
) -> AnyStudy:
    jobs = check_jobs(jobs)
    named = None if isinstance(out, bool) or not out else Path(out)
    if named and named.suffix.lower() in (".csv", ".png", ".html") and not named.is_dir():
        raise InputError(f"--out {named} names a folder, which gets the tables and the figures.")
    is_new = not (named and named.exists())
    if named:
        check_unused(named)
    if scheduler is not None:
        connect(scheduler).close()
    with tempfile.TemporaryDirectory(prefix="mark1-") as scratch:
        inputs = Path(scratch, INPUTS)
        with progress_bar("Drawing cords and cards", progress) as report:
            parts = write_inputs(inputs, variants, design.seeds, report)
        home = claim_folder(named if out else f"{scratch}/study", f"{design.name}-{design.kind}")
        store = StudyFolder.create(home, design.kind, design.model_dump(), inputs, parts)
        if not out:
            with progress_bar(design.name, progress) as report:
                carry_out(design, store, jobs, scheduler, report, lambda: None)
            return result_of(store, None)
    try:
        return finish_study(store, jobs, scheduler, progress)
    except Unanswerable:
        store.clear()
        if is_new:
            with suppress(OSError):  # Someone has put a file there meanwhile.
                store.path.rmdir()
        raise


def finish_study(store: StudyFolder, jobs: int, scheduler: str | None, progress: bool) -> AnyStudy:
    design = design_of(store)
    with resumable(store.path, store.setups() if store.parts else ()):
        with progress_bar(design.name, progress) as report:
            carry_out(design, store, jobs, scheduler, report, load_drawing)
        study = result_of(store, store.path)
        _write_results(study, store, jobs)
    return study


def _write_results(study: AnyStudy, store: StudyFolder, jobs: int) -> None:
    """Write what the folder lacks; a file that is there may hold a user's edits."""
    for name, table in study.tables().items():
        if not (file := store.path / f"{name}.csv").exists():
            table.to_csv(file)
    if isinstance(study, Margins) and study.budget and not (store.path / budget.FILE).exists():
        with written_whole(store.path / budget.FILE) as scratch:
            scratch.write_text(study.budget, "utf-8")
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
