"""Detect the header of a CSV file or a sheet, and tell it from titles, units and data."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from ensviz._utils.errors import InputError
from ensviz.tables.cells import NO_NUMBER, is_number, is_number_or_date, table_decimal, tidy
from ensviz.tables.options import Limits, ReadOptions
from ensviz.tables.raw import RawColumn, RawTable
from ensviz.tables.readers import orange
from ensviz.tables.wording import counted, quoted

Row = list[str]
SAMPLE_ROWS = 120  # the number of rows that detection looks at
_MAX_ROWS_ABOVE_DATA = 30  # the most rows that may precede the data
_TARGET_HEADINGS = frozenset(["class", "target", "label"])
_UNIT = re.compile(
    r"(?i)\(.*\)|\[.*\]|\w{1,5}/\w{1,5}|°\w?|[%$€£-]|[kcmµ]?[gmls]|mmhg|bpm|usd|eur|"
    r"(unit|year|yr|month|day|hour|item)s?|int(eger)?|float|str(ing)?|text|numeric|nominal"
)


def usual_width(rows: list[Row]) -> int:
    """Return the commonest number of cells in a row, ignoring rows of one cell such as titles."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths, key=lambda width: (widths[width], width), default=1)


def tidied(row: Row) -> Row:
    """Return a row's normalised cells, or an empty list if it is blank or only markup."""
    is_tidy = re.fullmatch("[!-~]*", "".join(row))  # much quicker than asking cell by cell
    cells = row if is_tidy else [tidy(cell) for cell in row]
    return [] if re.fullmatch(r"(```\w*|sep=.?)?", "".join(cells)) else cells


def detect_header(
    written: list[Row], options: ReadOptions, limits: Limits, model_columns: Sequence[str]
) -> tuple[RawTable, int]:
    """Return a table of named but empty columns, and the index of the first data row.

    `written` holds the first rows of the file. `model_columns` names the columns that a model needs
    if the rows are to be predicted.
    """
    rows = list(map(tidied, written))
    if not any(rows):
        raise InputError(
            "No rows are left after the skip option." if options.skip else "The file has no rows."
        )
    limits.check(columns=usual_width(rows) - 1)  # one may be a trailing delimiter
    sample = _Sample(rows)
    top = sample.filled[0]
    declarations = [*rows[top + 1 : top + 3], [], []][:2]
    # A row such as "n,t" before an empty line is data if it is the last, or if its values recur.
    recurs = sample.classify_cells(declarations[0])[2]
    may_declare = any(rows[top + 3 :]) and (any(declarations[1]) or not (recurs and all(recurs)))
    is_orange = (
        options.header is not False and may_declare and orange.are_declarations(*declarations)
    )
    header: int | None
    if is_orange:
        header, start = top, top + 3
    elif model_columns:
        header, start = sample.by_names(model_columns, options.header)
    else:
        header, start = sample.by_contents(options.header, skip_titles=options.skip is None)
    body = [row for row in rows[start:] if row]
    names = _fit_names([] if header is None else written[header], body)
    table = RawTable(
        [RawColumn(name) for name in names],
        has_header=header is not None,
        may_have_non_data_rows=True,
    )
    table.decimal = table_decimal(zip_longest(*body, fillvalue=""))
    orange.declare_by_prefix(table.columns)
    if is_orange:
        orange.declare(table.columns, *declarations)
        table.missing = orange.MISSING
    elif skipped := [row for index, row in enumerate(rows[:start]) if row and index != header]:
        table.notes.append(
            f"Skipped {counted(len(skipped), 'line')} above the data, starting "
            f"{quoted(next(filter(None, skipped[0])))}: the skip option changes that."
        )
    if header is None and options.header is None:
        table.notes.append("Read the first row as data: if it holds names, set the header option.")
    return table, start


class _Sample:
    """Summarise the usual contents of each column, to tell titles, names and data apart."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows, self.width = rows, usual_width(rows)
        self.filled = [index for index, row in enumerate(rows) if row]
        usual = [row for row in rows if len(row) == self.width]
        self.counts = [Counter(filter(None, column)) for column in zip(*usual, strict=True)]
        self.used = sum(map(bool, self.counts))
        lower = zip(*usual[len(usual) // 2 :][-20:], strict=True)
        self.numeric = [_mostly_numbers(column) for column in lower]

    def by_names(self, names: Sequence[str], header: bool | None) -> tuple[int | None, int]:
        """Return the indices of the header (or None) and the first data row, given known names.

        This serves rows to predict, so no row below the header is skipped.
        """
        rows, model_columns = self.rows, {tidy(name).casefold() for name in names}
        first = next(index for index in self.filled if len(rows[index]) > 1 or self.width == 1)
        top = rows[: first + _MAX_ROWS_ABOVE_DATA]
        found = [
            model_columns & {orange.without_prefix(cell).casefold() for cell in row} for row in top
        ]
        best = max(range(len(found)), key=lambda index: len(found[index]))
        if all(map(is_number_or_date, found[best])):  # such names could as well be data
            is_header = found[best] == model_columns and not any(map(self.is_full, rows[:best]))
        else:
            is_header = found[best] == model_columns or self.is_full(rows[best])
        if is_header and header is not False:
            return best, best + 1
        numbers, words, _ = self.classify_cells(rows[first])
        if header or (header is None and not numbers and len(set(words)) == len(words) > 1):
            return first, first + 1
        # A row of missing values is a row too, if nothing but such rows stands above it.
        return None, first if any(rows[:first]) else 0

    def by_contents(self, header: bool | None, skip_titles: bool) -> tuple[int | None, int]:
        """Return the indices of the header (or None) and the first data row, by contents."""
        rows = self.rows
        first, *rest = self.filled[self.count_titles() if skip_titles else 0 :]
        if header is False:
            return None, first
        # A title or group names may stand above the column names, and units below them.
        stack = [first]
        for index in rest[:-1][:2] if skip_titles else ():
            if not self.cannot_be_data(rows[index]):
                break
            stack.append(index)
        names = max(stack, key=lambda index: _likeness_to_names(rows[index]))
        is_under_title = names != first and not any(self.classify_cells(rows[first])[2])
        if header or self.looks_like_names(rows[first]) or is_under_title:
            return names, stack[-1] + 1
        # Too few names just above the data are more likely a sign of split cells than a title.
        above = rows[first - 1] if first else []
        is_short_header = len(above) > 1 and all(cell[:1].isalpha() for cell in above)
        return first - 1 if is_short_header else None, first

    def count_titles(self) -> int:
        """Return the number of non-empty rows above the table."""
        top = [self.rows[index] for index in self.filled[:_MAX_ROWS_ABOVE_DATA]]
        sizes = [sum(map(bool, row)) for row in top]
        for count, row in enumerate(top[1:], 1):
            # An export may list its details first, with an empty row before the column names.
            widest, after_gap = max(sizes[:count]), not self.rows[self.filled[count] - 1]
            is_wider = widest < sizes[count] - 1 or (widest <= 2 and self.cannot_be_data(row))
            if after_gap and is_wider and self.is_full(row) and self.looks_like_names(row):
                return count
        for count, row in enumerate(top):
            if self.is_full(row) and not (row[0].startswith("#") and len(row) != self.width):
                return count
            numbers, words, recurs = self.classify_cells(row)
            is_sparse_data = len(row) == self.width and not words and (numbers or any(recurs))
            if is_sparse_data and not any(map(self.cannot_be_data, top[count + 1 : count + 6])):
                return count
        return 0

    def is_full(self, row: Row) -> bool:
        """Return whether a row fills enough of the columns to belong to the table."""
        filled = sum(map(bool, row))
        return filled > self.used / 2 or (filled > 0 and row[0] == "" and filled == self.used - 1)

    def classify_cells(self, row: Row) -> tuple[list[str], list[str], list[bool]]:
        """Return the numbers and words in numeric columns, and whether other cells recur."""
        numbers: list[str] = []
        words: list[str] = []
        recurs = []
        for cell, numeric, counts in zip(row, self.numeric, self.counts, strict=False):
            if numeric and cell not in NO_NUMBER:
                (numbers if is_number_or_date(cell) else words).append(cell)
            elif not numeric and cell and len(counts) < counts.total():
                recurs.append(counts[cell] > 1)
        return numbers, words, recurs

    def looks_like_names(self, row: Row) -> bool:
        """Return whether a row looks like column names."""
        numbers, words, recurs = self.classify_cells(row)
        pairs = list(zip(row, self.counts, strict=False))
        if any(cell.lower() in _TARGET_HEADINGS and counts[cell] <= 1 for cell, counts in pairs):
            return True
        if words:
            return len(words) > len(numbers) or not any(recurs)
        if numbers:
            unseen = sum(counts[cell] <= 1 for cell, counts in pairs)
            return _counts_up(numbers) and not any(recurs) and unseen > len(row) / 2
        # pandas and R put no name above the row numbers that they save.
        saved_index = row[0] == "" and not any(recurs)
        return not any(self.numeric[saved_index:]) and sum(recurs) <= len(recurs) / 3

    def cannot_be_data(self, row: Row) -> bool:
        """Return whether a row cannot be data, as when it has words in the numeric columns."""
        numbers, words, recurs = self.classify_cells(row)
        if numbers or any(recurs):
            return False
        # With no numbers to go by, a row stands out if it is new to every column of few categories.
        is_new = len(recurs) > 1 and all(len(c) <= c.total() / 4 for c in self.counts[1:])
        is_bracketed = all(cell[0] in "([" and cell[-1] in ")]" for cell in row if cell)
        return bool(words) or is_bracketed or (is_new and not any(self.numeric[1:]))


def _likeness_to_names(row: Row) -> float:
    """Score a row as a header by its distinct cells that are neither numbers nor units."""
    names = {
        cell for cell in row if cell and not (is_number_or_date(cell) or _UNIT.fullmatch(cell))
    }
    return sum(
        3 if name.lower() in _TARGET_HEADINGS else 0.9 if " " in name else 1 for name in names
    )


def _mostly_numbers(column: Sequence[str]) -> bool:
    filled = [cell for cell in column if cell not in NO_NUMBER]
    return sum(map(is_number_or_date, filled)) > 0.6 * len(filled)


def _counts_up(cells: list[str]) -> bool:
    """Return whether the cells count up from 0 or from a year. The last cell may be the class."""
    run = cells[:-1] if len(cells) > 3 else cells
    if len(run) < 2 or not re.fullmatch(r"0|(19|20)\d\d", run[0]):
        return False
    return run == [str(int(run[0]) + step) for step in range(len(run))]


def _fit_names(names: Row, rows: list[Row]) -> Row:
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
        starts, ends = (not _mostly_numbers(columns[index]) for index in (0, -1))
        if starts != ends and not may_be_split:
            return ["", *names] if starts else [*names, ""]
    raise InputError(
        f"The header has {counted(len(names), 'name')} but the rows have {width:,} cells: "
        "add what it lacks, or check the delimiter option and the skip option."
    )
