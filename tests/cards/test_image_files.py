import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from cards.drawings import as_image, folder_of, pen, photograph, save
from mark1.cards import build_deck, build_decks, picture_from_bytes, read_pictures
from mark1.errors import InputError

DECK = build_deck({"kind": "letters", "letters": "FL", "positions": "every"})
CARD = build_deck({"kind": "letters", "letters": "F"}).images[0]
LARGE = np.kron(CARD, np.ones((10, 10), np.uint8))


def card_of(path):
    return read_pictures([path]).images[0]


def coloured(figure, ground):
    return Image.fromarray(np.where(LARGE[..., None], figure, ground).astype(np.uint8))


@pytest.mark.parametrize(
    "image",
    [
        Image.fromarray(LARGE),
        Image.fromarray(255 - LARGE),
        Image.fromarray(LARGE == 0),
        Image.fromarray(LARGE[:, 30:-30]),
        Image.fromarray(60000 - LARGE.astype(np.uint16) * 200),
        Image.fromarray(LARGE.astype(np.uint16) * 16),
        coloured((0, 0, 160), (250, 240, 200)),
        coloured((200, 0, 0), (0, 0, 0)).quantize(),
        coloured((255, 255, 0), (255, 255, 255)),
        coloured((255, 0, 0), (0, 130, 0)),
        coloured((0, 0, 0, 255), (0, 0, 0, 0)),
        coloured((255, 255, 255, 255), (255, 255, 255, 0)),
        coloured((0, 0, 0, 255), (255, 255, 255, 255)),
    ],
)
def test_every_form_of_image_gives_the_same_card(tmp_path, image):
    path = save(image, tmp_path / "f.png")
    assert np.array_equal(card_of(path), CARD)
    assert np.array_equal(picture_from_bytes(path.read_bytes(), (20, 20)), CARD)


def test_a_photograph_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # Orientation: turn a quarter clockwise to view
    path = save(Image.fromarray(np.rot90(255 - LARGE)), tmp_path / "f.jpg", exif=exif)
    assert np.array_equal(card_of(path) > 127, CARD > 127)


@pytest.mark.parametrize("letter", "LX")
@pytest.mark.parametrize(
    ("side", "width", "scene"),
    [
        (28, 1, {}),
        (2000, 4, {}),
        (600, 3, {"shadow": True}),
        (600, 3, {"shadow": True, "darkness": 0.3}),
        (600, 4, {"desk": True}),
    ],
)
def test_a_pen_stroke_on_paper_lights_an_unbroken_line(tmp_path, letter, side, width, scene):
    ink = pen(letter, side, width)
    lit = card_of(save(photograph(ink, **scene), tmp_path / "photo.jpg")) > 127
    crossed = np.zeros((20, 20), bool)
    crossed[tuple(axis * 20 // side for axis in np.nonzero(ink))] = True
    around = np.ones((3, 3))
    assert not (lit & ~ndimage.binary_dilation(crossed, around)).any()
    assert not (crossed & ~ndimage.binary_dilation(lit, around)).any()
    assert ndimage.label(lit, around)[1] == 1


def test_images_of_the_retinas_size_are_unchanged(tmp_path):
    greys = np.random.default_rng(0).integers(0, 256, (6, 20, 20), np.uint8)
    mixed = np.array([CARD, 255 - CARD] * 3)
    for number, images in enumerate([greys, np.maximum(greys, 150), mixed]):
        folder = folder_of(images, "aaabbb", tmp_path / str(number))
        training, test = build_decks(folder, folder)
        assert np.array_equal(training.images, images)
        assert np.array_equal(test.images, images)


def test_a_deck_on_paper_is_turned_over_as_a_whole_unless_told_not_to(tmp_path):
    folder = folder_of(255 - DECK.images, DECK.labels, tmp_path)
    deck = build_deck(folder)
    assert np.array_equal(deck.images, DECK.images)
    for card, path in zip(deck.images, sorted(folder.glob("*/*")), strict=True):
        assert np.array_equal(picture_from_bytes(path.read_bytes(), treatment=deck.treatment), card)
    for stated in build_decks({"path": folder, "ink": "light"}, folder):
        assert np.array_equal(stated.images, 255 - DECK.images)


def test_a_figure_that_fills_its_picture_follows_the_deck(tmp_path):
    frame = np.pad(np.zeros((160, 160), np.uint8), 20, constant_values=255)
    deck = build_deck(folder_of([255 - LARGE, LARGE, 255 - LARGE, 255 - frame], "abcd", tmp_path))
    assert np.array_equal(deck.images, [CARD, CARD, CARD, frame[::10, ::10]])


def test_crop_makes_size_and_place_irrelevant(tmp_path):
    small = np.pad(LARGE[::2, ::2], ((10, 300), (250, 0)))
    deck = build_deck({"path": folder_of([LARGE, small], "ab", tmp_path), "crop": True})
    assert ((deck.images[0] > 127) == (deck.images[1] > 127)).mean() > 0.97


def test_pictures_are_named_and_labelled_only_where_all_have_labels(tmp_path):
    folder = folder_of([CARD, LARGE], "ab", tmp_path)
    (folder / "a" / "Thumbs.db").write_text("")
    (folder / "a" / "._000.png").write_text("")
    for side_file in ("IMG_O0001.AAE", "000.MOV", "000.txt", "000.png:Zone.Identifier"):
        (folder / "a" / side_file).write_text("x")
    _, names, labels = read_pictures([folder])
    assert names == [str(folder / "a" / "000.png"), str(folder / "b" / "001.png")]
    assert labels.tolist() == ["a", "b"]
    assert read_pictures([folder, folder / "a"]).labels is None


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        (
            "a/cut.png",
            lambda path: path.write_bytes(save(as_image(pen("X")), path).read_bytes()[:99]),
            "damaged",
        ),
        ("a/photo.heic", lambda path: path.write_text("x"), "not an image"),
        ("a/huge.png", lambda path: Image.new("1", (10000, 9000)).save(path), "80 megapixels"),
        (
            "a/pages.tif",
            lambda path: save(as_image(CARD), path, save_all=True, append_images=[as_image(CARD)]),
            "several frames",
        ),
        ("loose.png", lambda path: save(as_image(CARD), path), "no label"),
        ("c", lambda path: path.mkdir(), "no pictures"),
        ("a/more", lambda path: path.mkdir(), "folder inside"),
    ],
)
def test_nothing_in_a_folder_is_dropped_silently(tmp_path, name, spoil, message):
    folder = folder_of([CARD, CARD], "ab", tmp_path)
    spoil(folder / name)
    with pytest.raises(InputError, match=message) as error:
        build_deck(folder)
    assert str(error.value).startswith(str(folder / name))


def test_a_hairline_shows_beside_a_solid_part(tmp_path):
    picture = np.zeros((400, 400))
    picture[40:240, 40:240] = picture[330, 40:360] = 1
    lit = card_of(save(as_image(1 - picture), tmp_path / "both.png")) > 127
    assert np.array_equal(lit, picture.reshape(20, 20, 20, 20).any(axis=(1, 3)))
