"""Prune a C4.5 tree: collapse useless subtrees, then prune by estimated error from the leaves."""

from math import sqrt

import numpy as np

from ensviz._utils.compiled import inner, kernel
from ensviz.training.c45.partition import send_down, start_at_root, weight_and_errors
from ensviz.training.c45.workspace import ROWS_FULL, TOLERANCE, Array, Table, Work

# A simpler tree is preferred unless it is estimated to make this many more errors.
_SLACK = 0.1 + TOLERANCE
_UNKNOWN = -2.0


@kernel("C4.5", allocates=False)
def prune(
    table: Table, weights: Array, work: Work, n_nodes: int, confidence: float, z: float
) -> int:
    """Prune the grown tree, and return the number of nodes left or ROWS_FULL.

    The remaining nodes are listed breadth first in `work.stack`. `z` is the normal quantile of 1 -
    `confidence`.
    """
    nodes, counts, stack = work.nodes, work.counts, work.stack
    _collapse(nodes, counts, n_nodes)
    start_at_root(table, weights, work)
    stack[0], depth = 0, 1
    while depth:
        node_id = stack[depth - 1]
        node = nodes[node_id]
        if node.n_children and not node.mark:  # on the way down: its children come first
            node.mark = True
            if (
                send_down(table.values, nodes, work.rows, work.branch, counts, node_id, True)
                == ROWS_FULL
            ):
                return ROWS_FULL
            depth = _push_children(nodes, node_id, stack, depth)
            continue

        node.mark = False
        leaf = _estimated_errors(counts, node_id, confidence, z)
        if node.n_children == 0:
            node.errors, node.shared = leaf, False
            depth -= 1
            continue
        subtree, heaviest = _sum_children(nodes, counts, node_id)
        raised = leaf
        if nodes[heaviest].n_children:
            raised = _raise_by_adding(table.values, work, node_id, heaviest, depth, confidence, z)
        if raised == _UNKNOWN:
            raised = _raise_by_recounting(
                table.values, work, node_id, heaviest, depth, confidence, z
            )
        if raised == ROWS_FULL:
            return ROWS_FULL

        if leaf <= min(subtree, raised) + _SLACK:
            node.n_children, node.errors, node.shared = 0, leaf, False
        elif raised <= subtree + _SLACK:
            child = nodes[heaviest]
            node.first_child, node.n_children = child.first_child, child.n_children
            node.feature, node.threshold = child.feature, child.threshold
            continue  # to be recounted and pruned again
        else:
            node.errors = subtree
        depth -= 1
    return _list_nodes(nodes, stack)


@inner
def _collapse(nodes: Array, counts: Array, n_nodes: int) -> None:
    """Turn each subtree into a leaf if that does not raise its training error."""
    for node_id in range(n_nodes - 1, -1, -1):
        node, alone = nodes[node_id], weight_and_errors(counts, node_id)[1]
        node.errors, node.mark = 0.0 if node.n_children else alone, False
        for child in range(node.first_child, node.first_child + node.n_children):
            node.errors += nodes[child].errors  # as grown, so this order gives the same tree
        if node.errors >= alone - 0.001:
            node.n_children = 0


@inner
def _estimated_errors(counts: Array, node_id: int, confidence: float, z: float) -> float:
    """Return the pessimistic errors E + U(N, E) of a leaf of weight N with E misclassified."""
    N, E = weight_and_errors(counts, node_id)
    if N <= TOLERANCE:
        return 0.0
    if E >= 1:
        return E + _added_errors(N, E, z)
    if_none = N * (1 - confidence ** (1 / N))
    return float(E + if_none + E * (_added_errors(N, 1.0, z) - if_none))


@inner
def _added_errors(N: float, E: float, z: float) -> float:
    """Return U(N, E) for E of at least 1, by the normal approximation."""
    if E + 0.5 >= N:
        return max(N - E, 0.0)
    p, z2 = (E + 0.5) / N, z * z
    spread = sqrt(p / N - p * p / N + z2 / (4 * N * N))
    return N * (p + z2 / (2 * N) + z * spread) / (1 + z2 / N) - E


@inner
def _sum_children(nodes: Array, counts: Array, node_id: int) -> tuple[float, int]:
    """Return a subtree's estimated errors, and its heaviest child (the last, on a tie)."""
    node, errors, heaviest, most = nodes[node_id], 0.0, 0, 0.0
    total = weight_and_errors(counts, node_id)[0]
    for child in range(node.first_child, node.first_child + node.n_children):
        errors += nodes[child].errors
        node.shared |= nodes[child].shared
        weight = nodes[child].share * total
        if weight >= most - TOLERANCE:
            heaviest, most = child, weight
    return errors, heaviest


@inner
def _raise_by_recounting(
    values: Array, work: Work, node_id: int, child: int, base: int, confidence: float, z: float
) -> float:
    """Return the estimated errors if `child`'s subtree is raised to take its parent's rows."""
    nodes, counts, stack = work.nodes, work.trial_counts, work.stack
    node, top = nodes[node_id], nodes[child]
    top.start, top.end, top.free = node.start, node.end, node.free
    stack[base], depth, errors = child, base + 1, 0.0
    while depth > base:
        depth -= 1
        below = stack[depth]
        if nodes[below].n_children == 0:
            errors += _estimated_errors(counts, below, confidence, z)
            continue
        if send_down(values, nodes, work.rows, work.branch, counts, below, True) < 0:
            return ROWS_FULL
        depth = _push_children(nodes, below, stack, depth)
    return errors


@inner
def _raise_by_adding(
    values: Array, work: Work, node_id: int, child: int, base: int, confidence: float, z: float
) -> float:
    """Return the same estimate faster, by adding only the other branches' rows to the leaves.

    A missing value would change the weights of the rows already there, so return _UNKNOWN then.
    """
    nodes, counts, reached, n_reached = work.nodes, work.trial_counts, work.stack[base:], 0
    node, own = nodes[node_id], nodes[child]
    i, known = node.start, not node.shared
    while known:
        i = own.end if i == own.start else i
        if i == node.end:
            break
        each, leaf = work.rows[i], np.uint64(child)
        i += 1
        while known and nodes[leaf].n_children:
            test = nodes[leaf]
            value = values[np.uint64(test.feature), each.row]
            known = value == value
            if known:
                nominal = test.threshold != test.threshold
                taken = np.int64(value) if nominal else np.int64(value > test.threshold)
                leaf = np.uint64(test.first_child + taken)
        if not nodes[leaf].mark:
            nodes[leaf].mark, reached[n_reached] = True, leaf
            n_reached += 1
            for label in range(counts.shape[1]):
                counts[leaf, label] = work.counts[leaf, label]
        counts[leaf, each.label] += each.weight
    errors = own.errors
    for each_leaf in reached[:n_reached]:
        nodes[each_leaf].mark = False
        errors += _estimated_errors(counts, each_leaf, confidence, z) - nodes[each_leaf].errors
    return float(errors) if known else _UNKNOWN


@inner
def _list_nodes(nodes: Array, listed: Array) -> int:
    """List the tree's nodes level by level, so that siblings stay together."""
    listed[0], n_listed, i = 0, 1, 0
    while i < n_listed:
        n_listed = _push_children(nodes, listed[i], listed, n_listed)
        i += 1
    return n_listed


@inner
def _push_children(nodes: Array, node_id: int, stack: Array, depth: int) -> int:
    for step in range(nodes[node_id].n_children):
        stack[depth + step] = nodes[node_id].first_child + step
    return depth + int(nodes[node_id].n_children)
