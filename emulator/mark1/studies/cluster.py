"""The same ordered map on a Dask cluster, whose scheduler repeats what a lost worker held."""

import functools
import itertools
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable
from importlib.metadata import version
from typing import Any, TypeVar

from mark1.errors import InputError, brief

Item = TypeVar("Item")
Value = TypeVar("Value")

TASKS_PER_THREAD = 4
CONNECT_S = 10


def on_cluster(
    function: Callable[[Item], Value], items: Iterable[Item], address: str
) -> Generator[Value, None, None]:
    """A few tasks for each thread are out at a time, however many there are in all."""
    with connect(address) as client:
        from distributed import KilledWorker

        waiting, sent = iter(items), deque[Any]()
        if not client.nthreads():
            print(f"mark1: waiting for a worker to join {address}.", file=sys.stderr)
        try:
            while True:
                room = TASKS_PER_THREAD * max(sum(client.nthreads().values()), 1) - len(sent)
                for item in itertools.islice(waiting, max(room, 0)):
                    # Bound to the function, an item is not searched by Dask for tasks of its own.
                    task = functools.partial(_in_release, _release(), function, item)
                    sent.append(client.submit(task, pure=False))
                if not sent:
                    return
                yield sent.popleft().result()
        except KilledWorker:
            raise ConnectionError(
                f"{address}: one run ended several workers in turn. Check that they have "
                f"mark1-perceptron {_release()} installed, and enough memory"
            ) from None
        except Exception as error:
            if client.status == "running" and not _is_lost_connection(error):
                raise
            raise ConnectionError(f"{address}: the scheduler was lost") from None


def connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs Dask. Install it from mark1's checkout: pip install '.[cluster]'"
        ) from None
    remedy = "Give the address that `dask scheduler` prints, as in tcp://HOST:8786."
    if not isinstance(address, str) or not address.strip():
        raise InputError(f"--scheduler {brief(address)} is not an address. {remedy}")
    try:
        return Client(address, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError, TypeError):
        raise InputError(f"--scheduler {address}: no scheduler answers there. {remedy}") from None


def _is_lost_connection(error: Exception) -> bool:
    from concurrent.futures import CancelledError

    return isinstance(error, OSError | CancelledError)


@functools.cache
def _release() -> str:
    return version("mark1-perceptron")


def _in_release(release: str, function: Callable[[Item], Value], item: Item) -> Value:
    if _release() != release:
        raise InputError(
            f"A worker has mark1-perceptron {_release()} and this machine has {release}, so their "
            "results could differ. Install the same release on both."
        )
    return function(item)
