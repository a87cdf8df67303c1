"""Choose the colour, marker and dash of each method in a study's figures."""

from dataclasses import dataclass
from typing import Any

from ensviz._utils.escape import for_plotly
from ensviz.figures.style import CLASS_COLOURS, INK
from ensviz.pruning import METHODS, get_method
from ensviz.pruning.metrics import METRICS
from ensviz.study.plan import FAIR, FULL, Plan


@dataclass(frozen=True)
class MethodStyle:
    """The name and line style with which one method is drawn."""

    name: str  # escaped for Plotly
    colour: str
    symbol: str
    dash: str

    def marker(self, size: int) -> dict[str, Any]:
        """Return the method's Plotly marker at this size in pixels."""
        return {"color": self.colour, "symbol": self.symbol, "size": size}


def method_style(plan: Plan, method: str) -> MethodStyle:
    """Return the style of a baseline or a method, even of one that is not registered here."""
    name = for_plotly(plan.labels[method])
    if method in (FULL, FAIR):
        return MethodStyle(name, INK, "square", "dash" if method == FULL else "dashdot")
    if method in METHODS:
        known = get_method(method)
        return MethodStyle(name, known.colour, known.marker, known.dash)
    colour = CLASS_COLOURS[-2 - plan.ids.index(method) % (len(CLASS_COLOURS) - 1)]
    return MethodStyle(name, colour, "hexagram", "solid")


def score_format(metric: str, decimals: int = 2) -> str:
    """Return Plotly's number format for a metric. `decimals` counts those of a percentage."""
    return f".{decimals}~%" if METRICS[metric].percent else f".{decimals + 2}~f"


def better_direction(metric: str) -> str:
    """Return "Higher" or "Lower", whichever is better for this metric."""
    return "Higher" if METRICS[metric].higher_is_better else "Lower"
