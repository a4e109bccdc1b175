"""A run folder: the inputs, snapshots along the way, and the results."""

import csv
import json
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from mark1.arrays import Records, State
from mark1.errors import InputError
from mark1.files import as_cell_text, read_text, written_whole
from mark1.settings import Name
from mark1.store import integrity, layout
from mark1.store.integrity import MAX_JSON_BYTES, damaged, intact, read_arrays
from mark1.store.places import claim_folder, command_on
from mark1.store.results import TRIAL, Results, with_labels
from mark1.store.setup import Setup
from mark1.store.snapshot import Snapshot

FORMAT_VERSION = 1
CSV_ROWS_AT_ONCE = 20_000
# What `custom` may name that is part of the machine itself, and what users call it. Format 1 runs
# could have single laws replaced.
IN_THE_MACHINE = {"laws": "laws", "circuit": "processes"}
_TO_GO_ON = {
    "laws": "To go on from it, give them from Python in a class, such as pots.part.",
    "circuit": "From Python, classify with the result of mark1.run, or go on with "
    "mark1.run(..., processes=...).",
}
R = TypeVar("R", bound=Results)


class RunFolder:
    """`custom` names the user's own code that the run had, and that is not at hand.

    `output` holds what the run was asked to write besides, such as probes.
    """

    def __init__(self, path: Path, setup: Setup, header: dict[str, Any]) -> None:
        self.path, self.setup = path, setup
        self.fingerprint: str = header["fingerprint"]
        self.custom: list[str] = header["custom"] + ["parts"] * bool(setup.missing_parts)
        self.output: dict[str, Any] = header["output"]
        self.arguments: Sequence[str] | None = header.get("arguments")

    @classmethod
    def create(
        cls,
        out: Name | None,
        setup: Setup,
        custom: Sequence[str] = (),
        output: dict[str, Any] | None = None,
    ) -> Self:
        path = claim_folder(out, setup.name)
        try:
            (path / "snapshots").mkdir()
        except FileExistsError:
            raise InputError(f"{path} is in use by another run. Choose another.") from None
        described, arrays = layout.pack_setup(setup)
        header = {
            "fingerprint": layout.fingerprint(described, arrays),
            "custom": list(custom),
            "output": output or {},
            "arguments": setup.arguments,
        }
        layout.write_arrays(path / "inputs.npz", arrays)
        integrity.write_header(path / "run.json", FORMAT_VERSION, header | {"setup": described})
        return cls(path, setup, header)

    @classmethod
    def open(cls, folder: Name, parts: Sequence[type] = ()) -> Self:
        """`parts` are the classes of the user's own that the run had."""
        path = Path(folder)
        file = path / "run.json"
        if not file.is_file():
            raise InputError(
                f"{path} is not a run folder: it has no run.json. "
                "Give the folder that `mark1 run` wrote."
            )
        with intact(file):
            header = integrity.read_header(file, FORMAT_VERSION)
            arrays = read_arrays(path / "inputs.npz")
            if layout.fingerprint(header["setup"], arrays) != header["fingerprint"]:
                raise ValueError("it, or inputs.npz, was changed after the run")
            return cls(path, layout.unpack_setup(header["setup"], arrays, parts), header)

    @property
    def is_finished(self) -> bool:
        return (self.path / "summary.json").is_file()

    @property
    def own_code(self) -> list[str]:
        """What `custom` names, in users' words."""
        return list(dict.fromkeys(IN_THE_MACHINE.get(name, name) for name in self.custom))

    def check_whole(self, brought: Collection[str] = ()) -> None:
        """Refuse a machine that had code of the user's in it, unless that is `brought` again."""
        self.setup.check_parts(self.path, brought)
        for name in sorted(IN_THE_MACHINE.keys() & {*self.custom} - {*brought}):
            raise InputError(
                f"{self.path}: its machine had your own {IN_THE_MACHINE[name]}, which a run folder "
                f"cannot hold. {_TO_GO_ON[name]}"
            )

    def save(self, snapshot: Snapshot, rows: Records, curve: Records) -> None:
        """Keep a snapshot, with the trials since the one before and the curve so far."""
        file = self._snapshot_file(snapshot.progress.trial)
        self._write(file, layout.pack_snapshot(snapshot) | {"trials": rows, "curve": curve})

    def finish(
        self, snapshot: Snapshot, rows: Records, results: State, summary: dict[str, Any]
    ) -> None:
        """Write the results. summary.json comes last, and marks the run as finished."""
        self._write(self.path / "machine.npz", layout.pack_snapshot(snapshot) | results)
        self._write_csv(rows)
        layout.write_json(self.path / "summary.json", summary)

    def snapshot_trials(self) -> list[int]:
        names = (file.stem for file in (self.path / "snapshots").glob("*.npz"))
        return sorted(int(name) for name in names if name.isdecimal())

    def snapshot(self, trial: int) -> Snapshot:
        file = self._snapshot_file(trial)
        with intact(file):
            snapshot = layout.unpack_snapshot(self._read(file))
            if snapshot.progress.trial != trial:
                raise ValueError(f"it holds trial {snapshot.progress.trial}")
        return snapshot

    def curve_at(self, trial: int) -> Records:
        return self._read(self._snapshot_file(trial), "curve")["curve"]

    def trials(self, start: int = 0, stop: int | None = None) -> Records:
        """The stored rows of trials `start` to `stop`, or to the last that was stored."""
        tables, reached = [np.zeros(0, TRIAL)], start
        for end in self.snapshot_trials():
            if end > start and (stop is None or reached < stop):
                rows = self._read(self._snapshot_file(end), "trials")["trials"]
                if end - len(rows) > reached:
                    raise damaged(self._snapshot_file(end - len(rows)), "it is missing")
                tables.append(rows[len(rows) - (end - reached) :])
                reached = end
        last = self.summary()["trials"] if self.is_finished else 0
        if reached < (last if stop is None else min(stop, last)):
            raise damaged(self._snapshot_file(last), "it is missing")
        return np.concatenate(tables)[: None if stop is None else stop - start]

    def summary(self) -> dict[str, Any]:
        self._check_finished()
        file = self.path / "summary.json"
        with intact(file):
            summary: dict[str, Any] = json.loads(read_text(file, MAX_JSON_BYTES))
            return layout.Summary.model_validate(summary).model_dump() | summary

    def final(self) -> Snapshot:
        """The machine as it was tested."""
        self._check_finished()
        return layout.unpack_snapshot(self._read(self.path / "machine.npz"))

    def results(self, kind: type[R]) -> R:
        summary, arrays = self.summary(), self._read(self.path / "machine.npz")
        tables = arrays["weights"], arrays["curve"], self.trials(), arrays["tests"]
        return kind(self.setup, summary, layout.unpack_snapshot(arrays), *tables, self.path)

    def _check_finished(self) -> None:
        if not self.is_finished:
            raise InputError(
                f"{self.path}: the run did not finish. "
                f"Finish it with `{command_on('resume', self.path, [self.setup])}`."
            )

    def _snapshot_file(self, trial: int) -> Path:
        return self.path / "snapshots" / f"{trial:08d}.npz"

    def _write(self, file: Path, arrays: State) -> None:
        layout.write_arrays(file, arrays | {"fingerprint": np.array(self.fingerprint.encode())})

    def _read(self, file: Path, *names: str) -> State:
        arrays = read_arrays(file, *names, *(["fingerprint"] if names else []))
        if arrays.get("fingerprint") != self.fingerprint.encode():
            raise damaged(file, "it belongs to another run")
        return arrays

    def _write_csv(self, rows: Records) -> None:
        coding = self.setup.coding
        safe = replace(coding, labels=tuple(map(as_cell_text, coding.labels)))
        with (
            written_whole(self.path / "trials.csv") as scratch,
            scratch.open("w", newline="", encoding="utf-8") as file,
        ):
            writer = csv.writer(file)
            writer.writerow(with_labels(rows[:0], safe).dtype.names or ())
            for first in range(0, len(rows), CSV_ROWS_AT_ONCE):
                table = with_labels(rows[first : first + CSV_ROWS_AT_ONCE], safe)
                table["r0_volts"] = table["r0_volts"].round(6)
                writer.writerows(table.tolist())
