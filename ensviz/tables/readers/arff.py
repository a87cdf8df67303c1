"""Read Weka's ARFF format, both dense and sparse, and KEEL's dialect of it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import pandas as pd
import pyarrow as pa

from ensviz._utils.errors import InputError
from ensviz.tables.cells import BLANKS
from ensviz.tables.options import Limits
from ensviz.tables.raw import RawColumn, RawTable
from ensviz.tables.readers.dialect import lines_of
from ensviz.tables.wording import counted, quoted

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"({_QUOTED}|[^\s{{]++)\s*+(?:\{{(.*)\}}.*|(\w++)\s*+({_QUOTED}|[^%]*).*)")
# This matches one value and its terminator. An apostrophe in an unquoted value is literal.
_VALUE = re.compile(rf"\s*+(?:({_QUOTED})\s*+|([^,%'\"][^,%]*+|))(,|%.*|$)")
_TOKEN = re.compile(rf"({_QUOTED}|[^\s,%'\"][^\s,%]*+)|%.*|(['\"])")
_ENTRY = re.compile(rf"\s*+(\d{{1,9}})\s++({_QUOTED}|[^,]*+)\s*+(?:,|$)")
_WEIGHT = re.compile(r"\{\s*+[\d.]++([eE][+-]?\d++)?\s*+\}\s*+(%.*)?$")
# This maps the letters of Java's date patterns to the codes of `strptime`.
_DATE_PARTS = {"yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "D": "%j"}
_DATE_PARTS |= {"EEEE": "%A", "E": "%a", "H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f"}
_DATE_PARTS |= {"a": "%p", "z": "%Z", "Z": "%z", "X": "%z"}

Lines = Iterator[tuple[int, str]]


def is_arff(data: bytes) -> bool:
    """Return whether the first line that is not a comment is an ARFF declaration."""
    first = re.search(rb"(?:^|[\r\n])[ \t]*+([^%`\s].{0,9})", data[: 2**20])
    return bool(first and first[1].lower().startswith((b"@relation", b"@attribute")))


def read_arff(data: bytes, limits: Limits) -> RawTable:
    """Parse ARFF text into a table whose columns have the declared names and types."""
    stripped = enumerate(map(str.strip, lines_of(data)), 1)
    lines = ((number, line) for number, line in stripped if line and line[0] not in "%`")
    columns, defaults, formats = zip(*_read_header(lines, limits), strict=True)
    table, body = RawTable(list(columns)), list(islice(lines, limits.rows + 1))
    limits.check(len(body), len(columns))  # check before sparse rows are expanded
    table.fill(_rows(iter(body), list(defaults), table.notes), limits)
    for column, pattern in zip(columns, formats, strict=True):
        if pattern:
            _read_dates(column, pattern)
    return table


def _read_header(lines: Lines, limits: Limits) -> list[tuple[RawColumn, str, str]]:
    """Consume the lines up to @data, and return the result of `_attribute` for each column."""
    attributes: list[tuple[RawColumn, str, str]] = []
    roles: dict[str, set[str]] = {"@input": set(), "@output": set(), "@relation": set()}
    for number, line in lines:
        keyword, rest = [*line.split(maxsplit=1), ""][:2]
        keyword = keyword.lower().removesuffix("s")
        if keyword == "@data" and attributes:
            _assign_roles([each[0] for each in attributes], roles["@input"], roles["@output"])
            return attributes
        if keyword == "@attribute":
            attributes.append(_attribute(rest, number))
            limits.check(columns=len(attributes))
        elif keyword in roles:
            roles[keyword] |= {_unquote(name) for name in rest.split(",")}
        else:
            raise InputError(f"Line {number:,} should declare an attribute: {quoted(line)}.")
    raise InputError("The file has no @data line after its attributes.")


def _assign_roles(columns: list[RawColumn], inputs: set[str], outputs: set[str]) -> None:
    """Apply KEEL's @inputs and @outputs. Either implies the other, and other columns are unused."""
    names = {column.heading for column in columns}
    inputs = inputs if inputs and inputs <= names else names - outputs
    for column in columns:
        column.is_target = column.heading in (outputs & names or names - inputs)
        if column.heading not in inputs:
            column.left_out = "absent from @inputs"


def _attribute(text: str, number: int) -> tuple[RawColumn, str, str]:
    """Parse a declaration into the column, its default in sparse rows and its date format."""
    if found := _ATTRIBUTE.fullmatch(text):
        column, kind = RawColumn(_unquote(found[1])), (found[3] or "").lower()
        if found[2] is not None:
            values = _values(found[2], number)
            column.declare(values)
            return column, values[0], ""
        if kind in ("numeric", "real", "integer"):
            column.kind = "numeric"
            return column, "0", ""
        if kind in ("string", "date"):
            return column, "?", _unquote(found[4]) if kind == "date" else ""
    raise InputError(
        f"Line {number:,} declares no numeric, nominal, string or date attribute: {quoted(text)}."
    )


def _read_dates(column: RawColumn, pattern: str) -> None:
    """Parse a column with its declared date format, or leave it as text if any cell differs."""

    def translate(part: re.Match[str]) -> str:
        return part[1] or _DATE_PARTS.get(part[0]) or _DATE_PARTS[part[2]]

    texts = [None if text.strip() in BLANKS else text.strip() for text in column.cells.to_pylist()]
    if "d" in pattern and "y" in pattern and "M" not in pattern:  # yyyy-mm-dd, meant as months
        return
    with suppress(ValueError, KeyError, re.error):
        format = re.sub(r"'([^']+)'|([A-Za-z])\2*", translate, pattern)
        timestamps = pd.to_datetime(pd.Series(texts), format=format, utc=True)
        column.cells = pa.array(timestamps.dt.tz_localize(None))
        column.day_first = {"d": True, "M": False}.get(pattern[0])


def _unquote(value: str) -> str:
    value = value.strip()
    if len(value) < 2 or value[0] not in "'\"" or value[-1] != value[0]:
        return value
    if value[1:-1] == "?":
        return "'?'"  # in quotes it is a value like any other, so it must not look missing
    return re.sub(r"\\(.)", lambda mark: " " if mark[1] in "nrt" else mark[1], value[1:-1])


def _values(text: str, number: int, expected: int = 0) -> list[str]:
    """Split a row at commas, or as Weka does at white space too if that gives too few values."""
    values, position = [] if re.search("['\"%]", text) else text.split(","), 0
    is_complete = bool(values)
    while not is_complete and (found := _VALUE.match(text, position)):
        values.append(_unquote(found[1] or found[2]))
        is_complete, position = found[3] != ",", found.end()
    if is_complete and len(values) >= expected:
        return values
    tokens = _TOKEN.findall(text)
    if any(stray for _, stray in tokens):
        raise InputError(f"Line {number:,} has a quote out of place.")
    return [_unquote(token) for token, _ in tokens if token]


def _sparse_values(text: str, defaults: list[str], number: int) -> list[str]:
    """Expand a sparse row such as "{1 x, 3 y}" to one value per column."""
    values, position = defaults.copy(), 0
    inside, closed, _ = text[1:].rpartition("}")
    inside = inside.strip()
    while not closed or position < len(inside):
        found = _ENTRY.match(inside, position)
        if not found or int(found[1]) >= len(values):
            raise InputError(f"Line {number:,} is not a sparse row of these attributes.")
        values[int(found[1])] = _unquote(found[2])
        position = found.end()
    return values


def _rows(lines: Lines, defaults: list[str], notes: list[str]) -> Iterator[list[str]]:
    """Yield the values of each data row, dropping any instance weight."""
    width, weighted = len(defaults), False
    for number, line in lines:
        if "}" in line and (weight := _WEIGHT.search(line, 1)):
            line, weighted = line[: weight.start()].rstrip(", \t"), True
        is_sparse = line.startswith("{")
        values = (
            _sparse_values(line, defaults, number) if is_sparse else _values(line, number, width)
        )
        if len(values) < width or any(map(str.strip, values[width:])):
            raise InputError(
                f"Line {number:,} has {counted(len(values), 'value')}, "
                f"but the file declares {counted(width, 'attribute')}."
            )
        yield values[:width]
    if weighted:
        notes.append("Ignored the weights that the file gives to its rows.")
