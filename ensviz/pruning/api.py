"""Provide `prune` and `prune_path`, which check a user's votes and run a pruning method on them."""

from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ensviz._utils.arrays import Floats
from ensviz._utils.errors import InputError
from ensviz.model.probabilities import Probabilities
from ensviz.model.sizes import read_sizes
from ensviz.model.voting import winners
from ensviz.pruning.auto_size import choose_size
from ensviz.pruning.features import feature_matrix
from ensviz.pruning.registry import Method, get_method
from ensviz.pruning.votes import Selection, Votes

Size = int | float | Literal["auto"]


def prune(
    votes: ArrayLike | None,
    y: ArrayLike | None,
    method: str = "eigcons",
    size: Size = 0.3,
    *,
    X: Any = None,
    proba: ArrayLike | None = None,
    member_weights: ArrayLike | None = None,
    random_state: Any = None,
    **options: Any,
) -> Selection:
    """Choose members of an ensemble from their votes.

    Parameters
    ----------
    votes : array-like of shape (rows, members)
        Each member's predicted label, of any type. With `proba` it may be None.
    y : array-like of shape (rows,)
        The true labels. It may be None for a method that needs none.
    method : str, default="eigcons"
        An id from `ensviz.METHODS`.
    size : int, float or "auto", default=0.3
        The number (int) or the fraction (float) of members to keep. "auto" chooses the number by
        cross-validation. A method that picks its own size ignores this.
    X : table or array, default=None
        The features, for a method that reads them.
    proba : array-like of shape (rows, members, classes), default=None
        Each member's probabilities, in the sorted order of the labels, for a method that
        reads them.
    member_weights : array-like of shape (members,), default=None
        The whole ensemble's own weights, such as AdaBoost's. "mimic" and "auto" aim at the vote
        that they give, and "unpruned" keeps them.
    random_state : int, Generator, RandomState or None, default=None
        Seeds a method that draws random numbers.
    **options
        The method's own options.

    Returns
    -------
    Selection
        The kept `members`, their `weights`, any `notes`, and `predict(votes)`.

    Examples
    --------
    >>> import ensviz
    >>> votes = [["a", "a", "b"], ["b", "a", "b"], ["a", "b", "b"], ["b", "b", "a"]]
    >>> ensviz.prune(votes, ["a", "b", "a", "b"], "epic", size=1).members.tolist()
    [0]
    """
    sizes: list[Size] = ["auto" if get_method(method).own_size else size]
    given = {"X": X, "proba": proba, "member_weights": member_weights, "random_state": random_state}
    path = prune_path(votes, y, method, sizes, **given, **options)
    return next(iter(path.values()))


def prune_path(
    votes: ArrayLike | None,
    y: ArrayLike | None,
    method: str = "eigcons",
    sizes: Iterable[Size] | None = None,
    *,
    X: Any = None,
    proba: ArrayLike | None = None,
    member_weights: ArrayLike | None = None,
    random_state: Any = None,
    **options: Any,
) -> dict[int, Selection]:
    """Choose members for many sizes at once, which is far quicker than a call for each.

    Parameters
    ----------
    votes, y, method, X, proba, member_weights, random_state, **options
        As for `prune`.
    sizes : iterable of int, float or "auto", default=None
        The sizes, each as for `prune`. By default, every number from 1 to all the members.

    Returns
    -------
    dict of int to Selection
        The selection for each number of members. The key for "auto" is the number that was chosen.

    Examples
    --------
    >>> import ensviz
    >>> votes = [["a", "a", "b"], ["b", "a", "b"], ["a", "b", "b"], ["b", "b", "a"]]
    >>> list(ensviz.prune_path(votes, ["a", "b", "a", "b"], "epic"))
    [1, 2, 3]
    """
    chosen = get_method(method)
    table = _checked_votes(chosen, votes, y, X, proba, member_weights)
    seed = seed_from(random_state)
    counts, automatic = read_sizes(sizes, table.n_members)
    if automatic and chosen.own_size:
        (selection,) = chosen.run(table, [table.n_members], seed, **options)
        return dict.fromkeys(sorted({*counts, len(selection)}), selection)
    if automatic:
        counts = sorted({*counts, choose_size(chosen, table, seed, **options)})
    if not counts:
        return {}
    return dict(zip(counts, chosen.run(table, counts, seed, **options), strict=True))


def seed_from(random_state: object) -> int:
    """Convert any `random_state` to one integer seed, which several steps can then share."""
    if isinstance(random_state, Integral) and int(random_state) >= 0:
        return int(random_state)
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31 - 1))
    raise InputError(f"The seed must be a whole number from 0 up, not {random_state!r}.")


def _checked_votes(method: Method, votes: Any, y: Any, X: Any, proba: Any, weights: Any) -> Votes:
    """Validate the arguments of `prune_path`, and return them as `Votes`."""
    features = feature_matrix(X) if method.needs_features and X is not None else None
    probabilities = None if proba is None else _checked_proba(proba, votes, y)
    if votes is None and probabilities is not None:
        votes = probabilities.classes[winners(probabilities.dense())]
    table = Votes.of(votes, y if method.needs_labels else None, features)
    own_weights = None if weights is None else _checked_weights(weights, table.n_members)
    table = replace(table, own_weights=own_weights, probabilities=probabilities)
    if table.n_rows < 2:
        raise InputError("Too few rows: pruning needs at least 2, and there is 1.")
    if table.known_truth is not None and np.ptp(table.truth) == 0:
        raise InputError("The labels hold one class only, and pruning needs at least two.")
    return table


def _checked_proba(proba: Any, votes: Any, y: Any) -> Probabilities:
    """Validate the members' probabilities, and match their last axis to the class labels."""
    proba = np.asarray(proba, dtype=float)
    if proba.ndim != 3 or (votes is not None and proba.shape[:2] != np.shape(votes)):
        raise InputError(
            f"proba must be (rows, members, classes) like the votes, not {proba.shape}."
        )
    if not (proba >= 0).all() or not np.allclose(proba.sum(axis=2), 1, atol=1e-3):
        raise InputError("In proba, each member's probabilities for a row must sum to 1.")
    given = [np.ravel(each) for each in (votes, y) if each is not None]
    indices = np.arange(proba.shape[2])
    labels = Votes.of(np.concatenate(given)[:, None]).classes if given else indices
    if len(labels) != len(indices) and not set(labels.tolist()) <= set(indices.tolist()):
        raise InputError(
            f"proba has {len(indices)} classes, but the votes and y hold {len(labels)} labels: "
            "give each label as its place in proba, from 0."
        )
    return Probabilities.of(proba, labels if len(labels) == len(indices) else indices)


def _checked_weights(weights: Any, n_members: int) -> Floats:
    weights = np.asarray(weights, dtype=float)
    if weights.shape != (n_members,) or not (np.isfinite(weights) & (weights > 0)).all():
        raise InputError(f"member_weights must be {n_members} positive numbers, one a member.")
    return np.asarray(weights)
