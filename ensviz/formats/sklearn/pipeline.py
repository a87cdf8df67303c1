"""Write a pruned `Ensemble` of CART trees as a Pipeline that needs only scikit-learn and pandas.

No step may hold code of ours. So each FunctionTransformer holds an `operator.methodcaller`, which
calls one of a DataFrame's own methods.
"""

import re
from collections import Counter
from dataclasses import replace
from operator import methodcaller
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier, VotingClassifier
from sklearn.pipeline import Pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, LabelEncoder, OneHotEncoder
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import Bunch

from ensviz._utils.arrays import Ints
from ensviz.formats.exportable import exportable_trees
from ensviz.formats.sklearn.trees import fill_forest, fitted_trees
from ensviz.model.ensemble import Ensemble
from ensviz.model.tree import Tree
from ensviz.model.voting import TIE
from ensviz.tables.cells import FLOAT32_MAX
from ensviz.tables.schema.columns import Column
from ensviz.tables.schema.schema import Schema
from ensviz.tables.schema.spellings import TRAILING_MINUS, Replacement, Spellings, TextFormat

_FAR = 3e38  # stands in for a missing value: beyond any real one, but within single precision
_PADDING = r"^\s+|\s+$"


def to_sklearn(ensemble: Ensemble, spellings: Spellings | None = None) -> Pipeline:
    """Return a Pipeline that takes the ensemble's columns and predicts as it does, unverified.

    With `spellings`, it also takes a file's own names and cells, as pandas reads them.
    """
    trees = exportable_trees(ensemble).trees
    front, order = _encoding_steps(ensemble.schema, spellings or Spellings())
    new_index = np.argsort(order)
    trees = [replace(tree, feature=new_index[tree.feature]) for tree in trees]
    if ensemble.voting == "samme":
        return Pipeline([*front, *_boosted(ensemble, trees)])
    return Pipeline([*front, ("forest", voting_estimator(ensemble, trees))])


def matrix_steps(schema: Schema, spellings: Spellings) -> list[tuple[str, Any]]:
    """Return the fitted steps that turn a user's own table into exactly the schema's matrix."""
    front, order = _encoding_steps(schema, spellings)
    if (order != np.arange(len(order))).any():
        front.append(("order", _call("take", np.argsort(order).astype(np.int32), axis=1)))
    return [*front, ("single precision", _call("astype", "float32"))]


def voting_estimator(ensemble: Ensemble, trees: list[Tree]) -> Any:
    """Return a random forest of the trees, or a VotingClassifier if their weights differ."""
    classes, weights = ensemble.classes_, ensemble.weights_
    n_classes, is_even = len(classes), np.ptp(weights) == 0
    n_features = len(ensemble.schema.sources)
    if ensemble.voting == "soft" or not is_even:
        # Rounding must not settle a tie, so every leaf leans to the lower classes by less than TIE.
        lean = TIE * np.arange(n_classes, 0, -1) / (n_classes * (n_classes + 1) / 2)
        trees = [replace(tree, value=tree.value * (1 - TIE) + lean) for tree in trees]
    members = fitted_trees(trees, DecisionTreeClassifier(), n_features, np.arange(n_classes))
    if is_even:
        forest = RandomForestClassifier()
        fill_forest(forest, members, classes)
        forest.n_outputs_ = 1
        return forest
    named = {f"tree{index}": member for index, member in enumerate(members)}
    vote = VotingClassifier(list(named.items()), voting="soft", weights=weights.tolist())
    vote.estimators_, vote.named_estimators_ = members, Bunch(**named)
    vote.le_, vote.classes_ = LabelEncoder().fit(classes), classes
    return vote


def _boosted(ensemble: Ensemble, trees: list[Tree]) -> list[tuple[str, Any]]:
    """Return the steps that end in an AdaBoostClassifier.

    AdaBoost refuses NaN. So each feature comes twice, with its missing values made very low and
    very high, and each split reads the copy that sends them the right way.
    """
    classes, width = ensemble.classes_, len(ensemble.schema.sources)
    filled = [FunctionTransformer(np.nan_to_num, kw_args={"nan": end}) for end in (-_FAR, _FAR)]
    trees = [
        replace(
            tree,
            feature=tree.feature + width * (tree.missing[tree.first_child] == 0),
            threshold=np.minimum(tree.threshold, 0.99 * _FAR),
        )
        for tree in trees
    ]
    boost = AdaBoostClassifier()
    fill_forest(boost, fitted_trees(trees, DecisionTreeClassifier(), 2 * width, classes), classes)
    # Whole multiples of what AdaBoost divides by, so that its sums are exact and ties stay ties.
    boost.estimator_weights_ = np.round(ensemble.weights_ * 2.0**36) * max(len(classes) - 1, 1)
    return [("gaps", make_union(*filled).fit(np.zeros((1, width)))), ("forest", boost)]


def _encoding_steps(schema: Schema, spellings: Spellings) -> tuple[list[tuple[str, Any]], Ints]:
    """Return the fitted steps before the forest, and the schema's index of each of its features."""
    if schema.found_by == "position" and schema.takes_numbers_as_they_are:
        return [], np.arange(len(schema.sources))
    groups: dict[Any, list[int]] = {}  # columns that are parsed alike share their steps
    for index, column in enumerate(schema.columns):
        form = None if column.kind == "nominal" else spellings.text_format(schema, column)
        groups.setdefault((column.kind, bool(column.day_first), form), []).append(index)
    renamed = {label: name for name, label in spellings.labels.items() if label != name}
    by_name = schema.found_by == "name" or bool(renamed)
    parts, counts = [], Counter[str]()
    for (kind, _, form), indices in groups.items():
        columns = [schema.columns[index] for index in indices]
        steps = (
            _nominal(schema, columns, spellings)
            if form is None
            else _numeric(schema, columns, form)
        )
        keys = [column.name for column in columns] if by_name else indices
        counts[kind] += 1
        name = kind if counts[kind] == 1 else f"{kind} {counts[kind]}"
        parts.append((name, Pipeline(list(steps.items())), keys))
    example = pd.DataFrame([[""] * len(schema.columns)], columns=schema.names if by_name else None)
    front = [("columns", ColumnTransformer(parts).fit(example))]
    if renamed:
        labels = [spellings.labels[name] for name in schema.names]
        rename = _call("rename", columns=renamed).fit(example.set_axis(labels, axis="columns"))
        front.insert(0, ("names", rename))
    if schema.found_by != "name":
        front.insert(0, ("frame", FunctionTransformer(pd.DataFrame)))
    order = [np.flatnonzero(schema.sources == at) for indices in groups.values() for at in indices]
    return front, np.concatenate(order)


def _call(method: str, *arguments: Any, **keywords: Any) -> FunctionTransformer:
    return FunctionTransformer(methodcaller(method, *arguments, **keywords))


def _substitute(pattern: str, replacement: Any) -> FunctionTransformer:
    """Return a step that applies a regular expression to the cells that hold text."""
    return _call("replace", pattern, replacement, regex=True)


def _replacing(replacements: tuple[Replacement, ...]) -> dict[str, Any]:
    return {f"replace {old!a}": _substitute(re.escape(old), new) for old, new, _ in replacements}


def _numeric(schema: Schema, columns: list[Column], form: TextFormat) -> dict[str, Any]:
    """Return the steps for columns of numbers, of dates or of durations, which share a format."""
    steps = {"gaps": _substitute(f"^(?:{form.missing})$", np.nan), **_replacing(form.variants)}
    day = pd.Timedelta(days=1)
    if columns[0].kind == "date":
        if columns[0].day_first:
            steps["order"] = _substitute(r"^\s*(\d\d?)[-/.](\d\d?)[-/.]", r"\2/\1/")
        # A number is taken for days since 1970, as the reader gives dates.
        steps["dates"] = _call("apply", pd.to_datetime, unit="D", utc=True)
        steps["since"] = _call("sub", pd.Timestamp(0, unit="s", tz="UTC"))
        steps["days"] = _call("div", day)
    elif columns[0].kind == "duration":
        steps["text"] = _call("astype", "str")
        steps["unit"] = _substitute(r"^(-?[\d.]+)$", r"\1 days")
        # One cell at a time, since pandas 3.0 misreads a column whose cells differ in precision.
        steps["cells"] = _call("map", pd.Timedelta, na_action="ignore")
        steps["durations"] = _call("apply", pd.to_timedelta)
        steps["days"] = _call("div", day)
    else:
        if form.symbols:
            misfit, other = f"^(?!{form.pattern}$)", re.escape(form.other_decimal)
            steps["separator"] = _substitute(
                f"{misfit}(?P<whole>.*?){other}", rf"\g<whole>{form.decimal}"
            )
            steps["misfits"] = _substitute(misfit, "unreadable:")  # so that `float` refuses them
            if form.has_trailing_minus:
                steps["minus"] = _substitute(f"^{TRAILING_MINUS}$", r"-\1\2")
            steps |= _replacing(form.symbols)
        steps["numbers"] = _call("astype", "float64")
        steps["too high"] = _call("mask", methodcaller("gt", FLOAT32_MAX))
        steps["too low"] = _call("mask", methodcaller("lt", -FLOAT32_MAX))
        if marks := schema.missing_numbers():
            steps["marks"] = _call("replace", marks, np.nan)
    if any(origins := [column.origin for column in columns]):
        steps["origin"] = _call("sub", origins)
    return steps | {"array": _call("to_numpy")}


def _nominal(schema: Schema, columns: list[Column], spellings: Spellings) -> dict[str, Any]:
    """Return the steps that one-hot encode each spelling, and then sum those of each category."""
    tables = [spellings.category_table(schema, column) or {"": -1} for column in columns]
    blocks = [
        sparse.csr_array(np.equal.outer(list(table.values()), range(len(column.categories))))
        for column, table in zip(columns, tables, strict=True)
    ]
    steps = {"text": _call("astype", "str"), "gaps": _call("fillna", "")}
    if not any(re.search(_PADDING, text) for c in columns for text in c.categories + c.others):
        steps["padding"] = _substitute(_PADDING, "")
    return steps | {
        "spellings": OneHotEncoder(categories=list(map(list, tables)), handle_unknown="ignore"),
        "categories": _call("dot", sparse.block_diag(blocks, "csr", np.float32)),
        "array": _call("toarray"),
    }
