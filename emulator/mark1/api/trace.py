"""`mark1.trace`: any signal of a stored run, at any time."""

from collections.abc import Sequence

from mark1.api.progress import progress_bar
from mark1.api.traces import TRACE_SUFFIXES, Traces
from mark1.errors import InputError
from mark1.explanation.findings import Findings
from mark1.explanation.path import choose_path
from mark1.files import check_output
from mark1.probes import trace as replaying
from mark1.probes.trace import Window
from mark1.runs import Replay
from mark1.runs.replay import stored_trials
from mark1.settings import Name
from mark1.signals import select
from mark1.store import RunFolder
from mark1.store.probes import probe_names, stored_recording


def trace(
    run_dir: Name,
    signals: str | Sequence[str] = (),
    *,
    trial: int | None = None,
    count: int = 1,
    start_s: float | None = None,
    end_s: float | None = None,
    out: Name | None = None,
    progress: bool = False,
) -> Traces:
    """Signals of a stored run, probed or not, by replaying it. `out` also saves them.

    The stretch is `count` trials from `trial`, or from `start_s` to `end_s` in machine time, or
    else the whole run. With no `signals` they are those of one path through the machine; with no
    stretch either, those that the run probed, or the path of its last trial.
    """
    file = None if out is None else check_output(out, TRACE_SUFFIXES)
    folder = RunFolder.open(run_dir)
    names = [signals] if isinstance(signals, str) else list(signals)
    wanted = select(names, folder.setup.settings)
    is_timed = start_s is not None or end_s is not None
    if trial is not None and is_timed:
        raise InputError("Give a trial or a window of time, not both.")
    if trial is None and count != 1:
        raise InputError("A count of trials needs the trial to start from.")
    probed = probe_names(folder) if folder.is_finished else []
    asks_nothing = not names and trial is None and not is_timed
    if asks_nothing and not probed:
        trial = stored_trials(folder) - 1
    if trial is None:
        window = replaying.window_of_time(folder, start_s, end_s)
    else:
        window = replaying.window_of_trials(folder, trial, count)

    # A run with a user's own laws or processes cannot be replayed, but its probes can be read.
    is_recorded = folder.custom and {*wanted} <= {*select(probed, folder.setup.settings)}
    if probed and (asks_nothing or (wanted and is_recorded)):
        recording = stored_recording(folder).between(window.start_s, window.end_s)
        chosen = recording.only(signal.name for signal in wanted or recording.signals)
        traces = Traces(chosen, _title(folder, window))
    else:
        traces = _replayed(folder, names, window, progress)
    if file:
        traces.save(file)
    return traces


def _replayed(folder: RunFolder, names: list[str], window: Window, progress: bool) -> Traces:
    replay, about = replaying.replay_before(folder, window), None
    if not names:
        found = Findings(Replay(folder, window.trials[0]))
        about = found, choose_path(found)
        names = [signal.name for signal in about[1].signals]
    with progress_bar("Replaying", progress) as report:
        recording = replaying.record(replay, names, window, report)
    return Traces(recording, _title(folder, window), about)


def _title(folder: RunFolder, window: Window) -> str:
    setup, first, last = folder.setup, window.trials[0], window.trials[-1]
    trials = f"trial {first:,}" if first == last else f"trials {first:,} to {last:,}"
    return f"{setup.title}: {trials}"
