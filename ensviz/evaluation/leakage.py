"""Tell whether a model was trained on some rows, from the model alone.

A positive answer is meant to be reliable. A negative one proves nothing: a model of shallow trees
that were grown on samples of the rows keeps too little trace of them.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import gammainc, gammaincc

from ensviz._utils.arrays import Bools, Floats, Ints
from ensviz.model import TreeEnsemble
from ensviz.model.ensemble import Ensemble
from ensviz.model.prediction import Walker
from ensviz.model.tree import Tree

# New rows would fit the leaves' counts with at most this chance, were the leaves independent.
_CHANCE = 1e-9
# If the trees disagree on this many rows and the vote gets all of them right, it is not luck.
_DOUBTFUL_ROWS = 25
_DISTINCT_COUNTS = 12
_PURE_SHARE = 0.9  # of the leaves, in trees that count as fully grown
_MOST_TREES = 200  # more would add time, and little evidence
# Boosting cuts out the same large regions repeatedly, so only its small leaves are independent.
_LARGEST_BOOSTED_LEAF = 50
# With more distinct target values than this, a tree seldom hits a new row's value exactly.
_FEW_VALUES = 20


def looks_trained_on(ensemble: Ensemble, matrix: Floats, truth: Ints) -> bool:
    """Tell whether the rows seem to hold all of a voting ensemble's training rows, or a part."""
    trees = [each for each in ensemble.voters if isinstance(each, Tree) and each.is_binary]
    if len(trees) == len(ensemble.voters) and _fit_leaf_counts(trees, matrix, np.float32, np.inf):
        return True
    return _are_never_outvoted(ensemble.votes(matrix) == truth[:, None], 0.5)


def trees_look_trained_on(ensemble: TreeEnsemble, matrix: Any, truth: Any = None) -> bool:
    """Tell the same of a forest or a boosted model. `truth` holds class indices or true values."""
    trees = [ensemble.trees[index] for index in range(min(len(ensemble.trees), _MOST_TREES))]
    small_leaf = min(_LARGEST_BOOSTED_LEAF, matrix.shape[0] / 10)
    largest_leaf = np.inf if ensemble.is_forest else small_leaf
    if _fit_leaf_counts(trees, matrix, ensemble.dtype, largest_leaf):
        return True
    if truth is None or not ensemble.is_forest:
        return False
    if ensemble.classes is not None:
        is_pure = np.concatenate([tree.value[tree.is_leaf].max(axis=1) > 0.999 for tree in trees])
        if is_pure.mean() < _PURE_SHARE:  # shallow trees are in doubt about new and old rows alike
            return False
    is_right = np.empty((len(truth), len(trees)), bool)
    for index, tree in enumerate(trees):
        leaves = Walker([tree], ensemble.dtype).stops(matrix)[0]
        if ensemble.classes is None:
            is_right[:, index] = np.isclose(tree.value[leaves, 0], truth, rtol=1e-9, atol=0)
        else:
            is_right[:, index] = tree.label[leaves] == truth
    is_continuous = ensemble.classes is None and len(np.unique(truth)) > _FEW_VALUES
    return _are_never_outvoted(is_right, 1 / 3 if is_continuous else 0.5)


def _fit_leaf_counts(trees: Sequence[Tree], matrix: Any, dtype: Any, largest_leaf: float) -> bool:
    """Compare how many rows reach each leaf with how many reached it in training.

    Rows that hold all the training rows leave no leaf short. A part of the training rows overfills
    no leaf, unless the trees were grown on samples. New rows soon do both.
    """
    none_short = none_over = True
    log_chance_none_short = log_chance_none_over = 0.0
    for tree in trees:
        trained = tree.rows[tree.is_leaf]
        if not trained.all():  # the counts are not known
            return False
        leaves = Walker([tree], dtype).stops(matrix)[0]
        now = np.bincount(leaves, minlength=tree.n_nodes)[tree.is_leaf]
        none_short &= bool((now >= trained).all())
        none_over &= bool((now <= trained).all())
        if not (none_short or none_over):
            return False
        # A leaf's count of new rows is about Poisson.
        small = trained[trained <= largest_leaf]
        expected = small * len(leaves) / trained.sum()
        if none_short:
            log_chance_none_short += np.log(gammainc(small, expected)).sum()
        if none_over:
            log_chance_none_over += np.log(gammaincc(small + 1, expected)).sum()
    # Meeting every count exactly cannot be luck, unless the trees keep repeating a few splits.
    if none_short and none_over:
        counts = np.concatenate([tree.rows[tree.is_leaf] for tree in trees])
        if len(np.unique(counts)) >= _DISTINCT_COUNTS:
            return True
    return bool((log_chance_none_short if none_short else log_chance_none_over) < np.log(_CHANCE))


def _are_never_outvoted(is_right: Bools, least_share: float) -> bool:
    """Tell whether each row has `least_share` of the members right, though many rows are in doubt.

    A deep tree is right on each row of its sample, and a row is in most members' samples.
    `is_right` has the shape (rows, members).
    """
    share = is_right.mean(axis=1)
    return bool(share.min() >= least_share and np.count_nonzero(share < 0.85) >= _DOUBTFUL_ROWS)
