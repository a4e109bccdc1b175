"""What the page is told, in sections that change at different rates. Arrays go as base64 bytes."""

import base64
import itertools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mark1.arrays import Floats
from mark1.cards.deck import MID_GREY
from mark1.frontpanel import controls
from mark1.frontpanel.console import Console
from mark1.frontpanel.damage import Damage, Mask
from mark1.frontpanel.fault_hunt import FAULTS, FaultHunt
from mark1.frontpanel.guide import answer, at_stop, guide, turning
from mark1.frontpanel.machines import Machines
from mark1.frontpanel.own_cards import OwnCards
from mark1.frontpanel.tray import Card, Tray
from mark1.phrases import capital
from mark1.streams import stream

View = dict[str, Any]

# More cords than this would be one smear.
CORDS_DRAWN = 240
# With more R-units than this, those that are not in use get no meter.
IDLE_METERS = 8
TRAY_CARDS, OWN_TRAY_CARDS = 60, 300
# A lamp's byte is its brightness, plus a bit while its relay's armature is on the way, and a bit if
# that relay is stuck.
LAMP_LEVELS, MOVING, STUCK = 7, 8, 16
# A pot's flags.
FITTED, TURNING, AT_STOP, JAMMED, OPEN_WIPER = 1, 2, 4, 8, 16


def packed(array: ArrayLike, kind: type = np.uint8) -> str:
    return base64.b64encode(np.asarray(array).astype(kind).tobytes()).decode()


def machine_view(console: Console) -> View:
    """What holds for as long as this machine is on the panel."""
    setup, settings = console.machines.first, console.machines.first.settings
    cords, in_use = console.machines.cords, setup.coding.in_use
    drawn = stream(0, "cords drawn").permutation(len(cords))[:CORDS_DRAWN]
    return {
        "name": setup.name,
        "description": setup.description,
        "model": setup.model,
        "seed": str(setup.seed),
        "labels": setup.coding.labels,
        "codes": setup.coding.codes,
        "rows": settings.cells.rows,
        "columns": settings.cells.columns,
        "aUnits": settings.a_units.count,
        "sources": settings.source_count,
        "rUnits": settings.r_units.count if settings.r_units.count <= IDLE_METERS else in_use,
        "inUse": in_use,
        "railVolts": settings.r_units.rail_volts,
        "words": settings.words._asdict() | {"Pots": f"{capital(settings.words.pot)}s"},
        "cordCount": len(cords),
        "cords": np.column_stack([cords[drawn], drawn]).tolist(),
        "ranges": controls.ranges(settings),
        "outline": Tray(setup.decks[0].training).outline,
    }


def tray_view(tray: Tray, own: OwnCards) -> View:
    """Some of the cards that came with the scenario."""
    cards = ((number, Card.of(tray.deck, number)) for number in tray.order)
    others = itertools.islice(((n, card) for n, card in cards if card not in own), TRAY_CARDS)
    return {"cards": [_card(*numbered) for numbered in others]}


def own_view(console: Console) -> View:
    """The visitor's own cards, the latest first."""
    latest = list(enumerate(console.own.by_key.values()))[: -OWN_TRAY_CARDS - 1 : -1]
    return {"count": len(console.own), "cards": [_card(*numbered) for numbered in latest]}


def curve_view(machines: Machines) -> View:
    score = machines.score
    points = [*machines.curve, *([score] if score else [])]
    return {
        "points": [(p.trial, round(p.accuracy, 3), round(p.twin_accuracy, 3)) for p in points],
        "score": score and score._asdict(),
        "marks": list(machines.marks.items()),
    }


def hunt_view(hunt: FaultHunt) -> View:
    """The suspects, and the faults that may be named. It does not hold the answer."""
    return {
        "suspects": [
            {"kind": part.kind, "index": part.number, "r": part.r, "title": hunt.title(part)}
            for part in hunt.suspects
        ],
        "faults": [
            {"name": name, "kind": FAULTS[name].kind, "words": FAULTS[name].words}
            for name in hunt.faults
        ],
        "isSolved": hunt.is_solved,
    }


def frame_view(console: Console) -> View:
    """The cabinets at this instant."""
    machines = console.machines
    session, coding, card = machines.session, machines.first.coding, machines.card
    machine, settings = machines.trial.machine, session.adjusted.settings
    now, state, lamps = machine.solution(), machine.state(), machine.reading()[0]
    is_in = machine.picture is not None
    on_switches = console.is_card_own or (is_in and settings.controls.input == "switches")
    s_moving = (now.values("s.drive") != now.values("s.on")) & ~state["s_units.stuck"]
    a_moving = (now.values("a.drive") != now.values("a.on")) & ~state["a_units.stuck"]
    damage = Damage.of(state, is_hidden=bool(console.hunt and not console.hunt.is_solved))
    return {
        "card": packed(card.picture) if is_in else None,
        "label": card.label if is_in else None,
        "cells": packed(255 * np.minimum(now.values("s.level"), 1)[::-1]),
        "switches": packed((card.picture >= MID_GREY) & on_switches),
        "sLamps": _lamps(now.values("s.on"), s_moving, damage.stuck_s_relays),
        "aLamps": _lamps(
            now.values("source.level"), a_moving, damage.pulled_units | damage.closed_units
        ),
        **_pots(machines, damage, console.pots_of),
        "faults": damage.counts(),
        "deadCells": np.flatnonzero(damage.dead_cells).tolist(),
        "pulledCords": packed(np.packbits(damage.pulled_cords))
        if damage.pulled_cords.any()
        else "",
        "lamps": lamps,
        "needles": (now.values("r.meter")[: coding.in_use].round(2) + 0.0).tolist(),
        "answer": answer(coding, lamps) if is_in else None,
        "twinAnswer": answer(coding, machines.twin_lamps) if is_in else None,
        "key": coding.codes.index(machines.trial.turn["taught"][0]) if machine.key_held else None,
        "clock": session.machine.time_s,
        "now": machine.time_s,
        "trials": session.trial,
        "corrections": session.progress.corrections,
        "pace": console.pace,
        "controls": controls.readings(settings),
        "guide": guide(console)._asdict(),
        "canUndo": bool(console.history),
        "canRemove": console.is_card_own and (card.mends or card.key) in console.own.by_key,
    }


def _card(number: int, card: Card) -> View:
    return {"number": number, "label": card.label, "picture": packed(card.picture)}


def _lamps(levels: Floats, is_moving: Mask, is_stuck: Mask) -> str:
    return packed(
        np.rint(LAMP_LEVELS * np.minimum(levels, 1)) + MOVING * is_moving + STUCK * is_stuck
    )


def _pots(machines: Machines, damage: Damage, r: int) -> View:
    machine, (cells, units, signs) = machines.trial.machine, machines.cords.T
    settings, steps = machine.settings, machine.read(f"pot[*,{r}].position")
    flags = FITTED * settings.fitted_pots(machine.in_use) + TURNING * turning(machine)
    flags += AT_STOP * at_stop(machine)
    flags += JAMMED * damage.jammed_motors + OPEN_WIPER * damage.open_wipers
    weights = np.bincount(cells, steps[units] * signs, settings.cell_count)
    return {
        "potsOf": r,
        "pots": packed(np.rint(120 * np.clip(steps / settings.half_travel, -1, 1)), np.int8),
        "potFlags": packed(flags[:, r]),
        "weights": packed(np.rint(127 * weights / (np.abs(weights).max() or 1)), np.int8),
    }
