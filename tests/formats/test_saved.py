import errno
import io
import json
import os
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import BaggingClassifier
from sklearn.naive_bayes import GaussianNB

from ensviz import PrunedEnsembleClassifier, load_model, save_model
from ensviz._utils.errors import InputError
from ensviz.formats.saved.archive import load
from ensviz.pruning.votes import Selection
from ensviz.training import train_pool
from tests.released.cases import open_pickle
from tests.training.tables import SPECS, TRAIN, awkward, exported, spec_id

SAMPLES = Path(__file__).parent / "samples"
TREES = SAMPLES / "v1-tree.skops"
DATA = awkward()


def loads(data):
    return load(io.BytesIO(data))


@pytest.mark.parametrize("spec", SPECS, ids=spec_id)
def test_an_exported_model_predicts_what_was_scored(spec):
    selection = Selection.of([3, 0, 2], [0.1, 0.2, 0.3])  # ties, but for rounding
    expected = DATA.classes[selection.predict(train_pool(DATA, TRAIN, spec, 4, 5).votes)]
    model = loads(exported(DATA, spec, 5, selection))
    assert_array_equal(model.predict(DATA.X), expected)
    assert_array_equal(model.predict(DATA.X.iloc[70:71, ::-1]), expected[70:71])
    assert_array_equal(model.members_, [3, 0, 2])


# Never regenerate these samples: they stand for the files that users already have.
@pytest.mark.parametrize("kind", ["tree", "scorer", "neighbours"])
def test_files_of_format_1_still_open(kind):
    rows = pd.read_csv(SAMPLES / "v1-rows.csv")
    assert list(load_model(SAMPLES / f"v1-{kind}.skops").predict(rows)) == list(rows[kind])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("name", ["tree.skops", "naive-bayes.skops", "estimator.pickle.gz"])
def test_files_and_pickles_of_format_2_still_open(name):
    rows, kind = SAMPLES / "v2-rows.csv", "naive-bayes" if "bayes" in name else "tree"
    model = (load_model if name.endswith(".skops") else open_pickle)(SAMPLES / f"v2-{name}")
    assert_allclose(model.predict_proba(rows)[:, 0], pd.read_csv(rows)[kind], atol=1e-8)


@pytest.mark.parametrize(
    ("X", "y"),
    [(DATA.X, DATA.y), (DATA.X[["length", "weight"]].to_numpy(), DATA.codes * 10)],
    ids=["table", "array"],
)
def test_a_saved_classifier_predicts_the_same(X, y, tmp_path):
    ensemble = BaggingClassifier(n_estimators=8, max_features=0.7)
    classifier = PrunedEnsembleClassifier(ensemble, "cs-omp", 4, random_state=0).fit(X, y)
    save_model(classifier, tmp_path / "model.skops")
    model = load_model(tmp_path / "model.skops")
    assert_array_equal(model.predict_proba(X), classifier.predict_proba(X))
    assert model.predict(X).tolist() == classifier.predict(X).tolist()


def test_only_fitted_trees_can_be_saved(tmp_path):
    classifier = PrunedEnsembleClassifier(BaggingClassifier(GaussianNB(), 2))
    with pytest.raises(InputError, match="fitted"):
        save_model(classifier, tmp_path / "model.skops")
    classifier.fit(np.arange(20.0)[:, None], np.arange(20) % 2)
    with pytest.raises(InputError, match="decision trees"):
        save_model(classifier, tmp_path / "model.skops")


def test_rows_that_do_not_suit_the_model():
    model = load_model(TREES)
    assert model.predict(DATA.X[:0]).shape == (0,)
    with pytest.raises(InputError, match="one column named 'colour'"):
        model.predict(DATA.X.drop(columns="colour"))
    with pytest.raises(InputError, match="'length' must hold numbers"):
        model.predict(DATA.X.assign(length="long"))
    with pytest.raises(InputError, match="6 columns"):
        model.predict([[1, 2]])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 3, "extra": GaussianNB()}, "format 3.*upgrade ensviz"),
        ({"extra": GaussianNB()}, "holds a 'GaussianNB'"),
        ({"format": "other"}, "damaged"),
        ({"kind": "scorer"}, "damaged"),
        ({"classes": ["a"]}, "damaged"),
        ({"columns": []}, "damaged"),
        ({"weights": np.array([1.0])}, "damaged"),
    ],
)
def test_foreign_and_newer_files_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        loads(skops.io.dumps(skops.io.load(TREES) | changes))


@pytest.mark.parametrize(
    ("field", "value"), [("left", 0), ("right", 10**6), ("feature", 99), ("label", -1)]
)
def test_a_tree_that_loops_or_points_nowhere_is_refused(field, value):
    state = skops.io.load(TREES)
    state["arrays"][field]["values"][0] = value
    with pytest.raises(InputError, match="damaged"):
        loads(skops.io.dumps(state))


def test_a_file_from_a_newer_skops_says_so():
    with zipfile.ZipFile(TREES) as archive:
        schema = json.loads(archive.read("schema.json"))
    newer = io.BytesIO()
    with zipfile.ZipFile(newer, "w") as archive:
        archive.writestr("schema.json", json.dumps(schema | {"protocol": 999}))
    with pytest.raises(InputError, match="upgrade skops"):
        loads(newer.getvalue())


def test_damaged_and_missing_files(tmp_path):
    data = TREES.read_bytes()
    spoilt = data[:100] + bytes(20) + data[120:]
    for damaged in (b"", b"a,b\n1,2\n", data[:-50], spoilt, skops.io.dumps(GaussianNB())):
        with pytest.raises(InputError, match="damaged"):
            loads(damaged)
    with pytest.raises(InputError, match="Cannot read the model"):
        load_model(tmp_path / "nothing.skops")


def test_a_full_disk_leaves_the_model_that_was_there(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / "model.skops").write_bytes(b"the old model")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        save_model(load_model(TREES), path)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"the old model"]


def test_a_huge_file_is_refused_unread(tmp_path):
    with (path := tmp_path / "huge").open("wb") as file:
        file.truncate(2**33)  # a hole, which takes no room
    with pytest.raises(InputError, match="limit of 4 GB"):
        load_model(path)


@pytest.mark.parametrize(
    ("field", "value"),
    [("first_child", 0), ("first_child", 3), ("n_children", 3), ("feature", 99), ("proba", 7),
     ("threshold", np.nan), ("missing", 2)],
)  # fmt: skip
def test_an_inconsistent_tree_of_format_2_is_refused(field, value):
    state = skops.io.loads(exported(DATA, SPECS[0], 0, Selection.of([0])))
    state["arrays"][field]["values"][0] = value
    with pytest.raises(InputError, match="damaged"):
        loads(skops.io.dumps(state))
