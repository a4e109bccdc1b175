"""What the page is told, in sections that change at different rates. Arrays go as base64 bytes."""

import base64
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mark1.arrays import Floats, State
from mark1.cards import Deck
from mark1.frontpanel import controls
from mark1.frontpanel.console import Console
from mark1.frontpanel.guide import answer, at_stop, guide, turning
from mark1.frontpanel.machines import Machines
from mark1.frontpanel.tray import dealing_order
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
    """What holds for as long as this machine is on the panel."""
    setup, settings = console.machines.first, console.machines.first.settings
    cords = console.machines.cords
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
        "sources": settings.source_count,
        "rUnits": settings.r_units.count,
        "inUse": setup.coding.in_use,
        "railVolts": settings.r_units.rail_volts,
        "cordCount": len(cords),
        "cords": cords[stream(0, "cords drawn").permutation(len(cords))[:CORDS_DRAWN]].tolist(),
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
    machines = console.machines
    session, coding, card = machines.session, machines.first.coding, machines.card
    machine, settings = machines.trial.machine, session.adjusted.settings
    now, state, lamps = machine.solution(), machine.state(), machine.reading()[0]
    is_in = machine.picture is not None
    on_switches = card.is_drawn or (is_in and settings.controls.input == "switches")
    s_moving = (now.values("s.drive") != now.values("s.on")) & ~state["s_units.stuck"]
    a_moving = (now.values("a.drive") != now.values("a.on")) & ~state["a_units.stuck"]
    return {
        "card": packed(card.picture) if is_in else None,
        "label": card.label if is_in else None,
        "cells": packed(255 * np.minimum(now.values("s.level"), 1)[::-1]),
        "switches": packed((card.picture > 127) & on_switches),
        "sLamps": _lamps(now.values("s.on"), s_moving),
        "aLamps": _lamps(now.values("source.level"), a_moving),
        **_pots(machines, state, console.pots_of),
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
        "isUnsaved": machines.is_unsaved,
    }


def _events(setup: Setup) -> list[tuple[int, str]]:
    """The trials before which the scenario does something, each with the first thing it does."""
    timed = [event for event in reversed(setup.events) if event.at_trial is not None]
    return list({event.at_trial or 0: _in_words(event.action) for event in timed}.items())


def _in_words(action: str) -> str:
    return action.replace("_a_", " A-").replace("_s_", " S-").replace("_", " ")


def _lamps(levels: Floats, is_moving: NDArray[np.bool_]) -> str:
    return packed(np.rint(LAMP_LEVELS * np.minimum(levels, 1)) + MOVING * is_moving)


def _pots(machines: Machines, state: State, r: int) -> View:
    machine, (cells, units, signs) = machines.trial.machine, machines.cords.T
    settings, steps = machine.settings, machine.read(f"pot[*,{r}].position")
    flags = FITTED * settings.fitted_pots(machine.in_use) + TURNING * turning(machine)
    flags += (
        AT_STOP * at_stop(machine) + BROKEN * (state["pots.jammed"] | state["pots.open_wiper"]).T
    )
    weights = np.bincount(cells, steps[units] * signs, settings.cell_count)
    return {
        "potsOf": r,
        "pots": packed(np.rint(120 * np.clip(steps / settings.half_travel, -1, 1)), np.int8),
        "potFlags": packed(flags[:, r]),
        "weights": packed(np.rint(127 * weights / (np.abs(weights).max() or 1)), np.int8),
    }
