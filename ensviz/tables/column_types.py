"""Name the columns of a `RawTable`, infer their types, and mark those to leave out, such as ids.

A column is numeric (which includes dates) or nominal. Identifiers, free text and empty columns are
left out unless the user asks for them.
"""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from ensviz._utils import progress
from ensviz._utils.arrays import Bools, Floats, Ints
from ensviz._utils.errors import InputError
from ensviz.tables import cells as parse
from ensviz.tables.options import ReadOptions
from ensviz.tables.raw import RawColumn, RawTable, equal_to, is_text
from ensviz.tables.wording import counted, quoted

IDENTIFIER = "identifying the row"  # the value of `RawColumn.left_out` for an identifier
_MAX_CODES = 20
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|idx|index|row|key|uuid|no|nr|serial)$|^id[\W_]|^(row|record|case|sample|"
    r"instance)[\W_]?(id|num|number|name)s?$|^#$|"
    r"^(respondent|response|participant|patient|subject|student|customer|user)id$)|[a-z](Id|ID)$"
)


def unique_names(headings: Sequence[str]) -> list[str]:
    """Normalise a table's headings, and number those that are repeated or empty."""
    given = [_tidy_heading(heading) for heading in headings]
    taken, copies, names = set(given), Counter[str](), []
    for number, label in enumerate(given, 1):
        name = base = label or f"column {number}"
        while copies[name] or (name != label and name in taken):
            copies[base] = max(copies[base], 1) + 1
            name = f"{base} ({copies[base]})"
        copies[name] = 1
        names.append(name)
    return names


def _tidy_heading(heading: str) -> str:
    return parse.tidy(re.sub(r"^Unnamed: [\d.]+$", "", heading))


def name_columns(table: RawTable) -> None:
    """Give each column its `name` from `unique_names`, with a note if any was repeated."""
    names, renamed = unique_names([column.heading for column in table.columns]), []
    for number, (column, name) in enumerate(zip(table.columns, names, strict=True), 1):
        column.name = name
        if _tidy_heading(column.heading) not in ("", name):
            renamed.append(name)
        if len(name) > table.limits.label:
            raise too_long_error(f"The name of column {number:,} is", table)
    if renamed:
        table.notes.append(
            f"Numbered {counted(len(renamed), 'repeated column name')}, as in {quoted(renamed[0])}."
        )


def too_long_error(subject: str, table: RawTable) -> InputError:
    """Return the InputError for a name or a label that exceeds the table's length limit."""
    return InputError(f"{subject} longer than the limit of {table.limits.label:,} characters.")


def non_empty_columns(table: RawTable) -> list[RawColumn]:
    """Return the columns that have a heading or any contents.

    In a table without a header, empty columns between others are kept, because position identifies
    a column there.
    """
    columns = table.columns
    filled = [
        i for i, c in enumerate(columns) if c.heading.strip() or not equal_to("", c.cells).all()
    ]
    if filled and not table.has_header:
        return columns[filled[0] : filled[-1] + 1]
    return [columns[index] for index in filled]


def infer_column_types(table: RawTable, options: ReadOptions) -> None:
    """Set each column's `kind`, `values` and `left_out`, and the table's decimal separator."""
    if not table.may_have_non_data_rows:
        firsts = (c.cells[:100].to_pylist() for c in table.columns if is_text(c.cells))
        table.decimal = parse.table_decimal(map(parse.tidy, cells) for cells in firsts)
    if table.decimal == "," and options.decimal is None:
        table.notes.append(
            "Read commas in numbers as decimal separators: the decimal option changes that."
        )
    table.decimal = options.decimal or table.decimal
    table.missing = (*table.missing, *map(parse.tidy, options.missing))
    keys = frozenset(map(parse.category_key, table.missing))
    missing_values = parse.numbers(list(table.missing), table.decimal or ".")
    for index, column in enumerate(table.columns):
        progress.checkpoint(index / len(table.columns))
        column.missing = keys
        if (values := stored_numbers(column, table.decimal)) is None:
            values = _read_texts(column, table.decimal, options)
        column.kind = column.kind or "numeric"
        column.values = (
            np.where(np.isin(values, missing_values), np.nan, values)
            if len(missing_values)
            else values
        )
        if n_infinite := int(np.count_nonzero(np.abs(values) > parse.FLOAT32_MAX)):
            column.values = np.where(np.abs(values) > parse.FLOAT32_MAX, np.nan, column.values)
            note = (
                f"Read {counted(n_infinite, 'infinite value')} in {quoted(column.name)} as missing."
            )
            column.notes += (note,)
        if column.is_date:
            note = f"Read {quoted(column.name)} as dates, counted in days since 1970."
            column.notes = (note, *column.notes)
        column.left_out = column.left_out or _why_unused(column, index == 0, table.has_header)


def stored_numbers(column: RawColumn, decimal: str | None) -> Floats | None:
    """Return a column of typed dates, typed numbers or plain numeric text as floats, else None."""
    if pa.types.is_temporal(column.cells.type):
        column.is_date = True
        return parse.since_1970(pd.DatetimeIndex(np.asarray(column.cells)))
    return parse.plain_numbers(column.cells, decimal)


def _read_texts(column: RawColumn, decimal: str | None, options: ReadOptions) -> Floats:
    """Parse each distinct text as a number or a date, and return floats of shape (rows,).

    This is the slow path. It marks the column as nominal if too many cells fail to parse.
    """
    codes, texts = column.distinct
    counts = np.bincount(codes + 1, minlength=len(texts) + 1)[1:]
    counts[[text in parse.NO_NUMBER for text in texts]] = 0
    column.is_date = bool(counts[parse.are_dates(texts)].sum() > 0.8 * counts.sum())
    if column.is_date:
        values = _dates(column, texts, options.day_first)
    else:
        values = _numbers(column, texts, options.decimal or parse.decimal_mark(texts) or decimal)
    unparsed = np.isnan(values) & (counts > 0)
    negatives = parse.are_other_negatives(texts) & ~np.isnan(values)
    # Among a few small whole numbers, (1) and 2- are more likely codes or grades than debts.
    are_codes = len(texts) <= _MAX_CODES and all(
        re.fullmatch(r"\(\d\d?\)|\d\d?-", texts[index]) for index in np.flatnonzero(negatives)
    )
    if not column.is_date and _holds_categories(counts, unparsed | (negatives & are_codes)):
        column.kind = column.kind or "nominal"
    if negatives.any():
        column.notes += (
            f"Read {counted(counts[negatives].sum(), 'cell')} of {quoted(column.name)} as "
            f"negative, such as {quoted(texts[negatives.argmax()])}.",
        )
    if unparsed.any():
        row = int(np.append(unparsed, False)[codes].argmax())
        column.notes += (
            f"Read {counted(counts[unparsed].sum(), 'cell')} of {quoted(column.name)} as missing "
            f"for being no {'date' if column.is_date else 'number'}, such as "
            f"{quoted(texts[codes[row]])} in data row {row + 1:,}.",
        )
    return np.append(values, np.nan)[codes]


def _holds_categories(counts: Ints, is_word: Bools) -> bool:
    """Return whether a column is nominal, given each distinct text's count and if it is a word."""
    n_numbers, n_words = counts[~is_word].sum(), counts[is_word].sum()
    # Among 1, 2, 3 and "more", the word is a category. Among measurements it is a typing error.
    is_varied = np.count_nonzero(counts[~is_word]) > min(10, n_numbers / 2)
    is_slip = is_varied or n_words <= min(1, n_numbers / 20)
    return bool(n_words and not (n_numbers >= 0.8 * counts.sum() and is_slip))


def _dates(column: RawColumn, texts: list[str], day_first: bool | None) -> Floats:
    """Parse texts as days since 1970, and set `column.doubt` if day and month are ambiguous."""
    order = parse.date_order(texts) if day_first is None else day_first
    column.day_first = order if parse.shows_order(texts) else day_first
    if order is None:
        column.doubt = parse.date_doubt(column.name, texts)
    return parse.days(texts, bool(order))


def _numbers(column: RawColumn, texts: list[str], decimal: str | None) -> Floats:
    """Parse texts as floats, and set `column.doubt` if the meaning of a comma is ambiguous."""
    if decimal is None:
        column.doubt = parse.comma_doubt(column.name, texts)
    return parse.numbers(texts, decimal or ".")


def is_unnamed(column: RawColumn) -> bool:
    """Return whether a column's heading is empty, or is a placeholder that pandas wrote."""
    return bool(re.fullmatch(r"\s*|Unnamed: [\d.]+", column.heading))


def _why_unused(column: RawColumn, is_first: bool, has_header: bool) -> str:
    """Return the reason to leave a column out by default, or an empty string to use it."""
    if column.kind == "nominal":
        codes, texts = column.distinct
        if column.is_declared or not texts:
            return "" if texts else "empty"
        if len(texts) > max(20, (codes >= 0).sum() / 2) or len(texts) == len(codes) >= 10:
            is_prose = sum(" " in text for text in texts) > len(texts) / 2
            return "free text" if is_prose else IDENTIFIER
        return IDENTIFIER if len(texts) == len(codes) and _ID_NAME.search(column.name) else ""
    if np.isnan(column.values[0]) and np.isnan(column.values).all():
        return "empty"
    if column.is_date:
        return "dates that need the day-first option" if column.doubt else ""
    return IDENTIFIER if _looks_like_row_id(column, is_first, has_header) else ""


def _looks_like_row_id(column: RawColumn, is_first: bool, has_header: bool) -> bool:
    """Return whether a numeric column only identifies the rows."""
    # pandas and R save their index with no name.
    sounds_like_id = _ID_NAME.search(column.name) or (has_header and is_unnamed(column))
    ends_in_id = column.name.lower().endswith("id")  # as customerid does, but also "paid"
    if not (sounds_like_id or ends_in_id or is_first):
        return False
    values = column.values[~np.isnan(column.values)]
    if len(values) < 3 or (values != values.round()).any():
        return False
    distinct_fraction = len(pd.unique(values)) / len(values)
    if sounds_like_id:
        return distinct_fraction > 0.5
    is_run = distinct_fraction == 1 and np.ptp(values) == len(values) - 1
    if has_header:
        return bool(is_run and len(values) >= 10 and (ends_in_id or values.min() in (0, 1)))
    return bool(
        (is_run and values.min() in (0, 1)) or (distinct_fraction > 0.9 and values.min() >= 10_000)
    )
