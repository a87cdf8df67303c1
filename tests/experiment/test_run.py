from dataclasses import replace
from functools import partial
from itertools import permutations
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest

import ensviz
from ensviz import InputError
from ensviz._utils.cache import Cache
from ensviz._utils.progress import listening
from ensviz.experiment import Experiment, Screen, View, fold_builder, run
from ensviz.experiment.optimum import optimum_table
from ensviz.experiment.viewing.notes import notes_on
from ensviz.experiment.viewing.summary import headline, method_table
from ensviz.tables import Dataset, load_dataset
from ensviz.training import make_splits, train_pool

SMALL = View.of(data="glass", members=12, fair=False)


def table_of_votes(votes, y):
    X = pd.DataFrame(votes).astype(str).astype("category").rename(columns=str)
    return Dataset("votes", X, pd.Series(y).astype(str), holds_votes=True)


@pytest.fixture
def trained(monkeypatch):
    """How many members each call to the trainer had to train."""
    counts = []

    def counting(dataset, rows, spec, members, seed, *, start, **options):
        counts.append(members - (start.n_members if start else 0))
        return train_pool(dataset, rows, spec, members, seed, start=start, **options)

    monkeypatch.setattr(fold_builder, "train_pool", counting)
    return counts


def test_curves_equal_the_public_functions_on_the_six_orders():
    result = Screen.run(SMALL)
    parts = [
        (tuple(s.train), tuple(s.prune), tuple(s.test)) for s in (f.split for f in result.folds)
    ]
    assert set(parts) == set(permutations(parts[0]))
    for name, curve in result.curves.items():
        for fold, errors in zip(result.folds, curve.scores(), strict=True):
            votes, y, (prune, test) = (
                fold.predictions,
                fold.truth,
                (fold.split.prune, fold.split.test),
            )
            path = ensviz.prune_path(votes[prune], y[prune], name, random_state=fold.seed)
            expected = [
                np.mean(path[size].predict(votes[test]) != y[test]) for size in range(1, 13)
            ]
            assert errors.tolist() == expected
    assert np.array_equal(result.curves["eigcons"].scores()[:, -1], result.full.scores()[:, 0])


def test_scrambling_the_test_labels_changes_no_selection(monkeypatch):
    settings = SMALL.replaced(
        splits="one", methods=tuple(ensviz.METHODS), members=8, auto_size=True
    )
    data = load_dataset("glass")
    splits = make_splits(data.codes, 0)
    monkeypatch.setattr(fold_builder, "make_splits", lambda *_: splits)
    y = data.y.copy()
    y.iloc[splits[0].test] = np.random.default_rng(0).permutation(y.iloc[splits[0].test].to_numpy())
    honest, scrambled = Screen.run(settings, data), Screen.run(settings, replace(data, y=y))
    assert scrambled.full_score() > honest.full_score() + 0.1
    assert not honest.refusals
    for ours, theirs in ((honest.curves, scrambled.curves), (honest.auto, scrambled.auto)):
        for name in ours:
            for size in range(1, 9):
                a, b = ours[name].selection(0, size), theirs[name].selection(0, size)
                assert np.array_equal(a.dense(8), b.dense(8)), name
    refitted = (each.selection("refit", 3).ensemble for each in (honest, scrambled))
    assert np.array_equal(*(each.predict_proba(data.X) for each in refitted))


def test_only_new_members_are_ever_trained(trained):
    cached = partial(run, cache=Cache())
    Screen.run(SMALL, runner=cached)
    assert trained == [12, 12, 12]
    Screen.run(SMALL.replaced(ratio=0.5, methods=("kappa",), metric="macro-f1"), runner=cached)
    Screen.run(SMALL.replaced(members=5, splits="one"), runner=cached)
    assert trained == [12, 12, 12]
    grown = Screen.run(SMALL.replaced(members=15), runner=cached)
    assert trained[3:] == [3, 3, 3]
    fresh = Screen.run(SMALL.replaced(members=15))
    assert np.array_equal(grown.curves["oo"].scores(), fresh.curves["oo"].scores())


@pytest.mark.parametrize("shares", [(1, 1, 1), (3, 1, 2)])
def test_the_fair_baseline_is_the_full_ensemble_trained_on_both_parts(shares):
    result = Screen.run(SMALL.replaced(fair=True, shares=shares))
    for fold, fair in zip(result.folds, result.fair.scores()[:, 0], strict=True):
        rows, test = np.union1d(fold.split.train, fold.split.prune), fold.split.test
        votes = train_pool(result.dataset, rows, SMALL.experiment.spec, 12, 0).votes[test]
        majority = [np.bincount(row).argmax() for row in votes]
        assert fair == pytest.approx(np.mean(majority != fold.truth[test]))


def test_adaboosts_full_ensemble_votes_with_its_own_weights():
    result = Screen.run(SMALL.replaced(ensemble="adaboost", learner="stump", splits="one"))
    fold = result.fold
    votes, y = fold.predictions[fold.split.test], fold.truth[fold.split.test]
    weighted = np.mean([np.bincount(row, fold.pool.weights).argmax() for row in votes] != y)
    assert result.full_score() == pytest.approx(weighted)
    assert weighted != np.mean([np.bincount(row).argmax() for row in votes] != y)


def test_a_refusal_leaves_the_other_methods_standing():
    result = run(Experiment("glass", members=60, methods=("exact", "oo"), splits="one", fair=False))
    assert list(result.curves) == ["oo"]
    assert "exact" in result.refusals["exact"]


def test_a_method_with_a_grid_is_also_run_at_the_chosen_and_the_pinned_size():
    settings = SMALL.replaced(members=40, methods=("sdp",), splits="one", ratio=37 / 40)
    result = Screen.run(settings.replaced(pin=("sdp", 33 / 40)))
    assert {33, 37}.isdisjoint(result.methods[0].curve_sizes(40))
    assert [len(result.selection("sdp", size)) for size in (33, 37)] == [33, 37]
    assert method_table(result)["members"].tolist() == [37, 33, 40]


def test_progress_rises_through_named_stages():
    seen = []
    with listening(lambda label, done: seen.append((label, done))):
        Screen.run(SMALL)
    labels, shares = zip(*(each for each in seen if each[0]), strict=True)
    assert list(shares) == pytest.approx(sorted(shares))
    assert shares[-1] > 0.9
    assert {"Training ensemble 3 of 3", "Pruning with EigCons"} <= set(labels)


def test_what_would_not_fit_in_memory_is_refused_before_training(monkeypatch, trained):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=300_000))
    with pytest.raises(InputError, match=r"memory: lower members to \d+ or fewer"):
        run(Experiment("glass"))
    assert trained == []


def test_a_table_of_votes_is_split_into_stratified_pruning_and_test_rows():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1], [80, 20])
    result = Screen.run(
        SMALL.replaced(methods=("oo", "rse")), table_of_votes(rng.integers(2, size=(100, 5)), y)
    )
    assert result.experiment.members == 5
    assert len({fold.split.test.tobytes() for fold in result.folds}) == 6
    for fold in result.folds:
        assert sorted([*fold.split.prune, *fold.split.test]) == list(range(100))
        assert y[fold.split.test].sum() == 10
    assert "features" in result.refusals["rse"]


@pytest.mark.parametrize(
    ("wrong", "note"),
    [
        ([0, 0, 0], "Every member is right"),
        ([1, 1, 1], "vote alike"),
        ([0, 1, 1], "1 member makes"),
    ],
)
def test_degenerate_ensembles_give_finite_results_and_a_note(wrong, note):
    y = np.arange(30) % 2
    result = Screen.run(SMALL, table_of_votes(y[:, None] ^ np.array(wrong), y))
    assert all(np.isfinite(curve.scores()).all() for curve in result.curves.values())
    assert any(note in each for each in notes_on(result))


def test_pruning_deep_trees_on_their_training_rows_gets_a_warning_and_stumps_do_not():
    settings = SMALL.replaced(prune_on="training")
    assert any("already seen" in note for note in notes_on(Screen.run(settings)))
    assert not any(
        "already seen" in n for n in notes_on(Screen.run(settings.replaced(learner="stump")))
    )


@pytest.mark.parametrize("metric", ["error", "macro-f1"])
def test_the_headline_says_so_when_pruning_loses(metric):
    result = Screen.run(SMALL.replaced(data="vehicle", metric=metric, methods=("unpruned",)))
    assert "worse than" in headline(result, result.outcome("unpruned", 1))
    assert "worse than" not in headline(result, result.outcome("unpruned", 12))


def test_the_bound_lies_below_the_exact_optimum_and_weighted_methods_are_left_out():
    table = optimum_table(
        Screen.run(SMALL.replaced(methods=("exact", "oo", "cs-omp"), splits="one"))
    )
    assert table["method"].tolist() == ["Exact", "OO"]
    assert 0 < table["bound"][0] <= table["objective"][0] <= table["objective"][1]
