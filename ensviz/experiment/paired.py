"""Give the 95% interval of a change from the full ensemble, averaged over the splits.

The splits share their rows, so the spread between them is not a measure of chance. Here each row's
influence on the change is summed over the splits that test it, and over its group if it has one.
Those sums are taken as independent, although a row that tests one split helps to train or prune the
others. `python -m benchmarks.split_intervals` measures how often the interval holds the truth.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ensviz._utils.arrays import Floats
from ensviz._utils.progress import checkpoint
from ensviz.evaluation.intervals import margin_of
from ensviz.experiment.fold import Fold
from ensviz.experiment.paths import Curve
from ensviz.pruning.metrics import METRICS, label_influence, probability_influence
from ensviz.pruning.votes import Selection


def margins(curve: Curve, folds: Sequence[Fold], full: Sequence[Fold], metric: str) -> Floats:
    """Return half the width of the interval at each of a curve's sizes, or NaN if rows are too few.

    `folds` are those of the curve's paths. `full` holds the ensembles to compare with, on the same
    test rows. They are the same folds, except for the fair baseline.
    """
    groups, n_rows = full[0].dataset.groups, len(full[0].truth)
    tested = np.concatenate([fold.split.test for fold in full])
    units = tested if groups is None else groups[tested]
    n_units, n_tested = len(np.unique(units)), len(np.unique(tested))
    wholes = [next(_influences(fold, [fold.whole], metric)) for fold in full]
    by_fold = [
        _influences(fold, [path.selection(index) for index in range(len(path.sizes))], metric)
        for fold, path in zip(folds, curve.paths, strict=True)
    ]
    # Two models that agree on these rows may differ on others. As in an adjusted Wald interval, one
    # row that each gets wrong is added, unless the two are the same model.
    unseen = [] if METRICS[metric].of_probabilities else [1 / n_tested] * 2
    is_whole = (curve.kept == full[0].experiment.members).all(axis=0)

    found = np.empty(len(curve.sizes))
    for index, influences in enumerate(zip(*by_fold, strict=True)):
        checkpoint()
        changes = [each - whole for each, whole in zip(influences, wholes, strict=True)]
        sums = np.bincount(units, np.concatenate(changes), n_rows) / len(full)
        is_same = is_whole[index] and np.abs(sums).max() < 1e-12
        margin = 0.0 if is_same else margin_of(np.append(sums, unseen), n_units)
        found[index] = np.nan if margin is None else margin
    return found


def _influences(fold: Fold, selections: Sequence[Selection], metric: str) -> Iterator[Floats]:
    """Yield each selection's influences on its score, one for each of the fold's test rows."""
    rows = fold.split.test
    truth = fold.truth[rows]
    if METRICS[metric].of_probabilities:
        return (probability_influence(metric, p, truth) for p in fold.shares(selections, rows))
    return (label_influence(metric, each, truth) for each in fold.predictions_of(selections, rows))
