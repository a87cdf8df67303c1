"""Define the colours and the Plotly template that all figures share.

Figures are drawn for white paper. On a page, the viewer swaps INK and PAPER for the theme's
colours, and scales text and lines for a projector. Every other colour must work on both the light
and the dark theme.
"""

from typing import Any, SupportsFloat

import plotly.graph_objects as go

INK = "#1d2330"
PAPER = "#fffffe"  # not quite white, so that it is never swapped by accident
MUTED = "#868c96"
GRID = "rgba(134,140,150,0.18)"
HIGHLIGHT = "#f2b705"
BETTER, WORSE = "#1f7fd0", "#d55e00"
# The colours of classes start with Okabe and Ito's, which colour-blind readers can tell apart.
CLASS_COLOURS = (
    "#1f7fd0", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#7b61d9", "#9c8461",
    "#7fa532", "#868c96",
)  # fmt: skip

_AXIS = {
    "gridcolor": GRID,
    "linecolor": MUTED,
    "zeroline": False,
    "ticks": "",
    "automargin": True,
    "title": {"standoff": 8, "font": {"size": 14}},
}
TEMPLATE = {
    "layout": {
        "font": {"family": "Source Sans, Helvetica, Arial, sans-serif", "size": 13, "color": INK},
        "paper_bgcolor": PAPER,
        "plot_bgcolor": PAPER,
        "colorway": CLASS_COLOURS,
        "margin": {"l": 62, "r": 12, "t": 8, "b": 46},
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": PAPER, "font": {"color": INK, "size": 13}},
        "legend": {"bgcolor": "rgba(0,0,0,0)", "tracegroupgap": 0},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}
LEGEND_ON_TOP = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"}


def figure(traces: list[Any], **layout: Any) -> go.Figure:
    """Return a Plotly figure with these traces and this layout, in the shared template."""
    return go.Figure(traces, {"template": TEMPLATE, **layout})


def faded(colour: str, opacity: float) -> str:
    """Return a #rrggbb colour as an rgba() colour with the given opacity."""
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def padded(
    low: SupportsFloat, high: SupportsFloat, fraction: float = 0.06, min_padding: float = 0.01
) -> list[float]:
    """Return an axis range with padding at both ends, even if `low` equals `high`.

    The padding is `fraction` of the range, and at least `min_padding`.
    """
    start, end = float(low), float(high)
    padding = max((end - start) * fraction, min_padding)
    return [start - padding, end + padding]


def message(text: str) -> dict[str, Any]:
    """Return an annotation for the middle of a chart, such as one that says why it is empty."""
    return {
        "text": text,
        "x": 0.5,
        "y": 0.5,
        "xref": "paper",
        "yref": "paper",
        "showarrow": False,
        "font": {"size": 15},
    }
