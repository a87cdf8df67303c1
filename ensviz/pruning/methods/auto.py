"""Implement `auto`, a regularised least-squares method that chooses its own size."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from ensviz.pruning.methods.sensing import (
    check_agreement_effort,
    distinct_members,
    sensing_problem,
)
from ensviz.pruning.registry import method
from ensviz.pruning.solvers.elimination import eliminate
from ensviz.pruning.solvers.least_squares import LeastSquares
from ensviz.pruning.ties import lowest, ranking
from ensviz.pruning.votes import Selection, Votes

# Both priors are counted in rows, so that they fade as the evidence grows.
_RIDGE_ROWS = 10
_SHRINKAGE_ROWS = 25
# The noise in a vote of k members falls as 1/k whatever the pool's size, so the cap is a count.
_MAX_MEMBERS = 18
_MIN_GAIN = 0.001  # a member must lower the mean squared error by this much


def auto_problem(votes: Votes) -> LeastSquares:
    """Return the problem of `sensing_problem`, regularised for few rows.

    It gains a ridge penalty, and its target is shrunk toward the whole ensemble's vote.
    """
    plain, n = sensing_problem(votes), votes.n_rows
    shrinkage = _SHRINKAGE_ROWS / (_SHRINKAGE_ROWS + n)
    return LeastSquares(
        plain.gram + _RIDGE_ROWS / n * np.eye(len(plain)),
        (1 - shrinkage) * plain.target + shrinkage * plain.gram @ votes.full_weights,
    )


@method(
    id="auto",
    label="Auto",
    family="Beyond the papers",
    colour="#D6336C",
    marker="star",
    idea="Fits weights for all members, then removes the least useful one at a time until at most "
    f"{_MAX_MEMBERS} are left and each earns its place. The fewer the pruning rows, the more it "
    "evens out the weights and trusts the full ensemble's vote.",
    formula=r"\min_{w \ge 0}\; \tfrac1n \|(1 - a)\,y + a\,\bar f - Fw\|^2"
    rf" + \tfrac{{{_RIDGE_ROWS}}}{{n}} \|w\|^2 + {_MIN_GAIN}\,\|w\|_0,"
    rf" \quad a = \tfrac{{{_SHRINKAGE_ROWS}}}{{n + {_SHRINKAGE_ROWS}}},"
    r" \quad \bar f = \tfrac1m F \mathbf{1}",
    citation="Our own, built on the least-squares fit of Li, Stolkin, Jiao, Liu and Wang (2014).",
    our_choice="Its four constants are the same for every data set and ensemble. The removal is "
    "greedy, so it may miss the formula's minimum. Identical members count as one.",
    weighted=True,
    own_size=True,
)
def auto(votes: Votes, sizes: Sequence[int], rng: Generator) -> list[Selection]:
    """Select members by backward elimination, and return that selection for every size."""
    check_agreement_effort("auto", votes)
    members = distinct_members(votes)
    kept, weights = eliminate(auto_problem(votes).on(members), _MAX_MEMBERS, _MIN_GAIN)
    if not len(kept):
        return [Selection.of([lowest(votes.errors)])] * len(sizes)
    order = ranking(weights)
    return [Selection.of(members[kept[order]], weights[order])] * len(sizes)
