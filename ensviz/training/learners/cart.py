"""Register scikit-learn's CART as two base learners: a full tree and a stump."""

from math import log2, sqrt

import numpy as np

from ensviz.model.tree import Tree
from ensviz.training.learners.registry import Parameters, ProblemSize, Sample, learner
from ensviz.training.learners.unchecked import unchecked

# These options bring CART closest to C4.5, which the papers use.
TREE_OPTIONS = {"criterion": "entropy", "min_samples_leaf": 2}


def _seconds(parameters: Parameters, size: ProblemSize, depth: int | None = None) -> float:
    levels = min(depth or parameters.depth or size.n_train, log2(size.n_train + 1))
    tried = sqrt(size.n_features) if parameters.samples_features else size.n_features
    return 1e-3 + levels * (4e-8 * size.n_train * tried + 5e-9 * size.n_rows)


@learner(
    id="tree",
    label="Decision tree",
    seconds=_seconds,
    encoding="indicators",
    is_tree=True,
    has_depth=True,
    makes_forests=True,
)
def tree(parameters: Parameters, sample: Sample, rng: np.random.Generator) -> Tree:
    """Fit a CART tree, to the depth in `parameters` or else in full."""
    return _grow(parameters, sample, rng, parameters.depth)


@learner(
    id="stump",
    label="Decision stump",
    seconds=lambda parameters, size: _seconds(parameters, size, depth=1),
    encoding="indicators",
    is_tree=True,
)
def stump(parameters: Parameters, sample: Sample, rng: np.random.Generator) -> Tree:
    """Fit a CART tree with a single split."""
    return _grow(parameters, sample, rng, 1)


def _grow(
    parameters: Parameters, sample: Sample, rng: np.random.Generator, depth: int | None
) -> Tree:
    from sklearn.tree import DecisionTreeClassifier

    fitted = DecisionTreeClassifier(
        **TREE_OPTIONS,
        max_depth=depth,
        max_features="sqrt" if parameters.samples_features else None,
        splitter="random" if parameters.random_thresholds else "best",
        # Seeding a Mersenne Twister from an integer would cost as much as growing a small tree.
        random_state=np.random.RandomState(rng.bit_generator),
    )
    with unchecked():
        # The input check is what finds missing values, so run it only when there are some.
        fitted.fit(sample.X, sample.y, sample.weights, check_input=sample.has_missing)
    return Tree.from_sklearn(fitted).within(sample.features, fitted.classes_, sample.n_classes)
