"""Find and drop the rows that are not data: empty rows, repeated headers, totals and footnotes."""

import re
from functools import partial

import numpy as np

from ensviz._utils.arrays import Bools
from ensviz.tables.cells import is_number_or_date, tidy
from ensviz.tables.raw import RawColumn, RawTable, equal_to
from ensviz.tables.wording import counted, quoted

_SUMMARY = r"(?i)((grand |sub)?totals?|sum|summe|gesamt|mean|average):?"
_FOOTNOTE = r"(?i)((sources?|notes?):|\*|#|generated |exported ).*"


def drop_non_data_rows(table: RawTable, to_predict: bool) -> None:
    """Remove the non-data rows from `table` in place, and set its `row_numbers`.

    With `to_predict`, only repeated headers are removed. Any other row might be data, and must get
    a prediction.
    """
    columns = table.columns
    empty = _rows_equal_to([""] * len(columns), columns)
    headers = np.zeros_like(empty)
    for header in ([column.heading for column in columns], *table.header_rows):
        names = [name.strip() for name in [*header, *[""] * len(columns)][: len(columns)]]
        if len(names) > 1 and not all(not name or is_number_or_date(name) for name in names):
            headers |= _rows_equal_to(names, columns)
    if headers.any():
        table.notes.append(f"Dropped {counted(headers.sum(), 'row')} repeating the header.")
    if to_predict and empty.any() and len(columns) > 1:
        table.notes.append(f"Kept {counted(empty.sum(), 'row')} with every cell empty.")
    keep = ~headers if to_predict else ~headers & ~empty
    for row in np.flatnonzero(keep)[:-6:-1]:
        if not (caption := _footer_caption(columns, int(row))):
            break
        verb = "Kept" if to_predict else "Dropped"
        table.notes.append(f"{verb} the row {quoted(caption)} below the data.")
        keep[row] = to_predict
    # Number the rows as `ensviz predict` does, which does not count repeated headers.
    table.row_numbers = table.first_row_number + np.flatnonzero(keep[~headers])
    for column in columns if not keep.all() else ():
        column.cells = column.cells.filter(keep)
        if column.reread:
            column.reread = partial(lambda reread: reread().filter(keep), column.reread)


def _rows_equal_to(texts: list[str], columns: list[RawColumn]) -> Bools:
    same = np.ones(len(columns[0].cells), dtype=bool)
    for text, column in zip(texts, columns, strict=True):
        if not same.any():
            break
        same &= equal_to(text, column.cells)
    return same


def _footer_caption(columns: list[RawColumn], row: int) -> str:
    """Return the text that marks this row as a total or a footnote, or an empty string."""
    cells = ((column, column.cells[row].as_py()) for column in columns)
    filled = [
        (each, text) for each, cell in cells if cell is not None and (text := tidy(str(cell)))
    ]
    if not filled or len(columns) == 1:
        return ""
    column, text = filled[0]
    is_footnote = len(filled) == 1 and re.fullmatch(_FOOTNOTE, text)
    # Where "average" is one category among a few, its row is data however rare it is.
    is_summary = re.fullmatch(_SUMMARY, text) and (
        len(filled) < len(columns) or text.lower() not in ("mean", "average")
    )
    return text if (is_footnote or is_summary) and equal_to(text, column.cells).sum() <= 1 else ""
