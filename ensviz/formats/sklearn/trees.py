"""Convert between our binary trees and scikit-learn's fitted decision trees.

The layout of scikit-learn's nodes and the attributes of a fitted estimator change between its
releases. So both are copied from a tiny tree that the installed release has just fitted.
"""

import pickle
from collections.abc import Sequence
from copy import copy
from functools import cache, lru_cache
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import entr
from sklearn.base import clone
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from ensviz._utils.arrays import Floats, Ints, Labels
from ensviz.formats.sklearn.nodes import category_bitsets, codes_in_bitset, splits_by_depth
from ensviz.model.tree import Tree

_LEAF, _UNDEFINED = -1, -2
# The values of a node's `split_kind`, which scikit-learn 1.10 added. A leaf has `_LEAF`.
_NUMERIC, _BITSET, _HASH = 0, 1, 2


def read_tree(fitted: Any) -> Tree:
    """Convert a fitted decision tree, including any splits on native categories."""
    if getattr(fitted, "is_categorical_", None) is None:
        return Tree.from_sklearn(fitted)
    nodes, sets = fitted.tree_.__getstate__()["nodes"], {}
    for number in np.flatnonzero(nodes["split_kind"] > _NUMERIC).tolist():
        bitset, feature = nodes["left_cat_bitset"][number], nodes["feature"][number]
        if nodes["split_kind"][number] == _HASH:
            sets[number] = _hashed_left(bitset[0], fitted._categorical_counts[feature])
        else:
            sets[number] = codes_in_bitset(bitset)
    fields = ("left_child", "right_child", "feature", "threshold", "missing_go_to_left")
    left, right, feature, threshold, missing_left = (nodes[name] for name in fields)
    value, rows = fitted.tree_.value[:, 0], nodes["n_node_samples"]
    return Tree.from_children(left, right, feature, threshold, missing_left, value, rows, sets)


def _hashed_left(seed: Any, n_categories: int) -> Ints:
    """Return the codes that an extra tree sends left: those whose "lowbias32" hash is odd."""
    mixed = np.arange(n_categories, dtype=np.uint32) ^ seed
    mixed = (mixed ^ mixed >> 16) * np.uint32(0x7FEB352D)
    mixed = (mixed ^ mixed >> 15) * np.uint32(0x846CA68B)
    return np.flatnonzero((mixed ^ mixed >> 16) & 1)


def forget_generators(estimator: Any) -> Any:
    """Clear an estimator's `random_state` if it is a generator, which pickles as 2.5 kB."""
    if isinstance(getattr(estimator, "random_state", None), np.random.RandomState):
        estimator.random_state = None
    return estimator


def fitted_trees(
    trees: Sequence[Tree], template: Any, n_features: int, classes: Labels | None = None
) -> list[Any]:
    """For each tree, return a fitted estimator like `template` that predicts as the tree does.

    `classes` is None for regression trees. The estimators share all but their nodes, which keeps
    a pickle of them small. They take native categories as `template` does.
    """
    stump = _fitted_stump(n_features, None if classes is None else len(classes))
    member = forget_generators(clone(template))
    vars(member).update(vars(stump) | vars(member))
    member.max_features_ = getattr(template, "max_features_", n_features)
    if classes is not None:
        member.classes_ = classes
    cls, arguments, state = stump.tree_.__reduce__()
    if getattr(template, "is_categorical_", None) is not None:
        copy_category_encoder(template, member)
        arguments = (*arguments[:-1], template._categorical_counts)
    criterion = None if classes is None else member.criterion
    members = [copy(member) for _ in trees]
    for each, tree in zip(members, trees, strict=True):
        each.tree_ = _written(tree, cls(*arguments), state, criterion)
    return members


def copy_category_encoder(source: Any, target: Any) -> None:
    """Make the tree or forest `target` turn native categories into codes as `source` does."""
    for name in ("is_categorical_", "_categorical_counts", "_preprocessor", "_categorical_encoder"):
        setattr(target, name, getattr(source, name))


def fill_forest(forest: Any, members: list[Any], classes: Labels | None) -> None:
    """Give an unfitted forest or bagging its members, and all else that predicting needs."""
    forest.n_estimators, forest.estimators_ = len(members), members
    forest.estimator_ = clone(members[0]) if forest.estimator is None else forest.estimator
    forest.n_features_in_ = members[0].n_features_in_
    if classes is not None:
        forest.classes_, forest.n_classes_ = classes.copy(), len(classes)
    if hasattr(forest, "categorical_features"):
        forest.is_categorical_ = None


@lru_cache(maxsize=8)
def _fitted_stump(n_features: int, n_classes: int | None) -> Any:
    """Fit a tree of at most one split. It is a regressor if `n_classes` is None."""
    rows = np.arange(2 * (n_classes or 1) + 2, dtype=np.int32)
    X = sparse.csc_array((rows + 1.0, (rows, np.zeros_like(rows))), (len(rows), n_features))
    learner = DecisionTreeClassifier if n_classes else DecisionTreeRegressor
    return learner(max_depth=1, random_state=0).fit(X, rows % (n_classes or 2))


def _written(tree: Tree, empty: Any, state: dict[str, Any], criterion: str | None) -> Any:
    """Fill an empty `sklearn.tree._tree.Tree`, whose pickled state is laid out like `state`."""
    is_leaf, levels = tree.is_leaf, splits_by_depth(tree)
    # Zeros fill the padding between fields too, so that equal trees give equal bytes.
    nodes = np.zeros(tree.n_nodes, state["nodes"].dtype)
    nodes["left_child"] = np.where(is_leaf, _LEAF, tree.first_child)
    nodes["right_child"] = np.where(is_leaf, _LEAF, tree.first_child + 1)
    nodes["feature"] = np.where(is_leaf, _UNDEFINED, tree.feature)
    nodes["threshold"] = np.where(is_leaf, _UNDEFINED, tree.threshold)
    nodes["missing_go_to_left"] = tree.missing_left
    nodes["impurity"] = _impurity(tree.value, criterion) if criterion else _variance(tree, levels)
    nodes["weighted_n_node_samples"] = rows = np.maximum(tree.rows, 1)
    nodes["n_node_samples"] = np.rint(rows)
    if "split_kind" in nodes.dtype.names:
        nodes["split_kind"] = np.where(is_leaf, _LEAF, _NUMERIC)
        at, bitsets = category_bitsets(tree)
        nodes["split_kind"][at], nodes["left_cat_bitset"][at] = _BITSET, bitsets
        nodes["threshold"][at] = -np.inf
    values = np.ascontiguousarray(tree.value[:, None], dtype=float)
    sizes = {"max_depth": len(levels), "node_count": tree.n_nodes}
    empty.__setstate__(state | sizes | {"nodes": nodes, "values": values})
    return empty


def _impurity(proba: Floats, criterion: str) -> Any:
    if criterion == "gini":
        return (proba * (1 - proba)).sum(axis=1)
    return entr(proba).sum(axis=1) / np.log(2)


def _variance(tree: Tree, levels: list[Ints]) -> Floats:
    """Return the variance of the leaves' values below each node, for `feature_importances_`."""
    squares, rows, mean = np.zeros(tree.n_nodes), np.maximum(tree.rows, 1), tree.value[:, 0]
    for splits in reversed(levels):
        left, right = tree.first_child[splits], tree.first_child[splits] + 1
        gain = (mean[left] - mean[right]) ** 2 / (1 / rows[left] + 1 / rows[right])
        squares[splits] = gain + squares[left] + squares[right]
    return np.asarray(squares / rows)


@cache
def _pickled_sizes(n_classes: int) -> tuple[float, float]:
    """Measure the bytes that the installed scikit-learn pickles for each tree and for each node."""
    stump = _fitted_stump(1, n_classes)
    state = stump.tree_.__getstate__()
    per_node = (state["nodes"].nbytes + state["values"].nbytes) / state["node_count"]
    # The first tree of a pickle also spells out the names that later ones only refer to.
    trees = fitted_trees([Tree.from_sklearn(stump)] * 2, stump, 1, stump.classes_)
    second = len(pickle.dumps(trees, protocol=5)) - len(pickle.dumps(trees[:1], protocol=5))
    return second - per_node * state["node_count"], per_node


def tree_bytes(nodes: float, trees: float, n_classes: int) -> float:
    """Return the size in a pickle of so many classification trees, with so many nodes in all."""
    per_tree, per_node = _pickled_sizes(n_classes)
    return trees * per_tree + nodes * per_node
