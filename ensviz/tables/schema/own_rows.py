"""Read a data set's rows as its user would pass them to an exported model.

Our reader tidies names and cells. But someone who downloads a model will give it the same file as
`pandas.read_csv` reads it, so that is what the model is written for and checked on.
"""

import gzip
import io
import warnings
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from ensviz._utils.arrays import Ints
from ensviz.tables import Dataset, read_cells
from ensviz.tables.cells import NO_NUMBER
from ensviz.tables.raw import SourceFile
from ensviz.tables.schema.columns import LOST_BY_PANDAS, Column
from ensviz.tables.schema.inputs import labels_by_name
from ensviz.tables.schema.schema import Schema
from ensviz.tables.schema.spellings import Spellings, TextFormat
from ensviz.tables.schema.values import kind_of
from ensviz.tables.wording import listed, quoted

_MOST_ROWS, _LEAST_ROWS, _MOST_CELLS = 10_000, 200, 2_000_000

# Takes the names of the columns to keep as text. Returns a table, and its labels by our names.
_Reader = Callable[[Collection[str]], tuple[pd.DataFrame, dict[str, Any]]]


@dataclass(frozen=True, eq=False)
class OwnRows:
    """Hold a sample of a data set's rows as its user has them, and how they are spelt."""

    table: pd.DataFrame  # under the user's own labels
    tidy: pd.DataFrame  # the same rows of `Dataset.X`
    spellings: Spellings = field(default_factory=Spellings)
    columns: tuple[Column, ...] = ()
    call: str = ""  # the call of pandas that gives the table, if there is one
    notes: tuple[str, ...] = ()  # what the user must do otherwise, in whole sentences

    def label(self, column: Column) -> Any:
        """Return a column's label in `table`."""
        return self.spellings.labels.get(column.name, column.name)

    def with_numbers(self, columns: list[Column], reason: str) -> Self:
        """Return a copy in which `columns` hold plain numbers, with a note that starts `reason`."""
        if not columns:
            return self
        table, formats = self.table.copy(), dict(self.spellings.formats)
        for column in columns:
            table[self.label(column)] = self.tidy[column.name].to_numpy()
            formats.pop(column.name, None)
        units = {"numeric": "plain numbers", "date": "days since 1970", "duration": "days"}
        advice = [
            f"{listed(labels, 20)} as {unit}"
            for kind, unit in units.items()
            if (labels := [self.label(column) for column in columns if column.kind == kind])
        ]
        notes = (*self.notes, f"{reason}: pass {', and '.join(advice)}.")
        spellings = replace(self.spellings, formats=formats)
        return replace(self, table=table, spellings=spellings, notes=notes)


_known: WeakKeyDictionary[Dataset, OwnRows] = WeakKeyDictionary()


def own_rows(dataset: Dataset, before_reading: Callable[[], None] = lambda: None) -> OwnRows:
    """Return a data set's `OwnRows`. Its file is read only once, after `before_reading`."""
    if dataset not in _known:
        before_reading()
        _known[dataset] = _read(dataset)
    return _known[dataset]


def _read(dataset: Dataset) -> OwnRows:
    """Use the first way of reading the file that gives the rows that the data set has."""
    X, source = dataset.X, dataset.source_file
    n_rows = min(len(X), int(np.clip(_MOST_CELLS // X.shape[1], _LEAST_ROWS, _MOST_ROWS)))
    sample = np.arange(n_rows) * len(X) // n_rows
    as_read = OwnRows(X.iloc[sample], X.iloc[sample])
    if source is None:
        return as_read
    schema = Schema.fit(X, "codes")
    if source.read_csv is not None:
        with suppress(ValueError):  # which includes pandas's errors and InputError
            rows, as_text = _compared(dataset, schema, sample, _with_pandas(source, schema.names))
            labels = [rows.spellings.labels[name] for name in as_text]
            remedy = [f"keep_default_na=False, na_values=[''], dtype={_as_str(labels)}"]
            keywords = [f"{key}={value!r}" for key, value in source.read_csv.items()]
            call = f"pandas.read_csv({', '.join(['file', *keywords, *(remedy if labels else ())])})"
            return _with_text_note(
                replace(rows, call=call),
                labels,
                "read the file with keep_default_na=False, na_values=[''] and dtype str for those",
            )
    notes = (
        "pandas.read_csv does not give just this table from the file: pass its rows of data, "
        "under the names in its header.",
    ) * (source.read_csv is not None)
    with suppress(ValueError):
        rows, as_text = _compared(dataset, schema, sample, _from_cells(source, schema))
        labels = [rows.spellings.labels[name] for name in as_text]
        rows = replace(rows, notes=(*notes, *rows.notes))
        return _with_text_note(rows, labels, "pass each cell's own text")
    return replace(as_read, notes=("Pass the table as ensviz.read_table(file).X gives it.",))


def _as_str(labels: list[Any]) -> str:
    """Write the `dtype` argument that keeps these columns as text, as Python code."""
    return f"{{{', '.join(f'{label!r}: str' for label in labels)}}}"


def _with_text_note(rows: OwnRows, labels: list[Any], remedy: str) -> OwnRows:
    note = (
        f"By default pandas merges some categories of {listed(labels, 20)}, as when it takes None "
        f"for a missing value, and that changes predictions: {remedy}."
    )
    return replace(rows, notes=(*rows.notes, note)) if labels else rows


def _with_pandas(source: SourceFile, names: list[str]) -> _Reader:
    """Return the reader that calls `pandas.read_csv` on the file."""
    contents, labels = source.contents, dict[str, Any]()
    contents = gzip.decompress(contents) if contents.startswith(b"\x1f\x8b") else contents

    def read(as_text: Collection[str]) -> tuple[pd.DataFrame, dict[str, Any]]:
        keywords = dict(source.read_csv or {})
        if as_text:
            dtypes = {labels[name]: str for name in as_text}
            keywords |= {"keep_default_na": False, "na_values": [""], "dtype": dtypes}
        with warnings.catch_warnings(action="ignore"):
            table = pd.read_csv(io.BytesIO(contents), **keywords)
        labels.update(labels_by_name(table.columns, names))
        below = table.iloc[source.n_rows :]
        if not labels or len(table) < source.n_rows or below.notna().any(axis=None):
            raise ValueError("pandas finds other columns or rows.")
        return table, labels

    return read


def _from_cells(source: SourceFile, schema: Schema) -> _Reader:
    """Return the reader that types our own reader's cells as pandas would."""
    cells = read_cells(io.BytesIO(source.contents), schema.names, **source.options.keywords())
    if len(cells) < source.n_rows:
        raise ValueError("Some rows were not found.")
    labels = {name: source.headings[name] or name for name in schema.names}
    if len(set(labels.values())) < len(labels):
        labels = {name: name for name in labels}

    def read(as_text: Collection[str]) -> tuple[pd.DataFrame, dict[str, Any]]:
        table = cells.iloc[: source.n_rows].copy()
        for column in schema.columns:
            values = table[column.name]
            if values.dtype == "str" and column.name not in as_text:
                blanks = LOST_BY_PANDAS if column.kind == "nominal" else NO_NUMBER
                table[column.name] = values = values.mask(values.isin({"", *blanks}))
                if column.kind == "numeric" and schema.reading.get("decimal") != ",":
                    with suppress(ValueError):
                        table[column.name] = pd.to_numeric(values)
        return table.rename(columns=labels), labels

    return read


def _compared(
    dataset: Dataset, schema: Schema, sample: Ints, read: _Reader
) -> tuple[OwnRows, list[str]]:
    """Read the file, and return its rows and the names of the columns that must be kept as text.

    Raise ValueError if the schema does not make the data set's own values of them even so.
    """
    assert dataset.row_numbers is not None
    numbers, expected = dataset.row_numbers, schema.transform(dataset.X)

    def differing(table: pd.DataFrame) -> list[Column]:
        own = table[[labels[name] for name in schema.names]].iloc[numbers]
        found = schema.transform(own.set_axis(schema.names, axis="columns"))
        is_same = (found == expected) | (np.isnan(found) & np.isnan(expected))
        return [schema.columns[index] for index in np.flatnonzero(~is_same.all(axis=0))]

    table, labels = read(())
    wrong = differing(table)
    if as_text := [column.name for column in wrong if column.kind == "nominal"]:
        table, labels = read(as_text)
        wrong = differing(table)
    values: dict[Column, Any] = {column: table[labels[column.name]] for column in schema.columns}
    if any(c.kind == "nominal" or kind_of(values[c]) != "nominal" for c in wrong):
        raise ValueError("These are not the data set's rows.")
    categories = {c.name: v.drop_duplicates() for c, v in values.items() if c.kind == "nominal"}
    formats = {
        column.name: TextFormat.of(schema, column, cells)
        for column, cells in values.items()
        if column.kind != "nominal" and kind_of(cells) == "nominal"
    }
    spellings = Spellings(dict(labels), categories, formats)
    rows = OwnRows(table.iloc[numbers[sample]], dataset.X.iloc[sample], spellings, schema.columns)
    misfits = {c: formats[c.name].misfit for c in values if c.name in formats and c.kind != "date"}
    irregular = [column for column in schema.columns if column in wrong or misfits.get(column)]
    example = "".join(f", such as {quoted(text)}" for text in [*filter(None, misfits.values())][:1])
    reason = f"Some cells are too irregular for an exported model to read{example}"
    return rows.with_numbers(irregular, reason), as_text
