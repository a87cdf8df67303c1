"""Measure how much pairs of members agree, and compute the points of kappa-error diagrams.

A kappa-error diagram plots each pair's Cohen's kappa against its mean error. The roulette-wheel
variant samples the pairs by weight, so that it can show a weighted selection.
"""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ensviz._utils.arrays import Floats, Ints, row_blocks
from ensviz._utils.errors import InputError
from ensviz.pruning.votes import Selection, Votes


def label_kappa(votes: Votes) -> Floats:
    """Return Cohen's kappa between the members' labels, with shape (members, members)."""
    return kappa_from(votes.agreement, votes.label_shares @ votes.label_shares.T)


def outcome_kappa(votes: Votes) -> Floats:
    """Return kappa between the members' right/wrong outcomes, with shape (members, members)."""
    errors = votes.errors
    agree = 1 - errors[:, None] - errors + 2 * votes.common_errors / votes.n_rows
    return kappa_from(agree, np.outer(errors, errors) + np.outer(1 - errors, 1 - errors))


def kappa_from(agree: Floats, chance: Floats) -> Floats:
    """Return kappa from observed and chance agreement, elementwise.

    Two members that always give the same one label yield 0/0, which is taken as 1.
    """
    max_excess = 1 - chance
    return np.asarray(
        np.divide(
            agree - chance, max_excess, out=np.ones_like(max_excess), where=max_excess > 1e-12
        )
    )


def kuncheva_bound(error: Floats) -> Floats:
    """Return the lowest right/wrong kappa that a pair with each mean error can have."""
    return 1 - 1 / np.maximum(error, 1 - error)


@dataclass(frozen=True, eq=False)
class Pairs:
    """Hold the points of a kappa-error diagram.

    Each array has shape (pairs,). `first` and `second` are member indices, with first < second.
    """

    first: Ints
    second: Ints
    kappa: Floats
    error: Floats
    count: Ints | None = None  # how often the wheel drew the pair

    @classmethod
    def among(cls, members: Ints, kappa: Floats, errors: Floats) -> Self:
        """Return every pair of `members`, given the whole ensemble's kappas and error rates."""
        first, second = (np.sort(members)[side] for side in np.triu_indices(len(members), 1))
        return cls(first, second, kappa[first, second], (errors[first] + errors[second]) / 2)

    @classmethod
    def drawn(cls, spins: Ints, kappa: Floats, errors: Floats, weights: Floats | None) -> Self:
        """Return each distinct pair in `spins`, of shape (spins, 2), with its count.

        A pair's error is the mean of its members' errors, weighted by `weights` if they are given.
        """
        m = len(errors)
        cells, count = np.unique(spins.min(axis=1) * m + spins.max(axis=1), return_counts=True)
        first, second = np.divmod(cells, m)
        a, b = (1.0, 1.0) if weights is None else (weights[first], weights[second])
        error = (a * errors[first] + b * errors[second]) / (a + b)
        return cls(first, second, kappa[first, second], error, count)

    def __len__(self) -> int:
        return len(self.first)

    def to_frame(self) -> pd.DataFrame:
        """Return the points as a frame with one row per pair."""
        return pd.DataFrame({key: part for key, part in vars(self).items() if part is not None})


class Wheel:
    """Sample pairs {i, j} of kept members with probability proportional to w_i * w_j.

    The first member is drawn by its marginal w_i * (1 - w_i), and the second from the rest by w_j.
    Each draw divides one exponential variate per member by that member's weight, and takes the
    smallest. The variates are fixed, so when a selection gains a member, only the draws that the
    new member wins change. This keeps the diagram steady as the size changes.
    """

    def __init__(self, n_members: int, spins: int, random_state: Any) -> None:
        rng = np.random.default_rng(random_state)
        self._variates = rng.standard_exponential((spins, 2, n_members))

    def spin(self, selection: Selection) -> Ints:
        """Return the sampled members, of shape (spins, 2), or no rows for a single member."""
        if len(selection) < 2:
            return np.empty((0, 2), dtype=np.intp)
        weights, variates = selection.weights, self._variates[:, :, selection.members]
        # Avoid computing 1 - w, which rounds to 0 for a member with nearly all the weight.
        others = weights.sum() - weights
        others[weights.argmax()] = np.delete(weights, weights.argmax()).sum()
        first = (variates[:, 0] / (weights * others)).argmin(axis=1)
        second_keys = variates[:, 1] / weights
        second_keys[np.arange(len(second_keys)), first] = np.inf
        return np.take(selection.members, np.column_stack([first, second_keys.argmin(axis=1)]))


def kappa_error(votes: ArrayLike, y: ArrayLike) -> pd.DataFrame:
    """Return the points of the standard kappa-error diagram, one for each pair of members.

    Parameters
    ----------
    votes : array-like of shape (rows, members)
        Each member's predicted label.
    y : array-like of shape (rows,)
        The true labels.

    Returns
    -------
    DataFrame
        The pair's `first` and `second` member, their Cohen's `kappa`, and their mean `error`.

    Examples
    --------
    >>> import ensviz
    >>> ensviz.kappa_error([[0, 0], [1, 0], [1, 1], [0, 0]], [0, 1, 1, 0])
       first  second  kappa  error
    0      0       1    0.5  0.125
    """
    table = Votes.of(votes, y)
    return Pairs.among(np.arange(table.n_members), label_kappa(table), table.errors).to_frame()


def roulette_kappa_error(
    votes: ArrayLike, y: ArrayLike, selection: Selection, spins: int = 200, random_state: Any = None
) -> pd.DataFrame:
    """Sample pairs of kept members by weight, and return their kappa-error points.

    Parameters
    ----------
    votes : array-like of shape (rows, members)
        The votes of the whole ensemble.
    y : array-like of shape (rows,)
        The true labels.
    selection : Selection
        The kept members. Each is drawn in proportion to its weight.
    spins : int, default=200
        How many pairs to draw.
    random_state : int, Generator or None, default=None
        Seeds the wheel.

    Returns
    -------
    DataFrame
        The columns of `kappa_error`, and a `count` of how often each pair was drawn. `error` is the
        mean of the two error rates, weighted by the members' weights.
        A selection of one member has no pair, and gives no rows.

    Examples
    --------
    >>> import ensviz
    >>> votes, y = [[0, 0, 1], [1, 0, 0], [1, 1, 0], [0, 0, 1]], [0, 1, 1, 0]
    >>> kept = ensviz.prune(votes, y, "unpruned", size=2)
    >>> ensviz.roulette_kappa_error(votes, y, kept, spins=50)
       first  second  kappa  error  count
    0      0       1    0.5  0.125     50
    """
    if isinstance(spins, bool) or not isinstance(spins, Integral) or spins < 1:
        raise InputError(f"The number of spins must be a whole number from 1 up, not {spins!r}.")
    table = Votes.of(votes, y)
    m = table.n_members
    selection.check_fits(m)
    rng = np.random.default_rng(random_state)
    blocks = (len(range(spins)[rows]) for rows in row_blocks(spins, 2 * m))
    drawn = np.concatenate([Wheel(m, count, rng).spin(selection) for count in blocks])
    return Pairs.drawn(drawn, label_kappa(table), table.errors, selection.dense(m)).to_frame()
