"""Draw the mean score against the ensemble's size, with one small chart per data set."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np

from ensviz._utils.escape import for_plotly
from ensviz._utils.progress import checkpoint
from ensviz.figures.scene import Panel, Readout, Scene, Slider
from ensviz.figures.study.method_styles import (
    MethodStyle,
    better_direction,
    method_style,
    score_format,
)
from ensviz.figures.style import HIGHLIGHT, LEGEND_ON_TOP, faded, figure, padded
from ensviz.study.analysis.summary import MeanCurve, Summary, mean_curve
from ensviz.study.analysis.tables import metric_name, score_text, size_text
from ensviz.study.plan import BASELINES

_DATA_SETS_PER_PANEL = 12
_ROW_PIXELS = 215
_GAP = 0.05  # between columns, as a fraction of the width
_WITH_SIZE = " with %{x:.1~f} members"
_FIRST_SHOWN = 0.05  # scores at smaller ratios may lie outside the y range
_MARKERS = 5  # on a line, so that colour is not the only cue


def curves_scene(summary: Summary) -> Scene:
    """Return the charts under one slider, whose read-outs are the means over the data sets."""
    plan, names = summary.study.plan, list(summary.study.records)
    sizes = range(1, plan.members + 1)
    columns = len(names) if len(names) < 3 else 3 if len(names) in (3, 5, 6, 9) else 4
    panels = [
        _panel(summary, names[start : start + _DATA_SETS_PER_PANEL], columns, f"curves-{start}")
        for start in range(0, len(names), _DATA_SETS_PER_PANEL)
    ]
    readouts = [
        Readout(
            label,
            method_style(plan, name).colour,
            [score_text(e, summary.metric) for e in summary.mean_scores(name)],
        )
        for name, label in summary.labels.items()
        if name in summary.scores
    ]
    slider = Slider("Keep", sizes, [size_text(size, plan.members) for size in sizes])
    return Scene(panels, slider, readouts=readouts, meta={"trials": summary.study.done})


def _panel(summary: Summary, names: Sequence[str], columns: int, panel_id: str) -> Panel:
    m, rows = summary.study.plan.members, ceil(len(names) / columns)
    pixels, width = max(340, rows * _ROW_PIXELS), (1 + _GAP) / columns
    title = f"T{metric_name(summary)[1:]}"
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {"annotations": [], "shapes": []}
    for place, name in enumerate(names):
        row, column = divmod(place, columns)
        n = "" if place == 0 else place + 1
        drawn, y_range = _traces(summary, name)
        traces += [trace | {"xaxis": f"x{n}", "yaxis": f"y{n}"} for trace in drawn]
        top, bottom = 1 - row / rows - 24 / pixels, 1 - (row + 1) / rows + 26 / pixels
        layout[f"xaxis{n}"] = {
            "domain": [column * width, min(1, (column + 1) * width - _GAP)],
            "anchor": f"y{n}",
            "range": [0, m * 1.01],
            "title": {"text": "Members kept" if place + columns >= len(names) else ""},
            "automargin": False,
        }
        layout[f"yaxis{n}"] = {
            "domain": [max(0, bottom), top],
            "anchor": f"x{n}",
            "range": y_range,
            "tickformat": score_format(summary.metric, 1),
            "nticks": 5,
            "title": {"text": title if column == 0 else ""},
            "automargin": False,
        }
        heading = {"text": f"<b>{for_plotly(name)}</b>", "x": 0, "y": 1, "yanchor": "bottom"}
        within = {"xref": f"x{n} domain", "yref": f"y{n} domain"}
        layout["annotations"].append(heading | within | {"showarrow": False})
        mark = {"type": "line", "x0": summary.size, "x1": summary.size, "y0": 0, "y1": 1}
        line = {"line": {"color": HIGHLIGHT, "width": 2}, "layer": "below"}
        layout["shapes"].append(mark | within | line | {"xref": f"x{n}"})
    seen = set()
    for trace in (each for each in traces if "name" in each):
        trace["showlegend"] = trace["legendgroup"] not in seen
        seen.add(trace["legendgroup"])
    frames = [
        {
            f"layout.shapes.{place}.{end}": size
            for place in range(len(names))
            for end in ("x0", "x1")
        }
        for size in range(1, m + 1)
    ]
    return Panel(
        panel_id,
        figure(traces, legend=LEGEND_ON_TOP, margin={"l": 62, "b": 26}, **layout),
        f"Mean {metric_name(summary)} against size",
        f"{better_direction(summary.metric)} is better. A band is one standard error over trials, "
        "and sparse methods stand at their real size. Under the slider are means over the data "
        "sets.",
        height_px=pixels + 110,
        frames=frames,
    )


def _traces(summary: Summary, name: str) -> tuple[list[dict[str, Any]], list[float]]:
    """Return one data set's traces, and the range of scores to show."""
    plan, record = summary.study.plan, summary.study.records[name]
    own_size = {each.id for each in plan.methods if each.own_size}
    traces, shown, hover = [], [], f"%{{y:{score_format(summary.metric)}}}"
    checkpoint()
    for method in filter(record.has, plan.labels):
        style = method_style(plan, method)
        if method in BASELINES:
            score = record.scores(method, plan.members, summary.metric).mean()
            flat = {"x": [0, plan.members], "y": [score, score], "mode": "lines"}
            drawn = [flat | _named(style, hover, 1.2)]
            shown.append(score)
        else:
            curve = mean_curve(record, method, summary.metric)
            drawn = (_point if method in own_size else _line)(curve, style, hover + _WITH_SIZE)
            shown += [
                *curve.score[curve.sizes >= min(_FIRST_SHOWN * plan.members, curve.sizes[-1])]
            ]
            shown.append(summary.sign * (summary.sign * curve.score - curve.band).min())
        traces += [trace | {"type": "scatter", "legendgroup": method} for trace in drawn]
    return traces, padded(min(shown), max(shown), min_padding=0.002)


def _named(style: MethodStyle, hover: str, width: float) -> dict[str, Any]:
    return {
        "name": style.name,
        "line": {"color": style.colour, "dash": style.dash, "width": width},
        "hovertemplate": f"{style.name}: {hover}<extra></extra>",
    }


def _point(curve: MeanCurve, style: MethodStyle, hover: str) -> list[dict[str, Any]]:
    bar = {"array": curve.band[:1], "color": style.colour, "thickness": 1, "width": 0}
    point = {"x": curve.kept[:1], "y": curve.score[:1], "error_y": bar, "mode": "markers"}
    return [point | _named(style, hover, 0) | {"marker": style.marker(12)}]


def _line(curve: MeanCurve, style: MethodStyle, hover: str) -> list[dict[str, Any]]:
    x, y, band = (each.astype(np.float32) for each in (curve.kept, curve.score, curve.band))
    outline = {
        "x": np.concatenate([x, x[::-1]]),
        "y": np.concatenate([y + band, (y - band)[::-1]]),
        "mode": "none",
        "fill": "toself",
        "fillcolor": faded(style.colour, 0.14),
        "hoverinfo": "skip",
        "showlegend": False,
    }
    marker = style.marker(6) | {"maxdisplayed": _MARKERS}
    line = {"x": x, "y": y, "mode": "lines+markers", "marker": marker}
    return [outline, line | _named(style, hover, 1.8)]
