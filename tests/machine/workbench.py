"""A machine to work by hand."""

import numpy as np

from mark1.machine import Machine
from mark1.plugboard import random_plugboard
from mark1.settings import load_scenario
from support import random_cards

CARDS = 255 * random_cards(4)[0].astype(np.uint8)


def build(model="mark1", **values):
    overrides = {key.replace("__", "."): value for key, value in values.items()}
    settings = load_scenario(model=model, overrides=overrides).settings
    return Machine(settings, random_plugboard(settings, 0), 0, 2)


def wait(machine, seconds):
    machine.env.run(machine.wait(seconds))


def show(machine, card, seconds=1.0):
    machine.insert_card(card)
    wait(machine, seconds)


def hold(machine, seconds, up=1, down=0):
    machine.press_key(up, down)
    wait(machine, seconds)
    machine.release_key()


def fired(machine):
    return machine.read("a[*].on") > 0
