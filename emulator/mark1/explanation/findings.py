"""One trial taken apart: what each stage held as the lamps were read, and what the key did."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mark1.arrays import Floats, Records
from mark1.explanation.causes import a_causes, s_causes, shown_the_card
from mark1.machine import Machine
from mark1.machine.a_loops import CLOSED, SIGNAL
from mark1.machine.pots import CURRENT, LOAD
from mark1.probes.sampling import motor_drives
from mark1.probes.trace import phase_times
from mark1.runs import Replay
from mark1.store import Setup


@dataclass(eq=False, repr=False)
class Findings:
    """`machine` is as it was at the reading, and `ideal` is its twin, settled on the same card.

    `drives` (as a share of full speed), `moved` (in steps) and `at_stop` are R-units x sources.
    A motor's drive is the strongest that it had while the key was held.
    """

    setup: Setup
    row: np.void
    machine: Machine
    ideal: Machine
    s_causes: dict[int, str]
    a_causes: dict[int, str]
    drives: Floats
    moved: Floats
    at_stop: NDArray[np.bool_]

    @property
    def trial(self) -> int:
        return int(self.row["trial"])

    @property
    def has_teacher(self) -> bool:
        """Without one, the lamps stand for no label, and are neither right nor wrong."""
        return self.setup.settings.training.rule != "spontaneous"

    def is_wrong(self, unit: Mapping[str, Any]) -> bool:
        return self.has_teacher and unit["on"] != unit["wanted"]

    def label(self, column: str) -> str:
        """The label that the row's `wanted`, `taught` or `lamps` stands for."""
        return str(self.setup.coding.names(np.array([self.row[column]]))[0])

    def r_units(self) -> list[dict[str, Any]]:
        """`margin_volts` is over the threshold; `ideal_volts` is from the ideal A-units."""
        bank, pots, own = self.machine.r_units, self.machine.pots, self.machine.a_units.levels
        ideal, units = self.ideal.a_units.levels, []
        for r, unit in enumerate(bank.parts[: bank.in_use]):
            threshold = (unit["on_level"] + unit["off_level"]) / 2
            feeds = pots.feeds[CURRENT, r] @ ideal[SIGNAL], pots.feeds[LOAD, r] @ ideal[CLOSED]
            units.append(
                {
                    "unit": r,
                    "on": bool(self.row["lamps"] >> r & 1),
                    "wanted": bool(self.row["wanted"] >> r & 1),
                    "sum_steps": float(pots.parts["position"][r] @ own[SIGNAL]),
                    "volts": float(bank.volts[r]),
                    "threshold_volts": float(threshold),
                    "margin_volts": float(bank.volts[r] - threshold),
                    "in_hysteresis_band": bool(
                        unit["off_level"] < bank.volts[r] <= unit["on_level"]
                    ),
                    "at_rail": bool(abs(bank.volts[r]) >= unit["rail"]),
                    "ideal_volts": float(bank.amplified(r, *feeds)),
                }
            )
        return units

    def ideal_lamps(self) -> int:
        """The lamps that these pots would light if the S- and A-units were ideal."""
        return sum((u["ideal_volts"] > u["threshold_volts"]) << u["unit"] for u in self.r_units())

    def as_dict(self) -> dict[str, Any]:
        """Everything as plain numbers and text, as `--json` prints it."""
        row, machine, (sources, r) = self.row, self.machine, np.nonzero(self.drives.T)
        ideal_answer = self.setup.coding.names(np.array([self.ideal_lamps()]))[0]
        return {
            "trial": self.trial,
            "card": int(row["card"]),
            "label": self.label("wanted"),
            "taught": self.label("taught"),
            "answer": self.label("lamps"),
            "correct": bool(row["correct"]),
            "has_teacher": self.has_teacher,
            "answer_with_ideal_units": ideal_answer,
            "read_at_s": machine.time_s,
            **{name: float(row[name]) for name in ("swap_s", "read_after_s", "reinforce_s")},
            "cells": {
                "lux": machine.camera.lux.reshape(machine.settings.shape).tolist(),
                "ohms": self.ohms().tolist(),
            },
            "s_units": _stage(machine.s_units.parts, self.ideal.s_units.parts, self.s_causes),
            "a_units": _stage(self.a_relays(machine), self.a_relays(self.ideal), self.a_causes),
            "r_units": self.r_units(),
            "motors": [
                {
                    "pot": [a, unit],
                    "drive": float(self.drives[unit, a]),
                    "moved_steps": float(self.moved[unit, a]),
                    "at_stop": bool(self.at_stop[unit, a]),
                }
                for a, unit in zip(sources.tolist(), r.tolist(), strict=True)
            ],
        }

    def ohms(self) -> Floats:
        """Each cell's resistance at the reading: rows x columns."""
        cells = self.machine.cells
        return 1 / cells.siemens(cells.parts["carriers"]).reshape(self.machine.settings.shape)

    @staticmethod
    def a_relays(machine: Machine) -> Records:
        return machine.a_units.parts[: machine.a_units.count]


def examine_trial(replay: Replay, trial: int) -> Findings:
    """Take `replay` through `trial`, watching it."""
    replay.advance(trial)
    machine, setup = replay.session.machine, replay.folder.setup
    drives, moved = np.zeros((2, *machine.pots.parts.shape))
    at_stop = np.zeros(drives.shape, bool)
    readings: list[Machine] = []

    def watch(_: Machine) -> None:
        pots, a_units = machine.pots, machine.a_units
        if not machine.interval.key_held:
            readings[:] = [machine.copy()]
            return
        switched = np.isin(np.arange(drives.shape[1]), a_units.switchings()["unit"])
        for closed, drive in enumerate(motor_drives(pots)):
            was_so = switched | (a_units.parts["on"] == closed)
            np.copyto(drives, drive, where=was_so & (np.abs(drive) > np.abs(drives)))
        moved[:] += pots.parts["position"] - pots.before[0]["position"]
        at_stop[:] = pots.at_stop() & (drives * pots.parts["position"] > 0)

    machine.observers.append(watch)
    row = replay.advance(trial + 1)[0]
    machine.observers.remove(watch)
    read, lit_s, seed = readings[0], phase_times(row)[2], setup.parts_seed
    ideal = shown_the_card(read, read.settings.ideal_twin(), seed, lit_s)
    causes = s_causes(read, ideal, seed, lit_s), a_causes(read, ideal)
    return Findings(setup, row, read, ideal, *causes, drives, moved, at_stop)


def _stage(relays: Records, ideal: Records, causes: dict[int, str]) -> dict[str, Any]:
    return {
        "on": np.flatnonzero(relays["on"]).tolist(),
        "ideal_on": np.flatnonzero(ideal["on"]).tolist(),
        "differing": [
            {"unit": unit, "on": bool(relays["on"][unit]), "cause": cause}
            for unit, cause in causes.items()
        ],
    }
