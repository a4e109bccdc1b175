import contextlib
import gzip
import io
import struct
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mark1.cards import build_deck, build_decks, read_pictures, write_deck
from mark1.errors import InputError

DECK = build_deck({"kind": "letters", "letters": "0123"})
PIXELS = [f"p{number}" for number in range(400)]


def table(*, on="255", off="0", separator=",", last=False):
    rows = []
    for label, card in zip(DECK.labels, DECK.images, strict=True):
        cells = [on if pixel else off for pixel in card.ravel()]
        rows.append(separator.join([*cells, label] if last else [label, *cells]) + "\n")
    return "".join(rows)


def read(path, text):
    path.write_bytes(text.encode())
    return build_deck(path)


def assert_is_the_deck(deck):
    assert np.array_equal(deck.images, DECK.images)
    assert deck.labels.tolist() == DECK.labels.tolist()


@pytest.mark.parametrize("name", ["deck.npz", "DECK.NPZ", "deck.txt"])
def test_a_written_deck_reads_back(tmp_path, name):
    write_deck(DECK, tmp_path / name)
    assert_is_the_deck(build_deck({"path": name}, folder=tmp_path))


def test_a_stored_deck_keeps_its_treatment_and_is_not_treated_twice(tmp_path):
    deck = build_deck({"images": 255 - DECK.images, "labels": DECK.labels, "ink": "dark"})
    write_deck(deck, tmp_path / "deck.npz")
    stored = build_deck(tmp_path / "deck.npz")
    assert stored.treatment == deck.treatment
    pictures = read_pictures([tmp_path / "deck.npz"], treatment=stored.treatment)
    assert_is_the_deck(pictures)
    assert pictures.names[1].endswith("deck.npz[1]")


def test_greys_are_not_lost_to_grids(tmp_path):
    with pytest.raises(InputError, match="greys"):
        write_deck(build_deck({"kind": "letters", "edges": "grey"}), tmp_path / "deck.txt")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"images": DECK.images, "labels": DECK.labels.astype(object)}, "pickled"),
        ({"x": DECK.images, "y": DECK.labels}, "no array is named images.*x, y"),
        ({"images": DECK.images}, "no labels"),
        ({"images": DECK.images, "mark1_deck": '{"format": 2}'}, "later release"),
    ],
)
def test_a_bad_npz_gets_a_message(tmp_path, arrays, message):
    np.savez(tmp_path / "bad.npz", **arrays)
    with pytest.raises(InputError, match=f"bad.npz.*{message}"):
        build_deck(tmp_path / "bad.npz")


def test_an_npz_is_refused_on_its_declared_size(tmp_path):
    header = io.BytesIO()
    declared = {"descr": "|u1", "fortran_order": False, "shape": (10**9, 20, 20)}
    np.lib.format.write_array_header_1_0(header, declared)
    with zipfile.ZipFile(tmp_path / "huge.npz", "w") as archive:
        archive.writestr("images.npy", header.getvalue())
    with pytest.raises(InputError, match="over the limit"):
        build_deck(tmp_path / "huge.npz")


@pytest.mark.parametrize(
    "text",
    [
        table(),
        table(on="1", separator="\t"),
        table(on="True", off="False"),
        table(on='"255"', off='"0"', separator=", "),
        table(on="1,0", off="0,0", separator=";").replace("\n", ";;\r\n\r\n"),
        "\ufeffMy cards, 2024\n,,,\n" + ",".join(["Label", *PIXELS]) + "\n" + table(),
        ",".join([*map(str, range(400)), "label"]) + "\n" + table(last=True),
        ",".join(["id", "class", *PIXELS]) + "\n" + "".join(f"9,{r}\n" for r in table().split()),
        "".join(",".join(f"{int(n):.18e}" for n in r.split(",")) + "\n" for r in table().split()),
        table(last=True),
        table(on="1", off="-1", separator=" "),
        "# my cards\n" + table(on="  1.0", off=" -1.0", separator=" "),
        "# " + " ".join(["label", *PIXELS]) + "\n" + table(separator=" "),
        ",".join(["Ziffer", *PIXELS]) + "\n" + table(),
        ",".join(["", *map(str, range(401))]) + "".join(f"\n7,{r}" for r in table().split()),
    ],
    ids=range(15),
)
def test_a_csv_reads_the_same_however_it_was_saved(tmp_path, text):
    assert_is_the_deck(read(tmp_path / "deck.csv", text))


@pytest.mark.parametrize("name", ["deck.txt", "zip.train", "digits", "deck.data.gz"])
@pytest.mark.parametrize("on", ["1", "255"])
def test_a_table_may_have_any_name(tmp_path, name, on):
    data = table(on=on, separator=" ").encode()
    (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    assert_is_the_deck(build_deck(tmp_path / name))
    assert_is_the_deck(read_pictures([tmp_path / name]))


def test_labels_may_be_a_column_each(tmp_path):
    np.savetxt(tmp_path / "a.data", np.c_[DECK.images.reshape(4, -1), np.eye(4)], "%.4f")
    assert_is_the_deck(build_deck(tmp_path / "a.data"))


@pytest.mark.parametrize("labels", [["007", "7"], ["True", "False"], [*"0" * 60, *"AB"]])
def test_labels_stay_as_they_were_typed(tmp_path, labels):
    deck = read(tmp_path / "a.csv", "".join(f"{label},200,200,0,0\n" for label in labels))
    assert deck.labels.tolist() == labels


@pytest.mark.parametrize("header", ["", ",".join(map(str, range(65)))])
def test_a_label_column_in_doubt_must_be_named(tmp_path, header):
    pixels = np.random.default_rng(0).integers(0, 17, (24, 64))
    path = tmp_path / "last.csv"
    np.savetxt(path, np.c_[pixels, np.arange(24) % 2], "%d", ",", header=header, comments="")
    with pytest.raises(InputError, match=r"last\.csv.* Set cards\.label_column to first or last"):
        build_deck(path)
    with pytest.raises(InputError, match=r"Set test_cards\.label_column"):
        build_decks(DECK, path)
    with pytest.raises(InputError, match=r"cards\.label_column = 'lost'.*Did you mean last"):
        build_deck({"path": path, "label_column": "lost"})
    for column in ("Last", 64) if header else ("last",):
        deck = build_deck({"path": path, "label_column": column})
        assert deck.labels.tolist() == [*"01"] * 12
        assert np.array_equal(deck.images, build_deck((pixels, deck.labels)).images)
    training, test = build_decks({"path": path, "label_column": "last"}, path)
    assert np.array_equal(test.labels, training.labels)
    assert np.array_equal(read_pictures([path], treatment=training.treatment).labels, test.labels)


def idx(array):
    return struct.pack(f">2xBB{array.ndim}I", 8, array.ndim, *array.shape) + array.tobytes()


@pytest.mark.parametrize("ending", ["-idx{}-ubyte", "-idx{}-ubyte.gz", ".idx{}-ubyte"])
def test_idx_files_load_as_a_pair(tmp_path, ending):
    pack = gzip.compress if ending.endswith(".gz") else bytes
    images = tmp_path / f"t10k-images{ending.format(3)}"
    labels = tmp_path / f"t10k-labels{ending.format(1)}"
    images.write_bytes(pack(idx(DECK.images)))
    with pytest.raises(InputError, match=r"no labels.*idx labels file"):
        build_deck(images)
    labels.write_bytes(pack(idx(np.arange(4, dtype=np.uint8))))
    assert_is_the_deck(build_deck(images))
    with pytest.raises(InputError, match="Name the images file"):
        build_deck(labels)
    images.write_bytes(pack(idx(DECK.images)[:-1]))
    with pytest.raises(InputError, match="length does not fit"):
        build_deck(images)
    images.write_bytes(pack(struct.pack(">4I", 2051, 10**9, 28, 28)))
    with pytest.raises(InputError, match="over the limit"):
        build_deck(images)


@pytest.mark.parametrize("marks", [(".", "#"), ("0 ", "1 ")])
def test_a_folder_of_bare_grids_is_a_deck(tmp_path, marks):
    for label, card in zip(DECK.labels, DECK.images, strict=True):
        (tmp_path / label).mkdir()
        rows = ("".join(marks[cell // 255] for cell in row) for row in card)
        (tmp_path / label / "a.txt").write_text("\n".join(rows))
    assert_is_the_deck(build_deck(tmp_path))
    assert_is_the_deck(read_pictures([tmp_path]))
    assert np.array_equal(read_pictures([tmp_path / "2" / "a.txt"]).images[0], DECK.images[2])


def test_a_csv_without_labels_can_be_classified(tmp_path):
    np.savetxt(tmp_path / "new.csv", DECK.images.reshape(4, -1), "%d", ",")
    images, _, labels = read_pictures([tmp_path / "new.csv"])
    assert np.array_equal(images, DECK.images)
    assert labels is None


def test_grids_read_as_hands_type_them(tmp_path):
    text = "My cards\n\nLabel = a b\r\n# . \r\n. #\r\n\r\n# the other\nlabel:X\n  0X\n\n  1-\n"
    deck = read(tmp_path / "deck.txt", text)
    assert deck.labels.tolist() == ["a b", "X"]
    assert np.array_equal(deck.images[0], np.kron(np.eye(2), np.full((10, 10), 255)))
    assert np.array_equal(deck.images[1], 255 - deck.images[0])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "", "no cards"),
        ("a.csv", "3" + ",nan" * 400 + "\n" + table(), "line 1: column 2 = 'nan'"),
        ("a.csv", table() + "3,0,0\n", "line 5: the row has 3 cells, not 401"),
        ("a.csv", "3,0,0\n" + table(), "line 1: the row has 3 cells, not 401"),
        ("a.csv", table().replace("\n2,0,", "\n2,0,0,"), "line 3: the row has 402 cells"),
        ("a.csv", table().replace("\n2,0,", "\n2,nan,"), "line 3: column 2 = 'nan'"),
        ("a.csv", table().replace("\n2,", "\n,"), "line 3: no label"),
        ("a.csv", table().replace("0\n3,", "o\n3,"), "line 3, column 401 has a pixel of NaN"),
        ("a.csv", table(on="1").replace("\n2,0,", "\n2,11,"), "line 3, column 2 has a pixel of 11"),
        ("a.csv", table(on="1").replace("\n2,0,", "\n2,2,"), "line 3, column 2 has a pixel of 2"),
        ("a.csv", table(on="1").replace("\n2,0,", "\n2,-1,"), "line 3, column 2 has a pixel of -1"),
        ("a.csv", table().replace("\n2,0,", "\n2,2550,"), "line 3, column 2 has a pixel of 2550"),
        ("a.csv", table().replace("\n", ",0,0\n"), "402 pixels make no square"),
        ("a.gz", "text", "cannot be read"),
        ("a.csv", table() + "Total" + ",510" * 400, "looks like a sum"),
        ("a.txt", "label: a\n#.\n#\n", "line 3: the row has 1 cells"),
        ("a.txt", "label: a\n#.\n#o\n", "line 3: '#o' is not a row"),
        ("a.txt", "#.\n.#\nlabel: a\n#.\n.#\n", "line 1: a grid has no label"),
        ("a.txt", "label: a\n#.\n.#\nlabel: b\n#.\n", "line 4: this card is 1 x 2"),
        ("a.txt", "label: a\nlabel: b\n#.\n", "line 1: a label has no grid"),
        ("a.npz", "text", "not an .npz"),
        ("a.xlsx", "PK\3\4", "not a deck"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_gets_a_message_with_its_name_and_cause(tmp_path, name, text, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(tmp_path / name, text)


@pytest.mark.parametrize("name", ["fuzz.csv", "fuzz.txt", "fuzz.npz"])
@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.lists(st.tuples(st.integers(0, 999), st.sampled_from(b'01,;"\n#. e-\0\xff')), max_size=4))
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, name, damage):
    path = tmp_path_factory.getbasetemp() / name
    write_deck(DECK, path.with_suffix(".npz"))
    data = bytearray(
        {
            ".csv": b"label,a1,a2,a3,a4\nE,0,1,1,0\nX,1,0,0,1\n",
            ".txt": b"label: E\n#.\n.#\n\nlabel: X\n.#\n#.\n",
        }.get(path.suffix)
        or path.read_bytes()
    )
    for at, byte in damage:
        data[at % len(data)] = byte
    path.write_bytes(data)
    with contextlib.suppress(InputError):
        deck = build_deck(path)
        assert deck.images.shape == (len(deck.labels), 20, 20)


def test_a_test_table_follows_the_training_tables_label_column_or_is_refused(tmp_path):
    pixels = DECK.images.reshape(4, -1).copy()
    pixels[0, 0] = 255
    for name, labels in (("training", [0, 1, 0, 1]), ("test", [0] * 4)):
        np.savetxt(tmp_path / name, np.c_[pixels, labels], "%d")
    cards = {"path": tmp_path / "training", "label_column": "last"}
    training, test = build_decks(cards, tmp_path / "test")
    assert test.labels.tolist() == ["0"] * 4
    assert np.array_equal(test.images, training.images)
    (tmp_path / "test").write_text(table())
    with pytest.raises(InputError, match=r"Set test_cards\.label_column"):
        build_decks(cards, tmp_path / "test")


def test_a_spaced_table_is_no_grid_for_having_the_label_x(tmp_path):
    deck = read(tmp_path / "a.txt", table(on="1", separator=" ").replace("\n3 ", "\nX "))
    assert deck.labels.tolist() == [*"012X"]
    assert np.array_equal(deck.images, DECK.images)
