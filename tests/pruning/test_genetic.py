from itertools import product

import numpy as np
import pytest

from ensviz import InputError, prune
from ensviz._utils.errors import NotApplicableError
from ensviz.pruning.methods.genetic import VoteScorer
from ensviz.pruning.votes import Votes
from tests.pruning.literal import erring_on, mistakes, pool

both = pytest.mark.parametrize("method", ["gasen", "gasen-b"])


def every_set(m):
    return np.array(list(product([False, True], repeat=m))[1:])


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("block_cells", [200, 10**6])
def test_a_population_is_scored_as_its_plain_votes(monkeypatch, classes, block_cells):
    monkeypatch.setattr("ensviz._utils.arrays._BLOCK_CELLS", block_cells)
    votes, y = pool(0, members=6, classes=classes)
    expected = [mistakes(votes, y, np.flatnonzero(kept)) for kept in every_set(6)]
    assert VoteScorer(Votes.of(votes, y)).mistakes(every_set(6)).tolist() == expected


@both
@pytest.mark.parametrize("seed", range(3))
def test_a_small_pool_reaches_the_least_error_of_any_set(method, seed):
    votes, y = pool(seed, members=7, rows=60)
    least = min(mistakes(votes, y, np.flatnonzero(kept)) for kept in every_set(7))
    assert mistakes(votes, y, prune(votes, y, method, random_state=seed).members) == least


@both
def test_by_hand_three_members_outvote_each_others_errors(method):
    votes, y = erring_on(6, [0, 1], range(6), [2, 3], range(6), [4, 5])
    assert prune(votes, y, method, random_state=0).members.tolist() == [0, 2, 4]


@both
def test_breeding_beats_as_many_random_draws(method):
    votes, y = pool(0, members=60, rows=600, classes=2)
    drawn = np.random.default_rng(0).random((40 * 61, 60)) < 0.5
    bred = mistakes(votes, y, prune(votes, y, method, random_state=0).members)
    assert bred < VoteScorer(Votes.of(votes, y)).mistakes(drawn).min()


@both
def test_options_are_checked(method):
    with pytest.raises(InputError, match=r"population.* 2"):
        prune(*pool(0), method, population=1)
    with pytest.raises(NotApplicableError, match="generations"):
        prune(*pool(0), method, generations=10**7)
