"""Recommend the smallest size whose loss should stay within a tolerance, without any test row.

Pruning is rehearsed inside the first split. Some of its training or pruning rows are held back, the
method chooses members without them, and each size is judged on them in two ways:

- The *measured* loss uses their labels. It can show that pruning helps, but it is noisy.
- The *expected* loss takes the full ensemble's probabilities for the truth. It is steady, but it
  counts every disagreement with the full ensemble against the pruned one.

`python -m benchmarks.recommendation` measures how often the result keeps its promise.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz.experiment.fold import Fold
from ensviz.experiment.paths import Curve
from ensviz.model.voting import TIE
from ensviz.pruning.metrics import METRICS, score_shares

DRAWS = 20  # labels for each row, which together stand for its probabilities
MOST_ROWS = 1500
# The weight of the measured loss, and the safety factor, by the rows that prune. With the training
# rows there is only one rehearsal, so its labels say too little.
_CAUTION = {"held-out": (0.3, 2.0), "training": (0.0, 7.0)}


@dataclass(frozen=True, eq=False)
class Rehearsal:
    """Hold one method's loss against the full ensemble at some sizes, with a safety factor."""

    sizes: Ints
    losses: Floats

    @classmethod
    def of(cls, curve: Curve, full: Curve, folds: Sequence[Fold], metric: str) -> Self:
        """Judge a curve that was found on `folds`, whose test rows are those held back."""
        measured = (curve.scores(metric) - full.scores(metric)).mean(axis=0)
        each = [_expected_changes(curve, folds, index, metric) for index in range(len(folds))]
        weight, safety = _CAUTION[folds[0].experiment.prune_on]
        change = weight * measured + (1 - weight) * np.mean(each, axis=0)
        return cls(curve.sizes, -METRICS[metric].gain(safety) * change)

    def size_within(self, tolerance: float) -> int | None:
        """Return the smallest size that is within `tolerance`, as is the next size, or None."""
        passes = self.losses <= tolerance + TIE
        holds = passes & np.append(passes[1:], True)  # so that one lucky size is not enough
        return int(self.sizes[holds.argmax()]) if holds.any() else None


def drawn_labels(proba: Floats, rng: np.random.Generator) -> Ints:
    """Return `DRAWS` class codes in turn for each row, which follow its probabilities."""
    quantiles = (np.arange(DRAWS) + rng.random((len(proba), 1))) / DRAWS
    return np.ravel((quantiles[:, :, None] > proba.cumsum(axis=1)[:, None, :-1]).sum(axis=2))


def _expected_changes(curve: Curve, folds: Sequence[Fold], index: int, metric: str) -> Floats:
    """Return each size's change on one fold, were the labels drawn from the full ensemble."""
    fold, path, most = folds[index], curve.paths[index], MOST_ROWS // len(folds)
    rng = np.random.default_rng(fold.seed)
    rows = rng.permutation(fold.split.test)[:most]
    # AdaBoost's own probabilities are all close to uniform, so its vote shares stand in for them.
    believed = replace(fold, experiment=replace(fold.experiment, vote="hard"))
    (truth,) = (believed if fold.voting == "samme" else fold).shares([fold.whole], rows)
    labels = drawn_labels(truth, rng)

    def score(shares: Floats) -> float:
        scores = score_shares(shares.repeat(DRAWS, axis=0), labels, fold.experiment.all_metrics)
        return float(scores[list(METRICS).index(metric)])

    selections = [path.selection(each) for each in range(len(path.sizes))]
    (whole,) = map(score, fold.shares([fold.whole], rows))
    return np.fromiter(map(score, fold.shares(selections, rows)), float) - whole
