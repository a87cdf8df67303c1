from itertools import islice

import numpy as np
import pytest

from ensviz import InputError, prune, prune_path
from ensviz._utils.errors import NotApplicableError
from ensviz.pruning.methods.eigcons import power_iterates, relaxed_objective, relaxed_scores
from ensviz.pruning.objective import objective_value, overlap
from ensviz.pruning.votes import Votes
from tests.pruning import literal
from tests.pruning.literal import erring_on, pool

BY_HAND = erring_on(6, [0, 1], [0, 1, 2, 3], [4], [])


def algorithm_1(T, k, alpha=None):
    """The paper's iterates, symbol for symbol, each turned back into w."""
    m, G = len(T), literal.lifted(T)
    A = np.vstack([np.eye(1, m + 1), np.ones(m + 1)])
    b = np.array([1, 2 * k - m + 1]) / np.sqrt(m + 1)
    P = np.eye(m + 1) - A.T @ np.linalg.inv(A @ A.T) @ A
    H = (alpha or np.linalg.eigvalsh(P @ G @ P)[-1]) * np.eye(m + 1) - G
    v = n0 = A.T @ np.linalg.inv(A @ A.T) @ b
    gamma = np.sqrt(1 - n0 @ n0)
    while True:
        v = gamma * P @ H @ v / np.linalg.norm(P @ H @ v) + n0
        yield (v[1:] * np.sqrt(m + 1) + 1) / 2


def test_overlap_by_hand():
    T = overlap(Votes.of(*BY_HAND))
    expected = [[2 / 6, 3 / 4, 0, 0], [3 / 4, 4 / 6, 0, 0], [0, 0, 1 / 6, 0], [0, 0, 0, 0]]
    np.testing.assert_allclose(T, expected)
    assert objective_value(T, [0, 1]) == pytest.approx(2.5)


def test_overlap_matches_the_formula():
    expected = np.array(literal.overlap(*pool(0)), dtype=float)
    np.testing.assert_allclose(overlap(Votes.of(*pool(0))), expected)


def test_eigcons_drops_the_member_that_repeats_anothers_errors():
    assert sorted(prune(*BY_HAND, "eigcons", 3).members) == [0, 2, 3]


@pytest.mark.parametrize("seed", range(3))
def test_direct_solver_matches_algorithm_1_with_the_papers_alpha(seed):
    T = overlap(Votes.of(*pool(seed)))
    alpha = np.linalg.eigvalsh(literal.lifted(T))[-1]
    w = next(islice(algorithm_1(T, 4, alpha), 5000, None))
    np.testing.assert_allclose(relaxed_scores(T, 4), w, atol=1e-7)
    assert relaxed_objective(T, 4) == pytest.approx(w @ T @ w)
    assert prune(*pool(seed), "eigcons", 4).members.tolist() == np.argsort(-w)[:4].tolist()


def test_power_iterates_are_those_of_algorithm_1():
    T = overlap(Votes.of(*pool(1, members=20, rows=30)))
    ours = list(power_iterates(T, 6))
    assert len(ours) > 10
    np.testing.assert_allclose(ours, list(islice(algorithm_1(T, 6), len(ours))), atol=1e-9)
    np.testing.assert_allclose(ours[-1], relaxed_scores(T, 6), atol=1e-8)


@pytest.mark.parametrize("members", [1, 2, 15])
def test_both_solvers_keep_the_same_members(members):
    direct, power = (prune_path(*pool(2, members), solver=name) for name in ("direct", "power"))
    for size in direct:
        assert power[size].members.tolist() == direct[size].members.tolist()
        assert not power[size].notes


def test_the_power_method_says_when_it_misses_the_hard_case():
    twins = erring_on(10, [0], [0], [1, 2], [2, 3], [3, 4, 5])
    assert "stopped short" in prune(*twins, size=2, solver="power").notes[0]
    scores = relaxed_scores(overlap(Votes.of(*twins)), 2)
    assert scores[0] > scores[1] + 0.1


def test_an_unknown_solver_is_named():
    with pytest.raises(InputError, match="did you mean 'power'"):
        prune(*pool(0), solver="powr")


def test_swaps_match_a_search_of_every_exchange():
    changed = 0
    for seed in range(3):
        votes, y = pool(seed, members=24, rows=15)
        T, swapped = (
            np.array(literal.overlap(votes, y), float),
            prune_path(votes, y, "eigcons-swap"),
        )
        for size, start in prune_path(votes, y, sizes=[2, 5, 8, 12, 20]).items():
            kept = set(start.members)
            while True:
                outs = sorted(kept, reverse=True)
                sets = [kept] + [kept - {s} | {t} for s in outs for t in range(24) if t not in kept]
                best = min(sets, key=lambda each: round(objective_value(T, list(each)), 9))
                if best == kept:
                    break
                kept, changed = best, changed + 1
            assert set(swapped[size].members) == kept
    assert changed > 5


def test_swaps_refuse_a_whole_curve_that_would_take_too_long():
    with pytest.raises(NotApplicableError, match="lower the number of members"):
        prune_path(*pool(0, members=2000, rows=6), "eigcons-swap")
