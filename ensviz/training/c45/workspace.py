"""Define and allocate the arrays for the compiled C4.5 code, which allocates nothing itself."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# All comparisons allow this tolerance.
TOLERANCE = 1e-6
# A kernel returns one of these if it runs out of room, and the builder retries with more.
ROWS_FULL, NODES_FULL = -1, -2
# Growing returns this once it has spent too long on columns with very many categories.
TOO_SLOW = -3
# A numeric column with at most this many values is quicker to count by value than to keep sorted.
MAX_COUNTED_VALUES = 32
# A workspace may grow by this much. The second term lets its room for rows grow 16 times over.
_SPARE_BYTES, _SPARE_BYTES_PER_CELL = 250_000_000, 250

ENTRY = np.dtype([("row", "u4"), ("value", "f4")], align=True)  # of a sorted column
ROW = np.dtype([("row", "u4"), ("label", "u4"), ("weight", "f8")], align=True)  # at a node
NODE = np.dtype(
    [
        ("first_child", "i8"),
        ("n_children", "i8"),  # 0 at a leaf
        ("feature", "i8"),
        ("threshold", "f8"),  # NaN for a nominal test
        ("start", "i8"),  # its rows are Work.rows[start:end]
        ("end", "i8"),
        ("free", "i8"),  # and Work.rows[free:] is not in use
        ("share", "f8"),  # of its parent's known weight
        ("errors", "f8"),  # of its subtree: on the training rows, and then as estimated
        ("shared", "?"),  # whether a missing value sent a row down several branches, here or below
        ("mark", "?"),  # whether pruning has visited it in the current pass
    ],
    align=True,
)
# This is one column's best split at a node. A numeric split cuts between `low` and `high`.
SPLIT_CANDIDATE = np.dtype(
    [
        ("is_valid", "?"),
        ("gain", "f8"),
        ("ratio", "f8"),
        ("low", "f8"),
        ("high", "f8"),
        ("min_side", "f8"),  # the minimum weight on each side
    ],
    align=True,
)


class Table(NamedTuple):
    """Hold the training rows, prepared once for all the trees of an ensemble.

    A nominal column, or a numeric one with few values, is *counted*: it has a slot for each value
    and then one for "missing". The other columns are *sorted*, and stay so on the way down.
    """

    values: Array  # (features, rows) float32
    labels: Array  # (rows,)
    n_classes: int
    n_declared: int  # the classes again, with those that no row of the data has
    categories: Array  # (features,) how many are declared, or 0 for a numeric column
    entries: Array  # (features, rows) ENTRY, ascending with the missing last; numeric columns only
    first_slot: Array  # (features + 1,) a sorted column has no slots
    slot_values: Array  # (slots,)
    slots: Array  # (rows, counted columns)
    f: Array  # n log n, for n from 0 to the number of rows


class Tally(NamedTuple):
    """Hold scratch arrays of class weights at one node, numbering only the classes present."""

    weight: Array  # (rows,)
    label: Array  # (rows,)
    total: Array  # (classes,)
    known: Array  # (classes,) of the rows that have a value
    left: Array  # (classes,) of the rows below a cut
    terms: Array  # (classes,) f(left) + f(known - left)
    cells: Array  # (classes, slots)
    sizes: Array  # (slots,)
    filled: Array  # one column's slots that hold any weight


class Work(NamedTuple):
    """Hold the nodes and rows of the tree that is being built."""

    nodes: Array  # NODE. The root is the first, and a node's children are consecutive.
    counts: Array  # (nodes, classes) training weights
    trial_counts: Array  # the same counts if a subtree were raised
    stack: Array  # (nodes,)
    rows: Array  # ROW
    branch: Array  # (table's rows,) where each went at the latest split


def prepare(X: Array, y: Array, categories: Array, n_classes: int, n_declared: int) -> Table:
    """Presort or bin each column, and return the `Table`.

    `X` holds a nominal value as its index among the column's categories, and NaN if missing.
    """
    values = np.array(X.T, dtype=np.float32, order="C")
    n_rows = len(y)
    entries = np.empty(values.shape, ENTRY)
    slots, slot_values, first_slot = [], [], [0]
    for column, cells in enumerate(values):
        if categories[column]:
            distinct = np.arange(categories[column], dtype=np.float32)
        else:
            entries["row"][column] = order = np.argsort(cells, kind="stable")
            entries["value"][column] = ascending = cells[order]
            known = ascending[: np.searchsorted(ascending, np.float32("nan"))]
            distinct = np.append(known[:1], known[1:][known[1:] > known[:-1]])
        width = 0
        if categories[column] or len(distinct) <= MAX_COUNTED_VALUES:
            slots.append(first_slot[-1] + np.searchsorted(distinct, cells))  # NaN sorts last
            slot_values += [*distinct.tolist(), np.nan]
            width = len(distinct) + 1
        first_slot.append(first_slot[-1] + width)
    whole = np.arange(n_rows + 1.0)
    return Table(
        values,
        np.array(y, dtype=np.uint32),
        int(n_classes),
        int(n_declared),
        np.array(categories, dtype=np.int64),
        entries,
        np.array(first_slot, dtype=np.int64),
        np.array(slot_values, dtype=np.float64),
        np.array(np.reshape(slots, (-1, n_rows)).T, dtype=np.uint32, order="C"),
        whole * np.log2(whole.clip(min=1)),
    )


class Workspace:
    """Hold the arrays that one thread needs to build trees."""

    def __init__(self, table: Table, is_limited: bool) -> None:
        (n_features, n_rows), n_classes = table.values.shape, table.n_classes
        n_nodes, n_slots = usual_nodes(table), len(table.slot_values)
        n_sorted = int((np.diff(table.first_slot) == 0).sum())
        self.work = Work(
            np.empty(n_nodes, NODE),
            np.empty((n_nodes, n_classes)),
            np.empty((n_nodes, n_classes)),
            np.empty(n_nodes, np.int64),
            np.empty(4 * n_rows, ROW),
            np.empty(n_rows, np.uint32),
        )
        self.whole, self.fractional = (
            Tally(
                np.empty(n_rows, kind),
                np.empty(n_rows, np.uint32),
                np.empty(n_classes, kind),
                np.empty(n_classes, kind),
                np.empty(n_classes, kind),
                np.empty(n_classes),
                np.empty((n_classes, n_slots), kind),
                np.empty(n_slots, kind),
                np.empty(MAX_COUNTED_VALUES, np.uint32),
            )
            for kind in (np.int32, np.float64)
        )
        self.candidates = np.empty(n_features, SPLIT_CANDIDATE)
        # Each sorted column at the nodes yet to grow, and one more as scratch.
        self.entries = np.empty((n_sorted + 1, 2 * n_rows + 1), ENTRY)
        spare = _SPARE_BYTES + _SPARE_BYTES_PER_CELL * table.values.size
        self._spare_bytes = spare if is_limited else np.inf

    def enlarge(self, shortage: int) -> bool:
        """Double the room for rows or for nodes, or return False if that takes too much memory."""
        names = ["rows"] if shortage == ROWS_FULL else ["nodes", "counts", "trial_counts", "stack"]
        arrays = {name: getattr(self.work, name) for name in names}
        added = sum(each.nbytes for each in arrays.values())
        added += self.entries.nbytes * (shortage == ROWS_FULL)
        if added > self._spare_bytes:
            return False
        self._spare_bytes -= added
        self.work = self.work._replace(**{name: _doubled(each, 0) for name, each in arrays.items()})
        if shortage == ROWS_FULL:
            self.entries = _doubled(self.entries, 1)
        return True


def usual_nodes(table: Table) -> int:
    """Return a number of nodes that only a tree with many empty branches can exceed."""
    return 2 * len(table.labels) + int(table.categories.max())


def _doubled(array: Array, axis: int) -> Array:
    return np.empty([size * (1 + (i == axis)) for i, size in enumerate(array.shape)], array.dtype)
