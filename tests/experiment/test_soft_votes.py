"""Soft votes and groups, from the experiment to the model that it gives."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ensviz
from ensviz.experiment import Experiment, run
from ensviz.pruning import registry
from ensviz.pruning.metrics import METRICS, score_shares
from ensviz.tables import open_data
from tests.training.tables import SPECS, awkward, spec_id

SMALL = Experiment(members=6, splits="one", methods=("oo", "cs-omp"), fair=False)


@pytest.mark.parametrize("spec", SPECS, ids=spec_id)
@pytest.mark.parametrize("vote", ["hard", "soft"])
def test_the_curves_score_the_model_that_is_saved(spec, vote, tmp_path):
    data = awkward()
    experiment = replace(SMALL, ensemble=spec.kind, learner=spec.learner, vote=vote)
    result = run(experiment.scoring("auc"), data)
    (fold,), curve = result.folds, result.curves["cs-omp"]
    selection, test = curve.selection(0, 4), fold.split.test
    ensviz.save_model(fold.model(selection), tmp_path / "model")
    shares = ensviz.load_model(tmp_path / "model").predict_proba(data.X)
    on_curve = [curve.scores(metric)[0, 3] for metric in METRICS]
    assert_allclose(score_shares(shares[test], data.codes[test]), on_curve, atol=1e-9)
    assert_array_equal(fold.predict(selection), shares.argmax(axis=1))


def test_the_vote_changes_scores_and_no_selection():
    hard, soft = (
        run(replace(SMALL, data="glass", depth=3, vote=vote).scoring("brier"))
        for vote in ("hard", "soft")
    )
    for method in SMALL.methods:
        kept = (each.curves[method].selection(0, 3).members for each in (hard, soft))
        assert_array_equal(*kept)
    assert soft.full.scores("log-loss").mean() < hard.full.scores("log-loss").mean()


def test_a_method_of_your_own_can_ask_for_probabilities(monkeypatch):
    monkeypatch.setattr(registry, "_methods", dict(registry._methods))

    def least_brier(votes, y, size, proba):
        assert_array_equal(proba.argmax(axis=2), votes)
        return ((proba - np.eye(proba.shape[2])[y, None]) ** 2).sum(axis=(0, 2)).argsort()[:size]

    ensviz.register_method("least-brier", least_brier)
    data = awkward()
    result = run(replace(SMALL, methods=("least-brier",)), data)
    (fold,) = result.folds
    rows = fold.split.prune
    proba = fold.ensemble().outputs(data.X.iloc[rows], proba=True)
    alone = ensviz.prune(None, data.codes[rows], "least-brier", 2, proba=proba)
    assert_array_equal(result.curves["least-brier"].selection(0, 2).members, alone.members)
    with pytest.raises(ValueError, match="needs the members' probabilities"):
        ensviz.prune(proba.argmax(axis=2), data.codes[rows], "least-brier", 2)


@pytest.mark.parametrize("changes", [{}, {"shares": (2, 1, 1)}, {"prune_on": "training"}])
def test_a_speaker_stays_in_one_part(changes):
    data = open_data("vowel", group="SpeakerNumber")
    result = run(replace(SMALL, splits="six", **changes), data)
    for split in (fold.split for fold in result.folds):
        parts = {tuple(np.unique(data.groups[rows])) for rows in vars(split).values()}
        assert sorted(group for part in parts for group in part) == list(range(15))
    mixed = run(replace(SMALL, data="vowel", splits="six", **changes))
    assert result.full.scores().mean() > mixed.full.scores().mean() + 0.1
