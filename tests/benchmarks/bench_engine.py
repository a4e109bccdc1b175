"""The engine beside a plain NumPy perceptron on the same cards, and `run` at every size."""

import itertools

import numpy as np
from sklearn.datasets import load_digits
from timing import Measure, command, python, seconds

import mark1
from mark1.parts import Weight
from mark1.runs import Session, prepare
from mark1.settings.race import RACE_MODEL

TRIALS = 20_000
# The engine is quicker on a card that it has seen, so one deck shows each card only once.
UNREPEATED = "e-vs-x with noise"


def plain_loop(plugboard, images, targets, order):
    """No physics: a 512 x 400 product, a threshold, a 512 x 8 product, an update when wrong."""
    weights = np.zeros((len(plugboard), targets.shape[1]), np.float32)
    for card in order:
        active = (plugboard @ images[card] >= 2).astype(np.float32)
        error = targets[card] - (active @ weights > 0.5)
        if error.any():
            weights += np.outer(active, error)


def listener(name):
    def listen(machine):
        while True:
            yield machine.when(name)

    return listen


def train(setup, trials, *listened_to):
    session = Session(setup)
    for name in listened_to:
        session.machine.add_process(listener(name))
    return session.advance(trials)


def beside_the_plain_loop(setup):
    """Cards a second for both, each at its best of five turns, and the share corrected."""
    deck, rows = setup.decks[0].training, train(setup, TRIALS)
    images = (deck.images.reshape(len(deck), -1) > 127).astype(np.float32)
    codes = setup.coding.lamps(deck.labels)
    targets = (codes[:, None] >> np.arange(max(setup.coding.in_use, 8)) & 1).astype(np.float32)
    order, plugboard = rows["card"].tolist(), setup.plugboard.astype(np.float32)
    times = [
        (
            seconds(lambda: train(setup, TRIALS)),
            seconds(lambda: plain_loop(plugboard, images, targets, order)),
        )
        for _ in range(5)
    ]
    return *TRIALS / np.min(times, axis=0), 1 - rows["correct"].mean()


class Memristor(Weight):
    def pulse(self, drive, seconds):
        speed = 1 - 0.9 * (self.position / self.half_travel) ** 2
        self.position += speed * drive * seconds / self.step_s


def prepared(deck, model="mark1", part="wire-wound"):
    digits = load_digits()
    source = {"cards": (digits.images, digits.target)} if deck == "digits" else {"scenario": deck}
    keys = {"training.trials": TRIALS, "pots.part": part}
    if deck == UNREPEATED:
        source = {"scenario": "e-vs-x"}
        keys |= {"cards.positions": "random", "cards.noise_fraction": 0.01, "cards.count": TRIALS}
    return prepare(**source, model=model, seed=11, overrides=keys)[0]


def measure(folder):
    decks = itertools.product(("e-vs-x", "eight-letters", "digits"), ("mark1", "ideal"))
    races = [(deck, RACE_MODEL) for deck in ("e-vs-x", "eight-letters", "digits")]
    for deck, model in [*decks, (UNREPEATED, "mark1"), ("hasty-operator", "mark1"), *races]:
        ours, plain, corrected = beside_the_plain_loop(prepared(deck, model))
        name = f"`{deck}` on `{model}`, {corrected:.0%} corrected"
        name += f": {ours:,.0f} cards/s beside {plain:,.0f}"
        target = 0.3 if deck == "hasty-operator" or model == RACE_MODEL else 1.5
        yield Measure(name, ours / plain, "of the plain loop", at_least=target)

    pot = seconds(lambda: train(prepared("digits"), TRIALS), 3)
    for part, target in (("memistor", 0.8), ("soft-bounds", 0.8), (Memristor, 0.5)):
        own = seconds(lambda part=part: train(prepared("digits", part=part), TRIALS), 3)
        name = f"`digits` with `{part}`" if isinstance(part, str) else "with a user's own weight"
        yield Measure(name, pot / own, "of the pot's pace", at_least=target)

    setup = prepared("e-vs-x")
    silent = seconds(lambda: train(setup, TRIALS), 3)
    for name in ("s[210].on", "a[121].on", "r[0].on"):
        heard = seconds(lambda name=name: train(setup, TRIALS, name), 2)
        target = None if name == "r[0].on" else 2
        yield Measure(
            f"`e-vs-x`, listening to `{name}`", heard / silent, "times as long", at_most=target
        )
    heard = seconds(lambda: train(setup, 500, "s[*].on", "a[*].on"))
    yield Measure("`e-vs-x`, listening to every relay", 500 / heard, "cards/s")

    yield Measure("`mark1 --help`", min(command("--help")[0] for _ in range(5)), "s", at_most=0.3)
    yield Measure("`mark1 list`", min(command("list")[0] for _ in range(3)), "s")
    yield Measure("`mark1 show mark1`", min(command("show", "mark1")[0] for _ in range(3)), "s")
    for name, cache in (("first ever, compiling", folder), ("from then on", folder)):
        done = command("run", "e-vs-x", NUMBA_CACHE_DIR=str(cache))
        yield Measure(f"`mark1 run e-vs-x`, {name}", done.seconds, "s", at_most=5)
        yield Measure(f"`mark1 run e-vs-x`, {name}", done.megabytes, "MB", at_most=300)

    cards = {"cards.positions": "random", "training.trials": 5000}
    for what, usual, larger in [
        ("trials", {"training.trials": 5000}, {"training.trials": 50_000}),
        ("cards", cards | {"cards.count": 1000}, cards | {"cards.count": 10_000}),
        ("A-units", {"a_units.count": 512}, {"a_units.count": 5120}),
    ]:
        small, large = (
            seconds(lambda keys=keys: mark1.run("e-vs-x", overrides=keys), 2)
            for keys in (usual, larger)
        )
        name = f"`mark1.run`, ten times the {what}: {small:.2f} s to {large:.2f} s"
        yield Measure(name, large / small, "times", at_most=12)
        done = command("run", "e-vs-x", *(f"--set={key}={value}" for key, value in larger.items()))
        yield Measure(f"`mark1 run`, ten times the {what}", done.seconds, "s")

    done = command("run", "e-vs-x", "--set", "training.trials=1000000")
    yield Measure("`mark1 run`, a million trials", done.seconds, "s")
    yield Measure("`mark1 run`, a million trials", done.megabytes, "MB", at_most=500)
    yield Measure("`import mark1`", python("-c", "import mark1").seconds, "s")
