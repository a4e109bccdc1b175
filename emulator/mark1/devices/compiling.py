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
from collections.abc import Callable, Mapping
from pathlib import Path
from types import FunctionType
from typing import Annotated, Any, TypeVar, cast, get_args, get_origin

import numpy as np
import platformdirs

from mark1.errors import InputError, did_you_mean
from mark1.phrases import counted

Loop = Callable[..., Any]
F = TypeVar("F", bound=Loop)

# Another install may share the cache, so code from other sources is kept until it is this old.
KEEP_UNUSED_S = 30 * 86400

# An index that cannot be negative spares a compiled loop a test, so that it can be vectorised.
unsigned = cast(Callable[[Any], int], np.uint64)

_LAWS: dict[str, Loop] = {}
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


def law(function: F) -> F:
    """Mark a device law, which a user may replace by its name."""
    _LAWS[function.__name__] = function
    return in_loops(function)


class Laws:
    """The laws of one machine: ours, but for those that `replacements` names."""

    def __init__(self, replacements: Mapping[str, Loop] | None = None) -> None:
        self.replaced = sorted(replacements or {})
        self._linked: dict[Loop, Loop] = {}
        for name, function in (replacements or {}).items():
            if name not in _LAWS:
                raise InputError(f"laws: {name!r} is not a law. {did_you_mean(name, _LAWS)}")
            self._linked[_LAWS[name]] = in_loops(_checked(name, function))

    def __call__(self, function: F) -> F:
        """`function`, or its replacement, with every law that it calls replaced too."""
        if not self.replaced:
            return function
        if function not in self._linked:
            names = dict(function.__globals__)
            for name in function.__code__.co_names:
                if inspect.isfunction(names.get(name)) and names[name] in _OPTIONS:
                    names[name] = self(names[name])
            changed = any(names[name] is not old for name, old in function.__globals__.items())
            linked = FunctionType(function.__code__, names) if changed else function
            self._linked[function] = linked
            if function in _OPTIONS:
                _OPTIONS[linked] = _OPTIONS[function]
        return cast(F, self._linked[function])

    def compiled(self, loop: F) -> F:
        """`loop` as machine code."""
        linked = self(loop)
        return cast(F, _compile(linked, is_ours=linked is loop))


def _checked(name: str, function: Loop) -> Loop:
    """A copy of a user's law, if it can stand in for ours.

    Numba keeps the values that a function's globals had when it first met it, so each machine
    needs a function that it has not met.
    """
    import numba

    ours = inspect.signature(_LAWS[name])
    wanted, returns = list(ours.parameters), ours.return_annotation
    if not inspect.isfunction(function) or function.__code__.co_argcount != len(wanted):
        raise InputError(f"laws: {name} must be a function of ({', '.join(wanted)}).")
    fresh = FunctionType(
        function.__code__, dict(function.__globals__), closure=function.__closure__
    )
    if numba.config.DISABLE_JIT:
        return fresh
    try:
        compiled = numba.njit((numba.float64,) * len(wanted))(fresh)
    except (numba.core.errors.NumbaError, numba.core.errors.UnsupportedBytecodeError):
        raise InputError(
            f"laws: {name} cannot be compiled. Keep it to arithmetic on its arguments, "
            "with functions from math or NumPy."
        ) from None
    result = compiled.nopython_signatures[0].return_type
    numbers = list(result) if isinstance(result, numba.types.BaseTuple) else [result]
    count = len(get_args(returns)) or 1
    if len(numbers) != count or not all(isinstance(n, numba.types.Number) for n in numbers):
        raise InputError(f"laws: {name} must always return {counted(count, 'number')}.")
    if isinstance(returns, TypeVar):
        samples = [np.ones(2) if p.annotation is returns else 0.5 for p in ours.parameters.values()]
        try:
            with np.errstate(all="ignore"):
                fresh(*samples)
        except (TypeError, ValueError):
            raise InputError(
                f"laws: {name} must work on arrays too. Use NumPy's functions, such as "
                "np.minimum, in place of math, min and if."
            ) from None
    return fresh


@functools.cache
def compile_side_by_side(here: tuple[Loop, ...], beside: tuple[Loop, ...]) -> None:
    """Fill an empty cache in half the time, with a second process for the loops `beside`.

    Should that fail, each loop is still compiled when it is first called.
    """
    folder = _cache_folder()
    if not folder or any(folder.rglob("*.nbi")) or os.environ.get("NUMBA_DISABLE_JIT", "0") != "0":
        return
    program = [f"from {loop.__module__} import {loop.__name__}" for loop in (compile_now, *beside)]
    program += ["import gc; gc.disable()", *(f"compile_now({loop.__name__})" for loop in beside)]
    command = [sys.executable, "-P", "-c", "\n".join(program)]
    with contextlib.suppress(OSError), subprocess.Popen(command, stderr=subprocess.DEVNULL):
        for loop in here:
            compile_now(loop)


def compile_now(loop: Loop) -> None:
    """Compile for the annotated types. An array has one axis, unless `Annotated` gives more."""
    import numba

    samples = []
    for parameter in inspect.signature(loop).parameters.values():
        kind = parameter.annotation
        array, axes = get_args(kind) if get_origin(kind) is Annotated else (kind, 1)
        is_array = get_origin(array) is np.ndarray
        samples.append(np.zeros((2,) * axes, *get_args(get_args(array)[1])) if is_array else kind())
    cast(Any, _compile(loop, is_ours=True)).compile(tuple(map(numba.typeof, samples)))


@functools.cache
def _compile(loop: F, is_ours: bool) -> F:
    import numba

    for function in list(_OPTIONS):
        _register(function)
    users_folder, folder = numba.config.CACHE_DIR, _cache_folder()
    numba.config.CACHE_DIR = str(folder)
    try:
        return cast(F, numba.njit(cache=is_ours and bool(folder), error_model="numpy")(loop))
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
    sources = sorted([*package.glob("devices/*.py"), *package.glob("machine/*.py")])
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
