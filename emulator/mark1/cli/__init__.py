"""The `mark1` command. Each command only parses its arguments, calls the API and prints."""

import atexit
import codecs
import gc
import io
import sys

import typer

from mark1.cli import (
    catalogue,
    circuit,
    inspecting,
    panel,
    pictures,
    record,
    repeat,
    running,
    studying,
)
from mark1.errors import InputError
from mark1.files import guarding_inputs

_IN_ASCII = str.maketrans({"Ω": "ohm", "°": "deg", "·": "*", "…": "...", "≤": "<=", "≥": ">="})

app = typer.Typer(
    help="A circuit-level emulator of Rosenblatt's Mark I Perceptron. Start with: mark1 run e-vs-x",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for name, command, summary in (
    ("list", catalogue.list_shipped, "List the shipped scenarios, models and parts."),
    ("show", catalogue.show, "Show a model's parameters and their sources."),
    ("run", running.run, "Train a machine, test it, and keep the run."),
    ("trace", inspecting.trace, "Show any signal of a run, at any time."),
    ("explain", inspecting.explain, "Say why the machine answered as it did."),
    ("netlist", circuit.netlist, "Write one trial as a SPICE netlist."),
    ("curves", circuit.curves, "Draw a model's parts as a data sheet would."),
    ("fit", circuit.fit, "Fit a CdS cell to your measurements."),
    ("cards", pictures.cards, "Draw the cards as the cells will see them."),
    ("classify", pictures.classify, "Show new pictures to a trained machine."),
    ("cords", pictures.cords, "Export a run's plugboard as a cord list."),
    ("compare", studying.compare, "Set a model beside its ideal twin, over seeds."),
    ("sweep", studying.sweep, "Vary keys over seeds."),
    ("resume", studying.resume, "Finish an interrupted run or study."),
    ("repeat", repeat.repeat, "Do a run or study again, from its folder alone."),
    ("report", studying.report, "Turn a run or study into one HTML file."),
    ("history", record.history, "Rerun the Mark I's experiments."),
    ("diagnose", record.diagnose, "Tell why a task is not learned."),
    ("panel", panel.panel, "Open the front panel in a browser."),
):
    app.command(name, short_help=summary)(command)


def main() -> None:
    """Bad input exits with 2, and a fault of the system, such as a full disk, with 1."""
    # Most of a short command is imports, and a quarter of it went on searching them for garbage.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    codecs.register_error("spell_out", _spell_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="spell_out")
    try:
        with guarding_inputs():
            app(prog_name="mark1")
    except InputError as error:
        print(f"mark1: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        notes = getattr(error, "__notes__", [])
        print(f"mark1: {place}{error.strerror or error}.", *notes, file=sys.stderr)
        sys.exit(1)


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    """What the output's encoding lacks: our symbols in letters, and anything else as an escape."""
    assert isinstance(error, UnicodeEncodeError)
    text = error.object[error.start : error.end].translate(_IN_ASCII)
    return text.encode("ascii", "backslashreplace").decode(), error.end
