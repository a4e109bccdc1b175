"""The banks as SimPy processes, and the events by which other processes hear them.

A bank's process sleeps until someone could notice: until its next switching that has a listener,
or until an input changes, which makes it plan again. With no listener it has nothing to wake for.
"""

import heapq
import itertools
import math
import numbers
import weakref
from collections.abc import Callable, Generator, Hashable, Sequence
from typing import TYPE_CHECKING, Any

import simpy

from mark1.errors import InputError, brief
from mark1.machine.circuit import bank_name
from mark1.machine.watching import Levels, Watch, watch_on
from mark1.signals import STATES, locate, name_of

if TYPE_CHECKING:
    from mark1.machine.machine import Machine


class Listener:
    """One process's interest in one name. It lasts while the process asks again without delay.

    So if several parts move at one tick, a loop on `when` hears of each in turn.
    """

    def __init__(self, machine: "Machine", names: Sequence[str], levels: Levels | None) -> None:
        self.machine, self.heard_at, self.watches = machine, -1, list[Watch]()
        for name in names:
            kinds, parts, _ = locate(name, machine.settings)
            if levels and all(kind in STATES for kind in kinds):
                _check_crossable(name, *levels)
            self.watches += [watch_on(machine, kind, parts, levels) for kind in kinds]
        self._event: Callable[[], simpy.Event | None] = lambda: None
        self._held: simpy.Event | None = None

    def ask(self, now: int) -> simpy.Event:
        """The event for the next part to move. One that has yet to be delivered still stands."""
        event, env = self._event(), self.machine.env
        # `env.run(until=event)` delivers an event, and yet leaves it unprocessed.
        if event is None or (event.processed if env.active_process else event.triggered):
            event = env.event()
        self._event, self._held = weakref.ref(event), event
        self.tell(now)
        return event

    def is_alive(self, now: int) -> bool:
        """An event that nothing waits on is let go, and so dies once the user drops it too."""
        self._held = self._event()
        if self._held and not self._held.callbacks:
            self._held = None
        event = self._event()
        return self.heard_at == now or (event is not None and not event.triggered)

    def tell(self, now: int) -> None:
        """Trigger the event, if a part has moved."""
        event = self._event()
        for watch in self.watches:
            if event and not event.triggered and (part := watch.take(now)) is not None:
                self.machine.count_instant((self, watch.kind, part))
                event.succeed(name_of(watch.kind, part, self.machine.settings))
                self.heard_at = now


class BankProcess:
    """`watches` are those on this bank's signals, each with its listener."""

    def __init__(self, env: simpy.Environment) -> None:
        self.env, self.watches = env, dict[Watch, Listener]()
        self._process: simpy.Process | None = None
        self._unplanned: list[Watch] = []
        self._is_stale = False

    def add(self, watch: Watch, listener: Listener) -> None:
        self._wake()
        self.watches[watch] = listener
        self._unplanned.append(watch)

    def plan_again(self) -> None:
        if self.watches and not self._is_stale:
            self._wake()
            self._is_stale = True

    def _wake(self) -> None:
        if self._process is None:
            self._process = self.env.process(self._run())
        elif not (self._is_stale or self._unplanned):
            self._process.interrupt()

    def _run(self) -> Generator[simpy.Event, Any, None]:
        env, order = self.env, itertools.count()
        # When each watch next needs the bank. It has one entry, so `order` only breaks ties.
        agenda: list[tuple[float, int, Watch]] = []
        alarm, alarm_at = env.event(), math.inf
        while self.watches:
            now: int = env.now  # type: ignore[assignment]
            due = dict.fromkeys(self.watches if self._is_stale else self._unplanned, True)
            if self._is_stale:
                agenda.clear()
            self._is_stale, self._unplanned = False, []
            while agenda and agenda[0][0] <= now:
                due.setdefault(heapq.heappop(agenda)[-1], False)
            for watch, is_stale in due.items():
                listener = self.watches[watch]
                if not listener.is_alive(now):
                    del self.watches[watch]
                    continue
                if is_stale or watch.planned_to <= now:
                    watch.plan(now)
                listener.tell(now)
                heapq.heappush(agenda, (watch.next_tick(now), next(order), watch))
            # An alarm that is set early enough is kept, since SimPy cannot take one back.
            wanted = agenda[0][0] if agenda and self.watches else math.inf
            if alarm_at <= now or wanted < alarm_at:
                is_set = wanted < math.inf
                alarm, alarm_at = env.timeout(int(wanted) - now) if is_set else env.event(), wanted
            try:
                if self.watches:
                    yield alarm
            except simpy.Interrupt:
                continue
        self._process = None


class Listening:
    """All the listeners of one machine, and the processes of the banks that they listen to."""

    def __init__(self, machine: "Machine") -> None:
        self.machine = machine
        self.banks: dict[str, BankProcess] = {}
        self._listeners: dict[Hashable, Listener] = {}
        self._tidy_at = 64

    def when(
        self, name: str | Sequence[str], above: float | None, below: float | None
    ) -> simpy.Event:
        machine, env = self.machine, self.machine.env
        now, levels = machine.now, _levels(above, below)
        key = env.active_process, str(name), levels
        listener = self._listeners.get(key)
        if listener is None or not listener.is_alive(now):
            if len(self._listeners) > self._tidy_at:
                self._listeners = {k: v for k, v in self._listeners.items() if v.is_alive(now)}
                self._tidy_at = 64 + 2 * len(self._listeners)
            names: Any = name if isinstance(name, list | tuple) and name else [name]
            listener = self._listeners[key] = Listener(machine, names, levels)
            for watch in listener.watches:
                self.banks.setdefault(bank_name(watch.kind), BankProcess(env)).add(watch, listener)
        return listener.ask(now)

    def plan_again(self) -> None:
        for bank in self.banks.values():
            bank.plan_again()


def _check_crossable(name: str, below: float, above: float) -> None:
    if not (0 < below <= 1 or 0 <= above < 1):
        raise InputError(
            f"when: {name} is 0 or 1, and so never passes that level. "
            "Wait for above=0.5 or below=0.5."
        )


def _levels(above: float | None, below: float | None) -> Levels | None:
    if above is None and below is None:
        return None
    for name, level in (("above", above), ("below", below)):
        if level is not None and not (isinstance(level, numbers.Real) and math.isfinite(level)):
            raise InputError(f"when: {name} = {brief(level)}: it should be a finite number.")
    levels = -math.inf if below is None else below, math.inf if above is None else above
    if levels[0] > levels[1]:
        raise InputError(
            f"when: below = {below} is over above = {above}. With both, the event is for leaving "
            "the band between them."
        )
    return levels
