"""Give the 95% interval of a change from the full ensemble, averaged over the splits.

The splits share their rows, so the spread between them is not a measure of chance. Here each row's
influence on the change is summed over the splits that test it, and over its group if it has one.
Those sums are taken as independent, although a row that tests one split helps to train or prune the
others. `python -m benchmarks.split_intervals` measures how often the interval holds the truth.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.progress import checkpoint
from ensviz.evaluation.intervals import margin_of
from ensviz.experiment.fold import Fold
from ensviz.experiment.paths import Curve
from ensviz.pruning.metrics import METRICS, label_influence, probability_estimate
from ensviz.pruning.votes import Selection


def margins(curve: Curve, folds: Sequence[Fold], full: Sequence[Fold], metric: str) -> Floats:
    """Return half the width of the interval at each of a curve's sizes, or NaN if rows are too few.

    `folds` are those of the curve's paths. `full` holds the ensembles to compare with, on the same
    test rows. They are the same folds, except for the fair baseline.
    """
    tests = [fold.split.test for fold in full]
    margin_from = margin_function(
        tests, full[0].dataset.groups, counts_rows=not METRICS[metric].of_probabilities
    )
    wholes = [next(_influences(fold, [fold.whole], metric)) for fold in full]
    by_fold = [
        _influences(fold, [path.selection(index) for index in range(len(path.sizes))], metric)
        for fold, path in zip(folds, curve.paths, strict=True)
    ]
    is_whole = (curve.kept == full[0].experiment.members).all(axis=0)

    found = np.empty(len(curve.sizes))
    for index, influences in enumerate(zip(*by_fold, strict=True)):
        checkpoint()
        changes = [each - whole for each, whole in zip(influences, wholes, strict=True)]
        margin = margin_from(changes, bool(is_whole[index]))
        found[index] = np.nan if margin is None else margin
    return found


def margin_function(
    tests: Sequence[Ints], groups: Ints | None, counts_rows: bool
) -> Callable[[Sequence[Floats], bool], float | None]:
    """Return a function that gives half the width of an interval, or None for too few rows.

    `tests` holds each split's test rows. The function takes each split's influences on the change,
    and whether the two models may be the same one. `counts_rows` says that the metric only counts
    right and wrong rows.
    """
    tested = np.concatenate(tests)
    units = tested if groups is None else groups[tested]
    n_units, n_tested = len(np.unique(units)), len(np.unique(tested))
    # Two models that agree on these rows may differ on others. As in an adjusted Wald interval, one
    # row that each gets wrong is added, unless the two are the same model.
    unseen = [1 / n_tested] * 2 if counts_rows else []

    def margin_from(changes: Sequence[Floats], may_be_same: bool) -> float | None:
        sums = np.bincount(units, np.concatenate(changes)) / len(tests)
        if may_be_same and np.abs(sums).max() < 1e-12:
            return 0.0
        return margin_of(np.append(sums, unseen), n_units)

    return margin_from


def _influences(fold: Fold, selections: Sequence[Selection], metric: str) -> Iterator[Floats]:
    """Yield each selection's influences on its score, one for each of the fold's test rows."""
    rows = fold.split.test
    truth = fold.truth[rows]
    if METRICS[metric].of_probabilities:
        shares = fold.shares(selections, rows)
        return (probability_estimate(metric, each, truth).influence for each in shares)
    return (label_influence(metric, each, truth) for each in fold.predictions_of(selections, rows))
