"""Represent the least-squares problem |y - Fw|^2 by F'F, F'y and y'y, and solve it on subsets."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import cho_solve, qr_delete, solve_triangular

from ensviz._utils.arrays import Floats, Ints

# Columns have about unit length, so a weight, correlation or difference this small is rounding.
NOISE = 1e-10


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """Hold the inner products that define the problem of minimising |y - Fw|^2."""

    gram: Floats  # F'F
    target: Floats  # F'y
    energy: float = 1.0  # y'y

    def __len__(self) -> int:
        return len(self.target)

    def on(self, columns: Ints) -> Self:
        """Return the same problem restricted to these columns."""
        return type(self)(self.gram[np.ix_(columns, columns)], self.target[columns], self.energy)

    def correlations(self, support: Ints, weights: Floats) -> Floats:
        """Return F'r, of shape (columns,), for the residual r of these weights on `support`."""
        return np.asarray(self.target - weights @ self.gram[support])


class ActiveSet:
    """Maintain linearly independent columns and the Cholesky factor of their Gram matrix."""

    def __init__(self, problem: LeastSquares) -> None:
        self.problem = problem
        self.columns: Ints = np.empty(0, dtype=np.intp)
        self._factor: Floats = np.empty((0, 0))

    def add(self, column: int) -> bool:
        """Add `column` unless it lies in the span of the others, and return whether it was."""
        gram, size = self.problem.gram, len(self.columns)
        row = self._forward(gram[column, self.columns])
        squared_residual = gram[column, column] - row @ row
        if squared_residual <= 100 * NOISE:
            return False
        factor = np.zeros((size + 1, size + 1))
        factor[:size, :size] = self._factor
        factor[size] = np.append(row, np.sqrt(squared_residual))
        self.columns, self._factor = np.append(self.columns, column), factor
        return True

    def drop(self, position: int) -> None:
        """Remove the column at this position in `columns`, and update the factor."""
        _, upper = qr_delete(
            np.eye(len(self.columns)), self._factor.T, position, which="col", check_finite=False
        )
        self.columns = np.delete(self.columns, position)
        self._factor = np.ascontiguousarray(upper[:-1].T)

    def solve(self, right: Floats) -> Floats:
        """Return the x that solves (F_S'F_S) x = `right`, where S is the active set."""
        return np.asarray(cho_solve((self._factor.T, False), right, check_finite=False))

    def fit(self) -> Floats:
        """Return the unconstrained least-squares weights of the active columns."""
        return self.solve(self.problem.target[self.columns])

    def fit_non_negative(self, weights: Floats, unconstrained_fit: Callable[[], Floats]) -> Floats:
        """Move `weights` toward `unconstrained_fit()`, dropping each column that reaches 0.

        This is the inner loop of Lawson and Hanson's non-negative least squares. Return the weights
        of the remaining columns, which are all positive.
        """
        while (goal := unconstrained_fit()).min(initial=np.inf) <= NOISE:
            falling = np.flatnonzero(goal <= NOISE)
            step_lengths = weights[falling] / (weights - goal)[falling].clip(NOISE)
            first = first_best(-step_lengths)
            weights = np.delete(
                weights + min(step_lengths[first], 1) * (goal - weights), falling[first]
            )
            self.drop(int(falling[first]))
        return goal

    def _forward(self, right: Floats) -> Floats:
        if not len(right):
            return right
        return np.asarray(solve_triangular(self._factor, right, lower=True, check_finite=False))


def first_best(scores: Floats) -> int:
    """Return the index of the first score that ties with the maximum, up to rounding."""
    top = float(scores.max())
    return int(np.argmax(scores >= top - NOISE * max(1.0, abs(top))))
