"""`compress` with a budget, through the public function."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from numpy.testing import assert_allclose
from sklearn import ensemble as sk
from sklearn.base import clone
from sklearn.datasets import make_friedman1
from sklearn.metrics import log_loss

from ensviz import InputError, compress
from ensviz.compression.api import shrink
from tests.compression.forests import blobs, distance

X, Y = blobs(600, gaps=0.05)
X_NEW, Y_NEW = blobs(1000, seed=1, gaps=0.05)
VALUES = np.nan_to_num(X[:, 0] * X[:, 1]) + np.nan_to_num(X[:, 2])
MODELS = {
    "forest": (sk.RandomForestClassifier(30), Y),
    "binary forest": (sk.ExtraTreesClassifier(30), Y == "a"),
    "regression forest": (sk.RandomForestRegressor(20), VALUES),
    "boosted": (LGBMClassifier(n_estimators=40, verbose=-1), Y),
    "binary boosted": (sk.HistGradientBoostingClassifier(max_iter=60), Y == "a"),
    "poisson": (LGBMRegressor(objective="poisson", verbose=-1), np.exp(VALUES / 4)),
}


def fitted(name):
    model, y = MODELS[name]
    return clone(model).set_params(random_state=0).fit(X, y)


def count_leaves(model):
    """Count in each library's own way."""
    if hasattr(model, "booster_"):
        return sum(tree["num_leaves"] for tree in model.booster_.dump_model()["tree_info"])
    if hasattr(model, "_predictors"):
        return sum(tree.get_n_leaf_nodes() for trees in model._predictors for tree in trees)
    return sum(tree.get_n_leaves() for tree in model.estimators_)


def outputs(model, rows):
    return getattr(model, "predict_proba", model.predict)(rows).reshape(len(rows), -1)


@pytest.mark.parametrize("name", MODELS)
def test_a_budget_is_kept_and_used_and_buys_a_close_model(name):
    model = fitted(name)
    by_leaves = compress(model, X, max_leaves=90, random_state=0)
    by_bytes = compress(model, X, max_bytes=16_000, random_state=0)
    assert 81 <= count_leaves(by_leaves) <= 90
    assert 14_400 <= len(pickle.dumps(by_bytes)) <= 16_000
    whole = outputs(model, X_NEW)
    for small in (by_leaves, by_bytes):
        assert type(small) is type(model)
        assert distance(outputs(small, X_NEW), whole) < 0.25 * distance(whole.mean(axis=0), whole)


@pytest.mark.parametrize("name", ["forest", "binary forest"])
def test_a_forests_leaves_stay_probabilities(name):
    for tree in compress(fitted(name), X, max_leaves=60, random_state=0):
        assert tree.tree_.value.min() > 0
        assert_allclose(tree.tree_.value.sum(axis=2), 1, rtol=1e-12)


@pytest.mark.parametrize("name", ["forest", "boosted", "regression forest"])
def test_an_impossible_budget_is_refused_with_one_that_is_possible(name):
    model = fitted(name)
    with pytest.raises(InputError, match="smallest possible") as refusal:
        compress(model, X, max_bytes=100, random_state=0)
    smallest = int(re.findall(r"[\d,]+\d", str(refusal.value))[-1].replace(",", ""))
    assert len(pickle.dumps(compress(model, X, max_bytes=smallest, random_state=0))) <= smallest
    with pytest.raises(InputError, match="smallest possible"):
        compress(model, X, max_bytes=smallest - 1, random_state=0)


def test_a_model_within_its_budget_keeps_its_predictions():
    model = fitted("boosted")
    with pytest.warns(UserWarning, match="within the budget"):
        same = compress(model, X, max_leaves=10**6)
    assert_allclose(same.predict_proba(X_NEW), model.predict_proba(X_NEW), atol=1e-6)


def test_a_budget_for_many_whole_trees_is_used_too():
    model = fitted("forest")
    budget = count_leaves(model) // 2
    assert 0.9 * budget <= count_leaves(compress(model, X, max_leaves=budget)) <= budget


def test_a_model_that_repeats_one_small_tree_is_copied_exactly():
    y = 5.0 * (X[:, 0] > 0) - 2.0 * (X[:, 1] > 1)
    model = sk.RandomForestRegressor(50, bootstrap=False, random_state=0).fit(X, y)
    small = compress(model, X, max_leaves=4, random_state=0)
    assert_allclose(small.predict(X), y, atol=0.02)


@pytest.mark.parametrize("limit", [{"size": 3}, {"max_leaves": 12}])
@pytest.mark.parametrize("offset", [0, 1e7])
def test_regression_leaves_keep_their_scale(limit, offset):
    y = np.where(X[:, 0] > 0, 50.0, -3.0) + offset
    model = sk.RandomForestRegressor(30, random_state=0).fit(X, y)
    assert np.median(np.abs(compress(model, X, **limit, random_state=0).predict(X) - y)) < 0.5


def test_a_boosted_model_can_keep_a_number_of_rounds():
    model = fitted("boosted")
    small = compress(model, X, size=4, random_state=0)
    assert small.booster_.current_iteration() == 4
    first = model.predict_proba(X_NEW, num_iteration=4)
    whole = model.predict_proba(X_NEW)
    assert distance(small.predict_proba(X_NEW), whole) < distance(first, whole) / 4


def test_a_set_of_categories_takes_one_split():
    town = pd.Categorical(np.random.default_rng(0).integers(40, size=2000))
    table = pd.DataFrame({"town": town, "noise": np.arange(2000) % 7})
    y = 10.0 * (town.codes * 7 % 3 == 0)
    small = compress(LGBMRegressor(verbose=-1).fit(table, y), table, max_leaves=2)
    assert_allclose(small.predict(table), y, atol=0.05)


def test_labels_are_used_where_the_model_is_poor_and_not_where_they_are_noise():
    rows, y = make_friedman1(3000, random_state=0)
    weak = LGBMRegressor(n_estimators=10, verbose=-1).fit(rows[:2000], y[:2000])
    scores = [
        compress(weak, rows[:2000], labels, max_leaves=100, random_state=0).score(
            rows[2000:], y[2000:]
        )
        for labels in (None, y[:2000])
    ]
    assert scores[1] > scores[0] + 0.1
    noisy = weak.predict(rows[:300]) + np.random.default_rng(0).normal(scale=5, size=(4, 300))
    plain, *labelled = (
        compress(weak, rows[:300], labels, max_leaves=100, random_state=0).predict(rows)
        for labels in (None, *noisy)
    )
    # The decision is a significance test, so noise passes it now and then.
    assert sum(np.allclose(each, plain) for each in labelled) >= 3


def test_a_class_that_the_rows_lack_is_not_forgotten():
    model = fitted("boosted")
    sure = model.predict_proba(X)[:, 2] < 0.01
    with pytest.warns(UserWarning, match="lack|unlike"):
        small = compress(model, X[sure], max_leaves=150, random_state=0)
    assert np.mean(small.predict(X_NEW[Y_NEW == "c"]) == "c") > 0.6


@pytest.mark.parametrize("name", ["forest", "boosted"])
def test_the_seed_alone_decides_the_bytes_and_a_curve_changes_nothing(name):
    model = fitted(name)
    plain = compress(model, X, Y, max_leaves=60, random_state=3)
    result = shrink(model, X, Y, max_leaves=60, random_state=3, with_curve=True)
    assert pickle.dumps(result.model) == pickle.dumps(plain)
    sizes = [count_leaves(each) for each in result.curve]
    assert sizes == sorted(sizes, reverse=True)
    assert sizes[-1] < 30 < 200 < sizes[0]
    losses = [log_loss(Y_NEW, each.predict_proba(X_NEW)) for each in result.curve]
    assert losses[0] < losses[-1]


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"size": 3, "max_leaves": 9}, "only one"),
        ({"max_leaves": 0}, "whole number"),
        ({"max_bytes": "20kB"}, "whole number"),
        ({"max_bytes": 1.5}, "whole number"),
        ({"max_leaves": True}, "whole number"),
    ],
)
def test_a_limit_that_makes_no_sense_is_refused(limits, message):
    with pytest.raises(InputError, match=message):
        compress(sk.RandomForestClassifier(2).fit(X, Y), X, **limits)


def test_new_trees_never_replace_monotonic_ones():
    limits = [1, 0, 0, 0, 0, 0]
    model = LGBMRegressor(monotone_constraints=limits, verbose=-1).fit(X, VALUES)
    with pytest.raises(InputError, match="monotonic"):
        compress(model, X, max_leaves=50)


def test_a_few_leaves_for_each_of_many_classes_beat_a_constant_by_far():
    # The teacher is very sure here, and steps that overshoot would end worse than a constant.
    rng = np.random.default_rng(0)
    y = rng.integers(24, size=3000)
    rows = rng.normal(size=(24, 8))[y] + rng.normal(scale=0.3, size=(3000, 8))
    model = sk.HistGradientBoostingClassifier(max_iter=25, learning_rate=0.3, l2_regularization=1)
    small = compress(model.fit(rows[:2000], y[:2000]), rows[:2000], max_leaves=72, random_state=0)
    loss = -np.log(small.predict_proba(rows[2000:])[np.arange(1000), y[2000:]]).mean()
    assert loss < np.log(24) / 3
