import numpy as np
import pytest
from scipy import ndimage

from mark1.cards import build_deck, build_decks
from mark1.cards.fonts import shipped_fonts
from mark1.cards.sources import KINDS
from mark1.errors import InputError


def letters(**keys):
    return build_deck({"kind": "letters", **keys})


def box(card):
    """Top, left, height and width of the figure."""
    rows, columns = ndimage.find_objects((card > 0).astype(int))[0]
    return rows.start, columns.start, rows.stop - rows.start, columns.stop - columns.start


@pytest.mark.parametrize("kind", KINDS)
def test_the_seed_decides_the_cards_on_any_retina(kind):
    table = {"kind": kind, "count": 20, "noise_fraction": 0.01}
    first, again, other = (build_deck(table, shape=(24, 31), seed=seed) for seed in (1, 1, 2))
    assert first.images.shape == (20, 24, 31)
    assert np.array_equal(first.images, again.images)
    assert not np.array_equal(first.images, other.images)


def test_every_position_appears_once_with_hard_edges():
    deck = letters(positions="every")
    assert set(np.unique(deck.images)) == {0, 255}
    for label in "EX":
        boxes = [box(card) for card in deck.images[deck.labels == label]]
        width = boxes[0][3]
        assert boxes == [(top, left, 14, width) for top in range(7) for left in range(21 - width)]


def test_wide_letters_are_squeezed_not_cut():
    for card in letters(letters="WM", height_cells=20).images:
        assert box(card) == (0, 0, 20, 20)
        assert (card == card[:, ::-1]).mean() > 0.95


def test_forms_share_a_label_and_vary_in_brightness():
    faces = ["DejaVuSans-Bold", "dejavu serif bold", "DejaVuSans", "cmb10"]
    keys = {"letters": {"G": "G", "other": "W0123456789"}, "font": {"G": faces}}
    deck = letters(**keys)
    assert deck.labels.tolist() == 4 * ["G"] + 11 * ["other"]
    assert len(np.unique(deck.images, axis=0)) == 15
    peaks = letters(**keys, brightness_range=[0.6, 1]).images.max(axis=(1, 2))
    assert 153 <= peaks.min() < 160 < 250 < peaks.max()


def test_shift_size_rotation_noise_and_grey_edges():
    assert {box(card)[0] for card in letters(shift_cells=1).images} == {2, 3, 4}
    assert {box(card)[2] for card in letters(height_spread_cells=1).images} == {13, 14, 15}
    assert {box(card)[3] for card in letters(letters="I", rotation_deg=90).images} >= {4, 14}
    noisy = letters(letters="E", noise_fraction=0.1).images
    assert (noisy != letters(letters="E").images).mean() == pytest.approx(0.1, abs=0.01)
    assert len(np.unique(letters(edges="grey").images)) > 10


def test_a_font_file_is_found_beside_the_scenario(tmp_path):
    (tmp_path / "own.ttf").write_bytes(shipped_fonts()["cmb10"].read_bytes())
    (tmp_path / "bad.ttf").write_text("not a font")
    own = build_deck({"kind": "letters", "font": "own.ttf"}, folder=tmp_path)
    assert np.array_equal(own.images, letters(font="cmb10").images)
    with pytest.raises(InputError, match=r"bad\.ttf is damaged"):
        build_deck({"kind": "letters", "font": "bad.ttf"}, folder=tmp_path)


def test_marks_keep_to_their_side():
    deck = build_deck({"kind": "left-right"})
    for card, label in zip(deck.images, deck.labels, strict=True):
        assert (card[:, :10] > 0).sum() == (36 if label == "left" else 0)
        assert (card > 0).sum() == 36


def test_shapes_are_outlines_near_the_centre():
    deck = build_deck({"kind": "shapes"})
    for card, label in zip(deck.images, deck.labels, strict=True):
        top, left, height, width = box(card)
        assert 10 <= height == width <= 16
        assert max(abs(top - (20 - width) // 2), abs(left - (20 - width) // 2)) <= 1
        assert (card[top + width // 2] > 0).sum() == 4
        assert bool(card[top, left]) == (label == "square")


@pytest.mark.parametrize("function", ["and", "or", "xor"])
def test_logic_follows_its_truth_table(function):
    deck = build_deck({"kind": "logic", "function": function})
    left, right = deck.images[:, :, :10].any(axis=(1, 2)), deck.images[:, :, 10:].any(axis=(1, 2))
    assert len(set(zip(left, right, strict=True))) == 4
    assert np.array_equal(deck.labels == "1", getattr(np, f"logical_{function}")(left, right))


def test_parity_labels_count_the_spots():
    deck = build_deck({"kind": "parity", "count": 200})
    assert [ndimage.label(card)[1] % 2 == 1 for card in deck.images] == list(deck.labels == "odd")


@pytest.mark.parametrize("shape", [(20, 20), (10, 13)])
@pytest.mark.parametrize("neighbours", [None, np.ones((3, 3))])
def test_connectedness_labels_count_the_pieces(shape, neighbours):
    deck = build_deck({"kind": "connectedness", "count": 500}, shape=shape)
    pieces = [ndimage.label(card, neighbours)[1] for card in deck.images]
    assert pieces == [1 if label == "connected" else 2 for label in deck.labels]


def local_features(deck):
    """Each cell, and how often each 3 x 3 pattern occurs: ends, bends, area and outline."""
    lit = deck.images > 0
    codes = ndimage.correlate(lit.astype(int), 2 ** np.arange(9).reshape(1, 3, 3), mode="constant")
    counts = [np.bincount(card.ravel(), minlength=512) for card in codes]
    return np.hstack([lit.reshape(len(lit), -1), counts, np.ones((len(lit), 1))])


@pytest.mark.parametrize(
    ("kind", "low", "high"),
    # Chance is 0.5 with a standard error of 0.011. Shapes show that the probe can find a cue.
    [("parity", 0.46, 0.54), ("connectedness", 0.46, 0.54), ("shapes", 0.99, 1)],
)
def test_no_local_cue_gives_the_class_away(kind, low, high):
    training, test = build_decks({"kind": kind, "count": 4000}, {"count": 2000})
    features, first = local_features(training), training.labels[0]
    ridge = features.T @ features + 10 * np.eye(features.shape[1])
    weights = np.linalg.solve(ridge, features.T @ np.where(training.labels == first, 1, -1))
    assert low <= ((local_features(test) @ weights > 0) == (test.labels == first)).mean() <= high
