"""The machine: a bank for each kind of part, in the order of a card's way through them.

camera > cells > s_units > cords > a_units > reinforcement > pots > r_units > meters

Outward it has controls and signals, which are `Machine`'s methods. Its arrays are private.
"""

from mark1.machine.cords import KEPT_BYTES
from mark1.machine.course import Curves, Steps
from mark1.machine.machine import Machine, Process, part_of_circuit
from mark1.machine.meters import needle_memory_s
from mark1.machine.solution import Solution
from mark1.machine.tolerances import NOISE_STARTS, Tolerances

__all__ = [
    "KEPT_BYTES",
    "NOISE_STARTS",
    "Curves",
    "Machine",
    "Process",
    "Solution",
    "Steps",
    "Tolerances",
    "needle_memory_s",
    "part_of_circuit",
]
