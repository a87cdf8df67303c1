"""Validate the arguments of an estimator's `fit`."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from ensviz._utils.arrays import Floats, Ints, Labels
from ensviz._utils.errors import InputError
from ensviz.tables import read_table
from ensviz.tables.schema.inputs import as_table, is_file

# Whole-number weights are taken as repeats, unless that would multiply the rows by more than this.
_MAX_REPEATS = 20


@dataclass(frozen=True, eq=False)
class LabelledRows:
    """Hold a table with its labels, and any sample weights and group codes."""

    X: Any
    y: Labels
    weights: Floats | None
    groups: Ints | None

    @classmethod
    def of(cls, X: Any, y: Any, *, sample_weight: Any = None, groups: Any = None) -> Self:
        """Validate rows to prune with, which need two classes. Rows of weight 0 are left out."""
        rows = cls.checked(X, y, sample_weight=sample_weight, groups=groups)
        if rows.weights is not None:
            rows = rows.take(np.flatnonzero(rows.weights))
        if len(np.unique(rows.y)) < 2:
            where = "" if rows.weights is None else " where sample_weight is above zero"
            raise InputError(
                f"The labels hold one class only{where}, and pruning needs at least two."
            )
        return rows

    @classmethod
    def checked(cls, X: Any, y: Any, *, sample_weight: Any = None, groups: Any = None) -> Self:
        """Validate the arguments of `fit`. X may be a file, and y then names its target column."""
        if is_file(X):
            data = read_table(X, y)
            X, y = data.X, data.y
        X = as_table(X)
        if 0 in X.shape:
            check_array(X, accept_sparse=True, dtype=None)  # raises in scikit-learn's own words
        if y is None:
            raise InputError("Fitting requires y to be passed, but the target y is None.")
        y = column_or_1d(y, warn=True)
        if np.any(pd.isna(y)):
            raise InputError("The labels contain missing values (NaN).")
        check_classification_targets(check_array(y, ensure_2d=False, dtype=None, input_name="y"))
        weights = None if sample_weight is None else column_or_1d(sample_weight, dtype=float)
        codes = None if groups is None else pd.factorize(column_or_1d(groups))[0]
        check_consistent_length(X, y, weights, codes)
        if codes is not None and codes.min() < 0:
            raise InputError("The groups contain missing values: every row needs a group.")
        if weights is not None and not (
            np.isfinite(weights).all() and weights.min() >= 0 and weights.any()
        ):
            raise InputError("The sample weights must be finite, zero or more, and not all zero.")
        return cls(X, y, weights, codes)

    def take(self, rows: Ints) -> Self:
        """Return the rows with these indices."""
        X = self.X.iloc[rows] if isinstance(self.X, pd.DataFrame) else self.X[rows]
        weights = None if self.weights is None else self.weights[rows]
        groups = None if self.groups is None else self.groups[rows]
        return type(self)(X, self.y[rows], weights, groups)

    def resampled(self) -> Self:
        """Repeat each row in proportion to its weight, since the pruning methods count rows."""
        if self.weights is None:
            return self
        ends, n = self.weights.cumsum(), len(self.y)
        are_counts = not (self.weights % 1).any() and ends[-1] <= _MAX_REPEATS * n
        draws = int(ends[-1]) if are_counts else n
        return self.take(np.searchsorted(ends, (np.arange(draws) + 0.5) * ends[-1] / draws))
