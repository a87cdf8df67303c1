"""Replace each value by the number of its bin, and turn splits on bins back into real splits."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ensviz._utils.arrays import Bools, Floats, Ints
from ensviz._utils.progress import checkpoint
from ensviz.compression.teacher import Teacher

N_BINS = 256  # a bin number fits in a byte, and one bin of each feature is for a missing value


@dataclass(frozen=True, eq=False)
class BinnedRows:
    """Rows binned at the teacher's own thresholds, since its predictions change nowhere else."""

    bins: Ints  # (rows, features) uint8
    columns: Ints  # its transpose, for loops that read one feature of many rows
    n_bins: Ints  # (features,) also the number of the bin for a missing value
    is_categorical: Bools  # (features,)
    # For a number, the upper end of each bin. For a category, the bin of each code.
    edges: list[Any]
    has_missing: Bools  # (features,)

    @classmethod
    def of(cls, teacher: Teacher, X: Floats) -> Self:
        """Bin X, which holds the features that the teacher uses."""
        n_categories = teacher.model.n_categories[teacher.features]
        columns, n_bins = np.empty(X.shape[::-1], np.uint8), np.empty(X.shape[1], np.int64)
        edges = []
        for feature, thresholds in enumerate(teacher.candidate_thresholds(N_BINS - 1)):
            checkpoint()
            values = np.ascontiguousarray(X[:, feature])
            is_missing = np.isnan(values)
            if n_categories[feature]:
                codes = np.where(is_missing, 0, values).astype(np.intp)
                edges.append(_category_bins(codes[~is_missing], n_categories[feature]))
                n_bins[feature] = min(max(len(np.unique(codes[~is_missing])), 1), N_BINS - 1)
                found = edges[-1][codes].clip(max=n_bins[feature])
            else:
                edges.append(thresholds[: np.searchsorted(thresholds, np.inf) + 1])
                n_bins[feature] = len(edges[-1])
                found = np.searchsorted(edges[-1], values)
            columns[feature] = np.where(is_missing, n_bins[feature], found)
        has_missing = columns.max(axis=1) == n_bins
        bins = np.ascontiguousarray(columns.T)
        return cls(bins, columns, n_bins, n_categories > 0, edges, has_missing)

    def __len__(self) -> int:
        return len(self.bins)

    @property
    def arrays(self) -> tuple[Any, ...]:
        """The rows as the kernels take them."""
        return self.bins, self.columns, self.n_bins, self.is_categorical

    def threshold(self, feature: int, goes_right: Ints) -> float:
        """Return the threshold of a numeric split, which is infinite if only NaN goes right."""
        return float(self.edges[feature][np.sum(goes_right[: self.n_bins[feature]] == 0) - 1])

    def left_categories(self, feature: int, goes_right: Ints) -> Ints:
        """Return the codes that a split sends left. Those with no bin follow missing values."""
        return np.flatnonzero(goes_right[self.edges[feature].clip(max=self.n_bins[feature])] == 0)


def _category_bins(codes: Ints, n_categories: int) -> Ints:
    """Number the categories from the commonest down."""
    return np.argsort(np.argsort(-np.bincount(codes, minlength=n_categories), kind="stable"))
