"""What the four steppers have in common."""

from collections.abc import Sequence
from typing import Any

from ensviz.figures.scene import Slider
from ensviz.figures.style import HIGHLIGHT, INK, MUTED, faded

IDLE = faded(MUTED, 0.55)
# The member that a step is about.
LIT = {"color": HIGHLIGHT, "line": {"color": INK, "width": 1}}
TIGHT = {"l": 48, "r": 8, "t": 8, "b": 38}


def stepper(texts: Sequence[str], seconds: float = 1.0) -> Slider:
    """Steps from 0, with back, forward and play."""
    return Slider("Step", range(len(texts)), texts, stepper=True, seconds_a_step=seconds)


def axis(title: str, **more: Any) -> dict[str, Any]:
    """An axis that cannot be zoomed, since what it measures may change with the step."""
    return {"title": {"text": title} if title else {}, "fixedrange": True, **more}


def whole_ticks(most: int) -> dict[str, Any]:
    return {"dtick": 1} if most <= 6 else {}


def patch(trace: int, **values: Any) -> dict[str, Any]:
    """Part of a frame: new values for one trace."""
    return {f"data.{trace}.{name}": value for name, value in values.items()}
