"""Recordings and explanations, as users hold them."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from mark1.errors import InputError
from mark1.probes import Recording, export
from mark1.probes.explaining import Findings
from mark1.probes.path import Path as SignalPath
from mark1.probes.replaying import phase_times
from mark1.probes.wording import in_words
from mark1.settings import Name

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PICTURES = (".png", ".svg", ".pdf")
FORMATS = (*PICTURES, *export.WRITERS)


def output_file(out: Name, formats: tuple[str, ...]) -> Path:
    """`out`, if it is a file of one of these formats that can be written."""
    path = Path(out)
    if path.suffix.lower() not in formats:
        raise InputError(f"{path}: the name must end in {', '.join(formats)}.")
    if path.is_dir() or not path.parent.is_dir():
        fault = "it is a folder" if path.is_dir() else f"there is no folder {path.parent}"
        raise InputError(f"{path} cannot be written: {fault}. Choose another name.")
    is_kept = path.name.lower() in ("inputs.npz", "machine.npz", "trials.csv")
    if is_kept and (path.parent / "run.json").exists():
        raise InputError(f"{path} is part of a run. Choose another name.")
    return path


class Traces(Recording):
    """Recorded signals by name: `traces["r[0].volts"]` has `times`, `values` and `unit`."""

    def __init__(
        self, recording: Recording, title: str, path: tuple[Findings, SignalPath] | None = None
    ) -> None:
        vars(self).update(vars(recording))
        self.title, self._path = title, path

    def figure(self) -> "Figure":
        """All the signals on one time axis."""
        from mark1.figures.path_figure import path_figure
        from mark1.figures.trace_figure import trace_figure

        if self._path and phase_times(self._path[0].row)[::4] == [self.start_s, self.end_s]:
            return path_figure(self, *self._path)
        if not self or not self.offsets[-1]:
            raise InputError("Nothing was recorded. Name some probes, and run at least one trial.")
        return trace_figure(self, self.title)

    def save(self, out: Name) -> None:
        """Write a .png, .svg or .pdf figure, or the numbers as .csv, .npz or .vcd."""
        path = output_file(out, FORMATS)
        if path.suffix.lower() in PICTURES:
            from mark1.figures.style import save_figure

            save_figure(self.figure(), path)
        else:
            export.WRITERS[path.suffix.lower()](self, path)


@dataclass(eq=False, repr=False)
class Explanation(Findings):
    """Why one trial went as it did. Print it for the words; `as_dict()` has the numbers."""

    def figure(self) -> "Figure":
        from mark1.figures.explain_figure import explain_figure

        return explain_figure(self)

    def save(self, out: Name) -> None:
        """Write the figure as .png, .svg or .pdf."""
        from mark1.figures.style import save_figure

        save_figure(self.figure(), output_file(out, PICTURES))

    def __repr__(self) -> str:
        return in_words(self)
