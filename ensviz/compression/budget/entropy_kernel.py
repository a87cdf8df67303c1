"""The compiled loops that judge a forest's splits by log loss, for `mixture`.

`kernels` explains the tuples `rows`, `tree` and `fit`. A residual is here the sum of the other
trees' probabilities, negated.
"""

from typing import Any

import numpy as np

from ensviz._utils.compiled import inner, kernel
from ensviz.compression.budget.kernels import SEARCH_NAME, order_bins

# To save time, a class with less of a row than this is left out when a split is sought or moved.
_SLIGHT = 0.005
_CUTS = 12  # logarithms are slow, so about this many cuts are tried, and later moves refine them
_index = np.uint64
_TINY = np.float32(1e-7)  # outweighs the rounding in a residual


@kernel(SEARCH_NAME, allocates=False)
def share_out(wanted: Any, residuals: Any, value: Any, leaves: Any, shares: Any) -> None:
    """Find the part of each `wanted` probability that falls to the tree with these values."""
    for i in range(len(leaves)):
        for c in range(wanted.shape[1]):
            own = value[leaves[i], c] + _TINY
            shares[i, c] = wanted[i, c] * own / (own + abs(residuals[i, c]))


@inner
def log_gain(wanted: Any, residuals: Any, value: Any, i: Any, leaf: Any, other: Any) -> Any:
    """Return how much less twice the forest's log loss on row i is at `leaf` than at `other`."""
    gain = np.float32(0)
    for c in range(wanted.shape[1]):
        if wanted[i, c] > _SLIGHT:
            rest = abs(residuals[i, c]) + _TINY
            gain += wanted[i, c] * np.log((rest + value[leaf, c]) / (rest + value[other, c]))
    return gain + gain


@inner
def _x_log_x(x: float) -> float:
    return x * np.log(x) if x > 0 else 0.0


@inner
def _count_classes(task: Any, totals: Any) -> int:
    """Sum each class in each bin of each feature, and in `totals`. Return the commonest class.

    The last column is for all the classes together.
    """
    rows, _, fit, _, features, judged, histogram, _ = task
    bins, target, weight, last = rows[0], fit[0], fit[1], _index(fit[0].shape[1])
    for c in range(len(totals)):
        totals[c] = 0
    for i in judged:
        for c in range(last):
            if target[i, c] > _SLIGHT:
                count = target[i, c] * weight[i]
                totals[c] += count
                totals[last] += count
                for j in range(len(features)):
                    b = bins[i, features[j]]
                    histogram[j, b, c] += count
                    histogram[j, b, last] += count
    commonest = 0
    for c in range(target.shape[1]):
        commonest = c if totals[c] > totals[commonest] else commonest
    return commonest


@inner
def _merit(totals: Any, left: Any, terms: Any) -> float:
    """Return a split's log likelihood. `terms` keeps each class's part, or NaN if it changed."""
    merit = 0.0
    for c in range(len(terms)):
        if np.isnan(terms[c]):
            terms[c] = _x_log_x(left[c]) + _x_log_x(totals[c] - left[c])
        merit += terms[c]
    return float(merit - 2 * terms[-1])


@inner
def _scan(counts: Any, missing: int, ranks: Any, vectors: Any) -> tuple[float, int, int]:
    """Return the best prefix's merit, its last index, and 1 if missing values go with it."""
    totals, left, terms, last = vectors[0], vectors[1], vectors[2], counts.shape[1] - 1
    best, cut, missing_left, stride = -np.inf, 0, 0, totals[last] / _CUTS
    for with_missing in range(1 + (counts[missing, last] > 0)):
        for c in range(last + 1):
            left[c], terms[c] = counts[missing, c] * with_missing, np.nan
        passed, latest = 0.0, 0
        for index in range(missing + 1):
            coming = counts[ranks[index], last] if index < missing else stride
            if coming == 0:
                continue
            if passed and passed + coming >= stride:
                merit, passed = _merit(totals, left, terms), 0.0
                if merit > best:
                    best, cut, missing_left = merit, latest, with_missing
            passed, latest = passed + coming, index
            for c in range(last + 1 if index < missing else 0):
                if counts[ranks[index], c] > 0:
                    left[c], terms[c] = left[c] + counts[ranks[index], c], np.nan
    return best, cut, missing_left


@inner
def propose_by_entropy(task: Any, vectors: Any) -> None:
    """Store in a leaf's `feature` and `goes_right` the best split of the sample `judged`.

    Categories are ordered by their share of the commonest class, and later moves regroup them
    freely. The histogram must hold only zeros, and is left so.
    """
    rows, tree, _, node, features, _, histogram, ranks = task
    n_bins, is_categorical = rows[2], rows[3]
    best, commonest = -np.inf, _count_classes(task, vectors[0])
    for j in range(len(features)):
        f, counts = features[j], histogram[j]
        order_bins(counts, commonest, n_bins[f], is_categorical[f], 1e-9, ranks)
        merit, cut, missing_left = _scan(counts, n_bins[f], ranks, vectors)
        if merit > best:
            best, tree[1][node] = merit, f
            for index in range(n_bins[f]):
                tree[2][node, ranks[index]] = index > cut
            tree[2][node, n_bins[f]] = 1 - missing_left
        for b in range(n_bins[f] + 1):
            for c in range(counts.shape[1] if counts[b, -1] else 0):
                counts[b, c] = 0


@inner
def entropy_gain(column: Any, goes_right: Any, fit: Any, own: Any, vectors: Any) -> float:
    """Return how much a split lowers twice the log loss on all of a leaf's rows."""
    target, weight = fit[0], fit[1]
    for c in range(target.shape[1]):
        vectors[0, c] = vectors[1, c] = 0
    for i in own:
        side = goes_right[column[i]]
        for c in range(target.shape[1]):
            vectors[side, c] += weight[i] * target[i, c]
    gain = left = right = 0.0
    for c in range(target.shape[1]):
        gain += _x_log_x(vectors[0, c]) + _x_log_x(vectors[1, c])
        gain -= _x_log_x(vectors[0, c] + vectors[1, c])
        left += vectors[0, c]
        right += vectors[1, c]
    if left == 0 or right == 0:
        return 0.0
    return 2 * (gain - _x_log_x(left) - _x_log_x(right) + _x_log_x(left + right))
