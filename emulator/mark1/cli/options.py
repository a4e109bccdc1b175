"""The options that `mark1 panel` names one by one."""

from mark1.commands.options import Json, Model, Seed, Set, interruptible, overrides

__all__ = ["Json", "Model", "Seed", "Set", "interruptible", "overrides"]
