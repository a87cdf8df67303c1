"""The sparse methods' problem with its matrices written out, which the package never does."""

import numpy as np
from scipy.linalg import null_space
from scipy.optimize import nnls

from ensviz.pruning.solvers.least_squares import LeastSquares


def corners(classes):
    """(classes, classes - 1) the unit corners of a regular simplex."""
    basis = null_space(np.ones((1, classes)))
    return basis / np.linalg.norm(basis, axis=1, keepdims=True)


def coded(votes, y):
    """(F, y), scaled so that |y - Fw|^2 is a mean over the rows."""
    code = corners(max(votes.max(), y.max()) + 1) / np.sqrt(len(y))
    return np.column_stack([code[column].ravel() for column in votes.T]), code[y].ravel()


def in_gram_form(F, y):
    return LeastSquares(F.T @ F, F.T @ y, y @ y)


def refit(F, y, support):
    """(columns,) non-negative least squares on `support`."""
    w = np.zeros(F.shape[1])
    w[support] = nnls(F[:, support], y)[0]
    return np.where(w > 1e-9, w, 0)


def omp(F, y):
    """The weights after each step."""
    w = np.zeros(F.shape[1])
    while (correlations := (F.T @ (y - F @ w)).round(9)).max() > 0:
        w = refit(F, y, [*np.flatnonzero(w), correlations.argmax()])
        yield w


def pfp(F, y):
    """The weights after each step."""
    support, d, r = [], np.zeros(len(y)), y
    while facing := [t for t in range(F.shape[1]) if F[:, t] @ r > 1e-5]:
        slack = (1 - F.T @ d).clip(1e-6)
        support.append(max(facing, key=lambda t: round(F[:, t] @ r / slack[t], 9)))
        while (fit := np.linalg.lstsq(F[:, support], y)[0]).min() < 1e-9:
            del support[fit.argmin()]
        d = np.linalg.pinv(F[:, support]).T @ np.ones(len(support))
        w = np.zeros(F.shape[1])
        w[support] = fit
        r = y - F @ w
        yield w


def at_size(path, size):
    """The last weights before the path first holds more than `size`, scaled to sum to 1."""
    beyond = [step for step, w in enumerate(path) if np.count_nonzero(w) > size]
    w = path[min(beyond, default=len(path)) - 1]
    return w / w.sum()
