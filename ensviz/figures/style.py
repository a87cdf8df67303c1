"""The look that all figures share.

Figures are drawn for white paper. On a page, the viewer swaps INK and PAPER for the theme's
colours, and scales type and lines for a projector. Every other colour must work on both themes.
"""

from typing import Any

import plotly.graph_objects as go

INK = "#1d2330"
PAPER = "#fffffe"  # not quite white, so that it is never swapped by accident
MUTED = "#868c96"
GRID = "rgba(134,140,150,0.18)"
HIGHLIGHT = "#f2b705"
BETTER, WORSE = "#1f7fd0", "#d55e00"
# For classes. Okabe and Ito's colours come first: colour-blind readers can tell them apart.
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
    """A figure in the house style."""
    return go.Figure(traces, {"template": TEMPLATE, **layout})


def faded(colour: str, opacity: float) -> str:
    """A #rrggbb colour, made see-through."""
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def padded(low: float, high: float, share: float = 0.06, least: float = 0.01) -> list[float]:
    """An axis range with room around the data, even when the data are a single value."""
    room = max(float(high - low) * share, least)
    return [float(low) - room, float(high) + room]


def message(text: str) -> dict[str, Any]:
    """An annotation in the middle of a chart, to say why it is empty."""
    return {
        "text": text,
        "x": 0.5,
        "y": 0.5,
        "xref": "paper",
        "yref": "paper",
        "showarrow": False,
        "font": {"size": 15},
    }
