"""The commands that make a run or a study again."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from mark1.runs import RunFolder
from mark1.studies.design import Design
from mark1.studies.folder import HEADER, INPUTS


class Repeat(NamedTuple):
    """`command` is as it was first given. `from_folder` needs no file outside the folder."""

    command: str | None
    from_folder: str | None
    custom: Sequence[str] = ()


def repeat_run(folder: RunFolder) -> Repeat:
    if folder.custom:
        return Repeat(None, None, folder.custom)
    steps = _from_folder(folder.path, ("run.json", "inputs.npz"), "again/snapshots")
    return Repeat(_command("run", folder.arguments), steps)


def repeat_study(design: Design, path: Path) -> Repeat:
    steps = _from_folder(path, (HEADER, INPUTS), "again")
    return Repeat(_command(design.kind, design.arguments), steps)


def _command(verb: str, arguments: Sequence[str] | None) -> str | None:
    return None if arguments is None else shlex.join(["mark1", verb, *arguments])


def _from_folder(path: Path, inputs: Sequence[str], needed: str) -> str:
    """A folder that holds the inputs and no results is a job interrupted at its very start."""
    folders = " ".join(dict.fromkeys(["again", needed]))
    copy = shlex.join(["cp", *(str(path / name) for name in inputs), "again"])
    return f"mkdir {folders} && {copy} && mark1 resume again"
