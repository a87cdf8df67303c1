"""`compress` at its real effort, judged on rows that neither model was fitted to."""

import numpy as np
import pytest
from lightgbm import LGBMRegressor
from sklearn.datasets import load_digits, make_friedman1
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

import ensviz
from tests.compression.forests import distance


@pytest.fixture(autouse=True)
def less_effort():
    """Override the fixture that swaps in the quick effort."""


def test_ten_trees_come_far_closer_to_the_forest_than_its_first_ten():
    X, X_test, y, y_test = train_test_split(*load_digits(return_X_y=True), random_state=0)
    forest = RandomForestClassifier(100, random_state=0).fit(X, y)
    small = ensviz.compress(forest, X, size=10, random_state=0)
    whole = forest.predict_proba(X_test)
    first_ten = np.mean([tree.predict_proba(X_test) for tree in forest.estimators_[:10]], axis=0)
    # The ratio is about 0.42 at full effort, and 0.51 at the dashboard's quick effort.
    assert distance(small.predict_proba(X_test), whole) < 0.47 * distance(first_ten, whole)
    assert small.score(X_test, y_test) > forest.score(X_test, y_test) - 0.035


def test_a_budget_beats_every_small_lightgbm_with_half_as_many_leaves_again():
    X, X_test, y, y_test = train_test_split(*make_friedman1(6000, random_state=0), random_state=0)
    large = LGBMRegressor(n_estimators=300, verbose=-1).fit(X, y)
    rivals = [
        LGBMRegressor(n_estimators=150 // leaves, num_leaves=leaves, learning_rate=rate, verbose=-1)
        for leaves in (3, 6, 15)
        for rate in (0.3, 0.6, 1.0)
    ]
    best = max(rival.fit(X, y).score(X_test, y_test) for rival in rivals)
    assert ensviz.compress(large, X, max_leaves=100, random_state=0).score(X_test, y_test) > best
