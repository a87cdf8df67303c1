import datetime
import gzip
import io
import pickle
import random
import zipfile

import numpy as np
import pandas as pd
import pytest

from benchmarks.fuzz_readers import attempt, damage, samples
from ensviz import InputError
from ensviz.tables import Limits, ReadOptions, make_dataset, parse_table
from tests.tables.files import CLEAN, assert_clean, file_of, noted, read, rows, workbook

TABLE = pd.read_csv(file_of(CLEAN))
CELLS = [list(TABLE), *TABLE.astype(object).where(TABLE.notna(), None).to_numpy().tolist()]
HEAD = """% Towns\r
@RELATION 'some towns'
@attribute length REAL
@attribute count integer [1, 9]
@attribute\t'town'\t{Zürich, Köln, 'New York'}
@attribute class {red,green,never}

"""
DENSE = """@DATA
1234.5,3,Zürich,red % a remark
2.25, 1, Köln, green
% a comment
3.5,4,'New York',red,{2}
?,1,Zürich,green
5.75 5 Köln red
6.5,9,"New York",green
"""
SPARSE = """@data
{0 1234.5, 1 3}
{0 2.25, 1 1, 2 Köln, 3 green}
{0 3.5,1 4,2 'New York'}
{0 ?, 1 1, 3 green}
{0 5.75, 1 5, 2 Köln}
{0 6.5, 1 9, 2 "New York", 3 green}
"""


@pytest.mark.parametrize("body", [DENSE, SPARSE])
def test_arff(body):
    assert_clean(read(HEAD + body))


def test_a_sparse_row_leaves_out_zeros():
    assert read(HEAD + "@data\n{}\n{0 2, 3 green}\n").X["length"].tolist() == [0, 2]


def test_arff_declarations_are_obeyed():
    head = "@relation r\n@attribute a {1,2,'?','it\\'s'}\n@attribute b {x,X,y}\n@data\n"
    dataset = read(head + "1,x\n'?',X\n?,y\n'it\\'s',y\n")
    assert dataset.X["a"].dropna().tolist() == ["1", "'?'", "it's"]
    assert dataset.classes.tolist() == ["X", "x", "y"]


def test_a_declared_category_that_is_always_missing():
    text = HEAD + "@data\n1,2,?,red\n3,4,?,green\n"
    assert noted(read(text), "'town' as empty")
    assert read(text, columns=["town"]).X["town"].isna().all()


def test_a_sparse_row_that_unfolds_into_megabytes():
    head = "@relation r\n" + f"@attribute a {{{'x' * 900_000},y}}\n" * 10
    with pytest.raises(InputError, match="1,000 characters"):
        read(head + "@data\n{}\n{}\n")


def test_keel_names_its_output():
    head = "@relation r\n@attribute Out{p,q}\n@attribute A real[0,9]\n@attribute B {u,v}\n"
    dataset = read(head + "@inputs A, B\n@outputs Out\n@data\np, <null>, u\nq, 1.5, v\n")
    assert dataset.y.tolist() == ["p", "q"]
    np.testing.assert_array_equal(dataset.X["A"], [np.nan, 1.5])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEAD, "no @data"),
        (HEAD + "@data\n1,2,Köln\n", "Line 9 has 3 values"),
        (HEAD + "@data\n{7 1}\n", "Line 9 is not a sparse row"),
        (HEAD + "@data\n{0 1\n", "Line 9 is not a sparse row"),
        (HEAD + "@data\n1,2,'Köln,red\n", "Line 9 has a quote"),
        (HEAD + "@attribute bag relational\n", "Line 8 declares no"),
    ],
)
def test_broken_arff(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_a_workbook_with_notes_and_a_title():
    shifted = [[], ["Towns"], [], *([None, *row] for row in CELLS)]
    data = workbook(About=[["Read me"], ["Made by", "us"]], Data=shifted)
    raw = parse_table(data, "towns.xlsx")
    assert (raw.name, raw.sheets, raw.sheet) == ("towns", ("About", "Data"), "Data")
    assert_clean(make_dataset(raw))
    with pytest.raises(InputError, match=r"Other.*About.*Data"):
        read(data, sheet="Other")


def test_a_workbooks_numbers_and_dates_keep_their_values():
    day = datetime.date(1970, 1, 11)
    cells = [["a", "b", "day", "class"], [1.234, "0,5", day, 1], [2.345, "1,5", day, 2]]
    dataset = read(workbook(First=CELLS, Second=cells), sheet="Second")
    assert dataset.X.to_numpy().tolist() == [[1.234, 0.5, 10], [2.345, 1.5, 10]]
    assert dataset.y.tolist() == [1, 2]


def test_parquet():
    assert_clean(read(TABLE.astype({"town": "category"}).to_parquet()))
    extras = TABLE.assign(tags=[[1]] * 6, day=pd.Timestamp("1970-01-03", tz="UTC"), ok=True)
    dataset = read(extras.set_axis([5, 3, 1, 0, 2, 4]).to_parquet())
    assert dataset.X.iloc[0].tolist() == [1234.5, 3, "Zürich", 2, "true"]
    assert noted(dataset, "'tags'")


def stata(version):
    TABLE[["count"]].to_stata(file := io.BytesIO(), version=version)
    return file.getvalue()


def archive(name, contents):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr(name, contents)
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pickle.dumps(TABLE), "pickle"),
        (TABLE.to_json(orient="records"), "JSON"),
        (TABLE.to_html(), "web page"),
        (b"$FL2@(#) IBM SPSS STATISTICS 64-bit".ljust(200, b"\0"), "an SPSS data file"),
        (b"$FL3@(#) SPSS DATA FILE".ljust(200, b"\0"), "an SPSS data file"),
        (stata(114), "a Stata data file"),
        (stata(118), "a Stata data file"),
        (archive("towns.csv", CLEAN), "unpack it"),
        (archive("xl/workbook.xml", "<"), "damaged"),
        (gzip.compress(CLEAN.encode())[:-9], "cut short"),
        (TABLE.to_parquet()[:-9], "damaged"),
        (random.Random(0).randbytes(3000), "not a table"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_what_is_not_a_table(data, cause):
    with pytest.raises(InputError, match=cause):
        read(data)


TIGHT = Limits(megabytes=1, rows=50, columns=5, cells=200, classes=3)
LONG = pd.DataFrame({"a": np.arange(51) / 2, "class": np.arange(51) % 2})
PAST_LIMITS = {
    "1 MB": [b"1,a\n" * 300_000, gzip.compress(b"1" * 2**21), archive("xl/a.xml", b" " * 2**23)],
    "50 rows": [
        LONG.to_csv(index=False),
        LONG.to_csv(index=False, sep=" "),
        LONG.to_parquet(),
        HEAD + "@data\n" + "{}\n" * 51,
        workbook(Data=[[1, "a"]] * 500),
    ],
    "5 columns": ["1,2,3,4,5,a\n" * 2, "@relation r\n" + "@attribute a real\n" * 6],
    "200 cells": ["1,2,3,4,a\n" * 41],
    "3 classes": [rows("a,class", [0.5] * 8, "abcdabcd")],
}


@pytest.mark.parametrize("limit", PAST_LIMITS)
def test_past_a_limit(limit):
    for data in PAST_LIMITS[limit]:
        with pytest.raises(InputError, match=f"limit of {limit.removesuffix(' classes')}"):
            make_dataset(parse_table(file_of(data).read(), "big", limits=TIGHT))


@pytest.mark.parametrize(("shape", "limit"), [((200, 2), "50 rows"), ((2, 9), "5 columns")])
def test_a_sheet_past_a_limit_is_refused_unparsed_and_the_others_still_open(shape, limit):
    whole = io.BytesIO(workbook(big=np.ones(shape).tolist(), small=[[1, 2], [3, 4]]))
    with zipfile.ZipFile(whole) as old, zipfile.ZipFile(cut := io.BytesIO(), "w") as new:
        for name in old.namelist():  # a parser would call this sheet damaged
            text = old.read(name)
            new.writestr(name, text.partition(b"</sheetData>")[0] if "sheet1" in name else text)
    with pytest.raises(InputError, match=f"limit of {limit}"):
        parse_table(cut.getvalue(), "big", limits=TIGHT)
    assert parse_table(cut.getvalue(), "big", ReadOptions(sheet="small"), TIGHT).sheet == "small"


def test_at_the_limit():
    data = LONG[:50].to_csv(index=False).encode()
    assert parse_table(data, "big", limits=TIGHT).row_numbers[-1] == 49


def test_thousands_of_categories_take_little_memory():
    towns = [f"town {number % 5000}" for number in range(20_000)]
    dataset = read(rows("town,class", towns, "abc" * 6666 + "ab"))
    assert dataset.X["town"].nunique() == 5000
    assert dataset.X.memory_usage(deep=True).sum() < 1_000_000


def test_damaged_files_are_read_or_refused_in_one_line():
    rng = random.Random(0)
    outcomes = {
        attempt(damage(data, rng), rng)
        for name, data in samples().items()
        for _ in range(3 if name in ("xlsx", "parquet") else 25)
    }
    assert outcomes == {"read", "refused"}
