"""Provide the slider, axes and colours that the four step-by-step views share."""

from collections.abc import Sequence
from typing import Any

from ensviz.figures.scene import Slider
from ensviz.figures.style import HIGHLIGHT, INK, MUTED, faded

INACTIVE = faded(MUTED, 0.55)
# The marker of the member that the current step is about.
HIGHLIGHTED = {"color": HIGHLIGHT, "line": {"color": INK, "width": 1}}
TIGHT_MARGIN = {"l": 48, "r": 8, "t": 8, "b": 38}


def stepper(texts: Sequence[str], seconds: float = 1.0) -> Slider:
    """Return a slider with back, forward and play buttons, and one step for each text."""
    return Slider("Step", range(len(texts)), texts, stepper=True, seconds_per_step=seconds)


def axis(title: str, **more: Any) -> dict[str, Any]:
    """Return an axis that cannot be zoomed, since what it measures may change with the step."""
    return {"title": {"text": title} if title else {}, "fixedrange": True, **more}


def integer_ticks(most: int) -> dict[str, Any]:
    """Return the axis settings that keep ticks on integers, for an axis that ends at `most`."""
    return {"dtick": 1} if most <= 6 else {}


def patch(trace: int, **values: Any) -> dict[str, Any]:
    """Return the part of a frame that gives new values to the trace at index `trace`."""
    return {f"data.{trace}.{name}": value for name, value in values.items()}
