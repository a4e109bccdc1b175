"""The visitor as operator: a card in the holder, and a finger on a key.

Looking costs nothing: the trial on show stops at its reading, and only a key enters it in the log.
"""

from typing import Literal, NamedTuple

from mark1.arrays import Picture
from mark1.cards import Deck
from mark1.clock import ticks
from mark1.frontpanel.bench import Bench
from mark1.frontpanel.stage import Take

# After a lesson that worked, the new answer stays this long before the next card is dealt.
LINGER_S = 0.9
SETTLING_TICKS = ticks(0.06)


class Card(NamedTuple):
    """A drawing or a dropped picture has no `label`: it takes that of the last key held for it."""

    picture: Picture
    label: str | None = None
    is_drawn: bool = False

    @classmethod
    def of(cls, deck: Deck, number: int) -> "Card":
        return cls(deck.images[number], str(deck.labels[number]))


class Lesson(NamedTuple):
    """What the last key did to the card that is still in the holder."""

    label: int
    outcome: Literal["agreed", "learned", "not yet"]


class Hand:
    """`key` is the label whose key is down."""

    def __init__(self, bench: Bench, card: Card, stays: bool = False) -> None:
        self.bench, self.card, self._stays = bench, card, stays
        self.key: int | None = None
        self.lesson: Lesson | None = None
        self._is_let_go = self._was_right = False
        self._lingered_s = 0.0
        self.restage()

    @property
    def wants_next_card(self) -> bool:
        if self.lesson is None or self.lesson.outcome == "not yet":
            return False
        taught = self.bench.book.setup.coding.labels[self.lesson.label]
        return taught == self.card.label and self._lingered_s >= LINGER_S

    @property
    def has_settled(self) -> bool:
        """Whether the picture has had time to pass the cells and relays."""
        stage = self.bench.stage
        return stage.now >= min(stage.take.card_in + SETTLING_TICKS, stage.take.reading)

    @property
    def _pulse(self) -> int:
        return ticks(self.bench.stage.machine.settings.operator.reinforce_s)

    def restage(self) -> None:
        """Show the card afresh. A dealt card is seen to arrive; any other is already there."""
        bench = self.bench
        take = Take.look(bench.book, self.card.picture, self._stays)
        bench.show(take)
        is_there = self._stays or self.card.is_drawn
        bench.stage.run_to(take.reading if is_there else take.card_in)

    def tick(self, seconds: float) -> None:
        stage = self.bench.stage
        stage.run_to(stage.now + ticks(seconds))
        self.bench.swing(seconds)
        self._lingered_s += seconds
        has_pulsed = stage.now >= stage.take.reading + self._pulse
        if self.key is not None and (stage.now >= stage.end or (self._is_let_go and has_pulsed)):
            self.finish()

    def press(self, label: int) -> None:
        self.finish()
        bench, take = self.bench, self.bench.stage.take
        bench.stage.run_to(take.reading)
        machine, code = bench.stage.machine, take.setup.coding.codes[label]
        self.key, self.lesson, self._is_let_go = label, None, False
        self._was_right = machine.r_units.lamps == code
        if self._was_right and machine.settings.training.rule == "corrective":
            self.finish()
            return
        # By then every motor is at its stop, and a key that nobody lets go of comes up.
        longest = max(ticks(machine.settings.pots.travel_s), self._pulse)
        bench.show(take.with_key(code, longest))
        bench.stage.run_to(take.reading)

    def release(self) -> None:
        """A tap gives one whole pulse, so the key may stay down a little longer."""
        self._is_let_go = True
        self.tick(0.0)

    def finish(self) -> None:
        """Bring the key up now, if it is down, and enter the trial."""
        if self.key is None:
            return
        bench, label = self.bench, self.key
        hold = max(bench.stage.now - bench.stage.take.reading, self._pulse)
        bench.hand(self.card.label or bench.book.setup.coding.labels[label], label, hold)
        self.key, self._stays, self._lingered_s = None, True, 0.0
        self.restage()
        if bench.stage.machine.r_units.lamps != bench.book.setup.coding.codes[label]:
            self.lesson = Lesson(label, "not yet")
        else:
            self.lesson = Lesson(label, "agreed" if self._was_right else "learned")
