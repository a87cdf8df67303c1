"""LightGBM's models are read and written faithfully. The reference is LightGBM's own predict."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRanker, LGBMRegressor
from scipy import sparse

from ensviz import InputError
from ensviz.formats.registry import format_for
from ensviz.formats.user_model import UserModel
from tests.formats.boosters.checks import (
    COLOURS,
    as_array,
    assert_reads_and_writes,
    at_thresholds,
    new_rows,
    random_ensemble,
    table,
    target,
)

X, SCORE = table()
SMALL = {"num_leaves": 8, "verbose": -1, "n_jobs": 1, "min_data_per_group": 5, "cat_smooth": 1}


def fitted(task, rows=X, fit=None, **parameters):
    kind = LGBMClassifier if task in ("binary", "multiclass") else LGBMRegressor
    y = target(task, SCORE)
    y = np.array(["low", "high", "top"])[y] if kind is LGBMClassifier else y
    return kind(**{"n_estimators": 6} | SMALL | parameters).fit(rows, y, **fit or {})


@pytest.mark.parametrize(
    ("task", "parameters"),
    [
        ("binary", {}),
        ("binary", {"sigmoid": 2.5}),
        ("binary", {"objective": "cross_entropy"}),
        ("binary", {"objective": "multiclass", "num_class": 2}),
        ("binary", {"boosting_type": "dart", "drop_rate": 0.5, "skip_drop": 0}),
        ("binary", {"use_missing": False}),
        ("binary", {"min_child_samples": 400}),
        ("multiclass", {}),
        ("multiclass", {"boosting_type": "rf", "subsample": 0.5, "subsample_freq": 1}),
        ("regression", {"zero_as_missing": True}),
        *(("regression", {"objective": name}) for name in ("l2", "l1", "huber", "quantile")),
        *(("positive", {"objective": name}) for name in ("poisson", "gamma", "tweedie", "mape")),
    ],
    ids=str,
)
def test_estimators_and_their_boosters(task, parameters):
    model = fitted(task, **parameters)
    assert_reads_and_writes(model, new_rows())
    assert_reads_and_writes(model.booster_, new_rows())


def test_a_booster_has_names_classes_and_categories():
    user_model = UserModel.of(fitted("multiclass").booster_)
    assert user_model.columns == list(X.columns)
    assert user_model.classes.tolist() == [0, 1, 2]
    assert user_model.ensemble.n_categories.tolist() == [0, 0, 6, 0]
    assert user_model.format.categories()[2].tolist() == COLOURS
    assert UserModel.of(fitted("binary", as_array(X)).booster_).columns is None


@pytest.mark.parametrize("spacing", [1, 70])
def test_categories_as_integer_codes(spacing):
    model = fitted("regression", as_array(X, spacing), fit={"categorical_feature": [2]})
    assert format_for(model).ensemble.n_categories.tolist() == [0, 0, 6, 0]
    rows = as_array(new_rows(), spacing)
    rows[:4, 2] = [-1, -0.5, 1.5, 1e6]
    assert_reads_and_writes(model, rows)


def test_ordered_categories_are_numbers():
    def with_grade(rows):
        grade = rows.b.astype("category").cat.set_categories([2, 0, 1, -1, -2], ordered=True)
        return rows.assign(b=grade)

    model = fitted("regression", with_grade(X))
    assert format_for(model).ensemble.n_categories.tolist() == [0, 0, 6, 0]
    assert_reads_and_writes(model, with_grade(new_rows()))


def test_rows_on_a_threshold():
    model = fitted("regression", as_array(X))
    assert_reads_and_writes(model, at_thresholds(model, as_array(X)))


@pytest.mark.parametrize("zero_as_missing", [False, True])
def test_sparse_rows(zero_as_missing):
    rows = sparse.csr_matrix(np.nan_to_num(as_array(X)))
    assert_reads_and_writes(fitted("binary", rows, zero_as_missing=zero_as_missing), rows)


def test_early_stopping_keeps_the_best_iteration():
    y, stop = target("binary", SCORE), [lightgbm.early_stopping(3, verbose=False)]
    train = lightgbm.Dataset(X[:200], y[:200])
    booster = lightgbm.train(
        SMALL | {"objective": "binary", "learning_rate": 0.9},
        train,
        valid_sets=[train.create_valid(X[200:], y[200:])],
        callbacks=stop,
        keep_training_booster=True,
    )
    assert len(format_for(booster).ensemble.trees) == booster.best_iteration < booster.num_trees()
    assert_reads_and_writes(booster, new_rows())


def test_monotonic_constraints_are_read_and_kept():
    form = format_for(fitted("binary", monotone_constraints=[1, 0, 0, -1]))
    assert form.ensemble.monotonic.tolist() == [1, 0, 0, -1]
    written = form.write(form.ensemble)
    assert written.get_params()["monotone_constraints"] == [1, 0, 0, -1]
    assert written.booster_.params["monotone_constraints"] == [1, 0, 0, -1]
    assert format_for(written).ensemble.monotonic.tolist() == [1, 0, 0, -1]


def test_row_counts_are_read_where_every_row_counts_alike():
    model = fitted("binary")
    tree = format_for(model).ensemble.trees[3]
    counts = np.bincount(model.predict(X, pred_leaf=True)[:, 3])
    assert sorted(tree.rows[tree.is_leaf]) == sorted(counts)
    assert (
        not format_for(fitted("binary", data_sample_strategy="goss")).ensemble.trees[3].rows.any()
    )


def squared_error(y, prediction):
    return prediction - y, np.ones(len(y))


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (LGBMClassifier, "not fitted"),
        (lambda: fitted("regression", linear_tree=True), "linear_tree"),
        (lambda: fitted("regression", objective=squared_error), "custom objective"),
        (lambda: fitted("regression", reg_sqrt=True), "reg_sqrt"),
        (lambda: fitted("multiclass", objective="multiclassova"), "one-vs-all"),
        (lambda: fitted("multiclass", monotone_constraints=[1, 0, 0, 0]), "monotonic"),
        (lambda: fitted("binary", interaction_constraints=[[0, 1], [2, 3]]), "interaction"),
        (lambda: fitted("binary", objective="l2"), "regression"),
        (lambda: LGBMRanker(**SMALL).fit(X, target("binary", SCORE), group=[400]), "ranking"),
    ],
)
def test_refusals_name_their_cause(build, cause):
    with pytest.raises(InputError, match=cause):
        format_for(build()).read()


def test_a_constant_column_of_categories_does_not_shift_the_others():
    def with_constant(rows):
        return rows.assign(a=pd.Categorical(["same"] * len(rows)))

    form = format_for(fitted("binary", with_constant(X)))
    for each in (form, format_for(form.write(form.ensemble))):
        assert {key: list(names) for key, names in each.categories().items()} == {
            0: ["same"],
            2: COLOURS,
        }
    assert_reads_and_writes(form.estimator, with_constant(new_rows()))


def test_feature_importances_describe_the_new_trees():
    form = format_for(fitted("binary"))
    ensemble = random_ensemble(form.estimator, X)
    features = np.concatenate([tree.feature[~tree.is_leaf] for tree in ensemble.trees])
    assert form.write(ensemble).feature_importances_.tolist() == np.bincount(features).tolist()
