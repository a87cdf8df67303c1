"""The rivals of `compress`: the best small models that a validation search finds, with the labels.

Each search chooses its settings on a fifth of the training rows, and then trains on all of them.
"""

import pickle
from copy import deepcopy
from itertools import product

import numpy as np
from lightgbm import Booster, LGBMClassifier, LGBMRegressor, early_stopping
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

LEAF_BUDGETS = [round(100 * 2 ** (step / 2)) for step in range(11)]  # 100 to 3,200


def losses(predictions, y):
    """Return each row's log loss, with probabilities floored at 0.001, or its squared error."""
    if y.dtype.kind == "f":
        return (predictions - y) ** 2
    if predictions.ndim == 1:
        predictions = np.column_stack([1 - predictions, predictions])
    return -np.log(predictions[np.arange(len(y)), y].clip(min=1e-3))


def losses_of(model, X, y):
    return losses(getattr(model, "predict_proba", model.predict)(X), y)


def _validation_split(X, y):
    """Hold out every fifth row of each class. The rows are in random order."""
    order = np.arange(len(y)) if y.dtype.kind == "f" else np.argsort(y, kind="stable")
    held = np.isin(np.arange(len(y)), order[4::5])
    return (X[~held], y[~held]), (X[held], y[held])


def _lightgbm(y, **settings):
    kind = LGBMRegressor if y.dtype.kind == "f" else LGBMClassifier
    return kind(verbose=-1, n_jobs=1, random_state=0, **settings)


def _forest(y, **settings):
    kind = RandomForestRegressor if y.dtype.kind == "f" else RandomForestClassifier
    return kind(random_state=0, **settings)


def large_lightgbm(X, y):
    """Train a teacher of 31-leaf trees at a rate of 0.04, with its rounds tuned."""
    fit, held = _validation_split(X, y)
    tuned = _lightgbm(y, n_estimators=1000, learning_rate=0.04)
    tuned.fit(*fit, eval_set=[held], callbacks=[early_stopping(30, verbose=False)])
    return _lightgbm(y, n_estimators=tuned.best_iteration_, learning_rate=0.04).fit(X, y)


def large_forest(X, y):
    return _forest(y, n_estimators=100).fit(X, y)


def small_lightgbms(X, y):
    """Return the best of 16 settings, at its best round, for each of LEAF_BUDGETS."""
    fit, held = _validation_split(X, y)
    per_round = 1 if y.dtype.kind == "f" or y.max() == 1 else y.max() + 1
    tried = []
    for leaves, rate in product((3, 6, 12, 32), (0.1, 0.25, 0.5, 0.9)):
        settings = {"num_leaves": leaves, "learning_rate": rate, "reg_lambda": 1.0}
        model = _lightgbm(y, n_estimators=LEAF_BUDGETS[-1] // (leaves * per_round), **settings)
        model.fit(*fit, eval_set=[held], callbacks=[early_stopping(40, verbose=False)])
        (curve,) = model.evals_result_["valid_0"].values()
        tried += [(loss, n, n * leaves * per_round, settings) for n, loss in enumerate(curve, 1)]
    best = {}
    for budget in LEAF_BUDGETS:
        _, rounds, _, settings = min((t for t in tried if t[2] <= budget), key=lambda t: t[0])
        booster = _lightgbm(y, n_estimators=rounds, **settings).fit(X, y).booster_
        best[budget] = Booster(model_str=booster.model_to_string())
    return best


def small_forests(X, y, budgets):
    """Return, for each budget of bytes, the best forest by `max_leaf_nodes` or by `ccp_alpha`."""
    fit, held = _validation_split(X, y)
    scores = {budget: [] for budget in budgets}
    for n_trees, max_features in product((1, 2, 4, 8, 16), ("sqrt", 1.0)):
        settings = {"n_estimators": n_trees, "max_features": max_features}
        settings["bootstrap"] = n_trees > 1
        grown = _forest(y, **settings).fit(*fit)
        for budget, limit in product(budgets, (_by_leaves, _by_alpha)):
            if (model := limit(grown, *fit, budget)) is not None:
                scores[budget].append((losses_of(model, *held).mean(), limit, settings))
    best = {}
    for budget, found in scores.items():
        _, limit, settings = min(found, key=lambda each: each[0])
        best[budget] = limit(_forest(y, **settings).fit(X, y), X, y, budget)
    return best


def _by_leaves(grown, X, y, budget):
    n_leaves = sum(tree.get_n_leaves() for tree in grown) / len(grown)
    n_leaves *= min(1.0, budget / len(pickle.dumps(grown)))
    while n_leaves >= 2:
        model = deepcopy(grown).set_params(max_leaf_nodes=int(n_leaves)).fit(X, y)
        if (size := len(pickle.dumps(model))) <= budget:
            return model
        n_leaves = min(int(n_leaves) - 1, n_leaves * budget / size)
    return None


def _by_alpha(grown, X, y, budget):
    """Bisect on `ccp_alpha`. Pruning the grown trees gives what fitting again would, but sooner."""
    scale, (low, high), best = grown[0].tree_.impurity[0], (-6.0, 0.0), None
    for _ in range(9):
        model, middle = deepcopy(grown), (low + high) / 2
        for tree in model:
            tree.set_params(ccp_alpha=scale * 10**middle)._prune_tree()
        if len(pickle.dumps(model)) <= budget:
            high, best = middle, model
        else:
            low, grown = middle, model
    return best
