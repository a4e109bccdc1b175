"""Loading large decks, and refusing oversized files, each as a whole process."""

import numpy as np
from PIL import Image
from timing import Measure, python

from mark1.cards import image_files, npz, pixel_table
from mark1.cards.deck import MAX_CARDS

CARDS = 60_000
DISTINCT = 500

LOAD = """
import sys
from mark1.cards import build_deck
assert len(build_deck(sys.argv[1])) == int(sys.argv[2])
"""
REFUSE = """
import sys
from mark1 import InputError
from mark1.cards import build_deck
try:
    build_deck(sys.argv[1])
except InputError as error:
    assert "over the limit" in str(error), error
else:
    sys.exit("The file was not refused.")
"""


def measure(folder):
    for side in (20, 28):
        greys = np.random.default_rng(0).integers(0, 256, (DISTINCT, side, side), np.uint8)
        name = f"{CARDS:,} cards of {side} x {side}"
        deck, table = folder / "deck.npz", folder / "deck.csv"
        images = np.resize(greys, (CARDS, side, side))
        np.savez_compressed(deck, images=images, labels=np.arange(CARDS) % 10)
        yield from loaded(f"{name}, .npz", deck)
        yield from loaded(f"{name}, CSV", write_table(table, greys, "d", CARDS))
    yield from loaded(f"{name}, CSV of decimals", write_table(table, greys / 255, ".4f", CARDS))
    yield from refusals(folder)


def refusals(folder):
    deck, table, image = folder / "deck.npz", folder / "deck.csv", folder / "photos/a/a.png"
    with table.open("wb") as file:
        file.truncate(pixel_table.MAX_BYTES + 1)
    yield from refused("a CSV of too many bytes", table, 1, 100)

    # Rows can only be counted by reading them.
    write_table(table, np.zeros((DISTINCT, 20, 20), int), "d", MAX_CARDS + DISTINCT)
    yield from refused("a CSV of too many cards", table, 10, 400)

    count = npz.MAX_BYTES // 1000**2 + 1
    images = np.broadcast_to(np.uint8(0), (count, 1000, 1000))
    np.savez_compressed(deck, images=images, labels=np.arange(count) % 2)
    yield from refused("an .npz that unpacks too large", deck, 1, 100)

    image.parent.mkdir(parents=True)
    Image.new("1", (10_000, image_files.MAX_PIXELS // 10_000 + 1)).save(image)
    yield from refused("an image of too many pixels", folder / "photos", 1, 100)


def write_table(path, pictures, style, count):
    rows = "".join(
        f"{card % 10}," + ",".join(format(pixel, style) for pixel in picture.flat) + "\n"
        for card, picture in enumerate(pictures)
    )
    with path.open("w") as file:
        file.writelines([rows] * (count // len(pictures)))
    return path


def loaded(name, path):
    return figures(f"load {name}", python("-c", LOAD, path, CARDS), 10, 1000)


def refused(name, path, seconds, megabytes):
    return figures(f"refuse {name}", python("-c", REFUSE, path), seconds, megabytes)


def figures(name, process, seconds, megabytes):
    yield Measure(name, process.seconds, "s", at_most=seconds)
    yield Measure(f"{name}, memory", process.megabytes, "MB", at_most=megabytes)
