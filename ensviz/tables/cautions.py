"""Detect problems in a table, such as target leakage, and describe them to the user.

Each check returns a list of sentences for `Dataset.notes`, which is empty if it finds nothing.
"""

import numpy as np
import pandas as pd

from ensviz._utils.arrays import Floats, Ints, Labels
from ensviz.tables.cells import category_key
from ensviz.tables.wording import listed, quoted

_SPLIT_PARTS = 3  # training, pruning and test rows
# A member is worse than chance if it is this far below, which is rare even among hundreds.
_STANDARD_ERRORS = 3

# The learners that one-hot encode a nominal column keep at most this many of its categories.
MAX_CATEGORIES = 64


def rare_class_notes(y: Ints, labels: Labels) -> list[str]:
    """Return a note on any classes with too few rows to appear in every part of a split."""
    tiny = labels[np.isin(np.bincount(y, minlength=len(labels)), range(1, _SPLIT_PARTS))]
    if not tiny.size:
        return []
    subject = f"Class {listed(tiny)} has" if tiny.size == 1 else f"Classes {listed(tiny)} have"
    return [
        f"{subject} fewer than {_SPLIT_PARTS} rows, too few to appear in every part of a split."
    ]


def leakage_notes(y: Ints, columns: dict[str, Floats | Ints]) -> list[str]:
    """Return notes on columns that determine the class, or that number rows sorted by class.

    `y` holds class codes of shape (rows,). Each column holds floats if it is numeric, and integer
    codes if it is nominal.
    """
    leaking, row_counters, n_classes = [], [], y.max() + 1
    # Test a sample first, which already rules out nearly every column.
    sample = slice(None, None, max(1, len(y) // 100))
    chance = ((np.bincount(y) / len(y)) ** 2).sum()
    # Classes that come and go in many runs, as in a time series, are not in order.
    n_changes = np.count_nonzero(y[1:] != y[:-1])
    is_sorted = n_changes < min(2 * n_classes, len(y) * (1 - chance) / 2)
    for name, values in columns.items() if len(y) >= 5 * n_classes else ():
        ordered = values.dtype == float
        max_runs = n_classes if ordered else len(y) // 5
        if (
            _count_pure_runs(values[sample], y[sample], ordered) <= max_runs
            and _count_pure_runs(values, y, ordered) <= max_runs
        ):
            leaking.append(name)
        elif is_sorted and ordered and abs(np.sign(np.diff(values)).mean()) > 0.95:
            row_counters.append(name)
    advice = "if that gives the answer away, leave it out with the columns option."
    notes = [f"The class can be read off {listed(leaking)} alone: {advice}"] if leaking else []
    if row_counters:
        notes.append(f"The rows are in order of both class and {listed(row_counters)}: {advice}")
    return notes


def vote_table_notes(X: pd.DataFrame, y: Ints, labels: Labels) -> list[str]:
    """Return a note if every column holds class labels, and so may be a member's predictions."""
    keys, agreements = np.array([category_key(str(label)) for label in labels]), []
    sample = slice(None, None, max(1, len(y) // 200))
    for _, column in X.items():
        texts = np.array([category_key(str(cell)) for cell in column.iloc[sample]])
        if np.isin(texts, keys).mean() < 0.9:
            return []
        agreements.append(np.mean(texts == keys[y[sample]]))
    # Features of 0 and 1 are common, so those must also tend to agree with the class.
    if len(agreements) < 2 or (keys.tolist() == ["0", "1"] and np.median(agreements) < 0.6):
        return []
    return [
        "Every column holds the target's labels: if these are members' predictions, say so with "
        "the votes option, or an ensemble is trained on them."
    ]


def below_chance_notes(votes: pd.DataFrame, y: Ints) -> list[str]:
    """Return a note on the members that are wrong more often than guessing can explain.

    `votes` holds categoricals whose codes match the class codes `y`. A member that ignores the rows
    has a mean recall of 1 / classes, whichever labels it prefers.
    """
    sizes = np.bincount(y)
    weights, n_classes = 1 / sizes[y], np.count_nonzero(sizes)
    # A class's recall has a variance of at most 0.25 over its number of rows.
    lowest = 1 - _STANDARD_ERRORS * np.sqrt((0.25 / sizes[sizes > 0]).sum())
    recall_sums = {name: weights @ (cells.cat.codes == y) for name, cells in votes.items()}
    if not (poor := [name for name, total in recall_sums.items() if total < lowest]):
        return []
    recall = np.mean([recall_sums[name] for name in poor]) / n_classes
    return [
        f"The predictions of {listed(poor, 3)} are worse than chance, and find {recall:.0%} of "
        "each class on average: check their labels, and which class any probabilities belong to."
    ]


def _count_pure_runs(values: Floats | Ints, y: Ints, ordered: bool) -> float:
    """Count the single-class ranges (or categories), or return inf if any value is mixed."""
    order = np.argsort(values)
    values, y = values[order], y[order]
    new_value = (values[1:] != values[:-1]) & ~np.isnan(values[:-1])
    new_class = y[1:] != y[:-1]
    if (new_class & ~new_value).any():
        return np.inf
    return 1.0 + np.count_nonzero(new_class if ordered else new_value)


def category_notes(name: str, categories: "pd.Index[str]") -> list[str]:
    """Return notes on categories that differ only in case, or are too many to encode."""
    notes = []
    if len(case_variants := categories[categories.str.casefold().duplicated(keep=False)]):
        pair = sorted(case_variants, key=str.casefold)[:2]
        notes.append(f"In {quoted(name)}, {listed(pair)} count as different categories.")
    if len(categories) > MAX_CATEGORIES:
        notes.append(
            f"{quoted(name)} has {len(categories):,} categories, and only the commonest "
            f"{MAX_CATEGORIES} are used, by every learner but C4.5."
        )
    return notes
