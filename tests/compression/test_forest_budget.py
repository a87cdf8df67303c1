"""What a budget does for forests alone: tuning on out-of-bag rows, and fitting by log loss."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import xlogy
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import log_loss
from sklearn.model_selection import FixedThresholdClassifier

from ensviz import compress
from ensviz.compression.budget import distiller, entropy_kernel
from ensviz.compression.budget.tuning import Tuning, tune
from ensviz.formats.user_model import UserModel
from tests.compression.test_budget_steps import blank_student


def noisy(n_rows, seed, n_classes=3):
    """Return rows whose first column says a little about the class."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 4))
    return X, (X[:, :1] * np.arange(n_classes) / 2 + rng.gumbel(size=(n_rows, n_classes))).argmax(1)


def clean(n_rows, seed):
    """Return rows whose class follows from two columns of twenty."""
    X = np.random.default_rng(seed).normal(size=(n_rows, 20))
    return X, (X[:, 0] > 0) * (1 + (X[:, 1] > 0))


@pytest.fixture
def tunings(monkeypatch):
    """The tunings that are chosen during a test."""
    chosen = []

    def recorded(*arguments):
        chosen.append(tune(*arguments))
        return chosen[-1]

    monkeypatch.setattr(distiller, "tune", recorded)
    return chosen


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_forest_that_learnt_noise_is_smoothed_and_beaten(n_classes, tunings):
    (X, y), (X_new, y_new) = noisy(600, 0, n_classes), noisy(4000, 1, n_classes)
    forest = RandomForestClassifier(40, random_state=0).fit(X, y)
    copied, tuned = (
        compress(forest, X, each, max_leaves=300, random_state=0) for each in (None, y)
    )
    losses = [log_loss(y_new, each.predict_proba(X_new)) for each in (tuned, copied, forest)]
    assert tunings[0].shrinkage >= 32
    assert losses[0] < 0.97 * min(losses[1:])


def test_a_regressor_that_learnt_noise_is_smoothed():
    X, X_new = noisy(600, 0)[0], noisy(2000, 1)[0]
    y = X[:, 0] + np.random.default_rng(2).normal(scale=2, size=600)
    forest = RandomForestRegressor(40, random_state=0).fit(X, y)
    copied, tuned = (
        np.mean(
            (compress(forest, X, each, max_leaves=300, random_state=0).predict(X_new) - X_new[:, 0])
            ** 2
        )
        for each in (None, y)
    )
    assert tuned < 0.7 * copied


def test_a_forest_that_is_too_unsure_is_sharpened_but_not_past_the_noise(tunings):
    X, y = clean(1000, 0)
    for labels in (y, np.where(np.arange(1000) % 8, y, np.arange(1000) % 3)):
        forest = RandomForestClassifier(40, random_state=0).fit(X, labels)
        compress(forest, X, labels, max_leaves=10, random_state=0)
    assert min(each.power for each in tunings) > 1.5
    assert tunings[0].doubt < 0.01 < tunings[1].doubt


def test_nothing_is_tuned_without_rows_that_trees_never_saw(tunings):
    X, y = noisy(600, 0)
    forest = RandomForestClassifier(20, random_state=0).fit(X, y)
    compress(forest, X[::-1], y[::-1], max_leaves=10)
    compress(RandomForestClassifier(20, bootstrap=False).fit(X, y), X, y, max_leaves=10)
    X, y = np.tile(X[:300], (12, 1)), np.tile(y[:300], 12)  # each bag has a copy of every row
    compress(RandomForestClassifier(20, random_state=0).fit(X, y), X, y, max_leaves=10)
    assert tunings == [Tuning(), Tuning()]


def test_probabilities_under_a_threshold_are_not_tuned(tunings):
    X, y = noisy(600, 0, n_classes=2)
    model = FixedThresholdClassifier(RandomForestClassifier(20), threshold=0.2).fit(X, y)
    compress(model, X, y, max_leaves=10)
    assert not tunings


def test_shrinkage_follows_its_formula_and_leaves_the_forest_alone():
    X, y = noisy(100, 0)
    forest = RandomForestRegressor(1, random_state=0).fit(X, y)
    before, tree = pickle.dumps(forest), forest[0].tree_
    expected = []
    for path in forest[0].decision_path(X).tolil().rows:
        values, rows = tree.value[path, 0, 0], tree.n_node_samples[path]
        expected.append(values[0] + (np.diff(values) / (1 + 8 / rows[:-1])).sum())
    found = Tuning(shrinkage=8).predict(UserModel.of(forest).ensemble, X.astype(np.float32))
    assert_allclose(found[:, 0], expected)
    assert pickle.dumps(forest) == before


@pytest.mark.parametrize("seed", range(3))
def test_the_first_split_of_many_classes_has_nearly_the_least_entropy(seed):
    student, _ = blank_student("forest", seed)
    target, rows = student.objective.target, student.rows

    def gain(right):
        counts = [target[side].sum(axis=0) for side in (right, ~right, right | ~right)]
        merits = [xlogy(each, each / max(each.sum(), 1e-9)).sum() for each in counts]
        return merits[0] + merits[1] - merits[2]

    best = max(
        gain(np.where(column == missing, way, column > cut))
        for column, missing in zip(rows.columns, rows.n_bins, strict=True)
        for cut in range(missing)
        for way in (False, True)
    )
    student.plant(1, 2, 0.0, 1.0)
    assert gain(student.trees[0][0].leaves == 2) > 0.9 * best


def test_the_trees_shares_of_a_row_add_up_and_refitting_lowers_the_log_loss():
    student, _ = blank_student("forest")
    student.plant(3, 8, 0.0, 1.0)
    wanted = student.objective.probabilities
    shares = np.empty((3, *wanted.shape), np.float32)
    for tree, own in zip(student.trees[0], shares, strict=True):
        residuals = (tree.value[tree.leaves] - student.raw[0]).astype(np.float32)
        entropy_kernel.share_out(wanted, residuals, tree.value, tree.leaves, own)
    assert_allclose(shares.sum(axis=0), wanted, atol=1e-3)
    for _ in range(3):
        before = student.loss()
        student.refit_leaves()
        assert student.loss() < before


def test_native_categories_are_grouped_for_many_classes():
    if "categorical_features" not in RandomForestClassifier().get_params():
        pytest.skip("This scikit-learn's forests have no native categories.")
    town = np.random.default_rng(0).integers(30, size=(1500, 1))
    y = town[:, 0] * 7 % 3
    forest = ExtraTreesClassifier(10, categorical_features=[0], random_state=0).fit(town, y)
    assert compress(forest, town, max_leaves=3, random_state=0).score(town, y) == 1
