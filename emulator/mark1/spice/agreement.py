"""The engine's solution of a trial beside ngspice's, at ngspice's own time points."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from mark1.arrays import Floats
from mark1.devices.pot import nearest_turn
from mark1.machine import Machine
from mark1.machine.pots import CURRENT, LOAD
from mark1.machine.relays import RelayBank
from mark1.spice.circuit import LEAST_WAIT_S, reading_s
from mark1.spice.ngspice import Waves
from mark1.spice.text import EDGE_S
from mark1.spice.trial import Trial
from mark1.spice.weighing import motorised

CELL_LIMIT, RELAY_LIMIT_S, BUS_LIMIT = 0.01, 0.5e-3, 0.005
# A motor may start and stop a relay's tolerance out. The limit is in seconds of its travel.
POT_LIMIT_S = 2 * RELAY_LIMIT_S
BUS_SAMPLES = 300


@dataclass(frozen=True)
class Agreement:
    """The worst difference of each kind.

    `relay_s` is the longest time for which any contact stands differently in the two, so a
    switching that one of them lacks counts too. `bus_fraction` is of full scale, at the
    `bus_moments` when all contacts and wipers stand alike. `pot_s` is in seconds of travel.
    """

    cell_fraction: float
    relay_s: float
    worst_relay: str
    switchings: int
    bus_fraction: float
    bus_moments: int
    lamps: int
    ngspice_lamps: int
    pot_s: float
    pots_turned: int

    @property
    def failures(self) -> list[str]:
        passed = {
            "cells": self.cell_fraction <= CELL_LIMIT,
            "relays": self.relay_s <= RELAY_LIMIT_S,
            "buses": self.bus_fraction <= BUS_LIMIT and self.bus_moments > 0,
            "lamps": self.lamps == self.ngspice_lamps,
            "pots": self.pot_s <= POT_LIMIT_S,
        }
        return [name for name, is_within in passed.items() if not is_within]

    def __str__(self) -> str:
        verdict = f"differ in: {', '.join(self.failures)}" if self.failures else "agree"
        return "\n  ".join(
            [
                f"The engine and ngspice {verdict}. The worst differences:",
                f"cell resistance  {self.cell_fraction:.3%} (limit {CELL_LIMIT:.0%})",
                f"relay time       {1e3 * self.relay_s:.3f} ms (limit {1e3 * RELAY_LIMIT_S:g} ms), "
                f"in {self.switchings:,} switchings, at {self.worst_relay}",
                f"bus voltage      {self.bus_fraction:.3%} of full scale (limit {BUS_LIMIT:.1%}), "
                f"at {self.bus_moments} moments",
                f"lamps            {'the same' if self.lamps == self.ngspice_lamps else 'differ'}",
                f"pot position     {1e3 * self.pot_s:.3f} ms of travel "
                f"(limit {1e3 * POT_LIMIT_S:g} ms); {self.pots_turned:,} turned",
            ]
        )


def compare(trial: Trial, waves: Waves) -> Agreement:
    given, times = trial.given, waves.times
    reading = int(np.searchsorted(times, reading_s(given) + EDGE_S / 100)) - 1
    lit = waves.volts(f"lamp{r}" for r in range(given.machine.pots.in_use))[reading] > 0.5
    relay_s, worst_relay = max(_relays(trial, waves, "s"), _relays(trial, waves, "a"))
    bus_errors = _buses(trial, waves)
    before, after = given.machine.pots, trial.solved[-1].pots
    pot_steps = np.abs(_positions(trial, waves, -1) - after.parts["position"]).max()
    return Agreement(
        cell_fraction=_cells(trial, waves),
        relay_s=relay_s,
        worst_relay=worst_relay,
        switchings=sum(at.s_units.edge_count + at.a_units.edge_count for at in trial.solved),
        bus_fraction=max(bus_errors, default=0.0) / given.machine.settings.r_units.rail_volts,
        bus_moments=len(bus_errors),
        lamps=trial.solved[0].r_units.lamps,
        ngspice_lamps=sum(1 << int(r) for r in np.flatnonzero(lit)),
        pot_s=float(pot_steps * before.gears["step_s"][0]),
        pots_turned=int((before.parts["position"] != after.parts["position"]).sum()),
    )


def _intervals(trial: Trial, times: Floats) -> list[tuple[Machine, NDArray[np.intp], Floats]]:
    """Each solved interval with its time points, by index and by time from its own start.

    Points just after a change of light are left out: there the netlist's edge is still rising.
    """
    given, read_s = trial.given, reading_s(trial.given)
    is_clear = times > LEAST_WAIT_S / 2
    is_clear &= (times <= given.dark_s - EDGE_S) | (times > given.dark_s + LEAST_WAIT_S / 2)
    is_key = times > read_s + EDGE_S / 100
    found = []
    for machine, start, own in zip(trial.solved, (0, read_s), (~is_key, is_key), strict=False):
        points = np.flatnonzero(is_clear & own)
        found.append((machine, points, times[points] - start))
    return found


def _cells(trial: Trial, waves: Waves) -> float:
    start = trial.given.machine
    volts = waves.volts(f"cell{n}" for n in range(start.settings.cell_count))
    ohms = start.s_units.trimmer_ohms * (start.settings.s_units.supply_volts / volts - 1)
    errors = [
        ohms[points] * at.cells.siemens(at.cells.carriers_during(at.interval, times)) - 1
        for at, points, times in _intervals(trial, waves.times)
    ]
    return float(np.abs(np.concatenate(errors)).max())


def _relays(trial: Trial, waves: Waves, kind: Literal["s", "a"]) -> tuple[float, str]:
    """The longest disagreement of any contact in one bank, and that contact's name."""
    banks: list[RelayBank] = [getattr(at, f"{kind}_units") for at in trial.solved]
    times, starts = waves.times, (0.0, reading_s(trial.given))
    edges = [bank.switchings() for bank in banks]
    edge_units = np.concatenate([some["unit"] for some in edges])
    edge_times = np.concatenate([e["time"] + at for e, at in zip(edges, starts, strict=False)])
    closed = waves.volts(f"{kind}{n}" for n in range(len(banks[0].parts))) > 0.5
    worst = 0.0, f"{kind}[0]"
    for n, was_on in enumerate(banks[0].parts["on_before"]):
        # Both start alike, so every switching of either begins or ends a disagreement.
        theirs = times[np.diff(closed[:, n], prepend=was_on)]
        both = np.sort(np.concatenate([theirs, edge_times[edge_units == n]]))
        spans = np.diff(both, append=times[-1])[::2]
        worst = max(worst, (float(spans.max(initial=0)), f"{kind}[{n}]"))
    return worst


def _buses(trial: Trial, waves: Waves) -> list[float]:
    """Differences in volts. A bus jumps at each contact and turn of wire, timed elsewhere."""
    start, errors = trial.given.machine, []
    units, pitch = range(start.pots.in_use), float(start.pots.gears["pitch"][0])
    theirs = waves.volts(f"r{r}" for r in units)
    contacts = waves.volts(f"a{n}" for n in range(len(start.a_units.parts))) > 0.5
    for at, points, times in _intervals(trial, waves.times):
        sources, edges = at.a_units, at.a_units.switchings()
        for pick in np.unique(np.linspace(0, len(points) - 1, BUS_SAMPLES).astype(int)):
            point, time = int(points[pick]), float(times[pick])
            past = edges[edges["time"] <= time]
            closed = sources.parts["on_before"] + np.bincount(
                past["unit"], past["change"], len(sources.parts)
            )
            pots, feeds = at.pots.parts, at.pots.feeds
            if at.interval.key_held:
                pots, feeds = at.pots.during(time)
            both = np.stack([pots["position"], _positions(trial, waves, point)])
            pairs = both[:, both[0] != both[1]].T.tolist() if pitch else []
            if (closed != contacts[point]).any() or any(
                nearest_turn(one, pitch) != nearest_turn(other, pitch) for one, other in pairs
            ):
                continue
            signals = closed
            if sources.is_graded:
                signals = sources.signals(at.cells.carriers_during(at.interval, times[[pick]]))[0]
            current, load = feeds[CURRENT] @ signals, feeds[LOAD] @ closed
            ours = np.array([at.r_units.amplified(r, current[r], load[r]) for r in units])
            if pick == len(points) - 1:
                ours = at.r_units.volts[: len(units)]
            errors.append(float(np.abs(ours - theirs[point]).max()))
    return errors


def _positions(trial: Trial, waves: Waves, point: int) -> Floats:
    """Where ngspice has the pots at one time point: R-units x sources."""
    positions = trial.given.machine.pots.parts["position"].copy()
    turns = motorised(trial.given)
    columns = [waves.columns[f"v(shaft{a}_{r})"] for r, a in np.argwhere(turns).tolist()]
    positions[turns] = waves.table[point, columns]
    return positions
