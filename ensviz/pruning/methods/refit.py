"""Offer `ensviz.compress` as a pruning method, the only one that changes the trees it keeps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ensviz._utils.errors import NotApplicableError
from ensviz.compression import refit_path
from ensviz.model import Tree
from ensviz.pruning.limits import check_effort
from ensviz.pruning.registry import method
from ensviz.pruning.votes import Refitted, Selection, Votes

_SIZES = (1, 2, 3, 5, 7, 10, 15, 20, 30)


def refit_seconds(leaves: float, sizes: Sequence[int] = _SIZES) -> float:
    """Estimate the seconds on one laptop core to refit trees of this many leaves at `sizes`.

    The number of leaves determines how many synthetic rows the refit learns from.
    """
    return 4e-6 * min(max(40 * leaves, 4000), 40_000) * sum(sizes)


@method(
    id="refit",
    label="Refit",
    family="Beyond the papers",
    colour="#00A88F",
    marker="hexagon2",
    idea="Chooses a few trees, then changes their leaves and splits until their mean probabilities "
    "match the whole ensemble's. It learns from made-up rows, so it needs none held out.",
    formula=r"\min \sum_x \Big\| \frac1k \sum_{t \in S} \tilde p_t(x) - "
    r"\frac1m \sum_{t=1}^m p_t(x) \Big\|^2",
    citation="After Buciluă, Caruana and Niculescu-Mizil (2006), Ren and others (2015), and "
    "Carreira-Perpiñán and Tavallali (2018).",
    our_choice="Its trees always average their probabilities, whatever the vote. This is a quick "
    "form of ensviz.compress, at a grid of sizes.",
    needs_labels=False,
    needs_trees=True,
    grid=lambda members: [*(size for size in _SIZES if size < members), members],
)
def refit(votes: Votes, sizes: Sequence[int], rng: Generator) -> list[Selection]:
    """Refit a few trees to the whole ensemble's probabilities, for each size."""
    if votes.source is None:
        raise NotApplicableError(
            "refit changes the trees themselves, and there are only votes: use ensviz.compress."
        )
    whole, X, y, is_fixed = votes.source
    fewer = [size for size in sizes if size < votes.n_members]
    leaves = np.mean([each.n_nodes / 2 if isinstance(each, Tree) else 0 for each in whole.voters])
    check_effort("refit", refit_seconds(float(leaves), fewer), "the ratio")
    found = refit_path(whole, X, y, fewer, int(rng.integers(2**31)), only_choose=is_fixed)
    # The full ensemble is the refit's target, so it needs no refit itself.
    ensembles = (found.get(size) or replace(whole, voting="soft") for size in sizes)
    return [Refitted(each.members_, each.weights_, ensemble=each) for each in ensembles]
