"""Looking into a stored run: any signal at any time, and the reasons for one answer."""

from collections.abc import Sequence

from mark1.api.progress import progress_bar
from mark1.api.traces import TRACE_SUFFIXES, Explanation, Traces
from mark1.errors import InputError, whole_number
from mark1.files import FIGURE_SUFFIXES, check_output
from mark1.probes import export, probing, replaying, select
from mark1.probes.explaining import examine_trial
from mark1.probes.path import choose_path
from mark1.probes.replaying import Window
from mark1.runs import Replay, RunFolder
from mark1.runs.replay import stored_trials
from mark1.settings import Name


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
    probed = probing.probe_names(folder) if folder.is_finished else []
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
        recording = probing.stored_recording(folder).between(window.start_s, window.end_s)
        chosen = recording.only(signal.name for signal in wanted or recording.signals)
        traces = Traces(chosen, _title(folder, window))
    else:
        as_table = file is not None and file.suffix.lower() in export.TABLES
        traces = _replayed(folder, names, window, as_table, progress)
    if file:
        traces.save(file)
    return traces


def explain(run_dir: Name, trial: int, *, out: Name | None = None) -> Explanation:
    """Why the machine answered as it did in one trial of a stored run. `out` saves the figure."""
    file = None if out is None else check_output(out, FIGURE_SUFFIXES)
    trial = whole_number("trial", trial)
    explanation = Explanation(**vars(examine_trial(Replay(RunFolder.open(run_dir), trial), trial)))
    if file:
        explanation.save(file)
    return explanation


def _replayed(
    folder: RunFolder, names: list[str], window: Window, as_table: bool, progress: bool
) -> Traces:
    replay, about = replaying.replay_before(folder, window), None
    if not names:
        found = examine_trial(replaying.forked(replay), window.trials[0])
        about = found, choose_path(found)
        names = [signal.name for signal in about[1].signals]
    with progress_bar("Replaying", progress) as report:
        recording = replaying.record(replay, names, window, as_table, report)
    return Traces(recording, _title(folder, window), about)


def _title(folder: RunFolder, window: Window) -> str:
    setup, first, last = folder.setup, window.trials[0], window.trials[-1]
    trials = f"trial {first:,}" if first == last else f"trials {first:,} to {last:,}"
    return f"{setup.title}: {trials}"
