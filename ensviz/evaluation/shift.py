"""Notice rows that are unlike a model's training rows, and labels that contradict the model."""

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz.model import Tree, TreeEnsemble
from ensviz.model.prediction import Walker

_TREES = 30
# A tree is cut into regions that each held about this share of its training rows, or less.
_REGION_SHARE = 0.1
# A region counts as covered while the new rows are at most this many times scarcer in it.
_SCARCITY = 3
_MOST_UNCOVERED = 0.15
_LEAST_CLASS_ROWS = 10


def looks_unlike_training(model: TreeEnsemble, matrix: Floats, predictions: Floats) -> bool:
    """Tell whether the rows avoid much of where the trees' stored counts say training rows lay.

    A different mix of classes alone does not count. `predictions` are the model's, for these rows.
    """
    return uncovered_share(model, matrix, predictions) > _MOST_UNCOVERED


def uncovered_share(model: TreeEnsemble, matrix: Floats, predictions: Floats) -> float:
    """Return the share of training rows in regions that these rows avoid, or 0 with no counts."""
    trees = [model.trees[index] for index in range(min(_TREES, len(model.trees)))]
    trees = [tree for tree in trees if tree.is_binary and tree.rows[0] > 0]
    if not trees:
        return 0.0
    likeliest = predictions.argmax(axis=1)
    class_rows = np.bincount(likeliest).clip(min=_LEAST_CLASS_ROWS)
    balanced = 1 / class_rows[likeliest]
    shares = []
    for tree, leaves in zip(trees, Walker(trees, model.dtype).stops(matrix), strict=True):
        region = _regions(tree)
        trained = tree.rows * tree.is_leaf
        if tree.value.shape[1] > 1:  # a forest's leaves tell which classes their rows were of
            trained = trained * tree.value[:, np.unique(likeliest)].sum(axis=1)
        trained = np.bincount(region, trained, tree.n_nodes) / max(float(trained.sum()), 1)
        plain, by_class = (
            np.bincount(region[leaves], weights, tree.n_nodes) / weights.sum()
            for weights in (np.ones(len(leaves)), balanced)
        )
        found = np.maximum(plain, by_class) + 1 / len(leaves)
        shares.append(np.maximum(trained - _SCARCITY * found, 0).sum())
    return float(np.mean(shares))


def _regions(tree: Tree) -> Ints:
    """Return, for each node, its highest ancestor that holds few training rows, or else itself."""
    splits = np.flatnonzero(~tree.is_leaf & (tree.rows <= _REGION_SHARE * tree.rows[0]))
    region = np.arange(tree.n_nodes)
    region[tree.first_child[splits]] = region[tree.first_child[splits] + 1] = splits
    while not np.array_equal(higher := region[region], region):
        region = higher
    return region


def labels_contradict(predictions: Floats, labels: Floats) -> bool:
    """Tell whether a model does clearly worse on these labels than a constant would.

    Both arrays are (rows, classes), with one-hot labels, or (rows, 1) for a regressor.
    """
    error, spread = (((labels - each) ** 2).mean() for each in (predictions, labels.mean(axis=0)))
    if spread == 0 or error <= 1.1 * spread:
        return False
    if labels.shape[1] == 1:
        return True
    # A model that was trained to favour a rare class has a poor Brier score, but a good recall.
    truth, is_right = labels.argmax(axis=1), predictions.argmax(axis=1) == labels.argmax(axis=1)
    recalls = [is_right[truth == each].mean() for each in np.unique(truth)]
    chance = 1 / len(recalls)
    return bool(np.mean(recalls) < chance + 0.2 * (1 - chance))
