"""The two lines above the keys: what has just happened, and what to do next."""

from typing import NamedTuple

import numpy as np

from mark1.frontpanel.bench import Bench
from mark1.frontpanel.console import Console
from mark1.frontpanel.hand import Hand
from mark1.frontpanel.routine import SLOW_MOTION, Routine
from mark1.machine import Machine
from mark1.phrases import counted, percent
from mark1.store.coding import NO_ANSWER, Coding


class Guide(NamedTuple):
    """`key` is the label whose key the advice points to."""

    news: str
    advice: str
    key: str | None = None


def answer(coding: Coding, lamps: int) -> str:
    return coding.labels[coding.codes.index(lamps)] if lamps in coding.codes else NO_ANSWER


def turning(machine: Machine) -> np.typing.NDArray[np.bool_]:
    """The pots whose motors have power: R-units x sources."""
    pots, closed = machine.pots.parts, machine.a_units.parts["on"]
    drive = np.where(closed, pots["drive_closed"], pots["drive_open"])
    driven = (machine.pots.driven >> np.arange(len(pots))[:, None]) & 1 & machine.key_held
    return np.asarray((drive * driven != 0) & pots["fitted"] & ~pots["jammed"])


def guide(console: Console) -> Guide:
    operator, bench = console.operator, console.bench
    if isinstance(operator, Routine):
        return _watching(operator)
    if console.has_ended:
        return Guide(
            f"The scenario is over: {counted(bench.book.trial, 'trial')}, "
            f"and {percent(bench.curve[-1].accuracy)} right{' in a sample' * bench.is_sampled}.",
            "Draw a card of your own on the switches, save the run, or let the operator go on.",
        )
    if operator.key is not None:
        taught = bench.book.setup.coding.labels[operator.key]
        return Guide(
            _motors(bench.stage.machine),
            f"You are teaching it “{taught}”. Let go to see its answer.",
        )
    if bench.stage.machine.settings.training.rule == "spontaneous":
        return Guide(
            f"It {_says(bench)}, but with no teacher the names mean nothing to it.",
            "Under the spontaneous rule any key strengthens its own answer.",
        )
    return _after_key(operator) if operator.lesson else _looking(operator)


def _says(bench: Bench) -> str:
    said = answer(bench.book.setup.coding, bench.stage.machine.r_units.lamps)
    return "gives no answer" if said == NO_ANSWER else f"says “{said}”"


def _motors(machine: Machine) -> str:
    powered = turning(machine)
    if not powered.any():
        return "No unit is firing for this card, so no motor has power."
    stopped = int((powered & machine.pots.at_stop()).sum())
    stops = f" At their end stops: {stopped:,}." if stopped else ""
    return f"{counted(int(powered.sum()), 'motor')} turning the pots.{stops}"


def _looking(hand: Hand) -> Guide:
    bench, label = hand.bench, hand.card.label
    machine, coding = bench.stage.machine, bench.book.setup.coding
    if not hand.card.picture.any() and label is None:
        return Guide(
            "The card is blank.", "Drag across the switches to draw, or drop in a picture."
        )
    if hand.card.picture.any() and hand.has_settled and not machine.s_units.parts["on"].any():
        return Guide("The machine sees nothing.", "Turn up the light, or use a bolder card.")
    if label is None:
        return Guide(f"For your card it {_says(bench)}.", "Hold the key for what it really is.")
    if not hand.has_settled:
        return Guide(f"This card is “{label}”.", "")
    if answer(coding, machine.r_units.lamps) != label:
        return Guide(
            f"This card is “{label}”, but the machine {_says(bench)}.",
            f"Hold the “{label}” key for a moment to correct it.",
            label,
        )
    if bench.book.trial and bench.curve[-1].accuracy == 1 and not bench.is_sampled:
        return Guide(
            "It has learned: it now gets all the cards right.",
            "Now drag across the switches to draw your own. If it errs, correct it.",
        )
    luck = "" if bench.book.trial else ", by luck"
    return Guide(
        f"This card is “{label}”, and the machine is right{luck}.",
        f"Tap the “{label}” key to agree, and the next card comes.",
        label,
    )


def _after_key(hand: Hand) -> Guide:
    assert hand.lesson
    bench, outcome = hand.bench, hand.lesson.outcome
    taught = bench.book.setup.coding.labels[hand.lesson.label]
    if outcome == "not yet":
        if not bench.stage.machine.a_units.parts["on"].any():
            return Guide(_motors(bench.stage.machine), "Turn up the light, or use a bolder card.")
        return Guide(f"It still {_says(bench)}.", f"Hold the “{taught}” key again.", taught)
    news = f"Now it says “{taught}”."
    if outcome == "agreed":
        is_corrective = bench.stage.machine.settings.training.rule == "corrective"
        news = f"It already says “{taught}”" + (", so no motor turns." if is_corrective else ".")
    if hand.card.label is None:
        return Guide(news, "Your card is kept in the deck. Press Clear to draw another.")
    if taught != hand.card.label:
        return Guide(news, f"The card was “{hand.card.label}”, but it believes what it is told.")
    return Guide(news, "The next card is on its way.")


def _watching(routine: Routine) -> Guide:
    bench = routine.bench
    if routine.is_paused:
        advice = "Paused. Click any part for its trace, or hold a key to take over."
    elif routine.speed == "slow":
        advice = f"Slow motion: {1 / SLOW_MOTION:.0f} times slower whenever relays are moving."
    else:
        advice = (
            "Turn the controls as it runs, or click any cell, unit, pot or meter for its trace."
        )
    phase = bench.stage.phase
    if routine.speed == "fast" and not routine.is_paused:
        news = "The operator is working through the deck, flat out."
    elif phase == "swap":
        news = "The operator swaps the card, and the field goes dark."
    elif phase == "look":
        news = f"This card is “{routine.card.label}”. The machine {_says(bench)}."
    else:
        news = f"The operator holds the key. {_motors(bench.stage.machine)}"
    return Guide(news, advice)
