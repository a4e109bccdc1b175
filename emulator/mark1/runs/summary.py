"""How well a session's machine does now: a point of the learning curve, or the final figures."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mark1.arrays import Records
from mark1.cards import Deck
from mark1.clock import TICKS_PER_S
from mark1.machine import Machine
from mark1.runs.session import Session
from mark1.runs.testing import best_naming, digests, read_cards
from mark1.streams import stream

CURVE = np.dtype(
    [("trial", "i8"), ("corrections", "i8")]
    + [(name, "f8") for name in ("time_s", "accuracy", "train_accuracy", "saturated_fraction")]
)
TEST = np.dtype([("card", "i4"), ("wanted", "u4"), ("lamps", "u4"), ("correct", "?")])
CURVE_POINTS = 20
# Where a finished run's machine keeps `pictures_seen`, for a run that goes on from it.
SEEN = "pictures_seen"


def curve_trials(session: Session) -> list[int]:
    """Where to sample the learning curve: closely at first, then evenly, and at every event."""
    settings = session.setup.settings
    if not settings.training.curve_cards:
        return []
    by_time = settings.training.stop == "machine_time"
    end = settings.planned_trials if by_time else session.last_trial
    spacing, trials = max(end // CURVE_POINTS, 1), [0]
    while trials[-1] < end:
        trials.append(trials[-1] + min(spacing, max(trials[-1] // 2, 10)))
    return sorted({*trials, *session.event_trials()})


def examine(session: Session, most_cards: int | None = None) -> tuple[Records, Records]:
    """Results for the training deck and for the test deck, which is the same if there is none."""
    training, test = session.decks
    on_training = _read(session, training, most_cards)
    on_test = _read(session, test, most_cards) if test else on_training
    naming = None
    if session.machine.settings.training.rule == "spontaneous":
        naming = best_naming(
            on_training["lamps"], on_training["wanted"], session.setup.coding.codes
        )
    for table in (on_training, on_test):
        lamps = table["lamps"]
        meant = lamps if naming is None else [naming.get(code, -1) for code in lamps.tolist()]
        table["correct"] = table["wanted"] == meant
    return on_training, on_test


def curve_point(session: Session, results: tuple[Records, Records]) -> Records:
    progress, machine = session.progress, session.machine
    on_training, on_test = (table["correct"].mean() for table in results)
    time_s = (machine.now + progress.owed_rest) / TICKS_PER_S
    saturated = saturated_fraction(machine)
    row = progress.trial, progress.corrections, time_s, on_test, on_training, saturated
    return np.array([row], CURVE)


def saturated_fraction(machine: Machine) -> float:
    """The share of the pots in use that are at an end stop."""
    settings = machine.settings
    if "end_stops" not in settings.effects:
        return 0.0
    at_end = np.abs(machine.coasted()[settings.fitted_pots(machine.in_use)]) >= settings.half_travel
    return float(at_end.mean())


def summarise(
    session: Session, trials: Records, seen: NDArray[np.uint64], results: tuple[Records, Records]
) -> dict[str, Any]:
    """The final figures. `seen` is what `pictures_seen` gives."""
    setup, progress, (on_training, on_test) = session.setup, session.progress, results
    learned, scored = progress.learned_at, session.decks.test or session.decks.training
    is_learned_deck = not len(trials) or bool(trials["deck"][-1] == progress.deck)
    has_teacher = session.machine.settings.training.rule != "spontaneous"
    since = trials["correct"][learned[0] :] if learned and has_teacher else np.zeros(0, bool)
    return {
        "scenario": setup.name,
        "model": setup.model,
        "seed": setup.seed,
        "accuracy": float(on_test["correct"].mean()),
        "train_accuracy": float(on_training["correct"].mean()),
        "test_cards": len(on_test),
        "test_cards_seen": int(np.isin(digests(scored.images), seen).sum()),
        "trials": progress.trial,
        "corrections": progress.corrections,
        "learned_at_trial": learned and learned[0],
        "learned_at_s": learned and learned[1] / TICKS_PER_S,
        "mistakes_since_learned": int((~since).sum()),
        "lost": bool(learned and is_learned_deck and not on_training["correct"].all()),
        "tested_on_new_deck": not is_learned_deck,
        "machine_time_s": session.machine.time_s,
        "motor_time_s": progress.key_ticks / TICKS_PER_S,
        "saturated_fraction": saturated_fraction(session.machine),
        "events_not_reached": len(setup.events) - len(progress.events_done),
    }


def _read(session: Session, deck: Deck, most_cards: int | None) -> Records:
    setup, cards = session.setup, np.arange(len(deck))
    if most_cards and len(deck) > most_cards:
        cards = np.sort(stream(setup.seed, "curve cards").permutation(len(deck))[:most_cards])
    table = np.zeros(len(cards), TEST)
    table["card"] = cards
    table["wanted"] = setup.coding.lamps(deck.labels[cards])
    rest = session.progress.owed_rest
    table["lamps"] = read_cards(session.machine, deck.images[cards], setup.seed, rest)
    return table


def pictures_seen(session: Session, trials: Records) -> NDArray[np.uint64]:
    """A digest of each picture shown in `trials`, or in a run that this one goes on from."""
    shown = [session.setup.start.get(SEEN, np.zeros(0, np.uint64))]
    for index, pair in enumerate(session.setup.decks):
        cards = np.flatnonzero(np.bincount(trials["card"][trials["deck"] == index]))
        shown.append(digests(pair.training.images[card] for card in cards))
    return np.unique(np.concatenate(shown))
