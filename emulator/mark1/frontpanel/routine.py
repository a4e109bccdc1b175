"""The scenario's own operator at work, at the speed that the visitor asks for."""

import time
from typing import Literal

from mark1.clock import TICKS_PER_S, ticks
from mark1.frontpanel.bench import Bench
from mark1.frontpanel.hand import Card
from mark1.frontpanel.stage import Take

Speed = Literal["slow", "real", "fast"]
SLOW_MOTION = 1 / 40
# Slow motion lasts while relays move and for this long after; the waits between pass in real time.
SETTLED_TICKS = ticks(0.06)
# Flat out, as many trials go by between two frames as fit in this much processor time.
FAST_FRAME_S = 0.012
# A point of the curve costs as much as a hundred trials.
FAST_SAMPLE_GAP = 25
FEWEST_AT_ONCE, MOST_AT_ONCE = 10, 500
MOST_BEHIND_TICKS = ticks(0.5)


class Routine:
    """With `is_single` it stops after one trial. `last_card` is set once it has stopped."""

    def __init__(self, bench: Bench, speed: Speed, is_single: bool) -> None:
        self.bench, self.speed, self.is_single = bench, speed, is_single
        self.is_paused = False
        self.last_card: Card | None = None
        self._batch = float(FEWEST_AT_ONCE)
        self._stirred_at = self._behind = 0
        bench.show(Take.routine(bench.book))

    @property
    def card(self) -> Card:
        return Card.of(self.bench.book.session.decks.training, self.bench.stage.take["card"])

    @property
    def is_slowed(self) -> bool:
        stage = self.bench.stage
        since = stage.now - max(stage.phase_began, self._stirred_at)
        return self.speed == "slow" and since < SETTLED_TICKS

    def restage(self) -> None:
        """Play the trial again up to the same instant, under the controls as they are now."""
        now = self.bench.stage.now
        self.bench.show(Take.routine(self.bench.book))
        self.bench.stage.run_to(now)

    def tick(self, seconds: float) -> None:
        if self.is_paused:
            return
        if self.speed == "fast":
            self._race()
            self.bench.swing(seconds)
            return
        stage = self.bench.stage
        began, take = stage.now, stage.take
        target = began + max(ticks(seconds * (SLOW_MOTION if self.is_slowed else 1)), 1)
        self.bench.swing((target - began) / TICKS_PER_S)
        target += self._behind
        if self.speed == "slow":
            marks = (take.card_in, take.reading, stage.end)
            target = min([target, *(mark for mark in marks if mark > began)])
        stage.run_to(target)
        if stage.machine.s_units.edge_count or stage.machine.a_units.edge_count:
            self._stirred_at = stage.now
        self._behind = 0
        if stage.now >= stage.end:
            # At a high card rate several trials go by between two frames.
            longest = take.reading + take["hold"] - take.start
            self._enter(1 + min((target - stage.end) // longest, MOST_AT_ONCE))
            if self.last_card is None:
                self.bench.stage.run_to(target)
                self._behind = min(max(target - self.bench.stage.now, 0), MOST_BEHIND_TICKS)

    def finish(self) -> None:
        """Enter the trial on show if its key is down, so that no pot is seen to turn back."""
        if self.bench.stage.phase == "key":
            self._enter(1)

    def _race(self) -> None:
        began = time.thread_time()
        to_sample = self.bench.next_sample(FAST_SAMPLE_GAP) - self.bench.book.trial
        self._enter(min(int(self._batch), max(to_sample, 1)))
        self.bench.stage.run_to(self.bench.stage.take.reading)
        is_over = time.thread_time() - began > FAST_FRAME_S
        self._batch = min(
            max(self._batch * (0.8 if is_over else 1.2), FEWEST_AT_ONCE), MOST_AT_ONCE
        )

    def _enter(self, count: int) -> None:
        bench, gap = self.bench, FAST_SAMPLE_GAP if self.speed == "fast" else 1
        rows = bench.routine(1 if self.is_single else count, gap)
        if self.is_single or bench.book.session.is_finished:
            deck = bench.book.setup.decks[rows["deck"][-1]].training
            self.last_card = Card.of(deck, rows["card"][-1])
        else:
            bench.show(Take.routine(bench.book))
