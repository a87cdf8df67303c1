"""Each lesson's claim holds on consecutive seeds, and not just on the one that it opens with."""

from math import comb

import numpy as np
import pytest

from ensviz.teaching.lessons.voting import majority_error
from ensviz.teaching.lessons.weights import pair_chance
from tests.teaching.lesson_runs import taught

pytestmark = pytest.mark.parametrize("seed", range(5))


def test_voting_helps_and_then_levels_off_far_above_independent_voters(seed):
    lesson = taught("voting", seed=seed)
    one, few, most = map(lesson.error, (1, 21, 99))
    assert lesson.question().right == "between"
    assert most < one / 2
    assert one - few > 4 * abs(few - most)
    assert majority_error(lesson.independent[99]) < 0.001 < most / 10
    assert "Then the gain levels off" in lesson.notes(99)[1]


def test_worse_but_more_diverse_trees_make_the_better_vote(seed):
    lesson = taught("diversity", seed=seed)
    bagging, forest = lesson.ensembles
    assert forest.tree_error > bagging.tree_error + 0.05
    assert forest.kappa < bagging.kappa - 0.1
    assert forest.vote_error < bagging.vote_error
    assert lesson.question().right == "rival"
    assert "Worse trees, better vote" in lesson.notes(1)[2]


def test_thirty_chosen_trees_beat_all_and_the_first_thirty_but_one_does_not(seed):
    lesson = taught("ratio", seed=seed)
    assert lesson.question().right == "falls"
    assert lesson.error(30) < lesson.error(30, "unpruned") - 0.01
    assert lesson.error(1) > lesson.error(100) > lesson.error(30) + 0.01
    assert "Choosing pays" in lesson.notes(30)[0]


def test_fitted_weights_are_sparse_and_uneven_and_the_wheel_follows_them(seed):
    lesson = taught("weights", seed=seed)
    selection, drawn = lesson.selection(100), lesson.drawn[100]
    weights = selection.dense(100)
    assert lesson.question().right == "few"
    assert len(selection) < 40
    assert pair_chance(selection) > 3 / comb(len(selection), 2)
    assert np.corrcoef(drawn.count, weights[drawn.first] * weights[drawn.second])[0, 1] > 0.6


def test_the_relaxation_lands_in_the_best_hundredth_and_its_bounds_hold(seed):
    lesson = taught("relaxation", seed=seed)
    assert lesson.question().right == "top"
    for each in lesson.solutions.values():
        assert each.bounds["eigcons"] <= each.bounds["sdp"] + 1e-3
        assert each.bounds["sdp"] <= each.best <= each.objective + 1e-9


def test_all_three_pitfalls_mislead(seed):
    lesson = taught("fooling", seed=seed)
    pruning_rows, _, six_splits, fair = lesson.measurements
    assert pruning_rows.gain > six_splits.gain > 0 > fair.gain
    assert np.ptp(six_splits.gains) > six_splits.gain / 2
    assert lesson.question().right == "none"


def test_retraining_closes_the_gap_as_a_refit_does_and_hard_votes_are_coarse(seed):
    lesson = taught("shipping", seed=seed)
    hard, first, chosen, refit, retrained = lesson.scores(10)
    assert lesson.question().right == "most"
    assert max(lesson.full_score, refit, retrained) < min(first, chosen)
    assert first < hard
    assert "too close to call" in lesson.notes(10)[0]
    given = [each.true_class_proba(10).round(6) for each in lesson.candidates]
    assert len(np.unique(given[0])) <= 11 < len(np.unique(given[-1]))
