"""How much one person may ask of the panel."""

import math
from typing import NamedTuple

import numpy as np

from mark1.errors import InputError
from mark1.machine import KEPT_BYTES
from mark1.runs import Session
from mark1.settings.sections import MAX_TRIALS
from mark1.store import Setup


class Limits(NamedTuple):
    """The last three bound one machine's log, which holds the deck anew after each removal."""

    upload_bytes: int
    own_cards: int
    pages: int
    trials: int
    changes: int
    logged_cards: int

    def most_mb(self, setup: Setup) -> int:
        """The most that someone within these limits can hold with this machine, as measured."""
        settings, coding = setup.settings, setup.coding
        cells, sources = settings.cell_count, settings.source_count
        # The machine, its twin, and the earlier circuits that the oscilloscope keeps.
        parts = 2 * KEPT_BYTES + 20_000 * cells + 1500 * int(np.count_nonzero(setup.plugboard))
        parts += sources * (16_000 + 2 * cells + 4400 * settings.r_units.count)
        # Each has the log, and a first and a latest deck that the log's limit leaves out.
        deck = max(len(pair.training) for pair in setup.decks) + self.own_cards
        cards = 2 * (self.logged_cards + 2 * deck) * (cells + 4 * max(map(len, coding.labels)) + 8)
        log = 300 * self.trials + 100 * settings.planned_trials + 2000 * self.changes
        return math.ceil((parts + cards + log + 1.5 * self.upload_bytes) / 1e6)

    def check_log(self, session: Session) -> None:
        """Refuse to go on with a machine whose log is full."""
        setup = session.setup
        added = sum(len(pair.training) for pair in setup.decks[1:])
        for count, most, things in (
            (session.trial, self.trials, "trials"),
            (len(setup.events), self.changes, "changes of controls and cards"),
            (added, self.logged_cards, "cards in the decks that it has had"),
        ):
            if count >= most:
                raise InputError(
                    f"This machine is at the limit of {most:,} {things}. "
                    "Press Start again: your cards are kept."
                )


HOST = Limits(25_000_000, 2000, 100, MAX_TRIALS, 10_000, 1_000_000)
VISITOR = Limits(10_000_000, 200, 4, 30_000, 2000, 10_000)
