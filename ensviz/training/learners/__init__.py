"""Implement the base learners. Importing this package registers them all.

Each module holds one learner or one family. To add a learner:

1. Write a function `(parameters, sample, rng)` that fits one member on a `Sample`. It returns a
   `Tree`, or an object whose `predict` gives class codes and whose `predict_proba` gives
   probabilities. `neighbours` is a short example.
2. Decorate it with `@learner(...)`, whose keywords are the fields of `registry.Learner`.
3. If its module is new, import that below.
4. If the member is of a new class, make it savable in `ensviz.formats.saved.state`: list its
   arrays in `_KINDS`, and give it a branch in `_check_member`. Its constructor must take those
   arrays and `n_classes`.

The command line, the dashboard and studies then offer it under its id.
"""

from ensviz.training.learners import c45, cart, neighbours, scorers  # noqa: F401
from ensviz.training.learners.registry import (
    LEARNERS,
    Learner,
    Parameters,
    ProblemSize,
    Sample,
    get_learner,
)

__all__ = ["LEARNERS", "Learner", "Parameters", "ProblemSize", "Sample", "get_learner"]
