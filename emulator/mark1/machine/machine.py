"""The machine: its banks as SimPy processes on one clock, and the controls that work it.

Between two readings the light is piecewise constant, so each bank solves the whole stretch in one
go and wakes the next. Wakings are urgent events: no other process sees a half-solved machine.
"""

import copy
import weakref
from collections.abc import Callable, Generator, Mapping
from typing import Any

import numpy as np
import simpy
from numpy.typing import NDArray
from simpy.events import URGENT

from mark1.devices.compiling import Laws
from mark1.errors import InputError
from mark1.machine.a_units import AUnits
from mark1.machine.bank import Bank, Floats, State
from mark1.machine.camera import Camera, Picture
from mark1.machine.cells import Cells
from mark1.machine.clock import TICKS_PER_S, Interval, Line, ticks
from mark1.machine.plugboard import Cords
from mark1.machine.pots import Pots
from mark1.machine.r_units import RUnits
from mark1.machine.s_units import SUnits
from mark1.settings import Settings, check_live

Process = Generator[simpy.Event, Any, None]


class Machine:
    """`seed` draws the parts' tolerances. `in_use` is the number of R-units that are switched on.

    Each of `observers` is called with the machine when an interval has been solved; the banks then
    hold all that happened in `interval`.
    """

    def __init__(
        self, settings: Settings, plugboard: Cords, seed: int, in_use: int, laws: Laws | None = None
    ) -> None:
        self.settings, self.plugboard, self.laws = settings, plugboard, laws or Laws()
        built = settings.effective
        self.camera = Camera(built, seed, self.laws)
        self.cells = Cells(built, seed, self.laws, self.camera)
        self.s_units = SUnits(built, seed, self.laws, self.cells)
        self.a_units = AUnits(built, seed, self.laws, self.s_units, plugboard)
        self.pots = Pots(built, seed, self.laws, self.a_units, in_use)
        self.r_units = RUnits(built, seed, self.laws, self.pots)
        self.observers: list[Callable[[Machine], None]] = []
        self.interval = Interval()
        self.key_held = False
        self._lit_at: int | None = None
        self._solved_to = 0
        self.tune()
        self._start_clock(0)

    @property
    def banks(self) -> dict[str, Bank]:
        """The banks in the order that a signal passes them."""
        names = ("cells", "s_units", "a_units", "pots", "r_units")
        return {name: getattr(self, name) for name in names}

    @property
    def now(self) -> int:
        return self.env.now  # type: ignore[return-value]

    @property
    def time_s(self) -> float:
        return self.now / TICKS_PER_S

    @property
    def has_card(self) -> bool:
        return self._lit_at is not None

    def retina_weights(self) -> Floats:
        """Each R-unit's weights summed back along the cords: R-units in use x rows x columns."""
        return np.array([self.retina_weights_of(r) for r in range(self.pots.in_use)])

    def retina_weights_of(self, r: int) -> Floats:
        cords, signs = self.a_units.cords, self.a_units.cord_signs
        carried = self.pots.parts["position"][r, cords["unit"]] * signs
        totals = np.bincount(cords["cell"], carried, self.settings.cell_count)
        return totals.astype(float).reshape(self.settings.shape)

    # The operator's controls.

    def insert_card(self, picture: Picture, shift: tuple[float, float] = (0.0, 0.0)) -> None:
        """Put a card in the holder, or set it on the switches."""
        if self._lit_at is not None:
            self.remove_card()
        self.camera.picture, self.camera.shift = picture, shift
        self.cells.new_light = True
        self._lit_at = self.env.now  # type: ignore[assignment]

    def remove_card(self) -> None:
        self.catch_up()
        self._lit_at = None

    def solve(self) -> simpy.Event:
        """An event to wait on, after which every part is as it is now and the lamps can be read."""
        self._open_interval()
        self._solved.callbacks = []
        self.env.schedule(self._first, URGENT)
        return self._solved

    def press_key(self, up: int, down: int) -> None:
        """Hold the key. `up` and `down` have a bit for each R-unit whose pots turn that way."""
        self.catch_up()
        self.pots.press(up, down)
        self.key_held = True

    def release_key(self) -> None:
        self.catch_up()
        self.key_held = False

    # For other processes.

    def wait(self, seconds: float) -> simpy.Event:
        """A timeout in seconds, which keeps the clock in whole ticks."""
        if not 0 <= seconds < float("inf"):
            raise InputError(f"wait({seconds!r}): a time must be finite, and 0 or more.")
        return self.env.timeout(ticks(seconds))

    def catch_up(self) -> None:
        """Solve up to now at once, as a process must before it looks at a part or alters one."""
        if self.env.now > self._solved_to:
            self._open_interval()
            for bank in self.banks.values():
                if self.key_held or bank is not self.pots:
                    bank.advance(self.interval)
            self._tell_observers()

    def change(self, values: Mapping[str, Any]) -> None:
        """Turn controls, such as `{"lamps.volts": 100}`, as the machine runs."""
        self.catch_up()
        self.settings = check_live(values, self.settings, "change")
        self.tune()

    def tune(self) -> None:
        """Take up what was done to the settings or to the banks' parts."""
        for bank in self.banks.values():
            bank.tune(self.settings.effective)
        self.cells.new_light = self.has_card

    # State.

    def state(self) -> State:
        """All that the parts remember, between cards."""
        return {
            f"{name}.{field}": array
            for name, bank in self.banks.items()
            for field, array in bank.state().items()
        }

    def restore(self, state: Mapping[str, NDArray[Any]], now: int, settings: Settings) -> None:
        """Become the machine that gave `state`, on a new clock that stands at tick `now`."""
        for name, bank in self.banks.items():
            fields = {key: state[f"{name}.{key}"] for key in bank.state()}
            bank.restore(fields)
        self.settings, self._solved_to, self._lit_at = settings, now, None
        self.tune()
        self._start_clock(now)

    def copy(self) -> "Machine":
        """The same machine at the same moment, on a clock of its own, with no observers."""
        built = [self.settings, self.plugboard, self.a_units.noise, *self.laws.shared_by_copies()]
        clock = [self.env, *self._lines]
        kept: dict[int, Any] = {id(part): part for part in built + clock}
        clone = copy.deepcopy(self, kept | {id(self.observers): []})
        clone._start_clock(self.now)
        return clone

    # The processes.

    def _open_interval(self) -> None:
        start, now, lit_at, interval = self._solved_to, self.env.now, self._lit_at, self.interval
        interval.start_tick = start
        interval.span_s = (now - start) / TICKS_PER_S
        interval.lit = lit_at is not None
        interval.dark_s = (
            interval.span_s if lit_at is None else max(lit_at - start, 0) / TICKS_PER_S
        )
        interval.key_held = self.key_held
        interval.observed = bool(self.observers)
        self._solved_to = now  # type: ignore[assignment]

    def _start_clock(self, now: int) -> None:
        self.env = env = simpy.Environment(now)
        self._lines = [Line(env) for _ in range(6)]
        cells, s_units, a_units, pots, r_units, solved = self._lines
        self._first, self._solved = cells, solved
        # SimPy's objects refer to one another in loops. These must not keep the machine's arrays
        # alive until the garbage is collected, or a study's memory would grow with its runs.
        machine = weakref.ref(self)
        weakref.finalize(self, _end_processes, self._lines)
        env.process(_bank_process(machine, "cells", cells, s_units, s_units))
        env.process(_bank_process(machine, "s_units", s_units, a_units, a_units))
        env.process(_bank_process(machine, "a_units", a_units, r_units, pots))
        env.process(_bank_process(machine, "pots", pots, r_units, r_units))
        env.process(_bank_process(machine, "r_units", r_units, solved, solved))

    def _tell_observers(self) -> None:
        for observer in self.observers:
            observer(self)


def _bank_process(
    machine: Callable[[], Any], name: str, own: Line, key_up: Line, key_down: Line
) -> Process:
    """When woken, solve the interval and wake the next bank."""
    interval, bank, schedule = machine().interval, machine().banks[name], own.env.schedule
    is_last = name == "r_units"
    while True:
        own.callbacks = []
        yield own
        bank.advance(interval)
        if is_last and interval.observed:
            machine()._tell_observers()
        schedule(key_down if interval.key_held else key_up, URGENT)


def _end_processes(lines: list[Line]) -> None:
    for line in lines:
        line.callbacks = []


def as_picture(image: NDArray[Any]) -> Picture:
    """An array in the one layout that the compiled loops take."""
    return np.require(image, np.uint8, ["C", "W"])
