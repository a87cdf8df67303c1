"""Draw what changed between two models, from the parts of `compare_predictions`'s result."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ensviz.evaluation.changes import SIDES
from ensviz.figures.data.about import named_ticks
from ensviz.figures.scene import Panel
from ensviz.figures.style import BETTER, INK, LEGEND_ON_TOP, MUTED, PAPER, faded, figure, padded

Names = tuple[str, str]  # what to call the two models
_NAMES = ("Before", "After")
COLOURS = (MUTED, BETTER)
HEIGHT_PX = 340
_MOST_NUMBERED_CLASSES = 12  # in a confusion matrix, beyond which the counts would not fit
_GUIDE = {"color": MUTED, "width": 1, "dash": "dot"}


def size_curve_panel(
    name: str,
    title: str,
    sizes: Sequence[int],
    values: Sequence[float],
    chosen: int,
    original: tuple[int | None, float],
    *,
    band: Sequence[tuple[float, float]] | None = None,
    percent: bool = False,
    caption: str = "",
    span: int = 6,
) -> Panel:
    """Draw a score against the bytes of models of ascending `sizes`, and ring the `chosen` index.

    `original` holds the original model's bytes and score. `band` has an interval for each value.
    """
    number = ".1%" if percent else ".4~g"
    hover = {"hovertemplate": f"%{{x:.3~s}}B: %{{y:{number}}}<extra></extra>"}
    original_size, level = original
    every_size = [*sizes, *filter(None, [original_size])]
    ends = [min(every_size) / 1.4, max(every_size) * 1.4]
    traces: list[dict[str, Any]] = [
        {
            "x": ends,
            "y": [level] * 2,
            "mode": "lines",
            "line": _GUIDE,
            "hoverinfo": "skip",
            "showlegend": False,
        },
        {
            "name": "Original",
            "x": [original_size],
            "y": [level],
            "mode": "markers",
            "marker": {"color": MUTED, "size": 11, "symbol": "diamond"},
            **hover,
        },
        {
            "name": "Other sizes",
            "x": list(sizes),
            "y": list(values),
            "mode": "lines+markers",
            "line": {"color": BETTER, "width": 2},
            "showlegend": len(sizes) > 1,
            **hover,
        },
        {
            "name": "Chosen",
            "x": [sizes[chosen]],
            "y": [values[chosen]],
            "mode": "markers",
            "marker": {"color": BETTER, "size": 14, "line": {"color": INK, "width": 2}},
            **hover,
        },
    ]
    if band is not None:
        lows, highs = zip(*band, strict=True)
        traces.insert(0, band_trace(sizes, lows, highs, BETTER))
    chart = figure(
        traces,
        xaxis={"title": "Size of the file", "type": "log", "range": np.log10(ends).tolist()}
        | byte_ticks(*ends),
        yaxis={"tickformat": ".1~%" if percent else ".4~g"},
        legend=LEGEND_ON_TOP,
        margin={"t": 30},
    )
    return Panel(name, chart, title, caption, span=span, height_px=HEIGHT_PX)


def confusion_panels(
    confusion: Mapping[str, Any], classes: Sequence[str], names: Names = _NAMES, span: int = 4
) -> list[Panel]:
    """Draw both confusion matrices. A cell's shade is its share of its true class."""
    panels = []
    for side, name in zip(SIDES, names, strict=True):
        cells = {
            "type": "heatmap",
            **confusion_cells(confusion[side]),
            "texttemplate": "%{text}" if len(classes) <= _MOST_NUMBERED_CLASSES else None,
            "textfont": {"color": INK},
            "hovertemplate": "%{text} rows, or %{z:.1%} of the true class<extra></extra>",
            "colorscale": [[0, faded(BETTER, 0.04)], [1, faded(BETTER, 0.6)]],
            "zmin": 0,
            "zmax": 1,
            "xgap": 2,
            "ygap": 2,
            "showscale": False,
        }
        ticks = named_ticks(classes, 12) | {"showline": False, "ticklabelstandoff": 4}
        chart = figure(
            [cells],
            xaxis=ticks | {"title": "Predicted class"},
            yaxis=ticks | {"title": "True class", "autorange": "reversed"},
        )
        title = f"{name}: rows by class"
        panels.append(Panel(f"confusion-{side}", chart, title, span=span, height_px=HEIGHT_PX))
    return panels


def confusion_cells(matrix: Any) -> dict[str, Any]:
    """Return the parts of a confusion matrix's trace that depend on its counts."""
    counts = np.array(matrix)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return {"z": shares, "text": [[f"{count:,}" for count in row] for row in counts.tolist()]}


def calibration_points(bins: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Return the parts of a calibration trace that depend on one model's bins."""
    rows, predicted, observed = _columns(bins, "rows", "predicted", "observed")
    sizes = (5 + 4 * np.log10(rows)).round(1).tolist()
    marker = {"size": sizes, "opacity": 1, "line": {"color": PAPER, "width": 1}}
    return {"x": predicted, "y": observed, "customdata": rows, "marker": marker}


def residual_traces(
    bins: Sequence[Mapping[str, Any]], name: str, colour: str
) -> list[dict[str, Any]]:
    """Return the band and the line of one regressor's residuals."""
    predicted, mean, low, high = _columns(bins, "predicted", "mean", "low", "high")
    line = {
        "name": name,
        "x": predicted,
        "y": mean,
        "mode": "lines+markers",
        "line": {"color": colour, "width": 2},
        "hovertemplate": "Near %{x:.4~g}, the mean residual is %{y:.3~g}",
    }
    return [band_trace(predicted, low, high, colour), line]


def calibration_panel(
    calibration: Mapping[str, Any], names: Names = _NAMES, span: int = 4
) -> Panel:
    """Draw how often a class was the true one, against the probability that each model gave it."""
    traces: list[dict[str, Any]] = [
        {
            "x": [0, 1],
            "y": [0, 1],
            "mode": "lines",
            "line": _GUIDE,
            "hoverinfo": "skip",
            "showlegend": False,
        }
    ]
    for side, name, colour in zip(SIDES, names, COLOURS, strict=True):
        traces.append(
            {
                "name": name,
                **calibration_points(calibration[side]),
                "mode": "lines+markers",
                "line": {"color": colour, "width": 1.5},
                "hovertemplate": "%{customdata:,} rows: said %{x:.0%}, true for %{y:.0%}",
            }
        )
    label = calibration["class"]
    subject = "the predicted class" if label is None else f"the class {label!r}"
    axis = {"range": padded(0, 1, 0.04), "tickformat": ".0%"}
    chart = figure(
        traces,
        xaxis=axis | {"title": "Stated probability"},
        yaxis=axis | {"title": "How often it was true"},
        legend=LEGEND_ON_TOP,
        margin={"t": 30},
    )
    caption = f"For {subject}. Honest probabilities lie on the diagonal. Small dots hold few rows."
    return Panel("calibration", chart, "Calibration", caption, span=span, height_px=HEIGHT_PX)


def residual_panel(residuals: Mapping[str, Any], names: Names = _NAMES, span: int = 12) -> Panel:
    """Draw the mean and the spread of each regressor's errors, along its predictions."""
    traces = []
    for side, name, colour in zip(SIDES, names, COLOURS, strict=True):
        traces += residual_traces(residuals[side], name, colour)
    chart = figure(
        traces,
        xaxis={"title": "Predicted value"},
        yaxis={"title": "True minus predicted", "zeroline": True, "zerolinecolor": MUTED},
        legend=LEGEND_ON_TOP,
        margin={"t": 30},
    )
    caption = "A line is the mean residual, and its band holds the middle 80% of the rows."
    return Panel(
        "residuals", chart, "Along the predictions", caption, span=span, height_px=HEIGHT_PX
    )


def _columns(records: Sequence[Mapping[str, Any]], *keys: str) -> list[list[Any]]:
    return [[record[key] for record in records] for key in keys]


def band_trace(
    x: Sequence[float], lows: Sequence[float], highs: Sequence[float], colour: str
) -> dict[str, Any]:
    """Return a faint band between `lows` and `highs`."""
    return {
        "x": [*x, *reversed(x)],
        "y": [*lows, *reversed(highs)],
        "mode": "lines",
        "fill": "toself",
        "fillcolor": faded(colour, 0.14),
        "line": {"width": 0 if len(x) > 1 else 8, "color": faded(colour, 0.14)},
        "hoverinfo": "skip",
        "showlegend": False,
    }


def byte_ticks(low: float, high: float) -> dict[str, Any]:
    """Return round sizes for a logarithmic axis, with fewer in each decade when there are many."""
    steps = (1,) if high > 300 * low else (1, 3) if high > 30 * low else (1, 2, 5)
    ticks = [step * 10**power for power in range(12) for step in steps]
    return {"tickvals": ticks, "tickformat": "~s", "ticksuffix": "B"}
