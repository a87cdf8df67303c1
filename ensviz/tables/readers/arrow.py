"""Read Parquet files and in-memory data frames through pyarrow, keeping their column types."""

from collections.abc import Iterator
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
from ensviz.tables.wording import listed, quoted


def read_parquet(data: bytes, limits: Limits, as_stored: bool) -> RawTable:
    """Parse a Parquet file. With `as_stored`, the cells are not converted in any way."""
    try:
        columns = list(_parquet_columns(data, limits))
        return (
            RawTable([RawColumn(*each) for each in columns]) if as_stored else _from_arrow(columns)
        )
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError):
        raise InputError("The Parquet file is damaged, or of a kind that cannot be read.") from None


def _parquet_columns(data: bytes, limits: Limits) -> Iterator[tuple[str, Any]]:
    """Yield each column's name and cells, checking the limits as they are decompressed."""
    import pyarrow.parquet as pq

    file = pq.ParquetFile(pa.BufferReader(data))
    groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
    rows, width = sum(max(group.num_rows, 0) for group in groups), file.metadata.num_columns
    limits.check(rows, width, size=sum(group.total_byte_size for group in groups))
    stored = dict.fromkeys(file.schema_arrow.names, 1)
    for part in (group.column(index) for group in groups for index in range(width)):
        if part.physical_type == "BYTE_ARRAY" and (name := part.path_in_schema) in stored:
            stored[name] = max(stored[name], part.total_uncompressed_size)
    size = 0
    for field in file.schema_arrow:
        # A dictionary or a shared prefix stores a text once for any number of rows. So a batch is
        # only as many rows as would fit if each cell were as long as all that its column stores.
        batch_size = max(1, limits.size // 2 // stored[field.name])
        chunks = []
        for batch in (
            file.iter_batches(batch_size, columns=[field.name]) if _is_flat(field.type) else ()
        ):
            chunks.append(batch.column(0))
            size += _text_size(chunks[-1])
            limits.check(text=size)
        cells = pa.chunked_array(chunks, field.type)
        cells.validate(full=True)
        progress.checkpoint()
        yield "" if field.name.startswith("__index_level_") else field.name, cells


def _text_size(cells: Any) -> int:
    if pa.types.is_dictionary(cells.type):
        return pc.sum(pc.binary_length(cells.dictionary).take(cells.indices)).as_py() or 0
    return 0 if pa.types.is_primitive(cells.type) else int(cells.nbytes)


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


def _is_flat(kind: pa.DataType) -> bool:
    is_opaque = pa.types.is_fixed_size_binary(kind) or isinstance(kind, pa.BaseExtensionType)
    return not (pa.types.is_nested(kind) or is_opaque)


def _from_arrow(columns: list[tuple[str, Any]]) -> RawTable:
    raw = RawTable([_column(name, cells) for name, cells in columns if _is_flat(cells.type)])
    if nested := [name for name, cells in columns if not _is_flat(cells.type)]:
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
