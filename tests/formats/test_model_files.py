"""Each file format gives back the model that went in, or says in one sentence why it cannot."""

import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import sklearn
import skops.io
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from ensviz import InputError
from ensviz.formats import model_files
from ensviz.formats.model_files import export_model, load_model_file, predictor
from ensviz.formats.onnx.graph import require

ENDINGS = [".joblib", ".pkl", ".skops", ".onnx"]
X = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3)), columns=["a", "b", "c"])
Y = np.where(X["a"] > X["b"], "yes", "no")


def fitted(*steps, y=Y):
    return make_pipeline(*steps, RandomForestClassifier(3, random_state=0)).fit(X, y)


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_written_file_opens_and_predicts_as_the_model(ending, tmp_path):
    model = fitted(StandardScaler())
    written = export_model(model, ending, X)
    (path := tmp_path / f"model{ending}").write_bytes(written.contents)
    for found in (written.predict(X), predictor(load_model_file(path))(X)):
        assert_allclose(found.values, model.predict_proba(X), atol=1e-6)
        assert_array_equal(found.labels, model.predict(X))
    assert written.notes == []


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_broken_writer_hands_nothing_over(ending, monkeypatch):
    sound, other = model_files.ENDINGS[ending], fitted(y=Y[::-1])
    for dump, words in [
        (lambda model, rows: sound.dump(model, rows)[:-40], "does not load and run"),
        (lambda _, rows: sound.dump(other, rows), "gives other predictions"),
    ]:
        monkeypatch.setitem(model_files.ENDINGS, ending, replace(sound, dump=dump))
        with pytest.raises(InputError, match=words):
            export_model(fitted(), ending, X)


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_lambda_is_refused_in_one_line(ending):
    with pytest.raises(InputError, match=r"lambda|FunctionTransformer") as refusal:
        export_model(fitted(FunctionTransformer(lambda rows: rows * 2)), ending, X)
    assert "\n" not in str(refusal.value)


def test_two_processes_write_the_same_bytes():
    program = f"""
import hashlib, ensviz
from sklearn.ensemble import RandomForestClassifier
from ensviz.formats.model_files import dump_model
from ensviz.formats.saved import dumps
from ensviz.formats.user_model import UserModel
iris = ensviz.load_dataset("iris")
whole = UserModel.of(RandomForestClassifier(4, random_state=0).fit(iris.X, iris.y))
files = [dump_model(whole.rebuild(whole.ensemble), ending, iris.X) for ending in {ENDINGS}]
pruned = ensviz.PrunedEnsembleClassifier(whole.estimator, size=2, random_state=0)
files.append(dumps(pruned.fit(iris.X, iris.y).ensemble_))
print(*(hashlib.sha256(each).hexdigest() for each in files))
"""
    run = [sys.executable, "-c", program]
    first, second = (subprocess.check_output(run).split() for _ in range(2))
    assert first == second
    assert len(set(first)) == len(ENDINGS) + 1


def test_skops_opens_scikit_learns_own_scores_and_names_other_code_in_full(tmp_path):
    search = GridSearchCV(fitted(SelectKBest(k=2)), {"selectkbest__k": [2]}, scoring="accuracy")
    skops.io.dump(search.fit(X, Y), path := tmp_path / "model.skops")
    assert_array_equal(load_model_file(path).predict(X), search.predict(X))
    name = "sklearn.preprocessing._data.quantile_transform"
    skops.io.dump(
        make_pipeline(FunctionTransformer(sklearn.preprocessing.quantile_transform), search), path
    )
    with pytest.raises(InputError, match=name):
        load_model_file(path)
    assert len(load_model_file(path, [name])) == 2


def test_a_pickle_that_is_named_as_a_skops_file_is_not_run(tmp_path):
    (path := tmp_path / "model.skops").write_bytes(pickle.dumps(fitted()))
    with pytest.raises(InputError, match="skops file"):
        load_model_file(path)


@pytest.mark.parametrize("whole", [True, False])
def test_a_file_from_another_version_names_both(whole, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sklearn.base, "__version__", "1.2.3")
        contents = pickle.dumps(fitted() if whole else fitted()[-1][0])
    (path := tmp_path / "model.pkl").write_bytes(contents)
    both = f"1.2.3.*{sklearn.__version__}"
    with pytest.warns(UserWarning, match=both) as caught:
        load_model_file(path)
    assert len(caught) == 1
    path.write_bytes(contents.replace(b"left_child", b"lost_child"))  # other nodes than ours
    with pytest.raises(InputError, match=both):
        load_model_file(path)


def test_a_package_that_is_installed_but_fails_is_not_called_missing(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="pip install"):
        require("no_such_package")
    (tmp_path / "skl2onnx.py").write_text("from sklearn import Gone")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "skl2onnx", raising=False)
    with pytest.raises(InputError, match=r"is installed.*Gone"):
        require("skl2onnx")
