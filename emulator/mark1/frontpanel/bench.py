"""The machine and its ideal twin side by side: their logbooks, the trial on show, the meters."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from mark1.arrays import Records
from mark1.devices.meter import needle
from mark1.frontpanel.stage import Stage, Take
from mark1.runs.manual import Logbook
from mark1.runs.summary import examine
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


class Bench:
    """The twin gets the same cards, keys and controls. `before` is the last trial that counted."""

    def __init__(self, setup: Setup) -> None:
        self.book, self.twin = Logbook(setup), Logbook(setup.ideal_twin())
        self.twin.go_on(MAX_TRIALS)
        self.first = setup
        self.curve: tuple[Point, ...] = ()
        self.before: Take | None = None
        self.needles = [(0.0, 0.0)] * setup.coding.in_use
        self.saved_by_hand = 0
        self.sample()

    @property
    def is_unsaved(self) -> bool:
        """Whether there is teaching by hand that no run folder holds."""
        return self.book.by_hand > self.saved_by_hand

    @property
    def is_sampled(self) -> bool:
        """Whether the curve is measured on only some of the cards."""
        training, test = self.book.session.decks
        return len(test or training) > CURVE_CARDS

    def next_sample(self, least_gap: int = 1) -> int:
        last = self.curve[-1].trial if self.curve else 0
        due = last + max(least_gap, int(last * CURVE_GROWTH))
        # Just before an event as well, so that what it does shows as a step.
        edges = [at - back for at in self.book.session.event_trials() for back in (0, 1)]
        return min([due, *(at for at in edges if at > self.book.trial)])

    def show(self, take: Take) -> None:
        self.stage = Stage(take)
        machine = self.twin.session.machine
        self.twin_lamps = int(read_cards(machine, take.picture[None], take.setup.seed)[0][0])

    def change(self, values: Mapping[str, Any]) -> None:
        for book in (self.book, self.twin):
            book.change(values)

    def routine(self, count: int, least_gap: int) -> Records:
        """Do up to `count` of the operator's trials, from the one on show. Return their rows."""
        due = self.next_sample(least_gap)
        rows = self.book.routine(count)
        self.twin.routine(len(rows))
        self.before = self.stage.take if len(rows) == 1 else None
        if self.book.trial >= due or self.book.session.is_finished:
            self.sample()
        return rows

    def hand(self, label: str, taught: int, hold: int) -> None:
        """Enter the trial on show, whose card has `label`, with the key numbered `taught`."""
        take = self.stage.take
        for book in (self.twin, self.book):
            number = book.keep(take.picture, label)
            row = book.hand(number, take["swap"], take["wait"], hold, taught)[0]
        self.before = take.with_key(int(row["taught"]), hold if row["reinforce_s"] else 0)
        self.sample()

    def sample(self) -> None:
        """Score copies of both machines with their motors off."""
        if len(self.book.session.decks.training):
            scores = (
                float(np.mean(examine(book.session, CURVE_CARDS)[1]["correct"]))
                for book in (self.book, self.twin)
            )
            self.curve += (Point(self.book.trial, *scores),)

    def swing(self, seconds: float) -> None:
        """Let the needles follow the buses, as they now are, for `seconds`."""
        machine = self.stage.machine
        meter = machine.settings.effective.r_units
        ballistics = seconds, meter.meter_damping_ratio, meter.meter_rad_per_s
        self.needles = [
            needle(reading, speed, volts, *ballistics)
            for (reading, speed), volts in zip(
                self.needles, machine.r_units.volts.tolist(), strict=False
            )
        ]
