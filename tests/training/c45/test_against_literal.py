import numpy as np
import pytest

from ensviz.model.prediction import predict_values
from ensviz.training.c45.builder import Builder
from tests.training.c45.literal import Literal


def random_problem(seed, n_rows=None):
    """Every kind of column, with gaps, noise, and categories and a class that never occur."""
    rng = np.random.default_rng(seed)
    n_rows = n_rows or int(rng.integers(8, 130))
    columns, categories = [], []
    for kind in rng.integers(5, size=rng.integers(1, 6)):
        top = [2, rng.integers(3, 6), rng.integers(6, 30), 7, 400][kind]
        columns.append(rng.integers(top, size=n_rows + 40) / (1 if kind < 3 else 8))
        categories.append(int(top + rng.integers(2)) if kind < 3 else 0)
    X = np.array(columns, dtype=np.float32).T
    signal = sum(np.sin(rng.uniform(1, 9) * x / (x.max() + 1) + rng.random()) for x in X.T)
    signal += rng.normal(size=len(X)) * rng.choice([0.05, 0.4])
    n_classes = int(rng.integers(2, 5))
    y = signal.argsort().argsort() * n_classes // len(X)
    X[rng.random(X.shape) < rng.choice([0, 0, 0.03, 0.3], size=X.shape[1]) * (seed % 2)] = np.nan
    test = X[n_rows:].copy()
    test[rng.random(test.shape) < 0.15] = np.nan
    return X[:n_rows], y[:n_rows], categories, n_classes + int(rng.integers(2)), test


def cells(x):
    return [None if np.isnan(value) else float(value) for value in x]


def literal_tree(X, y, categories, n_classes, weights, **options):
    whole = (weights % 1 == 0).all()
    rows = [
        (cells(x), label, 1.0 if whole else w)
        for x, label, w in zip(X, y, weights.tolist(), strict=True)
        for _ in range(int(w) if whole else w > 0)
    ]
    return Literal(rows, categories, n_classes, **options)


def assert_same(tree, literal, test):
    nodes = [literal.root]
    for node in nodes:
        nodes += node.children
    assert tree.n_children.tolist() == [len(node.children) for node in nodes]
    for at in np.flatnonzero(tree.n_children):
        threshold = cells([tree.threshold[at]])[0]
        assert (tree.feature[at], threshold) == (nodes[at].column, nodes[at].threshold)
    expected = np.array([literal.shares(cells(x)) for x in test])
    np.testing.assert_allclose(predict_values(tree, test), expected, atol=1e-6)
    first_best = (expected >= expected.max(axis=1, keepdims=True) - 1e-6).argmax(axis=1)
    assert np.array_equal(predict_values(tree, test).argmax(axis=1), first_best)


def some_weights(kind, n_rows, rng):
    if kind == "bootstrap":
        return np.bincount(rng.integers(n_rows, size=n_rows), minlength=n_rows).astype(float)
    if kind == "boosted":
        weights = rng.exponential(size=n_rows) ** 2
        return weights / weights.mean() * 1.01
    return np.ones(n_rows) if kind == "equal" else rng.integers(0, 4, n_rows) + np.eye(n_rows)[0]


@pytest.mark.parametrize("kind", ["equal", "bootstrap", "boosted", "counts"])
def test_random_tables_give_the_literal_tree(kind):
    n_raised = 0
    for seed in range(60):
        X, y, categories, n_classes, test = random_problem(seed)
        rng = np.random.default_rng(seed)
        weights = some_weights(kind, len(X), rng)
        options = {
            "confidence": rng.choice([0.05, 0.25, 0.5]),
            "min_leaf": rng.choice([1, 2, 2, 5]),
        }
        literal = literal_tree(X, y, categories, n_classes, weights, **options)
        assert_same(Builder(X, y, categories, n_classes, **options).build(weights), literal, test)
        n_raised += literal.n_raised
    assert n_raised, "no tree tried raising"


@pytest.mark.parametrize("seed", [3, 4])
def test_a_table_large_enough_for_the_least_side_to_reach_25(seed):
    X, y, categories, n_classes, test = random_problem(seed, 150)
    weights = np.full(len(X), 9.0)
    literal = literal_tree(X, y, categories, n_classes, weights)
    assert_same(Builder(X, y, categories, n_classes).build(weights), literal, test)


def test_some_features_give_the_tree_of_those_alone():
    for seed in range(20):
        X, y, categories, n_classes, test = random_problem(seed)
        some = np.arange(X.shape[1])[::2]
        alone = Builder(X[:, some], y, np.array(categories)[some], n_classes).build()
        among = Builder(X, y, categories, n_classes).build(None, some)
        assert np.array_equal(predict_values(among, test), predict_values(alone, test[:, some]))


def test_a_tree_that_outgrows_its_workspace_is_the_same():
    """Where most values are missing, each row goes down many branches."""
    rng = np.random.default_rng(0)
    X = rng.integers(12, size=(120, 3)).astype(np.float32)
    y = X.sum(axis=1).astype(int) % 2
    X[rng.random(X.shape) < 0.6] = np.nan
    builder = Builder(X, y, [12] * 3, 2, min_leaf=0.1)
    tree = builder.build()
    assert (
        len(builder._idle[0].work.nodes) > 2 * 120 + 12
        and len(builder._idle[0].work.rows) > 4 * 120
    )
    assert_same(tree, literal_tree(X, y, [12] * 3, 2, np.ones(120), min_leaf=0.1), X)
