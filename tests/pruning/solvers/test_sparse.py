"""The sparse solvers, against SciPy, scikit-learn and planted answers."""

from itertools import islice

import numpy as np
import pytest
from scipy.optimize import linprog
from sklearn.linear_model import Lasso

from ensviz.pruning.solvers import lasso
from ensviz.pruning.solvers.least_squares import ActiveSet
from ensviz.pruning.solvers.pursuit import faces_pursuit, matching_pursuit, non_negative_fits
from tests.pruning import literal_sparse as literal

descents = pytest.mark.parametrize("descent", [lasso.fista, lasso.sparsa])
seeds = pytest.mark.parametrize("seed", range(4))


def signs(seed, rows, columns, plus=0.5):
    return np.where(np.random.default_rng(seed).random((rows, columns)) < plus, 1, -1) / rows**0.5


def planted(seed, rows=60, columns=120, count=4, plus=0.5):
    F, w = signs(seed, rows, columns, plus), np.zeros(columns)
    rng = np.random.default_rng(seed + 100)
    w[rng.choice(columns, count, replace=False)] = rng.uniform(0.2, 1, count)
    return F, F @ w, w


def noisy(seed):
    """Columns as alike as real members', so that the solvers have to drop some."""
    return signs(seed, 30, 40, plus=0.7), np.random.default_rng(seed).uniform(0, 0.3, 30)


def dense(support, weights, columns):
    return np.bincount(support, weights, minlength=columns)


def by_scikit_learn(F, y, penalty):
    model = Lasso(penalty / len(y), positive=True, fit_intercept=False, tol=1e-13, max_iter=10**5)
    return model.fit(F, y).coef_


@pytest.mark.parametrize(
    ("pursuit", "reference"), [(matching_pursuit, literal.omp), (faces_pursuit, literal.pfp)]
)
def test_every_step_of_a_pursuit_matches_the_literal_one(pursuit, reference):
    drops = 0
    for F, y in map(noisy, range(8)):
        before = np.zeros(40)
        for step, w in zip(pursuit(literal.in_gram_form(F, y)), reference(F, y), strict=True):
            np.testing.assert_allclose(dense(step.support, step.weights, 40), w, atol=1e-9)
            np.testing.assert_allclose(step.correlations, F.T @ (y - F @ before), atol=1e-9)
            assert step.residual == pytest.approx(np.linalg.norm(y - F @ w))
            assert [step.joined] == np.flatnonzero((w > 0) & (before == 0)).tolist()
            assert list(step.dropped) == np.flatnonzero((w == 0) & (before > 0)).tolist()
            before, drops = w, drops + len(step.dropped)
    assert drops


@seeds
@pytest.mark.parametrize("pursuit", [matching_pursuit, faces_pursuit])
def test_a_pursuit_recovers_a_planted_combination(pursuit, seed):
    F, y, w = planted(seed)
    *_, last = pursuit(literal.in_gram_form(F, y))
    np.testing.assert_allclose(dense(last.support, last.weights, len(w)), w, atol=1e-8)


@seeds
@descents
def test_the_lasso_recovers_a_planted_combination(descent, seed):
    F, y, w = planted(seed)
    *_, last = lasso.lasso_path(literal.in_gram_form(F, y), descent)
    np.testing.assert_allclose(last.weights, w, atol=1e-3)


@seeds
def test_faces_pursuit_solves_the_linear_programme(seed):
    # Too many columns are planted to recover, so the least total weight is another answer.
    F = np.random.default_rng(seed).normal(size=(10, 40))
    F /= np.linalg.norm(F, axis=0)
    y = F[:, :20].mean(axis=1)
    *_, last = faces_pursuit(literal.in_gram_form(F, y))
    best = linprog(np.ones(40), A_eq=F, b_eq=y)
    np.testing.assert_allclose(dense(last.support, last.weights, 40), best.x, atol=1e-7)


@seeds
@descents
def test_the_bare_iterations_reach_the_positive_lasso(descent, seed):
    F, y = noisy(seed)
    *_, w = islice(descent(F.T @ F, F.T @ y - 0.05, np.zeros(40)), 1000)
    np.testing.assert_allclose(w, by_scikit_learn(F, y, 0.05), atol=1e-7)


@descents
def test_the_path_is_the_positive_lasso_and_skips_no_size(descent):
    F, y = noisy(0)
    path = list(lasso.lasso_path(literal.in_gram_form(F, y), descent))
    for solution in path[::3]:
        w = by_scikit_learn(F, y, solution.penalty)
        np.testing.assert_allclose(solution.weights, w, atol=1e-6)
        assert solution.support.tolist() == np.flatnonzero(w).tolist()
    sizes = {len(solution.support) for solution in path}
    assert sizes == set(range(1, max(sizes) + 1))
    assert all(solution.converged for solution in path)


@seeds
def test_fits_on_unrelated_supports_match_scipy(seed):
    F, y = noisy(seed)
    F[:, 0] *= -1  # alone, it gets no weight
    rng = np.random.default_rng(seed)
    supports = [rng.choice(40, count, replace=False) for count in (5, 25, 20, 1, 40)]
    supports += [np.array([0]), np.array([0, 1, 2])]
    fits = non_negative_fits(literal.in_gram_form(F, y), supports)
    for support, fit in zip(supports, fits, strict=True):
        np.testing.assert_allclose(dense(*fit, 40), literal.refit(F, y, support), atol=1e-9)


def test_a_column_in_the_span_of_the_others_is_not_added():
    F = np.array([[1.0, 0, 0.6, 0], [0, 1, 0.8, 0], [0, 0, 0, 1]])
    active = ActiveSet(literal.in_gram_form(F, np.ones(3)))
    assert [active.add(column) for column in range(4)] == [True, True, False, True]
