"""`mark1 netlist`, `mark1 curves` and `mark1 fit`."""

import dataclasses
import sys
from pathlib import Path
from typing import Annotated

import typer

import mark1
from mark1.cli.options import Json, RunDir, Seed, Set, interruptible, overrides, print_json
from mark1.shell import command


def netlist(
    run_dir: RunDir,
    trial: Annotated[int, typer.Option(metavar="N", help="The trial, counting from 0.")],
    out: Annotated[Path, typer.Option(metavar="FILE.cir", help="The netlist to write.")],
    check: Annotated[
        bool, typer.Option("--check", help="Run ngspice, and compare; exit with 1 if they differ.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Write one trial as a SPICE netlist, for ngspice."""
    written = mark1.netlist(run_dir, trial, out=out)
    if not as_json:
        print(f"{written!r}.\nRun it with: {command('ngspice', '-b', out)}", flush=True)
    agreement, figures = None, {}
    if check:
        print("Waiting for ngspice. A full-size machine takes minutes.", file=sys.stderr)
        with interruptible():
            agreement = written.check()
        figures = dataclasses.asdict(agreement) | {"failures": agreement.failures}
    if as_json:
        print_json({"netlist": str(out)} | figures)
    elif agreement:
        print(agreement)
    if agreement and agreement.failures:
        raise typer.Exit(1)


def curves(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The figure: .png, .svg or .pdf.")],
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A shipped name, or a file.")] = (
        "mark1"
    ),
    seed: Seed = 0,
    assignments: Set = None,
) -> None:
    """Draw a model's parts as a data sheet would."""
    drawn = mark1.curves(model, out=out, seed=seed, overrides=overrides(assignments))
    print(f"{drawn.title}: {out}")


def fit(
    files: Annotated[
        list[Path], typer.Argument(metavar="CSV...", help="Resistance against light or time.")
    ],
    out: Annotated[Path, typer.Option(metavar="PART.toml", help="The part card to write.")],
    lux: Annotated[
        float | None, typer.Option(metavar="LX", help="The light of a step with no lux column.")
    ] = None,
    figure: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The figure; else a new one by the card.")
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option(metavar="HEADER=UNIT", help="What a column holds. Repeatable."),
    ] = None,
    step_at_s: Annotated[float, typer.Option(metavar="S", help="The time of the step.")] = 0.0,
    divider_ohms: Annotated[
        float | None, typer.Option(metavar="OHMS", help="A divider's fixed resistor.")
    ] = None,
    full_scale: Annotated[
        float | None, typer.Option(metavar="N", help="Its supply, in the column's volts or counts.")
    ] = None,
    cell_side: Annotated[
        str | None, typer.Option(metavar="supply|ground", help="What the cell's far leg is on.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Fit a CdS cell to your measurements, and write it as a part card."""
    found = mark1.fit(
        files,
        out=out,
        lux=lux,
        figure=figure or True,
        columns=dict(pair.rpartition("=")[::2] for pair in columns or ()),
        step_at_s=step_at_s,
        divider_ohms=divider_ohms,
        full_scale=full_scale,
        cell_side=cell_side,
    )
    if as_json:
        print_json(found.summary | {"part": str(out), "figure": str(found.figure_path)})
        return
    print(f"{found!r}\nWrote {out} and {found.figure_path}.")
    print("Use it with:", command("mark1", "run", "e-vs-x", "--set", f"cells.part={out}"))
