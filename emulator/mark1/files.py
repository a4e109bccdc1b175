"""Reading users' files within a limit, and writing ours so that a crash leaves none half-made."""

import itertools
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from mark1.errors import InputError

FIGURE_SUFFIXES = (".png", ".svg", ".pdf")
_RUN_FILES = ("inputs.npz", "machine.npz", "trials.csv")


def check_size(path: Path, limit_bytes: int) -> None:
    """Refuse a path that is not a file of at most `limit_bytes`."""
    if not path.is_file():
        raise InputError(f"{path}: no such file. Check the name and the folder.")
    size = path.stat().st_size
    if size > limit_bytes:
        raise InputError(
            f"{path}: {size / 1e6:,.1f} MB is over the limit of {limit_bytes / 1e6:,.0f} MB "
            "for this kind of file. Check that it is the right one, or make it smaller."
        )


def read_text(path: Path, limit_bytes: int) -> str:
    """A user's text file: UTF-8 with or without a BOM, with any line ending."""
    check_size(path, limit_bytes)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path}: byte {error.start} is not UTF-8 text. Save the file as UTF-8."
        ) from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from None


def check_output(name: str | os.PathLike[str], suffixes: Sequence[str]) -> Path:
    """Refuse, before any work, a file to write that is of the wrong kind or in no folder."""
    path = Path(name)
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: the name must end in {', '.join(suffixes)}.")
    if path.is_dir() or not path.parent.is_dir():
        fault = "it is a folder" if path.is_dir() else f"there is no folder {path.parent}"
        raise InputError(f"{path} cannot be written: {fault}. Choose another name.")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"{path} cannot be written: its folder is read-only. Choose another.")
    if path.name.lower() in _RUN_FILES and (path.parent / "run.json").exists():
        raise InputError(f"{path} is part of a run. Choose another name.")
    return path


def numbered(path: Path) -> Iterator[Path]:
    """NAME.ext, NAME.2.ext, NAME.3.ext, ...: where to look for a name that overwrites nothing."""
    yield path
    for number in itertools.count(2):
        yield path.with_stem(f"{path.stem}.{number}")


def unused(path: Path) -> Path:
    return next(name for name in numbered(path) if not name.exists())


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` only if the block finishes."""
    scratch = path.with_name(f".{os.getpid()}-{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, scratch, str(scratch)):
            error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def as_cell_text(text: str) -> str:
    """Users' text for a CSV cell, marked so that a spreadsheet does not run it as a formula."""
    if not text.lstrip().startswith(("=", "+", "-", "@")):
        return text
    return text if text[1:].replace(".", "", 1).isdecimal() and text[0] == "-" else "'" + text
