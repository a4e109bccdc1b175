"""One trial as a SPICE netlist, and a check of the engine against ngspice's solution of it."""

from mark1.spice.agreement import Agreement, compare
from mark1.spice.circuit import netlist_text
from mark1.spice.ngspice import Waves, solve
from mark1.spice.trial import Trial, next_trial, stored_trial

__all__ = [
    "Agreement",
    "Trial",
    "Waves",
    "compare",
    "netlist_text",
    "next_trial",
    "solve",
    "stored_trial",
]
