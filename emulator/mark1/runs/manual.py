"""A run that is made up as it goes: by the operator's routine, by hand, or by each in turn."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from mark1.arrays import Picture, Records
from mark1.cards import Deck
from mark1.clock import TICKS_PER_S
from mark1.runs.schedule import SCRIPT
from mark1.runs.session import Session
from mark1.settings import Event, check_live
from mark1.settings.sections import MAX_TRIALS
from mark1.store.setup import Decks, Setup
from mark1.store.snapshot import Snapshot

SOURCE = "The front panel"


class Logbook:
    """What has been done so far, in a form that `train` repeats exactly.

    `snapshot` is the state after the last trial, and `session` stands before the next, with the
    events between them done. Read `session`; to run a trial that does not count, `open` another.
    """

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.snapshot: Snapshot | None = None
        self.by_hand = 0
        self._script = [np.zeros(0, SCRIPT)]
        self._scenario_events = len(setup.events)
        self._deck_sizes = [len(pair.training) for pair in setup.decks]
        self._take_up(setup)

    @property
    def trial(self) -> int:
        return self.session.trial

    def open(self) -> Session:
        return reopened(self.setup, self.snapshot)

    def go_on(self, trials: int) -> None:
        """Put the end `trials` from now, whatever the scenario said."""
        self._take_up(_lasting(self.setup, min(self.trial + trials, MAX_TRIALS)))

    def change(self, values: Mapping[str, Any]) -> None:
        """Turn controls before the next trial. All turns between two trials make one event."""
        check_live(values, self.session.machine.settings, "controls")
        events = list(self.setup.events)
        if len(events) > self._scenario_events and events[-1].at_trial == self.trial:
            values = (events.pop().values or {}) | dict(values)
        event = Event.model_validate({"action": "set", "at_trial": self.trial, "values": values})
        self._take_up(replace(self.setup, events=(*events, event)))

    def keep(self, picture: Picture, label: str) -> int:
        """The number of this card in the deck in use. It joins it, or corrects its own label."""
        index, (deck, test) = self.session.progress.deck, self.session.decks
        same = (deck.images == picture).all(axis=(1, 2))
        if (known := same & (deck.labels == label)).any():
            return int(np.argmax(known))
        # Cards that came with the scenario keep their labels.
        same[: self._deck_sizes[index]] = False
        if same.any():
            kept = Deck(deck.images, np.where(same, label, deck.labels), deck.treatment)
        else:
            images = np.concatenate([deck.images, picture[None]])
            kept = Deck(images, np.append(deck.labels, label), deck.treatment)
        decks = list(self.setup.decks)
        decks[index] = Decks(kept, test)
        self._take_up(replace(self.setup, decks=tuple(decks)))
        return int(np.argmax(np.append(same, True)))

    def routine(self, count: int) -> Records:
        """Let the operator do `count` trials, or as many as are left. Return their rows."""
        session = self.session
        rows = session.advance(session.trial + count)
        self._enter(session, rows)
        session.do_due_events()
        return rows

    def hand(self, card: int, swap: int, wait: int, hold: int, taught: int) -> Records:
        """Do one trial by hand, with times in ticks. Return its row.

        Under the corrective rule a key that has nothing to correct counts as not held.
        """
        row = np.array([(card, swap, wait, hold, taught)], SCRIPT)
        script = np.concatenate([*self._script, row])
        session = _Noting(replace(self.setup, script=script), self.snapshot)
        rows = session.advance(self.trial + 1)
        is_corrective = self.session.machine.settings.training.rule == "corrective"
        if hold and is_corrective and rows["lamps"][0] == rows["taught"][0]:
            return self.hand(card, swap, wait, 0, taught)
        self._enter(session, rows)
        self.by_hand += 1
        self._take_up(self.setup)
        return rows

    def record(self) -> Setup:
        """A setup whose training ends with the machine as it is now."""
        setup = _lasting(self.setup, self.trial)
        return replace(setup, script=np.concatenate(self._script)) if self.by_hand else setup

    def _take_up(self, setup: Setup) -> None:
        session = _Noting(setup, self.snapshot)
        session.do_due_events()
        self.setup, self.session = setup, session

    def _enter(self, session: "_Noting", rows: Records) -> None:
        if not len(rows):
            return
        script = np.zeros(len(rows), SCRIPT)
        script["card"] = rows["card"]
        script["swap"] = np.rint((rows["break_s"] + rows["swap_s"]) * TICKS_PER_S)
        script["wait"] = np.rint(rows["read_after_s"] * TICKS_PER_S)
        script["hold"] = np.rint(rows["reinforce_s"] * TICKS_PER_S)
        codes = np.array(self.setup.coding.codes)
        script["taught"] = np.argmax(rows["taught"][:, None] == codes, axis=1)
        # A `wait` event will add its own rest again.
        while session.owed:
            trial, rest = session.owed.popitem()
            script["swap"][trial - rows["trial"][0]] -= rest
        self._script.append(script)
        self.snapshot = session.snapshot()


class _Noting(Session):
    """A session that notes, by trial, the rest that events have called for."""

    def __init__(self, setup: Setup, snapshot: Snapshot | None) -> None:
        super().__init__(setup, snapshot)
        self.owed: dict[int, int] = {}

    def plan(self, trials: range) -> Records:
        self.owed[trials.start] = self.progress.owed_rest
        return super().plan(trials)


def reopened(setup: Setup, snapshot: Snapshot | None) -> Session:
    """A session of its own at `snapshot`, ready for the next trial."""
    session = Session(setup, snapshot)
    session.do_due_events()
    return session


def _lasting(setup: Setup, trials: int) -> Setup:
    training = setup.settings.training
    if (training.stop, training.trials) == ("trials", trials):
        return setup
    return setup.with_values({"training.stop": "trials", "training.trials": trials}, SOURCE)
