"""XGBoost's models are read and written faithfully. The reference is XGBoost's own predict."""

import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy import sparse
from xgboost import XGBClassifier, XGBRanker, XGBRegressor, XGBRFClassifier, XGBRFRegressor

from ensviz import InputError
from ensviz.formats.registry import format_for
from ensviz.formats.user_model import UserModel
from tests.formats.boosters.checks import (
    COLOURS,
    as_array,
    assert_predicts,
    assert_reads_and_writes,
    at_thresholds,
    new_rows,
    random_ensemble,
    table,
    target,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*deprecated")

X, SCORE = table()
NEW = new_rows().assign(colour=lambda rows: rows.colour.cat.remove_categories("mauve"))
SMALL = {"n_estimators": 5, "max_depth": 3, "n_jobs": 1, "enable_categorical": True}


def fitted(task, rows=X, kind=None, fit=None, **parameters):
    kind = kind or (XGBClassifier if task in ("binary", "multiclass") else XGBRegressor)
    return kind(**SMALL | parameters).fit(rows, target(task, SCORE), **fit or {})


def squared_error(y, prediction):
    return prediction - y, np.ones(len(y))


@pytest.mark.parametrize(
    ("task", "parameters"),
    [
        ("binary", {}),
        ("binary", {"base_score": 0.2, "max_cat_to_onehot": 10}),
        ("binary", {"booster": "dart", "rate_drop": 0.5}),
        ("binary", {"kind": XGBRFClassifier}),
        ("binary", {"gamma": 1e6}),
        ("multiclass", {}),
        ("multiclass", {"objective": "multi:softmax", "num_parallel_tree": 2, "subsample": 0.5}),
        ("regression", {"kind": XGBRFRegressor}),
        ("regression", {"objective": squared_error}),
        ("regression", {"objective": "reg:quantileerror", "quantile_alpha": 0.3}),
        ("regression", {"objective": "reg:absoluteerror"}),
        ("regression", {"objective": "reg:pseudohubererror"}),
        ("positive", {"objective": "count:poisson"}),
        ("positive", {"objective": "reg:gamma"}),
        ("positive", {"objective": "reg:tweedie"}),
    ],
    ids=lambda value: value if isinstance(value, str) else "-".join(value),
)
def test_estimators_and_their_boosters(task, parameters):
    model = fitted(task, **parameters)
    assert_reads_and_writes(model, NEW)
    assert_reads_and_writes(model.get_booster(), NEW)
    # This hands all the estimator's parameters to the booster again.
    ensemble = random_ensemble(model, NEW)
    assert_predicts(format_for(model).write(ensemble).set_params(n_jobs=1), ensemble, NEW)


def test_a_booster_has_names_classes_and_categories():
    user_model = UserModel.of(fitted("multiclass").get_booster())
    assert user_model.columns == list(X.columns)
    assert user_model.classes.tolist() == [0, 1, 2]
    assert user_model.format.categories()[2].tolist() == COLOURS
    assert UserModel.of(fitted("binary", as_array(X)).get_booster()).columns is None


def test_categories_as_integer_codes():
    model = fitted("regression", as_array(X, 2), feature_types=["q", "q", "c", "q"])
    rows = as_array(new_rows(), 2)
    rows[:40, 2] = [-1, -0.5, 2.5, 3, 500] * 8
    assert_reads_and_writes(model, rows)


@pytest.mark.parametrize(
    "names", [[60, 10, 30, 20, 50, 40], ["grün", "weiß", "blé", "日本 red", 'a "b"', "c\\d"]]
)
def test_categories_of_numbers_and_of_any_text(names):
    rows = X.assign(colour=X.colour.cat.rename_categories(names)).rename(columns={"a": "größe"})
    assert_reads_and_writes(fitted("regression", rows), rows)


def test_a_new_category_is_named():
    with pytest.raises(InputError, match="mauve"):
        UserModel.of(fitted("binary")).verify_reading(new_rows())


def test_rows_on_a_threshold_of_pruned_trees():
    model = fitted(
        "regression", as_array(X), tree_method="exact", enable_categorical=False, gamma=8
    )
    assert_reads_and_writes(model, at_thresholds(model, as_array(X)))


def test_a_marker_for_missing_values():
    model = fitted("binary", np.nan_to_num(as_array(X), nan=-999), missing=-999)
    rows = as_array(NEW)
    rows[::2] = np.nan_to_num(rows[::2], nan=-999)
    assert_reads_and_writes(model, rows)


def test_cells_that_a_sparse_matrix_leaves_out_are_missing():
    rows = sparse.csr_matrix(np.nan_to_num(as_array(X)))
    rows.data[::7] = 0  # but a stored zero is a number
    assert_reads_and_writes(fitted("binary", rows), rows)


def test_early_stopping_binds_an_estimator_but_not_its_booster():
    y = target("multiclass", SCORE)
    model = XGBClassifier(**SMALL | {"n_estimators": 60}, learning_rate=1, early_stopping_rounds=3)
    model.fit(X[:200], y[:200], eval_set=[(X[200:], y[200:])], verbose=False)
    assert len(format_for(model).ensemble.trees) == 3 * (model.best_iteration + 1)
    assert len(format_for(model.get_booster()).ensemble.trees) == 3 * (model.best_iteration + 4)
    assert_reads_and_writes(model, NEW)
    assert_reads_and_writes(model.get_booster(), NEW)
    assert not hasattr(format_for(model).write(random_ensemble(model, NEW)), "evals_result_")


def test_monotonic_constraints_are_read_and_kept():
    model = fitted("binary", monotone_constraints={"a": 1, "c": -1})
    for each in (model, model.get_booster()):
        form = format_for(each)
        assert form.ensemble.monotonic.tolist() == [1, 0, 0, -1]
        assert format_for(form.write(form.ensemble)).ensemble.monotonic.tolist() == [1, 0, 0, -1]


@pytest.mark.parametrize(("task", "counted"), [("regression", 5), ("binary", 1), ("multiclass", 3)])
def test_row_counts_are_read_where_hessians_tell_them(task, counted):
    model = fitted(task)
    trees, leaves = format_for(model).ensemble.trees, model.apply(X)
    for tree, reached in zip(trees[:counted], leaves.T, strict=False):
        assert sorted(tree.rows[tree.is_leaf]) == sorted(pd.Series(reached).value_counts())
    assert not any(tree.rows.any() for tree in trees[counted:])
    weighted = fitted(task, fit={"sample_weight": np.linspace(0.5, 2, len(X))})
    assert not any(tree.rows.any() for tree in format_for(weighted).ensemble.trees)


NUMBERS = np.nan_to_num(as_array(X))


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (XGBClassifier, "not fitted"),
        (xgboost.Booster, "not fitted"),
        (lambda: XGBRegressor(booster="gblinear").fit(NUMBERS, SCORE), "gblinear"),
        (lambda: XGBRegressor(**SMALL).fit(X, NUMBERS[:, :2]), "several outputs"),
        (lambda: XGBClassifier(**SMALL).fit(X, NUMBERS[:, :2] > 0), "several outputs"),
        (lambda: fitted("multiclass", NUMBERS, multi_strategy="multi_output_tree"), "vectors"),
        (lambda: fitted("multiclass", monotone_constraints={"a": 1}), "monotonic"),
        (lambda: fitted("binary", NUMBERS, interaction_constraints="[[0, 1]]"), "interaction"),
        (lambda: fitted("positive", objective="survival:cox"), "survival"),
        (lambda: fitted("binary", objective="binary:hinge"), "binary:hinge"),
        (lambda: fitted("binary", kind=XGBRegressor, objective="reg:logistic"), "reg:logistic"),
        (lambda: fitted("binary", kind=XGBRanker, fit={"group": [400]}), "ranking"),
    ],
)
def test_refusals_name_their_cause(build, cause):
    with pytest.raises(InputError, match=cause):
        format_for(build()).read()
