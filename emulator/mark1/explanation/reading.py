"""A machine's signals at the instant that its lamps are read."""

from collections.abc import Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from mark1.arrays import Floats, Picture, State
from mark1.clock import ticks
from mark1.machine import Machine, Solution
from mark1.settings import Settings
from mark1.signals import part_counts


@dataclass(frozen=True)
class Reading:
    """`reading["s.on"]` is that signal of every part. Pots' are sources x R-units.

    The card sits `shift` cells down and across, and `seed` drew the machine's parts.
    """

    machine: Machine
    solution: Solution
    picture: Picture
    shift: tuple[float, float]
    seed: int

    def __getitem__(self, kind: str) -> Floats:
        shape = part_counts(self.settings)[kind.partition(".")[0]]
        return self.solution.values(kind)[: np.prod(shape)].reshape(shape)

    @property
    def settings(self) -> Settings:
        return self.machine.settings

    @cached_property
    def state(self) -> State:
        return self.machine.state()

    def half_band(self, part: str) -> float:
        """Half the hysteresis of the "s", "a" or "r" units, in volts."""
        return float(getattr(self.settings.effective, f"{part}_units").hysteresis_volts / 2)

    def in_band(self, part: str, over: Any) -> Any:
        """Whether an input so many volts `over` its threshold leaves a unit as it is."""
        return (-self.half_band(part) < over) & (over <= self.half_band(part))

    def without(self, effects: Set[str]) -> "Reading":
        """A sound machine that lacks `effects`, as the same card goes in under the same mains."""
        own, settings = self.machine, self.settings
        settings = replace(settings, effects=settings.effects - effects)
        lit_at = self.solution.start_tick + ticks(self.solution.dark_s)
        state = {"cells.history": self.state["cells.history"]}
        other = Machine(settings, own.plugboard, self.seed, own.in_use, state=state, now=lit_at)
        shift = self.shift if "misplacement" in settings.effects else (0.0, 0.0)
        other.insert_card(self.picture, shift)
        return replace(self, machine=other, solution=other.solution())
