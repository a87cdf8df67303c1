"""The compiled walk down a tree, which the refit and the budget search share."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ensviz._utils.compiled import inner

_index = np.uint64


def descent_by(side: Callable[[Any, Any, Any], Any]) -> Callable[..., None]:
    """Return the walk for trees whose first two arrays are `child` and `feature`.

    The compiled `side(tree, node, cell)` gives 0 if a row's cell goes left, and 1 if it goes right.
    """

    @inner
    def descend(X: Any, tree: Any, rows: Any, nodes: Any, walking: Any) -> None:
        """Move each nodes[p] down to the leaf that X[rows[p]] reaches from there.

        All rows take a step before any takes the next, so the processor has no branch to guess.
        """
        child, feature = tree[0], tree[1]
        count = _index(0)
        for p in range(len(rows)):
            walking[count] = p
            count += _index(child[nodes[p]] != 0)
        while count:
            before, count = count, _index(0)
            for index in range(before):
                p = walking[index]
                node = nodes[p]
                node = child[node] + side(tree, node, X[rows[p], feature[node]])
                nodes[p] = node
                walking[count] = p
                count += _index(child[node] != 0)

    return descend
