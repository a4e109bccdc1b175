"""The netlist from the A relays to the lamps, and back through the key to the motors."""

import numpy as np
from numpy.typing import NDArray

from mark1.machine import Machine
from mark1.spice.text import INSTANT_S, Lines, assigned, call, heading, number
from mark1.spice.trial import Given

# Stands for the end stop or the rail that an ideal machine lacks.
FAR = 1e12


def motorised(given: Given) -> NDArray[np.bool_]:
    """R-units x sources: the pots that could turn in this trial. The circuit decides which do."""
    parts = given.machine.pots.parts
    return np.asarray(parts["fitted"] & ~parts["jammed"] & (given.hold_s > 0))


def pots(given: Given) -> Lines:
    machine = given.machine
    settings, bank = machine.settings.effective, machine.pots
    gears, summing_ohms = bank.gears[0], settings.r_units.summing_ohms
    yield from heading(
        "Pots",
        "Pot A_R lies across the split supply, and feeds R-unit R's bus while relay A is closed. "
        "place() is the turn of wire under the wiper, from -1 to 1, and wound() adds the bow of "
        "an uneven winding.",
    )
    yield ".param " + assigned(
        half_travel=gears["half_travel"], stop=min(gears["stop"], FAR), pitch=gears["pitch"]
    )
    turn = "pitch*floor(x/pitch+0.5)" if gears["pitch"] else "x"
    yield f".func place(x) {{min(max({turn},-stop),stop)/half_travel}}"
    yield ".func on_track(x) {min(max(x,-1),1)}"
    yield ".func wound(x,b) {x+b*sqrt(27)*x*(1-x*x)}"
    volts = settings.pots.supply_volts
    yield f"Vtop top 0 {number(volts)}"
    yield f"Vbottom bottom 0 {number(-volts)}"
    is_real = settings.pots.track_ohms > 0 and "end_stops" in settings.effects
    turns = motorised(given)
    for a, parts in enumerate(bank.parts.T):
        supply = "top bottom"
        if machine.a_units.is_graded:
            supply = f"top{a} bottom{a}"
            yield f"Etop{a} top{a} 0 signal{a} 0 {number(volts)}"
            yield f"Ebottom{a} bottom{a} 0 signal{a} 0 {number(-volts)}"
        for r in np.flatnonzero(parts["fitted"]):
            pot, name = parts[r], f"{a}_{r}"
            nodes = f"{supply} wiper{name}"
            track = {"ohms": pot["track"] * summing_ohms, "bow": pot["linearity"]}
            if is_real and not turns[r, a]:
                yield call(f"pot{name}", nodes, "still_pot", steps=pot["position"], **track)
            else:
                kind = "pot" if is_real else "ideal_pot"
                yield call(f"pot{name}", f"{nodes} shaft{name}", kind, **track)
                if not turns[r, a]:
                    yield f"Vshaft{name} shaft{name} 0 {number(pot['position'])}"
                    yield f".ic V(shaft{name})={number(pot['position'])}"
            feed = call(
                f"feed{name}",
                f"wiper{name} a{a} bus{r}",
                "feed",
                ohms=pot["summing"] * summing_ohms,
            )
            yield f"* Open wiper: {feed}" if pot["open_wiper"] else feed


def r_units(machine: Machine) -> Lines:
    stage, bank = machine.settings.effective.r_units, machine.r_units
    yield from heading(
        "R-units", "rN is the amplified bus, and lampN is 1 V while the lamp is lit."
    )
    first, gain = bank.parts[0], stage.amplifier_gain_ratio
    yield f"Vr_threshold r_threshold 0 {number((first['on_level'] + first['off_level']) / 2)}"
    half_band = 1e-6 * max(stage.hysteresis_volts, 1e-9) / 2
    yield f".model r_stage sw vt=0 vh={number(half_band)} ron=1u roff=1T"
    for r, unit in enumerate(bank.parts[: bank.in_use]):
        if unit["sag"]:
            yield f"Rload{r} bus{r} 0 {number(stage.load_ohms)}"
            output = f"{number(gain)}*V(bus{r})"
        else:
            yield "* A bus that nothing loads is a virtual ground."
            yield f"Vground{r} bus{r} 0 0"
            output = f"{number(gain * stage.load_ohms)}*I(Vground{r})"
        rail = number(min(unit["rail"], FAR))
        yield f"Bamplifier{r} r{r} 0 V=min(max({output}+({number(unit['offset'])}),-{rail}),{rail})"
        yield call(f"r{r}", f"r{r} lamp{r}", "r_unit", on0=unit["on"])


def reinforcement(given: Given) -> Lines:
    machine = given.machine
    controls, rule = machine.settings.controls, machine.settings.training.rule
    yield from heading(
        "Reinforcement",
        f"The {rule} rule and the {controls.value_system} system. wayN is 1 V to turn R-unit N's "
        "pots up and -1 V to turn them down. activeN and idleN are the drive levels behind a "
        "closed and an open A relay.",
    )
    signal = "signal" if machine.a_units.is_graded else "a"
    for r, fitted in enumerate(machine.pots.parts["fitted"][: machine.pots.in_use]):
        yield f"Vtaught{r} taught{r} 0 {given.taught >> r & 1}"
        way = {
            "corrective": f"V(taught{r})-(V(lamp{r})>0.5 ? 1 : 0)",
            "forced": f"2*V(taught{r})-1",
            "spontaneous": f"V(lamp{r})>0.5 ? 1 : -1",
        }[rule]
        yield f"Bway{r} way{r} 0 V={way}"
        active, idle = "1", "0"
        if controls.value_system != "alpha":
            size, count = int(fitted.sum()), f"V(count{r})"
            for a in np.flatnonzero(fitted):
                yield f"Gcount{a}_{r} 0 live{r} {signal}{a} 0 1"
            yield f"Rlive{r} live{r} 0 1"
            yield call(f"count{r}", f"live{r} count{r}", "hold")
            if controls.value_system == "beta":
                active = f"min({number(controls.beta_gain_fraction * size)}/max({count},1u),1)"
            else:
                larger = f"max(max({count},{size}-{count}),1u)"
                active, idle = f"max({size}-{count},0)/{larger}", f"-{count}/{larger}"
            active = f"({count}>1m ? {active} : 0)"
        yield f"Bactive{r} active{r} 0 V=V(way{r})*{active}"
        yield f"Bidle{r} idle{r} 0 V=V(way{r})*({idle})"


def motors(given: Given) -> Lines:
    machine = given.machine
    controls, gears = machine.settings.controls, machine.pots.gears[0]
    yield from heading(
        "Motors",
        "The key powers a motor through its A relay. shaftA_R is the pot's position: 1 V is one "
        "nominal step from the centre.",
    )
    dead_s = max(gears["dead_time"], 1000 * INSTANT_S)
    yield ".param " + assigned(
        dead_s=dead_s,
        lag_s=max(gears["lag"], 1000 * INSTANT_S),
        play=gears["play"],
        step_s=gears["step_s"],
        asymmetry=gears["asymmetry"],
    )
    yield ".func geared(x) {(x+abs(x)*asymmetry/2)/(24*step_s)}"
    yield f".model breakaway sw vt={number(-24 * np.expm1(-1))} vh=1u ron=1u roff=1T"
    yield ".model brake sw vt=0.5 vh=0.1 ron=1u roff=1T"
    runs_when_open = controls.value_system == "gamma" or controls.decay_fraction > 0
    turns = motorised(given)
    for a in np.flatnonzero(turns.any(axis=0)):
        yield call(f"run{a}", f"a{a} 0 run{a}", "run_up")
        if runs_when_open:
            yield call(f"back_run{a}", f"one a{a} back_run{a}", "run_up")
        if machine.a_units.is_graded:
            yield call(f"held{a}", f"signal{a} held{a}", "hold")
        for r in np.flatnonzero(turns[:, a]):
            pot, name = machine.pots.parts[r, a], f"{a}_{r}"
            active, idle = f"V(active{r})", f"V(idle{r})"
            if machine.a_units.is_graded:
                active = f"{idle}+V(held{a})*({active}-{idle})"
            decay = controls.decay_fraction * pot["position"]
            back = f"-({number(decay)})" if decay else ""
            drive = f"V(run{a})*geared({active}{back})"
            if runs_when_open:
                drive += f"+V(back_run{a})*geared({idle}{back})"
            yield f"Bmotor{name} 0 motor{name} I={number(pot['speed'])}*({drive})"
            nodes = f"motor{name} shaft{name}"
            yield call(f"gears{name}", nodes, "gears", slack0=pot["slack"], steps0=pot["position"])
