"""Define `Schema`, which turns any table or file into the matrix that a model's members take."""

import json
from collections.abc import Collection
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy import sparse

from ensviz._utils.arrays import Bools, Floats, Ints
from ensviz._utils.lazy import cached_property
from ensviz._utils.pickling import stable_name
from ensviz._utils.progress import checkpoint
from ensviz.tables import read_cells
from ensviz.tables.cautions import MAX_CATEGORIES
from ensviz.tables.cells import FLOAT32_MAX
from ensviz.tables.cells import numbers as parse_numbers
from ensviz.tables.schema import values as cells
from ensviz.tables.schema.columns import Column, Encoding
from ensviz.tables.schema.inputs import as_dense, as_table, dtypes_of, find_columns, is_file
from ensviz.tables.wording import counted, quoted

# These limit the number of one-hot features in all, and that number times the training rows.
_MAX_INDICATORS = 2_000
_MAX_INDICATOR_CELLS = 16_000_000


@stable_name()
@dataclass(frozen=True)
class Schema:
    """Hold a model's input columns, and the rules for finding and encoding them in new rows."""

    columns: tuple[Column, ...]
    encoding: Encoding = "indicators"
    # How the columns are found in a new frame. "name or position" is for a model whose training
    # table had no header, or only numbers as its column labels.
    found_by: Literal["name", "name or position", "position"] = "name"
    # How the training file was read, if there was one: decimal, header, missing and so on.
    reading: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def plain(cls, X: Any, encoding: Encoding = "indicators") -> Self:
        """Return a schema that takes every column of X for a number, a date or a duration."""
        if not isinstance(X, pd.DataFrame):
            return cls(tuple(Column(str(i)) for i in range(X.shape[1])), encoding, "position")
        reading = dict(X.attrs.get("ensviz", {}))
        dates, durations = reading.pop("dates", {}), reading.pop("durations", ())
        kinds: dict[str, cells.Kind] = dict.fromkeys(dates, "date")
        kinds |= dict.fromkeys(durations, "duration")
        columns = tuple(
            Column(str(name), kinds.get(name, "numeric"), day_first=dates.get(name))
            for name in X.columns
        )
        named = reading.get("header", True) and all(isinstance(name, str) for name in X.columns)
        return cls(columns, encoding, "name" if named else "name or position", reading)

    @classmethod
    def fit(cls, X: Any, encoding: Encoding = "indicators", rows: Ints | None = None) -> Self:
        """Learn a schema from the training `rows` of X. Other rows only add known categories."""
        X = as_table(X)
        schema = cls.plain(X, encoding)
        if sparse.issparse(X):
            return schema
        rows = np.arange(X.shape[0]) if rows is None else rows
        columns, nominal = list(schema.columns), {}
        for position, (_, values) in enumerate(pd.DataFrame(X).items()):
            numbers = cells.typed_numbers(values)
            if numbers is None:
                nominal[position] = _count_categories(values, rows)
            else:
                columns[position] = _numeric(
                    columns[position], values, _finite(numbers[rows]), encoding
                )
        cap = category_cap([len(ranked) for _, ranked, _ in nominal.values()], len(rows))
        for position, (declared, ranked, has_gaps) in nominal.items():
            chosen = declared if encoding == "codes" else sorted(ranked[:cap])
            # Of two categories, one indicator is enough for a tree: the other is its complement.
            if encoding == "indicators" and len(ranked) == 2 and not has_gaps:
                chosen = chosen[-1:]
            column = Column(columns[position].name, "nominal", has_gaps=has_gaps)
            columns[position] = column.with_categories(chosen, declared)
        return replace(schema, columns=tuple(columns))

    @property
    def names(self) -> list[str]:
        """The names of the columns, in order."""
        return [column.name for column in self.columns]

    @cached_property
    def sources(self) -> Ints:
        """The index of the column that each feature comes from."""
        widths = [column.width(self.encoding) for column in self.columns]
        return np.repeat(np.arange(len(widths)), widths)

    @property
    def n_categories(self) -> Ints:
        """For each feature, the number of categories in its column, which is 0 for a number."""
        return np.array([len(column.categories) for column in self.columns])[self.sources]

    @property
    def indicators(self) -> Bools:
        """For each feature, whether it is a one-hot indicator of a category."""
        return (self.n_categories > 0) & (self.encoding != "codes")

    def missing_numbers(self, also: Collection[str] = ()) -> list[float]:
        """Return the numbers, such as -999, that the user said mark a missing value.

        `also` holds further marks, besides those with which the training file was read.
        """
        if not (marks := [*self.reading.get("missing", ()), *also]):
            return []
        found = parse_numbers(marks, self.reading.get("decimal", "."))
        return [float(mark) for mark in found[~np.isnan(found)]]

    @cached_property
    def takes_numbers_as_they_are(self) -> bool:
        """Whether a table of numbers needs no encoding, shifting, scaling or blanking."""
        return not self.missing_numbers() and not any(
            c.categories or c.origin or c.deviation or c.kind == "duration" for c in self.columns
        )

    def is_plain(self, table: Any) -> bool:
        """Return whether `table` is already the members' matrix, apart from its precision."""
        dtypes = dtypes_of(table)
        is_numeric = all(isinstance(each, np.dtype) and each.kind in "biuf" for each in dtypes)
        return is_numeric and self.takes_numbers_as_they_are

    def select(self, X: Any, notes: list[str], **options: Any) -> Any:
        """Return the model's columns of X, in order. For a file, `options` are `read_table`'s."""
        header = self.reading.get("header")
        if is_file(X):
            table = read_cells(X, self.names, header_hint=header, **options)
            notes += table.attrs["notes"]
            return table
        table = as_table(X)
        if self.found_by == "position" and table.shape[1] == len(self.columns):
            return table
        if header is False and table.shape[1] != len(self.columns):
            # The training file had no header, and this may be all of such a file, with its target.
            # `pandas.read_csv(header=None)` labels columns from 0, and our reader from "column 1".
            table = pd.DataFrame(table).rename(
                columns=lambda label: f"column {label + 1}" if isinstance(label, int) else label
            )
        return find_columns(table, self.names, by_position=self.found_by != "name")

    def transform(self, X: Any, notes: list[str] | None = None, **options: Any) -> Any:
        """Encode X as a (rows, features) float32 matrix, which is sparse if X is.

        With the encoding "none", the model's columns are returned as they are. Whatever the user
        should know, such as words among numbers, is added to `notes`.
        """
        notes = [] if notes is None else notes
        table = self.select(X, notes, **options)
        if self.encoding == "none":
            return table
        if self.is_plain(table) and not options.get("missing"):
            with np.errstate(over="ignore"):
                matrix = (
                    np.asarray(table, np.float32, "C")  # members read a row at a time
                    if hasattr(table, "iloc")
                    else table.astype(np.float32, copy=False)
                )
            if sparse.issparse(matrix) or not np.isinf(matrix).any():
                return matrix
        if not isinstance(table, pd.DataFrame):  # a new frame would lose the reader's `attrs`
            table = pd.DataFrame(as_dense(table))
        return self._encode(table.set_axis(self.names, axis="columns"), is_file(X), notes, options)

    def _encode(
        self, table: pd.DataFrame, from_file: bool, notes: list[str], options: dict[str, Any]
    ) -> Floats:
        pairs = list(zip(self.columns, (values for _, values in table.items()), strict=True))
        missing = {*self.reading.get("missing", ()), *options.get("missing", ())}
        marks = self.missing_numbers(options.get("missing", ()))
        numbers_as_text = [
            v for c, v in pairs if c.kind == "numeric" and cells.kind_of(v) == "nominal"
        ]
        assumed = (numbers_as_text and cells.proven_decimal(numbers_as_text)) or self.reading.get(
            "decimal"
        )
        # The training rows came from our reader, but these come from another, such as pandas.
        by_pandas = bool(self.reading) and not from_file
        matrix = np.empty((len(table), len(self.sources)), dtype=np.float32)
        starts = np.searchsorted(self.sources, range(len(pairs) + 1))
        for position, (column, values) in enumerate(pairs):
            checkpoint()
            features = slice(starts[position], starts[position + 1])
            if column.kind == "nominal":
                indices = column.category_indices(values, missing, by_pandas, notes)
                matrix[:, features] = column.encode(indices, self.encoding)
                continue
            numbers = cells.typed_numbers(values)
            if numbers is None:
                decimal = options.get("decimal"), assumed
                day_first = options.get("day_first"), column.day_first
                numbers = cells.read_numbers(
                    values, column.kind, decimal, day_first, missing, notes
                )
            elif column.kind == "date" and _are_bare_numbers(values, table):
                notes.append(
                    f"{quoted(column.name)} holds numbers where the model learnt dates, so they "
                    "count as days since 1970. A spreadsheet's serial dates must be made dates."
                )
            elif column.kind == "numeric" and values.dtype.kind == "m":
                # Version 0.1 trained on a Parquet file's durations as counts of their own unit.
                numbers = values.to_numpy() / np.timedelta64(1, values.dt.unit)
                notes.append(
                    f"{quoted(column.name)} holds durations where the model learnt numbers, so "
                    f"they count in their own unit, {values.dt.unit}."
                )
            if column.kind == "numeric":
                numbers = np.where(np.isin(numbers, marks), np.nan, numbers)
            if huge := int(np.sum(np.abs(numbers) > FLOAT32_MAX)):
                notes.append(
                    f"Read {counted(huge, 'infinite value')} in {quoted(column.name)} as missing."
                )
            matrix[:, features] = column.scale(_finite(numbers))
        return matrix

    def to_json(self) -> str:
        """Serialise the schema. Default values are left out, so that fields can be added."""
        plain = vars(Column(""))
        columns = [
            {
                name: value
                for name, value in vars(c).items()
                if name == "name" or value != plain[name]
            }
            for c in self.columns
        ]
        return json.dumps(asdict(replace(self, columns=())) | {"columns": columns})

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Rebuild a schema from the result of `to_json`."""
        stored = json.loads(text)
        columns = [Column(**fields) for fields in stored.pop("columns")]
        as_tuples = (
            replace(c, categories=tuple(c.categories), others=tuple(c.others)) for c in columns
        )
        return cls(tuple(as_tuples), **stored)


def category_cap(counts: list[int], n_rows: int) -> int:
    """Return the most indicators that any column may get, given each one's count of categories."""
    budget = min(_MAX_INDICATORS, _MAX_INDICATOR_CELLS // max(n_rows, 1))
    totals = np.minimum.outer(np.arange(1, MAX_CATEGORIES + 1), counts).sum(axis=1)
    return max(1, int((totals <= budget).sum()))


def _finite(numbers: Floats) -> Floats:
    """Replace numbers beyond single precision, in which members work, with NaN."""
    return np.where(np.abs(numbers) > FLOAT32_MAX, np.nan, numbers)


def _are_bare_numbers(values: cells.Values, table: pd.DataFrame) -> bool:
    """Return whether a column holds numbers, other than the days that our reader makes of dates."""
    are_days = values.name in table.attrs.get("ensviz", {}).get("dates", ())
    return cells.kind_of(values) == "numeric" and bool(values.notna().any()) and not are_days


def _numeric(column: Column, values: cells.Values, numbers: Floats, encoding: Encoding) -> Column:
    if (kind := cells.kind_of(values)) != "numeric":
        first = np.floor(np.fmin.reduce(numbers, initial=np.nan))
        column = replace(column, kind=kind, origin=float(np.nan_to_num(first)))
    column = replace(column, has_gaps=bool(np.isnan(numbers).any()))
    return column.standardised(numbers) if encoding == "standardised" else column


def _count_categories(values: cells.Values, rows: Ints) -> tuple[list[str], list[str], bool]:
    """Return all categories, those in `rows` by falling frequency, and whether any is missing."""
    codes, texts = cells.distinct(values)
    counts = np.bincount(codes[rows] + 1, minlength=len(texts) + 1)
    ranked = sorted(zip((-counts[1:]).tolist(), texts, strict=True))
    declared = texts if values.dtype == "category" else sorted(texts)
    present = dict.fromkeys(text for count, text in ranked if count)
    return list(dict.fromkeys(declared)), list(present), bool(counts[0])
