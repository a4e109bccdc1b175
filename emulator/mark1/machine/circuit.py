"""The banks of one machine under one choice of settings and faults, and the loops that join them.

`settle` finds where the parts end a stretch. Most stretches leave every relay time to come to rest,
and that is then all there is to do. `follow` finds each switching on the way, for the others.
"""

import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from mark1.arrays import Floats, Indices, Picture, Planes, State, Table, aligned
from mark1.clock import TICKS_PER_S
from mark1.machine import rows as at
from mark1.machine.a_units import AUnits, flip_a_units, settle_a_units
from mark1.machine.bank import Bank, Build, Frame
from mark1.machine.camera import Camera, expose
from mark1.machine.cells import Cells, advance_cells
from mark1.machine.cords import Whole, sum_cords
from mark1.machine.course import Steps
from mark1.machine.meters import Meters
from mark1.machine.pots import Pots, turn
from mark1.machine.r_units import RUnits, sum_buses
from mark1.machine.reinforcement import Reinforcement
from mark1.machine.relays import have_moved, run_coils
from mark1.machine.rows import LUX, SHADE, TIME, A, Moment, S
from mark1.machine.s_units import STILL, UNSETTLED, SUnits, flip_s_units, settle_s_units
from mark1.parts import Bus, Cell, Lamps, Lens, Relay, Variable
from mark1.parts.compiling import compile_side_by_side, compiled, in_loops
from mark1.parts.device import opened
from mark1.settings import Settings

if TYPE_CHECKING:
    from mark1.machine.solution import Solution

# What `settle` is asked for: up to the cells, up to the relays, the same for motors, which need
# each contact's own time, the buses alone, or the whole way to them.
CELLS, RELAYS, MOTORS, BUSES, WHOLE = range(5)
# What it returns in place of the lamps, if relays have to be followed. `sum_buses` gives -1.
SUMS_IN_BAND, IN_MOTION = -2, -3


class Operator(Bank):
    """The operator's controls, seen as a signal."""

    def phase(self, solution: "Solution") -> Floats:
        return np.array([2.0 if solution.stretch.key else solution.is_lit], float)

    def phase_course(self, solution: "Solution", parts: Indices) -> Steps:
        now = self.phase(solution)
        return solution.dark_then(now * (solution.stretch.key is not None), now)


class Circuit:
    """`first` is the moment that `saved` describes. A circuit never changes: a new one is made."""

    def __init__(self, build: Build, settings: Settings, saved: State) -> None:
        self.settings, effective = settings, settings.effective
        if not settings.catalogue.own:
            kind = settings.catalogue.schemas
            compile_side_by_side(
                (settle, kind["lamps"], kind["camera"], kind["cells"], kind["r_units"]),
                (turn, kind["pots"]),
                (follow, kind["cells"], kind["s_units"], kind["a_units"]),
            )
        # The spare columns keep the rows from competing for the same lines of the cache.
        counts = settings.cell_count, settings.source_count, at.KNOB_COUNT
        width = max(*counts, settings.r_units.count) // 8 * 8 + 24
        parts = aligned((at.PARTS, width))
        parts.fill(0)
        self.frame = frame = Frame(build, effective, saved, parts, parts[at.KNOBS])
        self.operator = Operator(frame)
        self.camera = Camera(frame)
        self.cells = Cells(frame)
        self.s_units = SUnits(frame, self.camera, self.cells)
        self.a_units = AUnits(frame, self.s_units)
        self.reinforcement = Reinforcement(frame)
        self.pots = Pots(frame)
        self.r_units = RUnits(frame, self.a_units)
        self.meters = Meters(frame, self.r_units)

        rows = np.zeros((at.ROWS, width))
        for bank in (self.cells, self.s_units, self.a_units):
            bank.load(rows)
        self.first: Moment = rows, self.pots.loaded(rows), self.r_units.loaded()
        self.all_units = np.arange(self.cells.count), np.arange(self.a_units.count)
        self.no_card = np.zeros(settings.shape, np.uint8), 0.0, 0.0, math.inf, math.inf
        self.task = RELAYS if self.a_units.is_graded else WHOLE
        arrays = parts, build.tolerances.a_noise_volts
        optics = self.camera.lamps, self.camera.lens, self.cells.cell
        relays = self.cells.cell, self.s_units.relay, self.a_units.relay
        settling = compiled(settle, *optics, self.r_units.bus, trusting=True)
        self.settle: Callable[..., int] = functools.partial(settling, *arrays, *self.a_units.cords)
        following = compiled(follow, *relays, trusting=True)
        self.follow: Callable[..., tuple[int, ...]] = functools.partial(
            following, *arrays, self.a_units.cords.table, build.switchings
        )

    def bank_of(self, kind: str) -> Bank:
        """The bank that a kind of signal comes from."""
        bank: Bank = getattr(self, bank_name(kind))
        return bank

    def save(self, moment: Moment) -> State:
        saved = dict(self.frame.saved)
        for bank in (self.cells, self.s_units, self.a_units, self.pots, self.r_units):
            saved |= bank.save(moment)
        return saved


_BANKS = {"cell": "cells", "s": "s_units", "a": "a_units", "source": "a_units", "pot": "pots"}
_BANKS |= {"r": "r_units", "r.meter": "meters", "operator": "operator", "capacitor": "capacitors"}


def bank_name(kind: str) -> str:
    return _BANKS.get(kind) or _BANKS[kind.partition(".")[0]]


def new_state(build: Build, settings: Settings) -> State:
    """A sound machine that has been in the dark, with its pots at the centre."""
    cells, pairs = settings.cell_count, build.fitted.shape
    fields = [
        (cells, "cells.carriers cells.history cells.last_lit s_units.coil", float),
        (cells, "cells.dead s_units.high s_units.on s_units.stuck", bool),
        (settings.source_count, "a_units.coil", float),
        (settings.source_count, "a_units.high a_units.on a_units.stuck", bool),
        (len(build.cord_units), "a_units.pulled", bool),
        (
            pairs,
            " ".join(f"pots.{name}" for name in settings.effective.pots.members(Variable)),
            float,
        ),
        (pairs, "pots.jammed pots.open_wiper", bool),
        (settings.r_units.count, "r_units.on", bool),
    ]
    state = {name: np.zeros(shape, kind) for shape, names, kind in fields for name in names.split()}
    return state | {"pots.half_travel": np.array(settings.half_travel)}


def settle(
    lamps: Lamps,
    lens: Lens,
    law: Cell,
    bus: Bus,
    parts: Table,
    noise: Floats,
    cords: Whole,
    sums: Whole,
    closed: Picture,
    start: Table,
    end: Table,
    pots: Planes,
    picture: Picture,
    down: float,
    across: float,
    lit_at: float,
    dark_ticks: float,
    noise_at: int,
    span_s: float,
    task: int,
) -> int:
    """Fill in `end`, and return the lamps. `dark_ticks` is below 0 if the light is as it was."""
    lens, law = opened(lens)[0], opened(law)[0]
    cells, sources = picture.shape[0] * picture.shape[1], pots.shape[2]
    dark_s = max(dark_ticks, 0.0) / TICKS_PER_S
    lit = dark_s <= span_s
    dark_s, is_new_light = dark_s if lit else span_s, lit & (dark_ticks >= 0)
    if task != BUSES:
        if is_new_light:
            expose(lamps, lens, parts, end, picture, down, across, lit_at / TICKS_PER_S)
        for cell in range(0 if is_new_light else cells):
            end[LUX, cell], end[SHADE, cell] = lit * start[LUX, cell], start[SHADE, cell]
        advance_cells(law, parts, start, end, cells, dark_s, span_s - dark_s, lit, is_new_light)
        if task == CELLS:
            return 0
        s_relays = settle_s_units(parts, start, end, cells, dark_s, span_s - dark_s, lit)
        if s_relays == UNSETTLED or (s_relays != STILL and task == MOTORS):
            return IN_MOTION
        sum_cords(cords, sums, closed, end, lit)
        doubtful = settle_a_units(parts, start, end, noise, noise_at, sources)
        if s_relays == STILL and have_moved(start, end, A, sources):
            return IN_MOTION
        if s_relays != STILL and doubtful:
            return SUMS_IN_BAND
    return sum_buses(bus, parts, pots, end) if task >= BUSES else 0


def follow(
    law: Cell,
    s_relay: Relay,
    a_relay: Relay,
    parts: Table,
    noise: Floats,
    cords: Whole,
    listed: Table,
    start: Table,
    end: Table,
    cells: Indices,
    units: Indices,
    dark_s: float,
    noise_at: int,
    span_s: float,
) -> tuple[int, int, int, int]:
    """Take the S-units `cells`, and the A-units `units` that they feed, through every switching.

    `listed` gets the flips of the S stages, the S contacts' switchings, and the same two for the
    A-units. Return where each of the four ends.
    """
    s_flips = flip_s_units(law, parts, start, end, cells, dark_s, span_s, listed)
    first = s_edges = 0
    a_flips = a_edges = s_flips
    for bank in (S, A):
        members = cells if bank == S else units
        a_edges = run_coils(
            s_relay, a_relay, parts, start, end, bank, members, listed, first, a_flips, span_s
        )
        if bank == S:
            first = s_edges = a_flips = a_edges
            if len(units):
                sort_by_time(listed, s_flips, s_edges)
                a_flips = flip_a_units(
                    parts, cords, noise, noise_at, start, end, units, listed, s_flips, s_edges
                )
    return s_flips, s_edges, a_flips, a_edges


@in_loops
def sort_by_time(listed: Table, first: int, last: int) -> None:
    """Shell's sort, in place. NumPy's sort takes seconds longer to compile."""
    gap = 1
    while gap < (last - first) // 9:
        gap = 3 * gap + 1
    while gap > 0:
        for index in range(first + gap, last):
            time, unit, change = listed[index, TIME], listed[index, 1], listed[index, 2]
            place = index
            while place >= first + gap and listed[place - gap, TIME] > time:
                for column in range(3):
                    listed[place, column] = listed[place - gap, column]
                place -= gap
            listed[place, TIME], listed[place, 1], listed[place, 2] = time, unit, change
        gap //= 3
