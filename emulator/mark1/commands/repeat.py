"""`mark1 repeat`: a run or a study again, from its folder alone."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mark1.commands.history import History, history, is_history, stored_history
from mark1.commands.options import option, options_of
from mark1.commands.result import Result
from mark1.commands.resume import resume
from mark1.commands.study_results import AnyStudy
from mark1.errors import InputError
from mark1.settings import Name
from mark1.store import RunFolder
from mark1.store.places import claim_folder
from mark1.studies.folder import HEADER, INPUTS, StudyFolder, is_study
from mark1.studies.parallel import check_jobs


def repeat(
    run_dir: Name,
    *,
    out: Name | None = None,
    jobs: int | None = None,
    parts: Sequence[type] = (),
    progress: bool = False,
) -> Result | AnyStudy | History:
    """Do a stored job again, in the folder `out` or else in a new one under runs/.

    `parts` are the classes of your own that it had.
    """
    jobs, name = check_jobs(jobs), f"{Path(run_dir).resolve().name}-again"
    if is_history(run_dir):
        seeds = stored_history(Path(run_dir)).seeds
        return history(seeds=seeds, jobs=jobs, out=claim_folder(out, name), progress=progress)
    # The new folder holds the same job, as if that had been interrupted at its very start.
    if is_study(run_dir):
        study = StudyFolder.open(run_dir, parts)
        for setup in study.setups():
            setup.check_parts(study.path)
        folder = claim_folder(out, name)
        for file in (INPUTS, HEADER):
            shutil.copyfile(study.path / file, folder / file)
    else:
        run = RunFolder.open(run_dir, parts)
        run.setup.check_parts(run.path)
        if run.custom:
            raise InputError(
                f"{run_dir}: the run used your own {' and '.join(run.own_code)}, which a folder "
                "cannot hold. Run the Python program that made it."
            )
        setup = run.setup.given_by(None if run.arguments is None else tuple(run.arguments))
        folder = RunFolder.create(claim_folder(out, name), setup, output=run.output).path
    return resume(folder, jobs=jobs, parts=parts, progress=progress)


@options_of(repeat, out=option(Path, "DIR", "A new folder; by default runs/NAME-again-N."))
def main(as_json: bool = False, **options: Any) -> None:
    """Do a run or a study again, from the inputs that its folder holds."""
    repeat(**options)._reply(as_json)
