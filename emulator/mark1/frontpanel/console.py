"""The one machine that every open page shows, and all that a visitor can do to it."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from mark1.arrays import Picture
from mark1.cards import Deck, Treatment
from mark1.cards.recipe import WHITE
from mark1.errors import InputError
from mark1.frontpanel import controls
from mark1.frontpanel.actions import Index
from mark1.frontpanel.automatic import Automatic, Speed
from mark1.frontpanel.lessons import Lessons
from mark1.frontpanel.machines import Machines
from mark1.frontpanel.person import Person
from mark1.frontpanel.scope import Kind, Part
from mark1.frontpanel.tray import Card, dealing_order
from mark1.store import Setup

ENCORE_TRIALS = 2000


class Console:
    """`operator` is whoever works the machine now. `tick` lets wall-clock time pass."""

    def __init__(self, lessons: Lessons) -> None:
        self.lessons = lessons
        self.start(lessons.first, watch=lessons.scenario is not None)

    @property
    def deck(self) -> Deck:
        return self.machines.session.decks.training

    @property
    def pace(self) -> str:
        """Which of the automatic operator's buttons is down."""
        if isinstance(self.operator, Person) or self.operator.is_paused:
            return "pause"
        return "step" if self.operator.is_single else self.operator.speed

    def start(self, setup: Setup, watch: bool) -> None:
        """Put a new machine on the panel."""
        self.machines = Machines(setup)
        self.pots_of = 0
        self.own_cards: dict[bytes, Card] = {}
        self.has_ended = False
        self._dealt = 0
        self.operator: Person | Automatic = Person(self.machines, self._next_card())
        if watch and not self.machines.session.is_finished:
            self.run("real")

    def tick(self, seconds: float) -> None:
        self.operator.tick(seconds)
        self._follow_up()

    # Cards.

    def deal(self) -> None:
        self.operator.finish()  # That trial may change the deck.
        self._show(self._next_card())

    def pick(self, number: Index, own: bool = False) -> None:
        self.settle()
        cards = list(self.own_cards.values())
        if number >= len(cards if own else self.deck):
            raise InputError(f"The deck has no card {number}.")
        self._show(cards[number]._replace(label=None) if own else Card.of(self.deck, number))

    def drop(self, picture: Picture) -> None:
        self._show(Card(picture))

    def draw(self, switches: Sequence[Index], on: bool) -> None:
        """Throw switches. The first stroke after any other card starts on a blank one."""
        picture = self._blank()
        if max(switches, default=0) >= picture.size:
            raise InputError(f"There are only {picture.size} switches.")
        if self.machines.card.is_drawn:
            picture[:] = self.machines.card.picture
        picture.flat[list(switches)] = WHITE * on
        self._show(Card(picture, is_drawn=True))

    def clear(self) -> None:
        self._show(Card(self._blank(), is_drawn=True))

    def own_deck(self) -> Deck:
        """The cards that were drawn or dropped in, each with the last key held for it."""
        if not self.own_cards:
            raise InputError("There are no cards of yours yet. Draw one and hold its key.")
        pictures, labels, _ = zip(*self.own_cards.values(), strict=True)
        return Deck(np.array(pictures), np.array(labels), Treatment(usual_ink="light"))

    # Keys.

    def press(self, key: Index) -> None:
        labels = self.machines.first.coding.labels
        if key >= len(labels):
            raise InputError(f"There is no key {key}.")
        person, machines = self.operator, self.machines
        if isinstance(person, Automatic):
            trial = machines.trial
            is_in_view = trial.machine.now >= min(trial.card_in, trial.reading - 1)
            # Nobody can have meant the key for a card that was just going by.
            if not (person.is_paused and machines.session.open and is_in_view):
                person.stop_at_card()
                return
            # The key is for the operator's own trial, unless the operator is holding it already.
            if trial.machine.key_held:
                person.finish()
            self.operator = person = Person(machines, machines.card, stays=True)
        if person.card.label is None:
            if not person.card.picture.any():
                raise InputError("The card is blank. Draw on the switches first.")
            kept = person.card._replace(label=labels[key])
            self.own_cards = self.own_cards | {kept.picture.tobytes(): kept}
        person.press(key)
        self.has_ended = False
        # Motors that turn out of sight would look like a key that does nothing.
        driven = machines.trial.machine.read("pot[*].motor").any(axis=0)
        if driven.any() and not driven[self.pots_of]:
            self.pots_of = int(np.flatnonzero(driven)[-1])

    def release(self) -> None:
        if isinstance(self.operator, Person):
            self.operator.release()

    # The scenario's operator.

    def run(self, speed: Speed, single: bool = False) -> None:
        """Start, or go on. After the scenario's end the operator does `ENCORE_TRIALS` more."""
        self.has_ended = False
        if isinstance(self.operator, Automatic):
            automatic = self.operator
            automatic.speed, automatic.is_single, automatic.is_paused = speed, single, False
            return
        self.operator.finish()
        session = self.machines.session
        if not len(self.deck):
            raise InputError("The deck is empty. Draw a card and hold its key first.")
        if session.is_finished:
            session.go_on(ENCORE_TRIALS)
        self.operator = Automatic(self.machines, speed, single)

    def pause(self) -> None:
        if isinstance(self.operator, Automatic):
            self.operator.is_paused = True

    def turn(self, knob: controls.Knob, value: float) -> None:
        self.change(controls.turned(knob, value, self.machines.first.settings))

    def input(self, source: Literal["camera", "switches"]) -> None:
        self.change({"controls.input": source})

    def change(self, values: Mapping[str, Any]) -> None:
        """Turn controls, from this instant on."""
        self.machines.turn(values)
        self.has_ended = False
        if isinstance(self.operator, Person) and self.operator.key is None:
            self.operator.look()

    def probe(self, kind: Kind, index: Index = 0, r: Index = 0) -> None:
        """Put the oscilloscope on a part. A meter also brings its R-unit's pots into view."""
        self.machines.scope.probe(Part(kind, index, r))
        if kind == "meter":
            self.pots_of = r

    def settle(self) -> None:
        """Finish the trial in hand, so that the machine stands between two."""
        self.operator.finish()
        self._follow_up()

    def record(self) -> Setup:
        """A setup whose training ends with the machine as it is then shown."""
        self.settle()
        return self.machines.session.record()

    def _follow_up(self) -> None:
        operator = self.operator
        if isinstance(operator, Person):
            if operator.wants_next_card:
                self.deal()
        elif operator.last_card:
            self.has_ended = self.machines.session.is_finished
            self.operator = Person(self.machines, operator.last_card, stays=True)

    def _show(self, card: Card) -> None:
        self.operator.finish()
        self.operator, self.has_ended = Person(self.machines, card), False

    def _next_card(self) -> Card:
        order = dealing_order(self.deck)
        if not order:
            return Card(self._blank(), is_drawn=True)
        # The first card is of the second label: an untaught machine gives the first.
        self._dealt += 1
        return Card.of(self.deck, order[self._dealt % len(order)])

    def _blank(self) -> Picture:
        return np.zeros(self.machines.first.settings.shape, np.uint8)
