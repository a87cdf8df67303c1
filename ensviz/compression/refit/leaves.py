"""Fit the leaves' values jointly, with the splits left as they are.

This minimises the squared distance between the trees' mean and the target, a tree at a time (after
Ren, Cao, Wei and Sun, 2015). A classifier's leaves are kept on the probability simplex.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ensviz._utils.arrays import Floats
from ensviz._utils.progress import checkpoint
from ensviz.compression.simplex import onto_simplex
from ensviz.model.prediction import Walker
from ensviz.model.tree import Tree

# A leaf's present value counts for this many rows.
_RIDGE = 5.0
_PASSES = 5


def best_values(
    sums: Floats, counts: Floats, present: Floats, is_classifier: bool, ridge: Any = _RIDGE
) -> Floats:
    """Return the best values for leaves with these sums of targets, and counts of rows."""
    ridge = np.reshape(np.float32(ridge), (-1, 1))
    means: Floats = (sums + ridge * present) / (counts[:, None] + ridge)
    return onto_simplex(means) if is_classifier else means


def refit_leaves(
    trees: Sequence[Tree], X: Floats, target: Floats, extra_ridge: float, is_classifier: bool
) -> list[Tree]:
    """Return any trees, C4.5's too, with new values. The old ones count for `extra_ridge` rows."""
    shares = list(Walker(trees).leaf_shares(X))
    values = [tree.value for tree in trees]
    residual = len(trees) * target.astype(float)
    for share, value in zip(shares, values, strict=True):
        residual -= share @ value
    for _ in range(_PASSES):
        for index, (tree, share) in enumerate(zip(trees, shares, strict=True)):
            checkpoint()
            rows = share.sum(axis=0)
            # Exact where each row reaches one leaf, and a safe step where it is shared out.
            sums = share.T @ residual + rows[:, None] * values[index]
            value = best_values(sums, rows, tree.value, is_classifier, _RIDGE + extra_ridge)
            residual -= share @ (value - values[index])
            values[index] = value
    return [replace(tree, value=value) for tree, value in zip(trees, values, strict=True)]
