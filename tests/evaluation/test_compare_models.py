import json
import pickle

import lightgbm
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import metrics
from sklearn.calibration import CalibratedClassifierCV, calibration_curve
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import (
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import ensviz
from tests.compression.forests import blobs, people, pipeline


def forests(X, y):
    return [RandomForestClassifier(count, random_state=count).fit(X, y) for count in (30, 4)]


@pytest.mark.parametrize("weights", [(0.5, 0.5), (0.9, 0.1), (0.5, 0.42, 0.08)])
def test_a_classifiers_figures_are_scikit_learns(weights):
    X, y = make_classification(
        900, n_informative=5, n_classes=len(weights), weights=list(weights), random_state=0
    )
    models = dict(zip(("before", "after"), forests(X[:400], y[:400]), strict=True))
    X, y = X[400:], y[400:]
    found = ensviz.compare_models(*models.values(), X, y)
    assert json.loads(json.dumps(found, allow_nan=False)) == found
    assert (found["rows"], found["notes"], found["looks_trained_on"]) == (500, [], False)
    last = len(weights) - 1
    for side, model in models.items():
        proba, labels = model.predict_proba(X), model.predict(X)
        ranked = proba[:, 1] if last == 1 else proba
        assert {key: each[side] for key, each in found["scores"].items()} == pytest.approx(
            {
                "error": metrics.zero_one_loss(y, labels),
                "log_loss": -np.log(proba[np.arange(500), y].clip(0.001)).mean(),
                "brier": metrics.brier_score_loss(y, proba, scale_by_half=False),
                "auc": metrics.roc_auc_score(y, ranked.round(9), multi_class="ovr"),
            }
        )
        for key, score in (
            ("recall", metrics.recall_score),
            ("precision", metrics.precision_score),
        ):
            ours = [each[key][side] for each in found["classes"].values()]
            assert ours == pytest.approx(score(y, labels, average=None))
        assert found["confusion"][side] == metrics.confusion_matrix(y, labels).tolist()
        rankings = [each["average_precision"] for each in found["classes"].values()]
        assert [each is not None for each in rankings] == [share <= 0.1 for share in weights]
        if rankings[-1]:
            expected = metrics.average_precision_score(y == last, proba[:, last].round(9))
            assert rankings[-1][side] == pytest.approx(expected)
        code = int(found["calibration"]["class"] or 0)
        pair = (y == code, proba[:, code]) if last == 1 else (y == labels, proba.max(axis=1))
        observed, predicted = calibration_curve(*pair, n_bins=10, strategy="uniform")
        bins = pd.DataFrame(found["calibration"][side])
        assert bins["observed"].tolist() == pytest.approx(observed)
        assert bins["predicted"].tolist() == pytest.approx(predicted)
        assert found["bytes"][side] == len(pickle.dumps(model))
        assert found["trees"][side] == len(model.estimators_)
        assert found["leaves"][side] == sum(tree.get_n_leaves() for tree in model.estimators_)
        assert min(found["seconds_per_row"][side], found["seconds_per_batch"][side]) > 0
    assert found["spoiled"] - found["mended"] == round(500 * found["scores"]["error"]["change"])


def test_without_labels_there_are_agreement_and_the_rows_that_changed():
    X, y = people()
    large, small = (pipeline(RandomForestClassifier(n, random_state=n)).fit(X, y) for n in (20, 2))
    X = people(seed=1)[0].set_axis(np.arange(240)[::-1])
    found = ensviz.compare_models(large, small, X.assign(when=pd.Timestamp("2024-01-02")))
    distances = ((large.predict_proba(X) - small.predict_proba(X)) ** 2).sum(axis=1)
    assert found["agreement"] == np.mean(large.predict(X) == small.predict(X))
    assert found["distance"] == pytest.approx(distances.mean())
    assert (found["scores"], found["classes"], found["calibration"]) == ({}, {}, None)
    changed = found["changed_rows"]
    assert [each["distance"] for each in changed] == pytest.approx(np.sort(distances)[:-11:-1])
    for each in json.loads(json.dumps(changed, allow_nan=False)):
        row = X.iloc[[each["row"]]]
        cells = row.astype(object).where(row.notna(), None).iloc[0].to_dict()
        assert each["values"] == cells | {"when": "2024-01-02 00:00:00"}
        assert (each["before"], each["after"]) == (large.predict(row)[0], small.predict(row)[0])


def test_sparse_rows_lists_documents_and_a_lambda():
    X, y = blobs()
    models, new = forests(X, y), blobs(seed=1)[0]
    expected = ensviz.compare_models(*models, new)["distance"]
    for rows in (sparse.coo_matrix(new), new.tolist()):
        assert ensviz.compare_models(*models, rows)["distance"] == expected
    texts = [f"row{index % 7} kind{label}" for index, label in enumerate(np.roll(y, 1))]
    readers = [
        make_pipeline(FunctionTransformer(lambda rows: rows), CountVectorizer(), forest)
        for forest in models
    ]
    found = ensviz.compare_models(*(each.fit(texts, y) for each in readers), texts)
    first = found["changed_rows"][0]
    assert first["values"] == {"text": texts[first["row"]]}
    assert found["bytes"] == {"before": None, "after": None}


def test_one_row_or_one_class_gives_no_false_figure():
    X, y = blobs()
    new, labels = blobs(seed=1)
    for rows in ([0], np.flatnonzero(labels == "a")):
        found = ensviz.compare_models(*forests(X, y), new[rows], labels[rows])
        json.dumps(found, allow_nan=False)
        assert "auc" not in found["scores"]
        assert sum(each["recall"] is not None for each in found["classes"].values()) == 1
        assert (found["scores"]["brier"]["change_low"] is None) == (len(rows) == 1)


def test_training_rows_and_repeated_rows_are_noted():
    X, y = blobs(900)
    models = forests(X[:600], y[:600])
    for rows, expected in [(np.s_[:600], True), (np.s_[:], True), (np.s_[600:], False)]:
        found = ensviz.compare_models(*models, X[rows], y[rows])
        assert (found["looks_trained_on"], len(found["notes"])) == (expected, expected)
    copies = np.arange(600, 620).repeat(10)
    assert len(ensviz.compare_models(*models, X[copies], y[copies])["notes"]) == 1


def test_mistakes_are_input_errors():
    X, y = blobs()
    large, small = forests(X, y)
    other = RandomForestClassifier(2).fit(X, y == "a")
    for arguments, words in [
        ((large, other, X), "classes differ"),
        ((large, small, X[:, :3]), "cannot predict"),
        ((large, small, X[:0]), "no rows"),
        ((large, small, "rows.csv"), "table of rows"),
        ((large, small, X, y[:5]), "each of the 300 rows"),
        ((large, small, X, np.arange(300)), "not one of the model's classes"),
        ((large, RandomForestClassifier(), X), "not fitted"),
    ]:
        with pytest.raises(ensviz.InputError, match=words):
            ensviz.compare_models(*arguments)


def test_a_regressors_figures_are_scikit_learns():
    X, y = make_friedman1(600, noise=1, random_state=0)
    large = RandomForestRegressor(30, random_state=0).fit(X[:300], y[:300])
    small = TransformedTargetRegressor(Ridge(), transformer=StandardScaler()).fit(X[:300], y[:300])
    X, y = X[300:], y[300:]
    found = ensviz.compare_models(large, small, X, y)
    assert json.loads(json.dumps(found, allow_nan=False)) == found
    assert (found["agreement"], found["trees"]) == (None, {"before": 30, "after": None})
    assert found["distance"] == pytest.approx(np.mean((large.predict(X) - small.predict(X)) ** 2))
    for side, predicted in (("before", large.predict(X)), ("after", small.predict(X))):
        assert {key: each[side] for key, each in found["scores"].items()} == pytest.approx(
            {
                "rmse": metrics.root_mean_squared_error(y, predicted),
                "mae": metrics.mean_absolute_error(y, predicted),
                "r2": metrics.r2_score(y, predicted),
            }
        )
        expected = pd.Series(y - predicted).groupby(pd.qcut(predicted, 10, labels=False)).mean()
        assert [each["mean"] for each in found["residuals"][side]] == pytest.approx(list(expected))


def test_a_threshold_and_a_calibrators_folds_count():
    X, y = blobs(600, classes=2)
    forest = RandomForestClassifier(5, random_state=0)
    calibrated = CalibratedClassifierCV(forest, cv=3).fit(X[:300], y[:300])
    eager = FixedThresholdClassifier(forest, threshold=0.1).fit(X[:300], y[:300])
    found = ensviz.compare_models(calibrated, eager, X[300:], y[300:])
    assert found["trees"] == {"before": 15, "after": 5}
    assert found["scores"]["error"]["after"] == np.mean(eager.predict(X[300:]) != y[300:])


@pytest.mark.parametrize(
    "model",
    [
        RandomForestRegressor(60, random_state=0),
        HistGradientBoostingRegressor(max_iter=40),
        lightgbm.LGBMRegressor(n_estimators=40, verbose=-1, n_jobs=1),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_regressors_training_rows_are_told_from_new_ones(model):
    X, y = make_friedman1(3000, noise=1, random_state=0)
    model.fit(X[:600], y[:600])
    for start, stop in [(0, 600), (0, 700), (0, 500), (600, 630), (600, 1200), (600, 3000)]:
        found = ensviz.compare_models(model, model, X[start:stop], y[start:stop])
        assert found["looks_trained_on"] == (start == 0), (start, stop)
