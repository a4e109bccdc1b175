"""The machine and its ideal twin side by side: the trial on show, and the learning curve."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from mark1.frontpanel.scope import Scope
from mark1.frontpanel.tray import Card
from mark1.runs.manual import ManualSession, Trial
from mark1.runs.testing import read_cards
from mark1.settings.sections import MAX_TRIALS
from mark1.store import Setup

CURVE_CARDS = 120
# The curve is sampled after every trial at first, and later whenever they have grown by this share.
CURVE_GROWTH = 1 / 12


class Point(NamedTuple):
    trial: int
    accuracy: float
    twin_accuracy: float


class Machines:
    """The twin gets the same cards, keys and controls, each trial once the machine has done it.

    `trial` is on show, with `card`: the session's own, or a look at a card on a copy. `cords` has a
    row for each: its cell, unit and sign.
    """

    trial: Trial
    card: Card

    def __init__(self, setup: Setup) -> None:
        self.first, self.session = setup, ManualSession(setup)
        self.twin = ManualSession(setup.ideal_twin(), judges=False)
        self.twin.go_on(MAX_TRIALS)
        cells, units = np.nonzero(setup.plugboard.T)
        self.cords = np.column_stack([cells, units, setup.plugboard[units, cells]])
        self.scope = Scope(self.session, self.cords)
        self.curve: tuple[Point, ...] = ()
        self.saved_by_hand = 0
        self.sample()

    @property
    def is_unsaved(self) -> bool:
        """Whether there is teaching by hand that no run folder holds."""
        return self.session.by_hand > self.saved_by_hand

    @property
    def is_sampled(self) -> bool:
        """Whether the curve is measured on only some of the cards."""
        training, test = self.session.decks
        return len(test or training) > CURVE_CARDS

    def show(self, trial: Trial, card: Card) -> None:
        self.trial, self.card = trial, card
        self.scope.follow(trial)
        self._ask_twin()

    def turn(self, values: Mapping[str, Any]) -> None:
        for session in (self.session, self.twin):
            session.turn(values)
        self._ask_twin()
        self.sample()

    def next_sample(self, least_gap: int) -> int:
        """The count of trials at which the curve's next point is due."""
        last = self.curve[-1].trial
        # Just before an event as well, so that what it does shows as a step.
        edges = [at - back for at in self.session.event_trials() for back in (0, 1)]
        due = last + max(least_gap, int(last * CURVE_GROWTH))
        return min([due, *(at for at in edges if at > last)])

    def sample(self, most_cards: int | None = CURVE_CARDS) -> None:
        """Score both machines. Of the points at one trial, the first and the latest are kept."""
        if len(self.session.decks.training):
            trial, curve = self.session.trial, self.curve
            is_third = len(curve) > 1 and curve[-2].trial == trial
            point = Point(trial, self.session.score(most_cards), self.twin.score(most_cards))
            self.curve = (*curve[: len(curve) - is_third], point)

    def _ask_twin(self) -> None:
        picture = self.card.picture[None]
        self.twin_lamps = int(read_cards(self.twin.adjusted, picture, self.first.seed)[0])
