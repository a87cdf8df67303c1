"""The paired intervals, the recommended size and what changed, against independent references."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics as sk
from sklearn.datasets import make_classification

import ensviz
from ensviz.experiment import Screen, View
from ensviz.experiment.recommendation import Rehearsal
from ensviz.experiment.viewing.changes import Changes
from ensviz.experiment.viewing.notes import imbalance_note
from ensviz.experiment.viewing.summary import headline
from ensviz.pruning.metrics import METRICS, label_influence, probability_estimate, score_shares
from ensviz.tables import Dataset

SMALL = {"members": 20, "methods": ["eigcons", "unpruned"], "fair": False}


def generated(n=600, groups=None, **options):
    X, y = make_classification(n, 6, n_informative=4, flip_y=0.03, random_state=0, **options)
    return Dataset("made", pd.DataFrame(X).add_prefix("x"), pd.Series(y, name="y"), groups=groups)


def screen_of(data, **settings):
    return Screen.run(View.of(**SMALL | settings), data, recommends=True)


@pytest.mark.parametrize(
    ("metric", "reference"),
    [
        ("error", sk.zero_one_loss),
        ("balanced-error", lambda *both, **w: 1 - sk.balanced_accuracy_score(*both, **w)),
        ("macro-f1", lambda *both, **w: sk.f1_score(*both, average="macro", **w)),
    ],
)
def test_an_influence_is_the_derivative_of_the_score_by_a_rows_weight(metric, reference):
    rng = np.random.default_rng(0)
    truth, predicted = rng.integers(3, size=30), rng.integers(3, size=30)
    nudged = [reference(truth, predicted, sample_weight=1 + 1e-6 * row) for row in np.eye(30)]
    slopes = (np.array(nudged) - reference(truth, predicted)) / 1e-6
    assert_allclose(label_influence(metric, predicted, truth), slopes, atol=1e-6)


def test_a_metric_of_probabilities_has_each_rows_share_of_the_loss_as_its_influence():
    shares, truth = np.array([[0.8, 0.2], [0.6, 0.4]]), np.array([0, 1])
    value, influence = probability_estimate("brier", shares, truth)  # the losses are 0.08 and 0.72
    assert_allclose([value, *influence], [0.4, -0.16, 0.16])


@pytest.mark.parametrize("shares", [[0.9, 0.1], [0.1, 0.9], [0.5, 0.3, 0.2]])
def test_average_precision_is_scikit_learns_for_the_rarer_of_two_or_over_more(shares):
    rng = np.random.default_rng(0)
    truth, proba = rng.choice(len(shares), 200, p=shares), rng.dirichlet(shares, 200).round(2)
    classes = [np.argmin(shares)] if len(shares) == 2 else range(3)
    expected = np.mean([sk.average_precision_score(truth == c, proba[:, c]) for c in classes])
    assert score_shares(proba, truth)[-1] == pytest.approx(expected)


@pytest.mark.parametrize("copies", [1, 6])
def test_the_interval_matches_a_bootstrap_of_the_rows_or_groups(copies):
    data, rows = generated(), np.arange(600).repeat(copies)
    groups = rows if copies > 1 else None
    screen = screen_of(Dataset("made", data.X.iloc[rows], data.y.iloc[rows], groups=groups))
    changes = np.zeros(len(rows))
    for index, fold in enumerate(screen.folds):
        kept, test = screen.curves["unpruned"].selection(index, 3), fold.split.test
        wrong = [fold.predict(each)[test] != fold.truth[test] for each in (kept, fold.whole)]
        changes[test] += (1.0 * wrong[0] - wrong[1]) / 2  # each row tests two splits
    by_unit = np.bincount(rows, changes) / copies
    resampled = np.random.default_rng(0).choice(by_unit, (4000, 600)).mean(axis=1)
    outcome = screen.outcome("unpruned", 3)
    assert outcome.change == pytest.approx(by_unit.mean())
    assert outcome.margin == pytest.approx(1.96 * resampled.std(), rel=0.12)


@pytest.mark.parametrize("metric", METRICS)
def test_every_metric_has_an_interval_that_closes_at_the_full_size(metric):
    screen = screen_of(generated(200, n_classes=3), metric=metric, fair=True)
    assert screen.outcome("eigcons", 4).margin > 0
    assert screen.outcome("unpruned", 20).margin == pytest.approx(0, abs=1e-12)
    assert screen.outcome("eigcons", 4, rows="pruning").margin is None
    assert screen.margins(screen.fair)[0] > 0
    assert screen.recommended_size("unpruned") in range(1, 21)


def test_the_headline_follows_the_interval():
    screen = screen_of(generated(200))
    outcome = replace(screen.outcome("eigcons"), margin=0.02)
    for change, words in [(-0.03, "better than"), (0.03, "worse than"), (0.01, "no clear")]:
        assert words in headline(screen, replace(outcome, change=change))


@pytest.mark.parametrize("mode", ["paper", "ship"])
def test_the_first_splits_test_rows_have_no_say_in_the_recommended_size(mode):
    data = generated()
    before = screen_of(data, mode=mode)
    X = data.X.copy()
    X.iloc[before.folds[0].split.test] = 0.0
    after = screen_of(replace(data, X=X), mode=mode)
    assert after.full_score() != before.full_score()
    for name in SMALL["methods"]:
        assert_allclose(after.rehearsals[name].losses, before.rehearsals[name].losses)


def test_a_larger_tolerance_recommends_fewer_and_one_lucky_size_is_not_enough():
    rehearsal = Rehearsal(np.array([1, 2, 4, 8, 16]), np.array([0.05, 0.0, 0.03, 0.008, 0.002]))
    sizes = [rehearsal.size_within(each) for each in (0.001, 0.005, 0.01, 0.03, 0.05)]
    assert sizes == [None, 16, 8, 2, 1]


def test_the_record_agrees_with_scikit_learn_on_one_split():
    data = generated(weights=[0.9])
    settings = SMALL | {"splits": "one", "ratio": 0.15}
    found, screen = ensviz.compare(data, **settings), screen_of(data, **settings)
    fold, kept, own = screen.fold, screen.selection("eigcons"), found["methods"]["eigcons"]
    X, y = data.X.iloc[fold.split.test], data.y.to_numpy()[fold.split.test]
    full, pruned = fold.ensemble().predict(X), fold.model(kept).predict(X)
    assert found["majority_error"] == pytest.approx(np.mean(y != 0))
    assert list(found["full_recall"].values()) == list(sk.recall_score(y, full, average=None))
    assert own["recall"] == dict(zip("01", sk.recall_score(y, pruned, average=None), strict=True))
    assert own["change_low"] < own["error"] - found["full_error"] < own["change_high"]
    assert own["recommended_size"] == screen.recommended_size("eigcons")
    assert found["changes"]["confusion"]["after"] == sk.confusion_matrix(y, pruned).tolist()

    rows = Changes.of(screen, "eigcons").rows()
    spoiled = rows[rows["effect"] == "spoiled"]
    assert spoiled["row"].tolist() == fold.split.test[(full == y) & (pruned != y)].tolist()
    assert (len(spoiled), len(rows) - len(spoiled)) == (
        found["changes"]["spoiled"],
        found["changes"]["mended"],
    )
    assert_allclose(rows[list(data.X)], data.X.iloc[rows["row"]])
    assert imbalance_note(screen)
    assert not imbalance_note(screen_of(generated(200)))


@pytest.mark.parametrize("method", ["unpruned", "refit"])
def test_a_feature_that_is_no_longer_needed_cannot_change_a_prediction(method):
    data = ensviz.load_dataset("autos")
    screen = screen_of(data, methods=[method], ratio=0.1, splits="one")
    dropped = Changes.of(screen, method).features_dropped()
    shuffled = data.X.assign(**{name: data.X[name].array[::-1] for name in dropped})
    model, whole = screen.fold.model(screen.selection(method)), screen.fold.ensemble()
    assert_allclose(model.predict_proba(shuffled), model.predict_proba(data.X))
    assert (whole.predict_proba(shuffled) != whole.predict_proba(data.X)).any()
