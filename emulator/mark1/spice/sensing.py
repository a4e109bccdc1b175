"""The netlist from the light to the A relays."""

from typing import Any

import numpy as np

from mark1.devices.cds_cell import REFERENCE_LUX, dulling
from mark1.machine import Machine
from mark1.settings.sections import RelayStage
from mark1.spice.text import COIL_VOLTS, INSTANT_S, Lines, assigned, call, heading, number
from mark1.spice.trial import Given

# ngspice steps until a switch's control is within 50 mV of its threshold, so gain sharpens timing.
STAGE_GAIN, CONTACT_GAIN = 50.0, 5.0


def retina(given: Given) -> Lines:
    machine = given.machine
    settings, cells = machine.settings.effective, machine.cells
    yield from heading(
        "Retina",
        "Each cell and its trimmer divide the supply; cellN is the junction. Cells are numbered "
        "along the rows. lux is the card's light, and u0 and history are the starting state.",
    )
    yield ".param " + assigned(
        dark_ohms=settings.cells.dark_ohms,
        dulling=dulling(settings.cells.history_ratio, settings.cells.gamma),
        history_tau=settings.cells.history_tau_s,
    )
    yield f"Vretina retina 0 {number(settings.s_units.supply_volts)}"
    for n, cell in enumerate(cells.parts):
        if cell["dead"]:
            yield f"* Cell {n} is dead."
        yield call(
            f"cell{n}",
            f"retina cell{n}",
            "cds_cell",
            lux=given.lux[n],
            lit_siemens=cells.lit_siemens[n],
            slope=cells.gamma[n],
            rise_tau=max(cell["rise_tau"], INSTANT_S),
            fall_tau=max(cell["fall_tau"], INSTANT_S),
            u0=cell["carriers"],
            history=cell["history"],
        )
        yield f"Rtrim{n} cell{n} 0 {number(machine.s_units.trimmer_ohms[n])}"


def s_units(machine: Machine) -> Lines:
    bank, stage = machine.s_units, machine.settings.effective.s_units
    yield from heading("S-units", "sN is 1 V while relay N is closed.")
    yield "* The two gains only make ngspice step closer to each switching. Lower them for speed."
    yield ".param " + assigned(stage_gain=STAGE_GAIN, contact_gain=CONTACT_GAIN)
    yield from _relay_models("s", stage, "stage_gain")
    threshold = (bank.on_volts + bank.off_volts) / 2
    yield f"Vs_threshold s_threshold 0 {number(threshold)}"
    if bank.manual:
        swing = stage.hysteresis_volts + 1
        yield "* The manual switches drive the relays, and are all off between cards."
        yield f"Vswitch_off switch_off 0 {number(threshold - swing)}"
        yield f"Eswitch_on switch_on switch_off card 0 {number(2 * swing)}"
    for n, (relay, shade) in enumerate(zip(bank.parts, machine.camera.picture.flat, strict=True)):
        source = f"switch_{'on' if shade > 127 else 'off'}" if bank.manual else f"cell{n}"
        yield from _relay("s", n, source, relay, stage)


def a_units(machine: Machine) -> Lines:
    bank, stage = machine.a_units, machine.settings.effective.a_units
    yield from heading(
        "Plugboard and A-units",
        "RcordA_S is the cord from S-unit S to A-unit A's summing node, sumA. aA is 1 V while "
        "relay A is closed. Noise is held for the trial.",
    )
    yield from _relay_models("a", stage, "1u")
    yield f".param cord_supply={number(stage.supply_volts)}"
    for n in np.unique(bank.cords["cell"]):
        yield call(f"poles{n}", f"s{n} plus{n} minus{n}", "cord_poles")
    by_unit = np.argsort(bank.cords["unit"], kind="stable")
    ends = np.searchsorted(bank.cords["unit"][by_unit], np.arange(1, bank.count))
    for a, cords in enumerate(np.split(by_unit, ends)):
        yield ""
        for cord in cords:
            n, side = bank.cords["cell"][cord], "plus" if bank.cord_signs[cord] > 0 else "minus"
            line = f"Rcord{a}_{n} {side}{n} sum{a} {number(bank.cord_ohms[cord])}"
            yield f"* Pulled: {line}" if bank.pulled[cord] else line
        yield f"Rsum{a} sum{a} 0 {number(stage.load_ohms)}"
        relay = bank.parts[a]
        threshold, noise = (relay["on_level"] + relay["off_level"]) / 2, bank.held_noise()[a]
        yield from _relay("a", a, f"sum{a}", relay, stage, threshold=threshold, noise=noise)


def direct_sources(machine: Machine) -> Lines:
    bank = machine.a_units
    yield from heading("No A layer", "aN is 1 V while the pots of cell N are on their buses.")
    for n, (relay, pulled) in enumerate(zip(bank.parts, bank.pulled, strict=False)):
        if relay["stuck"]:
            yield from _stuck(f"a{n}", relay)
        elif bank.is_graded or pulled:
            yield f"Va{n} a{n} 0 {int(bank.is_graded)}"
        else:
            yield f"Ea{n} a{n} 0 s{n} 0 1"
            yield f".ic V(a{n})={int(relay['on'])}"
    if bank.is_graded:
        yield "* signalN scales the supply of those pots: 0 for the black card, 1 for the white."
        for n, pulled in enumerate(bank.pulled):
            yield f"Bsignal{n} signal{n} 0 V={0 if pulled else _graded(machine, n)}"


def bias(machine: Machine) -> Lines:
    source = len(machine.plugboard)
    yield from heading("Bias", "One more source, which is always on.")
    yield f"Va{source} a{source} 0 1"
    yield f"Vsignal{source} signal{source} 0 1"


def _graded(machine: Machine, n: int) -> str:
    bank = machine.s_units
    if "graded_curve" in machine.settings.effects:
        level = f"V(cell{n})/{number(machine.settings.s_units.supply_volts)}"
        black, white = (fractions[n] for fractions in bank.plain_fractions)
    else:
        lux = f"{number(REFERENCE_LUX)}*V(xcell{n}.u)*V(xcell{n}.u)"
        level = "0" if machine.cells.parts["dead"][n] else lux
        black, white = (REFERENCE_LUX * carriers[n] ** 2 for carriers in bank.plain_carriers)
    return f"max(({level}-{number(black)})/{number(max(white - black, 1e-30))},0)"


def _relay_models(bank: str, stage: RelayStage, gain: str) -> Lines:
    closes, opens = COIL_VOLTS * stage.pull_in_fraction, COIL_VOLTS * stage.drop_out_fraction
    band = max(stage.hysteresis_volts, 1e-9)
    yield f".param {bank}_coil_ohms={number(stage.coil_ohms)}"
    yield f".model {bank}_stage sw vt=0 vh={{{gain}*{number(band / 2)}}} ron=1m roff=1T"
    middle, half = number((closes + opens) / 2), number((closes - opens) / 2)
    levels = f"vt={{contact_gain*{middle}}} vh={{contact_gain*{half}}}"
    yield f".model {bank}_contact sw {levels} ron=1u roff=1T"


def _relay(bank: str, n: int, source: str, relay: Any, stage: RelayStage, **more: float) -> Lines:
    name = f"{bank}{n}"
    if relay["stuck"]:
        yield from _stuck(name, relay)
        return
    yield call(
        name,
        f"{source} {name}",
        f"{bank}_unit",
        **more,
        henries=relay["tau"] * stage.coil_ohms,
        amps0=relay["coil"] * COIL_VOLTS / stage.coil_ohms,
        high0=relay["high"],
        on0=relay["on"],
    )


def _stuck(name: str, relay: Any) -> Lines:
    yield f"* Relay {name} is stuck {'closed' if relay['on'] else 'open, or pulled'}."
    yield f"V{name} {name} 0 {int(relay['on'])}"
    yield f".ic V({name})={int(relay['on'])}"
