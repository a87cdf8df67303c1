"""The compiled loops over a tree's rows. Each writes into arrays that its caller made.

These loops, and those of `move_kernel` and `grow_kernel`, take the following three tuples.

`rows` is (bins, columns, n_bins, is_categorical). `bins` is the (rows, features) matrix of bin
numbers, and `columns` is its transpose. Feature f has the bins 0 to n_bins[f] - 1, and a missing
value has the bin n_bins[f].

`tree` is (child, feature, goes_right, value). `child` is the first of a node's two children, or 0
at a leaf. goes_right[node, bin] is 0 or 1, which serves thresholds and category sets alike.

`fit` is (target, weight, leaves, order, spans). The tree should come close to the (rows, outputs)
`target` by weighted least squares or, with several outputs, as `mixture` explains. `leaves` holds
each row's leaf. The rows of a node are order[start:stop], where (start, stop) is its `spans` entry.

Indices are unsigned, which spares a test for negative ones at every step.
"""

from typing import Any

import numpy as np

from ensviz._utils.compiled import inner, kernel

SEARCH_NAME = "the budget search"
_index = np.uint64


@inner
def sample_start(n_rows: int, size: int, draw: float) -> int:
    """Return where a run of `size` rows starts. Rows are shuffled, so it is a fair sample."""
    return int(draw * max(n_rows - size, 0))


@inner
def partition_rows(column: Any, goes_right: Any, rows: Any, scratch: Any) -> Any:
    """Put the rows that go left first, each side in its old order, and count them."""
    n_left = n_right = _index(0)
    for p in range(len(rows)):
        i = rows[p]
        side = _index(goes_right[column[i]])
        rows[n_left] = scratch[n_right] = i
        n_left += _index(1) - side
        n_right += side
    for p in range(n_right):
        rows[n_left + p] = scratch[p]
    return np.int64(n_left)


@inner
def divide_span(spans: Any, node: Any, first: Any, n_left: int) -> None:
    """Share a node's rows between its children, of which the left gets the first `n_left`."""
    spans[first, 0], spans[first, 1] = spans[node, 0], spans[node, 0] + n_left
    spans[first + 1, 0], spans[first + 1, 1] = spans[node, 0] + n_left, spans[node, 1]


@inner
def clear_histogram(histogram: Any, features: Any, n_bins: Any) -> None:
    """Zero the bins that these features use."""
    for j in range(len(features)):
        for b in range(n_bins[features[j]] + 1):
            histogram[j, b, 0] = histogram[j, b, 1] = 0


@inner
def order_bins(
    sums: Any, column: int, count: int, is_categorical: bool, ridge: float, ranks: Any
) -> None:
    """List the bins so that a split is a prefix. The last column of `sums` holds their weights.

    Categories go by their mean in `column`.
    """
    last = sums.shape[1] - 1
    for b in range(count):
        at = b
        if is_categorical:
            mean = sums[b, column] / (sums[b, last] + ridge)
            while at and sums[ranks[at - 1], column] / (sums[ranks[at - 1], last] + ridge) > mean:
                ranks[at] = ranks[at - 1]
                at -= 1
        ranks[at] = b


@kernel(SEARCH_NAME, allocates=False)
def add_values(into: Any, value: Any, leaves: Any) -> None:
    """Add each row's leaf value to its row of `into`."""
    if into.shape[1] == 1:  # an inner loop of one step would be slow
        for i in range(len(leaves)):
            into[i, 0] += value[leaves[i], 0]
        return
    for i in range(len(leaves)):
        for c in range(into.shape[1]):
            into[i, c] += value[leaves[i], c]


@kernel(SEARCH_NAME, allocates=False)
def sum_leaves(target: Any, weight: Any, leaves: Any, sums: Any) -> None:
    """Add up each leaf's weighted targets in `sums`, and its weights in the last column."""
    last = target.shape[1]
    for i in range(len(leaves)):
        leaf, w = leaves[i], weight[i]
        sums[leaf, last] += w
        for c in range(last):
            sums[leaf, c] += w * target[i, c]


@kernel(SEARCH_NAME, allocates=False)
def sum_pairs(first: Any, second: Any, weight: Any, sums: Any) -> None:
    """Add up the weight of the rows that reach each pair of leaves of two trees."""
    for i in range(len(weight)):
        sums[i & 1, first[i], second[i]] += weight[i]  # two tables, so that adds overlap in time
