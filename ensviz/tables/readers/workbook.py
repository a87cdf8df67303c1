"""Read Excel and OpenDocument workbooks.

The library that reads them sets aside memory for the whole span of a sheet, and aborts its process
if it cannot. A tiny file can ask for terabytes that way, so it runs in a process of its own.
"""

import io
import pickle
import re
import subprocess
import zipfile
from collections.abc import Sequence
from datetime import date, datetime
from itertools import pairwise
from typing import Any

import pandas as pd
import pyarrow as pa

from ensviz._utils import progress
from ensviz._utils.errors import InputError
from ensviz.tables.options import Limits, ReadOptions
from ensviz.tables.raw import RawTable, naming_sheets
from ensviz.tables.readers.capped import run_capped
from ensviz.tables.readers.header import SAMPLE_ROWS, detect_header
from ensviz.tables.wording import counted, listed, quoted

_XML_SIZE_RATIO = 5  # a sheet's XML is about this many times the size of the same table as CSV
_EXTRA_ROWS = 100  # rows allowed for titles and totals, before the table itself is counted
# A cell is a stray if this many empty rows, or empty columns, lie between it and the table.
_FAR_ROWS, _FAR_COLUMNS = 20, 3
_MAX_STRAYS = 5


class SheetError(InputError):
    """Report that one sheet cannot be read. Another of the workbook's `sheets` may be."""

    def __init__(self, message: str, sheets: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.sheets = tuple(sheets)


def read_workbook(
    data: bytes, options: ReadOptions, limits: Limits, model_columns: Sequence[str]
) -> RawTable:
    """Parse one sheet into a table: the sheet named in `options`, or else the likeliest one."""
    sheets, found = _read_sheet(data, options.sheet, limits)
    try:
        if found is None:
            raise InputError(f"There is no sheet {quoted(options.sheet)}, only {listed(sheets)}.")
        with naming_sheets(sheets, found["name"] if options.sheet is None else None):
            table = _as_table(found, options, limits, model_columns)
    except InputError as error:
        raise SheetError(str(error), sheets) from None
    if len(sheets) > 1 and options.sheet is None:
        passed = "".join(
            f", as {quoted(name)} only describes it" for name in found["codebooks"][:1]
        )
        table.notes.insert(
            0,
            f"Read sheet {quoted(found['name'])}, one of {len(sheets)}{passed}: the sheet option "
            "picks another.",
        )
    table.sheets, table.sheet = tuple(sheets), found["name"]
    return table


def _as_table(
    sheet: dict[str, Any], options: ReadOptions, limits: Limits, model_columns: Sequence[str]
) -> RawTable:
    """Turn the fields of a `workbook_process.Sheet` into a table, or raise InputError."""
    name, rows, (last_row, last_column) = quoted(sheet["name"]), sheet["rows"], sheet["last"]
    extent = f"Sheet {name} reaches to row {last_row:,} and column {_letters(last_column)}"
    limits.check(
        sheet["n_filled_rows"] - _EXTRA_ROWS, sheet["n_filled_columns"], text=sheet["text"]
    )
    if not rows and last_row:
        raise InputError(
            f"{extent}, which is too many cells, though it has values in only "
            f"{counted(sheet['n_filled_rows'], 'row')}: clear any stray cell far from the table."
        )
    if not rows:
        raise InputError(f"Sheet {name} is empty.")
    rows, n_strays = _without_strays(rows[options.skip or 0 :])
    head = [list(map(_text, row)) for row in rows[:SAMPLE_ROWS]]
    table, layout = detect_header(head, options, limits, model_columns)
    for index, column in enumerate(table.columns):
        column.cells = _typed([row[index] for row in rows[layout.start :]])
        progress.checkpoint()
    if n_strays:
        table.notes.append(
            f"{extent}: left out {counted(n_strays, 'stray cell')} far from the table."
        )
    return table


def _without_strays(rows: list[list[Any]]) -> tuple[list[list[Any]], int]:
    """Return the rows without a few cells far below or right of the table, and how many went."""
    by_row = [len(row) - row.count("") for row in rows]
    height = _extent_without_strays(by_row, _FAR_ROWS)
    by_column = [len(cells) - cells.count("") for cells in zip(*rows[:height], strict=True)]
    width = _extent_without_strays(by_column, _FAR_COLUMNS)
    if n_strays := sum(by_row) - sum(by_column[:width]):
        return [row[:width] for row in rows[:height]], n_strays
    return rows, 0


def _extent_without_strays(counts: list[int], gap: int) -> int:
    """Return how many rows or columns to keep, given each one's count of filled cells.

    The last few go if each has a single cell, and a gap parts them from the table.
    """
    filled = [index for index, count in enumerate(counts) if count]
    extent, last = len(counts), filled[-_MAX_STRAYS - 1 :]
    for before, index in reversed(list(pairwise(last))) if max(counts, default=0) > 1 else ():
        if counts[index] > 1:
            break
        extent = before + 1 if index - before > gap else extent
    return extent


def _letters(number: int) -> str:
    """Return a spreadsheet's name for a column that is counted from 1, such as "AB" for 28."""
    return _letters((number - 1) // 26) + chr(ord("A") + (number - 1) % 26) if number else ""


def _typed(cells: list[Any]) -> pa.Array:
    """Return the cells as numbers or dates if every filled cell is one, or else as text."""
    values = [None if cell == "" else cell for cell in cells]
    kinds = set(map(type, values)) - {type(None)}
    if kinds and kinds <= {int, float}:
        return pa.array(pd.Series(values, dtype=float))
    if kinds and kinds <= {date, datetime}:
        return pa.array(pd.to_datetime(pd.Series(values)))
    return pa.array(map(_text, cells), pa.string())


def _text(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell).replace("\0", "")
    text = repr(cell).removesuffix(".0")
    # Write 1.234 as 1.2340, so that its point is never read as a thousands separator.
    return text + "0" if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text) else text


def _unpacked_size(data: bytes) -> int:
    if not data.startswith(b"PK"):
        return _XML_SIZE_RATIO * len(data)
    try:
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise InputError("The workbook or zip archive is damaged.") from None
    if not any(part.filename.startswith(("xl/", "content.xml")) for part in parts):
        raise InputError("The file is a zip archive and not a workbook: unpack it first.")
    return sum(part.file_size for part in parts)


def _read_sheet(data: bytes, sheet: str | None, limits: Limits) -> Any:
    """Run `workbook_process.py` on the workbook, and return what it prints."""
    unpacked = _unpacked_size(data)
    limits.check(size=unpacked // _XML_SIZE_RATIO)
    request = {
        "sheet": sheet,
        "rows": limits.rows + _EXTRA_ROWS,
        "columns": limits.columns,
        "text": limits.text,
        "memory": 2**28 + 6 * unpacked,  # enough for the cells that a file of this size can hold
    }
    try:
        answer = run_capped("workbook_process", request, data)
    except subprocess.TimeoutExpired:
        raise InputError("The workbook takes too long to read: save the sheet as CSV.") from None
    except subprocess.CalledProcessError:
        raise InputError(
            "The workbook is damaged, is locked by a password, or unfolds into too many cells or "
            "too much text. One stray cell far from the table can do that."
        ) from None
    return pickle.loads(answer)  # our own script wrote it, of lists, numbers, dates and text
