import io
import warnings

import numpy as np

from mark1.cards import Deck, build_deck
from mark1.cards.fonts import shipped_fonts
from mark1.figures import style
from mark1.figures.contact_sheet import LAMP_COLOUR, contact_sheet

DECK = build_deck({"kind": "letters"})


def test_labels_stay_text():
    labels = [r"$\broken{$", "50%"]
    figure = contact_sheet(Deck(DECK.images, np.array(labels)))
    figure.savefig(io.BytesIO(), format="png")
    assert {*labels, "1 of 1"} <= {text.get_text() for text in figure.axes[0].texts}


def test_a_label_is_drawn_in_a_system_font_that_has_it(monkeypatch):
    # STIX stands in for the system's fonts: it has this bold letter, and DejaVu has not.
    monkeypatch.setattr(style, "_system_fonts", lambda: [str(shipped_fonts()["STIXGeneralBol"])])
    style._family_with.cache_clear()
    with warnings.catch_warnings(action="error"):
        figure = contact_sheet(Deck(DECK.images, np.array(["\U0001d400", "E"])))
        figure.savefig(io.BytesIO(), format="png")
    style._family_with.cache_clear()
    label = next(text for text in figure.axes[0].texts if text.get_text() == "\U0001d400")
    assert label.get_fontfamily()[-1] == "STIXGeneral"


def test_each_card_is_drawn_beside_what_the_cells_see():
    seen = DECK.images[::-1] > 0
    strips = contact_sheet(DECK, lambda _: seen).axes[0].images
    for strip, card, cells in zip(strips, DECK.images, seen, strict=True):
        pair = strip.get_array()[2:22, 2:42]
        assert np.array_equal(pair[:, :20, 0] * 255, card)
        assert np.array_equal(np.isclose(pair[:, 20:], LAMP_COLOUR).all(axis=2), cells)
