"""Draw several runs on shared axes: their curves in one chart, and a diagram for each.

A run is one method at one size, with its own data and ensemble: a pin, or what the page now shows.
"""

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
from ensviz.pruning.votes import Selection


def side_by_side_panels(screens: Sequence[Screen]) -> list[Panel]:
    """Return the curves and then the diagrams of runs that each have one method."""
    names = run_names(screens)
    kept = [screen.selection(screen.methods[0].id) for screen in screens]
    runs = list(zip(screens, kept, names, CLASS_COLOURS, strict=False))
    caption = "All pairs in grey, and the kept in colour."
    return [_curves(screens, names), *_diagrams(runs, caption)]


def full_model_diagrams(screens: Sequence[Screen | None], names: Sequence[str]) -> list[Panel]:
    """Return a diagram of all the members of each run, but for those runs whose screen is None."""
    runs = [
        (screen, screen.selection("unpruned", screen.experiment.members), name, colour)
        for screen, name, colour in zip(screens, names, CLASS_COLOURS, strict=False)
        if screen is not None
    ]
    return _diagrams(runs, "Every pair of the full model's trees.") if runs else []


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


def _diagrams(runs: Sequence[tuple[Screen, Selection, str, str]], caption: str) -> list[Panel]:
    """Return diagrams on shared axes, from each run's screen, kept members, name and colour."""
    diagrams = [Diagram(screen, [kept]) for screen, kept, _, _ in runs]
    ranges = np.array([[each.x_range, each.y_range] for each in diagrams])
    shared = np.column_stack([ranges[:, :, 0].min(axis=0), ranges[:, :, 1].max(axis=0)]).tolist()
    panels = []
    for index, (diagram, (_, kept, name, colour)) in enumerate(zip(diagrams, runs, strict=True)):
        axes = diagram.axes()
        axes["xaxis"]["range"], axes["yaxis"]["range"] = shared
        traces = [diagram.all_pairs(), diagram.kept_pairs(kept, colour)]
        panels.append(
            Panel(
                f"run-{index}",
                figure(traces, **axes, showlegend=False),
                name,
                caption,
                span=6 if len(runs) in (1, 2, 4) else 4,
                height_px=320,
                zoom_group=f"runs {shared}",
            )
        )
    return panels
