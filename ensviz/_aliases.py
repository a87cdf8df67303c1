"""Keep old pickles opening after the classes that they name have moved.

A pickle names each class by its module. Importing `ensviz` registers a stand-in for every module
that a released version's pickles can name. A stand-in imports the real module only when a class is
asked of it, so this costs nothing at start-up.

New pickles name no inner module: see `ensviz._utils.pickling`. So a later move changes only the
right-hand sides of the tables here.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

# From a module that is gone to the one that now has its classes, both within `ensviz`.
_MOVED_MODULES = {
    # Version 0.1
    "votes": "pruning.votes",
    "ensembles": "formats.legacy",
    "ensembles.encoding": "formats.legacy",
    "ensembles.fitted": "formats.legacy",
    "ensembles.learners": "formats.legacy",
    "ensembles.members": "formats.legacy",
    "ensembles.model": "formats.legacy",
    # Version 0.2
    "ensembles.c45_classifier": "training.c45.classifier",
    "ensembles.columns": "tables.schema.columns",
    "ensembles.ensemble": "model.ensemble",
    "ensembles.from_sklearn": "formats.sklearn.members",
    "ensembles.learners.neighbours": "training.learners.neighbours",
    "ensembles.learners.scorers": "training.learners.scorers",
    "ensembles.schema": "tables.schema.schema",
    "ensembles.tree": "model.tree",
}
# The inner classes that today's pickles name as `ensviz._aliases.<class>`, and their modules.
_PICKLED_CLASSES = {
    "CodedC45": "training.c45.classifier",
    "Column": "tables.schema.columns",
    "Ensemble": "model.ensemble",
    "NaiveBayes": "training.learners.scorers",
    "Neighbours": "training.learners.neighbours",
    "Schema": "tables.schema.schema",
    "Scorer": "training.learners.scorers",
    "SklearnMember": "formats.sklearn.members",
    "Tree": "model.tree",
}


def __getattr__(name: str) -> Any:
    if name not in _PICKLED_CLASSES:
        raise AttributeError(name)
    return getattr(import_module(f"ensviz.{_PICKLED_CLASSES[name]}"), name)


class _MovedModule(ModuleType):
    """Stands in for a module that is gone, and fetches its classes from their new module."""

    def __getattr__(self, name: str) -> Any:
        # Tools that scan `sys.modules` ask for names such as `__file__`, and must import nothing.
        if not name[:1].isupper():
            raise AttributeError(name)
        home = _MOVED_MODULES[self.__name__.removeprefix("ensviz.")]
        return getattr(import_module(f"ensviz.{home}"), name)


sys.modules.update({f"ensviz.{old}": _MovedModule(f"ensviz.{old}") for old in _MOVED_MODULES})
