"""What the page is told, in sections that change at different rates. Arrays go as base64 bytes."""

import base64
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mark1.arrays import Records
from mark1.cards import Deck
from mark1.clock import TICKS_PER_S
from mark1.devices.cds_cell import REFERENCE_LUX
from mark1.frontpanel import controls
from mark1.frontpanel.console import Console
from mark1.frontpanel.dealing import dealing_order
from mark1.frontpanel.guide import answer, guide, turning
from mark1.frontpanel.hand import Hand
from mark1.frontpanel.routine import Routine
from mark1.machine import Machine
from mark1.machine.a_loops import SIGNAL
from mark1.store import Setup
from mark1.streams import stream

View = dict[str, Any]

# More cords than this would be one smear.
CORDS_DRAWN = 240
TRAY_CARDS = 60
# A lamp's byte is its brightness, plus this bit while its relay's armature is on the way.
LAMP_LEVELS, MOVING = 7, 8
# A pot's flags.
FITTED, TURNING, AT_STOP, BROKEN = 1, 2, 4, 8


def packed(array: ArrayLike, kind: type = np.uint8) -> str:
    return base64.b64encode(np.asarray(array).astype(kind).tobytes()).decode()


def machine_view(console: Console) -> View:
    """What holds for as long as this machine is on the bench."""
    setup, settings = console.bench.first, console.bench.first.settings
    units, cells = np.nonzero(setup.plugboard)
    some = stream(0, "cords drawn").permutation(len(units))[:CORDS_DRAWN]
    units, cells = units[some], cells[some]
    return {
        "name": setup.name,
        "description": setup.description,
        "model": setup.model,
        "seed": str(setup.seed),
        "scenarios": console.lessons.names,
        "labels": setup.coding.labels,
        "codes": setup.coding.codes,
        "rows": settings.cells.rows,
        "columns": settings.cells.columns,
        "aUnits": settings.a_units.count,
        "sources": len(setup.plugboard) + settings.controls.bias,
        "rUnits": settings.r_units.count,
        "inUse": setup.coding.in_use,
        "railVolts": settings.r_units.rail_volts,
        "cordCount": int(np.count_nonzero(setup.plugboard)),
        "cords": np.column_stack([cells, units, setup.plugboard[units, cells]]).tolist(),
        "events": _events(setup),
        "ranges": controls.ranges(settings),
    }


def tray_view(deck: Deck) -> View:
    cards = [
        {"number": n, "label": str(deck.labels[n]), "picture": packed(deck.images[n])}
        for n in dealing_order(deck)[:TRAY_CARDS]
    ]
    return {"count": len(deck), "cards": cards}


def own_view(console: Console) -> View:
    """The visitor's own cards, the latest first."""
    latest = list(enumerate(console.own_cards.values()))[: -TRAY_CARDS - 1 : -1]
    cards = [{"number": n, "label": c.label, "picture": packed(c.picture)} for n, c in latest]
    return {"count": len(console.own_cards), "cards": cards}


def frame_view(console: Console) -> View:
    """The cabinets at this instant."""
    bench, operator = console.bench, console.operator
    stage, coding, card = bench.stage, bench.book.setup.coding, operator.card
    machine, is_in = stage.machine, stage.phase != "swap"
    on_switches = card.is_drawn or (is_in and machine.s_units.manual)
    is_looking = isinstance(operator, Hand) and operator.key is None
    return {
        "card": packed(card.picture) if is_in else None,
        "label": card.label if is_in else None,
        "cells": packed(255 * _cell_response(machine)[::-1]),
        "switches": packed((card.picture > 127) & on_switches),
        "sLamps": packed(_lamps(machine.s_units.parts, machine.s_units.parts["on"])),
        "aLamps": packed(_lamps(machine.a_units.parts, machine.a_units.levels[SIGNAL])),
        **_pots(machine, console.pots_of),
        "lamps": machine.r_units.lamps,
        "needles": [round(reading, 2) + 0.0 for reading, _ in bench.needles],
        "answer": answer(coding, machine.r_units.lamps) if is_in else None,
        "twinAnswer": answer(coding, bench.twin_lamps) if is_in else None,
        "key": _key_down(console),
        "clock": (stage.take.start if is_looking else stage.now) / TICKS_PER_S,
        "now": stage.now / TICKS_PER_S,
        "trials": bench.book.trial,
        "corrections": bench.book.session.progress.corrections,
        "pace": _pace(operator),
        "controls": controls.readings(machine.settings),
        "guide": guide(console)._asdict(),
        "isUnsaved": bench.is_unsaved,
    }


def _events(setup: Setup) -> list[tuple[int, str]]:
    """The trials before which the scenario does something, each with the first thing it does."""
    timed = [event for event in reversed(setup.events) if event.at_trial is not None]
    return list({event.at_trial or 0: _in_words(event.action) for event in timed}.items())


def _in_words(action: str) -> str:
    return action.replace("_a_", " A-").replace("_s_", " S-").replace("_", " ")


def _cell_response(machine: Machine) -> Any:
    """Each cell's signal, from 0 to 1 for a white card under the rated light."""
    white = machine.camera.plain_card_lux(1.0, 1.0).max() / REFERENCE_LUX
    cells = machine.cells.parts
    return np.minimum(cells["carriers"] ** 2 / max(white, 1e-30), 1) ** 0.8 * ~cells["dead"]


def _lamps(relays: Records, signal: Any) -> Any:
    is_moving = (relays["high"] != relays["on"]) & ~relays["stuck"]
    return np.rint(LAMP_LEVELS * np.minimum(signal * 1.0, 1)) + MOVING * is_moving


def _pots(machine: Machine, r: int) -> View:
    pots, weights = machine.pots.parts[r], machine.retina_weights_of(r)
    flags = FITTED * pots["fitted"] + TURNING * turning(machine)[r]
    flags += AT_STOP * machine.pots.at_stop()[r] + BROKEN * (pots["jammed"] | pots["open_wiper"])
    place = np.clip(pots["position"] / machine.pots.half_travel, -1, 1)
    return {
        "potsOf": r,
        "pots": packed(np.rint(120 * place), np.int8),
        "potFlags": packed(flags),
        "weights": packed(np.rint(127 * weights / (np.abs(weights).max() or 1)), np.int8),
    }


def _key_down(console: Console) -> int | None:
    stage = console.bench.stage
    codes = console.bench.book.setup.coding.codes
    return codes.index(stage.take["taught"]) if stage.phase == "key" else None


def _pace(operator: Hand | Routine) -> str:
    if isinstance(operator, Hand) or operator.is_paused:
        return "pause"
    return "step" if operator.is_single else operator.speed
