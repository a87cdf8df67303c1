"""The large model, as compression sees it: only the features that it uses, and its thresholds."""

from dataclasses import replace
from typing import Any

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.progress import checkpoint
from ensviz.model import SplitKind, Tree, TreeEnsemble
from ensviz.model.prediction import in_single_precision
from ensviz.tables.schema.inputs import as_dense


class Teacher:
    """A summary of `model`. Its trees are read one at a time, so few are ever held at once.

    A "narrow" matrix or tree has only the features that the model uses, numbered from 0.
    """

    def __init__(self, model: TreeEnsemble) -> None:
        self.model = model
        self.is_binary, self.depth, self.n_leaves = True, 0, 0
        self.mean_root_value = 0.0  # for a forest of classifiers, the classes' training shares
        splits = []
        for tree in model.trees:
            checkpoint()
            is_split = ~tree.is_leaf
            thresholds = np.where(tree.kind == SplitKind.THRESHOLD, tree.threshold, np.inf)
            splits.append((tree.feature[is_split], thresholds[is_split], tree.rows[is_split] + 1))
            self.is_binary &= tree.is_binary
            self.depth = max(self.depth, tree.depth)
            self.n_leaves += tree.n_leaves
            self.mean_root_value += tree.value[0] / len(model.trees)
        self.mean_leaves = self.n_leaves / len(model.trees)
        feature, self._thresholds, self._rows = map(np.concatenate, zip(*splits, strict=True))
        if model.dtype == np.float32:
            self._thresholds = in_single_precision(self._thresholds)
        self.features: Ints = np.unique(feature) if len(feature) else np.zeros(1, np.intp)
        self._narrow_index = np.zeros(self.features[-1] + 1, np.int32)
        self._narrow_index[self.features] = np.arange(len(self.features))
        self._feature = self._narrow_index[feature]
        # How many training rows pass a split on each feature.
        self.importance = np.maximum(np.bincount(self._feature, self._rows, len(self.features)), 1)

    @property
    def narrow_model(self) -> TreeEnsemble:
        """The model, for a narrow matrix."""
        n_categories = self.model.n_categories[self.features]
        return replace(self.model.map_trees(self.narrowed), n_categories=n_categories)

    def narrow(self, matrix: Any) -> Floats:
        """Return the used features of a matrix, dense and finite but for NaN."""
        dense = np.ascontiguousarray(as_dense(matrix[:, self.features]), self.model.dtype)
        largest = np.finfo(dense.dtype).max
        return dense.clip(-largest, largest, out=dense)

    def narrowed(self, tree: Tree) -> Tree:
        """Renumber a tree's features for a narrow matrix."""
        return replace(tree, feature=self._narrow_index[np.where(tree.is_leaf, 0, tree.feature)])

    def widened(self, tree: Tree) -> Tree:
        """Renumber a narrow tree's features as the model does."""
        feature = np.where(tree.is_leaf, 0, self.features[tree.feature])
        return replace(tree, feature=feature.astype(np.int32))

    def candidate_thresholds(self, width: int) -> Floats:
        """Return (used features, width) thresholds to try, sorted and padded with infinity.

        They are the model's own, since its predictions change nowhere else. Where it has too many,
        they are spread evenly over the training rows that pass those splits.
        """
        edges = np.full((len(self.features), width), np.inf, self.model.dtype)
        order = np.argsort(self._feature, kind="stable")
        ends = np.cumsum(np.bincount(self._feature, minlength=len(edges)))
        for row, splits in zip(edges, np.split(order, ends[:-1]), strict=True):
            distinct, which = np.unique(self._thresholds[splits], return_inverse=True)
            if len(distinct) >= width:
                below = np.cumsum(np.bincount(which, self._rows[splits]))
                marks = (np.arange(width - 1) + 0.5) / (width - 1) * below[-1]
                distinct = np.unique(distinct[np.searchsorted(below, marks)])
            row[: len(distinct)] = distinct
        return edges
