"""scikit-learn's ensembles are read and written so that the library predicts as our trees do."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import ensemble as sk
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from ensviz import InputError
from ensviz.formats.user_model import UserModel
from tests.formats.sklearn.models import (
    COLOUR,
    MODELS,
    Boost,
    BoostRegressor,
    Hist,
    HistRegressor,
    fit,
    fitted,
    needs_categories,
    new_ensemble,
    own_values,
)


@pytest.mark.parametrize("name", MODELS)
def test_a_model_is_read_and_any_trees_are_written(name):
    model, X = fitted(name)
    user_model, before = UserModel.of(model), pickle.dumps(model)
    old, matrix = user_model.ensemble, user_model.matrix(X)
    assert_allclose(old.predict(matrix), own_values(model, X), atol=1e-12)
    shapes = [(5, 0, 12, 1, 8), (0,)] + ([] if old.is_forest else [()])
    for ensemble in [old, *(new_ensemble(model, X, sizes) for sizes in shapes)]:
        written = user_model.rebuild(ensemble)
        stored = pickle.dumps(written)
        assert type(written) is type(model)
        assert b"ensviz" not in stored
        assert stored == pickle.dumps(UserModel.of(model).rebuild(ensemble))
        loaded = pickle.loads(stored)
        assert_allclose(own_values(loaded, X), ensemble.predict(matrix), atol=1e-12)
        again = UserModel.of(loaded)
        assert_allclose(again.ensemble.predict(again.matrix(X)), own_values(loaded, X), atol=1e-12)
        assert again.columns == list(X)
        assert_array_equal(again.classes, user_model.classes)
        repr(loaded)
    assert pickle.dumps(model) == before


@pytest.mark.parametrize("name", MODELS)
def test_skops_loads_what_is_written(name):
    model, X = fitted(name)
    written = UserModel.of(model).rebuild(new_ensemble(model, X, (4, 4, 4)))
    stored = skops.io.dumps(written)
    loaded = skops.io.loads(stored, trusted=skops.io.get_untrusted_types(data=stored))
    assert_array_equal(own_values(loaded, X), own_values(written, X))


_NUMERIC = ["forest", "forest regressor", "boosting", "boosting regressor", "hist", "hist many"]


@pytest.mark.parametrize("name", [*_NUMERIC, "boosting many", "hist poisson"])
def test_treelite_predicts_as_the_written_model(name):
    treelite = pytest.importorskip("treelite")
    model, X = fitted(name)
    for sizes in [(5, 0, 12, 1, 8), (0,)]:
        written = UserModel.of(model).rebuild(new_ensemble(model, X, sizes))
        rows = UserModel.of(model).matrix(X).astype(float)
        found = treelite.gtil.predict(treelite.sklearn.import_model(written), rows)
        found = found.reshape(len(X), -1)
        assert_allclose(found, own_values(written, X)[:, -found.shape[1] :], atol=1e-6)


@pytest.mark.parametrize("name", _NUMERIC)
def test_shap_values_add_up_to_the_raw_score(name):
    shap = pytest.importorskip("shap")
    model, X = fitted(name)
    user_model, X = UserModel.of(model), X[:40]
    for sizes in [(5, 0, 12, 1, 8), (0,)]:
        ensemble = new_ensemble(model, X, sizes)
        explainer = shap.TreeExplainer(user_model.rebuild(ensemble))
        total = explainer.shap_values(X).sum(axis=1) + np.ravel(explainer.expected_value)
        assert_allclose(total.reshape(40, -1), ensemble.raw_scores(user_model.matrix(X)), atol=1e-6)


@pytest.mark.parametrize("name", ["boosting", "boosting many", "boosting exponential", "hist many"])
def test_decision_function_survives_even_an_extreme_base_score(name):
    model, X = fitted(name)
    user_model = UserModel.of(model)
    same = user_model.rebuild(user_model.ensemble)
    assert_allclose(same.decision_function(X), model.decision_function(X), atol=1e-9)
    extreme = replace(user_model.ensemble, base_score=user_model.ensemble.base_score + 60)
    shift = user_model.rebuild(extreme).decision_function(X) - model.decision_function(X)
    assert_allclose(shift, 30 if "exponential" in name else 60)


def test_a_written_regressor_has_the_importances_of_the_same_trees():
    model, _ = fit(sk.RandomForestRegressor(3, bootstrap=False, max_features=2), "regression")
    written = UserModel.of(model).rebuild(UserModel.of(model).ensemble)
    assert_allclose(written.feature_importances_, model.feature_importances_)
    assert written.estimators_[0].get_depth() == model.estimators_[0].get_depth()


@pytest.mark.parametrize("make", [sk.RandomForestRegressor, BoostRegressor, HistRegressor])
def test_nothing_from_training_is_kept(make):
    X = np.random.default_rng(0).normal(size=(2000, 4))
    rounds = {"max_iter" if make is HistRegressor else "n_estimators": 2}
    model = make(random_state=np.random.RandomState(0), **rounds).fit(X, X[:, 0], 1 + X[:, 1] ** 2)
    written = UserModel.of(model).rebuild(new_ensemble(model, X, (1,)))
    assert len(pickle.dumps(written)) < 2700  # a generator's state alone is 2,500 bytes


def test_sparse_rows_and_none_as_a_category_are_encoded_as_the_model_does():
    X = sparse.random_array((200, 5), density=0.4, rng=0, format="csr")
    words = pd.DataFrame({"word": pd.Series(["a", None, np.nan, "b"] * 50, dtype=object)})
    for model, rows, y in [
        (BoostRegressor(n_estimators=3), X, X.sum(axis=1)),
        (HistRegressor(max_iter=3, categorical_features=[0]), words, np.arange(200) % 4),
    ]:
        user_model = UserModel.of(model.fit(rows, y))
        assert_allclose(
            user_model.ensemble.predict(user_model.matrix(rows))[:, 0], model.predict(rows)
        )
    assert user_model.format.categories()[0].tolist() == ["a", "b", None]


@pytest.mark.parametrize(
    ("model", "task"),
    [
        (sk.RandomForestClassifier(4, monotonic_cst=[1, 0, 0, -1]), "binary"),
        (sk.ExtraTreesRegressor(4, monotonic_cst=[1, 0, 0, -1]), "regression"),
        (sk.BaggingClassifier(DecisionTreeClassifier(monotonic_cst=[1, 0, 0, -1]), 4), "binary"),
        (Hist(max_iter=9, monotonic_cst={"a": 1, "c": -1}, **COLOUR), "binary"),
        (HistRegressor(max_iter=9, monotonic_cst=[1, 0, 0, -1], loss="poisson"), "positive"),
    ],
    ids=lambda each: type(each).__name__,
)
def test_monotonic_means_that_the_last_output_rises(model, task):
    model, X = fit(model, task)
    user_model = UserModel.of(model)
    assert user_model.ensemble.monotonic.tolist() == [1, 0, 0, -1]
    for moved in (X.assign(a=X.a + 1), X.assign(c=X.c - 1)):
        rise = own_values(model, moved)[:, -1] - own_values(model, X)[:, -1]
        assert rise.min() > -1e-12
        assert rise.max() > 0
    written = user_model.rebuild(user_model.ensemble)
    assert UserModel.of(written).ensemble.monotonic.tolist() == [1, 0, 0, -1]


def test_bagged_constraints_count_only_where_every_tree_has_them():
    def constraints(directions):
        tree = DecisionTreeRegressor(monotonic_cst=directions)
        model, _ = fit(sk.BaggingRegressor(tree, 30, max_features=2), "regression")
        user_model = UserModel.of(model)
        return UserModel.of(user_model.rebuild(user_model.ensemble)).ensemble.monotonic

    assert constraints([1, 1]).tolist() == [1, 1, 1, 1]
    assert constraints([1, -1]) is None


def refusal(model):
    with pytest.raises(InputError, match=r"^The [^.]*\.$") as caught:
        UserModel.of(model).ensemble  # noqa: B018
    return str(caught.value)


def test_refusals_name_their_cause():
    X = np.random.default_rng(0).normal(size=(60, 2))
    for model in (Boost(), Hist(), sk.RandomForestRegressor(), sk.BaggingRegressor()):
        assert "not fitted" in refusal(model)
    for model in (sk.RandomForestRegressor(2), sk.BaggingRegressor(n_estimators=2)):
        assert "several outputs" in refusal(model.fit(X, X))
    with_init = BoostRegressor(n_estimators=2, init=LinearRegression())
    assert "LinearRegression" in refusal(with_init.fit(X, X[:, 0]))
    additive = HistRegressor(max_iter=2, interaction_cst="no_interactions")
    assert "interaction_cst" in refusal(additive.fit(X, X[:, 0]))


@needs_categories
def test_categories_that_cannot_be_written_are_refused():
    codes = np.arange(600.0).reshape(300, 2)
    many = sk.ExtraTreesRegressor(2, categorical_features=[0]).fit(codes, codes[:, 0])
    assert "256 categories" in refusal(many)
    tree = DecisionTreeRegressor(categorical_features=[0])
    drawn = sk.BaggingRegressor(tree, 4, max_features=1, random_state=0).fit(codes % 7, codes[:, 0])
    assert "categorical_features" in refusal(drawn)
