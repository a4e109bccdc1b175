"""What a report says of a run, a comparison, a sweep or the record rerun."""

import json
import textwrap
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from matplotlib.figure import Figure

from mark1.diagrams.sheet import Diagram
from mark1.diagrams.subject import Subject
from mark1.phrases import counted, duration, percent
from mark1.reports.notebook import Display
from mark1.reports.page import diagram_contents, page_html
from mark1.reports.parameters import listed
from mark1.reports.repeating import commands_for
from mark1.runs import Outcome
from mark1.settings.catalogue import shipped_keys
from mark1.settings.layers import dotted
from mark1.settings.model import unit_of
from mark1.shell import command
from mark1.store import RunFolder, Setup
from mark1.studies.compare_effects import culprits, names
from mark1.studies.compare_result import Comparison
from mark1.studies.folder import StudyFolder
from mark1.studies.history import MODELS, Rerun
from mark1.studies.margins_result import Margins
from mark1.studies.measures import points_text, share_text
from mark1.studies.study import Section
from mark1.studies.sweep_result import Sweep
from mark1.studies.table import Table, label

MOST_PARTS_NAMED = 50


def run_page(run: Outcome, findings: list[str], folder: RunFolder | None, figure: Figure) -> str:
    """With no `folder`, it is of a machine at the front panel."""
    setup, summary = run.setup, run.summary
    return page_html(
        kind="Run",
        name=setup.name,
        subtitle=f"Model {setup.model}, seed {setup.seed}",
        description=setup.description,
        tiles=[
            (percent(summary["accuracy"]), f"right on {counted(summary['test_cards'], 'card')}"),
            _learning_tile(summary),
            (f"{summary['trials']:,}", f"trials in all, {_taking(summary['machine_time_s'])}"),
            (percent(summary["saturated_fraction"]), f"of {setup.settings.words.pot}s at a stop"),
        ],
        findings=findings,
        figures=[figure],
        sections=[_by_label(run), *_events(setup)],
        repeat=folder and commands_for("run", folder.arguments, folder.path),
        custom=folder and folder.own_code,
        parameters=listed(setup),
        diagram=diagram_contents(Diagram(Subject.of(setup))),
    )


def study_page(
    study: Comparison | Margins | Sweep, store: StudyFolder, figures: Mapping[str, Figure]
) -> str:
    design, setup, sections = study.design, next(store.setups()), study.sections()
    varied, has_own_parts = _survey(store.setups())
    if isinstance(study, Comparison):
        other, setup = store.setups()
        tiles = _comparison_tiles(study)
        parameters = listed(setup, remarks=_departures(study, other, setup))
    elif isinstance(study, Margins):
        tiles, parameters = study.tiles(), listed(setup)
    else:
        tiles, parameters = _sweep_tiles(study), listed(setup, varied=varied)
        sections.reverse()  # The short table of limits before the long one.
    return page_html(
        kind=type(study).__name__,
        name=design.name,
        subtitle=study.title.removeprefix(design.name).removeprefix(" on").lstrip(": "),
        description=design.description,
        tiles=tiles,
        findings=study.findings(),
        commands=study.commands(),
        figures=figures.values(),
        sections=[*sections, *_events(setup, isinstance(study, Sweep))],
        repeat=commands_for(design.kind, design.arguments, store.path),
        custom=["parts"] * has_own_parts,
        parameters=parameters,
        diagram=diagram_contents(Diagram(Subject.of(setup))),
    )


def history_page(rerun: Rerun, display: Display) -> str:
    experiments = len(rerun.table) // len(MODELS)
    return page_html(
        kind="History",
        name="The record, rerun",
        subtitle=display.title,
        description=f"The Mark I's experiments on {', '.join(MODELS)}",
        tiles=[(f"{experiments}", "experiments"), (f"{len(rerun.runs):,}", "runs in all")],
        findings=display.findings,
        figures=display.figures,
        sections=display.sections,
        repeat={"again": command("mark1", "history", "--seeds", str(rerun.seeds)), "first": None},
    )


def _learning_tile(summary: Mapping[str, Any]) -> tuple[str, str]:
    trials, is_all_right = summary["learned_at_trial"], summary["train_accuracy"] == 1
    # The first release dated a clean pass, and did not test it.
    if summary["mistakes_since_learned"] is None and (trials is None or not is_all_right):
        return percent(summary["train_accuracy"]), "of the training deck right"
    if trials is None:
        return "not", "learned"
    lost = ", but lost since" * summary["lost"]
    return f"{trials:,}", f"trials to learn, {_taking(summary['learned_at_s'])}{lost}"


def _taking(seconds: float) -> str:
    return f"in {duration(seconds)}".replace(" ", "\N{NO-BREAK SPACE}")


def _comparison_tiles(study: Comparison) -> list[tuple[str, str]]:
    accuracy, (other, model) = study.differences[0], study.names
    noise = ", within noise" * accuracy["within_noise"]
    tiles = [
        (share_text(accuracy["ideal"]), f"accuracy, {other}"),
        (share_text(accuracy["analog"]), f"accuracy, {model}"),
        (points_text(accuracy["mean"]), f"points of difference{noise}"),
    ]
    if groups := culprits(study.effects):
        return [*tiles, (names(groups[0]), f"{'do' if groups[0][1:] else 'does'} the most damage")]
    seeds = "paired seeds" + ", one build" * study.is_one_build
    return [*tiles, (f"{study.design.seed_count:,}", seeds)]


def _sweep_tiles(study: Sweep) -> list[tuple[str, str]]:
    lowest, highest = (study.mean_text(point, study.design.judged) for point in study.extremes())
    meets = study.points["meets_goal"]
    return [
        (highest, f"{study.judged.title.lower()}, at the highest point"),
        (lowest, "at the lowest"),
        (f"{meets.sum():,} of {len(meets):,}", f"points have {study.goal_text}"),
        (f"{len(study.runs):,}", "runs" + ", one build" * study.is_one_build),
    ]


def _departures(study: Comparison, other: Setup, setup: Setup) -> dict[str, str]:
    """Where the other model differs. A twin only has its effects off, which needs no saying."""
    if study.design.is_twin:
        return {}
    return {
        key: f"{study.names[0]} has {label(given.value)} ({given.status})"
        for key, given in other.parameters.items()
        if key in setup.parameters and given.value != setup.parameters[key].value
    }


def _survey(setups: Iterable[Setup]) -> tuple[dict[str, str], bool]:
    """Every key that differs, be it through a varied model or part, and whether any part is a
    user's class. A sweep may have thousands of setups, so each is read once.
    """
    values, has_own_parts = dict[str, dict[Any, None]](), False
    for setup in setups:
        has_own_parts |= bool(setup.settings.own_parts)
        for key, given in setup.parameters.items():
            values.setdefault(key, {})[given.value] = None
    varied = {
        key: textwrap.shorten(", ".join(map(label, seen)), 300)
        for key, seen in values.items()
        if len(seen) > 1
    }
    return varied, has_own_parts


def _by_label(run: Outcome) -> Section:
    rows = []
    for name in run.labels:
        cards = run.tests[run.tests["label"] == name]
        if len(cards):
            wrong = Counter(cards["answer"][~cards["correct"]].tolist()).most_common(3)
            rows.append(
                {
                    "Label": name,
                    "Cards": len(cards),
                    "Right": share_text(cards["correct"].mean()),
                    "Mistaken for": ", ".join(f"{answer} ({count:,})" for answer, count in wrong),
                }
            )
    columns = list(rows[0])
    # With no teacher the lamps bear no names, so a wrong answer has none.
    if run.setup.settings.training.rule == "spontaneous" or run.tests["correct"].all():
        columns.pop()
    off = run.settings.words.motors_off
    note = f"Read with the {off}. ? is a pattern of lamps that stands for no label."
    return Section("Test cards by label", Table(rows, columns), note if len(columns) > 3 else "")


def _event_value(key: str, value: Any) -> str:
    if key == "parts" and len(value) > MOST_PARTS_NAMED:
        return f"{value[:MOST_PARTS_NAMED]} and {len(value) - MOST_PARTS_NAMED:,} more"
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return f"{label(value)} {unit_of(key) if key in shipped_keys() else ''}".strip()


def _events(setup: Setup, may_vary: bool = False) -> list[Section]:
    rows = []
    for event in setup.events:
        details = event.model_dump(exclude_unset=True, exclude={"action", "at_trial", "at_s"})
        when = f"trial {event.at_trial:,}" if event.at_s is None else f"at {duration(event.at_s)}"
        given = dotted(details.pop("values", details), event.action)
        texts = [f"{key} = {_event_value(key, value)}" for key, value in given.items()]
        rows += [{"When": when, "Action": event.action, "Details": text} for text in texts or [""]]
    note = "As at the first point of the sweep." if may_vary else ""
    return [Section("Timed events", Table(rows), note)] if rows else []
