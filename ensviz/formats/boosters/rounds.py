"""Lay out trees as LightGBM and XGBoost store them: in rounds of one tree for each output."""

from dataclasses import replace
from itertools import zip_longest

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz.model import Tree, TreeEnsemble


def trees_by_output(ensemble: TreeEnsemble) -> tuple[list[list[Tree]], Floats]:
    """Return each output's trees, and the base score. A tree of one leaf joins the base score."""
    base_score = ensemble.base_score.astype(float)
    groups: list[list[Tree]] = [[] for _ in base_score]
    for number, tree in enumerate(ensemble.trees):
        output = 0 if ensemble.tree_outputs is None else ensemble.tree_outputs[number]
        if tree.n_nodes == 1:
            base_score[output] += tree.value[0, 0]
        else:
            groups[output].append(tree)
    return groups, base_score


def in_rounds(groups: list[list[Tree]], offsets: Floats) -> list[Tree]:
    """Interleave the outputs' trees, and add each output's offset to its first tree.

    There is at least one round. An output that has run out of trees gets a single leaf of 0.
    """
    no_child, zero = np.array([-1]), np.zeros(1)
    padding = Tree.from_children(no_child, no_child, no_child, zero, zero, zero[:, None], zero + 1)
    rounds = zip_longest(*(group or [padding] for group in groups), fillvalue=padding)
    trees = [tree for one_round in rounds for tree in one_round]
    for output, offset in enumerate(offsets):
        trees[output] = replace(trees[output], value=trees[output].value + offset)
    return trees


def covers_and_gains(tree: Tree) -> tuple[Ints, Floats]:
    """Return each node's number of rows, and the squared error that its split removes.

    SHAP needs positive counts that add up, and the libraries' feature importances need the gains.
    A gain keeps two digits, since every further digit costs a byte for each split.
    """
    rows = np.maximum(np.rint(tree.rows), 1).tolist()
    mean, gains = tree.value[:, 0].tolist(), [0.0] * tree.n_nodes
    for node, left in reversed(list(enumerate(tree.first_child.tolist()))):
        if left >= 0:
            rows[node] = rows[left] + rows[left + 1]
            share, step = rows[left] / rows[node], mean[left] - mean[left + 1]
            mean[node] = mean[left + 1] + share * step
            gains[node] = float(f"{share * rows[left + 1] * step * step:.2g}")
    # The libraries hold gains in single precision, and LightGBM counts no split whose gain is 0.
    return np.array(rows, np.int64), np.clip(gains, 1e-30, 1e30) * ~tree.is_leaf
