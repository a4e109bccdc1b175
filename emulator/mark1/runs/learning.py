"""When a machine has learned its deck: once, with the motors off, it gets every card right.

That is tested on a copy: as training starts and ends, around events, and after each clean pass. A
clean pass is a run of right answers that takes in every card.
"""

import math

import numpy as np

from mark1.arrays import Indices, State
from mark1.cards import Deck
from mark1.machine import Machine
from mark1.runs.testing import digests, show_cards, shuffled
from mark1.store.coding import Coding
from mark1.store.snapshot import Progress, keeps_naming

# A small deck is shown again in other orders, so that neither luck nor a ghost can pass the test.
FEWEST_SHOWN = 100
_POTS = ("pots.position", "pots.half_travel")
_PREFIX = "since_mistake."


class Learning:
    """Keeps the clean pass and `learned_at` in `progress`. `saved` is a snapshot's machine."""

    def __init__(
        self, machine: Machine, progress: Progress, coding: Coding, seed: int, saved: State
    ) -> None:
        self.machine, self.progress, self.codes, self.seed = machine, progress, coding.codes, seed
        earlier = {name: saved[_PREFIX + name] for name in _POTS if _PREFIX + name in saved}
        self._pots_then = earlier.copy if earlier else machine.pots_for_later()

    def state(self) -> State:
        """What a snapshot needs beside `progress`: the pots as the last mistake left them."""
        if self.progress.learned_at:
            return {}
        return {_PREFIX + name: array for name, array in self._pots_then().items() if name in _POTS}

    def start_again(self) -> None:
        progress = self.progress
        progress.clean.clear()
        progress.naming.clear()
        progress.clean_since = progress.trial, self.machine.now
        self._pots_then = self.machine.pots_for_later()

    def note(self, deck: Deck, labels: Indices, card: int, is_right: bool) -> bool:
        """Count a trial. Say whether it ended a clean pass, after which the test was passed."""
        clean = self.progress.clean
        if is_right and card in clean:
            return False
        clean.add(card)
        if is_right and len(clean) < len(labels):
            return False
        if is_right and self.test(deck, labels):
            return True
        self.start_again()
        return False

    def test(self, deck: Deck, labels: Indices) -> bool:
        """Whether the machine knows `deck` now. The first time that it does, it has learned."""
        date = self.date(deck, labels)
        if date and self.progress.learned_at is None:
            self.progress.learned_at, self.progress.is_tested = date, True
        return date is not None

    def date(self, deck: Deck, labels: Indices) -> tuple[int, int] | None:
        """If the machine knows `deck` now, the trial and the tick since which it has.

        That is the last mistake, if the pots would have passed as that left them.
        """
        machine, progress = self.machine, self.progress
        if not self._passes(machine.copy(), deck, labels):
            return None
        bench, then = machine.copy(), self._pots_then()
        if not np.array_equal(then[_POTS[0]], machine.state()[_POTS[0]]):
            bench.alter({name: then[name] for name in _POTS})
            if not self._passes(bench, deck, labels):
                return progress.trial, machine.now
        return progress.clean_since

    def _passes(self, bench: Machine, deck: Deck, labels: Indices) -> bool:
        has_teacher = bench.settings.training.rule != "spontaneous"
        naming = dict(enumerate(self.codes)) if has_teacher else {}

        def is_wrong(card: int, lamps: int, *_: object) -> bool:
            return not keeps_naming(naming, labels.item(card), lamps)

        if not len(deck):
            return False
        order = shuffled(self.seed, len(deck), math.ceil(FEWEST_SHOWN / len(deck)))
        if show_cards(bench, deck.images, order, self.seed, 0, is_wrong):
            return False
        # Noise may part two identical pictures once, but no machine can know them apart.
        named: dict[int, int] = {}
        pairs = zip(digests(deck.images).tolist(), labels.tolist(), strict=True)
        return all(named.setdefault(picture, label) == label for picture, label in pairs)
