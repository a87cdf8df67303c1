"""DREP and Pareto pruning against their algorithms, written out step by step."""

from fractions import Fraction
from itertools import combinations
from math import ceil, inf, log

import numpy as np
import pytest

from ensviz import InputError, prune
from ensviz._utils.errors import NotApplicableError
from tests.pruning.literal import mistakes, pool, vote


def literal_drep(votes, y, rho):
    left = list(range(votes.shape[1]))
    kept = [min(left, key=lambda t: mistakes(votes, y, [t]))]
    left.remove(kept[0])
    while left:
        voted = vote(votes, kept)
        diff = {t: np.where(votes[:, t] == voted, 1, -1).sum() for t in left}
        gamma = sorted(left, key=diff.get)[: ceil(rho * len(left))]
        kept.append(min(gamma, key=lambda t: (mistakes(votes, y, [*kept, t]), t)))
        left.remove(kept[-1])
    return kept


def weakly_dominates(a, b):
    return a[0] <= b[0] and a[1] <= b[1]


def literal_pep(votes, y, iterations, rng):
    m = votes.shape[1]

    def g(s):
        return (mistakes(votes, y, s) if s else inf, len(s))

    def offer(s):
        new = g(s)
        if any(weakly_dominates(z, new) and z != new for z in population.values()):
            return False
        for z in [z for z, old in population.items() if weakly_dominates(new, old)]:
            del population[z]
        population[s] = new
        return True

    def variable_depth_search(s):
        unflipped = list(range(m))
        while unflipped:
            t = min(unflipped, key=lambda t: g(s ^ {t})[0])
            unflipped.remove(t)
            s ^= {t}
            yield s

    population = {}
    offer(frozenset(np.flatnonzero(rng.random(m) < 0.5)))
    for _ in range(iterations):
        s = sorted(population, key=len)[rng.integers(len(population))]
        s ^= set(np.flatnonzero(rng.random(m) < 1 / m))
        if offer(s):
            for q in variable_depth_search(s):
                offer(q)
    return sorted(min(population, key=population.get))


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("rho", ["0.1", "0.25", "0.5"])
@pytest.mark.parametrize("seed", range(3))
def test_drep_is_its_algorithm(seed, rho, classes):
    votes, y = pool(seed, members=21, rows=30, classes=classes)
    kept = prune(votes, y, "drep", 21, rho=float(rho)).members
    assert kept.tolist() == literal_drep(votes, y, Fraction(rho))


def test_drep_among_all_members_is_reduce_error():
    votes, y = pool(0, members=15)
    plain = prune(votes, y, "reduce-error", 15).members.tolist()
    assert prune(votes, y, "drep", 15, rho=1).members.tolist() == plain
    assert prune(votes, y, "drep", 15).members.tolist() != plain


@pytest.mark.parametrize(("members", "classes"), [(2, 2), (3, 3), (10, 2), (10, 4)])
@pytest.mark.parametrize("seed", range(4))
def test_pep_is_its_algorithm(seed, members, classes):
    votes, y = pool(seed, members, rows=24, classes=classes)
    expected = literal_pep(votes, y, ceil(members * log(members)), np.random.default_rng(seed))
    assert prune(votes, y, "pep", random_state=seed).members.tolist() == expected


@pytest.mark.parametrize("seed", range(3))
def test_with_the_papers_iterations_pep_finds_the_smallest_best_set(seed):
    votes, y = pool(seed, members=8)
    sets = (each for size in range(1, 9) for each in combinations(range(8), size))
    kept = prune(votes, y, "pep", random_state=0, iterations=ceil(64 * log(8))).members
    best = min((mistakes(votes, y, each), len(each)) for each in sets)
    assert (mistakes(votes, y, kept), len(kept)) == best


def test_bad_options_and_endless_work_are_refused():
    votes, y = pool(0)
    for method, option in [
        ("drep", {"rho": 0}),
        ("drep", {"rho": "a"}),
        ("pep", {"iterations": 0}),
    ]:
        with pytest.raises(InputError, match="must be"):
            prune(votes, y, method, 3, **option)
    with pytest.raises(NotApplicableError, match="iterations"):
        prune(votes, y, "pep", iterations=10**8)
