"""Each learner, and boosting, against scikit-learn or a literal transcription."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm
from sklearn.datasets import make_classification
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import Perceptron
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from ensviz.model.prediction import predict_values
from ensviz.training import EnsembleSpec, train_pool
from ensviz.training.learners import Sample
from tests.training.tables import numeric


def problem(n_classes):
    X, y = make_classification(300, 5, n_informative=3, n_classes=n_classes, random_state=0)
    return X.astype(np.float32), y


def learnt(learner, X, y, weights=None, indicators=(False,) * 5):
    sample = Sample(
        X, y, y.max() + 1, weights, np.arange(5), np.array(indicators), np.isnan(X).any()
    )
    spec = EnsembleSpec(learner=learner)
    return spec.base.fit(spec.parameters, sample, np.random.default_rng(0))


def test_a_tree_with_gaps_and_weights_matches_scikit_learn():
    X, y = problem(3)
    rng = np.random.default_rng(1)
    X[rng.random(X.shape) < 0.2] = np.nan
    weights = rng.integers(3, size=150).astype(float)
    state = np.random.RandomState(np.random.default_rng(0).bit_generator)
    reference = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=state)
    expected = reference.fit(X[:150], y[:150], weights).predict(X)
    grown = learnt("tree", X[:150], y[:150], weights)
    assert_array_equal(predict_values(grown, X).argmax(axis=1), expected)
    assert_array_equal(predict_values(grown, X), reference.predict_proba(X))


def test_neighbours_match_scikit_learn_on_a_bootstrap():
    X, y = problem(2)
    counts = np.random.default_rng(1).integers(3, size=100)
    rows = np.repeat(np.arange(100), counts)
    reference = KNeighborsClassifier(3).fit(X[rows], y[rows])
    member = learnt("knn", X[:100], y[:100], counts)
    assert_array_equal(member.predict(X), reference.predict(X))
    assert_allclose(member.predict_proba(X), reference.predict_proba(X))


@pytest.mark.parametrize("n_points", [2, 3])
def test_the_nearest_neighbour_settles_a_tie(n_points):
    X = np.eye(5, dtype=np.float32)[:n_points]
    assert_array_equal(learnt("knn", X, np.arange(n_points)).predict(X), np.arange(n_points))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_perceptron_matches_scikit_learn(n_classes):
    X, y = problem(n_classes)
    seed = np.random.default_rng(0).integers(2**31)
    reference = Perceptron(max_iter=10, tol=None, random_state=seed).fit(X.astype(float), 2 * y)
    assert_array_equal(learnt("perceptron", X, 2 * y).predict(X), reference.predict(X))


def test_naive_bayes_matches_its_formula():
    X, y = problem(3)
    X[:, 3] = X[:, 3] > 0
    X[:, 4] = 1 - X[:, 3]
    scores = []
    for own in (X[:40][y[:40] == label] for label in range(3)):
        variance = (own[:, :3].var(axis=0) * len(own) + 1) / (len(own) + 1)
        density = norm.pdf(X[:, :3], own[:, :3].mean(axis=0), np.sqrt(variance)).prod(axis=1)
        shares = (own[:, 3:].sum(axis=0) + 1) / (len(own) + 2)
        scores.append(len(own) * density * shares[X[:, 4].astype(int)])
    member = learnt("naive-bayes", X[:40], y[:40], indicators=[False] * 3 + [True] * 2)
    assert_array_equal(member.predict(X), np.argmax(scores, axis=0))
    assert_allclose(member.predict_proba(X).T, scores / np.sum(scores, axis=0), atol=1e-5)


def test_boosting_matches_scikit_learn():
    X, y = problem(3)
    stump = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, max_depth=1)
    reference = AdaBoostClassifier(stump, n_estimators=10, random_state=0).fit(X, y)
    pool = train_pool(numeric(X, y), np.arange(300), EnsembleSpec("adaboost", "stump"), 10, 0)
    assert_allclose(pool.weights, reference.estimator_weights_)
    assert_array_equal(pool.votes.T, [member.predict(X) for member in reference.estimators_])
    assert pool.notes == ()


@pytest.mark.parametrize("column", [np.arange(20.0), np.zeros(20)], ids=["perfect", "chance"])
def test_boosting_restarts_and_still_gives_every_member(column):
    dataset = numeric(column, np.arange(20) >= 10)
    pool = train_pool(dataset, np.arange(20), EnsembleSpec("adaboost"), 12, 0)
    assert pool.weights.shape == (12,)
    assert np.all((pool.weights > 0) & np.isfinite(pool.weights))
    assert "bootstrap" in pool.notes[0]
    assert pool.first(1).notes == ()
