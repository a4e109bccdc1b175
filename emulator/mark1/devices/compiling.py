"""Laws are plain Python. The banks' loops call them, and Numba compiles both together."""

import functools
import hashlib
import inspect
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast, get_args

import numba
import numpy as np
import platformdirs
from numba.extending import register_jitable

from mark1.errors import InputError, did_you_mean
from mark1.phrases import counted

F = TypeVar("F", bound=Callable[..., Any])

_LAWS: dict[str, Callable[..., Any]] = {}
_CALLABLE_IN_LOOPS: set[Callable[..., Any]] = set()


def in_loops(function: F, may_allocate: bool = False) -> F:
    """Let compiled loops call `function`. Python callers get it unchanged.

    Our loops make no arrays, so they go without Numba's reference counts; a user's law may.
    """
    _CALLABLE_IN_LOOPS.add(function)
    return cast(
        F, register_jitable(error_model="numpy", forceinline=True, _nrt=may_allocate)(function)
    )


def law(function: F) -> F:
    """Mark a device law, which a user may replace by its name."""
    _LAWS[function.__name__] = function
    return in_loops(function)


class Laws:
    """The laws of one machine: ours, but for those that `replacements` names."""

    def __init__(self, replacements: Mapping[str, Callable[..., Any]] | None = None) -> None:
        self.replaced = sorted(replacements or {})
        self._linked: dict[Callable[..., Any], Callable[..., Any]] = {}
        self._compiled: dict[Callable[..., Any], Callable[..., Any]] = {}
        for name, function in (replacements or {}).items():
            if name not in _LAWS:
                raise InputError(f"laws: {name!r} is not a law. {did_you_mean(name, _LAWS)}")
            self._linked[_LAWS[name]] = in_loops(_checked(name, function), may_allocate=True)

    def __call__(self, function: F) -> F:
        """`function`, or its replacement, with every law that it calls replaced too."""
        if not self.replaced:
            return function
        if function not in self._linked:
            names = dict(function.__globals__)
            for name in function.__code__.co_names:
                if inspect.isfunction(names.get(name)) and names[name] in _CALLABLE_IN_LOOPS:
                    names[name] = self(names[name])
            changed = any(names[name] is not old for name, old in function.__globals__.items())
            relinked = FunctionType(function.__code__, names)
            self._linked[function] = in_loops(relinked, may_allocate=True) if changed else function
        return cast(F, self._linked[function])

    def compiled(self, loop: F, any_order: bool = False) -> F:
        """`loop`, which must make no array, as machine code. `any_order` frees its sums' order."""
        if loop not in self._compiled:
            linked = self(loop)
            self._compiled[loop] = _compile(linked, any_order, is_ours=linked is loop)
        return cast(F, self._compiled[loop])

    def shared_by_copies(self) -> list[object]:
        return [self, *self._compiled.values()]


def _checked(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """A copy of a user's law, if it can stand in for ours.

    Numba keeps the values that a function's globals had when it first met it, so each machine
    needs a function that it has not met.
    """
    ours = inspect.signature(_LAWS[name])
    wanted, returns = list(ours.parameters), ours.return_annotation
    if not inspect.isfunction(function) or function.__code__.co_argcount != len(wanted):
        raise InputError(f"laws: {name} must be a function of ({', '.join(wanted)}).")
    fresh = FunctionType(
        function.__code__, dict(function.__globals__), closure=function.__closure__
    )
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
def _compile(loop: F, any_order: bool, is_ours: bool) -> F:
    users_folder = numba.config.CACHE_DIR
    base = Path(users_folder) if users_folder else platformdirs.user_cache_path("mark1")
    folder = base / _source_digest()
    numba.config.CACHE_DIR = str(folder)
    try:
        fastmath = {"reassoc"} if any_order else False
        options = {"error_model": "numpy", "no_cfunc_wrapper": True, "fastmath": fastmath}
        cache = is_ours and _is_writable(folder)
        return cast(F, numba.njit(cache=cache, _nrt=not is_ours, **options)(loop))
    finally:
        numba.config.CACHE_DIR = users_folder


def _is_writable(folder: Path) -> bool:
    """If not, Numba would cache beside the source, with no digest, or fail if it cannot."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


@functools.cache
def _source_digest() -> str:
    """Numba watches only a loop's own file, so an edited law would leave stale code in use."""
    package = Path(__file__).parents[1]
    sources = sorted([*package.glob("devices/*.py"), *package.glob("machine/*.py")])
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]
