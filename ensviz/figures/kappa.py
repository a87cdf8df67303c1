"""Draw the standard and the roulette-wheel kappa-error diagrams, side by side on shared axes."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter

from ensviz._utils.escape import for_plotly
from ensviz.experiment import Screen
from ensviz.experiment.viewing.summary import pin_text
from ensviz.figures.diagram import HOVER, Diagram
from ensviz.figures.scene import Cloud, Frame, FromCloud, Panel
from ensviz.figures.style import HIGHLIGHT, INK, MUTED, faded, figure, message
from ensviz.pruning import Method
from ensviz.pruning.votes import Selection
from ensviz.tables.wording import counted

# In a binned diagram, selections up to this size (435 pairs) are still drawn pair by pair.
_MAX_KEPT_AS_POINTS = 30
_ONE_MEMBER = "One member has no pair"
_NO_POINTS: dict[str, Any] = {"x": [], "y": [], "customdata": []}


def diagram_panels(
    screen: Screen, method: Method, sizes: Sequence[int], height_fraction: float = 0.5
) -> list[Panel]:
    """Return both diagrams for `method`, with a frame for each of `sizes`."""
    selections = [screen.selection(method.id, size) for size in sizes]
    drawing = _Drawing(screen, method, selections)
    view = screen.view
    shared: dict[str, Any] = {
        "span": 6,
        "height_fraction": height_fraction,
        "painted": [
            "kept",
            "drawn",
            "lit",
            "unlit",
            "pin",
            *([] if drawing.diagram.binned else ["all"]),
        ],
        "zoom_group": f"diagram {screen.folds[0].origin} {view.kappa} {view.rows}",
    }
    diagram = drawing.diagram
    how = "a dot a pair. Low is accurate, left is diverse."
    if diagram.binned:
        how = f"{len(diagram.pairs):,} pairs, binned. Stronger is more."
    standard = _frames(selections, drawing.standard_frame)
    # A sparse method's diagrams freeze where it stops growing, so the title says why.
    last = screen.selection(method.id, screen.experiment.members)
    stopped = {**drawing.standard_frame(last), "title": drawing.title(last, "stops at")}
    for step, (size, selection) in enumerate(zip(sizes, selections, strict=True)):
        if len(last) < size and _same(selection, last) and not method.own_size:
            standard[step] = stopped
    weighted = view.pair_error == "weighted"
    return [
        Panel(
            "standard",
            figure(drawing.standard_traces(), **_layout(diagram.axes())),
            caption=f"Split {screen.split + 1}, {view.rows} rows: {how}",
            frames=standard,
            cloud=None if diagram.binned else Cloud(diagram.pairs, diagram.errors),
            **shared,
        ),
        Panel(
            "roulette",
            figure(drawing.roulette_traces(), **_layout(diagram.axes(weighted))),
            caption="Drawn by weight; area is count. Our reading of the paper.",
            frames=_frames(selections, drawing.roulette_frame),
            **shared,
        ),
    ]


def _layout(axes: dict[str, Any]) -> dict[str, Any]:
    return {
        **axes,
        "showlegend": True,
        # The legend goes inside, at the top right, since few pairs are both alike and inaccurate.
        "legend": {"x": 1, "xanchor": "right", "y": 1, "itemsizing": "constant"},
        "annotations": [message("")],
    }


def _frames(selections: list[Selection], frame: Callable[[Selection], Frame]) -> list[Frame]:
    """Return one frame per selection. Equal selections share one frame, which is sent once."""
    made: dict[bytes, Frame] = {}
    keys = [each.members.tobytes() + each.weights.tobytes() for each in selections]
    for key, selection in zip(keys, selections, strict=True):
        if key not in made:
            made[key] = frame(selection)
    return [made[key] for key in keys]


def _same(a: Selection, b: Selection) -> bool:
    return np.array_equal(a.members, b.members) and np.array_equal(a.weights, b.weights)


def _points(uid: str, name: str, marker: dict[str, Any], kind: str = "scatter") -> dict[str, Any]:
    return {
        "type": kind,
        "uid": uid,
        "name": for_plotly(name),
        "mode": "markers",
        "marker": marker,
        "hovertemplate": HOVER + "<extra></extra>",
        **_NO_POINTS,
    }


def _trace_updates(trace: int, points: dict[str, Any]) -> dict[str, Any]:
    return {f"data.{trace}.{name}": values for name, values in points.items()}


class _Drawing:
    """Builds the traces of both diagrams, and the frames that change them for each selection."""

    def __init__(self, screen: Screen, method: Method, selections: list[Selection]) -> None:
        self.screen, self.method = screen, method
        self.m = screen.experiment.members
        member, pin = screen.view.member, screen.pin
        self.member = member if member is not None and member < self.m else None
        self.pin = None if pin is None else screen.selection(pin.method.id, pin.size)
        self.pin_name = "" if pin is None else pin_text(pin)
        self.diagram = Diagram(screen, [*selections, *filter(None, [self.pin])])
        self.kept_name = "Refitted pairs" if method.needs_trees else "Kept pairs"
        # All sizes share one scale, on which a pair drawn in every spin is 90 pixels across.
        self.bubble = {"sizemode": "area", "sizeref": 2 * screen.view.spins / 90**2}

    def standard_traces(self) -> list[dict[str, Any]]:
        """Return the traces of all pairs, the kept pairs, the highlighted pairs, and any others.

        The frames refer to the traces by their position in this list.
        """
        diagram, colour = self.diagram, self.method.colour
        # Outside the viewer, thousands of points need WebGL. A WebGL trace is drawn over all
        # others, so every trace uses it if one does.
        kind = "scatter" if diagram.binned or len(diagram.pairs) < 500 else "scattergl"
        kept = _points("kept", self.kept_name, {"color": faded(colour, 0.8), "size": 6}, kind)
        if diagram.binned:
            everyone = np.arange(self.m)
            cloud = {
                **diagram.heatmap(diagram.shades(everyone)),
                "uid": "all",
                "name": "All pairs",
                "showlegend": True,
                "customdata": diagram.counts(everyone),
                "hoverinfo": None,
                "hovertemplate": "%{customdata:,} pairs near kappa %{x:.2f}<extra></extra>",
            }
            kept |= {"legendgroup": "kept", "showlegend": False}
            kept_bins = diagram.heatmap(diagram.shades(everyone[:0]), colour, 1)
            named = {"name": self.kept_name, "showlegend": True}
            extras = [kept_bins | {"uid": "kept-bins", "legendgroup": "kept", **named}]
        else:
            cloud = _points("all", "All pairs", {"color": faded(MUTED, 0.35), "size": 5}, kind)
            extras = []
        return [
            cloud,
            kept,
            self._highlighted(kind),
            *extras,
            *self._pinned_pairs(kind),
            *diagram.bound(),
        ]

    def title(self, selection: Selection, verb: str) -> str:
        return f"Standard kappa-error diagram: {self.method.label} {verb} {len(selection):,}"

    def standard_frame(self, selection: Selection) -> Frame:
        diagram, weights = self.diagram, selection.dense(self.m)
        frame: dict[str, Any] = {
            "title": self.title(selection, "keeps"),
            "layout.annotations.0.text": _ONE_MEMBER if len(selection) == 1 else "",
        }
        if not diagram.binned:
            frame["data.0"] = FromCloud(weights, False)
        if self._in_bins(selection):
            frame["data.3.z"] = diagram.shades(selection.members)
        elif diagram.binned or diagram.is_changed(selection):
            frame |= _trace_updates(1, diagram.points(selection))
        else:
            frame["data.1"] = FromCloud(weights, True)
        return frame

    def _in_bins(self, selection: Selection) -> bool:
        many = self.diagram.binned and len(selection) > _MAX_KEPT_AS_POINTS
        return many and not self.diagram.is_changed(selection)

    def roulette_traces(self) -> list[dict[str, Any]]:
        """Return the traces of the drawn pairs, the highlighted pairs, and any others.

        The frames refer to the traces by their position in this list.
        """
        colour = self.method.colour
        marker = {**self.bubble, "color": faded(colour, 0.6), "line": {"color": colour, "width": 1}}
        traces = [
            _points("drawn", "Pairs drawn", marker),
            self._highlighted("scatter", self.bubble),
        ]
        if self.pin is not None:
            pairs = self.diagram.drawn(self.pin)
            ring = {**self.bubble, "symbol": "circle-open", "color": INK, "size": pairs.count}
            points = self.diagram.points(self.pin, pairs)
            traces.append(_points("pin", self.pin_name, ring | {"opacity": 0.85}) | points)
        for trace in traces:
            trace["hovertemplate"] = HOVER + "<br>Times drawn: %{customdata[6]}<extra></extra>"
        return [*traces, *self.diagram.bound()]

    def roulette_frame(self, selection: Selection) -> Frame:
        pairs, spins = self.diagram.drawn(selection), self.screen.view.spins
        points = self.diagram.points(selection, pairs)
        points["marker.size"] = pairs.count
        drawn = f"{counted(len(pairs), 'pair')} in {counted(spins, 'spin')}"
        frame = {
            "title": f"Roulette-wheel diagram: {self.method.label}, {drawn}",
            "layout.annotations.0.text": _ONE_MEMBER if len(selection) == 1 else "",
            **_trace_updates(0, points),
        }
        if self.member is not None:
            highlighted = (pairs.first == self.member) | (pairs.second == self.member)
            frame |= _trace_updates(
                1, {name: values[highlighted] for name, values in points.items()}
            )
        return frame

    def _highlighted(self, kind: str, bubble: dict[str, Any] | None = None) -> dict[str, Any]:
        """Return the trace of the clicked member's pairs. For the wheel, the frames fill it in."""
        marker = {
            "color": HIGHLIGHT,
            "line": {"color": INK, "width": 0.5},
            **(bubble or {"size": 6}),
        }
        trace = _points("lit", f"Member {self.member}", marker, kind)
        if self.member is None:
            return trace | {"visible": False, "uid": "unlit"}
        if bubble:
            return trace
        pairs = self.diagram.pairs
        highlighted = (pairs.first == self.member) | (pairs.second == self.member)
        # Hover is left to the same pairs beneath, which carry the current weights.
        passive = {"hoverinfo": "skip", "hovertemplate": None}
        return trace | passive | {"x": pairs.kappa[highlighted], "y": pairs.error[highlighted]}

    def _pinned_pairs(self, kind: str) -> list[dict[str, Any]]:
        if self.pin is None:
            return []
        diagram = self.diagram
        if self._in_bins(self.pin):
            outline = {
                **diagram.bin_coordinates(),
                "type": "contour",
                "uid": "pin-outline",
                "name": for_plotly(self.pin_name),
                "z": gaussian_filter(diagram.shades(self.pin.members).astype(float), 1.2),
                "contours": {"coloring": "none", "start": 50, "end": 150, "size": 100},
                "line": {"color": INK, "width": 1},
                "hoverinfo": "skip",
            }
            return [outline]
        ring = {"symbol": "circle-open", "color": INK, "size": 9, "opacity": 0.85}
        points = diagram.points(self.pin)
        return [_points("pin", self.pin_name, ring, kind) | points]
