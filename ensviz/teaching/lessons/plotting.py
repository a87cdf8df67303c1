"""Build the Plotly traces, axes and teaser figures that the lessons share."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import plotly.graph_objects as go
from numpy.typing import ArrayLike

from ensviz.figures.scene import Panel, Scene
from ensviz.figures.style import HIGHLIGHT, INK, LEGEND_ON_TOP, figure

STILL_HEIGHT = 1.14  # a figure with no slider above it takes that room too
_ON_HIGHLIGHT = "#1d2331"  # not INK, which turns light in the dark theme


def chart(traces: list[dict[str, Any]], **layout: Any) -> go.Figure:
    """Return a figure with its legend on top, which leaves room for two panels side by side."""
    return figure(traces, **{"showlegend": True, "legend": LEGEND_ON_TOP, **layout})


def line(
    uid: str, name: str, x: ArrayLike, y: ArrayLike, colour: str = INK, dash: str = "solid"
) -> dict[str, Any]:
    """Return a line trace. `uid` identifies it to `teaser_scene`."""
    return {
        "uid": uid,
        "name": name,
        "x": x,
        "y": y,
        "mode": "lines",
        "line": {"color": colour, "dash": dash, "width": 2.6 if dash == "solid" else 1.6},
        "hovertemplate": f"{name}: %{{y}}<extra></extra>",
    }


def dots(uid: str, name: str, colour: str, size: float, **marker: Any) -> dict[str, Any]:
    """Return a scatter trace without data. `marker` holds further Plotly marker properties."""
    return {
        "uid": uid,
        "name": name,
        "mode": "markers",
        "marker": {"color": colour, "size": size, **marker},
        "hovertemplate": f"{name}: %{{x}}, %{{y}}<extra></extra>",
    }


def percent_axis(title: str, limits: list[float], **more: Any) -> dict[str, Any]:
    """Return the layout of an axis that shows fractions as percentages."""
    return {"title": title, "range": limits, "tickformat": ".1~%", **more}


def question_mark(x: Any, y: Any, words: str = "?") -> dict[str, Any]:
    """Return an annotation that marks where the answer will appear."""
    return {
        "x": x,
        "y": y,
        "text": f"<b>{words}</b>",
        "showarrow": False,
        "font": {"size": 17, "color": _ON_HIGHLIGHT},
        "bgcolor": HIGHLIGHT,
        "borderpad": 7,
    }


def teaser_scene(
    panel: Panel, shown: Collection[str], marks: list[dict[str, Any]], caption: str, step: int = 0
) -> Scene:
    """Return one step of `panel` as a still figure that does not give the answer away.

    Only the traces whose uid is in `shown` are kept, and the annotations become `marks`.
    """
    whole = panel.at(step)
    still = go.Figure([trace for trace in whole.data if trace.uid in shown], whole.layout)
    still.layout.update(title=None, margin_t=None)
    still.layout.shapes, still.layout.annotations = [], marks
    title = panel.frames[step].get("title", panel.title) if panel.frames else panel.title
    changes: dict[str, Any] = {
        "span": 12,
        "height_fraction": STILL_HEIGHT,
        "frames": (),
        "cloud": None,
    }
    return Scene([replace(panel, figure=still, title=title, caption=caption, **changes)])
