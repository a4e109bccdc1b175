"""Comparisons, sweeps and their reports: time, the gain from a second core, and memory."""

from timing import Measure, command, seconds

import mark1

TRAVEL = ("--vary", "pots.travel_s=0.4,0.8,1.6,3.2,12")


def measure(folder):
    mark1.compare("e-vs-x", seeds=1).figure()  # Compiles, and fills the font cache.
    for seeds, target in ((2, None), (20, 10)):
        done = command("compare", "e-vs-x", "--seeds", seeds, "--out", folder / f"compare-{seeds}")
        yield Measure(f"`mark1 compare e-vs-x --seeds {seeds}`", done.seconds, "s", at_most=target)
    for seeds in (2, 20):
        taken = seconds(lambda seeds=seeds: mark1.compare("e-vs-x", seeds=seeds))
        yield Measure(f"`mark1.compare`, {seeds} seeds", taken, "s")
    done = command("compare", "e-vs-x", "--seeds", 2, "--attribute")
    yield Measure("`mark1 compare e-vs-x --seeds 2 --attribute`", done.seconds, "s")

    long = ("sweep", "e-vs-x", *TRAVEL, "--seeds", 12, "--set", "training.trials=20000")
    one, two = (command(*long, "--jobs", jobs).seconds for jobs in (1, 2))
    yield Measure("`mark1 sweep`, 60 runs of 20,000 trials, one job", one, "s")
    yield Measure("the same with two jobs, times as fast", one / two, "", at_least=1.7)

    short = ("sweep", "e-vs-x", *TRAVEL, "--set", "training.trials=100", "--jobs", 1)
    few, many = (command(*short, "--seeds", n, "--out", folder / f"sweep-{n}") for n in (10, 100))
    yield Measure("`mark1 sweep`, 50 runs of 100 trials", few.seconds, "s")
    yield Measure("the same, 500 runs", many.seconds, "s", at_most=round(12 * few.seconds))
    yield Measure("peak memory, 50 runs", few.megabytes, "MB")
    yield Measure("peak memory, 500 runs", many.megabytes, "MB", at_most=round(1.1 * few.megabytes))
    vary = {"pots.travel_s": [0.4, 0.8, 1.6, 3.2, 12]}
    for seeds in (1, 10):
        taken = seconds(lambda seeds=seeds: mark1.sweep("e-vs-x", vary, seeds=seeds))
        yield Measure(f"`mark1.sweep`, {5 * seeds} runs of 2,000 trials", taken, "s")

    mark1.run("e-vs-x", out=folder / "run")
    kept = {"a run": "run", "20 pairs": "compare-20", "500 runs": "sweep-100"}
    for what, name in kept.items():
        yield Measure(f"`mark1 report`, {what}", command("report", folder / name).seconds, "s")
    yield Measure("`mark1.report`, a run", seconds(lambda: mark1.report(folder / "run")), "s")
    done = command("resume", folder / "sweep-100")
    yield Measure("`mark1 resume`, 500 finished runs", done.seconds, "s")
    yield Measure(
        "`mark1.resume`, the same", seconds(lambda: mark1.resume(folder / "sweep-100")), "s"
    )
