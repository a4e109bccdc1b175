"""The machine: a bank for each kind of part, in the order of a card's way through them.

camera > cells > s_units > plugboard > a_units > reinforcement > pots > r_units
"""

from mark1.machine.machine import Machine

__all__ = ["Machine"]
