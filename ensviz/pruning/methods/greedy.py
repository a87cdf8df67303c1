"""Implement the forward-selection methods, which add the best next member at each step.

The loop and the rules that score the next member are in `greedy_steps`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from numbers import Real

import numpy as np
from numpy.random import Generator

from ensviz._utils.arrays import Floats
from ensviz._utils.errors import InputError
from ensviz.pruning.limits import check_count, check_effort
from ensviz.pruning.methods.greedy_steps import (
    DEFAULT_P,
    Rule,
    complementarity_rule,
    greedy_steps,
    margin_rule,
    reduce_error_rule,
)
from ensviz.pruning.registry import method
from ensviz.pruning.ties import prefixes, ranking
from ensviz.pruning.votes import Selection, Votes

# Picks with replacement never run out, so their total is capped at this multiple of the members.
_PICKS_PER_MEMBER = 2


def _in_pick_order(votes: Votes, sizes: Sequence[int], rule: Rule) -> list[Selection]:
    return prefixes([step.pick for step in islice(greedy_steps(votes, rule), max(sizes))], sizes)


@method(
    id="margin",
    label="Margin",
    family="Ordering",
    colour="#C9A400",
    marker="triangle-left",
    dash="dashdot",
    idea="Aims for a vote that is right by a small margin on every row. Each step adds the "
    "member that brings the margins nearest to that target.",
    formula=r"t^* = \arg\min_{t \notin S} \Big\lVert\, p\,\mathbf{1} - \frac{1}{m}"
    r" \Big(s_t + \sum_{u \in S} s_u\Big) \Big\rVert",
    citation="Martínez-Muñoz and Suárez (2004), Aggregation Ordering in Bagging.",
    our_choice="The target is p = 0.075, unless the option p says otherwise.",
)
def margin(
    votes: Votes, sizes: Sequence[int], rng: Generator, *, p: float = DEFAULT_P
) -> list[Selection]:
    """Add members by margin-distance minimisation, with the target margin `p`."""
    if not (isinstance(p, Real) and 0 < p < 1):
        raise InputError(f"p must be a number above 0 and below 1, not {p!r}.")
    return _in_pick_order(votes, sizes, partial(margin_rule, p=float(p)))


@method(
    id="reduce-error",
    label="Reduce-error",
    family="Ordering",
    colour="#44AA99",
    marker="triangle-right",
    dash="longdash",
    idea="Starts with the most accurate member. Each step adds the one that leaves the vote "
    "with the fewest mistakes on the pruning rows.",
    formula=r"t^* = \arg\min_{t \notin S}\; \text{error}(H_{S + t})",
    citation="Margineantu and Dietterich (1997), Pruning Adaptive Boosting.",
    our_choice="A pick is final: we leave out the paper's backfitting, which revisits each one.",
)
def reduce_error(votes: Votes, sizes: Sequence[int], rng: Generator) -> list[Selection]:
    """Add the member that lowers the vote's error most at each step."""
    return _in_pick_order(votes, sizes, reduce_error_rule)


@method(
    id="complementarity",
    label="Complementarity",
    family="Ordering",
    colour="#B0559B",
    marker="bowtie",
    dash="longdashdot",
    idea="Starts with the most accurate member. Each step adds the one that is right most often "
    "on the rows that the vote still gets wrong.",
    formula=r"t^* = \arg\max_{t \notin S}\; \#\{\, i : h_t(x_i) = y_i,\; H_S(x_i) \ne y_i \,\}",
    citation="Martínez-Muñoz and Suárez (2004), Aggregation Ordering in Bagging.",
    our_choice="While the vote makes no mistake all members tie, and the lowest index is next.",
)
def complementarity(votes: Votes, sizes: Sequence[int], rng: Generator) -> list[Selection]:
    """Add the member that is right on most of the vote's errors at each step."""
    return _in_pick_order(votes, sizes, complementarity_rule)


@method(
    id="caruana",
    label="Caruana",
    family="Ordering",
    colour="#E0698A",
    marker="hourglass",
    dash="dot",
    weighted=True,
    idea="Adds whichever member lowers the vote's error most, even one that is already in. "
    "A member's weight is the number of times it was picked.",
    formula=r"t^* = \arg\min_t\; \text{error}(H_{w + e_t}), \quad w_{t^*} \leftarrow w_{t^*} + 1",
    citation="Caruana, Niculescu-Mizil, Crew and Ksikes (2004), Ensemble Selection from "
    "Libraries of Models.",
    our_choice="Size counts distinct members. Picking stops just before one too many would "
    "join, or after twice as many picks as there are members, so it may keep fewer than asked.",
)
def caruana(
    votes: Votes, sizes: Sequence[int], rng: Generator, *, n_best: int = 1, bags: int = 1
) -> list[Selection]:
    """Select members greedily with replacement, weighting each by how often it is picked.

    The first `n_best` picks are the most accurate members. With `bags` above 1, the selection is
    repeated on that many random halves of the members, and the weights are summed.
    """
    check_count("n_best", n_best)
    check_count("bags", bags)
    if bags == 1:
        return list(_with_replacement(votes, sizes, n_best))
    m, half = votes.n_members, (votes.n_members + 1) // 2
    seconds_per_pick = 1e-4 + votes.n_rows * (5e-8 + 1e-10 * half)
    check_effort(
        "caruana",
        bags * _PICKS_PER_MEMBER * half * seconds_per_pick,
        "bags or the number of members",
    )
    weights: Floats = np.zeros(m)
    for _ in range(bags):
        drawn = np.sort(rng.permutation(m)[:half])
        bag = replace(votes, codes=votes.codes.take(drawn, axis=1), own_weights=None)
        (found,) = _with_replacement(bag, [half], n_best)
        weights[drawn[found.members]] += found.weights
    heaviest = ranking(weights)[: np.count_nonzero(weights)]
    return [Selection.of(heaviest[:size], weights[heaviest[:size]]) for size in sizes]


def _with_replacement(votes: Votes, sizes: Sequence[int], n_best: int) -> Iterator[Selection]:
    """Yield, for each size, the picks made before the distinct members would exceed it."""
    rule = partial(reduce_error_rule, n_best=min(n_best, votes.n_members))
    steps = islice(greedy_steps(votes, rule, replace=True), _PICKS_PER_MEMBER * votes.n_members)
    picks = (step.pick for step in steps)
    times: dict[int, int] = {}
    pick = next(picks, None)
    for size in sizes:
        while pick is not None and (pick in times or len(times) < size):
            times[pick] = times.get(pick, 0) + 1
            pick = next(picks, None)
        yield Selection.of(list(times), list(times.values()))
