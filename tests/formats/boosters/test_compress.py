"""Boosted models go through `ensviz.compress`, and come out small, alike and of the same kind."""

import pickle

import numpy as np
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from xgboost import XGBClassifier, XGBRegressor

import ensviz
from ensviz.formats.registry import format_for
from tests.formats.boosters.checks import table, target

X, SCORE = table(600)
NEW, _ = table(300, seed=1)
LIGHTGBM = {"n_estimators": 40, "verbose": -1, "n_jobs": 1, "min_data_per_group": 5}
XGBOOST = {"n_estimators": 30, "max_depth": 4, "n_jobs": 1, "enable_categorical": True}


def assert_alike(small, model):
    """Check that, on new rows, the small model explains most of what the large one predicts."""
    assert type(small) is type(model)
    expected = format_for(model).predict(NEW)
    error = format_for(pickle.loads(pickle.dumps(small))).predict(NEW) - expected
    assert np.mean(error**2) < 0.25 * expected.var(axis=0).mean()


@pytest.mark.parametrize(
    ("estimator", "task", "booster"),
    [
        (LGBMClassifier(**LIGHTGBM), "multiclass", None),
        (LGBMRegressor(**LIGHTGBM, objective="poisson"), "positive", lambda m: m.booster_),
        (XGBRegressor(**XGBOOST), "regression", None),
        (XGBClassifier(**XGBOOST), "binary", lambda m: m.get_booster()),
    ],
    ids=["LGBMClassifier", "LightGBM Booster", "XGBRegressor", "XGBoost Booster"],
)
def test_a_budget_of_leaves(estimator, task, booster):
    model = estimator.fit(X, target(task, SCORE))
    model = booster(model) if booster else model
    small = ensviz.compress(model, X, max_leaves=80, random_state=0)
    assert format_for(small).ensemble.n_leaves <= 80 < format_for(model).ensemble.n_leaves
    assert_alike(small, model)


def test_a_budget_of_bytes_with_labels_of_text():
    y = np.array(["no", "yes"])[target("binary", SCORE)]
    model = LGBMClassifier(**LIGHTGBM).fit(X, y)
    small = ensviz.compress(model, X, y, max_bytes=7000, random_state=0)
    assert len(pickle.dumps(small)) <= 7000
    assert small.classes_.tolist() == ["no", "yes"]
    assert_alike(small, model)
