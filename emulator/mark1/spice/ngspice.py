"""Running ngspice on a netlist, and reading the waves that it writes."""

import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mark1.arrays import Floats
from mark1.errors import InputError


@dataclass(frozen=True)
class Waves:
    """`table` is time points x `columns`. `wall_s` is for the whole process."""

    columns: dict[str, int]
    table: Floats
    printed: str
    wall_s: float

    @property
    def times(self) -> Floats:
        return self.table[:, self.columns["time"]]

    def volts(self, nodes: Iterable[str]) -> Floats:
        """Time points x nodes."""
        return self.table[:, [self.columns[f"v({node})"] for node in nodes]]


def find_ngspice() -> str:
    program = shutil.which("ngspice")
    if program is None:
        raise InputError(
            "The check needs ngspice, which is not on PATH. On Debian: apt-get install ngspice."
        )
    return program


def solve(netlist: str) -> Waves:
    """ngspice's solution of a netlist from `netlist_text`."""
    command = [find_ngspice(), "-b", "--no-spiceinit", "-D", "raw=trial.raw", "trial.cir"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "trial.cir").write_text(netlist, "utf-8")
        began = time.perf_counter()
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        wall_s = time.perf_counter() - began
        raw = Path(folder, "trial.raw")
        failure = re.search(r"^.*(error|too small|aborted).*$", done.stderr, re.I | re.M)
        if failure or done.returncode or not raw.exists():
            reason = failure[0].strip() if failure else f"exit status {done.returncode}"
            raise OSError(f"ngspice could not solve the netlist: {reason}")
        header, _, body = raw.read_bytes().partition(b"Binary:\n")
    names = re.findall(r"^\t\d+\t(\S+)\t", header.decode("ascii", "replace"), re.M)
    table = np.frombuffer(body, np.float64).reshape(-1, len(names))
    return Waves({name: at for at, name in enumerate(names)}, table, done.stdout, wall_s)
