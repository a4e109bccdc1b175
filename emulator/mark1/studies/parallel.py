"""One function over many items, on all cores, with the results in the items' order."""

import math
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from typing import TypeVar

from mark1.errors import whole_number
from mark1.runs import Session, prepare
from mark1.runs.training import Report

Item = TypeVar("Item")
Value = TypeVar("Value")

# A worker takes over a second to import the engine, so less work than this is quicker without.
WORTH_WORKERS_S = 3.0


def ordered_map(
    function: Callable[[Item], Value],
    items: Iterable[Item],
    count: int,
    *,
    jobs: int | None = None,
    report: Report | None = None,
    work_s: float = math.inf,
    scheduler: str | None = None,
) -> Generator[Value, None, None]:
    """Yield `function(item)` for each of the `count` items, which are drawn only as needed.

    `jobs` is the most processes to use, by default one for each core. `work_s` is a rough guess at
    the time that all items would take on one. `report` is called with the share that is done.
    With `scheduler`, the work goes to that Dask cluster instead.
    """
    workers = min(check_jobs(jobs), count)
    if scheduler is not None:
        from mark1.studies.cluster import on_cluster

        values = on_cluster(function, items, scheduler)
    elif workers > 1 and work_s > WORTH_WORKERS_S:
        values = _on_workers(function, items, workers)
    else:
        values = (function(item) for item in items)
    with closing(values):
        for done, value in enumerate(values, 1):
            if report:
                report(done / count)
            yield value


def check_jobs(jobs: int | None) -> int:
    """The number of processes that `jobs` asks for; as in joblib, -1 is one for each core."""
    if jobs is None or jobs == -1:
        from joblib import cpu_count

        return int(cpu_count())
    return whole_number("jobs", jobs, 1, 1024)


def _on_workers(
    function: Callable[[Item], Value], items: Iterable[Item], workers: int
) -> Generator[Value, None, None]:
    from joblib import Parallel, delayed
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    pool = Parallel(
        workers,
        backend="loky",
        return_as="generator",
        max_nbytes=None,
        initializer=_follow_parent,
        initargs=(os.getpid(),),
    )
    # An empty task sets the workers importing while this process compiles.
    values = pool(delayed(int)() for _ in range(workers))
    try:
        _compile_once()
        list(values)
        values = pool(delayed(function)(item) for item in items)
        for value in values:  # noqa: UP028 (`yield from` would close it outside the filter below)
            yield value
    except TerminatedWorkerError:
        raise ChildProcessError(
            "a worker process was killed, perhaps for lack of memory; fewer --jobs need less"
        ) from None
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib warns of the tasks that it drops
            values.close()


def _compile_once() -> None:
    """Fill Numba's cache here, or on first use every worker would compile the same loops."""
    Session(prepare("hasty-operator")[0]).advance(20)


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""

    def watch() -> None:
        while os.getppid() == first_parent:
            time.sleep(0.5)
        os._exit(1)

    # A launcher may stand between the two on Windows, where a parent's number never changes.
    first_parent = parent if os.name == "posix" else os.getppid()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
