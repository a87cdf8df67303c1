"""Run each compiled kernel once on a tiny problem, so that its first real use need not wait."""

import numpy as np

from ensviz.compression.api import compress


def use_every_kernel() -> None:
    """Compile C4.5, the search within a budget and the refit, or load them from numba's cache."""
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    from ensviz.training.c45.builder import compile_all

    compile_all()
    X = np.random.default_rng(0).normal(size=(60, 2))
    values, classes = X.sum(1), np.digitize(X.sum(1), [-1, 1])
    classifier = RandomForestClassifier(4, random_state=0).fit(X, classes)
    regressor = RandomForestRegressor(4, random_state=0).fit(X, values)
    compress(classifier, X, size=2, random_state=0)
    for model, y in ((classifier, classes), (regressor, values)):
        compress(model, X, y, max_leaves=24, random_state=0)
