"""Read the rows of one sheet of a workbook. `capped.py` runs this in a process of its own.

It prints a pickle of the sheets' names and the chosen `Sheet` as a dict, or None if there is no
sheet of the name that was asked for.
"""

import io
import pickle
import re
import sys
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial, reduce
from itertools import islice
from typing import Any, NamedTuple
from xml.etree import ElementTree

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

_CHUNK_BYTES = 2**20
_BYTES_PER_CELL = 64  # an empty cell too takes this much, in the library and in our lists together
_ADDRESS = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"')
_MIN_ROWS = 20  # a shorter sheet is more likely a few notes than the data
_MAX_CODEBOOK_CELLS = 50_000


class Sheet(NamedTuple):
    """Hold a sheet's extent, and its rows unless it exceeds the limits."""

    name: str
    last: tuple[int, int] = (0, 0)  # the last row and the last column with a value, from 1
    # These are lower bounds if the sheet exceeds the limits.
    n_filled_rows: int = 0
    n_filled_columns: int = 0
    text: int = 0  # characters in all cells
    rows: Sequence[list[Any]] = ()
    codebooks: Sequence[str] = ()  # earlier sheets that were passed over for describing this one

    @property
    def n_cells(self) -> int:
        """The number of cells in the rows and columns that hold values."""
        return self.n_filled_rows * self.n_filled_columns


def answer(request: dict[str, Any], data: bytes, allow_memory: Callable[[int], None]) -> None:
    """Print the sheet that `request` names, or else the likeliest one."""
    allow_memory(request["memory"])
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    names, load = [each.name for each in sheets], partial(_load, book, data, request)
    found: dict[str, Any] | None
    if request["sheet"] is None:
        shown = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
        found = _likeliest(shown or names, cache(load))._asdict()
    else:
        found = load(request["sheet"])._asdict() if request["sheet"] in names else None
    pickle.dump((names, found), sys.stdout.buffer)


def _load(book: CalamineWorkbook, data: bytes, limits: dict[str, Any], name: str) -> Sheet:
    """Return a sheet with its rows, or without them if it exceeds the limits."""

    def is_too_large(height: int, width: int) -> bool:
        is_past = height > limits["rows"] or width > limits["columns"]
        return bool(is_past or _BYTES_PER_CELL * height * width > limits["memory"])

    scanned, first_row = _scan(data, name, limits)
    height, width = scanned.last[0] - first_row + 1, scanned.last[1]
    is_sparse = height * width > 2 * scanned.n_cells
    if _has_too_many(scanned, limits) or (is_sparse and is_too_large(height, width)):
        return scanned
    cells = book.get_sheet_by_name(name)
    if cells.end is None:
        return Sheet(name)
    rows, n_rows, n_columns, text = [], 0, 0, 0
    for row in cells.iter_rows():
        n_filled = len(row) - row.count("")
        n_rows, n_columns = n_rows + (n_filled > 0), max(n_columns, n_filled)
        text += sum(len(cell) for cell in row if isinstance(cell, str)) if n_filled else 0
        rows.append(row)
        if n_rows > limits["rows"] or text > limits["text"]:
            break
    sheet = Sheet(name, (cells.end[0] + 1, cells.end[1] + 1), n_rows, n_columns, text)
    is_past = cells.height > limits["rows"] or cells.width > limits["columns"]
    return sheet if is_past or text > limits["text"] else sheet._replace(rows=rows)


def _has_too_many(sheet: Sheet, limits: dict[str, Any]) -> bool:
    return bool(sheet.n_filled_rows > limits["rows"] or sheet.n_filled_columns > limits["columns"])


def _xml_chunks(data: bytes, name: str) -> Iterator[bytes]:
    """Yield the XML of an .xlsx sheet in chunks, and nothing for another kind of workbook."""
    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(io.BytesIO(data)) as archive:
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        ids = {each.get("name"): v for each in sheets for k, v in each.items() if k.endswith("}id")}
        part = {each.get("Id"): each.get("Target", "") for each in links}[ids[name]]
        with archive.open(part[1:] if part.startswith("/") else f"xl/{part}") as file:
            yield from iter(lambda: file.read(_CHUNK_BYTES), b"")


def _scan(data: bytes, name: str, limits: dict[str, Any]) -> tuple[Sheet, int]:
    """Measure an .xlsx sheet from its XML, and return it with the number of its first filled row.

    The library reports a shape only after it has set aside memory for every cell in between.
    """
    sheet, in_row, first_row = Sheet(name), 0, 0
    n_rows = n_columns = last_row = 0
    letters = b""
    for chunk in _xml_chunks(data, name):
        for index, row in enumerate(chunk.split(b"</row>")):
            if index:
                n_rows, in_row = n_rows + (in_row > 0), 0
            n_filled = row.count(b"</v>") - row.count(b"<v></v>") + row.count(b"</is>")
            in_row += n_filled
            n_columns = max(n_columns, in_row)
            last_value = max(row.rfind(b"</v>"), row.rfind(b"</is>")) if n_filled else 0
            if address := _ADDRESS.match(row, max(0, row.rfind(b' r="', 0, last_value))):
                letters = max(letters, address[1], key=lambda each: (len(each), each))
                last_row = max(last_row, int(address[2]))
                first_row = first_row or last_row
        last_column = reduce(lambda total, letter: 26 * total + letter - ord("A") + 1, letters, 0)
        sheet = Sheet(name, (last_row, last_column), n_rows, n_columns)
        if _has_too_many(sheet, limits):
            break
    return sheet, first_row


def _likeliest(names: list[str], load: Callable[[str], Sheet]) -> Sheet:
    """Return the first sheet that holds a table of some length, or else the largest.

    A sheet that only lists another's columns, or only holds prose, counts last.
    """
    codebooks: dict[str, str] = {}  # each with the name of the sheet that it describes
    candidates = []
    for sheet in map(load, names):
        is_wordy = _is_mostly_words(sheet)
        others = (load(name) for name in names if name != sheet.name and is_wordy)
        if described := next((other for other in others if _describes(sheet, other)), None):
            codebooks[sheet.name] = described.name
            continue
        is_table = sheet.n_filled_columns > 1 and not (is_wordy and _has_no_categories(sheet))
        is_long = is_table and (sheet.n_filled_rows >= _MIN_ROWS or not sheet.rows)
        candidates.append(((is_long, is_table, sheet.n_cells), sheet))
        if is_long:
            break
    sheet = max(candidates, key=lambda each: each[0])[1] if candidates else load(names[0])
    return sheet._replace(codebooks=[name for name in codebooks if codebooks[name] == sheet.name])


def _is_mostly_words(sheet: Sheet) -> bool:
    """Return whether a sheet is small enough for a codebook, and has more words than numbers."""
    if sheet.n_cells > _MAX_CODEBOOK_CELLS:
        return False
    are_words = [isinstance(cell, str) for row in sheet.rows for cell in row if cell != ""]
    return sum(are_words) > len(are_words) / 2


def _has_no_categories(sheet: Sheet) -> bool:
    """Return whether hardly any value repeats in any column, so that none can hold classes."""
    columns = ([cell for cell in cells if cell != ""] for cells in zip(*sheet.rows, strict=True))
    return all(len(set(cells)) >= 0.9 * len(cells) for cells in columns)


def _describes(sheet: Sheet, other: Sheet) -> bool:
    """Return whether a column of `sheet` lists most of the names in a top row of `other`."""
    filled = (row for row in other.rows if row.count("") < len(row))
    headers = [set(_as_names(row)) for row in islice(filled, 5)]
    for cells in zip(*sheet.rows, strict=True):
        listed = Counter(_as_names(cells))
        for header in headers:
            counts = [listed[name] for name in header if name in listed]
            # A summary's header also repeats the values of a column, but those occur many times.
            is_list = max(counts, default=0) == 1 or other.n_cells > sheet.n_cells
            if len(counts) > max(2, len(header) / 2) and is_list:
                return True
    return False


def _as_names(cells: Sequence[Any]) -> list[str]:
    return [cell.strip().casefold() for cell in cells if isinstance(cell, str) and cell.strip()]
