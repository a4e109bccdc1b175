import contextlib
import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mark1.errors import InputError
from mark1.tables import column_name, filled_lines, find_table

COLUMNS = ("timems", "ohms")


def curve(folder, text):
    path = folder / "curve.csv"
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    table = find_table(path, 10_000, lambda names: {*COLUMNS} <= {*map(column_name, names)})
    columns = [[*map(column_name, table.names)].index(name) for name in COLUMNS]
    return [tuple(row) for _, numbers, _ in table.batches(columns) for row in numbers.tolist()]


@pytest.mark.parametrize(
    "text",
    [
        "time_ms,ohms\n0.5,1200\n10,9000.25\n",
        "\ufeffTime (ms);OHMS\r\n0,5;1200\r\n10;9000,25\r\n;\r\n",
        "time_ms\tohms\r0,5\t1.200\r10\t9.000,25",
        'Cell 7, bench 2\n\n,,\nohms,note,time_ms\n"1,200","a, b",0.5\n\n9000.25,5" lens,10\n',
        "# time_ms  ohms\n 0.5   1200\n10 9000.25 \n",
        "time_ms against ohms\ntime_ms,ohms\n0.5,1200\n10,9000.25\n",
        'sep=,\n"time_ms", "ohms",,\n"0,5", 1.2e3 ,,\n"time_ms", "ohms"\n+10,"9000,25"\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    assert curve(tmp_path, text) == [(0.5, 1200), (10, 9000.25)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time_ms,ohms\n\n0,5,1200\n", "line 3: the row has 3 cells, not 2"),
        ("time_ms,ohms\n1\n", "line 2: the row has 1 cells"),
        ("time_ms,ohms\n1,nan\n", "line 2: ohms = 'nan'"),
        ("time_ms,ohms\n1,1e999\n", "line 2: ohms = '1e999'"),
        ("time_ms;ohms\n1;1,200\n", "line 2: ohms = '1,200' could have a decimal comma"),
        ('time_ms,ohms\n1,"2\n3,4\n', "line 2: a quotation mark"),
        ('time_ms,ohms,note\n1,2,"a\n3,4,b"\n', "line 2: a quotation mark.*line break"),
        ("time_ms,ohms\n1,2\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_table_gets_a_message_with_the_file_and_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=f"curve.csv.*{message}"):
        curve(tmp_path, text)


def test_a_packed_file_is_held_to_the_limit_once_unpacked(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"1,2\n" * 5000))
    with pytest.raises(InputError, match="over the limit"):
        list(filled_lines(tmp_path / "a.gz", 1000))


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.text('01.,;\t"\n e-\0', max_size=40), st.sampled_from(",;\t"))
def test_any_text_is_read_or_refused(tmp_path_factory, rows, separator):
    with contextlib.suppress(InputError):
        points = curve(tmp_path_factory.getbasetemp(), f"time_ms{separator}ohms\n{rows}")
        assert len(points) <= len(rows.split("\n"))
