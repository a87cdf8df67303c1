"""Build C4.5 trees: presort the training rows once, then grow and prune for any row weights."""

import os
import sys
from functools import cache
from statistics import NormalDist

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.errors import InputError
from ensviz._utils.progress import checkpoint
from ensviz.model.tree import Tree
from ensviz.training.c45.finish import finish
from ensviz.training.c45.grow import grow
from ensviz.training.c45.prune import prune
from ensviz.training.c45.workspace import (
    MAX_COUNTED_VALUES,
    TOO_SLOW,
    Workspace,
    prepare,
    usual_nodes,
)

# Every split on a nominal column has a node for each category, and each node has a weight for each
# class, so a small table can need gigabytes. These limits and the workspace's refuse such a tree.
# They hold only where this variable is 1, as on a server, whose visitors share one machine.
_LIMITS_VARIABLE = "ENSVIZ_C45_LIMITS"
_SPARE_STEPS, _SPARE_STEPS_PER_CELL = 300_000_000, 200  # the first takes about half a second
_MAX_SHARES = 2_500_000  # nodes times classes, in a pruned tree that has more than the usual nodes


class Builder:
    """Build C4.5 trees on one training set. Several threads may call `build` at once."""

    def __init__(
        self,
        X: Floats,
        y: Ints,
        categories: Ints,
        n_classes: int,
        n_declared: int = 0,
        confidence: float = 0.25,
        min_leaf: float = 2,
    ) -> None:
        """Presort the rows `X`, whose classes `y` are codes below `n_classes`.

        `categories` gives each column's number of declared categories, or 0 for a numeric column.
        `n_declared` is the number of declared classes, which may include some that never occur.
        """
        self._table = prepare(X, y, categories, n_classes, max(n_classes, n_declared))
        self._min_leaf = float(min_leaf)
        self._confidence = float(confidence), NormalDist().inv_cdf(1 - confidence)
        self._is_limited = os.environ.get(_LIMITS_VARIABLE) == "1"
        self._idle: list[Workspace] = []

    def build(self, weights: Floats | None = None, features: Ints | None = None) -> Tree:
        """Return the pruned tree for these row `weights`, splitting only on `features`.

        Under the limits, raise InputError if it would take far more time or memory than the table's
        size suggests.
        """
        n_features, n_rows = self._table.values.shape
        weights = np.ones(n_rows) if weights is None else np.array(weights, dtype=np.float64)
        # C4.5 treats a weight as a count of rows, so scale up boosting's weights, which sum to 1.
        weights *= max(1.0, np.count_nonzero(weights) / weights.sum())
        columns = np.array(range(n_features) if features is None else features, dtype=np.int64)
        try:
            space = self._idle.pop()
        except IndexError:
            space = Workspace(self._table, self._is_limited)
        while (n_nodes := self._grow_and_prune(weights, columns, space)) < 0:
            if n_nodes == TOO_SLOW or not space.enlarge(n_nodes):
                raise self._refusal("too long" if n_nodes == TOO_SLOW else "too much memory")
        most_nodes = max(usual_nodes(self._table), _MAX_SHARES // self._table.n_classes)
        if self._is_limited and n_nodes > most_nodes:
            raise self._refusal("too much memory")
        first_child, n_children, feature = np.empty((3, n_nodes), np.int32)
        threshold, missing, rows = np.empty((3, n_nodes))
        proba = np.empty((n_nodes, self._table.n_classes))
        finish(space.work, first_child, n_children, feature, threshold, missing, proba, rows)
        self._idle.append(space)
        return Tree.from_stored(
            proba,
            first_child=first_child,
            n_children=n_children,
            feature=feature,
            threshold=threshold,
            missing=missing,
            rows=rows,
        )

    def _grow_and_prune(self, weights: Floats, columns: Ints, space: Workspace) -> int:
        checkpoint()
        table, work = self._table, space.work
        scratch = space.entries, space.whole, space.fractional, space.candidates
        steps = _SPARE_STEPS + _SPARE_STEPS_PER_CELL * table.values.size
        steps = steps if self._is_limited else sys.maxsize
        n_nodes = grow(table, weights, columns, self._min_leaf, work, *scratch, steps)
        return n_nodes if n_nodes < 0 else prune(table, weights, work, n_nodes, *self._confidence)

    def _refusal(self, cost: str) -> InputError:
        table = self._table
        said = f"A C4.5 tree would take {cost} on this table."
        missing = "a row with a missing value goes down every branch"
        if (widest := int(table.categories.max())) <= MAX_COUNTED_VALUES:
            return InputError(
                f"{said} In C4.5, {missing}. Leave out the columns with the most missing values, "
                "or use another base learner."
            )
        return InputError(
            f"{said} It has {table.n_classes:,} classes and a column with {widest:,} categories. "
            f"C4.5 gives each category a branch, and {missing}. Leave out such columns, merge "
            "their rare categories, or use another base learner."
        )


@cache
def compile_all() -> None:
    """Compile the kernels now, so that worker threads, which cannot report progress, need not."""
    X = np.arange(4, dtype=np.float32)[:, None]
    Builder(X, np.array([0, 0, 1, 1]), np.zeros(1, int), 2).build()
