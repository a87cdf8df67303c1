"""Guess which column holds the class when the user has not named one.

The evidence, from strongest to weakest, is a declaration in the file, the column's name, its
position (last or first), and how well the other columns predict it.
"""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ensviz._utils.arrays import Floats
from ensviz.tables.column_types import is_unnamed
from ensviz.tables.options import ReadOptions
from ensviz.tables.raw import RawColumn, RawTable

# These names identify the class, or only suggest it. Each list has the strongest first.
_CERTAIN_NAMES = (
    "class",
    "target",
    "label",
    "ytrue",
    "truth",
    "trueclass",
    "truelabel",
    "groundtruth",
)
_LIKELY_NAMES = (
    *("classes", "labels", "classlabel", "true", "actual", "y", "outcome", "species"),
    *("diagnosis", "survived", "churn", "response", "result"),
)
_VAGUE_NAMES = ("true", "actual", "y", "outcome", "response", "result")
# These are as often features, so they count only where the last column cannot hold classes.
_POSSIBLE_NAMES = (
    *("status", "decision", "verdict", "approved", "passed"),
    *("default", "fraud", "churned", "attrition"),
)
# A last column with such a name is a regression target, so no other column replaces it.
_QUANTITY = re.compile(
    r"(price|cost|charges|salary|income|wage|sales|revenue|profit|amount|score|value|^age|^y)s?$"
)


@dataclass(frozen=True)
class Guess:
    """Hold the column that is most likely the target, and how certain that is."""

    column: RawColumn
    is_sure: bool = False
    is_open: bool = False  # whether the evidence conflicts, so that the user must pick
    others: tuple[RawColumn, ...] = ()  # further columns that could hold classes, likeliest first
    reason: str = ""  # why it is not the last column


def plain_name(column: RawColumn) -> str:
    """Return a column's name in lower case, with only its letters and digits."""
    return re.sub(r"[\W_]", "", column.name.lower())


def is_named_class(column: RawColumn) -> bool:
    """Return whether the file declares this column as the class, or its name says so."""
    return column.is_target or plain_name(column) in _CERTAIN_NAMES


def guess_target(table: RawTable, options: ReadOptions) -> Guess:
    """Return the best guess at the target column, with the other candidates."""
    group = None if options.group is None else table.column(options.group)
    columns = [column for column in table.columns if column is not group] or table.columns
    if declared := [column for column in columns if column.is_target]:
        return Guess(declared[-1], len(declared) == 1, len(declared) > 1, tuple(declared[:-1]))
    by_name = {plain_name(column): column for column in columns}
    if sure := [
        by_name[name]
        for name in _CERTAIN_NAMES
        if name in by_name and not _is_identifier(by_name[name])
    ]:
        return Guess(sure[0], len(sure) == 1, others=tuple(sure[1:]))
    usable = [column for column in columns if not column.left_out] or columns
    if options.regression:
        numeric = [column for column in usable if column.kind == "numeric"] or usable
        return Guess(numeric[-1])
    first, last = usable[0], usable[-1]
    candidates = [
        each
        for each in dict.fromkeys([last, first, *usable[::-1]])
        if _could_be_classes(each, table)
    ]
    named = [by_name[name] for name in _LIKELY_NAMES if by_name.get(name) in candidates]
    named += [
        each for each in candidates if table.has_header and is_unnamed(each) and each is first
    ]
    chosen, is_open, reason = last, False, ""
    # By ARFF's convention the class is last. A last column with a name like "outcome" is the target
    # even if it has only one value.
    is_rivalled = any(each is first or plain_name(each) not in _VAGUE_NAMES for each in named)
    is_conventional = last.is_declared and last in candidates and not is_rivalled
    if is_conventional or (plain_name(last) in _LIKELY_NAMES and _n_distinct(last) == 1):
        chosen = last
    elif named:
        chosen = named[0]
    elif last not in candidates:
        chosen = _instead_of_last(usable, candidates, table.has_header)
        holds = "one value" if _n_distinct(last) == 1 else "too many values"
        reason = "" if chosen is last else f", since the last column has {holds} for that"
    elif first in candidates and first is not last and not options.votes:
        # UCI's files without a header often have the class first.
        is_usual = not table.has_header and (first.kind, last.kind) == ("nominal", "numeric")
        chosen = first if is_usual else last
        is_open = _seems_first(usable, table.has_header) not in (is_usual, None)
    others = dict.fromkeys(each for each in (*named, *candidates) if each is not chosen)
    return Guess(chosen, False, is_open, tuple(others), reason)


def _instead_of_last(
    usable: list[RawColumn], candidates: list[RawColumn], has_header: bool
) -> RawColumn:
    """Pick the target when the last column cannot hold classes.

    Return the one other column that stands out. If none does, return the last column anyway, so
    that the error message explains what is wrong with it.
    """
    first, last = usable[0], usable[-1]
    if has_header and (_n_distinct(last) == 1 or _QUANTITY.search(plain_name(last))):
        return last
    nominal = [column for column in candidates if column.kind == "nominal"]
    if first in candidates and (not has_header or nominal in ([], [first])):
        return first
    named = [column for column in candidates if plain_name(column) in _POSSIBLE_NAMES]
    return next((columns[0] for columns in (nominal, named) if len(columns) == 1), last)


def _codes(column: RawColumn) -> Floats:
    """Return a numeric code for each cell, of shape (rows,), with NaN where one is missing."""
    if column.kind == "numeric":
        return column.values
    return np.where(column.distinct[0] < 0, np.nan, column.distinct[0])


def _distinct_values(column: RawColumn) -> set[object]:
    if column.kind == "nominal":
        return set(column.distinct[1])
    return set(pd.unique(column.values[~np.isnan(column.values)]).tolist())


def _n_distinct(column: RawColumn) -> int:
    return len(_distinct_values(column))


def _is_identifier(column: RawColumn) -> bool:
    """Return whether a nominal column has a different value in nearly every row."""
    return column.kind == "nominal" and _n_distinct(column) > max(10, 0.9 * len(column.values))


def _could_be_classes(column: RawColumn, table: RawTable) -> bool:
    """Return whether a column has few enough distinct values to hold classes."""
    if column.kind == "nominal":  # the limit is doubled, since spellings may yet merge
        return 2 <= _n_distinct(column) <= 2 * table.limits.classes and not _is_identifier(column)
    if column.is_date or (column.values[:100] % 1 > 0).any():
        return False
    few = 2 <= _n_distinct(column) <= min(30, max(2, len(column.values) / 2))
    return few and not (column.values % 1 > 0).any()


def _seems_first(columns: list[RawColumn], has_header: bool) -> bool | None:
    """Return whether the contents point to the first column and not the last, or None if unsure."""
    first, *middle, last = columns
    if not middle:
        return None

    def shares_values(end: RawColumn, neighbour: RawColumn) -> bool:
        """Return whether two columns share most values, as adjacent features often do."""
        own, other = _distinct_values(end), _distinct_values(neighbour)
        return len(own) > 3 and len(own & other) > 0.6 * len(own | other)

    if (
        shares_values(last, middle[-1])
        and first.kind == "nominal"
        and not shares_values(first, middle[0])
    ):
        return True
    if len(first.values) < 50:  # too few to learn from, but codes such as A11 suggest a feature
        return False if re.search(r"[A-Z]\d", first.distinct[1][0]) else None
    first_kappa, last_kappa = _nearest_neighbour_kappas([first, last], middle)
    is_clear = first_kappa > last_kappa + max(0.15, 2.5 / len(first.values) ** 0.5)
    is_likely = first.kind == "nominal" or last_kappa < 0.5
    return is_clear and is_likely and first_kappa > (0.9 if has_header else 0.35)


def _nearest_neighbour_kappas(targets: list[RawColumn], features: list[RawColumn]) -> list[float]:
    """Return Cohen's kappa of a 1-nearest-neighbour prediction of each target, on a sample."""
    total = len(targets[0].values)
    rows = np.random.default_rng(0).choice(total, min(total, 400), replace=False)
    distances = np.diag(np.full(len(rows), np.inf, np.float32))
    for column in features[:: 1 + len(features) // 60]:
        ranks = pd.Series(_codes(column)[rows]).rank(pct=True).fillna(0).to_numpy(np.float32)
        differences = np.abs(ranks[:, None] - ranks)
        distances += (
            differences if column.kind == "numeric" else (differences > 0) * np.float32(0.5)
        )
    nearest, kappas = distances.argmin(axis=1), []
    for target in targets:
        codes = pd.factorize(_codes(target)[rows], use_na_sentinel=False)[0]
        chance = ((np.bincount(codes) / len(rows)) ** 2).sum()
        kappas.append(((codes == codes[nearest]).mean() - chance) / max(1 - chance, 1e-9))
    return kappas
