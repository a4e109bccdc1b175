"""The machine and its ideal twin side by side: the trial on show, and the learning curve."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mark1.clock import ticks
from mark1.frontpanel import controls
from mark1.frontpanel.scope import Scope
from mark1.frontpanel.tray import Card, Tray
from mark1.runs.manual import SOURCE, ManualSession, Trial
from mark1.runs.testing import read_cards
from mark1.settings.sections import MAX_TRIALS
from mark1.store import Setup

SCORE_CARDS, FAST_SCORE_CARDS = 300, 120
# The curve is sampled after every trial at first, and later whenever they have grown by this share.
CURVE_GROWTH = 1 / 12
CATCH_UP_POINTS, MOST_POINTS = 40, 2000


class Point(NamedTuple):
    """`is_sample` says that it was measured on only some of the cards."""

    trial: int
    accuracy: float
    twin_accuracy: float
    is_sample: bool


class Machines:
    """The twin gets the same cards, keys and controls, each trial once the machine has done it.

    `trial` is on show, with `card`: the session's own, or a look at a card on a copy. `cords` has a
    row for each: its cell, unit and sign. `score` is the latest point, with the training cards that
    were `missed`, and `marks` says by trial what was changed.
    """

    trial: Trial
    card: Card

    def __init__(self, setup: Setup) -> None:
        self.first, self.session = setup, ManualSession(setup)
        self.twin = ManualSession(_twin_of(setup), judges=False)
        if setup.script is None:
            self.twin.go_on(MAX_TRIALS)
        cells, units = np.nonzero(setup.plugboard.T)
        self.cords = np.column_stack([cells, units, setup.plugboard[units, cells]])
        self.scope = Scope(self.session, self.cords)
        self.curve: tuple[Point, ...] = ()
        self.score: Point | None = None
        self.missed: list[int] = []
        self.marks: dict[int, str] = {}
        self._marked = 0
        self._tray = Tray(self.session.decks.training)
        self.sample()

    @property
    def tray(self) -> Tray:
        if self._tray.deck is not self.session.decks.training:
            self._tray = Tray(self.session.decks.training)
        return self._tray

    def catch_up(self) -> None:
        """Do all the trials of the setup, out of sight."""
        session = self.session
        while not session.is_finished:
            session.advance(self.next_sample(max(session.last_trial // CATCH_UP_POINTS, 1)))
            self.twin.advance(session.trial)
            self.sample(FAST_SCORE_CARDS)
        session.go_on(0)
        self.twin.go_on(MAX_TRIALS)
        self.sample()

    def show(self, trial: Trial, card: Card) -> None:
        self.trial, self.card = trial, card
        self.scope.follow(trial)
        self._ask_twin()

    def turn(self, values: Mapping[str, Any]) -> None:
        if self.curve and self.curve[-1].trial < self.session.trial:
            self.sample()  # So that the change shows as a step.
        self.session.turn(values)
        if for_twin := _but_light(values):
            self.twin.machine.read("r[0].meter")  # Unread needles keep every earlier circuit.
            self.twin.turn(for_twin)
        self.marks = self.marks | {self.session.trial: controls.in_words(values)}
        self._ask_twin()
        self.sample()

    def next_sample(self, least_gap: int) -> int:
        """The count of trials at which the curve's next point is due."""
        last = self.curve[-1].trial if self.curve else self.session.trial
        # Just before an event as well, so that what it does shows as a step.
        edges = [at - back for at in self.session.event_trials() for back in (0, 1)]
        due = last + max(least_gap, int(last * CURVE_GROWTH))
        return min([due, *(at for at in edges if at > last)])

    def rescore(self, most_cards: int | None = SCORE_CARDS) -> None:
        """Score both machines as they are now."""
        session, self.score, self.missed = self.session, None, []
        if not len(session.decks.training):
            return
        (taught, tested), (_, twin) = session.score(most_cards), self.twin.score(most_cards)
        is_sample = len(tested) < len(session.decks.test or session.decks.training)
        shares = float(tested["correct"].mean()), float(twin["correct"].mean())
        self.score = Point(session.trial, *shares, is_sample)
        self.missed = taught["card"][~taught["correct"]].tolist()

    def sample(self, most_cards: int | None = SCORE_CARDS) -> None:
        """Add the score to the curve. Of the points at one trial, the first and latest are kept."""
        self.rescore(most_cards)
        trial, curve, done = self.session.trial, self.curve, self.session.progress.events_done
        if self.score:
            curve = curve[::2] if len(curve) > MOST_POINTS else curve
            is_third = len(curve) > 1 and curve[-2].trial == trial
            self.curve = (*curve[: len(curve) - is_third], self.score)
        events, settings = self.first.events, self.first.settings
        for event in (events[index] for index in done[self._marked :] if index < len(events)):
            words = controls.in_words(event.values or {}) or settings.words.action(event.action)
            self.marks = {trial: words} | self.marks
        self._marked = len(done)

    def _ask_twin(self) -> None:
        picture = self.card.picture[None]
        self.twin_lamps = int(read_cards(self.twin.adjusted, picture, self.first.seed)[0])


def _twin_of(setup: Setup) -> Setup:
    """The ideal twin, under lamps that are never dimmed: in the dark no trimming would help it."""
    settings, script = setup.settings, setup.script
    events = tuple(
        event.model_copy(update={"values": _but_light(event.values)}) if event.values else event
        for event in setup.events
    )
    if script is not None:
        # A script has no key where the machine was right, and the twin may be wrong there.
        script = script.copy()
        script["hold"][script["hold"] == 0] = ticks(settings.operator.reinforce_s)
    lit = setup.ideal_twin().with_values({"lamps.volts": settings.lamps.rated_volts}, SOURCE)
    return replace(lit, events=events, script=script)


def _but_light(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key != "lamps.volts"}
