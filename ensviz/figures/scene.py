"""Describe figures that follow a slider, and serialise them for the browser.

Python computes every frame in advance. The viewer in the browser only picks one and shows it.
"""

import base64
import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import plotly.graph_objects as go

from ensviz._utils.arrays import Floats
from ensviz._utils.escape import for_plotly
from ensviz.figures.style import INK, PAPER
from ensviz.pruning.diversity import Pairs

# A frame holds what changes at one step of the slider. Its keys are dotted paths into the figure,
# such as "data.1.x" or "layout.shapes.0.x0", or the panel's "title" or "caption". Paths that it
# leaves out keep the figure's value. If several steps share one dict object, it is sent once, and
# moving between those steps redraws nothing.
Frame = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Cloud:
    """The kappa-error points of all pairs of members.

    They are sent to the browser once, so that each frame need only carry the members' weights.
    """

    pairs: Pairs
    errors: Floats  # (members,)

    def points(self, weights: Floats, kept_only: bool) -> dict[str, Any]:
        """Return a trace's x, y and hover data, as `cloudPoints` does in the viewer's frames.js."""
        pairs = self.pairs
        first, second = pairs.first, pairs.second
        rows = (weights[first] > 0) & (weights[second] > 0) if kept_only else slice(None)
        return pair_points(
            Pairs(first[rows], second[rows], pairs.kappa[rows], pairs.error[rows]),
            self.errors,
            weights,
        )


@dataclass(frozen=True, eq=False)
class FromCloud:
    """A frame's value for a whole trace, such as "data.1", that refers to the panel's `Cloud`.

    With `kept_only`, the trace shows only the pairs in which both members have a positive weight.
    """

    weights: Floats  # (members,)
    kept_only: bool


def pair_points(pairs: Pairs, errors: Floats, weights: Floats) -> dict[str, Any]:
    """Return a trace's x (kappa), y (pair error) and customdata for these pairs.

    The columns of customdata are the two members, their errors, their weights and, for pairs drawn
    by the roulette wheel, how often each was drawn.
    """
    i, j = pairs.first, pairs.second
    columns = [i, j, errors[i], errors[j], weights[i], weights[j]]
    if pairs.count is not None:
        columns.append(pairs.count)
    return {"x": pairs.kappa, "y": pairs.error, "customdata": np.column_stack(columns)}


@dataclass(frozen=True)
class Menu:
    """A choice that is reported to the server. It is shown beside the slider or above a panel."""

    label: str
    options: Mapping[str, str]  # id -> label
    value: str


@dataclass(frozen=True, eq=False)
class Panel:
    """One figure of a scene, with its title, its place on the grid and its animation frames.

    Attributes:
        id: A name that is unique in the scene. A click on the figure reports it.
        figure: The Plotly figure, before any frame is applied.
        title: The heading, as plain text.
        caption: Plain text that says how to read the figure.
        span: The width, in columns of a grid of 12.
        height_fraction: The height, as a fraction of the window below the slider.
        frames: What changes at each step of the slider. A static figure has none.
        cloud: The pairs of members that `FromCloud` values in the frames refer to.
        height_px: A fixed height in pixels. If given, it overrides `height_fraction`.
        zoom_group: Panels of one group zoom together, and keep their zoom in the next scene.
        full_ranges: The range of each axis that the "Show all" button zooms out to.
        menu: A choice shown above this figure.
        clickable: Whether a click on a point is reported to the server.
        painted: The uids of plain circle traces and the names of vertical lines that the viewer
            paints on a canvas itself, which is much quicker than a redraw by Plotly. They must
            lie on the first pair of axes.
        max_aspect_ratio: The greatest height as a fraction of the width, or 0 for no limit.
        row_span: The number of grid rows that the panel covers.
        min_width_px: On a screen narrower than this, the figure scrolls sideways.
        initial_scroll: The fraction of the width on which a scrolling figure is first centred.
        waits_for_rest: Whether it is redrawn only once the slider pauses, so as not to slow a drag.
    """

    id: str
    figure: go.Figure
    title: str = ""
    caption: str = ""
    span: int = 12
    height_fraction: float = 0.5
    frames: Sequence[Frame] = ()
    cloud: Cloud | None = None
    height_px: float | None = None
    zoom_group: str = ""
    full_ranges: Mapping[str, Sequence[float]] | None = None
    menu: Menu | None = None
    clickable: bool = False
    painted: Sequence[str] = ()
    max_aspect_ratio: float = 0
    row_span: int = 1
    min_width_px: int = 0
    initial_scroll: float = 0
    waits_for_rest: bool = False

    def at(self, step: int = 0) -> go.Figure:
        """Return the plain Plotly figure at one step of the slider, with its title."""
        figure = go.Figure(self.figure)
        frame = dict(self.frames[step]) if self.frames else {}
        frame.pop("caption", None)
        title = frame.pop("title", self.title)
        for path, value in frame.items():
            *parents, last = (int(part) if part.isdigit() else part for part in path.split("."))
            target = figure
            for part in parents:
                target = target[part]
            if isinstance(value, FromCloud) and self.cloud is not None:
                target[last].update(self.cloud.points(value.weights, value.kept_only))
            else:
                target[last] = value
        heading = {"text": for_plotly(title), "x": 0, "xref": "paper", "y": 0.98, "yanchor": "top"}
        return figure.update_layout(title=heading, margin_t=70)


@dataclass(frozen=True)
class Mark:
    """A labelled place on a slider, such as the recommended size. A click on it goes there."""

    value: int  # one of the slider's values
    label: str  # a few words, shown under the slider
    about: str = ""  # a sentence or two, shown on hover


@dataclass(frozen=True)
class Slider:
    """The control that steps through the frames of all the panels of a scene."""

    label: str
    values: Sequence[int]  # the value of each step, such as an ensemble size
    texts: Sequence[str]  # the text beside the slider at each step
    stepper: bool = False  # whether it has back and forward buttons; a phone always gets a pair
    seconds_per_step: float = 0.08  # the pace of the play button
    mark: Mark | None = None

    def __post_init__(self) -> None:
        if self.mark is not None and self.mark.value not in self.values:
            raise ValueError(f"The slider does not stop at its mark, {self.mark.value}.")


@dataclass(frozen=True)
class Readout:
    """A labelled number that is shown above the panels and changes with the slider."""

    label: str
    colour: str
    texts: Sequence[str]  # one per slider step
    choice: str | None = None  # the option of the scene's menu that a click on it picks


@dataclass(frozen=True, eq=False)
class Scene:
    """A grid of panels and the slider that moves them. All its text is plain, with no markup."""

    panels: Sequence[Panel]
    slider: Slider | None = None
    headlines: Sequence[str] = ()  # one per slider step
    readouts: Sequence[Readout] = ()
    menu: Menu | None = None
    subject: str = ""  # the subtitle of a saved picture, such as the data set's name
    meta: Mapping[str, Any] = field(default_factory=dict)  # put in each figure's layout.meta

    def pack(self) -> "Packed":
        """Serialise the scene as the JSON that the viewer reads."""
        content = {
            **vars(self),
            "panels": [_pack_panel(panel) for panel in self.panels],
            "ink": INK,
            "paper": PAPER,
        }
        text = json.dumps(content, default=_pack_value, separators=(",", ":"), allow_nan=False)
        return Packed(hashlib.blake2b(text.encode(), digest_size=12).hexdigest(), text)


@dataclass(frozen=True)
class Packed:
    """A scene as JSON text, with a hash of that text as its id. Cache this form of a scene."""

    id: str
    text: str


def _pack_panel(panel: Panel) -> dict[str, Any]:
    distinct = {id(frame): frame for frame in panel.frames}
    place = {key: index for index, key in enumerate(distinct)}
    return {
        **vars(panel),
        # Plotly's encoder is used because it turns a NaN in a list into null.
        "figure": json.loads(panel.figure.to_json(validate=False, remove_uids=False)),
        "frames": list(distinct.values()),
        "frameAt": [place[id(frame)] for frame in panel.frames],
    }


def _pack_value(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return _pack_array(value)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, range):
        return list(value)
    return vars(value)


def _pack_array(array: np.ndarray[Any, Any]) -> Any:
    """Encode an array in Plotly's base64 form, as float32 or a small integer type that fits."""
    if array.dtype.kind not in "biuf" or array.ndim not in (1, 2) or array.size == 0:
        return array.tolist()
    if array.dtype.kind == "f":
        dtype = "f4"
    elif array.min() < 0 or array.max() >= 2**16:
        dtype = "i4"
    else:
        dtype = "u1" if array.max() < 2**8 else "u2"
    packed = {
        "dtype": dtype,
        "bdata": base64.b64encode(array.astype(f"<{dtype}").tobytes()).decode(),
    }
    return packed if array.ndim == 1 else {**packed, "shape": f"{len(array)},{array.shape[1]}"}
