"""The machine on SimPy's clock: the controls that work it, and the signals that show it."""

import copy
import functools
import math
from collections.abc import Callable, Generator, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np
import simpy
from numpy.typing import NDArray

from mark1.arrays import Floats, Picture, State, frozen
from mark1.clock import TICKS_PER_S, ticks
from mark1.errors import InputError, brief, whole_number
from mark1.machine.bank import Build
from mark1.machine.circuit import Circuit, new_state
from mark1.machine.listening import Listening
from mark1.machine.past import Past
from mark1.machine.race import RaceCircuit, RaceStretch
from mark1.machine.rows import CARRIED, VOLTS
from mark1.machine.solution import Solution
from mark1.machine.stretch import Card, Stretch
from mark1.machine.tolerances import NOISE_STARTS, Tolerances
from mark1.machine.views import CameraView, PotsView, RUnitsView
from mark1.parts import Variable
from mark1.settings import Settings, check_live

Process = Generator[simpy.Event, Any, None]
P = TypeVar("P", bound=Callable[..., Process])
MOST_AT_AN_INSTANT = 1000


if TYPE_CHECKING:

    class Clock(simpy.Environment):
        """SimPy's own environment, whose time we keep whole."""

        now: int

else:
    Clock = simpy.Environment


def part_of_circuit(process: P) -> P:
    """A process that belongs to the machine, so that it also runs while cards are tested.

    Each test starts it afresh, on a copy of the machine as it then stands.
    """

    @functools.wraps(process)
    def marked(*arguments: Any, **keywords: Any) -> Process:
        return process(*arguments, **keywords)

    vars(marked)["part_of_circuit"] = True
    return cast(P, marked)


class Machine:
    """`seed` draws the parts' tolerances. `in_use` is the number of R-units that are switched on.

    It starts at tick `now` in `state`, or else new. Each of `observers` is handed the `Solution` of
    every stretch as an input ends it. While `is_key_locked`, as in a test, a press does nothing.
    """

    env: Clock
    is_key_locked = False
    observers: list[Callable[[Solution], None]]
    _listening: Listening | None
    _instant: int
    _wakings: dict[Hashable, int]

    def __init__(
        self,
        settings: Settings,
        plugboard: NDArray[np.int8],
        seed: int,
        in_use: int,
        state: Mapping[str, NDArray[Any]] | None = None,
        now: int = 0,
    ) -> None:
        self.settings, self.plugboard, self.in_use = settings, plugboard, in_use
        self._shape = settings.shape
        self._build = Build(settings, plugboard, seed, in_use)
        saved = new_state(self._build, settings)
        if state:
            saved = {name: state.get(name, array) for name, array in saved.items()}
            _move_single_pots(saved, self._build, settings)
        kinds = (RaceCircuit, RaceStretch) if settings.has_race else (Circuit, Stretch)
        circuit = kinds[0](self._build, settings, saved)
        self._removed: Card | None = None
        self.own_processes: list[Callable[[Machine], Process]] = []
        self.env = Clock(now)
        self._start(kinds[1](circuit, now, circuit.first), Past(in_use))

    @property
    def now(self) -> int:
        return self.env.now

    @property
    def time_s(self) -> float:
        return self.now / TICKS_PER_S

    @property
    def tolerances(self) -> Tolerances:
        return self._build.tolerances

    # Controls.

    @property
    def picture(self) -> Picture | None:
        """The card in the holder."""
        card = self._stretch.card
        return card[0] if card and card[3] <= self.now else None

    @property
    def last_card(self) -> Card | None:
        """The card in the holder, or else the last that was."""
        return self._removed if self.picture is None else self._stretch.card

    @property
    def key_held(self) -> bool:
        return self._stretch.key is not None

    def insert_card(
        self,
        picture: Picture,
        shift: tuple[float, float] = (0.0, 0.0),
        after_ticks: int = 0,
        noise_at: int = 0,
    ) -> None:
        """Swap the card for one of shades from 0 to 255, in the holder or on the switches.

        It sits `shift` cells down and across. The field is dark for `after_ticks` first. From now
        the A-units have the noise that starts at `noise_at` in their table.
        """
        stretch, now, picture = self._stretch, self.env.now, np.ascontiguousarray(picture, np.uint8)
        if picture.shape != self._shape:
            raise InputError(f"A card of shape {picture.shape}: the retina is {self._shape}.")
        down, across = float(shift[0]), float(shift[1])
        if not math.isfinite(down + across):
            raise InputError(f"insert_card: shift = {(down, across)}: give two finite numbers.")
        if stretch.card and stretch.card[3] > now:
            raise InputError("insert_card: another card is on its way into the holder.")
        if stretch.card or stretch.tick != now or self._listening:
            self._end_stretch(now)
        stretch.noise_at = noise_at % NOISE_STARTS
        in_at = now + after_ticks
        stretch.show((picture, down, across, in_at, in_at))

    def remove_card(self) -> None:
        stretch, now = self._stretch, self.env.now
        if stretch.card and stretch.card[3] <= now:
            self._removed = stretch.card
            self._end_stretch(now)
            stretch.show(None)

    def press_key(self, up: int, down: int) -> None:
        """Hold the key. `up` and `down` have a bit for each R-unit whose pots turn that way.

        Where responses compete, the one that is turned up is held on.
        """
        if type(up) is not int or type(down) is not int or (up | down) >> self.in_use:
            most = (1 << self.in_use) - 1
            up, down = whole_number("up", up, 0, most), whole_number("down", down, 0, most)
        if self.is_key_locked:
            return
        stretch, now = self.stretch(), self.env.now
        key = stretch.circuit.reinforcement.latch((now, up, down), stretch.at(now))
        self._end_stretch(now)
        stretch.key = key
        stretch.show(stretch.card)

    def release_key(self) -> None:
        stretch = self._stretch
        if stretch.key:
            self._end_stretch(self.env.now)
            stretch.key = None
            stretch.show(stretch.card)

    def change(self, values: Mapping[str, Any]) -> None:
        """Turn controls, such as `{"lamps.volts": 100}`, as the machine runs."""
        self.alter({}, check_live(values, self.settings, "change"))

    def alter(self, fields: State, settings: Settings | None = None) -> None:
        """Give some fields of `state` new values, as a fault or a hand on the pots does."""
        old, now = self.stretch(), self.now
        if old.tick != now:
            self._end_stretch(now)
        self.settings = settings or self.settings
        saved = old.circuit.save(old.start) | fields
        circuit = type(old.circuit)(self._build, self.settings, saved)
        circuit.first[0][CARRIED] = old.start[0][CARRIED]
        card, is_dimmed = old.card, circuit.camera.supply != old.circuit.camera.supply
        if card and card[3] < now and (is_dimmed or not self.settings.lamps.mains_samples):
            card = *card[:3], now, card[4]
        self._stretch = old.with_parts(circuit, circuit.first, card)
        self._past.cut()
        if self._listening:
            self._listening.plan_again()

    # Signals.

    def read(self, signal: str) -> Any:
        """A signal's value now: a float, or an array if the name selects many."""
        stretch, now = self.stretch(), self.now
        return Solution(stretch, now, stretch.at(now), self._past.needles).read(signal)

    def when(
        self, signal: str | Sequence[str], *, above: float | None = None, below: float | None = None
    ) -> simpy.Event:
        """An event for a signal's next change, or for its next passing `above` or `below` a level.

        The name may select many, or be a list. The event's value is the name of the one that moved.
        """
        self._listening = self._listening or Listening(self)
        return self._listening.when(signal, above, below)

    def reading(self) -> tuple[int, float]:
        """What the operator notes: the lamps, as bits, and R-unit 0's voltage."""
        stretch, now = self._stretch, self.env.now
        if stretch.limit <= now:
            stretch = self.stretch()
        rows, _, lamps = stretch.at(now)
        return lamps, self.read("r[0].volts") if stretch.key else rows.item(VOLTS, 0)

    def solution(self, tick: int | None = None) -> Solution:
        """The stretch since the last input, up to now, or to `tick` if the inputs stay."""
        stretch = self.stretch().copy()
        tick = self.now if tick is None else tick
        return Solution(stretch, tick, stretch.at(tick), self._past.for_later())

    @property
    def camera(self) -> CameraView:
        return CameraView(self)

    @property
    def pots(self) -> PotsView:
        return PotsView(self)

    @property
    def r_units(self) -> RUnitsView:
        return RUnitsView(self)

    # For other processes.

    def add_process(self, process: Callable[["Machine"], Process]) -> None:
        """Start a generator function of the machine on its clock."""
        if not callable(process) or not isinstance(steps := process(self), Generator):
            raise InputError(
                f"processes: {brief(process)} never yields. "
                "Give a generator function, with `yield machine.wait(seconds)`."
            )
        self.env.process(steps)
        inner = process.func if isinstance(process, functools.partial) else process
        if hasattr(process, "part_of_circuit") or hasattr(inner, "part_of_circuit"):
            self.own_processes = [*self.own_processes, process]

    def wait(self, seconds: float) -> simpy.Event:
        """A timeout in seconds, which keeps the clock in whole ticks."""
        if not (seconds == 0 or 0.5 / TICKS_PER_S < seconds < math.inf):
            raise InputError(
                f"wait({seconds!r}): a time must be finite, and 0 or at least the clock's tick "
                "of 1e-6 s. To catch a switching, wait for machine.when(signal)."
            )
        if not seconds:
            self.count_instant(self.env.active_process)
        return self.env.timeout(ticks(seconds))

    def count_instant(self, cause: Hashable) -> None:
        """Note a waking. One cause that keeps coming at one tick would never let time pass."""
        if self._instant != self.env.now:
            self._instant, self._wakings = self.env.now, {}
        self._wakings[cause] = count = self._wakings.get(cause, 0) + 1
        if count > MOST_AT_AN_INSTANT:
            raise InputError(
                f"processes: a loop keeps the clock at {self.time_s:g} s, and would for ever. "
                "Let it wait for a time that is not 0."
            )

    def catch_up(self) -> None:
        """Solve the circuit up to now. Every reading does so by itself."""
        self.stretch().at(self.now)

    # State.

    def state(self) -> State:
        """All that the parts remember between cards, faults included, but for the needles."""
        stretch, now = self.stretch(), self.now
        is_fresh = stretch.tick == now and stretch.card is None
        return stretch.circuit.save(stretch.start if is_fresh else stretch.at(now))

    @property
    def needles(self) -> Floats:
        """Each needle's reading and speed, for the R-units in use, as the last input left them."""
        return self._past.needles()

    @needles.setter
    def needles(self, needles: Floats) -> None:
        self._past.begin(needles)

    def dial(self, steps: Floats) -> None:
        """Set every pot by hand, at rest. `steps` is R-units x sources."""
        still = {f"pots.{name}": 0 * steps for name in self.settings.pots.members(Variable)}
        self.alter(still | {"pots.position": steps})

    def coasted(self) -> Floats:
        """The pots' weights as the next card will find them, since motors run on after the key."""
        operator = self.settings.operator
        later = self.solution(self.now + ticks(operator.swap_s + operator.read_after_s))
        return np.asarray(later.read("pot[*].position"))

    def pots_for_later(self) -> Callable[[], State]:
        """A function that gives the pots' `state` as the last input left it. Making it is free."""
        frozen(self._stretch.start[1])
        return functools.partial(self._stretch.circuit.pots.save, self._stretch.start)

    def copy(self, with_processes: bool = True) -> "Machine":
        """The same machine at the same moment, on a clock of its own.

        It has no observers or listeners, no card on its way, and only the processes that are part
        of the circuit.
        """
        stretch, clone = self.stretch(), copy.copy(self)
        clone.env = Clock(self.now)
        clone._start(stretch.copy(), self._past.copy())
        if self.picture is None:
            clone._stretch.show(None)
        for process in self.own_processes if with_processes else ():
            clone.env.process(process(clone))
        return clone

    # Stretches.

    def stretch(self) -> Stretch:
        """The present stretch, once the mains and any race have been followed up to now."""
        stretch = self._stretch
        while stretch.limit <= self.env.now:
            self._leave(int(stretch.limit))
            stretch.pass_limit()
        return stretch

    def _end_stretch(self, now: int) -> None:
        """Make way for new inputs. `show` must follow."""
        stretch = self._stretch
        if stretch.limit <= now:
            self.stretch()
        if self._listening:
            self._listening.plan_again()
        # Inputs that follow one another at one tick make one change, unless a card came between.
        if now > stretch.tick or (stretch.card and stretch.card[3] == now):
            self._leave(now)

    def _leave(self, tick: int) -> None:
        if not (self.observers and self._tell_observers(tick)):
            self._past.add(self._stretch, tick)
        self._stretch.move_on(tick)

    def _tell_observers(self, tick: int) -> bool:
        """Say whether one of them had the needles solved."""
        ended = self._stretch.copy()
        rows, pots, lamps = self._stretch.at(tick)
        solution = Solution(ended, tick, (rows.copy(), frozen(pots), lamps), self._past.for_later())
        for observer in self.observers:
            observer(solution)
        if has_swung := "swing" in vars(solution):
            self._past.begin(solution.swing[1])
        return has_swung

    def _start(self, stretch: Stretch, past: Past) -> None:
        self._stretch, self._past, self._instant = stretch, past, -1
        self._listening, self.observers = None, []


def _move_single_pots(saved: State, build: Build, settings: Settings) -> None:
    """Under other labels a source's only pot goes to another bus, and takes its state with it."""
    if settings.pots.layout == "per_a_unit":
        single = np.arange(settings.source_count) < len(build.plugboard)
        for name in (name for name, array in saved.items() if array.shape == build.fitted.shape):
            moved = (build.fitted * saved[name].sum(axis=0)).astype(saved[name].dtype)
            saved[name] = np.where(single, moved, saved[name])
