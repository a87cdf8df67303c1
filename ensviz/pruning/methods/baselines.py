"""Implement the baselines that pruning should beat: the first k members, and k at random."""

from collections.abc import Sequence

from numpy.random import Generator

from ensviz.pruning.registry import method
from ensviz.pruning.votes import Selection, Votes


@method(
    id="unpruned",
    label="First k",
    family="Baseline",
    colour="#868C96",
    marker="circle-open",
    dash="dot",
    idea="Keeps the first k members, in the order they were trained. "
    "This is the ensemble you would have had by stopping early.",
    formula=r"S = \{0, 1, \dots, k - 1\}",
    citation="The 'Bagging' curve in Xu, Li and Chen (2012).",
    our_choice="Boosted members keep their own weights.",
)
def unpruned(votes: Votes, sizes: Sequence[int], rng: Generator) -> list[Selection]:
    """Select the first members in training order, with the ensemble's own weights."""
    return [votes.first(size) for size in sizes]


@method(
    id="random",
    label="Random",
    family="Baseline",
    colour="#9C8461",
    marker="square-open",
    dash="dot",
    idea="Keeps members drawn at random, without replacement. "
    "A method that cannot beat it has learnt nothing from the pruning rows.",
    formula=r"P(S) = \binom{m}{k}^{-1}",
    citation="A baseline of our own.",
    our_choice="One shuffle serves every size, so each set contains the one before.",
)
def random(votes: Votes, sizes: Sequence[int], rng: Generator) -> list[Selection]:
    """Select the first members of one random permutation."""
    order = rng.permutation(votes.n_members)
    return [Selection.of(order[:size]) for size in sizes]
