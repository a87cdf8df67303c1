"""Draw a data set's class balance and its missing values, counted over every row."""

import numpy as np

from ensviz._utils.escape import for_plotly
from ensviz.figures.data.about import named_ticks
from ensviz.figures.scene import Panel
from ensviz.figures.style import CLASS_COLOURS, MUTED, figure, message
from ensviz.tables import Dataset
from ensviz.tables.wording import counted

_HEIGHT_PX = 290
_MAX_COLUMNS = 10
_TARGET_BINS = 30


def class_colour(code: int) -> str:
    """Return the colour of the class with this index. The colours repeat after ten classes."""
    return CLASS_COLOURS[code % len(CLASS_COLOURS)]


def balance_panel(dataset: Dataset) -> Panel:
    """Return a bar chart of the number of rows in each class."""
    counts = np.bincount(dataset.codes)
    shares, codes = counts / counts.sum(), range(len(counts))
    bars = {
        "type": "bar",
        "y": counts,
        "customdata": shares,
        "hovertext": [for_plotly(label) for label in dataset.classes],
        "marker": {"color": [class_colour(code) for code in codes], "line": {"width": 0}},
        "hovertemplate": "%{hovertext}: %{y:,} rows (%{customdata:.1%})<extra></extra>",
        "texttemplate": "%{y:,}" if len(counts) <= len(CLASS_COLOURS) else None,
        "textposition": "outside",
    }
    chart = figure(
        [bars],
        xaxis=named_ticks(list(dataset.classes), 16),
        yaxis={"title": "Rows", "range": [0, 1.15 * counts.max()]},
        margin={"b": 24},
    )
    caption = f"Always guessing the largest class would err on {1 - shares.max():.1%} of the rows."
    return Panel("balance", chart, "Class balance", caption, span=6, height_px=_HEIGHT_PX)


def target_panel(dataset: Dataset) -> Panel:
    """Return a histogram of a regression's target."""
    counts, edges = np.histogram(dataset.y, _TARGET_BINS)
    bars = {
        "type": "bar",
        "x": ((edges[:-1] + edges[1:]) / 2).tolist(),
        "y": counts,
        "marker": {"color": class_colour(0), "line": {"width": 0}},
        "hovertemplate": "Near %{x:.4~g}: %{y:,} rows<extra></extra>",
    }
    chart = figure([bars], yaxis={"title": "Rows"}, bargap=0.08, margin={"b": 24})
    caption = f"Always guessing the mean would give an RMSE of {dataset.y.std(ddof=0):,.4g}."
    return Panel(
        "balance", chart, f"The target, {dataset.y.name}", caption, 6, height_px=_HEIGHT_PX
    )


def missing_panel(dataset: Dataset) -> Panel:
    """Return a bar chart of the columns that have the most missing values."""
    missing = dataset.X.isna().to_numpy()
    counts = missing.sum(axis=0)
    worst = np.argsort(-counts, kind="stable")[: min(_MAX_COLUMNS, np.count_nonzero(counts))]
    if not len(worst):
        hidden = {"visible": False}
        chart = figure([], annotations=[message("No value is missing")], xaxis=hidden, yaxis=hidden)
        return Panel("missing", chart, "Missing values", span=6, height_px=_HEIGHT_PX)
    names = dataset.X.columns[worst]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": counts[worst] / len(missing),
        "customdata": counts[worst],
        "hovertext": [for_plotly(name) for name in names],
        "marker": {"color": MUTED, "line": {"width": 0}},
        "hovertemplate": "%{hovertext}: %{customdata:,} missing (%{x:.1%})<extra></extra>",
    }
    chart = figure(
        [bars],
        xaxis={"title": "Share of rows", "tickformat": ".2~%"},
        yaxis=named_ticks(list(names), 22)
        | {"range": [max(len(worst), 5) - 0.5, -0.5], "ticklabelstandoff": 4},
    )
    columns, rows = int((counts > 0).sum()), int(missing.any(axis=1).sum())
    caption = f"Gaps in {counted(columns, 'column')} and {counted(rows, 'row')}."
    if columns > len(worst):
        caption += f" The {len(worst)} columns with the most are shown."
    return Panel("missing", chart, "Missing values", caption, span=6, height_px=_HEIGHT_PX)
