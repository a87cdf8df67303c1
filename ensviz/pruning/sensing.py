"""Compressed sensing: a sparse weighted sum of the members' votes that comes close to the truth."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.random import Generator

from ensviz.arrays import Floats
from ensviz.pruning.registry import method
from ensviz.solvers.least_squares import LeastSquares, first_best
from ensviz.solvers.pursuit import Step, matching_pursuit
from ensviz.votes import Selection, Votes

_PAPER = "Li, Stolkin, Jiao, Liu and Wang (2014), Pattern Recognition 47"
_CODING = "With more than two classes, each class is coded as a corner of a regular simplex."


def inner_products(agreement: Floats, n_classes: int) -> Floats:
    """Shares of equal labels as mean inner products, with classes at the corners of a simplex.

    Equal corners give 1 and different ones -1/(c - 1). For two classes that is the +1/-1 coding.
    """
    corners = max(n_classes, 2)
    return (corners * agreement - 1) / (corners - 1)


def sensing_problem(votes: Votes) -> LeastSquares:
    """|y - Fw|^2 / n, with a column of F for each member."""
    return LeastSquares(
        inner_products(votes.agreement, votes.n_classes),
        inner_products(1 - votes.errors, votes.n_classes),
    )


def omp_steps(votes: Votes) -> Iterator[Step]:
    """The steps that `cs-omp` takes. There are none if no member correlates with the truth."""
    return matching_pursuit(sensing_problem(votes))


def along(steps: Iterable[Step], sizes: Sequence[int], problem: LeastSquares) -> list[Selection]:
    """For each size, where the pursuit stood before it first held more members than that."""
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
    return along(omp_steps(votes), sizes, sensing_problem(votes))
