"""A user's fitted model: the tree estimator inside it, and the wrappers around that."""

import warnings
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline

from ensviz._utils.arrays import Floats, Ints, Labels
from ensviz._utils.errors import InputError
from ensviz._utils.lazy import cached_property
from ensviz.formats.base import ModelFormat
from ensviz.formats.registry import format_for
from ensviz.formats.verification import (
    READ_ROWS,
    WRITE_ROWS,
    Predictions,
    sample_rows,
    verify_reading,
    verify_written,
)
from ensviz.formats.wrappers import (
    Threshold,
    deciding_classifier,
    empty_copies,
    not_fitted,
    read_threshold,
    unwrap,
    with_classes,
    wrap,
)
from ensviz.model import TreeEnsemble

# A probability this close to a threshold may fall on either side of it, through rounding.
_THRESHOLD_MARGIN = 1e-4


@dataclass(frozen=True, eq=False)
class UserModel:
    """Any fitted model, taken apart. X is always rows as the whole model takes them.

    Whatever needs the trees raises InputError if the estimator has no `ModelFormat`.
    """

    model: Any  # the whole model, as the user gave it
    # Its Pipelines, calibrators, threshold classifiers and target transforms, the outermost first.
    wrappers: tuple[Any, ...]
    estimator: Any  # whatever stands inside them all

    @classmethod
    def of(cls, model: Any) -> Self:
        """Take a model apart. Raise InputError if one of its wrappers is not fitted."""
        return cls(model, *unwrap(model))

    @cached_property
    def format(self) -> ModelFormat:
        """The reader and writer for the estimator."""
        if self.is_calibrated:
            return format_for(with_classes(self.estimator, self.model.classes_))
        return format_for(self.estimator)

    @property
    def ensemble(self) -> TreeEnsemble:
        """The estimator's trees. They take the matrix that `matrix` gives.

        They know nothing of a calibrator, and a regressor's are on the transformed target's scale.
        """
        return self.format.ensemble

    @property
    def is_compressible(self) -> bool:
        try:
            return len(self.ensemble.trees) > 0
        except InputError:
            return False

    @property
    def output_wrappers(self) -> list[Any]:
        """The wrappers that change the estimator's answers, and not its rows."""
        return [each for each in self.wrappers if not isinstance(each, Pipeline)]

    @property
    def is_calibrated(self) -> bool:
        """Whether `predict` gives calibrated probabilities, which `ensemble` does not."""
        return any(isinstance(each, CalibratedClassifierCV) for each in self.wrappers)

    @property
    def target_transformers(self) -> list[Any]:
        """The fitted transformers of a regressor's target, in the order that they apply to y."""
        kind = TransformedTargetRegressor
        return [each.transformer_ for each in self.wrappers if isinstance(each, kind)]

    @property
    def classes(self) -> Labels | None:
        """The labels that the model predicts, or None for a regressor."""
        if self._is_booster:
            return self.ensemble.classes
        classes = getattr(self.model, "classes_", None)
        if classes is not None and np.ndim(classes[0]):
            raise self._several_outputs()
        return None if classes is None else np.asarray(classes)

    @property
    def _is_booster(self) -> bool:
        """Whether the estimator lacks scikit-learn's interface, so that only its format runs it."""
        return not (hasattr(self.estimator, "fit") or hasattr(self.estimator, "classes_"))

    @property
    def steps(self) -> list[Any]:
        """The transformers. A step that resamples acts only in training, and has no `transform`."""
        pipelines = (each for each in self.wrappers if isinstance(each, Pipeline))
        steps = (step for pipeline in pipelines for _, step in pipeline.steps[:-1])
        return [step for step in steps if hasattr(step, "transform")]

    @property
    def first(self) -> Any:
        """The step, or else the estimator, that meets the user's own columns."""
        first = [*self.steps, self.estimator][0]
        while isinstance(first, Pipeline):
            first = first.steps[0][1]
        return first

    @property
    def columns(self) -> list[str] | None:
        """The names of the columns that the model was fitted on, if they had any."""
        if not self.steps and self.is_compressible:  # a booster keeps its names in its own way
            return self.format.feature_names
        names = getattr(self.first, "feature_names_in_", None)
        return None if names is None else list(names)

    @property
    def needed(self) -> list[str]:
        """Those of `columns` that the model reads, since a ColumnTransformer may drop some."""
        names = self.columns or []
        if not (names and isinstance(self.first, ColumnTransformer)):
            return names
        read = {index for _, indices in column_routes(self.first) for index in indices}
        return [names[index] for index in sorted(read)]

    def transform(self, X: Any) -> Any:
        """Apply the steps, and return the rows as the estimator takes them."""
        for step in self.steps:
            X = step.transform(X)
        return X

    def matrix(self, X: Any) -> Any:
        """Return the rows as `ensemble` takes them."""
        return self.format.encode(self.transform(X))

    def transform_target(self, y: Any) -> Floats:
        """Take targets from the user's scale to that of `ensemble`. Keep the shape."""
        values = np.asarray(y, float).reshape(-1, 1)
        for transformer in self.target_transformers:
            values = transformer.transform(values)
        return np.asarray(values, float).reshape(np.shape(y))

    def inverse_transform_target(self, values: Floats) -> Floats:
        """Take predictions from the scale of `ensemble` to the user's. Keep the shape."""
        column = values.reshape(-1, 1)
        for transformer in reversed(self.target_transformers):
            column = transformer.inverse_transform(column)
        return np.asarray(column, float).reshape(values.shape)

    def threshold(self, X: Any) -> Threshold | None:
        """Return the rule that picks a label from the probabilities, or None for the likeliest.

        A threshold on `decision_function` is turned into one on a probability. Rows of X show how
        the two are related. Raise InputError if the first is not a multiple of the log-odds.
        """
        if (classifier := deciding_classifier(self.wrappers)) is None:
            return None
        rule, is_proba = read_threshold(classifier)
        if is_proba:
            return rule
        rows = self.transform(sample_rows(X, READ_ROWS))
        log_odds = self.ensemble.raw_scores(self.format.encode(rows))[:, 0]
        with warnings.catch_warnings(action="ignore"):
            scores = self.estimator.decision_function(rows)
        scale = log_odds @ scores / (scores @ scores) if scores.any() else 1.0
        if self.ensemble.link != "logit" or not np.allclose(scale * scores, log_odds, atol=1e-3):
            raise InputError(
                f"The {type(classifier).__name__} cannot be compressed, since its threshold is on "
                "a decision_function that is not the log-odds."
            )
        return rule._replace(value=float(expit(scale * rule.value)))

    def predict(self, X: Any) -> Predictions:
        """Return the whole model's own predictions, which do not depend on our reading of it.

        Any classifier or regressor will do. A classifier that has no probabilities gives 1 to the
        class that it predicts.
        """
        try:
            with warnings.catch_warnings(action="ignore"):
                return self._predict(X)
        except NotFittedError:
            raise not_fitted(self.estimator) from None

    def _predict(self, X: Any) -> Predictions:
        model, classes = self.model, self.classes
        if self._is_booster:
            values = self.format.predict(self.transform(X))
            return Predictions(values, None if classes is None else classes[values.argmax(axis=1)])
        if not hasattr(model, "predict"):
            name = type(self.estimator).__name__
            raise InputError(f"The {name} is neither a classifier nor a regressor.")
        if classes is not None and self.is_calibrated and not deciding_classifier(self.wrappers):
            values = model.predict_proba(X)  # its `predict` would only run every fold again
            return Predictions(values, classes[values.argmax(axis=1)])
        answers = np.asarray(model.predict(X))
        if answers.size != len(answers):
            raise self._several_outputs()
        if classes is None:
            return Predictions(answers.astype(float).reshape(-1, 1))
        if hasattr(model, "predict_proba"):
            return Predictions(np.asarray(model.predict_proba(X), float), answers.ravel())
        return Predictions((answers.reshape(-1, 1) == classes).astype(float), answers.ravel())

    def _several_outputs(self) -> InputError:
        name = type(self.estimator).__name__
        return InputError(f"The {name} has several outputs, and ensviz takes only one.")

    def verify_reading(self, X: Any) -> None:
        """Raise InputError unless `ensemble` predicts as the estimator does, on a sample of X."""
        rows = self.transform(sample_rows(X, READ_ROWS))
        with warnings.catch_warnings(action="ignore"):
            own = Predictions(self.format.predict(rows))
        ours = Predictions(self.ensemble.predict(self.format.encode(rows)))
        verify_reading(type(self.estimator).__name__, ours, own)
        self.threshold(X)  # which refuses one that new trees could not keep

    def rebuild(self, ensemble: TreeEnsemble) -> Any:
        """Return a new model like the user's, with the trees of `ensemble`. It is not verified.

        It has no search, FrozenEstimator or calibrator. It shares nothing with the user's model.
        """
        return wrap(self.format.write(ensemble), self._empty_wrappers)

    @cached_property
    def _empty_wrappers(self) -> list[Any]:
        return empty_copies(self.wrappers)

    def rebuild_verified(self, ensemble: TreeEnsemble, X: Any) -> Any:
        """Rebuild the model, and check on X that a copy of it predicts as `ensemble` does."""
        model, rows = self.rebuild(ensemble), sample_rows(X, WRITE_ROWS)
        values = self.inverse_transform_target(ensemble.predict(self.matrix(rows)))
        labels, is_clear = None, np.ones(len(values), bool)
        if (classes := self.classes) is not None:
            rule = self.threshold(rows)
            labels = classes[values.argmax(axis=1) if rule is None else rule.class_indices(values)]
            if rule is not None:
                is_clear = np.abs(values[:, rule.positive] - rule.value) > _THRESHOLD_MARGIN

        def copy_and_predict() -> Predictions:
            # A deep copy goes through each library's own pickling, but allows a user's lambda.
            found = UserModel.of(deepcopy(model)).predict(rows)
            if found.labels is None or labels is None:
                return found
            return Predictions(found.values, np.where(is_clear, found.labels, labels))

        name = f"new {type(self.estimator).__name__}"
        verify_written(name, copy_and_predict, Predictions(values, labels), rounds=False)
        return model


def column_routes(transformer: ColumnTransformer) -> Iterator[tuple[Any, Ints]]:
    """Yield each fitted part of a ColumnTransformer, and the indices of the columns it reads."""
    indices = pd.Series(range(transformer.n_features_in_))
    named = indices.set_axis(getattr(transformer, "feature_names_in_", indices.index))
    for _, part, key in transformer.transformers_:
        ends = [key.start, key.stop] if isinstance(key, slice) else np.ravel(key).tolist()
        by_name = any(isinstance(end, str) for end in ends)
        if part != "drop" and ends:
            key = key if isinstance(key, slice) else ends
            yield part, np.asarray(named.loc[key] if by_name else indices.iloc[key])
