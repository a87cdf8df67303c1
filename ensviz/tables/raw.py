"""Define `RawTable` and `RawColumn`, which every reader returns before a target is chosen."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ensviz._utils import progress
from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.errors import InputError
from ensviz._utils.lazy import cached_property
from ensviz.tables.cells import BLANKS, category_key, tidy
from ensviz.tables.options import Limits, ReadOptions
from ensviz.tables.wording import listed, quoted

Kind = Literal["numeric", "nominal"]


@dataclass(eq=False)
class RawColumn:
    """Hold one column of a file: its cells, and what is known about their type.

    A reader sets `heading`, `cells` and whatever its format declares. The module `column_types`
    fills in the rest.
    """

    heading: str  # as written, and empty if the file has none
    cells: Any = None  # a pyarrow array: text, or the format's own type
    kind: Kind | None = None  # dates count as numeric
    is_declared: bool = False  # whether the file declares the column as nominal
    is_exact: bool = False  # whether spellings such as 1.1 and 1.10 are different categories
    is_target: bool = False
    left_out: str = ""  # why it is not used unless asked for, such as "free text"
    # This returns the cells as text, if the reader has converted them to numbers.
    reread: Callable[[], Any] | None = None
    name: str = ""  # the heading, normalised and unique in the table
    missing: frozenset[str] = frozenset()  # the `category_key` of each extra missing marker
    # The cells as floats, with NaN where a cell is not a number.
    values: Floats = field(default_factory=lambda: np.empty(0))
    notes: tuple[str, ...] = ()  # notes to show if the column is used as a numeric feature
    doubt: str = ""  # why the numbers are ambiguous until the user sets an option
    is_date: bool = False
    is_duration: bool = False
    day_first: bool | None = None

    @property
    def written(self) -> Any:
        """Return the cells as the file has them, before any conversion to numbers."""
        return self.reread() if self.reread else self.cells

    @cached_property
    def distinct(self) -> tuple[Ints, list[str]]:
        """Factorise the column, and return the codes and the distinct normalised texts.

        The codes have shape (rows,), and are -1 where a cell is missing.
        """
        cells = pa.chunked_array(self.written).dictionary_encode().combine_chunks()
        found = cells.dictionary
        found = found if pa.types.is_floating(found.type) else found.cast(pa.string())
        texts = [tidy(str(value)) for value in found.to_pylist()] + [""]
        codes = cells.indices.cast(pa.int32()).fill_null(len(texts) - 1).to_numpy()
        code_of: dict[str, int] = {}
        recoded = [
            code_of.setdefault(text, len(code_of)) if count and not self._is_missing(text) else -1
            for text, count in zip(texts, np.bincount(codes, minlength=len(texts)), strict=True)
        ]
        return np.array(recoded, np.int32)[codes], list(code_of)

    def _is_missing(self, text: str) -> bool:
        return text in BLANKS or (bool(self.missing) and category_key(text) in self.missing)

    def declare(self, categories: Iterable[str]) -> None:
        """Mark the column as declared nominal by the file, with these categories if it lists any.

        Categories that the file lists separately are never merged.
        """
        listed = set(map(tidy, categories))
        self.kind, self.is_declared = "nominal", True
        self.is_exact = not listed or len(set(map(category_key, listed))) < len(listed)


@dataclass(frozen=True, eq=False)
class SourceFile:
    """Hold the file behind a table, so that an exported model can be run on it as it is written."""

    contents: bytes = field(repr=False)
    options: ReadOptions  # those that it was parsed with
    headings: dict[str, str]  # each column's heading as written, by the column's name
    n_rows: int  # up to the last row of data
    read_csv: dict[str, Any] | None  # as `RawTable.read_csv`


@dataclass(eq=False)
class RawTable:
    """Hold the columns of a parsed file, with notes on how it was read."""

    columns: list[RawColumn]
    notes: list[str] = field(default_factory=list)
    has_header: bool = True
    # True for CSV files and workbooks, which may have titles, totals and footnotes.
    may_have_non_data_rows: bool = False
    # The header's rows as written, which recur where files were joined end to end.
    header_rows: list[list[str]] = field(default_factory=list)
    # The first row's number, which counts any skipped rows that would get a prediction.
    first_row_number: int = 0
    decimal: str | None = None  # the decimal separator, if the first rows show it
    missing: tuple[str, ...] = ()  # the format's and the user's markers of a missing value
    sheets: tuple[str, ...] = ()  # empty unless it is a workbook
    sheet: str | None = None
    name: str = "table"
    row_numbers: Ints = field(default_factory=lambda: np.empty(0, int))
    limits: Limits = field(default_factory=Limits)
    # The keywords that `pandas.read_csv` needs for this file, or None if it is not delimited text.
    read_csv: dict[str, Any] | None = None
    source: SourceFile | None = None  # None for a table that was already in memory

    def fill(self, rows: Iterable[Sequence[str]], limits: Limits) -> None:
        """Set each column's `cells` from rows of text that have one cell per column."""
        width, size = len(self.columns), 0
        blocks: list[pa.Array] = []
        block: list[str] = []
        for count, row in enumerate(rows, 1):
            block += row
            size += sum(map(len, row))
            if len(block) > 100_000 or count > limits.rows or size > limits.text:
                limits.check(count, width, text=size)
                progress.checkpoint()
                blocks.append(pa.array(block, pa.string()))
                block = []
        cells = pa.concat_arrays([*blocks, pa.array(block, pa.string())])
        for index, column in enumerate(self.columns):
            column.cells = cells.take(np.arange(index, len(cells), width))

    @cached_property
    def _by_name(self) -> dict[str, RawColumn]:
        """Map every accepted spelling of a name to its column. The most exact spelling wins."""
        # A .names file may have named the columns, and pandas has its own name for a nameless one.
        found = {
            f"Unnamed: {index}" if self.has_header else f"column {index + 1}": column
            for index, column in enumerate(self.columns)
            if (not column.heading if self.has_header else column.heading)
        }
        found |= {column.name.casefold(): column for column in reversed(self.columns)}
        found |= {column.heading: column for column in reversed(self.columns)}
        return found | {column.name: column for column in self.columns}

    def find(self, name: object) -> RawColumn | None:
        """Return the column of that name, ignoring letter case and stray spaces, or None."""
        spellings = (str(name), tidy(str(name)), tidy(str(name)).casefold())
        return next((self._by_name[each] for each in spellings if each in self._by_name), None)

    def column(self, name: object) -> RawColumn:
        """Return the column of that name, or raise InputError.

        In a table without a header, a column's number from 1 also serves as its name.
        """
        if column := self.find(name) or (not self.has_header and self.find(f"column {name}")):
            return column
        names = listed((each.name for each in self.columns), 12)
        raise InputError(f"There is no column {quoted(name)}, only {names}.")


@contextmanager
def naming_sheets(sheets: Sequence[str], guessed: str | None) -> Iterator[None]:
    """Add a workbook's other sheets to any InputError, since the `guessed` one may be at fault."""
    try:
        yield
    except InputError as error:
        if guessed is not None and (others := [name for name in sheets if name != guessed]):
            error.args = (
                f"{error} This is sheet {quoted(guessed)}, and the sheet option picks "
                f"{listed(others, joint='or')} instead.",
            )
        raise


def is_text(cells: Any) -> bool:
    """Return whether a pyarrow array holds strings."""
    return bool(pa.types.is_string(cells.type))


def equal_to(text: str, cells: Any) -> Any:
    """Return a mask of the cells that equal `text`, ignoring surrounding spaces.

    The mask has shape (rows,). A null cell equals the empty string.
    """
    if not is_text(cells):
        return np.asarray(cells.is_null()) & (not text)
    return np.asarray(pc.equal(pc.ascii_trim_whitespace(cells), text).fill_null(not text))
