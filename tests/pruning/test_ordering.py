from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from ensviz import prune
from ensviz.pruning.methods.ordering import epic_scores, oo_scores
from ensviz.pruning.votes import Votes
from tests.pruning.literal import erring_on, pool

pools = pytest.mark.parametrize(
    ("votes", "y"), [pool(0, 8, 12, 2), pool(1, 9, 40, 3), pool(2, 10, 30, 5)]
)


def order(votes, y, method):
    return prune(votes, y, method, 1.0).members.tolist()


def best_first(scores):
    return sorted(range(len(scores)), key=lambda t: -scores[t])


@pools
def test_oo_matches_the_formula(votes, y):
    s = np.where(votes == y[:, None], Fraction(1), Fraction(-1)).T
    e, o = sum(s) / len(s), np.ones(len(y), dtype=int)
    scores = s @ (o - (o @ e) / (e @ e) * e)
    np.testing.assert_allclose(oo_scores(Votes.of(votes, y)), scores.astype(float), atol=1e-12)
    assert order(votes, y, "oo") == best_first(scores)


def test_oo_by_hand():
    # e = (-1/3, 1/3, 1), so the reference is (14, 8, 2)/11.
    votes, y = erring_on(3, [0], [0], [1])
    np.testing.assert_allclose(oo_scores(Votes.of(votes, y)), np.array([-4, -4, 8]) / 11)
    assert order(votes, y, "oo") == [2, 0, 1]


@pytest.mark.parametrize(
    ("mistakes", "expected"), [([[0, 1, 2], [3]], [1, 0]), ([[0, 1, 2], [3], []], [2, 1, 0])]
)
def test_oo_goes_by_accuracy_when_there_is_no_reference(mistakes, expected):
    assert order(*erring_on(4, *mistakes), "oo") == expected


@pools
def test_epic_matches_the_formula(votes, y):
    scores = [0] * votes.shape[1]
    for row, truth in zip(votes.tolist(), y, strict=True):
        v = [row.count(label) for label in range(y.max() + 1)]
        v1, v2 = sorted(v, reverse=True)[:2]
        for t, p in enumerate(row):
            if p != truth:
                scores[t] += v[truth] - v[p] - v1
            else:
                scores[t] += v2 if p == v.index(v1) else 2 * v1 - v[p]
    assert epic_scores(Votes.of(votes, y)).tolist() == scores
    assert order(votes, y, "epic") == best_first(scores)


def test_epic_by_hand():
    # Row 0: wrong with the crowd is 1 - 2 - 2, right alone is 4 - 1. Row 1: 1, 1 and 2 - 1 - 2.
    assert epic_scores(Votes.of(*erring_on(2, [0], [0], [1]))).tolist() == [-2, -2, 2]


@pools
def test_kappa_takes_pairs_from_the_lowest_up(votes, y):
    errors = (votes != y[:, None]).sum(axis=0)
    pairs = sorted(
        combinations(range(votes.shape[1]), 2),
        key=lambda pair: round(cohen_kappa_score(*votes.T[list(pair)]), 9),
    )
    met = [t for pair in pairs for t in sorted(pair, key=lambda t: errors[t])]
    assert order(votes, y, "kappa") == list(dict.fromkeys(met))


def test_kappa_by_hand():
    # Members 1 and 2 never agree, and 2 is the more accurate.
    assert order(*erring_on(4, [], [0, 1, 2], [3]), "kappa") == [2, 1, 0]
