"""Teach lesson 4: fitted weights are mostly 0, and the roulette wheel shows which pairs count."""

from math import comb

import numpy as np

from ensviz._utils.lazy import cached_property
from ensviz.experiment import View
from ensviz.figures.diagram import HOVER, Diagram
from ensviz.figures.scene import Cloud, Frame, FromCloud, Menu, Panel, Scene, Slider, pair_points
from ensviz.figures.style import INK, LEGEND_ON_TOP, MUTED, faded, padded
from ensviz.pruning import get_method
from ensviz.pruning.diversity import Pairs
from ensviz.pruning.votes import Selection
from ensviz.tables.wording import counted
from ensviz.teaching.lessons.lesson import Lesson, Question
from ensviz.teaching.lessons.plotting import (
    chart,
    dots,
    line,
    percent_axis,
    question_mark,
    teaser_scene,
)

_MEMBERS, _SPINS = 100, 1000
_ALL_SPINS_PIXELS = 150  # the width of a pair that wins every spin


def pair_chance(selection: Selection) -> float:
    """Return the chance that one spin of the wheel draws the two heaviest members."""
    weights = np.sort(selection.weights)
    return float(2 * weights[-1] * weights[-2] / (1 - weights @ weights))


class Weights(Lesson):
    """The lesson that shows a sparse method's weights beside its roulette-wheel diagram."""

    id = "weights"
    name = "Weights"
    title = "Weights and the roulette wheel"
    task = "Allow only 10 trees. Then switch the method to EigCons, whose weights are equal."
    menu = Menu(
        "Method",
        {name: get_method(name).label for name in ("cs-omp", "cs-pfp", "eigcons")},
        "cs-omp",
    )
    values = (*range(2, 41), *range(50, _MEMBERS + 1, 10))
    start = _MEMBERS
    answers = ("all", "most", "few")

    def view(self, value: int) -> View:
        # Weights differ by split, so we use one. An unweighted pair error keeps each bubble on its
        # pair's dot.
        return View.of(
            data="tic-tac-toe",
            seed=self.seed,
            splits="one",
            fair=False,
            methods=(self.option,),
            ratio=value / _MEMBERS,
            spins=_SPINS,
            pair_error="plain",
        )

    @cached_property
    def diagram(self) -> Diagram:
        """Return the kappa-error diagram of the lesson's ensemble."""
        return Diagram(self.screen)

    def selection(self, size: int) -> Selection:
        """Return what the chosen method keeps when it is allowed `size` trees."""
        return self.screen.selection(self.option, size)

    @cached_property
    def drawn(self) -> dict[int, Pairs]:
        """Return the pairs that the wheel draws, for each size on the slider."""
        return {size: self.diagram.drawn(self.selection(size)) for size in self.values}

    def question(self) -> Question:
        kept, label = len(self.selection(_MEMBERS)), self.menu.options[self.option]
        how = (
            "fits the weights, none below 0, to bring the vote close to the truth on the "
            "[pruning rows]"
            if get_method(self.option).weighted
            else "keeps as many trees as it is asked for, all with the same weight"
        )
        return Question(
            f"In a plain vote, each of 100 trees has the same [weight]. {label} {how}. "
            "We allow it all 100 trees.",
            f"If {label} may use all 100 trees, how many get a weight above 0?",
            self._answers("All of them", "Most of them", "Half or fewer"),
            "all" if kept == _MEMBERS else "most" if kept > _MEMBERS / 2 else "few",
            f"With 100 trees allowed, {label} gives a weight to {kept} trees.",
        )

    def notes(self, value: int) -> list[str]:
        selection = self.selection(value)
        kept, weights = len(selection), selection.weights
        uses = f"With {value} trees allowed, {self.menu.options[self.option]} gives a weight to"
        if kept < value:
            size = f"**The fit is [sparse].** {uses} only {kept} trees, as no other would help."
        else:
            size = f"**The limit sets the size.** {uses} {kept} trees."
        if kept == 2:
            return [size, "**Two trees make only one pair,** so that pair wins all the [spins]."]
        if selection.equal_weights:
            return [
                size,
                f"**The [weights|weight] are equal.** Each of the {kept} trees has "
                f"{weights[0]:.1%} of the vote.",
                "**The [roulette wheel] has no favourite.** Any difference between the bubbles is "
                "the luck of the [spins].",
            ]
        return [
            size,
            f"**The [weights|weight] are uneven.** The {kept} trees have from {weights.min():.1%} "
            f"to {weights.max():.1%} of the vote.",
            f"**The [roulette wheel] draws pairs by weight.** Among {kept} trees, the heaviest "
            f"pair's chance on a [spin|spins] is {pair_chance(selection):.1%}, and the average "
            f"pair's {1 / comb(kept, 2):.1%}.",
        ]

    def teaser(self) -> Scene:
        top = 10 / _MEMBERS
        plain = Selection.of(np.arange(_MEMBERS))
        marks = [question_mark(_MEMBERS / 2, top / 2, f"After {self.menu.options[self.option]}?")]
        panel = self._bars([{**_bar_frame(plain), "layout.yaxis.range": [0, top]}], MUTED)
        return teaser_scene(
            panel, ("weights", "plain"), marks, "The plain vote: 100 trees, 1% each."
        )

    def figure(self) -> Scene:
        full, frames = (
            self.screen.full_score(),
            [_bar_frame(self.selection(k)) for k in self.values],
        )
        return Scene(
            [self._bars(frames, get_method(self.option).colour), self._wheel()],
            Slider("Allow", self.values, [f"up to {k} trees" for k in self.values], False, 0.25),
            [
                f"{self.menu.options[self.option]} uses {counted(len(self.selection(k)), 'tree')}: "
                f"test error {self.screen.outcome(self.option, k).score:.1%}, against {full:.1%} "
                "for all 100, unweighted (one split)"
                for k in self.values
            ],
        )

    def _bars(self, frames: list[Frame], colour: str) -> Panel:
        bars = {
            "type": "bar",
            "uid": "weights",
            "name": "Weight",
            "marker": {"color": colour, "line": {"width": 0}},
            "hovertemplate": "Tree %{x}: weight %{y}<extra></extra>",
        }
        plain = line("plain", "Plain vote", [-1, _MEMBERS], [1 / _MEMBERS] * 2, INK, "dash")
        figure = chart(
            [bars, plain],
            bargap=0.15,
            xaxis={"title": "Tree", "range": [-1, _MEMBERS], "showgrid": False},
            yaxis=percent_axis("Share of the vote", [0, 1]),
        )
        caption = "A tree with weight 0 has no bar: it is pruned."
        return Panel("weights", figure, "Each tree's weight", caption, 6, 1, frames)

    def _wheel(self) -> Panel:
        diagram, colour = self.diagram, get_method(self.option).colour
        area = {"sizemode": "area", "sizeref": 2 * _SPINS / _ALL_SPINS_PIXELS**2}
        bubbles = dots("drawn", "Drawn", faded(colour, 0.55), 1, line={"color": colour}, **area)
        bubbles["hovertemplate"] = HOVER + "<br>Times drawn: %{customdata[6]}<extra></extra>"
        kept = dots("kept", "Kept pairs", faded(MUTED, 0.6), 3) | {"type": "scattergl"}
        kept["hovertemplate"] = HOVER + "<extra></extra>"
        # The axes cover only the members that are kept at some size.
        members = np.concatenate([self.selection(size).members for size in self.values])
        ever = diagram.among(np.unique(members))
        figure = chart(
            [kept, bubbles],
            legend={**LEGEND_ON_TOP, "itemsizing": "constant"},
            xaxis={"title": "Kappa", "range": padded(ever.kappa.min(), ever.kappa.max())},
            yaxis=percent_axis("Mean test error", padded(ever.error.min(), ever.error.max())),
        )
        return Panel(
            "roulette",
            figure,
            f"{_SPINS:,} spins of the wheel",
            "Area: times drawn. Our reading of the paper.",
            6,
            1,
            [self._wheel_frame(size) for size in self.values],
            Cloud(ever, diagram.errors),
        )

    def _wheel_frame(self, size: int) -> Frame:
        pairs, weights = self.drawn[size], self.selection(size).dense(_MEMBERS)
        points = pair_points(pairs, self.diagram.errors, weights) | {"marker.size": pairs.count}
        return {
            "data.0": FromCloud(weights, kept_only=True),
            **{f"data.1.{name}": values for name, values in points.items()},
        }


def _bar_frame(selection: Selection) -> Frame:
    top = max(1.08 * selection.weights.max(), 0.05)
    return {"data.0.y": selection.dense(_MEMBERS), "layout.yaxis.range": [0, top]}
