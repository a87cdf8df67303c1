"""Detect a file's format and parse its bytes into a `RawTable`.

The contents decide the format, because file extensions are often wrong. Each format has a module
here. `dialect` and `header` hold the detection of delimiters and header rows, and `capped` runs
the libraries that a small file could make exhaust the memory.

To add a file format:

1. Write a module with a function that recognises the bytes and one that returns a `RawTable`.
   `libsvm` is the shortest example. Call `Limits.check` before allocating much memory, and raise
   InputError for a damaged file.
2. Add a branch to `read_file` for a binary format, or to `_read_text` for a text format. Remove the
   format's signature from `_UNSUPPORTED_SIGNATURES` if it is there.

Column types, the target and the labels are then inferred as for every other format.
"""

import gzip
import io
import re
import zlib
from collections.abc import Sequence

from charset_normalizer import from_bytes

from ensviz._utils.errors import InputError
from ensviz.tables.options import Limits, ReadOptions
from ensviz.tables.raw import RawTable
from ensviz.tables.readers.arff import is_arff, read_arff
from ensviz.tables.readers.arrow import read_parquet
from ensviz.tables.readers.c45 import is_c45, read_c45
from ensviz.tables.readers.delimited import read_delimited
from ensviz.tables.readers.libsvm import is_libsvm, read_libsvm
from ensviz.tables.readers.workbook import read_workbook
from ensviz.tables.wording import quoted

_UNSUPPORTED_SIGNATURES = {
    rb"\x80[\x02-\x05]": "a Python pickle, which is never opened because it could run code",
    rb"%PDF-": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image",
    rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|\x1f\x8b": "a packed archive",
    rb"\$FL[23]@\(#\)|(?s:.{40}ASCII SPSS PORT FILE)": "an SPSS data file",
    rb"<stata_dta>|[\x6e-\x73][\x01\x02]\x01\x00": "a Stata data file",
    rb"\x00{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB": "a SAS data file",
    rb"RDX\d\n|X\n\x00\x00\x00[\x02\x03]": "an R data file",
    rb"MATLAB \d": "a MATLAB data file",
    rb"\x93NUMPY": "a NumPy array",
    rb"\x89HDF": "an HDF5 file",
    rb"ARROW1": "a Feather or Arrow file",
    rb"SQLite format": "an SQLite database",
    rb"(?i)\s*<(!doctype|html|\?xml|table)": "a web page or XML",
    rb'\s*(\[\s*)?\{\s*"|\s*\[\s*\[': "JSON",
    rb"version https://git-lfs": "a Git LFS pointer and not the data itself",
}
_NOT_TEXT = "The file is not a table, or its text needs the encoding option set."


def read_file(
    data: bytes,
    options: ReadOptions,
    limits: Limits,
    names_file: bytes,
    model_columns: Sequence[str] = (),
) -> RawTable:
    """Decompress a file if it is gzipped, and parse it with the reader for its format.

    `names_file` is the contents of a C4.5 `.names` file, or empty. `model_columns` names the
    columns that a model needs if the rows are to be predicted, and is empty for training data.
    """
    limits.check(size=len(data))
    data = _gunzip(data, limits) if data.startswith(b"\x1f\x8b") else data
    if not data or data.isspace():
        raise InputError("The file is empty.")
    for signature, kind in _UNSUPPORTED_SIGNATURES.items():
        if re.match(signature, data[:200]):
            raise InputError(f"The file is {kind}: save the table as CSV, Excel, ARFF or Parquet.")
    if data.startswith(b"PAR1\x15") or (data.startswith(b"PAR1") and data.endswith(b"PAR1")):
        table = read_parquet(data, limits, as_stored=bool(model_columns))
    elif data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        table = read_workbook(data, options, limits, model_columns)
    else:
        table = _read_text(data, options, limits, names_file, model_columns)
    table.limits = limits
    return table


def _read_text(
    data: bytes,
    options: ReadOptions,
    limits: Limits,
    names_file: bytes,
    model_columns: Sequence[str],
) -> RawTable:
    """Decode a text file, and parse it as ARFF, LIBSVM, C4.5 or delimited text."""
    text, encoding = _to_utf8(data, options.encoding)
    if len(re.findall(rb"[\x01-\x08\x0e-\x1a]", text[:2000])) > 10:
        raise InputError(_NOT_TEXT)
    if is_arff(text):
        table = read_arff(text, limits)
    elif is_libsvm(text) and not options.delimiter:
        table = read_libsvm(text, limits, model_columns)
    elif (names_file or is_c45(text)) and options.delimiter in (None, ","):
        table = read_c45(
            text, _to_utf8(names_file, options.encoding)[0], options, limits, model_columns
        )
    else:
        table = read_delimited(text, options, limits, model_columns)
    if table.read_csv is not None and encoding != "utf_8":
        table.read_csv["encoding"] = encoding
    if encoding == "cp1252" and not options.encoding:
        note = "Read the text as cp1252: if letters look wrong, set the encoding option."
        table.notes.insert(0, note)
    return table


def _gunzip(data: bytes, limits: Limits) -> bytes:
    try:
        with gzip.open(io.BytesIO(data)) as file:
            unpacked = file.read(limits.size + 1)
    except (OSError, EOFError, zlib.error):
        raise InputError("The gzip file is damaged or cut short.") from None
    limits.check(size=len(unpacked))
    return unpacked


def _to_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """Return the text as UTF-8, without a byte-order mark or padding, and its original encoding."""
    if encoding:
        try:
            data = data.decode(encoding).encode()
        except (LookupError, ValueError):
            raise InputError(
                f"The file is not text in {quoted(encoding)}: change the encoding option."
            ) from None
    else:
        # A table has too few letters for detection by language, which misreads even UTF-8. With a
        # sample of one character, the detector takes the first of these that decodes the whole
        # file.
        candidates = ["utf_8", "utf_16", "utf_32", "cp1252"]
        found = from_bytes(
            data, steps=1, chunk_size=1, threshold=1.0, cp_isolation=candidates
        ).best()
        if found is None:
            raise InputError(_NOT_TEXT)
        encoding = found.encoding
        data = data if encoding == "utf_8" else found.output()
    # Fixed-width exports pad with NUL, and DOS ends a file with Ctrl-Z.
    return data.removeprefix(b"\xef\xbb\xbf").replace(b"\0", b"").removesuffix(b"\x1a"), encoding
