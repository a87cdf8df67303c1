"""Define the user's options for reading a file, and the limits on the size of a table."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from numbers import Integral
from typing import Any

from ensviz._utils.errors import InputError

DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}


@dataclass(frozen=True)
class ReadOptions:
    """Hold the keywords of `read_table`, which documents them. None means "guess"."""

    # `make_dataset` applies these options, so changing them needs no new parse.
    target: str | None = None
    columns: tuple[str, ...] | None = None
    numeric: tuple[str, ...] = ()
    nominal: tuple[str, ...] = ()
    group: str | None = None
    cut: int | None = None
    regression: bool = False
    keep_case: bool = False
    votes: bool = False
    probability_of: str | None = None
    # `parse_table` applies these options, which describe how the file is written.
    sheet: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip: int | None = None
    day_first: bool | None = None
    missing: tuple[str, ...] = ()
    encoding: str | None = None

    def __post_init__(self) -> None:
        # Lists become tuples, so that the options can be a cache key.
        for field in ("columns", "numeric", "nominal", "missing"):
            if (given := getattr(self, field)) is not None:
                is_list = isinstance(given, Iterable) and not isinstance(given, str)
                object.__setattr__(self, field, tuple(map(str, given if is_list else [given])))
        if self.delimiter is not None:
            object.__setattr__(self, "delimiter", _delimiter(self.delimiter))
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal option must be '.' or ',', not {self.decimal!r}.")
        if not isinstance(self.header, bool | None):
            raise InputError("The header option is true or false: skip counts the lines above it.")
        for field, minimum in (("cut", 2), ("skip", 0)):
            value = getattr(self, field)
            if value is not None and not (isinstance(value, Integral) and int(value) >= minimum):
                raise InputError(f"The {field} option must be a whole number, {minimum} or more.")
        if self.regression and (self.cut or self.votes):
            raise InputError("The regression option cannot go with the cut or the votes option.")
        if both := set(self.numeric) & set(self.nominal):
            raise InputError(f"Column {min(both)!r} cannot be both numeric and nominal.")

    def keywords(self) -> dict[str, Any]:
        """Return the options that differ from their defaults, as keywords for `read_table`."""
        values = ((field, getattr(self, field.name)) for field in fields(self))
        return {field.name: value for field, value in values if value != field.default}

    def for_parsing(self) -> "ReadOptions":
        """Return a copy with only the options that `parse_table` depends on, for a cache key."""
        choices = (
            "target", "columns", "numeric", "nominal", "group", "cut", "regression", "keep_case",
            "votes", "probability_of",
        )  # fmt: skip
        return replace(self, **{name: getattr(ReadOptions, name) for name in choices})


def _delimiter(given: str) -> str:
    delimiter = {**DELIMITERS, "\\t": "\t"}.get(given, given)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
        raise InputError(f"The delimiter must be one character, or one of {', '.join(DELIMITERS)}.")
    return delimiter


@dataclass(frozen=True)
class Limits:
    """Hold the size of the largest table that will be read. Every reader calls `check`."""

    megabytes: int = 100  # the size of the file, both compressed and decompressed
    rows: int = 200_000
    columns: int = 2_000
    cells: int = 50_000_000
    classes: int = 100
    label: int = 1_000  # characters in a class, a category or a column's name

    @property
    def size(self) -> int:
        """Return the limit on the file's size, in bytes."""
        return self.megabytes * 2**20

    @property
    def text(self) -> int:
        """Return the limit on the bytes of text in all cells, with every repetition counted."""
        return 2 * self.size

    def check(self, rows: int = 0, columns: int = 0, size: int = 0, text: int = 0) -> None:
        """Raise InputError if any count, read so far or declared by the file, exceeds its limit."""
        for count, limit, words in (
            (size, self.size, f"{self.megabytes:,} MB, packed or unpacked"),
            (text, self.text, f"{2 * self.megabytes:,} MB of text when written out in full"),
            (columns, self.columns, f"{self.columns:,} columns"),
            (rows, self.rows, f"{self.rows:,} rows"),
            (rows * columns, self.cells, f"{self.cells:,} cells"),
        ):
            if count > limit:
                raise InputError(f"The table has more than the limit of {words}.")
