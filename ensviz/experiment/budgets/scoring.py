"""Score the models of a trial, and choose the budget to recommend."""

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz.evaluation import scores
from ensviz.evaluation.scores import Estimate
from ensviz.experiment.budgets.applicability import IN_TARGET_UNITS, metrics_for
from ensviz.experiment.budgets.trials import Candidate, Trial
from ensviz.experiment.recommendation import DRAWS, MOST_ROWS, Rehearsal, drawn_labels
from ensviz.pruning.metrics import estimate
from ensviz.tables import Dataset

_REGRESSION = {"r2": scores.r2, "rmse": scores.rmse, "mae": scores.mae}
_SAFETY = 3  # times a classifier's expected loss
_POWERS = (1, 1.5, 2, 3, 5)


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


def rehearsal_of(trial: Trial, dataset: Dataset, metric: str, seed: int) -> Rehearsal:
    """Return a cautious loss for each budget, from a trial that saw no test row.

    A regression's loss is the measured one. That is too noisy for a classifier, which gets the
    expected loss of `experiment.recommendation`. To either is added the standard error
    that the loss would have on as many rows as the data set has. The expected loss never sees a
    gain, so the upper end of the measured loss's 95% interval is used wherever that is lower.
    """
    truth, about = truth_of(dataset)[trial.test], metrics_for(dataset)[metric]
    believed, rows, factor = truth, np.arange(len(truth)), 1
    if not dataset.is_regression:
        rng = np.random.default_rng(seed)
        sample = rng.permutation(rows)[:MOST_ROWS]
        believed = drawn_labels(
            _calibrated(trial.full.values, dataset.codes[trial.test])[sample], rng
        )
        rows, factor = sample.repeat(DRAWS), _SAFETY
    # Models that agree on a few rows may differ on others, so one row for each is added.
    unseen = 2 / len(truth) ** 2 if about.percent else 0
    full, level = score(metric, trial.full, truth), score(metric, trial.full, believed, rows).value
    losses = []
    for model in trial.compressed.values():
        loss = -about.gain(score(metric, model, believed, rows).value - level)
        measured = score(metric, model, truth)
        error = np.sqrt(np.sum((measured.influence - full.influence) ** 2) + unseen)
        at_most = 1.96 * error - about.gain(measured.value - full.value)
        losses.append(min(factor * loss + error * np.sqrt(len(truth) / len(dataset.y)), at_most))
    unit = (level or 1) if metric in IN_TARGET_UNITS else 1
    return Rehearsal(np.array(list(trial.compressed)), np.array(losses) / unit)


def _calibrated(proba: Floats, truth: Ints) -> Floats:
    """Raise probabilities to the power that fits the labels best.

    A forest is often right where it is unsure, and then disagreeing with it costs more than its own
    probabilities say.
    """
    powers = (proba**power for power in _POWERS)
    scaled = (each / each.sum(axis=1, keepdims=True) for each in powers)
    return np.asarray(min(scaled, key=lambda each: scores.brier(each, truth).value))
