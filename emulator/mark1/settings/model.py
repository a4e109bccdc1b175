"""A model's sections put together: all that sets up a machine and its operator."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from mark1.clock import ticks
from mark1.errors import InputError, brief
from mark1.parts import Cell, Lamps, Lens, MotorPot, Weight
from mark1.parts.part import Section
from mark1.settings import sections
from mark1.settings.catalogue import Catalogue, catalogue_for
from mark1.settings.own_parts import OwnPart
from mark1.settings.race import Race, check_race
from mark1.settings.restated import restated
from mark1.settings.words import MOTOR_WORDS, Words
from mark1.validation import validated

MAX_SOCKETS = 50_000_000
MAX_CORDS = 4_000_000
MAX_MAINS_STEPS = 20_000


@dataclass(frozen=True)
class _Given:
    """Values by dotted key. `chosen` has the keys that the user gave, the most direct first."""

    values: Mapping[str, Any]
    where: Callable[[str], str]
    chosen: Sequence[str]

    def settings(self, new: Iterable[str], checked: Mapping[str, Any]) -> "Settings":
        """Check the `new` keys, the sections that are not yet `checked`, and then the whole."""
        known = catalogue_for(self.values, self.where)
        for key in new:
            known.check_key(key, self.where(key))
            if key.startswith("effects."):
                check_switch(self.values[key], self.where(key))
        parts: dict[str, Any] = {
            n: checked.get(n) or self._section(known, n) for n in known.schemas
        }
        on = frozenset(name for name in known.effects if self.values.get(f"effects.{name}", True))
        settings = Settings(**parts, effects=on, catalogue=known)
        settings._check_across_sections(self)
        return settings

    def _section(self, known: Catalogue, name: str) -> Section:
        dotted = known.dotted[name]
        return validated(
            known.schemas[name],
            {key: self.values[full] for key, full in dotted.items() if full in self.values},
            lambda key: self.where(dotted.get(key, name)),
            lambda keys: self.clash(*map(dotted.__getitem__, keys)),
        )

    def clash(self, *keys: str) -> str:
        """Keys that do not go together, with their values, led by the likeliest cause."""
        chosen = [key for key in self.chosen if key in keys] or [keys[0]]
        places = {key: self.where(key) for key in chosen} | {k: k for k in keys if k not in chosen}
        first, *rest = (f"{place} = {brief(self.values[key])}" for key, place in places.items())
        return f"{first} does not go with {', '.join(rest)}" if rest else first


@dataclass(frozen=True)
class Settings:
    """Checked values by section, and the names of the effects that are on.

    `catalogue` describes the keys and effects that a machine of these parts has.
    """

    room: sections.Room
    lamps: Lamps
    camera: Lens
    cells: Cell
    s_units: sections.SUnits
    plugboard: sections.Plugboard
    a_units: sections.AUnits
    pots: Weight
    r_units: sections.RUnits
    race: Race
    controls: sections.Controls
    operator: sections.Operator
    training: sections.Training
    effects: frozenset[str]
    catalogue: Catalogue

    @classmethod
    def from_values(
        cls,
        values: Mapping[str, Any],
        where: Callable[[str], str] = str,
        chosen: Sequence[str] = (),
    ) -> "Settings":
        """Check dotted keys and their values. `where(key)` names a key's place in a message.

        Of keys that do not go together, the first in `chosen` is blamed.
        """
        return _Given(values, where, chosen).settings(values, {})

    def values(self) -> dict[str, Any]:
        """Every value by its dotted key."""
        flat: dict[str, Any] = {}
        for name, dotted in self.catalogue.dotted.items():
            flat |= {key: kind for key, kind in self.catalogue.kinds if key == f"{name}.kind"}
            flat |= {dotted[key]: value for key, value in vars(getattr(self, name)).items()}
        return flat | {f"effects.{name}": name in self.effects for name in self.catalogue.effects}

    def changed(self, values: Mapping[str, Any], where: Callable[[str], str] = str) -> "Settings":
        """With other values. Only the sections that they touch are checked again."""
        own = self.values()
        values = {key: value for key, (value, _) in restated(own, values, where).items()}
        kept = {
            name: getattr(self, name)
            for name, dotted in self.catalogue.dotted.items()
            if values.keys().isdisjoint([*dotted.values(), f"{name}.kind"])
        }
        return _Given(own | values, where, list(values)).settings(values, kept)

    def __reduce__(self) -> tuple[Any, ...]:
        """Classes that were put together for a user's part cannot be pickled, but values can."""
        return Settings.from_values, (self.values(),)

    def ideal_twin(self) -> "Settings":
        return replace(self, effects=frozenset())

    @property
    def own_parts(self) -> dict[str, OwnPart]:
        """By section, the user's classes whose laws act. None does in a twin."""
        return {name: own for name, own in self.catalogue.own.items() if own.is_on(self.effects)}

    @cached_property
    def effective(self) -> "Settings":
        """What the circuit is built from: the effects that are off, taken away."""
        off = (
            effect.off
            for name, effect in self.catalogue.effects.items()
            if name not in self.effects
        )
        updates, parts = {key: value for own in off for key, value in own.items()}, dict[str, Any]()
        for name, dotted in self.catalogue.dotted.items():
            new = {key: updates[full] for key, full in dotted.items() if full in updates}
            parts[name] = getattr(self, name).model_copy(update=new)
            if name in self.catalogue.own and name not in self.own_parts:
                parts[name] = self.catalogue.shipped[name].model_construct(**vars(parts[name]))
        return replace(self, **parts)

    @property
    def motors(self) -> MotorPot:
        """The keys `motors.*`, which are the weights' if those are motor pots."""
        return cast(MotorPot, self.pots)

    @property
    def has_motors(self) -> bool:
        return isinstance(self.pots, MotorPot)

    @property
    def words(self) -> Words:
        own = self.catalogue.own.get("pots")
        kind = own.name if own else dict(self.catalogue.kinds)["pots.kind"]
        return MOTOR_WORDS if self.has_motors else Words.of_kind(kind)

    @property
    def shape(self) -> tuple[int, int]:
        return self.cells.rows, self.cells.columns

    @property
    def cell_count(self) -> int:
        return self.cells.rows * self.cells.columns

    @property
    def source_count(self) -> int:
        """What the pots hang on: the A-units, or the cells if there are none, and then the bias."""
        return (self.a_units.count or self.cell_count) + self.controls.bias

    @property
    def half_travel(self) -> float:
        """Nominal steps from a pot's centre to either end of its track."""
        return ticks(self.pots.travel_s) / ticks(self.operator.reinforce_s) / 2

    def fitted_pots(self, in_use: int) -> NDArray[np.bool_]:
        """Sources x R-units. With one pot to a source, the R-units in use take sources in turn."""
        source, r = np.indices((self.source_count, self.r_units.count))
        fitted = r < in_use
        if self.pots.layout == "per_a_unit":
            is_bias = self.controls.bias & (source == self.source_count - 1)
            fitted &= (source % in_use == r) | is_bias
        return np.asarray(fitted)

    @property
    def has_race(self) -> bool:
        return self.race.system != "off"

    @property
    def holds_off_a_units(self) -> bool:
        """Whether responses compete with disjoint source sets. Shared ones leave none outside."""
        return self.has_race and self.pots.layout == "per_a_unit"

    @property
    def step_volts(self) -> float:
        """What one nominal step of one pot, or of their mean, adds to an R-unit's voltage."""
        wiper = 2 * self.pots.supply_volts * self.operator.reinforce_s / self.pots.travel_s
        if self.race.system == "mean":
            return wiper
        r_units = self.r_units
        return wiper * r_units.amplifier_gain_ratio * r_units.load_ohms / r_units.summing_ohms

    @property
    def planned_trials(self) -> int:
        """The trials asked for or, if machine time stops the run, about as many as fit in it."""
        if self.training.stop != "machine_time":
            return self.training.trials
        trial_s = self.operator.swap_s + self.operator.read_after_s
        return round(self.training.machine_time_s / max(trial_s, 1e-6))

    def _check_across_sections(self, given: _Given) -> None:
        board, count, cells = self.plugboard, self.a_units.count, self.cell_count
        cords = board.excitatory_cords + board.inhibitory_cords
        retina = "cells.rows", "cells.columns"
        cord_keys = "plugboard.excitatory_cords", "plugboard.inhibitory_cords"
        if self.has_race:
            check_race(self, given.clash)
        if self.controls.signals == "graded" and (count or self.controls.input == "switches"):
            raise InputError(
                f"{given.clash('controls.signals', 'a_units.count' if count else 'controls.input')}"
                ": graded needs the camera and no A-units, as in the model direct."
            )
        for keys, each, most, things in (
            (retina, cells, MAX_SOCKETS, "pairs of a cell and an A-unit"),
            (cord_keys, cords, MAX_CORDS, "cords"),
        ):
            if count * each > most:
                raise InputError(
                    f"{given.clash('a_units.count', *keys)}: they make {count * each:,} {things}, "
                    f"over the limit of {most:,}. Use fewer."
                )
        if count and not board.cord_list:
            if not 0 < cords <= cells:
                raise InputError(
                    f"{given.clash(*cord_keys, *retina)}: the cords come to {cords}. "
                    f"An A-unit takes from 1 to {cells}, one for each cell."
                )
            if count * cords > cells * board.max_cords_per_s_unit:
                keys = "plugboard.max_cords_per_s_unit", "a_units.count"
                raise InputError(
                    f"{given.clash(*keys, *cord_keys, *retina)}: the sockets leave no room for "
                    f"the cords. Give each S-unit {-(-count * cords // cells)} or more."
                )
        lamps, lit_s = self.effective.lamps, self.operator.read_after_s + self.operator.reinforce_s
        steps = lamps.mains_samples * lit_s / lamps.mains_period_s
        if lamps.mains_drift_fraction and steps > MAX_MAINS_STEPS:
            timing = "lamps.mains_period_s", "lamps.mains_samples", "operator.read_after_s"
            raise InputError(
                f"{given.clash(*timing, 'operator.reinforce_s')}: the light would change "
                f"{steps:,.0f} times in a trial, over the limit of {MAX_MAINS_STEPS:,}. "
                "Take fewer samples, or 0 to hold the light for each card."
            )
        trial_s = self.operator.swap_s + self.operator.read_after_s
        by_time = self.training.stop == "machine_time"
        if by_time and self.training.machine_time_s > trial_s * sections.MAX_TRIALS:
            times = "training.machine_time_s", "operator.swap_s", "operator.read_after_s"
            raise InputError(
                f"{given.clash(*times)}: that would take over {sections.MAX_TRIALS:,} trials of "
                f"{trial_s:g} s. Shorten the run, or lengthen the trials."
            )


# A key's ending gives its unit. Longer endings come first.
_UNITS = {
    "_volts_per_c": "V/°C",
    "_per_c": "1/°C",
    "_rad_per_s": "rad/s",
    "_per_s_unit": "cords",
    "_s": "s",
    "_c": "°C",
    "volts": "V",
    "_ohms": "Ω",
    "_henries": "H",
    "_farads": "F",
    "_lx": "lx",
    "_deg": "°",
    "_cells": "cells",
    "_cords": "cords",
    "_steps": "steps",
    "_turns": "turns",
    "trials": "trials",
    "_cards": "cards",
}


def unit_of(key: str) -> str:
    """The unit of a dotted key; empty for a count, a ratio or a choice."""
    return next((unit for ending, unit in _UNITS.items() if key.endswith(ending)), "")


def check_switch(value: Any, place: str) -> None:
    if not isinstance(value, bool):
        raise InputError(f"{place} = {brief(value)}: it should be true or false.")
