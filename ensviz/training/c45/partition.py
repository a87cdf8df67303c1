"""Partition a node's rows among its children, for both growing and pruning."""

import numpy as np

from ensviz._utils.compiled import inner
from ensviz.training.c45.workspace import ROWS_FULL, TOLERANCE, Array, Table, Work


@inner
def weight_and_errors(counts: Array, node: int) -> tuple[float, float]:
    """Return a node's total weight, and the part of it that is not of the majority class."""
    weight = majority = 0.0
    for label in range(counts.shape[1]):
        weight += counts[node, label]
        majority = max(majority, counts[node, label])
    return weight, weight - majority


@inner
def start_at_root(table: Table, weights: Array, work: Work) -> None:
    """Assign every row of positive weight to the root, and count its classes."""
    rows, counts = work.rows, work.counts
    for label in range(table.n_classes):
        counts[0, label] = 0
    end = 0
    for row in range(len(weights)):
        rows[end].row, rows[end].label, rows[end].weight = row, table.labels[row], weights[row]
        counts[0, table.labels[row]] += weights[row]
        end += weights[row] > 0
    root = work.nodes[0]
    root.start, root.end, root.free = 0, end, end


@inner
def send_down(
    values: Array, nodes: Array, rows: Array, branch: Array, counts: Array, node_id: int, keep: bool
) -> int:
    """Assign a node's rows and class `counts` to its children.

    Return the index at which the children's rows end, or ROWS_FULL. Their rows overwrite the
    node's, unless `keep` is set and a missing value sent some row to several children.
    """
    node = nodes[node_id]
    first, last = node.first_child, node.first_child + node.n_children
    own, children, below = rows[node.start : node.end], nodes[first:last], counts[first:last]
    n_missing = _count_known(values[node.feature], node.threshold, own, children, below, branch)
    end = _allocate(children, n_missing, node.free)
    if end > len(rows):
        return ROWS_FULL
    _copy_to_children(own, rows, children, below, branch)

    node.shared = n_missing > 0
    shift = 0 if keep and node.shared else node.free - node.start
    for i in range(node.free, end if shift else 0):
        rows[np.uint64(i - shift)] = rows[np.uint64(i)]
    for child in range(len(children)):
        children[child].start -= shift
        children[child].end -= shift
        children[child].free = max(node.free, end - shift)
    return int(end - shift)


@inner
def _count_known(
    values: Array, threshold: float, own: Array, children: Array, counts: Array, branch: Array
) -> int:
    """Set each row's `branch`, count the known rows by child, and return the number missing.

    The branch of a row with a missing value is one past the last child.
    """
    for child in range(len(children)):
        children[child].end = children[child].share = 0  # for now, its rows and their weight
        for label in range(counts.shape[1]):
            counts[child, label] = 0
    n_missing = 0
    for i in range(len(own)):
        each = own[i]
        value = values[each.row]
        if value != value:
            branch[each.row] = len(children)
            n_missing += 1
        else:
            taken = np.uint32(value) if threshold != threshold else np.uint32(value > threshold)
            branch[each.row] = taken
            children[taken].end += 1
            children[taken].share += each.weight
            counts[taken, each.label] += each.weight
    return n_missing


@inner
def _allocate(children: Array, n_missing: int, free: int) -> int:
    """Set each child's share of the known weight, and reserve its rows from index `free` on."""
    known = 0.0
    for i in range(len(children)):
        known += children[i].share
    for i in range(len(children)):
        child = children[i]
        if known <= TOLERANCE:
            child.share = 1 / len(children)
        else:
            child.share = child.share / known if child.share > TOLERANCE else 0.0
        size = child.end + n_missing * (child.share > 0)
        child.start = child.end = free
        free += size
    return free


@inner
def _copy_to_children(
    own: Array, rows: Array, children: Array, counts: Array, branch: Array
) -> None:
    """Copy the rows to the children. A missing value goes to every non-empty one, by share."""
    for i in range(len(own)):
        each = own[i]
        if branch[each.row] < len(children):
            child = children[branch[each.row]]
            rows[np.uint64(child.end)] = each
            child.end += 1
            continue
        for taken in range(len(children)):
            child = children[taken]
            if child.share > 0:
                rows[child.end] = each
                rows[child.end].weight *= child.share
                counts[taken, each.label] += each.weight * child.share
                child.end += 1
