"""Laws are plain Python. The banks' loops call them, and Numba compiles both together.

Numba is imported only once a loop is wanted, so stored results open without it.
"""

import contextlib
import functools
import hashlib
import inspect
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast, get_args, get_origin

import numpy as np
import platformdirs

from mark1.errors import InputError
from mark1.parts.device import Device, numba_type
from mark1.parts.part import Part
from mark1.parts.source import own_classes

Loop = Callable[..., Any]
# A loop, and the class of each part that it takes.
Plan = tuple[Any, ...]
F = TypeVar("F", bound=Loop)

# Another install may share the cache, so code from other sources is kept until it is this old.
KEEP_UNUSED_S = 30 * 86400

# What compiled loops may call, each with its options for Numba.
_OPTIONS: dict[Loop, dict[str, Any]] = {}


def in_loops(function: F) -> F:
    """Let compiled loops call `function`. Python callers get it unchanged."""
    _OPTIONS[function] = {"error_model": "numpy", "forceinline": True}
    return function


def in_any_order(function: F) -> F:
    """As `in_loops`, for a sum that may be taken in any order, and so be vectorised."""
    _OPTIONS[in_loops(function)]["fastmath"] = {"reassoc"}
    return function


def compiled(loop: Loop, *devices: Device, trusting: bool = False) -> Loop:
    """`loop` as machine code, with `devices` as its first arguments.

    A `trusting` one saves microseconds a call by not looking at its other arguments. They must be
    just as its annotations say, with arrays in C order, and it sees each as a `PlainArray`.
    """
    kinds = [type(device.part) for device in devices]
    dispatcher = _dispatcher(loop, is_ours=not any(map(own_classes, kinds)))
    return functools.partial(_entry(loop, *kinds) if trusting else dispatcher, *devices)


def for_arrays(device: Device, name: str) -> Loop:
    """One of a part's laws, for arrays. Ours take them as they are; a user's need not."""
    law = getattr(device.part, name)
    if name not in {name for base in own_classes(type(device.part)) for name in vars(base)}:
        return cast(Loop, law)
    each = functools.partial(_law(numba_type(type(device.part)), name), device)
    return np.vectorize(each, otypes=[float])


def check(device: Device) -> None:
    """Refuse a user's part whose laws cannot be compiled, or followed."""
    if not (own := own_classes(type(device.part))):
        return
    from numba.core.errors import NumbaError, UnsupportedBytecodeError

    kind, lead = numba_type(type(device.part)), f"Your part {own[0].__name__}"
    shipped = next(base for base in own[0].__mro__ if base not in own)
    for name in [name for name in device.part.laws if any(name in vars(base) for base in own)]:
        wanted = list(inspect.signature(getattr(shipped, name)).parameters)
        if len(inspect.signature(getattr(own[0], name)).parameters) != len(wanted):
            raise InputError(f"{lead}: {name} must be a method of ({', '.join(wanted)}).")
        try:
            _law(kind, name)
        except (NumbaError, UnsupportedBytecodeError) as error:
            lines = (line for line in str(error).splitlines() if not line.startswith("Failed in"))
            raise InputError(
                f"{lead}: {name} cannot be compiled ({next(filter(None, lines))[:120]}). Keep it "
                "to arithmetic, math, NumPy and other methods of self, without super()."
            ) from None
    try:
        with np.errstate(all="ignore"):
            flaw = next(device.flaws(), None)
    except (ArithmeticError, ValueError, TypeError) as error:
        flaw = f"a law gives a value that is not a number ({error})"
    if flaw:
        raise InputError(f"{lead}: {flaw}. Mend the law, or change its keys.")


@functools.cache
def compile_side_by_side(here: Plan, *beside: Plan) -> None:
    """Fill an empty cache in half the time, with a second process for the loops `beside`.

    Should that fail, each loop is still compiled when it is first wanted.
    """
    folder = _cache_folder()
    if not folder or any(folder.rglob("*.nbi")) or _is_uncompiled():
        return
    named = {_entry, *(thing for plan in beside for thing in plan)}
    program = ["import gc, os; gc.disable()"]
    program += [f"from {thing.__module__} import {thing.__name__}" for thing in named]
    program += [f"_entry({', '.join(thing.__name__ for thing in plan)})" for plan in beside]
    program.append("os._exit(0)")  # Tidying up after Numba would keep this process waiting.
    command = [sys.executable, "-P", "-c", "\n".join(program)]
    with contextlib.suppress(OSError), subprocess.Popen(command, stderr=subprocess.DEVNULL):
        _entry(*here)


def _is_uncompiled() -> bool:
    return os.environ.get("NUMBA_DISABLE_JIT", "0") != "0"


def _entry(loop: Loop, *kinds: type[Part]) -> Loop:
    return _typed_entry(loop, not any(map(own_classes, kinds)), *map(numba_type, kinds))


@functools.cache
def _typed_entry(loop: Loop, is_ours: bool, *records: Any) -> Loop:
    """Compile for the annotated types. An array has one axis, unless `Annotated` gives more."""
    import numba

    if _is_uncompiled():
        return loop
    from mark1.parts.numba_arrays import PlainArray

    others = []
    for parameter in list(inspect.signature(loop).parameters.values())[len(records) :]:
        kind = parameter.annotation
        array, axes = get_args(kind) if get_origin(kind) is Annotated else (kind, 1)
        if get_origin(array) is np.ndarray:
            others.append(PlainArray(numba.from_dtype(*get_args(get_args(array)[1])), axes))
        else:
            others.append(numba.typeof(kind()))
    return cast(Loop, _dispatcher(loop, is_ours).compile((*records, *others)))


@functools.cache
def _law(record: Any, name: str) -> Loop:
    """One law of a user's part by itself, for numbers."""
    import numba

    law = getattr(record.kind, name)
    if _is_uncompiled():
        return cast(Loop, law)
    numbers = (numba.float64,) * (law.__code__.co_argcount - 1)
    return cast(Loop, numba.njit(error_model="numpy")(law).compile((record, *numbers)))


@functools.cache
def _dispatcher(loop: Loop, is_ours: bool) -> Any:
    import numba

    for function in list(_OPTIONS):
        _register(function)
    users_folder, folder = numba.config.CACHE_DIR, _cache_folder()
    numba.config.CACHE_DIR = str(folder)
    try:
        return numba.njit(cache=is_ours and bool(folder), error_model="numpy")(loop)
    finally:
        numba.config.CACHE_DIR = users_folder


@functools.cache
def _register(function: Loop) -> None:
    from numba.extending import register_jitable

    register_jitable(**_OPTIONS[function])(function)


def _cache_folder() -> Path | None:
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    return _folder_in(Path(chosen, "mark1") if chosen else platformdirs.user_cache_path("mark1"))


@functools.cache
def _folder_in(base: Path) -> Path | None:
    """A folder for this source's machine code, if one can be written. Stale ones are removed.

    Numba watches only a loop's own file, so by itself it would run stale code after a law's edit.
    """
    package = Path(__file__).parents[1]
    sources = sorted([*package.glob("parts/**/*.py"), *package.glob("machine/*.py")])
    folder = base / hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        folder.touch()
        for other in base.glob("[0-9a-f]" * 16):
            if other.stat().st_mtime < time.time() - KEEP_UNUSED_S:
                shutil.rmtree(other, ignore_errors=True)
    except OSError:
        return None
    return folder
