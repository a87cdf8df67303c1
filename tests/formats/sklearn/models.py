"""Small fitted models of every kind, and new trees for them."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax
from sklearn import ensemble as sk
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeRegressor

from ensviz.formats.user_model import UserModel
from tests.formats.boosters.checks import new_rows, random_tree, table, target

FORESTS_TAKE_CATEGORIES = "categorical_features" in sk.RandomForestClassifier().get_params()
needs_categories = pytest.mark.skipif(not FORESTS_TAKE_CATEGORIES, reason="New in version 1.10.")

Hist, HistRegressor = sk.HistGradientBoostingClassifier, sk.HistGradientBoostingRegressor
Boost, BoostRegressor = sk.GradientBoostingClassifier, sk.GradientBoostingRegressor
COLOUR = {"categorical_features": [2]}

# name: (the task, the kind of table, a function that makes the model)
MODELS = {
    "forest": ("many", "gaps", lambda: sk.RandomForestClassifier(4, class_weight="balanced")),
    "forest regressor": ("regression", "gaps", lambda: sk.RandomForestRegressor(4)),
    "extra regressor": (
        "positive",
        "plain",
        lambda: sk.ExtraTreesRegressor(4, criterion="poisson"),
    ),
    "bagging": (
        "many",
        "plain",
        lambda: sk.BaggingClassifier(None, 4, max_samples=9, max_features=2),
    ),
    "bagging regressor": (
        "regression",
        "gaps",
        lambda: sk.BaggingRegressor(ExtraTreeRegressor(), 4, bootstrap_features=True),
    ),
    "boosting": ("binary", "plain", lambda: Boost(n_estimators=5, subsample=0.7)),
    "boosting many": (
        "many",
        "plain",
        lambda: Boost(n_estimators=50, n_iter_no_change=1, tol=0.05),
    ),
    "boosting exponential": ("binary", "plain", lambda: Boost(n_estimators=5, loss="exponential")),
    "boosting zero": ("many", "plain", lambda: Boost(n_estimators=3, init="zero")),
    "boosting sure": (
        "binary",
        "plain",
        lambda: Boost(n_estimators=3, init=DummyClassifier(strategy="most_frequent")),
    ),
    "boosting regressor": ("regression", "plain", lambda: BoostRegressor(n_estimators=5)),
    "boosting huber": ("regression", "plain", lambda: BoostRegressor(n_estimators=3, loss="huber")),
    "boosting quantile": (
        "regression",
        "plain",
        lambda: BoostRegressor(n_estimators=3, loss="quantile", init=DummyRegressor()),
    ),
    "hist": ("binary", "gaps", lambda: Hist(max_iter=5)),
    "hist many": ("many", "gaps", lambda: Hist(early_stopping=True, n_iter_no_change=1, tol=0.05)),
    "hist poisson": ("positive", "gaps", lambda: HistRegressor(loss="poisson", max_iter=5)),
    "hist gamma": ("positive", "plain", lambda: HistRegressor(loss="gamma", max_iter=5)),
    "hist median": ("regression", "gaps", lambda: HistRegressor(loss="absolute_error", max_iter=5)),
    "hist categories": ("many", "text", lambda: Hist(max_iter=5)),
    "hist codes": ("regression", "gaps", lambda: HistRegressor(max_iter=5, **COLOUR)),
}
if FORESTS_TAKE_CATEGORIES:
    MODELS |= {
        "forest categories": ("binary", "text", lambda: sk.RandomForestClassifier(4, **COLOUR)),
        "forest codes": ("regression", "gaps", lambda: sk.RandomForestRegressor(4, **COLOUR)),
        "extra categories": ("many", "text", lambda: sk.ExtraTreesClassifier(4, **COLOUR)),
        "bagging categories": (
            "binary",
            "text",
            lambda: sk.BaggingClassifier(DecisionTreeClassifier(**COLOUR), 4),
        ),
        "bagging codes": (
            "regression",
            "gaps",
            lambda: sk.BaggingRegressor(DecisionTreeRegressor(**COLOUR), 4),
        ),
    }


def rows_of(kind, X):
    """Keep the colours as text, or number them. A "plain" table also loses its gaps."""
    if kind == "text":
        return X
    numbers = {"teal": 70, "red": 3, "blue": 20, "ochre": 1000, "green": 5, "pink": 0, "mauve": 4}
    X = X.assign(colour=X.colour.astype(object).map(numbers).astype(float))
    return X.fillna(0) if kind == "plain" else X


def fit(model, task, kind="plain"):
    """Fit a model, and return it with new rows that hold gaps and unknown categories."""
    X, score = table(300)
    y = target(task, score)
    if is_classifier(model):
        y = np.array(["low", "mid", "top"])[y]
    model = clone(model)
    seeds = {name: 0 for name in model.get_params() if name.endswith("random_state")}
    return model.set_params(**seeds).fit(rows_of(kind, X), y), rows_of(kind, new_rows())


def fitted(name):
    task, kind, make = MODELS[name]
    return fit(make(), task, kind)


def new_ensemble(model, X, sizes=(5, 0, 12, 1, 8), seed=0):
    """Return an ensemble like the model's, with random trees that have so many splits."""
    rng, user_model = np.random.default_rng(seed), UserModel.of(model)
    old, matrix = user_model.ensemble, user_model.matrix(X)
    trees = [random_tree(rng, old, matrix, size) for size in sizes]
    if not old.is_forest:
        # The last of many classes gets no tree.
        outputs = None if old.n_outputs == 1 else rng.integers(old.n_outputs - 1, size=len(sizes))
        return replace(
            old, trees=trees, base_score=rng.normal(size=old.n_outputs), tree_outputs=outputs
        )
    if old.classes is not None:
        slopes = np.arange(old.n_outputs) * 3
        trees = [replace(tree, value=softmax(tree.value * slopes, axis=1)) for tree in trees]
    return replace(old, trees=trees, weights=np.full(len(trees), 1 / len(trees)))


def own_values(model, X):
    """Return scikit-learn's own predictions, laid out as ours are."""
    return model.predict_proba(X) if is_classifier(model) else model.predict(X).reshape(-1, 1)
