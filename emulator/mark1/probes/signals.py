"""The signals that a probe can be put on, and the names that select them."""

import itertools
import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from mark1.errors import InputError, brief, did_you_mean
from mark1.settings import Settings

MAX_SIGNALS = 100_000
# The values of `operator.phase`. A break counts as a swap: the field is dark in both.
PHASES = ("swap", "wait", "reinforce")


class Kind(NamedTuple):
    """A signal that `holds` keeps each value until the next; the others run straight to it."""

    title: str
    unit: str
    holds: bool


KINDS = {
    "operator.phase": Kind("Operator", "", True),
    "cell.lux": Kind("Light", "lx", True),
    "cell.ohms": Kind("Cell resistance", "Ω", False),
    "s.volts": Kind("S divider", "V", False),
    "s.level": Kind("Graded signal", "", False),
    "s.on": Kind("S relay", "", True),
    "a.volts": Kind("A-unit sum", "V", True),
    "a.on": Kind("A relay", "", True),
    "r.volts": Kind("Bus", "V", False),
    "r.meter": Kind("Meter", "V", False),
    "r.on": Kind("Lamp", "", True),
    "pot.motor": Kind("Motor drive", "", True),
    "pot.position": Kind("Pot position", "steps", False),
}
_INDICES = {"cell": "[ROW,COL]", "s": "[N]", "a": "[N]", "pot": "[A,R]", "r": "[N]", "operator": ""}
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


def tidy(name: str) -> str:
    """A name without regard to letter case or spaces."""
    return "".join(name.lower().split())


def part_counts(settings: Settings) -> dict[str, tuple[int, ...]]:
    """How many there are of each part, along each of its indices."""
    sources = (settings.a_units.count or settings.cell_count) + settings.controls.bias
    return {
        "cell": settings.shape,
        "s": (settings.cell_count,),
        "a": (settings.a_units.count,),
        "pot": (sources, settings.r_units.count),
        "r": (settings.r_units.count,),
        "operator": (),
    }


def select(names: str | Iterable[str], settings: Settings) -> list[Signal]:
    """The signals that `names` stand for, each once, in the order given.

    An index is a number, `*`, or a slice as in Python; `r[0].*` is every signal of one part.
    """
    chosen: dict[Signal, None] = {}
    for name in [names] if isinstance(names, str) else names:
        kinds, ranges = _parse(name, settings)
        count = len(chosen) + len(kinds) * math.prod(map(len, ranges))
        if count > MAX_SIGNALS:
            raise InputError(
                f"{name} brings the signals to {count:,}, over the limit of {MAX_SIGNALS:,}. "
                "Select fewer with a slice, as in a[0:100].on."
            )
        chosen |= {Signal(kind, at): None for kind in kinds for at in itertools.product(*ranges)}
    return list(chosen)


def _parse(name: object, settings: Settings) -> tuple[list[str], list[range]]:
    match = _NAME.fullmatch(tidy(name)) if isinstance(name, str) else None
    if not match:
        raise _unknown(name)
    part, index, quantity = match.groups()
    kinds = [
        kind
        for kind in KINDS
        if kind == f"{part}.{quantity}" or (quantity == "*" and kind.startswith(f"{part}."))
    ]
    if not kinds:
        raise _unknown(name)
    counts = part_counts(settings)[part]
    if 0 in counts:
        raise InputError(
            f"{name}: this machine has no A-units; its pots hang on the cells. "
            "Probe s[N].on, or s[N].level if its signals are graded."
        )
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
    return kinds, ranges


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
