"""Draw every member's decision regions as a tile, with the kept members highlighted."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from ensviz._utils.arrays import Floats, Ints
from ensviz.figures.diagram import Diagram
from ensviz.figures.scene import Frame, Panel
from ensviz.figures.style import figure
from ensviz.pruning.ties import ranking
from ensviz.pruning.votes import Selection
from ensviz.teaching.playground.pictures import layout_image, member_picture
from ensviz.teaching.playground.problem import ToyProblem

# The side of a tile, as a share of its cell in the gallery.
_DROPPED, _LIGHTEST, _HEAVIEST = 0.66, 0.4, 0.94
_DIMMED = 0.32
_WIDTH_TO_HEIGHT = 6.25  # 100 members make 25 by 4


def gallery_panel(problem: ToyProblem, selections: Sequence[Selection], height: float) -> Panel:
    """Return the gallery, with one frame for each selection.

    The layout's image t is member t. The most accurate members are in the leftmost columns.
    """
    m, fold = problem.n_members, problem.screen.fold
    errors = fold.errors("pruning")
    rows = int(np.ceil(np.sqrt(m / _WIDTH_TO_HEIGHT)))
    x, y = np.divmod(np.argsort(ranking(-errors)), rows)
    texts = [
        f"Tree {t}: pruning error {own:.1%}, test error {test:.1%}"
        for t, (own, test) in enumerate(zip(errors, fold.errors("test"), strict=True))
    ]
    chart = _tiles(problem, x, y, texts, "%{text}<br>Weight %{customdata:.3~f}")
    diagram = Diagram(problem.screen)
    made = {each: _frame(each, m, diagram) for each in dict.fromkeys(selections)}
    frames = [made[each] for each in selections]
    return Panel(
        "gallery",
        chart,
        height_fraction=height,
        frames=frames,
        max_aspect_ratio=rows / (x.max() + 1),
    )


def first_trees_panel(problem: ToyProblem, sizes: Sequence[int], height: float) -> Panel:
    """Return a square gallery in the order of training, with the first trees lit at each size."""
    m, errors = problem.n_members, problem.screen.fold.errors("test")
    y, x = np.divmod(np.arange(m), int(np.ceil(np.sqrt(m))))
    texts = [f"Tree {t} gets {error:.1%} of new points wrong" for t, error in enumerate(errors)]
    return Panel(
        "gallery",
        _tiles(problem, x, y, texts, "%{text}"),
        f"{m} trees, each on its own",
        "A tile shows one tree's answers. Lit trees vote.",
        span=6,
        height_fraction=height,
        frames=[_lit(np.arange(size), np.full(size, _HEAVIEST)) for size in sizes],
        max_aspect_ratio=1,
    )


def _tiles(problem: ToyProblem, x: Ints, y: Ints, texts: Sequence[str], hover: str) -> go.Figure:
    """Return a figure with each member's tile, dimmed, in its column `x` and row `y`."""
    centred: dict[str, Any] = {
        "xanchor": "center",
        "yanchor": "middle",
        "sizex": _DROPPED,
        "sizey": _DROPPED,
    }
    tiles = [
        layout_image(member_picture(problem, t, 0.9), x=x[t], y=y[t], opacity=_DIMMED, **centred)
        for t in range(problem.n_members)
    ]
    targets = {
        "uid": "members",
        "x": x,
        "y": y,
        "text": texts,
        "mode": "markers",
        "marker": {"size": 30, "opacity": 0, "symbol": "square"},
        "hovertemplate": f"{hover}<extra></extra>",
    }
    bare = {"visible": False, "fixedrange": True, "constrain": "domain"}
    return figure(
        [targets],
        images=tiles,
        xaxis={**bare, "range": [-0.5, x.max() + 0.5]},
        yaxis={**bare, "range": [y.max() + 0.5, -0.5], "scaleanchor": "x"},
        margin={"l": 0, "r": 0, "t": 2, "b": 0},
    )


def _compared(selection: Selection, diagram: Diagram) -> str:
    """Say how the kept members' own error and mean kappa compare with those of all members."""
    own, everyone = diagram.errors[selection.members].mean(), diagram.errors.mean()
    if len(selection) == 1:
        return f"Its test error is {own:.1%}. The average tree’s is {everyone:.1%}."
    kappa = diagram.among(selection.members).kappa.mean()
    return (
        f"Alone, a kept tree averages {own:.1%} test error (all trees: {everyone:.1%}). "
        f"Their likeness, as mean kappa, is {kappa:.2f} (all: {diagram.pairs.kappa.mean():.2f})."
    )


def _frame(selection: Selection, m: int, diagram: Diagram) -> Frame:
    sizing = "" if selection.equal_weights else ", and larger if they weigh more"
    frame: dict[str, Any] = {
        "title": f"Each tree on its own, most accurate on the left. Kept ones are lit{sizing}",
        "caption": _compared(selection, diagram),
        "data.0.customdata": selection.dense(m),
    }
    # Area follows weight, down to the smallest tile that can still be read.
    sides = _HEAVIEST * np.sqrt(selection.weights / selection.weights.max())
    return frame | _lit(selection.members, sides.clip(_LIGHTEST).round(2))


def _lit(members: Ints, sides: Floats) -> dict[str, Any]:
    """Return the part of a frame that lights these members' tiles, and sets their sides."""
    frame: dict[str, Any] = {}
    for t, side in zip(members, sides.tolist(), strict=True):
        tile = f"layout.images.{t}"
        frame |= {f"{tile}.opacity": 1, f"{tile}.sizex": side, f"{tile}.sizey": side}
    return frame
