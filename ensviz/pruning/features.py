"""Convert the `X` that a user passes to `prune` into the numeric matrix in `Votes.features`."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from ensviz._utils.arrays import Floats
from ensviz._utils.errors import InputError
from ensviz.tables.cautions import MAX_CATEGORIES
from ensviz.tables.schema.inputs import as_dense, as_table
from ensviz.tables.schema.values import Values, distinct, typed_numbers

_MAX_CELLS = 150_000_000


def feature_matrix(X: Any) -> Floats:
    """Return `X` as floats of shape (rows, columns), with categories one-hot encoded.

    A missing number becomes NaN.
    """
    table = as_table(X)
    if 0 in table.shape:
        raise InputError(
            f"X must be a table with rows and columns, but its shape is {table.shape}."
        )
    _check_cells(*table.shape)
    columns = []
    for name, values in pd.DataFrame(as_dense(table)).items():
        columns += _encode(name, values)
        _check_cells(table.shape[0], len(columns))
    return np.stack(columns, axis=1, dtype=float)


def _encode(name: object, values: Values) -> list[Any]:
    if values.dtype.kind == "O" and values.dtype != "category":
        # An array that mixes text and numbers holds its numbers as text.
        with suppress(TypeError, ValueError):
            values = pd.to_numeric(values)
    if (numbers := typed_numbers(values)) is not None:
        if np.isinf(numbers).any():
            raise InputError(f"Column {name!r} of X holds an infinite value.")
        return [numbers]
    codes, _ = distinct(values.astype(object))
    commonest = np.argsort(-np.bincount(codes[codes >= 0], minlength=1), kind="stable")
    return [codes == code for code in commonest[:MAX_CATEGORIES]]


def _check_cells(n_rows: int, n_columns: int) -> None:
    if n_rows * n_columns > _MAX_CELLS:
        raise InputError(f"X comes to over {_MAX_CELLS:,} numbers: pass fewer rows or columns.")
