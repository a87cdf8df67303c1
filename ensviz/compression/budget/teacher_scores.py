"""Ask the teacher about many rows at once.

`model.prediction` would give the same, but a large boosted model on tens of thousands of rows
would then take longer than all the rest of the search. So this uses a compiled loop.
"""

from itertools import pairwise
from typing import Any

import numpy as np

from ensviz._utils.arrays import Floats
from ensviz._utils.compiled import kernel
from ensviz._utils.progress import checkpoint
from ensviz._utils.threads import map_in_threads
from ensviz.compression.budget.kernels import SEARCH_NAME
from ensviz.model import SplitKind, Tree, TreeEnsemble
from ensviz.model.links import predictions_from_raw

_BLOCK_ROWS = 1024  # walked together, few enough to stay in the processor's cache
_TASK_ROWS = 20_000
_index = np.uint64


def predict(model: TreeEnsemble, X: Floats) -> Floats:
    """Return what `model.predict` does, for a dense matrix and binary trees."""
    raw = np.tile(model.base_score.astype(float), (len(X), 1))
    cuts = np.linspace(0, len(X), 3 if len(X) > _TASK_ROWS else 2).astype(int)
    parts = [(X[a:b].astype(float), raw[a:b]) for a, b in pairwise(cuts)]
    for first in range(0, len(model.trees), 32):
        checkpoint(first / len(model.trees))
        numbers = range(first, min(first + 32, len(model.trees)))
        batch = [_arrays(model, number, model.trees[number]) for number in numbers]

        def add_batch(part: tuple[Floats, Floats], batch: list[Any] = batch) -> None:
            scratch = np.empty((2, _BLOCK_ROWS), np.uint32)
            for nodes, threshold, right, value, output in batch:
                _add_tree(*part, nodes, threshold, right, value, output, scratch)

        map_in_threads(add_batch, parts)
    return predictions_from_raw(raw, model.link)


def _arrays(model: TreeEnsemble, number: int, tree: Tree) -> tuple[Any, ...]:
    by_set = tree.kind == SplitKind.CATEGORY_SET
    # The last column is for a code that no set lists.
    right = np.pad(~tree.category_sets, (0, 1), constant_values=True).astype(np.uint8)
    nodes = np.column_stack(
        [tree.first_child.clip(min=0), tree.feature, ~tree.missing_left, by_set]
    )
    value = tree.value * (1.0 if model.weights is None else model.weights[number])
    output = 0 if model.tree_outputs is None else int(model.tree_outputs[number])
    threshold = np.array(tree.threshold, float)
    return nodes.astype(np.uint32), threshold, right, np.ascontiguousarray(value, float), output


@kernel(SEARCH_NAME, allocates=False)
def _add_tree(
    X: Any, raw: Any, nodes: Any, threshold: Any, right: Any, value: Any, output: int, scratch: Any
) -> None:
    """Add one tree's values to `raw`. A node is (child, feature, missing goes right, is a set)."""
    at, walking, other = scratch[0], scratch[1], right.shape[1] - 1
    for start in range(0, len(X), _BLOCK_ROWS):
        block = X[start : start + _BLOCK_ROWS]
        for p in range(len(block)):
            at[p], walking[p] = 0, p
        count = _index(len(block) if nodes[0, 0] else 0)
        while count:  # all rows take a step before any takes the next
            before, count = count, _index(0)
            for index in range(before):
                p = walking[index]
                node = at[p]
                x = block[p, nodes[node, 1]]
                side = _index(x > threshold[node])
                if nodes[node, 3]:
                    side = _index(right[int(threshold[node]), int(x) if 0 <= x < other else other])
                at[p] = node = nodes[node, 0] + (side if x == x else _index(nodes[node, 2]))
                walking[count] = p
                count += _index(nodes[node, 0] != 0)
        for p in range(len(block)):
            for c in range(value.shape[1]):
                raw[start + p, output + c] += value[at[p], c]
