"""What every benchmark measures with."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple


class Measure(NamedTuple):
    name: str
    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None


class Process(NamedTuple):
    seconds: float
    megabytes: float


def seconds(job, repeats=1):
    """The least wall time of `job()`."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        job()
        times.append(time.perf_counter() - began)
    return min(times)


def command(*arguments, **environment):
    """`mark1 ARGUMENTS...` as a whole process: its wall time and peak memory."""
    return python("-m", "mark1", *arguments, **environment)


def python(*arguments, **environment):
    with tempfile.TemporaryDirectory() as folder:
        # A child's peak starts at its parent's size, so a small process does the launching.
        launcher = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
        done = subprocess.run(
            launcher, cwd=folder, env=os.environ | environment, stdout=subprocess.PIPE, check=True
        )
    return Process(*map(float, done.stdout.split()))


_LAUNCHER = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - began, peak / (1e6 if sys.platform == "darwin" else 1e3))
"""
