"""Every kind of model gives its own predictions as ONNX, in onnxruntime."""

from dataclasses import replace

import numpy as np
import onnx
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special
from sklearn import ensemble as sk
from sklearn import preprocessing
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline

from ensviz import InputError
from ensviz.formats.onnx.graph import Graph
from ensviz.formats.onnx.runtime import OnnxModel
from ensviz.formats.onnx.trees import write_classifier
from ensviz.formats.onnx.user_models import model_to_onnx
from ensviz.formats.user_model import UserModel
from tests.formats.boosters.checks import COLOURS, as_array, new_rows, table, target
from tests.formats.sklearn.models import (
    MODELS,
    Hist,
    HistRegressor,
    fit,
    fitted,
    needs_categories,
    new_ensemble,
    rows_of,
)
from tests.formats.test_wrappers import TARGETS, THRESHOLDS


def assert_same_as_onnx(model, X):
    """Compare the ONNX model with the library's own predictions, and return its inputs."""
    contents = model_to_onnx(model, X)
    onnx.checker.check_model(contents, full_check=True)
    loaded = OnnxModel(contents)
    found, expected = loaded.predict(X), UserModel.of(model).predict(X)
    assert_allclose(found.values, expected.values, rtol=2e-5, atol=2e-6)
    outputs = [each.name for each in loaded.session.get_outputs()]
    if expected.labels is None:
        assert outputs == ["value"]
    else:
        assert outputs == ["label", "probabilities"]
        assert_array_equal(found.labels, expected.labels)
    return {each.name: each.type for each in loaded.session.get_inputs()}


def assert_any_trees_run(model, X):
    for seed in range(2):
        ensemble = new_ensemble(model, X, (15, 0, 30, 1), seed)
        assert_same_as_onnx(UserModel.of(model).rebuild(ensemble), X)
    return assert_same_as_onnx(model, X)


@pytest.mark.parametrize("name", MODELS)
def test_scikit_learns_models(name):
    inputs = assert_any_trees_run(*fitted(name))
    if MODELS[name][1] == "text":
        assert inputs == dict.fromkeys("abc", "tensor(double)") | {"colour": "tensor(string)"}
    else:
        is_double = "hist" in name or "codes" in name
        assert inputs == {"X": "tensor(double)" if is_double else "tensor(float)"}


@needs_categories
def test_neighbouring_category_splits_with_equal_leaves_keep_their_own_missing_direction():
    """onnxruntime merges neighbouring tests for equality whose children look alike."""
    rng = np.random.default_rng(0)
    X = np.where(rng.random((300, 1)) < 0.1, np.nan, rng.integers(12, size=(300, 1)))
    model = sk.ExtraTreesClassifier(2, categorical_features=[0]).fit(X, rng.integers(3, size=300))
    ensemble = new_ensemble(model, X, [6] * 200)
    shares = np.array([[0.5, 0.5, 0], [0.5, 0, 0.5], [0, 0.5, 0.5]])
    trees = [replace(it, value=shares[rng.integers(3, size=it.n_nodes)]) for it in ensemble.trees]
    assert_same_as_onnx(UserModel.of(model).rebuild(replace(ensemble, trees=trees)), X)


def test_double_precision_thresholds_tell_close_values_apart():
    X = 1e9 + np.arange(100.0)[:, None]
    assert_same_as_onnx(HistRegressor(max_iter=3, min_samples_leaf=1).fit(X, X[:, 0] % 7), X)


def test_an_ensemble_without_trees_gives_its_base_score():
    model, X = fitted("hist many")
    ensemble, graph = new_ensemble(model, X, ()), Graph([])
    contents = write_classifier(graph, graph.input("X", np.float64, 4), ensemble)
    assert_allclose(OnnxModel(contents).predict(X).values, ensemble.predict(X.to_numpy()), 1e-5)


@pytest.mark.parametrize("colour", ["passthrough", "ordinal"])
def test_native_categories_after_a_pipelines_steps(colour):
    ordinal = preprocessing.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    columns = make_column_transformer(
        (preprocessing.StandardScaler(), ["a", "c"]),
        (ordinal if colour == "ordinal" else colour, ["colour"]),
    ).set_output(transform="pandas")
    model = make_pipeline(columns, Hist(max_iter=5, categorical_features=[2]))
    assert assert_any_trees_run(*fit(model, "binary", "text")).keys() == {"a", "c", "colour"}


def test_a_column_of_dtype_category_that_the_model_reads_as_numbers():
    X = pd.DataFrame({"dose": pd.Categorical([-2, 0.25, 0.75, 1e9] * 10)})
    model = sk.RandomForestRegressor(2, random_state=0).fit(X, np.arange(40) % 4)
    assert assert_same_as_onnx(model, X) == {"X": "tensor(float)"}


def test_xgboost_fitted_on_codes_takes_a_columns_own_codes():
    X, score = table()
    model = booster("xgboost", "regression", feature_types=["q", "q", "c", "q"])
    assert_same_as_onnx(model.fit(as_array(X), score), X)


def test_categories_of_other_types():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "flag": rng.random(200) < 0.5,
            "count": pd.array(rng.choice([7, 3, None], 200), "Int64"),
            "word": rng.choice(["a b", "é"], 200),
            "answer": pd.Categorical(rng.random(200) < 0.5),
        }
    )
    y = X.flag + 2 * X["count"].fillna(0) + 4 * (X.word == "é") + 8 * X.answer.astype(int)
    assert_same_as_onnx(HistRegressor(max_iter=20, categorical_features=list(X)).fit(X, y), X)


def test_none_as_a_category():
    X = pd.DataFrame({"word": pd.Series([None, "a", "b"] * 50, dtype=object)})
    model = HistRegressor(max_iter=3, categorical_features=[0]).fit(X, np.arange(150) % 3)
    assert_same_as_onnx(model, X)


def booster(library, task, **options):
    module, kind = (
        pytest.importorskip(library),
        "Classifier" if task in ("binary", "many") else "Regressor",
    )
    if library == "lightgbm":
        options |= {"verbose": -1, "min_data_per_group": 5, "cat_smooth": 1}
        return getattr(module, f"LGBM{kind}")(n_estimators=4, **options)
    return getattr(module, f"XGB{kind}")(n_estimators=4, enable_categorical=True, **options)


COLOUR_TYPES = {
    "text": lambda colour: colour,
    "ordered": lambda colour: colour.cat.as_ordered(),
    "numbers": lambda colour: colour.cat.rename_categories(lambda name: int(name, 36)),
}


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
@pytest.mark.parametrize(
    ("task", "colours"), [("binary", "text"), ("many", "ordered"), ("regression", "numbers")]
)
def test_boosters_on_frames(library, task, colours):
    (X, score), new = table(), new_rows()
    if library == "xgboost":  # which refuses a new category
        new["colour"] = new.colour.cat.set_categories(COLOURS)
    X, new = (each.assign(colour=COLOUR_TYPES[colours](each.colour)) for each in (X, new))
    model = booster(library, task).fit(X, target(task, score))
    assert_any_trees_run(model, new)
    assert_same_as_onnx(model.booster_ if library == "lightgbm" else model.get_booster(), new)


@pytest.mark.parametrize(
    ("library", "options", "spacing"),
    [
        ("lightgbm", {"zero_as_missing": True, "objective": "poisson"}, 1),
        ("lightgbm", {"categorical_column": [2]}, 1),
        ("lightgbm", {"categorical_column": [2]}, 3),
        ("xgboost", {"missing": -1, "objective": "reg:gamma"}, 1),
        ("xgboost", {"feature_types": ["q", "q", "c", "q"]}, 3),
    ],
)
@pytest.mark.filterwarnings("ignore:.*keyword has been found")
def test_boosters_on_arrays(library, options, spacing):
    X, score = table()
    model = booster(library, "positive", **options).fit(as_array(X, spacing), np.exp(score / 3))
    assert_any_trees_run(model, as_array(new_rows(), spacing))


def test_xgboost_reads_the_zeros_of_a_sparse_step_as_missing():
    columns = make_column_transformer(
        (preprocessing.OneHotEncoder(handle_unknown="ignore"), ["colour", "b"]), sparse_threshold=1
    )
    X, score = table()
    assert_same_as_onnx(make_pipeline(columns, booster("xgboost", "regression")).fit(X, score), X)


@pytest.mark.parametrize("name", THRESHOLDS)
def test_a_threshold_classifiers_label(name):
    assert_same_as_onnx(*fit(THRESHOLDS[name], "binary"))


def test_a_vote_that_lies_exactly_on_the_threshold_reaches_it():
    model, X = fit(FixedThresholdClassifier(sk.RandomForestClassifier(10), threshold=0.7), "binary")
    assert (model.predict_proba(X)[:, 1] == 0.7).any()
    assert_same_as_onnx(model, X)


def transformed(**options):
    return TransformedTargetRegressor(HistRegressor(max_iter=9, learning_rate=0.5), **options)


@pytest.mark.parametrize(
    "model",
    [
        *TARGETS.values(),
        transformed(),
        *(
            transformed(func=func, inverse_func=inverse)
            for func, inverse in [
                (np.log1p, np.expm1),
                (np.log2, np.exp2),
                (np.log10, special.exp10),
                (special.logit, special.expit),
                (np.sqrt, np.square),
                (np.square, np.sqrt),
                (np.exp, np.log),
                (np.expm1, np.log1p),
                (np.reciprocal, np.reciprocal),
                (np.negative, np.negative),
            ]
        ),
        *(
            transformed(transformer=transformer)
            for transformer in [
                preprocessing.RobustScaler(),
                preprocessing.PowerTransformer("box-cox"),
                make_pipeline(preprocessing.StandardScaler(), preprocessing.PowerTransformer()),
            ]
        ),
    ],
)
def test_a_transformed_target(model):
    X, score = table(150)
    X = rows_of("plain", X)
    assert_same_as_onnx(clone(model).fit(X, special.expit(score / 3)), X)


@pytest.mark.parametrize(
    ("model", "task", "name"),
    [
        (transformed(func=np.arcsinh, inverse_func=np.sinh), "positive", "sinh"),
        (
            transformed(transformer=preprocessing.QuantileTransformer(n_quantiles=9)),
            "positive",
            "Quantile",
        ),
        (CalibratedClassifierCV(Hist(max_iter=2), cv=2), "binary", "Calibrated"),
    ],
)
def test_what_cannot_be_written_is_refused_by_name(model, task, name):
    with pytest.raises(InputError, match=name):
        model_to_onnx(*fit(model, task))
