"""Pruning methods: one file a family. Importing a family registers its methods."""

from ensviz.pruning import (  # noqa: F401
    baselines,
    beyond,
    clustering,
    eigcons,
    genetic,
    greedy,
    optimum,
    ordering,
    regularised,
    sensing,
)
from ensviz.pruning.api import prune, prune_path
from ensviz.pruning.registry import METHODS, Method, all_methods, get_method

__all__ = ["METHODS", "Method", "all_methods", "get_method", "prune", "prune_path"]
