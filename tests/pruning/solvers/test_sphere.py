import numpy as np
import pytest
from scipy.linalg import null_space

from ensviz.pruning.solvers.sphere import SphereProblem


def symmetric(seed, m=8):
    half = np.random.default_rng(seed).random((m, m))
    return (half + half.T) / 2


def with_copies(copies, nudge=0.0):
    """Coordinates 0 to `copies` are interchangeable, and their differences are lowest."""
    order = [0] * copies + list(range(6))
    T = 0.05 * symmetric(1, 6)[np.ix_(order, order)]
    T[: copies + 1, : copies + 1] = 1 - 0.9 * np.eye(copies + 1)
    T[0, 0] += nudge
    return T


MATRICES = {
    "random": symmetric(0),
    "two": symmetric(0, 2),
    "hard": with_copies(1),
    "hard, repeated eigenvalue": with_copies(3),
    "nearly hard": with_copies(1, 1e-7),
    "zero": np.zeros((5, 5)),
    "all alike": 1 - 0.7 * np.eye(5),
}


@pytest.mark.parametrize("name", MATRICES)
def test_solutions_meet_the_conditions_for_a_global_minimum(name):
    T = MATRICES[name]
    m, problem = len(T), SphereProblem(T)
    Q = null_space(np.ones((1, m)))
    for k, w in enumerate(problem.solve(range(1, m)), start=1):
        assert (w.sum(), w @ w) == pytest.approx((k, k))
        # Tw = mu w + nu 1, with T - mu I semidefinite on the complement of 1.
        basis = np.column_stack([w, np.ones(m)])
        mu, nu = np.linalg.lstsq(basis, T @ w)[0]
        np.testing.assert_allclose(T @ w, mu * w + nu, atol=1e-9)
        assert mu <= np.linalg.eigvalsh(Q.T @ T @ Q)[0] + 1e-9
        assert 0 <= w @ T @ w - problem.lower_bound(k) < 1e-6


@pytest.mark.parametrize("copies", [1, 3])
def test_the_hard_case_favours_the_first_copy_whatever_the_rounding(copies):
    T = with_copies(copies)
    (w,) = SphereProblem(T).solve([1])
    assert w[0] > w[1] + 0.1
    np.testing.assert_allclose(w[1 : copies + 1], w[1])
    for seed in range(5):
        noisy = T + 1e-15 * symmetric(seed, len(T))
        np.testing.assert_allclose(SphereProblem(noisy).solve([1])[0], w, atol=1e-11)
