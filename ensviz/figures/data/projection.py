"""Draw the rows on their first two principal components, coloured by class or by error."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.extmath import randomized_svd

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.escape import for_plotly
from ensviz.experiment import Fold
from ensviz.figures.data.about import sample_rows, short_labels
from ensviz.figures.data.counts import class_colour
from ensviz.figures.scene import Panel
from ensviz.figures.style import BETTER, CLASS_COLOURS, MUTED, WORSE, faded, figure
from ensviz.tables import Dataset
from ensviz.tables.schema import Schema

MAX_ROWS = 3_000
_SYMBOLS = (
    "circle", "diamond", "square", "triangle-up", "cross", "x", "triangle-down", "star",
    "pentagon", "hourglass",
)  # fmt: skip
# If more than this fraction of the points would hide behind another, they are jittered.
_MAX_HIDDEN = 0.2


@dataclass(frozen=True, eq=False)
class Projection:
    """A sample of a data set's rows, projected on its first two principal components."""

    rows: Ints  # the indices of the sampled rows
    points: Floats  # (rows, 2)
    shares: Floats  # (2,) the fraction of the variance that each component explains
    jittered: bool


def project(dataset: Dataset) -> Projection:
    """Project a sample of the rows on their first two principal components.

    Numbers are standardised, missing numbers take the mean, and categories are one-hot encoded.
    """
    rows = sample_rows(dataset, MAX_ROWS)
    table = dataset.X.iloc[rows]
    matrix = Schema.fit(table, "standardised").transform(table)
    matrix -= matrix.mean(axis=0)
    left, values, _ = randomized_svd(matrix, 2, n_iter=7, random_state=0)
    # A single feature has no second component.
    points, shares = np.zeros((len(rows), 2)), np.zeros(2)
    points[:, : len(values)] = left * values
    shares[: len(values)] = values**2 / max(float(np.square(matrix).sum()), 1e-30)
    extent = float(np.ptp(points)) or 1.0
    spots = np.unique(np.round(1000 * points / extent), axis=0)
    jittered = len(spots) < (1 - _MAX_HIDDEN) * len(rows)
    if jittered:
        points += np.random.default_rng(0).normal(0, 0.006 * extent, points.shape)
    return Projection(rows, points, shares, jittered)


def wrong_votes(folds: Sequence[Fold], rows: Ints) -> tuple[Ints, Ints]:
    """Return, for each of `rows`, how many members misclassify it and how many were counted.

    An ensemble is not counted on its own training rows, which it may have memorised.
    """
    wrong, n_counted = np.zeros((2, len(rows)), dtype=int)
    for fold in {fold.split.train.tobytes(): fold for fold in folds}.values():
        unseen = ~np.isin(rows, fold.split.train)
        wrong += unseen * (fold.predictions[rows] != fold.truth[rows, None]).sum(axis=1)
        n_counted += unseen * fold.predictions.shape[1]
    return wrong, n_counted


def class_panel(dataset: Dataset, projection: Projection) -> Panel:
    """Return a scatter plot of the projection, coloured by class."""
    codes, traces = dataset.codes[projection.rows], []
    names = short_labels(list(dataset.classes))
    # The largest class is drawn first, so that it hides no other.
    for code in np.argsort(-np.bincount(codes), kind="stable").tolist():
        label = dataset.classes[code]
        # When the colours repeat, each is paired with a different symbol.
        symbol = _SYMBOLS[(code + code // len(CLASS_COLOURS)) % len(_SYMBOLS)]
        marker = {"color": faded(class_colour(code), 0.8), "symbol": symbol}
        hover = f"Row %{{customdata}}: {for_plotly(label)}"
        legend = {"name": names[code], "legendrank": code}
        traces.append(_dots(projection, codes == code, marker, hover) | legend)
    caption = "Where classes mix, members will tend to err, though two dimensions hide much."
    return _panel(dataset, projection, traces, "class", caption)


def wrong_panel(dataset: Dataset, projection: Projection, folds: Sequence[Fold]) -> Panel:
    """Return a scatter plot of the projection, coloured by the fraction of members that err."""
    wrong, n_counted = wrong_votes(folds, projection.rows)
    share = wrong / np.maximum(n_counted, 1)
    # The hardest rows are drawn last, on top.
    order = np.argsort(share, kind="stable")
    order = order[n_counted[order] > 0]
    marker = {
        "color": share[order],
        "cmin": 0,
        "cmax": 1,
        "colorscale": [[0, faded(BETTER, 0.45)], [0.5, "#e8c33a"], [1, WORSE]],
        "colorbar": {"title": "Wrong", "tickformat": ".0%", "thickness": 14, "outlinewidth": 0},
    }
    labels = np.array(short_labels(list(dataset.classes), 60))[dataset.codes[projection.rows]]
    texts = [f"{labels[at]}: {wrong[at]:,} of {n_counted[at]:,} wrong" for at in order]
    dots = _dots(projection, order, marker, "Row %{customdata}, %{hovertext}")
    traces = [dots | {"hovertext": texts, "showlegend": False}]
    caption = "Only members that did not train on a row are counted."
    if not n_counted.all():
        ring = {"color": MUTED, "symbol": "circle-open"}
        hover = "Row %{customdata}: every member trained on it"
        traces.insert(0, _dots(projection, n_counted == 0, ring, hover) | {"showlegend": False})
        caption += " Grey rings are the rows that all of them trained on."
    if dataset.holds_votes:
        caption = "Every member in the table is counted, on every row."
    return _panel(dataset, projection, traces, "the members that get them wrong", caption)


def _dots(projection: Projection, which: Any, marker: dict[str, Any], hover: str) -> dict[str, Any]:
    x, y = projection.points[which].T
    size = 8 if len(projection.rows) <= 1000 else 5.5
    return {
        "x": x,
        "y": y,
        "customdata": projection.rows[which],
        "mode": "markers",
        "marker": marker | {"size": size},
        "hovertemplate": f"{hover}<extra></extra>",
    }


def _panel(
    dataset: Dataset, projection: Projection, traces: list[Any], colour: str, caption: str
) -> Panel:
    if len(projection.rows) < len(dataset.y):
        caption += f" A random {len(projection.rows):,} of {len(dataset.y):,} rows are drawn."
    if projection.jittered:
        caption += " Many rows coincide, so the dots are shaken apart a little."
    first, second = projection.shares
    chart = figure(
        traces,
        xaxis={"title": f"First principal component ({first:.0%} of the variance)"},
        yaxis={"title": f"Second ({second:.0%})"},
        legend={"itemsizing": "constant"},
    )
    title = f"The rows in two dimensions, coloured by {colour}"
    return Panel(
        "projection", chart, title, caption, height_px=480, zoom_group=f"rows {dataset.fingerprint}"
    )
