"""The signals of a machine, and the names that select them."""

import functools
import itertools
import math
import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from mark1.arrays import Indices
from mark1.errors import InputError, brief, did_you_mean
from mark1.phrases import capital
from mark1.settings import Settings
from mark1.settings.race import RACE_MODEL

MAX_SIGNALS = 100_000
# The values of `operator.phase`. A break counts as a swap: the field is dark in both.
PHASES = ("swap", "wait", "reinforce")


class Kind(NamedTuple):
    """A signal that `holds` keeps each value until the next; the others run straight to it.

    Those are resolved to a `share` of their value plus an `amount`. An `inner` signal is selected
    by its own name only, never by `.*`. The `template` of its title may have fields of `Words`.
    """

    template: str
    unit: str
    share: float = 0.0
    amount: float = 0.0
    inner: bool = False

    @property
    def holds(self) -> bool:
        return not (self.share or self.amount)

    def title(self, settings: Settings) -> str:
        return capital(self.template.format_map(settings.words._asdict()))


KINDS = {
    "operator.phase": Kind("Operator", ""),
    "cell.lux": Kind("Light", "lx"),
    "cell.ohms": Kind("Cell resistance", "Ω", share=1e-3),
    "s.volts": Kind("S divider", "V", amount=2e-3),
    "s.level": Kind("Graded signal", "", amount=2e-4),
    "s.settled": Kind("S divider, once settled", "V", inner=True),
    "s.threshold": Kind("S threshold", "V", inner=True),
    "s.drive": Kind("S threshold stage", "", inner=True),
    "s.coil": Kind("S coil current", "", amount=1e-3, inner=True),
    "s.on": Kind("S relay", ""),
    "a.volts": Kind("A-unit sum", "V"),
    "a.noise": Kind("A-unit noise", "V", inner=True),
    "a.threshold": Kind("A threshold", "V", inner=True),
    "a.drive": Kind("A threshold stage", "", inner=True),
    "a.coil": Kind("A coil current", "", amount=1e-3, inner=True),
    "a.held_off": Kind("A-unit held off", "", inner=True),
    "a.on": Kind("A relay", ""),
    "source.on": Kind("{pot}s on their buses", ""),
    "source.level": Kind("Signal to the {pot}s", "", amount=2e-4),
    "r.volts": Kind("Bus", "V", amount=1e-4),
    "r.meter": Kind("Meter", "V", amount=1e-3),
    "r.threshold": Kind("Lamp threshold", "V", inner=True),
    "capacitor.volts": Kind("Capacitor", "V", share=1e-4, amount=1e-6),
    "r.held_off": Kind("R-unit held off", "", inner=True),
    "r.on": Kind("Lamp", ""),
    "pot.motor": Kind("{motor_drive}", ""),
    "pot.position": Kind("{pot_position}", "steps", amount=2e-4),
}
# The signals that are 0 or 1, and what those mean.
STATES = dict.fromkeys(("s.on", "a.on", "source.on"), ("open", "closed"))
STATES |= {"s.drive": ("off", "on"), "a.drive": ("off", "on"), "r.on": ("dark", "lit")}
STATES |= dict.fromkeys(("a.held_off", "r.held_off"), ("free", "held"))
_INDICES = dict.fromkeys(("s", "a", "source", "r", "capacitor"), "[N]")
_INDICES |= {"cell": "[ROW,COL]", "pot": "[A,R]", "operator": ""}
_LACKING = {
    "a": "A-units; its pots hang on the cells. "
    "Probe s[N].on, or s[N].level if its signals are graded.",
    "capacitor": f"capacitors, as its responses do not compete. Those of {RACE_MODEL} do.",
}
_NAME = re.compile(r"(\w+)(?:\[([^\[\]]*)\])?\.(\w+|\*)")
_NUMBER = r"(\d{1,9})?"
_SLICE = re.compile(f"{_NUMBER}:{_NUMBER}(?::{_NUMBER})?")


class Signal(NamedTuple):
    """`kind` is a key of `KINDS`, and `place` says which part: ("cell.lux", (3, 4))."""

    kind: str
    place: tuple[int, ...] = ()

    @property
    def name(self) -> str:
        index = f"[{','.join(map(str, self.place))}]" if self.place else ""
        return self.kind.replace(".", f"{index}.")


class Selection(NamedTuple):
    """What one name selects. Its `shape` has an axis for each index that is not one number."""

    kinds: list[str]
    ranges: list[range]
    shape: tuple[int, ...]


def tidy(name: str) -> str:
    """A name without regard to letter case or spaces."""
    return "".join(name.lower().split())


def part_counts(settings: Settings) -> dict[str, tuple[int, ...]]:
    """How many there are of each part, along each of its indices."""
    return {
        "cell": settings.shape,
        "s": (settings.cell_count,),
        "a": (settings.a_units.count,),
        "source": (settings.source_count,),
        "pot": (settings.source_count, settings.r_units.count),
        "r": (settings.r_units.count,),
        "capacitor": (settings.r_units.count * settings.has_race,),
        "operator": (),
    }


def select(names: str | Iterable[str], settings: Settings) -> list[Signal]:
    """The signals that `names` stand for, each once, in the order given.

    An index is a number, `*`, or a slice as in Python; `r[0].*` is every signal of one part.
    """
    chosen: dict[Signal, None] = {}
    for name in [names] if isinstance(names, str) else names:
        kinds, ranges, _ = _parse(name, part_counts(settings))
        count = len(chosen) + len(kinds) * math.prod(map(len, ranges))
        if count > MAX_SIGNALS:
            raise InputError(
                f"{name} brings the signals to {count:,}, over the limit of {MAX_SIGNALS:,}. "
                "Select fewer with a slice, as in a[0:100].on."
            )
        chosen |= {Signal(kind, at): None for kind in kinds for at in itertools.product(*ranges)}
    return list(chosen)


def locate(name: str, settings: Settings) -> tuple[list[str], Indices, tuple[int, ...]]:
    """The kinds that a name selects, its parts as flat numbers, and the shape of its values.

    A cell's number is its S-unit's, and a pot's is source * R-units + R-unit.
    """
    return _locate(name if isinstance(name, str) else repr(name), *part_counts(settings).items())


@functools.lru_cache(maxsize=4096)
def _locate(
    name: str, *sizes: tuple[str, tuple[int, ...]]
) -> tuple[list[str], Indices, tuple[int, ...]]:
    kinds, ranges, shape = _parse(name, dict(sizes))
    counts = dict(sizes)[kinds[0].partition(".")[0]]
    parts = np.ravel_multi_index(np.ix_(*ranges), counts) if counts else np.zeros(1, np.intp)
    return kinds, np.ravel(parts), shape


def name_of(kind: str, part: int, settings: Settings) -> str:
    """The name of one signal, from its part's flat number."""
    if kind.startswith(("cell", "pot")):
        width = settings.cells.columns if kind.startswith("cell") else settings.r_units.count
        return Signal(kind, divmod(part, width)).name
    return kind if kind == "operator.phase" else kind.replace(".", f"[{part}].")


def _parse(name: object, sizes: dict[str, tuple[int, ...]]) -> Selection:
    match = _NAME.fullmatch(tidy(name)) if isinstance(name, str) else None
    if not match:
        raise _unknown(name)
    part, index, quantity = match.groups()
    kinds = [
        kind
        for kind in KINDS
        if kind == f"{part}.{quantity}"
        or (quantity == "*" and kind.startswith(f"{part}.") and not KINDS[kind].inner)
    ]
    if not kinds:
        raise _unknown(name)
    counts = sizes[part]
    if 0 in counts:
        raise InputError(f"{name}: this machine has no {_LACKING[part]}")
    texts = [] if index is None else index.split(",")
    if texts == ["*"]:
        texts *= len(counts)
    ranges = [_range(text, count) for text, count in zip(texts, counts, strict=False)]
    if len(texts) != len(counts) or not all(ranges):
        first, last = (Signal(kinds[0], tuple(end * (n - 1) for n in counts)) for end in (0, 1))
        remedy = (
            f"Write {part}{_INDICES[part]}.{quantity}, from {first.name} to {last.name}; "
            "* and slices such as 0:4 select many."
        )
        raise InputError(
            f"{brief(name)}: there is no such part. {remedy if counts else f'Write {first.name}.'}"
        )
    shape = [len(span) for span, text in zip(ranges, texts, strict=True) if not text.isdecimal()]
    return Selection(kinds, ranges, (*[len(kinds)] * (quantity == "*"), *shape))


def _range(text: str, count: int) -> range:
    """The parts that one index selects; empty if it is not understood or selects none."""
    every = range(count)
    if text == "*":
        return every
    if re.fullmatch(r"\d{1,9}", text):
        return every[int(text) : int(text) + 1]
    match = _SLICE.fullmatch(text)
    bounds = [bound and int(bound) for bound in match.groups()] if match else [0, 0, 0]
    return range(0) if bounds[2] == 0 else every[slice(*bounds)]


def _unknown(name: object) -> InputError:
    """Offer the near names, with the index that the user gave wherever it fits."""
    text = tidy(str(name))[:60]
    numbers = re.findall(r"\d+|\*", text)
    options = {}
    for kind in KINDS:
        index = _INDICES[kind.partition(".")[0]]
        if index and len(numbers) == index.count(",") + 1:
            index = f"[{','.join(numbers)}]"
        options[kind] = kind.replace(".", f"{index}.")
    part = re.split(r"[^a-z]", text)[0]
    same_part = [option for kind, option in options.items() if kind.startswith(f"{part}.")]
    return InputError(
        f"{brief(name)} is not a signal. {did_you_mean(text, same_part or options.values())}"
    )
