"""The commands that make a run or a study again."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from mark1.settings.scenario import parse_value
from mark1.shell import command
from mark1.store import RunFolder
from mark1.studies.design import Design


class Repeat(NamedTuple):
    """`command` is as it was first given. `from_folder` needs no file outside the folder."""

    command: str | None
    from_folder: str | None
    custom: Sequence[str] = ()


def repeat_run(folder: RunFolder) -> Repeat:
    if folder.custom:
        return Repeat(None, None, folder.custom)
    return _repeat("run", folder.arguments, folder.path)


def repeat_study(design: Design, path: Path) -> Repeat:
    return _repeat(design.kind, design.arguments, path)


def _repeat(verb: str, arguments: Sequence[str] | None, path: Path) -> Repeat:
    words = [verb, *(arguments or ())]
    portable = (_portable(w) if flag in ("--set", "--vary") else w for flag, w in pairwise(words))
    given = None if arguments is None else command("mark1", verb, *portable)
    return Repeat(given, command("mark1", "repeat", path, "--out", "again"))


def _portable(word: str) -> str:
    """KEY=VALUE with TOML's single quotes if they mean the same: shells differ on double ones."""
    respelt = word.replace('"', "'")
    before, after = (parse_value(f"[{text.partition('=')[2]}]") for text in (word, respelt))
    return respelt if before and before == after else word
