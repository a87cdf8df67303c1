"""Solve the non-negative lasso: minimise |y - Fw|^2 / 2 + penalty * sum(w) over w >= 0.

Where w >= 0 the penalty is linear, so the problem is to minimise w'Gw / 2 - b'w, with G = F'F and
b = F'y - penalty. Its gradient is Gw - b, and its proximal step is a clip at 0.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.progress import checkpoint
from ensviz.pruning.solvers.least_squares import NOISE, LeastSquares

# A descent method takes (G, b, start) and yields iterates indefinitely.
Descent = Callable[[Floats, Floats, Floats], Iterator[Floats]]

MAX_ITERATIONS = 20_000  # for one penalty
_ITERATIONS_PER_CHECK = 20  # iterations between checks
_TOLERANCE = 1e-9
# These are fractions of the smallest penalty at which every weight is zero.
_PENALTIES = np.geomspace(1 - 1e-4, 1e-5, 30)
_MIN_PENALTY_STEP = 1e-4  # the path is not refined between penalties closer than this fraction


def fista(G: Floats, b: Floats, w: Floats) -> Iterator[Floats]:
    """Yield the iterates of FISTA (Beck and Teboulle), restarting any uphill momentum."""
    lipschitz = np.abs(G).sum(axis=1).max()  # at least the largest eigenvalue
    extrapolated, t = w, 1.0
    while True:
        previous, w = w, np.maximum(extrapolated - (G @ extrapolated - b) / lipschitz, 0)
        delta = w - previous
        if (extrapolated - w) @ delta > 0:
            t = 1.0
        t_next = (1 + (1 + 4 * t * t) ** 0.5) / 2
        extrapolated, t = w + (t - 1) / t_next * delta, t_next
        yield w


def sparsa(G: Floats, b: Floats, w: Floats) -> Iterator[Floats]:
    """Yield the iterates of SpaRSA (Wright, Nowak and Figueiredo).

    It takes Barzilai-Borwein steps with a non-monotone line search.
    """
    gradient, curvature = G @ w - b, 1.0
    # Objectives are summed from their changes, which keeps their precision near the optimum.
    recent = deque([0.0], maxlen=10)
    while True:
        allowance = max(recent) - recent[-1]
        while True:
            trial = np.maximum(w - gradient / curvature, 0)
            delta = trial - w
            gradient_change = G @ delta
            length, quadratic_term = float(delta @ delta), float(delta @ gradient_change)
            change = float(gradient @ delta) + quadratic_term / 2
            if change <= allowance - 1e-4 * curvature * length / 2:
                break
            curvature *= 2
        w, gradient = trial, gradient + gradient_change
        recent.append(recent[-1] + change)
        curvature = max(quadratic_term / length, 1e-6) if length else 1.0
        yield w


@dataclass(frozen=True, eq=False)
class Solution:
    """Hold the lasso's solution for one penalty, with a weight for every column."""

    penalty: float
    weights: Floats
    # The columns whose correlation with the residual equals the penalty. Unlike the weights,
    # these do not depend on the solver when columns are linearly dependent.
    support: Ints
    converged: bool


def solve(problem: LeastSquares, penalty: float, start: Floats, descent: Descent) -> Solution:
    """Solve the lasso for one penalty, starting from the weights `start`.

    The descent runs on a working set: the columns that are in use or would lower the objective.
    """
    b, w = problem.target - penalty, start.copy()
    working = np.zeros(len(problem), dtype=bool)
    budget = MAX_ITERATIONS
    while True:
        used = np.flatnonzero(w)
        gradient = penalty - problem.correlations(used, w[used])
        converged = _is_optimal(w, gradient)
        if converged or budget <= 0:
            support = np.flatnonzero((w > 0) | (gradient <= _TOLERANCE))
            return Solution(penalty, w, support, converged)
        working |= (w > 0) | (gradient < 0)
        G = problem.on(np.flatnonzero(working)).gram
        w[working], spent = _descend(G, b[working], w[working], descent, budget)
        budget -= spent


def lasso_path(problem: LeastSquares, descent: Descent) -> Iterator[Solution]:
    """Yield the solutions for a decreasing penalty, each warm-started from the one before.

    Where the support changes by more than one column, the step is halved, so that no size is
    skipped unless columns really join together. Past 100 columns it may change by about 1%.
    """
    max_penalty = float(problem.target.max())
    if max_penalty <= NOISE:
        return
    last = Solution(max_penalty, np.zeros(len(problem)), np.empty(0, dtype=np.intp), True)
    for fraction in _PENALTIES:
        pending = [solve(problem, max_penalty * fraction, last.weights, descent)]
        while pending:
            goal = pending[-1]
            changes = len(np.setxor1d(last.support, goal.support, assume_unique=True))
            jumps = changes > 1 + len(last.support) // 100
            if (
                jumps
                and goal.converged
                and goal.penalty < last.penalty * (1 - 2 * _MIN_PENALTY_STEP)
            ):
                between = (last.penalty + goal.penalty) / 2
                pending.append(solve(problem, between, (last.weights + goal.weights) / 2, descent))
            else:
                last = pending.pop()
                yield last


def _descend(G: Floats, b: Floats, w: Floats, descent: Descent, budget: int) -> tuple[Floats, int]:
    """Return the optimum, or the last iterate within `budget`, and the iterations used."""
    iterates, spent = descent(G, b, w), 0
    tried = np.zeros(len(w), dtype=bool)
    while spent < budget:
        checkpoint()
        *_, w = islice(iterates, _ITERATIONS_PER_CHECK)
        spent += _ITERATIONS_PER_CHECK
        if _is_optimal(w, G @ w - b):
            break
        if not np.array_equal(w > 0, tried):
            tried = w > 0
            if _is_optimal(finished := _newton_step(G, b, w), G @ finished - b):
                return finished, spent
    return w, spent


def _newton_step(G: Floats, b: Floats, w: Floats) -> Floats:
    """Return the weights after one Newton step, which is exact if the support is right."""
    used = np.flatnonzero(w)
    block = G[np.ix_(used, used)]
    step = np.linalg.solve(block + NOISE * np.eye(len(used)), b[used] - block @ w[used])
    finished = w.copy()
    finished[used] = np.maximum(w[used] + step, 0)
    return finished


def _is_optimal(w: Floats, gradient: Floats) -> bool:
    """Return whether the gradient is 0 where a weight is positive, and >= 0 elsewhere."""
    return bool(np.abs(np.minimum(w, gradient)).max() <= _TOLERANCE)
