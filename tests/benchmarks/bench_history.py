"""`history`, `diagnose`, `classify`, `cards` and `cords`, at the usual size and at ten times it."""

from timing import Measure, command, seconds

import mark1
from mark1.cards import build_deck, write_deck


def both(name, arguments, job):
    yield Measure(f"mark1 {name}", command(*arguments).seconds, "s")
    yield Measure(f"{name}, from Python", seconds(job), "s")


def measure(folder):
    mark1.diagnose("or")
    yield Measure("history, 1 seed, from Python", seconds(lambda: mark1.history(seeds=1)), "s")
    yield Measure("mark1 history, 10 seeds", command("history").seconds, "s", at_most=60)
    for scale in (1, 10):
        yield from at_scale(folder, scale)


def at_scale(folder, scale):
    count, a_units = 2000 * scale, 512 * scale
    deck, run = folder / f"{scale}.npz", folder / f"run-{scale}"
    recipe = {"kind": "letters", "positions": "random", "noise_fraction": 0.01, "count": count}
    write_deck(build_deck(recipe), deck)
    mark1.run("left-right", overrides={"a_units.count": a_units}, out=run)
    sheet, cords = folder / "sheet.png", folder / "cords.csv"
    yield from both(
        f"diagnose, {count:,} separable cards",
        ("diagnose", "--cards", deck),
        lambda: mark1.diagnose(cards=deck),
    )
    yield from both(
        f"diagnose, {count:,} parity cards",
        ("diagnose", "parity", "--set", f"cards.count={count}"),
        lambda: mark1.diagnose("parity", overrides={"cards.count": count}),
    )
    yield from both(
        f"classify, {count:,} pictures",
        ("classify", folder / "run-1", deck),
        lambda: mark1.classify(folder / "run-1", deck),
    )
    yield from both(
        f"cards, {count:,} cards",
        ("cards", "--cards", deck, "--out", sheet),
        lambda: mark1.contact_sheet(cards=deck, out=sheet),
    )
    yield from both(
        f"cords, {a_units:,} A-units",
        ("cords", run, "--out", cords),
        lambda: mark1.cords(run, cords),
    )
