"""An oscilloscope on a machine."""

import math
from collections import deque
from collections.abc import Iterable, Mapping

import numpy as np

from mark1.machine import Machine
from mark1.arrays import Floats, Records, State
from mark1.clock import TICKS_PER_S
from mark1.probes.recording import Recording
from mark1.probes.sampling import Parts, Sampler
from mark1.signals import part_counts, select
from mark1.probes.solved import Curves
from mark1.probes.thinning import POINT, TOLERANCES, thin_curves, thin_steps


class Recorder:
    """Records the named signals of a machine in memory, from now until `detach()`.

        scope = Recorder(machine, ["cell[9,9].ohms", "r[0].*"], keep_s=10)
        ...                                   # work the machine
        for trace in scope.read().values():   # or scope.read()["r[0].volts"]
            trace.name, trace.unit, trace.times, trace.values, trace.holds

    It sees what the machine has solved: to see up to this moment, call `machine.catch_up()` first.
    With `keep_s` only that much of the latest machine time is kept. It never changes the machine.
    It stays on this one: after `machine.restore()` or on a `copy()`, attach a new recorder.
    A wrong name raises `InputError`.
    """

    def __init__(
        self, machine: Machine, names: str | Iterable[str], keep_s: float = math.inf
    ) -> None:
        self.machine, self.keep_s = machine, keep_s
        self.signals = select(names, machine.settings)
        self._groups = self._by_kind()
        self._latest = np.zeros(len(self.signals), POINT)
        self._latest["signal"], self._latest["value"] = np.arange(len(self.signals)), np.nan
        self.needles = np.zeros((len(machine.r_units.parts), 2))
        self.needles[:, 0] = machine.r_units.volts
        # Each interval's end and its points; then the last point of each signal that was dropped.
        self._blocks: deque[tuple[float, Records]] = deque()
        self._dropped = self._latest.copy()
        self.start_s = self.end_s = machine.time_s
        self.point_count = 0
        machine.observers.append(self._observe)

    def detach(self) -> None:
        if self._observe in self.machine.observers:
            self.machine.observers.remove(self._observe)

    def read(self) -> Recording:
        """All that is kept. Traces are empty until the machine has solved an interval."""
        known = self._dropped[~np.isnan(self._dropped["value"])]
        known["time"] = self.start_s
        blocks = [known, *(points for _, points in self._blocks), self.closing_points()]
        counts, table = by_signal(_joined(blocks), len(self.signals))
        start_s = max(self.start_s, self.end_s - self.keep_s)
        offsets = np.append(0, np.cumsum(counts))
        return Recording(self.signals, lambda: table, offsets, start_s, self.end_s)

    def take_points(self) -> Records:
        """Hand over the points so far, to be kept elsewhere."""
        points = _joined([points for _, points in self._blocks])
        self._blocks.clear()
        self.point_count = 0
        return points

    def closing_points(self) -> Records:
        """Points that carry every trace on to `end_s`."""
        points: Records = self._latest[
            (self._latest["time"] < self.end_s) & ~np.isnan(self._latest["value"])
        ]
        points["time"] = self.end_s
        return points

    def state(self) -> State:
        """What another recorder needs to go on exactly as this one would."""
        return {"latest": self._latest.copy(), "needles": self.needles.copy()}

    def restore(self, state: Mapping[str, Records]) -> None:
        self._latest[:], self.needles[:] = state["latest"], state["needles"]

    def _by_kind(self) -> dict[str, tuple[Parts, Parts]]:
        """For each kind, the numbers of its signals and of their parts."""
        numbers: dict[str, list[int]] = {}
        for number, signal in enumerate(self.signals):
            numbers.setdefault(signal.kind, []).append(number)
        groups, counts = {}, part_counts(self.machine.settings)
        for kind, own in numbers.items():
            places = np.array([self.signals[number].place or (0,) for number in own])
            shape = counts[kind.partition(".")[0]] or (1,)
            groups[kind] = np.array(own), np.asarray(np.ravel_multi_index(tuple(places.T), shape))
        return groups

    def _observe(self, machine: Machine) -> None:
        sampler, start_s = (
            Sampler(machine, self.needles),
            machine.interval.start_tick / TICKS_PER_S,
        )
        self.start_s, self.end_s = min(self.start_s, start_s), machine.time_s
        points = _joined([self._points(sampler, kind, start_s) for kind in self._groups])
        if len(points):
            self._blocks.append((self.end_s, points))
            self.point_count += len(points)
        while self._blocks and self._blocks[0][0] < self.end_s - self.keep_s:
            self.start_s, old = self._blocks.popleft()
            self._dropped[old["signal"]] = old
            self.point_count -= len(old)

    def _points(self, sampler: Sampler, kind: str, start_s: float) -> Records:
        signals, parts = self._groups[kind]
        course, compiled = sampler.sample(kind, parts), self.machine.laws.compiled
        times = self._on_the_clock(course.times)
        if isinstance(course, Curves):
            values = np.ascontiguousarray(course.values.T)
            points = np.empty(2 * values.size + 2 * len(parts), POINT)
            arguments = (times, values, *TOLERANCES[kind], self._latest, points)
            return points[: compiled(thin_curves)(signals, *arguments)]
        first, values = course.first.astype(float), course.values.astype(float)
        points = np.empty(len(parts) + len(times) + 1, POINT)
        changes = (times, np.ascontiguousarray(course.which), values)
        return points[
            : compiled(thin_steps)(signals, start_s, first, *changes, self._latest, points)
        ]

    def _on_the_clock(self, times: Floats) -> Floats:
        """Machine times. Going by ticks makes the end of one interval the start of the next."""
        interval = self.machine.interval
        ticks = np.round(times * TICKS_PER_S, 4)
        return np.minimum((interval.start_tick + ticks) / TICKS_PER_S, self.end_s)


def by_signal(points: Records, signal_count: int) -> tuple[Parts, Floats]:
    """Each signal's count of points, and all their times and values, signal after signal."""
    order = np.argsort(points["signal"], kind="stable")
    table = np.array([points["time"][order], points["value"][order]])
    return np.bincount(points["signal"], minlength=signal_count), table


def _joined(blocks: list[Records]) -> Records:
    """`np.concatenate`, which is several times slower on records than on bytes."""
    return np.frombuffer(bytearray().join(block.data for block in blocks), POINT)
