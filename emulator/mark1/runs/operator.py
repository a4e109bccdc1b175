"""The operator, human or feeder: a SimPy process that works the machine, card after card."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from mark1.machine import Machine
from mark1.machine.bank import Records
from mark1.machine.machine import Process

Rule = Literal["corrective", "forced", "spontaneous", "motors off"]
# Called after each trial with (card, lamps, whether they were right, whether the key was held,
# R-unit 0's voltage at the reading). It returns whether to stop.
Note = Callable[[int, int, bool, bool, float], bool]


def operate(
    machine: Machine, images: NDArray[np.uint8], turns: Records, rule: Rule, note: Note
) -> Process:
    wait, r_units = machine.env.timeout, machine.r_units
    every_time = 0 if rule == "motors off" else (1 << r_units.in_use) - 1
    for turn in turns.tolist():
        card, rest, swap, look, hold, wanted, taught, noise, down, across, insists = turn
        machine.a_units.noise_start = noise

        # The field is dark while the operator rests and fetches the next card.
        yield wait(rest + swap)
        machine.insert_card(images[card], (down, across))

        yield wait(look)
        yield machine.solve()
        lamps, volts = r_units.lamps, r_units.volts.item(0)

        # The R-units to reinforce: the wrong ones, or else all of them or none.
        units = lamps ^ taught if rule == "corrective" else every_time
        holds_key = hold > 0 and (units != 0 or insists)
        if holds_key:
            target = lamps if rule == "spontaneous" else taught
            machine.press_key(up=units & target, down=units & ~target)
            yield wait(hold)
            yield machine.solve()
            machine.release_key()

        machine.remove_card()
        if note(card, lamps, lamps == wanted, holds_key, volts):
            return
