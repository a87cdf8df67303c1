"""Remove the splits that matter least, one at a time, until the student is small enough.

Only a twig, which is a split with two leaves, can go. Where leaf values are free, a twig's cost is
the loss that remains after all the other leaves have been refitted to make up for it, as in
backward stepwise regression. So a split that other trees can imitate goes first.
"""

from collections.abc import Iterator

import numpy as np
from scipy import linalg

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.progress import checkpoint
from ensviz.compression.budget import kernels
from ensviz.compression.budget.binned_tree import BinnedTree
from ensviz.compression.budget.sizing import SizeModel
from ensviz.compression.budget.student import RIDGE, Residuals, Student

# Trees are refitted jointly in groups of bounded size, since the work grows with its cube.
_GROUP_LEAVES = 700
_GROUP_TREES = 48


def eliminate(student: Student, sizes: SizeModel, limit: float) -> float:
    """Refit the leaves, and remove twigs until the size is at most `limit`.

    Return the price that this implies: the loss for each leaf that the last few removals saved.
    """
    groups: list[_Group] = []
    for output, trees in enumerate(student.trees):
        with student.residuals(output) as residuals:
            for members in _grouped(trees):
                checkpoint()
                is_joint = not student.objective.is_constrained and len(members) > 1
                kind = _JointGroup if is_joint else _SeparateGroup
                groups.append(kind(student, output, members, residuals))
    n_leaves, n_trees = student.counts()
    # A tree's last split takes the tree with it, so each of its splits gets a share of that saving.
    tree_saving = 0.0 if student.fixed_trees else 1 + sizes.leaves_per_tree
    offers, prices = [group.cheapest(tree_saving) for group in groups], []
    while offers and sizes.estimate(n_leaves, n_trees) > limit and min(offers)[0] < np.inf:
        index = offers.index(min(offers))
        price, node = offers[index]
        group = groups[index]
        is_gone = group.remove(node) and not student.objective.is_constrained
        n_leaves -= 1 + is_gone
        n_trees[group.output] -= is_gone
        offers[index] = group.cheapest(tree_saving)
        prices.append(price)
    for group in groups:
        group.apply(student.raw[group.output])
    student.absorb_constant_trees()
    return max(float(np.median(prices[-5:])), 0.0) if prices else 0.0


def _grouped(trees: list[BinnedTree]) -> Iterator[list[BinnedTree]]:
    group: list[BinnedTree] = []
    for tree in trees:
        n_leaves = tree.n_leaves + sum(each.n_leaves for each in group)
        if group and (n_leaves > _GROUP_LEAVES or len(group) == _GROUP_TREES):
            yield group
            group = []
        group.append(tree)
    if group:
        yield group


class _Group:
    """Some trees of one output, with their nodes numbered end to end."""

    def __init__(self, output: int, trees: list[BinnedTree]) -> None:
        self.output, self.trees = output, trees
        self.starts = np.cumsum([0, *map(len, trees)])
        self.owner = np.repeat(np.arange(len(trees)), np.diff(self.starts))
        child = np.concatenate([tree.child for tree in trees]).astype(np.intp)
        self.is_split = child > 0
        self.first = np.where(self.is_split, child + self.starts[self.owner], 0)
        self.n_splits = np.array([tree.n_leaves - 1 for tree in trees])

    def costs(self, twigs: Ints) -> Floats:
        """Return how much the loss would rise if each of these twigs alone were removed."""
        raise NotImplementedError

    def values(self) -> Floats:
        """Return the (nodes, width) values, which are right for whichever nodes are now leaves."""
        raise NotImplementedError

    def cheapest(self, tree_saving: float) -> tuple[float, int]:
        """Return the lowest cost for each leaf saved, and the twig that has it."""
        splits = np.flatnonzero(self.is_split)
        first = self.first[splits]
        twigs = splits[~(self.is_split[first] | self.is_split[first + 1])]
        if not len(twigs):
            return np.inf, 0
        prices = self.costs(twigs) / (1 + tree_saving / self.n_splits[self.owner[twigs]])
        return float(prices.min()), int(twigs[prices.argmin()])

    def remove(self, node: int) -> bool:
        """Make a leaf of a twig, and tell whether its tree has no split left."""
        self.is_split[node] = False
        self.n_splits[self.owner[node]] -= 1
        return bool(self.n_splits[self.owner[node]] == 0)

    def apply(self, raw: Floats) -> None:
        """Change the trees as was decided, and their output's `raw` scores with them."""
        values = self.values().astype(np.float32)
        change = np.zeros(raw.shape, np.float32)
        for tree, start in zip(self.trees, self.starts, strict=False):
            nodes = slice(start, start + len(tree))
            kernels.add_values(change, -tree.value, tree.leaves)
            tree.value = values[nodes].copy()
            tree.collapse(np.flatnonzero((tree.child > 0) & ~self.is_split[nodes]).tolist())
            kernels.add_values(change, tree.value, tree.leaves)
        raw += change


class _SeparateGroup(_Group):
    """Judges each twig with all the other trees fixed, which also works under constraints."""

    def __init__(
        self, student: Student, output: int, trees: list[BinnedTree], residuals: Residuals
    ) -> None:
        super().__init__(output, trees)
        sums = np.concatenate([tree.totals(student.target_sums(tree, residuals)) for tree in trees])
        best = student.best_values(sums)
        merit = student.merits(sums, best)
        self._costs = merit[self.first] + merit[self.first + self.is_split] - merit
        present = np.concatenate([tree.value for tree in trees])
        self._values = np.where(self.is_split[:, None], best, present)

    def costs(self, twigs: Ints) -> Floats:
        return np.asarray(self._costs[twigs])

    def values(self) -> Floats:
        return self._values


class _JointGroup(_Group):
    """Fits all its leaves by one ridge regression. Removing a twig makes its two leaves equal."""

    def __init__(
        self, student: Student, output: int, trees: list[BinnedTree], residuals: Residuals
    ) -> None:
        super().__init__(output, trees)
        leaves = np.flatnonzero(~self.is_split)
        sums = np.concatenate([student.leaf_sums(tree, residuals) for tree in trees])
        gram = np.diag(sums[:, 1] + RIDGE)
        for row, one in enumerate(trees):
            for column, other in enumerate(trees[:row]):
                pairs = np.zeros((2, len(one), len(other)))
                kernels.sum_pairs(one.leaves, other.leaves, residuals.weight, pairs)
                rows, columns = (slice(*self.starts[at : at + 2]) for at in (row, column))
                gram[rows, columns] = pairs[0] + pairs[1]
        factor = linalg.cho_factor(gram[np.ix_(leaves, leaves)], lower=True)
        self._inverse = linalg.cho_solve(factor, np.eye(len(leaves)))
        present = np.concatenate([tree.value[:, 0] for tree in trees])[leaves]
        self._fitted = present + self._inverse @ (sums[leaves, 0] - RIDGE * present)

        # Any leaf below a node can speak for it, once all of those have been made equal.
        self._spokesman = np.zeros(len(self.first), np.intp)
        self._spokesman[leaves] = np.arange(len(leaves))
        for node in np.flatnonzero(self.is_split)[::-1].tolist():
            self._spokesman[node] = self._spokesman[self.first[node]]
        a, b = self._left, self._right = (
            self._spokesman[self.first],
            self._spokesman[self.first + 1],
        )
        self._variance = self._inverse[a, a] + self._inverse[b, b] - 2 * self._inverse[a, b]
        # Each removal takes a rank-one term off the inverse. Those are kept, and applied lazily.
        self._updates, self._n_updates = np.empty((len(leaves), len(leaves))), 0

        for tree, start in zip(trees, self.starts, strict=False):
            value = self.values()[start : start + len(tree)].astype(np.float32)
            kernels.add_values(residuals.values, tree.value - value, tree.leaves)
            tree.value = value

    def costs(self, twigs: Ints) -> Floats:
        difference = self._fitted[self._left[twigs]] - self._fitted[self._right[twigs]]
        return np.asarray(difference**2 / self._variance[twigs].clip(min=1e-300))

    def values(self) -> Floats:
        return np.asarray(self._fitted[self._spokesman, None])

    def remove(self, node: int) -> bool:
        a, b, earlier = self._left[node], self._right[node], self._updates[: self._n_updates]
        scale = max(self._variance[node], 1e-300) ** 0.5
        update = self._inverse[a] - self._inverse[b] - (earlier[:, a] - earlier[:, b]) @ earlier
        update /= scale
        self._fitted -= update * (self._fitted[a] - self._fitted[b]) / scale
        self._variance -= (update[self._left] - update[self._right]) ** 2
        self._updates[self._n_updates] = update
        self._n_updates += 1
        return super().remove(node)
