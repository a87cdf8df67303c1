"""Tables, random trees and checks that the tests of both libraries share."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd

from ensviz.formats.registry import format_for
from ensviz.model import SplitKind, Tree

COLOURS = ["teal", "red", "blue", "ochre", "green", "pink"]


def table(n_rows=400, seed=0, missing=True):
    """Return a frame of three numbers and a category, and a score that depends on them all."""
    rng = np.random.default_rng(seed)
    colour = rng.integers(6, size=n_rows)
    X = pd.DataFrame(
        {
            "a": rng.normal(size=n_rows).round(1),
            "b": rng.integers(-2, 3, n_rows).astype(float),
            "colour": pd.Categorical.from_codes(colour, COLOURS),
            "c": rng.normal(size=n_rows),
        }
    )
    score = X.a + (X.b == 0) * 1.5 + (colour % 2) * 1.5 - X.c + rng.normal(size=n_rows) / 3
    if missing:
        for name, shift in (("a", 2), ("colour", -1)):
            gaps = rng.random(n_rows) < 0.15
            X.loc[gaps, name] = np.nan
            score += shift * gaps
    return X, score.to_numpy()


def new_rows():
    """Return rows with gaps in every column, and categories that are reordered or unknown."""
    X, _ = table(300, seed=1)
    X["colour"] = X.colour.cat.rename_categories({"pink": "mauve"})
    X["colour"] = X.colour.cat.reorder_categories(sorted(X.colour.cat.categories))
    return X.mask(np.random.default_rng(2).random(X.shape) < 0.1)


def as_array(X, spacing=1):
    """Replace the colours by integer codes, `spacing` apart."""
    codes = X.colour.cat.set_categories([*COLOURS, "mauve"]).cat.codes.astype(float)
    return X.assign(colour=spacing * codes.where(codes >= 0)).to_numpy(float, copy=True)


def target(task, score):
    if task == "regression":
        return score
    if task == "positive":
        return np.exp(score / 3)
    return np.digitize(score, [1] if task == "binary" else [0, 2])


def random_tree(rng, ensemble, matrix, n_splits):
    """Grow a tree of any shape, whose thresholds are values that occur in `matrix`."""
    size = 2 * n_splits + 1
    left, feature, threshold = np.full(size, -1), np.zeros(size, int), np.zeros(size)
    sets = {}
    for child in range(1, size, 2):
        node = int(rng.choice(np.flatnonzero(left[:child] < 0)))
        left[node], feature[node] = child, rng.integers(ensemble.n_features)
        if n_codes := ensemble.n_categories[feature[node]]:
            sets[node] = np.flatnonzero(rng.random(n_codes) < rng.choice([0, 0.5, 0.5, 0.5, 1]))
        else:
            threshold[node] = np.nan_to_num(rng.choice(matrix[:, feature[node]]), nan=np.inf)
    rows, value = rng.integers(1, 50, size), rng.normal(size=(size, 1)) / 3
    for node in np.flatnonzero(left >= 0)[::-1]:
        below = slice(left[node], left[node] + 2)
        rows[node], value[node] = (
            rows[below].sum(),
            np.average(value[below, 0], weights=rows[below]),
        )
    missing_left = rng.random(size) < 0.5
    return Tree.from_children(left, left + 1, feature, threshold, missing_left, value, rows, sets)


def random_ensemble(model, X, sizes=(5, 0, 12, 1, 8), seed=0):
    """Return an ensemble like the model's, with new trees. The last of many classes gets none."""
    rng, form = np.random.default_rng(seed), format_for(model)
    old, matrix = form.ensemble, form.encode(X)
    matrix = matrix.toarray() if hasattr(matrix, "toarray") else matrix
    outputs = None if old.n_outputs == 1 else rng.integers(old.n_outputs - 1, size=len(sizes))
    return replace(
        old,
        trees=[random_tree(rng, old, matrix, size) for size in sizes],
        base_score=rng.normal(size=old.n_outputs),
        tree_outputs=outputs,
    )


def at_thresholds(model, X):
    """Return copies of an array's rows, moved onto the model's thresholds and just beside them."""
    ensemble, rows = format_for(model).ensemble, []
    for tree in ensemble.trees[:4]:
        for node in np.flatnonzero((tree.kind == SplitKind.THRESHOLD) & (abs(tree.threshold) < 9)):
            value = ensemble.dtype(tree.threshold[node])
            for near in (np.nextafter(value, value - 1), value, np.nextafter(value, value + 1)):
                rows.append(X[:20].copy())
                rows[-1][:, tree.feature[node]] = near
    return np.vstack(rows)


def assert_predicts(model, ensemble, X, encoder=None):
    """Check the ensemble against the library's own predictions for `model`."""
    ours = ensemble.predict(format_for(model if encoder is None else encoder).encode(X))
    np.testing.assert_allclose(format_for(model).predict(X), ours, rtol=2e-5, atol=2e-5)


def assert_reads_and_writes(model, X):
    """Check the reading, and that any trees can be written, pickled and read again."""
    form = format_for(model)
    assert_predicts(model, form.ensemble, X)
    candidates = [random_ensemble(model, X, sizes) for sizes in [(5, 0, 12, 1, 8), (0,), ()]]
    for ensemble in [form.ensemble, *candidates]:
        written = form.write(ensemble)
        assert type(written) is type(model)
        stored = pickle.dumps(written)
        assert b"ensviz" not in stored
        assert stored == pickle.dumps(format_for(model).write(ensemble))
        for each in (written, pickle.loads(stored)):
            assert_predicts(each, ensemble, X, encoder=model)
            again = format_for(each)
            assert_predicts(each, again.ensemble, X)
            assert again.feature_names == form.feature_names
            np.testing.assert_array_equal(again.ensemble.classes, form.ensemble.classes)
