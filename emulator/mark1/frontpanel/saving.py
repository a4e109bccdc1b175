"""Keeping what was done at the panel as an ordinary run folder."""

import tempfile
from pathlib import Path

from mark1.errors import InputError
from mark1.runs import Session, train
from mark1.store import RunFolder, Setup


def save_run(record: Setup, out: Path | None = None) -> Path:
    """Train a new machine on `record`, in `out` or in a new folder under runs/."""
    from mark1.figures.run_figure import run_figure
    from mark1.figures.style import save_figure

    folder = RunFolder.create(out, record)
    outcome = train(Session(record), folder)
    save_figure(run_figure(outcome, None), folder.path / "run.png")
    return folder.path


def rescue_run(record: Setup) -> Path:
    """The last chance to save: if runs/ cannot be written, a temporary folder will do."""
    try:
        return save_run(record)
    except (InputError, OSError):
        return save_run(record, Path(tempfile.mkdtemp(prefix="mark1-panel-")))
