"""Run the benchmarks: `python tests/benchmarks/run.py [NAME]...`.

Each bench_NAME.py has a `measure(folder)` that yields figures; `folder` is empty and its own.
"""

import importlib
import sys
import tempfile
from pathlib import Path


def row(measure):
    target = verdict = ""
    if measure.at_least is not None:
        target, is_met = f"at least {measure.at_least:,g}", measure.value >= measure.at_least
    if measure.at_most is not None:
        target, is_met = f"at most {measure.at_most:,g}", measure.value <= measure.at_most
    if target and not is_met:
        verdict = ": missed"
    value = f"{measure.value:,.0f}" if measure.value >= 100 else f"{measure.value:.3g}"
    return f"| {measure.name} | {value} {measure.unit} | {target}{verdict} |"


def main(names):
    found = sorted(path.stem[6:] for path in Path(__file__).parent.glob("bench_*.py"))
    if set(names) - set(found):
        sys.exit(f"Choose from: {', '.join(found)}")
    for name in names or found:
        print(f"\n| {name} | measured | target |\n|---|---|---|", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            for measure in importlib.import_module(f"bench_{name}").measure(Path(folder)):
                print(row(measure), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
