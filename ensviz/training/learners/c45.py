"""Register C4.5, the EigCons paper's learner. `ensviz.training.c45` grows its trees."""

from math import log2
from typing import TYPE_CHECKING

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz.model.tree import Tree
from ensviz.training.learners.registry import Parameters, ProblemSize, Sample, learner

if TYPE_CHECKING:
    from ensviz.training.c45.builder import Builder


def _seconds(parameters: Parameters, size: ProblemSize) -> float:
    return 2e-4 + log2(size.n_train + 1) * (
        4e-9 * size.n_train * size.n_features + 3e-9 * size.n_rows
    )


def _prepare(X: Floats, y: Ints, categories: Ints, n_classes: int, n_declared: int) -> "Builder":
    """Compile C4.5 and presort the training rows, once for the whole ensemble."""
    from ensviz.training.c45.builder import Builder, compile_all

    compile_all()
    return Builder(X, y, categories, n_classes, n_declared)


@learner(
    id="c45", label="C4.5 tree", seconds=_seconds, encoding="codes", is_tree=True, prepare=_prepare
)
def c45(parameters: Parameters, sample: Sample, rng: np.random.Generator) -> Tree:
    """Grow and prune one C4.5 tree on the sample's weighted rows."""
    builder: Builder = sample.prepared
    return builder.build(sample.weights, sample.features)
