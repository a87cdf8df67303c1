"""Read CSV files and other delimited text.

pyarrow parses a regular file in chunks, on several threads. A file with uneven rows or unusual
quoting is parsed row by row with the `csv` module.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ensviz._utils import progress
from ensviz._utils.errors import InputError
from ensviz.tables.cells import NO_NUMBER, decimal_mark, is_number
from ensviz.tables.column_types import unique_names
from ensviz.tables.options import Limits, ReadOptions
from ensviz.tables.raw import RawTable
from ensviz.tables.readers.dialect import LONGEST_LINE, Dialect, find_dialect, lines_of
from ensviz.tables.readers.header import SAMPLE_ROWS, detect_header
from ensviz.tables.readers.header.layout import Layout
from ensviz.tables.readers.header.rows import Row
from ensviz.tables.wording import counted, quoted

# Each thread parses one chunk at a time. A chunk should fit in the CPU's cache, but a wide table
# needs larger chunks to spread the overhead of each column.
_MIN_CHUNK_BYTES = 2**20
_CHUNK_BYTES_PER_COLUMN = 2**11
_MAX_CHUNK_BYTES = 2**25
_LINE_END = re.compile(rb"[\r\n]|\Z")


def read_delimited(
    text: bytes, options: ReadOptions, limits: Limits, model_columns: Sequence[str] = ()
) -> RawTable:
    """Parse delimited UTF-8 text into a table, detecting its dialect and its header.

    `model_columns` names the columns that a model needs if the rows are to be predicted.
    """
    skip = min(options.skip or 0, len(text))
    head = _head(islice(lines_of(text), skip, None))
    dialect = find_dialect(text, head, options.delimiter, is_one_column=len(model_columns) == 1)
    records = dialect.sample(head)
    table, layout = detect_header([row for _, row in records], options, limits, model_columns)
    start, width = layout.start, len(table.columns)
    lines_above = skip + (records[start - 1][0] if start else 0)
    table.read_csv = _read_csv_keywords(dialect, table, options, layout)
    rows = [row for _, row in records[start:] if len(row) == width]
    if dialect.delimiter == ";" and options.decimal is None:
        table.notes += _ambiguous_point_notes(list(chain.from_iterable(rows)))
    text = dialect.without_bare_na(text, head[lines_above - skip :])
    first = sum(len(line.encode()) for line in islice(lines_of(text), lines_above))
    last = len(text) if model_columns else _end_of_data(text, dialect.delimiter)
    if dialect.quote == '"' and not dialect.is_spaced:
        decimal = options.decimal or table.decimal or "."
        with suppress(pa.ArrowInvalid):  # on failure, parse row by row below
            chunks = _split_into_chunks(
                text, first, last, max(_MIN_CHUNK_BYTES, _CHUNK_BYTES_PER_COLUMN * width)
            )
            if width > 1 and b'"' not in text:  # then the delimiters count the rows
                found = sum(_count(dialect.delimiter, each) for each in chunks)
                limits.check(found // (width - 1), width)
            parse = partial(_parse_chunks, chunks, dialect.delimiter, decimal, limits)
            _fill_with_pyarrow(table, parse, [] if model_columns else _plain_columns(rows, decimal))
            return table
    body = dialect.records(lines_of(text[first:last]), lines_above)
    table.fill(_even_rows(body, width, table.notes), limits)
    return table


def _read_csv_keywords(
    dialect: Dialect, table: RawTable, options: ReadOptions, layout: Layout
) -> dict[str, Any]:
    """Return the keywords with which `pandas.read_csv` splits the file as we do."""
    # pandas counts rows as `layout` does: a line break inside quotes does not start a new one.
    skip, header = options.skip or 0, layout.header_rows
    skipped: int | list[int] = skip + header.start
    names = None
    if len(layout.names) > 1:
        skipped, names = skip + header.stop, unique_names([each.heading for each in table.columns])
    elif len(header) > 1:
        skipped = [*range(skip + header.start), *(skip + index for index in header[1:])]
    needed_and_default = {
        "sep": (r"\s+" if dialect.delimiter == " " else dialect.delimiter, ","),
        "quotechar": (dialect.quote, '"'),
        "decimal": (options.decimal or table.decimal or ".", "."),
        "skiprows": (skipped, 0),
        "names": (names, None),
        "header": ("infer" if table.has_header else None, "infer"),
    }
    return {key: value for key, (value, default) in needed_and_default.items() if value != default}


def _head(lines: Iterable[str]) -> list[str]:
    """Return enough of the first lines to detect the dialect and the header."""
    head, size, filled = [], 0, 0
    for line in lines:
        head.append(line)
        size += len(line)
        filled += bool(line.strip())
        if filled >= SAMPLE_ROWS or size > LONGEST_LINE or (size > 2**17 and filled >= 20):
            break
    return head


def _ambiguous_point_notes(cells: list[str]) -> list[str]:
    """Return a note if a cell such as 1.234 is ambiguous in a file delimited by semicolons.

    Such files mostly come from locales where the point separates thousands.
    """
    ambiguous = [cell for cell in cells if re.fullmatch(r" *-?[1-9]\d{0,2}\.\d{3}", cell)]
    if not ambiguous or decimal_mark([cell.strip() for cell in cells]):
        return []
    return [
        f"Read the point in {quoted(ambiguous[0])} as a decimal separator: if it marks "
        "thousands, set the decimal option to ','."
    ]


def _end_of_data(text: bytes, delimiter: str) -> int:
    """Return the offset at which the data ends, before any trailing rows of bare delimiters."""
    padding, tail = f"{delimiter} \r\n".encode(), text[-4096:]
    trimmed = len(tail.rstrip(padding))  # nearly always enough, and it spares copying the file
    return _line_end(
        text, len(text) - len(tail) + trimmed if trimmed else len(text.rstrip(padding))
    )


def _line_end(text: bytes, position: int) -> int:
    return next(_LINE_END.finditer(text, position)).end()


def _count(mark: str, chunk: memoryview) -> int:
    """Count a character in a chunk, several times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord(mark)))


def _split_into_chunks(text: bytes, start: int, last: int, size: int) -> list[memoryview]:
    """Split the text into chunks of about `size` bytes that never end inside a quoted cell."""
    chunks, end, quotes = [], start, 0
    while end < last:
        counted_to, end = end, min(last, _line_end(text, end + size))
        quotes += _count('"', memoryview(text)[counted_to:end])
        if quotes % 2 == 0:
            chunks.append(memoryview(text)[start:end])
            start = end
    if quotes % 2 or not chunks or max(map(len, chunks)) > _MAX_CHUNK_BYTES:
        raise pa.ArrowInvalid("A quote stays open, or there are no rows.")
    return chunks


def _plain_columns(rows: list[Row], decimal: str) -> list[int]:
    """Return the indices of the columns that hold only plain numbers in these rows.

    The first and last columns are excluded, because they are often an identifier or the class.
    """
    columns = [set(cells) - NO_NUMBER for cells in zip(*rows, strict=True)]
    plain = re.compile(rf"[\d\s{decimal}eE+-]+")
    return [
        index
        for index, cells in enumerate(columns[1:-1], 1)
        if plain.fullmatch("".join(cells)) and is_number(min(cells).strip())
    ]


def _fill_with_pyarrow(table: RawTable, parse: Callable[..., pa.Table], plain: list[int]) -> None:
    """Fill the table with pyarrow, parsing the `plain` columns directly as floats.

    If any of their cells is not a number, all columns are parsed again as text.
    """
    kinds = [pa.string()] * len(table.columns)
    as_text = cache(partial(parse, kinds.copy()))
    for index in plain:
        kinds[index] = pa.float64()
    try:
        found = parse(kinds)
    except pa.ArrowInvalid:
        found = as_text()
    for index, (column, cells) in enumerate(zip(table.columns, found.columns, strict=True)):
        column.cells = cells
        if cells.type == pa.float64():
            column.reread = partial(lambda index: as_text().column(index), index)


def _parse_chunks(
    chunks: list[memoryview], delimiter: str, decimal: str, limits: Limits, kinds: list[pa.DataType]
) -> pa.Table:
    """Parse the chunks in parallel into one pyarrow table with the column types `kinds`."""
    schema = pa.schema([(str(index), kind) for index, kind in enumerate(kinds)])
    read = partial(
        pyarrow.csv.read_csv,
        read_options=pyarrow.csv.ReadOptions(
            column_names=schema.names, use_threads=False, block_size=2 * _MAX_CHUNK_BYTES
        ),
        parse_options=pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
        convert_options=pyarrow.csv.ConvertOptions(
            column_types=schema, null_values=NO_NUMBER, decimal_point=decimal, check_utf8=False
        ),
    )
    # pyarrow's own threads take more time in all, and cannot be stopped at a limit.
    pool, parts = ThreadPoolExecutor(min(4, pa.cpu_count())), []
    try:
        for part in pool.map(read, map(pa.BufferReader, chunks)):
            parts.append(part)
            limits.check(sum(map(len, parts)), len(kinds))
            progress.checkpoint()
    finally:
        pool.shutdown(cancel_futures=True)
    return pa.concat_tables(parts)


def _even_rows(records: Iterable[tuple[int, Row]], width: int, notes: list[str]) -> Iterator[Row]:
    """Yield rows of exactly `width` cells, and raise InputError for one that may be misaligned."""
    comments, short, ends_empty = [], [], False
    for line, row in records:
        is_empty = not any(map(str.strip, row))
        if (is_empty and len(row) < width) or row[0].startswith("```"):
            continue
        if len(row) != width and (len(row) == 1 or row[0].startswith("#")):
            comments.append(line)
            continue
        if any(map(str.strip, row[width:])):
            raise _row_width_error(line, len(row), width)
        if len(row) < width:
            short.append((line, len(row)))
        elif not is_empty:
            ends_empty |= not row[width - 1].strip()
        yield row[:width] + [""] * (width - len(row))
    # Some programs never write a row's last empty cells. One short row alone is damage.
    if len(short) == 1 or (short and ends_empty and len({size for _, size in short}) > 1):
        raise _row_width_error(*short[0], width)
    if short:
        notes.append(
            f"Filled {len(short):,} short rows with missing values, from line {short[0][0]:,}."
        )
    if comments:
        notes.append(
            f"Skipped {counted(len(comments), 'line')} of remarks, from line {comments[0]:,}."
        )


def _row_width_error(line: int, cells: int, width: int) -> InputError:
    return InputError(
        f"Line {line:,} has {cells:,} cells but the table has {counted(width, 'column')}: "
        "mend that line, or set the delimiter option."
    )
