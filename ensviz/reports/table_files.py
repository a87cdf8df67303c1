"""Write any table as CSV or HTML, and describe a file that is offered for download."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from ensviz._utils.escape import for_spreadsheet

_MIME_TYPES = {
    "csv": "text/csv",
    "html": "text/html",
    "json": "application/json",
    "py": "text/x-python",
    "tex": "application/x-tex",
    "zip": "application/zip",
}


@dataclass(frozen=True)
class Download:
    """A file that is built only when it is asked for."""

    name: str
    about: str  # plain text
    write: Callable[[], bytes | Iterable[bytes]]  # all at once, or in chunks
    label: str = ""
    group: str = ""

    @property
    def mime(self) -> str:
        """Return the file's media type, judging by the ending of its name."""
        return _MIME_TYPES.get(self.name.rpartition(".")[2], "application/octet-stream")

    def chunks(self) -> Iterable[bytes]:
        """Build the file in chunks, as a command writes it for other programs to read."""
        written = self.write()
        return [written] if isinstance(written, bytes) else written

    def build(self) -> bytes:
        """Build the file for a browser to save.

        Excel garbles UTF-8 that has no byte-order mark, and some other programs fail on the mark.
        So a CSV file gets the mark only if it has a character outside ASCII.
        """
        content = b"".join(self.chunks())
        marked = self.mime == "text/csv" and not content.isascii()
        return codecs.BOM_UTF8 + content if marked else content


def csv_chunks(
    blocks: Iterable[pd.DataFrame], newline: str = "\n", float_format: str | None = None
) -> Iterator[bytes]:
    """Yield UTF-8 CSV with one header row, and one chunk for each block of rows.

    Text that a spreadsheet would run as a formula is escaped.
    """
    for index, block in enumerate(blocks):
        header = [] if index else [[_text_cell(name) for name in block.columns]]
        rows = zip(*(_cells(column, float_format) for _, column in block.items()), strict=True)
        # A lone empty cell is quoted, or its row would be a blank line, which readers skip.
        lines = [",".join(row) or '""' for part in (header, rows) for row in part]
        yield newline.join([*lines, ""]).encode()


def _cells(column: "pd.Series[Any]", float_format: str | None) -> list[str]:
    # Each distinct value is written once: several times as fast as `to_csv` on millions of rows.
    codes, values = pd.factorize(column)
    if column.dtype.kind == "f" and float_format:
        texts = [float_format % value for value in values]
    elif column.dtype.kind in "iuf":
        texts = values.to_numpy().astype(str).tolist()
    else:
        texts = [_text_cell(value) for value in values]
    return list(np.array([*texts, ""], dtype=object)[codes])  # a missing value has the code -1


def _text_cell(value: object) -> str:
    text = for_spreadsheet(value)
    return '"' + text.replace('"', '""') + '"' if re.search('[",\r\n]', text) else text


def html_table(
    table: pd.DataFrame | Mapping[str, Iterable[str]], style: Callable[[object], str] | None = None
) -> str:
    """Return columns of plain text as an HTML table. `style` maps a cell's value to its CSS."""

    def td(cell: object) -> str:
        css = f' style="{escape(rules)}"' if style and (rules := style(cell)) else ""
        return f"<td{css}>{escape(str(cell))}</td>"

    head = "".join(f'<th scope="col">{escape(str(name))}</th>' for name in table)
    body = "".join(
        f"<tr>{''.join(map(td, row))}</tr>"
        for row in zip(*(column for _, column in table.items()), strict=True)
    )
    return f'<table class="ev-table"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'
