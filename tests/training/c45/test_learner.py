import numpy as np
import pandas as pd
import pytest

import ensviz
from ensviz._utils.errors import InputError
from ensviz.figures.tree import tree_panel
from ensviz.formats import saved as storage
from ensviz.model.prediction import predict_values
from ensviz.training import EnsembleSpec, Trainer, train_pool

AUTOS = ensviz.load_dataset("autos")
ROWS = np.arange(0, 205, 2)


@pytest.mark.parametrize("soft", [False, True])
@pytest.mark.parametrize("kind", ["bagging", "random-subspace", "adaboost"])
def test_the_pool_the_ensemble_and_the_saved_model_agree(kind, soft, tmp_path):
    spec = EnsembleSpec(kind, "c45")
    pool = train_pool(AUTOS, ROWS, spec, 6, 0, soft=soft)
    ensemble = Trainer(AUTOS, ROWS, spec, 0).ensemble(range(6), soft)
    assert len({column.tobytes() for column in pool.votes.T}) > 1
    assert np.array_equal(ensemble.outputs(AUTOS.X), pool.votes)
    if soft:
        each = [predict_values(t, ensemble.schema.transform(AUTOS.X)) for t in ensemble.voters]
        assert np.array_equal(pool.probabilities.dense(), np.stack(each, axis=1))
    (tmp_path / "model").write_bytes(storage.dumps(ensemble))
    loaded = ensviz.load_model(tmp_path / "model")
    assert np.allclose(loaded.predict_proba(AUTOS.X), ensemble.predict_proba(AUTOS.X))


def test_threads_change_nothing():
    data, spec = ensviz.load_dataset("mfeat-factors"), EnsembleSpec(learner="c45")
    one, two = (train_pool(data, np.arange(0, 2000, 3), spec, 8, 0, threads=n) for n in (1, 2))
    assert np.array_equal(one.votes, two.votes)


def test_the_picture_names_the_branches_of_a_nominal_split():
    data = ensviz.load_dataset("soybean")
    ensemble = Trainer(data, np.arange(683), EnsembleSpec(learner="c45"), 0).ensemble([0])
    tree, boxes = ensemble.voters[0], tree_panel(ensemble).figure.layout.annotations
    column = ensemble.schema.columns[tree.feature[0]]
    assert next(box.text for box in boxes if box.y == 0) == column.name
    below = sorted((box.x, box.text.split("<br>")[0]) for box in boxes if box.y == 1)
    assert [text for _, text in below] == [f"<b>{name}</b>" for name in column.categories]
    assert max(box.x for box in boxes) < 12


def wide_table(missing, is_learnable):
    """Three columns of 2,000 categories, and 100 classes."""
    rng = np.random.default_rng(0)
    codes = rng.integers(2000, size=(6000, 3))
    y = codes[:, 0] % 100 if is_learnable else rng.integers(100, size=6000)
    codes[rng.random(codes.shape) < missing] = -1
    columns = (pd.Categorical.from_codes(each, pd.RangeIndex(2000)) for each in codes.T)
    return pd.DataFrame(dict(zip("abc", columns, strict=True))), y


@pytest.mark.parametrize(("weight", "cost"), [(1, "too long"), (3, "too much memory")])
def test_a_tree_that_would_exhaust_the_machine_is_refused_with_its_cause(weight, cost, monkeypatch):
    monkeypatch.setenv("ENSVIZ_C45_LIMITS", "1")
    X, y = wide_table(0.1, is_learnable=weight == 1)
    with pytest.raises(InputError, match=f"{cost}.*100 classes and a column with 2,000 categories"):
        ensviz.C45Classifier().fit(X, y, sample_weight=np.full(len(y), weight))


def test_a_program_gets_the_tree_that_a_server_would_refuse(monkeypatch):
    X, y = (part[:600] for part in wide_table(0.1, is_learnable=True))
    monkeypatch.setattr("ensviz.training.c45.builder._SPARE_STEPS", 0)
    monkeypatch.setattr("ensviz.training.c45.builder._SPARE_STEPS_PER_CELL", 0)
    X["d"] = y + np.random.default_rng(0).random(600)
    monkeypatch.setenv("ENSVIZ_C45_LIMITS", "1")
    with pytest.raises(InputError, match="too long"):
        ensviz.C45Classifier().fit(X, y)
    monkeypatch.delenv("ENSVIZ_C45_LIMITS")
    assert ensviz.C45Classifier().fit(X, y).score(X, y) > 0.9


def test_a_wide_tree_spreads_many_rows_with_missing_values_as_it_does_one():
    X, y = wide_table(0, is_learnable=True)
    model = ensviz.C45Classifier().fit(X, y)
    assert model.score(X, y) == 1
    holed = X[:2500].assign(a=X["a"].where(X.index % 2 == 1))
    shares = model.predict_proba(holed)
    assert np.allclose(shares[::2], np.bincount(y) / len(y))
    assert np.array_equal(shares[1::2].argmax(axis=1), y[1:2500:2])


def test_large_trees_are_dropped_in_smaller_batches_with_the_same_votes(monkeypatch):
    whole = train_pool(AUTOS, ROWS, EnsembleSpec(learner="c45"), 9, 0, soft=True)
    monkeypatch.setattr("ensviz.training.pool._BATCH_BYTES", 5000)
    pieces = train_pool(AUTOS, ROWS, EnsembleSpec(learner="c45"), 9, 0, soft=True)
    assert np.array_equal(pieces.probabilities.dense(), whole.probabilities.dense())
    assert np.array_equal(pieces.votes, whole.votes)
