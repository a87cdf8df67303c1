"""The libraries' own model files, and other tools, take the models that we write."""

import pickle
import subprocess
import sys
from dataclasses import replace

import lightgbm
import numpy as np
import pytest
import xgboost
from sklearn.pipeline import make_pipeline

from ensviz import InputError
from ensviz.formats.model_files import dump_model, export_model, load_model_file
from ensviz.formats.registry import format_for
from tests.formats.boosters.checks import as_array, assert_predicts, random_ensemble, table, target

X, SCORE = table()
ENDINGS = [".txt", ".json", ".ubj"]


def fitted(ending, task="binary", rows=X, **parameters):
    """Fit a small estimator of the library whose files have this ending."""
    if ending == ".txt":
        kind = lightgbm.LGBMRegressor if task == "regression" else lightgbm.LGBMClassifier
        parameters |= {"verbose": -1}
    else:
        kind = xgboost.XGBRegressor if task == "regression" else xgboost.XGBClassifier
        parameters |= {"enable_categorical": rows is X}
    return kind(**{"n_estimators": 4, "n_jobs": 1} | parameters).fit(rows, target(task, SCORE))


@pytest.mark.parametrize("task", ["regression", "multiclass"])
@pytest.mark.parametrize("ending", ENDINGS)
def test_a_written_file_opens_in_its_library_and_here(ending, task, tmp_path):
    model, path = fitted(ending, task), tmp_path / f"model{ending}"
    ensemble = random_ensemble(model, X)
    path.write_bytes(export_model(format_for(model).write(ensemble), ending, X).contents)
    if ending == ".txt":
        loaded = lightgbm.Booster(model_file=path)
    else:
        (loaded := type(model)()).load_model(path)
    assert_predicts(loaded, ensemble, X, encoder=model)
    assert type(load_model_file(path)) is type(loaded)
    loaded.save_model(path)
    assert_predicts(load_model_file(path), ensemble, X, encoder=model)


@pytest.mark.parametrize("ending", [".json", ".ubj"])
def test_an_xgboost_file_is_the_one_that_save_model_writes(ending, tmp_path):
    model, path = fitted(ending), tmp_path / f"model{ending}"
    for each in (model, model.get_booster()):
        each.save_model(path)
        assert dump_model(each, ending, X) == path.read_bytes()
        assert type(load_model_file(path)) is type(each)


def test_a_lightgbm_file_is_shorter_and_loses_nothing(tmp_path):
    booster, path = fitted(".txt").booster_, tmp_path / "model.txt"
    contents = dump_model(booster, ".txt", X)
    assert len(contents) < len(booster.model_to_string())
    path.write_bytes(contents.replace(b"\n", b"\r\n"))
    assert load_model_file(path).dump_model() == pickle.loads(pickle.dumps(booster)).dump_model()


def test_rounded_leaves_keep_their_differences_beside_a_large_base_score():
    form = format_for(fitted(".txt", "regression"))
    written = form.write(replace(form.ensemble, base_score=np.array([1e9])))
    np.testing.assert_allclose(written.predict(X) - 1e9, form.estimator.predict(X), atol=1e-5)
    leaves = written.booster_.model_to_string().split("leaf_value=")[2].partition("\n")[0]
    assert max(map(len, leaves.split())) <= 14


def test_constraints_that_an_xgboost_file_drops_are_found_in_its_trees(tmp_path):
    for constraints, expected in [({"b": 1, "c": -1}, [0, 1, 0, -1]), (None, None)]:
        model = fitted(".ubj", "regression", n_estimators=20, monotone_constraints=constraints)
        model.save_model(path := tmp_path / "model.ubj")
        np.testing.assert_equal(format_for(load_model_file(path)).ensemble.monotonic, expected)


def test_what_a_file_cannot_hold_is_named():
    labelled = lightgbm.LGBMClassifier(n_estimators=1, verbose=-1).fit(X, SCORE > 1)
    for model, ending, cause in [
        (labelled, ".txt", "class labels"),
        (labelled, ".json", "LGBMClassifier"),
        (make_pipeline(fitted(".txt")), ".txt", "Pipeline"),
        (fitted(".ubj", missing=-1), ".ubj", "missing=-1"),
    ]:
        with pytest.raises(InputError, match=cause):
            dump_model(model, ending, X)


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_damaged_file_or_a_missing_library_is_named(ending, tmp_path, monkeypatch):
    contents, path = dump_model(fitted(ending), ending, X), tmp_path / f"model{ending}"
    for damaged in (b"", b"a,b\n1,2\n", b"{}", contents[: len(contents) // 2]):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="damaged"):
            load_model_file(path)
    path.write_bytes(contents)
    library = "lightgbm" if ending == ".txt" else "xgboost"
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(InputError, match=rf"ensviz\[{library}\]"):
        load_model_file(path)


def test_neither_library_is_imported_for_other_models():
    script = (
        "import sys; from ensviz.formats import model_files, registry\n"
        "assert not any(each.accepts(object()) for each in registry.FORMATS)\n"
        "assert not {'lightgbm', 'xgboost'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("task", ["regression", "binary", "multiclass"])
@pytest.mark.parametrize("ending", [".txt", ".json"])
def test_shap_and_treelite_accept_a_written_model(ending, task, tmp_path):
    shap, treelite = pytest.importorskip("shap"), pytest.importorskip("treelite")
    rows, path = as_array(X), tmp_path / f"model{ending}"
    form = format_for(fitted(ending, task, rows))
    ensemble = random_ensemble(form.estimator, rows)
    written, matrix = form.write(ensemble), form.encode(rows)

    explainer = shap.TreeExplainer(written)
    total = explainer.shap_values(rows).sum(axis=1) + explainer.expected_value
    np.testing.assert_allclose(total, ensemble.raw_scores(matrix).squeeze(), atol=1e-5)
    # The expected value is the mean over the rows that the trees count, which their roots hold.
    roots = [tree.value[0, 0] for tree in ensemble.trees]
    assert np.sum(explainer.expected_value) == pytest.approx(
        sum(roots) + ensemble.base_score.sum(), abs=1e-5
    )

    path.write_bytes(dump_model(written, ending, rows))
    frontend = treelite.frontend
    load = frontend.load_lightgbm_model if ending == ".txt" else frontend.load_xgboost_model
    found = treelite.gtil.predict(load(path), matrix).reshape(len(rows), -1)
    np.testing.assert_allclose(found, ensemble.predict(matrix)[:, -found.shape[1] :], atol=1e-5)
