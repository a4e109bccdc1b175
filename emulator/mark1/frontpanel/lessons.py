"""What the panel can be set to. The page chooses by name, and never names a file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from mark1.cards import Deck
from mark1.cards.arrays import label_texts
from mark1.errors import InputError, brief
from mark1.runs import prepare
from mark1.settings import Name, load_scenario
from mark1.settings.shipped import shipped
from mark1.store import Setup
from mark1.store.setup import Decks

FIRST_LESSON = Path(__file__).with_name("squares-and-circles.toml")
MAX_A_UNITS = 8192
# Overrides that make sense only for the scenario that they were given with.
_OWN_KEYS = ("cards", "test_cards", "events", "start_from")


@dataclass
class Lessons:
    """The arguments that the panel was started with. They hold for every lesson."""

    scenario: Name | None = None
    model: Name | None = None
    seed: int = 0
    overrides: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        try:
            self.first = self._prepare(self.scenario or FIRST_LESSON, self.overrides)
        except InputError as error:
            raise InputError(str(error).replace(str(FIRST_LESSON), FIRST_LESSON.name)) from None
        self._files = {FIRST_LESSON.stem: FIRST_LESSON, **shipped("scenario")}

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([self.first.name, *self._files]))

    def named(self, name: str) -> Setup:
        if name == self.first.name:
            return self.first
        if name not in self._files:
            raise InputError(f"{brief(name)} is not on the panel's list of scenarios.")
        return self._prepare(self._files[name], self._shared_overrides())

    def with_labels(self, names: Sequence[str]) -> Setup:
        """A machine with a key for each of `names`, and no cards yet."""
        labels = np.unique(label_texts([name for name in names if name.strip()], "Labels"))
        if len(labels) < 2:
            raise InputError("Give two or more different labels, with commas between them.")
        overrides = self._shared_overrides()
        shape = load_scenario(None, self.model, overrides).settings.shape
        blanks = Deck(np.zeros((len(labels), *shape), np.uint8), labels)
        setup = self._prepare(None, overrides, blanks)
        empty = Decks(blanks.take(np.zeros(0, np.intp)), None)
        return replace(setup, name="own-labels", description="Your own cards", decks=(empty,))

    def _shared_overrides(self) -> dict[str, Any]:
        return {k: v for k, v in self.overrides.items() if k.partition(".")[0] not in _OWN_KEYS}

    def _prepare(
        self, scenario: Name | None, overrides: Mapping[str, Any], cards: Deck | None = None
    ) -> Setup:
        count = load_scenario(scenario, self.model, overrides).settings.a_units.count
        if count > MAX_A_UNITS:
            raise InputError(
                f"a_units.count = {count}: the panel has room for {MAX_A_UNITS:,} A-units. "
                "Use fewer, or use `mark1 run`."
            )
        arguments = {"model": self.model, "seed": self.seed, "overrides": overrides}
        return prepare(scenario, cards=cards, **arguments)[0]  # type: ignore[arg-type]
