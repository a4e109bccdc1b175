import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mark1 import InputError
from mark1.cord_list import read_cord_list, write_cord_list
from mark1.settings import load_scenario

HEADER = "a_unit,s_unit,sign\n"
SETTINGS = load_scenario(overrides={"a_units.count": 50}).settings


def read(folder, text):
    (folder / "cords.csv").write_bytes(text.encode())
    return read_cord_list(folder / "cords.csv", SETTINGS)


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "0,105,1\n2,399,-1\n",
        "\ufeffMy board\r\n\r\nSign;A unit;S-unit;Note\r\n+;0;105;red\r\n;;;\r\n\u2212;2;399;\r\n",
        "a_unit\ts_unit\tsign\n0.0\t105.0\tExcitatory\n2\t399\tI\n",
        HEADER + "0,105,+1\n2,399,-1.0\n",
    ],
)
def test_the_same_cords_however_they_are_saved(text, tmp_path):
    expected = np.zeros((50, 400))
    expected[0, 105], expected[2, 399] = 1, -1
    assert (read(tmp_path, text) == expected).all()


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("50,0,1", "line 2: a_unit = 50: it should be from 0 to 49"),
        ("0,400,1", "line 2: s_unit = 400"),
        ("0,-1,1", "line 2: s_unit = -1"),
        ("0,1.5,1", "whole number"),
        ("0,1,2", "line 2: sign = '2'"),
        ("0,1", "line 2: the row has 2 cells, not 3"),
        ("0,1,1\n0,1,-1", "line 3: a second cord"),
        ("", "no rows"),
        ("\n".join(f"{unit},7,1" for unit in range(41)), "S-unit 7 has 41 cords and 40 sockets"),
    ],
)
def test_a_wrong_row_is_named(rows, words, tmp_path):
    with pytest.raises(InputError, match=words):
        read(tmp_path, HEADER + rows)


def test_a_long_list_that_exports_imports(tmp_path):
    keys = {"a_units.count": 1300, "plugboard.max_cords_per_s_unit": 1300}
    cords = np.random.default_rng(0).choice(np.int8([-1, 1]), (1300, 400))
    write_cord_list(cords, path := tmp_path / "cords.csv")
    assert np.array_equal(read_cord_list(path, load_scenario(overrides=keys).settings), cords)
    path.write_text(path.read_text() + "0,0,1")
    with pytest.raises(InputError, match="line 520002: a second cord"):
        read_cord_list(path, load_scenario(overrides=keys).settings)


@given(st.lists(st.sampled_from([*'01-+,,;."e \n\u00b2\u0663', "1e400", "0,1,1\n"])).map("".join))
def test_any_text_gives_cords_or_a_message(tmp_path, rows):
    try:
        assert np.abs(read(tmp_path, HEADER + rows)).max() == 1
    except InputError as error:
        assert "cords.csv" in str(error)  # noqa: PT017
