"""Compute the scores of predictions, from plain arrays.

`truth` and `predicted` hold classes as column indices into the probabilities, or else a regressor's
numbers. A score comes as an `Estimate`, from which `intervals` derives the uncertainty of a change.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ensviz._utils.arrays import Bools, Floats, Ints

# Log loss clips probabilities at this value, or one confident mistake would make it infinite.
MIN_PROBABILITY = 0.001
_CLEARLY_RARER = 0.45  # below a half, so that the splits of even classes all pick the same one
_RANKING_DECIMALS = 9  # rounding noise must not break a tie between two probabilities


@dataclass(frozen=True)
class Metric:
    """Describe how a metric is named, compared and displayed."""

    name: str  # as it reads inside a sentence
    higher_is_better: bool = False
    percent: bool = True  # whether it is a fraction that is shown as a percentage
    of_probabilities: bool = False  # These metrics cost far more, and are computed only on request.
    decimals: int = 3  # that are shown, counted on the fraction for a percentage

    def gain(self, difference: float) -> float:
        """Return a difference in this metric, signed so that a positive value is better."""
        return difference if self.higher_is_better else -difference


# The metrics of `compare_models`, by their keys in its result.
SCORES = {
    "error": Metric("error"),
    "log_loss": Metric("log loss", percent=False, of_probabilities=True),
    "brier": Metric("Brier score", percent=False, of_probabilities=True),
    "auc": Metric("AUC", higher_is_better=True, percent=False, of_probabilities=True),
    "average_precision": Metric(
        "average precision", higher_is_better=True, percent=False, of_probabilities=True
    ),
    "recall": Metric("recall", higher_is_better=True),
    "precision": Metric("precision", higher_is_better=True),
    "rmse": Metric("RMSE", percent=False),
    "mae": Metric("MAE", percent=False),
    "r2": Metric("R²", higher_is_better=True, percent=False),
}


class Estimate(NamedTuple):
    """A score, and how much each row contributes to its sampling error."""

    value: float
    # (rows,) the derivative of the score by each row's weight. These sum to zero, and the sum of
    # their squares estimates the score's variance (the infinitesimal jackknife).
    influence: Floats


def mean_of(losses: Floats) -> Estimate:
    """Return the mean of the rows' losses."""
    mean = float(losses.mean())
    return Estimate(mean, (losses - mean) / len(losses))


def log_loss(proba: Floats, truth: Ints) -> Estimate:
    """Return the log loss, with each probability raised to at least `MIN_PROBABILITY`."""
    return mean_of(-np.log(np.maximum(proba[np.arange(len(truth)), truth], MIN_PROBABILITY)))


def brier(proba: Floats, truth: Ints) -> Estimate:
    """Return the Brier score, summed over all the classes, so that it lies between 0 and 2."""
    return mean_of((proba**2).sum(axis=1) - 2 * proba[np.arange(len(truth)), truth] + 1)


def auc(proba: Floats, truth: Ints) -> float:
    """Return the macro-averaged one-vs-rest ROC AUC over the true classes. A tie counts half."""
    areas, proba = [], proba.round(_RANKING_DECIMALS)
    for label in np.flatnonzero(np.bincount(truth)):
        positives, negatives = proba[truth == label, label], proba[truth != label, label]
        beaten = _twice_outranked(positives, negatives)
        areas.append(beaten.mean() / (2 * len(negatives)) if len(negatives) else 0.5)
    return float(np.mean(areas))


def auc_estimate(proba: Floats, truth: Ints) -> Estimate:
    """Return `auc` with DeLong's influences. The rows must hold at least two classes."""
    labels, rounded = np.flatnonzero(np.bincount(truth)), proba.round(_RANKING_DECIMALS)
    influence = np.zeros(len(truth))
    for label in labels:
        is_positive = truth == label
        for side, ranking in ((is_positive, rounded[:, label]), (~is_positive, -rounded[:, label])):
            share_beaten = _twice_outranked(ranking[side], ranking[~side]) / (2 * (~side).sum())
            influence[side] += mean_of(share_beaten).influence
    return Estimate(auc(proba, truth), influence / len(labels))


def _twice_outranked(values: Floats, others: Floats) -> Ints:
    """Return twice the number of `others` below each value, plus the number that equal it."""
    others = np.sort(others)
    return np.searchsorted(others, values, "left") + np.searchsorted(others, values, "right")


def average_precision(proba: Floats, is_positive: Bools) -> Estimate:
    """Return the average precision of one class's probabilities. It needs a positive row."""
    # Rows of equal probability share a level, and the levels run from the most confident down.
    _, level = np.unique(-proba.round(_RANKING_DECIMALS), return_inverse=True)
    positives, flagged = np.bincount(level, is_positive), np.bincount(level).cumsum()
    precision = positives.cumsum() / flagged
    value = float(positives @ precision / positives.sum())

    def from_each_level_down(terms: Floats) -> Floats:
        return np.asarray(terms[::-1].cumsum()[::-1][level])

    # A row counts in the precision at its own level and at every level below it.
    as_positive = precision[level] - value + from_each_level_down(positives / flagged)
    as_flagged = from_each_level_down(positives * precision / flagged)
    return Estimate(value, (is_positive * as_positive - as_flagged) / positives.sum())


def mean_average_precision(proba: Floats, truth: Ints) -> Estimate:
    """Return the mean over the true classes of their average precision against the rest.

    Of two classes only one counts: the second, unless the first is clearly the rarer.
    """
    counts = np.bincount(truth)
    labels = np.flatnonzero(counts)
    if len(labels) == 2:
        labels = labels[:1] if counts[labels[0]] < _CLEARLY_RARER * len(truth) else labels[1:]
    values, influences = zip(
        *(average_precision(proba[:, label], truth == label) for label in labels), strict=True
    )
    return Estimate(float(np.mean(values)), np.mean(influences, axis=0))


def confusion_matrices(predicted: Ints, truth: Ints, n_classes: int) -> Ints:
    """Count rows by (model, true class, predicted class). `predicted` is (models, rows)."""
    offsets = np.arange(len(predicted))[:, None] * n_classes**2
    cells = offsets + truth.astype(np.intp) * n_classes + predicted
    counts = np.bincount(cells.ravel(), minlength=len(predicted) * n_classes**2)
    return counts.reshape(-1, n_classes, n_classes)


def rmse(predicted: Floats, truth: Floats) -> Estimate:
    """Return the root mean squared error."""
    squared = mean_of((predicted - truth) ** 2)
    root = squared.value**0.5
    return Estimate(root, squared.influence / (2 * root or 1))


def mae(predicted: Floats, truth: Floats) -> Estimate:
    """Return the mean absolute error."""
    return mean_of(np.abs(predicted - truth))


def r2(predicted: Floats, truth: Floats) -> Estimate:
    """Return the coefficient of determination. The true values must not all be equal."""
    squared, variance = mean_of((predicted - truth) ** 2), mean_of((truth - truth.mean()) ** 2)
    ratio = squared.value / variance.value
    return Estimate(1 - ratio, (ratio * variance.influence - squared.influence) / variance.value)
