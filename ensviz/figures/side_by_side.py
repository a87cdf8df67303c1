"""Draw several runs on shared axes: their curves in one chart, and a diagram for each."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ensviz._utils.escape import for_plotly
from ensviz.experiment import Screen
from ensviz.experiment.viewing.comparison import outcome_of, run_names
from ensviz.experiment.viewing.summary import metric_name, score_format, sentence_case, tick_format
from ensviz.figures.diagram import Diagram
from ensviz.figures.scene import Panel
from ensviz.figures.style import CLASS_COLOURS, INK, LEGEND_ON_TOP, figure


def side_by_side_panels(screens: Sequence[Screen]) -> list[Panel]:
    """Return the curves and then the diagrams of runs that each have one method."""
    names = run_names(screens)
    return [_curves(screens, names), *_diagrams(screens, names)]


def _curves(screens: Sequence[Screen], names: Sequence[str]) -> Panel:
    number, traces = score_format(screens[0].metric), list[dict[str, Any]]()
    most = max(screen.experiment.members for screen in screens)
    for screen, name, colour in zip(screens, map(for_plotly, names), CLASS_COLOURS, strict=False):
        line, pinned = screen.outcomes(screen.methods[0].id, "test"), outcome_of(screen)
        hover = f"{name}<br>%{{x:.4~r}} kept: %{{y:{number}}}<extra></extra>"
        shared = {"legendgroup": name, "showlegend": False, "hovertemplate": hover}
        curve = {"x": [each.kept for each in line], "y": [each.score for each in line]}
        level = {"x": [1, most], "y": [screen.full_score("test")] * 2, "hoverinfo": "skip"}
        dashes = {"color": colour, "dash": "dash", "width": 1.2}
        dot = {"color": colour, "size": 14, "line": {"color": INK, "width": 2}}
        named = {"name": name, "showlegend": True}
        traces += [
            shared | curve | named | {"mode": "lines", "line": {"color": colour}},
            shared | level | {"mode": "lines", "line": dashes, "hovertemplate": None},
            shared | {"x": [pinned.kept], "y": [pinned.score], "mode": "markers", "marker": dot},
        ]
    title = sentence_case(metric_name(screens[0], "test"))
    chart = figure(
        traces,
        xaxis={"title": "Members kept"},
        yaxis={"title": title, "tickformat": tick_format(screens[0].metric)},
        legend=LEGEND_ON_TOP,
    )
    caption = "A dot marks the size in the table, and a dashed line is that run's full ensemble."
    return Panel("runs", chart, f"{title} against size", caption, height_px=400)


def _diagrams(screens: Sequence[Screen], names: Sequence[str]) -> list[Panel]:
    selections = [screen.selection(screen.methods[0].id) for screen in screens]
    diagrams = [Diagram(screen, [kept]) for screen, kept in zip(screens, selections, strict=True)]
    ranges = np.array([[each.x_range, each.y_range] for each in diagrams])
    shared = np.column_stack([ranges[:, :, 0].min(axis=0), ranges[:, :, 1].max(axis=0)]).tolist()
    panels = []
    for index, (diagram, kept, name) in enumerate(zip(diagrams, selections, names, strict=True)):
        axes = diagram.axes()
        axes["xaxis"]["range"], axes["yaxis"]["range"] = shared
        traces = [diagram.all_pairs(), diagram.kept_pairs(kept, CLASS_COLOURS[index])]
        panels.append(
            Panel(
                f"run-{index}",
                figure(traces, **axes, showlegend=False),
                name,
                "All pairs in grey, and the kept in colour.",
                span=6 if len(screens) in (2, 4) else 4,
                height_px=320,
                zoom_group=f"runs {shared}",
            )
        )
    return panels
