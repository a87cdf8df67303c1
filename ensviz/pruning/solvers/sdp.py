"""Solve the semidefinite relaxation of: minimise w'Tw over w in {0, 1}^m with sum(w) = k.

With z = (1, 2w - 1), the objective is z'Cz and the size is z'Az = k - m/2. Relax zz' to any Z:

    minimise  <C, Z>   subject to   <A, Z> = k - m/2,  diag(Z) = 1,  Z positive semidefinite.

Following Burer and Monteiro (2003), Z = VV' for a thin V with unit rows. The first row can be the
first axis e. With W = (the other rows + e)/2, the objective is tr(W'TW), and the first column of
W is the relaxed w. An augmented Lagrangian holds the size, and L-BFGS does the minimising.
"""

from dataclasses import dataclass

import numpy as np
import scipy  # it loads scipy.optimize on first use, which keeps that out of the server's start
from threadpoolctl import ThreadpoolController

from ensviz._utils.arrays import Floats
from ensviz._utils.progress import checkpoint

_THREAD_POOLS = ThreadpoolController()
_PENALTY = 20.0
_ROUNDS = 12
_STEPS_PER_ROUND = 400
# Converged means that the size, and the gap to the dual relative to the value, are within this.
_TOLERANCE = 1e-4


@dataclass(frozen=True, eq=False)
class Relaxation:
    """Hold the solution of the relaxation, and a proven lower bound on its optimum."""

    scores: Floats  # (m,) the relaxed w, from the first row of Z
    value: float  # <C, Z>: close to the optimum, but no bound on it
    bound: float  # from a feasible point of the dual, and so proven
    converged: bool


def solve_sdp(T: Floats, k: int, guess: Floats) -> Relaxation:
    """Solve the relaxation, warm-started from `guess` (m,), which is any estimate of w."""
    # NumPy and SciPy each bring a BLAS. L-BFGS alternates between them, and their idle threads
    # then fight over the cores, which is several times slower than one thread.
    with _THREAD_POOLS.limit(limits=1):
        return _solve(T, k, guess)


def _solve(T: Floats, k: int, guess: Floats) -> Relaxation:
    m = len(T)
    if k == m:
        return Relaxation(np.ones(m), float(T.sum()), float(T.sum()) - 1e-11 * m * m, True)
    V = _initial_rows(guess)
    # At the optimum, the multiplier is what a member on the edge of the set adds to w'Tw.
    multiplier = float(np.sort(2 * T @ guess)[k - 1])
    for round_ in range(_ROUNDS):
        V = _minimise(T, k, V, multiplier, max(1e-2 / 10**round_, 1e-7))
        W = _halfway_to_axis(V)
        excess = float(W[:, 0].sum()) - k
        multiplier -= _PENALTY * excess
        value = float(np.vdot(W, T @ W) - multiplier * excess)
        bound = _dual_bound(T, k, V, multiplier)
        if converged := bool(max(abs(excess), (value - bound) / max(1, value)) < _TOLERANCE):
            break
    return Relaxation(W[:, 0], value, bound, converged)


def _initial_rows(guess: Floats) -> Floats:
    """Return unit rows of shape (m, rank) whose first coordinates follow `guess`."""
    m = len(guess)
    # At this rank, local minima are almost always global (Boumal, Voroninski and Bandeira 2016).
    rank = int(np.sqrt(2 * (m + 2))) + 1
    # Any spread will do, and a fixed one makes the result repeatable.
    spread = _unit_rows(np.random.default_rng(0).standard_normal((m, rank - 1)))
    first_coordinate = np.clip(2 * guess - 1, -0.95, 0.95)[:, None]
    return np.hstack([first_coordinate, np.sqrt(1 - first_coordinate**2) * spread])


def _minimise(T: Floats, k: int, V: Floats, multiplier: float, tolerance: float) -> Floats:
    """Return the unit rows that minimise the augmented Lagrangian, starting from `V`."""

    def lagrangian(flat: Floats) -> tuple[float, Floats]:
        checkpoint()
        rows = flat.reshape(V.shape)
        lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
        unit = rows / lengths
        W = _halfway_to_axis(unit)
        gradient = T @ W
        excess = W[:, 0].sum() - k
        value = np.vdot(W, gradient) - multiplier * excess + _PENALTY / 2 * excess**2
        gradient[:, 0] += (_PENALTY * excess - multiplier) / 2
        gradient -= np.einsum("ij,ij->i", gradient, unit)[:, None] * unit
        return float(value), (gradient / lengths).ravel()

    found = scipy.optimize.minimize(
        lagrangian,
        V.ravel(),
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": _STEPS_PER_ROUND, "gtol": tolerance, "ftol": 0.0, "maxcor": 5},
    )
    return _unit_rows(found.x.reshape(V.shape))


def _dual_bound(T: Floats, k: int, V: Floats, multiplier: float) -> float:
    """Return a proven lower bound on the relaxation, from a feasible point of its dual.

    For any y, and S = C - multiplier A - diag(y), every feasible Z has <C, Z> = multiplier (k -
    m/2) + sum(y) + <S, Z>, and <S, Z> is at least (m + 1) times the lowest eigenvalue of S. The y
    that makes SV vanish at the optimum gives the best bound.
    """
    m = len(T)
    edge = T.sum(axis=1) - multiplier
    S = np.block([[T.sum(), edge], [edge[:, None], T]]) / 4
    lifted = np.vstack([np.eye(1, V.shape[1]), V])
    y = np.einsum("ij,ij->i", S @ lifted, lifted)
    eigenvalues = np.linalg.eigvalsh(S - np.diag(y))
    rounding = 1e-12 * max(1.0, np.abs(eigenvalues).max())
    return float(multiplier * (k - m / 2) + y.sum() + (m + 1) * (eigenvalues[0] - rounding))


def _halfway_to_axis(V: Floats) -> Floats:
    """Return W = (V + e) / 2, where e is the first axis."""
    W = V / 2
    W[:, 0] += 0.5
    return W


def _unit_rows(V: Floats) -> Floats:
    return np.asarray(V / np.linalg.norm(V, axis=1, keepdims=True))
