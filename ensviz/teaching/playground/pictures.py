"""Draw decision regions as small PNG images, and build the square charts that show them.

A hundred frames of numbers would take megabytes. Translucent images take a tenth of that, and suit
both the light and the dark theme.
"""

import base64
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go
from PIL import Image

from ensviz._utils.arrays import Bools, Floats, Ints
from ensviz._utils.progress import checkpoint
from ensviz.figures.style import CLASS_COLOURS, MUTED, figure
from ensviz.model.voting import winners
from ensviz.pruning.votes import Selection
from ensviz.teaching.playground.problem import GRID_SIZE, ToyProblem
from ensviz.teaching.playground.shapes import HALF_WIDTH

COLOURS = (*CLASS_COLOURS[:3], CLASS_COLOURS[6])  # no pink, which would pass for DISAGREE
DISAGREE = "#e8175d"
_FULL_SQUARE = {"x": -HALF_WIDTH, "y": HALF_WIDTH, "sizex": 2 * HALF_WIDTH, "sizey": 2 * HALF_WIDTH}
_SHADES = 16
_TIED, _UNANIMOUS = 0.05, 0.46  # the opacity of a cell whose vote is tied, and unanimous
_SELECTIONS_AT_ONCE = 20
_MAX_DOTS = 500
# The hatching is drawn on a grid twice as fine, which keeps its lines thin.
_STRIPES = np.add.outer(np.arange(2 * GRID_SIZE), np.arange(2 * GRID_SIZE)) % 9 == 0


@dataclass(frozen=True, eq=False)
class Vote:
    """The result of a selection's vote at each cell of the grid."""

    winner: Ints
    margin: Floats  # the winner's share of the vote, less the runner-up's

    def picture(self) -> str:
        """Return a data URL of the winning classes, drawn fainter where the margin is small."""
        shade = np.rint(self.margin * (_SHADES - 1)).astype(np.uint8)
        opacities = np.linspace(_TIED, _UNANIMOUS, _SHADES)
        palette = [(colour, opacity) for colour in COLOURS for opacity in opacities.tolist()]
        return _png(self.winner * _SHADES + shade, palette)


def votes_over_plane(problem: ToyProblem, selections: Sequence[Selection]) -> Iterator[Vote]:
    """Yield each selection's vote over the whole grid."""
    # The last class has whatever share the others leave.
    predicts_class = [
        (problem.regions == label).reshape(problem.n_members, -1).astype(float)
        for label in range(problem.n_classes - 1)
    ]
    for start in range(0, len(selections), _SELECTIONS_AT_ONCE):
        checkpoint()
        block = selections[start : start + _SELECTIONS_AT_ONCE]
        weights = np.array([selection.dense(problem.n_members) for selection in block])
        for some in zip(*(weights @ table for table in predicts_class), strict=True):
            shares = np.array([*some, 1 - sum(some)]).reshape(-1, GRID_SIZE, GRID_SIZE)
            top, second = shares[0], np.zeros((GRID_SIZE, GRID_SIZE))
            for share in shares[1:]:
                top, second = np.maximum(top, share), np.maximum(second, np.minimum(top, share))
            yield Vote(winners(shares, axis=0), (top - second).clip(0, 1))


def member_picture(problem: ToyProblem, member: int, opacity: float = 0.36) -> str:
    """Return a data URL of one member's decision regions."""
    return _png(problem.regions[member], [(colour, opacity) for colour in COLOURS])


def hatching(where: Bools) -> str:
    """Return a data URL that outlines and hatches the cells `where`, and is clear elsewhere."""
    fine = where.repeat(2, axis=0).repeat(2, axis=1)
    edged = np.pad(fine, 1, mode="edge")
    inside = edged[:-2, 1:-1] & edged[2:, 1:-1] & edged[1:-1, :-2] & edged[1:-1, 2:]
    return _png(fine & (_STRIPES | ~inside), [(DISAGREE, 0), (DISAGREE, 1)])


def _png(cells: Ints | Bools, palette: Sequence[tuple[str, float]]) -> str:
    """Return a PNG data URL of `cells`, which index the (colour, opacity) pairs of `palette`."""
    image = Image.fromarray(cells.astype(np.uint8))
    image.putpalette(b"".join(bytes.fromhex(colour[1:]) for colour, _ in palette))
    opacities = bytes(round(255 * opacity) for _, opacity in palette)
    file = io.BytesIO()
    image.save(file, "png", transparency=opacities, compress_level=3)
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()


def layout_image(source: str, axes: str = "", **where: Any) -> dict[str, Any]:
    """Return an entry for a layout's `images`. It fills the plane unless `where` is given."""
    beneath = {"xref": f"x{axes}", "yref": f"y{axes}", "layer": "below", "sizing": "stretch"}
    return {"source": source, **beneath, **_FULL_SQUARE, **where}


def stacked_images(sources: Sequence[str], axes: str = "") -> list[dict[str, Any]]:
    """Return entries for a layout's `images` that lie one over another.

    Each is shifted very slightly, because Plotly drops images that are in exactly the same place.
    """
    return [
        layout_image(source, axes, x=-HALF_WIDTH + 1e-6 * layer)
        for layer, source in enumerate(sources)
    ]


def plane_axes(axes: str = "") -> dict[str, Any]:
    """Return the axes of a framed square without ticks. `axes` is "2" for a second square."""
    axis = {
        "range": [-HALF_WIDTH, HALF_WIDTH],
        "constrain": "domain",
        "fixedrange": True,
        "showgrid": False,
        "showticklabels": False,
        "showline": True,
        "mirror": True,
        "linecolor": MUTED,
        "automargin": False,
    }
    return {
        f"xaxis{axes}": {**axis, "anchor": f"y{axes}"},
        f"yaxis{axes}": {**axis, "anchor": f"x{axes}", "scaleanchor": f"x{axes}"},
    }


def dots(problem: ToyProblem, rows: str, axes: str = "") -> list[dict[str, Any]]:
    """Return a scatter trace for each class of the "training", "pruning" or "test" points.

    Each class has its own symbol, so that colour is never the only cue.
    """
    points, classes = (each[:_MAX_DOTS] for each in problem.points(rows))
    return [
        {
            "uid": f"class-{label}-{axes}",
            "xaxis": f"x{axes}",
            "yaxis": f"y{axes}",
            "x": points[classes == label, 0],
            "y": points[classes == label, 1],
            "mode": "markers",
            "marker": {
                "color": COLOURS[label],
                "symbol": ("circle", "diamond", "square", "triangle-up")[label],
                "size": (6.5, 6.5, 6, 8)[label],
                "line": {"color": "rgba(255,255,255,0.65)", "width": 0.6},
            },
            "hoverinfo": "skip",
        }
        for label in range(problem.n_classes)
    ]


def plane(traces: list[dict[str, Any]], pictures: Sequence[str]) -> go.Figure:
    """Return a square figure that shows the traces over the pictures."""
    return figure(
        traces,
        images=stacked_images(pictures),
        showlegend=False,
        margin={"l": 2, "r": 2, "t": 4, "b": 4},
        **plane_axes(),
    )
