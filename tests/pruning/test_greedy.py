from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

from ensviz import InputError, prune, prune_path
from ensviz._utils.errors import NotApplicableError
from ensviz.pruning.methods import greedy_steps as rules
from ensviz.pruning.votes import Votes
from tests.pruning.literal import erring_on, mistakes, pool, vote

pools = pytest.mark.parametrize(
    ("votes", "y"), [pool(0, 8, 12, 2), pool(1, 9, 40, 3), pool(2, 10, 30, 6)]
)


def error_with(votes, y, chosen, t):
    return Fraction(mistakes(votes, y, [*chosen, t]), len(y))


def both_wrong(votes, y, chosen, t):
    wrong = vote(votes, chosen) != y if chosen else np.ones(len(y), dtype=bool)
    return Fraction(int(wrong.sum() - (wrong & (votes[:, t] == y)).sum()), len(y))


def margin_distance(votes, y, chosen, t, p=Fraction(75, 1000)):
    total = np.where(votes == y[:, None], 1, -1)[:, [*chosen, t]].sum(axis=1)
    return sum((p - Fraction(int(each), votes.shape[1])) ** 2 for each in total) ** 0.5


@pools
@pytest.mark.parametrize(
    ("method", "rule", "cost"),
    [
        ("reduce-error", rules.reduce_error_rule, error_with),
        ("complementarity", rules.complementarity_rule, both_wrong),
        ("margin", rules.margin_rule, margin_distance),
    ],
)
def test_every_step_matches_the_formula(votes, y, method, rule, cost):
    chosen, members = [], range(votes.shape[1])
    for step in rules.greedy_steps(Votes.of(votes, y), rule):
        costs = [np.inf if t in chosen else cost(votes, y, chosen, t) for t in members]
        np.testing.assert_allclose(step.costs, np.array(costs, dtype=float))
        chosen.append(costs.index(min(costs)))
    assert prune(votes, y, method, 1.0).members.tolist() == chosen


@pytest.mark.parametrize(
    ("method", "expected"),
    [("reduce-error", [1, 0, 2]), ("complementarity", [1, 2, 0]), ("margin", [1, 2, 0])],
)
def test_by_hand(method, expected):
    # Member 2 mends row 0, but as a pair's ties go to class 0, it spoils rows 1 and 3.
    votes, y = erring_on(6, [0, 2], [0], [1, 3])
    assert prune(votes, y, method, 3).members.tolist() == expected


def test_margin_follows_its_target():
    votes, y = pool(1)
    chosen = []
    for _ in range(9):
        left = [t for t in range(9) if t not in chosen]
        chosen.append(min(left, key=lambda t: margin_distance(votes, y, chosen, t, Fraction(3, 4))))
    assert prune(votes, y, "margin", 9, p=0.75).members.tolist() == chosen
    assert prune(votes, y, "margin", 9).members.tolist() != chosen


def picks_with_replacement(votes, y, n_best=1):
    members = range(votes.shape[1])
    picks = sorted(members, key=lambda t: mistakes(votes, y, [t]))[:n_best]
    while len(picks) < 2 * len(members):
        picks.append(min(members, key=lambda t: error_with(votes, y, picks, t)))
    return picks


def as_dict(selection):
    return dict(zip(selection.members.tolist(), selection.weights, strict=True))


@pools
@pytest.mark.parametrize("n_best", [1, 3])
def test_caruana_weighs_members_by_times_picked(votes, y, n_best):
    picks = picks_with_replacement(votes, y, n_best)
    for size, selection in prune_path(votes, y, "caruana", n_best=n_best).items():
        end = max(end for end in range(len(picks) + 1) if len(set(picks[:end])) <= size)
        expected = {t: times / end for t, times in Counter(picks[:end]).items()}
        assert as_dict(selection) == pytest.approx(expected)
        assert selection.members.tolist() == list(expected)


def test_caruana_averages_runs_over_random_halves_of_the_members():
    votes, y = pool(1, members=10)
    rng, times = np.random.default_rng(7), Counter()
    for _ in range(4):
        half = np.sort(rng.permutation(10)[:5])
        times.update(half[picks_with_replacement(votes[:, half], y)].tolist())
    path = prune_path(votes, y, "caruana", bags=4, random_state=7)
    assert as_dict(path[10]) == pytest.approx({t: count / 40 for t, count in times.items()})
    assert path[2].members.tolist() == sorted(times, key=lambda t: (-times[t], t))[:2]


@pytest.mark.parametrize(
    ("method", "name", "value"),
    [
        ("margin", "p", 0),
        ("margin", "p", "small"),
        ("margin", "p", np.nan),
        ("caruana", "n_best", 0),
        ("caruana", "bags", 2.5),
        ("caruana", "bags", True),
    ],
)
def test_a_bad_option_is_named(method, name, value):
    with pytest.raises(InputError, match=f"^{name} must be"):
        prune(*pool(0), method, **{name: value})


def test_caruana_refuses_hours_of_bags():
    with pytest.raises(NotApplicableError, match="lower bags"):
        prune(*pool(0), "caruana", bags=10**8)
