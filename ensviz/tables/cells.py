"""Parse the text of a cell as a number, a date or a category.

Training and prediction both use these rules, so that a model reads new rows as it read its training
rows.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ensviz._utils.arrays import Bools, Floats
from ensviz.tables.wording import quoted

# The learners work in single precision, so a number beyond this counts as missing.
FLOAT32_MAX = float(np.finfo(np.float32).max)

# `BLANKS` mark a missing value in any column. The further words in `NO_NUMBER` do so only in a
# numeric column, because "NA" and "None" can be real labels.
BLANKS = frozenset(
    ["", "?", "<null>", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"]
)
_MISSING_WORDS = (
    "NA",
    "N/A",
    "N.A.",
    "<NA>",
    "NaN",
    "NaT",
    "null",
    "None",
    "missing",
    "-",
    "--",
    "–",
    ".",
)
NO_NUMBER = BLANKS | {
    spell(word) for word in _MISSING_WORDS for spell in (str, str.lower, str.upper, str.title)
}

_NO_NUMBER_ARRAY = pa.array(sorted(NO_NUMBER))

_EXPONENT = r"([eE][+-]?\d+)?"
# In this template, G stands for the thousands separator and M for the decimal separator.
_NUMBER = r"[+-]?((\d+|[1-9]\d{0,2}((G\d\d)*G\d\d\d)+)(M\d*)?|M\d+)" + _EXPONENT
_NUMBERS = {
    ".": _NUMBER.replace("M", r"\.").replace("G", "[, '’]"),
    ",": _NUMBER.replace("M", ",").replace("G", "[. '’]"),
}
_UNIT = r" ?[$€£¥%] ?"
# Accounts write a negative number as (5) or 5-, and typeset text with an en dash. In this
# template, N stands for a number with no sign or exponent, and U for any unit.
_OTHER_NEGATIVES = r"U\( ?UNU ?\)U|UNU ?-U|U–UNU"
# This finds the same forms once the units are gone, and the replacement gives the usual form.
_NEGATIVE = r"^(?:\( ?([\d.,' ’]*[\d.]) ?\)|([\d.,' ’]*\d) ?-|–([\d.,' ’]+))$"
_WITH_MINUS = r"-\1\2\3"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    r"(?i)(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/]\d\d?[-/](\d\d){1,2}|\d\d?\.\d\d?\.\d{4}"
    rf"|\d\d?[ -]{_MONTH}[ -](\d\d){{1,2}}|{_MONTH} \d\d?,? \d{{4}})([ T]\d\d?:\d\d.{{0,20}})?"
)
_DAY_AND_MONTH = r"^(\d\d?)([-/.])(\d\d?)[-/.]"
_MIDNIGHT = re.compile(r"^(\d+[-/.]\d+[-/.]\d+)[ T]00:00(:00(\.0+)?)?(Z|\+00:?00)?$")
_ANY_NUMBER = re.compile("|".join(_NUMBERS.values()), re.ASCII)
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\u200b\ufeff]")
# This maps the Unicode minus sign and East Asian full-width characters to ASCII.
_TO_ASCII = {0xFF01 + offset: 0x21 + offset for offset in range(94)} | {ord("−"): ord("-")}


def tidy(text: str) -> str:
    """Normalise a text's Unicode and white space, so that texts that look the same are equal."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).translate(_TO_ASCII)
    return " ".join(text.split())


def is_number(text: str) -> bool:
    """Return whether a text is a number, allowing a decimal comma and a currency or % sign."""
    if _ANY_NUMBER.fullmatch(text):
        return True
    return bool(_ANY_NUMBER.fullmatch(re.sub(_NEGATIVE, _WITH_MINUS, re.sub(_UNIT, "", text))))


def is_number_or_date(text: str) -> bool:
    """Return whether a text is a number or a date."""
    return is_number(text) or bool(re.fullmatch(_DATE, text))


def spelling(text: str) -> str:
    """Return the canonical spelling of a number, so that 1.0, 1,0 and 01 all become 1.

    The text must have been through `tidy`. Any other text is returned unchanged.
    """
    if whole := re.fullmatch(r"([+-]?\d{1,30})([.,]0{0,2})?", text, re.ASCII):
        return str(int(whole[1]))
    if re.fullmatch(r"[+-]?(\d+\.\d*|\.\d+)([eE][+-]?\d+)?", text, re.ASCII):
        value = float(text)
        if math.isfinite(value):
            return str(int(value)) if value.is_integer() and abs(value) < 1e15 else repr(value)
    return text


def category_key(text: str) -> str:
    """Return the key that all spellings of one category share.

    For example, " 01" has the same key as "1.0", and "TRUE" has the same key as "true".
    """
    text = _MIDNIGHT.sub(r"\1", tidy(text))
    return text.lower() if text.lower() in ("true", "false") else spelling(text)


def _matches(texts: pa.Array, pattern: str) -> Bools:
    return np.asarray(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def _strip_units(texts: list[str]) -> pa.Array:
    """Return the texts without currency and percent signs."""
    return pc.replace_substring_regex(pa.array(texts, pa.string()), _UNIT, "")


def _bare_numbers(texts: list[str]) -> pa.Array:
    """Return the texts without units, and with a minus sign in front of every negative number."""
    return pc.replace_substring_regex(_strip_units(texts), _NEGATIVE, _WITH_MINUS)


def are_other_negatives(texts: list[str]) -> Bools:
    """Return a mask of shape (texts,) of the texts that are negatives like (5) or 5-."""
    return np.asarray(pc.match_substring_regex(_strip_units(texts), _NEGATIVE))


def decimal_mark(texts: list[str]) -> str | None:
    """Return the decimal separator that explains more of these texts, or None on a tie.

    For example, "1,5" is evidence for the comma, while "1,500" can be read either way.
    """
    unitless = _bare_numbers(texts)
    point, comma = (_matches(unitless, _NUMBERS[mark]).sum() for mark in ".,")
    return None if point == comma else "." if point > comma else ","


def table_decimal(columns: Iterable[Iterable[str]]) -> str | None:
    """Return the decimal separator that most columns use.

    Return None on a tie, or if no number contains a comma, since nothing is ambiguous then.
    """
    texts = [list(set(column)) for column in columns]
    if not any("," in text and is_number(text) for column in texts for text in column):
        return None
    mark_counts = Counter(map(decimal_mark, texts))
    return (
        None
        if mark_counts["."] == mark_counts[","]
        else "."
        if mark_counts["."] > mark_counts[","]
        else ","
    )


def number_pattern(mark: str, other_negatives: bool = False) -> str:
    """Return the regular expression of a number with the decimal separator `mark`, and any unit.

    With `other_negatives`, it also matches (5), 5- and a number after an en dash.
    """
    usual = f"([+-]?{_UNIT})?{_NUMBERS[mark]}({_UNIT})?"
    unsigned = _NUMBERS[mark].removeprefix("[+-]?").removesuffix(_EXPONENT)
    others = _OTHER_NEGATIVES.replace("N", unsigned).replace("U", f"({_UNIT})?")
    return f"{usual}|{others}" if other_negatives else usual


def plain_numbers(cells: Any, mark: str | None) -> Floats | None:
    """Convert a pyarrow array of numbers, or of plain numeric text, to floats of shape (rows,).

    This is the fast path. It returns None if the cells need `numbers` instead.
    """
    if pa.types.is_string(cells.type):
        # A cast that fails is slow, so check the first few cells before trying it.
        first = {text.strip() for text in cells[:40].to_pylist() if text} - NO_NUMBER
        if not re.fullmatch(r"(?i)([\d.,e+-]|inf(inity)?)*+", "".join(first)):
            return None
        cells = pc.ascii_trim_whitespace(cells)
        cells = pc.if_else(pc.is_in(cells, _NO_NUMBER_ARRAY), None, cells)
        if mark == ",":
            cells = pc.replace_substring(pc.replace_substring(cells, ".", "?"), ",", ".")
    with suppress(pa.ArrowInvalid):
        return np.asarray(cells.cast(pa.float64(), safe=False))
    return None


def comma_doubt(name: str, texts: list[str]) -> str:
    """Return a message if a comma could be either separator in the column `name`, or else ""."""
    differs = np.abs(numbers(texts, ".") - numbers(texts, ",")) > 0
    for index in np.flatnonzero(differs):
        if "," in texts[index]:
            return (
                f"In {quoted(name)}, the comma of {quoted(texts[index])} may mark decimals or "
                "thousands: set the decimal option to ',' or '.'."
            )
    return ""


def date_doubt(name: str, texts: list[str]) -> str:
    """Return the message for a column whose dates do not show the order of day and month."""
    return (
        f"The dates in {quoted(name)}, such as {quoted(max(texts, key=is_number_or_date))}, may "
        "have the day or the month first: set the day-first option."
    )


def numbers(texts: list[str], mark: str) -> Floats:
    """Parse texts as floats of shape (texts,), with NaN where a text is not a number.

    `mark` is the decimal separator. A text that is valid only with the other separator is read with
    that one. Percentages are divided by 100, and (5) and 5- are negative.
    """
    unitless = _bare_numbers(texts)
    values = np.full(len(texts), np.nan)
    for each in (".,".replace(mark, ""), mark):
        fits = _matches(unitless, _NUMBERS[each])
        digits = pc.replace_substring_regex(unitless.filter(fits), rf"[^\deE+\-{each}]", "")
        values[fits] = pc.replace_substring(digits, ",", ".").cast(pa.float64())
    values[["%" in text for text in texts]] /= 100
    return values


def are_dates(texts: list[str]) -> Bools:
    """Return a mask of shape (texts,) that marks the texts that are dates."""
    return _matches(pa.array(texts, pa.string()), _DATE)


def date_order(texts: list[str]) -> bool | None:
    """Return True if the day comes first, False if the month does, and None if it is ambiguous."""
    parts = [found.groups() for text in texts if (found := re.match(_DAY_AND_MONTH, text))]
    if any(int(first) > 12 or mark == "." for first, mark, _ in parts):
        return True
    if any(int(second) > 12 for _, _, second in parts):
        return False
    return False if all(int(first) == int(second) for first, _, second in parts) else None


def shows_order(texts: list[str]) -> bool:
    """Return whether any date starts with a day and a month that differ, so that order matters."""
    parts = (re.match(_DAY_AND_MONTH, text) for text in texts)
    return any(found and int(found[1]) != int(found[3]) for found in parts)


def days(texts: list[str], day_first: bool) -> Floats:
    """Parse texts as days since 1970, of shape (texts,), with NaN where a text is not a date."""
    order = r"\3/\1/" if day_first else r"\1/\3/"
    dates = [
        re.sub(_DAY_AND_MONTH, order, text) if is_date else ""
        for text, is_date in zip(texts, are_dates(texts), strict=True)
    ]
    return since_1970(pd.to_datetime(dates, format="mixed", errors="coerce", utc=True))


def since_1970(timestamps: pd.DatetimeIndex) -> Floats:
    """Convert timestamps to fractional days since 1970, with NaN where one is missing."""
    since = timestamps.tz_localize(None).to_numpy("M8[ms]") - np.datetime64(0, "ms")
    return np.asarray(since / np.timedelta64(1, "D"))
