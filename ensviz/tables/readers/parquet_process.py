"""Unpack the columns of a Parquet file. `capped.py` runs this in a process of its own.

It prints one Arrow stream for each column, and then a line of JSON with the table's counts. It
stops as soon as a count exceeds its limit, or memory runs out.
"""

import json
import sys
from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

_SPARE_BYTES = 2**26  # for the footer, and the library's own needs
_ROWS_TO_UNPACK = 4096


def is_flat(kind: pa.DataType) -> bool:
    """Return whether a column of this type holds one plain value in each cell."""
    is_opaque = pa.types.is_fixed_size_binary(kind) or isinstance(kind, pa.BaseExtensionType)
    return not (pa.types.is_nested(kind) or is_opaque)


def answer(limits: dict[str, int], data: bytes, allow_memory: Callable[[int], None]) -> None:
    """Print the file's columns, as far as they are within the `limits`, and then its counts."""
    counts = {"rows": 0, "columns": 0, "size": 0, "text": 0}
    is_out_of_memory = False
    try:
        _print_columns(limits, data, allow_memory, counts)
    except MemoryError:
        is_out_of_memory = True
    sys.stdout.buffer.write(b"\n" + json.dumps([counts, is_out_of_memory]).encode())


def _print_columns(
    limits: dict[str, int], data: bytes, allow_memory: Callable[[int], None], counts: dict[str, int]
) -> None:
    """Print each column's stream, and keep `counts` up to date."""

    def is_past_limits() -> bool:
        is_past = any(count > limits[name] for name, count in counts.items())
        return is_past or counts["rows"] * counts["columns"] > limits["cells"]

    allow_memory(_SPARE_BYTES + 2 * limits["size"])
    file = pq.ParquetFile(pa.BufferReader(data), pre_buffer=False)
    groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
    counts["rows"] = sum(max(group.num_rows, 0) for group in groups)
    counts["size"] = sum(max(group.total_byte_size, 0) for group in groups)
    counts["columns"] = file.metadata.num_columns
    if is_past_limits():
        return
    # This is room for a batch of text as it grows, and for what the footer says is stored.
    allow_memory(_SPARE_BYTES + 2 * limits["size"] + 4 * counts["size"])
    packed, longest = _text_columns(file.schema_arrow, groups)
    reader = pq.ParquetFile(
        pa.BufferReader(data), metadata=file.metadata, read_dictionary=packed, pre_buffer=False
    )
    for field in file.schema_arrow:
        batch_size = max(1, min(counts["rows"], limits["size"] // 2 // longest.get(field.name, 1)))
        batches = reader.iter_batches(batch_size, columns=[field.name], use_threads=False)
        schema, n_rows = pa.schema([field]), 0
        with pa.ipc.new_stream(sys.stdout.buffer, schema) as stream:
            for cells in (batch.column(0) for batch in batches) if is_flat(field.type) else ():
                cells.validate(full=True)
                n_rows += len(cells)
                counts["rows"] = max(counts["rows"], n_rows)
                counts["text"] += _text_size(cells)
                if is_past_limits():
                    return
                for piece in _unpacked(cells, field.type):
                    stream.write_batch(pa.record_batch([piece], schema=schema))


def _text_columns(schema: pa.Schema, groups: list[Any]) -> tuple[list[str], dict[str, int]]:
    """Return the text columns to read as dictionaries, and the longest cell that others may have.

    A file may store a text once for any number of rows. A dictionary keeps it so until it has been
    measured. Where there can be none, any cell may be as long as all that its column stores.
    """
    stored, in_deltas = dict[str, int](), set()
    for part in (group.column(index) for group in groups for index in range(group.num_columns)):
        if part.physical_type == "BYTE_ARRAY":
            name = part.path_in_schema
            stored[name] = max(stored.get(name, 1), part.total_uncompressed_size)
            if any(encoding.startswith("DELTA") for encoding in part.encodings):
                in_deltas.add(name)
    packed = [
        field.name
        for field in schema
        if field.name in stored and is_flat(field.type) and field.name not in in_deltas
    ]
    return packed, {name: stored[name] for name in in_deltas}


def _unpacked(cells: Any, kind: pa.DataType) -> Iterator[Any]:
    """Yield the cells in their column's own type, a few at a time if that unpacks a dictionary."""
    if pa.types.is_dictionary(kind) or not pa.types.is_dictionary(cells.type):
        yield cells.cast(kind)
    else:
        for start in range(0, len(cells), _ROWS_TO_UNPACK):
            yield cells.slice(start, _ROWS_TO_UNPACK).dictionary_decode().cast(kind)


def _text_size(cells: Any) -> int:
    if pa.types.is_dictionary(cells.type):
        used = pc.sum(pc.binary_length(cells.dictionary).take(cells.indices)).as_py() or 0
        return int(max(used, cells.dictionary.nbytes))
    return 0 if pa.types.is_primitive(cells.type) else int(cells.nbytes)
