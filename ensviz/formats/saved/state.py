"""Convert a model to and from plain dicts, lists and arrays, which name no class of any library.

docs/models.md describes the format. Every release must go on reading every earlier version: to
change anything here, raise VERSION, keep the old reading, and add a sample file to the tests.
"""

from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from ensviz._utils.errors import InputError
from ensviz._version import __version__
from ensviz.formats import legacy
from ensviz.formats.exportable import native_categories_refusal
from ensviz.model.ensemble import Ensemble, Member
from ensviz.model.tree import SplitKind, Tree
from ensviz.model.voting import Voting
from ensviz.tables.schema.columns import Column
from ensviz.tables.schema.schema import Schema
from ensviz.tables.schema.values import Kind
from ensviz.training.learners.neighbours import Neighbours
from ensviz.training.learners.scorers import NaiveBayes, Scorer

FORMAT = "ensviz-model"
VERSION = 2

_SCORES = ("features", "quadratic", "linear", "constant", "label")
# Each kind of member, and the arrays that are stored for it.
_KINDS: dict[str, tuple[type[Any], tuple[str, ...]]] = {
    "tree": (Tree, ("first_child", "n_children", "feature", "threshold", "missing", "proba")),
    "scorer": (Scorer, _SCORES),
    "naive-bayes": (NaiveBayes, _SCORES),
    "neighbours": (Neighbours, ("features", "points", "label")),
}
# An array's type, where it is not "<f8". The last three are format 1's.
_TYPES = {
    **dict.fromkeys(("first_child", "n_children", "feature", "features", "label"), "<i4"),
    **{"points": "<f4", "left": "<i4", "right": "<i4", "missing_left": "?"},
}


def to_state(model: Ensemble) -> dict[str, Any]:
    """Return the dict that a saved model holds. Raise InputError for members of another kind."""
    kinds = [name for name, (cls, _) in _KINDS.items() if type(model.voters[0]) is cls]
    if not kinds:
        raise InputError(
            native_categories_refusal(model)
            or "Only decision trees and ensviz's own base learners can be saved as a model."
        )
    voters = [_stored_arrays(each) for each in model.voters]
    return {
        "format": FORMAT,
        "version": VERSION,
        "saved_by": f"ensviz {__version__}",
        "classes": [np.asarray(label).item() for label in model.classes_],
        "schema": model.schema.to_json(),
        "voting": model.voting,
        "members": model.members_.astype("<i8"),
        "weights": model.weights_.astype("<f8"),
        "kind": kinds[0],
        "arrays": {
            name: _pack([voter[name] for voter in voters], _TYPES.get(name, "<f8"))
            for name in _KINDS[kinds[0]][1]
        },
    }


def from_state(state: dict[str, Any]) -> Ensemble:
    """Rebuild a model. Raise if shapes disagree, an index is out of range or a tree has a loop."""
    classes = np.array(state["classes"])
    if classes.dtype.kind == "U":
        classes = np.array(state["classes"], dtype=object)
    arrays = {
        name: _unpack(each, _TYPES.get(name, "<f8")) for name, each in state["arrays"].items()
    }
    parts = [dict(zip(arrays, own, strict=True)) for own in zip(*arrays.values(), strict=True)]
    cls = _KINDS[state["kind"]][0]
    if state["version"] == 1:
        schema, voting = legacy.schema_of(state["columns"]), "hard"
        voters = [legacy.member_of(len(classes), **each) for each in parts]
    else:
        schema, voting = Schema.from_json(state["schema"]), state["voting"]
        voters = [
            _tree(**each) if cls is Tree else cls(**each, n_classes=len(classes)) for each in parts
        ]
    members, weights = state["members"], state["weights"]

    _require(classes.ndim == 1 and voting in get_args(Voting))
    _require(schema.encoding in ("indicators", "standardised", "codes"))
    _require(members.shape == weights.shape == (len(voters),))
    _require((weights > 0).all() and np.isclose(weights.sum(), 1))
    for column in schema.columns:
        _check_column(column)
    for voter in voters:
        _require(type(voter) is cls)
        (_check_tree if cls is Tree else _check_member)(voter, schema, len(classes))
    return Ensemble(schema, classes, tuple(voters), members, weights, voting)  # type: ignore[arg-type]


def _stored_arrays(member: Member) -> dict[str, Any]:
    """Return a member's arrays. Of a tree's probabilities, predicting needs only the leaves'."""
    if isinstance(member, Tree):
        return member.to_stored() | {"proba": member.value[member.is_leaf]}
    return vars(member)


def _tree(proba: Any, **arrays: Any) -> Tree:
    is_leaf = arrays["first_child"] < 0
    value = np.zeros((len(is_leaf), proba.shape[1]))
    value[is_leaf] = proba
    return Tree.from_stored(value, **arrays, rows=np.zeros(len(is_leaf)))


def _pack(arrays: list[NDArray[Any]], dtype: str) -> dict[str, NDArray[Any]]:
    """Join all members' arrays into one, since each array is a file of its own in the archive."""
    return {
        "shapes": np.array([array.shape for array in arrays], dtype="<i8"),
        "values": np.concatenate([array.ravel() for array in arrays]).astype(dtype),
    }


def _unpack(packed: dict[str, NDArray[Any]], dtype: str) -> list[NDArray[Any]]:
    shapes, values = packed["shapes"], packed["values"]
    _require(values.dtype == dtype and (shapes > 0).all())
    parts = np.split(values, shapes.prod(axis=1).cumsum()[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


def _check_column(column: Column) -> None:
    texts = (*column.categories, *column.others)
    _require(all(isinstance(text, str) for text in (column.name, *texts)))
    _require(len(set(texts)) == len(texts) and column.kind in get_args(Kind))
    _require(np.isfinite(column.origin) and (column.deviation is None or column.deviation > 0))


def _check_tree(tree: Tree, schema: Schema, n_classes: int) -> None:
    count = tree.n_nodes
    flat = (tree.first_child, tree.n_children, tree.feature, tree.threshold, tree.missing)
    _require(all(array.shape == (count,) for array in flat))
    _require(_within(tree.feature, 0, len(schema.sources)))
    _require(((tree.missing >= 0) & (tree.missing <= 1)).all())
    splits = np.flatnonzero(tree.first_child >= 0)
    first, width = tree.first_child[splits], tree.n_children[splits]
    is_nominal = tree.kind[splits] == SplitKind.MULTIWAY
    _require((width == np.where(is_nominal, schema.n_categories[tree.feature[splits]], 2)).all())
    # Children come after their parent and have no other, so that every walk ends.
    _require((width > 0).all() and (first > splits).all())
    order = np.argsort(first)
    _require(
        np.array_equal(np.append(first[order], count), np.append(0, width[order].cumsum()) + 1)
    )
    leaves = tree.value[tree.is_leaf]
    _require(leaves.shape[1:] == (n_classes,) and (leaves >= 0).all())
    _require(np.allclose(leaves.sum(axis=1), 1))


def _check_member(member: Any, schema: Schema, n_classes: int) -> None:
    _require(_within(member.label, 0, n_classes))
    _require(_within(member.features, 0, len(schema.sources)))
    _require(all(np.isfinite(array).all() for array in vars(member).values()))
    count, used = len(member.label), len(member.features)
    if isinstance(member, Scorer):
        _require(member.quadratic.shape == member.linear.shape == (used, count))
        _require(member.constant.shape == (count,))
    else:
        _require(member.points.shape == (count, used))


def _within(indices: NDArray[Any], low: int, high: int) -> bool:
    return indices.ndim == 1 and bool(((low <= indices) & (indices < high)).all())


def _require(holds: Any) -> None:
    if not holds:
        raise ValueError("The stored model is inconsistent.")
