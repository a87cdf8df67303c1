"""Label a tree's splits with the user's column names and categories. No text is escaped."""

import numpy as np
import pandas as pd

from ensviz.model.tree import SplitKind, Tree
from ensviz.tables.schema.columns import Column
from ensviz.tables.schema.schema import Schema


def describe_split(tree: Tree, node: int, schema: Schema) -> tuple[str, list[int]]:
    """Return a split's test, such as "petal width ≤ 0.8", and the numbers of its children.

    The child where the test holds comes first. If the split has a child for each category, the
    test is just the column's name, and `categories_at` labels the children.
    """
    feature, threshold, first = tree.feature[node], tree.threshold[node], tree.first_child[node]
    children = list(range(first, first + tree.n_children[node]))
    source = schema.sources[feature]
    column = schema.columns[source]
    if tree.kind[node] == SplitKind.MULTIWAY:
        return column.name, children
    if column.kind == "nominal":
        category = column.categories[feature - int(np.searchsorted(schema.sources, source))]
        return f"{column.name} = {category}", children[::-1]  # an indicator is 1 on the right
    if np.isinf(threshold):
        return f"{column.name} is known", children
    or_missing = " or missing" if column.has_gaps and tree.missing[first] == 1 else ""
    return f"{column.name} ≤ {_value(column, threshold)}{or_missing}", children


def categories_at(tree: Tree, node: int, schema: Schema) -> tuple[str, ...]:
    """Return the category of each child of a multiway split, or nothing for a two-way test."""
    column = schema.columns[schema.sources[tree.feature[node]]]
    return column.categories if tree.kind[node] == SplitKind.MULTIWAY else ()


def _value(column: Column, threshold: float) -> str:
    if column.kind != "date":
        return f"{threshold:.6g}"
    return str(pd.Timestamp(threshold + column.origin, unit="D").date())
