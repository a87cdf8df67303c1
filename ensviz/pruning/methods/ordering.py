"""Implement OO, EPIC and Kappa, which score each member once and keep the best."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from ensviz._utils.arrays import Floats, Ints, row_blocks
from ensviz.pruning.diversity import label_kappa
from ensviz.pruning.registry import method
from ensviz.pruning.ties import lowest, prefixes, ranking
from ensviz.pruning.votes import Selection, Votes


def oo_scores(votes: Votes) -> Floats:
    """Return the orientation-ordering scores, with shape (members,).

    A member's signature is 1 on the rows that it gets right and -1 elsewhere. Its score is the dot
    product of that with the reference vector, which is the all-ones vector projected orthogonally
    to the mean signature. If there is no such vector, the score is the member's accuracy.
    """
    n, m = votes.n_rows, votes.n_members
    # m times the mean signature: whole numbers, so that every sum below is exact.
    e = m - 2.0 * votes.wrong.sum(axis=1)
    if np.ptp(e) == 0:  # e is 0 or parallel to the ones
        return 1 - votes.errors
    along_ones = n - 2.0 * votes.wrong.sum(axis=0)
    along_e = e.sum() - 2 * sum(e[rows] @ votes.wrong[rows] for rows in row_blocks(n, m))
    return np.asarray(along_ones - e.sum() / (e @ e) * along_e)


def epic_credit(votes: Votes) -> Ints:
    """Return EPIC's credit for a vote for each class on each row, as (rows, classes)."""
    v = votes.counts
    ranked = np.sort(np.pad(v, ((0, 0), (1, 0))), axis=1)
    v1, v2 = ranked[:, -1], ranked[:, -2]
    at_truth = np.arange(votes.n_rows), votes.truth
    v_truth = v[at_truth]
    credit = (v_truth - v1)[:, None] - v
    credit[at_truth] = np.where(v_truth < v1, 2 * v1 - v_truth, v2)
    return np.asarray(credit)


def epic_scores(votes: Votes) -> Ints:
    """Return each member's EPIC credit summed over the rows, with shape (members,)."""
    credit = epic_credit(votes)
    scores = np.zeros(votes.n_members, dtype=np.int64)
    for rows in row_blocks(votes.n_rows, votes.n_members):
        scores += np.take_along_axis(credit[rows], votes.codes[rows], axis=1).sum(axis=0)
    return scores


def kappa_partners(votes: Votes) -> tuple[Ints, Floats]:
    """Return each member's least similar other member, and their kappa, both as (members,)."""
    kappa = label_kappa(votes)
    np.fill_diagonal(kappa, np.inf)
    partners = np.array([lowest(row) for row in kappa])
    return partners, np.minimum(kappa.min(axis=1), 1.0)


@method(
    id="oo",
    label="OO",
    family="Ordering",
    colour="#CC79A7",
    marker="square",
    idea="Orientation ordering finds the direction in which the ensemble's record must move to "
    "get every row right. Members whose own record points that way come first.",
    formula=r"\text{score}_t = s_t \cdot \left(\mathbf{1} - \frac{\mathbf{1} \cdot e}{e \cdot e}"
    r"\, e\right), \quad e = \frac{1}{m} \sum_t s_t",
    citation="Martínez-Muñoz and Suárez (2006), Pruning in Ordered Bagging Ensembles.",
    our_choice="Where every row is equally hard there is no such direction, and members are "
    "ordered by accuracy.",
)
def oo(votes: Votes, sizes: Sequence[int], rng: Generator) -> list[Selection]:
    """Keep the members with the highest orientation-ordering scores."""
    return prefixes(ranking(oo_scores(votes)), sizes)


@method(
    id="epic",
    label="EPIC",
    family="Ordering",
    colour="#009E73",
    marker="triangle-up",
    idea="Credits each member row by row, most for being right when the majority is wrong. "
    "Being wrong along with the crowd costs most, and the highest totals come first.",
    formula=r"\text{score}_t = \sum_{\text{rows}} \begin{cases}"
    r" 2 v_{(1)} - v_p & \text{right, in the minority} \\"
    r" v_{(2)} & \text{right, in the majority} \\"
    r" v_y - v_p - v_{(1)} & \text{wrong} \end{cases}",
    citation="Lu, Wu, Zhu and Bongard (2010), Ensemble Pruning via Individual Contribution "
    "Ordering.",
)
def epic(votes: Votes, sizes: Sequence[int], rng: Generator) -> list[Selection]:
    """Keep the members with the highest individual contributions by EPIC's credit."""
    return prefixes(ranking(epic_scores(votes)), sizes)


@method(
    id="kappa",
    label="Kappa",
    family="Ordering",
    colour="#7FA532",
    marker="triangle-down",
    dash="dash",
    idea="Takes members in pairs, starting with the pair that agrees least. It seeks diversity "
    "alone, so it readily keeps members that differ only by being poor.",
    formula=r"\kappa_{st} = \frac{P(\text{agree}) - P(\text{agree by chance})}"
    r"{1 - P(\text{agree by chance})}",
    citation="Margineantu and Dietterich (1997), Pruning Adaptive Boosting.",
    our_choice="Within a pair the more accurate member goes first, so that every size exists.",
)
def kappa(votes: Votes, sizes: Sequence[int], rng: Generator) -> list[Selection]:
    """Keep the members of the pairs with the lowest Cohen's kappa."""
    # A member joins with its own lowest pair, so the other pairs need no sorting.
    partners, kappas = kappa_partners(votes)
    first, second = np.sort([np.arange(votes.n_members), partners], axis=0)
    on_ties = np.lexsort((votes.errors, second, first))
    return prefixes(on_ties[ranking(-kappas[on_ties])], sizes)
