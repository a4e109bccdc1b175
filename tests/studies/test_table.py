import csv

import numpy as np
import pytest

from mark1.studies.table import Table

ROWS = [{"label": "=1+1", "n": -3, "x": None}, {"label": "<b>", "n": np.int64(4), "x": 0.5}]


def test_rows_and_columns():
    table = Table(ROWS)
    assert list(table) == ROWS
    assert table[1:] == Table(ROWS[1:])
    assert table["n"].tolist() == [-3, 4]
    np.testing.assert_array_equal(table["x"], [np.nan, 0.5])
    with pytest.raises(KeyError, match="Did you mean label"):
        table["labl"]


def test_text_stays_text_in_a_spreadsheet_and_a_page(tmp_path):
    Table(ROWS).to_csv(tmp_path / "t.csv")
    lines = list(csv.reader((tmp_path / "t.csv").read_text().splitlines()))
    assert lines == [["label", "n", "x"], ["'=1+1", "-3", ""], ["<b>", "4", "0.5"]]
    assert "&lt;b&gt;" in Table(ROWS)._repr_html_()


def test_a_long_table_shows_its_ends():
    lines = repr(Table({"n": n} for n in range(1000))).splitlines()
    assert [line.strip() for line in (lines[1], lines[31], lines[-1])] == ["0", "(940 more)", "999"]
