import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    RandomForestClassifier,
    VotingClassifier,
)
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Perceptron
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

import ensviz
from ensviz import PrunedEnsembleClassifier
from ensviz._utils.errors import InputError
from tests.training.tables import awkward

_X, _codes = make_classification(240, 6, n_informative=4, n_classes=3, random_state=0)
X = pd.DataFrame(_X, columns=list("uvwxyz"))
y = np.array(["ant", "cat", "dog"])[_codes]
y[0] = "bee"  # many members never see it
FIT, PRUNE = slice(120), slice(120, None)


def small(count=8):
    return BaggingClassifier(n_estimators=count)


def frozen(ensemble):
    return FrozenEstimator(ensemble.fit(X[FIT], y[FIT]))


@pytest.fixture(scope="module")
def forest():
    return frozen(RandomForestClassifier(20, random_state=0))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.filterwarnings("ignore:The pruned model is clearly worse")
@pytest.mark.parametrize("voting", ["hard", "soft"])
def test_check_estimator(voting):
    results = check_estimator(PrunedEnsembleClassifier(small(3), size=2, voting=voting))
    assert sum(result["status"] == "passed" for result in results) > 40


# Each of these votes just as we do, because its members are sure of their answers.
@pytest.mark.parametrize(
    "ensemble",
    [
        BaggingClassifier(n_estimators=7, max_features=3, random_state=0),
        BaggingClassifier(n_estimators=7, bootstrap_features=True, random_state=0),
        BaggingClassifier(KNeighborsClassifier(1), 7, max_features=4, random_state=0),
        RandomForestClassifier(7, random_state=0),
        ExtraTreesClassifier(7, random_state=0),
        AdaBoostClassifier(n_estimators=7, random_state=0),
        AdaBoostClassifier(GaussianNB(), n_estimators=4, random_state=0),
        VotingClassifier(
            [("a", GaussianNB()), ("b", "drop"), ("c", KNeighborsClassifier()), ("d", small())],
            weights=[1, 9, 2.5, 1],
        ),
    ],
    ids=lambda ensemble: type(ensemble).__name__,
)
def test_keeping_all_of_a_frozen_ensemble_predicts_as_it_does(ensemble):
    model = PrunedEnsembleClassifier(frozen(ensemble), "unpruned", 1.0).fit(X[PRUNE], y[PRUNE])
    assert_array_equal(model.classes_, ensemble.classes_)
    assert_array_equal(model.predict(X), ensemble.predict(X))


@pytest.mark.parametrize(
    ("method", "size"), [("eigcons", 6), ("cs-omp", 0.3), ("oo", "auto"), ("rse", 5)]
)
def test_it_keeps_what_prune_chooses(forest, method, size):
    votes = np.array([forest.classes_[tree.predict(_X).astype(int)] for tree in forest.estimators_])
    expected = ensviz.prune(votes.T[PRUNE], y[PRUNE], method, size, X=_X[PRUNE], random_state=3)
    model = PrunedEnsembleClassifier(forest, method, size, random_state=3).fit(X[PRUNE], y[PRUNE])
    assert_array_equal(model.members_, expected.members)
    assert_allclose(model.weights_, expected.weights, atol=1e-4)
    assert_array_equal(model.predict(X), expected.predict(votes.T))
    assert_array_equal(model.predict(X), model.classes_[model.predict_proba(X).argmax(axis=1)])
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)


def test_it_holds_copies_of_the_kept_members_only(forest):
    before = pickle.dumps(forest)
    model = PrunedEnsembleClassifier(forest, size=5).fit(X[PRUNE], y[PRUNE])
    stored = pickle.dumps(model)
    assert pickle.dumps(forest) == before
    assert model.estimator is forest
    assert len(model.estimators_) == 5
    assert not set(map(id, model.estimators_)) & set(map(id, forest.estimators_))
    assert len(stored) < 0.4 * len(before)
    assert_array_equal(pickle.loads(stored).predict(X), model.predict(X))
    with pytest.raises(InputError, match="stored copy"):
        pickle.loads(stored).fit(X, y)


def test_a_class_that_the_frozen_ensemble_never_saw_gets_no_votes(forest):
    labels = np.where(np.arange(120) < 3, "ape", y[PRUNE])
    model = PrunedEnsembleClassifier(forest, "unpruned", 1.0).fit(X[PRUNE], labels)
    assert list(model.classes_) == ["ant", "ape", "bee", "cat", "dog"]
    assert not model.predict_proba(X)[:, 1].any()
    assert_array_equal(model.predict(X), forest.predict(X))


def test_the_default_takes_nominal_columns_and_gaps():
    data = awkward()
    table = data.X.astype({"colour": "str"})
    model = PrunedEnsembleClassifier(random_state=0).fit(table[:80], data.y[:80])
    assert len(model.members_) == 30
    assert model.score(table[80:], data.y[80:]) > 0.6


def test_members_that_are_pipelines_get_the_table_untouched():
    data = awkward()
    encode = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["colour"]))
    members = [(name, make_pipeline(encode, DecisionTreeClassifier())) for name in "ab"]
    model = PrunedEnsembleClassifier(VotingClassifier(members), size=1, random_state=0)
    assert model.fit(data.X, data.y).score(data.X, data.y) > 0.5


@pytest.mark.parametrize(("fraction", "trained_on"), [(0.25, 180), (0, 240)])
def test_held_out_rows_do_not_train(fraction, trained_on):
    model = PrunedEnsembleClassifier(ExtraTreesClassifier(3), pruning_fraction=fraction).fit(X, y)
    assert model.estimators_[0].tree_.n_node_samples[0] == trained_on
    assert model.notes_ == ()


def test_too_few_rows_to_hold_out_gets_a_note():
    model = PrunedEnsembleClassifier(small(3)).fit([[0], [1], [2]], list("aab"))
    assert "too few rows" in model.notes_[0]


def test_grid_search_over_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), PrunedEnsembleClassifier(small(), random_state=0))
    grid = {"prunedensembleclassifier__size": [1, 5]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(X[1:], y[1:])
    assert len(search.best_estimator_[-1].members_) in search.best_params_.values()
    assert search.best_score_ > 0.5


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"estimator": GradientBoostingClassifier()}, "cannot be pruned"),
        ({"estimator": FrozenEstimator(small())}, "fit it first"),
        ({"method": "eigcon"}, "did you mean"),
        ({"size": 1.5}, "at most 1"),
        ({"pruning_fraction": 1}, "below 1"),
        ({"method_options": {"colour": 1}}, "no option 'colour'"),
    ],
)
def test_bad_parameters(parameters, message):
    with pytest.raises(InputError, match=message):
        PrunedEnsembleClassifier(**{"estimator": small(2), **parameters}).fit(X, y)


@pytest.mark.parametrize(
    ("table", "labels", "message"),
    [
        (X.iloc[:, ::-1], y, "in order"),
        (_X[:, :3], y, "fitted on 6 columns"),
        (X, _codes, "None of the labels"),
        (X, ["ant"] * 240, "one class only"),
    ],
)
def test_rows_that_do_not_suit_the_frozen_ensemble(forest, table, labels, message):
    with pytest.raises(InputError, match=message):
        PrunedEnsembleClassifier(forest).fit(table, labels)


@pytest.mark.parametrize(
    "ensemble",
    [
        BaggingClassifier(DecisionTreeClassifier(max_depth=3), 7, max_features=3, random_state=0),
        BaggingClassifier(GaussianNB(), 5, bootstrap_features=True, random_state=0),
        BaggingClassifier(Perceptron(), 5, random_state=0),
        RandomForestClassifier(7, min_samples_leaf=5, class_weight="balanced", random_state=0),
        ExtraTreesClassifier(7, max_depth=4, random_state=0),
        AdaBoostClassifier(n_estimators=7, random_state=0),
        VotingClassifier([("a", GaussianNB()), ("b", small())], voting="soft", weights=[1, 2.5]),
    ],
    ids=lambda ensemble: type(ensemble).__name__,
)
@pytest.mark.parametrize("labels", [y, y == "cat"], ids=["four classes", "two"])
def test_a_soft_vote_of_every_member_is_scikit_learns(ensemble, labels):
    ensemble.fit(X[FIT], labels[FIT])
    model = PrunedEnsembleClassifier(FrozenEstimator(ensemble), "unpruned", 1.0, voting="soft")
    model.fit(X[PRUNE], labels[PRUNE])
    assert model.notes_ == ()
    for each in (model, pickle.loads(pickle.dumps(model))):
        assert_allclose(each.predict_proba(X), ensemble.predict_proba(X), atol=1e-9)


def test_counting_the_votes_of_a_forest_gets_a_note():
    forest = frozen(RandomForestClassifier(7, min_samples_leaf=10, random_state=0))
    model = PrunedEnsembleClassifier(forest, "unpruned", 1.0).fit(X[PRUNE], y[PRUNE])
    changed = np.mean(model.predict(X[PRUNE]) != forest.predict(X[PRUNE]))
    assert changed > 0
    assert f"changes {changed:.1%}" in model.notes_[0]


@pytest.mark.parametrize("labels", [[-1, 0, 1], [5, 7, 9], ["x", "y", "z"]])
def test_frozen_members_of_a_voting_ensemble_keep_their_own_labels(labels):
    truth = np.array(labels)[_codes]
    members = [GaussianNB(), KNeighborsClassifier(1), DecisionTreeClassifier(random_state=0)]
    named = [
        (str(i), FrozenEstimator(each.fit(X[FIT], truth[FIT]))) for i, each in enumerate(members)
    ]
    voting = VotingClassifier(named, voting="soft").fit(X[FIT], truth[FIT])
    model = PrunedEnsembleClassifier(FrozenEstimator(voting), "unpruned", 1).fit(
        X[PRUNE], truth[PRUNE]
    )
    assert_array_equal(model.predict(X), members[0].predict(X))
    model.set_params(size=3, voting="soft").fit(X[PRUNE], truth[PRUNE])
    assert_array_equal(model.predict(X), voting.predict(X))


@pytest.fixture(scope="module")
def boosted():
    return AdaBoostClassifier(n_estimators=30, random_state=0).fit(_X[FIT], _codes[FIT])


@pytest.mark.filterwarnings("ignore:The pruned model is clearly worse")
@pytest.mark.parametrize("method", ["mimic", "auto"])
def test_adaboosts_own_weights_are_the_target(boosted, method):
    votes = np.array([member.predict(_X[PRUNE]) for member in boosted.estimators_]).T
    weighted, equal = (
        ensviz.prune(votes, _codes[PRUNE], method, 30, member_weights=weights)
        for weights in (boosted.estimator_weights_, None)
    )
    model = PrunedEnsembleClassifier(FrozenEstimator(boosted), method, 30).fit(
        _X[PRUNE], _codes[PRUNE]
    )
    assert_allclose(model.weights_, weighted.weights)
    assert not np.allclose(weighted.dense(30), equal.dense(30))
    if method == "mimic":
        assert_array_equal(model.predict(_X[PRUNE]), boosted.predict(_X[PRUNE]))


def test_a_clear_loss_gets_a_warning_and_a_note():
    data = ensviz.load_dataset("wine")
    whole = AdaBoostClassifier(n_estimators=60, random_state=0).fit(data.X[::2], data.y[::2])
    model = PrunedEnsembleClassifier(FrozenEstimator(whole), size=1)
    with pytest.warns(UserWarning, match="clearly worse") as caught:
        model.fit(data.X[1::2], data.y[1::2])
    assert model.notes_ == (str(caught[0].message),)
    for each in (model, whole):
        assert f"{each.score(data.X[1::2], data.y[1::2]):.1%}" in model.notes_[0]


def test_weights_count_as_repeats_in_choosing_the_members(forest):
    counts = np.arange(120) % 4
    rows = np.repeat(np.arange(120, 240), counts)
    model = PrunedEnsembleClassifier(forest, "cs-omp", 6)
    repeated = model.fit(X.iloc[rows], y[rows]).weights_
    assert_allclose(model.fit(X[PRUNE], y[PRUNE], sample_weight=counts).weights_, repeated)
    even = model.fit(X[PRUNE], y[PRUNE], sample_weight=np.full(120, 0.3)).weights_
    assert_allclose(model.fit(X[PRUNE], y[PRUNE]).weights_, even)
    assert not np.allclose(even, repeated)


def test_weights_reach_the_training_through_metadata_routing():
    with config_context(enable_metadata_routing=True):
        model = PrunedEnsembleClassifier(ExtraTreesClassifier(3), pruning_fraction=0)
        pipeline = make_pipeline(model.set_fit_request(sample_weight=True))
        pipeline.fit(X, y, sample_weight=np.full(240, 0.5))
    assert model.estimators_[0].tree_.weighted_n_node_samples[0] == 120


def test_a_group_is_held_out_whole():
    class Remembering(GaussianNB):
        def fit(self, X, y):
            self.rows_ = X
            return super().fit(X, y)

    groups = np.arange(240) // 20
    model = PrunedEnsembleClassifier(VotingClassifier([("only", Remembering())]), "unpruned")
    model.fit(groups[:, None], _codes, groups=[f"g{each}" for each in groups])
    assert np.unique(model.estimators_[0].rows_, return_counts=True)[1].tolist() == [20] * 6


def test_a_frozen_ensemble_of_dates_keeps_its_own_unit_of_time():
    days = pd.DataFrame({"day": pd.Timestamp("2020") + pd.to_timedelta(_codes * 9, "D")})
    forest = RandomForestClassifier(3, random_state=0).fit(days, _codes)
    model = PrunedEnsembleClassifier(FrozenEstimator(forest), size=1.0).fit(days, _codes)
    assert_array_equal(model.predict(days), _codes)
