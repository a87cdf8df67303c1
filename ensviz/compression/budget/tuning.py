"""Correct a forest's probabilities before they are copied, as its out-of-bag rows suggest.

A forest's deep leaves remember the noise in the labels, and a mean of trees that disagree is too
unsure. The first is mended by hierarchical shrinkage (Agarwal and others, 2022), and the second by
raising the probabilities to a power. Some doubt is then put back, in case some labels are random.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ensviz._utils.arrays import Bools, Floats
from ensviz._utils.compiled import kernel
from ensviz._utils.progress import checkpoint
from ensviz.compression.budget import teacher_scores
from ensviz.compression.budget.kernels import SEARCH_NAME
from ensviz.compression.refit.sharpening import sharpened
from ensviz.model import Tree, TreeEnsemble

_SHRINKAGES = (0, 2, 8, 32, 128, 512)
_POWERS = 2 ** np.linspace(-0.5, 2, 11)
_DOUBTS = (0, 0.003, 0.01, 0.03, 0.1)
_LEAST_ROWS = 200
_LEAST_PROBABILITY = 1e-3  # so that one surprise among few trees does not decide everything


@dataclass(frozen=True)
class Tuning:
    """The default leaves a model's predictions as they are."""

    shrinkage: float = 0  # a split of this many training rows keeps half of its effect
    power: float = 1
    doubt: float = 0  # the share of a prediction that is replaced by the classes' frequencies
    frequencies: tuple[float, ...] = ()

    def predict(self, model: TreeEnsemble, X: Floats) -> Floats:
        """Return the corrected predictions of `model`."""
        if self.shrinkage:
            model = model.map_trees(lambda tree: _shrunk(tree, [self.shrinkage]))
        predictions = teacher_scores.predict(model, X)
        if not self.frequencies:
            return predictions
        sharp = sharpened(predictions.clip(min=0), self.power)
        return np.asarray(sharp + self.doubt * (np.array(self.frequencies) - sharp))


def tune(forest: TreeEnsemble, X: Floats, labels: Floats, unseen: Iterable[Bools]) -> Tuning:
    """Return the tuning with the least loss, where a row is predicted by trees that never saw it.

    `unseen` has those rows of X for each tree. A row counts by how many trees predict it.
    """
    sums, counts = np.zeros((len(X), len(_SHRINKAGES) * forest.n_outputs)), np.zeros(len(X))
    alone = replace(forest, base_score=np.zeros(sums.shape[1]), weights=np.ones(1))
    for tree, rows in zip(forest.trees, unseen, strict=True):
        checkpoint()
        if not rows.any():
            continue
        shrunk = replace(alone, trees=[_shrunk(tree, _SHRINKAGES)])
        sums[rows] += teacher_scores.predict(shrunk, X[rows])
        counts += rows
    judged = counts > 0
    if judged.sum() < _LEAST_ROWS:
        return Tuning()
    labels, counts, losses = labels[judged], counts[judged], {}
    means = np.hsplit(sums[judged] / counts[:, None], len(_SHRINKAGES))
    for shrinkage, mean in zip(_SHRINKAGES, means, strict=True):
        if forest.classes is None:
            losses[Tuning(shrinkage)] = float(counts @ ((mean - labels) ** 2).sum(axis=1))
        else:
            losses.update(_log_losses(shrinkage, mean, labels, counts))
    return min(losses, key=losses.__getitem__)


def _log_losses(
    shrinkage: float, proba: Floats, labels: Floats, counts: Floats
) -> Iterator[tuple[Tuning, float]]:
    """Yield each tuning of probabilities that have been shrunk already, with its log loss."""
    proba, frequencies = proba.clip(min=0).astype(np.float32), labels.mean(axis=0)
    rows, classes = np.nonzero(labels)
    weights = counts[rows] * labels[rows, classes]
    for power in _POWERS:
        sharp = sharpened(proba, power)[rows, classes]
        for doubt in _DOUBTS:
            given = (sharp + doubt * (frequencies[classes] - sharp)).clip(min=_LEAST_PROBABILITY)
            tuning = Tuning(shrinkage, power, doubt, tuple(frequencies))
            yield tuning, -float(weights @ np.log(given))


def _shrunk(tree: Tree, shrinkages: Sequence[float]) -> Tree:
    """Return the tree with its values under each of `shrinkages`, side by side."""
    value = np.array(tree.value, float, order="C")
    shrunk = np.empty((len(value), len(shrinkages), value.shape[1]))
    nodes = np.array(tree.first_child, np.int64), np.array(tree.rows, float)
    _shrink(*nodes, value, np.array(shrinkages, float), shrunk)
    return replace(tree, value=shrunk.reshape(len(value), -1))


@kernel(SEARCH_NAME, allocates=False)
def _shrink(first_child: Any, rows: Any, value: Any, shrinkages: Any, shrunk: Any) -> None:
    """From the root down, keep less of a split's effect the fewer rows it was chosen on."""
    for k in range(len(shrinkages)):
        for c in range(value.shape[1]):
            shrunk[0, k, c] = value[0, c]
    for node in range(len(value)):
        if first_child[node] >= 0:
            for child in range(first_child[node], first_child[node] + 2):
                for k in range(len(shrinkages)):
                    kept = rows[node] / (rows[node] + shrinkages[k])
                    for c in range(value.shape[1]):
                        effect = value[child, c] - value[node, c]
                        shrunk[child, k, c] = shrunk[node, k, c] + kept * effect
