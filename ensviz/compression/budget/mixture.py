"""A forest of more than two classes, fitted by log loss as a mixture of its trees.

Least squares would split off one class at a time and leave the rest mixed, and its leaves would
call classes impossible. Here each row's probability for a class is shared among the trees, by how
much each gives to that class. A tree is grown on its shares by entropy, and a leaf holds their
proportions. That is a step of expectation-maximisation, so it lowers the forest's log loss.
"""

import numpy as np

from ensviz._utils.arrays import Floats
from ensviz.compression.budget import entropy_kernel, kernels
from ensviz.compression.budget.binned_tree import BinnedTree
from ensviz.compression.budget.student import Residuals, Student

_PRIOR_ROWS = 0.1  # each leaf starts with this much of an average row, so that no class has 0


class MixtureStudent(Student):
    """A student whose objective is `ClassMixture`."""

    def best_values(self, sums: Floats) -> Floats:
        n_trees = len(self.trees[0])
        counts = sums[:, :-1] + _PRIOR_ROWS / n_trees * self.objective.mean
        return np.asarray(counts / counts.sum(axis=1, keepdims=True) / n_trees)

    def merits(self, sums: Floats, values: Floats) -> Floats:
        return np.asarray(2 * (sums[:, :-1] * np.log(values.clip(min=1e-30))).sum(axis=1))

    def target_sums(self, tree: BinnedTree, residuals: Residuals) -> Floats:
        without = Residuals(residuals.values.copy(), residuals.weight)
        kernels.add_values(without.values, tree.value, tree.leaves)
        return self.leaf_sums(tree, self._own_target(tree, without))

    def _own_target(self, tree: BinnedTree, residuals: Residuals) -> Residuals:
        shares = np.empty_like(residuals.values)
        wanted = self.objective.probabilities
        entropy_kernel.share_out(wanted, residuals.values, tree.value, tree.leaves, shares)
        return Residuals(shares, residuals.weight)
