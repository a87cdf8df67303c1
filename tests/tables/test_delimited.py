import csv
import gzip
import re
import unicodedata

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ensviz import InputError
from tests.tables.files import CLEAN, assert_clean, noted, read, rows

HEAD, BODY = CLEAN.split("\n", 1)
SEMICOLONS = CLEAN.replace(",", ";")
SPACES = CLEAN.replace("\n,", "\n?,").replace("New York", '"New York"').replace(",", "   ")
SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1234", "1.234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "currency": CLEAN.replace("1234.5", '"$1,234.50"'),
    "runs of spaces": SPACES,
    "spaces and decimal commas": SPACES.replace(".", ","),
    "spaces before quotes": CLEAN.replace("New York", '"New York"').replace(",", ", "),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 with no mark": CLEAN.encode("utf-16-le"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "accents apart": unicodedata.normalize("NFD", CLEAN),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Towns, by size\n\n" + CLEAN,
    "padded title": "Towns,,,\nRows,6,,\n,,,\n" + CLEAN,
    "comments": "# made today\n" + CLEAN.replace("red\n", "red\n# checked\n", 1),
    "separator line": "sep=;\n" + SEMICOLONS,
    "group names": "Sizes,,Places,\n" + CLEAN,
    "units": f"{HEAD}\ncm,items,,\n{BODY}",
    "empty rows": CLEAN.replace("red\n", "red\n\n,,,\n  \n") + ",,,\n" * 2000,
    "empty columns": re.sub(r"(?m)^(.+)$", r",\1,,", CLEAN),
    "delimiter after data only": f"{HEAD}\n" + BODY.replace("\n", ",\n"),
    "total and source": CLEAN + "Total,23,,\nSource: a survey\n",
    "repeated header": CLEAN.replace("red\n", f"red\n{HEAD}\n", 1),
    "saved index": rows("," + HEAD, range(6), BODY.splitlines()),
    "shuffled index": rows("," + HEAD, [40, 7, 19, 3, 88, 5], BODY.splitlines()),
    "saved index, saved again": rows("Unnamed: 0," + HEAD, range(6), BODY.splitlines()),
    "R's row names": rows(HEAD, range(1, 7), BODY.splitlines()),
    **{f"missing as {m}": CLEAN.replace("\n,", f"\n{m},") for m in ("?", "NA", "n/a", "#DIV/0!")},
    "untidy labels": CLEAN.replace("red", " RED ", 1).replace("green", "green.", 1),
}


@pytest.mark.parametrize("name", SAME)
def test_a_file_as_people_save_it_reads_as_a_clean_one(name):
    assert_clean(read(SAME[name]))


def test_a_clean_file_needs_no_notes_and_every_guess_has_one():
    assert read(CLEAN).notes == ()
    assert noted(read(SAME["title"]), "Skipped", "Towns")
    assert noted(read(SAME["Windows-1252"]), "cp1252")
    assert noted(read(SAME["total and source"]), "Total")
    assert noted(read(BODY), "header option")


def test_no_header():
    assert_clean(read(BODY), ["column 1", "column 2", "column 3"])
    assert read(BODY, 3).y.name == "column 3"
    assert len(read(BODY, header=True).y) == 5


def test_a_header_over_nothing_but_categories():
    body = "x,o,win\no,o,lose\nx,x,win\no,x,lose\n"
    assert list(read("left,right,end\n" + body).X) == ["left", "right"]
    assert len(read(body).y) == 4


@pytest.mark.parametrize("header", ["0,1,2", "2019,2020,kind", "7,3,label"])
def test_numbers_as_column_names(header):
    dataset = read(rows(header, [0.5, 1.5, 2.5, 3.5], [9, 8, 7, 5], [0, 1, 0, 1]))
    assert list(dataset.X) == header.split(",")[:2]


def test_a_first_row_that_is_mostly_empty_is_still_data():
    assert len(read(",,,red\n" + BODY + "7,,,green\n").y) == 8
    assert len(read(f"{HEAD}\n,,,red\n{BODY}").y) == 7


def test_repeated_names_are_numbered():
    assert_clean(read("a,a,a (2),class\n" + BODY), ["a", "a (3)", "a (2)"])


def test_skip_overrules_the_guess():
    assert_clean(read("1,2,3,4\n5,6,7,8\n" + CLEAN, skip=2))


def test_a_comma_that_could_mean_either_is_not_guessed():
    text = "size;class\n1,234;a\n5,678;b\n"
    with pytest.raises(InputError, match=r"'1,234'.*decimal option"):
        read(text)
    assert read(text, decimal=",").X["size"].tolist() == [1.234, 5.678]
    assert read(text, decimal=".").X["size"].tolist() == [1234, 5678]


def test_other_columns_settle_what_a_point_means():
    assert read("a;b;class\n1.234;0,5;x\n999;1,5;y\n").X["a"].tolist() == [1234, 999]
    assert noted(read("a;class\n1.234;x\n999;y\n"), "'1.234'", "decimal option")


def test_a_long_column_is_read_to_its_end():
    cells = ["1,5"] * 1500 + [" 2,5", "NA"]
    text = "a;class\n" + "".join(f"{cell};{i % 2}\n" for i, cell in enumerate(cells))
    np.testing.assert_array_equal(read(text).X["a"][-3:], [1.5, 2.5, np.nan])


@pytest.mark.parametrize("labels", [["é", "à"], ["São João", "“ação”"], ["blåbær", "µm ±°"]])
def test_a_few_western_accents_are_windows_1252(labels):
    assert read(rows("size,class", [1.5, 2.5], labels).encode("cp1252")).y.tolist() == labels


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("word", ["病阑份溜", "磁車表ォ", "Регу", "Łódź", "İzmir", "€"])
def test_unicode_is_never_taken_for_a_code_page(word, encoding):
    labels = [word, "Köln"] * 20
    assert read(rows(f"{word},class", [1.5] * 40, labels).encode(encoding)).y.tolist() == labels


def test_another_encoding():
    text = "размер,класс\n1.5,да\n2.5,нет\n".encode("cp1251")
    assert read(text, encoding="cp1251").y.tolist() == ["да", "нет"]
    assert noted(read(text), "encoding option")
    with pytest.raises(InputError, match="encoding option"):
        read(text, encoding="utf-8")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "1,2,a,b,red\n", "Line 8 has 5 cells"),
        (CLEAN + "1,2", "Line 8 has 2 cells"),
        (CLEAN.replace("green", '"green', 1), "Line 3 opens a quote"),
        ("a,class\n1,5,2,x\n1,7,3,y\n", "2 names but the rows have 4"),
        (HEAD, "no rows"),
        (" \n", "empty"),
        ("size\n1\n2\n", "only one column"),
    ],
)
def test_a_broken_table_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_rows_that_leave_off_their_last_empty_cells():
    dataset = read("class,a,b\nx,1.5,2\ny,2.5\nx,3.5\ny,4.5\n")
    assert dataset.X["b"].isna().tolist() == [False, True, True, True]
    assert noted(dataset, "3 short rows")


WORDS = ["oak", "red fir", "Köln", "a,b", "a;b", 'the "elm"', "None", "l'if", "=1+1", "x|y"]


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    pairs = draw(st.integers(3, 20))

    def words(count):  # every word comes at least twice, as categories do
        return rng.permutation(np.tile(np.resize(rng.choice(WORDS, count, False), pairs), 2))

    table = {"size": rng.normal(size=2 * pairs).round(2) * 4 + 0.0625}
    for number, kind in enumerate(draw(st.lists(st.sampled_from("fiw"), max_size=5))):
        values = rng.normal(size=2 * pairs) * 10.0 ** rng.integers(-6, 7)
        values[1:][rng.random(2 * pairs - 1) < 0.2] = np.nan
        made = {"f": values, "i": values.round(), "w": pd.Categorical(words(3))}
        table[f"{kind} {number}"] = made[kind]
    return pd.DataFrame(table), words(2)


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(
    tables(),
    st.sampled_from([",.", ";.", ";,", "\t.", "\t,", "|.", " .", ",,"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["", "?"]),
    st.sampled_from(["header", "title", "index", "bare"]),
)
def test_random_tables_in_random_dialects(table, marks, encoding, end, quoting, missing, top):
    X, y = table
    text = X.assign(kind=y).to_csv(
        sep=marks[0],
        decimal=marks[1],
        lineterminator=end,
        quoting=quoting,
        na_rep="?" if marks[0] == " " else missing,
        header=top != "bare",
        index=top == "index",
    )
    dataset = read((f"Survey{end}{end}{text}" if top == "title" else text).encode(encoding))
    if top == "bare":
        X = X.set_axis([f"column {n + 1}" for n in range(X.shape[1])], axis="columns")
    pd.testing.assert_frame_equal(dataset.X, X, check_exact=True)
    assert dataset.y.tolist() == y.tolist()


def test_a_file_is_split_into_chunks_between_rows_only(monkeypatch):
    monkeypatch.setattr("ensviz.tables.readers.delimited._MIN_CHUNK_BYTES", 20)
    monkeypatch.setattr("ensviz.tables.readers.delimited._CHUNK_BYTES_PER_COLUMN", 1)
    cells = ['"two\nlines, quoted"', "one"] * 30
    dataset = read(rows("a,b,c,class", np.arange(60) / 4, np.arange(60) / 8, cells, "xy" * 30))
    assert dataset.X["b"].tolist() == (np.arange(60) / 8).tolist()
    assert dataset.X["c"].tolist() == ["two lines, quoted", "one"] * 30


def test_a_word_far_down_a_column_of_numbers():
    dataset = read(rows("a,b,class", [0.5] * 300, [*np.arange(299) / 4, "lost"], "xy" * 150))
    assert dataset.X["b"].isna().sum() == 1 and noted(dataset, "'lost'", "row 300")
