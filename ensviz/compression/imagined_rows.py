"""Draw rows from a model's own trees, for when the user's rows cannot be trusted.

A tree records how its training rows divided at each split. Following those shares down a few trees
confines a row to a box in which training rows probably lay.
"""

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.progress import checkpoint
from ensviz.compression.teacher import Teacher
from ensviz.model import SplitKind, Tree

_ROWS_PER_BATCH = 2000
_TREES_PER_BATCH = 12
_VALUES_PER_FEATURE = 64


def imagine_rows(teacher: Teacher, count: int, rng: np.random.Generator) -> Floats:
    """Return `count` rows of the teacher's narrow matrix."""
    model, edges = teacher.narrow_model, teacher.candidate_thresholds(_VALUES_PER_FEATURE)
    X = np.empty((count, len(edges)), model.dtype)
    largest = np.finfo(model.dtype).max
    for first in range(0, count, _ROWS_PER_BATCH):
        checkpoint()
        batch = X[first : first + _ROWS_PER_BATCH]
        low, high = np.full(batch.shape, -np.inf), np.full(batch.shape, np.inf)
        for index in rng.integers(len(model.trees), size=_TREES_PER_BATCH):
            _confine(model.trees[index], low, high, rng)
        for feature, values in enumerate(edges):
            # Any threshold above `low` will do for a value, and the padding stands for "above all".
            last = np.searchsorted(values, high[:, feature]).clip(max=values.argmax())
            start = np.minimum(np.searchsorted(values, low[:, feature], "right"), last)
            drawn = values[rng.integers(start, last, endpoint=True)]
            batch[:, feature] = np.minimum(drawn, high[:, feature]).clip(-largest, largest)
            if n_categories := model.n_categories[feature]:
                batch[:, feature] = rng.integers(n_categories, size=len(batch))
    return X


def _confine(tree: Tree, low: Floats, high: Floats, rng: np.random.Generator) -> None:
    """Send each row down a random path that its box allows, and shrink the box to that path."""
    rows = np.arange(len(low))
    nodes: Ints = np.zeros(len(low), np.intp)
    while len(rows := rows[(is_split := ~tree.is_leaf[nodes])]):
        nodes = nodes[is_split]
        first, cells = tree.first_child[nodes], (rows, tree.feature[nodes])
        right = rng.random(len(rows)) < (tree.rows[first + 1] + 0.5) / (tree.rows[nodes] + 1)
        is_number = tree.kind[nodes] == SplitKind.THRESHOLD
        limit = np.where(is_number, tree.threshold[nodes], np.nan)
        right = (right | (limit <= low[cells])) & ~(limit >= high[cells])
        low[cells] = np.where(right, np.fmax(low[cells], limit), low[cells])
        high[cells] = np.where(right, high[cells], np.fmin(high[cells], limit))
        nodes = first + right
