"""Recognise whatever a caller passes as X, and find a model's columns in it."""

import io
import os
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ensviz._utils.arrays import Ints
from ensviz._utils.errors import InputError
from ensviz.tables.cells import tidy
from ensviz.tables.column_types import unique_names


def is_file(X: Any) -> bool:
    """Return whether X is a path or an open file."""
    return isinstance(X, str | os.PathLike | io.IOBase)


def dtypes_of(table: Any) -> set[Any]:
    """Return the distinct dtypes of a frame, an array or a sparse matrix."""
    return set(table.dtypes) if isinstance(table, pd.DataFrame) else {table.dtype}


def as_dense(table: Any) -> Any:
    """Return a sparse matrix as an array, and any other table as it is."""
    return table.toarray() if hasattr(table, "toarray") else table


def as_table(X: Any) -> Any:
    """Convert X to a DataFrame, a two-dimensional array or a CSR matrix."""
    if isinstance(X, pd.DataFrame):
        return X
    if hasattr(X, "to_pandas"):  # Polars or pyarrow
        return X.to_pandas()
    if isinstance(X, np.ndarray) and X.dtype.names:  # records, as scipy.io.arff gives
        return pd.DataFrame(X)
    if sparse.issparse(X):
        return _as_csr(X)
    try:
        table = np.asarray(X)
    except ValueError:
        raise InputError("The rows of X differ in length.") from None
    # The last words of these two are scikit-learn's own, which its checks look for.
    if table.ndim != 2:
        raise InputError(
            "X must be a table with a row for each example and a column for each feature, but its "
            f"shape is {table.shape}: Reshape your data."
        )
    if table.dtype.kind == "c":
        raise InputError("X holds neither real numbers nor categories: Complex data not supported.")
    if table.dtype.kind in "US" and isinstance(X, list):
        return np.array(X, dtype=object)  # numpy has turned the numbers into text too
    return table


def take_rows(table: Any, rows: Ints | None) -> Any:
    """Return these rows (None for all) of a frame, array, sparse matrix or list, in its type."""
    if rows is None:
        return table
    if isinstance(table, list | tuple):
        return [table[row] for row in rows]
    if isinstance(table, pd.DataFrame | pd.Series):
        return table.iloc[rows]
    return (table.tocsr() if hasattr(table, "tocsr") else table)[rows]


def _as_csr(table: Any) -> Any:
    table = table.tocsr()
    if not np.isfinite(table.data).all():
        raise InputError(
            "The sparse matrix contains NaN or infinity, which scikit-learn's models refuse too: "
            "pass a dense array."
        )
    # Built anew, so that it takes the 32-bit indices that scikit-learn's trees need, if they fit.
    return sparse.csr_matrix((table.data, table.indices, table.indptr), table.shape)


def find_columns(table: Any, names: Sequence[str], by_position: bool) -> Any:
    """Return the columns `names` of `table`, in order. Raise InputError if one cannot be found.

    With `by_position`, a frame that has other names but the right width is taken as it is.
    """
    if isinstance(table, pd.DataFrame):
        labels = [str(label) for label in table.columns]
        if labels == list(names):
            return table
        indices = [_positions(name, labels) for name in names]
        if all(len(found) == 1 for found in indices):
            return table.iloc[:, [found[0] for found in indices]]
        if labelled := labels_by_name(table.columns, names):
            return table[[labelled[name] for name in names]]
        if not by_position or len(labels) != len(names):
            name, found = next(
                pair for pair in zip(names, indices, strict=True) if len(pair[1]) != 1
            )
            raise InputError(f"The model needs one column named {name!r}, and X has {len(found)}.")
    if table.shape[1] != len(names):
        raise InputError(
            f"X must be a table with {len(names)} columns, but its shape is {table.shape}."
        )
    return table


def labels_by_name(labels: "pd.Index[Any]", needed: Sequence[str]) -> dict[str, Any]:
    """Map the names that our reader gives a file's columns to the labels that pandas gives them.

    For example, "age" may be "age ", "column 1" may be "Unnamed: 0" or 0, and "a (2)" may be "a.1".
    Return an empty dict unless every name in `needed` is found.
    """
    headings = [label if isinstance(label, str) else "" for label in labels]
    known = set(headings)
    repeats = [base if (base := re.sub(r"\.\d+$", "", it)) in known else it for it in headings]
    for names in map(unique_names, (headings, repeats)):
        if set(needed) <= set(names) and labels.is_unique:
            return dict(zip(names, labels, strict=True))
    return {}


def _positions(name: str, labels: list[str]) -> list[int]:
    """Return where `name` stands in `labels`, if need be ignoring letter case and stray spaces."""
    if name in labels:
        return [position for position, label in enumerate(labels) if label == name]
    wanted = tidy(name).casefold()
    return [position for position, label in enumerate(labels) if tidy(label).casefold() == wanted]
