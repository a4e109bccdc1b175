"""`mark1 trace`: any signal of a stored run, at any time."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mark1.arrays import Records
from mark1.commands.options import argument, option, options_of, reply
from mark1.commands.progress import progress_bar
from mark1.errors import InputError
from mark1.explanation.findings import Findings
from mark1.explanation.path import choose_path
from mark1.explanation.wording import reason, verdict
from mark1.files import FIGURE_SUFFIXES, check_output, is_read_only, unused, written_whole
from mark1.phrases import counted
from mark1.probes import Recording, export
from mark1.probes import trace as replaying
from mark1.probes.trace import Window, phase_times
from mark1.reports.notebook import Display, Pictured
from mark1.runs import Replay
from mark1.runs.replay import stored_trials
from mark1.settings import Name, Settings
from mark1.signals import PHASES, select
from mark1.store import RunFolder
from mark1.store.probes import probe_names, stored_recording
from mark1.studies.study import Section
from mark1.studies.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TRACE_SUFFIXES = (*FIGURE_SUFFIXES, *export.WRITERS, ".html")
MOST_SIGNALS_LISTED = 16
MOST_TRIALS_PLAYED, MOST_SIGNALS_PLAYED = 10, 24


class Traces(Recording, Pictured):
    """Recorded signals by name: `traces["r[0].volts"]` has `times`, `values` and `unit`.

    Those of one path through the machine have what was `found` in its trial.
    """

    def __init__(
        self,
        recording: Recording,
        title: str,
        settings: Settings,
        folder: RunFolder | None = None,
        found: Findings | None = None,
    ) -> None:
        vars(self).update(vars(recording))
        self.title, self._settings, self._folder, self._found = title, settings, folder, found

    def figure(self) -> "Figure":
        """All the signals on one time axis."""
        from mark1.figures.path_figure import path_figure
        from mark1.figures.trace_figure import trace_figure

        if self._found and phase_times(self._found.row)[::4] == [self.start_s, self.end_s]:
            return path_figure(self, self._found, choose_path(self._found))
        if not self or not self.offsets[-1]:
            raise InputError("Nothing was recorded. Name some probes, and run at least one trial.")
        return trace_figure(self, self.title, self._settings)

    def table(self) -> Records:
        """`time_s` and a column for each signal, with the rows that a .csv file would have."""
        return export.as_table(self)

    def _display(self) -> Display:
        if not self or not self.offsets[-1]:
            return Display(self.title, ["Nothing was recorded."])
        window = f"from {self.start_s:,.3f} s to {self.end_s:,.3f} s of machine time"
        findings = [verdict(self._found), reason(self._found)] if self._found else []
        findings.append(f"{counted(len(self), 'signal')}, {window}.")
        listed = [self[name] for name in list(self)[:MOST_SIGNALS_LISTED]]
        ranges = Table(
            {
                "Signal": one.name,
                "Lowest": one.values.min(),
                "Highest": one.values.max(),
                "Unit": one.unit,
            }
            for one in listed
        )
        note = f"And {len(self) - len(listed):,} more." * (len(self) > len(listed))
        return Display(self.title, findings, [self.figure()], [Section("Ranges", ranges, note)])

    def save(self, out: Name) -> None:
        """Write a .png, .svg or .pdf figure, an .html player, or .csv, .npz or .vcd numbers."""
        path = check_output(out, TRACE_SUFFIXES)
        if path.suffix.lower() == ".html":
            if not self._folder:
                raise InputError(
                    f"{path}: a page is made by replaying a stored run. "
                    "Use `mark1 trace RUN_DIR --trial N`, or mark1.trace(run_dir, trial=N)."
                )
            with written_whole(path) as scratch:
                scratch.write_text(_page(self._folder, self), "utf-8")
        elif path.suffix.lower() in FIGURE_SUFFIXES:
            super().save(path)
        else:
            export.WRITERS[path.suffix.lower()](self, path)


def trace(
    run_dir: Name,
    signals: str | Sequence[str] = (),
    *,
    trial: int | None = None,
    count: int = 1,
    start_s: float | None = None,
    end_s: float | None = None,
    out: Name | None = None,
    parts: Sequence[type] = (),
    progress: bool = False,
) -> Traces:
    """Signals of a stored run, probed or not, by replaying it. `out` also saves them.

    The stretch is `count` trials from `trial`, or from `start_s` to `end_s` in machine time, or
    else the whole run. With no `signals` they are those of one path through the machine; with no
    stretch either, those that the run probed, or the path of its last trial. `parts` are the
    classes of your own that the run had.
    """
    file = None if out is None else check_output(out, TRACE_SUFFIXES)
    folder = RunFolder.open(run_dir, parts)
    names = [signals] if isinstance(signals, str) else list(signals)
    wanted = select(names, folder.setup.settings)
    is_timed = start_s is not None or end_s is not None
    if trial is not None and is_timed:
        raise InputError("Give a trial or a window of time, not both.")
    if trial is None and count != 1:
        raise InputError("A count of trials needs the trial to start from.")
    is_page = file is not None and file.suffix.lower() == ".html"
    probed = probe_names(folder) if folder.is_finished and not is_page else []
    asks_nothing = not names and trial is None and not is_timed
    if asks_nothing and not probed:
        trial = stored_trials(folder) - 1
    if trial is None:
        window = replaying.window_of_time(folder, start_s, end_s)
    else:
        window = replaying.window_of_trials(folder, trial, count)
    if is_page:
        _check_page(window, len(wanted))

    # A run with code that is not at hand cannot be replayed, but its probes can be read.
    is_recorded = folder.custom and {*wanted} <= {*select(probed, folder.setup.settings)}
    found = None
    if probed and (asks_nothing or (wanted and is_recorded)):
        recording = stored_recording(folder).between(window.start_s, window.end_s)
        recording = recording.only(signal.name for signal in wanted or recording.signals)
    else:
        replay = replaying.replay_before(folder, window)
        if not names:
            found = Findings(Replay(folder, window.trials[0]))
            names = [signal.name for signal in choose_path(found).signals]
        with progress_bar("Replaying", progress) as report:
            recording = replaying.record(replay, names, window, report)
    first, last = window.trials[0], window.trials[-1]
    trials = f"trial {first:,}" if first == last else f"trials {first:,} to {last:,}"
    traces = Traces(
        recording, f"{folder.setup.title}: {trials}", folder.setup.settings, folder, found
    )
    if file:
        traces.save(file)
    return traces


def _check_page(window: Window, signals: int) -> None:
    if len(window.trials) > MOST_TRIALS_PLAYED or signals > MOST_SIGNALS_PLAYED:
        raise InputError(
            f"A page plays up to {MOST_TRIALS_PLAYED} trials and {MOST_SIGNALS_PLAYED} signals, "
            f"and this is {len(window.trials):,} and {signals or 'a path'}. "
            "Give --trial N, or fewer."
        )


def _page(folder: RunFolder, traces: Traces) -> str:
    from mark1.diagrams.subject import trial_subject
    from mark1.reports.player import Phase, player_html

    window = replaying.window_of_time(folder, traces.start_s, traces.end_s)
    _check_page(window, len(traces))
    found = traces._found
    if not (found and found.trial == window.trials[0]):
        found = Findings(Replay(folder, window.trials[0]))
    path, phases = choose_path(found), []
    for row in folder.trials(window.trials.start, window.trials.stop):
        began, _, *later = phase_times(row)
        for name, start, end in zip(PHASES, [began, *later], later, strict=False):
            shown = max(start, window.start_s), min(end, window.end_s)
            if shown[0] < shown[1]:
                phases.append(Phase(int(row["trial"]), name, *shown, start))
    return player_html(
        trial_subject(found, path.signals, is_still=False),
        found.read.machine.in_use,
        phases,
        [name for name in traces if name != "operator.phase"],
        lambda names: replaying.record(replaying.replay_before(folder, window), names, window),
        title=traces.title,
        findings=[verdict(found), reason(found), str(path)],
    )


@options_of(
    trace,
    signals=argument(
        list[str],
        "[SIGNAL]...",
        "Such as 'cell[9,9].ohms' or 'r[*].volts'. With none, one whole path.",
    ),
    count=option(int, "N", "How many trials, from --trial."),
    start_s=option(float, "SECONDS", "Start of a time window.", "--from"),
    end_s=option(float, "SECONDS", "End of a time window.", "--to"),
    out=option(
        Path, "FILE", ".png, .svg, .pdf, .html, .csv, .npz or .vcd; by default a PNG in RUN_DIR."
    ),
)
def main(run_dir: Path, out: Path | None = None, as_json: bool = False, **options: Any) -> None:
    """Show any signal of a run, for any trial or time, by replaying it.

    Signals: operator.phase, cell[ROW,COL].lux|ohms, s[N].volts|level|on, a[N].volts|on,
    source[A].on|level, r[N].volts|meter|on, pot[A,R].motor|position. Inside the units:
    s|a[N].drive|coil|threshold, s[N].settled, a[N].noise, r[N].threshold.
    In a race: capacitor[N].volts, a|r[N].held_off. * and slices such as 0:8 select many.
    """
    if out is None and is_read_only(run_dir):
        raise InputError(f"{run_dir} is read-only. Name a file elsewhere with --out.")
    traces, trial = trace(run_dir, out=out, **options), options.get("trial")
    if out is None:
        out = unused(run_dir / ("trace.png" if trial is None else f"trace-{trial}.png"))
        traces.save(out)
    window = {"start_s": traces.start_s, "end_s": traces.end_s}
    units = {signal.name: signal.unit for signal in traces.uncut()}
    summary = {"file": str(out), **window, "signals": units}
    reply(as_json, summary, traces.title, f"  {traces}", f"Wrote {out}.")
