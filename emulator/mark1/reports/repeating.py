"""The commands that make a run or a study again."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from mark1.settings.scenario import parse_value
from mark1.shell import command


def commands_for(verb: str, arguments: Sequence[str] | None, path: Path) -> dict[str, str | None]:
    """`command` is as it was first given. `from_folder` needs no file outside the folder."""
    words = [verb, *(arguments or ())]
    portable = (_portable(w) if flag in ("--set", "--vary") else w for flag, w in pairwise(words))
    return {
        "command": None if arguments is None else command("mark1", verb, *portable),
        "from_folder": command("mark1", "repeat", path, "--out", "again"),
    }


def _portable(word: str) -> str:
    """KEY=VALUE with TOML's single quotes if they mean the same: shells differ on double ones."""
    respelt = word.replace('"', "'")
    before, after = (parse_value(f"[{text.partition('=')[2]}]") for text in (word, respelt))
    return respelt if before and before == after else word
