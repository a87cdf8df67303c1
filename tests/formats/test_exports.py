"""An Ensemble, its scikit-learn Pipeline and its ONNX model agree on every row."""

import io
import pickle
import pickletools
import sys
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import preprocessing as pp
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline

import ensviz
from ensviz import InputError
from ensviz.compression import refit_path
from ensviz.formats.exportable import can_ship
from ensviz.formats.model_files import export_model
from ensviz.formats.onnx.runtime import onnx_inputs
from ensviz.formats.onnx.user_models import model_to_onnx
from ensviz.formats.onnx.writer import to_onnx
from ensviz.formats.sklearn.members import read_ensemble
from ensviz.formats.sklearn.pipeline import to_sklearn
from ensviz.tables.schema.schema import Schema
from ensviz.training import KINDS, EnsembleSpec, Trainer
from tests.compression.forests import blobs, people, pipeline
from tests.formats.test_one_answer import COLUMNS, TYPED, made
from tests.training.tables import TRAIN, awkward


def trained(data, kind="random-forest", soft=True, rows=TRAIN, count=6, learner="tree"):
    return Trainer(data, rows, EnsembleSpec(kind, learner), 0).ensemble(range(count), soft)


def run_onnx(contents, X):
    onnx.checker.check_model(onnx.load_from_string(contents), full_check=True)
    session = onnxruntime.InferenceSession(contents)
    return session.run(None, onnx_inputs(session, X))


def assert_agree(ensemble, X, for_onnx=None):
    labels, proba = ensemble.predict(X), ensemble.predict_proba(X)
    model = pickle.loads(pickle.dumps(to_sklearn(ensemble)))
    assert_array_equal(model.predict(X), labels)
    assert_allclose(model.predict_proba(X), proba, atol=1e-8)
    said, shares = run_onnx(to_onnx(ensemble), X if for_onnx is None else for_onnx)
    assert_array_equal(said, labels)
    assert_allclose(shares, proba, atol=1e-6)


@pytest.mark.parametrize("soft", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_ensemble(kind, soft):
    data = awkward()
    ensemble = trained(data, kind, soft)
    count = len(ensemble.voters)
    assert_agree(ensemble, data.X)
    # Both make ties, which must go to the lowest class however they are rounded.
    assert_agree(replace(ensemble, weights_=np.full(count, 1 / count)), data.X)
    if ensemble.voting != "samme":
        assert_agree(replace(ensemble, weights_=np.array([1, 2, 3, 1, 2, 1]) / 10), data.X)


def test_a_refitted_ensemble_with_two_whole_numbers_for_classes():
    data = awkward()
    data = replace(data, y=(data.y == "b") * 7)
    assert_agree(refit_path(trained(data), data.X.iloc[TRAIN], sizes=[2])[2], data.X)


@pytest.mark.parametrize(
    "options",
    [{}, {"na_rep": "?"}, {"date_format": "%d/%m/%Y %H:%M"}, {"sep": ";", "decimal": ","}],
    ids=str,
)
def test_an_upload_as_pandas_reads_it(options):
    X, y = made(COLUMNS, 0, gaps=0.1)
    X["region"] = np.where(y == "ant", "NA", "EU")
    text = X.assign(kind=y).to_csv(index=False, **options).encode()
    data = ensviz.read_table(io.BytesIO(text), "kind")
    ensemble = trained(data, count=30)
    assert_agree(ensemble, data.X)
    own = pd.read_csv(io.BytesIO(text), sep=options.get("sep", ","))
    for rows in (own, own.iloc[:, ::-1], X):
        expected = ensemble.predict_proba(data.X)
        assert_allclose(to_sklearn(ensemble).predict_proba(rows), expected, atol=1e-8)
    assert_allclose(to_sklearn(ensemble).predict_proba(own[3:4]), expected[3:4], atol=1e-8)


def test_typed_times_and_columns_without_names():
    X, y = made(COLUMNS, 1, gaps=0.1)
    X = X[["real", "word", "moment"]].assign(lapse=X["moment"] - X["moment"].min())
    for rows in (X, X.set_axis(range(4), axis="columns")):
        schema = Schema.fit(rows)
        forest = RandomForestClassifier(9, random_state=0).fit(schema.transform(rows), y)
        ensemble, days = read_ensemble(forest, schema, rows, soft=True), rows.copy()
        days.isetitem(2, (X["moment"] - pd.Timestamp(0)) / pd.Timedelta(days=1))
        days.isetitem(3, X["lapse"] / pd.Timedelta(days=1))
        assert_agree(ensemble, rows, for_onnx=days)


def test_an_upload_with_durations():
    X, y = made({"real": COLUMNS["real"], "lapse": TYPED["lapse"]}, 0, gaps=0.1)
    data = ensviz.read_table(io.BytesIO(X.assign(kind=y).to_parquet()), "kind")
    ensemble = trained(data, count=30)
    assert_agree(ensemble, data.X)
    assert_agree(ensemble, X, for_onnx=data.X)
    assert_array_equal(ensemble.predict_proba(X), ensemble.predict_proba(data.X))


def test_an_array_and_a_column_called_label():
    X, y = blobs(gaps=0.2)
    forest = RandomForestClassifier(5, random_state=0).fit(X, y)
    for rows in (X, pd.DataFrame(X, columns=["label", "X", "probabilities", "a b", "é", "/0"])):
        assert_agree(read_ensemble(forest, Schema.plain(rows), rows, soft=True), rows)


def test_the_pickle_names_no_other_package():
    data = ensviz.read_table(
        io.BytesIO(made(COLUMNS, 0)[0].assign(kind=made(COLUMNS, 0)[1]).to_csv().encode()), "kind"
    )
    words = [word for _, word, _ in pickletools.genops(pickle.dumps(to_sklearn(trained(data))))]
    assert "sklearn.pipeline" in words
    assert not [word for word in words if str(word).startswith(("ensviz", "numba"))]


def test_other_learners_are_refused():
    ensemble = trained(awkward(), "bagging", learner="knn")
    assert not can_ship(ensemble)
    for write in (to_sklearn, to_onnx):
        with pytest.raises(InputError, match="CART trees"):
            write(ensemble)


def test_a_users_forest_keeps_its_way_with_missing_values():
    X, y = blobs(gaps=0.2, classes=2)
    model = BaggingClassifier(n_estimators=7, max_features=0.7, random_state=0).fit(X, y)
    labels, proba = run_onnx(model_to_onnx(model, X), X)
    assert_array_equal(labels, model.predict(X))
    assert_allclose(proba, model.predict_proba(X), atol=1e-6)


def test_a_users_pipeline():
    X, y = people()
    model = pipeline().fit(X, y)
    _, proba = run_onnx(model_to_onnx(model, X), X.drop(columns="id"))
    assert_allclose(proba, model.predict_proba(X), atol=1e-6)


def filled(*more, **options):
    return make_pipeline(SimpleImputer(**options), *more)


@pytest.mark.parametrize(
    ("numbers", "words"),
    [
        (filled(pp.StandardScaler()), filled(pp.OneHotEncoder(), strategy="most_frequent")),
        (
            filled(pp.RobustScaler(), add_indicator=True),
            pp.OneHotEncoder(drop="first", min_frequency=60, handle_unknown="infrequent_if_exist"),
        ),
        (pp.MinMaxScaler(), pp.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=9)),
        (pp.MaxAbsScaler(), pp.TargetEncoder()),
        ("passthrough", pp.OneHotEncoder(handle_unknown="ignore", sparse_output=False)),
        (filled(pp.Binarizer(threshold=20)), filled(pp.OrdinalEncoder(), strategy="constant")),
    ],
)
@pytest.mark.filterwarnings("ignore:Found unknown", "ignore:Skipping features", "ignore:All-NaN")
def test_the_usual_steps_are_exact_on_whole_numbers_gaps_and_strangers(numbers, words):
    if "Binarizer" in str(numbers):
        pytest.importorskip("skl2onnx", exc_type=ImportError)

    def table(seed):
        X, y = people(seed=seed)
        X = X.assign(age=X.pop("age (years)").round() * 2 + seed, empty=np.nan, flat="x")
        return X.assign(job=X["job"].mask(X["id"] % 7 == 0)), y

    routes = (numbers, ["age", "empty", "id"]), (words, ["job", "flat", "zip"])
    counts = pp.OneHotEncoder(handle_unknown="ignore", sparse_output=False), ["rooms"]
    columns = make_column_transformer(*routes, counts, remainder="passthrough", sparse_threshold=0)
    model = make_pipeline(columns, RandomForestClassifier(9, random_state=0)).fit(*table(0))
    X, _ = table(1)  # its ages are odd, so they lie right on thresholds
    X.loc[:9, "rooms"] = 8
    contents, strangers = model_to_onnx(model, X), X.assign(zip=X["zip"].mask(X["id"] < 9, "new"))
    assert_allclose(run_onnx(contents, X)[1], model.predict_proba(X), atol=1e-6)
    if isinstance(words, Pipeline):  # whose encoders refuse an unknown category
        with pytest.raises(Exception, match="out of data bounds"):
            run_onnx(contents, strangers)
    else:
        assert_allclose(run_onnx(contents, strangers)[1], model.predict_proba(strangers), atol=1e-6)


def test_other_steps_are_left_to_skl2onnx():
    pytest.importorskip("skl2onnx", exc_type=ImportError)
    X, y = blobs()
    steps = pp.StandardScaler(), PCA(3), SelectKBest(k=2)
    model = make_pipeline(*steps, RandomForestClassifier(5, random_state=0)).fit(X, y)
    assert_array_equal(run_onnx(model_to_onnx(model, X), X)[0], model.predict(X))


@pytest.mark.parametrize("fitted_as", ["float32", "float64"])
@pytest.mark.parametrize(
    "scaler", [pp.StandardScaler, pp.MinMaxScaler, pp.RobustScaler, pp.MaxAbsScaler]
)
def test_float32_rows_are_scaled_as_scikit_learn_scales_them(scaler, fitted_as):
    X, y = load_digits(return_X_y=True)  # whole numbers, so that new rows lie on thresholds
    model = make_pipeline(SimpleImputer(), scaler(), RandomForestClassifier(5, random_state=0))
    model.fit(X[:300].astype(fitted_as), y[:300])
    new = X[300:900].astype("float32")
    assert export_model(model, ".onnx", new).notes == []


def test_a_frozen_step_and_a_word_as_the_fill_of_whole_numbers():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"port": rng.choice(["N", "S", None], 60), "deck": rng.integers(1, 4, 60)})
    fill = SimpleImputer(strategy="constant", fill_value="missing")
    encoder = FrozenEstimator(pp.OneHotEncoder(handle_unknown="ignore").fit(fill.fit_transform(X)))
    model = make_pipeline(fill, encoder, RandomForestClassifier(5, random_state=0))
    model.fit(X, (X["deck"] > 1) ^ X["port"].isna())
    assert_allclose(run_onnx(model_to_onnx(model, X), X)[1], model.predict_proba(X), atol=1e-6)


def test_a_step_that_needs_a_newer_opset():
    pytest.importorskip("skl2onnx", exc_type=ImportError)
    X, y = blobs(gaps=0.02)
    model = make_pipeline(KNNImputer(), RandomForestClassifier(5, random_state=0)).fit(X, y)
    assert_array_equal(export_model(model, ".onnx", X).predict(X).labels, model.predict(X))


def test_an_output_that_is_renamed_gets_a_note():
    X = pd.DataFrame({"label": ["a", "b"] * 5})
    model = make_pipeline(pp.OneHotEncoder(), RandomForestClassifier(2)).fit(X, [0, 1] * 5)
    (note,) = export_model(model, ".onnx", X).notes
    assert "'label_'" in note


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(InputError, match=r"pip install ..\[onnx\]"):
        to_onnx(trained(awkward()))
