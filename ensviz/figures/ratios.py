"""Compare methods across pruning ratios: the change in score, the cost, and the diagrams."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ensviz._utils.arrays import Floats
from ensviz._utils.escape import for_plotly
from ensviz.experiment import Screen
from ensviz.experiment.viewing.summary import change_text, kept_text, metric_name
from ensviz.figures.diagram import Diagram
from ensviz.figures.scene import Panel
from ensviz.figures.style import BETTER, HIGHLIGHT, INK, MUTED, WORSE, faded, figure
from ensviz.model.sizes import count_for
from ensviz.pruning import Method

RATIOS = (0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 1.0)
_NAMES = [f"{ratio:.0%}" for ratio in RATIOS]


def ratio_panels(screen: Screen, steps: Sequence[int] = ()) -> list[Panel]:
    """Return heat maps of the change in score and of the costs, then the small diagrams.

    A click on a cell reports an index into `screen.methods` as `y`, and the size as `custom`.
    The outline of the chosen cell has a frame for each of the sizes in `steps`.
    """
    if screen.focus is None:
        return []
    sizes = [count_for(ratio, screen.experiment.members) for ratio in RATIOS]
    panels = [_change_panel(screen, sizes)]
    costs = [[screen.cost(method.id, size) for size in sizes] for method in screen.methods]
    nodes, seconds = np.array(costs, dtype=float).transpose(2, 0, 1)
    if not np.isnan(nodes).any():
        caption = "Memory: the mean over the splits."
        panels.append(_cost_panel(screen, sizes, "nodes", nodes, "Tree nodes kept", caption))
    if not np.isnan(seconds).any():
        title, caption = (
            "Prediction time, ms per 1,000 rows",
            "Measured for each member, and summed.",
        )
        panels.append(_cost_panel(screen, sizes, "time", 1000 * seconds, title, caption))
    outlines = {
        size: {"layout.shapes": _cell_outlines(screen, sizes, size)} for size in (0, *sizes)
    }
    frames = [outlines.get(size, outlines[0]) for size in steps]
    return [
        *(replace(each, frames=frames) for each in panels),
        _small_multiples(screen, screen.focus, sizes),
    ]


def _short(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def _change_panel(screen: Screen, sizes: list[int]) -> Panel:
    change = np.array([[screen.outcome(m.id, k).change for k in sizes] for m in screen.methods])
    metric = screen.metric
    # One bad cell at the smallest ratio must not wash out the gains.
    colour_limit = max(0.005, float(np.quantile(np.abs(change), 0.9)))
    colours = [[0, faded(WORSE, 0.75)], [0.5, faded(MUTED, 0.06)], [1, faded(BETTER, 0.75)]]
    unit = ", in points" if metric.percent else ""
    gain = np.vectorize(metric.gain)(change)
    cells = {"z": gain, "zmin": -colour_limit, "zmax": colour_limit, "colorscale": colours}
    return _grid(
        screen,
        sizes,
        cells | {"text": [[change_text(value, metric) for value in row] for row in change]},
        id="ratios",
        title=f"Change in {metric_name(screen)} from the full ensemble{unit}",
        caption="Blue is better and orange is worse. Click a cell to take that method and ratio.",
    )


def _cost_panel(
    screen: Screen,
    sizes: list[int],
    name: str,
    values: Floats,
    title: str,
    caption: str,
) -> Panel:
    colours = [[0, faded(MUTED, 0.04)], [1, faded(MUTED, 0.6)]]
    text = [[_short(value) for value in row] for row in values]
    cells = {"z": values, "zmin": 0, "zmax": values.max(), "colorscale": colours, "text": text}
    return _grid(screen, sizes, cells, id=name, title=title, caption=caption, span=6)


def _grid(screen: Screen, sizes: list[int], cells: dict[str, Any], **panel: Any) -> Panel:
    methods = screen.methods
    labels = [for_plotly(method.label) for method in methods]
    kept = [
        [
            f"{label} keeps {kept_text(screen, screen.outcome(method.id, size).kept)}"
            for size in sizes
        ]
        for method, label in zip(methods, labels, strict=True)
    ]
    texts = [
        [text + _other_size(screen, method, size) for text, size in zip(row, sizes, strict=True)]
        for method, row in zip(methods, cells["text"], strict=True)
    ]
    heatmap = {
        **cells,
        "text": texts,
        "type": "heatmap",
        "customdata": np.tile(sizes, (len(methods), 1)),
        "hovertext": kept,
        "hovertemplate": "%{hovertext}: %{text}<extra></extra>",
        "texttemplate": "%{text}",
        "textfont": {"size": 14, "color": INK},
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    chart = figure(
        [heatmap],
        margin={"t": 24, "b": 4},
        shapes=_cell_outlines(screen, sizes, screen.view.size),
        xaxis=_named_axis(_NAMES) | {"side": "top"},
        yaxis=_named_axis(labels) | {"autorange": "reversed"},
    )
    return Panel(figure=chart, height_px=84 + 38 * len(methods), clickable=True, **panel)


def _other_size(screen: Screen, method: Method, size: int) -> str:
    """Return a second line for a cell whose method has a size of its own, or only a grid."""
    outcome = screen.outcome(method.id, size)
    if method.own_size or outcome.size != size:
        return f"<br><sup>(at {round(outcome.kept) if method.own_size else outcome.size})</sup>"
    return ""


def _cell_outlines(screen: Screen, sizes: list[int], size: int) -> list[dict[str, Any]]:
    """Return outlines for the cell of the method in focus at `size`, and for the pinned cell."""
    names = [method.id for method in screen.methods]
    focus = screen.focus and (screen.focus.id, size)
    frames = []
    for cell, colour in ((screen.view.pinned, HIGHLIGHT), (focus, INK)):
        if cell and cell[0] in names and cell[1] in sizes:
            x, y = sizes.index(cell[1]), names.index(cell[0])
            box = {"x0": x - 0.49, "x1": x + 0.49, "y0": y - 0.46, "y1": y + 0.46}
            frames.append({**box, "type": "rect", "line": {"color": colour, "width": 2.5}})
    return frames


def _named_axis(names: list[str]) -> dict[str, Any]:
    ticks = {"tickvals": list(range(len(names))), "ticktext": names}
    return {**ticks, "showgrid": False, "fixedrange": True}


def _small_multiples(screen: Screen, method: Method, sizes: list[int]) -> Panel:
    """Return small diagrams, one column per ratio: standard above, and roulette wheel below."""
    diagram = Diagram(screen, [screen.selection(method.id, size) for size in sizes])
    cloud = diagram.all_pairs()
    dot = {"color": faded(method.colour, 0.7), "sizemode": "area", "line": {"width": 0}}
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {"annotations": [], "showlegend": False, "margin": {"t": 28}}
    for column, size in enumerate(sizes):
        selection = screen.selection(method.id, size)
        drawn = diagram.drawn(selection)
        x = f"x{column + 1}" if column else "x"
        bubbles = dot | {"size": drawn.count, "sizeref": 2 * screen.view.spins / 50**2}
        wheel = {"x": drawn.kappa, "y": drawn.error, "mode": "markers", "marker": bubbles}
        traces += [
            cloud | {"xaxis": x},
            diagram.kept_pairs(selection, method.colour) | {"xaxis": x},
            wheel | {"xaxis": x, "yaxis": "y2", "hoverinfo": "skip"},
        ]
        left = column / len(sizes)
        layout[x.replace("x", "xaxis")] = {
            "domain": [left, left + 0.93 / len(sizes)],
            "range": diagram.x_range,
            "anchor": "y2",
            "nticks": 4,
            "fixedrange": True,
            "title": "Kappa" if column == len(sizes) // 2 else None,
        }
        pairless = ", no pair" if len(selection) == 1 else ""
        heading = {"text": f"<b>{_NAMES[column]}</b>: keeps {len(selection):,}{pairless}"}
        place = {"x": 0.5, "xref": f"{x} domain", "y": 1, "yref": "paper", "yanchor": "bottom"}
        layout["annotations"].append(heading | place | {"showarrow": False})
    y = {"range": diagram.y_range, "tickformat": ".1~%", "nticks": 4, "fixedrange": True}
    layout["yaxis"] = y | {"domain": [0.53, 1], "title": "Standard"}
    layout["yaxis2"] = y | {"domain": [0, 0.47], "title": "Roulette", "anchor": "x"}
    return Panel(
        "multiples",
        figure(traces, **layout),
        f"{method.label}'s kappa-error diagrams at each ratio, split {screen.split + 1}",
        "Pair error against kappa. Above: all pairs binned in grey, and the kept in colour. "
        "Below: the pairs that the wheel draws.",
        height_px=420,
        min_width_px=900,
    )
