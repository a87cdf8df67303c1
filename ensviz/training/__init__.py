"""Split a data set, and train ensembles on its training rows.

`splits` assigns rows to training, pruning and testing. An `EnsembleSpec` names a kind of ensemble
and a base learner. A `Trainer` fits any one member of that ensemble, and `train_pool` fits them all
and keeps their predictions in a `Pool`.

The base learners are in `learners/`, whose docstring says how to add one. `c45/` holds the C4.5
algorithm. To add a kind of ensemble, list it in `spec.KINDS`, and make `Trainer.fit` sample its
rows and features.
"""

from ensviz.training.cost import estimate_seconds
from ensviz.training.learners import LEARNERS, get_learner
from ensviz.training.pool import Pool, train_pool
from ensviz.training.spec import KINDS, EnsembleSpec, learners_for
from ensviz.training.splits import Split, make_splits
from ensviz.training.trainer import Trainer

__all__ = [
    "KINDS",
    "LEARNERS",
    "EnsembleSpec",
    "Pool",
    "Split",
    "Trainer",
    "estimate_seconds",
    "get_learner",
    "learners_for",
    "make_splits",
    "train_pool",
]
