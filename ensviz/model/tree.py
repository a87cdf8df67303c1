"""A decision tree as plain arrays, wherever it was grown. `prediction` sends rows down it."""

from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any, Self

import numpy as np

from ensviz._utils.arrays import Bools, Floats, Ints
from ensviz._utils.lazy import cached_property
from ensviz._utils.pickling import stable_name


class SplitKind(IntEnum):
    """How a node chooses a child for a row that has a value for the node's feature."""

    LEAF = 0
    THRESHOLD = 1  # the first of two children takes values that are at most the threshold
    CATEGORY_SET = 2  # the first of two children takes the category codes in a set
    MULTIWAY = 3  # each category code has a child of its own, as in C4.5


def _no_category_sets() -> Bools:
    return np.zeros((0, 0), bool)


@stable_name()
@dataclass(frozen=True, eq=False)
class Tree:
    """A tree whose arrays have one entry for each node.

    Node 0 is the root. A node's children lie side by side, somewhere after it.
    """

    kind: Ints  # a SplitKind, as int8
    first_child: Ints  # -1 at a leaf
    n_children: Ints
    feature: Ints
    threshold: Floats  # for a CATEGORY_SET split, its row in `category_sets`
    # The share that this node takes of a row with no value for its parent's feature. It is 0 or 1,
    # except in C4.5, which spreads such a row over all the children.
    missing: Floats
    # (nodes, outputs): class probabilities, a regression value or a boosting score. Only the
    # leaves' values are used to predict, and a saved tree keeps no others.
    value: Floats
    rows: Floats  # how many training rows reached the node, or 0 if that is not known
    # (sets, codes): which codes go to the first child. Any other code goes to the second.
    category_sets: Bools = field(default_factory=_no_category_sets)

    @classmethod
    def from_children(
        cls,
        left: Ints,
        right: Ints,
        feature: Ints,
        threshold: Floats,
        missing_left: Any,
        value: Floats,
        rows: Any,
        category_sets: dict[int, Any] | None = None,
    ) -> Self:
        """Build a binary tree from arrays in which children lie anywhere after their parent.

        `left` is negative at a leaf. `category_sets` maps each node that splits on categories to
        the codes that it sends left.
        """
        splits = np.flatnonzero(left >= 0)
        kind = (left >= 0).astype(np.int8)
        sets = _no_category_sets()
        if category_sets:
            nodes, threshold = list(category_sets), threshold.astype(float)
            kind[nodes], threshold[nodes] = SplitKind.CATEGORY_SET, np.arange(len(nodes))
            width = 1 + max(max(codes, default=0) for codes in category_sets.values())
            sets = np.zeros((len(nodes), width), bool)
            for row, codes in zip(sets, category_sets.values(), strict=True):
                row[list(codes)] = True
        # The children of the k-th split become nodes 2k + 1 and 2k + 2.
        order = np.zeros(len(left), dtype=np.intp)
        order[1::2], order[2::2] = left[splits], right[splits]
        first_child = np.full(len(order), -1, dtype=np.int32)
        first_child[splits] = np.arange(1, len(order), 2)
        first_child = first_child[order]
        missing = np.zeros(len(order))
        missing[1::2] = missing_left[splits]
        missing[2::2] = 1 - missing[1::2]
        return cls(
            kind[order],
            first_child,
            np.where(first_child < 0, np.int32(0), np.int32(2)),
            np.maximum(feature[order], 0).astype(np.int32),
            threshold[order],
            missing,
            value.take(order, axis=0),
            rows[order].astype(float),
            sets,
        )

    @classmethod
    def from_sklearn(cls, fitted: Any) -> Self:
        """Read a fitted scikit-learn tree that splits on thresholds only."""
        nodes = fitted.tree_
        return cls.from_children(
            nodes.children_left,
            nodes.children_right,
            nodes.feature,
            nodes.threshold,
            nodes.missing_go_to_left,
            nodes.value[:, 0],
            nodes.n_node_samples,
        )

    @classmethod
    def from_stored(cls, proba: Floats, **arrays: Any) -> Self:
        """Build a tree from the arrays that our files hold, where NaN marks a multiway split."""
        is_split, is_multiway = arrays["first_child"] >= 0, np.isnan(arrays["threshold"])
        kind = np.where(is_multiway, SplitKind.MULTIWAY, SplitKind.THRESHOLD) * is_split
        return cls(kind.astype(np.int8), value=proba, **arrays)

    def to_stored(self) -> dict[str, Any]:
        """Return the arrays for `from_stored`. The tree must have no category sets."""
        names = ("first_child", "n_children", "feature", "threshold", "missing", "rows")
        return {name: getattr(self, name) for name in names} | {"proba": self.value}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "proba" in state:  # pickled by version 0.2, perhaps with its cached properties
            stored = {name: state[name] for name in state.keys() - {"label", "is_binary"}}
            state = vars(Tree.from_stored(**stored))
        vars(self).update(state)

    def within(self, features: Ints | None, codes: Ints, n_classes: int) -> Self:
        """Renumber the tree's features and classes as those of the ensemble that it belongs to.

        The tree saw `features` (None for all), and its classes are `codes` among `n_classes`.
        """
        value = self.value
        if len(codes) < n_classes:
            value = np.zeros((self.n_nodes, n_classes))
            value[:, codes] = self.value
        feature = self.feature if features is None else features[self.feature].astype(np.int32)
        return replace(self, feature=feature, value=value)

    def left_categories(self, node: int) -> Ints:
        """Return the codes that a CATEGORY_SET split sends to its first child."""
        return np.flatnonzero(self.category_sets[int(self.threshold[node])])

    @property
    def n_nodes(self) -> int:
        return len(self.kind)

    @property
    def n_leaves(self) -> int:
        return int(np.count_nonzero(self.is_leaf))

    @property
    def is_leaf(self) -> Bools:
        return np.asarray(self.kind == SplitKind.LEAF)

    @property
    def missing_left(self) -> Bools:
        """(nodes,) whether a binary split sends a missing value to its first child."""
        return np.asarray(~self.is_leaf & (self.missing[self.first_child] > 0))

    @property
    def depth(self) -> int:
        """The greatest number of splits above any leaf."""
        splits = np.flatnonzero(self.first_child >= 0)
        splits = splits[np.argsort(self.first_child[splits])]
        ancestor = np.append(0, np.repeat(splits, self.n_children[splits]))
        steps = np.minimum(np.arange(self.n_nodes), 1)
        while ancestor.any():  # each round doubles how far up every node has counted
            steps, ancestor = steps + steps[ancestor], ancestor[ancestor]
        return int(steps.max())

    @cached_property
    def label(self) -> Ints:
        """(nodes,) the likeliest class of a classification tree. Ties go to the lowest."""
        return np.asarray(self.value.argmax(axis=1))

    @cached_property
    def is_binary(self) -> bool:
        """Whether every split has two children, and every row reaches exactly one leaf."""
        return not ((self.kind == SplitKind.MULTIWAY).any() or (self.missing % 1).any())
