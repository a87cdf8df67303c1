"""Read Excel and OpenDocument workbooks.

The library that reads them sets aside memory for the whole span of a sheet, and aborts its process
if it cannot. A tiny file can ask for terabytes that way, so it runs in a process of its own.
"""

import io
import json
import pickle
import re
import subprocess
import sys
import zipfile
from collections.abc import Sequence
from datetime import date, datetime
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from ensviz._utils import progress
from ensviz._utils.errors import InputError
from ensviz.tables.options import Limits, ReadOptions
from ensviz.tables.raw import RawTable
from ensviz.tables.readers.header import SAMPLE_ROWS, detect_header
from ensviz.tables.wording import listed, quoted

_XML_SIZE_RATIO = 5  # a sheet's XML is about this many times the size of the same table as CSV
_EXTRA_ROWS = 100  # rows allowed for titles and totals, before the table itself is counted
_TIMEOUT_SECONDS = 120


def read_workbook(
    data: bytes, options: ReadOptions, limits: Limits, model_columns: Sequence[str]
) -> RawTable:
    """Parse one sheet into a table: the sheet named in `options`, or else the likeliest one."""
    sheets, sheet, (height, width), size, rows = _read_sheet(data, options.sheet, limits)
    if sheet is None:
        raise InputError(f"There is no sheet {quoted(options.sheet)}, only {listed(sheets)}.")
    limits.check(height - _EXTRA_ROWS, width, text=size)
    if not rows:
        raise InputError(f"Sheet {quoted(sheet)} is empty.")
    rows = rows[options.skip or 0 :]
    head = [list(map(_text, row)) for row in rows[:SAMPLE_ROWS]]
    table, layout = detect_header(head, options, limits, model_columns)
    for index, column in enumerate(table.columns):
        column.cells = _typed([row[index] for row in rows[layout.start :]])
        progress.checkpoint()
    if len(sheets) > 1 and options.sheet is None:
        note = f"Read sheet {quoted(sheet)}, one of {len(sheets)}: the sheet option picks another."
        table.notes.insert(0, note)
    table.sheets, table.sheet = tuple(sheets), sheet
    return table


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
    """Run `workbook_process.py` on the workbook, and return the tuple that it writes."""
    unpacked = _unpacked_size(data)
    limits.check(size=unpacked // _XML_SIZE_RATIO)
    request = {
        "sheet": sheet,
        "rows": limits.rows + _EXTRA_ROWS,
        "columns": limits.columns,
        "text": limits.text,
        "memory": 2**28 + 6 * unpacked,  # enough for the cells that a file of this size can hold
    }
    script = Path(__file__).with_name("workbook_process.py")
    try:
        answer = subprocess.run(
            [sys.executable, "-P", str(script)],  # -P keeps this folder's modules off the path
            input=json.dumps(request).encode() + b"\n" + data,
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
            check=True,
        ).stdout
    except subprocess.TimeoutExpired:
        raise InputError("The workbook takes too long to read: save the sheet as CSV.") from None
    except subprocess.CalledProcessError:
        raise InputError(
            "The workbook is damaged, is locked by a password, or unfolds into too many cells or "
            "too much text."
        ) from None
    return pickle.loads(answer)  # our own script wrote it, of lists, numbers, dates and text
