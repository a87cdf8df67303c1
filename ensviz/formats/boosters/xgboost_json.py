"""Convert between trees and the records of XGBoost's JSON model format.

XGBoost sends a value left if it is *below* the split condition, in single precision, and sends the
categories that a split lists *right*. Our first child takes the listed categories, so the children
of such a split change places on the way in and on the way out.
"""

from itertools import pairwise
from typing import Any

import numpy as np

from ensviz._utils.arrays import Ints, Labels
from ensviz.formats.boosters.rounds import covers_and_gains
from ensviz.model import SplitKind, Tree
from ensviz.model.prediction import in_single_precision

Record = dict[str, Any]

_NO_PARENT = 2**31 - 1
_FAR_BEYOND = 1000  # a code that lies this far beyond the known ones is taken never to occur
_LARGEST = np.finfo(np.float32).max


def listed_categories(record: Record) -> dict[int, list[int]]:
    """Map each categorical split of a tree to the codes that it lists."""
    keys = ("categories_nodes", "categories_segments", "categories_sizes")
    return {
        node: record["categories"][start : start + size]
        for node, start, size in zip(*(record[key] for key in keys), strict=True)
    }


def category_names(record: Record) -> Labels:
    """Decode one feature's stored categories, which are numbers or UTF-8 text."""
    if "offsets" not in record:
        return np.array(record["values"])
    data = bytes(value % 256 for value in record["values"])
    names = [data[start:end].decode(errors="replace") for start, end in pairwise(record["offsets"])]
    return np.array(names, object)


def read_tree(record: Record, scale: float, hessian_per_row: float) -> Tree:
    """Convert one tree, and multiply its values by `scale`.

    XGBoost stores sums of Hessians and no row counts. Dividing by `hessian_per_row` gives the
    counts, unless it is NaN or the quotients are not whole numbers, as with sample weights.
    """
    children = np.array([record["left_children"], record["right_children"]])
    sets, is_listed = listed_categories(record), np.array(record["split_type"], bool)
    children = np.where(is_listed, children[::-1], children)
    # Pruning leaves unreachable nodes behind, so the nodes are numbered anew from the root.
    order, pairs = [0], children.T.tolist()
    for node in order:
        if pairs[node][0] >= 0:
            order += pairs[node]
    is_split = children[0, order] >= 0
    left = np.where(is_split, 2 * np.cumsum(is_split) - 1, -1)

    condition = np.array(record["split_conditions"], np.float32)[order]
    hessian = np.array(record["sum_hessian"], float)[order] / hessian_per_row
    are_counts = np.allclose(hessian, np.rint(hessian), rtol=1e-5, atol=0.01)
    return Tree.from_children(
        left,
        left + 1,
        np.array(record["split_indices"])[order] * is_split,
        np.nextafter(condition, -_LARGEST).astype(float),
        (np.array(record["default_left"], bool) != is_listed)[order],
        scale * np.where(is_split, 0, condition.astype(float))[:, None],
        np.rint(hessian) if are_counts else np.zeros(len(order)),
        {new: sets[old] for new, old in enumerate(order) if old in sets and is_split[new]},
    )


def write_tree(tree: Tree, number: int, n_categories: Ints) -> Record:
    """Convert one tree back. A categorical feature's last code stands for all unknown codes."""
    is_listed = tree.kind == SplitKind.CATEGORY_SET
    is_swapped, sets = np.zeros(tree.n_nodes, bool), {}
    for node in np.flatnonzero(is_listed).tolist():
        n_codes = int(n_categories[tree.feature[node]])
        goes_first = np.isin(np.arange(n_codes), tree.left_categories(node))
        # Unknown codes cannot be listed, so the list holds the side that they do not take.
        is_swapped[node] = not goes_first[-1]
        # A split that parts only the missing values from the rest must still list some code.
        sets[node] = np.flatnonzero(goes_first != goes_first[-1]).tolist() or [
            n_codes + _FAR_BEYOND
        ]
    # XGBoost's predictor takes the right child to lie just after the left one.
    order, parents, first_child = [0], [_NO_PARENT], tree.first_child.tolist()
    for new, old in enumerate(order):
        if (first := first_child[old]) >= 0:
            order += [first + 1, first] if is_swapped[old] else [first, first + 1]
            parents += [new, new]
    is_split = ~tree.is_leaf[order]
    left = np.where(is_split, 2 * np.cumsum(is_split) - 1, -1)

    above = np.nextafter(in_single_precision(tree.threshold), _LARGEST)
    condition = np.where(tree.is_leaf, tree.value[:, 0], np.where(is_listed, 0, above))
    rows, gains = covers_and_gains(tree)
    listed = {new: sets[old] for new, old in enumerate(order) if old in sets}
    sizes = [len(codes) for codes in listed.values()]
    return {
        "base_weights": [0.0] * len(order),  # only training uses them
        "categories": [code for codes in listed.values() for code in codes],
        "categories_nodes": list(listed),
        "categories_segments": np.cumsum([0, *sizes])[:-1].tolist(),
        "categories_sizes": sizes,
        "default_left": (tree.missing_left != is_swapped)[order].astype(int).tolist(),
        "id": number,
        "left_children": left.tolist(),
        "loss_changes": gains[order].tolist(),
        "parents": parents,
        "right_children": (left + is_split).tolist(),
        "split_conditions": _shortest(condition[order]),
        "split_indices": (tree.feature[order] * is_split).tolist(),
        "split_type": is_listed[order].astype(int).tolist(),
        "sum_hessian": rows[order].astype(float).tolist(),
        "tree_param": {
            "num_deleted": "0",
            "num_feature": str(len(n_categories)),
            "num_nodes": str(len(order)),
            "size_leaf_vector": "1",
        },
    }


def _shortest(values: Any) -> list[float]:
    """Round to single precision, with the fewest digits: XGBoost's parser is exact only then."""
    return [float(text) for text in values.astype(np.float32).astype(str)]
