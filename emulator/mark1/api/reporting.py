"""A run, a comparison or a sweep as one HTML file."""

import itertools
import shlex
from pathlib import Path

from mark1.api.running import load
from mark1.api.study_results import design_of, result_of
from mark1.errors import InputError
from mark1.files import written_whole
from mark1.reports.contents import run_contents, study_contents
from mark1.reports.page import page_html
from mark1.runs import RunFolder
from mark1.settings import Name
from mark1.studies.design import tasks_left
from mark1.studies.folder import StudyFolder, is_study


def report(run_dir: Name, out: Name | None = None) -> Path:
    """Write a page that opens offline, by default report.html in the folder. Return its path."""
    if out is not None and Path(out).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out}: a report's name must end in .html.")
    if out is not None and not Path(out).parent.is_dir():
        raise InputError(f"{out}: there is no folder {Path(out).parent}. Make it first.")
    page = _page(run_dir).encode()
    path = _free_name(Path(run_dir), page) if out is None else Path(out)
    try:
        with written_whole(path) as scratch:
            scratch.write_bytes(page)
    except (PermissionError, IsADirectoryError) as error:
        raise InputError(
            f"{path}: cannot be written ({error.strerror}). Choose another with --out."
        ) from None
    return path


def _page(run_dir: Name) -> str:
    if not is_study(run_dir):
        run = load(run_dir)
        return page_html(run_contents(run, run.twin, RunFolder.open(run_dir), run.figure()))
    store = StudyFolder.open(run_dir)
    if tasks_left(design_of(store), store):
        command = shlex.join(["mark1", "resume", str(run_dir)])
        raise InputError(f"{run_dir}: the study did not finish. Finish it with `{command}`.")
    study = result_of(store, store.path)
    return page_html(study_contents(study, store, study.figures()))


def _free_name(folder: Path, page: bytes) -> Path:
    """report.html, unless that holds something else, such as a report with a user's notes."""
    names = itertools.chain(["report.html"], (f"report-{n}.html" for n in itertools.count(2)))
    paths = (folder / name for name in names)
    return next(p for p in paths if not p.exists() or (p.is_file() and p.read_bytes() == page))
