"""Train lesson 7's rival: a small random forest that learns from the labels alone.

It may have as many leaves as the refit that it is compared with. It can spend them on a few large
trees or on many small ones, and cross-validation on the training rows decides which.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.progress import checkpoint, stage
from ensviz.evaluation.intervals import Change, change_in_score
from ensviz.evaluation.scores import brier
from ensviz.experiment import Screen, View
from ensviz.experiment.fold import Fold
from ensviz.tables.schema import Schema
from ensviz.training import make_splits

MEMBERS = 100
_TREE_COUNTS = (1, 2, 4, 8, 16, 32, 64)
_MAX_FEATURES = ("sqrt", None)


def forest_view(data: str, depth: int | None, seed: int, size: int) -> View:
    """Return the settings that shrink a random forest to `size` trees, with no rows held out."""
    return View.of(
        data=data,
        ensemble="random-forest",
        depth=depth,
        members=MEMBERS,
        seed=seed,
        prune_on="training",
        vote="soft",
        methods=("refit", "eigcons", "unpruned"),
        metric="brier",
        ratio=size / MEMBERS,
    )


@dataclass(frozen=True)
class Retrained:
    """The test scores of a retrained forest that is no larger than one refit."""

    leaves: int  # the refit's, averaged over the splits
    brier: float  # averaged over the splits
    from_refit: Change  # the Brier score's change from the refit to this forest

    @classmethod
    def of(cls, screen: Screen, sizes: Sequence[int]) -> dict[int, Self]:
        """Retrain a forest on each split of a `forest_view`, for the refit at each size."""
        budgets, refits, rivals = [], [], []
        for split, fold in enumerate(screen.folds):
            selections = [screen.curves["refit"].selection(split, size) for size in sizes]
            # A binary tree of n nodes has (n + 1) / 2 leaves.
            budgets.append([(fold.nodes(each) + len(each)) // 2 for each in selections])
            refits.append(list(fold.shares(selections, fold.split.test)))
            with stage("Retraining small forests", split, len(screen.folds)):
                rivals.append(_test_proba(fold, budgets[-1]))
        truths = [fold.truth[fold.split.test] for fold in screen.folds]
        found = {}
        for index, size in enumerate(sizes):
            refit, rival = ([each[index] for each in side] for side in (refits, rivals))
            # Every row is a test row of exactly one split, so the splits' rows can be pooled.
            before, after = (brier(np.vstack(p), np.concatenate(truths)) for p in (refit, rival))
            found[size] = cls(
                round(float(np.mean(budgets, axis=0)[index])),
                float(np.mean([each.value for each in map(brier, rival, truths)])),
                change_in_score(before, after),
            )
        return found


def _test_proba(fold: Fold, budgets: Sequence[int]) -> list[Floats]:
    """Return the probabilities on a fold's test rows of a retrained forest for each budget."""
    train, table = fold.split.train, fold.dataset.X
    X = Schema.fit(table, "indicators", train).transform(table)
    forests = retrained_forests(X[train], fold.truth[train], budgets, fold.seed)
    return [_with_every_class(f.predict_proba(X[fold.split.test]), f, fold.truth) for f in forests]


def _with_every_class(proba: Floats, forest: Any, y: Ints) -> Floats:
    """Add a column of zeros for each class in `y` that the forest never saw."""
    return np.asarray(proba @ np.eye(y.max() + 1)[forest.classes_])


class ForestShape(NamedTuple):
    """The settings of a small forest, under scikit-learn's names."""

    n_estimators: int
    max_leaf_nodes: int
    max_features: str | None

    def fit(self, X: Floats, y: Ints, seed: int) -> Any:
        """Return a RandomForestClassifier of this shape, fitted to the rows."""
        from sklearn.ensemble import RandomForestClassifier

        checkpoint()
        return RandomForestClassifier(**self._asdict(), random_state=seed).fit(X, y)


def retrained_forests(X: Floats, y: Ints, budgets: Sequence[int], seed: int) -> list[Any]:
    """Return, for each budget of leaves, the fitted forest whose shape cross-validates best."""
    shapes = [
        [
            ForestShape(n_trees, budget // n_trees, features)
            for n_trees, features in product(_TREE_COUNTS, _MAX_FEATURES)
            if budget // n_trees >= 2
        ]
        for budget in budgets
    ]
    scores = cross_validated_brier(X, y, [shape for some in shapes for shape in some], seed)
    return [min(some, key=scores.__getitem__).fit(X, y, seed) for some in shapes]


def cross_validated_brier(
    X: Floats, y: Ints, shapes: Sequence[ForestShape], seed: int
) -> dict[ForestShape, float]:
    """Return the Brier score of each shape, over three folds of the rows.

    Fitting every shape would take most of a minute. But scikit-learn grows a tree one leaf at a
    time, so a smaller forest is the first nodes of the first trees of a larger one.
    """
    totals = dict.fromkeys(shapes, 0.0)
    for split, features in product(make_splits(y, seed, prune_on="training"), _MAX_FEATURES):
        largest = ForestShape(max(_TREE_COUNTS), len(y), features)
        forest = largest.fit(X[split.train], y[split.train], seed)
        held_out = X[split.test].astype(np.float32)
        trees = [(tree.tree_, tree.tree_.decision_path(held_out)) for tree in forest]
        for shape in (each for each in totals if each.max_features == features):
            cut = [_cut_proba(*each, shape.max_leaf_nodes) for each in trees[: shape.n_estimators]]
            proba = _with_every_class(np.mean(cut, axis=0), forest, y)
            totals[shape] += brier(proba, y[split.test]).value * len(held_out)
    return {shape: total / len(y) for shape, total in totals.items()}


def _cut_proba(tree: Any, paths: Any, n_leaves: int) -> Floats:
    """Return the probabilities that a tree gave when it had grown only `n_leaves` leaves.

    `paths` is the tree's sparse `decision_path`, which lists the nodes that each row passes.
    """
    grown = np.where(paths.indices < 2 * n_leaves - 1, paths.indices, 0)
    return np.asarray(tree.value[np.maximum.reduceat(grown, paths.indptr[:-1]), 0])
