"""Headers of several rows, as surveys export them, and headers of numbers."""

import csv
import io
import json

import numpy as np
import pandas as pd
import pytest

from ensviz import InputError
from ensviz.tables import read_cells
from ensviz.tables.options import Limits, ReadOptions
from ensviz.tables.readers import read_file
from ensviz.tables.schema import Schema
from ensviz.tables.schema.own_rows import own_rows
from tests.tables.files import file_of, noted, read, workbook

RNG = np.random.default_rng(0)
ROWS = 40


def as_csv(table):
    csv.writer(file := io.StringIO()).writerows(table)
    return file.getvalue()


def as_workbook(table):
    return workbook(Sheet=[[None if cell == "" else cell for cell in row] for row in table])


def picks(*values):
    return [values[index] for index in RNG.permutation(ROWS) % len(values)]


def body(*columns):
    return [list(row) for row in zip(*columns, strict=True)]


CODES = ["StartDate", "Progress", "Duration (in seconds)", "Email", "Q1", "Q2", "arm"]
QUESTIONS = [
    "Start Date",
    "Progress",
    "Duration (in seconds)",
    "Email",
    "Cups?\nA day",
    "Tea?",
    "arm",
]
TAGS = [json.dumps({"ImportId": f"QID{number}"}, separators=",:") for number in range(7)]
ANSWERS = body(
    [f"2024-03-{day % 28 + 1:02} 10:00:00" for day in range(ROWS)],
    [100] * ROWS,
    RNG.integers(30, 900, ROWS).tolist(),
    [""] * ROWS,
    picks(0, 1, 2, 3, 4),
    picks("Yes", "No"),
    picks("control", "treated"),
)
ASKED = ["Respondent ID", "Like pets?", "Which pets?", "", "", "Rank these", "", "Renter"]
CHOICES = ["", "Response", "Cat", "Dog", "Fish", "Cat", "Dog", "Response"]
JOINED = [
    *("Respondent ID", "Like pets?", "Which pets?: Cat", "Which pets?: Dog", "Which pets?: Fish"),
    *("Rank these: Cat", "Rank these: Dog", "Renter"),
]
TICKS = body(
    range(9000, 9000 + 37 * ROWS, 37),
    picks("Yes", "No"),
    picks("Cat", ""),
    ["Dog"] * ROWS,
    picks("Fish", "", ""),
    picks(1, 2),
    picks(1, 2),
    picks("Yes", "No"),
)
SIZES = body(*RNG.normal(size=(4, ROWS)).round(2).tolist(), picks("ill", "well"))


def only(columns, *tables):
    return [[[row[at] for at in columns] for row in table] for table in tables]


# Each is the rows of a header, the single row that means the same, and the data.
HEADERS = {
    "questions and tags": ([CODES, QUESTIONS, TAGS], [CODES], ANSWERS),
    "questions": ([CODES, QUESTIONS], [CODES], ANSWERS),
    "tags and no numbers": only([5, 6], [CODES, QUESTIONS, TAGS], [CODES], ANSWERS),
    "few answers": ([CODES, QUESTIONS, TAGS], [CODES], ANSWERS[:4]),
    "a title too": ([["Tea survey"], [], CODES, QUESTIONS, TAGS], [CODES], ANSWERS),
    "choices": ([ASKED, CHOICES], [JOINED], TICKS),
    "choices and a title": ([["Pets"], ASKED, CHOICES], [JOINED], TICKS),
    "choices of words": only([0, 1, 2, 3, 4, 7], [ASKED, CHOICES], [JOINED], TICKS),
    "one tick box question": only([0, 2, 3, 4, 7], [ASKED, CHOICES], [JOINED], TICKS),
    "groups of repeated names": (
        [["Before", "", "After", "", ""], ["mass", "pulse", "mass", "pulse", "state"]],
        [["Before: mass", "Before: pulse", "After: mass", "After: pulse", "state"]],
        SIZES,
    ),
    "two levels from pandas": (
        [["x", "x", "y", "y", "state"], ["mean", "sd", "mean", "sd", ""]],
        [["x: mean", "x: sd", "y: mean", "y: sd", "state"]],
        SIZES,
    ),
    "numbered columns": ([list("abcde"), [f"({n})" for n in range(1, 6)]], [list("abcde")], SIZES),
}
# These have a row that might be data, so it would get a prediction.
DOUBTFUL = {
    "units": ([list("abcde"), ["cm", "cm", "kg", "", ""]], [list("abcde")], SIZES),
    "single choices": only([0, 1, 7], [ASKED, CHOICES], [JOINED], TICKS),
}


@pytest.mark.parametrize("write", [as_csv, as_workbook])
@pytest.mark.parametrize("name", HEADERS | DOUBTFUL)
def test_a_header_of_several_rows_reads_as_one_of_a_single_row(name, write):
    header, plain, data = (HEADERS | DOUBTFUL)[name]
    found, wanted = (read(write([*top, *data]), plain[0][-1]) for top in (header, plain))
    pd.testing.assert_frame_equal(found.X, wanted.X)
    assert found.y.tolist() == [row[-1] for row in data]
    assert noted(found, "skip option")


@pytest.mark.parametrize("write", [as_csv, as_workbook])
@pytest.mark.parametrize("name", HEADERS | DOUBTFUL)
def test_predicting_and_exporting_find_the_rows_that_training_did(name, write):
    header, plain, data = (HEADERS | DOUBTFUL)[name]
    contents = write([*header, *data])
    dataset = read(contents, plain[0][-1])
    schema = Schema.fit(dataset.X)
    encoded = schema.transform(file_of(contents))
    assert len(encoded) == len(data) + (name in DOUBTFUL)
    np.testing.assert_array_equal(encoded[dataset.row_numbers], schema.transform(dataset.X))
    own = own_rows(dataset)
    assert own.notes == () and bool(own.call) == (write is as_csv)


@pytest.mark.parametrize("n_rows", [1, 2, 3, 5])
@pytest.mark.parametrize("name", [name for name in HEADERS if name != "few answers"])
def test_a_header_of_several_rows_is_found_above_very_few_rows(name, n_rows):
    header, (names,), data = HEADERS[name]
    for start in range(8):
        contents = as_csv([*header, *data[start : start + n_rows]])
        table = read_file(contents.encode(), ReadOptions(), Limits(), b"")
        assert [column.heading for column in table.columns] == names
        assert len(table.columns[0].cells) == n_rows
        assert len(read_cells(file_of(contents), names[:-1])) == n_rows


@pytest.mark.parametrize("name", ["questions and tags", "questions", "choices"])
def test_a_survey_with_one_response_is_refused_for_its_single_class(name):
    header, _, data = HEADERS[name]
    with pytest.raises(InputError, match=f"only one class, '{data[0][-1]}'"):
        read(as_csv([*header, data[0]]))


@pytest.mark.parametrize("age", ["", "unknown"])
def test_a_named_row_to_predict_is_no_part_of_the_header_for_lacking_its_number(age):
    rows = [["", "age", "colour"], ["ann", age, "red"], ["bob", 31, "blue"], ["cy", 45, "green"]]
    assert list(read_cells(file_of(as_csv(rows)), ["age", "colour"])["colour"]) == [
        row[2] for row in rows[1:]
    ]


def test_a_model_that_knows_only_the_upper_names_skips_the_lower_row_too():
    assert len(read_cells(file_of(as_csv([ASKED, CHOICES, *TICKS])), ["Like pets?"])) == ROWS


def test_the_skip_option_picks_the_row_of_names_or_keeps_every_row():
    text = as_csv([CODES, QUESTIONS, TAGS, *ANSWERS])
    assert (list(read(text, skip=1).X)[-2:], len(read(text, skip=1).y)) == (
        ["Cups? A day", "Tea?"],
        ROWS,
    )
    assert len(read(text, skip=0).y) == ROWS + 2
    assert len(read(text, skip=1, header=True).y) == ROWS + 1


def test_exports_that_were_joined_end_to_end():
    header = [CODES, QUESTIONS, TAGS]
    joined = read(as_csv([*header, *ANSWERS[:15], *header, *ANSWERS[15:]]))
    assert joined.fingerprint == read(as_csv([CODES, *ANSWERS])).fingerprint


@pytest.mark.parametrize(
    "first",
    [["unknown", "n.d.", "", "", "ill"], [0.1, 0.2, 0.3, 0.4, "new"], ["", "", "", "", "new"]],
)
def test_an_odd_first_row_of_data_is_kept(first):
    assert len(read(as_csv([list("abcde"), first, *SIZES])).y) == ROWS + 1


@pytest.mark.parametrize("write", [as_csv, as_workbook])
@pytest.mark.parametrize(
    "names", [[400, 402, 404, 406], [1, 2, 3, 4], [0.5, 1, 1.5, 2], [7157, 672, 1956, 348]]
)
def test_a_header_of_numbers_but_for_the_class(names, write):
    dataset = read(write([[*names, "variety"], *SIZES]))
    assert (list(dataset.X), dataset.y.name) == (list(map(str, names)), "variety")
    assert len(dataset.y) == ROWS


@pytest.mark.parametrize("first", [[0.1, 0.2, 0.3, 0.4, "ill"], [0.3, -1.2, 0.8, 0.1, "rare"]])
def test_a_first_row_of_numbers_that_could_be_data_is_data(first):
    assert len(read(as_csv([first, *SIZES])).y) == ROWS + 1
