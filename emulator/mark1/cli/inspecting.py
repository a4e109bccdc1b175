"""`mark1 trace` and `mark1 explain`."""

import os
from pathlib import Path
from typing import Annotated

import typer

import mark1
from mark1.cli.options import Json, RunDir, interruptible, print_json
from mark1.errors import InputError
from mark1.files import unused


def trace(
    run_dir: RunDir,
    signals: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SIGNAL]...",
            help="Such as 'cell[9,9].ohms' or 'r[*].volts'. With none, one whole path.",
        ),
    ] = None,
    trial: Annotated[int | None, typer.Option(metavar="N", help="A trial, counted from 0.")] = None,
    count: Annotated[int, typer.Option(metavar="N", help="How many trials, from --trial.")] = 1,
    start_s: Annotated[
        float | None, typer.Option("--from", metavar="SECONDS", help="Start of a time window.")
    ] = None,
    end_s: Annotated[
        float | None, typer.Option("--to", metavar="SECONDS", help="End of a time window.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help=".png, .svg, .pdf, .csv, .npz or .vcd; by default a PNG in RUN_DIR.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Show any signal of a run, for any trial or time, by replaying it.

    Signals: operator.phase, cell[ROW,COL].lux|ohms, s[N].volts|level|on, a[N].volts|on,
    r[N].volts|meter|on, pot[A,R].motor|position. * and slices such as 0:8 select many.
    """
    if out is None and _is_read_only(run_dir):
        raise InputError(f"{run_dir} is read-only. Name a file elsewhere with --out.")
    with interruptible():
        traces = mark1.trace(
            run_dir,
            signals or (),
            trial=trial,
            count=count,
            start_s=start_s,
            end_s=end_s,
            out=out,
            progress=True,
        )
        if out is None:
            out = unused(run_dir / ("trace.png" if trial is None else f"trace-{trial}.png"))
            traces.save(out)
    if as_json:
        units = {trace.name: trace.unit for trace in traces.uncut()}
        window = {"start_s": traces.start_s, "end_s": traces.end_s}
        print_json({"file": str(out), **window, "signals": units})
    else:
        print(f"{traces.title}\n  {traces}\nWrote {out}.")


def explain(
    run_dir: RunDir,
    trial: Annotated[int, typer.Option(metavar="N", help="The trial, counted from 0.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The figure: .png, .svg or .pdf; by default in RUN_DIR."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Say why the machine answered as it did in one trial, in words and a figure."""
    explanation = mark1.explain(run_dir, trial, out=out)
    if as_json:
        print_json(explanation.as_dict() | {"figure": out and str(out)})
        return
    print(explanation, flush=True)
    if out is None and _is_read_only(run_dir):
        print(f"\n{run_dir} is read-only. For the figure, name a file elsewhere with --out.")
        return
    if out is None:
        out = unused(run_dir / f"explain-{trial}.png")
        explanation.save(out)
    print(f"\nThe figure is {out}.")


def _is_read_only(folder: Path) -> bool:
    return folder.is_dir() and not os.access(folder, os.W_OK)
