"""A binary tree while it is being changed, in the form that the compiled loops take."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from ensviz._utils.arrays import Bools, Floats, Ints
from ensviz.compression.refit import kernels
from ensviz.model.prediction import in_single_precision
from ensviz.model.tree import Tree

INDEX = np.uint32
# Rows that are walked together, few enough to stay in the processor's cache.
BLOCK = 2048


@dataclass(eq=False)
class Draft:
    """Its arrays have one entry for each node. A node's two children lie side by side, after it."""

    child: Ints  # the first of the two, or 0 at a leaf
    feature: Ints
    threshold: Floats
    missing_right: Bools
    value: Floats  # (nodes, outputs)

    @classmethod
    def of(cls, tree: Tree) -> Self:
        """Copy a tree that splits on thresholds only."""
        child = np.maximum(tree.first_child, 0).astype(INDEX)
        return cls(
            child,
            np.maximum(tree.feature, 0).astype(INDEX),
            in_single_precision(tree.threshold),
            tree.missing[child] == 0,
            np.array(tree.value, dtype=np.float32, order="C"),
        )

    def finished(self, leaves: Ints, has_missing: Bools) -> Tree:
        """Return the finished tree, given each row's leaf and which features were ever missing."""
        is_leaf = self.child == 0
        counts = np.bincount(leaves, minlength=len(self))[:, None]
        rows = self.totals(counts)[:, 0].astype(float)
        sums = self.totals(self.value * counts).astype(float)
        # As in scikit-learn, a missing value that nothing was learnt about follows most rows.
        first = self.child[~is_leaf]
        learnt = has_missing[self.feature[~is_leaf]]
        right = np.where(learnt, self.missing_right[~is_leaf], rows[first + 1] > rows[first])
        missing = np.zeros(len(self))
        missing[first], missing[first + 1] = ~right, right
        return Tree(
            (~is_leaf).astype(np.int8),
            np.where(is_leaf, np.int32(-1), self.child.astype(np.int32)),
            np.where(is_leaf, np.int32(0), np.int32(2)),
            np.where(is_leaf, 0, self.feature).astype(np.int32),
            np.where(is_leaf, 0, self.threshold).astype(float),
            missing,
            sums / rows[:, None],
            rows,
        )

    def __len__(self) -> int:
        return len(self.child)

    @property
    def splits(self) -> tuple[Any, ...]:
        return self.child, self.feature, self.threshold, self.missing_right

    def apply(self, X: Floats) -> Ints:
        """Return the leaf that each row reaches."""
        nodes = np.zeros(len(X), INDEX)
        rows, scratch = np.arange(BLOCK, dtype=INDEX), np.empty(BLOCK, INDEX)
        for first in range(0, len(X), BLOCK):
            block = X[first : first + BLOCK]
            kernels.descend(block, self.splits, rows[: len(block)], nodes[first:], scratch)
        return nodes

    def reached(self, stand_in: Ints | None = None) -> tuple[Ints, Ints]:
        """List the nodes under the root by level, each as its `stand_in`, with their depths."""
        stand_in = np.arange(len(self)) if stand_in is None else stand_in
        nodes, depths = np.empty((2, len(self)), np.intp)
        count = kernels.breadth_first(self.child, stand_in, nodes, depths)
        return nodes[:count], depths[:count]

    def totals(self, at_leaves: Any) -> Floats:
        """Return, for each node, the sum of `at_leaves` over the leaves below it."""
        totals = np.where(self.child[:, None] == 0, at_leaves, 0).astype(np.float32)
        parents = np.flatnonzero(self.child)[::-1].astype(INDEX)
        children = (self.child[parents, None] + np.arange(2, dtype=INDEX)).ravel()
        kernels.add_rows(totals, parents.repeat(2), totals, children)
        return totals

    def with_leaves(self, values: Floats) -> Self:
        """Return a copy with more leaves, which hold `values`, at the end."""
        more = (np.append(each, np.zeros(len(values), each.dtype)) for each in self.splits)
        child, feature, threshold, missing_right = more
        return type(self)(child, feature, threshold, missing_right, np.vstack([self.value, values]))

    def tidied(self, stand_in: Ints | None = None) -> tuple[Self, Ints]:
        """Return a copy of only the nodes that can be reached, and the old number of each."""
        kept = self.reached(stand_in)[0]
        draft = type(self)(*(getattr(self, each.name)[kept] for each in fields(self)))
        draft.child[draft.child > 0] = np.arange(1, len(kept), 2)
        return draft, kept

    def without_empty(self, rows: Ints) -> tuple[Self, Ints]:
        """Drop each split that sends all its `rows` one way. Returns as `tidied` does."""
        stand_in = np.arange(len(self))
        parents = np.flatnonzero(self.child)
        first = self.child[parents]
        idle = (rows[first] == 0) | (rows[first + 1] == 0)
        stand_in[parents[idle]] = (first + (rows[first] == 0))[idle]
        while not np.array_equal(further := stand_in[stand_in], stand_in):
            stand_in = further
        return self.tidied(stand_in)


def add_values(into: Floats, value: Floats, leaves: Ints) -> None:
    """Add each row's leaf value to its row of `into`."""
    kernels.add_rows(into, np.arange(len(leaves), dtype=INDEX), value, leaves)


def sum_rows(rows: Floats, groups: Ints, n_groups: int) -> Floats:
    """Return the (groups, outputs) sum of each group's rows."""
    sums = np.zeros((n_groups, rows.shape[1]), np.float32)
    kernels.add_rows(sums, groups, rows, np.arange(len(groups), dtype=INDEX))
    return sums


def renumbered(nodes: Ints, kept: Ints) -> Ints:
    """Return the new numbers of `nodes`, which are all among `kept`."""
    numbers = np.zeros(kept.max() + 1, INDEX)
    numbers[kept] = np.arange(len(kept))
    return numbers[nodes]
