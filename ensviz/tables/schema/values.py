"""Read a pandas column as numbers or categories, by the rules in `ensviz.tables.cells`."""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.errors import InputError
from ensviz.tables import cells
from ensviz.tables.wording import counted, listed, quoted

Values: TypeAlias = "pd.Series[Any]"
Kind = Literal["numeric", "date", "duration", "nominal"]

# A column's kind, for each result of pandas's `infer_dtype`. Any other result is nominal.
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("floating", "integer", "mixed-integer-float", "decimal"), "numeric"),
    **dict.fromkeys(("datetime64", "datetime", "date"), "date"),
    **dict.fromkeys(("timedelta64", "timedelta", "time"), "duration"),
}
_TRUTH = {"true": "1", "false": "0"}
_DAY = np.timedelta64(1, "D")


class CellTypeError(InputError, TypeError):
    """Report a cell that holds a list or the like, for which scikit-learn expects a TypeError."""


def kind_of(values: Values) -> Kind:
    """Return what a column holds, judging by the types of its cells. Any text is nominal."""
    if pd.api.types.is_numeric_dtype(values.dtype):
        return "numeric"
    return _KINDS.get(pd.api.types.infer_dtype(values), "nominal")


def distinct(values: Values) -> tuple[Ints, list[str]]:
    """Factorise a column. Return its (rows,) codes, -1 where missing, and its values as text."""
    if isinstance(values.array, pd.Categorical):
        codes, labels = values.array.codes, values.array.categories
    else:
        try:
            codes, labels = pd.factorize(values)
        except TypeError as error:
            raise CellTypeError(
                f"The column {quoted(values.name)} holds neither numbers nor categories: every "
                f"cell of this argument must be a string or a number ({error})."
            ) from None
    # numpy's own floats print as they were typed, in single precision too.
    return codes, [
        as_text(each)
        for each in (labels.to_numpy() if labels.dtype.kind == "f" else labels.tolist())
    ]


def as_text(label: object) -> str:
    """Return a category of any type as the text by which a schema knows it."""
    if isinstance(label, bytes):
        return label.decode(errors="backslashreplace")
    # A missing value turns whole numbers into floats, and 1.0 must still be the category 1.
    return str(label).removesuffix(".0") if isinstance(label, float | np.floating) else str(label)


def spelling_key(text: str) -> str:
    """Return the key that all spellings of one category share, including those that pandas writes.

    For example, pandas writes bytes as b'x', and may write True as 1.0.
    """
    if re.fullmatch(r"""b('.*'|".*")""", text):
        with suppress(ValueError, SyntaxError):
            text = as_text(ast.literal_eval(text))
    key = cells.category_key(re.sub(r"^(\d\d:\d\d:\d\d)\.0+$", r"\1", text))  # pyarrow's times
    return _TRUTH.get(key, key)


def match(texts: Sequence[str], known: Sequence[str]) -> Ints:
    """Return each text's index in `known`, or -1.

    A text is the category that is spelt exactly so, or else the only one with the same key. So
    "01" and "001" stay apart where both are known, and 2139 finds "02139" where it alone is.
    """
    exact = {text: position for position, text in enumerate(known)}
    indices = np.array([exact.get(text, -1) for text in texts], dtype=np.intp)
    if len(others := np.flatnonzero(indices < 0)):
        by_key = defaultdict(list)
        for position, text in enumerate(known):
            by_key[spelling_key(text)].append(position)
        for index in others.tolist():
            if len(alike := by_key[spelling_key(texts[index])]) == 1:
                indices[index] = alike[0]
    return indices


def proven_decimal(columns: Sequence[Values]) -> str | None:
    """Return the decimal separator that the first cells prove, as 1,5 does and 1,500 does not."""
    firsts = (cell for values in columns for cell in values.iloc[:100].tolist())
    return cells.decimal_mark([cells.tidy(cell) for cell in firsts if isinstance(cell, str)])


def typed_numbers(values: Values) -> Floats | None:
    """Return a column of numbers as floats, one of dates or durations as days, and else None."""
    kind = kind_of(values)
    if kind == "numeric":
        return np.asarray(values.to_numpy(dtype=float, na_value=np.nan))
    if kind == "date":
        return cells.since_1970(pd.DatetimeIndex(pd.to_datetime(values, utc=True)))
    return _durations(values.astype("str")) if kind == "duration" else None


def read_numbers(
    values: Values,
    kind: Kind,
    decimal: tuple[str | None, str | None],
    day_first: tuple[bool | None, bool | None],
    missing: Collection[str],
    notes: list[str],
) -> Floats:
    """Parse a column of text as numbers or days. A cell that is neither becomes NaN, with a note.

    `decimal` and `day_first` each hold what the user said, and what to assume where the cells
    themselves prove nothing.
    """
    if kind == "numeric" and not missing and (decimal[0] or decimal[1]) != ",":
        with suppress(pa.ArrowException):  # raised if a cell is not text
            plain = cells.plain_numbers(pa.array(values, pa.string(), from_pandas=True), ".")
            if plain is not None:
                return plain
    if values.dtype == object and (is_number := values.map(type).isin([float, int])).any():
        # Cells that are already numbers are not parsed, as the decimal separator is only for text.
        found = read_numbers(
            values.mask(is_number).astype("str"), kind, decimal, day_first, missing, notes
        )
        return np.where(is_number, values.where(is_number).astype(float), found)
    codes, spelt = distinct(values)
    texts = ["" if text in missing else text for text in map(cells.tidy, spelt)] + [""]
    counts = np.bincount(codes % len(texts), minlength=len(texts))
    counts[[text in cells.NO_NUMBER for text in texts]] = 0
    name, is_date = str(values.name), cells.are_dates(texts)
    if kind == "duration":
        found = _durations(texts)
    elif kind == "date" or counts[is_date].sum() > 0.8 * counts.sum():
        kind, found = "date", _dates(name, texts, *day_first)
    else:
        found = _numbers(name, [_TRUTH.get(text.lower(), text) for text in texts], *decimal)
    unread = np.isnan(found) & (counts > 0)
    if unread.any():
        what = "number" if kind == "numeric" else kind
        words = listed([text for text, is_word in zip(texts, unread, strict=True) if is_word], 3)
        if counts[unread].sum() == len(codes):
            raise InputError(
                f"The column {quoted(name)} must hold {what}s, but holds text: {words}."
            )
        notes.append(
            f"Read {counted(counts[unread].sum(), 'cell')} of {quoted(name)} as missing for being "
            f"no {what}: {words}."
        )
    return np.asarray(found[codes])


def _numbers(name: str, texts: list[str], said: str | None, assumed: str | None) -> Floats:
    separator = said or cells.decimal_mark(texts) or assumed
    if separator is None and (doubt := cells.comma_doubt(name, texts)):
        raise InputError(doubt)
    return cells.numbers(texts, separator or ".")


def _dates(name: str, texts: list[str], said: bool | None, assumed: bool | None) -> Floats:
    order = next(
        (each for each in (said, cells.date_order(texts), assumed) if each is not None), None
    )
    if order is None:
        raise InputError(cells.date_doubt(name, texts))
    return cells.days(texts, order)


def _durations(texts: Any) -> Floats:
    return np.asarray(pd.to_timedelta(texts, errors="coerce").to_numpy("m8[ms]") / _DAY)
