"""Draw two members side by side, with their contingency table and the calculation of kappa."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ensviz._utils.arrays import Ints
from ensviz.figures.scene import Panel
from ensviz.figures.style import INK, MUTED, faded, figure
from ensviz.pruning.diversity import kappa_from
from ensviz.teaching.playground.pictures import (
    COLOURS,
    dots,
    hatching,
    member_picture,
    plane_axes,
    stacked_images,
)
from ensviz.teaching.playground.problem import ToyProblem


@dataclass(frozen=True, eq=False)
class Agreement:
    """The contingency table of two members' predictions on the test points."""

    table: Ints  # (classes, classes): rows are the first member's predictions

    @classmethod
    def of(cls, problem: ToyProblem, pair: tuple[int, int]) -> Self:
        """Count the predictions of the two members in `pair`."""
        fold, c = problem.screen.fold, problem.n_classes
        first, second = fold.predictions[fold.split.test][:, pair].T
        return cls(np.bincount(first * c + second, minlength=c * c).reshape(c, c))

    @property
    def observed(self) -> float:
        """Return the share of points on which the members agree."""
        return float(self.table.trace() / self.table.sum())

    @property
    def chance(self) -> float:
        """Return the share on which they would agree if they predicted independently."""
        return float(self.table.sum(axis=1) @ self.table.sum(axis=0) / self.table.sum() ** 2)

    @property
    def kappa(self) -> float:
        """Return Cohen's kappa."""
        return float(kappa_from(np.array(self.observed), np.array(self.chance)))

    def working(self) -> str:
        """Return the three steps of the calculation of kappa, in Plotly's subset of HTML."""
        n = self.table.sum()
        shares = zip(self.table.sum(axis=1) / n, self.table.sum(axis=0) / n, strict=True)
        terms = [f"{first:.2f} × {second:.2f}" for first, second in shares]
        products = "<br>+ ".join(" + ".join(terms[at : at + 2]) for at in range(0, len(terms), 2))
        if self.chance == 1:
            ratio = "0 / 0, taken as"
        else:
            ratio = f"({self.observed:.3f} − {self.chance:.3f}) / (1 − {self.chance:.3f}) ="
        return (
            f"<b>They agree</b><br>{self.table.trace():,} / {n:,} = {self.observed:.3f}<br>"
            f"<b>By chance they would</b><br>{products} ≈ {self.chance:.3f}<br>"
            f"<b>Kappa</b><br>{ratio} <b>{self.kappa:.2f}</b>"
        )


def pair_panel(problem: ToyProblem, pair: tuple[int, int], height: float) -> Panel:
    """Return the panel that compares the two members in `pair`."""
    agreement, errors = Agreement.of(problem, pair), problem.screen.fold.errors("test")
    differ = hatching(np.not_equal(*problem.regions[list(pair)]))
    layout: dict[str, Any] = {"images": [], "annotations": []}
    for member, axes, left in zip(pair, ("", "2"), (0.0, 0.52), strict=True):
        layout |= plane_axes(axes)
        layout[f"xaxis{axes}"]["domain"] = [left, left + 0.48]
        layout[f"yaxis{axes}"]["domain"] = [0.47, 1]
        layout["images"] += stacked_images([member_picture(problem, member), differ], axes)
        name = f"<b>Tree {member}</b>: test error {errors[member]:.1%}"
        layout["annotations"].append(_text(name, left + 0.24, 1, "center", "bottom"))
    layout["annotations"].append(_text(agreement.working(), 0.5, 0.21, "left", "middle"))
    rows, names = problem.choices.dots, _class_axis(problem.n_classes)
    chart = figure(
        [*dots(problem, rows), *dots(problem, rows, "2"), _table(agreement)],
        xaxis3={**names, "domain": [0.12, 0.45], "anchor": "y3", "title": f"Tree {pair[1]} says"},
        yaxis3={
            **names,
            "domain": [0.11, 0.42],
            "anchor": "x3",
            "autorange": "reversed",
            "title": f"Tree {pair[0]} says",
        },
        showlegend=False,
        margin={"l": 2, "r": 2, "t": 26, "b": 10},
        **layout,
    )
    return Panel(
        "pair",
        chart,
        f"Trees {pair[0]} and {pair[1]}: kappa {agreement.kappa:.2f}",
        "They differ where it is hatched. The table counts test points.",
        span=7,
        height_fraction=height,
    )


def _class_axis(n_classes: int) -> dict[str, Any]:
    """Return an axis that labels each class with the symbol of its points."""
    marks = [f'<span style="color:{COLOURS[c]}">{"●◆■▲"[c]}</span>' for c in range(n_classes)]
    ticks = {"tickvals": list(range(n_classes)), "ticktext": marks, "tickfont": {"size": 16}}
    return {**ticks, "ticks": "", "fixedrange": True, "showgrid": False, "automargin": False}


def _table(agreement: Agreement) -> dict[str, Any]:
    return {
        "type": "heatmap",
        "uid": "table",
        "xaxis": "x3",
        "yaxis": "y3",
        "z": agreement.table,
        "zmin": 0,
        "colorscale": [[0, faded(MUTED, 0.1)], [1, faded(MUTED, 0.55)]],
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "texttemplate": "%{z:,}",
        "textfont": {"color": INK, "size": 13},
        "hoverinfo": "skip",
    }


def _text(text: str, x: float, y: float, xanchor: str, yanchor: str) -> dict[str, Any]:
    where = {"x": x, "y": y, "xref": "paper", "yref": "paper"}
    anchors = {"xanchor": xanchor, "yanchor": yanchor, "align": "left"}
    return {"text": text, "showarrow": False, "font": {"size": 14}, **where, **anchors}
