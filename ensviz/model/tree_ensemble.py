"""The one form of a tree model. Every format is read into it, and written from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from ensviz._utils.arrays import Floats, Ints, Labels, row_blocks
from ensviz.model.links import Link, predictions_from_raw
from ensviz.model.prediction import Walker
from ensviz.model.tree import Tree

# Trees are walked this many at a time, so that a large model is never held twice in memory.
_TREES_PER_BATCH = 32


class LazyTrees(Sequence[Tree]):
    """Makes each tree when it is asked for, since a second copy of a large forest may not fit."""

    def __init__(self, make: Callable[[int], Tree], count: int) -> None:
        self._indices, self._make = range(count), make

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self._make(each) for each in self._indices[index]]
        return self._make(self._indices[index])


@dataclass(frozen=True, eq=False, kw_only=True)
class TreeEnsemble:
    """A model that predicts `inverse link(base_score + the sum of its trees' leaf values)`.

    A forest has the identity link, no base score, and `weights` that make the sum a mean. Its
    leaves hold class probabilities or regression values. A boosted model has no weights, and its
    leaves hold one raw score each, with the learning rate already applied.

    It takes a (rows, features) matrix of `dtype`, in which a category is a code from 0 up and a
    missing value is NaN. Turning a user's table into that matrix is not its job.
    """

    trees: Sequence[Tree]  # a reader may convert each tree only when it is asked for
    base_score: Floats  # (outputs,) a boosted model of two classes has one output
    n_categories: Ints  # (features,) how many codes a native category has, or 0 for a number
    link: Link = "identity"
    classes: Labels | None = None  # None for a regressor
    weights: Floats | None = None  # (trees,) for a forest
    # (trees,) the output that each tree adds its one value to, where boosting grows a tree for
    # each class. None if every tree has a value for every output.
    tree_outputs: Ints | None = None
    # (features,) 1 or -1 where the last output may only rise or only fall with the feature.
    monotonic: Ints | None = None
    dtype: Any = np.float32  # the precision in which the model's library compares with thresholds

    @classmethod
    def forest(
        cls, trees: Sequence[Tree], n_features: int, weights: Floats | None = None, **fields: Any
    ) -> "TreeEnsemble":
        """Build the model that averages `trees`. `fields` may set or replace any other field."""
        defaults: dict[str, Any] = {
            "base_score": np.zeros(trees[0].value.shape[1]),
            "n_categories": np.zeros(n_features, np.intp),
            "weights": np.full(len(trees), 1 / len(trees)) if weights is None else weights,
        }
        return cls(trees=trees, **defaults | fields)

    @property
    def is_forest(self) -> bool:
        return self.weights is not None

    @property
    def n_features(self) -> int:
        return len(self.n_categories)

    @property
    def n_outputs(self) -> int:
        return len(self.base_score)

    @property
    def n_leaves(self) -> int:
        return sum(tree.n_leaves for tree in self.trees)

    def first(self, count: int) -> "TreeEnsemble":
        """Return the model of the first `count` trees. A forest then averages those equally."""
        trees = list(self.trees[:count])
        weights = None if self.weights is None else np.full(len(trees), 1 / len(trees))
        outputs = None if self.tree_outputs is None else self.tree_outputs[:count]
        return replace(self, trees=trees, weights=weights, tree_outputs=outputs)

    def map_trees(self, change: Callable[[Tree], Tree]) -> "TreeEnsemble":
        """Return the model with `change` applied to each tree, whenever that tree is asked for."""
        trees = self.trees
        return replace(self, trees=LazyTrees(lambda index: change(trees[index]), len(trees)))

    def raw_scores(self, matrix: Any) -> Floats:
        """Return the (rows, outputs) scores before the inverse link."""
        raw = np.tile(self.base_score.astype(float), (matrix.shape[0], 1))
        numbered = enumerate(self.trees)
        while batch := dict(islice(numbered, _TREES_PER_BATCH)):
            walker = Walker(list(batch.values()), self.dtype)
            for rows in row_blocks(len(raw), 2 * _TREES_PER_BATCH):
                outcomes = walker.outcomes(matrix[rows])
                for number, (table, index) in zip(batch, outcomes, strict=True):
                    scaled = table if self.weights is None else table * self.weights[number]
                    if self.tree_outputs is None:
                        raw[rows] += scaled.take(index, axis=0)
                    else:
                        raw[rows, self.tree_outputs[number]] += scaled.take(index)
        return raw

    def predict(self, matrix: Any) -> Floats:
        """Return (rows, classes) probabilities, or a regressor's (rows, 1) values."""
        return predictions_from_raw(self.raw_scores(matrix), self.link)
