"""What a diagram is of: a model, or the path that mattered in one trial."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.ticker import EngFormatter

from mark1.settings import Parameters, Settings
from mark1.signals import KINDS, PHASES, Signal
from mark1.store import Setup

if TYPE_CHECKING:
    from mark1.explanation.findings import Findings
    from mark1.explanation.reading import Reading

_formatter = functools.cache(EngFormatter)
_ANY = {"cell": "[ROW,COL]", "pot": "[A,R]", "source": "[A]", "operator": ""}
_STATES = {"r.on": ("dark", "lit"), "operator.phase": PHASES, "held_off": ("free", "held off")}


@dataclass(frozen=True)
class Subject:
    """`stated` are the settings before any effect was taken away.

    A trial has the `places` of its path's parts, the `signs` of its A-unit's cords with the path's
    first, the words for what those parts were `built` as, and their `faults` by piece.
    """

    title: str
    stated: Settings
    parameters: Parameters
    places: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    signs: tuple[int, ...] = ()
    built: Mapping[str, str] = field(default_factory=dict)
    faults: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, setup: Setup) -> "Subject":
        """The model that a run began with."""
        return cls(f"The circuit of {setup.title}", setup.settings, setup.parameters)

    @property
    def settings(self) -> Settings:
        return self.stated.effective

    @property
    def sign(self) -> int:
        """Of the cord on the path."""
        board = self.settings.plugboard
        return self.signs[0] if self.signs else 1 if board.excitatory_cords else -1

    @property
    def relay(self) -> str:
        """The relay that the weights hang on, if there is one."""
        is_binary = self.settings.controls.signals == "binary"
        return "K2" if self.settings.a_units.count else "K1" * is_binary

    @property
    def contact(self) -> str:
        return "a.on" if self.settings.a_units.count else "source.on"

    def other_cords(self, sign: int) -> str:
        """How many more of this sign the A-unit has, in words."""
        board = self.settings.plugboard
        if board.cord_list and not self.signs:
            return "other"
        planned = board.excitatory_cords if sign > 0 else board.inhibitory_cords
        count = (self.signs.count(sign) if self.signs else planned) - (self.sign == sign)
        return f"{count}{' more' * (self.sign == sign)}" if count else ""

    def name(self, kind: str) -> str:
        """The name of this kind of signal on the path, as `trace` takes it."""
        part = kind.partition(".")[0]
        if part in self.places:
            return Signal(kind, self.places[part]).name
        return kind.replace(".", f"{_ANY.get(part, '[N]')}.")


def at_reading(found: "Findings") -> "Reading":
    """The machine as its lamps were read. The findings of a race are those of its trip."""
    return found.race.read if found.race else found.read


def trial_subject(found: "Findings", signals: list[Signal], is_still: bool) -> Subject:
    """The path of `signals`. If the diagram `is_still`, it has the weight's output too."""
    read = at_reading(found)
    places = {s.kind.partition(".")[0]: s.place for s in reversed(signals)}
    (source, r), (cell,), settings = places["pot"], places["s"], read.settings.effective
    places |= {"source": (source,), "capacitor": (r,)}
    drawn, state, board = read.machine.tolerances, read.state, read.machine.plugboard
    built = {"summing": amount(settings.r_units.summing_ohms * drawn.summing_ohms[r, source], "Ω")}
    share = read["s.volts"][cell] / settings.s_units.supply_volts
    built["trimmer"] = amount(read["cell.ohms"][places["cell"]] * share / (1 - share), "Ω")
    open_wiper = f"This weight's {settings.words.wiper} is open"
    faults = {
        "cell": "This cell is dead" * int(state["cells.dead"][cell]),
        "s_unit": "This relay is stuck" * int(state["s_units.stuck"][cell]),
        "a_unit": "This relay is stuck or pulled" * int(state["a_units.stuck"][source]),
        "weight": "This weight is jammed" * int(state["pots.jammed"][r, source]),
        "bus": open_wiper * int(state["pots.open_wiper"][r, source]),
    }
    signs = np.append(board[source, cell], np.delete(board[source], cell))
    if settings.a_units.count and signs[0]:
        cord = np.count_nonzero(board[:, :cell]) + np.count_nonzero(board[:source, cell])
        built["cord"] = amount(settings.a_units.cord_ohms * drawn.cord_ohms[cord], "Ω")
        faults["cords"] = "This cord is pulled out" * int(state["a_units.pulled"][cord])
    elif settings.a_units.count:
        faults["cords"] = "This A-unit has no cord"
    if is_still:
        own = {
            key[5:]: plane[r, source]
            for key, plane in state.items()
            if key[:5] == "pots." and plane.ndim
        }
        own |= {name: plane[r, source] for name, plane in drawn.pots.items()}
        half = settings.half_travel
        stop = half if "end_stops" in settings.effects else np.inf
        step_s = settings.operator.reinforce_s
        steps, ohms = settings.pots.output(half_travel=half, stop=stop, step_s=step_s, **own)
        scale = 1 if settings.controls.signals == "binary" else read["source.level"][source]
        built["level"] = amount(scale * steps / half * settings.pots.supply_volts, "V")
        built["ohms"] = f"behind {amount(ohms, 'Ω')}" * (ohms > 0)
    title = f"{found.setup.title}: trial {found.trial:,}" + ", as the lamps were read" * is_still
    parameters = found.setup.parameters
    return Subject(title, read.settings, parameters, places, tuple(signs.tolist()), built, faults)


def amount(value: float, unit: str) -> str:
    """To three figures, with a prefix if the unit takes one."""
    rounded = float(f"{value:.3g}") + 0.0
    if unit in ("V", "Ω", "H", "F", "s") and abs(rounded) >= 1e-12:
        if unit in ("V", "s") and 0.1 <= abs(rounded) < 1:
            return amount(value, f" {unit}")
        return str(_formatter(unit)(rounded)).replace("-", "\N{MINUS SIGN}")
    gap = " " * (unit[:1] not in ("", " ", "°", "%"))
    return f"{round(rounded, 6):,g}{gap}{unit}".replace("-", "\N{MINUS SIGN}")


def signal_words(kind: str, value: float) -> str:
    """A signal's value as the diagram gives it."""
    quantity = kind.partition(".")[2]
    if quantity == "coil":
        return f"{value:.0%} of rated"
    states = _STATES.get(kind) or _STATES.get(quantity) or ("open", "closed") * (quantity == "on")
    return states[round(value)] if states else amount(round(value, 6), KINDS[kind].unit)
