"""One sheet of a workbook -> CSV. A script, which workbook.py runs as a process of its own.

Standard input is a line of JSON (the sheet and the limits) and then the workbook. Standard output
is a line of JSON (the sheets, and the chosen one with its shape) and then the CSV. It imports
nothing of ensviz, so that it starts at once.
"""

import csv
import io
import json
import re
import sys
from contextlib import suppress

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum


def _cap_memory(size: int) -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError, OSError):  # not every system allows it
            resource.setrlimit(resource.RLIMIT_DATA, (size, size))


def _likeliest(book: CalamineWorkbook, names: list[str]) -> CalamineSheet:
    """The first visible sheet that is more than a few notes, or else the largest."""
    shown = {each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible}
    small = []
    for name in [name for name in names if name in shown] or names:
        sheet = book.get_sheet_by_name(name)
        if sheet.width >= 2 and sheet.height >= 20:
            return sheet
        small.append(sheet)
    return max(small, key=lambda sheet: (sheet.width > 1, sheet.width * sheet.height))


def _text(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0")
    # A stored 1.234 must never be taken for a thousand and more.
    return text + "0" if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text) else text


def main() -> None:
    request = json.loads(sys.stdin.buffer.readline())
    _cap_memory(request["memory"])
    book = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
    names = [each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    out = io.TextIOWrapper(sys.stdout.buffer, encoding="utf-8", newline="")
    wanted = request["sheet"]
    if wanted is not None and wanted not in names:
        print(json.dumps({"sheets": names, "sheet": None}), file=out, flush=True)
        return
    sheet = _likeliest(book, names) if wanted is None else book.get_sheet_by_name(wanted)
    shape = [sheet.height, sheet.width]
    print(json.dumps({"sheets": names, "sheet": sheet.name, "shape": shape}), file=out)
    if sheet.height and sheet.height <= request["rows"] and sheet.width <= request["columns"]:
        writer, size = csv.writer(out), 0
        for row in sheet.iter_rows():
            size += writer.writerow(map(_text, row))
            if size > request["size"]:
                break
    out.flush()


if __name__ == "__main__":
    main()
