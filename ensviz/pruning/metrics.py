"""Score many selections at once, by their predicted labels and by their probabilities."""

from collections.abc import Iterator, Sequence

import numpy as np

from ensviz._utils.arrays import Bools, Floats, Ints, row_blocks
from ensviz._utils.progress import checkpoint
from ensviz.evaluation.scores import (
    SCORES,
    Estimate,
    Metric,
    auc,
    auc_estimate,
    brier,
    confusion_matrices,
    log_loss,
    mean_average_precision,
    mean_of,
)
from ensviz.model.voting import final_shares
from ensviz.pruning.votes import Selection, Votes, predict_many

METRICS = {
    "error": SCORES["error"],
    "balanced-error": Metric("balanced error"),
    "macro-f1": Metric("macro F1", higher_is_better=True),
    "log-loss": SCORES["log_loss"],
    "brier": SCORES["brier"],
    "auc": SCORES["auc"],
    "average-precision": SCORES["average_precision"],
}
_ESTIMATES = {
    "log-loss": log_loss,
    "brier": brier,
    "auc": auc_estimate,
    "average-precision": mean_average_precision,
}


def score(votes: Votes, selections: Sequence[Selection], all_metrics: bool = False) -> Floats:
    """Score each selection on the rows of `votes`, with shape (metrics, selections).

    The rows follow the order of `METRICS`. Without `all_metrics`, the metrics of probabilities are
    NaN.
    """
    table = np.full((len(METRICS), len(selections)), np.nan)
    if votes.voting == "hard" and not all_metrics:
        predicted = predict_many(votes, selections)
        for block in row_blocks(len(predicted), max(votes.n_rows, votes.n_classes**2)):
            table[:3, block] = _label_metrics(predicted[block], votes.truth, votes.n_classes)
        return table
    classes = votes.classes if votes.probabilities is None else votes.probabilities.classes
    truth = np.searchsorted(classes, votes.classes)[votes.truth]
    for index, shares in enumerate(shares_of(votes, selections)):
        table[:, index] = score_shares(shares, truth, all_metrics)
    return table


def score_shares(shares: Floats, truth: Ints, all_metrics: bool = True) -> Floats:
    """Score one model's probabilities, of shape (rows, classes), and return shape (metrics,).

    `truth` holds each row's class as a column index into `shares`.
    """
    label_metrics = _label_metrics(shares.argmax(axis=1)[None], truth, shares.shape[1])[:, 0]
    if not all_metrics:
        return np.append(label_metrics, [np.nan] * len(_ESTIMATES))
    losses = log_loss(shares, truth).value, brier(shares, truth).value
    rankings = auc(shares, truth), mean_average_precision(shares, truth).value
    return np.append(label_metrics, [*losses, *rankings])


def estimate(metric: str, shares: Floats, predicted: Ints, truth: Ints) -> Estimate:
    """Return a model's score, with each row's influence. `predicted` need not be the likeliest."""
    if not METRICS[metric].of_probabilities:
        value = _label_metrics(predicted[None], truth, shares.shape[1])[list(METRICS).index(metric)]
        return Estimate(float(value[0]), label_influence(metric, predicted, truth))
    return probability_estimate(metric, shares, truth)


def probability_estimate(metric: str, shares: Floats, truth: Ints) -> Estimate:
    """Return a model's score on a metric of probabilities, with each row's influence."""
    if metric == "auc" and np.ptp(truth) == 0:
        return Estimate(0.5, np.zeros(len(truth)))
    return _ESTIMATES[metric](shares, truth)


def label_influence(metric: str, predicted: Ints, truth: Ints) -> Floats:
    """Return each row's influence on a metric of predicted labels, as in an `Estimate`."""
    wrong = predicted != truth
    if metric == "error":
        return mean_of(wrong.astype(float)).influence
    width = int(max(predicted.max(), truth.max())) + 1
    n_actual, n_wrong = (np.bincount(each, minlength=width) for each in (truth, truth[wrong]))
    if metric == "balanced-error":
        centred = wrong - n_wrong[truth] / n_actual[truth]
        return np.asarray(centred / n_actual[truth] / np.count_nonzero(n_actual))
    involved = n_actual + np.bincount(predicted, minlength=width)
    f1 = 2 * (n_actual - n_wrong) / np.maximum(involved, 1)
    # A row counts once in its true class's F1 score, and once in its predicted class's.
    both = sum((~wrong - f1[codes]) / involved[codes] for codes in (truth, predicted))
    return np.asarray(both / np.count_nonzero(involved))


def shares_of(votes: Votes, selections: Sequence[Selection]) -> Iterator[Floats]:
    """Yield each selection's class probabilities, with shape (rows, classes).

    The classes are those of `votes.probabilities` if there are any, and else `votes.classes`.
    Consecutive selections differ in few members, so the totals are updated incrementally.
    """
    soft = votes.probabilities
    classes = votes.classes if soft is None else soft.classes
    columns, rows = np.searchsorted(classes, votes.classes), np.arange(votes.n_rows)
    totals, before = np.zeros((votes.n_rows, len(classes))), np.zeros(votes.n_members)
    for selection in selections:
        checkpoint()
        weights = selection.dense(votes.n_members) / selection.weights.max()
        for member in np.flatnonzero(change := weights - before).tolist():
            if soft is not None and votes.voting == "soft":
                totals += change[member] * soft.member(member)
            else:
                totals[rows, columns[votes.codes[:, member]]] += change[member]
        before = weights
        yield final_shares(totals / weights.sum(), votes.voting)


def is_clearly_worse(right: Bools, rival: Bools) -> bool:
    """Return whether one model is clearly less accurate than its rival on the same rows.

    Both arguments are masks of the rows predicted correctly. The model must lose by at least one
    percentage point, and by two standard errors in McNemar's test.
    """
    lost, won = np.count_nonzero(rival & ~right), np.count_nonzero(right & ~rival)
    return bool(lost - won >= 0.01 * len(right) and (lost - won) ** 2 >= 4 * (lost + won))


def _label_metrics(predicted: Ints, truth: Ints, c: int) -> Floats:
    """Return the error, balanced error and macro F1, with shape (3, selections)."""
    confusion = confusion_matrices(predicted, truth, c)
    right = np.einsum("sii->si", confusion)
    n_actual, n_predicted = confusion[0].sum(axis=1), confusion.sum(axis=1)

    error = (len(truth) - right.sum(axis=1)) / len(truth)
    # As in scikit-learn: recall is over the true classes, F1 over the true or predicted ones.
    balanced = 1 - (right[:, n_actual > 0] / n_actual[n_actual > 0]).mean(axis=1)
    involved = n_actual + n_predicted
    f1 = (2 * right / np.maximum(involved, 1)).sum(axis=1) / (involved > 0).sum(axis=1)
    return np.array([error, balanced, f1])
