"""Train regression forests and gradient boosting, with scikit-learn's own estimators.

Their trees do not vote, so they can be compressed but not pruned. Ensembles that vote, AdaBoost
among them, are trained by `trainer`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from sklearn import ensemble as sk
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import ThreadpoolController

from ensviz._utils.arrays import Floats
from ensviz._utils.progress import checkpoint
from ensviz.training.learners.cart import TREE_OPTIONS
from ensviz.training.spec import GRADIENT_BOOSTING, EnsembleSpec

_MEMBERS_PER_STEP = 25  # between two reports of progress


def train_estimator(
    X: Floats, y: Any, spec: EnsembleSpec, members: int, seed: int, threads: int
) -> Any:
    """Fit `members` trees, or rounds of boosting. A `y` of floats makes it a regressor."""
    if spec.kind == GRADIENT_BOOSTING:
        model, size = boosting(y, max_depth=spec.depth), "max_iter"
    else:
        model, size = _forest_regressor(spec).set_params(n_jobs=threads), "n_estimators"
    model.set_params(random_state=seed, warm_start=True)
    for count in (*range(_MEMBERS_PER_STEP, members, _MEMBERS_PER_STEP), members):
        model.set_params(**{size: count}).fit(X, y)
        checkpoint(count / members)
    # Threads would sum the trees in any order, so equal rows could get unequal predictions.
    return model if spec.kind == GRADIENT_BOOSTING else model.set_params(n_jobs=None)


def boosting(y: Any, **settings: Any) -> Any:
    """Return an unfitted histogram gradient boosting, which is a regressor if `y` holds floats."""
    is_regression = y.dtype.kind == "f"
    kind = sk.HistGradientBoostingRegressor if is_regression else sk.HistGradientBoostingClassifier
    return kind(**{"early_stopping": False} | settings)


@contextmanager
def one_openmp_thread() -> Iterator[None]:
    """Limit OpenMP to one thread, since its idle threads spin and would stall a busy server."""
    with _thread_pools().limit(limits=1, user_api="openmp"):
        yield


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()


def _forest_regressor(spec: EnsembleSpec) -> Any:
    tree = {"max_depth": spec.depth, "min_samples_leaf": TREE_OPTIONS["min_samples_leaf"]}
    if spec.kind == "random-subspace":
        return sk.BaggingRegressor(DecisionTreeRegressor(**tree), max_features=0.5, bootstrap=False)
    if spec.kind == "extra-trees":
        return sk.ExtraTreesRegressor(**tree)
    # A third of the features is Breiman's choice for regression. With all of them, it is bagging.
    return sk.RandomForestRegressor(**tree, max_features=1 / 3 if spec.is_forest else 1.0)
