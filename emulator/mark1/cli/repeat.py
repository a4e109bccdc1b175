"""`mark1 repeat`."""

from pathlib import Path
from typing import Annotated

import typer

from mark1.cli.options import Jobs, Json, RunDir
from mark1.cli.studying import resume


def repeat(
    run_dir: RunDir,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder.")],
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Do a run or a study again, from the inputs that its folder holds."""
    from mark1.api.reporting import copy_inputs

    resume(copy_inputs(run_dir, out), jobs=jobs, as_json=as_json)
