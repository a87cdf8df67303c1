"""Convert a run's results to the data that `ensviz run --json` prints. Its keys are public."""

from typing import Any

from ensviz.experiment import Curve, Screen
from ensviz.experiment.viewing.changes import Changes, recall_by_class


def record(screen: Screen) -> dict[str, Any]:
    """Return a run's settings and results as plain data that JSON can store.

    Scores are fractions, measured on the test rows and averaged over the splits. `error` is always
    the error. Another metric adds `score`, `full_score` and `score_curve`.
    """
    metric = screen.view.metric
    found: dict[str, Any] = {
        "settings": screen.view.flat() | {"group": screen.dataset.group_name},
        "full_error": float(screen.full.scores().mean()),
        "majority_error": screen.majority.error,
        "full_recall": recall_by_class(screen, screen.full),
    }
    if screen.dataset.row_numbers is not None:  # a user's own table
        found["target"] = screen.dataset.y.name
    if metric != "error":
        found["full_score"] = float(screen.full.scores(metric).mean())
    if screen.fair is not None:
        found["fair_error"] = float(screen.fair.scores().mean())
    found["methods"] = {method.id: _method(screen, method.id) for method in screen.methods}
    found["refused"] = dict(screen.refusals)
    found["changes"] = None if screen.focus is None else _changes(screen, screen.focus.id)
    return found


def _changes(screen: Screen, name: str) -> dict[str, Any]:
    """Return what the tab "What changed" shows, but none of the data's rows."""
    changes = Changes.of(screen, name)
    comparison = changes.comparison
    return {
        "method": name,
        "split": screen.split + 1,
        "labels": list(comparison["classes"]),
        **{key: comparison[key] for key in ("confusion", "mended", "spoiled", "calibration")},
        "features_dropped": changes.features_dropped(),
    }


def _method(screen: Screen, name: str) -> dict[str, Any]:
    curve, view = screen.curves[name], screen.view
    places = [curve.index(size) for size in range(1, view.experiment.members + 1)]
    found = _point(curve, curve.index(view.size))
    found["curve"] = curve.scores().mean(axis=0)[places].tolist()
    found["curve_sizes"] = curve.kept.mean(axis=0)[places].tolist()
    if view.metric != "error":
        found["score_curve"] = curve.scores(view.metric).mean(axis=0)[places].tolist()
        found["score"] = found["score_curve"][view.size - 1]
    outcome = screen.outcome(name, rows="test")
    found["change"] = outcome.change
    found["change_low"], found["change_high"] = outcome.interval
    found["recall"] = recall_by_class(screen, curve)
    found["recommended_size"] = screen.recommended_size(name)
    if name in screen.auto:
        found["auto_size"] = _point(screen.auto[name], 0)
    return found


def _point(curve: Curve, index: int) -> dict[str, Any]:
    size, errors = float(curve.kept[:, index].mean()), curve.scores()
    return {
        "size": int(size) if size.is_integer() else size,
        "error": float(errors.mean(axis=0)[index]),
        "error_sd": float(errors[:, index].std(ddof=1)) if len(errors) > 1 else None,
    }
