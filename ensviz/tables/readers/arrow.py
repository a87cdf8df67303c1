"""Read Parquet files and in-memory data frames through pyarrow, keeping their column types."""

import json
import subprocess
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ensviz._utils import progress
from ensviz._utils.errors import InputError
from ensviz.tables.cells import are_dates
from ensviz.tables.options import Limits
from ensviz.tables.raw import RawColumn, RawTable, is_text
from ensviz.tables.readers.capped import run_capped
from ensviz.tables.readers.parquet_process import is_flat
from ensviz.tables.wording import listed, quoted


def read_parquet(data: bytes, limits: Limits, as_stored: bool) -> RawTable:
    """Parse a Parquet file. With `as_stored`, the cells are not converted in any way."""
    try:
        columns = _parquet_columns(data, limits)
        return (
            RawTable([RawColumn(*each) for each in columns]) if as_stored else _from_arrow(columns)
        )
    except InputError:
        raise
    except subprocess.TimeoutExpired:
        raise InputError("The Parquet file takes too long to read: save it as CSV.") from None
    except (subprocess.CalledProcessError, pa.ArrowException, OSError, ValueError, KeyError):
        raise InputError("The Parquet file is damaged, or of a kind that cannot be read.") from None


def _parquet_columns(data: bytes, limits: Limits) -> list[tuple[str, Any]]:
    """Unpack the file in a capped process, and return each column's name and cells."""
    request = {name: getattr(limits, name) for name in ("rows", "columns", "cells", "size", "text")}
    answer = run_capped("parquet_process", request, data)
    end = answer.rindex(b"\n")
    counts, is_out_of_memory = json.loads(answer[end:])
    limits.check(**counts)
    if is_out_of_memory:
        raise InputError("The Parquet file is damaged: it unpacks to far more than it declares.")
    source, columns = pa.BufferReader(answer), []
    while source.tell() < end:
        progress.checkpoint()
        table = pa.ipc.open_stream(source).read_all()
        name = table.column_names[0]
        columns.append(("" if name.startswith("__index_level_") else name, table.column(0)))
    return columns


def read_frame(frame: Any) -> RawTable:
    """Convert a pandas, Polars or pyarrow table. Text is nominal unless it holds dates."""
    if isinstance(frame, pd.DataFrame):
        columns = [(str(name), _from_pandas(cells)) for name, cells in frame.items()]
    elif hasattr(frame, "__arrow_c_stream__") and hasattr(frame, "schema"):
        table = pa.table(frame)
        columns = list(zip(table.column_names, table.columns, strict=True))
    else:
        raise InputError(f"A {type(frame).__name__} is not a pandas, Polars or pyarrow table.")
    try:
        raw = _from_arrow(columns)
    except pa.ArrowException as error:
        raise InputError(
            f"A column holds neither numbers nor text: {quoted(error, 100)}."
        ) from None
    for column in raw.columns:
        if is_text(column.cells) and not are_dates(column.distinct[1][:100]).any():
            column.kind, column.is_exact = "nominal", True
    return raw


def _from_pandas(cells: "pd.Series[Any]") -> Any:
    """Convert a Series to a pyarrow array, as text if its values have mixed types."""
    try:
        return pa.chunked_array(pa.array(cells, from_pandas=True))
    except (pa.ArrowException, OverflowError):
        return pa.chunked_array(pa.array(cells.astype("str"), from_pandas=True))


def _from_arrow(columns: list[tuple[str, Any]]) -> RawTable:
    raw = RawTable([_column(name, cells) for name, cells in columns if is_flat(cells.type)])
    if nested := [name for name, cells in columns if not is_flat(cells.type)]:
        raw.notes.append(f"Left out {listed(nested)}, holding more than one value a cell.")
    return raw


def _column(name: str, cells: Any) -> RawColumn:
    """Convert a pyarrow column to a `RawColumn` of numbers, dates, durations or text."""
    kind = cells.type
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return RawColumn(name, pa.array(cells.cast(pa.float64()).to_numpy(), from_pandas=True))
    if pa.types.is_timestamp(kind):  # in UTC, with no need of a zone database
        return RawColumn(name, cells.cast(pa.timestamp(kind.unit)))
    if pa.types.is_integer(kind) or pa.types.is_date(kind):
        return RawColumn(name, cells)
    if pa.types.is_duration(kind) or pa.types.is_time(kind):  # in days, as dates are
        spans = pd.to_timedelta(cells.to_pandas().astype("str")).to_numpy("m8[ms]")
        days = pa.array(spans / np.timedelta64(1, "D"), from_pandas=True)
        return RawColumn(name, days, is_duration=True)
    if is_category := pa.types.is_dictionary(kind):
        chunks = (each.dictionary.cast(pa.string()).take(each.indices) for each in cells.chunks)
        cells = pa.chunked_array(chunks, pa.string())
    text = cells.cast(pa.string()).fill_null("")
    # Text may spell numbers, but where they start with zeros they are codes.
    if is_category or pc.any(pc.match_substring_regex(text, r"^0\d+$")).as_py():
        return RawColumn(name, text, "nominal", is_exact=True)
    return RawColumn(name, text)
