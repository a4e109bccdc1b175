"""One trial taken apart: what each stage held as the lamps were read, and what the key did."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mark1.explanation.causes import a_causes, s_causes
from mark1.explanation.watch import Watch
from mark1.runs import Replay


class Findings(Watch):
    """`ideal` is the machine's twin on the same card. The causes say why units differ from its."""

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay)
        self.words = self.setup.settings.words
        self.ideal = ideal = self.read.without(self.read.settings.effects)
        self.s_causes, self.a_causes = s_causes(self.read, ideal), a_causes(self.read, ideal)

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
        read, ideal, count = self.read, self.ideal, self.read.machine.in_use
        volts, threshold, (off, on) = read["r.volts"], read["r.threshold"], read.band("r")
        clips = "amplifier_rails" in read.settings.effects
        columns = {
            "unit": np.arange(count),
            "on": self.row["lamps"] >> np.arange(count) & 1 > 0,
            "wanted": self.row["wanted"] >> np.arange(count) & 1 > 0,
            "sum_steps": read["source.level"] @ read["pot.position"],
            "volts": volts,
            "threshold_volts": threshold,
            "margin_volts": volts - threshold,
            "in_hysteresis_band": (off < volts) & (volts <= on),
            "at_rail": clips & (np.abs(volts) >= read.settings.r_units.rail_volts),
            "ideal_volts": read.solution.buses_if(ideal["source.level"], ideal["source.on"]),
        }
        return [{name: own[r].item() for name, own in columns.items()} for r in range(count)]

    def ideal_lamps(self) -> int:
        """The lamps that these pots would light if the S- and A-units were ideal."""
        if self.race:
            buses = np.array([unit["ideal_volts"] for unit in self.r_units()])
            return sum(1 << r for r in self.race.highest(buses)[:1])
        return sum((u["ideal_volts"] > u["threshold_volts"]) << u["unit"] for u in self.r_units())

    def as_dict(self) -> dict[str, Any]:
        """Everything as plain numbers and text, as `--json` prints it."""
        row = self.row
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
            "read_at_s": self.read_at_s,
            **{name: float(row[name]) for name in ("swap_s", "read_after_s", "reinforce_s")},
            "cells": {name: self.read[f"cell.{name}"].tolist() for name in ("lux", "ohms")},
            "s_units": self._stage("s.on", self.s_causes),
            "a_units": self._stage("a.on", self.a_causes),
            "r_units": self.r_units(),
            **({"race": self.race.as_dict()} if self.race else {}),
            "motors": [
                {
                    "pot": [a, unit],
                    "drive": float(self.drives[a, unit]),
                    "moved_steps": float(self.moved[a, unit]),
                    "at_stop": bool(self.at_stop[a, unit]),
                }
                for a, unit in np.argwhere(self.drives).tolist()
            ],
        }

    def _stage(self, kind: str, causes: dict[int, str]) -> dict[str, Any]:
        on = self.read[kind]
        return {
            "on": np.flatnonzero(on).tolist(),
            "ideal_on": np.flatnonzero(self.ideal[kind]).tolist(),
            "differing": [
                {"unit": unit, "on": bool(on[unit]), "cause": cause}
                for unit, cause in causes.items()
            ],
        }
