"""What scikit-learn's two kinds of tree store in a node, beyond what our `Tree` holds."""

from typing import Any

import numpy as np

from ensviz._utils.arrays import Ints
from ensviz.model.tree import SplitKind, Tree

# scikit-learn stores a set of categories as this many bits, in words of 32.
BITSET_SIZE = 256


def codes_in_bitset(bitset: Any) -> Ints:
    """Return the category codes that a bitset holds."""
    return np.flatnonzero(np.unpackbits(bitset.astype("<u4").view(np.uint8), bitorder="little"))


def category_bitsets(tree: Tree) -> tuple[Ints, Any]:
    """Return the nodes that split on categories, and a bitset of the codes that each sends left."""
    nodes = np.flatnonzero(tree.kind == SplitKind.CATEGORY_SET)
    sets = tree.category_sets[tree.threshold[nodes].astype(np.intp), :BITSET_SIZE]
    bits = np.zeros((len(nodes), BITSET_SIZE), bool)
    bits[:, : sets.shape[1]] = sets
    return nodes, np.packbits(bits, axis=1, bitorder="little").view("<u4").astype(np.uint32)


def splits_by_depth(tree: Tree) -> list[Ints]:
    """Return the split nodes of a binary tree, with one array for each depth from the root down."""
    levels: list[Ints] = []
    nodes: Ints = np.zeros(1, np.intp)
    while len(nodes := nodes[tree.first_child[nodes] >= 0]):
        levels.append(nodes)
        left = tree.first_child[nodes]
        nodes = np.concatenate([left, left + 1])
    return levels
