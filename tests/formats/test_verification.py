"""Models are checked when they are read and when they are written."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.tree import DecisionTreeClassifier

import ensviz
from ensviz.formats.sklearn import trees
from ensviz.formats.verification import Predictions, verify_written
from ensviz.model import Tree
from tests.compression.forests import blobs

X, Y = blobs(200)
FOREST = RandomForestClassifier(8, random_state=0).fit(X, Y)
needs_native_categories = pytest.mark.skipif(
    "categorical_features" not in FOREST.get_params(), reason="scikit-learn 1.10 brought these."
)


def shifted(tree):
    return replace(tree, threshold=tree.threshold + 1)


def whole(model, **options):
    return ensviz.PrunedEnsembleClassifier(model, "unpruned", 1.0, voting="soft", **options)


@pytest.fixture
def broken_reader(monkeypatch):
    read = Tree.from_sklearn
    monkeypatch.setattr(Tree, "from_sklearn", lambda fitted: shifted(read(fitted)))


def test_a_misread_forest_is_not_compressed(broken_reader):
    with pytest.raises(ensviz.InputError, match="cannot read this RandomForestClassifier"):
        ensviz.compress(FOREST, X, size=2)


def test_a_misread_forest_is_pruned_by_its_members_own_predictions(broken_reader):
    pruned = whole(FrozenEstimator(FOREST)).fit(X, Y)
    for model in (pruned, pickle.loads(pickle.dumps(pruned))):
        assert_allclose(model.predict_proba(X), FOREST.predict_proba(X), atol=1e-9)


def test_a_forest_that_is_not_the_mean_of_its_members_is_refused():
    class Sharper(RandomForestClassifier):
        def predict_proba(self, X):
            return np.eye(3)[super().predict_proba(X).argmax(axis=1)]

    with pytest.raises(ensviz.InputError, match="cannot read this Sharper"):
        whole(FrozenEstimator(Sharper(8, random_state=0).fit(X, Y))).fit(X, Y)


def test_a_broken_writer_hands_nothing_over(monkeypatch):
    write = trees._written
    monkeypatch.setattr(trees, "_written", lambda tree, *rest: write(shifted(tree), *rest))
    with pytest.raises(ensviz.InputError, match=r"Nothing was written.*other predictions"):
        ensviz.compress(FOREST, X, size=2)
    monkeypatch.setattr(trees, "_written", lambda *_: None)
    with pytest.raises(ensviz.InputError, match=r"Nothing was written.*does not load and run"):
        ensviz.compress(FOREST, X, size=2)


def test_a_few_rounded_rows_get_a_note_only_where_rounding_is_expected():
    expected = Predictions(np.arange(100.0)[:, None])
    found = Predictions(expected.values + 5 * (expected.values < 2))
    (note,) = verify_written("file", lambda: found, expected, rounds=True)
    assert "2 of 100 rows" in note
    with pytest.raises(ensviz.InputError, match="2 of 100 rows"):
        verify_written("file", lambda: found, expected, rounds=False)


def test_the_same_seed_gives_the_same_bytes():
    first = pickle.dumps(ensviz.compress(FOREST, X, size=2, random_state=0))
    litter = [np.full(size, 255, np.uint8) for size in range(1000, 40_000, 100)]
    del litter  # freed memory is what uninitialised padding would now hold
    assert pickle.dumps(ensviz.compress(FOREST, X, size=2, random_state=0)) == first


def towns():
    rng = np.random.default_rng(0)
    town = rng.integers(12, size=400)
    table = pd.DataFrame({"size": rng.normal(size=400), "town": [f"t{each}" for each in town]})
    return table, np.where((town * 7 % 3 == 0) ^ (table["size"] > 1), "yes", "no")


@needs_native_categories
@pytest.mark.parametrize("spelling", ["text", "codes", "bagged codes"])
def test_native_categories_are_pruned_as_the_model_predicts(spelling):
    table, y = towns()
    model = RandomForestClassifier(8, random_state=0, categorical_features=[1])
    if spelling != "text":
        table["town"] = table["town"].str[1:].astype(int) * 10
    if spelling == "bagged codes":
        model = BaggingClassifier(DecisionTreeClassifier(categorical_features=[1]), 8)
    assert whole(model, random_state=0).fit(table, y).score(table, y) > 0.9
    pruned = whole(FrozenEstimator(model.fit(table[:200], y[:200]))).fit(table, y)
    for each in (pruned, pickle.loads(pickle.dumps(pruned))):
        assert_allclose(each.predict_proba(table), model.predict_proba(table), atol=1e-9)
    found = ensviz.compare(table.assign(y=y)[200:], model=model, target="y", methods=["oo"])
    assert found["full_error"] == pytest.approx(1 - model.score(table[200:], y[200:]), abs=0.01)
