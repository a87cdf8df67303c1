"""Predict with a forest's trees quickly, and choose the few whose mean is closest to the whole."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.progress import checkpoint
from ensviz.compression.refit.draft import BLOCK, Draft, add_values
from ensviz.model import Tree, TreeEnsemble
from ensviz.model.prediction import predict_values

# Trees are chosen from a matrix of every tree's errors, which has at most this many cells and rows.
_CHOICE_CELLS = 10_000_000
_CHOICE_ROWS = 1000
_TREES_PER_BATCH = 5


def mean_values(trees: Iterable[Tree], X: Floats, n_outputs: int) -> Floats:
    """Return the trees' (rows, outputs) mean, in single precision."""
    total, count, waiting = np.zeros((len(X), n_outputs), np.float32), 0, iter(trees)
    # A few trees take each block of rows in turn, while it is in the processor's cache.
    while batch := list(islice(waiting, _TREES_PER_BATCH)):
        count += len(batch)
        for tree in batch:
            if not tree.is_binary:
                total += predict_values(tree, X)
        drafts = [Draft.of(tree) for tree in batch if tree.is_binary]
        for first in range(0, len(X), BLOCK):
            checkpoint()
            rows = slice(first, first + BLOCK)
            for draft in drafts:
                add_values(total[rows], draft.value, draft.apply(X[rows]))
    total /= count
    return total


def error_gram(forest: TreeEnsemble, X: Floats, whole: Floats) -> Floats:
    """Return the mean product of each two trees' departures from `whole`, on some rows."""
    count = max(1, min(_CHOICE_ROWS, _CHOICE_CELLS // (len(forest.trees) * forest.n_outputs)))
    X, whole = X[:count], whole[:count]
    errors = np.empty((len(forest.trees), whole.size), np.float32)
    for row, tree in zip(errors, forest.trees, strict=True):
        row[:] = (mean_values([tree], X, forest.n_outputs) - whole).ravel()
    return np.asarray(errors @ errors.T / len(X), dtype=float)


def choose_trees(gram: Floats, size: int) -> Ints:
    """Add, one at a time, the tree that brings the mean of those chosen closest to the forest."""
    rise, chosen = gram.diagonal().copy(), []
    for _ in range(size):
        chosen.append(best := int(rise.argmin()))
        rise += 2 * gram[best]
        rise[best] = np.inf
    return np.sort(chosen)
