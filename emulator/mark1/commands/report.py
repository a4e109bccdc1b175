"""`mark1 report`: a run, a comparison or a sweep as one HTML file."""

from pathlib import Path
from typing import Any

from mark1.commands.options import option, options_of, reply
from mark1.commands.result import load
from mark1.commands.study_results import design_of, result_of
from mark1.errors import InputError
from mark1.files import check_output, numbered, written_whole
from mark1.reports.contents import run_page, study_page
from mark1.settings import Name
from mark1.store import RunFolder
from mark1.store.places import resume_command
from mark1.studies.design import tasks_left
from mark1.studies.folder import StudyFolder, is_study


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


def _page(run_dir: Name) -> str:
    if not is_study(run_dir):
        run = load(run_dir)
        return run_page(run, run.findings(), RunFolder.open(run_dir), run.figure())
    store = StudyFolder.open(run_dir)
    if tasks_left(design_of(store), store):
        command = resume_command(run_dir)
        raise InputError(f"{run_dir}: the study did not finish. Finish it with `{command}`.")
    study = result_of(store, store.path)
    return study_page(study, store, study.figures())


def _free_name(folder: Path, page: bytes) -> Path:
    """report.html, unless that holds something else, such as a report with a user's notes."""
    paths = numbered(folder / "report.html")
    return next(p for p in paths if not p.exists() or (p.is_file() and p.read_bytes() == page))


@options_of(report, out=option(Path, "FILE.html", "By default report.html in RUN_DIR."))
def main(as_json: bool = False, **options: Any) -> None:
    """Turn a run, a comparison or a sweep into one HTML file that opens offline."""
    path = report(**options)
    reply(as_json, {"report": str(path)}, f"The report is in {path}.")
