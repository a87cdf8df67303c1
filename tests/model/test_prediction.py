"""The walker and the TreeEnsemble, against a literal walk of one row down one tree."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax

from ensviz.model import SplitKind, Tree, TreeEnsemble
from ensviz.model.links import predictions_from_raw, raw_from_predictions
from ensviz.training import KINDS, EnsembleSpec, Trainer
from tests.training.tables import TRAIN, awkward

N_CATEGORIES = np.array([0, 0, 5, 40])


def random_tree(rng, n_splits, width=1):
    left, right, leaves = np.full(2 * n_splits + 1, -1), np.full(2 * n_splits + 1, -1), [0]
    for first in range(1, len(left), 2):
        node = leaves.pop(rng.integers(len(leaves)))
        left[node], right[node] = first + 1, first
        leaves += [first, first + 1]
    feature = rng.integers(4, size=len(left))
    sets = {
        node: np.flatnonzero(rng.random(N_CATEGORIES[feature[node]]) < 0.5)
        for node in np.flatnonzero((left >= 0) & (feature >= 2))
    }
    threshold, missing_left = rng.normal(size=len(left)), rng.random(len(left)) < 0.5
    value = rng.normal(size=(len(left), width))
    return Tree.from_children(left, right, feature, threshold, missing_left, value, left * 0, sets)


def random_rows(rng, dtype):
    X = np.hstack([rng.normal(size=(200, 2)), rng.integers(-1, [7, 45], size=(200, 2))])
    return np.where(rng.random(X.shape) < 0.1, np.nan, X).astype(dtype)


def literal_value(tree, row, node=0):
    if tree.kind[node] == SplitKind.LEAF:
        return tree.value[node]
    x, first = float(row[tree.feature[node]]), tree.first_child[node]
    if np.isnan(x):
        children = range(first, first + tree.n_children[node])
        return sum(tree.missing[child] * literal_value(tree, row, child) for child in children)
    if tree.kind[node] == SplitKind.MULTIWAY:
        return literal_value(tree, row, first + int(x))
    by_set = tree.kind[node] == SplitKind.CATEGORY_SET
    goes_left = x in tree.left_categories(node) if by_set else x <= tree.threshold[node]
    return literal_value(tree, row, first + (not goes_left))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("seed", range(3))
def test_a_boosted_model_adds_each_tree_to_its_own_class(seed, dtype):
    rng = np.random.default_rng(seed)
    trees, X = [random_tree(rng, n % 12) for n in range(39)], random_rows(rng, dtype)
    base, outputs = rng.normal(size=3), np.arange(39) % 3
    model = TreeEnsemble(
        trees=trees, base_score=base, n_categories=N_CATEGORIES, link="softmax",
        tree_outputs=outputs, dtype=dtype,
    )  # fmt: skip
    each = np.array([[literal_value(tree, row)[0] for tree in trees] for row in X])
    assert_allclose(model.predict(X), softmax(base + each @ np.eye(3)[outputs], axis=1))


def test_a_forest_averages_values_of_any_size():
    rng = np.random.default_rng(0)
    trees, X = [random_tree(rng, 9, width=2) for _ in range(5)], random_rows(rng, np.float32)
    expected = np.mean([[literal_value(tree, row) for row in X] for tree in trees], axis=0)
    assert_allclose(TreeEnsemble.forest(trees, 4).predict(X), expected)


def test_double_precision_tells_apart_what_single_cannot():
    arrays = [1, -1, -1], [2, -1, -1], [0, 0, 0], [1.7e9 + 0.5, 0, 0], [0, 0, 0]
    tree = Tree.from_children(*map(np.array, arrays), np.array([[0], [1], [2.0]]), np.ones(3))
    model = TreeEnsemble.forest([tree], 1, dtype=np.float64)
    assert model.predict(np.array([[1.7e9], [1.7e9 + 1]])).ravel().tolist() == [1, 2]


def test_c45_spreads_a_row_with_a_missing_value_over_the_children():
    data = awkward()
    whole = Trainer(data, TRAIN, EnsembleSpec("bagging", "c45"), 0).ensemble(range(6), soft=True)
    X = whole.schema.transform(data.X)
    assert any((tree.kind == SplitKind.MULTIWAY).any() for tree in whole.trees)
    expected = [[literal_value(tree, row) for tree in whole.trees] for row in X]
    assert_allclose(whole.outputs(data.X, proba=True), expected, atol=1e-6)


@pytest.mark.parametrize("soft", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_an_ensemble_and_its_tree_ensemble_agree(kind, soft):
    data = awkward()
    whole = Trainer(data, TRAIN, EnsembleSpec(kind), 0).ensemble(range(6), soft)
    found = whole.to_tree_ensemble().predict(whole.schema.transform(data.X))
    assert_allclose(found, whole.predict_proba(data.X), atol=1e-8)


@pytest.mark.parametrize(("link", "width"), [("logit", 1), ("softmax", 4), ("log", 1)])
def test_a_link_can_be_undone(link, width):
    raw = np.random.default_rng(0).normal(size=(20, width))
    raw -= raw.mean(axis=1, keepdims=True) * (link == "softmax")
    predictions = predictions_from_raw(raw, link)
    assert_allclose(raw_from_predictions(predictions, link), raw, atol=1e-9)
    assert link != "logit" or np.allclose(predictions[:, 1:], expit(raw))
