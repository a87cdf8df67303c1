"""Choose a subset of an ensemble's members, and their weights, from the members' predictions.

A pruning method takes `Votes`, which hold each member's predicted class on some rows, and returns a
`Selection` of members and weights for each requested size. Both types are in `votes`. `prune` and
`prune_path`, in `api`, check a user's input and run a method from `registry`.

The methods are in `methods/`, and the numerical routines that they call are in `solvers/`. To add a
built-in method, follow the docstring of `ensviz.pruning.methods`. Users add their own at run time
with `ensviz.register_method`, which is in `custom`.
"""

from ensviz.pruning import methods  # noqa: F401
from ensviz.pruning.api import prune, prune_path
from ensviz.pruning.registry import METHODS, Method, all_methods, get_method

__all__ = ["METHODS", "Method", "all_methods", "get_method", "prune", "prune_path"]
