"""The compressed-sensing methods, against references that work from F and y themselves."""

import numpy as np
import pytest
from sklearn.linear_model import lasso_path

from ensviz import prune, prune_path
from ensviz._utils.errors import NotApplicableError
from ensviz.pruning import get_method, limits
from ensviz.pruning.methods.sensing import omp_steps, sensing_problem
from ensviz.pruning.solvers import lasso
from ensviz.pruning.votes import Votes
from tests.pruning import literal_sparse as literal
from tests.pruning.literal import erring_on, pool

SOLVERS = ["cs-omp", "cs-fista", "cs-sparsa", "cs-pfp"]
every_solver = pytest.mark.parametrize("method", SOLVERS)


def test_two_classes_give_the_papers_own_problem():
    votes, y = pool(0, classes=2)
    problem, F = sensing_problem(Votes.of(votes, y)), 2 * votes - 1
    np.testing.assert_allclose(problem.gram, F.T @ F / len(y), atol=1e-12)
    np.testing.assert_allclose(problem.target, F.T @ (2 * y - 1) / len(y), atol=1e-12)


@pytest.mark.parametrize("classes", [2, 3, 5])
@pytest.mark.parametrize(
    ("method", "reference"), [("cs-omp", literal.omp), ("cs-pfp", literal.pfp)]
)
def test_pursuits_match_the_literal_ones_at_every_size(method, reference, classes):
    votes, y = pool(classes, members=25, rows=50, classes=classes)
    steps = list(reference(*literal.coded(votes, y)))
    for size, selection in prune_path(votes, y, method).items():
        np.testing.assert_allclose(selection.dense(25), literal.at_size(steps, size), atol=1e-9)


@pytest.mark.parametrize("method", ["cs-fista", "cs-sparsa"])
def test_each_size_is_a_refitted_support_of_scikit_learns_lasso(method):
    votes, y = pool(1, members=10, rows=300)
    F, target = literal.coded(votes, y)
    alphas = np.geomspace(1, 1e-2, 600) * (F.T @ target).max() / len(F)
    _, weights, _ = lasso_path(F, target, positive=True, alphas=alphas, tol=1e-10)
    supports = {np.count_nonzero(w): np.flatnonzero(w) for w in weights.T if w.any()}
    assert len(supports) >= 7
    path = prune_path(votes, y, method)
    for size, support in supports.items():
        w = literal.refit(F, target, support)
        np.testing.assert_allclose(path[size].dense(10), w / w.sum(), atol=1e-9)


@pytest.mark.parametrize("rows", [6, 12, 60])
def test_fista_and_sparsa_agree_even_where_members_outnumber_rows(rows):
    votes, y = pool(rows, members=30, rows=rows, classes=2)
    votes[0] = 1 - y[0]  # so that no fit is perfect
    one, other = (prune_path(votes, y, method) for method in ("cs-fista", "cs-sparsa"))
    for size in one:
        np.testing.assert_allclose(one[size].dense(30), other[size].dense(30), atol=1e-9)
        assert one[size].notes == other[size].notes == ()


@every_solver
def test_by_hand(method):
    # Members 1 to 3 each err on a row of their own. Member 0 errs on all three, and 4 copies 1.
    path = prune_path(*erring_on(6, [0, 1, 2], [0], [1], [2], [0]), method)
    assert path[1].members.tolist() == [1]
    assert path[3].dense(5) == pytest.approx([0, 1 / 3, 1 / 3, 1 / 3, 0])
    assert path[3] is path[4] is path[5]


@every_solver
def test_the_most_accurate_member_stays_when_none_beats_chance(method):
    votes, y = erring_on(4, [0, 1, 2, 3], [0, 1, 2], [1, 2, 3])
    assert prune(votes, y, method, 3).members.tolist() == [1]


def test_the_last_step_shown_is_the_selection():
    votes, y = pool(2, members=20)
    *_, last = omp_steps(Votes.of(votes, y))
    selection = prune(votes, y, "cs-omp", 20)
    assert selection.members.tolist() == last.support.tolist()
    assert selection.weights == pytest.approx(last.weights / last.weights.sum())


@pytest.mark.parametrize("method", ["cs-fista", "cs-sparsa"])
def test_a_solver_that_stops_short_says_so(method, monkeypatch):
    monkeypatch.setattr(lasso, "MAX_ITERATIONS", 1)
    monkeypatch.setattr(lasso, "_ITERATIONS_PER_CHECK", 1)
    (note,) = prune(*pool(0, members=20), method, 20).notes
    assert "stopped before it converged" in note


@pytest.mark.parametrize("method", [*SOLVERS, "auto", "mimic", "rse"])
def test_too_much_work_is_refused_before_it_starts(method, monkeypatch):
    monkeypatch.setattr(limits, "_MAX_SECONDS", 0)
    votes = Votes.of(*pool(0), np.eye(40))
    with pytest.raises(NotApplicableError, match=f"{method} would .* lower the number of members"):
        get_method(method).run(votes, [3])
    assert "agreement" not in vars(votes)
