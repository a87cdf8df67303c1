"""Solve sparse non-negative least squares greedily, adding one column at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.progress import checkpoint
from ensviz.pruning.solvers.least_squares import NOISE, ActiveSet, LeastSquares, first_best

_FACE_TOLERANCE = 1e-5


@dataclass(frozen=True, eq=False)
class Step:
    """Record one step of a pursuit, in which a column joins and the weights are refitted."""

    joined: int
    dropped: tuple[int, ...]
    correlations: Floats  # of every column with the residual before this step
    support: Ints  # in the order of joining
    weights: Floats  # of `support`, as fitted: they need not sum to 1
    residual: float  # |y - Fw| after this step


def matching_pursuit(problem: LeastSquares) -> Iterator[Step]:
    """Yield the steps of non-negative orthogonal matching pursuit, while the residual falls."""
    active = ActiveSet(problem)
    correlations = problem.target
    weights: Floats = np.empty(0)
    while _add_best_column(active, _positive(correlations)):
        before = active.columns
        weights = _refit(active, np.append(weights, 0), before)
        if before[-1] not in active.columns:  # its correlation was rounding noise
            return
        yield _step(active, before, correlations, weights)
        correlations = problem.correlations(active.columns, weights)


def faces_pursuit(problem: LeastSquares) -> Iterator[Step]:
    """Yield the steps of polytope faces pursuit, which minimises sum(w) with Fw = y, w >= 0.

    The dual point d lies in the polytope F'd <= 1, on the faces of the active columns. Moving
    along the residual r, it meets the face of column t after a distance (1 - F_t'd) / F_t'r.
    """
    active = ActiveSet(problem)
    correlations, slack = problem.target, np.ones(len(problem))
    visited: set[frozenset[int]] = set()
    while True:
        # A face that d has reached, or passed after a drop, comes before any other.
        nearness = np.where(correlations > _FACE_TOLERANCE, correlations, 0) / slack.clip(1e-6)
        if not _add_best_column(active, nearness):
            return
        before = active.columns
        while (weights := active.fit()).min() <= NOISE:
            active.drop(first_best(-weights))
        if (support := frozenset(active.columns.tolist())) in visited:
            return
        visited.add(support)
        yield _step(active, before, correlations, weights)
        correlations = problem.correlations(active.columns, weights)
        slack = 1 - active.solve(np.ones(len(weights))) @ problem.gram[active.columns]


def non_negative_fits(
    problem: LeastSquares, supports: Iterable[Ints]
) -> Iterator[tuple[Ints, Floats]]:
    """Yield, for each support, the columns that a non-negative fit keeps and their weights."""
    active = ActiveSet(problem)
    for support in supports:
        # Neighbouring supports differ little, so each fit starts from the columns of the last.
        for position in np.flatnonzero(~np.isin(active.columns, support))[::-1]:
            active.drop(int(position))
        weights = _refit(active, np.ones(len(active.columns)), support)
        yield active.columns, weights


def _refit(active: ActiveSet, weights: Floats, allowed: Ints) -> Floats:
    """Return the non-negative least-squares weights on `allowed`, updating the active set."""
    weights = active.fit_non_negative(weights, active.fit)
    while len(active.columns) < len(allowed):
        scores = np.zeros(len(active.problem))
        scores[allowed] = _positive(active.problem.correlations(active.columns, weights))[allowed]
        if not _add_best_column(active, scores):
            break
        joined = active.columns[-1]
        weights = active.fit_non_negative(np.append(weights, 0), active.fit)
        if joined not in active.columns:
            break
    return weights


def _positive(correlations: Floats) -> Floats:
    return np.where(correlations > NOISE, correlations, 0)


def _add_best_column(active: ActiveSet, scores: Floats) -> bool:
    """Add the independent column with the best positive score, and return whether any was."""
    checkpoint()
    scores[active.columns] = 0
    while scores.max() > 0:
        best = first_best(np.where(scores > 0, scores, -np.inf))
        if active.add(best):
            return True
        scores[best] = 0
    return False


def _step(active: ActiveSet, before: Ints, correlations: Floats, weights: Floats) -> Step:
    problem, support = active.problem, active.columns
    dropped = sorted(set(before.tolist()) - set(support.tolist()))
    # At a least-squares fit the residual is orthogonal to Fw, so |r|^2 = y'y - y'Fw.
    squared = problem.energy - float(weights @ problem.target[support])
    return Step(
        int(before[-1]), tuple(dropped), correlations, support, weights, max(squared, 0.0) ** 0.5
    )
