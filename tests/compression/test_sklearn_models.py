"""`compress` takes scikit-learn's regressors, boosted models and wrappers from end to end."""

import pickle

import numpy as np
import pytest
from sklearn import ensemble as sk
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import FixedThresholdClassifier

import ensviz
from ensviz.formats.model_files import export_model
from ensviz.formats.user_model import UserModel
from tests.formats.boosters.checks import table
from tests.formats.sklearn.models import (
    COLOUR,
    Boost,
    Hist,
    HistRegressor,
    fit,
    needs_categories,
    own_values,
    rows_of,
)
from tests.formats.test_wrappers import log_target, scaled


def compressed(model, task, kind, **budget):
    """Fit and compress a model. Return both, and rows that neither has seen."""
    model, _ = fit(model, task, kind)
    small = ensviz.compress(model, rows_of(kind, table(300)[0]), random_state=0, **budget)
    return model, small, rows_of(kind, table(300, seed=1)[0])


def unexplained(model, small, X):
    """Return the share of the variance of the model's predictions that the small one misses."""
    expected = own_values(model, X)
    return np.mean((own_values(small, X) - expected) ** 2) / expected.var(axis=0).mean()


@pytest.mark.parametrize(
    ("model", "task", "kind"),
    [
        (sk.RandomForestRegressor(30), "regression", "gaps"),
        (Boost(n_estimators=40, loss="exponential"), "binary", "plain"),
        (Hist(max_iter=20), "many", "text"),
        (HistRegressor(max_iter=40, loss="poisson"), "positive", "text"),
        (log_target(scaled(HistRegressor(max_iter=40))), "positive", "gaps"),
        pytest.param(sk.RandomForestClassifier(30), "binary", "text", marks=needs_categories),
    ],
    ids=lambda each: each if isinstance(each, str) else type(each).__name__,
)
def test_a_small_model_of_the_same_kind_stays_close_and_ships(model, task, kind):
    if kind == "text":
        model.set_params(**COLOUR)
    model, small, X = compressed(model, task, kind, max_leaves=120)
    assert type(small) is type(model)
    assert UserModel.of(small).ensemble.n_leaves <= 120
    assert unexplained(model, small, X) < 0.15
    assert export_model(small, ".onnx", X).notes == []


def test_a_calibrated_model_gives_a_plain_one_with_its_probabilities_and_threshold():
    calibrated = CalibratedClassifierCV(scaled(Hist(max_iter=3)), cv=2)
    model = FixedThresholdClassifier(calibrated, threshold=0.8)
    model, small, X = compressed(model, "binary", "gaps", max_bytes=12_000)
    assert len(pickle.dumps(small)) <= 12_000
    assert type(small.estimator_[-1]) is Hist
    # Three rounds are far too unsure of themselves, until they are calibrated.
    assert unexplained(model, UserModel.of(model).wrappers[-1], X) > 0.3
    assert unexplained(model, small, X) < 0.05
    assert np.array_equal(small.predict(X) == "mid", small.predict_proba(X)[:, 1] >= 0.8)


@pytest.mark.filterwarnings("ignore:.*monotonic")
def test_a_regression_forests_monotonic_constraints_still_hold():
    model = sk.RandomForestRegressor(12, monotonic_cst=[1, 0, 0, -1])
    _, small, X = compressed(model, "regression", "plain", size=3)
    assert (len(small), small.monotonic_cst) == (3, [1, 0, 0, -1])
    for moved in (X.assign(a=X.a + 0.3), X.assign(c=X.c - 0.3)):
        rise = small.predict(moved) - small.predict(X)
        assert rise.min() > -1e-12
        assert rise.max() > 0
