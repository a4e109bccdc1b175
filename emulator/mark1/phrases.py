"""Numbers and results in words, the same in the terminal, in figures and in reports."""

from collections.abc import Mapping
from typing import Any

TIME_UNITS = (("days", 86400.0), ("h", 3600.0), ("min", 60.0), ("s", 1.0), ("ms", 1e-3))


def time_unit(seconds: float) -> tuple[str, float]:
    """The largest unit of which `seconds` is at least two, and its size."""
    return next((unit for unit in TIME_UNITS if abs(seconds) >= 2 * unit[1]), TIME_UNITS[-1])


def duration(seconds: float) -> str:
    if seconds == 0:
        return "0 s"
    name, size = time_unit(seconds)
    amount = seconds / size
    return f"{amount:,.0f} {name}" if abs(amount) >= 10 else f"{amount:.2g} {name}"


def percent(share: float) -> str:
    """Whole per cents, but never "100%" or "0%" for what is not."""
    for digits in (0, 1, 2, 3):
        if share in (0, 1) or 0 < round(100 * share, digits) < 100:
            break
    return f"{100 * share:.{digits}f}%"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def capital(text: str) -> str:
    """Unlike `str.capitalize`, this leaves the rest alone, which may be a class's name."""
    return text[:1].upper() + text[1:]


def accuracy_in_words(summary: Mapping[str, Any]) -> str:
    count, seen = summary["test_cards"], summary["test_cards_seen"]
    which = "all" if seen == count else f"{seen:,} of them" if seen else "none"
    cards = f"{counted(count, 'card')}, {which} seen in training"
    return f"{percent(summary['accuracy'])} right on {cards}"


def headline(summary: Mapping[str, Any], pot: str) -> str:
    """A run in one line. `pot` is what one of its weights is called."""
    stops = f"{percent(summary['saturated_fraction'])} of {pot}s at a stop"
    trials, time_s = summary["learned_at_trial"], summary["learned_at_s"]
    lost = ", but lost since" if summary["lost"] else ""
    # The first release dated a clean pass, and did not test it.
    is_tested = summary["mistakes_since_learned"] is not None
    is_all_right = summary["train_accuracy"] == 1
    if not is_tested and summary["trials"] and trials is None and is_all_right:
        learning = f"Every training card right after {counted(summary['trials'], 'trial')}"
    elif not is_tested and summary["trials"] and not is_all_right:
        learning = "No clean pass" if trials is None else f"A clean pass from trial {trials:,}"
        learning += f" in {counted(summary['trials'], 'trial')}"
    elif trials == 0:
        learning = f"Knew the deck from the start{lost}"
    elif trials is not None:
        learning = (
            f"Learned in {counted(trials, 'trial')}, {duration(time_s)} of machine time{lost}"
        )
    elif summary["trials"]:
        trials, time_s = summary["trials"], summary["machine_time_s"]
        learning = f"Not learned in {counted(trials, 'trial')}, {duration(time_s)} of machine time"
    else:
        learning = "No training in this run"
    return f"{learning}; {stops}."


def summary_lines(summary: Mapping[str, Any], pot: str) -> list[str]:
    lines = [headline(summary, pot), accuracy_in_words(summary) + "."]
    if summary["accuracy"] != summary["train_accuracy"] or not summary["test_cards_seen"]:
        lines[-1] += f" {percent(summary['train_accuracy'])} on the training deck."
    mistakes = summary["mistakes_since_learned"]
    if summary["tested_on_new_deck"]:
        lines[-1] += " The deck was changed after the last trial."
    elif mistakes == 0 and summary["learned_at_trial"] is None and summary["train_accuracy"] == 1:
        lines[-1] += " Shown the deck again, it made a mistake."
    if mistakes:
        lines.append(f"After it had learned, it made {counted(mistakes, 'mistake')} in training.")
    lines.append(
        f"In all: {counted(summary['trials'], 'trial')} in {duration(summary['machine_time_s'])}; "
        f"the key was held {counted(summary['corrections'], 'time')}, "
        f"for {duration(summary['motor_time_s'])}."
    )
    if summary["events_not_reached"]:
        missed = counted(summary["events_not_reached"], "event")
        lines.append(f"Training ended before {missed} of the scenario.")
    return lines
