"""Implement the compressed-sensing methods, which fit the labels with a sparse sum of votes.

All four minimise |y - Fw|^2 over sparse non-negative weights w, where y codes the true labels and F
has a column of coded votes for each member. They differ in their solver.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.random import Generator

from ensviz._utils.arrays import Floats, Ints
from ensviz.pruning.limits import check_effort
from ensviz.pruning.registry import method
from ensviz.pruning.solvers.lasso import Descent, fista, lasso_path, sparsa
from ensviz.pruning.solvers.least_squares import LeastSquares, first_best
from ensviz.pruning.solvers.pursuit import Step, faces_pursuit, matching_pursuit, non_negative_fits
from ensviz.pruning.votes import Selection, Votes

_PAPER = "Li, Stolkin, Jiao, Liu and Wang (2014), Pattern Recognition 47"
_CODING = "With more than two classes, each class is coded as a corner of a regular simplex."
_LASSO = r"\min_{w \ge 0}\; \tfrac12 \|y - Fw\|^2 + \lambda \textstyle\sum_t w_t"
_LASSO_CHOICE = (
    "We lower the penalty step by step, take the largest set that fits the size, and refit its "
    f"weights without the penalty. Identical members count as one. {_CODING}"
)
_STOPPED_SHORT = "The solver stopped before it converged, so these may not be the lasso's members."


def check_agreement_effort(method_id: str, votes: Votes) -> None:
    """Raise NotApplicableError if computing `votes.agreement` would take too long."""
    seconds = 2e-11 * np.count_nonzero(votes.counts) * votes.n_members**2
    check_effort(method_id, seconds, "the number of members or of rows")


def inner_products(agreement: Floats, n_classes: int) -> Floats:
    """Convert rates of agreement to mean inner products of the coded labels.

    The c classes are coded as the vertices of a regular simplex, so equal labels give 1 and
    different labels give -1 / (c - 1). For two classes, that is the usual +1/-1 coding.
    """
    corners = max(n_classes, 2)
    return (corners * agreement - 1) / (corners - 1)


def sensing_problem(votes: Votes) -> LeastSquares:
    """Return the least-squares problem |y - Fw|^2 / n, with a column of F for each member."""
    return LeastSquares(
        inner_products(votes.agreement, votes.n_classes),
        inner_products(1 - votes.errors, votes.n_classes),
    )


def distinct_members(votes: Votes) -> Ints:
    """Return the index of the first member in each group that votes identically."""
    return np.flatnonzero(~np.tril(votes.agreement == 1, k=-1).any(axis=1))


def omp_steps(votes: Votes) -> Iterator[Step]:
    """Yield the steps of `cs-omp`. There are none if no member correlates with the labels."""
    return matching_pursuit(sensing_problem(votes))


def selections_from_pursuit(
    steps: Iterable[Step], sizes: Sequence[int], problem: LeastSquares
) -> list[Selection]:
    """Return, for each size, the pursuit's last selection before it first exceeded that size."""
    found: list[Selection] = []
    latest = Selection.of([first_best(problem.target)])
    for step in steps:
        while len(found) < len(sizes) and sizes[len(found)] < len(step.support):
            found.append(latest)
        if len(found) == len(sizes):
            break
        if not np.array_equal(step.support, latest.members):
            latest = Selection.of(step.support, step.weights)
    return found + [latest] * (len(sizes) - len(found))


def _by_lasso(
    method_id: str, votes: Votes, sizes: Sequence[int], descent: Descent
) -> list[Selection]:
    """Return, for each size, the largest lasso support that fits it, with refitted weights."""
    check_agreement_effort(method_id, votes)
    members = distinct_members(votes)
    problem = sensing_problem(votes).on(members)
    if sizes[-1] > 1000:
        # The path costs the cube of its length, and a pursuit finds its end far sooner.
        end, _ = next(non_negative_fits(problem, [np.arange(len(problem))]))
        check_effort(method_id, 4e-8 * min(sizes[-1], len(end)) ** 3, "the number of members")
    supports: list[Ints] = [np.empty(0, dtype=np.intp)]
    notes: list[list[str]] = []
    converged = True
    for solution in lasso_path(problem, descent):
        support = solution.support
        converged &= solution.converged
        if len(support) > sizes[-1]:
            break
        if len(support) >= len(supports[-1]) and not np.array_equal(support, supports[-1]):
            supports.append(support)
            notes.append([] if converged else [_STOPPED_SHORT])
    found = [Selection.of([members[first_best(problem.target)]])]
    for (kept, weights), note in zip(non_negative_fits(problem, supports[1:]), notes, strict=True):
        found.append(Selection.of(members[kept], weights, note))
    lengths = [len(support) for support in supports]
    return [found[bisect_right(lengths, size) - 1] for size in sizes]


@method(
    id="cs-omp",
    label="CS-OMP",
    family="Compressed sensing",
    colour="#D55E00",
    marker="diamond",
    idea="Rebuilds the true labels as a weighted sum of a few members' votes. "
    "Each step adds the member that best matches what is still unexplained, then refits the "
    "weights.",
    formula=r"\min_{w \ge 0} \|y - Fw\|^2 \quad \text{with} \quad \|w\|_0 \le k",
    citation=f"{_PAPER}; orthogonal matching pursuit by Pati, Rezaiifar and Krishnaprasad (1993).",
    our_choice="Weights are never negative, and the pursuit ends when no member improves the fit, "
    f"so it may keep fewer members than you ask for. {_CODING}",
    weighted=True,
)
def cs_omp(votes: Votes, sizes: Sequence[int], rng: Generator) -> list[Selection]:
    """Select and weight members by non-negative orthogonal matching pursuit."""
    check_agreement_effort("cs-omp", votes)
    return selections_from_pursuit(omp_steps(votes), sizes, sensing_problem(votes))


@method(
    id="cs-fista",
    label="CS-FISTA",
    family="Compressed sensing",
    colour="#E69F00",
    marker="diamond-wide",
    dash="dash",
    idea="Fits all members' weights to the true labels at once, with a penalty that pushes most of "
    "them to zero. It gets there by gradient steps that gather momentum.",
    formula=_LASSO,
    citation=f"{_PAPER}; FISTA by Beck and Teboulle (2009).",
    our_choice=_LASSO_CHOICE,
    weighted=True,
    slow=True,
)
def cs_fista(votes: Votes, sizes: Sequence[int], rng: Generator) -> list[Selection]:
    """Select members on the non-negative lasso path, solved by FISTA."""
    return _by_lasso("cs-fista", votes, sizes, fista)


@method(
    id="cs-sparsa",
    label="CS-SpaRSA",
    family="Compressed sensing",
    colour="#B8793A",
    marker="diamond-tall",
    dash="dashdot",
    idea="Solves the same penalised fit as CS-FISTA, so the two curves should coincide. "
    "It sizes each gradient step by the curvature met on the last, and lets a step go briefly "
    "uphill.",
    formula=_LASSO,
    citation=f"{_PAPER}; SpaRSA by Wright, Nowak and Figueiredo (2009).",
    our_choice=_LASSO_CHOICE,
    weighted=True,
    slow=True,
)
def cs_sparsa(votes: Votes, sizes: Sequence[int], rng: Generator) -> list[Selection]:
    """Select members on the non-negative lasso path, solved by SpaRSA."""
    return _by_lasso("cs-sparsa", votes, sizes, sparsa)


@method(
    id="cs-pfp",
    label="CS-PFP",
    family="Compressed sensing",
    colour="#E8795A",
    marker="star-triangle-up",
    dash="longdash",
    idea="Seeks the least total weight that rebuilds the true labels, one member at a time. "
    "Each member is a face of a polytope, and the next to join is the first face met when moving "
    "along what is still unexplained.",
    formula=r"t^\ast = \arg\max_{t:\; F_t^\top r > 0} \frac{F_t^\top r}{1 - F_t^\top d}, "
    r"\qquad d = F_S (F_S^\top F_S)^{-1} \mathbf{1}",
    citation=f"{_PAPER}; polytope faces pursuit by Plumbley (2006).",
    our_choice="When weights turn negative, the most negative member leaves first. The pursuit "
    f"ends when no member improves the fit, so it may keep fewer than you ask for. {_CODING}",
    weighted=True,
)
def cs_pfp(votes: Votes, sizes: Sequence[int], rng: Generator) -> list[Selection]:
    """Select and weight members by polytope faces pursuit."""
    check_agreement_effort("cs-pfp", votes)
    problem = sensing_problem(votes)
    return selections_from_pursuit(faces_pursuit(problem), sizes, problem)
