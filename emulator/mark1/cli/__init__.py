"""The `mark1` command. Each command only parses its arguments, calls the API and prints."""

import sys

import typer

from mark1.cli import (
    catalogue,
    circuit,
    front_panel,
    inspecting,
    pictures,
    record,
    running,
    studying,
)
from mark1.errors import InputError

app = typer.Typer(
    help="A circuit-level emulator of Rosenblatt's Mark I Perceptron. Start with: mark1 run e-vs-x",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("list")(catalogue.list_shipped)
app.command()(catalogue.show)
app.command()(running.run)
app.command()(inspecting.trace)
app.command()(inspecting.explain)
app.command()(circuit.netlist)
app.command()(circuit.curves)
app.command()(circuit.fit)
app.command()(pictures.cards)
app.command()(pictures.classify)
app.command()(pictures.cords)
app.command()(studying.compare)
app.command()(studying.sweep)
app.command()(studying.resume)
app.command()(studying.report)
app.command()(record.history)
app.command()(record.diagnose)
app.command()(front_panel.panel)


def main() -> None:
    """Bad input exits with 2, and a fault of the system, such as a full disk, with 1."""
    try:
        app(prog_name="mark1")
    except InputError as error:
        print(f"mark1: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        notes = getattr(error, "__notes__", [])
        print(f"mark1: {place}{error.strerror or error}.", *notes, file=sys.stderr)
        sys.exit(1)
