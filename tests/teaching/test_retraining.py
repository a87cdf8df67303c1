"""Lesson 7's rival keeps to its budget, and is chosen as plain cross-validation would choose it."""

from dataclasses import replace

import numpy as np
import pytest

from ensviz.tables import load_dataset
from ensviz.teaching.lessons import retraining
from ensviz.teaching.lessons.retraining import ForestShape, Retrained
from ensviz.training import make_splits
from tests.teaching.lesson_runs import run

WINE = load_dataset("wine")
X, Y = WINE.X.to_numpy(), WINE.codes


@pytest.fixture(autouse=True)
def few_trees(monkeypatch):
    monkeypatch.setattr(retraining, "_TREE_COUNTS", (1, 2, 4))


def test_cutting_one_large_forest_scores_each_shape_as_fitting_it_does():
    shapes = [ForestShape(1, 2, None), ForestShape(4, 5, "sqrt"), ForestShape(2, 500, "sqrt")]
    found = retraining.cross_validated_brier(X, Y, shapes, seed=1)
    for shape in shapes:
        proba = np.empty((len(Y), 3))
        for split in make_splits(Y, 1, prune_on="training"):
            forest = shape.fit(X[split.train], Y[split.train], 1)
            proba[split.test] = forest.predict_proba(X[split.test])
        assert found[shape] == pytest.approx(((proba - np.eye(3)[Y]) ** 2).sum(axis=1).mean())


def test_no_forest_has_more_leaves_than_its_budget():
    budgets = [2, 7, 30]
    for budget, forest in zip(budgets, retraining.retrained_forests(X, Y, budgets, 0), strict=True):
        assert budget / 3 < sum(tree.get_n_leaves() for tree in forest) <= budget


def test_the_rival_gets_the_refits_leaves_and_only_the_training_rows(monkeypatch):
    screen = run(retraining.forest_view("wine", None, 0, 2).replaced(members=4, ratio=0.5))
    fold, given, train = screen.fold, [], retraining.retrained_forests
    monkeypatch.setattr(retraining, "retrained_forests", lambda *a: given.append(a) or train(*a))
    found = Retrained.of(replace(screen, folds=(fold,)), [2])[2]

    ((rows, labels, budgets, _),) = given
    leaves = sum(tree.is_leaf.sum() for tree in screen.selection("refit", 2).refitted.trees)
    assert budgets == [leaves] == [found.leaves]
    np.testing.assert_allclose(rows, X[fold.split.train], rtol=1e-6)
    assert labels.tolist() == Y[fold.split.train].tolist()
