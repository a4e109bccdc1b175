import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mark1.errors import InputError
from mark1.tables import read_table

COLUMNS = ("time_ms", "ohms")


def curve(folder, text):
    path = folder / "curve.csv"
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return [(row.number("time_ms"), row.number("ohms")) for row in read_table(path, COLUMNS)]


@pytest.mark.parametrize(
    "text",
    [
        "time_ms,ohms\n0.5,1200\n10,9000.25\n",
        "\ufeffTime (ms);OHMS\r\n0,5;1200\r\n10;9000,25\r\n;\r\n",
        "time_ms\tohms\r0,5\t1.200\r10\t9.000,25",
        'Cell 7, bench 2\n\n,,\nohms,note,time_ms\n"1,200","a\nb",0.5\n\n9000.25,5" lens,10\n',
        'sep=,\n"time_ms", "ohms",,\n"0,5", 1.2e3 ,,\ntime_ms,ohms\n+10,"9000,25"\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    assert curve(tmp_path, text) == [(0.5, 1200), (10, 9000.25)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header row has time_ms, ohms"),
        ("time_ms,volts\n1,2\n", "no header row has ohms"),
        ("time_ms,ohms,Ohms\n1,2,3\n", "two columns are named ohms"),
        ("time_ms,ohms\n\n", "no rows"),
        ("time_ms,ohms\n\n0,5,1200\n", "line 3: 3 cells under a header of 2"),
        ("time_ms,ohms\n1\n", "line 2: ohms = ''"),
        ("time_ms,ohms\n1,nan\n", "line 2: ohms = 'nan'"),
        ("time_ms,ohms\n1,1e999\n", "line 2: ohms = '1e999'"),
        ("time_ms;ohms\n1;1,200\n", "line 2: ohms = '1,200' could have a decimal comma"),
        ('time_ms,ohms\n1,"2\n3,4\n', "line 2: a quotation mark"),
        ("time_ms,ohms\n1,2\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_table_gets_a_message_with_the_file_and_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=f"curve.csv.*{message}"):
        curve(tmp_path, text)


def test_optional_columns_and_whole_numbers(tmp_path):
    path = tmp_path / "cords.csv"
    path.write_text("A unit,Sign\n3.0,+\n3.5,-\n")
    first, second = read_table(path, ["a_unit"], optional=["sign", "note"])
    assert first.cells == {"a_unit": "3.0", "sign": "+"}
    assert first.integer("a_unit") == 3
    with pytest.raises(InputError, match=r"line 3: a_unit = 3\.5"):
        second.integer("a_unit")


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.text('01.,;\t"\n e-\0', max_size=40), st.sampled_from(",;\t"))
def test_any_text_is_read_or_refused(tmp_path_factory, rows, separator):
    with contextlib.suppress(InputError):
        points = curve(tmp_path_factory.getbasetemp(), f"time_ms{separator}ohms\n{rows}")
        assert 0 < len(points) <= len(rows.split("\n"))
