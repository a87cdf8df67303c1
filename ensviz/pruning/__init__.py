"""Pruning methods: one file a family. Importing a family registers its methods."""

from ensviz.pruning import baselines, eigcons, ordering, sensing  # noqa: F401
from ensviz.pruning.api import prune, prune_path
from ensviz.pruning.registry import METHODS, Method, all_methods, get_method

__all__ = ["METHODS", "Method", "all_methods", "get_method", "prune", "prune_path"]
