"""Draw a heat map of the members that each method keeps, and of their weights."""

from collections.abc import Sequence
from typing import Any

from ensviz._utils.escape import for_plotly
from ensviz.experiment import Screen
from ensviz.experiment.viewing.summary import keep_text
from ensviz.figures.scene import Frame, Panel
from ensviz.figures.style import HIGHLIGHT, MUTED, faded, figure
from ensviz.pruning import Method

_ROW_PIXELS, _BAR_PIXELS, _OTHER_PIXELS = 24, 64, 104


def map_panel(screen: Screen, sizes: Sequence[int] = ()) -> Panel:
    """Return the heat map, under a bar chart of the members' errors.

    It shows the view's size, and has a frame for each of `sizes`. A click reports the member's
    index as `x`.
    """
    m, member, methods = screen.experiment.members, screen.view.member, screen.methods
    errors = {
        "type": "bar",
        "y": screen.fold.errors("pruning"),
        "yaxis": "y2",
        "marker": {"color": faded(MUTED, 0.7), "line": {"width": 0}},
        "hovertemplate": "Member %{x}: pruning-row error %{y:.1%}<extra></extra>",
    }
    shapes = []
    if member is not None and member < m:
        box = {"x0": member - 0.5, "x1": member + 0.5, "yref": "paper", "y0": 0, "y1": 1}
        shapes.append({**box, "type": "rect", "line": {"color": HIGHLIGHT, "width": 2.5}})
    rows = _ROW_PIXELS * max(1, len(methods))
    share = rows / (rows + _BAR_PIXELS)
    chart = figure(
        [errors, *(_row(screen, method, row) for row, method in enumerate(methods))],
        shapes=shapes,
        showlegend=False,
        xaxis={"title": "Member", "range": [-0.6, m - 0.4], "showgrid": False, "tickformat": "d"},
        yaxis={
            "domain": [0, share],
            "range": [len(methods) - 0.5, -0.5],
            "tickvals": list(range(len(methods))),
            "ticktext": [for_plotly(method.label) for method in methods],
            "showgrid": False,
            "fixedrange": True,
        },
        yaxis2={
            "domain": [share, 1],
            "title": "Error",
            "showticklabels": False,
            "fixedrange": True,
        },
    )
    return Panel(
        "members",
        chart,
        _title(screen, screen.view.size),
        "Stronger colour is more weight, and the bars are errors on the pruning rows. "
        "Click a member to light up its pairs in both diagrams.",
        height_px=rows + _BAR_PIXELS + _OTHER_PIXELS,
        zoom_group=f"members {m}",
        clickable=True,
        frames=[_frame(screen, size) for size in sizes],
    )


def _title(screen: Screen, size: int) -> str:
    return f"Who is kept at {keep_text(screen, size)}, split {screen.split + 1}"


def _frame(screen: Screen, size: int) -> Frame:
    rows = (_weights(screen, method, size) for method in screen.methods)
    cells = {f"data.{at}.{key}": it for at, row in enumerate(rows, 1) for key, it in row.items()}
    return cells | {"title": _title(screen, size)}


def _weights(screen: Screen, method: Method, size: int) -> dict[str, Any]:
    weights = screen.selection(method.id, size).dense(screen.experiment.members)
    return {"z": weights[None], "zmax": weights.max()}


def _row(screen: Screen, method: Method, row: int) -> dict[str, Any]:
    return {
        "type": "heatmap",
        "uid": f"row-{method.id}",
        **_weights(screen, method, screen.view.size),
        "y": [row - 0.45, row + 0.45],
        "zmin": 0,
        "colorscale": [
            [0, faded(MUTED, 0.1)],
            # Even the lightest kept member must stand out from those left out.
            [1e-6, faded(method.colour, 0.25)],
            [1, faded(method.colour, 1)],
        ],
        "showscale": False,
        "xgap": 1 if screen.experiment.members <= 200 else 0,
        "hovertemplate": f"Member %{{x}} in {for_plotly(method.label)}: "
        "weight %{z:.3~f}<extra></extra>",
    }
