"""The view "As you would ship it", and the refit as one of its methods."""

import io
import re
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score, log_loss

import ensviz
from ensviz._utils.cache import Cache
from ensviz.experiment import Screen, View, run
from ensviz.experiment.viewing.summary import headline, readable_table
from ensviz.figures.live import live_scene
from ensviz.pruning.methods import refit as refit_method
from ensviz.reports import tables

SHIP = View.of(data="glass", mode="ship", members=20, ratio=0.25)
RUNNER = partial(run, cache=Cache())


def shown(**changes):
    return Screen.run(SHIP.replaced(**changes), runner=RUNNER)


def on_test_rows(fold):
    return fold.dataset.X.iloc[fold.split.test], fold.dataset.y.iloc[fold.split.test].to_numpy()


def test_the_mode_sets_defaults_that_other_settings_override_by_every_route():
    experiment = View.of(mode="ship").experiment
    assert (experiment.prune_on, experiment.vote) == ("training", "soft")
    assert {"refit", "eigcons", "cs-omp", "unpruned"} <= set(experiment.methods)
    view = View.of(mode="ship", vote="hard", methods=["oo"])
    assert (view.experiment.vote, view.experiment.prune_on) == ("hard", "training")
    assert View.from_query(view.to_query()) == (view, [])
    assert View.from_query({"vote": "hard", "mode": "ship", "methods": "oo"}) == (view, [])
    assert View.of(**view.flat()) == view


def test_the_switch_keeps_the_data_and_the_ensemble_and_leads_back():
    paper = View.of(data="wine", members=30, ensemble="extra-trees", seed=2)
    ship = paper.changed(mode="ship")
    assert ship == View.of(data="wine", members=30, ensemble="extra-trees", seed=2, mode="ship")
    assert ship.changed(show="refit", pin=("refit", 0.1)).changed(mode="paper") == paper


def test_the_refits_scores_are_those_of_its_model_on_rows_that_it_never_saw():
    screen = shown(metric="log-loss")
    curve = screen.curves["refit"]
    for split, fold in enumerate(screen.folds):
        assert len(fold.split.train) + len(fold.split.test) == len(screen.dataset.y)
        model, (X, y) = fold.model(curve.selection(split, 5)), on_test_rows(fold)
        proba = model.predict_proba(X)
        given = proba[np.arange(len(y)), np.searchsorted(model.classes_, y)]
        assert len(model.voters) == 5
        assert curve.scores()[split, curve.index(5)] == np.mean(model.predict(X) != y)
        wanted = log_loss(np.ones(len(y)), np.maximum(given, 0.001), labels=[0, 1])
        assert curve.scores("log-loss")[split, curve.index(5)] == pytest.approx(wanted)
    assert screen.outcome("refit").score < screen.outcome("unpruned").score
    assert screen.outcome("refit", 20).change == pytest.approx(0)


def test_another_metric_refits_nothing(monkeypatch):
    shown()
    monkeypatch.setattr(refit_method, "refit_path", None)
    table = readable_table(shown(metric="brier"))
    assert re.fullmatch(r"0\.\d{3}", table["Test Brier score"][0])


def test_both_diagrams_and_their_files_hold_the_refitted_trees():
    screen = shown()
    kept, (X, y) = screen.selection("refit"), on_test_rows(screen.fold)
    votes = screen.dataset.classes[kept.ensemble.outputs(X)]
    wanted = {
        tuple(kept.members[[i, j]]): (
            cohen_kappa_score(votes[:, i], votes[:, j]),
            np.mean(votes[:, [i, j]] != y[:, None]),
        )
        for i, j in combinations(range(5), 2)
    }
    scene = live_scene(screen)
    standard, roulette = (panel.at(scene.slider.values.index(5)) for panel in scene.panels[1:])
    for trace in (standard.data[1], roulette.data[0]):
        pairs = [tuple(row[:2].astype(int)) for row in trace.customdata]
        assert np.allclose(np.c_[trace.x, trace.y], [wanted[pair] for pair in pairs])
        assert (
            standard.layout.xaxis.range[0]
            < min(trace.x)
            <= max(trace.x)
            < standard.layout.xaxis.range[1]
        )
    listed = pd.read_csv(io.BytesIO(b"".join(tables.pairs_csv(screen)))).query("kept == 1")
    assert np.allclose(listed[["kappa", "error"]], list(wanted.values()))
    assert not np.allclose(
        Screen.run(SHIP, runner=RUNNER).fold.errors("test")[kept.members],
        (votes != y[:, None]).mean(axis=0),
    )


def test_the_headline_gives_the_saving_and_owns_up_where_the_first_trees_do_as_well():
    screen = shown(methods=("refit", "oo"))
    pattern = r"Refit: 5 of 20 trees, [\d.]+ times smaller, error \d+\.\d%, [a-z ]+ \d+\.\d%"
    assert re.match(pattern, headline(screen, screen.outcome("refit")))
    endings = set()
    for size in range(2, 20):
        ours, first = screen.outcome("oo", size), screen.outcome("unpruned", size)
        lead = round(first.score - ours.score, 3)
        ending = (
            ""
            if lead > 0
            else f". The first {size} do {'better' if -lead > ours.margin else 'as well'}."
        )
        assert headline(screen, ours).endswith(f"{screen.full_score():.1%}{ending}")
        endings.add(ending[-7:])
    assert len(endings) > 1
    alone = shown(methods=("oo",))
    assert headline(alone, alone.outcome("oo")) == headline(screen, screen.outcome("oo"))


@pytest.mark.parametrize(
    ("settings", "reason"),
    [({"learner": "knn"}, "Only trees"), ({"ensemble": "adaboost", "depth": 1}, "AdaBoost")],
)
def test_what_cannot_be_refitted_says_why_and_the_others_go_on(settings, reason):
    found = ensviz.compare("iris", mode="ship", members=4, splits="one", **settings)
    assert reason in found["refused"]["refit"]
    assert found["headline"].startswith("EigCons: 1 of 4")


def test_votes_alone_cannot_be_refitted():
    with pytest.raises(ValueError, match=r"only votes: use ensviz\.compress"):
        ensviz.prune([[0, 1], [1, 1]], [0, 1], "refit", 1)


def test_a_study_has_the_refits_numbers(tmp_path):
    from tests.study.small import carry_out, results_csv

    study = carry_out(tmp_path, data=["iris"], trials=1, members=4, methods=("refit", "unpruned"))
    rows = pd.read_csv(io.BytesIO(results_csv(study))).query("method == 'refit'")
    result = run(study.plan.experiment(0), ensviz.load_dataset("iris"))
    assert rows["error"].to_numpy() == pytest.approx(result.curves["refit"].scores().ravel())
