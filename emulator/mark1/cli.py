"""The `mark1` program: it finds a command, and turns errors into messages."""

import atexit
import codecs
import gc
import importlib
import io
import os
import sys

import typer

from mark1.commands import SUMMARIES
from mark1.commands.options import interruptible
from mark1.errors import InputError
from mark1.files import guarding_inputs

_IN_ASCII = str.maketrans({"Ω": "ohm", "°": "deg", "·": "*", "…": "...", "≤": "<=", "≥": ">="})


def main() -> None:
    """Bad input exits with 2, and a fault of the system, such as a full disk, with 1."""
    # Most of a short command is imports, and a quarter of it went on searching them for garbage.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    # OpenBLAS's idle threads would spin for 2**28 cycles, in NumPy's copy and in SciPy's.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    codecs.register_error("spell_out", _spell_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="spell_out")
    try:
        with guarding_inputs(), interruptible():
            _app(sys.argv[1:])(prog_name="mark1")
    except InputError as error:
        print(f"mark1: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        notes = getattr(error, "__notes__", [])
        print(f"mark1: {place}{error.strerror or error}.", *notes, file=sys.stderr)
        sys.exit(1)


def _app(words: list[str]) -> typer.Typer:
    """Only a command that `words` name is imported, so that `mark1 --help` is quick."""
    app = typer.Typer(
        help="A circuit-level emulator of Rosenblatt's Mark I Perceptron. "
        "Start with: mark1 run e-vs-x",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    chosen = next((word for word in words if word in SUMMARIES), None)
    for name, summary in SUMMARIES.items():
        module = importlib.import_module(f"mark1.commands.{name}") if name == chosen else None
        command = interruptible()(module.main) if module else lambda: None
        app.command(name, short_help=summary)(command)
    return app


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    """What the output's encoding lacks: our symbols in letters, and anything else as an escape."""
    assert isinstance(error, UnicodeEncodeError)
    text = error.object[error.start : error.end].translate(_IN_ASCII)
    return text.encode("ascii", "backslashreplace").decode(), error.end
