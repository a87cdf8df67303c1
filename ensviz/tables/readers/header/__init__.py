"""Detect the header of a CSV file or a sheet, and tell it from titles, units and data.

`sample` judges single rows by the data below them, `layout` decides from that where the header
starts and ends, and `names` makes the column names of its rows.
"""

from collections.abc import Sequence
from itertools import zip_longest

from ensviz._utils.errors import InputError
from ensviz.tables.cells import table_decimal
from ensviz.tables.options import Limits, ReadOptions
from ensviz.tables.raw import RawColumn, RawTable
from ensviz.tables.readers import orange
from ensviz.tables.readers.header.layout import Layout, by_contents, by_names
from ensviz.tables.readers.header.names import fit_names, joined
from ensviz.tables.readers.header.rows import Row, tidied, usual_width
from ensviz.tables.readers.header.sample import Sample
from ensviz.tables.wording import counted, quoted

SAMPLE_ROWS = 120  # the number of rows that detection looks at


def detect_header(
    written: list[Row], options: ReadOptions, limits: Limits, model_columns: Sequence[str]
) -> tuple[RawTable, Layout]:
    """Return a table of named but empty columns, and where its header and its data are.

    `written` holds the first rows of the file. `model_columns` names the columns that a model needs
    if the rows are to be predicted.
    """
    rows = list(map(tidied, written))
    if not any(rows):
        raise InputError(
            "No rows are left after the skip option." if options.skip else "The file has no rows."
        )
    limits.check(columns=usual_width(rows) - 1)  # one may be a trailing delimiter
    sample = Sample(rows)
    top = sample.filled[0]
    declarations = [*rows[top + 1 : top + 3], [], []][:2]
    # A row such as "n,t" before an empty line is data if it is the last, or if its values recur.
    recurs = sample.classify_cells(declarations[0])[2]
    may_declare = any(rows[top + 3 :]) and (any(declarations[1]) or not (recurs and all(recurs)))
    is_orange = (
        options.header is not False and may_declare and orange.are_declarations(*declarations)
    )
    if is_orange:
        layout = Layout((top,), top + 3)
    elif model_columns:
        layout = by_names(sample, model_columns, options)
    else:
        layout = by_contents(sample, options)
    body = [row for row in rows[layout.start :] if row]
    names = written[layout.names[0]] if layout.names else []
    if len(layout.names) > 1:
        names = joined(*(rows[index] for index in layout.names))
    table = RawTable(
        [RawColumn(name) for name in fit_names(names, body)],
        has_header=bool(layout.names),
        may_have_non_data_rows=True,
        first_row_number=sum(bool(written[index]) for index in layout.doubtful_rows),
    )
    table.decimal = table_decimal(zip_longest(*body, fillvalue=""))
    orange.declare_by_prefix(table.columns)
    if is_orange:
        orange.declare(table.columns, *declarations)
        table.missing = orange.MISSING
    else:
        table.header_rows = [written[index] for index in layout.header_rows if rows[index]]
        table.notes += _notes(rows, layout)
    if not layout.names and options.header is None:
        table.notes.append("Read the first row as data: if it holds names, set the header option.")
    return table, layout


def _notes(rows: list[Row], layout: Layout) -> list[str]:
    """Return notes on the rows before the data, other than a single row of names."""
    notes, end = [], max(layout.names, default=layout.start)
    above = list(filter(None, rows[: min(layout.names, default=layout.start)]))
    if above:
        notes.append(
            f"Skipped {counted(len(above), 'line')} above the data, starting "
            f"{quoted(next(filter(None, above[0])))}: the skip option changes that."
        )
    if len(layout.names) > 1:
        pairs = zip(joined(*(rows[i] for i in layout.names)), rows[end], strict=False)
        example = next((name for name, below in pairs if below and name.endswith(f": {below}")), "")
        as_in = f", as in {quoted(example, 60)}" if example else ""
        notes.append(f"Named the columns from two rows{as_in}: the skip option changes that.")
    if below := list(filter(None, rows[end + 1 : layout.start])):
        notes.append(
            f"Skipped {counted(len(below), 'row')} below the column names as part of the header, "
            f"starting {quoted(next(filter(None, below[0])))}: the skip option changes that."
        )
    return notes
