"""What users stored with the release still opens. Never make these samples again."""

import json
import pickle
import pickletools

import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ensviz
from tests.released.cases import SAMPLES, command, open_pickle, plain, table
from tests.released.test_answers import assert_holds

STORED = json.loads((SAMPLES / "stored.json").read_text("utf-8"))
X = table().drop(columns="kind")
NUMBERS = X[["length", "grade"]].fillna(0)
ROWS = {"table": X, "numbers": NUMBERS, "array": NUMBERS.to_numpy()}
SECOND_RELEASE = json.loads((SAMPLES / "0.2" / "probabilities.json").read_text("utf-8"))
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def unpickled(name):
    return open_pickle(SAMPLES / f"{name}.pickle.gz")


def assert_same(model, name):
    expected = STORED[name]
    rows = ROWS[expected["rows"]]
    assert_array_equal(model.members_, expected["members"])
    assert_allclose(model.predict_proba(rows), expected["proba"], atol=1e-9)
    assert model.predict(rows).tolist() == expected["predict"]


@pytest.mark.parametrize("name", STORED)
def test_a_pickle_predicts_as_it_did_and_can_be_pickled_again(name):
    model = unpickled(name)
    assert_same(model, name)
    assert_same(pickle.loads(pickle.dumps(model)), name)


@pytest.mark.parametrize("name", ["default", "subspaces", "frozen-forest", "adaboost"])
def test_a_pickled_estimator_is_whole_and_can_be_saved(name, tmp_path):
    model = unpickled(name)
    assert len(model.estimators_) == len(model.weights_)
    assert model.get_params()["size"] == 3
    ensviz.save_model(model, tmp_path / "model.skops")
    assert_same(ensviz.load_model(tmp_path / "model.skops"), name)


def test_a_pickled_estimator_can_be_fitted_again():
    model = unpickled("default")
    assert_same(model.fit(X, table()["kind"]), "default")


def test_a_saved_estimator_predicts_as_it_did():
    model = ensviz.load_model(SAMPLES / "default.skops")
    assert_same(model, "default")
    assert model.columns == {
        "length": "numeric", "colour": "nominal", "smokes": "nominal", "tall": "numeric",
        "grade": "numeric",
    }  # fmt: skip


def test_the_command_applies_a_saved_model():
    printed = command("predict", SAMPLES / "frozen-forest.skops", SAMPLES / "filled.csv")
    assert printed.splitlines() == ["prediction", *STORED["frozen-forest"]["predict"]]


def test_a_model_of_a_parquet_file_with_durations_and_times():
    printed = command("predict", SAMPLES / "times.skops", SAMPLES / "times.parquet")
    assert printed == (SAMPLES / "times.csv").read_text("utf-8")


def test_a_pickled_selection_and_data_set():
    selection, data = unpickled("selection"), unpickled("dataset")
    assert selection.predict([list("abb"), list("bba")]).tolist() == ["a", "b"]
    small = {"members": 4, "fair": False}
    assert ensviz.compare(data, **small) == ensviz.compare("iris", **small)


def test_an_exported_record_can_be_repeated():
    record = json.loads((SAMPLES / "record.json").read_text("utf-8"))
    numbers = {key: record[key] for key in ("settings", "full_error", "fair_error", "methods")}
    assert_holds(numbers, plain(ensviz.compare(**record["settings"])))


@pytest.mark.parametrize("name", SECOND_RELEASE)
def test_a_pickle_of_the_second_release_predicts_as_it_did(name):
    model = unpickled(f"0.2/{name}")
    assert_allclose(model.predict_proba(X), SECOND_RELEASE[name], atol=1e-8)
    again = pickle.loads(pickle.dumps(model))
    assert_allclose(again.predict_proba(X), SECOND_RELEASE[name], atol=1e-8)


@pytest.mark.parametrize("name", ["selection", "dataset", *(f"0.2/{n}" for n in SECOND_RELEASE)])
def test_a_new_pickle_names_no_inner_module(name):
    operations = pickletools.genops(pickle.dumps(unpickled(name), protocol=2))
    modules = {text.split()[0] for code, text, _ in operations if code.name == "GLOBAL"}
    ours = {module for module in modules if module.startswith("ensviz")}
    assert ours
    assert ours <= {"ensviz", "ensviz.estimator", "ensviz._aliases"}
