"""Split rows into training, pruning and test sets, stratified by class.

The training rows fit the members, the pruning rows choose among them, and the test rows score that
choice.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from scipy import sparse

from ensviz._utils.arrays import Ints
from ensviz._utils.errors import InputError, unknown

PRUNE_ON = ("held-out", "training")


@dataclass(frozen=True, eq=False)
class Split:
    """Hold the sorted indices of the training, pruning and test rows."""

    train: Ints
    prune: Ints
    test: Ints


def make_splits(
    codes: Ints,
    seed: int,
    shares: Sequence[int] = (1, 1, 1),
    prune_on: str = "held-out",
    groups: Ints | None = None,
) -> list[Split]:
    """Return stratified splits in the proportions `shares`, which are train:prune:test.

    `codes` holds each row's class. With `prune_on="held-out"` there are six splits, where 0 and 1
    share their training rows, as do 2 and 3, and 4 and 5. With "training" there is one split for
    each distinct test set of those six, and all the other rows both train and prune. With `groups`,
    each group's rows stay in one part.
    """
    if prune_on not in PRUNE_ON:
        raise unknown("choice of pruning rows", prune_on, PRUNE_ON)
    if len(shares) != 3 or not all(isinstance(each, Integral) and each > 0 for each in shares):
        raise InputError(f"The split must be three whole numbers from 1 up, not {shares!r}.")
    if len(np.unique(codes)) == 1:
        raise InputError("The data hold one class only, and classifying needs at least two.")

    strata = group_classes(codes, groups)
    splits = [
        Split(*(rows_of(part, groups) for part in vars(each).values()))
        for each in _rotations(_stratified_thirds(strata, np.random.default_rng(seed)), shares)
    ]
    if any(min(len(each.train), len(each.prune), len(each.test)) < 2 for each in splits):
        raise InputError(
            f"Too few {'rows' if groups is None else 'groups'}: splitting {len(strata)} as "
            f"{':'.join(map(str, shares))} leaves fewer than 2 rows for training, pruning "
            "or testing."
        )
    if prune_on == "held-out":
        return splits
    tests = {each.test.tobytes(): each.test for each in splits}.values()
    rests = [np.delete(np.arange(len(codes)), test) for test in tests]
    return [Split(rest, rest, test) for rest, test in zip(rests, tests, strict=True)]


def make_halves(
    codes: Ints, seed: int, shares: Sequence[int], groups: Ints | None = None
) -> list[Split]:
    """Return six stratified splits into pruning and test rows, with no training rows.

    These serve members that are already trained. `shares` are prune:test. Each of three shuffles is
    cut once from each end.
    """
    strata = group_classes(codes, groups)
    n = len(strata)
    if len(np.unique(codes)) < 2:
        raise InputError("The true class has one value only, and pruning needs at least two.")
    if n < 4:
        unit = "rows" if groups is None else "groups"
        raise InputError(f"Too few {unit}: pruning and testing need 4, and there are {n}.")
    cut = int(np.clip(round(n * shares[0] / sum(shares)), 2, n - 2))
    rng = np.random.default_rng(seed)
    splits = []
    for _ in range(3):
        # Each class is spread evenly from 0 to 1, so that any cut is stratified.
        position = np.empty(n)
        for rows in (np.flatnonzero(strata == label) for label in np.unique(strata)):
            position[rows] = (rng.permutation(len(rows)) + rng.random()) / len(rows)
        order = np.argsort(position, kind="stable")
        for rows in (order, order[::-1]):
            parts = rows[:0], np.sort(rows[:cut]), np.sort(rows[cut:])
            splits.append(Split(*(rows_of(part, groups) for part in parts)))
    return splits


def hold_out(codes: Ints, share: float, seed: int, groups: Ints | None = None) -> tuple[Ints, Ints]:
    """Return sorted training and held-out rows, holding out about the fraction `share`.

    The split is stratified, and every class keeps at least one training row.
    """
    rng = np.random.default_rng(seed)
    strata = group_classes(codes, groups)
    by_class = _shuffle_within_classes(strata, rng)
    order = _interleave(by_class, strata[by_class], rng)
    eligible = np.delete(order, np.unique(strata[order], return_index=True)[1])
    held = rows_of(np.sort(eligible[::-1][: round(share * len(strata))]), groups)
    return np.delete(np.arange(len(codes)), held), held


def group_classes(codes: Ints, groups: Ints | None) -> Ints:
    """Return each group's commonest class, to stratify groups by.

    The result has shape (groups,). Without `groups`, each row is its own group.
    """
    if groups is None:
        return codes
    counts = sparse.coo_array(
        (np.ones(len(codes)), (np.unique(groups, return_inverse=True)[1], codes))
    )
    return np.asarray(counts.tocsr().argmax(axis=1))


def rows_of(chosen: Ints, groups: Ints | None) -> Ints:
    """Return the rows of the groups whose indices into `group_classes` are `chosen`."""
    return chosen if groups is None else np.flatnonzero(np.isin(groups, np.unique(groups)[chosen]))


def _shuffle_within_classes(codes: Ints, rng: np.random.Generator) -> Ints:
    shuffled = rng.permutation(len(codes))
    return shuffled[np.argsort(codes[shuffled], kind="stable")]


def _stratified_thirds(codes: Ints, rng: np.random.Generator) -> list[Ints]:
    """Split the rows into stratified thirds, ordered so that any slice is stratified too."""
    by_class = _shuffle_within_classes(codes, rng)
    thirds = [by_class[third::3] for third in range(3)]
    return [_interleave(part, codes[part], rng) for part in thirds]


def _interleave(rows: Ints, sorted_codes: Ints, rng: np.random.Generator) -> Ints:
    """Reorder `rows` so that each class is evenly spaced from end to end."""
    _, starts, counts = np.unique(sorted_codes, return_index=True, return_counts=True)
    rank = np.arange(len(rows)) - np.repeat(starts - rng.random(len(counts)), counts)
    return rows[np.argsort(rank / np.repeat(counts, counts), kind="stable")]


def _rotations(thirds: list[Ints], shares: Sequence[int]) -> list[Split]:
    """Return six splits, by rotating the thirds and swapping the pruning and test rows."""
    train, prune, test = shares
    splits = []
    for turn in range(3):
        turned = thirds[turn:] + thirds[:turn]
        circle = np.concatenate(turned)
        # Measured third by third, so that equal shares cut exactly between the thirds.
        edges = np.cumsum([0, *map(len, turned)])
        marks = 3 * np.array([train, train + prune, train + test]) / sum(shares)
        end, prune_first, test_first = np.interp(marks, range(4), edges).round().astype(int)
        rows = np.sort(circle[:end])
        splits += [
            Split(rows, np.sort(circle[end:prune_first]), np.sort(circle[prune_first:])),
            Split(rows, np.sort(circle[test_first:]), np.sort(circle[end:test_first])),
        ]
    return splits
