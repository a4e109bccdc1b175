"""Reading stored files, so that a damaged one or a later format is refused by name."""

import json
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from mark1.arrays import State
from mark1.errors import InputError
from mark1.files import read_text

MAX_JSON_BYTES = 20_000_000
MAX_ARRAY_BYTES = 2_000_000_000
# What json, zipfile and NumPy's header parser raise between them when a bit has flipped.
_UNREADABLE = (
    ValueError,
    TypeError,
    OSError,
    EOFError,
    RuntimeError,
    SyntaxError,
    tokenize.TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


def read_header(file: Path, kind: str, latest: int) -> dict[str, Any]:
    """The JSON that describes a folder, if it is of this `kind` and in a version that we read."""
    header: dict[str, Any] = json.loads(read_text(file, MAX_JSON_BYTES))
    if header["format"] != kind or header["format_version"] < 1:
        raise ValueError(f"it does not describe a {kind.removeprefix('mark1 ')}")
    if header["format_version"] > latest:
        raise InputError(
            f"{file}: format version {header['format_version']} is from a later release, "
            f"and this one reads up to version {latest}. Upgrade mark1."
        )
    return header


def read_arrays(file: Path, *names: str) -> State:
    with intact(file), file.open("rb") as opened, np.load(opened, allow_pickle=False) as archive:
        if sum(member.file_size for member in archive.zip.infolist()) > MAX_ARRAY_BYTES:
            raise ValueError("it is larger than any run makes it")
        return {name: archive[name] for name in names or archive.files}


def damaged(file: Path, reason: str) -> InputError:
    return InputError(f"{file} is damaged: {reason}. Restore it from a copy, or run again.")


@contextmanager
def intact(file: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError:
        raise damaged(file, "it is missing") from None
    except KeyError as error:
        raise damaged(file, f"it lacks {error}") from None
    except _UNREADABLE as error:
        is_ours = type(error) is ValueError and str(error).startswith("it")
        raise damaged(file, str(error) if is_ours else "it cannot be read") from None
