"""Choosing a workbook's sheet, and finding the table on it."""

import io

import numpy as np
import openpyxl
import pytest

from ensviz import InputError
from ensviz.dashboard.reading import Reading
from ensviz.tables import Limits, parse_table
from tests.tables.files import noted, read, workbook

NAMES = [f"m{number}" for number in range(24)]
VALUES = np.random.default_rng(0).normal(size=(30, 24)).round(1).tolist()
DATA = [[*NAMES, "state"], *([*row, "ab"[number % 2]] for number, row in enumerate(VALUES))]
CODEBOOK = [["Name", "Type", "Meaning"], *([name, "number", f"About {name}"] for name in NAMES)]
FIRST_SHEETS = {
    "a codebook": CODEBOOK,
    "value labels": [
        [name.upper(), code, word] for name in NAMES for code, word in enumerate("ny")
    ],
    "prose": [[f"Point {number}", f"What we did on day {number}"] for number in range(25)],
}


@pytest.mark.parametrize("name", FIRST_SHEETS)
def test_a_first_sheet_that_describes_the_data_is_passed_over(name):
    dataset = read(workbook(About=FIRST_SHEETS[name], Data=DATA))
    assert (list(dataset.X), len(dataset.y)) == (NAMES, 30)
    assert noted(dataset, "sheet 'Data'", "sheet option")


def test_a_codebook_is_passed_over_for_a_shorter_table_too():
    assert noted(read(workbook(About=CODEBOOK, Data=DATA[:9])), "'About' only describes it")


def test_data_in_words_is_not_taken_for_the_codebook_of_its_summary():
    towns = ["Leeds", "York", "Hull"]
    data = [["town", "class"], *([towns[n % 3], "ab"[n % 2]] for n in range(30))]
    assert parse_table(workbook(Data=data, Totals=[towns, [10, 10, 10]]), "x").sheet == "Data"


def test_a_refusal_names_the_other_sheets():
    with pytest.raises(InputError, match=r"one class.*sheet 'Same'.*sheet option picks 'Data'"):
        read(workbook(Same=[["a", "class"], *([n / 2, "x"] for n in range(30))], Data=DATA))


def with_stray(address, **others):
    book = openpyxl.load_workbook(io.BytesIO(workbook(Data=DATA, **others)))
    book["Data"][address] = "oops"
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("address", "extent"),
    [
        ("XFD1048576", "row 1,048,576 and column XFD"),
        ("A1048576", "row 1,048,576 and column Y"),
        ("XFD2", "row 31 and column XFD"),
        ("ALL90000", "row 90,000 and column ALL"),
    ],
)
def test_a_sheet_that_a_stray_cell_makes_too_large_is_refused_with_its_extent(address, extent):
    with pytest.raises(InputError, match=f"'Data' reaches to {extent}.*only 3. rows.*stray cell"):
        read(with_stray(address))


@pytest.mark.parametrize(
    ("address", "extent"),
    [("C900", "row 900 and column Y"), ("BA9", "row 31 and column BA"), ("BA900", "row 900")],
)
def test_a_nearer_stray_cell_is_left_out_with_a_note(address, extent):
    dataset = read(with_stray(address))
    assert dataset.X.to_numpy().tolist() == VALUES and dataset.y.name == "state"
    assert noted(dataset, extent, "1 stray cell")


def test_the_page_offers_the_other_sheets_of_one_that_is_refused():
    reading = Reading("book.xlsx", with_stray("XFD1048576", Copy=DATA)).read(Limits())
    assert reading.sheets == ("Data", "Copy") and "stray cell" in reading.problem
    assert len(reading.changed(sheet="Copy").read(Limits()).dataset.y) == 30
