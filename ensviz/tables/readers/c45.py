"""Read C4.5's and C5.0's pair of files: `.data` has the rows, and `.names` declares the columns."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ensviz.tables.cells import tidy
from ensviz.tables.options import Limits, ReadOptions
from ensviz.tables.raw import RawColumn, RawTable
from ensviz.tables.readers.delimited import read_delimited
from ensviz.tables.readers.dialect import lines_of


def is_c45(text: bytes) -> bool:
    """Return whether most rows end in a full stop and a comment, as in `5,M,ill.|1007`."""
    lines = [line for line in text[: 2**14].splitlines()[:20] if line.strip()[:1] not in b"|"]
    ended = [line for line in lines if re.fullmatch(rb"[^|,]*+,[^|]*\. *\|[^|]*", line)]
    return len(ended) > len(lines) / 2


def read_c45(
    text: bytes, names: bytes, options: ReadOptions, limits: Limits, model_columns: Sequence[str]
) -> RawTable:
    """Parse a `.data` file, with the names and types from the `.names` file if they fit it."""
    columns, classes = _declarations(names, limits)
    if not columns and not is_c45(text):  # many .names files hold only prose
        return read_delimited(text, options, limits, model_columns)
    text = re.sub(rb"\.[ \t]*+(?![^\r\n])", b"", re.sub(rb"\|[^\r\n]*+", b"", text))
    table = read_delimited(text, options, limits, model_columns)
    if columns and not any(column.is_target for column in columns):
        # The class comes last, but some older files have it first.
        first, last = (
            {*map(tidy, map(str, table.columns[i].cells[:50].to_pylist()))} for i in (0, -1)
        )
        target = RawColumn("class", is_target=True)
        target.declare(classes)
        is_first = len(first & set(classes)) > len(last & set(classes))
        columns.insert(0 if is_first else len(columns), target)
    if len(columns) == len(table.columns):
        if options.header is None and not _repeats_names(table, columns):
            table = read_delimited(text, replace(options, header=False), limits, model_columns)
        pairs = zip(columns, table.columns, strict=False)
        table.columns = [replace(new, cells=old.cells, reread=old.reread) for new, old in pairs]
        table.notes.append("Took the columns' names and types from the .names file.")
    elif columns:
        table.notes.append(
            f"Ignored the .names file, which declares {len(columns):,} columns and not "
            f"{len(table.columns):,}."
        )
    return table


def _repeats_names(table: RawTable, columns: list[RawColumn]) -> bool:
    """Return whether the data file's first row repeats the declared column names."""
    pairs = zip(table.columns, columns, strict=True)
    return sum(tidy(old.heading) == new.heading for old, new in pairs) > len(columns) / 2


def _declarations(names: bytes, limits: Limits) -> tuple[list[RawColumn], list[str]]:
    """Parse a `.names` file, and return its columns and the values of its first entry.

    That entry lists the classes, or names the column that holds them. Both results are empty if the
    file is not in this format.
    """
    text = "".join(re.sub(r"(?<!\\)\|.*", "", line).strip() + "\n" for line in lines_of(names))
    # An entry ends at a full stop, or at the end of a line unless more values follow.
    entries = [each for each in re.split(r"(?<!\\)\.\s|(?<![,:])\n(?!,)", text) if each.strip()]
    parts = [re.split(r"(?<!\\):", entry, maxsplit=1) for entry in entries[: limits.columns + 2]]
    if len(parts) < 2 or len(parts[0]) != 1 or any(len(part) != 2 for part in parts[1:]):
        return [], []
    classes, columns = _values(parts[0][0]), []
    for name, declared in parts[1:]:
        if declared.startswith("="):  # C5.0 computes it, so the rows do not hold it
            continue
        column, values = RawColumn(",".join(_values(name))), _values(declared)
        column.is_target = [column.heading] == classes
        if values[0] in ("ignore", "label"):
            column.left_out = f"marked {values[0]!r} in the .names file"
        elif values[0] in ("continuous", "real", "integer"):
            column.kind = "numeric"
        elif len(values) > 1 or values[0] not in ("date", "time", "timestamp"):
            column.declare(values if len(values) > 1 else [])
        columns.append(column)
    return columns, classes


def _values(text: str) -> list[str]:
    return [tidy(re.sub(r"\\(.)", r"\1", each)) for each in re.split(r"(?<!\\),", text)]
