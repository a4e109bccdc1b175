"""The two lines above the keys: what has just happened, and what to do next."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mark1.frontpanel.automatic import SLOW_MOTION, Automatic
from mark1.frontpanel.console import Console
from mark1.frontpanel.fault_hunt import FAULTS, FaultHunt
from mark1.frontpanel.machines import Machines
from mark1.frontpanel.person import Person
from mark1.machine import Machine
from mark1.phrases import counted, percent
from mark1.store.coding import NO_ANSWER, Coding

CARDS_FOR_A_LABEL = 3
LABEL_LETTERS = 24
HOW_TO_TEST = {
    "cell": "If the card lights it, its resistance should fall, and then its relay close.",
    "unit": "Its relay should close when the sum is above the dashed threshold, and only then.",
    "pot": "Hold the wrong key: a motor that has drive should turn its pot.",
    "meter": "Put the oscilloscope on each suspect in turn.",
}


class Guide(NamedTuple):
    """The advice may point to the `key` of a label, or to a `button` of the page."""

    news: str
    advice: str
    key: str | None = None
    button: str | None = None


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
    if operator.key is not None:
        taught = _quoted(machines.first.coding.labels[operator.key])
        news = _motors(machines.trial.machine)
        return Guide(news, f"You are teaching it {taught}. Let go to see its answer.")
    if console.hunt:
        return _hunting(console.hunt, machines)
    if console.has_ended and machines.score:
        return Guide(
            f"The scenario is over: {counted(machines.session.trial, 'trial')}, "
            f"and {percent(machines.score.accuracy)} right.",
            "Draw a card of your own on the switches, or let the operator go on.",
        )
    if operator.follows_operator:
        return _last_trial(machines)
    if machines.trial.machine.settings.training.rule == "spontaneous":
        return Guide(
            f"It {_says(machines)}, but with no teacher the names mean nothing to it.",
            "Under the spontaneous rule any key strengthens its own answer.",
        )
    return _after_key(console, operator) if operator.taught else _looking(console, operator)


def _quoted(label: str) -> str:
    """A long label loses its middle, since many differ only at the end."""
    half = LABEL_LETTERS // 2
    return f"“{label}”" if len(label) <= LABEL_LETTERS else f"“{label[:half]}…{label[1 - half :]}”"


def _says(machines: Machines) -> str:
    said = answer(machines.first.coding, machines.trial.machine.reading()[0])
    return "gives no answer" if said == NO_ANSWER else f"says {_quoted(said)}"


def _motors(machine: Machine) -> str:
    powered = turning(machine)
    if not powered.any():
        is_firing = machine.read("source[*].on").any()
        return "No weight is moving." if is_firing else "No unit is firing, so no weight can move."
    stopped = int((powered & at_stop(machine)).sum())
    stops = f" At their end stops: {stopped:,}." if stopped else ""
    words = machine.settings.words
    return f"{counted(int(powered.sum()), words.motor)} {words.turning_the_pots}.{stops}"


def _wanted_label(console: Console) -> str | None:
    """If the deck is all the visitor's work, the label that most needs another drawing."""
    if len(console.deck) > len(console.own):
        return None
    counts = Counter(console.deck.labels.tolist())
    label = min(console.machines.first.coding.labels, key=counts.__getitem__)
    return label if counts[label] < CARDS_FOR_A_LABEL else None


def _has_learned(console: Console) -> bool:
    machines, score = console.machines, console.machines.score
    is_perfect = score is not None and score.accuracy == 1 and not score.is_sample
    has_every_label = {*console.deck.labels.tolist()} >= {*machines.first.coding.labels}
    return is_perfect and machines.session.trial > 0 and not machines.missed and has_every_label


def _learned(console: Console) -> Guide:
    return Guide(
        f"It has learned: it now gets all {len(console.deck):,} cards right.",
        "Press Clear and test it on a new drawing, as large as the dashed box.",
        button="clear",
    )


def _looking(console: Console, person: Person) -> Guide:
    machines, card = person.machines, person.card
    machine, coding = machines.trial.machine, machines.first.coding
    if card.label is None and not card.picture.any():
        wanted = _wanted_label(console)
        what = f"Draw {_quoted(wanted)}" if wanted else "Draw"
        return Guide(
            "The card is blank.",
            f"{what} on the switches, as large as the dashed box, or drop in a picture.",
        )
    if card.picture.any() and person.has_settled and not machine.read("s[*].on").any():
        return Guide("The machine sees nothing.", "Turn up the light, or use a bolder card.")
    if card.label is None:
        advice = "Hold the key for what it really is."
        if card.mends:
            advice = "Hold its key to keep the change. For a new card, press Clear."
        elif machines.session.trial and (unlike := machines.tray.unlike(card.picture)):
            advice = (
                f"A guess: your figure is {unlike} any in the deck, and the machine knows only "
                "which cells are lit. Hold the right key."
            )
        return Guide(f"For your card it {_says(machines)}.", advice)
    label = _quoted(card.label)
    if not person.has_settled:
        return Guide(f"This card is {label}.", "")
    if answer(coding, machine.reading()[0]) != card.label:
        return Guide(
            f"This card is {label}, but the machine {_says(machines)}.",
            f"Hold the {label} key for a moment to correct it.",
            card.label,
        )
    if _has_learned(console):
        return _learned(console)
    luck = "" if machines.session.trial or machines.first.start else ", by luck"
    return Guide(
        f"This card is {label}, and the machine is right{luck}.",
        f"Tap the {label} key to agree, and the next card comes.",
        card.label,
    )


def _after_key(console: Console, person: Person) -> Guide:
    assert person.taught
    machines, outcome, card = person.machines, person.taught.outcome, person.card
    label = machines.first.coding.labels[person.taught.label]
    taught, machine = _quoted(label), machines.trial.machine
    if outcome == "not yet":
        if not machine.read("source[*].on").any():
            return Guide(_motors(machine), "Turn up the light, or use a bolder card.")
        return Guide(f"It still {_says(machines)}.", f"Hold the {taught} key again.", label)
    news = f"Now it says {taught}."
    if outcome == "agreed":
        is_corrective = machine.settings.training.rule == "corrective"
        news = f"It already says {taught}" + (", so no weight moves." if is_corrective else ".")
    if card.is_drawn:
        return _after_drawing(console, person, news)
    if card.label and label != card.label:
        return Guide(news, f"The card was {_quoted(card.label)}, but it believes what it is told.")
    return Guide(news, "The next card is on its way.")


def _after_drawing(console: Console, person: Person, news: str) -> Guide:
    """From one card of the visitor's towards a machine that knows them all."""
    missed, count = len(console.machines.missed), len(console.deck)
    if person.former_label:
        advice = f"Your card was {_quoted(person.former_label)}. Undo gives it that label back."
        return Guide(news, advice)
    if wanted := _wanted_label(console):
        advice = f"Your card is kept. Press Clear and draw {_quoted(wanted)}."
        return Guide(news, advice, button="clear")
    if person.unlike and person.taught and person.taught.outcome == "learned":
        advice = (
            f"Your figure is {person.unlike} any it knew, so it had to guess. "
            "Each size and place must be taught."
        )
        return Guide(news, advice, button="deal")
    if missed:
        advice = (
            f"But it gets {missed:,} of the {count:,} cards wrong, since each lesson moves weights "
            "that others share. Press Next card."
        )
        return Guide(news, advice, button="deal")
    if _has_learned(console):
        return _learned(console)
    return Guide(news, "Your card is kept. Press Clear to draw another.", button="clear")


def _last_trial(machines: Machines) -> Guide:
    """What happened in the operator's trial. The lamps may have moved on since."""
    session, coding = machines.session, machines.first.coding
    wanted, taught, lamps, held_s = session.last[
        ["wanted", "taught", "lamps", "reinforce_s"]
    ].item()
    said = answer(coding, lamps)
    read = "gave no answer" if said == NO_ANSWER else f"said {_quoted(said)}"
    verdict = "right" if lamps == wanted else "wrong"
    if session.machine.settings.training.rule == "spontaneous":
        verdict, key = "no teacher", "The key strengthened that answer"
    elif not held_s:
        key = "No key was held"
    elif taught != wanted:
        key = f"By mistake the operator taught it {_quoted(answer(coding, taught))}"
    else:
        key = "The operator " + ("reinforced it" if lamps == wanted else "corrected it")
    return Guide(
        f"Trial {session.trial:,}: for {_quoted(answer(coding, wanted))} it {read} ({verdict}).",
        f"{key}. With the card left in, it now {_says(machines)}.",
    )


def _hunting(hunt: FaultHunt, machines: Machines) -> Guide:
    if hunt.is_solved:
        fault = FAULTS[hunt.fault]
        return Guide(
            f"Found, at guess {hunt.guesses}. {hunt.title(hunt.part)}: {fault.words}.",
            f"The sign of it: {fault.sign}. Press Find the fault for another, or Start again.",
            button="hunt",
        )
    part = machines.scope.part
    if hunt.last_guess and hunt.last_guess[0] == part:
        fault = FAULTS[hunt.last_guess[1]]
        return Guide("No, that is not it.", f"With that fault, {fault.sign}. Look again.")
    news = f"One of the {len(hunt.suspects)} suspects is broken. Is it {hunt.title(part)}?"
    if part not in hunt.suspects:
        return Guide(f"{hunt.title(part)} is sound.", HOW_TO_TEST["meter"])
    return Guide(news, HOW_TO_TEST[part.kind])


def _watching(automatic: Automatic) -> Guide:
    machines = automatic.machines
    if automatic.is_paused:
        advice = "Paused. Click any part for its trace, or hold a key to take over."
    elif automatic.speed == "slow":
        advice = f"Slow motion: {1 / SLOW_MOTION:.0f} times slower whenever relays are moving."
    else:
        advice = "Turn the controls as it runs, or click any part for its trace."
    machine = machines.trial.machine
    if automatic.speed == "fast" and not automatic.is_paused:
        news = "The operator is working through the deck, flat out."
    elif machine.picture is None:
        news = "The operator swaps the card, and the field goes dark."
    elif not machine.key_held:
        news = f"This card is {_quoted(machines.card.label or '')}. The machine {_says(machines)}."
    else:
        news = f"The operator holds the key. {_motors(machine)}"
    return Guide(news, advice)
