"""Draw the score against the ensemble's size, with one line per method and the baselines."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ensviz._utils.arrays import Floats
from ensviz._utils.escape import for_plotly
from ensviz.evaluation.scores import Metric
from ensviz.experiment import Outcome, Screen
from ensviz.experiment.result import FAIR_LABEL, FULL_LABEL
from ensviz.experiment.viewing.notes import imbalance_note
from ensviz.experiment.viewing.summary import (
    bytes_text,
    difference_scale,
    members_word,
    metric_name,
    over_splits,
    score_format,
    sentence_case,
    tick_format,
)
from ensviz.figures.scene import Panel
from ensviz.figures.style import HIGHLIGHT, INK, LEGEND_ON_TOP, PAPER, faded, figure, padded
from ensviz.pruning import Method

_MARKERS_PER_LINE, _END_MARKER = 8, 14
_MAX_LEGEND_ROW = 8
# A close-up fits the scores from this fraction of the members up, which is half the default ratio.
_CLOSE_UP_FROM = 0.15
_FAR_BASELINE = 2  # times the full ensemble's error
_BELOW_LEGEND = 0.8  # the fraction of the chart's height that the legend leaves free
_MAJORITY_LABEL = "Majority class"
_BASELINE_DASHES = {FULL_LABEL: "dash", FAIR_LABEL: "dashdot", _MAJORITY_LABEL: "dot"}


def curve_panel(
    screen: Screen, sizes: Sequence[int], height_fraction: float = 0.5, close_up: bool = False
) -> Panel:
    """Return the curves, with a vertical marker that steps through `sizes`.

    A click reports the method's id as `trace`, and the size as the first item of `custom`. With
    `close_up`, the y axis at first leaves out the scores of the smallest ensembles, which would
    flatten all the rest.
    """
    chart, members = _Chart(screen, close_up), screen.experiment.members
    traces = chart.band()
    for method in chart.lines:
        traces += chart.line(method)
    traces += [*map(chart.baseline, chart.baselines), *chart.marks()]

    marker, frames = size_marker([chart.marker_x(size) for size in sizes])
    name, whole = sentence_case(metric_name(screen)), chart.y_range(1)
    near = chart.y_range(2 if screen.view.mode == "ship" else _CLOSE_UP_FROM * members)
    ticks = tick_format(screen.metric)
    return Panel(
        "curve",
        figure(
            traces,
            legend=chart.legend(),
            shapes=[marker],
            xaxis=chart.x_axis(),
            yaxis={"title": name, "tickformat": ticks, "range": near if close_up else whole},
        ),
        f"{name} against size, {over_splits(len(screen.folds), screen.dataset)}",
        chart.caption(),
        height_fraction=height_fraction,
        frames=frames,
        zoom_group=f"curve {screen.folds[0].origin} {name} {chart.in_bytes} {chart.is_log}",
        full_ranges={"yaxis": whole} if close_up and near != whole else None,
        clickable=True,
        painted=["ratio"],
    )


def size_marker(xs: Sequence[float]) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """Return a vertical line for a chart's first shape, and the frames that move it along `xs`."""
    line = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "x0": xs[0], "x1": xs[0]}
    line |= {"name": "ratio", "line": {"color": INK, "width": 2}, "opacity": 0.7}
    return line, [{"layout.shapes.0.x0": x, "layout.shapes.0.x1": x} for x in xs]


def baseline_trace(name: str, x: Floats, score: float, metric: Metric, dash: str) -> dict[str, Any]:
    """Return a level line at `score`. It has a point at each `x`, so that hovering finds it."""
    return {
        "uid": name.replace(" ", "-"),
        "name": name,
        "x": x,
        "y": np.full(len(x), score),
        "mode": "lines",
        "line": {"color": INK, "dash": dash, "width": 1.5},
        "hovertemplate": f"{name}: %{{y:{score_format(metric)}}}<extra></extra>",
    }


class _Chart:
    """Builds the traces and axes of the curves, with the size in members or in bytes."""

    def __init__(self, screen: Screen, close_up: bool) -> None:
        self.screen, self.close_up = screen, close_up
        self.lines = {method: screen.outcomes(method.id) for method in screen.methods}
        self.baselines = {name: score for name, (score, _) in screen.baselines().items()}
        if imbalance_note(screen):
            self.baselines[_MAJORITY_LABEL] = screen.majority.error
        self.in_bytes = screen.view.axis == "bytes" and screen.has_trees
        # To someone who ships a model, 5 trees against 10 matters more than 50 against 100.
        self.is_log = self.in_bytes or screen.view.mode == "ship"
        self.end = screen.bytes() if self.in_bytes else screen.experiment.members
        firsts = (self.x(line[0]) for line in self.lines.values())
        self.start = min(firsts, default=self.end / 100) if self.in_bytes else 1
        self.score = f"%{{y:{score_format(screen.metric)}}}"
        self.size = "%{x:.3~s}B" if self.in_bytes else "%{x:.4~r}"

    def x(self, outcome: Outcome) -> float:
        return self.screen.bytes(outcome) if self.in_bytes else outcome.kept

    def marker_x(self, size: int) -> float:
        """Return the marker's x at `size`. Methods differ in bytes, so use the one in focus."""
        focus = self.screen.focus
        if not self.in_bytes or focus is None:
            return size
        return self.x(self.lines[focus][self.screen.curves[focus.id].index(size)])

    def x_axis(self) -> dict[str, Any]:
        title = f"{members_word(self.screen).capitalize()} kept"
        if not self.is_log:
            steps = {"dtick": 1} if self.end <= 12 else {}
            return {"title": title, "range": [1 - self.end / 100, self.end * 1.005], **steps}
        ticks = [step * 10**power for power in range(12) for step in (1, 2, 5)]
        return {
            "title": "Size as a scikit-learn model" if self.in_bytes else title,
            "type": "log",
            "range": padded(np.log10(self.start), np.log10(self.end), 0.01),
            "tickvals": ticks,
            "ticktext": [bytes_text(tick) if self.in_bytes else f"{tick:,}" for tick in ticks],
        }

    def y_range(self, smallest: float) -> list[float]:
        """Return a y range for the scores from size `smallest` up, with room for the legend."""
        members = self.screen.experiment.members
        # A baseline that is far worse than the full ensemble counts as one of the smallest sizes.
        far = _FAR_BASELINE * self.baselines[FULL_LABEL]
        points = [
            (1.0 if name == _MAJORITY_LABEL and score > far else float(members), score)
            for name, score in self.baselines.items()
        ]
        for line in self.lines.values():
            points += [(max(o.kept, smallest * (o is line[-1])), o.score) for o in line]
        points += [(smallest, self.screen.pin.score)] if self.screen.pin else []
        kept, scores = np.array(points).T
        shown = scores[kept >= smallest].tolist()
        if self.close_up:
            # Always include the best score, and do not zoom so far that noise looks like a
            # difference.
            full, spread = self.screen.baselines()[FULL_LABEL]
            best = max(scores, key=self.screen.metric.gain)
            shown += [best, max(0, full - 1.3 * (spread or 0)), full + 1.3 * (spread or 0)]
            return padded(min(shown), max(shown), min_padding=0.003)
        low, high = padded(min(shown), max(shown))
        right = scores[kept >= max(smallest, members / 4)]
        if self.screen.metric.higher_is_better:
            return [min(low, high - (high - right.min()) / _BELOW_LEGEND), high]
        return [low, max(high, low + (right.max() - low) / _BELOW_LEGEND)]

    def legend(self) -> dict[str, Any]:
        """Place a short legend in the corner that large, poor ensembles would occupy."""
        if len(self.lines) + len(self.baselines) > _MAX_LEGEND_ROW:
            return {}
        if self.close_up:  # lines may cross any edge, so the legend goes above the chart
            return {**LEGEND_ON_TOP, "x": 1, "xanchor": "right"}
        top = not self.screen.metric.higher_is_better
        corner = {"x": 1, "xanchor": "right", "y": int(top), "yanchor": "top" if top else "bottom"}
        return {**corner, "orientation": "h"}

    def caption(self) -> str:
        screen, focus = self.screen, self.screen.focus
        if screen.view.rows == "pruning":
            return "These rows chose the members, so they flatter every method but the baselines."
        side = "Above" if screen.metric.higher_is_better else "Below"
        caption = f"{side} the dashed line, fewer beat all."
        if focus is not None and not focus.own_size and self.band():
            caption += f" Band: 95% for {focus.label}'s change."
        if screen.experiment.prune_on == "training":
            caption += " Trained on all but the test rows."
        if FAIR_LABEL in self.baselines:
            caption += " The fair baseline trains on the pruning rows too."
        return caption + (" Stars: automatic sizes." if screen.auto else "")

    def _columns(self, method: Method) -> tuple[Floats, Floats, Floats]:
        """Return a method's x, score and margin (or 0), up to the size where it stops growing."""
        growing = (each for each in self.lines[method] if not each.stopped)
        x, score, margin = np.array([(self.x(o), o.score, o.margin or 0) for o in growing]).T
        return x, score, margin

    def band(self) -> list[dict[str, Any]]:
        """Return the 95% band of the method in focus. More bands would hide the lines."""
        focus = self.screen.focus
        if focus is None or self.lines[focus][0].margin is None:
            return []
        x, score, margin = self._columns(focus)
        return [
            {
                "uid": f"band-{focus.id}",
                "x": np.concatenate([x, x[::-1]]),
                "y": np.concatenate([score + margin, (score - margin)[::-1]]),
                "mode": "none",
                "fill": "toself",
                "fillcolor": faded(focus.colour, 0.11),
                "hoverinfo": "skip",
                "showlegend": False,
                "legendgroup": focus.id,
            }
        ]

    def line(self, method: Method) -> list[dict[str, Any]]:
        """Return a method's line, with a dotted tail if it stops adding members."""
        x, score, margin = self._columns(method)
        label, (factor, digits) = for_plotly(method.label), difference_scale(self.screen.metric)
        change = score - self.baselines[FULL_LABEL]
        plus = f" ± %{{customdata[1]:{digits}}}" if margin.any() else ""
        plus = f" (%{{customdata[2]:+{digits}}}{plus})"
        shared = {"legendgroup": method.id, "meta": method.id}
        marker = {"color": method.colour, "symbol": method.marker}
        width = 3.2 if method == self.screen.focus else 1.8
        line = {
            **shared,
            "uid": f"line-{method.id}",
            "name": label,
            "x": x,
            "y": score,
            "customdata": np.c_[
                self.screen.curves[method.id].sizes[: len(x)], factor * margin, factor * change
            ],
            "mode": "markers" if method.own_size else "lines+markers",
            "line": {"color": method.colour, "dash": method.dash, "width": width},
            "marker": {
                **marker,
                "size": _END_MARKER if method.own_size else 8,
                # A few markers, which Plotly staggers, tell the lines apart without colour.
                "maxdisplayed": 0 if method.grid else _MARKERS_PER_LINE,
                "line": {"width": 1.5 if "open" in method.marker else 0},
            },
            "hovertemplate": f"{label} keeps {self.size}: {self.score}{plus}<extra></extra>",
        }
        last = self.lines[method][-1]
        if not last.stopped or method.own_size:
            return [line]
        tail = {
            **shared,
            "uid": f"tail-{method.id}",
            "x": [x[-1], self.end],
            "y": [score[-1], score[-1]],
            "mode": "lines+markers",
            "marker": {**marker, "size": [_END_MARKER, 0], "opacity": 1},
            "line": {"color": faded(method.colour, 0.6), "dash": "dot", "width": 1.2},
            "hovertemplate": f"{label} stops at {last.kept:.3g}: more fit no better<extra></extra>",
            "showlegend": False,
        }
        return [line, tail]

    def baseline(self, name: str) -> dict[str, Any]:
        x = (np.geomspace if self.is_log else np.linspace)(self.start, self.end, 50)
        score, dash = self.baselines[name], _BASELINE_DASHES[name]
        trace = baseline_trace(name, x, score, self.screen.metric, dash)
        return trace | {"opacity": 1 if name == FULL_LABEL else 0.55}

    def marks(self) -> list[dict[str, Any]]:
        """Return a star for each automatic size, and a marker for the pinned selection."""
        screen, marks = self.screen, []
        for name in screen.auto:
            (found,) = screen.outcomes(name, auto=True)
            edge = {"color": PAPER, "width": 1}
            style = {"symbol": "star", "color": found.method.colour, "line": edge}
            marks.append(self._mark(found, "automatic size", style))
        if screen.pin is not None:
            style = {"symbol": "circle", "color": HIGHLIGHT, "line": {"color": INK, "width": 2}}
            label = {"mode": "markers+text", "text": ["<b>Pin</b>"], "textposition": "top center"}
            marks.append(self._mark(screen.pin, "pinned", style) | label | {"cliponaxis": False})
        return marks

    def _mark(self, outcome: Outcome, what: str, style: dict[str, Any]) -> dict[str, Any]:
        method = outcome.method
        return {
            "uid": f"{what.split()[0]}-{method.id}",
            "x": [self.x(outcome)],
            "y": [outcome.score],
            "customdata": [[max(1, round(outcome.kept))]],
            "meta": method.id,
            "mode": "markers",
            "marker": {**style, "size": 17},
            "legendgroup": method.id,
            "showlegend": False,
            "hovertemplate": f"{for_plotly(method.label)}, {what}: "
            f"keeps {self.size}, {self.score}<extra></extra>",
        }
