"""The compiled loop that grows a tree by splitting its leaves, best first.

`kernels` explains the tuples `rows`, `tree` and `fit`.
"""

from typing import Any

import numpy as np

from ensviz._utils.compiled import inner, kernel
from ensviz.compression.budget.entropy_kernel import entropy_gain, propose_by_entropy
from ensviz.compression.budget.kernels import (
    SEARCH_NAME,
    clear_histogram,
    divide_span,
    order_bins,
    partition_rows,
    sample_start,
)


@kernel(SEARCH_NAME, allocates=False)
def split_leaves(
    rows: Any, tree: Any, fit: Any, n_nodes: int, features: Any, price: float, bounds: Any,
    depths: Any, sample: int, draw: float, gains: Any, histogram: Any, vectors: Any, scratch: Any,
) -> int:  # fmt: skip
    """Split the best leaf, again and again, while that gains more than `price` and there is room.

    The tree's arrays have room beyond its `n_nodes`, and the new count is returned. `depths` holds
    how many more levels each node may have below it. `bounds` is (ridge, lowest value, highest).
    A target of one column is fitted by least squares, and one of several classes by entropy.
    """
    columns = rows[1]
    child, feature, goes_right, _ = tree
    leaves, order, spans = fit[2], fit[3], fit[4]
    judged_nodes = 0
    while n_nodes + 2 <= len(child):
        for node in range(judged_nodes, n_nodes):
            own = order[spans[node, 0] : spans[node, 1]]
            gains[node] = 0.0
            if child[node] == 0 and depths[node] > 0 and len(own) > 1:
                judged = own[sample_start(len(own), sample, draw) :][:sample]
                task = rows, tree, fit, node, features, judged, histogram, scratch[1]
                if fit[0].shape[1] == 1:
                    _propose_split(task, bounds)
                    column = columns[feature[node]]
                    gains[node] = _gain_of_split(column, goes_right[node], fit, own, bounds)
                else:
                    propose_by_entropy(task, vectors)
                    column = columns[feature[node]]
                    gains[node] = entropy_gain(column, goes_right[node], fit, own, vectors)
        judged_nodes, best = n_nodes, 0
        for node in range(n_nodes):
            best = node if gains[node] > gains[best] else best
        if gains[best] <= price:
            break
        own = order[spans[best, 0] : spans[best, 1]]
        n_left = partition_rows(columns[feature[best]], goes_right[best], own, scratch[0])
        for p in range(len(own)):
            leaves[own[p]] = n_nodes + (p >= n_left)
        divide_span(spans, best, n_nodes, n_left)
        child[best], gains[best] = n_nodes, 0.0
        depths[n_nodes] = depths[n_nodes + 1] = depths[best] - 1
        n_nodes += 2
    return n_nodes


@inner
def _merit(total: float, weight: float, ridge: float, low: float, high: float) -> float:
    """Return how much a leaf's best value, within its bounds, lowers the loss against zero."""
    value = min(max(total / (weight + ridge), low), high)
    return value * (total + total - value * (weight + ridge))


@inner
def _scan(sums: Any, missing: int, ranks: Any, bounds: Any) -> tuple[float, int, int]:
    """Return the best prefix's merit, its last index, and 1 if missing values go with it."""
    ridge, low, high = bounds
    # The totals come from these very bins. Any others would differ by their rounding, and that
    # difference over a weight of nothing would make an empty side look best.
    all_sum = all_weight = 0.0
    for b in range(missing + 1):
        all_sum += sums[b, 0]
        all_weight += sums[b, 1]
    best, cut, missing_left = -np.inf, 0, 0
    for with_missing in range(1 + (sums[missing, 1] > 0)):
        total, left = sums[missing, 0] * with_missing + 0.0, sums[missing, 1] * with_missing + 0.0
        for index in range(missing):
            b = ranks[index]
            if sums[b, 1] > 0:
                total += sums[b, 0]
                left += sums[b, 1]
                merit = _merit(total, left, ridge, low, high)
                merit += _merit(all_sum - total, max(all_weight - left, 0.0), ridge, low, high)
                if merit > best:
                    best, cut, missing_left = merit, index, with_missing
    return best, cut, missing_left


@inner
def _propose_split(task: Any, bounds: Any) -> None:
    """Store in a leaf's `feature` and `goes_right` the best split of the sample `judged`."""
    rows, tree, fit, node, features, judged, histogram, ranks = task
    bins, _, n_bins, is_categorical = rows
    target, weight = fit[0], fit[1]
    clear_histogram(histogram, features, n_bins)
    for p in range(len(judged)):
        i = judged[p]
        w = weight[i]
        weighted = target[i, 0] * w
        for j in range(len(features)):
            b = bins[i, features[j]]
            histogram[j, b, 0] += weighted
            histogram[j, b, 1] += w

    best, chosen, cut, missing_left = -np.inf, 0, 0, 0
    for j in range(len(features)):
        f = features[j]
        order_bins(histogram[j], 0, n_bins[f], is_categorical[f], bounds[0], ranks)
        merit, index, with_missing = _scan(histogram[j], n_bins[f], ranks, bounds)
        if merit > best:
            best, chosen, cut, missing_left = merit, j, index, with_missing
    f = tree[1][node] = features[chosen]
    order_bins(histogram[chosen], 0, n_bins[f], is_categorical[f], bounds[0], ranks)
    for index in range(n_bins[f]):
        tree[2][node, ranks[index]] = index > cut
    tree[2][node, n_bins[f]] = 1 - missing_left


@inner
def _gain_of_split(column: Any, goes_right: Any, fit: Any, own: Any, bounds: Any) -> float:
    """Return how much a split lowers the loss on all of a leaf's rows."""
    target, weight = fit[0], fit[1]
    ridge, low, high = bounds
    total = all_weight = right = right_weight = 0.0
    for p in range(len(own)):
        i = own[p]
        w, side = weight[i], np.float32(goes_right[column[i]])
        total += w * target[i, 0]
        all_weight += w
        right += side * w * target[i, 0]
        right_weight += side * w
    if right_weight == 0 or right_weight == all_weight:
        return 0.0
    gain = _merit(total - right, all_weight - right_weight, ridge, low, high)
    gain += _merit(right, right_weight, ridge, low, high)
    return gain - _merit(total, all_weight, ridge, low, high)
