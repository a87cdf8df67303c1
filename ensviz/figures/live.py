"""Build the main screen's scene: the headline, the curve and both diagrams at every size."""

from dataclasses import replace

import numpy as np

from ensviz.experiment import Outcome, Screen
from ensviz.experiment.viewing.summary import (
    headline,
    keep_text,
    kept_text,
    members_word,
    paired_text,
    pin_text,
    score_text,
    subject,
    tolerance_text,
)
from ensviz.figures.curve import curve_panel
from ensviz.figures.kappa import diagram_panels
from ensviz.figures.scene import Mark, Menu, Readout, Scene, Slider
from ensviz.figures.style import HIGHLIGHT, MUTED
from ensviz.model.sizes import count_for
from ensviz.pruning import Method

EVERY_SIZE_UP_TO = 300
_FINE_SIZES = 30
_MAX_READOUTS = 6


def slider_sizes(members: int) -> list[int]:
    """Return the ensemble sizes at which the slider stops.

    A small ensemble gets every size. A large one gets each of the first few sizes, and then the
    multiples of 2% and of 5%.
    """
    if members <= EVERY_SIZE_UP_TO:
        return list(range(1, members + 1))
    shares = np.union1d(np.arange(2, 101, 2), np.arange(5, 101, 5)) / 100
    return sorted({*range(1, _FINE_SIZES + 1), *(count_for(s, members) for s in shares.tolist())})


def scene_sizes(screen: Screen) -> tuple[int, ...]:
    """Return the slider's sizes, plus the chosen and the recommended size if they fall between.

    If the method in focus is computed only on a grid of sizes, the slider keeps to that grid.
    """
    focus, sizes = screen.focus, slider_sizes(screen.experiment.members)
    if focus is not None and focus.grid:
        sizes = screen.curves[focus.id].sizes.tolist()
    recommended = focus and screen.recommended_size(focus.id)
    return tuple(sorted({*sizes, screen.view.size, recommended or screen.view.size}))


def live_scene(screen: Screen, beside: bool = False) -> Scene:
    """Return the main screen's scene, with a frame for each of `scene_sizes`.

    Nothing else in it depends on the pruning ratio, so one cached scene serves every ratio. The
    diagrams go below the curve, or `beside` it where large text leaves too little height.
    """
    sizes, focus = scene_sizes(screen), screen.focus
    curve = curve_panel(screen, sizes, close_up=True)
    if screen.has_trees:
        units = {"members": members_word(screen).capitalize(), "bytes": "Bytes"}
        curve = replace(curve, menu=Menu("Size in", units, screen.view.axis))
    meta = {name: text for name, text in screen.view.to_query().items() if name != "ratio"}
    if focus is None:
        return Scene([curve], subject=subject(screen), meta=meta)
    if focus.grid:
        curve = replace(curve, caption=f"{curve.caption} The slider takes {focus.label}'s sizes.")
    elif screen.experiment.members > EVERY_SIZE_UP_TO:
        grid = f"The slider takes each size to {_FINE_SIZES}, then multiples of 2% and 5%."
        curve = replace(curve, caption=f"{curve.caption} {grid}")

    diagrams = diagram_panels(screen, focus, sizes)
    if beside:
        curve = replace(curve, span=7, row_span=2, height_fraction=1.02)
        diagrams = [replace(each, span=5) for each in diagrams]

    others = [method for method in screen.methods if method != focus]
    listed = [method for method in screen.methods if method not in others[_MAX_READOUTS - 1 :]]
    labels = {method.id: method.label for method in screen.methods}
    return Scene(
        [curve, *diagrams],
        Slider(
            "Keep",
            sizes,
            [keep_text(screen, size) for size in sizes],
            seconds_per_step=0.5 if focus.grid else 0.08,
            mark=_recommendation(screen, focus),
        ),
        headlines=[headline(screen, outcome) for outcome in _at_sizes(screen, focus, sizes)],
        readouts=[_readout(screen, method, sizes) for method in listed]
        + _unlisted(len(screen.methods) - len(listed), len(sizes))
        + _pin(screen, len(sizes)),
        menu=Menu("In focus", labels, focus.id),
        subject=subject(screen),
        meta=meta,
    )


def _at_sizes(screen: Screen, method: Method, sizes: tuple[int, ...]) -> list[Outcome]:
    outcomes = screen.outcomes(method.id)
    return [outcomes[screen.curves[method.id].index(size)] for size in sizes]


def _recommendation(screen: Screen, method: Method) -> Mark | None:
    if (size := screen.recommended_size(method.id)) is None:
        return None
    loss = tolerance_text(screen.metric, screen.view.tolerance)
    about = (
        f"The smallest size at which {method.label} should lose at most {loss} "
        f"of {screen.metric.name}. It was chosen without the first split's test rows."
    )
    words = "keep all" if size == screen.experiment.members else f"{size:,}"
    return Mark(size, f"Recommended: {words}", about)


def _with_change(screen: Screen, outcome: Outcome) -> str:
    change = paired_text(screen.metric, outcome.change, outcome.margin)
    return f"{score_text(screen.metric, outcome.score)} ({change})"


def _unlisted(count: int, steps: int) -> list[Readout]:
    """Return a hint at the methods that have no room for a read-out."""
    return [Readout(f"{count} more in the table", MUTED, [""] * steps)] if count else []


def _readout(screen: Screen, method: Method, sizes: tuple[int, ...]) -> Readout:
    texts = [
        _with_change(screen, each)
        + ("" if each.kept == size else f", {kept_text(screen, each.kept)}")
        for each, size in zip(_at_sizes(screen, method, sizes), sizes, strict=True)
    ]
    return Readout(method.label, method.colour, texts, choice=method.id)


def _pin(screen: Screen, steps: int) -> list[Readout]:
    if screen.pin is None:
        return []
    text = _with_change(screen, screen.pin)
    return [Readout(pin_text(screen.pin), HIGHLIGHT, [text] * steps)]
