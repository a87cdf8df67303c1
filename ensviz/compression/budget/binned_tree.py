"""One tree of the student while it is being changed, in the form that the kernels take."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz.compression.budget.binning import N_BINS, BinnedRows
from ensviz.model import Tree

MAX_NODES = 2**16 - 1  # a row's leaf is stored in two bytes


@dataclass(eq=False)
class BinnedTree:
    """A binary tree that splits on bins. A node's two children lie side by side, after it."""

    child: Ints  # (nodes,) the first child, or 0 at a leaf
    feature: Ints  # (nodes,)
    goes_right: Ints  # (nodes, bins) 0 or 1
    value: Floats  # (nodes, width) what a leaf adds to the raw score
    leaves: Ints  # (rows,) the leaf that each row reaches

    @classmethod
    def constant(cls, value: Floats, n_rows: int) -> Self:
        """Return a tree of one leaf."""
        child, feature = np.zeros(1, np.uint32), np.zeros(1, np.uint32)
        values = np.array([value], np.float32)
        return cls(child, feature, np.zeros((1, N_BINS), np.uint8), values, np.zeros(n_rows, "u2"))

    def __len__(self) -> int:
        return len(self.child)

    @property
    def n_leaves(self) -> int:
        return (len(self) + 1) // 2

    @property
    def arrays(self) -> tuple[Any, ...]:
        """The tree as the kernels take it."""
        return self.child, self.feature, self.goes_right, self.value

    def resize(self, n_nodes: int) -> None:
        """Cut the arrays to `n_nodes`, or pad them with unused leaves."""
        self.child, self.feature, self.goes_right, self.value = (
            resized(each, n_nodes) for each in self.arrays
        )

    def totals(self, at_leaves: Any) -> Any:
        """Return, for each node, the sum of `at_leaves` over the leaves below it."""
        totals = np.array(at_leaves, dtype=float)
        parents = np.flatnonzero(self.child)[::-1]
        for parent, first in zip(parents.tolist(), self.child[parents].tolist(), strict=True):
            totals[parent] = totals[first] + totals[first + 1]
        return totals

    def depths(self) -> Ints:
        """Return how many splits lie above each node."""
        depths = [0] * len(self)
        for parent, first in enumerate(self.child.tolist()):
            if first:
                depths[first] = depths[first + 1] = depths[parent] + 1
        return np.array(depths)

    def drop_empty_branches(self, n_rows: Ints) -> Ints:
        """Skip each split that sends all its rows one way. Return the old numbers of the nodes."""
        child, counts = self.child.tolist(), n_rows.tolist()

        def stand_in(node: int) -> int:
            while (first := child[node]) and not (counts[first] and counts[first + 1]):
                node = first + (counts[first] == 0)
            return node

        kept = [stand_in(0)]
        for node in kept:
            if first := child[node]:
                kept += [stand_in(first), stand_in(first + 1)]
        return self._keep(np.array(kept), np.arange(len(self)))

    def collapse(self, nodes: list[int]) -> None:
        """Make leaves of `nodes`, which already hold their new values."""
        home, is_collapsed = list(range(len(self))), set(nodes)
        for parent, first in enumerate(self.child.tolist()):
            if first and home[parent] in is_collapsed:
                home[first] = home[first + 1] = home[parent]
        self.child[nodes] = 0
        self._keep(np.flatnonzero(home == np.arange(len(self))), np.array(home))

    def _keep(self, kept: Ints, home: Ints) -> Ints:
        """Keep only these nodes, in which siblings lie side by side. Rows move to their `home`."""
        if len(kept) == len(self):
            return np.arange(len(self))
        number = np.zeros(len(self), np.uint16)
        number[kept] = np.arange(len(kept))
        # A stand-in takes the number of the child that it replaces.
        for parent in np.flatnonzero(self.child)[::-1].tolist():
            if not number[parent] and parent != kept[0]:
                number[parent] = number[self.child[parent] : self.child[parent] + 2].max()
        first = np.where(self.child[kept], number[self.child[kept]], 0).astype(np.uint32)
        _, self.feature, self.goes_right, self.value = (each[kept] for each in self.arrays)
        self.child, self.leaves = first, number[home].take(self.leaves)
        return kept

    def to_tree(self, rows: BinnedRows, value: Floats) -> Tree:
        """Return the tree with real splits in place of bins, and with `value` at its leaves."""
        counts = self.totals(np.bincount(self.leaves, minlength=len(self)))
        left = np.where(self.child, self.child.astype(int), -1)
        threshold, missing_left, sets = np.zeros(len(self)), np.zeros(len(self), bool), {}
        for node in np.flatnonzero(self.child).tolist():
            feature, goes_right = self.feature[node], self.goes_right[node].copy()
            missing = rows.n_bins[feature]
            if not rows.has_missing[feature]:  # nothing was learnt, so follow most rows
                goes_right[missing] = counts[left[node] + 1] > counts[left[node]]
            missing_left[node] = not goes_right[missing]
            if rows.is_categorical[feature]:
                sets[node] = rows.left_categories(feature, goes_right)
            else:
                threshold[node] = rows.threshold(feature, goes_right)
        means = self.totals(value * counts[:, None]) / counts[:, None]
        feature = np.where(self.child, self.feature, 0)
        return Tree.from_children(
            left, left + 1, feature, threshold, missing_left, means, counts, sets
        )


def resized(array: Any, length: int) -> Any:
    """Return a copy of `array` that is cut, or padded with zeros, to `length` rows."""
    copied = np.zeros((length, *array.shape[1:]), array.dtype)
    copied[: len(array)] = array[:length]
    return copied
