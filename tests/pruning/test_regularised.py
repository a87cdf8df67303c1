"""RSE against cvxpy, which is given the paper's problem with the hinge left in."""

import cvxpy
import numpy as np
import pytest
from scipy.sparse.csgraph import laplacian
from sklearn.impute import SimpleImputer
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import StandardScaler

from ensviz import prune
from ensviz.pruning.methods import regularised
from ensviz.pruning.solvers import simplex
from tests.pruning.literal import pool
from tests.pruning.literal_sparse import corners


def features(y, seed=0):
    return np.random.default_rng(seed).normal(size=(len(y), 3)) + y[:, None]


def by_cvxpy(votes, y, X, fit):
    """The problem, solved, and its weights."""
    X = SimpleImputer().fit_transform(StandardScaler().fit_transform(X))
    W = rbf_kernel(X, gamma=1 / X.var(axis=0).sum())
    degrees = W.sum(axis=1)
    L = laplacian(W) / np.sqrt(np.outer(degrees, degrees))
    code = corners(y.max() + 1)
    Q = sum(P.T @ L @ P for P in np.moveaxis(code[votes], 2, 0))
    w = cvxpy.Variable(votes.shape[1], nonneg=True)
    margins = np.einsum("itd,id->it", code[votes], code[y]) @ w
    cost = cvxpy.quad_form(w, cvxpy.psd_wrap(Q)) + fit * cvxpy.sum(cvxpy.pos(1 - margins))
    problem = cvxpy.Problem(cvxpy.Minimize(cost), [cvxpy.sum(w) == 1])
    problem.solve(solver="CLARABEL")
    return problem, w


@pytest.mark.parametrize(("classes", "fit"), [(2, 1), (2, 0.1), (3, 1), (4, 3)])
def test_the_weights_match_cvxpy(classes, fit):
    votes, y = pool(classes, members=15, rows=50, classes=classes)
    X = features(y)
    X[::7, 1] = np.nan
    _, w = by_cvxpy(votes, y, X, fit)
    selection = prune(votes, y, "rse", X=X, fit=fit)
    np.testing.assert_allclose(selection.dense(15), w.value, atol=1e-4)
    assert selection.notes == ()


@pytest.mark.parametrize("seed", range(3))
def test_the_objective_matches_where_members_outnumber_rows(seed):
    votes, y = pool(seed, members=40, rows=10, classes=2)
    problem, w = by_cvxpy(votes, y, features(y), 0.2)
    best = problem.value
    selection = prune(votes, y, "rse", X=features(y), fit=0.2)
    w.value = selection.dense(40)
    assert problem.objective.value == pytest.approx(best, abs=1e-5)
    assert selection.notes == ()


def test_scale_constant_columns_and_empty_columns_change_nothing():
    votes, y = pool(0)
    X = features(y)
    odd = np.column_stack([X * [1e200, 1e-200, 3] + [0, 0, 9], np.full((40, 2), [0.1, np.nan])])
    plain, other = (prune(votes, y, "rse", X=each).dense(9) for each in (X, odd))
    np.testing.assert_allclose(other, plain, atol=1e-9)


def test_groups_of_rows_come_close_to_the_whole_graph(monkeypatch):
    votes, y = pool(0, rows=600)
    whole = prune(votes, y, "rse", X=features(y)).dense(9)
    monkeypatch.setattr(regularised, "GROUP_ROWS", 250)
    grouped = prune(votes, y, "rse", X=features(y), random_state=0).dense(9)
    assert 0 < np.abs(grouped - whole).max() < 0.02


def test_stopping_short_is_noted(monkeypatch):
    monkeypatch.setattr(simplex, "STEPS_PER_COLUMN", 0)
    votes, y = pool(0)
    (note,) = prune(votes, y, "rse", X=features(y)).notes
    assert "stopped before it converged" in note


@pytest.mark.parametrize("fit", [-1, float("nan"), float("inf"), "1", True])
def test_a_bad_option_is_named(fit):
    votes, y = pool(0)
    with pytest.raises(ValueError, match="fit must be a number"):
        prune(votes, y, "rse", X=features(y), fit=fit)
