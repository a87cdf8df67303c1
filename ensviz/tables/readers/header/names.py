"""Make a table's column names from the rows of its header."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from ensviz._utils.errors import InputError
from ensviz.tables.cells import is_number, is_number_or_date
from ensviz.tables.readers.header.rows import Row, is_bracketed, mostly_numbers, usual_width
from ensviz.tables.wording import counted

TARGET_HEADINGS = frozenset(["class", "target", "label"])
_UNIT = re.compile(
    r"(?i)\w{1,5}/\w{1,5}|°\w?|[%$€£-]|[kcmµ]?[gmls]|mmhg|bpm|usd|eur|"
    r"(unit|year|yr|month|day|hour|item)s?|int(eger)?|float|str(ing)?|text|numeric|nominal"
)


def likeness_to_names(row: Row) -> float:
    """Score a row as a header by its distinct cells that are neither numbers nor units."""
    names = {
        cell
        for cell in row
        if cell and not (is_number_or_date(cell) or is_bracketed(cell) or _UNIT.fullmatch(cell))
    }
    return sum(
        3 if name.lower() in TARGET_HEADINGS else 0.9 if " " in name else 1 for name in names
    )


def count_names(row: Sequence[str]) -> int:
    """Return how many columns a row tells apart."""
    return len(set(row) - {""})


def joined(upper: Row, lower: Row) -> Row:
    """Return names from a header of two rows, in which an upper cell spans the blanks after it.

    If the lower row has gaps, the upper one holds the names, as a survey's questions, and the lower
    tells apart the columns under one name. Otherwise the upper row only groups the names.
    """
    cells = list(zip_longest(upper, lower, fillvalue=""))
    spans: list[str] = []
    for above, _ in cells:
        spans.append(above or "".join(spans[-1:]))
    upper_counts = Counter(span for span, pair in zip(spans, cells, strict=True) if any(pair))
    lower_counts = Counter(lower)
    is_upper_first = any(above and not below for above, below in cells)
    names = []
    for span, (above, below) in zip(spans, cells, strict=True):
        if not (span and below):
            names.append(above or below)
        elif lower_counts[below] == 1 and (not is_upper_first or below.lower() in TARGET_HEADINGS):
            names.append(below)
        else:
            names.append(span if upper_counts[span] == 1 else f"{span}: {below}")
    return names


def fit_names(names: Row, rows: list[Row]) -> Row:
    """Return one name per column, with an empty name where the header has none."""
    width = usual_width(rows)
    columns = list(zip(*(row for row in rows if len(row) == width), strict=True))
    while len(names) > width and not names[-1].strip():
        names = names[:-1]
    if not names or len(names) >= len(columns) or not any(columns[len(names)]):
        return names + [""] * (width - len(names))
    if len(names) == width - 1:
        first, cells = columns[0], [cell for column in columns for cell in column]
        is_whole = not any("." in cell and is_number(cell) for cell in first)
        if is_whole and len(set(first)) == len(first):
            return ["", *names]  # R writes no name above its row names
        # The class may lack a name. But commas that split decimals also make one cell too many.
        digits = [all(cell.lstrip("-").isdigit() for cell in column) for column in columns]
        may_be_split = any(map(min, digits, digits[1:])) and not any("." in c for c in cells)
        starts, ends = (not mostly_numbers(columns[index]) for index in (0, -1))
        if starts != ends and not may_be_split:
            return ["", *names] if starts else [*names, ""]
    raise InputError(
        f"The header has {counted(len(names), 'name')} but the rows have {width:,} cells: "
        "add what it lacks, or check the delimiter option and the skip option."
    )
