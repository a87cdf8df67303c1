"""Find each column's best split at a node, with its information gain and gain ratio.

With f(n) = n log n, info(counts) = f(sum of counts) - sum of f(count). A node has weight W, of
which K has a known value in the column. This code is compiled twice: for integer weights, where f
is a lookup table, and for fractional weights.
"""

from math import log2
from typing import Any

import numpy as np

from ensviz._utils.compiled import inner
from ensviz.training.c45.workspace import TOLERANCE, Array, Table, Tally

# A cut lies between values that differ by more than this.
_MIN_VALUE_GAP = 1e-5


@inner
def f(table: Array, n: Any) -> Any:
    """Return n log n in base 2, from the lookup `table` if n is an integer."""
    if isinstance(n, float):
        return n * log2(n) if n > TOLERANCE else 0.0
    return table[np.uint64(n)]


@inner
def score_splits(
    table: Table, features: Array, min_leaf: float, rows: Array, counts: Array, entries: Array,
    start: int, W: Any, tally: Tally, candidates: Array,
) -> None:  # fmt: skip
    """Fill `candidates` with each feature's best split of a node's `rows`.

    The node's part of each sorted column in `entries` begins at `start`.
    """
    # Deep nodes hold few of the classes, so only those are numbered.
    n_present = 0
    for label in range(len(counts)):
        tally.left[label] = n_present
        if counts[label] > 0:
            tally.total[n_present] = counts[label]
            n_present += 1
    for i in range(len(rows)):
        each = rows[i]
        tally.weight[each.row], tally.label[each.row] = each.weight, tally.left[each.label]
    _count_slots(table.slots, rows, tally, n_present)

    n_sorted = 0
    for column in features:
        split = candidates[column]
        split.is_valid = False
        first, missing = table.first_slot[column], table.first_slot[column + 1] - 1
        if table.categories[column]:
            _score_nominal(table.f, tally, n_present, W, first, missing, min_leaf, split)
            continue
        if first <= missing:
            K = W - tally.sizes[missing]
            split.min_side = _min_side_weight(K, table.n_declared, min_leaf)
            values = table.slot_values
            cut = _counted_cut(table.f, tally, n_present, W, K, first, missing, values, split)
        else:
            ascending = entries[n_sorted, start : start + len(rows)]
            n_sorted += 1
            n_known, K = _set_missing_aside(ascending, tally, n_present, W)
            split.min_side = _min_side_weight(K, table.n_declared, min_leaf)
            cut = _sorted_cut(table.f, tally, n_present, W, K, ascending[:n_known], split)
        gained, left, n_cuts = cut
        if gained > 0:
            split.gain = (gained - table.f[n_cuts] / n_cuts) / W  # f(n) / n is log n
            split.is_valid = split.gain > TOLERANCE
            branches = f(table.f, left) + f(table.f, K - left)
            split.ratio = _gain_ratio(split.gain * W, f(table.f, W) - branches - f(table.f, W - K))


@inner
def _gain_ratio(gained: float, split_info: float) -> float:
    return gained / split_info if split_info > TOLERANCE else 0.0


@inner
def _min_side_weight(K: float, n_classes: int, min_leaf: float) -> float:
    """Return the minimum weight on each side of a numeric split."""
    min_side = 0.1 * K / n_classes
    return min_leaf if min_side <= min_leaf + TOLERANCE else min(min_side, 25.0)


@inner
def _count_slots(slots: Array, rows: Array, tally: Tally, n_present: int) -> None:
    """Sum the weight of each class in each slot, for all the counted columns in one pass."""
    cells, sizes = tally.cells, tally.sizes
    for label in range(n_present):
        for slot in range(len(sizes)):
            cells[label, slot] = 0
    for i in range(len(rows)):
        row = rows[i].row
        label, weight = tally.label[row], tally.weight[row]
        for column in range(slots.shape[1]):
            cells[label, slots[row, column]] += weight
    for slot in range(len(sizes)):
        sizes[slot] = 0
    for label in range(n_present):
        for slot in range(len(sizes)):
            sizes[slot] += cells[label, slot]


@inner
def _score_nominal(
    table: Array, tally: Tally, n_present: int, W: Any, first: int, missing: int, min_leaf: float,
    split: Any,
) -> None:  # fmt: skip
    """Score the split with a branch per category. Two branches must weigh `min_leaf` or more."""
    cells, sizes = tally.cells, tally.sizes[first:missing]
    n_heavy, branches = 0, 0.0
    for size in sizes:
        n_heavy += size >= min_leaf - TOLERANCE
        branches += f(table, size)
    if n_heavy < 2:
        return
    K = W - tally.sizes[missing]
    gained = f(table, K) - branches
    for label in range(n_present):
        terms = -f(table, tally.total[label] - cells[label, missing])
        for cell in cells[label, first:missing]:
            terms += f(table, cell)
        gained += terms
    split.is_valid, split.gain = True, gained / W
    split.ratio = _gain_ratio(split.gain * W, f(table, W) - branches - f(table, W - K))


@inner
def _counted_cut(
    table: Array, tally: Tally, n_present: int, W: Any, K: Any, first: int, missing: int,
    values: Array, split: Any,
) -> tuple[float, Any, int]:  # fmt: skip
    """Find the best cut of a counted column.

    Return W times its gain, the weight below it, and the number of cuts that were allowed.
    """
    cells, known, below = tally.cells, tally.known, tally.left
    info = f(table, K)
    for label in range(n_present):
        known[label], below[label] = tally.total[label] - cells[label, missing], 0
        info -= f(table, known[label])
    min_side = split.min_side - TOLERANCE
    left = best_left = 0 * K  # whole or fractional, as K is
    best, n_cuts, previous = 0.0, 0, 0.0
    filled, n_filled = tally.filled, 0
    for i in range(first, missing):  # list them first, to avoid branch mispredictions
        filled[np.uint64(n_filled)] = i
        n_filled += tally.sizes[np.uint64(i)] > 0
    for i in range(n_filled):
        slot = filled[i]
        if K - left < min_side:
            break
        gained = info - f(table, left) - f(table, K - left)
        for label in range(n_present):
            gained += f(table, below[label]) + f(table, known[label] - below[label])
            below[label] += cells[label, slot]
        allowed = (left >= min_side) & (values[slot] - previous > _MIN_VALUE_GAP)
        n_cuts += allowed
        if allowed * gained > best + TOLERANCE * W:
            best, best_left, split.low, split.high = gained, left, previous, values[slot]
        left += tally.sizes[slot]
        previous = values[slot]
    return best, best_left, n_cuts


@inner
def _set_missing_aside(entries: Array, tally: Tally, n_present: int, W: Any) -> tuple[int, Any]:
    """Fill `tally.known`, and return a sorted column's number of known entries and K."""
    for label in range(n_present):
        tally.known[label] = tally.total[label]
    n_known, K = len(entries), W
    while n_known and entries[n_known - 1].value != entries[n_known - 1].value:
        n_known -= 1
        row = entries[n_known].row
        tally.known[tally.label[row]] -= tally.weight[row]
        K -= tally.weight[row]
    return n_known, K


@inner
def _sorted_cut(
    table: Array, tally: Tally, n_present: int, W: Any, K: Any, entries: Array, split: Any
) -> tuple[float, Any, int]:
    """Find the best cut of a sorted column, and return what `_counted_cut` does.

    It moves one row at a time across the cut, which changes only one class's term.
    """
    known, below, terms = tally.known, tally.left, tally.terms
    for label in range(n_present):
        below[label], terms[label] = 0, f(table, known[label])
    min_side, margin = split.min_side - TOLERANCE, TOLERANCE * W
    left = best_left = 0 * K
    best, best_i, n_cuts = 0.0, 0, 0
    info = f(table, K)  # of the known rows, plus the sum of `terms`
    for i in range(len(entries) - 1):
        row = entries[i].row
        present, weight = tally.label[row], tally.weight[row]
        moved = below[present] + weight
        term = f(table, moved) + f(table, known[present] - moved)
        info += term - terms[present]
        below[present], terms[present] = moved, term
        left += weight
        if left < min_side:
            continue
        if K - left < min_side:
            break
        # Multiplying by `allowed` avoids a branch that the processor would mispredict.
        allowed = entries[i + 1].value - entries[i].value > _MIN_VALUE_GAP
        n_cuts += allowed
        gained = allowed * (info - f(table, left) - f(table, K - left))
        if gained > best + margin:
            best, best_left, best_i = gained, left, i
    if best > 0:
        split.low, split.high = entries[best_i].value, entries[best_i + 1].value
    return best, best_left, n_cuts
