"""Define a pruning method's input, `Votes`, and its output, `Selection`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from ensviz._utils.arrays import Bools, Floats, Ints, Labels, row_blocks
from ensviz._utils.errors import InputError
from ensviz._utils.lazy import cached_property
from ensviz._utils.pickling import stable_name
from ensviz.model.ensemble import Ensemble
from ensviz.model.probabilities import Probabilities
from ensviz.model.voting import TIE, Voting, code_type, vote_shares, winners

_FLOATS = ("floating", "mixed-integer-float")


class Source(NamedTuple):
    """Hold the ensemble behind some votes, and rows that a method may refit its trees on."""

    ensemble: Ensemble
    X: Any
    y: Labels
    is_fixed: bool = False  # whether its trees obey constraints that a refit might break


@dataclass(frozen=True, eq=False)
class Votes:
    """Hold each member's predicted class on some rows, and cache statistics of them.

    Build one with `Votes.of`. `classes` holds only the labels that occur on these rows, so that
    rows held back for testing cannot influence a method even through the number of classes.
    """

    codes: Ints  # (rows, members), indices into `classes`
    classes: Labels  # sorted
    known_truth: Ints | None = None  # (rows,)
    features: Floats | None = None  # (rows, columns), for the methods that need them
    own_weights: Floats | None = None  # (members,), where the ensemble has its own, as in AdaBoost
    probabilities: Probabilities | None = None
    voting: Voting = "hard"  # how selections are scored; methods choose from `codes` regardless
    source: Source | None = None  # for the methods that need trees

    @classmethod
    def of(
        cls,
        votes: ArrayLike,
        y: ArrayLike | None = None,
        features: Floats | None = None,
        own_weights: Floats | None = None,
    ) -> Self:
        """Validate and encode `votes` (rows, members) and `y` (rows,), of any label type."""
        table = _as_labels(votes, "votes")
        if table.ndim != 2 or 0 in table.shape:
            raise InputError(
                "The votes must be a table with a row for each example and a column for each "
                f"member, but their shape is {table.shape}."
                + (" Probabilities go in proba." if table.ndim == 3 else "")
            )
        if features is not None and len(features) != len(table):
            raise InputError(f"The votes have {len(table)} rows but X has {len(features)}.")
        if y is None:
            _refuse_scores(table, None)
            classes, (codes,) = _encode(table)
            return cls(codes, classes, None, features, own_weights)
        labels = _as_labels(y, "labels")
        if labels.ndim == 2 and labels.shape[1] == 1:
            labels = labels[:, 0]
        if labels.ndim != 1:
            raise InputError(f"The labels must be one column, but their shape is {labels.shape}.")
        if len(labels) != len(table):
            raise InputError(
                f"The votes have {len(table)} rows but there are {len(labels)} labels."
            )
        _refuse_scores(table, labels)
        classes, (codes, truth) = _encode(table, labels)
        return cls(codes, classes, truth, features, own_weights)

    def take(self, rows: Ints | Bools) -> Self:
        """Return the same members' votes on a subset of the rows."""
        part = self.of(
            self.codes[rows],
            None if self.known_truth is None else self.known_truth[rows],
            None if self.features is None else self.features[rows],
            self.own_weights,
        )
        proba = self.probabilities and self.probabilities.take(rows)
        return replace(
            part, classes=self.classes[part.classes], probabilities=proba, voting=self.voting
        )

    @property
    def n_rows(self) -> int:
        """Return the number of rows."""
        return int(self.codes.shape[0])

    @property
    def n_members(self) -> int:
        """Return the number of members."""
        return int(self.codes.shape[1])

    @property
    def n_classes(self) -> int:
        """Return the number of classes that occur in the votes or the labels."""
        return len(self.classes)

    @property
    def truth(self) -> Ints:
        """Return the true classes as indices into `classes`, or raise InputError if unknown."""
        if self.known_truth is None:
            raise InputError("This needs the true labels, but y is None.")
        return self.known_truth

    @cached_property
    def wrong(self) -> Bools:
        """Return a mask of the members' errors, with shape (rows, members)."""
        return np.not_equal(self.codes, self.truth[:, None])

    @cached_property
    def errors(self) -> Floats:
        """Return each member's error rate, with shape (members,)."""
        return np.asarray(self.wrong.sum(axis=0) / self.n_rows)

    @cached_property
    def common_errors(self) -> Floats:
        """Return the number of rows that each pair both get wrong, as (members, members)."""
        return _count_together(self.wrong)

    @cached_property
    def agreement(self) -> Floats:
        """Return the fraction of rows on which each pair agrees, as (members, members)."""
        total = np.zeros((self.n_members, self.n_members))
        for label in range(self.n_classes):
            predicts_label = self.codes == label
            total += _count_together(predicts_label[predicts_label.any(axis=1)])
        return total / self.n_rows

    @cached_property
    def counts(self) -> Ints:
        """Return the number of votes for each class, with shape (rows, classes)."""
        return _count_labels(self.codes, self.n_classes)

    @cached_property
    def label_shares(self) -> Floats:
        """Return how often each member predicts each class, as (members, classes) fractions."""
        return _count_labels(self.codes.T, self.n_classes) / self.n_rows

    @property
    def full_weights(self) -> Floats:
        """Return the weights with which the whole ensemble votes, with shape (members,)."""
        return self.first(self.n_members).weights

    def first(self, size: int) -> "Selection":
        """Return a selection of the first `size` members, with the ensemble's own weights."""
        weights = None if self.own_weights is None else self.own_weights[:size]
        return Selection.of(np.arange(size), weights)


@stable_name(public=True)
@dataclass(frozen=True, eq=False)
class Selection:
    """Hold the members that a pruning method keeps, and their weights in the vote.

    `prune` and `prune_path` return these.

    Parameters
    ----------
    members : ndarray of shape (kept,)
        The kept members, as distinct column indices into the votes.
    weights : ndarray of shape (kept,)
        The kept members' weights, which are positive and sum to 1.
    notes : tuple of str
        Warnings from the method, such as that a solver stopped before it converged.

    Examples
    --------
    >>> import ensviz
    >>> votes = [["a", "a", "b"], ["b", "a", "b"], ["a", "b", "a"]]
    >>> selection = ensviz.prune(votes, ["a", "b", "a"], "reduce-error", size=1)
    >>> selection.members.tolist(), selection.predict(votes).tolist()
    ([0], ['a', 'b', 'a'])
    """

    members: Ints
    weights: Floats
    notes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, members: ArrayLike, weights: ArrayLike | None = None, notes: Sequence[str] = ()
    ) -> Self:
        """Build a selection, with `weights` normalised to sum to 1, or equal by default."""
        kept = np.array(members, dtype=np.intp)
        shares = np.ones(len(kept)) if weights is None else np.asarray(weights, dtype=float)
        return cls(kept, shares / shares.sum(), tuple(notes))

    def __len__(self) -> int:
        return len(self.members)

    @property
    def refitted(self) -> Ensemble | None:
        """Return the kept members as a method has changed them, or None if it only chose them."""
        return None

    @property
    def equal_weights(self) -> bool:
        """Return whether all kept members have the same weight, up to rounding."""
        return bool(np.ptp(self.weights) <= TIE * self.weights[0])

    def dense(self, n_members: int) -> Floats:
        """Return every member's weight, with shape (members,) and 0 for those left out."""
        weights = np.zeros(n_members)
        weights[self.members] = self.weights
        return weights

    def check_fits(self, n_members: int) -> None:
        """Raise InputError if a kept member's index is too large for `n_members` members."""
        if self.members.max() >= n_members:
            raise InputError(
                f"The selection keeps member {self.members.max()}, but the votes have only "
                f"{n_members} columns: pass the votes of the whole ensemble."
            )

    def predict(self, votes: ArrayLike) -> Labels:
        """Predict by the kept members' weighted vote. Ties go to the lowest label.

        Parameters
        ----------
        votes : array-like of shape (rows, members)
            The votes of the whole ensemble.

        Returns
        -------
        ndarray of shape (rows,)
        """
        table = Votes.of(votes)
        self.check_fits(table.n_members)
        shares = vote_shares(table.codes[:, self.members], self.weights, table.n_classes)
        return table.classes[winners(shares)]


@dataclass(frozen=True, eq=False, kw_only=True)
class Refitted(Selection):
    """Hold a selection whose trees were refitted. Predict with `refitted`, not the old votes."""

    ensemble: Ensemble

    @property
    def refitted(self) -> Ensemble:
        return self.ensemble


def predict_many(votes: Votes, selections: Sequence[Selection]) -> Ints:
    """Return the class code that each selection predicts, with shape (selections, rows).

    Consecutive selections differ in few members, so the totals are updated incrementally.
    """
    weights = np.zeros((len(selections) + 1, votes.n_members))
    for row, selection in zip(weights[1:], selections, strict=True):
        row[selection.members] = selection.weights / selection.weights.max()
    is_unweighted = votes.n_members < 2**15 and bool(((weights == 0) | (weights == 1)).all())
    dtype: Any = np.int16 if is_unweighted else np.float64
    changes = sparse.csr_array(np.diff(weights, axis=0).astype(dtype))
    used = np.unique(changes.indices)
    changes = changes[:, used]
    labels = np.arange(votes.n_classes, dtype=votes.codes.dtype)[:, None]

    predicted = np.empty((len(selections), votes.n_rows), dtype=votes.codes.dtype)
    for rows in row_blocks(votes.n_rows, votes.n_classes * max(len(used), len(selections))):
        predicts_label = np.ascontiguousarray(votes.codes[rows].T[used])[:, None, :] == labels
        totals = changes @ predicts_label.reshape(len(used), -1).astype(dtype)
        for step in range(1, len(totals)):
            totals[step] += totals[step - 1]
        predicted[:, rows] = winners(totals.reshape(len(selections), votes.n_classes, -1), axis=1)
    return predicted


def _count_together(flags: Bools) -> Floats:
    """Return, for each pair of columns, the number of rows on which both are true."""
    total = np.zeros((flags.shape[1], flags.shape[1]))
    for rows in row_blocks(*flags.shape):
        # float32 takes the fast matrix product, and is exact for counts of this size.
        block = flags[rows].astype(np.float32)
        total += block.T @ block
    return total


def _count_labels(codes: Ints, n_classes: int) -> Ints:
    counts = np.empty((len(codes), n_classes), dtype=np.int64)
    for rows in row_blocks(*codes.shape):
        block = codes[rows]
        cells = block + n_classes * np.arange(len(block))[:, None]
        found = np.bincount(cells.ravel(), minlength=len(block) * n_classes)
        counts[rows] = found.reshape(-1, n_classes)
    return counts


def _as_labels(values: ArrayLike, name: str) -> Labels:
    try:
        labels = np.asarray(values)
    except ValueError:
        raise InputError(f"The rows of the {name} differ in length.") from None
    if labels.dtype.kind in "fO" and np.any(pd.isna(labels)):
        raise InputError(f"The {name} contain missing values.")
    return labels


def _refuse_scores(votes: Labels, y: Labels | None) -> None:
    """Raise InputError if the votes look like probabilities or a regressor's outputs.

    A few fractions may be labels, such as 0.5 for a draw, provided that `y` has fractions too.
    """
    if votes.dtype.kind not in "fO" or pd.api.types.infer_dtype(votes.ravel()) not in _FLOATS:
        return
    distinct = pd.unique(votes.ravel()).astype(float)
    fractions = distinct[distinct % 1 != 0]
    y_has_fractions = y is None or any(isinstance(each, float) and each % 1 for each in y.tolist())
    too_many = len(distinct) > max(100, len(votes) / 2)
    if too_many or len(fractions) > (20 if y_has_fractions else 0):
        example = (fractions if len(fractions) else distinct)[0]
        raise InputError(
            f"The votes look like probabilities or a regressor's outputs, with {len(distinct):,} "
            f"different numbers such as {example:g}: give each member's predicted class, and any "
            "probabilities as proba."
        )


def _encode(*arrays: Labels) -> tuple[Labels, list[Ints]]:
    """Return the sorted labels found in any of `arrays`, and each array as indices into them."""
    found = [pd.factorize(array.ravel()) for array in arrays]
    seen = [np.asarray(labels) for _, labels in found]
    if len({isinstance(label, str) for labels in seen for label in labels}) > 1:
        raise InputError("The labels mix text and numbers: use one kind in the votes and in y.")
    try:
        classes = np.unique(np.concatenate(seen))
    except TypeError:
        raise InputError("The labels are of kinds that cannot be put in order.") from None
    dtype = code_type(len(classes))
    return classes, [
        np.searchsorted(classes, labels).astype(dtype)[codes].reshape(array.shape)
        for array, (codes, _), labels in zip(arrays, found, seen, strict=True)
    ]
