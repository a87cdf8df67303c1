from itertools import combinations

import cvxpy
import numpy as np
import pytest

from ensviz._utils.errors import NotApplicableError
from ensviz.pruning import all_methods, get_method, prune, prune_path
from ensviz.pruning.methods.optimum import sdp_bound, sdp_relaxation
from ensviz.pruning.objective import lower_bound, objective_value, overlap
from ensviz.pruning.solvers import sdp, subsets
from ensviz.pruning.votes import Votes
from tests.pruning import literal
from tests.pruning.literal import erring_on, pool


@pytest.mark.parametrize("block", [3, 512])
@pytest.mark.parametrize("columns", [range(9), [0, 1, 2, 0, 1, 2, 2, 0]], ids=["plain", "ties"])
def test_exact_finds_the_first_best_set_of_every_size(monkeypatch, block, columns):
    monkeypatch.setattr(subsets, "_BLOCK", block)
    votes, y = pool(4)
    votes = votes[:, columns]
    T = literal.overlap(votes, y)
    for size, selection in prune_path(votes, y, "exact").items():
        best = min(combinations(range(len(T)), size), key=lambda S: literal.objective(T, S))
        assert tuple(selection.members) == best


@pytest.mark.parametrize("method", ["exact", "sdp", "eigcons-swap"])
def test_by_hand_separate_errors_beat_fewer_shared_ones(method):
    assert prune(*erring_on(8, [0], [0], [1, 2]), method, 2).members.tolist() == [0, 2]


def test_exact_reaches_the_ends_of_a_large_pool_and_refuses_the_middle():
    votes, y = pool(0, members=100)
    T = overlap(Votes.of(votes, y))
    pairs = list(combinations(range(100), 2))
    assert tuple(prune(votes, y, "exact", 2).members) == min(
        pairs, key=lambda S: objective_value(T, S)
    )
    worst = min(range(100), key=lambda t: objective_value(T, np.delete(range(100), t)))
    assert worst not in prune(votes, y, "exact", 99).members
    with pytest.raises(NotApplicableError, match=r"100,000,000.*100 members"):
        prune(votes, y, "exact", 6)


def equation_8(T, k):
    m = len(T)
    D = np.block([[m, np.ones(m)], [np.ones((m, 1)), np.eye(m)]])
    Z = cvxpy.Variable((m + 1, m + 1), PSD=True)
    constraints = [cvxpy.trace(D @ Z) == 4 * k, cvxpy.diag(Z) == 1]
    problem = cvxpy.Problem(cvxpy.Minimize(cvxpy.trace(literal.lifted(T) @ Z)), constraints)
    return problem.solve(solver="CLARABEL") / 4, (Z.value[0, 1:] + 1) / 2


@pytest.mark.parametrize(("seed", "size"), [(0, 1), (1, 5), (2, 8), (3, 14)])
def test_sdp_matches_cvxpy(seed, size):
    votes, y = pool(seed, members=16)
    value, scores = equation_8(overlap(Votes.of(votes, y)), size)
    ours = sdp_relaxation(Votes.of(votes, y), size)
    assert ours.converged
    assert (ours.value, ours.bound) == pytest.approx((value, value), rel=1e-4, abs=1e-4)
    assert ours.bound <= value + 1e-6
    np.testing.assert_allclose(ours.scores, scores, atol=5e-3)
    assert set(prune(votes, y, "sdp", size).members) == set(np.argsort(-scores)[:size])


def test_an_unfinished_sdp_says_so_and_its_bound_still_holds(monkeypatch):
    monkeypatch.setattr(sdp, "_ROUNDS", 1)
    monkeypatch.setattr(sdp, "_STEPS_PER_ROUND", 2)
    votes, y = pool(1, members=16)
    assert "before it converged" in prune(votes, y, "sdp", 5).notes[0]
    table = Votes.of(votes, y)
    assert sdp_relaxation(table, 5).bound < equation_8(overlap(table), 5)[0]


def test_sdp_states_its_grid_and_refuses_what_would_take_too_long():
    assert get_method("sdp").curve_sizes(100) == [1, 5, 10, 15, 20, 30, 50, 70, 100]
    with pytest.raises(NotApplicableError, match="lower the number of members"):
        prune(*pool(0, members=2000, rows=6), "sdp")


@pytest.mark.parametrize(
    ("votes", "y"),
    [pool(0, 10), pool(1, 8, 8, 2), erring_on(6, [0], [0], [], [], [1, 2]), erring_on(4, [], [])],
)
def test_bounds_are_below_the_optimum_and_every_method_is_above_it(votes, y):
    table = Votes.of(votes, y)
    T = overlap(table)
    exact = prune_path(votes, y, "exact")
    least = {size: objective_value(T, selection.members) for size, selection in exact.items()}
    for size, value in least.items():
        assert 0 <= lower_bound(table, size) <= sdp_bound(table, size) <= value
    X = np.random.default_rng(0).normal(size=(len(y), 2))
    for method in (each for each in all_methods() if not each.needs_trees):
        for selection in prune_path(votes, y, method.id, X=X, random_state=0).values():
            assert objective_value(T, selection.members) >= least[len(selection)] - 1e-9


def test_the_bounds_are_close_enough_to_be_of_use():
    votes, y = pool(0, members=20, rows=100)
    table = Votes.of(votes, y)
    least = objective_value(overlap(table), prune(votes, y, "exact", 8).members)
    assert 0.85 * least < lower_bound(table, 8) < 0.98 * least < sdp_bound(table, 8)
