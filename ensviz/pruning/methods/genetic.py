"""Implement GASEN and GASEN-b, genetic searches for the subset whose majority vote errs least."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator

from ensviz._utils.arrays import Bools, Floats, Ints, row_blocks
from ensviz._utils.progress import checkpoint
from ensviz.model.voting import TIE
from ensviz.pruning.limits import check_count, check_effort
from ensviz.pruning.registry import method
from ensviz.pruning.votes import Selection, Votes

_POPULATION = 40
_GENERATIONS = 60

# Both functions take genes of shape (population, members).
Mutate = Callable[[Floats, Generator], Floats]
Decode = Callable[[Floats], Bools]


class VoteScorer:
    """Count the errors of many subsets' unweighted majority votes at once.

    A "contest" is a row together with one wrong label that some member predicts there. A subset's
    margin in a contest is its votes for the true class minus its votes for that label, which is
    linear in the subset. The subset gets a row right if it wins all of that row's contests.
    """

    def __init__(self, votes: Votes) -> None:
        self.votes = votes
        rivals = votes.counts > 0
        rivals[np.arange(votes.n_rows), votes.truth] = False
        self.rows, labels = np.nonzero(rivals)
        self.labels = labels.astype(votes.codes.dtype)[:, None]
        # A tie goes to the lower class, so the true class needs a margin of 1 against a lower one.
        self.needed_margin = (self.labels < votes.truth[self.rows, None]).astype(np.float32)

    def margin_terms(self, contests: slice) -> Ints:
        """Return each member's part in the margins, with shape (contests, members).

        An entry is 1 for a vote for the true class, -1 for the wrong label, and otherwise 0.
        """
        votes, rows = self.votes, self.rows[contests]
        for_rival: Bools = votes.codes[rows] == self.labels[contests]
        return (~votes.wrong[rows]).view(np.int8) - for_rival.view(np.int8)

    def mistakes(self, kept: Bools) -> Ints:
        """Return each subset's number of errors, given non-empty masks (subsets, members)."""
        votes, sets = self.votes, kept.T.astype(np.float32)
        lost = np.zeros((votes.n_rows, len(kept)), dtype=bool)
        for contests in row_blocks(len(self.rows), max(kept.shape)):
            rows = self.rows[contests]
            defeats = (
                self.margin_terms(contests).astype(np.float32) @ sets < self.needed_margin[contests]
            )
            firsts = np.flatnonzero(np.diff(rows, prepend=-1))
            lost[rows[firsts]] |= np.logical_or.reduceat(defeats, firsts)
        return np.asarray(lost.sum(axis=0))


def _evolve(
    scorer: VoteScorer,
    genes: Floats,
    mutate: Mutate,
    decode: Decode,
    generations: int,
    rng: Generator,
) -> Selection:
    """Run the genetic algorithm, and return the fittest subset.

    It uses tournaments of two, uniform crossover and mutation, and always keeps the best so far.
    """
    mistakes = scorer.mistakes(decode(genes))
    for generation in range(generations):
        checkpoint(generation / generations)
        one, other = rng.integers(len(genes), size=(2, 2, len(genes)))
        mothers, fathers = genes[np.where(mistakes[one] <= mistakes[other], one, other)]
        children = mutate(np.where(rng.random(genes.shape) < 0.5, mothers, fathers), rng)
        children[0] = genes[mistakes.argmin()]
        genes, mistakes = children, scorer.mistakes(decode(children))
    return Selection.of(np.flatnonzero(decode(genes)[mistakes.argmin()]))


def _checked_scorer(method_id: str, votes: Votes, population: int, generations: int) -> VoteScorer:
    """Check the options and the estimated running time, and return a scorer for `votes`."""
    check_count("population", population, least=2)
    check_count("generations", generations)
    scorer = VoteScorer(votes)
    m, contests = votes.n_members, len(scorer.rows)
    seconds_per_subset = contests * (1e-8 + 4e-11 * m) + 1e-9 * votes.n_rows + 5e-8 * m
    seconds = generations * (2e-4 + 2e-9 * contests * m + population * seconds_per_subset)
    check_effort(method_id, seconds, "the number of members or rows, population or generations")
    return scorer


def _mutate_weights(weights: Floats, rng: Generator) -> Floats:
    """Move about two weights in each row by a normal step the size of the mean weight."""
    m = weights.shape[1]
    steps = rng.normal(scale=1 / m, size=weights.shape) * (rng.random(weights.shape) < 2 / m)
    return _normalise_rows(np.abs(weights + steps))


def _normalise_rows(weights: Floats) -> Floats:
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _at_least_the_mean(weights: Floats) -> Bools:
    return np.asarray(weights * weights.shape[1] >= 1 - TIE)


def _mutate_bits(bits: Floats, rng: Generator) -> Floats:
    """Flip about one bit in each row. A row left with no member gets one at random."""
    m = bits.shape[1]
    flipped = np.where(rng.random(bits.shape) < 1 / m, 1 - bits, bits)
    empty = np.flatnonzero(~flipped.any(axis=1))
    flipped[empty, rng.integers(m, size=len(empty))] = 1
    return flipped


@method(
    id="gasen",
    label="GASEN",
    family="Optimisation",
    colour="#8E7CC3",
    marker="cross",
    dash="dashdot",
    own_size=True,
    slow=True,
    idea="Breeds weights for the members, and keeps those whose weight is at least the average. "
    "The fittest weights are those whose kept members make the fewest mistakes in a plain vote.",
    formula=r"S(w) = \{\, t : w_t \ge 1/m \,\}, \quad \min_w\; \text{error}(H_{S(w)})",
    citation="Zhou, Wu and Tang (2002), Ensembling Neural Networks: Many Could Be Better Than All.",
    our_choice="Fitness is our reading: the mistakes of the kept members' plain vote, where the "
    "paper estimates the error of the weighted ensemble. "
    f"The breeding is ours too: {_POPULATION} candidates for {_GENERATIONS} generations, "
    "with tournaments, uniform crossover, small random nudges, and the best always kept.",
)
def gasen(
    votes: Votes,
    sizes: Sequence[int],
    rng: Generator,
    *,
    population: int = _POPULATION,
    generations: int = _GENERATIONS,
) -> list[Selection]:
    """Evolve real weights, and keep the members whose weight is at least the mean."""
    scorer = _checked_scorer("gasen", votes, population, generations)
    weights = _normalise_rows(rng.random((population, votes.n_members)))
    return [_evolve(scorer, weights, _mutate_weights, _at_least_the_mean, generations, rng)] * len(
        sizes
    )


@method(
    id="gasen-b",
    label="GASEN-b",
    family="Optimisation",
    colour="#5F7FA8",
    marker="x",
    dash="longdash",
    own_size=True,
    slow=True,
    idea="Breeds strings of bits, one bit a member, that say who is in. The fittest string is "
    "the one whose members make the fewest mistakes in a plain vote.",
    formula=r"\min_{b \in \{0, 1\}^m}\; \text{error}(H_{\{t \,:\, b_t = 1\}})",
    citation="Zhou and Tang (2003), Selective Ensemble of Decision Trees.",
    our_choice="It breeds as our GASEN does, and a mutation flips a bit.",
)
def gasen_b(
    votes: Votes,
    sizes: Sequence[int],
    rng: Generator,
    *,
    population: int = _POPULATION,
    generations: int = _GENERATIONS,
) -> list[Selection]:
    """Evolve bit strings with one bit per member, and keep the members of the fittest."""
    scorer = _checked_scorer("gasen-b", votes, population, generations)
    bits = _mutate_bits(rng.random((population, votes.n_members)).round(), rng)
    return [_evolve(scorer, bits, _mutate_bits, lambda genes: genes > 0, generations, rng)] * len(
        sizes
    )
