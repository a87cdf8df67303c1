"""Tidy and measure the first rows of a file, which are lists of cells."""

import re
from collections import Counter
from collections.abc import Sequence

from ensviz.tables.cells import NO_NUMBER, is_number_or_date, tidy

Row = list[str]


def usual_width(rows: list[Row]) -> int:
    """Return the commonest number of cells in a row, ignoring rows of one cell such as titles."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths, key=lambda width: (widths[width], width), default=1)


def tidied(row: Row) -> Row:
    """Return a row's normalised cells, or an empty list if it is blank or only markup."""
    is_tidy = re.fullmatch("[!-~]*", "".join(row))  # much quicker than asking cell by cell
    cells = row if is_tidy else [tidy(cell) for cell in row]
    return [] if re.fullmatch(r"(```\w*|sep=.?)?", "".join(cells)) else cells


def mostly_numbers(column: Sequence[str]) -> bool:
    """Return whether most of a column's filled cells are numbers or dates."""
    filled = [cell for cell in column if cell not in NO_NUMBER]
    return sum(map(is_number_or_date, filled)) > 0.6 * len(filled)


def is_bracketed(cell: str) -> bool:
    """Return whether a cell is in brackets of any kind, as units and a program's own tags are."""
    return len(cell) > 1 and cell[0] in "([{" and cell[-1] in ")]}"
