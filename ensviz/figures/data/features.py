"""Draw how each feature is distributed in each class."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.escape import for_plotly
from ensviz._utils.progress import checkpoint
from ensviz.figures.data.about import named_ticks, sample_rows, short_labels
from ensviz.figures.data.counts import class_colour
from ensviz.figures.scene import Panel
from ensviz.figures.style import BETTER, CLASS_COLOURS, LEGEND_ON_TOP, faded, figure, message
from ensviz.tables import Dataset
from ensviz.tables.dataset import date_columns

_ROWS_TO_RANK = 2_000
_MAX_BINS, _MAX_CATEGORIES = 20, 12
_DAY_MS = 86_400_000


@dataclass(frozen=True, eq=False)
class Bins:
    """One column, binned into ranges of equal width or into its most common values."""

    codes: Ints  # (rows,) -1 where the value is missing
    names: list[str]
    centres: Floats | None  # the ranges' midpoints, or None if the bins are single values

    @classmethod
    def of(cls, column: "pd.Series[Any]", is_date: bool = False) -> Self:
        """Bin a column: by value if it is categorical or has few values, and otherwise by range."""
        values = column.array
        if isinstance(values, pd.Categorical):
            return cls._commonest(values.codes, values.categories)
        numbers = column.to_numpy(dtype=float)
        known = np.isfinite(numbers)
        distinct = np.unique(numbers[known])
        if len(distinct) <= _MAX_CATEGORIES:
            codes = np.where(known, np.searchsorted(distinct, numbers), -1)
            return cls(codes, _spelt(distinct, distinct, is_date), None)
        edges = _edges(distinct)
        codes = np.where(known, np.searchsorted(edges[1:-1], numbers, side="right"), -1)
        names = [f"{low} to {high}" for low, high in pairwise(_spelt(edges, distinct, is_date))]
        return cls(codes, names, (edges[:-1] + edges[1:]) / 2)

    @classmethod
    def _commonest(cls, codes: Ints, labels: "pd.Index[Any]") -> Self:
        if len(labels) <= _MAX_CATEGORIES:
            return cls(codes.astype(int), list(map(str, labels)), None)
        counts = np.bincount(codes[codes >= 0], minlength=len(labels))
        top = np.argsort(-counts, kind="stable")[: _MAX_CATEGORIES - 1]
        place = np.append(np.full(len(labels), len(top)), -1)
        place[top] = np.arange(len(top))
        rest = f"({len(labels) - len(top):,} others)"
        return cls(place[codes], [*map(str, labels[top]), rest], None)

    def counts(self, classes: Ints, n_classes: int) -> Ints:
        """Return a (classes, bins) array of how many rows of each class fall in each bin."""
        known, width = self.codes >= 0, len(self.names)
        cells = classes[known] * width + self.codes[known]
        return np.bincount(cells, minlength=n_classes * width).reshape(n_classes, width)


def _spelt(values: Floats, distinct: Floats, is_date: bool) -> list[str]:
    """Format numbers, or days since 1970, with times if the column's `distinct` values have any."""
    if not is_date:
        return [f"{value:.6g}" for value in values]
    has_times = (distinct % 1).any()
    moments = np.round((values if has_times else np.ceil(values)) * _DAY_MS).astype("M8[ms]")
    return [
        str(each).replace("T", " ") for each in moments.astype("M8[m]" if has_times else "M8[D]")
    ]


def _edges(distinct: Floats) -> Floats:
    low, high = distinct[0], distinct[-1]
    if (distinct % 1).any() or max(-low, high) > 2**40:
        return np.linspace(low, high, _MAX_BINS + 1)
    # Each range holds equally many whole numbers, or the bars would show false stripes.
    width = np.ceil((high - low + 1) / _MAX_BINS)
    return np.arange(low - 0.5, high + width, width)


def rank_features(dataset: Dataset) -> list[str]:
    """Return the column names, ordered by their association with the class, strongest first.

    The score is Pearson's chi-squared on a sample of the rows, less its degrees of freedom. That is
    what chance alone would give, so a column gains nothing from having many bins. The score only
    orders the charts.
    """
    rows = sample_rows(dataset, _ROWS_TO_RANK)
    classes, scores = dataset.codes[rows], []
    for place, (_, column) in enumerate(dataset.X.iloc[rows].items()):
        checkpoint(place / dataset.X.shape[1])
        table = Bins.of(column).counts(classes, len(dataset.classes))
        table = table[table.any(axis=1)][:, table.any(axis=0)]
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / max(1, int(table.sum()))
        degrees_of_freedom = (table.shape[0] - 1) * (table.shape[1] - 1)
        scores.append(degrees_of_freedom - ((table - expected) ** 2 / expected).sum())
    return list(dataset.X.columns[np.argsort(scores, kind="stable")])


def distribution_panels(dataset: Dataset, names: Sequence[str]) -> list[Panel]:
    """Return one chart per named column: stacked bars, or a heat map if there are many classes."""
    stacked = len(dataset.classes) <= len(CLASS_COLOURS)
    panels = []
    for place, name in enumerate(names):
        checkpoint(place / len(names))
        is_date = name in date_columns(dataset.X)
        bins = Bins.of(dataset.X[name], is_date)
        counts = bins.counts(dataset.codes, len(dataset.classes))
        if bins.centres is None:
            x, axis = list(range(len(bins.names))), named_ticks(bins.names, 12)
        elif is_date:  # as a list, since float32 would merge dates
            x, axis = (bins.centres * _DAY_MS).tolist(), {"type": "date"}
        else:
            x, axis = bins.centres.tolist(), {}
        hover = [for_plotly(each) for each in bins.names]
        traces, layout = (_bars if stacked else _grid)(dataset, counts, x, hover)
        if not counts.any():
            traces, layout = [], {"annotations": [message("Every value is missing")]}
        chart = figure(traces, xaxis=axis | {"showgrid": False}, margin={"b": 24}, **layout)
        n_missing = np.count_nonzero(bins.codes < 0)
        caption = f"{n_missing:,} missing, and not drawn." if n_missing else ""
        height = 280 if stacked else 380
        panels.append(Panel(f"feature-{place}", chart, name, caption, span=4, height_px=height))
    return panels


_Drawing = tuple[list[dict[str, Any]], dict[str, Any]]  # traces and layout


def _bars(dataset: Dataset, counts: Ints, x: Sequence[float], hover: list[str]) -> _Drawing:
    names = short_labels(list(dataset.classes), 14)
    traces = [
        {
            "type": "bar",
            "name": names[code],
            "x": x,
            "y": counts[code],
            "hovertext": hover,
            "marker": {"color": class_colour(code), "line": {"width": 0}},
            "hovertemplate": f"%{{hovertext}}: %{{y:,}} rows of {for_plotly(label)}<extra></extra>",
        }
        for code, label in enumerate(dataset.classes)
    ]
    legend = LEGEND_ON_TOP | {"traceorder": "normal", "font": {"size": 12}}
    return traces, {
        "barmode": "stack",
        "bargap": 0.08,
        "legend": legend,
        "yaxis": {"title": "Rows"},
    }


def _grid(dataset: Dataset, counts: Ints, x: Sequence[float], hover: list[str]) -> _Drawing:
    labels = short_labels(list(dataset.classes), 14)
    heatmap = {
        "type": "heatmap",
        "x": x,
        "z": counts / np.maximum(1, counts.sum(axis=1, keepdims=True)),
        "hovertext": [[f"{name}, class {label}" for name in hover] for label in labels],
        "hovertemplate": "%{hovertext}: %{z:.0%} of the class<extra></extra>",
        "colorscale": [[0, faded(BETTER, 0)], [0.3, faded(BETTER, 0.6)], [1, faded(BETTER, 1)]],
        "ygap": 1,
        "zmin": 0,
        "showscale": False,
    }
    ticks = named_ticks(list(dataset.classes), 14, most=26) | {"tickfont": {"size": 11}}
    return [heatmap], {"yaxis": ticks | {"autorange": "reversed"}}


def how_to_read(dataset: Dataset) -> str:
    """Return the caption that explains this data set's `distribution_panels`."""
    if len(dataset.classes) <= len(CLASS_COLOURS):
        return "The classes are stacked. A bar of one colour is a range that settles the class."
    return "A line is a class, and the colour is stronger where more of its rows lie."
