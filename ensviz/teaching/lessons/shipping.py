"""Teach lesson 7: hard votes spoil a small forest's probabilities, and a refit improves them.

The baseline to beat is the forest's first few trees, which cost nothing to choose.
"""

from dataclasses import dataclass

import numpy as np

from ensviz._utils.arrays import Floats
from ensviz._utils.lazy import cached_property
from ensviz.experiment import Screen, View
from ensviz.figures.scene import Frame, Menu, Panel, Readout, Scene, Slider
from ensviz.figures.style import INK, LEGEND_ON_TOP, MUTED, WORSE, faded, padded
from ensviz.pruning import get_method
from ensviz.pruning.votes import Selection
from ensviz.tables.wording import counted
from ensviz.teaching.lessons.lesson import Lesson, Question
from ensviz.teaching.lessons.phrases import by_sign
from ensviz.teaching.lessons.plotting import (
    chart,
    dots,
    line,
    percent_axis,
    question_mark,
    teaser_scene,
)

_MEMBERS = 100
# A deep tree's leaves are nearly pure, so only shallow trees show all that a hard vote loses.
_DEPTHS = {"diabetes": 4, "vehicle": None}
_REFIT_COLOUR = "#009e73"  # the method's own is too close to the orange of the hard vote


@dataclass(frozen=True, eq=False)
class Candidate:
    """One way to make a small forest."""

    name: str
    colour: str
    screen: Screen
    method: str

    def score(self, size: int, metric: str = "brier") -> float:
        """Return the mean score over the splits, rounded as it is printed."""
        curve = self.screen.curves[self.method]
        return round(float(curve.scores(metric)[:, curve.index(size)].mean()), 3)

    def true_class_proba(self, size: int) -> Floats:
        """Return the probability of the true class on each test row of the first split."""
        return true_class_proba(self.screen, self.screen.selection(self.method, size))

    def n_zero_probability(self, size: int) -> int:
        """Count the first split's test rows whose true class gets a probability of 0."""
        return int(np.count_nonzero(self.true_class_proba(size) < 1e-9))


def true_class_proba(screen: Screen, selection: Selection) -> Floats:
    """Return the probability that the kept trees give to the true class of each test row."""
    fold, test = screen.fold, screen.fold.split.test
    (shares,) = fold.shares([selection], test)
    return np.asarray(shares[np.arange(len(test)), fold.truth[test]])


class Shipping(Lesson):
    """The lesson that compares four small forests by the Brier score of their probabilities."""

    id = "shipping"
    name = "Shipping"
    title = "Shipping a smaller forest"
    task = "Find how few refitted trees match the first 20. Then switch to deep trees."
    menu = Menu("Forest", {"diabetes": "Diabetes, shallow", "vehicle": "Vehicle, deep"}, "diabetes")
    values = (2, 3, 5, 7, 10, 15, 20, 30)
    start = 10
    answers = ("most", "some", "none")

    def view(self, value: int) -> View:
        return View.of(
            data=self.option,
            mode="ship",
            ensemble="random-forest",
            depth=_DEPTHS[self.option],
            seed=self.seed,
            methods=("refit", "eigcons", "unpruned"),
            metric="brier",
            ratio=value / _MEMBERS,
        )

    @cached_property
    def candidates(self) -> tuple[Candidate, Candidate, Candidate, Candidate]:
        """Return the first trees with hard and with soft votes, EigCons's choice and the refit."""
        hard = self.run(self.screen.view.replaced(vote="hard", methods=("unpruned",)))
        return (
            Candidate("First k, hard", WORSE, hard, "unpruned"),
            Candidate("First k", MUTED, self.screen, "unpruned"),
            Candidate("EigCons", get_method("eigcons").colour, self.screen, "eigcons"),
            Candidate("Refit", _REFIT_COLOUR, self.screen, "refit"),
        )

    @property
    def full_score(self) -> float:
        """Return the whole forest's Brier score, rounded as it is printed."""
        return round(self.screen.full_score(), 3)

    def gap_closed(self, size: int) -> float | None:
        """Return the share of the gap from the first trees to the forest that a refit closes.

        Return None if the first trees already score as well as the forest.
        """
        _, first, _, refit = (each.score(size) for each in self.candidates)
        return (first - refit) / (first - self.full_score) if first > self.full_score else None

    def question(self) -> Question:
        _, first, _, refit = (each.score(self.start) for each in self.candidates)
        closed = self.gap_closed(self.start) or 0
        return Question(
            f"A [random forest] of {_MEMBERS} trees must shrink to {self.start}. Its probabilities "
            f"have a [Brier score] of {self.full_score:.3f}, and those of its first {self.start} "
            f"trees {first:.3f}: lower is better. We [refit] {self.start} trees to mimic all "
            f"{_MEMBERS}.",
            "How much of the gap does the refit close?",
            self._answers("At least half", "Less than half", "None"),
            "most" if closed >= 0.5 else "some" if closed > 0 else "none",
            f"It scores {refit:.3f}, against {first:.3f} and {self.full_score:.3f}.",
        )

    def notes(self, value: int) -> list[str]:
        hard, first, chosen, refit = self.candidates
        mends = by_sign(first.score(value) - refit.score(value), "helps", "ties", "loses here")
        return [
            f"**The first {value} are the rival to beat:** just stop training. They score "
            f"{first.score(value):.3f}, and EigCons's {chosen.score(value):.3f}.",
            f"**[Hard votes|hard vote] are coarse:** probabilities move in steps of "
            f"{1 / value:.0%}. The truth gets 0% on "
            f"{counted(hard.n_zero_probability(value), 'row')}, and "
            f"on {first.n_zero_probability(value)} with [soft votes|soft vote].",
            f"**A [refit] {mends}.** Its leaves learn what all {_MEMBERS} trees would say, which "
            "no mere choice can do.",
        ]

    def teaser(self) -> Scene:
        height = (self.candidates[1].score(self.values[0]) + self.full_score) / 2
        marks = [question_mark(np.log10(self.start), height, f"{self.start} refitted trees?")]
        caption = "The grey line takes the trees in the order they were grown, with no choosing."
        return teaser_scene(self._curve(), ("line-1", "whole"), marks, caption)

    def figure(self) -> Scene:
        refit, whole = self.candidates[-1], self.screen.full.scores("error").mean()
        return Scene(
            [self._curve(), self._probabilities()],
            Slider("Keep", self.values, [counted(k, "tree") for k in self.values], False, 0.7),
            [
                f"{k} refitted trees: Brier score {refit.score(k):.3f} and error "
                f"{refit.score(k, 'error'):.1%}, against {self.full_score:.3f} and {whole:.1%} "
                "for all"
                for k in self.values
            ],
            [
                Readout(each.name, each.colour, [f"{each.score(k):.3f}" for k in self.values])
                for each in self.candidates
            ],
        )

    def _curve(self) -> Panel:
        sizes = list(self.values)
        scores = np.array([[each.score(k) for k in sizes] for each in self.candidates])
        colours = [each.colour for each in self.candidates]
        figure = chart(
            [
                # The read-outs are the legend.
                *(
                    line(f"line-{index}", each.name, sizes, scores[index], each.colour)
                    | {"showlegend": False}
                    for index, each in enumerate(self.candidates)
                ),
                line(
                    "whole", f"All {_MEMBERS}", sizes, [self.full_score] * len(sizes), INK, "dash"
                ),
                dots("now", "Trees, score", INK, 11, color=colours) | {"showlegend": False},
            ],
            xaxis={"title": "Trees kept", "type": "log", "tickvals": sizes},
            yaxis={
                "title": "Brier score",
                "range": padded(min(scores.min(), self.full_score), scores.max()),
            },
        )
        frames = [
            {"data.5.x": [k] * len(colours), "data.5.y": column}
            for k, column in zip(sizes, scores.T, strict=True)
        ]
        caption = "Lower is better. The mean of 3 splits."
        return Panel("brier", figure, "Quality of the probabilities", caption, 6, 0.94, frames)

    def _probabilities(self) -> Panel:
        hard, _, _, refit = self.candidates
        whole = true_class_proba(self.screen, self.screen.full.selection(0, _MEMBERS))
        figure = chart(
            [
                dots("hard", hard.name, faded(hard.colour, 0.6), 6) | {"x": whole},
                dots("refit", refit.name, faded(refit.colour, 0.6), 6) | {"x": whole},
                line("same", "The same", [0, 1], [0, 1], INK, "dash") | {"showlegend": False},
            ],
            legend={**LEGEND_ON_TOP, "itemsizing": "constant"},
            xaxis=percent_axis(f"From all {_MEMBERS} trees", [-0.03, 1.03], dtick=0.25),
            yaxis=percent_axis("From the kept trees", [-0.03, 1.03], dtick=0.25),
        )
        frames: list[Frame] = [
            {"data.0.y": hard.true_class_proba(k), "data.1.y": refit.true_class_proba(k)}
            for k in self.values
        ]
        caption = "A dot is a test row of split 1. Hard votes fall in stripes."
        return Panel("given", figure, "Probability of the true class", caption, 6, 0.94, frames)
