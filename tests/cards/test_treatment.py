"""The same pixels give the same card, wherever they come from and whatever they are for."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

import mark1
from cards.drawings import folder_of
from mark1.cards import Treatment, build_deck, build_decks, picture_from_bytes, read_pictures
from mark1.runs import build_machine, prepare
from mark1.studies.readings import retina_signals

LETTERS = build_deck({"kind": "letters", "letters": "FL", "shift_cells": 2, "count": 6})
LETTERS = LETTERS.take(np.argsort(LETTERS.labels, kind="stable"))
LABELS, MASKS = LETTERS.labels, LETTERS.images > 0
QUICK = {"training.curve_cards": 0, "training.trials": 60}


def painted(figure, ground, scale=1, dtype=np.uint8):
    masks = MASKS.repeat(scale, 1).repeat(scale, 2)
    return np.where(masks[..., None] if np.ndim(figure) else masks, figure, ground).astype(dtype)


def lit(images):
    return images > 127


@pytest.mark.parametrize("scale", [1, 3])
@pytest.mark.parametrize(
    ("figure", "ground", "dtype"),
    [
        (255, 0, np.uint8),
        (0, 255, np.uint8),
        (1, 0, np.uint8),
        (16, 0, np.uint8),
        (150, 235, np.uint8),
        (255, 150, np.uint8),
        (4000, 0, np.uint16),
        (4200, 0, np.uint16),
        (300, 4200, np.uint16),
        ((255, 0, 0), (0, 0, 0), np.uint8),
        ((255, 255, 0), (255, 255, 255), np.uint8),
        ((0, 0, 0, 255), (0, 0, 0, 0), np.uint8),
    ],
)
def test_a_folder_an_array_a_table_and_the_panel_agree(tmp_path, figure, ground, dtype, scale):
    pixels = painted(figure, ground, scale, dtype)
    sources = [folder_of(pixels, LABELS, tmp_path / "cards"), (pixels, LABELS)]
    if pixels.ndim == 3:
        np.savetxt(tmp_path / "a.csv", np.c_[LABELS, pixels.reshape(6, -1)], "%s", ",")
        sources.append(tmp_path / "a.csv")
    cards = build_deck(sources[0]).images
    assert np.array_equal(lit(cards), MASKS)
    assert (cards[MASKS] > 190).all()
    for first, second in zip(sources, sources[1:] + sources[:1], strict=True):
        training, test = build_decks(first, second)
        dropped = (sources[0] / "F" / "000.png").read_bytes()
        assert np.array_equal(training.images, cards)
        assert np.array_equal(test.images, cards)
        assert np.array_equal(picture_from_bytes(dropped, treatment=training.treatment), cards[0])


def test_a_large_array_is_reduced_as_its_file_is(tmp_path):
    pixels = np.full((1, 1500, 1100), 240, np.uint8)
    pixels[0, 301, 200:900] = pixels[0, 301:1200, 555] = 30
    from_file = build_deck(folder_of(pixels, "T", tmp_path)).images
    assert lit(from_file).sum() > 15
    assert np.array_equal(build_deck((pixels, ["T"])).images, from_file)


def test_one_white_serves_the_deck_and_a_hot_pixel_does_not_set_it():
    pixels = painted(1000, 0, dtype=np.uint16)
    pixels[1] //= 5
    pixels[2, 0, 0] = 60_000
    deck = build_deck((pixels, LABELS))
    assert [card[mask].max() for card, mask in zip(deck.images, MASKS, strict=True)][:3] == [
        255,
        51,
        255,
    ]
    later = build_decks((pixels, LABELS), (pixels[1:2], ["F"]))[1]
    assert np.array_equal(later.images, deck.images[1:2])


def test_bytes_are_not_read_on_a_deeper_decks_scale():
    deep, plain = painted(1000, 0, dtype=np.uint16), painted(255, 0)
    assert np.array_equal(build_decks((deep, LABELS), (plain, LABELS))[1].images, plain)


def test_a_folder_too_large_to_keep_gives_the_same_cards(tmp_path, monkeypatch):
    monkeypatch.setattr("mark1.cards.folders.KEPT_BYTES", 1000)
    folder = folder_of(painted(0, 255), LABELS, tmp_path)
    assert np.array_equal(build_deck(folder).images, LETTERS.images)


def test_one_folder_may_hold_two_depths(tmp_path):
    pictures = [*painted(255, 0)[:3], *painted(65535, 0, dtype=np.uint16)[3:]]
    assert np.array_equal(build_deck(folder_of(pictures, LABELS, tmp_path)).images, LETTERS.images)


def framed(pixels, width, tone):
    inside = pixels[:, width:-width, width:-width]
    return np.pad(inside, ((0, 0), (width, width), (width, width)), constant_values=tone)


def shaded(pixels, where):
    y, x = np.indices(pixels.shape[1:]) / pixels.shape[1]
    return np.uint8(pixels * np.where(where(x, y), 0.55, 1))


PAPER = painted(20, 235, 10)
SPOILT = {
    "a fine frame": framed(PAPER, 1, 0),
    "a bold frame": framed(PAPER, 6, 0),
    "a grey frame": framed(PAPER, 2, 128),
    "a frame round a black card": framed(255 - PAPER, 1, 255),
    "a shadow on a corner": shaded(PAPER, lambda x, y: (x > 0.5) & (y > 0.55)),
    "a shadow on most of it": shaded(PAPER, lambda x, y: x > 0.4),
    "a pencil's shadow": shaded(PAPER, lambda x, y: abs(x - y) < 0.1),
}


@pytest.mark.parametrize("pixels", SPOILT.values(), ids=SPOILT)
def test_frames_and_shadows_leave_the_cards_as_they_were(pixels):
    assert np.array_equal(build_deck((pixels, LABELS)).images, LETTERS.images)
    assert np.array_equal(build_decks((PAPER, LABELS), (pixels, LABELS))[1].images, LETTERS.images)


def test_a_box_round_nothing_is_a_figure():
    box = framed(np.full((1, 200, 200), 235, np.uint8), 2, 20)
    card = lit(build_decks((PAPER, LABELS), (box, ["F"]))[1].images[0])
    assert np.array_equal(card, np.pad(np.zeros((18, 18)), 1, constant_values=1))


@pytest.mark.parametrize("on_paper", [True, False])
def test_bold_letters_cropped_tight_keep_their_ink(tmp_path, on_paper):
    cards = build_deck({"kind": "letters", "letters": "BEX"}).images.repeat(5, 1).repeat(5, 2)
    tight = [card[ndimage.find_objects(card // 255)[0]] for card in cards]
    assert np.mean(tight[0] > 0) > 0.6
    folder = folder_of([255 - card if on_paper else card for card in tight], "BEX", tmp_path)
    roomy = (PAPER if on_paper else 255 - PAPER), LABELS
    for deck in (build_deck(folder), build_decks(roomy, folder)[1]):
        assert deck.turned.tolist() == [on_paper] * 3


@pytest.mark.parametrize(("side", "pen"), [(28, 2), (70, 3), (70, 2), (400, 2)])
def test_an_outline_is_closed_at_the_s_relays(side, pen):
    draws, pictures = np.random.default_rng(0), []
    for turn in np.linspace(0, np.pi / 4, 30):
        angles = turn + np.arange(5) * np.pi / 2 + np.pi / 4
        corners = side * (
            draws.uniform(0.42, 0.58, 2) + 0.35 * np.c_[np.cos(angles), np.sin(angles)]
        )
        page = Image.new("L", (side, side), 255)
        for at, tone in enumerate((0, 40, 0, 90)):
            ImageDraw.Draw(page).line(corners[at : at + 2].ravel().tolist(), tone, pen)
        pictures.append(np.asarray(page))
    setup, _ = prepare(cards=(pictures, np.arange(30) % 2))
    for relays in retina_signals(build_machine(setup), setup.decks[0].training.images, 0):
        assert (ndimage.binary_fill_holes(relays) & ~relays).sum() > 30


def test_every_later_deck_gets_the_training_decks_crop(cli):
    folder_of(PAPER, LABELS, Path("large"))
    folder_of(np.pad(PAPER, ((0, 0), (300, 0), (0, 300)), mode="edge"), LABELS, Path("small"))
    Path("first.toml").write_text(
        '[cards]\npath = "large"\ncrop = true\n'
        '[[events]]\nat_trial = 30\naction = "change_deck"\ncards = { path = "small" }\n'
    )
    first = mark1.run("first.toml", overrides=QUICK, out="first")
    Path("next.toml").write_text('start_from = "first"\n[cards]\npath = "small"\n')
    cropped = first.setup.decks[0].training.images
    for setup in (first.setup, prepare("next.toml")[0]):
        assert np.array_equal(setup.decks[-1].training.images, cropped)
    uncropped = prepare("next.toml", overrides={"cards.crop": False})[0].decks[0].training
    assert lit(uncropped.images).sum() < lit(cropped).sum() / 4
    assert mark1.classify("first", "small").accuracy == 1


def test_a_deck_is_not_treated_again_for_a_key_that_is_not_about_pictures():
    negatives = build_deck({"images": 255 - LETTERS.images, "labels": LABELS, "ink": "light"})
    decks = prepare(cards=negatives, overrides={"cards.hold_out_fraction": 0.3})[0].decks[0]
    assert lit(decks.training.images).mean() > 0.5


@pytest.mark.parametrize(
    ("usual_ink", "usual_white_level", "is_turned"),
    [("auto", None, True), ("auto", 16.0, True), ("dark", None, True), ("light", None, True),
     ("unturned", 255.0, False), ("mixed", None, False)],
)  # fmt: skip
def test_format_1_treatments_still_apply(tmp_path, usual_ink, usual_white_level, is_turned):
    stored = {"ink": "auto", "white_level": None, "crop": False}
    treatment = Treatment(**stored, usual_ink=usual_ink, usual_white_level=usual_white_level)
    folder = folder_of(painted(0, 255), LABELS, tmp_path)
    assert np.array_equal(
        lit(read_pictures([folder], treatment=treatment).images), is_turned == MASKS
    )


def test_run_says_what_it_read_from_a_users_deck(cli):
    folder_of(PAPER, LABELS, Path("paper"))
    short = "--set", "training.trials=4"
    line = f"6 cards, 2 labels (F, L); all turned over; {MASKS.mean():.0%} of cells lit."
    assert cli("run", "--cards", "paper", *short).out.startswith(
        f"Read from paper, to train on: {line}\n"
    )
    assert json.loads(cli("run", "--cards", "paper", "--json", *short).out)["trials"] == 4
    assert "Read from" not in cli("run", "or").out


def test_dark_ink_is_not_read_on_the_levels_of_pale_pencil():
    later = build_decks((painted(150, 235), LABELS), (painted(10, 180), LABELS))[1]
    assert np.array_equal(lit(later.images), MASKS)


def test_one_card_on_another_scale_does_not_quietly_blank_the_rest():
    pixels, labels = np.tile(painted(1, 0), (4, 1, 1)), np.tile(LABELS, 4)
    pixels[7] *= 255
    with pytest.raises(mark1.InputError, match=r"nearly every card is blank.*check card 7"):
        build_decks((pixels, labels))


def test_start_from_ignores_a_deck_that_was_never_reached(cli):
    folder_of(PAPER, LABELS, Path("paper"))
    Path("first.toml").write_text(
        '[cards]\npath = "paper"\ncrop = true\n[[events]]\nat_s = 1e6\n'
        'action = "change_deck"\ncards = { path = "paper", crop = false }\n'
    )
    mark1.run("first.toml", overrides=QUICK, out="first")
    Path("next.toml").write_text('start_from = "first"\n[cards]\npath = "paper"\n')
    assert prepare("next.toml")[0].decks[0].training.treatment.crop
