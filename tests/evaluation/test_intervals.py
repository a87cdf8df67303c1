from collections import Counter

import numpy as np
import pytest
from scipy.special import expit
from sklearn import metrics

from ensviz.evaluation import scores
from ensviz.evaluation.changes import compare_predictions
from ensviz.formats.verification import Predictions


def test_influences_are_the_derivatives_of_scikit_learns_weighted_scores():
    rng = np.random.default_rng(0)
    y, proba = rng.integers(3, size=40), rng.multinomial(5, [1 / 3] * 3, 40) / 5  # with ties
    true, predicted = rng.normal(size=(2, 40))

    def auc(y, proba, sample_weight):
        return metrics.roc_auc_score(y, proba, multi_class="ovr", sample_weight=sample_weight)

    for estimate, reference, pair in [
        (scores.auc_estimate(proba, y), auc, (y, proba)),
        (
            scores.average_precision(proba[:, 0], y == 0),
            metrics.average_precision_score,
            (y == 0, proba[:, 0]),
        ),
        (scores.rmse(predicted, true), metrics.root_mean_squared_error, (true, predicted)),
        (scores.mae(predicted, true), metrics.mean_absolute_error, (true, predicted)),
        (scores.r2(predicted, true), metrics.r2_score, (true, predicted)),
    ]:
        value = reference(*pair, sample_weight=None)
        nudged = [reference(*pair, sample_weight=1 + 1e-6 * row) for row in np.eye(40)[:15]]
        assert estimate.value == pytest.approx(value)
        assert estimate.influence[:15] == pytest.approx((np.array(nudged) - value) / 1e-6, abs=1e-6)


@pytest.mark.parametrize("classes", [np.array([0, 1]), None])
def test_intervals_hold_the_true_change_about_95_times_in_100(classes):
    rng, n = np.random.default_rng(0), 100_000
    signal = rng.normal(-2.5, 2, n)
    old = signal + rng.normal(0, 0.5, n)
    values = [each[:, None] for each in (old, old + rng.normal(0, 1, n))]
    truth = signal + rng.normal(size=n)
    if classes is not None:
        truth = (rng.random(n) < expit(signal)).astype(int)
        values = [np.hstack([expit(-each), expit(each)]) for each in values]

    def changes(rows):
        before, after = (Predictions(each[rows]) for each in values)
        found = compare_predictions(before, after, classes, truth[rows])
        rare = found["classes"].get("1", {})
        return found["scores"] | {
            k: rare[k] for k in ("recall", "average_precision") if rare.get(k)
        }

    true, hits, trials = changes(slice(None)), Counter(), Counter()
    for _ in range(400):
        for key, each in changes(rng.integers(n, size=500)).items():
            trials[key] += 1
            hits[key] += each["change_low"] <= true[key]["change"] <= each["change_high"]
    assert len(trials) == (3 if classes is None else 6)
    assert {key: hits[key] / trials[key] for key in trials} == pytest.approx(
        dict.fromkeys(trials, 0.95), abs=0.035
    )
