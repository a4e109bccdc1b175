"""The one machine that every open page shows, and all that a visitor can do to it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mark1.arrays import Picture
from mark1.cards import Deck, Treatment
from mark1.cards.recipe import WHITE
from mark1.errors import InputError
from mark1.frontpanel.bench import Bench
from mark1.frontpanel.dealing import dealing_order
from mark1.frontpanel.hand import Card, Hand
from mark1.frontpanel.lessons import Lessons
from mark1.frontpanel.routine import Routine, Speed
from mark1.frontpanel.scope import Part, check_part
from mark1.store import Setup

ENCORE_TRIALS = 2000


class Console:
    """`operator` is whoever works the machine now. `tick` lets wall-clock time pass."""

    def __init__(self, lessons: Lessons) -> None:
        self.lessons = lessons
        self.start(lessons.first, watch=lessons.scenario is not None)

    @property
    def deck(self) -> Deck:
        return self.bench.book.session.decks.training

    def start(self, setup: Setup, watch: bool) -> None:
        """Put a new machine on the bench."""
        self.bench = Bench(setup)
        self.probed = Part("meter", 0, 0)
        self.pots_of = 0
        self.own_cards: dict[bytes, Card] = {}
        self.has_ended = False
        self._dealt = 0
        self.operator: Hand | Routine = Hand(self.bench, self._next_card())
        if watch and not self.bench.book.session.is_finished:
            self.run("real")

    def tick(self, seconds: float) -> None:
        self.operator.tick(seconds)
        self._follow_up()

    # Cards.

    def deal(self) -> None:
        self._take_over()
        self._show(self._next_card())

    def pick(self, number: int, is_own: bool) -> None:
        self._take_over()
        own = list(self.own_cards.values())
        if number >= len(own if is_own else self.deck):
            raise InputError(f"The deck has no card {number}.")
        self._show(own[number]._replace(label=None) if is_own else Card.of(self.deck, number))

    def drop(self, picture: Picture) -> None:
        self._take_over()
        self._show(Card(picture))

    def draw(self, switches: Sequence[int], on: bool) -> None:
        """Throw switches. The first stroke after any other card starts on a blank one."""
        picture = self._blank()
        if max(switches, default=0) >= picture.size:
            raise InputError(f"There are only {picture.size} switches.")
        card = self._take_over().card
        if card.is_drawn:
            picture[:] = card.picture
        picture.flat[list(switches)] = WHITE * on
        self._show(Card(picture, is_drawn=True))

    def clear(self) -> None:
        self._take_over()
        self._show(Card(self._blank(), is_drawn=True))

    def own_deck(self) -> Deck:
        """The cards that were drawn or dropped in, each with the last key held for it."""
        if not self.own_cards:
            raise InputError("There are no cards of yours yet. Draw one and hold its key.")
        pictures, labels, _ = zip(*self.own_cards.values(), strict=True)
        return Deck(np.array(pictures), np.array(labels), Treatment(usual_ink="light"))

    # Keys.

    def press(self, label: int) -> None:
        labels = self.bench.book.setup.coding.labels
        if label >= len(labels):
            raise InputError(f"There is no key {label}.")
        operator = self.operator
        is_fleeting = isinstance(operator, Routine) and (
            not operator.is_paused or self.bench.stage.phase == "swap"
        )
        hand = self._take_over()
        # Nobody can have meant the key for a card that was just going by.
        if is_fleeting:
            return
        if hand.card.label is None:
            if not hand.card.picture.any():
                raise InputError("The card is blank. Draw on the switches first.")
            kept = hand.card._replace(label=labels[label])
            self.own_cards = self.own_cards | {kept.picture.tobytes(): kept}
        hand.press(label)
        self.has_ended = False
        # Motors that turn out of sight would look like a key that does nothing.
        driven = self.bench.stage.machine.pots.driven
        if hand.key is not None and driven and not (driven >> self.pots_of) & 1:
            self.pots_of = driven.bit_length() - 1

    def release(self) -> None:
        if isinstance(self.operator, Hand):
            self.operator.release()

    # The scenario's operator.

    def run(self, speed: Speed, is_single: bool = False) -> None:
        """Start, or go on. After the scenario's end the operator does `ENCORE_TRIALS` more."""
        self.has_ended = False
        if isinstance(self.operator, Routine):
            routine = self.operator
            routine.speed, routine.is_single, routine.is_paused = speed, is_single, False
            return
        self.operator.finish()
        book = self.bench.book
        if not len(self.deck):
            raise InputError("The deck is empty. Draw a card and hold its key first.")
        if book.session.is_finished:
            book.go_on(ENCORE_TRIALS)
        self.operator = Routine(self.bench, speed, is_single)

    def pause(self) -> None:
        if isinstance(self.operator, Routine):
            self.operator.is_paused = True

    def change(self, values: Mapping[str, Any]) -> None:
        """Turn controls. They count from the start of the trial on show."""
        if isinstance(self.operator, Hand):
            self.operator.finish()
        self.bench.change(values)
        self.operator.restage()

    def probe(self, part: Part) -> None:
        """Put the oscilloscope on a part. A meter also brings its R-unit's pots into view."""
        check_part(part, self.bench.stage.machine)
        self.probed = part
        if part.kind == "meter":
            self.pots_of = part.r

    def settle(self) -> None:
        """Bring the key up, so that the logbook holds the machine as it is shown."""
        self.operator.finish()
        self._follow_up()

    def _follow_up(self) -> None:
        operator = self.operator
        if isinstance(operator, Hand):
            if operator.wants_next_card:
                self.deal()
        elif operator.last_card:
            self.has_ended = self.bench.book.session.is_finished
            self.operator = Hand(self.bench, operator.last_card, stays=True)

    def _take_over(self) -> Hand:
        card = self.operator.card
        self.operator.finish()
        if isinstance(self.operator, Routine):
            self.operator = Hand(self.bench, card)
        return self.operator

    def _show(self, card: Card) -> None:
        self.operator, self.has_ended = Hand(self.bench, card), False

    def _next_card(self) -> Card:
        order = dealing_order(self.deck)
        if not order:
            return Card(self._blank(), is_drawn=True)
        # The first card is of the second label: an untaught machine gives the first.
        self._dealt += 1
        return Card.of(self.deck, order[self._dealt % len(order)])

    def _blank(self) -> Picture:
        return np.zeros(self.bench.first.settings.shape, np.uint8)
