import codecs
import csv
import io

import numpy as np
import pandas as pd
import pytest

from ensviz.reports.table_files import Download, csv_chunks, html_table


def written(table, **options):
    return b"".join(csv_chunks([table[:2], table[2:]], **options))


@pytest.mark.parametrize("options", [{}, {"float_format": "%.3g"}])
def test_csv_is_what_pandas_writes(options):
    table = pd.DataFrame(
        {
            "a, b": ['say "so"', "two\nlines", "cr\r", "", None, "é"],
            "float": [1.0, np.nan, 1e-7, -0.25, 1 / 3, 1e22],
            "single": np.float32([0.1] * 6),
            "int": range(6),
            "nullable": pd.array([1, None] * 3, dtype="Int64"),
            "flag": [True, False] * 3,
            "kind": pd.Categorical(["x", None, "y"] * 2),
        }
    )
    expected = table.to_csv(index=False, lineterminator="\r\n", **options).encode()
    assert written(table, newline="\r\n", **options) == expected


def test_a_lone_empty_label_keeps_its_row_and_a_header_is_no_formula():
    text = written(pd.DataFrame({"=A1": ["", "a", ""]})).decode()
    assert list(csv.reader(io.StringIO(text))) == [["'=A1"], [""], ["a"], [""]]


@pytest.mark.parametrize(
    ("name", "text", "marked"), [("a.csv", "é", True), ("a.csv", "e", False), ("a.tex", "é", False)]
)
def test_only_a_csv_download_with_accents_has_a_byte_order_mark(name, text, marked):
    file = Download(name, "", text.encode)
    assert file.build() == codecs.BOM_UTF8 * marked + text.encode()
    assert b"".join(file.chunks()) == text.encode()


def test_an_html_table_holds_text():
    columns = {"<a>": ["1", "&"], "b": ["", "<i>"]}
    assert html_table(columns) == html_table(pd.DataFrame(columns))
    assert ">&lt;a&gt;</th>" in html_table(columns)
    assert "<tr><td>&amp;</td><td>&lt;i&gt;</td></tr>" in html_table(columns)
