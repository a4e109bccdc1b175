"""The figures of inspecting.md."""

import tempfile
from pathlib import Path

import mark1


def draw(folder: Path):
    with tempfile.TemporaryDirectory() as scratch:
        for scenario, inspect, name in [
            ("e-vs-x", mark1.trace, "trace.png"),
            ("hasty-operator", mark1.explain, "explain.png"),
        ]:
            run = mark1.run(scenario, out=Path(scratch, scenario))
            last_mistake = run.trials["trial"][~run.trials["correct"]][-1]
            inspect(run.folder, trial=last_mistake, out=folder / name)
