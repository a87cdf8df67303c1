"""Implement DREP: reduce-error pruning among the members that agree least with the current vote."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from math import ceil
from numbers import Real

import numpy as np
from numpy.random import Generator

from ensviz._utils.arrays import Floats
from ensviz._utils.errors import InputError
from ensviz.pruning.methods.greedy_steps import (
    Tally,
    count_predictions,
    greedy_steps,
    reduce_error_rule,
)
from ensviz.pruning.registry import method
from ensviz.pruning.ties import prefixes
from ensviz.pruning.votes import Selection, Votes

_RHO = 0.25


def drep_rule(tally: Tally, rho: float) -> Iterator[Floats]:
    """Yield each member's cost: the vote's error with it added, or inf if it is ruled out.

    The candidates are the fraction `rho` of the remaining members that agree least with the vote.
    """
    votes, errors = tally.votes, reduce_error_rule(tally)
    yield next(errors)
    voted = tally.totals.argmax(axis=1)
    agreement = count_predictions(votes, np.arange(votes.n_rows), voted)
    while True:
        left = np.flatnonzero(tally.times == 0)
        count = max(1, ceil(round(rho * len(left), 9)))
        candidates = left[np.argsort(agreement[left], kind="stable")[:count]]
        costs = np.full(votes.n_members, np.inf)
        costs[candidates] = next(errors)[candidates]
        yield costs
        before, voted = voted, tally.totals.argmax(axis=1)
        rows = np.flatnonzero(voted != before)
        agreement += count_predictions(votes, rows, voted[rows]) - count_predictions(
            votes, rows, before[rows]
        )


@method(
    id="drep",
    label="DREP",
    family="Ordering",
    colour="#9C755F",
    marker="triangle-ne",
    dash="dash",
    idea="Starts with the most accurate member. Each step looks only at the members that agree "
    "least with the vote so far, and adds the one of them that leaves the fewest mistakes.",
    formula=r"t^* = \arg\min_{t \in \Gamma}\; \text{error}(H_{S + t}), \quad \Gamma = "
    r"\text{the } \lceil \rho\,(m - |S|) \rceil \text{ others that agree least with } H_S",
    citation="Li, Yu and Zhou (2012), Diversity Regularized Ensemble Pruning.",
    our_choice=f"ρ is {_RHO} (the option rho), and is not tuned. The paper stops once the error "
    "no longer falls, and we go on to the size that you ask for. It has two classes: with more, "
    "we count equal labels as agreement.",
)
def drep(
    votes: Votes, sizes: Sequence[int], rng: Generator, *, rho: float = _RHO
) -> list[Selection]:
    """Add members greedily by `drep_rule`, and return the first picks for each size."""
    if isinstance(rho, bool) or not (isinstance(rho, Real) and 0 < rho <= 1):
        raise InputError(f"rho must be a number above 0 and at most 1, not {rho!r}.")
    steps = greedy_steps(votes, partial(drep_rule, rho=float(rho)))
    return prefixes([step.pick for step in islice(steps, max(sizes))], sizes)
