"""Read the rows of one sheet of a workbook. `workbook.py` runs this script as a subprocess.

Standard input is a line of JSON (the sheet and the limits) and then the workbook. Standard output
is a pickle: the sheets' names, the chosen one's, its shape, the size of its text, and its rows if
they are within the limits. It imports nothing of ensviz, so that it starts at once.
"""

import io
import json
import pickle
import sys
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from xml.etree import ElementTree

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

_CHUNK_BYTES = 2**20


class _OversizedSheet(NamedTuple):
    """Stand in for a sheet that exceeds the limits, with a lower bound on its shape."""

    name: str
    height: int
    width: int


def _cap_memory(size: int) -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError, OSError):  # not every system allows it
            resource.setrlimit(resource.RLIMIT_DATA, (size, size))


def _xml_chunks(data: bytes, name: str) -> Iterator[bytes]:
    """Yield the XML of an .xlsx sheet in chunks, and nothing for another kind of workbook."""
    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(io.BytesIO(data)) as archive:
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        ids = {each.get("name"): v for each in sheets for k, v in each.items() if k.endswith("}id")}
        part = {each.get("Id"): each.get("Target", "") for each in links}[ids[name]]
        with archive.open(part[1:] if part.startswith("/") else f"xl/{part}") as file:
            yield from iter(lambda: file.read(_CHUNK_BYTES), b"")


def _past_limits(data: bytes, name: str, rows: int, columns: int) -> _OversizedSheet | None:
    """Return a stand-in if the sheet's filled cells exceed the limits, and otherwise None.

    This scans the XML, because the library reports a shape only after loading the whole sheet.
    """
    height = width = in_row = 0
    for chunk in _xml_chunks(data, name):
        for index, row in enumerate(chunk.split(b"</row>")):
            if index:
                height, in_row = height + (in_row > 0), 0
            in_row += row.count(b"</v>") - row.count(b"<v></v>") + row.count(b"</is>")
            width = max(width, in_row)
        if height > rows or width > columns:
            return _OversizedSheet(name, height, width)
    return None


def _likeliest(book: CalamineWorkbook, names: list[str], load: Callable[[str], Any]) -> Any:
    """Return the first visible sheet that holds more than a few notes, or else the largest."""
    shown = {each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible}
    small = []
    for name in [name for name in names if name in shown] or names:
        sheet = load(name)
        if sheet.width >= 2 and (sheet.height >= 20 or isinstance(sheet, _OversizedSheet)):
            return sheet
        small.append(sheet)
    return max(small, key=lambda sheet: (sheet.width > 1, sheet.width * sheet.height))


def main() -> None:
    """Read the request from standard input, and write the sheet to standard output."""
    request = json.loads(sys.stdin.buffer.readline())
    _cap_memory(request["memory"])
    data = sys.stdin.buffer.read()
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))

    def load(name: str) -> Any:
        oversized = _past_limits(data, name, request["rows"], request["columns"])
        return oversized or book.get_sheet_by_name(name)

    names = [each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    wanted, name, shape, size, rows = request["sheet"], None, (0, 0), 0, []
    if wanted is None or wanted in names:
        sheet = _likeliest(book, names, load) if wanted is None else load(wanted)
        name, shape = sheet.name, (sheet.height, sheet.width)
        if 0 < sheet.height <= request["rows"] and sheet.width <= request["columns"]:
            for row in sheet.iter_rows():
                size += sum(len(cell) for cell in row if isinstance(cell, str))
                rows.append(row)
                if size > request["text"]:
                    rows = []
                    break
    pickle.dump((names, name, shape, size, rows), sys.stdout.buffer)


if __name__ == "__main__":
    main()
