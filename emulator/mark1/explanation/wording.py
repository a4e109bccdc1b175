"""A trial's findings in words."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mark1.explanation.causes import A_CAUSES, S_CAUSES
from mark1.explanation.findings import Findings
from mark1.explanation.race import Race
from mark1.phrases import capital, counted, duration

MOST_NAMED = 6
WIDTH = 100


def seconds(time_s: float) -> str:
    if time_s >= 120:
        return duration(time_s)
    return f"{1000 * time_s:.3g} ms" if time_s < 0.9995 else f"{time_s:,.2f} s"


def verdict(found: Findings) -> str:
    shown = f"Trial {found.trial:,}: shown {found.label('wanted')} (card {found.row['card']})"
    if not found.has_teacher:
        lit = _named("R", [unit["unit"] for unit in found.r_units() if unit["on"]])
        return f"{shown}, the machine lit {lit or 'no lamp'}. With no teacher, nothing is wrong."
    answer = found.label("lamps")
    is_known = int(found.row["lamps"]) in found.setup.coding.codes
    said = f"said {answer}" if is_known else "lit lamps that stand for no label"
    said = "gave no answer" if found.race and not found.row["lamps"] else said
    return f"{shown}, the machine {said}, which is {'right' if found.row['correct'] else 'wrong'}."


def lamp_state(found: Findings, unit: Mapping[str, Any], wrong: str) -> str:
    judged = f", {wrong if found.is_wrong(unit) else 'right'}" * found.has_teacher
    return f"R{unit['unit']} {'lit' if unit['on'] else 'dark'}{judged}"


def reason(found: Findings) -> str:
    """Whether the answer came from the pots or from the parts before them."""
    lamps, ideal, row = int(found.row["lamps"]), found.ideal_lamps(), found.row
    units, pot = found.r_units(), found.words.pot
    if found.race and (upset := _upset(found, found.race)):
        return upset
    held = [u for u in units if u["in_hysteresis_band"] and u["on"] != (u["margin_volts"] > 0)]
    stages = "S- and A-units" if found.read.settings.a_units.count else "S-units"
    if ideal == lamps:
        if row["correct"] or not found.has_teacher:
            return f"Ideal {stages} would give the same answer on these {pot}s."
        if found.ideal["source.on"].any() and not found.read["source.on"].any():
            return (
                f"The circuit is the cause: no relay closed, so no {pot} was read or can be taught."
            )
        return f"The cause is what the {pot}s hold: ideal {stages} would answer the same on them."
    if sum(1 << unit["unit"] for unit in held) == ideal ^ lamps:
        names = _named("R", [unit["unit"] for unit in held])
        return f"Hysteresis decided: {names} ended inside the band, and the lamp stayed as it was."
    if not found.has_teacher:
        return f"With ideal {stages}, these {pot}s would give another answer."
    if row["correct"]:
        return f"It was luck: with ideal {stages}, these {pot}s would give a wrong answer."
    if ideal == row["wanted"]:
        return f"The circuit is the cause: with ideal {stages}, these {pot}s would be right."
    return f"With ideal {stages}, these {pot}s would give another answer, also wrong."


def by_stage(found: Findings) -> list[tuple[str, str]]:
    """Sentences from the card to the motors. The first of each stage has its title."""
    stages = {
        "Card": _card(found),
        "Cells": _cells(found),
        "S-units": _stage("S", found.read["s.on"] > 0, found.s_causes, S_CAUSES),
        "A-units": _stage("A", found.read["a.on"] > 0, found.a_causes, A_CAUSES),
        "R-units": _r_units(found),
        "Race": _race(found, found.race) if found.race else [],
        f"{capital(found.words.motor)}s": [*_key(found), *_motors(found)],
    }
    return [("" if n else title, s) for title, own in stages.items() for n, s in enumerate(own)]


def in_words(found: Findings) -> str:
    lines = (
        textwrap.fill(sentence, WIDTH, initial_indent=f"{title:9}", subsequent_indent=" " * 11)
        for title, sentence in by_stage(found)
    )
    return "\n".join([verdict(found), reason(found), "", *lines])


def by_cause(causes: Mapping[int, str]) -> list[tuple[str, list[int]]]:
    """The units of each cause, the commonest first."""
    groups: dict[str, list[int]] = {}
    for unit, cause in causes.items():
        groups.setdefault(cause, []).append(unit)
    return sorted(groups.items(), key=lambda group: -len(group[1]))


def _card(found: Findings) -> list[str]:
    row = found.row
    return [
        f"It went in after {seconds(row['break_s'] + row['swap_s'])} of dark. The lamps were read "
        f"{seconds(row['read_after_s'])} later, at {found.read_at_s:,.3f} s."
    ]


def _cells(found: Findings) -> list[str]:
    read, controls = found.read, found.read.settings.controls
    if controls.input == "switches":
        return ["The lens was capped, and the card was set on the switches."]
    lux, kilohms = read["cell.lux"], read["cell.ohms"] / 1000
    # A cell's resistance goes as its own share of the divider over the trimmer's.
    supply, now, later = read.settings.s_units.supply_volts, read["s.volts"], read["s.settled"]
    ohms, settled = (supply - now) * later, (supply - later) * now
    lagging = int((np.abs(ohms - settled) > 0.1 * settled).sum())
    state = f"{lagging:,} of {lux.size:,} were more than" if lagging else "All were within"
    lines = [
        f"They had {lux.min():.2g} to {lux.max():.3g} lx, and stood at {kilohms.min():,.1f} to "
        f"{kilohms.max():,.1f} kilohms.",
        f"{state} 10% {'from' if lagging else 'of'} the resistance that they would settle at.",
    ]
    if controls.signals == "graded":
        errors = np.abs(read["source.level"] - found.ideal["source.level"])
        lines.append(
            f"The {found.words.pot}s get graded signals, which were off the ideal ones by "
            f"{errors.mean():.3f} of white on average, and by {errors.max():.3f} at most."
        )
    return lines


def _stage(
    letter: str, on: NDArray[np.bool_], causes: Mapping[int, str], phrases: Mapping[str, str]
) -> list[str]:
    if not len(on):
        return []
    count = f"{on.sum():,} of {len(on):,} were on"
    if not causes:
        return [f"{count}, the same as in the ideal machine."]
    extra = int(on[list(causes)].sum())
    return [
        f"{count}. {len(causes):,} differed from the ideal machine's "
        f"({extra:,} wrongly on, {len(causes) - extra:,} wrongly off):",
        *(
            f"- {len(units):,}: {phrases[cause]} ({_named(letter, units)})"
            for cause, units in by_cause(causes)
        ),
    ]


def _upset(found: Findings, race: Race) -> str:
    """Why the race did not simply go to the highest bus; empty if it did."""
    units, winner = found.r_units(), race.winner
    highest = race.highest(np.array([unit["volts"] for unit in units]))
    if winner is None:
        if any(unit["margin_volts"] > 0 for unit in units):
            return "The lamps were read too soon: a capacitor was still on its way to tripping."
        return "The trip level is the cause: no bus reached its own." if found.ideal_lamps() else ""
    if sum(unit["at_rail"] and unit["volts"] > 0 for unit in units) > 1:
        return "Clipping decided: several buses stood at the rail, where their sums cannot differ."
    if race.buses_moved:
        return "Timing had a part: relays were still moving the buses while the capacitors charged."
    if winner not in highest:
        rival = f"R{highest[0]} had the highest bus" if highest else "its bus was too low"
        return f"Tolerances decided: R{winner} tripped first, though {rival}."
    if len(highest) > 1:
        rule = "the lowest number wins" if race.is_dead_heat else "tolerances parted them"
        return f"It was a tie: the buses of {_named('R', highest)} were equal, and {rule}."
    return ""


def _race(found: Findings, race: Race) -> list[str]:
    wait_s = race.start_s - race.card_in_s
    lines = [
        f"It starts {seconds(wait_s)} after a card goes in. Nothing had tripped by the reading."
    ]
    if race.winner is None:
        return lines
    lines = [
        f"It started {seconds(wait_s)} after the card went in, and R{race.winner} tripped "
        f"{seconds(race.end_s - race.start_s)} later. The figures above are from that moment."
    ]
    if (rival := race.runner_up) is not None:
        lines.append(
            f"Its nearest rival, R{rival}, had {race.shares[rival]:.1%} of its trip level."
        )
    facts = race.as_dict()
    if not facts["a_units_held_off"]:
        return [*lines, "It held off its rivals, and no A-unit: all are in its source set."]
    return [
        *lines,
        f"It held off its rivals and the {facts['a_units_held_off']:,} A-units outside its source "
        f"set, of which {len(facts['released']):,} had been on and let go.",
    ]


def _r_units(found: Findings) -> list[str]:
    units, race = found.r_units(), found.race
    lines = [
        f"{lamp_state(found, unit, 'WRONG')}: sum {unit['sum_steps']:+.1f} steps, "
        + (
            f"bus {unit['volts']:+.3f} V (ideal {unit['ideal_volts']:+.3f} V), "
            f"capacitor at {race.shares[unit['unit']]:.1%}."
            if race
            else f"bus {unit['volts']:+.3f} V, margin {unit['margin_volts']:+.3f} V "
            f"(ideal bus {unit['ideal_volts']:+.3f} V)."
        )
        for unit in units
    ]
    clipped = [unit["unit"] for unit in units if unit["at_rail"]]
    lines += [f"Clipped at the amplifier's rail: {_named('R', clipped)}."] * bool(clipped)
    step_volts = found.read.settings.step_volts
    crossed = [
        unit["unit"]
        for unit in units
        if (unit["sum_steps"] * step_volts - unit["threshold_volts"]) * unit["margin_volts"] < -1e-9
    ]
    if crossed and not race:
        lines.append(
            f"Sum and bus are on opposite sides of the threshold: {_named('R', crossed)}. The sum "
            "is of positions; the bus also has the weights' coarseness, errors and faults, and "
            "the amplifier's."
        )
    return lines


def _key(found: Findings) -> list[str]:
    row = found.row
    line = f"The key was held for {seconds(row['reinforce_s'])}."
    if found.has_teacher and row["taught"] != row["wanted"]:
        line += f" The operator taught {found.label('taught')} by mistake."
    if found.race:
        line += f" It forced R{int(row['taught']).bit_length() - 1} on."
    return [line] if row["reinforce_s"] else []


def _motors(found: Findings) -> list[str]:
    words, lines = found.words, []
    if not found.row["reinforce_s"]:
        return [f"The key was not pressed, so none {words.ran}."]
    for r, (drives, moved) in enumerate(zip(found.drives.T, found.moved.T, strict=True)):
        for way, ran in (("up", drives > 0), ("down", drives < 0)):
            if ran.any():
                lines.append(
                    f"R{r}: {counted(int(ran.sum()), words.motor)} {words.ran} {way}, by "
                    f"{np.abs(moved[ran]).mean():.2f} steps on average."
                )
    ran = found.drives != 0
    if not ran.any():
        return [*lines, f"No {words.motor} had any drive."]
    late = ran.any(axis=1) & (found.read["source.on"] == 0)
    controls = found.read.settings.controls
    if late.any() and controls.value_system != "gamma" and not controls.decay_fraction:
        lines.append(
            f"Late: {counted(int(late.sum()), 'relay')} closed after the reading, and so drove "
            f"{words.pot}s that had no part in it."
        )
    jammed = ran & found.read.state["pots.jammed"].T
    for state, pots in (("Jammed", jammed), ("At a stop", found.at_stop)):
        if pots.any():
            places = [f"[{a},{r}]" for a, r in np.argwhere(pots)]
            lines.append(f"{state}: {len(places):,} ({_named('pot', places)}).")
    return lines if found.at_stop.any() else [*lines, f"None {words.ran} into a stop."]


def _named(prefix: str, units: Sequence[object]) -> str:
    names = ", ".join(f"{prefix}{unit}" for unit in units[:MOST_NAMED])
    return names + (", ..." if len(units) > MOST_NAMED else "")
