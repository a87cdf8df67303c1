"""Models as plain data, and how they predict. Nothing here trains or reads a model file.

A `Tree` is a few arrays. A `TreeEnsemble` adds up trees over a numeric matrix: formats are read
into it and written from it, and `compress` shrinks it. An `Ensemble` holds voting members of any
kind with the schema of the user's table: pruning chooses among its members.
"""

from ensviz.model.ensemble import Ensemble
from ensviz.model.tree import SplitKind, Tree
from ensviz.model.tree_ensemble import TreeEnsemble

__all__ = ["Ensemble", "SplitKind", "Tree", "TreeEnsemble"]
