"""A discrete-event, circuit-level emulator of Rosenblatt's Mark I Perceptron.

Names are imported on first use, so that `import mark1` and `mark1 --help` are quick.
"""

import importlib
from typing import TYPE_CHECKING, Any

from mark1.errors import InputError as InputError

if TYPE_CHECKING:
    from mark1.api.catalogue import list_shipped as list_shipped
    from mark1.api.catalogue import show as show
    from mark1.api.curves import curves as curves
    from mark1.api.explain import explain as explain
    from mark1.api.fit import fit as fit
    from mark1.api.panel import panel as panel
    from mark1.api.netlist import netlist as netlist
    from mark1.api.pictures import classify as classify
    from mark1.api.pictures import contact_sheet as contact_sheet
    from mark1.api.pictures import cords as cords
    from mark1.api.record import diagnose as diagnose
    from mark1.api.record import history as history
    from mark1.api.reporting import report as report
    from mark1.api.result import Result as Result
    from mark1.api.running import load as load
    from mark1.api.running import part_of_circuit as part_of_circuit
    from mark1.api.running import run as run
    from mark1.api.study_results import Comparison as Comparison
    from mark1.api.study_results import Sweep as Sweep
    from mark1.api.studying import compare as compare
    from mark1.api.studying import resume as resume
    from mark1.api.studying import sweep as sweep
    from mark1.api.trace import trace as trace

_HOMES = {
    "list_shipped": "catalogue",
    "show": "catalogue",
    "panel": "panel",
    "classify": "pictures",
    "contact_sheet": "pictures",
    "cords": "pictures",
    "diagnose": "record",
    "history": "record",
    "Result": "result",
    "load": "running",
    "run": "running",
    "part_of_circuit": "running",
    "trace": "trace",
    "explain": "explain",
    "netlist": "netlist",
    "curves": "curves",
    "fit": "fit",
    "compare": "studying",
    "sweep": "studying",
    "resume": "studying",
    "report": "reporting",
    "Comparison": "study_results",
    "Sweep": "study_results",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mark1' has no attribute {name!r}")
    return getattr(importlib.import_module(f"mark1.api.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return ["InputError", *_HOMES]
