"""A model's wrappers are kept, or folded into its trees, in any nesting."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble as sk
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import ensviz
from ensviz import InputError
from ensviz.formats.user_model import UserModel
from tests.formats.sklearn.models import Boost, Hist, HistRegressor, fit, new_ensemble, own_values

FOREST = sk.RandomForestClassifier(10, max_depth=4)


def scaled(model):
    return make_pipeline(StandardScaler(), model)


def searched(model):
    return GridSearchCV(model, {}, cv=2)


def on_decision(model, **options):
    return FixedThresholdClassifier(model, response_method="decision_function", **options)


THRESHOLDS = {
    "fixed": FixedThresholdClassifier(scaled(FOREST), threshold=0.8),
    "first class": scaled(FixedThresholdClassifier(FOREST, threshold=0.2, pos_label="low")),
    "tuned": searched(
        TunedThresholdClassifierCV(
            scaled(Hist(max_iter=8)),
            scoring=make_scorer(f1_score, pos_label="low"),
            cv=2,
            thresholds=np.array([0.3, 0.35]),
            store_cv_results=True,
        )
    ),
    "decision": on_decision(Hist(max_iter=8), threshold=0.7),
    "exponential": on_decision(
        Boost(n_estimators=9, loss="exponential"), threshold=0.1, pos_label="low"
    ),
    "twice": FixedThresholdClassifier(
        FixedThresholdClassifier(FOREST, threshold=0.1), threshold=0.8
    ),
}


@pytest.mark.parametrize("name", THRESHOLDS)
def test_a_threshold_is_kept(name):
    model, X = fit(THRESHOLDS[name], "binary")
    user_model, labels = UserModel.of(model), model.predict(X)
    values, found = user_model.predict(X)
    assert_array_equal(found, labels)
    assert (labels != user_model.classes[values.argmax(axis=1)]).any()
    assert_array_equal(user_model.classes[user_model.threshold(X).class_indices(values)], labels)
    same = pickle.loads(pickle.dumps(user_model.rebuild_verified(user_model.ensemble, X)))
    assert_array_equal(same.predict(X), labels)
    user_model.rebuild_verified(new_ensemble(model, X), X)


def test_a_threshold_on_lightgbms_decision_function_follows_its_sigmoid():
    booster = pytest.importorskip("lightgbm").LGBMClassifier(n_estimators=9, sigmoid=3, verbose=-1)
    model, X = fit(on_decision(booster, threshold=0.2), "binary")
    user_model = UserModel.of(model)
    assert user_model.threshold(X).value == pytest.approx(1 / (1 + np.exp(-0.6)))
    assert_array_equal(
        user_model.rebuild_verified(user_model.ensemble, X).predict(X), model.predict(X)
    )


def test_a_wrapper_does_not_keep_the_large_model_as_its_parameter():
    forest, X = fit(sk.RandomForestClassifier(20), "binary")
    y = forest.predict(X)
    for model in [
        FixedThresholdClassifier(forest, threshold=0.3),
        FixedThresholdClassifier(FrozenEstimator(forest), threshold=0.3).fit(X, y),
        TunedThresholdClassifierCV(forest, cv="prefit", refit=False).fit(X, y),
        TunedThresholdClassifierCV(FrozenEstimator(forest), cv=[(np.arange(300),) * 2]).fit(X, y),
    ]:
        small = UserModel.of(model).rebuild_verified(new_ensemble(model, X, (2,)), X)
        assert type(small) is type(model)
        assert len(pickle.dumps(small)) < 4000


def log_target(model):
    return TransformedTargetRegressor(model, func=np.log, inverse_func=np.exp)


TARGETS = {
    "log": log_target(scaled(HistRegressor(max_iter=5))),
    "twice": scaled(
        log_target(
            searched(
                TransformedTargetRegressor(sk.RandomForestRegressor(3), transformer=MinMaxScaler())
            )
        )
    ),
}


@pytest.mark.parametrize("name", TARGETS)
def test_a_target_transform_is_kept_and_the_trees_stay_on_its_scale(name):
    model, X = fit(TARGETS[name], "positive")
    user_model = UserModel.of(model)
    assert_array_equal(user_model.predict(X).values[:, 0], model.predict(X))
    inner = user_model.ensemble.predict(user_model.matrix(X))[:, 0]
    assert_allclose(user_model.transform_target(model.predict(X)), inner, atol=1e-12)
    ensemble = new_ensemble(model, X)
    small = user_model.rebuild_verified(ensemble, X)
    assert type(small) is type(model)
    expected = ensemble.predict(user_model.matrix(X))[:, 0]
    assert_allclose(user_model.transform_target(small.predict(X)), expected, atol=1e-12)


@pytest.mark.parametrize("method", ["sigmoid", "isotonic", "temperature"])
@pytest.mark.parametrize("ensemble", [True, False])
@pytest.mark.parametrize("is_outside", [True, False])
def test_a_calibrated_model_is_rebuilt_without_its_calibrator(method, ensemble, is_outside):
    base = scaled(FOREST) if is_outside else Hist(max_iter=2)
    model = CalibratedClassifierCV(base, method=method, ensemble=ensemble, cv=2)
    model, X = fit(model if is_outside else scaled(model), "many")
    user_model = UserModel.of(model)
    user_model.verify_reading(X)
    assert user_model.is_calibrated
    assert_array_equal(user_model.predict(X).values, model.predict_proba(X))
    assert_array_equal(user_model.predict(X).labels, model.predict(X))
    small = user_model.rebuild_verified(new_ensemble(model, X), X)
    assert b"sklearn.calibration" not in pickle.dumps(small)
    assert small.classes_.tolist() == ["low", "mid", "top"]


def test_temperature_scaling_of_lightgbm_keeps_the_labels():
    booster = pytest.importorskip("lightgbm").LGBMClassifier(n_estimators=2, verbose=-1)
    model, X = fit(CalibratedClassifierCV(booster, method="temperature", cv=2), "many")
    small = UserModel.of(model).rebuild_verified(new_ensemble(model, X), X)
    assert set(small.predict(X)) <= {"low", "mid", "top"}


def test_only_a_threshold_outside_the_calibrator_decides():
    forest, X = fit(FOREST, "binary")
    y = forest.predict(X)
    calibrated = CalibratedClassifierCV(FrozenEstimator(forest)).fit(X, y)
    outside = UserModel.of(FixedThresholdClassifier(FrozenEstimator(calibrated), threshold=0.9))
    small = outside.rebuild_verified(outside.ensemble, X)
    assert (small.threshold, type(small.estimator_)) == (0.9, type(forest))
    inside = FrozenEstimator(FixedThresholdClassifier(forest, threshold=0.9).fit(X, y))
    inside = UserModel.of(CalibratedClassifierCV(inside).fit(X, y))
    assert type(inside.rebuild_verified(inside.ensemble, X)) is type(forest)


@pytest.mark.parametrize(
    ("model", "task"),
    [
        (scaled(KNeighborsClassifier()), "many"),
        (searched(LinearRegression()), "regression"),
        (CalibratedClassifierCV(RidgeClassifier(), cv=2), "binary"),
    ],
)
def test_any_model_gives_its_own_predictions(model, task):
    model, X = fit(model, task)
    assert_array_equal(UserModel.of(model).predict(X).values, own_values(model, X))
    assert not UserModel.of(model).is_compressible


def test_a_classifier_without_probabilities_is_sure_of_its_label():
    model, X = fit(RidgeClassifier(), "many")
    values, labels = UserModel.of(model).predict(X)
    assert_array_equal(labels, model.predict(X))
    assert_array_equal(values, labels[:, None] == model.classes_)


def test_models_that_cannot_predict_get_one_sentence():
    X = np.random.default_rng(0).normal(size=(30, 2))
    for model, words in [
        (CalibratedClassifierCV(FOREST), "not fitted"),
        (TunedThresholdClassifierCV(FOREST), "not fitted"),
        (FixedThresholdClassifier(FOREST), "not fitted"),
        (log_target(LinearRegression()), "not fitted"),
        (scaled(LinearRegression()), "not fitted"),
        (searched(FOREST), "no best estimator"),
        (LinearRegression().fit(X, X), "several outputs"),
        (KNeighborsClassifier().fit(X, X > 0), "several outputs"),
        (StandardScaler().fit(X), "neither"),
    ]:
        with pytest.raises(InputError, match=rf"^The [^.]*{words}[^.]*\.$"):
            UserModel.of(model).predict(X)


@pytest.mark.parametrize("wrapper", [CalibratedClassifierCV, FixedThresholdClassifier])
def test_pruning_refuses_a_wrapper_that_it_would_ignore(wrapper):
    model, X = fit(scaled(wrapper(FOREST)), "binary")
    with pytest.raises(InputError, match=wrapper.__name__):
        ensviz.compare(X.assign(y=model.predict(X)), model=model, target="y", methods=["oo"])
