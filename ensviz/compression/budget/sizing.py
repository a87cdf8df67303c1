"""Estimate a student's size from its numbers of trees and leaves, without writing it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ensviz._utils.arrays import Ints
from ensviz.compression.budget.student import Student
from ensviz.model import TreeEnsemble

Measure = Callable[[TreeEnsemble], int]  # the true size, in leaves or bytes, once it is written


@dataclass(frozen=True)
class SizeModel:
    """A linear estimate of a model's size. It guides the search, and `Measure` has the last word.

    Its terms are measured, since they depend on the library, its version and the file format.
    """

    fixed: float
    per_leaf: float
    per_tree: float
    per_padding: float  # some libraries need as many trees for each class, so empty ones are added

    @classmethod
    def fit(cls, examples: Sequence[Student], measure: Measure) -> Self:
        """Fit the terms to the true sizes of a few students of different shapes."""
        terms = np.array([_terms(*each.counts()) for each in examples], dtype=float)
        sizes = [measure(each.to_ensemble()) for each in examples]
        fixed, per_leaf, per_tree, per_padding = np.linalg.lstsq(terms, sizes)[0].round(6)
        # Padding that costs much less than a leaf is only the noise of a text format's digits.
        is_padded = len(examples[0].trees) > 1 and per_padding > per_leaf / 2
        return cls(fixed, max(per_leaf, 1.0), max(per_tree, 0.0), per_padding * is_padded)

    @property
    def leaves_per_tree(self) -> float:
        """How many leaves cost as much as having one more tree."""
        return self.per_tree / self.per_leaf

    def estimate(self, n_leaves: int, n_trees: Ints) -> float:
        """Return the size of a student with these leaves, and these trees for each output."""
        costs = self.fixed, self.per_leaf, self.per_tree, self.per_padding
        return float(np.dot(_terms(n_leaves, n_trees), costs))

    def corrected(self, student: Student, size: int) -> Self:
        """Return the model shifted so that it gives `student` its true `size`."""
        return replace(self, fixed=self.fixed + size - self.estimate(*student.counts()))


def _terms(n_leaves: int, n_trees: Ints) -> tuple[int, ...]:
    padding = max(int(n_trees.max()), 1) * len(n_trees) - n_trees.sum()
    return 1, n_leaves, int(n_trees.sum()), int(padding)
