import json

import pandas as pd
import pytest

from ensviz import InputError
from ensviz.tables import read_cells
from ensviz.tables.cells import category_key
from tests.tables.files import CLEAN, file_of, read


def cells(text, names, **options):
    return read_cells(file_of(text), names, **options).to_numpy().tolist()


@pytest.mark.parametrize("top", ["", "a,b\n", " A , b\n", "New rows\n\na,b\n", "By,Bob\na,b\n"])
def test_no_data_row_is_dropped(top):
    rows = [["unknown", " x"], ["1.0", "01"], ["", ""], ["2", "y"], ["Total", ""]]
    assert cells(top + "".join(",".join(row) + "\n" for row in rows), ["a", "b"]) == rows


@pytest.mark.parametrize("top", ["", "a\n"])
def test_one_column_and_one_row(top):
    assert cells(top + "unknown\n1\n2\n", ["a"]) == [["unknown"], ["1"], ["2"]]
    assert cells(top + "New York\n", ["a"]) == [["New York"]]


def test_names_that_are_numbers():
    assert cells("2,1,0\n5,6,7\n2,1,0\n", ["0", "2"]) == [["7", "5"], ["0", "2"]]
    assert cells("0,5\n1,0\n", ["0", "1"]) == [["0", "5"], ["1", "0"]]


def test_columns_of_a_file_with_no_header_go_by_their_numbers():
    names = ["column 2", "column 3"]
    assert cells("7,1.5,a,x\n", names, header_hint=False) == [["1.5", "a"]]
    assert cells("1.5,a\n", names, header_hint=False) == [["1.5", "a"]]
    assert cells("column 3,column 2\na,1.5\n", names, header_hint=False) == [["1.5", "a"]]
    assert len(cells("lost,unknown\n1,2\n3,4\n", names, header_hint=False)) == 3


@pytest.mark.parametrize(
    ("text", "names"), [("a,b,c\n1,2,3\n", ["column 1", "b"]), ("7,8,9\n4,5,6\n", ["1", "2"])]
)
def test_no_column_is_taken_for_another_by_its_place(text, names):
    with pytest.raises(InputError, match="no column"):
        cells(text, names)


@pytest.mark.parametrize("header", ["a,c", "c,d"])
def test_a_missing_column_is_named(header):
    with pytest.raises(InputError, match=r"no column.*'b'"):
        cells(f"{header}\n1,2\n3,4\n", ["a", "b"])


def test_a_dataset_remembers_how_it_was_read():
    text = "a;d;iso;class\n1,5;13/01/2020;2020-01-02;x\n2,5;01/02/2020;2020-01-03;y\n"
    how = read(text, encoding="utf-8").X.iloc[:1].attrs["ensviz"]
    dates = {"d": True, "iso": None}
    expected = {"decimal": ",", "header": True, "dates": dates, "missing": [], "encoding": "utf-8"}
    assert json.loads(json.dumps(how)) == expected


def test_rows_keep_their_numbers_and_ids():
    dataset = read("id,a,class\n007,1.5,x\n008,2.5,\n009,3.5,y\n")
    assert (dataset.row_numbers.tolist(), dataset.ids.tolist()) == ([0, 2], ["007", "009"])
    assert read(CLEAN).ids is None


@pytest.mark.parametrize(
    "same", [["1", " 01", "1.0"], ["true", "TRUE"], ["2020-01-02", str(pd.Timestamp("2020-01-02"))]]
)
def test_spellings_of_one_category(same):
    assert set(map(category_key, same)) == {same[0]}


@pytest.mark.parametrize(
    "rows",
    [
        [["(5.25)", "(3.5)"], ["1.5", "2"], ["3", "4"]],
        [["(1;2]", "(5;7]"], ["(2;3]", "(7;9]"], ["(3;4]", "(9;11]"]],
        [["new", "newer"], *[["x", "y"], ["y", "x"]] * 8],
        [["unknown", "refused"], *[["1", "2"], ["3", "4"]] * 8],
    ],
)
def test_an_unusual_first_row_is_not_taken_for_part_of_the_header(rows):
    assert cells("a,b\n" + "".join(",".join(row) + "\n" for row in rows), ["a", "b"]) == rows
