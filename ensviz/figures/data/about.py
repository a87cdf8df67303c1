"""Describe a data set in words, and shorten its rows and labels for display."""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from operator import eq
from typing import Any

import numpy as np
import pandas as pd

from ensviz._utils.arrays import Ints
from ensviz._utils.escape import for_plotly
from ensviz.tables import Dataset, Entry
from ensviz.tables.dataset import with_dates
from ensviz.tables.wording import counted

_PREVIEW_ROWS, _PREVIEW_COLUMNS = 1_000, 100


def shape_text(dataset: Dataset) -> str:
    """Return a phrase that gives the data set's numbers of rows, features and classes."""
    rows, columns = dataset.X.shape
    nominal = sum(isinstance(kind, pd.CategoricalDtype) for kind in dataset.X.dtypes)
    if dataset.holds_votes:
        middle = f"the predictions of {columns:,} members"
    elif 0 < nominal < columns:
        middle = f"{columns:,} features ({columns - nominal:,} numeric, {nominal:,} nominal)"
    else:
        middle = counted(columns, "nominal feature" if nominal else "numeric feature")
    task = "a number to predict" if dataset.is_regression else f"{len(dataset.classes):,} classes"
    return f"{rows:,} rows, {middle} and {task}"


def credit(entry: Entry) -> str:
    """Return sentences that credit a bundled set's donors, with any citation that they ask for."""
    donors = entry.donors.removesuffix(".")
    origin = f"From the UCI Machine Learning Repository, with thanks to {donors}."
    return " ".join(filter(None, [origin, entry.citation, f"Our copy: {entry.source}."]))


def preview(dataset: Dataset) -> tuple[pd.DataFrame, str]:
    """Return the first rows and columns with the class first, and a caption that says how many."""
    table = with_dates(dataset.X.iloc[:_PREVIEW_ROWS, :_PREVIEW_COLUMNS])
    for name in table.select_dtypes("category"):
        table[name] = table[name].cat.remove_unused_categories()
    rows, columns = dataset.X.shape
    parts = ["Every row" if len(table) == rows else f"The first {len(table):,} of {rows:,} rows"]
    if table.shape[1] < columns:
        parts.append(f"the first {table.shape[1]:,} of {columns:,} columns")
    table.insert(0, str(dataset.y.name), dataset.y.iloc[:_PREVIEW_ROWS])
    return table, f"{' and '.join(parts)}, as read. The target comes first."


def sample_rows(dataset: Dataset, most: int) -> Ints:
    """Return up to `most` sorted row indices: a fixed random sample that includes every class."""
    n = len(dataset.y)
    if n <= most:
        return np.arange(n)
    order = np.random.default_rng(0).permutation(n)
    firsts = np.unique(dataset.codes[order], return_index=True)[1]
    return np.sort(np.concatenate([order[firsts], np.delete(order, firsts)])[:most])


def named_ticks(names: Sequence[object], longest: int, most: int = 30) -> dict[str, Any]:
    """Return the layout of an axis with `names` at 0, 1, 2 and so on.

    Each name is cut to `longest` characters. If there are more than `most`, evenly spaced ones are
    shown.
    """
    indices = list(range(0, len(names), -(-len(names) // most) or 1))
    texts = short_labels([names[index] for index in indices], longest)
    return {"tickvals": indices, "ticktext": texts, "ticklabeloverflow": "allow", "showgrid": False}


def short_labels(labels: Sequence[object], longest: int = 22) -> list[str]:
    """Cut labels to about `longest` characters, keep them distinct, and escape them for Plotly."""
    words = list(map(str, labels))
    ordered, cut = sorted(set(words)), {}
    for index, word in enumerate(ordered):
        # Its neighbours in sorted order are the words that start most like it.
        neighbours = (each for each in ordered[max(0, index - 1) : index + 2] if each != word)
        shared = max((sum(takewhile(bool, map(eq, word, each))) for each in neighbours), default=0)
        short = word
        if len(word) > longest and shared >= longest - 2:  # then keep the part that differs
            head = longest // 3
            start = min(shared - 2, len(word) - (longest - head - 1))
            short = f"{word[:head]}…{word[start:]}"
        cut[word] = short if len(short) <= longest else short[: longest - 1] + "…"
    counts = Counter(cut.values())
    return [
        for_plotly(cut[word] if counts[cut[word]] == 1 else f"{cut[word]} ({number})")
        for number, word in enumerate(words, 1)
    ]
