"""Keep the registry of base learners, which training, menus and cost estimates all read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ensviz._utils.arrays import Bools, Floats, Ints
from ensviz._utils.errors import unknown
from ensviz.model.ensemble import Member
from ensviz.tables.schema.columns import Encoding


@dataclass(frozen=True, eq=False)
class Sample:
    """Hold the rows, features and row weights that one member is fitted on.

    In the shapes below, "used" is the number of features that this member is given.
    """

    X: Floats  # (training rows, used) float32
    y: Ints  # (training rows,)
    n_classes: int  # of the whole data set
    weights: Floats | None  # (training rows,), whole numbers for all learners but trees
    features: Ints  # (used,) the indices, in the schema's matrix, of the features in X
    indicators: Bools  # (used,) whether each feature is a one-hot indicator
    has_missing: bool  # whether the training rows have any NaN
    prepared: Any = None  # what the learner's `prepare` made of all the features

    def repeated(self) -> tuple[Floats, Ints]:
        """Return X and y, with each row repeated as many times as its weight."""
        if self.weights is None:
            return self.X, self.y
        rows = np.repeat(np.arange(len(self.y)), self.weights.astype(np.intp))
        return self.X[rows], self.y[rows]


class Parameters(NamedTuple):
    """Hold the settings that an ensemble passes to its base learner. Only CART reads them."""

    depth: int | None  # None grows trees in full
    samples_features: bool  # whether each split tries only some features, as in a random forest
    random_thresholds: bool  # as in extra trees


class ProblemSize(NamedTuple):
    """Describe the size of one member's job: to fit `n_train` rows and predict `n_rows`."""

    n_train: int
    n_rows: int
    n_features: float
    n_classes: int


Fit = Callable[[Parameters, Sample, np.random.Generator], Member]


@dataclass(frozen=True)
class Learner:
    """Hold a base learner's fitting function, its requirements and its display label."""

    fit: Fit
    id: str
    label: str
    # This estimates one member's time on one laptop core, within a factor of 3.
    seconds: Callable[[Parameters, ProblemSize], float]
    encoding: Encoding = "standardised"
    is_tree: bool = False  # whether it returns a Tree, and accepts fractional row weights
    has_depth: bool = False  # whether the user can limit its depth
    makes_forests: bool = False  # whether random forests and extra trees can use it
    # This runs once per ensemble, and its result becomes `Sample.prepared`. It takes X, y, each
    # feature's number of categories, and the numbers of classes that occur and that are declared.
    prepare: Callable[[Floats, Ints, Ints, int, int], Any] = lambda *_: None
    caution: str = ""  # a warning for someone who shares a saved model


_learners: dict[str, Learner] = {}
LEARNERS: dict[str, str] = {}  # id -> label


def learner(**fields: Any) -> Callable[[Fit], Fit]:
    """Return a decorator that registers a learner. The keywords are the fields of `Learner`."""

    def register(fit: Fit) -> Fit:
        _learners[fields["id"]] = Learner(fit, **fields)
        LEARNERS[fields["id"]] = fields["label"]
        return fit

    return register


def get_learner(name: str) -> Learner:
    """Return the registered learner with this id, or raise InputError."""
    if not isinstance(name, str) or name not in _learners:
        raise unknown("learner", name, _learners)
    return _learners[name]
