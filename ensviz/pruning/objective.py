"""Define the quadratic objective w'Tw that EigCons, SDP and exact search minimise.

The vector w has a 1 for each kept member and a 0 for the others. T measures how often members err,
alone and together.
"""

import numpy as np
from numpy.typing import ArrayLike

from ensviz._utils.arrays import Floats
from ensviz.pruning.solvers.sphere import SphereProblem
from ensviz.pruning.votes import Votes


def overlap(votes: Votes) -> Floats:
    """Return the error-overlap matrix T, with shape (members, members).

    The diagonal holds the error rates. Entry (s, t) is the fraction of s's errors that t also
    makes, averaged with the fraction of t's errors that s also makes.
    """
    common = votes.common_errors
    # A member with no errors shares none, so its 0/0 counts as 0.
    shares = common / np.maximum(common.diagonal(), 1)
    T = (shares + shares.T) / 2
    np.fill_diagonal(T, votes.errors)
    return T


def objective_value(T: Floats, members: ArrayLike) -> float:
    """Return w'Tw, where w is 1 for `members` and 0 for the rest."""
    kept = np.asarray(members, dtype=np.intp)
    return float(T[np.ix_(kept, kept)].sum())


def lower_bound(votes: Votes, size: int) -> float:
    """Return a proven lower bound on the objective of any `size` members.

    The bound is the dual value of EigCons's relaxation, or 0 if that is negative.
    """
    return max(0.0, SphereProblem(overlap(votes)).lower_bound(size))
