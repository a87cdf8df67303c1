"""The real rows and labels that compression learns from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ensviz._utils.arrays import Floats, Ints, Labels
from ensviz._utils.errors import InputError


@dataclass(frozen=True, eq=False)
class Rows:
    """Real rows, and how to put new ones together from their columns."""

    matrix: Any  # (rows, features) as the trees take them, dense or CSR
    groups: Ints  # (columns,) those with the same number always come from the same real row
    table: Any = None  # the rows as a user's own model takes them
    # Given the (new rows, columns) real row that each cell comes from, this returns the new rows'
    # matrix and, if the model is calibrated, its probabilities. None if columns are features.
    assemble: Callable[[Ints], tuple[Any, Any]] | None = None
    is_calibrated: bool = False  # if so, the trees alone do not give the model's probabilities
    # This finds the rows that each tree was grown on, or None if that is not known. It is itself
    # None where the model's predictions must not be tuned.
    find_bags: Callable[[], list[Ints] | None] | None = None


def read_labels(y: Any, classes: Labels | None, n_rows: int) -> Floats | None:
    """Return y in the shape of a model's predictions: one-hot classes, or one column of values."""
    if y is None:
        return None
    labels = np.asarray(y)
    if labels.ndim == 0:
        raise InputError(f"y holds the rows' labels: for a size, write size={y!r}.")
    if labels.shape not in ((n_rows,), (n_rows, 1)):
        raise InputError(f"y must hold a label for each of the {n_rows:,} rows, or be None.")
    labels = labels.ravel()
    if classes is None:
        values = pd.to_numeric(pd.Series(labels), errors="coerce").to_numpy(float, na_value=np.nan)
        if not (is_number := np.isfinite(values)).all():
            stray = labels.tolist()[is_number.argmin()]
            raise InputError(
                f"y holds {stray!r}, and a regressor's targets must be finite numbers."
            )
        return values[:, None]
    codes = pd.Index(classes).get_indexer(pd.Index(labels))
    if codes.min() < 0:
        stray = labels.tolist()[codes.argmin()]
        raise InputError(f"y holds the label {stray!r}, which is not one of the model's classes.")
    return np.eye(len(classes), dtype=np.float32)[codes]
