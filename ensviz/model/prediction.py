"""Send rows down trees. Many trees are walked at once, a level at a time, with array operations.

This needs no compiled code, so a first prediction never waits for a compiler.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from ensviz._utils.arrays import Floats, Ints, row_blocks
from ensviz.model.tree import SplitKind, Tree
from ensviz.tables.schema.inputs import as_dense

# This many (tree, row) pairs are walked together, so that their arrays stay in the CPU's cache.
_PAIRS_PER_BATCH = 28_000
# Setting aside the pairs that have reached a leaf costs about as much as one step.
_STEPS_PER_CHECK = 3
# C4.5 counts class shares that are this close as equal.
_TIE_TOLERANCE = 1e-6
_LARGEST = np.finfo(np.float32).max


def in_single_precision(threshold: Floats) -> Floats:
    """Return the largest float32 that is at most each threshold, which splits float32 alike."""
    rounded = threshold.clip(-_LARGEST, _LARGEST).astype(np.float32)
    return np.where(rounded > threshold, np.nextafter(rounded, -_LARGEST), rounded)


def find_leaves(tree: Tree, X: Any) -> Ints:
    """Return the leaf of a binary tree that each row of the float32 matrix X reaches."""
    return np.asarray(Walker([tree]).stops(X)[0])


def predict_values(tree: Tree, X: Any) -> Floats:
    """Return one tree's (rows, outputs) values for the float32 matrix X."""
    ((table, index),) = Walker([tree]).outcomes(X)
    return np.asarray(table.take(index, axis=0))


class Walker:
    """Several trees' nodes, laid end to end. A leaf leads to itself, so no step tests for one.

    X is always a (rows, features) matrix of `dtype`, dense or CSR. A category is a whole-number
    code, and a missing value is NaN.
    """

    def __init__(self, trees: Sequence[Tree], dtype: Any = np.float32) -> None:
        self.trees = trees
        sizes = [tree.n_nodes for tree in trees]
        kind, first_child, self._n_children, feature, threshold, self._share = (
            np.concatenate([getattr(tree, name) for tree in trees])
            for name in ("kind", "first_child", "n_children", "feature", "threshold", "missing")
        )
        self._roots = np.cumsum([0, *sizes[:-1]])
        is_used = np.bincount(feature) > 0
        self._features = np.flatnonzero(is_used)
        self._is_split = is_split = kind != SplitKind.LEAF
        own = np.arange(len(kind))
        left = np.where(is_split, first_child + np.repeat(self._roots, sizes), own)

        # One look-up fetches all that a step needs.
        self._nodes = np.empty(len(own), [("left", np.intp), ("column", "i4"), ("limit", dtype)])
        self._nodes["left"], self._nodes["column"] = left, (is_used.cumsum() - 1)[feature]
        limit = in_single_precision(threshold) if dtype == np.float32 else threshold
        self._nodes["limit"] = np.where(kind == SplitKind.THRESHOLD, limit, np.inf)

        # A row that must be spread over several children waits at the split.
        spreads = (kind == SplitKind.MULTIWAY) | (is_split & (self._share[left] % 1 > 0))
        self._spreads = bool(spreads.any())
        self._if_missing = np.where(spreads, own, left + (is_split & (self._share[left] == 0)))
        self._by_category = kind >= SplitKind.CATEGORY_SET
        self._routes = self._category_routes(kind) if self._by_category.any() else None

    def stops(self, X: Any) -> Ints:
        """Return the (trees, rows) node where each row stops, numbered within its own tree.

        That is a leaf, unless C4.5 would spread the row over a split's children.
        """
        found = np.empty((len(self._roots), X.shape[0]), dtype=np.int32)
        for rows in row_blocks(X.shape[0], max(len(self._features), 200)):
            block = np.ascontiguousarray(as_dense(X[rows][:, self._features]))
            has_missing = bool(np.isnan(block).any())
            step = max(1, _PAIRS_PER_BATCH // len(block))
            for first in range(0, len(self._roots), step):
                trees = slice(first, first + step)
                found[trees, rows] = self._descend(self._roots[trees], block, has_missing)
        return found

    def outcomes(self, X: Any) -> Iterator[tuple[Floats, Ints]]:
        """For each tree, yield a table of values and the (rows,) index of each row's value in it.

        The table holds the nodes' values, and then a weighted mean for each row that was spread.
        """
        for tree, root, stops in zip(self.trees, self._roots, self.stops(X), strict=True):
            waiting = np.flatnonzero(tree.kind.take(stops)) if self._spreads else ()
            if not len(waiting):
                yield tree.value, stops
                continue
            # Two very wide splits spread a row over much of the tree, so fewer are taken at a time.
            reach = min(tree.n_nodes, int(tree.n_children.max()) ** 2)
            blocks = (waiting[rows] for rows in row_blocks(len(waiting), reach))
            means = [
                self._spread(X[rows], stops[rows], root, tree.n_nodes) @ tree.value
                for rows in blocks
            ]
            stops[waiting] = tree.n_nodes + np.arange(len(waiting))
            yield np.concatenate([tree.value, *map(_with_exact_ties, means)]), stops

    def leaf_shares(self, X: Any) -> Iterator[Any]:
        """For each tree, yield the sparse (rows, nodes) share of each row at each leaf."""
        for tree, root, stops in zip(self.trees, self._roots, self.stops(X), strict=True):
            yield self._spread(X, stops, root, tree.n_nodes)

    def _category_routes(self, kind: Ints) -> tuple[Ints, Ints, Ints]:
        """Tabulate the next node for each code of each split on categories.

        Return that table, and each node's start and width in it. The entry just past a node's
        width is for any other code.
        """
        nodes = np.flatnonzero(self._by_category)
        set_widths = [tree.category_sets.shape[1] for tree in self.trees]
        width = np.repeat(set_widths, [tree.n_nodes for tree in self.trees])
        is_multiway = kind == SplitKind.MULTIWAY
        width = np.where(is_multiway, self._n_children, width) * self._by_category
        start = np.cumsum(width + self._by_category) - width - 1
        owner = np.repeat(nodes, width[nodes] + 1)
        code = np.arange(len(owner)) - start[owner]
        child = np.where(is_multiway[owner], code, 1)
        child[~is_multiway[owner] & (code < width[owner])] = np.concatenate(
            [
                ~tree.category_sets[tree.threshold[tree.kind == SplitKind.CATEGORY_SET].astype(int)]
                for tree in self.trees
            ],
            axis=None,
        )
        is_undeclared = is_multiway[owner] & (code == width[owner])
        return np.where(is_undeclared, owner, self._nodes["left"][owner] + child), start, width

    def _step(self, at: Ints, X: Floats, row_start: Ints, has_missing: bool) -> Ints:
        """Move each pair one level down from the nodes `at`."""
        # Every index is in range, and "wrap" is the quickest mode.
        node = self._nodes.take(at, mode="wrap")
        values = X.take(node["column"] + row_start, mode="wrap")
        below = node["left"] + (values > node["limit"])
        if self._routes is not None:
            table, start, width = self._routes
            pairs = np.flatnonzero(self._by_category.take(at, mode="wrap"))
            nodes, codes = at.take(pairs), values.take(pairs)
            other = width.take(nodes)
            codes = np.where((codes >= 0) & (codes < other), codes, other).astype(np.intp)
            below[pairs] = table.take(start.take(nodes) + codes)
        if has_missing:
            pairs = np.flatnonzero(np.isnan(values))
            below[pairs] = self._if_missing.take(at.take(pairs))
        return np.asarray(below)

    def _descend(self, roots: Ints, X: Floats, has_missing: bool) -> Ints:
        at = np.repeat(roots, len(X))
        row_start = np.tile(np.arange(len(X)) * X.shape[1], len(roots))
        found, walking = np.empty_like(at), np.arange(len(at))
        while len(walking):
            for _ in range(_STEPS_PER_CHECK):
                above, at = at, self._step(at, X, row_start, has_missing)
            going = self._is_split.take(at, mode="wrap")
            if self._spreads:
                going &= at != above
            if np.count_nonzero(going) < 0.7 * len(at):
                found[walking] = at
                kept = np.flatnonzero(going)
                at, row_start, walking = at.take(kept), row_start.take(kept), walking.take(kept)
        return np.asarray(found.reshape(len(roots), -1) - roots[:, None])

    def _spread(self, X: Any, stops: Ints, root: int, n_nodes: int) -> Any:
        """Carry on from one tree's `stops`, and return each row's share at each leaf."""
        block = np.ascontiguousarray(as_dense(X[:, self._features]))
        rows, at, shares, arrived = np.arange(len(block)), stops + root, np.ones(len(block)), []
        while len(rows):
            is_split = self._is_split[at]
            arrived.append((shares[~is_split], rows[~is_split], at[~is_split] - root))
            rows, at, shares = rows[is_split], at[is_split], shares[is_split]
            below = self._step(at, block, rows * block.shape[1], has_missing=True)
            # A row that could not move goes to every child, and takes that child's share.
            waits = below == at
            ways = np.where(waits, self._n_children[at], 1)
            copies = np.repeat(np.arange(len(rows)), ways)
            first = np.where(waits, self._nodes["left"][at], below) - (np.cumsum(ways) - ways)
            at = first[copies] + np.arange(len(copies))
            shares = shares[copies] * np.where(waits[copies], self._share[at], 1)
            rows, at, shares = rows[copies][shares > 0], at[shares > 0], shares[shares > 0]
        shares, rows, at = map(np.concatenate, zip(*arrived, strict=True))
        return sparse.csr_array((shares, (rows, at)), shape=(len(block), n_nodes))


def _with_exact_ties(shares: Floats) -> Floats:
    """Make the shares that tie for the lead exactly equal, so that the lowest class wins."""
    tied = shares >= shares.max(axis=1, keepdims=True) - _TIE_TOLERANCE
    level = (shares * tied).sum(axis=1, keepdims=True) / tied.sum(axis=1, keepdims=True)
    return np.where(tied, level, shares)
