"""Minimise the convex quadratic w'Qw + q'w over the simplex, where w >= 0 and sum(w) = 1."""

import numpy as np

from ensviz._utils.arrays import Floats
from ensviz._utils.progress import checkpoint
from ensviz.pruning.solvers.least_squares import NOISE, ActiveSet, LeastSquares, first_best

# This makes the optimum unique if Q is singular. It moves the objective by at most this fraction.
_RIDGE = 1e-7
STEPS_PER_COLUMN = 10


def minimise_on_simplex(Q: Floats, q: Floats) -> tuple[Floats, bool]:
    """Return the optimal weights, of shape (columns,), and whether the solver converged.

    This is an active-set method. At the optimum the gradient is equal across the support, and no
    lower elsewhere. Starting from the best vertex, each step adds the column with the lowest
    gradient and solves again on the support.
    """
    scale = float(Q.diagonal().max()) or 1.0
    # Adding 11' changes the objective by a constant on the simplex.
    problem = LeastSquares(Q / scale + 1 + _RIDGE * np.eye(len(q)), -(q - q.min()) / (2 * scale))
    active = ActiveSet(problem)
    weights: Floats = np.ones(1)
    active.add(first_best(2 * problem.target - problem.gram.diagonal()))
    converged = False
    for _ in range(STEPS_PER_COLUMN * len(q)):
        checkpoint()
        negative_gradient = problem.correlations(active.columns, weights)
        best = first_best(negative_gradient)
        converged = bool(
            negative_gradient[best] <= negative_gradient[active.columns].max() + 10 * NOISE
        )
        if converged or not active.add(best):
            break
        weights = active.fit_non_negative(
            np.append(weights, 0), lambda: _fit_summing_to_one(active)
        )
    dense = np.zeros(len(q))
    dense[active.columns] = weights
    return dense, converged


def _fit_summing_to_one(active: ActiveSet) -> Floats:
    """Return the best weights on the active columns that sum to 1, of either sign."""
    free, lift = active.fit(), active.solve(np.ones(len(active.columns)))
    return np.asarray(free + lift * (1 - free.sum()) / lift.sum())
