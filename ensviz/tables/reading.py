"""Provide the entry points that read a file, a data frame or a bundled data set."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import IO, Any

import numpy as np
import pandas as pd

from ensviz._utils.errors import InputError, unknown
from ensviz.tables.assembly import make_dataset
from ensviz.tables.bundled import catalogue, is_bundled, load_dataset
from ensviz.tables.column_types import (
    infer_column_types,
    name_columns,
    non_empty_columns,
    stored_numbers,
)
from ensviz.tables.dataset import Dataset
from ensviz.tables.non_data_rows import drop_non_data_rows
from ensviz.tables.options import Limits, ReadOptions
from ensviz.tables.raw import RawColumn, RawTable, SourceFile
from ensviz.tables.readers import read_file
from ensviz.tables.readers.arrow import read_frame
from ensviz.tables.wording import listed, quoted

Source = str | os.PathLike[str] | IO[bytes]


def read_table(
    path: Source,
    target: str | None = None,
    *,
    columns: Sequence[str] | None = None,
    numeric: Sequence[str] = (),
    nominal: Sequence[str] = (),
    group: str | None = None,
    cut: int | None = None,
    regression: bool = False,
    keep_case: bool = False,
    votes: bool = False,
    probability_of: str | None = None,
    sheet: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip: int | None = None,
    day_first: bool | None = None,
    missing: Sequence[str] = (),
    encoding: str | None = None,
) -> Dataset:
    """Read a CSV, Excel, ARFF, KEEL, Orange, C4.5, LIBSVM or Parquet table.

    Whatever is left as None is guessed, and the result's `notes` say what was decided.

    Parameters
    ----------
    path : str, path or binary file object
        The file. C4.5's `.names` is found beside a path that ends in `.data` or `.test`.
    target : str, optional
        The column that holds the class.
    columns : list of str, optional
        The features to use. By default, all but identifiers and free text.
    numeric, nominal : list of str
        Columns to read as numbers, or as categories.
    group : str, optional
        A column of group labels, which is not used as a feature. The rows of one group stay in
        one part of a split.
    cut : int, optional
        Turn a continuous target into this many classes of about equal size.
    regression : bool, default=False
        Keep the target as numbers to predict. Such a data set can be compressed, but not pruned.
    keep_case : bool, default=False
        Keep labels apart that differ only in letter case.
    votes : bool, default=False
        Whether the other columns are members' predicted classes, not features.
    probability_of : str, optional
        With `votes` and two classes, the class whose probability each column holds.
    sheet : str, optional
        The name of a workbook's sheet.
    delimiter : str, optional
        One character, or "tab", or "space" for any run of spaces.
    decimal : {".", ","}, optional
        The decimal separator.
    header : bool, optional
        Whether the table's first row holds the column names.
    skip : int, optional
        The number of lines to skip above the table.
    day_first : bool, optional
        Whether 01/02/2024 is in February.
    missing : list of str
        Further marks of a missing value, such as "-999", in any column.
    encoding : str, optional
        The text encoding, such as "cp1251". UTF-8, UTF-16 and Windows-1252 need none.

    Returns
    -------
    Dataset
        The features `X`, the classes `y`, and the `notes`.

    Examples
    --------
    >>> import io, ensviz
    >>> file = io.BytesIO(b"dose;state\\n1,5;ill\\n-999;well\\n")
    >>> data = ensviz.read_table(file, target="state", missing=["-999"])
    >>> data.X["dose"].tolist(), data.y.tolist()
    ([1.5, nan], ['ill', 'well'])
    """
    given = dict(locals())  # the keywords are the fields of ReadOptions, one for one
    del given["path"]
    options = ReadOptions(**given)
    data, name = _read_bytes(path)
    return make_dataset(parse_table(data, name, options, names_file=_names_file(path)), options)


def table_from_frame(frame: Any, name: str = "table", **options: Any) -> Dataset:
    """Convert a pandas, Polars or pyarrow table to a `Dataset`, with `read_table`'s options."""
    read_options = ReadOptions(**options)
    table = read_frame(frame)
    # The frame is already in memory, so the limits on its shape do not apply.
    table.limits = replace(table.limits, rows=2**31, columns=2**31, cells=2**62)
    return make_dataset(_clean_and_infer_types(table, name, read_options), read_options)


def open_data(name_or_path: str | os.PathLike[str], **options: Any) -> Dataset:
    """Load the bundled data set of this name, or else read the file with `read_table`."""
    name = os.fspath(name_or_path)
    if is_bundled(name):
        dataset, given = load_dataset(name), ReadOptions(**options).keywords()
        group = given.pop("group", None)
        if set(given.items()) - {("target", dataset.y.name)}:
            raise InputError(
                f"{quoted(name)} is a bundled data set, and the reading options are for files: "
                f"for a file of that name, write ./{name}."
            )
        return dataset if group is None else dataset.grouped_by(group)
    if Path(name).stem == name and not os.path.lexists(name):
        raise unknown("data set or file", name, catalogue())
    return read_table(name, **options)


def parse_table(
    data: bytes,
    name: str,
    options: ReadOptions | None = None,
    limits: Limits | None = None,
    names_file: bytes = b"",
) -> RawTable:
    """Parse a file's bytes into a `RawTable` with typed columns: the first step of reading.

    Only the options in `options.for_parsing()` matter here. `name` is the file's name, and
    `names_file` is the contents of a C4.5 `.names` file. `make_dataset` is the second step.
    """
    options, limits = options or ReadOptions(), limits or Limits()
    table = read_file(data, options, limits, names_file)
    _clean_and_infer_types(table, PurePath(re.sub(r"(?i)\.gz$", "", name)).stem, options)
    headings = {column.name: column.heading for column in table.columns}
    n_rows = int(table.row_numbers[-1]) + 1
    table.source = SourceFile(data, options.for_parsing(), headings, n_rows, table.read_csv)
    return table


def _clean_and_infer_types(table: RawTable, name: str, options: ReadOptions) -> RawTable:
    """Drop a table's non-data rows and empty columns, then name and type the columns."""
    # A file's name may not be valid UTF-8.
    table.name = name.encode(errors="replace").decode() or "table"
    table.row_numbers = np.arange(len(table.columns[0].cells) if table.columns else 0)
    if table.may_have_non_data_rows:
        drop_non_data_rows(table, to_predict=False)
    name_columns(table)
    table.columns = non_empty_columns(table)
    if not table.columns or not len(table.row_numbers):
        raise InputError("The table has no rows of data.")
    table.limits.check(len(table.row_numbers), len(table.columns))
    infer_column_types(table, options)
    return table


def read_cells(
    path: Source,
    names: Sequence[str],
    *,
    header_hint: bool | None = None,
    to_predict: bool = True,
    **options: Any,
) -> pd.DataFrame:
    """Read the columns `names` from a file of rows for a model, and return them as a frame.

    The cells stay as the file has them. With `to_predict`, every row stays, and without it empty
    rows and totals are dropped. `header_hint` says whether the training file had a header. The
    frame's `attrs["notes"]` report what was guessed.
    """
    read_options, data, names_file = ReadOptions(**options), _read_bytes(path)[0], _names_file(path)
    table = read_file(data, read_options, Limits(), names_file, names)
    is_unknown = table.has_header and {each.heading for each in table.columns}.isdisjoint(names)
    if is_unknown and header_hint is False and read_options.header is None:
        table = read_file(data, replace(read_options, header=False), Limits(), names_file, names)
    if table.may_have_non_data_rows:
        drop_non_data_rows(table, to_predict)
    name_columns(table)
    found = [table.find(name) for name in names]
    # With no header and just the right number of columns, only their order can be meant.
    by_position = not table.has_header or (is_unknown and header_hint is False)
    for columns in (non_empty_columns(table), table.columns) if by_position else ():
        found = [*columns] if len(columns) == len(names) else found
    if absent := [name for name, column in zip(names, found, strict=True) if column is None]:
        raise InputError(f"The file has no column {listed(absent)}, which the model needs.")
    pairs = zip(names, found, strict=True)
    frame = pd.DataFrame({name: _as_stored(column) for name, column in pairs if column})
    frame.attrs["notes"] = tuple(table.notes)
    return frame


def _as_stored(column: RawColumn) -> Any:
    """Return a column's cells unchanged, or as floats if the format declares them numeric."""
    numbers = stored_numbers(column, ".") if column.kind == "numeric" else None
    return column.cells.to_pandas() if numbers is None else numbers


def _read_bytes(source: Source) -> tuple[bytes, str]:
    """Return a file's bytes and its name, reading at most one byte past the size limit."""
    limits = Limits()
    if not isinstance(source, str | os.PathLike):
        data = source.read(limits.size + 1) if hasattr(source, "read") else None
        if not isinstance(data, bytes):
            raise InputError("A table is read from a path, or from a file opened in binary mode.")
        return data, str(getattr(source, "name", "table"))
    path = Path(source).expanduser()
    try:
        limits.check(size=path.stat().st_size)
        with path.open("rb") as file:
            return file.read(limits.size + 1), path.name
    except OSError as error:
        reason = (error.strerror or "it is not readable").lower()
        raise InputError(f"Cannot read {quoted(source, 200)}: {reason}.") from None


def _names_file(source: Source) -> bytes:
    """Return the bytes of the C4.5 `.names` file beside a `.data` or `.test` file, if any."""
    path = os.fspath(source) if isinstance(source, str | os.PathLike) else ""
    beside, found = re.subn(r"\.(data|test)(\.txt)?(\.gz)?$", r".names\2", path)
    return _read_bytes(beside)[0] if found and Path(beside).expanduser().is_file() else b""
