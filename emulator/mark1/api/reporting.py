"""A run, a comparison or a sweep as one HTML file, and the means to repeat it."""

import shutil
from pathlib import Path

from mark1.api.running import load
from mark1.api.study_results import design_of, result_of
from mark1.errors import InputError
from mark1.files import check_output, numbered, written_whole
from mark1.reports.contents import run_contents, study_contents
from mark1.reports.page import page_html
from mark1.settings import Name
from mark1.store import RunFolder
from mark1.store.places import claim_folder, resume_command
from mark1.studies.design import tasks_left
from mark1.studies.folder import HEADER, INPUTS, StudyFolder, is_study


def report(run_dir: Name, out: Name | None = None) -> Path:
    """Write a page that opens offline, by default report.html in the folder. Return its path."""
    named = None if out is None else check_output(out, (".html", ".htm"))
    page = _page(run_dir).encode()
    path = named or _free_name(Path(run_dir), page)
    try:
        with written_whole(path) as scratch:
            scratch.write_bytes(page)
    except (PermissionError, IsADirectoryError) as error:
        raise InputError(
            f"{path}: cannot be written ({error.strerror}). Choose another with --out."
        ) from None
    return path


def copy_inputs(run_dir: Path, out: Path) -> Path:
    """Make `out` hold the same job, as if it had been interrupted at its very start."""
    if not is_study(run_dir):
        run = RunFolder.open(run_dir)
        if run.custom:
            raise InputError(
                f"{run_dir}: the run used your own {' and '.join(run.custom)}, which a folder "
                "cannot hold. Run the Python program that made it."
            )
        return RunFolder.create(out, run.setup, output=run.output).path
    study = StudyFolder.open(run_dir)
    folder = claim_folder(out, study.kind)
    for name in (INPUTS, HEADER):
        shutil.copyfile(study.path / name, folder / name)
    return folder


def _page(run_dir: Name) -> str:
    if not is_study(run_dir):
        run = load(run_dir)
        return page_html(run_contents(run, run.twin, RunFolder.open(run_dir), run.figure()))
    store = StudyFolder.open(run_dir)
    if tasks_left(design_of(store), store):
        command = resume_command(run_dir)
        raise InputError(f"{run_dir}: the study did not finish. Finish it with `{command}`.")
    study = result_of(store, store.path)
    return page_html(study_contents(study, store, study.figures()))


def _free_name(folder: Path, page: bytes) -> Path:
    """report.html, unless that holds something else, such as a report with a user's notes."""
    paths = numbered(folder / "report.html")
    return next(p for p in paths if not p.exists() or (p.is_file() and p.read_bytes() == page))
