"""Figures in one piece or two, built so that no local feature tells which."""

from itertools import pairwise
from pathlib import Path

from numpy.random import RandomState
from pydantic import Field

from mark1.cards.deck import MAX_CARDS, Deck, Shape
from mark1.cards.recipe import WHITE, Figure, Recipe, blank_deck
from mark1.errors import InputError

LEAST_SIDE_CELLS = 10


class Connectedness(Recipe):
    """Three wandering strands, with the middle one joined to a neighbour at each end.

    Joined to both neighbours, it makes one snake. Joined twice to the same one, it makes a loop
    and leaves a strand loose. The strands and either joint are drawn without regard to the
    label, so a part of the card that does not reach both ends looks alike in the two classes.
    """

    count: int = Field(2000, ge=2, le=MAX_CARDS)

    def figures(self, shape: Shape, random: RandomState, folder: Path) -> Deck:
        if min(shape) < LEAST_SIDE_CELLS:
            raise InputError(
                f'kind = "connectedness" needs at least {LEAST_SIDE_CELLS} cells each way.'
            )
        deck = blank_deck(["connected", "disconnected"], self.count, shape)
        for card, label in zip(deck.images, deck.labels, strict=True):
            _draw(card.T if random.randint(2) else card, label == "connected", random)
        return deck


def _draw(card: Figure, connected: bool, random: RandomState) -> None:
    height, width = card.shape
    toss = iter(random.random_sample(6 + 4 * width).tolist())

    def pick(low: int, high: int) -> int:
        return low + int(next(toss) * (high - low))

    # Each strand keeps to a band, and bends are two cells apart, so nothing touches by chance.
    upper_gap = pick(height // 6, height // 2 - 1)
    lower_gap = pick(height // 2 + 1, height - height // 6)
    bands = (0, upper_gap), (upper_gap + 1, lower_gap), (lower_gap + 1, height)
    left, right = pick(0, width // 4), width - 1 - pick(0, width // 4)
    bends = [left]
    while bends[-1] + 6 <= right:
        bends.append(bends[-1] + pick(2, 5))
    strands = [[pick(*band) for _ in bends] for band in bands]
    for rows in strands:
        for row, (start, end) in zip(rows, pairwise([*bends, right]), strict=True):
            card[row, start : end + 1] = WHITE
        for column, step in zip(bends[1:], pairwise(rows), strict=True):
            card[min(step) : max(step) + 1, column] = WHITE

    at_left = pick(0, 2)
    at_right = 1 - at_left if connected else at_left
    card[strands[at_left][0] : strands[at_left + 1][0], left] = WHITE
    card[strands[at_right][-1] : strands[at_right + 1][-1], right] = WHITE
