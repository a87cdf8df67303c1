"""Fit the rival of compression: the best small model that retraining gives within each budget.

Small forests and small boosted models are tried on a part of the training rows, and judged by
their squared error on the rest. The winner at each budget is then trained on all those rows. Its
size is that of its pickle, with nothing in it that predicting does not need.
"""

import pickle
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.progress import checkpoint, stage
from ensviz.formats.registry import format_for
from ensviz.tables.wording import counted
from ensviz.training.estimators import boosting

_BOOSTING = ((3, 0.6), (6, 0.35), (16, 0.15))  # leaves in a tree, and the learning rate
_MOST_ROUNDS, _MOST_BOOSTED_TREES, _PATIENCE = 200, 400, 5
_FOREST_TREES = (2, 4, 8, 16)


class SmallModel(NamedTuple):
    """A retrained model's size, and its (rows, outputs) predictions for some rows."""

    n_bytes: float
    n_trees: int
    n_leaves: int
    values: Floats
    recipe: str  # its kind and its settings, in words


class _Problem(NamedTuple):
    """Rows to fit, rows to predict, and the room for the model in bytes."""

    X: Floats
    y: Any  # class codes, or a regression's floats
    X_new: Floats
    n_outputs: int  # the number of classes, of which `y` may lack some, or 1 for a regression
    rooms: Sequence[int]
    seed: int
    y_new: Any = None  # the truth of `X_new`, while settings are being tried


# A family fits once, and gives its models under keys that mean the same on any rows. It
# gives those with the keys that it is asked for, or with None all that are worth trying.
_Family = Callable[[_Problem, set[Any] | None], Iterator[tuple[Any, SmallModel]]]


def retrain_within(
    rooms: Sequence[int], X: Floats, y: Any, X_new: Floats, n_outputs: int, held: Ints, seed: int
) -> dict[int, SmallModel]:
    """Return, for each number of bytes in `rooms` that holds any model, the best one found.

    `y` holds class codes or floats. The rows `held` of X choose the settings, and `X_new` is only
    predicted.
    """
    fitted = np.delete(np.arange(len(y)), held)
    whole = _Problem(X, y, X_new, n_outputs, rooms, seed)
    trial = whole._replace(X=X[fitted], y=y[fitted], X_new=X[held], y_new=y[held])
    wanted = y[held, None] if y.dtype.kind == "f" else np.eye(n_outputs)[y[held]]
    families: list[_Family] = [partial(_forests, (1,)), partial(_forests, _FOREST_TREES)]
    if np.ptp(trial.y) > 0:
        families += [partial(_boosted, *each) for each in _BOOSTING]
    tried = []
    for index, family in enumerate(families):
        with stage(None, index, 2 * len(families)):
            for key, model in family(trial, None):
                tried.append((np.sum((model.values - wanted) ** 2), model.n_bytes, index, key))
    ranked = sorted(tried)
    chosen = {room: next((each[2:] for each in ranked if each[1] <= room), None) for room in rooms}
    found: dict[tuple[int, Any], SmallModel] = {}
    for index, family in enumerate(families):
        if keys := {each[1] for each in chosen.values() if each and each[0] == index}:
            with stage(None, len(families) + index, 2 * len(families)):
                found |= {(index, key): model for key, model in family(whole, keys)}
    return {room: found[each] for room, each in chosen.items() if each}


def _boosted(
    n_leaves: int, rate: float, problem: _Problem, keys: set[Any] | None
) -> Iterator[tuple[int, SmallModel]]:
    """Yield a boosted model after each round, under the number of rounds.

    Every tree is charged for all the leaves that it may have, so that more rows cannot take a model
    over its budget. Leaves may be small, so only the smallest tables are overcharged.
    """
    X, y = problem.X, problem.y
    size = _size_function(True, X.shape[1], problem.n_outputs)
    width = problem.n_outputs if problem.n_outputs > 2 else 1
    most = range(1, min(_MOST_ROUNDS, max(_MOST_BOOSTED_TREES // width, 30)) + 1)
    fitting = [
        n for n in keys or most if size(n * width, n * width * n_leaves) <= max(problem.rooms)
    ]
    if not fitting:
        return
    settings = {"max_leaf_nodes": n_leaves, "learning_rate": rate, "l2_regularization": 1.0}
    model = boosting(y, max_iter=max(fitting), min_samples_leaf=5, max_bins=63, **settings)
    validation = {}
    truth = problem.y_new
    if truth is not None and (is_known := np.isin(truth, y) | (y.dtype.kind == "f")).any():
        model.set_params(early_stopping=True, n_iter_no_change=_PATIENCE)
        validation = {"X_val": problem.X_new[is_known], "y_val": truth[is_known]}
    checkpoint()
    model.set_params(random_state=problem.seed).fit(X, y, **validation)
    stages = getattr(model, "staged_predict_proba", model.staged_predict)(problem.X_new)
    for rounds, values in enumerate(stages, 1):
        if keys is None or rounds in keys:
            counts = rounds * width, rounds * width * n_leaves
            recipe = f"Boosting: {counted(rounds, 'round')}, {n_leaves} leaves, rate {rate}"
            wide = _widened(values, model, problem)
            yield rounds, SmallModel(size(*counts), *counts, wide, recipe)


def _forests(
    counts: Sequence[int], problem: _Problem, keys: set[Any] | None
) -> Iterator[tuple[tuple[int, int], SmallModel]]:
    """Yield forests of each count of trees, under that count and the most leaves in a tree."""
    X, y = problem.X, problem.y
    size = _size_function(False, X.shape[1], problem.n_outputs)
    per_leaf = size(1, 1) - size(1, 0)
    keys = keys or {
        (n_trees, n_leaves)
        for n_trees in counts
        for room in problem.rooms
        if (n_leaves := int((room - size(n_trees, 0)) / per_leaf / n_trees)) >= 2
    }
    if not keys:
        return
    n_trees, n_leaves = map(max, zip(*keys, strict=True))
    is_alone = max(counts) == 1
    features = None if is_alone else max(1, round(X.shape[1] ** 0.5), X.shape[1] // 3)
    model = _forest(y, n_estimators=n_trees, max_leaf_nodes=n_leaves, random_state=problem.seed)
    checkpoint()
    model.set_params(bootstrap=not is_alone, max_features=features).fit(X, y)
    trees, leaves = [each.tree_ for each in model], model.apply(problem.X_new).T
    for n_trees, n_leaves in sorted(keys):
        parts = zip(trees[:n_trees], leaves, strict=False)
        total = sum(tree.value[_cut_back(tree, n_leaves)[at], 0] for tree, at in parts)
        real = sum(min(tree.n_leaves, n_leaves) for tree in trees[:n_trees])
        values = _widened(np.asarray(total) / n_trees, model, problem)
        kind = "One tree:" if is_alone else f"Forest: {n_trees} trees,"
        recipe = f"{kind} up to {n_leaves:,} leaves"
        yield (n_trees, n_leaves), SmallModel(size(n_trees, real), n_trees, real, values, recipe)


def _cut_back(tree: Any, n_leaves: int) -> Ints:
    """Return the node in which each node ends, had the tree stopped growing at `n_leaves`.

    With `max_leaf_nodes`, scikit-learn numbers the nodes in the order in which it adds them.
    """
    nodes = np.arange(tree.node_count)
    up, splits = nodes.copy(), np.flatnonzero(tree.children_left > 0)
    up[tree.children_left[splits]] = up[tree.children_right[splits]] = splits
    up[: 2 * n_leaves - 1] = nodes[: 2 * n_leaves - 1]
    while (up != (higher := up[up])).any():
        up = higher
    return up


def _forest(y: Any, **settings: Any) -> Any:
    kind = RandomForestRegressor if y.dtype.kind == "f" else RandomForestClassifier
    return kind(min_samples_leaf=2, **settings)


def _widened(values: Floats, model: Any, problem: _Problem) -> Floats:
    """Give predictions a column for every output, including classes that the model never saw."""
    wide = np.zeros((len(values), problem.n_outputs))
    wide[:, getattr(model, "classes_", [0])] = values.reshape(len(values), -1)
    return wide


@lru_cache(maxsize=32)
def _size_function(
    is_boosted: bool, n_features: int, n_outputs: int
) -> Callable[[int, int], float]:
    """Return the bytes as a function of the trees and the leaves, from three real pickles."""
    rng, n_rows = np.random.default_rng(0), max(60, 4 * n_outputs)
    X = rng.random((n_rows, n_features), np.float32)
    y = rng.random(n_rows) if n_outputs == 1 else np.arange(n_rows) % n_outputs
    terms, sizes = [], []
    for count, n_leaves in ((1, 2), (3, 2), (1, 6)):
        if is_boosted:
            model = boosting(y, max_iter=count, min_samples_leaf=1, max_bins=4)
        else:
            model = _forest(y, n_estimators=count)
        model.set_params(max_leaf_nodes=n_leaves, random_state=0)
        written = format_for(model.fit(X, y))
        terms.append((1, len(written.ensemble.trees), written.ensemble.n_leaves))
        sizes.append(len(pickle.dumps(written.write(written.ensemble), protocol=5)))
    fixed, per_tree, per_leaf = np.linalg.lstsq(np.array(terms, float), sizes)[0].tolist()
    return lambda n_trees, n_leaves: fixed + per_tree * n_trees + per_leaf * n_leaves
