"""Find the estimator inside scikit-learn's wrappers, and put a new one in its place."""

from collections.abc import Sequence
from copy import copy, deepcopy
from typing import Any, NamedTuple

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import LabelEncoder

from ensviz._utils.arrays import Floats, Ints, Labels
from ensviz._utils.errors import InputError

THRESHOLD_CLASSIFIERS = (FixedThresholdClassifier, TunedThresholdClassifierCV)


class Threshold(NamedTuple):
    """The rule of a threshold classifier: predict a class if its score is at least `value`."""

    positive: int  # the index of that class, of two
    value: float

    def class_indices(self, scores: Floats) -> Ints:
        """Apply the rule to (rows, 2) scores."""
        return np.where(scores[:, self.positive] >= self.value, self.positive, 1 - self.positive)


def unwrap(model: Any) -> tuple[tuple[Any, ...], Any]:
    """Return the wrappers that affect a model's answers, outermost first, and what is inside.

    A search or a FrozenEstimator only passes on its estimator's answers, and is left out. Of a
    calibrated model's several estimators, the first is taken.
    """
    wrappers = []
    while True:
        if isinstance(model, FrozenEstimator):
            model = model.estimator
        elif hasattr(model, "best_estimator_"):
            model = model.best_estimator_
        elif (inner := _inner(model)) is not None:
            wrappers.append(model)
            model = inner
        else:
            return tuple(wrappers), model


def _inner(model: Any) -> Any:
    """Return the estimator in a wrapper, or None if `model` is not a wrapper."""
    if isinstance(model, Pipeline):
        return model.steps[-1][1]
    if isinstance(model, FixedThresholdClassifier):  # which need not be fitted if its estimator is
        return getattr(model, "estimator_", model.estimator)
    if isinstance(model, TunedThresholdClassifierCV):
        return _fitted(model, "estimator_")
    if isinstance(model, TransformedTargetRegressor):
        return _fitted(model, "regressor_")
    if isinstance(model, CalibratedClassifierCV):
        return _fitted(model, "calibrated_classifiers_")[0].estimator
    if hasattr(model, "param_grid") or hasattr(model, "param_distributions"):
        name = type(model).__name__
        raise InputError(f"The {name} has no best estimator: fit it with refit=True first.")
    return None


def _fitted(model: Any, attribute: str) -> Any:
    if not hasattr(model, attribute):
        raise not_fitted(model)
    return getattr(model, attribute)


def not_fitted(model: Any) -> InputError:
    """Return the error for a model that has not been fitted."""
    return InputError(f"The {type(model).__name__} is not fitted: call its fit first.")


def deciding_classifier(wrappers: Sequence[Any]) -> Any:
    """Return the threshold classifier that chooses the labels, or None if there is none.

    A calibrator or another threshold around it reads only its scores, and overrules its labels.
    """
    deciders = (*THRESHOLD_CLASSIFIERS, CalibratedClassifierCV)
    outermost = next((each for each in wrappers if isinstance(each, deciders)), None)
    return outermost if isinstance(outermost, THRESHOLD_CLASSIFIERS) else None


def read_threshold(classifier: Any) -> tuple[Threshold, bool]:
    """Return a threshold classifier's rule, and whether its scores are probabilities.

    Otherwise they come from `decision_function`.
    """
    method = classifier.response_method
    is_proba = method == "predict_proba" or (
        method == "auto" and hasattr(classifier, "predict_proba")
    )
    if isinstance(classifier, TunedThresholdClassifierCV):
        label, value = classifier._curve_scorer._get_pos_label(), classifier.best_threshold_
    else:
        label, value = classifier.pos_label, classifier.threshold
        value = 0.5 * is_proba if value == "auto" else value
    classes = list(classifier.classes_)
    if len(classes) != 2 or label not in (None, *classes):
        name = type(classifier).__name__
        raise InputError(f"The {name} needs two classes, of which one is its positive label.")
    return Threshold(1 if label is None else classes.index(label), float(value)), is_proba


def empty_copies(wrappers: Sequence[Any]) -> list[Any]:
    """Copy the wrappers that a new model keeps, without their estimators or records of training.

    A calibrator is left out, since the new trees are fitted to its probabilities.
    """
    decider, copies = deciding_classifier(wrappers), []
    for wrapper in wrappers:
        if wrapper is decider or isinstance(wrapper, Pipeline | TransformedTargetRegressor):
            empty = _around(wrapper, None)
            if isinstance(empty, TunedThresholdClassifierCV):
                vars(empty).pop("cv_results_", None)
                # A splitter may list every training row, and a generator pickles as 2.5 kB.
                for name in ("cv", "random_state"):
                    if not np.isscalar(getattr(empty, name)):
                        setattr(empty, name, None)
            copies.append(deepcopy(empty))
    return copies


def wrap(estimator: Any, wrappers: Sequence[Any]) -> Any:
    """Put a fitted estimator inside copies of `wrappers`, of which the first is the outermost."""
    for wrapper in reversed(wrappers):
        estimator = _around(wrapper, estimator)
    return estimator


def _around(wrapper: Any, estimator: Any) -> Any:
    """Return a shallow copy of a wrapper, with another estimator in it.

    The parameter is replaced as well as the fitted attribute, since it may hold the large model.
    """
    wrapper = copy(wrapper)
    if isinstance(wrapper, Pipeline):
        wrapper.steps = [*wrapper.steps[:-1], (wrapper.steps[-1][0], estimator)]
    elif isinstance(wrapper, TransformedTargetRegressor):
        wrapper.regressor = wrapper.regressor_ = estimator
    else:
        wrapper.estimator = wrapper.estimator_ = estimator
    return wrapper


def with_classes(estimator: Any, classes: Labels) -> Any:
    """Return a calibrator's base estimator, or a shallow copy, that has the calibrator's labels.

    Temperature scaling fits its base estimator to the labels' indices.
    """
    own, name = estimator.classes_, type(estimator).__name__
    if np.array_equal(own, classes):
        return estimator
    if not np.array_equal(own, np.arange(len(classes))):
        raise InputError(
            f"The calibrated {name} cannot be compressed, since its first fold lacks some classes."
        )
    estimator = copy(estimator)
    if "classes_" in vars(estimator):
        estimator.classes_ = classes
    elif "_le" in vars(estimator):  # LightGBM
        estimator._classes, estimator._le = classes, LabelEncoder().fit(classes)
        estimator._class_map = dict(zip(classes, own, strict=True))
    else:
        raise InputError(
            f"The calibrated {name} cannot be compressed, since without its calibrator it can "
            "predict no labels but 0, 1 and so on."
        )
    return estimator
