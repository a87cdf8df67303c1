"""Read what version 0.1 stored: the parts of its saved models (format 1) and of its pickles.

`ensviz._aliases` sends the classes that those pickles name to the stand-ins here.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ensviz.model import tree
from ensviz.model.ensemble import Ensemble
from ensviz.tables.cautions import MAX_CATEGORIES
from ensviz.tables.schema import columns
from ensviz.tables.schema.schema import Schema
from ensviz.training.learners import neighbours, scorers


def schema_of(stored: Iterable[Mapping[str, Any]]) -> Schema:
    """Build a schema from stored columns, each with a name, categories, a mean and a deviation."""
    found = []
    for each in stored:
        column = columns.Column(
            each["name"], origin=each["mean"] or 0.0, deviation=each["deviation"]
        )
        if (known := each["categories"]) is not None:
            # The second of two categories was not stored, nor were the rare ones.
            is_listed = 1 < len(known) < MAX_CATEGORIES
            column = columns.Column(
                each["name"], "nominal", True, categories=tuple(known), is_listed=is_listed
            )
        found.append(column)
    names = [column.name for column in found]
    is_numbered = names == [str(index) for index in range(len(names))]
    has_no_header = all(name.startswith("column ") for name in names)
    return Schema(
        tuple(found),
        "standardised" if any(column.deviation for column in found) else "indicators",
        "name or position" if is_numbered or has_no_header else "name",
        {"header": False} if has_no_header else {},
    )


def member_of(n_classes: int, **arrays: Any) -> Any:
    """Build a member from its stored arrays, whose names show its kind."""
    if "points" in arrays:
        return neighbours.Neighbours(**arrays, n_classes=n_classes)
    if "linear" in arrays:
        return scorers.Scorer(**arrays, n_classes=n_classes)
    # A stored tree has `left` and `right` children, and a `label` in place of probabilities.
    label = arrays.pop("label")
    if label.min() < 0:
        raise ValueError("A label is out of range.")
    return tree.Tree.from_children(
        **arrays, value=np.eye(n_classes)[label], rows=np.zeros(len(label))
    )


class Stored:
    """Stand in for a class of version 0.1, and hold whatever attributes its pickle has."""

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name)


Column = Encoder = FittedEnsemble = Voter = GrownTree = Tree = Scorer = Neighbours = Stored


class PrunedModel:
    """Stand in for what `load_model` returned, and become an Ensemble when unpickled."""

    def __setstate__(self, old: dict[str, Any]) -> None:
        classes = old["classes_"]
        voters = tuple(member_of(len(classes), **vars(each)) for each in old["voters"])
        schema = schema_of(map(vars, old["encoder"].columns))
        vars(self).update(vars(Ensemble(schema, classes, voters, old["members_"], old["weights_"])))
        self.__class__ = Ensemble  # type: ignore[assignment]


def estimator_state(old: dict[str, Any]) -> dict[str, Any]:
    """Convert the state of a PrunedEnsembleClassifier from any release to today's."""
    if not isinstance(fitted := old.get("ensemble_"), Stored):
        return {"voting": "hard"} | old
    names = old.get("feature_names_in_", range(old["n_features_in_"]))
    stored = [{"name": str(n), "categories": None, "mean": None, "deviation": None} for n in names]
    schema = schema_of(stored if fitted.encoder is None else map(vars, fitted.encoder.columns))
    found_by = "name or position" if "feature_names_in_" in old else "position"
    everything = None if fitted.takes_frames else np.arange(len(schema.sources))
    members = [
        (
            everything if voter.features is None else voter.features,
            _codes(voter, old["classes_"], fitted.takes_frames),
        )
        for voter in fitted.voters
    ]
    packed = {
        "version": 2,
        "schema": Schema(schema.columns, found_by=found_by).to_json(),  # type: ignore[arg-type]
        "voting": "hard",
        "allows_nan": fitted.allows_nan,
        "members": members,
    }
    return old | {"voting": "hard", "ensemble_": packed}


def _codes(voter: Stored, classes: Any, is_voting: bool) -> Any:
    """Return the ensemble's class index for each of a stored member's own classes."""
    own = voter.estimator.classes_
    if is_voting and not np.array_equal(own, voter._says):  # a frozen member, with its own labels
        return np.searchsorted(classes, own)
    return voter._codes[np.searchsorted(voter._says, own)]
