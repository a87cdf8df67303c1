"""Implement Pareto ensemble pruning (PEP), an evolutionary search for low error and small size."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import ceil, inf, log

import numpy as np
from numpy.random import Generator

from ensviz._utils.arrays import Bools
from ensviz._utils.progress import checkpoint
from ensviz.pruning.limits import check_count, check_effort
from ensviz.pruning.methods.genetic import VoteScorer
from ensviz.pruning.registry import method
from ensviz.pruning.votes import Selection, Votes

_SEARCH_CACHE_SIZE = 64


class _ParetoFront:
    """Hold the non-dominated subsets found so far, of which there is at most one per size."""

    def __init__(self, n_members: int) -> None:
        self.sets: dict[int, tuple[float, Bools]] = {}  # size -> mistakes, members
        self._fewest = np.full(n_members + 1, np.nan)  # the mistakes at that size or below

    def offer(self, kept: Bools, size: int, mistakes: float) -> bool:
        """Add the subset `kept` unless another dominates it, and return whether it was added."""
        fewest = self._fewest[size]
        if fewest < mistakes or (fewest == mistakes and size not in self.sets):
            return False
        self.sets = {k: each for k, each in self.sets.items() if k < size or each[0] < mistakes}
        self.sets[size] = mistakes, kept
        self._fewest[size:] = np.fmin(self._fewest[size:], mistakes)
        return True

    def draw(self, rng: Generator) -> Bools:
        return self.sets[sorted(self.sets)[rng.integers(len(self.sets))]][1]


class _LocalSearch:
    """Count the errors of a subset and its neighbours, from `VoteScorer`'s margins."""

    def __init__(self, scorer: VoteScorer) -> None:
        self.margin_terms = np.asfortranarray(scorer.margin_terms(slice(None)))
        self.needed_margin = scorer.needed_margin[:, 0].astype(np.int32)
        self.rows, self.n_rows = scorer.rows, scorer.votes.n_rows

    def mistakes(self, kept: Bools) -> float:
        lost = self.margin_terms[:, kept].sum(axis=1) < self.needed_margin
        return int(np.count_nonzero(np.bincount(self.rows[lost]))) if kept.any() else inf

    def variable_depth(self, kept: Bools) -> Iterator[tuple[Bools, int, float]]:
        """Flip every bit once, best flip first, and yield each subset, its size and errors."""
        surplus = (
            self.margin_terms[:, kept].sum(axis=1) - self.needed_margin
        )  # a contest is lost below 0
        signs, size = np.where(kept, -1, 1).astype(np.int8), int(kept.sum())
        barred = np.zeros(len(kept))
        for _ in kept:
            # One flip moves a margin by at most 1, so only rows on the edge tell flips apart.
            hopeless = np.zeros(self.n_rows, dtype=bool)
            hopeless[self.rows[surplus < -1]] = True
            close = np.flatnonzero((surplus <= 0) & ~hopeless[self.rows])
            lost = self.margin_terms[close] * signs < -surplus[close, None].astype(np.int8)
            rows = self.rows[close]
            if (again := rows[1:] == rows[:-1]).any():
                lost = np.logical_or.reduceat(lost, np.flatnonzero(np.r_[True, ~again]))
            mistakes = lost.sum(axis=0) + (barred + np.count_nonzero(hopeless))
            if size == 1:
                mistakes[kept] = inf
            # Where emptying the set is the one flip left, it ties with those already made.
            flip = int(mistakes.argmin() if mistakes.min() < inf else barred.argmin())
            surplus += signs[flip] * self.margin_terms[:, flip]
            size += int(signs[flip])
            kept, barred[flip] = kept.copy(), inf
            kept[flip] ^= True
            yield kept, size, float(mistakes[flip])


@method(
    id="pep",
    label="PEP",
    family="Optimisation",
    colour="#9A4F9E",
    marker="triangle-sw",
    dash="longdashdot",
    own_size=True,
    slow=True,
    idea="Pareto pruning breeds the sets that no other beats on both mistakes and size, and "
    "searches around each newcomer. Of those left at the end, it keeps the most accurate.",
    formula=r"\min_{S}\; \big(\text{error}(H_S),\; |S|\big)",
    citation="Qian, Yu and Zhou (2015), Pareto Ensemble Pruning.",
    our_choice="It runs for m ln m iterations (the option iterations), where the paper has "
    "m² ln m. Mistakes are those of our plain vote, with any number of classes and with a tie "
    "going to the lowest class.",
)
def pep(
    votes: Votes, sizes: Sequence[int], rng: Generator, *, iterations: int | None = None
) -> list[Selection]:
    """Evolve the Pareto front of errors and size, and keep its most accurate subset."""
    m, scorer = votes.n_members, VoteScorer(votes)
    iterations = max(1, ceil(m * log(m))) if iterations is None else iterations
    check_count("iterations", iterations)
    _check_effort(m, len(scorer.rows), iterations)
    search, front = _LocalSearch(scorer), _ParetoFront(m)

    # A third of all mutations flip nothing, and the search from a set always goes the same way.
    @lru_cache(_SEARCH_CACHE_SIZE)
    def found_from(start: bytes) -> list[tuple[Bools, int, float]]:
        return list(search.variable_depth(np.frombuffer(start, dtype=bool)))

    kept = rng.random(m) < 0.5
    front.offer(kept, int(kept.sum()), search.mistakes(kept))
    for iteration in range(iterations):
        checkpoint(iteration / iterations)
        kept = front.draw(rng) ^ (rng.random(m) < 1 / m)
        if front.offer(kept, int(kept.sum()), search.mistakes(kept)):
            for found in found_from(kept.tobytes()):
                front.offer(*found)
    return [Selection.of(np.flatnonzero(front.sets[max(front.sets)][1]))] * len(sizes)


def _check_effort(m: int, contests: int, iterations: int) -> None:
    seconds_per_search = m * (5e-5 + contests * (1e-8 + 3e-10 * m))
    seconds = min(iterations, 30 + iterations / 20) * seconds_per_search + iterations * (
        5e-5 + 2e-7 * m
    )
    check_effort("pep", seconds, "the number of members or rows, or iterations")
