"""Where a run or a study is written, and how to go on with it there."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mark1.errors import InputError
from mark1.files import check_not_stored
from mark1.settings import Name
from mark1.shell import command
from mark1.store.setup import Setup


def command_on(verb: str, folder: Name, setups: Iterable[Setup], **options: int) -> str:
    """For a shell, or for Python if the folder's `setups` need classes, which no shell can give."""
    classes = {own.name: None for setup in setups for own in setup.settings.own_parts.values()}
    if not classes:
        flags = (word for name, n in options.items() for word in (f"--{name}", str(n)))
        return command("mark1", verb, Path(folder), *flags)
    keywords = "".join(f"{name}={n}, " for name, n in options.items())
    return f"mark1.{verb}({Path(folder).as_posix()!r}, {keywords}parts=[{', '.join(classes)}])"


@contextmanager
def resumable(folder: Path | None, setups: Iterable[Setup]) -> Iterator[None]:
    """After Ctrl-C or a full disk, say how to go on with the run or study in `folder`."""
    try:
        yield
    except (KeyboardInterrupt, OSError) as error:
        if folder:
            resume = command_on("resume", folder, setups)
            error.add_note(f"What was finished is kept. Go on with: {resume}")
        raise


def check_unused(path: Path) -> None:
    check_not_stored(path)
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path} is not an empty folder. Choose another with --out.")


def claim_folder(out: Name | None, name: str) -> Path:
    """An empty folder to write in: `out`, or the first free one of runs/NAME-1, runs/NAME-2, ..."""
    try:
        if out is not None:
            path = Path(out)
            check_unused(path)
            path.mkdir(parents=True, exist_ok=True)
            return path
        Path("runs").mkdir(exist_ok=True)
        for number in itertools.count(1):
            path = Path("runs", f"{name}-{number}")
            with suppress(FileExistsError):
                path.mkdir()
                break
        return path
    except OSError as error:
        raise InputError(
            f"{error.filename}: cannot make this folder ({error.strerror}). "
            "Choose another with --out."
        ) from None
