"""Work out what changed between two models, from their predictions alone.

Nothing here needs a model, so any two sets of predictions for the same rows can be compared.
docs/evidence.md describes the keys of the result.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ensviz._utils.arrays import Floats, Ints, Labels
from ensviz.evaluation import scores
from ensviz.evaluation.intervals import Change, change_in_rate, change_in_score
from ensviz.formats.verification import Predictions

SIDES = ("before", "after")
# A class is rare if it has under this fraction of the rows that equal classes would have.
_RARE_FRACTION = 0.4
_BINS = 10
_MIN_ROWS_PER_BIN = 20
_CHANGED_ROWS = 10


def no_comparison() -> dict[str, Any]:
    """Return every key of `compare_predictions`, with the values that mean "not measured"."""
    return {
        "rows": 0,
        "agreement": None,
        "distance": None,
        "scores": {},
        "majority_error": None,
        "mended": None,
        "spoiled": None,
        "classes": {},
        "confusion": None,
        "calibration": None,
        "residuals": None,
        "changed_rows": [],
    }


def compare_predictions(
    before: Predictions, after: Predictions, classes: Labels | None, truth: Any = None
) -> dict[str, Any]:
    """Compare two models' predictions for the same rows, and return a dict that is ready for JSON.

    `classes` names the columns of the probabilities, and is None for regressors. `truth` holds each
    row's class as an index into `classes`, or its true value. Without it there are no scores.
    """
    old, new = (np.asarray(each.values, float) for each in (before, after))
    distances = ((new - old) ** 2).sum(axis=1)
    result = no_comparison() | {"rows": len(old), "distance": float(distances.mean())}
    if classes is None:
        result["changed_rows"] = _changed_values(old[:, 0], new[:, 0], distances, truth)
        return result if truth is None else result | _regression(old[:, 0], new[:, 0], truth)
    proba, names = np.stack([old, new]), [str(label) for label in classes]
    predicted = np.stack([predicted_codes(each, classes) for each in (before, after)])
    result["agreement"] = float(np.mean(predicted[0] == predicted[1]))
    result["changed_rows"] = _changed_classes(proba, predicted, distances, names, truth)
    return result if truth is None else result | _classification(proba, predicted, names, truth)


def predicted_codes(predictions: Predictions, classes: Labels) -> Ints:
    """Return the predicted classes as indices. A tuned threshold may not pick the likeliest."""
    if predictions.labels is None:
        return np.asarray(predictions.values.argmax(axis=1))
    known, predicted = pd.Index(classes.astype(str)), pd.Index(predictions.labels.astype(str))
    return np.asarray(known.get_indexer(predicted))


def _classification(
    proba: Floats, predicted: Ints, names: list[str], truth: Ints
) -> dict[str, Any]:
    """Score two classifiers. The first axis of `proba` and `predicted` is before and after."""

    def paired(score: Callable[..., scores.Estimate], n_rows: int | None = None) -> Change:
        return change_in_score(score(proba[0], truth), score(proba[1], truth), n_rows)

    counts, wrong = np.bincount(truth, minlength=len(names)), predicted != truth
    found = {
        "error": change_in_rate(wrong[0], wrong[1]),
        "log_loss": paired(scores.log_loss),
        "brier": paired(scores.brier),
    }
    if n_minority := int(len(truth) - counts.max()):
        found["auc"] = paired(scores.auc_estimate, n_minority)
    confusion = scores.confusion_matrices(predicted, truth, len(names))
    return {
        "scores": found,
        "majority_error": n_minority / len(truth),
        "mended": int((wrong[0] & ~wrong[1]).sum()),
        "spoiled": int((wrong[1] & ~wrong[0]).sum()),
        "classes": {
            name: _one_class(proba[:, :, code], predicted == code, truth == code, len(names))
            for code, name in enumerate(names)
        },
        "confusion": dict(zip(SIDES, confusion.tolist(), strict=True)),
        "calibration": calibration_of(proba, names, truth),
    }


def _one_class(proba: Floats, chosen: Any, is_member: Any, n_classes: int) -> dict[str, Any]:
    """Score one class. `proba` and the mask `chosen` are (2, rows), for before and after."""
    n_rows = int(is_member.sum())
    precision = [float(is_member[mask].mean()) if mask.any() else None for mask in chosen]
    ranking = None
    if 0 < n_rows < _RARE_FRACTION * len(is_member) / n_classes:
        old, new = (scores.average_precision(each, is_member) for each in proba)
        ranking = change_in_score(old, new, n_rows)
    return {
        "rows": n_rows,
        "recall": change_in_rate(chosen[0, is_member], chosen[1, is_member]) if n_rows else None,
        "precision": dict(zip(SIDES, precision, strict=True)),
        "average_precision": ranking,
    }


def calibration_of(proba: Floats, names: list[str], truth: Ints) -> dict[str, Any]:
    """Bin the rows by a stated probability, and count how often the class was the true one.

    With two classes it is the probability of the rarer. With more, it is each row's highest.
    """
    rarer = int(truth.mean() <= 0.5) if len(names) == 2 else None
    result: dict[str, Any] = {"class": None if rarer is None else names[rarer]}
    for side, each in zip(SIDES, proba, strict=True):
        codes = each.argmax(axis=1) if rarer is None else np.full(len(truth), rarer)
        stated = each[np.arange(len(truth)), codes]
        bins = np.digitize(stated, np.linspace(0, 1, _BINS + 1)[1:-1], right=True)
        result[side] = [
            {
                "rows": int(rows.sum()),
                "predicted": float(stated[rows].mean()),
                "observed": float((codes == truth)[rows].mean()),
            }
            for rows in (bins == each_bin for each_bin in np.unique(bins))
        ]
    return result


def _regression(old: Floats, new: Floats, truth: Floats) -> dict[str, Any]:
    """Score two regressors."""
    formulas = {"rmse": scores.rmse, "mae": scores.mae}
    if np.ptp(truth) > 0:
        formulas["r2"] = scores.r2
    return {
        "scores": {
            key: change_in_score(score(old, truth), score(new, truth))
            for key, score in formulas.items()
        },
        "residuals": {"before": residuals_of(old, truth), "after": residuals_of(new, truth)},
    }


def residuals_of(predicted: Floats, truth: Floats) -> list[dict[str, Any]]:
    """Bin the rows at quantiles of the prediction, and summarise truth minus prediction in each."""
    n_bins = np.clip(len(truth) // _MIN_ROWS_PER_BIN, 1, _BINS)
    bins = np.digitize(predicted, np.quantile(predicted, np.arange(1, n_bins) / n_bins))
    residuals = truth - predicted
    return [
        {
            "rows": int(rows.sum()),
            "predicted": float(predicted[rows].mean()),
            "mean": float(residuals[rows].mean()),
            "low": float(np.quantile(residuals[rows], 0.1)),
            "high": float(np.quantile(residuals[rows], 0.9)),
        }
        for rows in (bins == each_bin for each_bin in np.unique(bins))
    ]


def _farthest(distances: Floats) -> list[int]:
    """Return the rows whose predictions moved most, the farthest first."""
    rows = np.argsort(-distances, kind="stable")[:_CHANGED_ROWS]
    return [int(row) for row in rows if distances[row] > 0]


def _changed_values(old: Floats, new: Floats, distances: Floats, truth: Any) -> list[Any]:
    return [
        {
            "row": row,
            "truth": None if truth is None else float(truth[row]),
            "before": float(old[row]),
            "after": float(new[row]),
            "distance": float(distances[row]),
        }
        for row in _farthest(distances)
    ]


def _changed_classes(
    proba: Floats, predicted: Ints, distances: Floats, names: list[str], truth: Any
) -> list[Any]:
    return [
        {
            "row": row,
            "truth": None if truth is None else names[truth[row]],
            "before": names[predicted[0, row]],
            "after": names[predicted[1, row]],
            "distance": float(distances[row]),
            "probabilities": {
                side: dict(zip(names, each[row].tolist(), strict=True))
                for side, each in zip(SIDES, proba, strict=True)
            },
        }
        for row in _farthest(distances)
    ]
