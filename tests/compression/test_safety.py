"""Rows or labels that would mislead a refit are noticed, and do no harm."""

import warnings

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from sklearn.datasets import load_digits, make_classification
from sklearn.ensemble import RandomForestClassifier

from ensviz import compress
from ensviz.compression.auto_size import MAX_DISTANCE
from tests.compression.forests import blobs, distance

RAW, DIGITS = load_digits(return_X_y=True)
SCALED = (RAW - RAW.mean(axis=0)) / (RAW.std(axis=0) + 1e-9)


@pytest.mark.parametrize(
    ("model", "limit"),
    [
        (RandomForestClassifier(40, random_state=0), {"size": 10}),
        (RandomForestClassifier(40, random_state=0), {"size": "auto"}),
        (RandomForestClassifier(40, random_state=0), {"max_leaves": 400}),
        (LGBMClassifier(n_estimators=15, verbose=-1), {"max_leaves": 300}),
    ],
)
def test_unscaled_rows_get_a_warning_and_a_model_that_still_works(model, limit):
    model.fit(SCALED[::2], DIGITS[::2])
    with pytest.warns(UserWarning, match="unlike those") as caught:
        small = compress(model, RAW[::2], **limit, random_state=0)
    assert len(caught) == 1 + (limit == {"size": "auto"})
    assert small.score(SCALED[1::2], DIGITS[1::2]) > 0.75


def test_labels_that_contradict_the_model_get_a_warning():
    X, y = blobs(400)
    forest = RandomForestClassifier(20, random_state=0).fit(X, y)
    with pytest.warns(UserWarning, match="worse on these labels"):
        small = compress(forest, X, np.roll(y, 1), max_leaves=60, random_state=0)
    assert small.score(*blobs(400, seed=1)) > forest.score(*blobs(400, seed=1)) - 0.05


def rare_class(seed=0):
    return make_classification(6000, 6, weights=[0.97], flip_y=0, random_state=seed)


def test_a_model_trained_on_balanced_classes_gets_no_warning_on_the_true_mix():
    X, y = rare_class()
    balanced = np.append(np.flatnonzero(y), np.flatnonzero(y == 0)[: y.sum()])
    forest = RandomForestClassifier(20, random_state=0).fit(X[balanced], y[balanced])
    with warnings.catch_warnings(action="error"):
        assert len(compress(forest, X, y, size=3, random_state=0).estimators_) == 3


def test_auto_keeps_its_bound_on_a_rare_class():
    X, y = rare_class()
    forest = RandomForestClassifier(60, random_state=0).fit(X[:3000], y[:3000])
    small = compress(forest, X[:3000], size="auto", random_state=0)
    assert len(small.estimators_) < 60
    rare = X[3000:][forest.predict(X[3000:]) == 1]
    assert distance(small.predict_proba(rare), forest.predict_proba(rare)) < 2 * MAX_DISTANCE


def test_repeated_rows_count_once():
    X, y = blobs(1500)
    forest = RandomForestClassifier(60, random_state=0).fit(X, y)
    with pytest.warns(UserWarning, match="distinct rows"):
        small = compress(forest, X[:40].repeat(20, axis=0), size="auto", random_state=0)
    new = blobs(2000, seed=1)[0]
    assert distance(small.predict_proba(new), forest.predict_proba(new)) < 2 * MAX_DISTANCE
