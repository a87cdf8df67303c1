"""`ensviz.compare_models`: measure two fitted models, and judge one against the other."""

import math
import pickle
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ensviz._utils.arrays import Labels
from ensviz._utils.errors import InputError
from ensviz.evaluation.changes import SIDES, compare_predictions
from ensviz.evaluation.held_out import row_keys
from ensviz.evaluation.leakage import trees_look_trained_on
from ensviz.formats.model_files import predictor
from ensviz.formats.model_rows import explaining_rejection, with_spaces
from ensviz.formats.onnx.runtime import OnnxModel, onnx_inputs
from ensviz.formats.user_model import UserModel
from ensviz.formats.verification import Predictions, sample_rows
from ensviz.model import TreeEnsemble
from ensviz.tables.schema.inputs import as_table, find_columns, is_file, take_rows
from ensviz.tables.wording import listed, quoted

_BATCH_ROWS = 10_000
_LEAKAGE_NOTE = (
    "These rows look like the original model's own training rows, where it is surer and more "
    "often right than on new ones, so the figures may mislead: judge on rows that neither model "
    "was fitted on."
)
_REPEATS_NOTE = (
    "Most of these rows repeat another. The intervals count each as new evidence, so they are too "
    "narrow if the repeats are copies."
)
# A timing is the quickest of several calls, which stop at either of these limits.
_MOST_CALLS, _MOST_SECONDS = 20, 0.2


class Measured(NamedTuple):
    """A model, with the size of the form in which it is stored and the object that runs it."""

    user_model: UserModel
    n_bytes: int | None
    runner: Any  # the model itself, or the one that was loaded back from its file

    @classmethod
    def in_memory(cls, user_model: UserModel) -> "Measured":
        """Measure a model as it is, by the bytes of its pickle if it has one."""
        try:
            n_bytes = len(pickle.dumps(user_model.model))
        except (pickle.PicklingError, AttributeError, TypeError):  # as for a step with a lambda
            n_bytes = None
        return cls(user_model, n_bytes, user_model.model)


def compare_models(before: Any, after: Any, X: Any, y: Any = None) -> dict[str, Any]:
    """Compare two fitted models on the same rows: what the second saves, and what it costs.

    Parameters
    ----------
    before, after : estimator or booster
        Two classifiers with the same classes, or two regressors. Trees and leaves are counted
        for the kinds that `compress` takes.
    X : table
        Rows as the models' `predict` takes them. Neither model may have been fitted on them, and
        they must not be the rows that `compress` was given.
    y : array of shape (rows,), optional
        Their labels or true values. Without them there are sizes, times, agreement and distance,
        but no scores.

    Returns
    -------
    dict
        Plain numbers, text and lists, ready for `json.dumps`. Each score has `before`, `after`,
        their difference `change`, and its paired 95% interval from `change_low` to `change_high`.
        docs/evidence.md lists every key.

    Examples
    --------
    >>> import ensviz
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.ensemble import RandomForestClassifier
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> large = RandomForestClassifier(50, random_state=0).fit(X[::2], y[::2])
    >>> small = RandomForestClassifier(5, random_state=0).fit(X[::2], y[::2])
    >>> found = ensviz.compare_models(large, small, X[1::2], y[1::2])
    >>> found["trees"]
    {'before': 50, 'after': 5}
    >>> list(found["scores"]["error"])
    ['before', 'after', 'change', 'change_low', 'change_high']
    """
    old, new, table = UserModel.of(before), UserModel.of(after), _as_rows(X)
    with explaining_rejection():
        first, second = (each.predict(_columns_for(each, table)) for each in (old, new))
    truth = truth_codes(y, old.classes, _n_rows(table))
    judged = judge(old, first, _in_order(second, new, old), table, truth)
    pair = [Measured.in_memory(each) for each in (old, new)]
    if any(each.n_bytes is None for each in pair):
        judged["notes"].append("A model that cannot be pickled has no size in bytes.")
    return measure_costs(pair[0], pair[1], table) | {"measured_on": "given"} | judged


def measure_costs(before: Measured, after: Measured, X: Any) -> dict[str, Any]:
    """Return the task, and both models' sizes and times. Any rows will do for the timing."""

    def both(measure: Callable[[Measured], Any]) -> dict[str, Any]:
        return dict(zip(SIDES, map(measure, (before, after)), strict=True))

    row, batch = sample_rows(X, 1), sample_rows(X, _BATCH_ROWS)
    return {
        "task": "regression" if before.user_model.classes is None else "classification",
        "bytes": both(lambda model: model.n_bytes),
        "trees": both(lambda model: _count(model.user_model, lambda each: len(each.trees))),
        "leaves": both(lambda model: _count(model.user_model, lambda each: each.n_leaves)),
        "seconds_per_row": both(lambda model: _seconds(model, row)),
        "seconds_per_batch": both(lambda model: _seconds(model, batch)),
        "batch_rows": _n_rows(batch),
    }


def judge(
    original: UserModel,
    before: Predictions,
    after: Predictions,
    X: Any,
    truth: Any,
    is_training: bool = False,
) -> dict[str, Any]:
    """Compare the predictions for X, and add the changed rows' values and any warnings.

    `is_training` says that X is already known to come from the original's training rows.
    """
    if not (np.isfinite(before.values).all() and np.isfinite(after.values).all()):
        raise InputError("A model predicts a missing or infinite value for some of these rows.")
    found = compare_predictions(before, after, original.classes, truth)
    for changed in found["changed_rows"]:
        changed["values"] = row_values(X, changed["row"])
    notes = []
    if original.is_compressible:  # only trees keep a trace of their training rows
        matrix = original.matrix(_columns_for(original, X))
        is_training = is_training or holds_training_rows(original, matrix, truth)
        if truth is not None and 2 * len(np.unique(row_keys(matrix))) < len(truth):
            notes.append(_REPEATS_NOTE)
    if is_training:
        notes.insert(0, _LEAKAGE_NOTE)
    return found | {"looks_trained_on": is_training, "notes": notes}


def holds_training_rows(user_model: UserModel, matrix: Any, truth: Any) -> bool:
    """Tell whether the rows of a tree model's `matrix` look like its own training rows."""
    if truth is not None and user_model.classes is None:
        try:
            with np.errstate(all="ignore"):
                truth = user_model.transform_target(truth)
        except ValueError:  # if the transform rejects a target, it was not trained on it
            truth = None
    return trees_look_trained_on(user_model.ensemble, matrix, truth)


def truth_codes(y: Any, classes: Labels | None, n_rows: int) -> Any:
    """Return labels as indices into `classes`, a regression's targets as floats, or None."""
    if y is None:
        return None
    given = np.asarray(y)
    if given.shape not in ((n_rows,), (n_rows, 1)):
        raise InputError(f"y must hold one value for each of the {n_rows:,} rows, or be None.")
    given = given.ravel()
    if classes is None:
        truth = pd.to_numeric(pd.Series(given), errors="coerce").to_numpy(float, na_value=np.nan)
        is_bad, wanted = ~np.isfinite(truth), "a finite number"
    else:
        # A dict, unlike a pandas index, finds True under 1, which is a booster's name for it.
        code_of = {label: code for code, label in enumerate(classes.tolist())}
        truth = np.array([code_of.get(label, -1) for label in given.tolist()])
        is_bad, wanted = truth < 0, f"one of the model's classes: {listed(classes)}"
    if is_bad.any():
        raise InputError(f"y holds {quoted(given[is_bad.argmax()])}, which is not {wanted}.")
    return truth


def _count(user_model: UserModel, count: Callable[[TreeEnsemble], int]) -> int | None:
    """Count trees or leaves, over all the folds of a calibrated model. None if it has no trees."""
    if not user_model.is_compressible:
        return None
    for wrapper in user_model.wrappers:
        if folds := getattr(wrapper, "calibrated_classifiers_", None):
            return sum(_count(UserModel.of(fold.estimator), count) or 0 for fold in folds)
    return count(user_model.ensemble)


def _in_order(predictions: Predictions, source: UserModel, original: UserModel) -> Predictions:
    """Put the columns of the second model's probabilities in the order of the first's classes."""
    own, wanted = source.classes, original.classes
    if own is None and wanted is None:
        return predictions
    if own is None or wanted is None:
        raise InputError("One model is a classifier and the other a regressor.")
    if set(own.tolist()) != set(wanted.tolist()):
        raise InputError(f"The models' classes differ: {listed(wanted)}, against {listed(own)}.")
    order = [own.tolist().index(label) for label in wanted.tolist()]
    labels = wanted[truth_codes(predictions.labels, wanted, len(predictions.values))]
    return Predictions(predictions.values[:, order], labels)


def _as_rows(X: Any) -> Any:
    """Return X as a table whose rows can be indexed. Documents and Polars frames stay as given."""
    if X is None or is_file(X) or not (hasattr(X, "shape") or isinstance(X, list | tuple)):
        raise InputError("X must be a table of rows, as the model's predict takes.")
    if not _n_rows(X):
        raise InputError("X has no rows.")
    if isinstance(X, list | tuple):
        return as_table(X) if isinstance(X[0], list | tuple | np.ndarray) else X
    return X if len(X.shape) == 1 or hasattr(X, "get_columns") else as_table(X)


def _columns_for(user_model: UserModel, X: Any) -> Any:
    """Pick a model's own columns from a frame, which may hold others too."""
    names = user_model.needed
    if not (names and isinstance(X, pd.DataFrame)) or list(X.columns) == names:
        return X
    found = find_columns(X, with_spaces(names, X.columns), by_position=False)
    return found.set_axis(names, axis="columns")


def _n_rows(X: Any) -> int:
    return int(X.shape[0]) if hasattr(X, "shape") else len(X)


def _seconds(model: Measured, X: Any) -> float:
    """Time one call that gives the model's probabilities or values for X."""
    runner, rows, times = model.runner, _columns_for(model.user_model, X), list[float]()
    predict = getattr(runner, "predict_proba", None) or predictor(runner)
    if isinstance(runner, OnnxModel):  # splitting a frame would take far longer than the model
        predict, rows = partial(runner.session.run, None), onnx_inputs(runner.session, rows)
    with warnings.catch_warnings(action="ignore"):
        while len(times) < 2 or (len(times) < _MOST_CALLS and sum(times) < _MOST_SECONDS):
            start = time.perf_counter()
            predict(rows)
            times.append(time.perf_counter() - start)
    return min(times)


def row_values(X: Any, row: int) -> dict[str, Any]:
    """Return one row's cells by column name or position. A sparse row gives those it stores."""
    one = take_rows(X, np.array([row]))
    if hasattr(one, "tocsr"):
        cells = dict(zip(one.indices, one.data, strict=True))
    elif len(getattr(one, "shape", ())) < 2:
        cells = {"text": next(iter(one))}
    else:
        cells = {name: column.iloc[0] for name, column in pd.DataFrame(as_table(one)).items()}
    return {str(name): _for_json(cell) for name, cell in cells.items()}


def _for_json(cell: Any) -> Any:
    if pd.isna(cell) is True:
        return None
    if isinstance(cell, float | np.floating):
        # Through its text, so that a float32 0.1 does not become 0.10000000149.
        return float(str(cell)) if math.isfinite(cell) else str(cell)
    plain = cell.item() if isinstance(cell, np.integer | np.bool_) else cell
    return plain if isinstance(plain, int) else str(plain)
