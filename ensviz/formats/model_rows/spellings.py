"""List the ways in which one column of a file can be given to a model."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ensviz._utils.arrays import Bools, Ints, Labels
from ensviz._utils.lazy import cached_property
from ensviz.tables import ReadOptions
from ensviz.tables.cells import NO_NUMBER, are_dates, category_key, is_number, tidy
from ensviz.tables.schema import values as parsing
from ensviz.tables.schema.values import Values
from ensviz.tables.wording import counted, quoted

_FLOAT32_MAX = float(np.finfo(np.float32).max)
_KIND_CELLS = 1000  # how many cells decide whether a column of text holds numbers or dates
_KIND_SHARE = 0.8


class Spelling(NamedTuple):
    """A column's values in one form, and what the user should be told if that form is used."""

    values: Values
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class FileColumn:
    """One column of a file. Each `as_` method gives a spelling, or raises InputError."""

    cells: Values  # as the file has them, but for those that the user declared missing
    options: ReadOptions
    decimal: str | None  # the separator that the file's cells prove, if they do
    has_types: bool  # whether the format tells text from numbers

    @cached_property
    def kind(self) -> parsing.Kind:
        """What most of the cells are."""
        if (kind := parsing.kind_of(self.cells)) != "nominal":
            return kind
        texts = [tidy(str(cell)) for cell in self.cells[~self.is_blank].iloc[:_KIND_CELLS]]
        n_numbers = sum(is_number(text) or text.lower() in ("true", "false") for text in texts)
        if n_numbers >= _KIND_SHARE * len(texts):
            return "numeric"
        return "date" if are_dates(texts).mean() >= _KIND_SHARE else "nominal"

    @cached_property
    def is_blank(self) -> Bools:
        """(rows,) whether a cell is empty, or holds a usual mark of a missing value."""
        return np.asarray(self.cells.isna() | self.cells.astype(str).str.strip().isin(NO_NUMBER))

    def as_pandas(self) -> Spelling:
        """Give the column as pandas would read it, had it been told how the file is written."""
        if self.has_types or parsing.kind_of(self.cells) != "nominal":
            return Spelling(self.cells)
        if self.options.day_first is not None and self.kind == "date":
            return self.as_dates()
        if (self.options.decimal or self.decimal) == "," and self.kind == "numeric":
            # Left as text, 1.234 would pass for a decimal in any step that calls float.
            numbers = self.as_numbers()
            if not numbers.notes:
                return numbers
        text = io.StringIO(self.cells.to_csv(index=False, header=False))
        table = pd.read_csv(
            text,
            header=None,
            skip_blank_lines=False,
            low_memory=False,
        )
        return Spelling(table.iloc[:, 0])

    def as_numbers(self) -> Spelling:
        """Give numbers, with NaN for whatever is none. A date is a count of days since 1970."""
        notes: list[str] = []
        numbers = parsing.typed_numbers(self.cells)
        if numbers is None:
            decimal, day_first = (self.options.decimal, self.decimal), self.options.day_first
            kind: parsing.Kind = "date" if self.kind == "date" else "numeric"
            numbers = parsing.read_numbers(self.cells, kind, decimal, (day_first, None), (), notes)
        if (is_infinite := np.abs(numbers) > _FLOAT32_MAX).any():
            count = counted(int(is_infinite.sum()), "infinite value")
            notes.append(f"Read {count} in {quoted(self.cells.name)} as missing.")
            numbers = np.where(is_infinite, np.nan, numbers)
        is_whole = bool((numbers % 1 == 0).all() and np.abs(numbers).max() < 2**53)
        return Spelling(pd.Series(numbers.astype(np.int64) if is_whole else numbers), tuple(notes))

    def as_float32(self) -> Spelling:
        """Give the numbers in single precision."""
        numbers = self.as_numbers()
        return numbers._replace(values=numbers.values.astype(np.float32))

    def as_dates(self) -> Spelling:
        """Give dates as datetime64."""
        days = self.as_numbers()
        return days._replace(values=pd.to_datetime(days.values, unit="D").dt.round("ms"))

    def as_text(self, blank: Any = np.nan) -> Spelling:
        """Give each cell's own text, and `blank` for an empty cell."""
        codes, texts = parsing.distinct(self.cells)
        spelt = np.array([*(text or blank for text in texts), blank], object)
        return Spelling(pd.Series(spelt[codes], dtype=object))

    def as_parsed(self) -> Spelling:
        """Give numbers or dates where most cells are such, and else what pandas gives."""
        parse = {"numeric": self.as_numbers, "date": self.as_dates}
        return parse.get(self.kind, self.as_pandas)()

    def alternatives(self) -> list[Callable[[], Spelling]]:
        """List every spelling that could suit these cells, the likeliest first."""
        parsed = {
            "numeric": [self.as_numbers, self.as_float32],
            "date": [self.as_dates, self.as_numbers],
            "duration": [self.as_numbers],
        }
        return [
            self.as_pandas,
            *parsed.get(self.kind, []),
            self.as_text,
            lambda: self.as_text(""),
            lambda: self.as_text(None),
            lambda: Spelling(self.as_pandas().values.astype("category")),
        ]

    def as_categories(self, current: Values, known: Labels, is_unseen: Bools) -> Values:
        """Respell the cells of `current` that stand for one of the `known` categories.

        `is_unseen` marks the rows in which the encoder met something else. A cell that pandas took
        for missing is respelled too if it is a known category, such as "NA".
        """
        present = known[~pd.isna(known)]
        indices = category_indices(self.cells, present)
        is_found = (indices >= 0) & (is_unseen | current.isna().to_numpy())
        is_missing = (indices < 0) & is_unseen & self.is_blank
        if not (is_found | is_missing).any():
            return current
        values = current.to_numpy(object, copy=True)
        values[is_found] = present[indices[is_found]]
        values[is_missing] = None if any(each is None for each in known) else np.nan
        if known.dtype.kind not in "iuf":
            if all(isinstance(each, str) for each in present):  # text and numbers do not sort
                is_stray = is_unseen & (indices < 0) & ~is_missing
                values[is_stray] = self.as_text().values.to_numpy()[is_stray]
            return pd.Series(values, dtype=object)
        numbers = pd.to_numeric(pd.Series(values), errors="coerce")
        return numbers.astype(known.dtype) if known.dtype.kind == "f" else numbers


def file_columns(
    cells: pd.DataFrame, options: ReadOptions, has_types: bool
) -> dict[str, FileColumn]:
    """Wrap each column of a file, after blanking the cells that the user declared missing."""
    decimal = parsing.proven_decimal([column for _, column in cells.items()])
    marks, columns = set(map(category_key, options.missing)), {}
    for name, column in cells.items():
        is_marked = np.zeros(len(column), bool)
        if marks:
            codes, texts = parsing.distinct(column)
            is_marked = np.array([*(category_key(text) in marks for text in texts), False])[codes]
        kept = column.mask(is_marked) if is_marked.any() else column
        columns[str(name)] = FileColumn(kept, options, decimal, has_types)
    return columns


def category_indices(values: Values, known: Any) -> Ints:
    """Return each cell's index in `known`, or -1. Letter case counts only where it has to."""
    codes, texts = parsing.distinct(values)
    spelt = [parsing.as_text(each) for each in known]
    exact = parsing.match(texts, spelt)
    folded = [text.casefold() for text in spelt]
    unique = pd.Series(folded, dtype=str).mask(pd.Index(folded).duplicated(False), "\0").tolist()
    caseless = parsing.match([text.casefold() for text in texts], unique)
    return np.asarray(np.append(np.where(exact < 0, caseless, exact), -1)[codes])
