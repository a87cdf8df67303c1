"""Two questions that the papers leave open: how many members to keep, and pruning unlabelled."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from ensviz.arrays import Floats
from ensviz.pruning.registry import method
from ensviz.pruning.sensing import (
    along,
    check_agreement_effort,
    distinct_members,
    inner_products,
    sensing_problem,
)
from ensviz.pruning.ties import lowest, ranking
from ensviz.solvers.elimination import eliminate
from ensviz.solvers.least_squares import LeastSquares
from ensviz.solvers.pursuit import matching_pursuit
from ensviz.votes import Selection, Votes

# Both priors are counted in rows, so that they fade as the evidence grows.
_RIDGE_ROWS = 10
_TRUST_ROWS = 25
# The noise in a vote of k members falls as 1/k whatever the pool's size, so the cap is a count.
_MOST_MEMBERS = 18
_PRICE = 0.001  # the mean squared error that a member has to save


def full_weights(votes: Votes) -> Floats:
    """(members,) the weights with which the whole ensemble votes."""
    return votes.first(votes.n_members).weights


def auto_problem(votes: Votes) -> LeastSquares:
    """The sensing problem with a ridge, and a target drawn toward the whole ensemble's vote."""
    plain, n = sensing_problem(votes), votes.n_rows
    trust = _TRUST_ROWS / (_TRUST_ROWS + n)
    return LeastSquares(
        plain.gram + _RIDGE_ROWS / n * np.eye(len(plain)),
        (1 - trust) * plain.target + trust * plain.gram @ full_weights(votes),
    )


@method(
    id="auto",
    label="Auto",
    family="Beyond the papers",
    colour="#D6336C",
    marker="star",
    idea="Fits weights for all members, then removes the least useful one at a time until at most "
    f"{_MOST_MEMBERS} are left and each earns its place. The fewer the pruning rows, the more it "
    "evens out the weights and trusts the full ensemble's vote.",
    formula=r"\min_{w \ge 0}\; \tfrac1n \|(1 - a)\,y + a\,\bar f - Fw\|^2"
    rf" + \tfrac{{{_RIDGE_ROWS}}}{{n}} \|w\|^2 + {_PRICE}\,\|w\|_0,"
    rf" \quad a = \tfrac{{{_TRUST_ROWS}}}{{n + {_TRUST_ROWS}}},"
    r" \quad \bar f = \tfrac1m F \mathbf{1}",
    citation="Our own, built on the least-squares fit of Li, Stolkin, Jiao, Liu and Wang (2014).",
    our_choice="Its four constants are the same for every data set and ensemble. The removal is "
    "greedy, so it may miss the formula's minimum. Identical members count as one.",
    weighted=True,
    own_size=True,
)
def auto(votes: Votes, sizes: Sequence[int], rng: Generator) -> list[Selection]:
    check_agreement_effort("auto", votes)
    members = distinct_members(votes)
    kept, weights = eliminate(auto_problem(votes).on(members), _MOST_MEMBERS, _PRICE)
    if not len(kept):
        return [Selection.of([lowest(votes.errors)])] * len(sizes)
    order = ranking(weights)
    return [Selection.of(members[kept[order]], weights[order])] * len(sizes)


@method(
    id="mimic",
    label="Mimic",
    family="Beyond the papers",
    colour="#A06CD5",
    marker="star-triangle-down",
    dash="dash",
    idea="Looks for a few members whose weighted vote copies the full ensemble's vote shares. "
    "It never sees a label, so any rows will do, but it aims only to match the full ensemble.",
    formula=r"\min_{w \ge 0} \|\bar f - Fw\|^2 \quad \text{with} \quad \|w\|_0 \le k,"
    r" \quad \bar f = \tfrac1m F \mathbf{1}",
    citation="Our own: CS-OMP's pursuit, with the full ensemble's vote in place of the labels.",
    our_choice="A boosted ensemble is copied with its own weights. The pursuit ends once the copy "
    "is exact on these rows, so it may keep fewer members than you ask for.",
    weighted=True,
    needs_labels=False,
)
def mimic(votes: Votes, sizes: Sequence[int], rng: Generator) -> list[Selection]:
    check_agreement_effort("mimic", votes)
    # Classes that only the labels hold must not count, or the labels would have a say.
    gram = inner_products(votes.agreement, int(votes.counts.any(axis=0).sum()))
    whole = full_weights(votes)
    problem = LeastSquares(gram, gram @ whole, float(whole @ gram @ whole))
    return along(matching_pursuit(problem), sizes, problem)
