"""Describe how a file writes its names, numbers and categories, for exported models to parse.

A model exported to scikit-learn or ONNX cannot call our reader. It can only look text up, match it
and replace characters. So the rules of `ensviz.tables.cells` are applied here to the spellings that
the file has, and the writers translate the result without knowing any rule themselves.
"""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from ensviz.tables import cells
from ensviz.tables.schema.columns import Column
from ensviz.tables.schema.schema import Schema
from ensviz.tables.schema.values import Values, kind_of, spelling_key

# These patterns mean the same to Python and to RE2, which ONNX uses.
_NO_DIGITS = "[^0-9\uff10-\uff19]*"
_DATE_IN_DIGITS = (
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})"
    r"([ T]\d\d?:\d\d(:\d\d)?(Z|\+00:?00)?)?"
)
TRAILING_MINUS = r"([^-]*\d[^-]*)-([^\d-]*)"
_MAX_WORDS = 1000  # cells such as "<0.5" that have digits, and yet count as missing


class Replacement(NamedTuple):
    """A character of a cell, and the text that takes its place."""

    old: str
    new: str
    most: int  # the most times that it is expected in one cell


@dataclass(frozen=True)
class TextFormat:
    """Describe how to parse the text in a column of numbers or dates.

    1. A cell that matches `missing` is a missing value.
    2. `variants` replaces unusual characters, such as a no-break space, with ASCII.
    3. A number that does not match `pattern` may have the other decimal separator, which is then
       replaced with `decimal`. If a cell still does not match, it is an error.
    4. With `has_trailing_minus`, a minus sign after the number moves to its front.
    5. `symbols` turns a number into what `float` reads, and a date into numbers between spaces.
    """

    missing: str
    pattern: str
    decimal: str = "."
    variants: tuple[Replacement, ...] = ()
    symbols: tuple[Replacement, ...] = ()
    is_text: bool = False  # whether pandas gives the file's column as text
    misfit: str = ""  # a cell of the file that these steps cannot parse, if there is one
    has_trailing_minus: bool = False

    @classmethod
    def of(cls, schema: Schema, column: Column, values: "Values | None" = None) -> Self:
        """Work out a column's format from `values`, its cells as pandas reads them."""
        is_text = values is not None and kind_of(values) == "nominal"
        found = values.dropna().unique() if is_text and values is not None else ()
        written = [cell for cell in found if isinstance(cell, str)]
        marks = {*cells.NO_NUMBER, *schema.reading.get("missing", ())}
        texts = ["" if text in marks else text for text in map(cells.tidy, written)]
        decimal = cells.decimal_mark(texts) or schema.reading.get("decimal", ".")
        if column.kind == "date":
            pattern, parsed = _DATE_IN_DIGITS, cells.days(texts, bool(column.day_first))
        else:
            parsed = cells.numbers(texts, decimal)
            negatives = cells.are_other_negatives(texts) & ~np.isnan(parsed)
            pattern = cells.number_pattern(decimal, bool(negatives.any()))
        is_value = np.abs(parsed) <= cells.FLOAT32_MAX
        readable, unreadable = (np.array(written, object)[mask] for mask in (is_value, ~is_value))
        words = [word.strip(" ") for word in unreadable if not re.fullmatch(_NO_DIGITS, word)]
        listed = sorted(map(re.escape, {*marks, *words[:_MAX_WORDS]}))
        missing = "|".join([rf" *({'|'.join(listed)}) *", *[_NO_DIGITS] * is_text])

        unusual = sorted(c for c in set("".join(readable)) if not " " <= c <= "~")
        ascii_of = {c: cells.tidy(f"0{c}0")[1:-1] for c in unusual}
        variants = _replacements(readable, {c: new for c, new in ascii_of.items() if new != c})
        plain = [text.translate(str.maketrans(ascii_of)) for text in readable]
        pattern = f" *({pattern}) *"
        misfits = [*words[_MAX_WORDS:], *_misfits(plain, pattern, decimal)]
        symbols = _symbols(plain, column, decimal)
        misfit = next(iter(misfits), "")
        is_trailing = column.kind != "date" and any(re.fullmatch(TRAILING_MINUS, t) for t in plain)
        return cls(missing, pattern, decimal, variants, symbols, is_text, misfit, is_trailing)

    @property
    def other_decimal(self) -> str:
        """The decimal separator that the column does not usually have."""
        return ".,".replace(self.decimal, "")


@dataclass(frozen=True, eq=False)
class Spellings:
    """Hold one file's own column names and spellings. Each dict is keyed by the schema's names.

    The default stands for a table that is spelt just as the schema is.
    """

    labels: dict[str, Any] = field(default_factory=dict)  # as pandas gives them
    categories: dict[str, Values] = field(default_factory=dict)  # each column's distinct cells
    formats: dict[str, TextFormat] = field(default_factory=dict)

    def text_format(self, schema: Schema, column: Column) -> TextFormat:
        """Return how to parse any text in a column of numbers or dates."""
        return self.formats.get(column.name) or TextFormat.of(schema, column)

    def category_table(self, schema: Schema, column: Column) -> dict[str, int]:
        """Map each spelling of a category to its index. "" stands for a missing value.

        The spellings are those of the file, and the usual others that new rows may have.
        """
        own = self.categories.get(column.name, pd.Series([], dtype=object)).dropna()
        written = set(own.astype("str"))
        stripped = {text.strip() for text in written}
        texts = sorted({*written, *stripped, *_usual_spellings(column)} - {"", "\0", " \0"})
        from_file, missing = bool(schema.reading), schema.reading.get("missing", ())
        found = column.category_indices(pd.Series(texts, dtype=object), missing, from_file, [])
        # Whether NaN is a category that pandas has lost depends on what else the file's column has.
        with_gap = pd.Series([*own, None], dtype=object)
        gap = column.category_indices(with_gap, missing, from_file, [])[-1]
        pairs = zip([*texts, ""], [*found, gap], strict=True)
        return {text: int(index) for text, index in pairs if 0 <= index < len(column.categories)}


def _usual_spellings(column: Column) -> set[str]:
    keys = [spelling_key(category) for category in column.categories]
    whole = [key for key in keys if key.lstrip("-").isdecimal()]
    # The reader takes the code 02139 for 2139, and a missing value makes pandas write 2139.0.
    widths = range(2 * max(map(len, whole), default=0) + 2)
    plain = {*column.categories, *keys, *(key.zfill(width) for key in whole for width in widths)}
    plain |= {spell(word) for word in ("true", "false") for spell in (str, str.title, str.upper)}
    return {*plain, *(f"{key}.0" for key in whole), *(f" {text}" for text in plain)}


def _misfits(texts: list[str], pattern: str, decimal: str) -> list[str]:
    """Return the texts that the last three steps of a `TextFormat` cannot parse."""
    fits, other = re.compile(pattern).fullmatch, ".,".replace(decimal, "")
    return [
        text
        for text in texts
        if not (fits(text) or fits(text.replace(other, decimal, 1)))
        or "%" in text.rstrip(" )-")[:-1]  # it becomes an exponent, so it has to come last
    ]


def _symbols(texts: list[str], column: Column, decimal: str) -> tuple[Replacement, ...]:
    """List what must be replaced in these numbers or dates to leave only plain numbers."""
    present = set("".join(texts))
    if column.kind == "date":
        return _replacements(texts, dict.fromkeys(sorted(present & set("-/.T:Z+")), " "))
    thousands = ".,".replace(decimal, "")
    needed = present - set("0123456789eE+-.,%")
    new = {symbol: "-" if symbol in "(–" else "" for symbol in sorted(needed)}
    if texts or decimal == ",":
        new[thousands] = ""
    new |= {",": "."} if decimal == "," else {}
    new |= {"%": "e-2"} if "%" in present else {}
    # New rows may hold larger numbers, with more groups of thousands.
    return _replacements(texts, new, spare=f"{thousands} '’")


def _replacements(texts: Any, new: dict[str, str], spare: str = "") -> tuple[Replacement, ...]:
    most = {old: max((text.count(old) for text in texts), default=1) for old in new}
    return tuple(
        Replacement(old, new[old], most[old] + 2 * (old in spare or old.isspace())) for old in new
    )
