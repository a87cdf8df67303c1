"""Copy a pruned C4.5 tree out of the builder's workspace, with each node's class shares."""

from ensviz._utils.compiled import inner, kernel
from ensviz.training.c45.partition import weight_and_errors
from ensviz.training.c45.workspace import TOLERANCE, Array, Work


@kernel("C4.5", allocates=False)
def finish(
    work: Work, first_child: Array, n_children: Array, feature: Array, threshold: Array,
    missing: Array, proba: Array, rows: Array,
) -> None:  # fmt: skip
    """Fill the arrays of a `Tree` from the nodes that pruning listed."""
    n_placed, missing[0] = 1, 0
    for index in range(len(first_child)):
        node_id = work.stack[index]
        node = work.nodes[node_id]
        weight = rows[index] = weight_and_errors(work.counts, node_id)[0]
        if weight > TOLERANCE or index == 0:
            for label in range(proba.shape[1]):
                proba[index, label] = work.counts[node_id, label] / weight
            _settle_ties(proba, index)
        n_children[index] = node.n_children
        first_child[index], feature[index], threshold[index] = -1, 0, 0
        if node.n_children:
            first_child[index], feature[index] = n_placed, node.feature
            threshold[index] = node.threshold
        for child in range(node.first_child, node.first_child + node.n_children):
            part = weight_and_errors(work.counts, child)[0]
            missing[n_placed] = part / weight if part > TOLERANCE else 0
            for label in range(proba.shape[1]):
                proba[n_placed, label] = proba[index, label]  # an empty branch keeps this
            n_placed += 1


@inner
def _settle_ties(shares: Array, row: int) -> None:
    """Make the class shares that tie for the maximum exactly equal, so that the first wins."""
    largest = total = 0.0
    n_tied = 0
    for label in range(shares.shape[1]):
        largest = max(largest, shares[row, label])
    for label in range(shares.shape[1]):
        tied = shares[row, label] >= largest - TOLERANCE
        n_tied += tied
        total += tied * shares[row, label]
    for label in range(shares.shape[1] if n_tied > 1 else 0):
        if shares[row, label] >= largest - TOLERANCE:
            shares[row, label] = total / n_tied
