"""Grow a C4.5 tree, splitting each node on its best column until no split gains enough."""

import numpy as np

from ensviz._utils.compiled import inner, kernel
from ensviz.training.c45.partition import send_down, start_at_root, weight_and_errors
from ensviz.training.c45.split_candidates import score_splits
from ensviz.training.c45.workspace import (
    MAX_COUNTED_VALUES,
    NODES_FULL,
    ROWS_FULL,
    TOLERANCE,
    TOO_SLOW,
    Array,
    Table,
    Tally,
    Work,
)

_FLOAT32_STEP = 2.0**-23


@kernel("C4.5", allocates=False)
def grow(
    table: Table, weights: Array, features: Array, min_leaf: float, work: Work, entries: Array,
    whole: Tally, fractional: Tally, candidates: Array, spare_steps: int,
) -> int:  # fmt: skip
    """Grow a tree in `work` on `features`, and return its number of nodes.

    The result is NODES_FULL or ROWS_FULL if `work` is too small. It is TOO_SLOW if scoring takes
    `spare_steps` more steps than it could with at most MAX_COUNTED_VALUES categories a column.

    Growth is depth first. So the current node owns the last rows in use in `work.rows`, and its
    children may overwrite them.
    """
    nodes, counts, rows, stack = work.nodes, work.counts, work.rows, work.stack
    start_at_root(table, weights, work)
    n_sorted = _sort_root(table, weights, features, entries)
    repeats = _all_whole(rows[: nodes[0].end])  # a whole weight stands for that many rows
    many = _many_categories(
        table, features, weight_and_errors(counts, 0)[0] if repeats else nodes[0].end
    )
    nodes[0].n_children = stack[0] = 0
    n_nodes, n_waiting = 1, 1 if _may_split(counts, 0, min_leaf) else 0

    while n_waiting and spare_steps >= 0:
        n_waiting -= 1
        node_id = stack[n_waiting]
        node = nodes[node_id]
        own = rows[node.start : node.end]
        W = weight_and_errors(counts, node_id)[0]
        totals, start = counts[node_id], node.start
        spare_steps -= _extra_steps(totals, len(table.slot_values), len(own) * len(table.values))
        if len(table.f) > W and _all_whole(own):
            whole_W = np.int64(W)
            score_splits(
                table, features, min_leaf, own, totals, entries, start, whole_W, whole, candidates
            )
        else:
            score_splits(
                table, features, min_leaf, own, totals, entries, start, W, fractional, candidates
            )
        if not repeats:
            _reject_short_columns(table, features, own, candidates)
        column = _best_column(table.categories, features, many, candidates)
        if column < 0:
            continue

        node.feature, node.first_child, node.free = column, n_nodes, node.end
        if table.categories[column]:
            node.n_children, node.threshold = table.categories[column], np.nan
        else:
            low, high = candidates[column].low, candidates[column].high
            node.n_children = 2
            node.threshold = _threshold(table.entries[column], weights, low, high)
        n_nodes += node.n_children
        if n_nodes > len(nodes):
            return NODES_FULL
        end = send_down(table.values, nodes, rows, work.branch, counts, node_id, False)
        if end == ROWS_FULL or end >= entries.shape[1]:
            return ROWS_FULL
        before = n_waiting
        for child in range(node.first_child, n_nodes):
            nodes[child].n_children, stack[n_waiting] = 0, child
            n_waiting += _may_split(counts, child, min_leaf)
        if n_waiting > before:
            _partition_sorted(entries, n_sorted, work.branch, nodes, node_id)
    return TOO_SLOW if n_waiting else n_nodes


@inner
def _may_split(counts: Array, node_id: int, min_leaf: float) -> bool:
    """Return whether a node is impure, and heavy enough to fill two leaves."""
    weight, errors = weight_and_errors(counts, node_id)
    return weight >= 2 * min_leaf - TOLERANCE and errors > TOLERANCE


@inner
def _extra_steps(totals: Array, n_slots: int, n_cells: int) -> int:
    """Count a node's (class, slot) pairs beyond those that ordinary columns could give it."""
    extra = -(MAX_COUNTED_VALUES + 1) * n_cells
    for label in range(len(totals)):
        extra += n_slots * (totals[label] > 0)
    return extra if extra > 0 else 0


@inner
def _all_whole(rows: Array) -> bool:
    fractions = 0
    for i in range(len(rows)):
        fractions += rows[i].weight != np.floor(rows[i].weight)
    return fractions == 0


@inner
def _many_categories(table: Table, features: Array, n_rows: float) -> float:
    """Return the number of categories from which a column is left out of the average gain."""
    many = 0.3 * n_rows - TOLERANCE
    for column in features:
        if table.categories[column] == 0 or table.categories[column] < many:
            return many
    return np.inf  # every column is like that


@inner
def _reject_short_columns(table: Table, features: Array, rows: Array, candidates: Array) -> None:
    """Reject numeric splits with fewer known rows than twice a side's minimum weight."""
    for column in features:
        split = candidates[column]
        if split.is_valid and table.categories[column] == 0:
            wanted, i = 2 * split.min_side - TOLERANCE, 0
            while wanted > 0 and i < len(rows):
                value = table.values[column, rows[i].row]
                wanted -= value == value
                i += 1
            split.is_valid = wanted <= 0


@inner
def _best_column(categories: Array, features: Array, many: float, candidates: Array) -> int:
    """Return the column with the best gain ratio among those of at least average gain, or -1."""
    total, n_averaged = 0.0, 0
    for column in features:
        if candidates[column].is_valid and (categories[column] == 0 or categories[column] < many):
            total += candidates[column].gain
            n_averaged += 1
    chosen, best = -1, 0.0
    for column in features:
        split = candidates[column]
        if n_averaged and split.is_valid and split.gain >= total / n_averaged - 0.001:  # noqa: SIM102
            if split.ratio > best + TOLERANCE:
                chosen, best = column, split.ratio
    return chosen


@inner
def _threshold(entries: Array, weights: Array, low: float, high: float) -> float:
    """Return the largest value in the tree's training rows that is not above the midpoint."""
    # Values are float32, whose rounding must not put a value that is the midpoint above it.
    limit = (low + high) / 2 + TOLERANCE + _FLOAT32_STEP * max(abs(low), abs(high))
    first, last = 0, len(entries)
    while last - first > 1:
        middle = (first + last) >> 1
        if entries[middle].value <= limit and entries[middle].value < high:
            first = middle
        else:
            last = middle
    while weights[entries[first].row] <= 0:
        first -= 1
    return np.float64(entries[first].value)


@inner
def _sort_root(table: Table, weights: Array, features: Array, entries: Array) -> int:
    """Copy the presorted columns without the rows of zero weight, and return their number."""
    n_sorted = 0
    for column in features:
        if table.first_slot[column] == table.first_slot[column + 1]:
            source, target, end = table.entries[column], entries[n_sorted], 0
            for i in range(len(source)):
                target[np.uint64(end)] = source[i]
                end += weights[source[i].row] > 0
            n_sorted += 1
    return n_sorted


@inner
def _partition_sorted(
    entries: Array, n_sorted: int, branch: Array, nodes: Array, node_id: int
) -> None:
    """Partition each sorted column among the children of a node, keeping its order."""
    node, scratch = nodes[node_id], entries[-1]
    first, n_children, size = node.first_child, node.n_children, node.end - node.start
    children = nodes[first : first + n_children]
    for column in range(n_sorted):
        own = entries[column, node.start :]
        if n_children == 2 and not node.shared:
            # Write each entry to both sides and advance only one, to avoid branch mispredictions.
            n_left = 0
            for i in range(size):
                goes_right = branch[own[i].row]
                scratch[np.uint64(i - n_left)] = own[i]
                own[np.uint64(n_left)] = own[i]
                n_left += 1 - goes_right
            for i in range(size - n_left):
                own[np.uint64(n_left + i)] = scratch[i]
            continue
        for i in range(size):
            scratch[i] = own[i]
        for child in range(n_children):
            children[child].end = children[child].start
        for i in range(size):
            taken = np.int64(branch[scratch[i].row])
            missing = taken == n_children
            for child in range(0 if missing else taken, n_children if missing else taken + 1):
                if not missing or children[child].share > 0:
                    entries[column, children[child].end] = scratch[i]
                    children[child].end += 1
