"""Small files, built in memory."""

import io

import openpyxl
import pandas as pd

from ensviz import read_table

CLEAN = """\
length,count,town,class
1234.5,3,Zürich,red
2.25,1,Köln,green
3.5,4,New York,red
,1,Zürich,green
5.75,5,Köln,red
6.5,9,New York,green
"""


def file_of(contents):
    return io.BytesIO(contents.encode() if isinstance(contents, str) else contents)


def read(contents, *target, **options):
    return read_table(file_of(contents), *target, **options)


def rows(header, *columns):
    lines = [",".join(map(str, row)) for row in zip(*columns, strict=True)]
    return "\n".join([header, *lines]) + "\n"


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, table in sheets.items():
        sheet = book.create_sheet(name)
        for row in table:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def noted(dataset, *words):
    return any(all(word in note for word in words) for note in dataset.notes)


def assert_clean(dataset, names=("length", "count", "town")):
    """The contents of CLEAN, written out by hand."""
    columns = [
        [1234.5, 2.25, 3.5, float("nan"), 5.75, 6.5],
        [3.0, 1.0, 4.0, 1.0, 5.0, 9.0],
        pd.Categorical(["Zürich", "Köln", "New York"] * 2),
    ]
    pd.testing.assert_frame_equal(dataset.X, pd.DataFrame(dict(zip(names, columns, strict=True))))
    assert dataset.y.tolist() == ["red", "green"] * 3
