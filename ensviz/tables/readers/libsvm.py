"""Read the LIBSVM and SVMlight format: a label, then index:value for each non-zero feature."""

import io
import re
from collections.abc import Sequence
from itertools import islice

import pyarrow as pa

from ensviz._utils.errors import InputError
from ensviz.tables.options import Limits
from ensviz.tables.raw import RawColumn, RawTable
from ensviz.tables.readers.dialect import lines_of
from ensviz.tables.wording import quoted

_ROW = re.compile(rb"\s*+([^\s:]++)?+((\s++(qid|\d++):[^\s:,;]++)*+)\s*+")


def is_libsvm(text: bytes) -> bool:
    """Return whether the first lines all have LIBSVM's form, with at least one index:value pair."""
    head = text if len(text) < 2**17 else text[: 2**17].rpartition(b" ")[0]
    rows = [_ROW.fullmatch(line.partition(b"#")[0]) for line in head.splitlines()[:50]]
    return all(rows) and any(row and row[2] for row in rows)


def read_libsvm(text: bytes, limits: Limits, model_columns: Sequence[str]) -> RawTable:
    """Parse LIBSVM text into a dense table, with columns named "class" and "feature <index>"."""
    # Check the limits before scikit-learn reads the whole file. A row's last index is its largest.
    rows = (line for line in lines_of(text) if line.strip()[:1] not in "#")
    lines = list(islice(rows, limits.rows + 1))
    last = (re.match(r"\d{1,9}(?=:)", line.rstrip().rpartition(" ")[2]) for line in lines)
    limits.check(len(lines), max((int(found[0]) for found in last if found), default=0))
    from sklearn.datasets import load_svmlight_file

    try:
        X, y = load_svmlight_file(io.BytesIO(text), zero_based=True)
    except (ValueError, OverflowError) as error:
        raise InputError(
            "A LIBSVM row is one number, the class, and then index:value pairs in rising order, "
            f"but reading this file gave {quoted(error, 100)}."
        ) from None
    # Rows to predict may never mention a model's last features, which are zero then.
    indices = [int(name[8:]) for name in model_columns if re.fullmatch(r"feature \d{1,9}", name)]
    first = min([1, *indices, X.indices.min(initial=1)])
    X.resize(len(y), max([X.shape[1] - 1, *indices]) + 1)
    limits.check(len(y), X.shape[1] - first + 1)
    values = X.toarray(order="F").T
    features = [RawColumn(f"feature {i}", pa.array(values[i])) for i in range(first, len(values))]
    return RawTable([RawColumn("class", pa.array(y), is_target=True), *features])
