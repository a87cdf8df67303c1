"""Draw our results against the EigCons paper's, with one point per data set and method."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from ensviz.figures.scene import Panel, Scene
from ensviz.figures.study.method_styles import method_style
from ensviz.figures.style import LEGEND_ON_TOP, MUTED, figure, padded
from ensviz.study.papers.eigcons.comparison import Comparison
from ensviz.study.plan import FULL, Plan


def agreement_scene(comparison: Comparison) -> Scene:
    """Return scatter plots of our errors and our gains from pruning against the published ones."""
    plan, ours, theirs = comparison.plain.study.plan, comparison.ours, comparison.published_errors
    gains = [-errors.sub(errors[FULL], axis=0) for errors in (theirs, ours)]
    errors = Panel(
        "errors",
        _scatter(plan, theirs, ours, [FULL, "eigcons"], "test error (%)"),
        "Error: ours against the paper's",
        "On the diagonal we match the paper. Below it our error is lower.",
        span=6,
        height_px=430,
    )
    gain = Panel(
        "gains",
        _scatter(plan, gains[0], gains[1], ["eigcons", "oo", "epic"], "gain (points)"),
        "What pruning gains over the full ensemble",
        "Above zero pruning helps us. Below the diagonal it helps less than published.",
        span=6,
        height_px=430,
    )
    return Scene([errors, gain])


def _scatter(
    plan: Plan, theirs: pd.DataFrame, ours: pd.DataFrame, methods: Sequence[str], what: str
) -> go.Figure:
    x, y = 100 * theirs[methods], 100 * ours[methods]
    ends = padded(min(x.min().min(), y.min().min()), max(x.max().max(), y.max().max()))
    line = {"color": MUTED, "width": 1}
    diagonal = {"x": ends, "y": ends, "mode": "lines", "line": line, "hoverinfo": "skip"}
    points = [
        {
            "x": x[method].tolist(),
            "y": y[method].tolist(),
            "text": list(x.index),
            "name": method_style(plan, method).name,
            "mode": "markers",
            "marker": method_style(plan, method).marker(8) | {"opacity": 0.8},
            "hovertemplate": "%{text}: published %{x:.2f}, ours %{y:.2f}<extra></extra>",
        }
        for method in methods
    ]
    axis = {"range": ends, "zeroline": True, "zerolinecolor": MUTED}
    return figure(
        [diagonal | {"showlegend": False}, *points],
        xaxis=axis | {"title": {"text": f"Published {what}"}},
        yaxis=axis | {"title": {"text": f"Our {what}"}},
        legend=LEGEND_ON_TOP,
    )
