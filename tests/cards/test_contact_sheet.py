import io

import numpy as np

from mark1.cards import Deck, build_deck
from mark1.figures.contact_sheet import LAMP_COLOUR, contact_sheet

DECK = build_deck({"kind": "letters"})


def test_labels_stay_text():
    labels = [r"$\broken{$", "50%"]
    figure = contact_sheet(Deck(DECK.images, np.array(labels)))
    figure.savefig(io.BytesIO(), format="png")
    assert {*labels, "1 of 1"} <= {text.get_text() for text in figure.axes[0].texts}


def test_each_card_is_drawn_beside_what_the_cells_see():
    seen = DECK.images[::-1] > 0
    strips = contact_sheet(DECK, seen).axes[0].images
    for strip, card, cells in zip(strips, DECK.images, seen, strict=True):
        pair = strip.get_array()[2:22, 2:42]
        assert np.array_equal(pair[:, :20, 0] * 255, card)
        assert np.array_equal(np.isclose(pair[:, 20:], LAMP_COLOUR).all(axis=2), cells)
