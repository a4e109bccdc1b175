"""A run's result, as users hold it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from mark1.commands.options import reply
from mark1.commands.trace import Traces
from mark1.errors import InputError
from mark1.phrases import accuracy_in_words, summary_lines
from mark1.reports.notebook import Display, Pictured
from mark1.runs import Outcome, Session, train
from mark1.settings import Name
from mark1.settings.race import MOST_RESPONSES, RACE_MODEL
from mark1.settings.shipped import shipped
from mark1.shell import command
from mark1.store import RunFolder
from mark1.store.probes import probe_names, stored_recording
from mark1.store.traces import Recording

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FIGURE, PROBES_FIGURE = "run.png", "probes.png"


class Result(Outcome, Pictured):
    """`twin` is the ideal twin's run, where the scenario asks for it."""

    twin: "Result | None" = None
    _recording: Recording | None = None

    def __init__(self, outcome: Outcome, output: Mapping[str, Any]) -> None:
        vars(self).update(vars(outcome))
        if output.get("beside_twin") and self.setup.settings.effects:
            self.twin = Result(train(Session(self.setup.ideal_twin())), {})

    @property
    def probes(self) -> Traces:
        """What the probes recorded: `probes["r[0].volts"].values`, or `probes.figure()`."""
        if self._recording is None:
            folder = RunFolder.open(self.folder) if self.folder else None
            if folder is None or not probe_names(folder):
                raise InputError(
                    "This run had no probes. Run it with probes=[...], or replay a stored run "
                    "with mark1.trace."
                )
            self._recording = stored_recording(folder)
        return Traces(self._recording, self.setup.title, self.setup.settings)

    def figure(self) -> "Figure":
        """The learning curve, where the time went, the pots, and the weights on the retina."""
        from mark1.figures.run_figure import run_figure

        return run_figure(self, self.twin)

    def findings(self) -> list[str]:
        twin = [f"Its ideal twin: {accuracy_in_words(self.twin.summary)}."] if self.twin else []
        return [*summary_lines(self.summary, self.settings.words.pot), *twin, *self._better_model()]

    def _better_model(self) -> list[str]:
        """Advice for a user's own deck that has more labels than the machine has R-units."""
        count, units = len(self.labels), self.settings.r_units.count
        is_own = self.setup.decks[0].training.source or self.setup.name not in shipped("scenario")
        if not (is_own and units < count <= MOST_RESPONSES):
            return []
        return [
            f"{count} labels share {units} R-units in a binary code, which is hard to learn. "
            f"--model {RACE_MODEL} gives each its own."
        ]

    def _display(self) -> Display:
        return Display(self.setup.title, self.findings(), [self.figure()])

    def _reply(self, as_json: bool) -> None:
        lines = [self, f"The run is in {self.folder}, and its figure is {FIGURE} there."]
        if self.folder and (self.folder / PROBES_FIGURE).exists():
            export = command("mark1", "trace", self.folder, "--out", "probes.csv")
            lines.append(f"Its probes are drawn in {PROBES_FIGURE}. For the numbers: {export}")
        twin = {"twin": self.twin.summary} if self.twin else {}
        reply(as_json, self.summary | {"run_dir": str(self.folder)} | twin, *lines)

    def __repr__(self) -> str:
        return "\n  ".join([self.setup.title, *self.findings()])


def stored_run(run_dir: Name) -> Result:
    """The result of a finished run, from its folder."""
    folder = RunFolder.open(run_dir)
    return Result(folder.results(Outcome), folder.output)
