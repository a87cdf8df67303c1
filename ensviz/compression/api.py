"""`ensviz.compress`: a user's fitted tree ensemble in, and a smaller one of the same kind out."""

import pickle
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal

import numpy as np
from sklearn.utils import check_random_state

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.errors import InputError
from ensviz.compression.compressor import Compressor
from ensviz.compression.rows import read_labels
from ensviz.compression.user_rows import read_rows, training_bags
from ensviz.formats.user_model import UserModel
from ensviz.formats.verification import one_line
from ensviz.model import TreeEnsemble
from ensviz.model.prediction import predict_values
from ensviz.model.sizes import count_for

Size = int | float | Literal["auto"]

_DEFAULT_SIZE = 10
_OUT_OF_BAG_ROWS = 5000


def compress(
    model: Any,
    X: Any,
    y: Any = None,
    size: Size | None = None,
    *,
    max_leaves: int | None = None,
    max_bytes: int | None = None,
    random_state: int | np.random.RandomState | None = None,
) -> Any:
    """Shrink a fitted tree ensemble to a small one that predicts nearly as it does.

    The model labels rows that are blended from X, and a few trees are fitted to its answers. Give
    one of `size`, `max_leaves` and `max_bytes`. See docs/compress.md.

    Parameters
    ----------
    model : estimator or booster
        A fitted classifier or regressor: one of scikit-learn's forests, its bagging of trees or
        its gradient boosting, or a LightGBM or XGBoost model. It may be inside a Pipeline, a
        search or another of scikit-learn's wrappers. It is left untouched.
    X : table
        Rows like those to be predicted, as `model.predict` takes them. The training rows will do.
    y : array of shape (rows,), optional
        Their labels. New trees use them only if rows held out show that they help. Where a
        forest's own trees are kept, they only adjust how confident the result is. With a budget, a
        forest's training rows and labels in their original order give the best result.
    size : int, float or "auto", optional
        How many trees to keep, or what share. "auto" keeps the fewest whose probabilities stay
        within a mean squared distance of 0.005 of the whole's, for each class, on rows that the
        refit did not use. With no budget either, 10 trees are kept.
    max_leaves : int, optional
        The most leaves that the result may have, in all its trees together.
    max_bytes : int, optional
        The most bytes that the result's pickle may have.
    random_state : int, RandomState or None
        Give an int for the same result every time.

    Returns
    -------
    estimator or booster
        A fitted model of the same class, which needs only its own library to load and run. A
        search gives its best estimator's class, and a calibrated model its base estimator's.

    Examples
    --------
    >>> import pickle
    >>> import ensviz
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.ensemble import RandomForestClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> forest = RandomForestClassifier(random_state=0).fit(X, y)
    >>> ensviz.compress(forest, X, size=5, random_state=0)
    RandomForestClassifier(n_estimators=5, random_state=0)
    >>> len(pickle.dumps(ensviz.compress(forest, X, max_bytes=5000))) <= 5000
    True
    """
    result = shrink(
        model,
        X,
        y,
        size=size,
        max_leaves=max_leaves,
        max_bytes=max_bytes,
        random_state=random_state,
    )
    for note in result.notes:
        warnings.warn(note, stacklevel=2)
    return result.model


@dataclass(frozen=True, eq=False)
class Compression:
    """The outcome of `shrink`."""

    model: Any  # like the user's, and verified
    notes: list[str]
    curve: list[Any]  # models of other sizes, largest first, which are only for drawing a curve
    distrusts_rows: bool  # whether the rows or their labels seemed wrong, and so were not used


def shrink(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    size: Size | None = None,
    max_leaves: int | None = None,
    max_bytes: int | None = None,
    random_state: int | np.random.RandomState | None = None,
    measure: Callable[[Any], int] | None = None,
    with_curve: bool = False,
) -> Compression:
    """Do what `compress` does, but return the notes, and on request models of other sizes too.

    `measure` gives the bytes of a model that `max_bytes` bounds, in place of those of its pickle.
    """
    _check_limits(size=size, max_leaves=max_leaves, max_bytes=max_bytes)
    user_model = UserModel.of(model)
    whole, rows = user_model.ensemble, read_rows(user_model, X)
    labels = read_labels(y, whole.classes, rows.matrix.shape[0])
    if labels is not None and whole.classes is None:
        labels = user_model.transform_target(labels)
    is_auto, budget = isinstance(size, str) and size == "auto", max_leaves or max_bytes
    out_of_bag = None
    if labels is not None and whole.classes is not None and not (is_auto or budget):
        out_of_bag = _out_of_bag(user_model, rows.matrix, labels.argmax(axis=1))
    seed = int(check_random_state(random_state).randint(2**31))
    compressor = Compressor(whole, rows, seed, labels, out_of_bag)

    def measured(ensemble: TreeEnsemble) -> int:
        written = user_model.rebuild(ensemble)
        if max_leaves:
            return UserModel.of(written).ensemble.n_leaves
        return (measure or _pickled_bytes)(written)

    if budget:
        unit = "leaves" if max_leaves else "bytes"
        small, others = compressor.to_budget(int(budget), measured, unit, with_curve)
    else:
        if is_auto:
            small = compressor.to_auto_size()
        else:
            size = min(_DEFAULT_SIZE, compressor.full_size) if size is None else size
            _, small = compressor.to_size(count_for(size, compressor.full_size))
        others = compressor.other_sizes(small) if with_curve else []
    verified = user_model.rebuild_verified(small, rows.table)
    notes = list(dict.fromkeys(compressor.notes))
    curve = [user_model.rebuild(each) for each in others]
    return Compression(verified, notes, curve, compressor.distrusts_rows)


def _check_limits(**limits: Any) -> None:
    given = {name: value for name, value in limits.items() if value is not None}
    if len(given) > 1:
        raise InputError(f"Give only one of {' and '.join(given)}.")
    for name, value in given.items():
        is_count = isinstance(value, Integral | float) and not isinstance(value, bool)
        if name != "size" and not (is_count and value >= 1 and value % 1 == 0):
            raise InputError(f"{name} must be a whole number from 1 up, not {value!r}.")


def _pickled_bytes(model: Any) -> int:
    """Return the size of a model's pickle, by whichever of the usual protocols gives more."""
    try:
        return max(len(pickle.dumps(model, protocol)) for protocol in (4, 5))
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise InputError(
            f"max_bytes bounds the model's pickle, and it cannot be pickled ({one_line(error)}): "
            "use max_leaves."
        ) from None


def _out_of_bag(user_model: UserModel, matrix: Any, labels: Ints) -> tuple[Floats, Ints] | None:
    """Return rows' probabilities from the trees that never saw them, with the rows' labels.

    That is possible only for a bagged forest's own training rows, in their order.
    """
    if (bags := training_bags(user_model, matrix)) is None:
        return None
    whole = user_model.ensemble
    rows = np.arange(0, len(labels), -(-len(labels) // _OUT_OF_BAG_ROWS))
    sample, sums = matrix[rows], np.zeros((len(rows), whole.n_outputs))
    for tree, bag in zip(whole.trees, bags, strict=True):
        unseen = np.bincount(bag, minlength=len(labels))[rows] == 0
        sums += predict_values(tree, sample) * unseen[:, None]
    judged = sums.any(axis=1)
    if not judged.any():
        return None
    return sums[judged] / sums[judged].sum(axis=1, keepdims=True), labels[rows][judged]
