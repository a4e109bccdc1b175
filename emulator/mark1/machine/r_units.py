"""R-units: a summing bus, an amplifier, a threshold stage and a lamp for each.

The key holds the lamps as they were read; that is how the reinforcement circuit knows them.
"""

from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np

from mark1.arrays import Floats, Indices, Planes, State, Table
from mark1.machine import rows as at
from mark1.machine.a_units import AUnits
from mark1.machine.bank import Bank, Frame
from mark1.machine.course import Curves, Steps, jumps
from mark1.machine.rows import CHANGE, CURRENT, FEEDS, KNOBS, LOAD, ON, TIME, UNIT, VOLTS, A, Moment
from mark1.parts import Bus
from mark1.parts.compiling import for_arrays, in_any_order, in_loops
from mark1.parts.threshold import high_history

if TYPE_CHECKING:
    from mark1.machine.solution import Solution

# Halvings that take a smooth bus's crossing from between two samples to well within a tick.
HALVINGS = 30


class RUnits(Bank):
    """Those beyond `in_use` are switched off. Lamps are kept as bits, with R-unit 0 lowest."""

    def __init__(self, frame: Frame, a_units: AUnits) -> None:
        super().__init__(frame)
        settings, knobs, stage = frame.settings, frame.knobs, frame.settings.r_units
        self.a_units, self.count, self.in_use = a_units, stage.count, frame.build.in_use
        self.bus = self.device(stage)
        self._law = for_arrays(self.bus, "volts")
        frame.parts[at.OFFSET, : self.count] = frame.build.tolerances.amplifier_offset_volts
        knobs[at.STEP_VOLTS] = settings.step_volts
        knobs[at.SAG] = stage.load_ohms / stage.summing_ohms * ("bus_loading" in settings.effects)
        knobs[at.RAIL] = stage.rail_volts if "amplifier_rails" in settings.effects else np.inf
        controls = settings.controls
        self._threshold = controls.threshold_steps * settings.step_volts + controls.threshold_volts
        knobs[at.LAMP_ON] = self._on_volts = self._threshold + stage.hysteresis_volts / 2
        knobs[at.LAMP_OFF] = self._off_volts = self._threshold - stage.hysteresis_volts / 2

    def loaded(self) -> int:
        """The lamps as they were saved."""
        return sum(1 << r for r in range(self.in_use) if self.frame.saved["r_units.on"][r])

    def save(self, moment: Moment) -> State:
        return {"r_units.on": moment[2] >> np.arange(self.count) & 1 > 0}

    def lamps_after(self, solution: "Solution") -> int:
        """A bus that ends inside its band leaves the lamp as its last excursion left it."""
        lamps = 0
        for r, volts in enumerate(solution.end_rows[VOLTS, : self.in_use].tolist()):
            is_in_band = self._off_volts < volts <= self._on_volts
            lamps |= (self._ends_lit(solution, r) if is_in_band else volts > self._on_volts) << r
        return lamps

    def volts_for(
        self, pots: Planes, levels: Floats, closed: Floats, r: Any = slice(None)
    ) -> Floats:
        """The buses `r` for any signals from the sources, which run along the last axis."""
        current = (pots[..., CURRENT, r, :] @ levels[..., None])[..., 0]
        return self._amplified(current, (pots[..., LOAD, r, :] @ closed[..., None])[..., 0], r)

    def volts(self, solution: "Solution") -> Floats:
        if solution.stretch.key is None:
            return self.padded(solution.end_rows[VOLTS, : self.in_use])
        sources = self.a_units.level(solution), self.a_units.on(solution)
        return self.padded(self.volts_for(solution.end_pots, *sources))

    def volts_course(self, solution: "Solution", parts: Indices) -> Curves:
        return Curves(solution.buses.times, self.padded(solution.buses.values)[:, parts])

    def threshold(self, solution: "Solution") -> Floats:
        return np.full(self.count, self._threshold)

    def held_off(self, solution: "Solution") -> Floats:
        response = solution.stretch.held_on
        return self.padded((np.arange(self.in_use) != response) * float(response is not None))

    def on(self, solution: "Solution") -> Floats:
        return 1.0 * self.save(solution.end)["r_units.on"]

    def on_course(self, solution: "Solution", parts: Indices) -> Steps:
        first = 1.0 * self.save(solution.start)["r_units.on"][parts]
        changes = [
            (time_s, column, is_lit)
            for column, r in enumerate(parts.tolist())
            if r < self.in_use and solution.stretch.key is None
            for time_s, is_lit in self._switchings(solution, r)
        ]
        times, which, values = np.reshape(sorted(changes, key=itemgetter(0)), (-1, 3)).T
        return Steps(first, times, which.astype(np.intp), values)

    def buses(self, solution: "Solution") -> Curves:
        """The course of every bus in use."""
        if solution.stretch.key is None and (self.a_units.is_graded or not solution.coasts):
            return self._key_up(solution, slice(None))
        sampled = solution.circuit.pots.sampled
        if self.a_units.is_graded:
            grid, pots = sampled(solution, lambda pots: pots[FEEDS].copy())
            return Curves(grid, self._exactly(solution, grid, pots, slice(None)))
        # Wipers are sampled, and each joins or leaves its bus at its relay's own time.
        grid, totals = sampled(solution, lambda pots: self._totals(solution, pots[FEEDS]))
        edges = solution.switchings[A + ON]
        instants = np.unique(edges[:, TIME])
        times = np.sort(np.concatenate([instants, np.union1d(instants, [*grid, solution.span_s])]))
        before, after = (np.searchsorted(edges[:, TIME], times, side) for side in ("left", "right"))
        passed = np.where(np.diff(times, append=np.inf) > 0, after, before)
        place = np.interp(times, grid, np.arange(len(grid)))
        lower, upper = np.floor(place).astype(int), np.ceil(place).astype(int)
        low, high = totals[lower, :, :, passed], totals[upper, :, :, passed]
        current, load = np.moveaxis(low + (place - lower)[:, None, None] * (high - low), 1, 0)
        return Curves(times, self._amplified(current, load, slice(None)))

    def padded(self, in_use: Floats) -> Floats:
        """With a 0 for each R-unit that is switched off."""
        values = np.zeros((*in_use.shape[:-1], self.count))
        values[..., : self.in_use] = in_use
        return values

    def _ends_lit(self, solution: "Solution", r: int) -> bool:
        own, was_lit = slice(r, r + 1), solution.start_lamps >> r & 1 > 0

        def ends_lit(bus: Curves) -> bool:
            return bool(
                high_history(was_lit, bus.values[:, 0], self._off_volts, self._on_volts)[-1]
            )

        times, volts = bus = self._with(solution.end_pots, solution, own)
        if not solution.coasts:
            return ends_lit(bus)
        # Coasting pots are costly to follow. As a rule they stop before the last excursion, or
        # the lamp ends the same with each pot anywhere on its way.
        outside = times[(volts[:, 0] > self._on_volts) | (volts[:, 0] <= self._off_volts)]
        if len(outside) and not solution.circuit.pots.after(solution, outside[-1])[1]:
            return ends_lit(bus)
        ends = solution.circuit.pots.after(solution, 0.0)[0], solution.end_pots
        least, most = (
            ends_lit(self._with(pick(*ends), solution, own)) for pick in (np.minimum, np.maximum)
        )
        return least if least == most else ends_lit(self._key_up(solution, own))

    def _key_up(self, solution: "Solution", r: slice) -> Curves:
        """The buses while any pots coast, solved at each sample and switching, and then at rest."""
        if not solution.coasts:
            return self._with(solution.end_pots, solution, r)
        edges, pots = solution.switchings[A + ON], solution.circuit.pots
        times = np.union1d(pots.sample_times(solution), edges[:, TIME])
        closed, passed, points = self.a_units.row(solution.start, ON).copy(), 0, []
        for time_s, (own, moves) in zip(times.tolist(), pots.during(solution, times), strict=True):
            before, passed = passed, int(np.searchsorted(edges[:, TIME], time_s, "right"))
            # A switching gives a point on each side, unless it comes at the very start.
            if passed > before and time_s > 0 and not self.a_units.is_graded:
                points.append((time_s, *own[FEEDS, r] @ closed))
            np.add.at(
                closed, edges[before:passed, UNIT].astype(np.intp), edges[before:passed, CHANGE]
            )
            levels = closed
            if self.a_units.is_graded:
                levels = self.a_units.levels_at(solution, np.array([time_s]))[0]
            points.append((time_s, own[CURRENT, r] @ levels, own[LOAD, r] @ closed))
            if not moves:
                break
        times, current, load = (np.array(column) for column in zip(*points, strict=True))
        later, volts = self._with(solution.end_pots, solution, r, times[-1])
        return Curves(
            np.append(times, later), np.vstack([self._amplified(current, load, r), volts])
        )

    def _with(self, pots: Planes, solution: "Solution", r: slice, first_s: float = 0.0) -> Curves:
        """The buses from `first_s` on, with the key up and these `pots` standing still."""
        if self.a_units.is_graded:
            times = solution.light_times[solution.light_times >= first_s]
            return Curves(times, self._exactly(solution, times, pots, r))
        times = np.append(0.0, solution.switchings[A + ON][:, TIME]).clip(first_s)
        last_of_instant = np.append(times[1:] > times[:-1], True)
        current, load = self._totals(solution, pots[FEEDS, r])[..., last_of_instant]
        return jumps(times[last_of_instant], self._amplified(current.T, load.T, r), solution.span_s)

    def _totals(self, solution: "Solution", feeds: Floats) -> Floats:
        """`feeds` summed over the closed relays: at the start, and after each switching."""
        edges = solution.switchings[A + ON]
        first = feeds @ self.a_units.row(solution.start, ON)
        steps = feeds.take(edges[:, UNIT].astype(np.intp), axis=-1) * edges[:, CHANGE]
        return np.concatenate([first[..., None], steps], axis=-1).cumsum(axis=-1)

    def _exactly(self, solution: "Solution", times: Floats, pots: Planes, r: slice) -> Floats:
        """The buses at `times`, with these `pots`."""
        if self.a_units.is_graded:
            levels = self.a_units.levels_at(solution, times)
            return self.volts_for(pots, levels, self.a_units.on(solution), r)
        passed = np.searchsorted(solution.switchings[A + ON][:, TIME], times, "right")
        current, load = self._totals(solution, pots[FEEDS, r])[..., passed]
        return self._amplified(current.T, load.T, r)

    def _amplified(self, current: Floats, load: Floats, r: Any) -> Floats:
        knobs, offsets = self.frame.knobs, self.frame.parts[at.OFFSET, : self.in_use][r]
        amplifier: Any = knobs[at.STEP_VOLTS], knobs[at.SAG], offsets, knobs[at.RAIL]
        return np.asarray(self._law(current, load, *amplifier))

    def _switchings(self, solution: "Solution", r: int) -> list[tuple[float, bool]]:
        """When a lamp changes while the key is up, and to what."""
        times, volts = self._key_up(solution, slice(r, r + 1))
        was_lit = solution.start_lamps >> r & 1 > 0
        lit = high_history(was_lit, volts[:, 0], self._off_volts, self._on_volts)
        # A bus may graze a threshold between samples, or end on it; the lamp that was read stands.
        last_level = np.logical_and.accumulate(volts[::-1, 0] == volts[-1, 0])[::-1]
        lit[last_level] = solution.end_lamps >> r & 1
        after = np.flatnonzero(lit != np.append(was_lit, lit[:-1]))
        early, late, lit = times[np.maximum(after - 1, 0)], times[after], lit[after]
        for _ in range(HALVINGS if (early < late).any() else 0):
            middle = (early + late) / 2
            each = solution.circuit.pots.during(solution, middle)
            found = [
                self._exactly(solution, middle[n : n + 1], pots, slice(r, r + 1)).item()
                for n, (pots, _) in enumerate(each)
            ]
            is_past = (found > np.where(lit, self._on_volts, self._off_volts)) == lit
            early, late = np.where(is_past, early, middle), np.where(is_past, middle, late)
        return list(zip(late.tolist(), lit.tolist(), strict=True))


@in_any_order
def gather(pots: Planes, end: Table, r: int, signal: int) -> tuple[float, float]:
    current = load = 0.0
    for a in range(pots.shape[2]):
        current += pots[CURRENT, r, a] * end[signal, a]
        load += pots[LOAD, r, a] * end[A + ON, a]
    return current, load


@in_loops
def sum_buses(bus: Bus, parts: Table, pots: Planes, end: Table) -> int:
    """Fill in VOLTS. Return the lamps that they light, or -1 if a bus ends inside its band."""
    step, sag, rail = parts[KNOBS, at.STEP_VOLTS], parts[KNOBS, at.SAG], parts[KNOBS, at.RAIL]
    lamps = 0
    for r in range(pots.shape[1]):
        current, load = gather(pots, end, r, at.SIGNAL if parts[KNOBS, at.GRADED] else A + ON)
        end[VOLTS, r] = volts = bus.volts(current, load, step, sag, parts[at.OFFSET, r], rail)
        if volts > parts[KNOBS, at.LAMP_ON]:
            lamps |= 1 << r
        elif volts > parts[KNOBS, at.LAMP_OFF]:
            lamps = -1
    return lamps
