import io
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.utils.estimator_checks import check_estimator

import ensviz
from ensviz import C45Classifier, InputError, PrunedEnsembleClassifier

# Quinlan's table, and the tree that his book draws for it.
WEATHER = pd.read_csv(
    io.StringIO(
        "outlook,temperature,humidity,windy,play\n"
        "sunny,85,85,no,no\nsunny,80,90,yes,no\novercast,83,78,no,yes\nrain,70,96,no,yes\n"
        "rain,68,80,no,yes\nrain,65,70,yes,no\novercast,64,65,yes,yes\nsunny,72,95,no,no\n"
        "sunny,69,70,no,yes\nrain,75,80,no,yes\nsunny,75,70,yes,yes\novercast,72,90,yes,yes\n"
        "overcast,81,75,no,yes\nrain,71,80,yes,no\n"
    )
)
X, Y = WEATHER.drop(columns="play"), WEATHER["play"]


def day(**cells):
    return X.iloc[:1].assign(**cells)


def test_it_passes_scikit_learns_checks():
    check_estimator(C45Classifier())


def test_the_weather_tree():
    model = C45Classifier().fit(X, Y)
    assert (model.get_n_leaves(), model.score(X, Y)) == (5, 1)
    # The cut lies between 70 and 85, and 75 is the table's largest value up to the midpoint.
    assert [model.predict(day(humidity=h))[0] for h in (75, 76)] == ["yes", "no"]


def test_a_missing_value_takes_the_mean_over_the_branches():
    model = C45Classifier().fit(X, Y)
    # Humid and calm: the 5 sunny days say no, and the 4 overcast and 5 rainy ones say yes.
    assert model.predict_proba(day(outlook=None))[0] == pytest.approx([5 / 14, 9 / 14])
    with pytest.warns(UserWarning, match="snow"):
        assert model.predict_proba(day(outlook="snow"))[0] == pytest.approx([5 / 14, 9 / 14])


def test_a_declared_category_that_no_row_has_gives_its_parents_shares():
    declared = X.astype({"outlook": pd.CategoricalDtype(["sunny", "overcast", "rain", "snow"])})
    model = C45Classifier().fit(declared, Y)
    assert model.get_n_leaves() == 6
    assert model.predict_proba(day(outlook="snow", windy="yes"))[0] == pytest.approx(
        [5 / 14, 9 / 14]
    )


def test_declared_classes_lower_the_least_side_of_a_cut():
    x, y = np.arange(400.0)[:, None], pd.Series(["rare"] * 8 + ["common"] * 392)
    many = pd.CategoricalDtype(["rare", "common", "c", "d", "e"])
    # A side needs 0.1 x 400 / classes rows: 20 with two classes, and 8 with five.
    assert C45Classifier().fit(x, y).tree_.threshold[0] == 19
    assert C45Classifier().fit(x, y.astype(many)).tree_.threshold[0] == 7


def test_weights_are_repeats_and_boostings_are_scaled():
    data = ensviz.load_dataset("autos")
    counts = np.random.default_rng(0).integers(1, 4, len(data.y))
    rows = np.repeat(np.arange(len(counts)), counts)

    def shares(*arguments):
        return C45Classifier().fit(*arguments).predict_proba(data.X)

    assert np.allclose(shares(data.X, data.y, counts), shares(data.X.iloc[rows], data.y.iloc[rows]))
    assert np.allclose(shares(data.X, data.y, np.full(205, 1 / 205)), shares(data.X, data.y))


@pytest.mark.parametrize("bad", [{"confidence": 0}, {"confidence": 0.6}, {"min_leaf": 0.5}])
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        C45Classifier(**bad).fit(X, Y)


@pytest.mark.parametrize("voting", ["hard", "soft"])
@pytest.mark.parametrize("kind", [BaggingClassifier, AdaBoostClassifier])
def test_a_pruned_ensemble_keeps_nominal_splits_and_is_saved(kind, voting, tmp_path):
    data = ensviz.load_dataset("autos")
    ensemble = kind(C45Classifier(), n_estimators=8)
    model = PrunedEnsembleClassifier(ensemble, size=0.75, voting=voting, random_state=0)
    expected = model.fit(data.X, data.y).predict_proba(data.X)
    assert max(tree.n_children.max() for tree in model.ensemble_.voters) > 2
    assert model.score(data.X, data.y) > 0.55
    ensviz.save_model(model, tmp_path / "model")
    for again in (ensviz.load_model(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert np.allclose(again.predict_proba(data.X), expected)


def test_a_frozen_bag_on_subspaces_gives_scikit_learns_probabilities(tmp_path):
    data = ensviz.load_dataset("breast-w")
    bag = BaggingClassifier(C45Classifier(), 6, max_features=0.5, random_state=0)
    bag.fit(data.X, data.y)
    model = PrunedEnsembleClassifier(FrozenEstimator(bag), "unpruned", 6, voting="soft")
    ensviz.save_model(model.fit(data.X, data.y), tmp_path / "model")
    loaded = ensviz.load_model(tmp_path / "model")
    assert np.allclose(loaded.predict_proba(data.X), bag.predict_proba(data.X))


def test_numba_is_imported_only_for_c45():
    code = (
        "import sys, ensviz; ensviz.C45Classifier(); ensviz.compare('iris', members=3);"
        "sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
