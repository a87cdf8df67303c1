"""Tell from its trees which monotonic constraints a model was trained with.

XGBoost's model files do not record the constraints, which a smaller model must still not break.
"""

from collections.abc import Sequence

import numpy as np

from ensviz._utils.arrays import Ints
from ensviz.model import SplitKind, Tree


def evident_constraints(trees: Sequence[Tree], n_features: int) -> Ints:
    """Return 1 or -1 for each feature that shows the marks of a constraint, and else 0.

    Under a constraint, no leaf on one side of a split passes any leaf on the other. Shallow trees
    often keep such an order by themselves, so a second mark is needed: the two sides of some split
    have been clipped to the very same bound. A constraint that never clipped both is not found.
    """
    rises, falls = np.ones((2, n_features), bool)
    is_clipped = np.zeros(n_features, bool)
    for tree in trees:
        lowest, highest = tree.value[:, 0].tolist(), tree.value[:, 0].tolist()
        for node in np.flatnonzero(~tree.is_leaf)[::-1].tolist():
            left, feature = int(tree.first_child[node]), tree.feature[node]
            lowest[node], highest[node] = (
                min(lowest[left : left + 2]),
                max(highest[left : left + 2]),
            )
            if tree.kind[node] == SplitKind.THRESHOLD:
                rise, fall = lowest[left + 1] - highest[left], lowest[left] - highest[left + 1]
                rises[feature] &= rise >= 0
                falls[feature] &= fall >= 0
                is_clipped[feature] |= max(rise, fall) == 0 and lowest[node] < highest[node]
    return np.asarray((rises.astype(np.intp) - falls) * is_clipped)
