"""Finding and opening TOML files: a shipped one by its name, or a user's by its path."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any, Literal

from mark1.errors import InputError, did_you_mean
from mark1.files import read_text

Kind = Literal["model", "part", "scenario"]
FOLDERS: dict[Kind, str] = {"model": "models", "part": "models/parts", "scenario": "scenarios"}
MAX_TOML_BYTES = 1_000_000
# tomllib's time grows with the square of a dotted key's length.
_ENDLESS_KEY = re.compile(r"""(?:\.[\w"' \t-]++){100}""")

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the data inside the package; a checkout holds it beside emulator/.
DATA = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parents[1]


def shipped(kind: Kind) -> dict[str, Path]:
    return dict(sorted((path.stem, path) for path in (DATA / FOLDERS[kind]).glob("*.toml")))


def find(kind: Kind, name: object, folder: Path, place: str = "") -> Path:
    """The file that `name` stands for; a path is relative to `folder`."""
    lead = f"{place}: " if place else ""
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"{lead}{name!r} is not a {kind}. Give a name or a path, in quotes.")
    known, text = shipped(kind), os.fspath(name)
    if isinstance(name, str) and name.lower() in known:
        return known[name.lower()]
    if kind == "scenario" and text.lower().endswith((".npz", ".csv", ".tsv")):
        raise InputError(f"{text!r} is not a scenario. If it holds cards, put --cards before it.")
    for path in (user_path(text, folder), user_path(text + ".toml", folder)):
        if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on an overlong name)
            return path
    hint = did_you_mean(text, known)
    if kind == "scenario" and os.path.isdir(text):  # noqa: PTH112
        hint = "If the folder holds cards, put --cards before it."
    raise InputError(f"{lead}{text!r} is neither a shipped {kind} nor a file. {hint}")


def user_path(text: str, folder: Path) -> Path:
    """A path as written in a file, on any system."""
    return folder / os.path.expanduser(text.replace("\\", "/"))  # noqa: PTH111 (never raises)


def is_shipped(path: Path) -> bool:
    return any(path.parent == DATA / folder for folder in FOLDERS.values())


def title(path: Path) -> str:
    """What messages call a file: a shipped one by its name, so that no install path shows."""
    return path.name if is_shipped(path) else str(path)


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path, MAX_TOML_BYTES)
    if _ENDLESS_KEY.search(text):
        raise InputError(f"{title(path)}: a key has over 100 parts. Is it the right file?")
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        hint = "Text goes in straight quotes, and numbers take a decimal point and no unit."
        if re.search("hex value|Unescaped|Escaped character", str(error)):
            hint = "Write a path with / in place of each backslash."
        raise InputError(f"{title(path)}: not valid TOML: {error}. {hint}") from None
    return lower_keys(table, title(path))


def lower_keys(table: dict[str, Any], origin: str) -> dict[str, Any]:
    """`table` with its own keys in lower case. Keys further down may be users' labels."""
    lowered = {key.strip().lower(): value for key, value in table.items()}
    if len(lowered) < len(table):
        twice = next(key for key in table if key not in lowered)
        raise InputError(f"{origin}: {twice} is given twice, in different case. Keep one.")
    return lowered
