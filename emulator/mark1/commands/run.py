"""`mark1 run`: training a machine, and finishing a run that was interrupted."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from mark1.arrays import Records
from mark1.cards import CardSource
from mark1.commands.options import option, options_of
from mark1.commands.progress import progress_bar
from mark1.commands.result import FIGURE, PROBES_FIGURE, Result, stored_run
from mark1.errors import InputError
from mark1.machine import Machine, Process
from mark1.machine import part_of_circuit as part_of_circuit
from mark1.probes.spool import Spool, has_mark
from mark1.runs import Session, prepare, train, training
from mark1.runs.weights import with_weights
from mark1.settings import Name, Scenario
from mark1.signals import select
from mark1.store import RunFolder
from mark1.store.places import check_unused, resumable
from mark1.store.probes import is_pending, probe_names


def run(
    scenario: Name | None = None,
    *,
    cards: CardSource | None = None,
    test_cards: CardSource | None = None,
    model: Name | None = None,
    seed: int = 0,
    overrides: Mapping[str, Any] | None = None,
    weights: ArrayLike | Name | None = None,
    probes: str | Sequence[str] = (),
    out: Name | bool | None = None,
    processes: Sequence[Callable[[Machine], Process]] = (),
    progress: bool = False,
) -> Result:
    """Train a machine on a scenario, or on `cards`, and then test it.

    Nothing is written unless `out` names a run folder, or is True for a new one under runs/.
    `weights` are dialled in first: A-units x R-units in nominal steps, or a file or run with them.
    `probes` names signals to record, beside the scenario's, in the result's `probes`.
    Each of `processes` is a generator function of the machine, which runs on its SimPy clock.
    Tests run without them, but for those that are marked with `mark1.part_of_circuit`.
    `overrides` may give a class of your own for a key such as `pots.part`.
    """
    named_folder = None if isinstance(out, bool) else out
    if named_folder is not None:
        check_unused(Path(named_folder))
    brings = ["circuit"] * bool(processes)
    given: dict[str, Any] = {"cards": cards, "test_cards": test_cards, "model": model, "seed": seed}
    setup, loaded = prepare(scenario, **given, overrides=overrides, brings=brings)
    if weights is not None:
        setup = with_weights(setup, weights)
    names, session = _probe_names(loaded, probes), Session(setup)
    for process in processes:
        session.machine.add_process(process)
    uses = {"processes": processes, "circuit": session.machine.own_processes}
    custom = [name for name, used in uses.items() if used]
    output = {"beside_twin": loaded.header.beside_twin and not processes, "probes": names}
    folder = RunFolder.create(named_folder, setup, custom, output) if out else None
    return _trained(session, folder, output, progress)


def resume_run(run_dir: Name, parts: Sequence[type] = (), progress: bool = False) -> Result:
    """Finish an interrupted run. The result is exactly that of an unbroken one."""
    folder = RunFolder.open(run_dir, parts)
    if folder.is_finished and not is_pending(folder):
        return _drawn(stored_run(run_dir), folder.output)
    session, earlier = training.reopen(folder)
    if probe_names(folder) and not has_mark(folder, session.trial):
        session, earlier = Session(folder.setup), None
    return _trained(session, folder, folder.output, progress, earlier)


def _probe_names(scenario: Scenario, probes: str | Sequence[str]) -> list[str]:
    try:
        select(scenario.header.probes, scenario.settings)
    except InputError as error:
        raise InputError(f"{scenario.origin}: probes: {error}") from None
    names = [*scenario.header.probes, *([probes] if isinstance(probes, str) else probes)]
    select(names, scenario.settings)
    return names


def _trained(
    session: Session,
    folder: RunFolder | None,
    output: Mapping[str, Any],
    progress: bool,
    earlier: tuple[Records, Records] | None = None,
) -> Result:
    kept_in = folder.path if folder and not folder.custom else None
    with resumable(kept_in, [session.setup]), progress_bar(session.setup.name, progress) as report:
        if not output.get("probes"):
            return _drawn(Result(train(session, folder, report, earlier), output), output)
        probes = Spool(session, output["probes"], folder)
        result = Result(train(session, folder, report, earlier, probes.mark), output)
        result._recording = probes.finish()
        return _drawn(result, output)


def _drawn(result: Result, output: Mapping[str, Any]) -> Result:
    if result.folder and not (result.folder / FIGURE).exists():
        result.save(result.folder / FIGURE)
    has_traces = output.get("probes") and result.summary["trials"]
    if result.folder and has_traces and not (result.folder / PROBES_FIGURE).exists():
        result.probes.save(result.folder / PROBES_FIGURE)
    return result


@options_of(
    run,
    weights=option(Path, "FILE", "Dial these in first: a run folder, .npy or a table."),
    probes=option(list[str], "SIGNAL", "Record a signal, such as 'r[0].volts'.", "--probe"),
    out=option(Path, "DIR", "The run folder; by default runs/NAME-N."),
)
def main(out: Path | None = None, as_json: bool = False, **options: Any) -> None:
    """Train a machine on a scenario or on your cards, test it, and keep the run."""
    result = run(out=out or True, **options)
    for pair in result.setup.decks:
        for use, deck in zip(("train", "test"), pair, strict=True):
            if deck and deck.source and not as_json:
                print(f"Read from {deck.source}, to {use} on: {deck.description()}.")
    result._reply(as_json)
