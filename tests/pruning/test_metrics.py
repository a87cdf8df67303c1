from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, brier_score_loss, f1_score, roc_auc_score

from ensviz.model.probabilities import Probabilities
from ensviz.pruning.metrics import score
from ensviz.pruning.votes import Selection, Votes


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
@pytest.mark.parametrize("seed", range(4))
def test_metrics_equal_scikit_learns_with_rare_and_absent_classes(seed):
    rng = np.random.default_rng(seed)
    y = rng.choice(4, size=40, p=[0.7, 0.2, 0.1, 0])
    votes = rng.choice(5, size=(40, 7), p=[0.5, 0.2, 0.1, 0.18, 0.02])
    selections = [Selection.of(range(k), rng.random(k) + 0.1) for k in range(1, 8)]
    expected = [
        (np.mean(p != y), 1 - balanced_accuracy_score(y, p), f1_score(y, p, average="macro"))
        for p in (selection.predict(votes) for selection in selections)
    ]
    for all_metrics in (False, True):
        found = score(Votes.of(votes, y), selections, all_metrics)
        assert np.allclose(found[:3].T, expected)
        assert (np.isnan(found[3:]) != all_metrics).all()


@pytest.mark.parametrize("voting", ["hard", "soft"])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_metrics_of_probabilities_equal_scikit_learns(voting, n_classes):
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes, size=60)
    proba = rng.multinomial(4, np.ones(n_classes) / n_classes, size=(60, 8)) / 4  # many ties
    votes = Votes.of(proba.argmax(axis=2), y)
    votes = replace(
        votes, probabilities=Probabilities.of(proba, np.arange(n_classes)), voting=voting
    )
    said = proba if voting == "soft" else np.eye(n_classes)[votes.codes]
    # Members leave as well as join, and some selections are weighted.
    selections = [
        Selection.of(rng.permutation(8)[:k], [1, 2, 1, 4][:k] if k < 5 else None)
        for k in (1, 8, 3, 4, 5)
    ]
    for selection, found in zip(selections, score(votes, selections, True).T, strict=True):
        p = np.tensordot(said[:, selection.members], selection.weights, (1, 0)).round(12)
        expected = [
            np.mean(p.argmax(axis=1) != y),
            -np.mean([np.log(max(row[label], 0.001)) for row, label in zip(p, y, strict=True)]),
            brier_score_loss(y, p.clip(max=1), scale_by_half=False),
            roc_auc_score(y, p[:, 1]) if n_classes == 2 else roc_auc_score(y, p, multi_class="ovr"),
        ]
        assert np.allclose(found[[0, 3, 4, 5]], expected)
