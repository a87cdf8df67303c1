"""Find a column of identifiers that repeat, such as the patient in a table of visits.

Such rows resemble each other. If they fall on both sides of a split, the test error is too low.
"""

import re

import numpy as np
import pandas as pd

from ensviz._utils.arrays import Ints
from ensviz.tables.cells import category_key
from ensviz.tables.column_types import IDENTIFIER
from ensviz.tables.raw import RawColumn, RawTable
from ensviz.tables.wording import quoted

_UNITS = (
    "patient|subject|participant|respondent|person|individual|speaker|customer|client|user|"
    "student|household|animal|session"
)
_GROUP_NAME = re.compile(
    rf"(?i:(^|[\W_])(id|uuid)$|^id[\W_]|^({_UNITS})[\W_]*(id|no|nr|num|number|code|name)?\.?$)"
    r"|[a-z](Id|ID)$"
)
_MIN_GROUPS = 6  # with fewer, some part of a split would hold a single group
# At least this share of the rows must share an id with another, or the repeats may be errors.
_MIN_SHARED = 0.1


def likely_group(table: RawTable, target: RawColumn | None) -> RawColumn | None:
    """Return the column that most seems to identify groups of rows, or None."""
    others = [column for column in table.columns if column is not target and not column.is_date]
    named = [column for column in others if _GROUP_NAME.search(column.name)]
    unnamed = [column for column in others if column.left_out == IDENTIFIER]
    for column in dict.fromkeys([*named, *unnamed]):
        sizes = _group_sizes(column)
        if len(sizes) >= _MIN_GROUPS and sizes[sizes > 1].sum() >= _MIN_SHARED * len(column.values):
            return column
    return None


def group_advice(column: RawColumn, is_feature: bool) -> str:
    """Return the note that suggests a column as the group."""
    sizes = _group_sizes(column)
    use = ", and is used as a feature" if is_feature else ""
    return (
        f"{quoted(column.name)} looks like an identifier that repeats, with {len(sizes):,} values "
        f"in {sizes.sum():,} rows{use}. If rows that share a value belong together, name it with "
        "the group option, or the scores may be too good."
    )


def _group_sizes(column: RawColumn) -> Ints:
    """Count the rows of each value. A column of fractions identifies nothing, and has none."""
    if column.kind == "numeric":
        values, sizes = np.unique(column.values[~np.isnan(column.values)], return_counts=True)
        return sizes[:0] if (values % 1).any() else sizes
    codes, texts = column.distinct
    sizes = np.bincount(codes[codes >= 0])
    if len(sizes) == sizes.sum():  # nothing repeats, so spare the work of comparing spellings
        return sizes
    merged = pd.factorize(np.array([category_key(text) for text in texts], dtype=object))[0]
    return np.bincount(merged[codes[codes >= 0]])
