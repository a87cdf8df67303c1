"""Build the scene of "As you would ship it": the score against bytes, and what changed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ensviz._utils.escape import for_plotly
from ensviz.experiment import Screen
from ensviz.experiment.budgets.screen import BudgetOutcome, BudgetScreen
from ensviz.experiment.budgets.summary import (
    COMPRESSED,
    RETRAINED,
    headline,
    loss_text,
    subject,
    with_change,
)
from ensviz.experiment.viewing.summary import (
    bytes_text,
    over_splits,
    score_format,
    score_text,
    sentence_case,
)
from ensviz.figures.changes import changes_panels
from ensviz.figures.curve import baseline_trace, size_marker
from ensviz.figures.evidence import band_trace, byte_ticks
from ensviz.figures.scene import Mark, Menu, Panel, Readout, Scene, Slider
from ensviz.figures.style import (
    BETTER,
    CLASS_COLOURS,
    INK,
    LEGEND_ON_TOP,
    MUTED,
    WORSE,
    figure,
    padded,
)

_CLOSE_UP_FROM = 2  # the first y range leaves out so many of the smallest budgets
_PRUNING_POINTS = 14  # on each grey line, whose noise would otherwise draw the eye


def budget_scene(screen: BudgetScreen, pruning: Screen | None = None, tall: bool = False) -> Scene:
    """Return the scene, with a frame for each budget. It does not depend on the chosen one.

    `pruning` adds a line for each of its methods, which keep whole trees. With `tall`, the curve
    takes the whole window, for where large text leaves too little height to share.
    """
    budgets, metric = screen.budgets, screen.metric
    steps = [screen.changes(budget).summary() for budget in budgets]
    panels = changes_panels(steps, ("Full", COMPRESSED), "Split 1's model")
    changes = [replace(each, waits_for_rest=True) for each in panels]
    curve = replace(_curve_panel(screen, pruning), height_fraction=0.95 if tall else 0.5)
    if not (tall or screen.dataset.is_regression):  # the recalls and both matrices fill the window
        changes[:3] = [replace(each, height_px=None, height_fraction=0.48) for each in changes[:3]]
    if pruning is not None:
        curve = replace(
            curve, menu=Menu("Size in", {"members": "Trees", "bytes": "Bytes"}, "bytes")
        )
    full = f"{score_text(metric, screen.full.score)} in {bytes_text(screen.full.n_bytes)}"
    readouts = [
        Readout(name, colour, [with_change(screen, at(budget)) for budget in budgets])
        for name, colour, at in (
            (COMPRESSED, BETTER, screen.compressed),
            (RETRAINED, WORSE, screen.retrained),
        )
    ]
    texts = list(map(bytes_text, budgets))
    return Scene(
        [curve, *changes],
        Slider("Budget", budgets, texts, seconds_per_step=0.6, mark=_recommendation(screen)),
        headlines=[headline(screen, budget) for budget in budgets],
        readouts=[*readouts, Readout("Full model", INK, [full] * len(budgets))],
        subject=subject(screen),
        meta={name: text for name, text in screen.view.to_query().items() if name != "max_bytes"},
    )


def pinned_curves_panel(screens: Sequence[BudgetScreen], names: Sequence[str]) -> Panel:
    """Return the compressed models' curves of several runs, on shared axes."""
    traces, sizes = [], []
    for screen, name, colour in zip(screens, map(for_plotly, names), CLASS_COLOURS, strict=False):
        line = _line(screen, name, colour, [*map(screen.compressed, screen.budgets)])
        here, full = screen.compressed(screen.budget), screen.full
        dots = {
            "x": [screen.budget, full.n_bytes],
            "y": [here.score, full.score],
            "mode": "markers",
        }
        marker = {"color": colour, "size": 14, "symbol": ["circle", "diamond"]}
        traces += [line, line | dots | {"marker": marker, "showlegend": False}]
        sizes += [screen.budgets[0], full.n_bytes]
    chart = figure(traces, **_axes(screens[0], min(sizes), max(sizes)), legend=LEGEND_ON_TOP)
    caption = "A large dot marks the budget in the table, and a diamond is that run's full model."
    title = f"Test {screens[0].metric.name} against size"
    return Panel("runs", chart, title, caption, height_px=420)


def _recommendation(screen: BudgetScreen) -> Mark | None:
    if (budget := screen.recommended) is None:
        return None
    about = (
        f"The smallest budget that should lose at most {loss_text(screen)}. It was chosen without "
        "the first split's test rows."
    )
    return Mark(budget, f"Recommended: {bytes_text(budget)}", about)


def _curve_panel(screen: BudgetScreen, pruning: Screen | None) -> Panel:
    budgets, full, metric = screen.budgets, screen.full, screen.metric
    compressed = [screen.compressed(budget) for budget in budgets]
    retrained = [screen.retrained(budget) for budget in budgets]
    ends = [budgets[0] / 1.15, full.n_bytes * 1.15]
    across = np.geomspace(ends[0], ends[1], 50)
    lows, highs = ([o.score + side * (o.margin or 0) for o in compressed] for side in (-1, 1))
    levels = [("Full model", full.score, "dash")]
    if screen.majority and screen.majority.note(screen.view.metric):
        levels.append(("Majority class", screen.majority.error, "dot"))
    traces = [
        band_trace(budgets, lows, highs, BETTER),
        _line(screen, COMPRESSED, BETTER, compressed) | {"line": {"color": BETTER, "width": 3.2}},
        _line(screen, RETRAINED, WORSE, retrained) | {"marker": {"symbol": "square", "size": 7}},
        *(_pruning_lines(pruning) if pruning else []),
        *(baseline_trace(name, across, score, metric, dash) for name, score, dash in levels),
    ]
    marker, frames = size_marker(budgets)

    def y_range(first: int) -> list[float]:
        scores = [each.score for each in (*compressed[first:], *retrained[first:], full) if each]
        scores += [lows[-1], highs[-1]]
        scores += [level for _, level, _ in levels if not first or level < 2 * full.score]
        return padded(min(scores), max(scores), 0.1, min_padding=3 * 0.1**metric.decimals)

    axes = _axes(screen, *ends)
    axes["yaxis"]["range"] = near = y_range(_CLOSE_UP_FROM)
    legend = {**LEGEND_ON_TOP, "x": 1, "xanchor": "right"}
    splits = over_splits(len(screen.trials), screen.dataset)
    return Panel(
        "curve",
        figure(traces, **axes, legend=legend, shapes=[marker]),
        f"Test {metric.name} against size, {splits}",
        _caption(screen),
        frames=frames,
        zoom_group=f"budgets {screen.source.key} {metric.name}",
        full_ranges={"yaxis": y_range(0)} if y_range(0) != near else None,
        clickable=True,
        painted=["ratio"],
    )


def _caption(screen: BudgetScreen) -> str:
    caption = "Band: 95% for the compressed model's change."
    if screen.compressed(screen.budgets[0]).margin is None:
        caption = "There are too few rows or groups for an interval."
    caption += " The rival is the best small forest or boosting that the same rows train."
    if screen.rehearsal is not None and screen.recommended is None:
        caption += f" No budget is recommended, as each may lose over {loss_text(screen)}."
    return caption


def _axes(screen: BudgetScreen, low: float, high: float) -> dict[str, Any]:
    size = {
        "title": "Size of the file",
        "type": "log",
        "range": padded(np.log10(low), np.log10(high), 0.01),
    }
    name = sentence_case(screen.metric.name)
    return {
        "xaxis": size | byte_ticks(low, high),
        "yaxis": {"title": name, "tickformat": ".2~%" if screen.metric.percent else ",.6~g"},
    }


def _line(
    screen: BudgetScreen, name: str, colour: str, outcomes: Sequence[BudgetOutcome | None]
) -> dict[str, Any]:
    """Return a line over the budgets. A model may be smaller than its budget."""
    points = {budget: each for budget, each in zip(screen.budgets, outcomes, strict=True) if each}
    return {
        "name": name,
        "meta": "budget",
        "legendgroup": name,
        "x": list(points),
        "y": [each.score for each in points.values()],
        "text": [f"{bytes_text(o.n_bytes)}, {o.n_leaves:,.0f} leaves" for o in points.values()],
        "mode": "lines+markers",
        "line": {"color": colour, "width": 2},
        "marker": {"size": 8},
        "hovertemplate": f"{name}: %{{y:{score_format(screen.metric)}}} (%{{text}})<extra></extra>",
    }


def _pruning_lines(pruning: Screen) -> list[dict[str, Any]]:
    lines, members = [], pruning.experiment.members
    sizes = np.unique(np.geomspace(1, members, _PRUNING_POINTS).round().astype(int)).tolist()
    for method, dash in zip(pruning.methods, ("solid", "dashdot", "dot"), strict=False):
        outcomes = [pruning.outcome(method.id, size) for size in sizes]
        label, score = for_plotly(method.label), f"%{{y:{score_format(pruning.metric)}}}"
        lines.append(
            {
                "uid": f"line-{method.id}",
                "name": label,
                "x": [pruning.bytes(each) for each in outcomes],
                "y": [each.score for each in outcomes],
                "customdata": [each.kept for each in outcomes],
                "mode": "lines",
                "line": {"color": MUTED, "dash": dash, "width": 1.3},
                "hovertemplate": f"{label} keeps %{{customdata:.3~r}}: {score}<extra></extra>",
            }
        )
    return lines
