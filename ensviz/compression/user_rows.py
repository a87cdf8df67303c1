"""Read a caller's table as `Rows`, so that cells are blended before a Pipeline encodes them."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ensviz._utils.arrays import Ints
from ensviz._utils.errors import InputError
from ensviz.compression.rows import Rows
from ensviz.formats.user_model import UserModel
from ensviz.formats.verification import READ_ROWS, one_line, sample_rows
from ensviz.formats.wrappers import deciding_classifier
from ensviz.model.prediction import find_leaves
from ensviz.tables.schema.inputs import as_table, find_columns, is_file


def read_rows(user_model: UserModel, X: Any) -> Rows:
    """Check that the model takes X and that we read the model rightly, and return X as `Rows`."""
    if X is None or is_file(X):
        raise InputError("X must be a table of rows, as the model's predict takes.")
    try:
        table = _table(user_model, X)
        user_model.predict(sample_rows(table, READ_ROWS))  # it checks the columns and their names
        matrix = user_model.matrix(table)
    except InputError:
        raise
    except Exception as error:  # a user's own steps can raise anything
        raise InputError(f"The model cannot predict these rows: {one_line(error)}.") from error
    user_model.verify_reading(table)
    # Documents and sparse rows have no cells to exchange until they are encoded.
    shape = () if sparse.issparse(table) else getattr(table, "shape", ())
    is_calibrated = user_model.is_calibrated
    if is_calibrated and len(shape) < 2:
        raise InputError("A calibrated model can be compressed only with a dense table of rows.")
    # A calibrator or a threshold was chosen for the probabilities as they are.
    is_tunable = not is_calibrated and deciding_classifier(user_model.wrappers) is None
    find_bags = partial(training_bags, user_model, matrix) if is_tunable else None
    if not (is_calibrated or (user_model.steps and shape[1:] > (1,))):
        return Rows(matrix, indicator_groups(matrix), table, find_bags=find_bags)

    def assemble(donors: Ints) -> tuple[Any, Any]:
        blended = _assembled(table, donors)
        try:
            calibrated = user_model.predict(blended).values if is_calibrated else None
            return user_model.matrix(blended), calibrated
        except Exception as error:
            raise InputError(
                f"The model cannot predict rows that mix these rows' cells: {one_line(error)}."
            ) from error

    return Rows(matrix, indicator_groups(table), table, assemble, is_calibrated, find_bags)


def training_bags(user_model: UserModel, matrix: Any) -> list[Ints] | None:
    """Return the rows that each tree was grown on, if these are a forest's own, in their order."""
    bags: list[Ints] | None = getattr(user_model.estimator, "estimators_samples_", None)
    if bags is None or max(bag.max() for bag in bags) >= matrix.shape[0]:
        return None
    # Only the training rows, in their order, fill a tree's leaves just as they were filled.
    first = user_model.ensemble.trees[0]
    filled = np.bincount(find_leaves(first, matrix[np.unique(bags[0])]), minlength=first.n_nodes)
    return None if (filled != first.rows)[first.is_leaf].any() else bags


def _table(user_model: UserModel, X: Any) -> Any:
    """Return X as the model's first step takes it, with only the columns that it reads."""
    if _is_polars(X) and user_model.steps:
        return (
            X[user_model.needed]
            if user_model.needed and set(user_model.needed) <= set(X.columns)
            else X
        )
    if isinstance(X, list | tuple) and not (X and isinstance(X[0], list | tuple | np.ndarray)):
        return X
    if len(getattr(X, "shape", (0, 0))) == 1:
        return X
    table = as_table(X)
    if user_model.needed and isinstance(table, pd.DataFrame):
        names = user_model.needed
        return find_columns(table, names, by_position=False).set_axis(names, axis="columns")
    return table


def _is_polars(table: Any) -> bool:
    return type(table).__module__.startswith("polars") and hasattr(table, "get_columns")


def _columns(table: Any) -> list[Any]:
    if isinstance(table, pd.DataFrame):
        return [column for _, column in table.items()]
    return list(table.get_columns() if _is_polars(table) else table.T)


def _assembled(table: Any, donors: Ints) -> Any:
    """Return a table of the same kind and types, with cell (i, j) from the row donors[i, j]."""
    if isinstance(table, np.ndarray):
        return np.take_along_axis(table, donors, axis=0)
    pairs = zip(_columns(table), donors.T, strict=True)
    if _is_polars(table):
        return type(table)([column.gather(rows) for column, rows in pairs])
    return pd.concat([column.take(rows).reset_index(drop=True) for column, rows in pairs], axis=1)


def indicator_groups(table: Any) -> Ints:
    """Number the columns, giving one number to neighbours that may be one column, one-hot.

    Those hold only 0 and 1, and no row has a 1 in two of them.
    """
    ones, n_rows = list(_rows_with_one(table)), table.shape[0]
    # A run may swallow the start of the next one by chance, so cut only where both ways agree.
    forwards, backwards = _cuts(ones, n_rows), _cuts(ones[::-1], n_rows)[::-1]
    return np.cumsum([0, *np.logical_and(forwards, backwards)])


def _rows_with_one(table: Any) -> Iterator[Ints | None]:
    """Yield, for each column, the rows that hold a 1, or None if it is not an indicator."""
    if hasattr(table, "tocsc"):
        columns = table.tocsc()
        ends = columns.indptr[1:-1]
        parts = zip(np.split(columns.data, ends), np.split(columns.indices, ends), strict=True)
        yield from (rows if (values == 1).all() else None for values, rows in parts)
        return
    for column in _columns(table):
        cells = np.asarray(column)
        values = np.where(pd.isna(cells), 0, cells) if cells.dtype.kind in "biufO" else np.nan
        is_indicator = np.all((values == 0) | (values == 1))
        yield np.flatnonzero(values).astype(np.int32) if is_indicator else None


def _cuts(ones: list[Ints | None], n_rows: int) -> list[bool]:
    """Tell, for each column but the first, whether it cannot join the run before it."""
    run_of_row, run, cuts = np.zeros(n_rows, np.intp), 1, []
    for before, rows in zip([None, *ones], ones, strict=False):
        cuts.append(before is None or rows is None or bool((run_of_row[rows] == run).any()))
        run += cuts[-1]
        if rows is not None:
            run_of_row[rows] = run
    return cuts[1:]
