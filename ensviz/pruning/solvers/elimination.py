"""Solve sparse non-negative least squares by backward elimination."""

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.progress import checkpoint
from ensviz.pruning.solvers.least_squares import NOISE, LeastSquares, first_best
from ensviz.pruning.solvers.pursuit import non_negative_fits


def eliminate(problem: LeastSquares, max_columns: int, min_gain: float) -> tuple[Ints, Floats]:
    """Fit all columns, remove them one at a time, and return those left and their weights.

    At most `max_columns` are left, and each lowers |y - Fw|^2 by more than `min_gain`. With H the
    inverse of F_S'F_S, refitting without column t raises the loss by w_t^2 / H_tt. Each step
    removes the cheapest column, but one whose weight has turned negative goes first, and the last
    one always stays. The result is empty only if no column correlates with y.
    """
    columns, _ = next(non_negative_fits(problem, [np.arange(len(problem))]))
    columns = np.sort(columns)[::-1]  # so that the highest index loses a tie
    H = np.linalg.inv(problem.on(columns).gram)
    w = H @ problem.target[columns]
    while len(columns) > 1:
        checkpoint()
        costs = w * np.abs(w) / H.diagonal()
        t = first_best(-costs)
        if len(columns) <= max_columns and costs[t] > min_gain + NOISE:
            break
        rest = np.arange(len(columns)) != t
        shift = H[t, rest] / H[t, t]
        columns, w = columns[rest], w[rest] - w[t] * shift
        H = H[np.ix_(rest, rest)] - np.outer(H[t, rest], shift)
    return columns[::-1], w[::-1]
