"""`mark1.load`: the result in any folder that mark1 wrote."""

from pathlib import Path

from mark1.commands import history
from mark1.commands.result import Result, stored_run
from mark1.commands.study_results import AnyStudy, design_of, result_of
from mark1.errors import InputError
from mark1.settings import Name
from mark1.store.places import command_on
from mark1.studies.design import tasks_left
from mark1.studies.folder import StudyFolder, is_study


def load(run_dir: Name) -> Result | AnyStudy | history.History:
    """The result of a finished run or study, from its folder, in which nothing is written."""
    if history.is_history(run_dir):
        return history.stored_history(Path(run_dir))
    if not is_study(run_dir):
        return stored_run(run_dir)
    store = StudyFolder.open(run_dir)
    if tasks_left(design_of(store), store):
        command = command_on("resume", run_dir, store.setups())
        raise InputError(f"{run_dir}: the study did not finish. Finish it with `{command}`.")
    return result_of(store, store.path)
