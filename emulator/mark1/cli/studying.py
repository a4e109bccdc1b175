"""`mark1 compare`, `mark1 sweep`, `mark1 resume` and `mark1 report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import mark1
from mark1.cli.options import (
    Cards,
    Jobs,
    Json,
    Model,
    OptionalScenario,
    RunDir,
    Set,
    TestCards,
    interruptible,
    overrides,
    print_json,
)
from mark1.cli.running import print_result

if TYPE_CHECKING:
    from mark1.studies.study import Study

Seeds = Annotated[int, typer.Option(metavar="N", help="How many seeds to run.")]
FirstSeed = Annotated[int, typer.Option(metavar="N", help="The first of the seeds.")]
Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The study folder; by default one under runs/.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")
]


def compare(
    scenario: OptionalScenario = None,
    seeds: Seeds = 10,
    attribute: Annotated[
        bool, typer.Option("--attribute", help="Rank the effects by the damage that they do.")
    ] = False,
    model: Model = None,
    against: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="A model in place of the ideal twin.")
    ] = None,
    cards: Cards = None,
    test_cards: TestCards = None,
    seed: FirstSeed = 0,
    assignments: Set = None,
    out: Out = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Run a model beside its ideal twin on paired seeds, and say what is lost."""
    with interruptible():
        study = mark1.compare(
            scenario,
            cards=cards,
            test_cards=test_cards,
            model=model,
            against=against,
            seeds=seeds,
            seed=seed,
            overrides=overrides(assignments),
            attribute=attribute,
            out=out or True,
            jobs=jobs,
            scheduler=scheduler,
            progress=True,
        )
    _print_study(study, as_json)


def sweep(
    scenario: OptionalScenario = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B,C", help="A key, or `model`, and its values. May repeat."),
    ] = None,
    seeds: Seeds = 5,
    measure: Annotated[
        str, typer.Option(metavar="NAME", help="What to plot and judge, such as learned.")
    ] = "accuracy",
    plot: Annotated[str, typer.Option(metavar="auto|lines|heat", help="How to plot it.")] = "auto",
    goal: Annotated[
        float | None,
        typer.Option(metavar="VALUE", help="The measure's mean that counts as success; 0.95."),
    ] = None,
    model: Model = None,
    cards: Cards = None,
    test_cards: TestCards = None,
    seed: FirstSeed = 0,
    assignments: Set = None,
    out: Out = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Vary keys over seeds, for a tidy CSV and a line plot or a heat map."""
    with interruptible():
        from mark1.studies.sweep import parse_variations

        study = mark1.sweep(
            scenario,
            parse_variations(vary or []),
            cards=cards,
            test_cards=test_cards,
            model=model,
            seeds=seeds,
            seed=seed,
            overrides=overrides(assignments),
            measure=measure,
            plot=plot,
            goal=goal,
            out=out or True,
            jobs=jobs,
            scheduler=scheduler,
            progress=True,
        )
    _print_study(study, as_json)


def resume(
    run_dir: RunDir, jobs: Jobs = None, scheduler: Scheduler = None, as_json: Json = False
) -> None:
    """Finish a run or a study that was interrupted."""
    with interruptible():
        result = mark1.resume(run_dir, jobs=jobs, scheduler=scheduler, progress=True)
    if isinstance(result, mark1.Result):
        print_result(result, as_json)
    else:
        _print_study(result, as_json)


def report(
    run_dir: RunDir,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="By default report.html in RUN_DIR.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Turn a run, a comparison or a sweep into one HTML file that opens offline."""
    path = mark1.report(run_dir, out)
    if as_json:
        print_json({"report": str(path)})
    else:
        print(f"The report is in {path}.")


def _print_study(study: "Study", as_json: bool) -> None:
    if as_json:
        print_json(study.summary | {"run_dir": str(study.folder)})
    else:
        print(f"{study}\n\nThe study is in {study.folder}, with runs.csv and its figures.")
