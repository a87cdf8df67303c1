"""The compiled loops over rows. Each writes into arrays that its caller made.

A tree is four (nodes,) arrays. `child` is the first of a node's two children, or 0 at a leaf.
Indices are unsigned, which spares a test for negative ones at every step. `candidates` are
(bins, edges, features): `edges` holds each feature's thresholds to try, `bins` is X with each value
replaced by the number of edges below it (a missing one by the last bin), and `features` are tried.
"""

from typing import Any

import numpy as np

from ensviz._utils.compiled import inner, kernel
from ensviz.compression.descent import descent_by

_WHAT = "the refit"
_index = np.uint64


@inner
def _side(x: float, threshold: float, missing_right: bool) -> Any:
    """Return 0 for left and 1 for right, with no branch."""
    return _index((x > threshold) | ((x != x) & missing_right))


@inner
def _side_of_value(tree: Any, node: Any, x: float) -> Any:
    return _side(x, tree[2][node], tree[3][node])


_descend = descent_by(_side_of_value)


@kernel(_WHAT, allocates=False)
def descend(X: Any, tree: Any, rows: Any, nodes: Any, walking: Any) -> None:
    """Move each of `nodes` down to the leaf that its row reaches from there."""
    _descend(X, tree, rows, nodes, walking)


@kernel(_WHAT, allocates=False)
def breadth_first(child: Any, stand_in: Any, nodes: Any, depths: Any) -> int:
    """List the nodes under the root, each replaced by its stand-in, and count them."""
    nodes[0], depths[0] = stand_in[0], 0
    index, count = 0, 1
    while index < count:
        first = np.int64(child[nodes[index]])
        if first:
            nodes[count], nodes[count + 1] = stand_in[first], stand_in[first + 1]
            depths[count] = depths[count + 1] = depths[index] + 1
            count += 2
        index += 1
    return count


@kernel(_WHAT, allocates=False)
def add_rows(into: Any, indices: Any, source: Any, picks: Any) -> None:
    """Do `into[indices] += source[picks]` in order, where an index may come many times."""
    for i in range(len(indices)):
        index, pick = indices[i], picks[i]
        for c in range(into.shape[1]):
            into[index, c] += source[pick, c]


@kernel(_WHAT, allocates=False)
def project(target: Any, leaves: Any, mean: Any, axis: Any, scores: Any, better: Any) -> None:
    """Score each row along its leaf's axis, and take a step of power iteration into `better`."""
    for i in range(len(leaves)):
        leaf, score = leaves[i], np.float32(0)
        for c in range(target.shape[1]):
            score += (target[i, c] - mean[leaf, c]) * axis[leaf, c]
        for c in range(target.shape[1]):
            better[leaf, c] += (target[i, c] - mean[leaf, c]) * score
        scores[i] = score


@kernel(_WHAT, allocates=False)
def fill_bins(X: Any, edges: Any, bins: Any) -> None:
    """Bin X. `edges` is (features, a power of two), sorted, and ends in infinity."""
    width = _index(edges.shape[1])
    for i in range(len(X)):
        for f in range(X.shape[1]):
            x, below, step = X[i, f], _index(0), width >> _index(1)
            while step:
                below += step * _index(x > edges[f, below + step - _index(1)])
                step >>= _index(1)
            bins[i, f] = below if x == x else width


@kernel(_WHAT, allocates=False)
def move_splits(
    X: Any,
    candidates: Any,
    target: Any,
    tree: Any,
    value: Any,
    leaves: Any,
    order: Any,
    spans: Any,
    sample: int,
    margin: float,
    worth: Any,
    scratch: Any,
    histogram: Any,
) -> None:
    """From the root down, give each node the split that suits its two subtrees best.

    With the subtrees fixed, a row gains some amount by going left and not right, and the best split
    sends the greatest total to the left. It is judged on a node's first `sample` rows, and must win
    by `margin` times a typical row's gain. Leaving a child with no rows earns its `worth`, since
    its nodes can then be spent elsewhere. `leaves` is kept up to date, and a node's rows end up as
    order[start:stop], where `spans` holds (start, stop).
    """
    child, feature, threshold, missing_right = tree
    bins, _, features = candidates
    others, walking = scratch[0], scratch[1]
    # Depth first, so that a subtree's rows stay in the processor's cache.
    waiting, n_waiting = scratch[3], 1
    waiting[0] = 0
    while n_waiting:
        n_waiting -= 1
        node = np.int64(waiting[n_waiting])
        first, second = child[node], child[node] + _index(1)
        if first == 0:
            continue
        waiting[n_waiting], waiting[n_waiting + 1] = second, first
        n_waiting += 2
        rows = order[spans[node, 0] : spans[node, 1]]
        judged = rows[:sample]
        f, t, m = old = feature[node], threshold[node], missing_right[node]
        for p in range(len(judged)):
            others[p] = second - _side(X[judged[p], f], t, m)
        _descend(X, tree, judged, others, walking)

        _clear(histogram)
        as_it_is = all_left = squares = np.float64(0)
        for p in range(len(judged)):
            i, other = judged[p], others[p]
            leaf, gain = leaves[i], np.float32(0)
            for c in range(target.shape[1]):
                here, there = value[leaf, c], value[other, c]
                gain += (here - there) * (target[i, c] - here + target[i, c] - there)
            is_right = np.float32(_side(X[i, f], t, m))
            gain -= (is_right + is_right) * gain
            as_it_is += gain - is_right * gain
            all_left += gain
            squares += gain * gain
            for j in range(len(features)):
                histogram[j, bins[i, features[j]]] += gain

        to_beat = as_it_is + margin * np.sqrt(squares / (len(judged) + 1)) + 1e-4
        best = _take_best(histogram, candidates, to_beat, tree, node)
        share = len(judged) / (len(rows) + 1)
        if all_left + worth[second] * share > best:
            best = all_left + worth[second] * share
            threshold[node], missing_right[node] = np.inf, False
        if worth[first] * share > best:
            threshold[node], missing_right[node] = -np.inf, True

        middle = spans[node, 0] + _partition(X, tree, node, old, rows, leaves, scratch)
        spans[first, 0], spans[first, 1] = spans[node, 0], middle
        spans[second, 0], spans[second, 1] = middle, spans[node, 1]


@inner
def _clear(histogram: Any) -> None:
    for j in range(histogram.shape[0]):
        for b in range(histogram.shape[1]):
            histogram[j, b] = 0


@inner
def _take_best(histogram: Any, candidates: Any, best: Any, tree: Any, node: Any) -> Any:
    """Give the node the split whose left bins have the greatest total, if that beats `best`."""
    _, edges, features = candidates
    _, feature, threshold, missing_right = tree
    missing = edges.shape[1]
    for j in range(len(features)):
        missing_gain = histogram[j, missing]
        total = missing_gain if missing_gain > 0 else np.float32(0)
        for b in range(missing):
            total += histogram[j, b]
            if total > best:
                best = total
                feature[node], threshold[node] = features[j], edges[features[j], b]
                missing_right[node] = missing_gain <= 0
    return best


@inner
def _partition(X: Any, tree: Any, node: Any, old: Any, rows: Any, leaves: Any, scratch: Any) -> Any:
    """Put the rows that go left first, and count them. Any that changed sides get a new leaf.

    Each side keeps its order, so that its first rows are still a fair sample.
    """
    child, feature, threshold, missing_right = tree
    nodes, right, moved = scratch[0], scratch[1], scratch[2]
    f, t, m = feature[node], threshold[node], missing_right[node]
    n_left = n_right = n_moved = _index(0)
    for p in range(len(rows)):
        i = rows[p]
        side = _side(X[i, f], t, m)
        rows[n_left] = right[n_right] = moved[n_moved] = i
        nodes[n_moved] = child[node] + side
        n_left += _index(1) - side
        n_right += side
        n_moved += side ^ _side(X[i, old[0]], old[1], old[2])
    for p in range(n_right):
        rows[n_left + p] = right[p]
    _descend(X, tree, moved[:n_moved], nodes, right)
    for p in range(n_moved):
        leaves[moved[p]] = nodes[p]
    return np.int64(n_left)


@kernel(_WHAT, allocates=False)
def split_leaves(
    candidates: Any,
    scores: Any,
    order: Any,
    spans: Any,
    least: int,
    splits: Any,
    sums: Any,
    counts: Any,
) -> None:
    """Find, for each span of rows, the split that best explains `scores`, whose mean there is 0.

    Each side must have `least` rows. Where no split will do, `splits` is left as it was.
    """
    bins, edges, features = candidates
    feature, threshold, missing_right = splits
    missing = edges.shape[1]
    for leaf in range(len(spans)):
        rows = order[spans[leaf, 0] : spans[leaf, 1]]
        if len(rows) < 2 * least:
            continue
        _clear(sums)
        _clear(counts)
        for p in range(len(rows)):
            i = rows[p]
            score = scores[i]
            for j in range(len(features)):
                b = bins[i, features[j]]
                sums[j, b] += score
                counts[j, b] += np.float32(1)
        best = 0.0
        for j in range(len(features)):
            for missing_left in range(1 + (counts[j, missing] > 0)):
                total, left = sums[j, missing] * missing_left, counts[j, missing] * missing_left
                for b in range(missing):
                    total += sums[j, b]
                    left += counts[j, b]
                    right = len(rows) - left
                    if total * total > best * left * right and left >= least and right >= least:
                        best = total * total / (left * right)
                        feature[leaf], threshold[leaf] = features[j], edges[features[j], b]
                        missing_right[leaf] = missing_left == 0
