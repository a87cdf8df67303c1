"""Combine members' votes by their weights. A tie always goes to the lowest class."""

from typing import Any, Literal

import numpy as np

from ensviz._utils.arrays import Floats, Ints, row_blocks

# Totals this close are a tie, so that rounding noise in weights never decides a vote.
TIE = 1e-9
# Members give a label each, or probabilities. AdaBoost's probabilities come from labels.
Voting = Literal["hard", "soft", "samme"]


def vote_shares(codes: Ints, weights: Floats, n_classes: int) -> Floats:
    """Return the (rows, classes) total weight for each class, from (rows, members) `codes`."""
    shares = np.empty((len(codes), n_classes))
    for rows in row_blocks(len(codes), 10 * len(weights)):
        block = codes[rows].T
        cells = block + n_classes * np.arange(block.shape[1])
        totals = np.bincount(cells.ravel(), weights.repeat(block.shape[1]), shares[rows].size)
        shares[rows] = totals.reshape(-1, n_classes)
    return shares


def final_shares(totals: Floats, voting: Voting) -> Floats:
    """Turn (..., classes) vote `totals` into probabilities.

    Totals that nearly tie are made equal, so that the argmax of the result obeys the tie rule.
    """
    top = totals.max(axis=-1, keepdims=True)
    shares = np.minimum(np.where(totals >= top - TIE, top, totals), 1.0)
    if voting != "samme":
        return np.asarray(shares)
    odds = np.exp(shares * samme_scale(totals.shape[-1]))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def samme_scale(n_classes: int) -> float:
    """Return what AdaBoost multiplies its vote shares by, before it takes their softmax.

    This is equation 15 of Zhu, Zou, Rosset and Hastie (2009), as scikit-learn scales it.
    """
    return n_classes / max(n_classes - 1, 1) ** 2


def soft_voting(boosted: bool) -> Voting:
    """Return the rule by which an ensemble gives probabilities: AdaBoost has its own."""
    return "samme" if boosted else "soft"


def winners(totals: Floats | Ints, axis: int = -1) -> Ints:
    """Return the class with the largest total along `axis`. Ties go to the lowest class."""
    top = totals.max(axis=axis, keepdims=True)
    leading = totals >= (top - TIE if totals.dtype.kind == "f" else top)
    # A maximum over ranks, because argmax is slow along any axis but the last.
    n_classes = totals.shape[axis]
    shape = [1] * totals.ndim
    shape[axis] = n_classes
    ranks = np.arange(n_classes, 0, -1, dtype=code_type(n_classes + 1)).reshape(shape)
    return np.asarray(n_classes - (leading * ranks).max(axis=axis))


def code_type(n_classes: int) -> type[np.signedinteger[Any]]:
    """Return the smallest integer type that we use for the codes of so many classes."""
    return np.int16 if n_classes < 2**15 else np.int32
