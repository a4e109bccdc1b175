"""`mark1 schematic`: the circuit of a model, or of one trial as it stood."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mark1.commands.options import argument, option, options_of, reply
from mark1.diagrams.sheet import Diagram, spans_in
from mark1.diagrams.subject import Subject, at_reading, trial_subject
from mark1.diagrams.svg import sheet_svg
from mark1.errors import InputError, whole_number
from mark1.files import FIGURE_SUFFIXES, check_output, guarding_inputs, unused, written_whole
from mark1.reports.notebook import Display, Pictured
from mark1.settings import Name, load_scenario
from mark1.store import RunFolder

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Schematic(Pictured):
    """A circuit diagram. `signals` has each signal that it names, with its value in a trial."""

    def __init__(self, diagram: Diagram, part: str | None, findings: Sequence[str] = ()) -> None:
        self.title, self.findings = diagram.subject.title, findings
        self._diagram, self._only = diagram, [] if part is None else [part]
        kinds = (span.kind for span in spans_in(diagram.rows(self._only)) if span.kind)
        names = map(diagram.subject.name, kinds)
        self.signals = {name: diagram.read(name) if diagram.read else None for name in names}

    def svg(self) -> str:
        return sheet_svg(self._diagram, self._only)

    def figure(self) -> "Figure":
        from mark1.figures.schematic_figure import schematic_figure

        return schematic_figure(self._diagram, self._only)

    def save(self, out: Name) -> None:
        """Write it as .svg, .png or .pdf."""
        path = check_output(out, FIGURE_SUFFIXES)
        if path.suffix.lower() == ".svg":
            with written_whole(path) as scratch:
                scratch.write_text(self.svg(), "utf-8")
        else:
            super().save(path)

    def _display(self) -> Display:
        return Display(self.title, self.findings, [self.figure()])

    def __repr__(self) -> str:
        return "\n  ".join([self.title, *self.findings])


@guarding_inputs()
def schematic(
    model: Name = "mark1",
    trial: int | None = None,
    *,
    out: Name | None = None,
    part: str | None = None,
    overrides: Mapping[str, Any] | None = None,
    parts: Sequence[type] = (),
) -> Schematic:
    """One path from a cell to a motor, or one `part` of it. `out` also saves it.

    `model` may be a run's folder, and then a `trial` is drawn as its lamps were read. `parts` are
    the classes of your own that the run had.
    """
    file = None if out is None else check_output(out, FIGURE_SUFFIXES)
    if trial is None and not Path(model, "run.json").is_file():
        loaded = load_scenario(None, model, overrides)
        subject = Subject(f"The circuit of {loaded.model}", loaded.settings, loaded.parameters)
        drawn = Schematic(Diagram(subject), part)
    elif overrides:
        raise InputError("A stored run is drawn as it was. Leave out --set, or give a model.")
    elif trial is None:
        drawn = Schematic(Diagram(Subject.of(RunFolder.open(model, parts).setup)), part)
    else:
        drawn = _of_trial(RunFolder.open(model, parts), whole_number("trial", trial), part)
    if file:
        drawn.save(file)
    return drawn


def _of_trial(folder: RunFolder, trial: int, part: str | None) -> Schematic:
    from mark1.explanation.findings import Findings
    from mark1.explanation.path import choose_path
    from mark1.explanation.wording import verdict
    from mark1.runs import Replay

    found = Findings(Replay(folder, trial))
    path = choose_path(found)
    subject = trial_subject(found, path.signals, is_still=True)
    diagram = Diagram(subject, at_reading(found).solution.read, found.row["read_after_s"])
    return Schematic(diagram, part, [verdict(found), str(path)])


@options_of(
    schematic,
    model=argument(str, "[MODEL|RUN_DIR]", "A shipped name, a file, or a run's folder."),
    part=option(str, "NAME", "One piece alone, such as cell, s_unit, cords, weight or bus."),
    out=option(Path, "FILE", ".svg, .png or .pdf; by default an SVG in this folder."),
)
def main(out: Path | None = None, as_json: bool = False, **options: Any) -> None:
    """Draw one path from a cell to a motor: a model's, or a trial's as its lamps were read."""
    trial = options.get("trial")
    out = out or unused(Path("schematic.svg" if trial is None else f"schematic-{trial}.svg"))
    drawn = schematic(out=out, **options)
    reply(as_json, {"file": str(out), "signals": drawn.signals}, drawn, f"Wrote {out}.")
