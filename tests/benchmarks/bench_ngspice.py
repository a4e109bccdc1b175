"""The engine against ngspice at full size, in accuracy and in speed; and netlist, curves and fit.

The two full-size comparisons keep ngspice busy for some minutes each.
"""

import re
import resource
import time

import numpy as np
from timing import Measure, command, seconds

import mark1
from mark1.runs import Session, prepare
from mark1.spice import agreement, compare, netlist_text, next_trial, solve

TRIALS, FIRST = 10_000, 100
PACES = [("e-vs-x", 20_000), ("hasty-operator", 5_000)]


def first_trial(setup, key_held):
    session = Session(setup)
    session.advance(FIRST)
    trials = (next_trial(session) for _ in range(1000))
    return next(trial for trial in trials if bool(trial.given.hold_s) == key_held)


def timed_solve(netlist):
    """ngspice's waves and its processor time."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    waves = solve(netlist)
    return waves, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def at_its_quickest(netlist):
    """The netlist with ngspice's own tolerances and step limit, and no sharpened switches."""
    netlist = re.sub(r"reltol=\S+ trtol=\S+ ", "", netlist)
    netlist = re.sub(r"(?m)^(\.tran) \S+ (\S+) .*", r"\1 \2 \2 uic", netlist)
    return re.sub(r"stage_gain=\S+ contact_gain=\S+", "stage_gain=1 contact_gain=1", netlist)


def speed():
    """The target is held against ngspice's easiest card: no key, and accuracy not asked for."""
    for scenario, target in PACES:
        setup, _ = prepare(scenario, overrides={"training.trials": TRIALS})
        trial = first_trial(setup, key_held=False)
        waves, theirs = timed_solve(at_its_quickest(netlist_text(trial.given)))
        times = []
        for _ in range(3):
            began = time.process_time()
            Session(setup).advance(TRIALS)
            times.append(time.process_time() - began)
        ours, found = TRIALS / min(times), compare(trial, waves)
        name = (
            f"`{scenario}`: {ours:,.0f} cards/s beside {theirs:.1f} s a card for ngspice at its "
            f"own tolerances (cells then {found.cell_fraction:.1%} out)"
        )
        yield Measure(name, ours * theirs, "times", at_least=target)


def accuracy():
    for scenario, _ in PACES:
        trial = first_trial(prepare(scenario)[0], key_held=True)
        waves, theirs = timed_solve(netlist_text(trial.given))
        found, lead = compare(trial, waves), f"`{scenario}` with the key,"
        relays, pots = f"{found.switchings} relay times", f"{found.pots_turned} pots' travel"
        for name, value, limit, scale, unit in [
            ("cell resistance", found.cell_fraction, agreement.CELL_LIMIT, 100, "%"),
            (relays, found.relay_s, agreement.RELAY_LIMIT_S, 1000, "ms"),
            ("bus voltage", found.bus_fraction, agreement.BUS_LIMIT, 100, "% of full scale"),
            ("lamps that differ", (found.lamps ^ found.ngspice_lamps).bit_count(), 0, 1, "lamps"),
            (pots, found.pot_s, agreement.POT_LIMIT_S, 1000, "ms"),
        ]:
            yield Measure(f"{lead} {name}", scale * value, unit, at_most=scale * limit)
        yield Measure(f"{lead} ngspice's time for that accuracy", theirs, "s")


def commands(folder):
    for size, times in (("usual", 1), ("ten times", 10)):
        larger = {"a_units.count": 512 * times}
        run = mark1.run("e-vs-x", overrides=larger, out=folder / f"run-{times}").folder
        elapsed = np.linspace(0, 1, 1000 * times)
        ohms = 1 / (1e-6 + 1e-4 * (1 + elapsed / 0.02) ** -1.4)
        csv = folder / "fall.csv"
        np.savetxt(csv, np.column_stack([elapsed, ohms]), "%.6g", ",", header="s,ohms", comments="")
        for name, what, arguments, keywords, options in [
            ("netlist", "A-units", (run, 1999), {"out": folder / "t.cir"}, [run, "--trial=1999"]),
            (
                "curves",
                "A-units",
                (),
                {"out": folder / "c.png", "overrides": larger},
                [f"--set=a_units.count={512 * times}"],
            ),
            ("fit", "rows", (csv,), {"out": folder / "p.toml", "lux": 10}, [csv, "--lux=10"]),
        ]:
            job = getattr(mark1, name)
            taken = seconds(lambda j=job, a=arguments, k=keywords: j(*a, **k), 2)
            yield Measure(f"`mark1.{name}`, {size} {what}", taken, "s")
            done = command(name, *options, "--out", keywords["out"])
            yield Measure(f"`mark1 {name}`, {size} {what}", done.seconds, "s")


def measure(folder):
    yield from commands(folder)
    yield from speed()
    yield from accuracy()
