"""A finished run, with its machine."""

from functools import cached_property

from mark1.machine import Machine
from mark1.runs.session import build_machine
from mark1.store import Results


class Outcome(Results):
    @cached_property
    def machine(self) -> Machine:
        """The trained machine. For a stored run it is built only if it is asked for."""
        return build_machine(self.setup, self.final)
