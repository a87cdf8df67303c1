"""Draw the critical-difference diagram of the methods' mean ranks (Demšar 2006)."""

from math import ceil
from typing import Any

from ensviz.figures.scene import Panel
from ensviz.figures.study.method_styles import method_style
from ensviz.figures.style import INK, MUTED, figure, message
from ensviz.study.analysis.statistics import Ranking
from ensviz.study.analysis.summary import Summary
from ensviz.study.analysis.tables import ranking_note

_BAR_STEP = 0.45  # between the bars, in lines of text


def ranks_panel(summary: Summary) -> Panel:
    """Return the diagram, or a message that says why the study's methods cannot be ranked."""
    ranking, title = summary.ranking, "Critical-difference diagram"
    if ranking is None:
        hidden, why = {"visible": False}, message(ranking_note(summary))
        return Panel("ranks", figure([], xaxis=hidden, yaxis=hidden, annotations=[why]), title)
    k, groups = len(ranking.names), ranking.groups()
    room, first_line = 0.3 * (k - 1), 1 + _BAR_STEP * len(groups)
    traces = [_leader(summary, ranking, place, first_line) for place in range(k)]
    for index, (first, last) in enumerate(groups, 1):
        ends = [ranking.ranks[first] - room / 25, ranking.ranks[last] + room / 25]
        traces.append(_stroke(ends, [index * _BAR_STEP] * 2, INK, 5) | {"meta": "group"})
    gap = ranking.critical_difference
    ruler = {
        "mode": "lines+markers+text",
        "text": ["", f" Nemenyi's critical difference: {gap:.2f}"],
    }
    ruler |= {"textposition": "middle right"}
    ticks = {"symbol": "line-ns-open", "size": 9, "color": MUTED}
    depth = first_line + ceil(k / 2)
    traces.append(_stroke([1, 1 + gap], [depth] * 2, MUTED, 1.5) | ruler | {"marker": ticks})
    traces.append(_stroke([1, k], [0, 0], MUTED, 1.5))
    xaxis = {
        "range": [1 - room, max(k, 1 + gap) + room],
        "tickvals": list(range(1, k + 1)),
        "side": "top",
        "showline": False,
        "title": {"text": "Mean rank over the data sets (1 is the best)"},
    }
    yaxis = {"range": [depth + 0.6, -0.2], "visible": False}
    return Panel(
        "ranks",
        figure(traces, xaxis=xaxis, yaxis=yaxis, showlegend=False, margin={"l": 12, "b": 8}),
        title,
        "A thick bar joins methods that Wilcoxon's test, with Holm's correction over all pairs, "
        f"cannot tell apart. {ranking_note(summary)}",
        height_px=150 + 34 * depth,
    )


def _leader(summary: Summary, ranking: Ranking, place: int, first_line: float) -> dict[str, Any]:
    """Return the line from a method's rank on the axis, down and out to its name."""
    k, rank = len(ranking.names), float(ranking.ranks[place])
    style, left = method_style(summary.study.plan, ranking.names[place]), place < k / 2
    line, edge = first_line + (place if left else k - 1 - place), 0.95 if left else k + 0.05
    return _stroke([rank, rank, edge], [0, line, line], style.colour, 1.8) | {
        "mode": "lines+markers+text",
        "marker": style.marker(0) | {"size": [11, 0, 0], "opacity": 1, "line": {"width": 1}},
        "text": ["", "", f" {style.name} ({rank:.2f}) "],
        "textposition": "middle left" if left else "middle right",
        "textfont": {"size": 15},
    }


def _stroke(x: list[float], y: list[float], colour: str, width: float) -> dict[str, Any]:
    line = {"color": colour, "width": width}
    return {"x": x, "y": y, "mode": "lines", "line": line, "hoverinfo": "skip", "cliponaxis": False}
