"""The two lines above the keys: what has just happened, and what to do next."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mark1.frontpanel.automatic import SLOW_MOTION, Automatic
from mark1.frontpanel.console import Console
from mark1.frontpanel.machines import Machines
from mark1.frontpanel.person import Person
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


def turning(machine: Machine) -> NDArray[np.bool_]:
    """The pots whose motors have power and can move: sources x R-units."""
    return np.asarray((machine.read("pot[*].motor") != 0) & ~machine.state()["pots.jammed"].T)


def at_stop(machine: Machine) -> NDArray[np.bool_]:
    """The pots that are at an end stop: sources x R-units."""
    is_out = np.abs(machine.read("pot[*].position")) >= machine.settings.half_travel
    return np.asarray(is_out & ("end_stops" in machine.settings.effects))


def guide(console: Console) -> Guide:
    operator, machines = console.operator, console.machines
    if isinstance(operator, Automatic):
        return _watching(operator)
    if console.has_ended:
        return Guide(
            f"The scenario is over: {counted(machines.session.trial, 'trial')}, "
            f"and {percent(machines.curve[-1].accuracy)} right.",
            "Draw a card of your own on the switches, save the run, or let the operator go on.",
        )
    if operator.key is not None:
        taught = machines.first.coding.labels[operator.key]
        return Guide(
            _motors(machines.trial.machine),
            f"You are teaching it “{taught}”. Let go to see its answer.",
        )
    if machines.trial.machine.settings.training.rule == "spontaneous":
        return Guide(
            f"It {_says(machines)}, but with no teacher the names mean nothing to it.",
            "Under the spontaneous rule any key strengthens its own answer.",
        )
    return _after_key(operator) if operator.lesson else _looking(operator)


def _says(machines: Machines) -> str:
    said = answer(machines.first.coding, machines.trial.machine.reading()[0])
    return "gives no answer" if said == NO_ANSWER else f"says “{said}”"


def _motors(machine: Machine) -> str:
    powered = turning(machine)
    if not powered.any():
        return "No unit is firing for this card, so no motor has power."
    stopped = int((powered & at_stop(machine)).sum())
    stops = f" At their end stops: {stopped:,}." if stopped else ""
    return f"{counted(int(powered.sum()), 'motor')} turning the pots.{stops}"


def _looking(person: Person) -> Guide:
    machines, label = person.machines, person.card.label
    machine, coding = machines.trial.machine, machines.first.coding
    if not person.card.picture.any() and label is None:
        return Guide(
            "The card is blank.", "Drag across the switches to draw, or drop in a picture."
        )
    if person.card.picture.any() and person.has_settled and not machine.read("s[*].on").any():
        return Guide("The machine sees nothing.", "Turn up the light, or use a bolder card.")
    if label is None:
        return Guide(f"For your card it {_says(machines)}.", "Hold the key for what it really is.")
    if not person.has_settled:
        return Guide(f"This card is “{label}”.", "")
    if answer(coding, machine.reading()[0]) != label:
        return Guide(
            f"This card is “{label}”, but the machine {_says(machines)}.",
            f"Hold the “{label}” key for a moment to correct it.",
            label,
        )
    if machines.session.trial and machines.curve[-1].accuracy == 1 and not machines.is_sampled:
        return Guide(
            "It has learned: it now gets all the cards right.",
            "Now drag across the switches to draw your own. If it errs, correct it.",
        )
    luck = "" if machines.session.trial else ", by luck"
    return Guide(
        f"This card is “{label}”, and the machine is right{luck}.",
        f"Tap the “{label}” key to agree, and the next card comes.",
        label,
    )


def _after_key(person: Person) -> Guide:
    assert person.lesson
    machines, outcome = person.machines, person.lesson.outcome
    taught = machines.first.coding.labels[person.lesson.label]
    if outcome == "not yet":
        if not machines.trial.machine.read("source[*].on").any():
            return Guide(
                _motors(machines.trial.machine), "Turn up the light, or use a bolder card."
            )
        return Guide(f"It still {_says(machines)}.", f"Hold the “{taught}” key again.", taught)
    news = f"Now it says “{taught}”."
    if outcome == "agreed":
        is_corrective = machines.trial.machine.settings.training.rule == "corrective"
        news = f"It already says “{taught}”" + (", so no motor turns." if is_corrective else ".")
    if person.card.label is None:
        return Guide(news, "Your card is kept in the deck. Press Clear to draw another.")
    if taught != person.card.label:
        return Guide(news, f"The card was “{person.card.label}”, but it believes what it is told.")
    return Guide(news, "The next card is on its way.")


def _watching(automatic: Automatic) -> Guide:
    machines = automatic.machines
    if automatic.is_paused:
        advice = "Paused. Click any part for its trace, or hold a key to take over."
    elif automatic.speed == "slow":
        advice = f"Slow motion: {1 / SLOW_MOTION:.0f} times slower whenever relays are moving."
    else:
        advice = (
            "Turn the controls as it runs, or click any cell, unit, pot or meter for its trace."
        )
    machine = machines.trial.machine
    if automatic.speed == "fast" and not automatic.is_paused:
        news = "The operator is working through the deck, flat out."
    elif machine.picture is None:
        news = "The operator swaps the card, and the field goes dark."
    elif not machine.key_held:
        news = f"This card is “{machines.card.label}”. The machine {_says(machines)}."
    else:
        news = f"The operator holds the key. {_motors(machine)}"
    return Guide(news, advice)
