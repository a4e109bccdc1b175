"""One trial of a stored run as a SPICE netlist."""

from dataclasses import dataclass

from mark1.files import check_output, written_whole
from mark1.settings import Name
from mark1.spice import Agreement, Trial, compare, netlist_text, solve, stored_trial
from mark1.spice.ngspice import TIMEOUT_S
from mark1.store import RunFolder

SUFFIXES = (".cir", ".sp", ".spice", ".net", ".ckt")


@dataclass(frozen=True, repr=False)
class Netlist:
    """`str()` of it is the netlist's text."""

    text: str
    trial: Trial

    def check(self, timeout_s: float = TIMEOUT_S) -> Agreement:
        """Have ngspice solve the netlist within `timeout_s`, and compare it with the engine."""
        return compare(self.trial, solve(self.text, timeout_s))

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        lines = self.text.count("\n")
        return f"A netlist of {self.trial.given.title}, in {lines:,} lines"


def netlist(run_dir: Name, trial: int, *, out: Name | None = None) -> Netlist:
    """One whole trial of a run as a circuit. `out` names a file to write it to."""
    path = None if out is None else check_output(out, SUFFIXES)
    replayed = stored_trial(RunFolder.open(run_dir), trial)
    written = Netlist(netlist_text(replayed.given), replayed)
    if path:
        with written_whole(path) as scratch:
            scratch.write_text(written.text, "utf-8")
    return written
