"""Score the models of a trial, and choose the budget to recommend."""

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz.evaluation import scores
from ensviz.evaluation.scores import Estimate
from ensviz.experiment.budgets.applicability import metrics_for
from ensviz.experiment.budgets.trials import Candidate, Trial
from ensviz.experiment.recommendation import DRAWS, MOST_ROWS, Rehearsal, drawn_labels
from ensviz.pruning.metrics import estimate
from ensviz.tables import Dataset

_REGRESSION = {"r2": scores.r2, "rmse": scores.rmse, "mae": scores.mae}
# The weight of the measured loss against the expected one, and the margin for chance.
_MEASURED_WEIGHT, _STANDARD_ERRORS = 0.3, 1.0


def truth_of(dataset: Dataset) -> Floats | Ints:
    """Return each row's class code, or its true value."""
    return dataset.y.to_numpy() if dataset.is_regression else dataset.codes


def score(
    metric: str, model: Candidate, truth: Floats | Ints, rows: Ints | slice = slice(None)
) -> Estimate:
    """Score a model on its test rows, or on those at the positions `rows`, which `truth` is for."""
    if metric not in _REGRESSION:
        return estimate(metric, model.values[rows], model.predicted[rows], truth.astype(np.intp))
    if metric == "r2" and np.ptp(truth) == 0:  # nothing is there to explain
        return Estimate(0.0, np.zeros(len(truth)))
    return _REGRESSION[metric](model.values[rows, 0], truth.astype(float))


def rehearsed_losses(trial: Trial, dataset: Dataset, metric: str, seed: int) -> Floats:
    """Return each budget's measured loss, expected loss and standard error, as (3, budgets).

    The two losses are as in `experiment.recommendation`. The standard error is the one that the
    loss would have on as many rows as the data set has.

    A regression's expected loss takes the original's values, with its residuals shuffled, for the
    truth.
    """
    truth, rng = truth_of(dataset)[trial.test], np.random.default_rng(seed)
    sample = rng.permutation(len(truth))[:MOST_ROWS]
    rows, believed = sample.repeat(DRAWS), trial.full.values
    if dataset.is_regression:
        imagined = believed[rows, 0] + rng.choice(truth - believed[:, 0], len(rows))
    else:
        imagined = drawn_labels(believed[sample], rng)
    full, full_imagined = (
        score(metric, trial.full, truth),
        score(metric, trial.full, imagined, rows),
    )
    sign, found = -metrics_for(dataset)[metric].gain(1), []
    for model in trial.compressed.values():
        real, expected = score(metric, model, truth), score(metric, model, imagined, rows)
        variance = np.sum((real.influence - full.influence) ** 2) * len(truth) / len(dataset.y)
        losses = real.value - full.value, expected.value - full_imagined.value
        found.append([*(sign * each for each in losses), variance**0.5])
    return np.transpose(found)


def rehearsal_of(trial: Trial, dataset: Dataset, metric: str, seed: int) -> Rehearsal:
    """Return the cautious loss at each budget of a trial that saw no test row."""
    measured, expected, error = rehearsed_losses(trial, dataset, metric, seed)
    losses = _MEASURED_WEIGHT * measured + (1 - _MEASURED_WEIGHT) * expected
    return Rehearsal(np.array(list(trial.compressed)), losses + _STANDARD_ERRORS * error)
