"""What S- and A-units share: a threshold circuit that drives a relay."""

from typing import Any

import numpy as np

from mark1.devices.compiling import in_loops
from mark1.devices.relay import coil_crossing_time, coil_current
from mark1.machine.bank import Bank, Records, record, spread
from mark1.settings.sections import RelayStage

# `high` is the threshold circuit, `coil` its relay's current and `on` the contact. Fields that end
# in `_before` hold them as they were at the start of the interval.
RELAY = record(
    "on_level off_level tau pull_in drop_out coil coil_before",
    flags="high on stuck high_before on_before unresolved",
)
# A contact closing (`change` is 1) or opening (-1), at `time` from the start of the interval.
EDGE = record("time", ints="unit change")


class RelayBank(Bank):
    """`edges[:edge_count]` are the interval's switchings: by unit, and in time within a unit."""

    STATE = ("coil", "high", "on", "stuck")

    def __init__(self, count: int, most_edges: int) -> None:
        self.parts = np.zeros(count, RELAY)
        self.edges = np.zeros(most_edges, EDGE)
        self.edge_count = 0

    def fit_coils(self, stage: RelayStage, count: int, seed: int, name: str) -> None:
        """Give the first `count` units the stage's relay. Any others switch at once."""
        nominal = stage.coil_henries / stage.coil_ohms
        self.parts["tau"][:count] = nominal * spread(seed, name, count, stage.coil_spread_fraction)
        self.parts["pull_in"] = stage.pull_in_fraction
        self.parts["drop_out"] = stage.drop_out_fraction

    def switchings(self) -> Records:
        """The interval's edges in the order of time."""
        edges = self.edges[: self.edge_count]
        return edges[np.argsort(edges["time"], kind="stable")]


@in_loops
def remember(relay: Any) -> None:
    relay.coil_before, relay.high_before, relay.on_before = relay.coil, relay.high, relay.on


@in_loops
def run_coil(relay: Any, unit: int, start: float, end: float, edge: Any) -> int:
    """Drive the coil from `start` to `end`. If its contact moves, fill in `edge` and return 1."""
    before, final = relay.coil, 1.0 * relay.high
    if before == final and relay.on == relay.high:
        return 0
    relay.coil = coil_current(before, final, end - start, relay.tau)
    level = relay.pull_in if relay.high else relay.drop_out
    if (relay.on == relay.high) | relay.stuck | ((relay.coil >= level) != relay.high):
        return 0
    relay.on = relay.high
    edge.time = min(start + coil_crossing_time(before, final, level, relay.tau), end)
    edge.unit, edge.change = unit, 2 * relay.high - 1
    return 1
