"""Draw what pruning or compression changed: by class, by prediction and by feature."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ensviz.evaluation.changes import SIDES
from ensviz.experiment.viewing.changes import ChangeSummary, unused_features
from ensviz.figures import evidence
from ensviz.figures.data.about import named_ticks
from ensviz.figures.evidence import COLOURS, HEIGHT_PX, Names
from ensviz.figures.scene import Frame, Panel
from ensviz.figures.style import LEGEND_ON_TOP, figure
from ensviz.tables.wording import counted, listed

_MOST_FEATURES = 12


def changes_panels(
    steps: Sequence[ChangeSummary],
    names: Names = ("Full", "Pruned"),
    model: str = "The pruned model",
) -> list[Panel]:
    """Return the charts of what changed, with a frame for each of `steps`.

    They are the recalls, both confusion matrices and the calibration, or a regression's residuals.
    The features in use come last if the models are trees, under a title that starts with `model`.
    """
    first = steps[0]

    def following(panel: Panel, frame: Callable[[Any], Frame], part: str) -> Panel:
        return replace(panel, frames=[frame(getattr(step, part)) for step in steps])

    def residual_frame(residuals: Mapping[str, Any]) -> Frame:
        traces = evidence.residual_traces(residuals["after"], names[1], COLOURS[1])
        return {
            f"data.{at}.{axis}": each[axis] for at, each in enumerate(traces, 2) for axis in "xy"
        }

    if first.confusion is None or first.calibration is None:
        residuals = evidence.residual_panel(first.residuals or {}, names, span=6)
        panels = [following(residuals, residual_frame, "residuals")]
    else:
        full, small = evidence.confusion_panels(first.confusion, first.labels, names)
        recall = _recall_panel(first.confusion, first.labels, names)
        calibration = evidence.calibration_panel(first.calibration, names)
        panels = [
            following(recall, _after(1, _recalls), "confusion"),
            full,
            following(small, _after(0, evidence.confusion_cells), "confusion"),
            following(calibration, _after(2, evidence.calibration_points), "calibration"),
        ]
    if first.feature_use is None:
        return panels
    features = _feature_panel(first.feature_use, names, span=12 - panels[-1].span)
    return [*panels, following(features, partial(_feature_frame, model), "feature_use")]


def _after(trace: int, parts: Callable[[Any], Mapping[str, Any]]) -> Callable[[Any], Frame]:
    """Return the function that makes a frame for the trace of the smaller model."""
    return lambda found: {f"data.{trace}.{key}": it for key, it in parts(found["after"]).items()}


def _recalls(confusion: Any) -> dict[str, Any]:
    """Return the bars' lengths and texts, for the classes that have test rows."""
    rows = np.sum(confusion, axis=1)
    found, rows = np.diagonal(confusion)[rows > 0], rows[rows > 0]
    texts = [f"{right:,} of {count:,}" for right, count in zip(found, rows, strict=True)]
    return {"x": found / rows, "text": texts}


def _recall_panel(confusion: Mapping[str, Any], labels: Sequence[str], names: Names) -> Panel:
    tested = [label for label, row in zip(labels, confusion["before"], strict=True) if sum(row)]
    traces = [
        _bars(name, colour, f"{name} finds %{{text}}: %{{x:.1%}}") | _recalls(confusion[side])
        for side, name, colour in zip(SIDES, names, COLOURS, strict=True)
    ]
    chart = _bar_chart(traces, tested, {"title": "Recall", "range": [0, 1]})
    caption = "The share of each class's rows that a model finds."
    return Panel("recall", chart, "Recall by class", caption, span=4, height_px=HEIGHT_PX)


def _feature_shares(use: pd.DataFrame) -> Any:
    counts = use.to_numpy().T
    return (counts / counts.sum(axis=1, keepdims=True).clip(min=1))[:, :_MOST_FEATURES]


def _feature_frame(model: str, use: pd.DataFrame) -> dict[str, Any]:
    dropped, n_used = unused_features(use), np.count_nonzero(use["pruned"])
    caption = (
        f"No longer used: {listed(dropped, 20)}. A downloaded model still asks for every column."
        if dropped
        else "It still uses every feature that the full ensemble uses."
    )
    if len(use) > _MOST_FEATURES:
        caption += f" The bars are for the {_MOST_FEATURES} most used."
    title = f"{model} uses {n_used:,} of {counted(len(use), 'feature')}"
    return {"title": title, "caption": caption, "data.1.x": _feature_shares(use)[1]}


def _feature_panel(use: pd.DataFrame, names: Names, span: int) -> Panel:
    traces = [
        _bars(name, colour, f"{name}: %{{x:.1%}} of its splits") | {"x": shares}
        for name, colour, shares in zip(names, COLOURS, _feature_shares(use), strict=True)
    ]
    chart = _bar_chart(traces, list(use.index[:_MOST_FEATURES]), {"title": "Share of the splits"})
    return Panel("features", chart, span=span, height_px=HEIGHT_PX)


def _bars(name: str, colour: str, hover: str) -> dict[str, Any]:
    bars = {"type": "bar", "orientation": "h", "marker": {"color": colour}}
    return bars | {"name": name, "hovertemplate": f"{hover}<extra></extra>"}


def _bar_chart(traces: list[dict[str, Any]], names: list[str], xaxis: dict[str, Any]) -> Any:
    return figure(
        traces,
        xaxis=xaxis | {"tickformat": ".0%"},
        yaxis=named_ticks(names, 20) | {"autorange": "reversed"},
        legend=LEGEND_ON_TOP,
        margin={"t": 30},
    )
