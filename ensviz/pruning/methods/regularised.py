"""Implement RSE, which fits member weights with a hinge loss and a graph-Laplacian regulariser.

The regulariser favours weights whose vote changes little between rows with similar features.
"""

from collections.abc import Sequence
from math import ceil, isfinite
from numbers import Real

import numpy as np
from numpy.random import Generator

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.errors import InputError
from ensviz._utils.progress import checkpoint
from ensviz.pruning.limits import check_effort
from ensviz.pruning.methods.sensing import distinct_members
from ensviz.pruning.registry import method
from ensviz.pruning.solvers.simplex import minimise_on_simplex
from ensviz.pruning.ties import ranking
from ensviz.pruning.votes import Selection, Votes

GROUP_ROWS = 1000  # similarity is measured within random groups of at most this many rows
_MIN_WEIGHT = 1e-6
_OPERATIONS_PER_SECOND = 2e10


def standardise(features: Floats) -> Floats:
    """Standardise each column. Missing values and constant columns become 0."""
    known = np.isfinite(features)
    counts = known.sum(axis=0).clip(1)
    scores = np.where(known, features, 0).astype(float, copy=False)
    # Into [-1, 1] first: squares cannot then overflow, and a constant column centres to exactly 0.
    scores /= np.abs(scores).max(axis=0).clip(np.finfo(float).tiny)
    scores -= scores.sum(axis=0) / counts
    scores *= known
    deviations = np.sqrt(np.einsum("ij,ij->j", scores, scores) / counts)
    scores /= np.where(deviations > 0, deviations, 1)
    return scores


def laplacian(scores: Floats) -> Floats:
    """Return the normalised graph Laplacian I - D^-1/2 W D^-1/2, with shape (rows, rows).

    W is an RBF kernel whose width is the rows' total variance.
    """
    centred = scores - scores.mean(axis=0)
    lengths = np.einsum("ij,ij->i", centred, centred)
    distances = (lengths[:, None] + lengths - 2 * centred @ centred.T).clip(0)
    affinity = np.exp(-distances / (lengths.mean() or 1.0))
    scale = affinity.sum(axis=1) ** -0.5
    return np.asarray(np.eye(len(scores)) - scale[:, None] * affinity * scale)


def smoothness_penalty(codes: Ints, L: Floats, n_classes: int) -> Floats:
    """Return the regulariser's matrix PLP', with shape (members, members).

    P holds the votes, with each class coded as a vertex of a regular simplex.
    """
    same = np.zeros((codes.shape[1], codes.shape[1]))
    for label in np.unique(codes):
        checkpoint()
        predicts_label = codes == label
        rows = np.flatnonzero(predicts_label.any(axis=1))
        Z = predicts_label[rows].astype(float)
        same += Z.T @ (L[np.ix_(rows, rows)] @ Z)
    return np.asarray((n_classes * same - L.sum()) / (n_classes - 1))


def _check_effort(votes: Votes, n_columns: int) -> None:
    m, group = votes.n_members, min(votes.n_rows, GROUP_ROWS)
    products = np.count_nonzero(votes.counts) * m * (m + group)
    operations = 2 * (products + votes.n_rows * group * n_columns)
    check_effort("rse", operations / _OPERATIONS_PER_SECOND, "the number of members or of rows")


@method(
    id="rse",
    label="RSE",
    family="Optimisation",
    colour="#6C8EBF",
    marker="hexagram",
    idea="Looks for weights whose vote is accurate, and changes little between rows with similar "
    "features. Most weights come out as zero, so it picks its own size.",
    formula=r"\min_{w \ge 0,\; \sum_t w_t = 1}\; w^\top P L P^\top w"
    r" + \lambda \textstyle\sum_i \max(0,\; 1 - y_i\, p_i^\top w)",
    citation="Li and Zhou (2009), Selective Ensemble under Regularization Framework.",
    our_choice="λ is 1 (the option fit), and the kernel is as wide as the total variance of the "
    "standardised features. Classes are coded as corners of a regular simplex. Past "
    f"{GROUP_ROWS:,} rows, similarity is measured within random groups of at most that many.",
    weighted=True,
    own_size=True,
    needs_features=True,
    slow=True,
)
def rse(votes: Votes, sizes: Sequence[int], rng: Generator, *, fit: float = 1.0) -> list[Selection]:
    """Fit RSE's weights, and keep the members whose weight is not zero.

    `fit` is the weight of the hinge loss relative to the regulariser.
    """
    if isinstance(fit, bool) or not isinstance(fit, Real) or not isfinite(fit) or fit < 0:
        raise InputError(f"fit must be a number from 0 up, not {fit!r}.")
    assert votes.features is not None  # Method.run has checked
    _check_effort(votes, votes.features.shape[1])
    members, n, c = distinct_members(votes), votes.n_rows, max(votes.n_classes, 2)

    scores = standardise(votes.features)
    Q = np.zeros((len(members), len(members)))
    for group in np.array_split(rng.permutation(n), ceil(n / GROUP_ROWS)):
        rows = np.sort(group)
        Q += smoothness_penalty(votes.codes[np.ix_(rows, members)], laplacian(scores[rows]), c)
    # No margin exceeds 1 on the simplex, so the hinge is linear: a wrong vote costs c / (c - 1).
    weights, converged = minimise_on_simplex(Q, fit * n * c / (c - 1) * votes.errors[members])

    kept = ranking(weights, _MIN_WEIGHT / 10)
    kept = kept[weights[kept] > _MIN_WEIGHT]
    notes = [] if converged else ["The solver stopped before it converged."]
    return [Selection.of(members[kept], weights[kept], notes)] * len(sizes)
