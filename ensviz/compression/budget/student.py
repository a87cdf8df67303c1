"""The student: a sum of new trees, each of which is reworked in turn to fit the residual."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy, deepcopy
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.progress import checkpoint
from ensviz.compression.budget import grow_kernel, kernels, move_kernel
from ensviz.compression.budget.binned_tree import MAX_NODES, BinnedTree, resized
from ensviz.compression.budget.binning import N_BINS, BinnedRows
from ensviz.compression.budget.objectives import ForestProbabilities, Objective
from ensviz.compression.teacher import Teacher
from ensviz.model import TreeEnsemble

RIDGE = 0.3  # a leaf's value is pulled towards zero by this much weight
_SAMPLE_ROWS = 3000  # how many of a node's rows propose its split
_FEATURES_TRIED = 24  # drawn anew for each visit to a tree
_MAX_DEPTH = 24
# A forest's leaves keep this much doubt, so that no class is ever called impossible.
_LEAST_DOUBT = 1e-3


class Residuals(NamedTuple):
    """What one output still lacks. Whoever changes that output's trees keeps this up to date."""

    values: Floats  # (rows, width)
    weight: Floats  # (rows,)


class Student:
    """Trees on binned rows, with their raw scores on those rows."""

    def __init__(
        self, teacher: Teacher, rows: BinnedRows, objective: Objective, rng: np.random.Generator
    ) -> None:
        self.teacher, self.rows, self.objective, self.rng = teacher, rows, objective, rng
        self.base_score = objective.base_score()
        self.trees: list[list[BinnedTree]] = [[] for _ in range(objective.n_outputs)]
        # Set where a tree costs the same even when it is empty, so that removing one saves nothing.
        self.fixed_trees: int | None = None  # for each output
        self.raw = np.zeros((objective.n_outputs, len(rows), objective.width))
        self.raw += self.base_score[:, None, None]

    def copy(self) -> Self:
        """Return a student that can be changed without changing this one."""
        twin = copy(self)
        state = self.base_score, self.trees, self.raw, self.rng
        twin.base_score, twin.trees, twin.raw, twin.rng = deepcopy(state)
        return twin

    def counts(self) -> tuple[int, Ints]:
        """Return the number of leaves in all, and the number of trees for each output."""
        n_leaves = sum(tree.n_leaves for trees in self.trees for tree in trees)
        return n_leaves, np.array([len(trees) for trees in self.trees])

    def loss(self) -> float:
        """Return the total loss on the student's own rows."""
        return self.objective.loss(self.raw)

    @contextmanager
    def residuals(self, output: int) -> Iterator[Residuals]:
        """Lend one output's residuals, and afterwards bring the raw scores up to date."""
        residuals = Residuals(*self.objective.residuals(self.raw, output))
        before = residuals.values.copy()
        yield residuals
        self.raw[output] += before - residuals.values

    def plant(self, n_trees: int, n_leaves: int, price: float, rate: float) -> None:
        """Give a blank student `n_trees` for each output, of at most `n_leaves` each."""
        if not self.objective.is_constrained:
            for _ in range(n_trees):
                for output in range(len(self.trees)):
                    self.add_tree(output, n_leaves, price, rate)
            return
        # A forest of probabilities is a mean, so all its trees must be there from the start.
        share = self.objective.mean[0, -self.objective.width :] / n_trees
        self.trees[0] = [BinnedTree.constant(share, len(self.rows)) for _ in range(n_trees)]
        self.raw[0] = share * n_trees
        for most_leaves in (n_leaves // 4, n_leaves // 2, n_leaves):
            self.rework(price, most_leaves, most_leaves)

    def add_tree(self, output: int, n_leaves: int, price: float, rate: float = 1.0) -> None:
        """Grow a new tree on the residuals, as boosting does, with the learning rate `rate`."""
        tree = BinnedTree.constant(np.zeros(1), len(self.rows))
        with self.residuals(output) as residuals:
            self._visit(tree, residuals, price, n_leaves - 1)
            kernels.add_values(residuals.values, tree.value * np.float32(1 - rate), tree.leaves)
            tree.value *= rate
        self.trees[output].append(tree)
        self.absorb_constant_trees()

    def rework(self, price: float, growth: float, most_leaves: int = MAX_NODES // 2) -> None:
        """Visit every tree once. Each may gain `growth` times its leaves, at `price` for each."""
        for output, trees in enumerate(self.trees):
            with self.residuals(output) as residuals:
                for index in self.rng.permutation(len(trees)):
                    n_leaves = trees[index].n_leaves
                    n_splits = min(int(np.ceil(growth * n_leaves)), most_leaves - n_leaves)
                    self._visit(trees[index], residuals, price, n_splits)
        self.absorb_constant_trees()

    def refit_leaves(self) -> None:
        """Refit every tree's values once, one tree at a time, and leave the splits as they are."""
        for output, trees in enumerate(self.trees):
            with self.residuals(output) as residuals:
                for tree in trees:
                    kernels.add_values(residuals.values, tree.value, tree.leaves)
                    self._fit_values(tree, self._own_target(tree, residuals), residuals)

    def absorb_constant_trees(self) -> None:
        """Move each tree of one leaf into the base score, where the model can have one."""
        for output, trees in enumerate(self.trees):
            if not self.objective.is_constrained:
                self.base_score[output] += sum(float(t.value[0, 0]) for t in trees if len(t) == 1)
                trees[:] = [tree for tree in trees if len(tree) > 1]

    def leaf_sums(self, tree: BinnedTree, residuals: Residuals) -> Floats:
        """Return each leaf's sum of weighted residuals, with its weight in a last column."""
        sums = np.zeros((len(tree), self.objective.width + 1))
        kernels.sum_leaves(*residuals, tree.leaves, sums)
        return sums

    def target_sums(self, tree: BinnedTree, residuals: Residuals) -> Floats:
        """Return the `leaf_sums` of a tree's own target, from `residuals` that count the tree."""
        sums = self.leaf_sums(tree, residuals)
        sums[:, :-1] += sums[:, -1:] * tree.value
        return sums

    def best_values(self, sums: Floats) -> Floats:
        """Return the best values for leaves with these `leaf_sums` of their targets."""
        ridge, low, high = self._bounds()
        return np.asarray((sums[:, :-1] / (sums[:, -1:] + ridge)).clip(low, high))

    def merits(self, sums: Floats, values: Floats) -> Floats:
        """Return the loss of leaves with these sums and values, negated, and up to a constant."""
        return np.asarray((values * (2 * sums[:, :-1] - sums[:, -1:] * values)).sum(axis=1))

    def to_ensemble(self) -> TreeEnsemble:
        """Return the student as a model of the teacher's form."""
        model, objective = self.teacher.model, self.objective
        binned = [tree for trees in self.trees for tree in trees]
        if model.is_forest:
            binned = binned or [BinnedTree.constant(np.zeros(1), len(self.rows))]
            values = [tree.value.astype(float) * len(binned) + self.base_score for tree in binned]
            fields: dict[str, Any] = {"weights": np.full(len(binned), 1 / len(binned))}
        else:
            values = [tree.value.astype(float) for tree in binned]
            outputs = np.repeat(np.arange(len(self.trees)), list(map(len, self.trees)))
            per_class = outputs if len(self.trees) > 1 else None
            fields = {"base_score": self.base_score.copy(), "tree_outputs": per_class}
        if isinstance(objective, ForestProbabilities):
            values = [objective.all_classes(each.clip(0, 1)) for each in values]
            values = [each / each.sum(axis=1, keepdims=True).clip(min=1e-9) for each in values]
            values = [each + _LEAST_DOUBT * (objective.mean - each) for each in values]
        pairs = zip(binned, values, strict=True)
        trees = [self.teacher.widened(tree.to_tree(self.rows, value)) for tree, value in pairs]
        return replace(model, trees=trees, **fields)

    def _visit(self, tree: BinnedTree, residuals: Residuals, price: float, n_splits: int) -> None:
        """Move a tree's splits, add at most `n_splits` new ones, and refit its values."""
        checkpoint()
        rows, n_rows = self.rows.arrays, len(self.rows)
        kernels.add_values(residuals.values, tree.value, tree.leaves)  # now this tree's own target
        features, sample = self._draw_features(), (_SAMPLE_ROWS, self.rng.random())
        order, spans = np.arange(n_rows, dtype=np.uint32), np.zeros((len(tree), 2), np.int64)
        spans[0, 1] = n_rows
        histogram = np.empty((len(features), N_BINS, 2), np.float32)
        scratch = np.empty((3, max(n_rows + 1, N_BINS)), np.uint32)

        fit: Any = (*residuals, tree.leaves, order, spans, self.objective.probabilities)
        worth, proposal = tree.totals(np.full(len(tree), price)), np.zeros(N_BINS, np.uint8)
        move_kernel.move_splits(
            rows, tree.arrays, fit, features, worth, *sample, histogram, proposal, scratch
        )
        spans = spans[tree.drop_empty_branches(spans[:, 1] - spans[:, 0])]

        target = self._own_target(tree, residuals)
        if (n_splits := min(n_splits, (MAX_NODES - len(tree)) // 2)) > 0:
            n_nodes, room = len(tree), len(tree) + 2 * n_splits
            depths = resized(_MAX_DEPTH - tree.depths(), room)
            tree.resize(room)
            fit = (*target, tree.leaves, order, resized(spans, room))
            histogram = np.zeros((len(features), N_BINS, self.objective.width + 1), np.float32)
            workspace = np.empty(room), histogram, np.empty((3, histogram.shape[2])), scratch
            limits = price, self._bounds(), depths
            tree.resize(
                grow_kernel.split_leaves(
                    rows, tree.arrays, fit, n_nodes, features, *limits, *sample, *workspace
                )
            )
        self._fit_values(tree, target, residuals)

    def _own_target(self, tree: BinnedTree, residuals: Residuals) -> Residuals:
        """Return what a tree should fit, from `residuals` that do not count it."""
        return residuals

    def _fit_values(self, tree: BinnedTree, target: Residuals, residuals: Residuals) -> None:
        """Fit the values to `target`, and take them off `residuals`, which lack this tree."""
        tree.value = self.best_values(self.leaf_sums(tree, target)).astype(np.float32)
        kernels.add_values(residuals.values, -tree.value, tree.leaves)

    def _bounds(self) -> tuple[float, float, float]:
        """Return the ridge, and the lowest and highest value of a leaf, for least squares."""
        if not self.objective.is_constrained:
            return RIDGE, -np.inf, np.inf
        return 1e-9, 0.0, 1 / len(self.trees[0])

    def _draw_features(self) -> Ints:
        importance = self.teacher.importance
        count = min(len(importance), max(_FEATURES_TRIED, int(len(importance) ** 0.5)))
        drawn = self.rng.choice(len(importance), count, False, importance / importance.sum())
        return np.sort(drawn).astype(np.uint32)
