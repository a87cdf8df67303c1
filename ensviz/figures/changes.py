"""Draw what pruning changed for the method in focus: by class, by probability and by feature."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ensviz.evaluation.changes import SIDES
from ensviz.experiment.viewing.changes import Changes
from ensviz.figures.data.about import named_ticks
from ensviz.figures.evidence import COLOURS, HEIGHT_PX, calibration_panel, confusion_panels
from ensviz.figures.scene import Panel
from ensviz.figures.style import LEGEND_ON_TOP, figure
from ensviz.tables.wording import counted, listed

_NAMES = ("Full", "Pruned")
_MOST_FEATURES = 12


def changes_panels(changes: Changes) -> list[Panel]:
    """Return the recalls, both confusion matrices, the calibration, and the features in use."""
    found, use = changes.comparison, changes.feature_use
    panels = [
        _recall_panel(found["classes"]),
        *confusion_panels(found["confusion"], list(found["classes"]), _NAMES),
        calibration_panel(found["calibration"], _NAMES),
    ]
    return panels if use is None else [*panels, _feature_panel(use, changes.features_dropped())]


def _recall_panel(classes: Mapping[str, Any]) -> Panel:
    tested = {name: each for name, each in classes.items() if each["rows"]}
    rows, traces = [each["rows"] for each in tested.values()], []
    for side, name, colour in zip(SIDES, _NAMES, COLOURS, strict=True):
        recalls = [each["recall"][side] for each in tested.values()]
        found = [f"{round(share * n):,} of {n:,}" for share, n in zip(recalls, rows, strict=True)]
        hover = f"{name} finds %{{text}}: %{{x:.1%}}<extra></extra>"
        traces.append(_bars(name, colour, recalls, hover) | {"text": found})
    chart = _bar_chart(traces, list(tested), {"title": "Recall", "range": [0, 1]})
    caption = "The share of each class's rows that a model finds."
    return Panel("recall", chart, "Recall by class", caption, span=4, height_px=HEIGHT_PX)


def _feature_panel(use: pd.DataFrame, dropped: list[str] | None) -> Panel:
    shares = (use / use.sum().clip(lower=1)).head(_MOST_FEATURES)
    hover = ": %{x:.1%} of its splits<extra></extra>"
    traces = [
        _bars(name, colour, shares[name.lower()].tolist(), name + hover)
        for name, colour in zip(_NAMES, COLOURS, strict=True)
    ]
    chart = _bar_chart(traces, list(shares.index), {"title": "Share of the splits"})
    title = f"The kept trees use {(use['pruned'] > 0).sum():,} of {counted(len(use), 'feature')}"
    caption = (
        f"No longer needed: {listed(dropped, 20)}."
        if dropped
        else "They still need every feature that the full ensemble uses."
    )
    if len(use) > _MOST_FEATURES:
        caption += f" The bars are for the {_MOST_FEATURES} most used."
    return Panel("features", chart, title, caption, span=8, height_px=HEIGHT_PX)


def _bars(name: str, colour: str, values: list[float], hover: str) -> dict[str, Any]:
    bars = {"type": "bar", "orientation": "h", "marker": {"color": colour}}
    return bars | {"name": name, "x": values, "hovertemplate": hover}


def _bar_chart(traces: list[dict[str, Any]], names: list[str], xaxis: dict[str, Any]) -> Any:
    return figure(
        traces,
        xaxis=xaxis | {"tickformat": ".0%"},
        yaxis=named_ticks(names, 20) | {"autorange": "reversed"},
        legend=LEGEND_ON_TOP,
        margin={"t": 30},
    )
