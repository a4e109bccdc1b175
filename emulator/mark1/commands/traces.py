"""Recordings, as users hold them."""

from typing import TYPE_CHECKING

from mark1.errors import InputError
from mark1.files import FIGURE_SUFFIXES, check_output
from mark1.probes import Recording, export
from mark1.probes.trace import phase_times
from mark1.settings import Name

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from mark1.explanation.findings import Findings
    from mark1.explanation.path import Path as SignalPath

TRACE_SUFFIXES = (*FIGURE_SUFFIXES, *export.WRITERS)


class Traces(Recording):
    """Recorded signals by name: `traces["r[0].volts"]` has `times`, `values` and `unit`."""

    def __init__(
        self, recording: Recording, title: str, path: "tuple[Findings, SignalPath] | None" = None
    ) -> None:
        vars(self).update(vars(recording))
        self.title, self._path = title, path

    def figure(self) -> "Figure":
        """All the signals on one time axis."""
        from mark1.figures.trace_figure import trace_figure

        if self._path and phase_times(self._path[0].row)[::4] == [self.start_s, self.end_s]:
            from mark1.figures.path_figure import path_figure

            return path_figure(self, *self._path)
        if not self or not self.offsets[-1]:
            raise InputError("Nothing was recorded. Name some probes, and run at least one trial.")
        return trace_figure(self, self.title)

    def save(self, out: Name) -> None:
        """Write a .png, .svg or .pdf figure, or the numbers as .csv, .npz or .vcd."""
        path = check_output(out, TRACE_SUFFIXES)
        if path.suffix.lower() in FIGURE_SUFFIXES:
            from mark1.figures.style import save_figure

            save_figure(self.figure(), path)
        else:
            export.WRITERS[path.suffix.lower()](self, path)
