"""Judge whether a row is a title, a header or data, by comparing it with the rows below it."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from ensviz.tables import cells as parse
from ensviz.tables.cells import NO_NUMBER, is_number_or_date
from ensviz.tables.readers.header.names import TARGET_HEADINGS
from ensviz.tables.readers.header.rows import Row, is_bracketed, mostly_numbers, usual_width

MAX_ROWS_ABOVE_DATA = 30
_MAX_FURTHER_HEADER_ROWS = 4
_ROWS_TO_JUDGE_BY = 8  # the fewest in which two categories count as few


class Signs(NamedTuple):
    """Count the cells of one row that are unlike the data below it."""

    words: int = 0  # distinct words in columns of numbers
    new_categories: int = 0  # cells that are new to a column of few categories
    constants: int = 0  # cells that every row below has too, which is a weak sign of data
    bracketed: int = 0  # distinct cells, if all are in brackets and the data are not
    precedes_numbers: bool = False  # whether it has no number, above very few rows that have

    @property
    def is_header(self) -> bool:
        """Whether these signs are enough to leave the row out of the training data."""
        is_lone_word = self.words > 0 and not self.constants
        is_strange = self.words + self.new_categories > max(1, self.constants)
        return self.bracketed > 0 or is_lone_word or is_strange or self.precedes_numbers

    @property
    def is_surely_header(self) -> bool:
        """Whether they are enough even among rows to predict, which may hold any value."""
        return self.bracketed > 1 or self.words > 2


class Sample:
    """Summarise the usual contents of each column, to tell titles, names and data apart."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows, self.width = rows, usual_width(rows)
        self.filled = [index for index, row in enumerate(rows) if row]
        usual = [row for row in rows if len(row) == self.width]
        self.counts = [Counter(filter(None, column)) for column in zip(*usual, strict=True)]
        self.used = sum(map(bool, self.counts))
        self.lower = list(zip(*_surely_data(usual)[-20:], strict=True))
        self.numeric = [mostly_numbers(column) for column in self.lower]

    def count_titles(self) -> int:
        """Return the number of non-empty rows above the table."""
        top = self.filled[:MAX_ROWS_ABOVE_DATA]
        sizes = [sum(map(bool, self.rows[index])) for index in top]
        for count, index in enumerate(top[1:], 1):
            # An export may list its details first, with an empty row before the column names.
            row, widest = self.rows[index], max(sizes[:count])
            if self.rows[index - 1] or not self.is_full(row):
                continue
            is_wider = widest < sizes[count] - 1 or (widest <= 2 and self.cannot_be_data(index))
            if is_wider and self.looks_like_names(row):
                return count
        for count, row in enumerate(self.rows[index] for index in top):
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
        if any(cell.lower() in TARGET_HEADINGS and counts[cell] <= 1 for cell, counts in pairs):
            return True
        if words:
            return len(words) > len(numbers) or not any(recurs)
        if numbers:
            unseen = sum(counts[cell] <= 1 for cell, counts in pairs)
            is_count = _counts_up(numbers) and unseen > len(row) / 2
            return not any(recurs) and (is_count or (bool(recurs) and self._numbers_are_names(row)))
        # pandas and R put no name above the row numbers that they save.
        saved_index = row[0] == "" and not any(recurs)
        return not any(self.numeric[saved_index:]) and sum(recurs) <= len(recurs) / 3

    def _numbers_are_names(self, row: Row) -> bool:
        """Return whether a row's numbers are unlike those below, as wavelengths or years are.

        They are if most lie far outside their column's range, or if they are in an order that the
        rows below are not in.
        """
        columns = [
            (cell, *column)
            for cell, column, numeric in zip(row, self.lower, self.numeric, strict=False)
            if numeric
        ]
        table = parse.numbers([cell for column in columns for cell in column], ".")
        table = table.reshape(len(columns), -1)
        table = table[np.isfinite(table[:, 1:]).any(axis=1)]
        own, below = table[:, 0], table[:, 1:]
        if len({column[0] for column in columns} - NO_NUMBER) < len(columns) or below.shape[1] < 5:
            return False
        low, high = np.nanmin(below, axis=1), np.nanmax(below, axis=1)
        is_near = np.abs(own - (low + high) / 2) <= 2 * (high - low)
        steps = np.diff(table, axis=0)
        is_ordered = (steps > 0).all(axis=0) | (steps < 0).all(axis=0)
        # A few numbers may be in order by chance, but hardly in even steps as well.
        is_scale = len(own) > 5 or (len(own) > 2 and np.allclose(steps[:, 0], steps[0, 0]))
        is_far = len(own) > 1 and is_near.mean() < 0.25
        return bool(is_far or (is_scale and is_ordered[0] and is_ordered[1:].mean() < 0.5))

    def header_rows_below(self, index: int) -> dict[int, Signs]:
        """Return the rows that continue a header below row `index`, by index, with their signs.

        A row with no signs either way belongs to the header if a later row does.
        """
        found: dict[int, Signs] = {}
        for below in [each for each in self.filled[:-1] if each > index][:_MAX_FURTHER_HEADER_ROWS]:
            if (signs := self.signs(below)) is None:
                break
            found[below] = signs
        last = max((below for below, signs in found.items() if signs.is_header), default=index)
        return {below: signs for below, signs in found.items() if below <= last}

    def cannot_be_data(self, index: int) -> bool:
        """Return whether a row cannot be data, as when it has words in the numeric columns."""
        signs = self.signs(index)
        return signs is not None and signs.is_header

    def signs(self, index: int, start: int = 0) -> Signs | None:
        """Compare a row with those below it, or from `start` on. Return None if it is like data."""
        row = self.rows[index]
        filled = {at: cell for at, cell in enumerate(row[: self.width]) if cell}
        if list(filled.values()) == [f"({count + 1})" for count in range(max(len(filled), 3))]:
            return Signs(bracketed=len(filled))  # these number the columns, and are not negative
        numbers = {at for at in filled if self.numeric[at] and is_number_or_date(row[at])}
        if any(len(self.counts[at]) > _MAX_FURTHER_HEADER_ROWS + 2 for at in numbers):
            return None  # this spares most rows of data the work below
        words = set(self.classify_cells(row)[1])
        # Files that were joined end to end repeat their headers.
        repeats = self.rows[: index + 1] if len(words) > 1 else []
        later = self.rows[max(index + 1, start) :]
        below = [each for each in later if len(each) == self.width and each not in repeats]
        new_categories, constants, has_ticks, bracketed = 0, 0, False, set()
        for at, cell in filled.items():
            counts = Counter(each[at] for each in below if each[at])
            if list(counts) == [cell]:
                constants += counts[cell] == len(below)
                has_ticks |= counts[cell] < len(below)
            elif at in numbers or (cell in counts and not self.numeric[at]):
                return None
            elif not self.numeric[at]:
                new_categories += 0 < len(counts) <= counts.total() / 4
            if is_bracketed(cell) and sum(map(is_bracketed, counts.elements())) <= len(below) / 4:
                bracketed.add(cell)
        # A survey names a tick box's column after its one value, in a row that has no identifier.
        new_categories += has_ticks and not row[0] and all(each[0] for each in below)
        is_all_bracketed = bracketed.issuperset(filled.values())
        # A few rows show no column's categories, so that only the numbers are left to go by.
        precedes = len(below) < _ROWS_TO_JUDGE_BY and any(self.numeric) and not numbers
        return Signs(
            len(words), new_categories, constants, len(bracketed) * is_all_bracketed, precedes
        )


def _surely_data(rows: list[Row]) -> list[Row]:
    """Return the lower half of the rows, less any that may still belong to the header.

    In a very short file the header can reach below the middle. Its further rows hold no numbers, so
    there the data are taken to start with the first row that has one.
    """
    middle = len(rows) // 2
    may_start = range(middle, min(len(rows), _MAX_FURTHER_HEADER_ROWS + 2))
    return rows[next((at for at in may_start if any(map(is_number_or_date, rows[at]))), middle) :]


def _counts_up(cells: list[str]) -> bool:
    """Return whether the cells count up from 0 or from a year. The last cell may be the class."""
    run = cells[:-1] if len(cells) > 3 else cells
    if len(run) < 2 or not re.fullmatch(r"0|(19|20)\d\d", run[0]):
        return False
    return run == [str(int(run[0]) + step) for step in range(len(run))]
