"""The compiled loop that moves a tree's splits, as in tree alternating optimisation.

`kernels` explains the tuples `rows`, `tree` and `fit`.
"""

from typing import Any

import numpy as np

from ensviz._utils.compiled import inner, kernel
from ensviz.compression.budget.entropy_kernel import log_gain
from ensviz.compression.budget.kernels import (
    SEARCH_NAME,
    clear_histogram,
    divide_span,
    partition_rows,
    sample_start,
)
from ensviz.compression.descent import descent_by

_index = np.uint64


@kernel(SEARCH_NAME, allocates=False)
def move_splits(
    rows: Any, tree: Any, fit: Any, features: Any, worth: Any, sample: int, draw: float,
    histogram: Any, proposal: Any, scratch: Any,
) -> None:  # fmt: skip
    """From the root down, give each node the split that suits its two fixed subtrees best.

    A split is proposed from a sample of the node's rows, and kept only if it is better on all of
    them. Leaving a child with no rows earns its `worth`, since its leaves are then freed. This
    also fills `order` and `spans`. `fit` ends with one more item, the objective's `probabilities`.
    """
    child, feature, goes_right, _ = tree
    order, spans = fit[3], fit[4]
    for node in range(len(child)):
        first = np.int64(child[node])
        if first == 0:
            continue
        own = order[spans[node, 0] : spans[node, 1]]
        judged = own[sample_start(len(own), sample, draw) :][:sample]
        as_it_is, all_left = _sum_gains(rows, tree, fit, node, features, judged, histogram, scratch)
        best, chosen, cut = _best_cut(rows, features, histogram, as_it_is + 1e-5 * abs(as_it_is))
        new, bonus = np.int64(feature[node] if chosen < 0 else features[chosen]), 0.0
        if chosen >= 0:
            _fill_proposal(rows, tree, node, new, histogram[chosen], cut, proposal)
        for side in range(2):
            freed = worth[first + 1 - side]
            total = all_left * (1 - side) + freed * len(judged) / (len(own) + 1)
            if total > best:
                best, chosen, bonus = total, 0, freed
                for b in range(len(proposal)):
                    proposal[b] = side
        if chosen >= 0:
            _try_proposal(rows, tree, fit, node, new, proposal, own, bonus, scratch)
        n_left = partition_rows(rows[1][feature[node]], goes_right[node], own, scratch[0])
        divide_span(spans, node, first, n_left)


@inner
def _side_of_bin(tree: Any, node: Any, number: Any) -> Any:
    return tree[2][node, number]


_descend = descent_by(_side_of_bin)


@inner
def _gain(fit: Any, value: Any, i: Any, leaf: Any, other: Any) -> Any:
    """Return how much less the loss of row i is at `leaf` than at `other`."""
    target, weight = fit[0], fit[1]
    if target.shape[1] > 1:
        return log_gain(fit[5], target, value, i, leaf, other) * weight[i]
    here, there = value[leaf, 0], value[other, 0]
    return (here - there) * (target[i, 0] - here + target[i, 0] - there) * weight[i]


@inner
def _sum_gains(
    rows: Any, tree: Any, fit: Any, node: Any, features: Any, judged: Any, histogram: Any,
    scratch: Any,
) -> tuple[float, float]:  # fmt: skip
    """Sum each row's gain from going left and not right, in each bin of each feature.

    Return the total of the rows that now go left, and the total of all.
    """
    bins, columns, n_bins, _ = rows
    child, feature, goes_right, value = tree
    leaves = fit[2]
    old, column, others = goes_right[node], columns[feature[node]], scratch[0]
    for p in range(len(judged)):
        others[p] = child[node] + 1 - old[column[judged[p]]]
    _descend(bins, tree, judged, others, scratch[1])
    clear_histogram(histogram, features, n_bins)
    as_it_is = all_left = 0.0
    for p in range(len(judged)):
        i = judged[p]
        is_right = np.float32(old[column[i]])
        gain = _gain(fit, value, i, leaves[i], others[p])
        gain -= (is_right + is_right) * gain
        as_it_is += gain - is_right * gain
        all_left += gain
        for j in range(len(features)):
            histogram[j, bins[i, features[j]], 0] += gain
    return as_it_is, all_left


@inner
def _best_cut(rows: Any, features: Any, histogram: Any, best: float) -> tuple[float, int, int]:
    """Return the greatest total that a split sends left, its feature's index, and its last bin.

    The index is -1 if no split beats `best`.
    """
    n_bins, is_categorical, chosen, cut = rows[2], rows[3], -1, 0
    for j in range(len(features)):
        f = features[j]
        total, least = max(histogram[j, n_bins[f], 0], 0.0), 0.0 if is_categorical[f] else -np.inf
        for b in range(n_bins[f]):
            total += max(histogram[j, b, 0], least)
            if total > best:
                best, chosen, cut = total, j, b
    return best, chosen, cut


@inner
def _fill_proposal(
    rows: Any, tree: Any, node: Any, new: Any, gains: Any, cut: int, proposal: Any
) -> None:
    """Send each bin of the feature `new` its way. One that the sample lacks stays as it was."""
    missing, is_categorical, is_same = rows[2][new], rows[3][new], new == tree[1][node]
    for b in range(missing + 1):
        by_gain = tree[2][node, b] != 0 if gains[b, 0] == 0 and is_same else gains[b, 0] < 0
        proposal[b] = by_gain if is_categorical or b == missing else b > cut


@inner
def _try_proposal(
    rows: Any, tree: Any, fit: Any, node: Any, new: Any, proposal: Any, own: Any, bonus: float,
    scratch: Any,
) -> None:  # fmt: skip
    """Give the node the proposed split if, with `bonus`, the rows that change sides gain by it."""
    child, feature, goes_right, value = tree
    leaves = fit[2]
    old, old_column, new_column = goes_right[node], rows[1][feature[node]], rows[1][new]
    others, moved, n_moved = scratch[0], scratch[2], _index(0)
    for p in range(len(own)):
        i = own[p]
        side = proposal[new_column[i]]
        moved[n_moved], others[n_moved] = i, child[node] + side
        n_moved += _index(side != old[old_column[i]])
    _descend(rows[0], tree, moved[:n_moved], others, scratch[1])
    for p in range(n_moved):
        bonus += _gain(fit, value, moved[p], others[p], leaves[moved[p]])
    if bonus > 0:
        feature[node] = new
        for b in range(len(proposal)):
            old[b] = proposal[b]
        for p in range(n_moved):
            leaves[moved[p]] = others[p]
