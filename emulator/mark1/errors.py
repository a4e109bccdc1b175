"""The one error that bad input raises, and the wording that such errors share."""

import difflib
import math
import numbers
from collections.abc import Iterable


class InputError(ValueError):
    """Bad input. The message stands alone: it names the file, key, value and remedy."""


def did_you_mean(word: str, options: Iterable[str]) -> str:
    """A sentence that offers the nearest of `options`, or lists them if none is near."""
    known = list(options)
    near = difflib.get_close_matches(word, known, n=3, cutoff=0.7)
    if near:
        return f"Did you mean {' or '.join(near)}?"
    more = ", ..." if len(known) > 30 else ""
    return f"Choose from: {', '.join(known[:30])}{more}."


def brief(value: object) -> str:
    """`value` as a message quotes it: on one line, and short."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def whole_number(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> int:
    """An argument as an int. NumPy's integers pass, and True does not."""
    is_whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if not is_whole or not low <= int(str(value)) <= high:
        span = f" from {low:,} to {high:,}" if math.isfinite(high) else ""
        raise InputError(f"{name} = {brief(value)}: it should be a whole number{span}.")
    return int(str(value))
