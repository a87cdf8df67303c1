"""Write any `TreeEnsemble` as ONNX nodes.

We write the trees ourselves, because skl2onnx sends every missing value to the right, whatever
the tree says. Classifiers use the operator for regression too, since runtimes differ over what
the one for classification does with two classes.
"""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from ensviz._utils.arrays import Floats
from ensviz.formats.boosters.rounds import in_rounds
from ensviz.formats.onnx.graph import ML, Graph
from ensviz.formats.wrappers import Threshold
from ensviz.model import SplitKind, Tree, TreeEnsemble
from ensviz.model.prediction import in_single_precision

# ONNX sums in single precision, so probabilities this close count as a tie.
_TIE = 5e-7
# onnxruntime merges neighbouring tests for equality with a small whole number if their children
# look alike, and its comparison overlooks some differences. So no code is left a whole number.
_CODE_SHIFT = 0.5


def write_classifier(
    graph: Graph, matrix: str, ensemble: TreeEnsemble, threshold: Threshold | None = None
) -> bytes:
    """Finish a graph with the outputs `label` and `probabilities`, and return its bytes.

    `matrix` is the tensor of `ensemble.dtype` that the ensemble takes. The label is the likeliest
    class unless there is a `threshold`. The metadata `classes` gives the order of the columns.
    """
    assert ensemble.classes is not None
    labels = np.array(ensemble.classes.tolist())
    labels = labels if labels.dtype.kind in "biuf" else labels.astype(str).astype(object)
    graph.metadata["classes"] = labels.tolist()
    scores = _raw_scores(graph, matrix, ensemble)
    proba = scores if ensemble.link == "identity" else graph.add("Softmax", scores, axis=1)
    if threshold is not None:
        positive = graph.add("Gather", proba, graph.constant(threshold.positive, "i8"), axis=1)
        reaches = graph.add(
            "GreaterOrEqual", positive, graph.constant(threshold.value - _TIE, "f4")
        )
        index, labels = (
            graph.cast(reaches, "i8"),
            labels[[1 - threshold.positive, threshold.positive]],
        )
    else:
        if ensemble.weights is not None:  # votes often tie, and then the lowest class wins
            top = graph.add("ReduceMax", scores, graph.constant([1], "i8"))
            level = graph.add("Sub", top, graph.constant(_TIE * ensemble.weights.sum(), "f4"))
            scores = graph.cast(graph.add("Greater", scores, level), "f4")
        index = graph.add("ArgMax", scores, axis=1, keepdims=0)
    label = graph.add("Gather", graph.constant(labels, labels.dtype), index)
    return graph.serialise(
        graph.output("label", label, labels.dtype, [None]),
        graph.output("probabilities", proba, "f4", [None, len(labels)]),
    )


def write_values(graph: Graph, matrix: str, ensemble: TreeEnsemble) -> str:
    """Add a regressor's trees and link, and return its (rows, 1) float32 predictions."""
    scores = _raw_scores(graph, matrix, ensemble)
    return graph.add("Exp", scores) if ensemble.link == "log" else scores


def _raw_scores(graph: Graph, matrix: str, ensemble: TreeEnsemble) -> str:
    """Add the trees, and return their float32 sums with the base score.

    A logit comes second, after a column of zeros, so that a softmax gives both probabilities.
    """
    if not len(ensemble.trees):  # the operator needs one, so it gets a single leaf of 0
        ensemble = replace(ensemble, trees=in_rounds([[]], np.zeros(1)), tree_outputs=None)
    first_output = int(ensemble.link == "logit")
    parts = defaultdict(list)
    for number, tree in enumerate(ensemble.trees):
        values = tree.value * (1 if ensemble.weights is None else ensemble.weights[number])
        output = 0 if ensemble.tree_outputs is None else ensemble.tree_outputs[number]
        nodes = _nodes(tree, ensemble.n_categories)
        targets = _targets(tree, values, first_output + output)
        for prefix, arrays in (("nodes", nodes), ("target", targets)):
            arrays["treeids"] = np.full(len(arrays["nodeids"]), number)
            for name, array in arrays.items():
                parts[f"{prefix}_{name}"].append(array)
    base_score = np.append(np.zeros(first_output), ensemble.base_score)
    columns = {name: np.concatenate(arrays) for name, arrays in parts.items()}
    attributes = _attributes(graph, columns, ensemble.dtype)
    if (ensemble.n_categories > 0).any():
        shifts = graph.constant((ensemble.n_categories > 0) * _CODE_SHIFT, ensemble.dtype)
        matrix = graph.add("Add", matrix, shifts)
    size = len(base_score)
    sums = graph.add("TreeEnsembleRegressor", matrix, domain=ML, n_targets=size, **attributes)
    return graph.add("Add", sums, graph.constant(base_score, "f4")) if base_score.any() else sums


def _attributes(graph: Graph, columns: dict[str, Any], dtype: Any) -> dict[str, Any]:
    """Return the operator's attributes for the nodes and targets, in as few bytes as will do."""
    thresholds = columns.pop("nodes_values")
    if not columns["nodes_missing_value_tracks_true"].any():
        del columns["nodes_missing_value_tracks_true"]
    attributes = {name: column.tolist() for name, column in columns.items()}
    if dtype == np.float32:
        return attributes | {"nodes_values": in_single_precision(thresholds).tolist()}
    return attributes | {"nodes_values_as_tensor": graph.onnx.numpy_helper.from_array(thresholds)}


def _targets(tree: Tree, values: Floats, first_output: int) -> dict[str, Any]:
    """List the leaves' values. A 0 is left out, but for one, since no list may be empty."""
    is_listed = (values != 0) & tree.is_leaf[:, None]
    is_listed[tree.is_leaf.argmax(), 0] |= not is_listed.any()
    leaves, outputs = np.nonzero(is_listed)
    return {"nodeids": leaves, "ids": outputs + first_output, "weights": values[leaves, outputs]}


def _nodes(tree: Tree, n_categories: Any) -> dict[str, Any]:
    """List a tree's nodes.

    A split on a set of categories becomes a chain of tests for one code each, which all share one
    child. The chain lists the codes of whichever side has fewer.
    """
    is_split = ~tree.is_leaf
    nodes = {
        "modes": np.array(["LEAF", "BRANCH_LEQ", "BRANCH_EQ"])[tree.kind],
        "featureids": tree.feature * is_split,
        "values": np.where(is_split, tree.threshold, 0.0),
        "truenodeids": tree.first_child * is_split,
        "falsenodeids": (tree.first_child + 1) * is_split,
        "missing_value_tracks_true": tree.missing_left.astype(np.intp),
    }
    chains = {}
    for node in np.flatnonzero(tree.kind == SplitKind.CATEGORY_SET).tolist():
        is_left = np.isin(np.arange(n_categories[tree.feature[node]]), tree.left_categories(node))
        if is_left.mean() > 0.5:
            is_left = ~is_left
            nodes["truenodeids"][node] += 1
            nodes["falsenodeids"][node] -= 1
            nodes["missing_value_tracks_true"][node] ^= 1
        chains[node] = np.flatnonzero(is_left) if is_left.any() else np.array([-1])
    # The further tests of a chain start as copies of its first, and come after the tree's nodes.
    copies = [node for node, codes in chains.items() for _ in codes[1:]]
    nodes = {name: np.append(array, array[copies]) for name, array in nodes.items()}
    end = tree.n_nodes
    for node, codes in chains.items():
        chain = [node, *range(end, end + len(codes) - 1)]
        nodes["values"][chain], nodes["falsenodeids"][chain[:-1]] = codes, chain[1:]
        end += len(codes) - 1
    is_code = (nodes["modes"] != "LEAF") & (n_categories[nodes["featureids"]] > 0)
    nodes["values"] += is_code * _CODE_SHIFT
    return nodes | {"nodeids": np.arange(end)}
