"""Detect the delimiter and the quote character of a text file, and split its lines into cells."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

from ensviz._utils.errors import InputError
from ensviz.tables.cells import is_number
from ensviz.tables.readers.header.rows import Row, tidied, usual_width

_DELIMITERS = "\t;|, "  # on a tie the earlier wins, as it is less likely to be part of a cell
# This sentinel follows the last line, and exposes an unclosed quote. No text contains it.
_END = "\0"
LONGEST_LINE = 1_000_000
_MAX_LINES = 2_000_000  # empty lines count too, since they take time to read
# This look-behind, placed after a quote, requires that the quote starts a cell.
_AT_CELL_START = rb"(?<![^,;|\t \r\n].)"


class _OpenQuoteError(InputError):
    """Report an unclosed quote. This is harmless in a sample, which may stop inside a cell."""


def lines_of(text: bytes) -> Iterator[str]:
    """Yield each line of UTF-8 text with its ending, whether that is LF, CRLF or CR."""
    stream = io.TextIOWrapper(io.BytesIO(text), encoding="utf-8", newline="")
    for number, line in enumerate(iter(lambda: stream.readline(LONGEST_LINE), ""), 1):
        if len(line) == LONGEST_LINE:
            raise InputError(f"Line {number:,} is longer than the limit of a million characters.")
        if number > _MAX_LINES:
            raise InputError(f"The file has more than the limit of {_MAX_LINES:,} lines.")
        yield line


@dataclass(frozen=True)
class Dialect:
    """Describe how the lines of a delimited file split into cells."""

    delimiter: str
    quote: str
    is_spaced: bool = True  # spaces may stand before a cell's opening quote

    def records(self, lines: Iterable[str], lines_above: int = 0) -> Iterator[tuple[int, Row]]:
        """Yield each row as the number of its last line and its cells.

        `lines_above` is the number of lines in the file that precede `lines`.
        """
        if self.delimiter == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        reader = csv.reader(
            chain(lines, [_END]),
            delimiter=self.delimiter,
            quotechar=self.quote,
            escapechar="\\" if self.quote == "'" else None,
            skipinitialspace=self.is_spaced,
        )
        done = lines_above
        with suppress(csv.Error):
            for row in reader:
                if row == [_END]:
                    return
                if row and row[-1].endswith(_END):
                    break
                done = lines_above + reader.line_num
                yield done, row
        raise _OpenQuoteError(f"Line {done + 1:,} opens a quote that never closes, or is too long.")

    def without_bare_na(self, text: bytes, lines: list[str]) -> bytes:
        """Replace each unquoted NA with "?" if the sample `lines` seem to be written by R.

        R quotes every string, so its unquoted NA is a missing value, while "NA" is a label.
        """
        sample, ends = "".join(lines), re.escape(self.delimiter) + "\r\n"
        quotes_plain_words = any(re.fullmatch(r"[\w.-]+", each) for each in sample.split('"')[1::2])
        bare = (
            re.split(f"[{ends}]", re.sub(r'"[^"]*"', "", sample))
            if quotes_plain_words
            else ["word"]
        )
        if not all(re.fullmatch(r"NA|NaN|-?Inf|TRUE|FALSE|[\d\s.,:eE+-]*", each) for each in bare):
            return text
        pattern = f'("[^"]*")|(?<![^{ends}])NA(?![^{ends}])'.encode()
        return re.sub(pattern, lambda found: found[1] or b"?", text) if b"NA" in text else text

    def sample(self, head: list[str]) -> list[tuple[int, Row]]:
        """Return the records in a file's first lines, ignoring a last one that is cut short."""
        records: list[tuple[int, Row]] = []
        with suppress(_OpenQuoteError):
            records.extend(self.records(head))
        return records


def find_dialect(text: bytes, head: list[str], given: str | None, is_one_column: bool) -> Dialect:
    """Detect a file's dialect from its first lines, `head`.

    `given` is the user's delimiter, if any. `is_one_column` says that a single column is expected,
    so that spaces are not taken for delimiters.
    """
    # Weka quotes with apostrophes. One that opens a word and never closes is just an apostrophe.
    quote = '"'
    if b"'" in text and given != "'" and not re.search(b'"' + _AT_CELL_START, text):
        cells = re.findall(
            b"'" + _AT_CELL_START + rb"((?:[^'\\\r\n]|\\.|'')*+'(?![^,;|\t \r\n]))?", text
        )
        quote = "'" if cells and all(cells) else quote
    declared = re.fullmatch(r"sep=([,;|\t])\s*", "".join(head[:1]))
    present = [each for each in _DELIMITERS if any(each in line for line in head[:60])]
    if given or declared:
        delimiter = given or head[0][4]
    elif len(present) == 1 and (present != [" "] or is_one_column):
        delimiter = present[0].replace(" ", ",")
    else:
        scores = {each: _dialect_score(head[:60], Dialect(each, quote)) for each in present}
        delimiter = max(scores, key=lambda each: scores[each], default=",")
        delimiter = delimiter if scores and scores[delimiter][0] else ","
    is_spaced = delimiter == " " or f"{delimiter} {quote}".encode() in text[: 2**17]
    return Dialect(delimiter, quote, is_spaced)


def _dialect_score(head: list[str], dialect: Dialect) -> tuple[int, bool]:
    """Score a dialect by how many rows get the usual width, and whether any cell is a number."""
    rows = [cells for _, row in dialect.sample(head) if (cells := tidied(row))]
    width = usual_width(rows)
    even = [row for row in rows if len(row) == width]
    if width == 1 or sum(len(row) > 1 for row in rows) < len(rows) / 3:
        return 0, False
    if dialect.delimiter == " ":
        # Spaces delimit only where nothing else does. A comma may still be a decimal separator.
        lines = (re.sub(r'"[^"]*"', "", line).split() for line in head if line.strip())
        others = [any(re.search("[,;|]", w) and not is_number(w) for w in ws) for ws in lines]
        if all(others[len(others) // 4 :]):
            return 0, False
    return len(even), any(is_number(cell) for row in even[-5:] for cell in row)
