"""A user's own fitted ensemble on the main screen, and the models that the page gives back."""

import io
import pickle
import runpy
import warnings

import joblib
import numpy as np
import onnxruntime
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    AdaBoostClassifier,
    GradientBoostingClassifier,
    RandomForestClassifier,
    VotingClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

import ensviz
from ensviz.experiment import Screen, View
from ensviz.experiment.read_model import read_model
from ensviz.experiment.viewing.notes import notes_on
from ensviz.formats.onnx.runtime import onnx_inputs
from ensviz.reports.downloads import files
from ensviz.reports.origin import Origin
from ensviz.tables import ReadOptions, table_from_frame

NUMBERS = ["age", "income"]


def people(rows, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "bought": "no",
            "age": rng.integers(18, 80, rows),
            "town": rng.choice(["Ayr", "Bath", "Cork"], rows),
            "income": rng.normal(50, 15, rows).round(2),
        }
    )
    score = table["age"] / 20 + table["income"] / 15 + 2 * (table["town"] == "Bath")
    return table.assign(bought=np.where(score + rng.normal(size=rows) > 6.5, "yes", "no"))


TRAIN, NEW = people(300, 0), people(200, 1)


def fitted(ensemble, *more):
    columns = make_column_transformer((OneHotEncoder(), ["town"]), (StandardScaler(), NUMBERS))
    return make_pipeline(columns, *more, ensemble).fit(
        TRAIN.drop(columns="bought"), TRAIN["bought"]
    )


@pytest.fixture(scope="module")
def forest():
    return fitted(RandomForestClassifier(12, random_state=0))


def screen_of(model, data=NEW, **settings):
    own = read_model(model, data)
    return Screen.run(View.for_model(own, data="upload", splits="one", **settings), own)


def download(screen, label, origin=None):
    return next(each for each in files(screen, origin) if each.label == label).build()


def predictions(screen):
    return pd.read_csv(io.BytesIO(download(screen, "Predictions (CSV)")))["prediction"].tolist()


@pytest.mark.parametrize(
    "ensemble",
    [
        RandomForestClassifier(12, min_samples_leaf=5, random_state=0),
        AdaBoostClassifier(n_estimators=12, random_state=0),
        VotingClassifier([("a", GaussianNB()), ("b", LogisticRegression())], voting="soft"),
    ],
    ids=lambda each: type(each).__name__,
)
def test_the_full_ensemble_is_the_users_model(ensemble):
    model = fitted(ensemble)
    screen = screen_of(model)
    test = NEW.iloc[screen.fold.split.test]
    assert (len(screen.fold.split.train), len(test), screen.refusals) == (0, 100, {})
    assert screen.full_score() == np.mean(model.predict(test) != test["bought"])


def test_a_frame_and_its_file_give_the_same_numbers_and_the_class_is_the_spare_column(
    forest, tmp_path
):
    gappy = NEW.assign(bought=NEW["bought"].mask(NEW.index % 9 == 0))
    gappy.to_csv(tmp_path / "new.csv", index=False)
    small = {"model": forest, "splits": "one", "ratio": 0.25}
    with warnings.catch_warnings(action="error"):
        found = ensviz.compare(gappy, **small)
    assert found["headline"].startswith("Refit: 3 of 12 trees")
    for data in (tmp_path / "new.csv", pl.from_pandas(gappy), gappy.dropna()):
        assert ensviz.compare(data, **small)["methods"] == found["methods"]
    assert "Refit keeps 3" in ensviz.plot(gappy, **small)["standard"].layout.title.text


def test_a_model_fitted_on_an_array_with_numbered_classes():
    X, y = TRAIN[NUMBERS].to_numpy(), (TRAIN["bought"] == "yes").to_numpy()
    model = RandomForestClassifier(6, random_state=0).fit(X, y)
    rows = NEW[NUMBERS].assign(bought=NEW["bought"] == "yes")
    screen = screen_of(model, rows, methods=["unpruned"], ratio=1.0)
    assert predictions(screen) == model.predict(rows[NUMBERS].to_numpy()).tolist()


@pytest.mark.parametrize(
    "rows", [TRAIN, pd.concat([NEW[:60], TRAIN]), TRAIN[:200]], ids=["same", "more", "part"]
)
def test_its_training_rows_get_a_warning(rows):
    model = fitted(RandomForestClassifier(60, random_state=0))
    with pytest.warns(UserWarning, match="trained on"):
        ensviz.compare(rows, model=model, methods=["oo"], splits="one")


def test_a_hard_vote_of_a_model_that_averages_gets_a_note(forest):
    assert any(
        "averages" in note for note in notes_on(screen_of(forest, vote="hard", methods="oo"))
    )
    assert not any("averages" in note for note in notes_on(screen_of(forest, methods="oo")))


@pytest.mark.parametrize(
    ("model", "rows", "cause"),
    [
        (GradientBoostingClassifier(), NEW, "cannot be pruned"),
        (RandomForestClassifier(), NEW, "not fitted"),
        (None, NEW.drop(columns="age"), "'age'"),
        (None, NEW.assign(town="Derry"), "cannot predict these rows"),
        (None, NEW.replace({"yes": "maybe"}), "not one of the model's classes"),
    ],
)
def test_a_model_that_does_not_fit_its_rows_is_refused(forest, model, rows, cause):
    with pytest.raises(ensviz.InputError, match=cause):
        ensviz.compare(rows, target="bought", model=forest if model is None else model)


def test_a_pipeline_that_cannot_be_pickled_is_still_shown():
    model = fitted(RandomForestClassifier(4, random_state=0), FunctionTransformer(lambda X: X))
    assert "times smaller" in ensviz.compare(NEW, model=model, methods=["oo"])["headline"]


@pytest.mark.parametrize("method", ["refit", "oo", "cs-omp"])
@pytest.mark.parametrize("own", [True, False], ids=["own model", "trained here"])
def test_every_download_of_a_model_predicts_what_the_page_scored(forest, own, method, tmp_path):
    settings = {"methods": [method], "ratio": 0.42}
    if own:
        screen = screen_of(forest, **settings)
    else:
        view = View.of(mode="ship", members=12, splits="one", **settings)
        screen = Screen.run(view, table_from_frame(NEW, target="bought"))
    wanted, test, X = predictions(screen), screen.fold.split.test, NEW.drop(columns="bought")
    assert np.mean((wanted != NEW["bought"]).iloc[test]) == screen.outcome(method).score

    content = download(screen, "Model (scikit-learn)")
    assert b"ensviz" not in content.replace(b"ensviz-", b"")
    assert pickle.loads(content).predict(X).tolist() == wanted
    assert len(content) == pytest.approx(screen.bytes(screen.outcome(method)), rel=0.03)
    if own and method == "cs-omp":
        assert "Model (ONNX)" not in [each.label for each in files(screen)]
        return
    session = onnxruntime.InferenceSession(download(screen, "Model (ONNX)"))
    assert list(session.run(None, onnx_inputs(session, X))[0]) == wanted
    if own:
        assert type(pickle.loads(content)[-1]) is RandomForestClassifier
    else:
        (tmp_path / "model.skops").write_bytes(download(screen, "Model (skops)"))
        assert ensviz.load_model(tmp_path / "model.skops").predict(X).tolist() == wanted


def test_the_script_repeats_a_served_model(forest, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    joblib.dump(forest, "forest.joblib")
    NEW.to_csv("new.csv", index=False)
    screen = screen_of(forest, "new.csv", metric="log-loss")
    script = download(screen, "Script (Python)", Origin("new.csv", ReadOptions(), "forest.joblib"))
    (tmp_path / "again.py").write_bytes(script)
    found = runpy.run_path("again.py")["result"]
    assert found["methods"]["refit"]["score"] == screen.outcome("refit").score
