"""One trial, played on a machine of its own so that it can be stopped at any instant.

Solving an interval in pieces can change its rounding, so nothing that happens here is recorded:
the logbook does the trial again in one go.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from mark1.arrays import Picture, Records
from mark1.clock import ticks
from mark1.machine import Machine
from mark1.machine.machine import as_picture
from mark1.runs import schedule
from mark1.runs.manual import Logbook, reopened
from mark1.runs.operator import operate
from mark1.store import Setup
from mark1.store.snapshot import Snapshot

Phase = Literal["swap", "look", "key"]
# However fast the card rate is set, a hand takes this long to swap a card, and to look at it.
HAND_TICKS = ticks(1.0)


@dataclass(frozen=True, eq=False)
class Take:
    """All that is needed to play a trial. `turn` is one row of `schedule.TURN`, from `start`."""

    setup: Setup
    snapshot: Snapshot | None
    start: int
    picture: Picture
    turn: Records

    @classmethod
    def routine(cls, book: Logbook) -> "Take":
        """The trial that the operator would do next."""
        session = book.session
        turn = session.plan(range(book.trial, book.trial + 1))
        picture = session.decks.training.images[turn["card"][0]]
        return cls(book.setup, book.snapshot, session.machine.now, picture, turn)

    @classmethod
    def look(cls, book: Logbook, picture: Picture, stays: bool) -> "Take":
        """A card shown by hand, with no key. One that `stays` in the holder needs no swap."""
        machine, trials = book.session.machine, range(book.trial, book.trial + 1)
        operator = machine.settings.operator
        turn = schedule.plan(machine.settings, book.setup.seed, trials, np.zeros(1, np.intp))
        turn["rest"], turn["hold"] = book.session.progress.owed_rest, 0
        turn["swap"] = 0 if stays else max(ticks(operator.swap_s), HAND_TICKS)
        turn["wait"] = max(ticks(operator.read_after_s), HAND_TICKS)
        return cls(book.setup, book.snapshot, machine.now, picture, turn)

    def with_key(self, code: int, hold: int) -> "Take":
        turn = self.turn.copy()
        turn["taught"], turn["hold"], turn["insists"] = code, hold, True
        return replace(self, turn=turn)

    def __getitem__(self, field: str) -> int:
        return int(self.turn[field][0])

    @property
    def card_in(self) -> int:
        return self.start + self["rest"] + self["swap"]

    @property
    def reading(self) -> int:
        return self.card_in + self["wait"]

    def begin(self) -> Machine:
        """A machine at `start`, with the operator about to do the trial."""
        machine, turn = reopened(self.setup, self.snapshot).machine, self.turn.copy()
        turn["card"] = 0
        images, rule = as_picture(self.picture[None]), machine.settings.training.rule
        machine.env.process(operate(machine, images, turn, rule, lambda *_: True))
        return machine


class Stage:
    """A take in progress. `end` is the reading, until that shows the key to be held."""

    def __init__(self, take: Take) -> None:
        self.take, self.machine, self.end = take, take.begin(), take.reading
        self.run_to(take.start + take["rest"])

    @property
    def now(self) -> int:
        return self.machine.now

    @property
    def phase(self) -> Phase:
        """At the end the card is still in: it is the next take that starts by removing it."""
        if self.end > self.take.reading:
            return "key"
        return "look" if self.now >= self.take.card_in else "swap"

    @property
    def phase_began(self) -> int:
        take = self.take
        starts = {"swap": take.start + take["rest"], "look": take.card_in, "key": take.reading}
        return starts[self.phase]

    def run_to(self, tick: int) -> None:
        """Go forward to `tick`, or to the end of the trial if that comes first."""
        if self.end == self.take.reading <= tick:
            self._step(self.end)
            self.end += self.take["hold"] * self.machine.key_held
        self._step(min(tick, self.end))

    def _step(self, tick: int) -> None:
        env = self.machine.env
        if tick > env.now:
            env.run(until=tick)
        # `run` stops short of the events at `tick` itself.
        while env.peek() <= tick:
            env.step()
        self.machine.catch_up()
