"""Pursuits: sparse non-negative least squares, built one column at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ensviz.arrays import Floats, Ints
from ensviz.progress import checkpoint
from ensviz.solvers.least_squares import NOISE, ActiveSet, LeastSquares, first_best


@dataclass(frozen=True, eq=False)
class Step:
    """One column joins, and the weights are fitted again."""

    joined: int
    dropped: tuple[int, ...]
    correlations: Floats  # of every column with the residual before this step
    support: Ints  # in the order of joining
    weights: Floats  # of `support`, as fitted: they need not sum to 1
    residual: float  # |y - Fw| after this step


def matching_pursuit(problem: LeastSquares) -> Iterator[Step]:
    """Non-negative orthogonal matching pursuit. The residual falls at every step, so it ends."""
    active = ActiveSet(problem)
    correlations = problem.target
    while (joined := _join(active, np.where(correlations > NOISE, correlations, 0))) is not None:
        before = active.columns
        weights = active.fit_non_negative()
        if joined not in active.columns:  # its correlation was rounding noise
            return
        yield _step(active, before, correlations, weights)
        correlations = problem.correlations(active.columns, weights)


def _join(active: ActiveSet, scores: Floats) -> int | None:
    """Add the column with the best positive score, passing over those already in the span."""
    checkpoint()
    scores[active.columns] = 0
    while scores.max() > 0:
        best = first_best(np.where(scores > 0, scores, -np.inf))
        if active.add(best):
            return best
        scores[best] = 0
    return None


def _step(active: ActiveSet, before: Ints, correlations: Floats, weights: Floats) -> Step:
    problem, support = active.problem, active.columns
    dropped = sorted(set(before.tolist()) - set(support.tolist()))
    # At a least-squares fit the residual is orthogonal to Fw, so |r|^2 = y'y - y'Fw.
    squared = problem.energy - float(weights @ problem.target[support])
    return Step(
        int(before[-1]), tuple(dropped), correlations, support, weights, max(squared, 0.0) ** 0.5
    )
