"""Each kind of signal through one solved interval, in the order of a card's way.

`parts` are flat numbers: a cell's is its S-unit's, and a pot's is source * R-units + R-unit.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mark1.devices.cds_cell import cell_siemens
from mark1.devices.threshold import divider_fraction
from mark1.machine import Machine
from mark1.machine.a_loops import SUM_BEFORE
from mark1.arrays import Floats
from mark1.machine.pots import Pots
from mark1.machine.relays import RelayBank
from mark1.probes.bus import bus_curves, lamp_switchings, meter_curves
from mark1.signals import PHASES
from mark1.probes.solved import Curves, Solved, Steps

Parts = NDArray[np.intp]
SWAP, WAIT, REINFORCE = range(len(PHASES))
# Pots are also sampled as their own relays switch, unless there are more switchings than this.
MOST_POT_EDGES = 24


class Sampler(Solved):
    """`needles` holds the reading and the speed of each R-unit's meter."""

    def __init__(self, machine: Machine, needles: Floats) -> None:
        super().__init__(machine)
        self.needles = needles

    def sample(self, kind: str, parts: Parts) -> Curves | Steps:
        method: Callable[[Parts], Curves | Steps] = getattr(self, kind.replace(".", "_"))
        return method(parts)

    def operator_phase(self, parts: Parts) -> Steps:
        if self.interval.key_held:
            return Steps(np.array([REINFORCE]))
        return self._dark_then_lit(SWAP, np.array([WAIT]))

    def cell_lux(self, parts: Parts) -> Steps:
        return self._dark_then_lit(0, self.machine.camera.lux[parts])

    def cell_ohms(self, parts: Parts) -> Curves:
        times, siemens = self._siemens(parts)
        return Curves(times, 1 / siemens)

    def s_volts(self, parts: Parts) -> Curves:
        times, siemens = self._siemens(parts)
        share = divider_fraction(siemens, self.machine.s_units.trimmer_ohms[parts])
        return Curves(times, self.machine.settings.s_units.supply_volts * share)

    def s_level(self, parts: Parts) -> Curves:
        times, carriers = self.carriers(slice(None))
        return Curves(times, self.machine.s_units.graded(carriers)[:, parts])

    def s_on(self, parts: Parts) -> Steps:
        return _contacts(self.machine.s_units, parts)

    def a_volts(self, parts: Parts) -> Steps:
        a_units, s_units = self.machine.a_units, self.machine.s_units
        column = _columns(parts, len(a_units.parts))
        cords = a_units.cords[column[a_units.cords["unit"]] >= 0]
        volts = np.zeros((len(s_units.parts), len(parts)))
        volts[cords["cell"], column[cords["unit"]]] = cords["volts"]
        edges = s_units.switchings()
        edges = edges[np.isin(edges["unit"], cords["cell"])]
        first, noise = a_units.levels[SUM_BEFORE, parts], a_units.held_noise()[parts]
        sums = np.vstack([first, volts[edges["unit"]] * edges["change"][:, None]]).cumsum(axis=0)
        # Cords that change at one instant make one step.
        last_of_instant = np.diff(edges["time"], append=np.inf) > 0
        sums = sums[np.append(True, last_of_instant)]
        rows, which = np.nonzero(np.diff(sums, axis=0))
        times = edges["time"][last_of_instant][rows]
        return Steps(first + noise, times, which, sums[rows + 1, which] + noise[which])

    def a_on(self, parts: Parts) -> Steps:
        return _contacts(self.machine.a_units, parts)

    def r_volts(self, parts: Parts) -> Curves:
        return Curves(self._bus.times, self._bus.values[:, parts])

    def r_meter(self, parts: Parts) -> Curves:
        needles = self.needles[parts]
        curves = meter_curves(self, self.r_volts(parts), needles)
        self.needles[parts] = needles
        return curves

    def r_on(self, parts: Parts) -> Steps:
        r_units = self.machine.r_units
        first = r_units.parts["on_before"][parts] & (parts < r_units.in_use)
        if self.interval.key_held:
            return Steps(first)
        times, values = zip(*(lamp_switchings(self, self._bus, r) for r in parts), strict=True)
        which = np.repeat(np.arange(len(parts)), [len(own) for own in times])
        return Steps(first, np.concatenate(times), which, np.concatenate(values))

    def pot_motor(self, parts: Parts) -> Steps:
        if not self.interval.key_held:
            return Steps(np.zeros(len(parts)))
        pots, a_units = self.machine.pots, self.machine.a_units
        drives, edges = motor_drives(pots), a_units.switchings()
        sources, r = np.divmod(parts, len(pots.parts))
        first = drives[1 * a_units.parts["on_before"][sources], r, sources]
        columns = _columns(parts, pots.parts.size).reshape(-1, len(pots.parts))[edges["unit"]]
        rows, r = np.nonzero((columns >= 0) & (drives[0] != drives[1]).T[edges["unit"]])
        edges = edges[rows]
        values = drives[1 * (edges["change"] > 0), r, edges["unit"]]
        return Steps(first, edges["time"], columns[rows, r], values)

    def pot_position(self, parts: Parts) -> Curves:
        pots = self.machine.pots
        sources, r = np.divmod(parts, len(pots.parts))
        at_end = pots.parts["position"][r, sources]
        if not self.interval.key_held or not (pots.driven >> r & 1).any():
            return Curves(np.array([0, self.interval.span_s]), np.array([at_end, at_end]))
        in_use = r < pots.in_use
        positions = np.where(in_use, self.key_positions[:, r * in_use, sources], at_end)
        edges = self.machine.a_units.switchings()
        own = edges["time"][np.isin(edges["unit"], sources)]
        if len(own) > MOST_POT_EDGES:
            return Curves(self.key_times, positions)
        own = np.append(own, own + pots.gears["dead_time"][0])
        own = own[own < self.interval.span_s]
        more = [pots.during(time_s)[0]["position"][r, sources] for time_s in own]
        times, rows = np.unique(np.append(self.key_times, own), return_index=True)
        return Curves(times, np.vstack([positions, *more])[rows])

    @cached_property
    def _bus(self) -> Curves:
        return bus_curves(self)

    def _siemens(self, parts: Parts) -> Curves:
        cells, (times, carriers) = self.machine.cells, self.carriers(parts)
        own = cells.lit_siemens[parts], cells.dark_siemens, cells.gamma[parts]
        return Curves(times, self.machine.laws(cell_siemens)(carriers, *own))

    def _dark_then_lit(self, dark: float, lit: NDArray[np.number]) -> Steps:
        interval, count = self.interval, len(lit)
        if not interval.lit:
            return Steps(np.full(count, dark))
        if not interval.dark_s:
            return Steps(lit)
        which = np.flatnonzero(lit != dark)
        return Steps(np.full(count, dark), np.full(len(which), interval.dark_s), which, lit[which])


def motor_drives(pots: Pots) -> Floats:
    """While the key is held, each motor's drive with its relay open, and with it closed."""
    powered = pots.parts["fitted"] & (pots.driven >> np.arange(len(pots.parts)) & 1 > 0)[:, None]
    return np.where(powered, [pots.parts["drive_open"], pots.parts["drive_closed"]], 0.0) + 0.0


def _columns(parts: Parts, count: int) -> Parts:
    """For each of `count` parts, its place in `parts`, or -1."""
    columns = np.full(count, -1)
    columns[parts] = np.arange(len(parts))
    return columns


def _contacts(bank: RelayBank, parts: Parts) -> Steps:
    edges = bank.edges[: bank.edge_count]
    which = _columns(parts, len(bank.parts))[edges["unit"]]
    own = which >= 0
    first = bank.parts["on_before"][parts]
    return Steps(first, edges["time"][own], which[own], edges["change"][own] > 0)
