from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from ensviz.pruning import get_method
from ensviz.pruning.metrics import score
from ensviz.pruning.votes import Votes
from ensviz.study.analysis import tables
from ensviz.study.analysis.statistics import LEVEL, Ranking, holm, paired_p, rank, wilcoxon_p
from ensviz.study.analysis.summary import Summary, mean_curve
from ensviz.training import make_splits
from tests.study.small import made_up


def test_the_plain_test_is_scipys():
    a, b = np.random.default_rng(0).normal(size=(2, 5, 6))
    assert paired_p(a - b, "plain") == pytest.approx(stats.ttest_rel(a.ravel(), b.ravel()).pvalue)


def test_the_corrected_test_by_hand():
    # Mean 3 and variance 4 over 3 splits: t = 3 / sqrt((1/3 + 1/2) 4) = sqrt(2.7). With two
    # degrees of freedom, p = 1 - t / sqrt(2 + t^2).
    assert paired_p(np.array([1.0, 3.0, 5.0])) == pytest.approx(1 - np.sqrt(2.7 / 4.7))
    assert paired_p(np.zeros(6)) == 1
    assert paired_p(np.ones(6)) == 0


def test_holm_by_hand():
    assert holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert holm(np.array([0.7, 0.8])).tolist() == [1, 1]


@pytest.mark.parametrize("seed", range(4))
def test_wilcoxon_is_scipys(seed):
    rng = np.random.default_rng(seed)
    smooth, tied = rng.normal(0.3, size=30), rng.integers(-2, 5, size=8).astype(float)
    assert wilcoxon_p(smooth) == pytest.approx(stats.wilcoxon(smooth, method="exact").pvalue)
    assert wilcoxon_p(tied) == pytest.approx(stats.wilcoxon(tied).pvalue)


def test_friedman_is_scipys_with_ties():
    errors = np.random.default_rng(0).integers(5, size=(14, 4)) + np.array([0, 0, 1, 2])
    ranking = rank(list("abcd"), errors / 10)
    assert ranking.friedman_p == pytest.approx(stats.friedmanchisquare(*errors.T).pvalue)
    # Demšar's worked example also has 4 classifiers on 14 data sets.
    assert ranking.critical_difference == pytest.approx(1.25, abs=0.005)


def test_identical_methods_are_one_group():
    ranking = rank(list("abc"), np.full((5, 3), 0.1))
    assert (ranking.friedman_p, ranking.groups()) == (1, [(0, 2)])


def test_a_clean_sweep_is_significant_from_the_stated_number_of_sets():
    def sweep(n_sets):
        return rank(list("cba"), np.tile([0.3, 0.2, 0.1], (n_sets, 1)))

    needed = sweep(2).sets_needed
    assert sweep(needed).names == ("a", "b", "c")
    assert sweep(needed).groups() == []
    assert sweep(needed - 1).groups() == [(0, 2)]


def test_groups_may_overlap():
    p = np.ones((4, 4))
    p[0, 2] = p[0, 3] = 0.01
    assert Ranking(tuple("abcd"), np.arange(1.0, 5), 9, 0.01, p).groups() == [(0, 1), (1, 3)]


def test_random_under_two_seeds_is_seldom_called_different():
    random, p = get_method("random"), []
    for world in range(150):
        rng = np.random.default_rng(world)
        y = rng.integers(2, size=60)
        # Members differ in skill and rows in difficulty, and every split reuses the same ones.
        wrong = rng.random((60, 20)) < rng.random((60, 1)) * rng.uniform(0.4, 1.2, 20)
        gaps = []
        for split in make_splits(y, world):
            votes = Votes.of((y[:, None] ^ wrong)[split.test], y[split.test])
            kept = [random.run(votes, [5], seed)[0] for seed in rng.integers(2**31, size=2)]
            gaps.append(np.subtract(*score(votes, kept)[0]))
        p.append(paired_p(np.array(gaps)))
    assert np.mean(np.array(p) < LEVEL) <= LEVEL
    assert min(p) < 0.3


def test_a_summary_by_hand():
    base = np.broadcast_to([30, 20, 21, 25], (2, 6, 4)) + np.array([0, 4])[:, None, None]
    noise = np.array([1, -1, 2, -2, 0, 0])[:, None]
    methods = {"ref": base, "worse": base + 9 + noise, "same": base + noise, "best": base - 9}
    summary = Summary.of(made_up({"a": methods, "b": methods}, full=40))
    rows = summary.table[summary.table["dataset"] == "a"].set_index("method")
    assert rows["verdict"].to_dict() == {
        "full": "win", "ref": "", "worse": "win", "same": "tie", "best": "loss",
    }  # fmt: skip
    assert rows["error"].tolist() == pytest.approx([0.4, 0.22, 0.31, 0.22, 0.13])
    assert summary.tally("best") == (0, 0, 2)
    assert mean_curve(summary.study.records["a"], "ref").band == pytest.approx([0.02] * 4)
    best = summary.best.iloc[0]
    assert best[["size", "ratio", "near_from", "near_to"]].tolist() == [2, 0.5, 2, 3]
    assert summary.mean_scores("ref") == pytest.approx([0.32, 0.22, 0.23, 0.27])


def test_a_method_that_missed_a_trial_is_left_out_on_that_data_set():
    whole = np.full((2, 6, 4), 10)
    gappy = np.stack([whole[0], np.full((6, 4), -1)])
    summary = Summary.of(made_up({"a": {"x": whole, "y": gappy}, "b": {"x": whole, "y": whole}}, 9))
    assert summary.table.loc[summary.table["method"] == "y", "dataset"].tolist() == ["b"]
    assert list(summary.scores) == ["full", "x"]


def on_sets(n_sets, shifts):
    """Each method's error is the reference's plus its shift, times a scale for the data set."""
    base = np.full((1, 6, 4), 40)
    sets = {
        f"set {n}": {"ref": base}
        | {name: base + s[n % len(s)] * (n + 1) for name, s in shifts.items()}
        for n in range(n_sets)
    }
    return made_up(sets, full=45)


def test_one_against_the_rest_is_wilcoxon_with_holm_over_those_tests_alone():
    summary = Summary.of(on_sets(8, {"worse": [2], "mixed": [1, -1], "best": [-1]}))
    tests, errors = summary.comparisons.set_index("method"), summary.scores
    for name in ("worse", "mixed", "best"):
        assert tests["p"][name] == pytest.approx(stats.wilcoxon(errors[name] - 0.4).pvalue)
    assert tests["holm_p"]["worse"] == pytest.approx(4 * 2 / 2**8)
    assert tests["verdict"].tolist() == ["win", "win", "tie", "loss"]
    assert tests.loc["mixed", ["ahead", "behind"]].tolist() == [4, 4]
    assert summary.ranking.groups() == [(0, 4)]  # all 10 pairs would need 9 data sets


@pytest.mark.parametrize("rivals", [0, 1, 3, 8])
def test_the_warning_comes_just_when_a_clean_sweep_cannot_show(rivals):
    for n_sets in range(2, 11):
        summary = Summary.of(on_sets(n_sets, {f"m{k}": [1] for k in range(rivals)}))
        warned = "no difference" in tables.too_few_sets(n_sets, len(summary.labels))
        assert set(summary.comparisons["verdict"]) == {"tie" if warned else "win"}


def test_a_metric_where_higher_is_better_turns_every_comparison_round():
    study = on_sets(8, {"worse": [2], "best": [-1]})
    study.records["set 0"].wrong[..., 2] -= 5
    records = {
        name: replace(
            each, other_metrics={"macro-f1": (1 - each.baseline_wrong / 100, 1 - each.wrong / 100)}
        )
        for name, each in study.records.items()
    }
    error, f1 = (
        Summary.of(replace(study, records=records), metric=m) for m in ("error", "macro-f1")
    )
    assert f1.table["macro-f1"].to_numpy() == pytest.approx(1 - error.table["error"])
    assert f1.table["verdict"].equals(error.table["verdict"])
    assert f1.comparisons.equals(error.comparisons)
    assert f1.ranking.names == error.ranking.names == ("best", "ref", "full", "worse")
    assert f1.best["size"].tolist() == error.best["size"].tolist()
    assert "mean test macro F1 60.0% against 55.0%" in tables.headline(f1)[0]


def test_halves_of_a_table_of_predictions_overlap_more_than_thirds():
    noise = np.array([1, 3, 5, 1, 3, 5])[None, :, None]
    study = made_up({"a": {"x": np.full((1, 6, 2), 9), "y": np.full((1, 6, 2), 9) + noise}}, 9)
    summary = Summary.of(replace(study, plan=replace(study.plan, votes=True)))
    t = 3 / np.sqrt((1 / 6 + 1) * 3.2)
    assert summary.table["p"].iloc[-1] == pytest.approx(2 * stats.t.sf(t, 5))
