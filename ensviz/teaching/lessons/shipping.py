"""Teach lesson 7: a way of shrinking a forest must beat the cheap ways of getting a small one.

Those are to keep the first few trees, and to train a small forest from the start.
"""

from dataclasses import dataclass

import numpy as np

from ensviz._utils.arrays import Floats
from ensviz._utils.lazy import cached_property
from ensviz.evaluation.intervals import direction
from ensviz.experiment import Screen, View
from ensviz.figures.scene import Frame, Menu, Panel, Readout, Scene, Slider
from ensviz.figures.style import INK, LEGEND_ON_TOP, MUTED, WORSE, faded, padded
from ensviz.pruning import get_method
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
from ensviz.teaching.lessons.retraining import MEMBERS, Retrained, forest_view

# Each option's data, and the greatest depth of its trees. The first is the typical one, by the rule
# in benchmarks/shipping_lesson.py. On the next two the refit is ahead of retraining, and behind it.
# The last has shallow trees, whose leaves are not pure, and so shows all that a hard vote loses.
_FORESTS = {
    "diabetes-deep": ("diabetes", None),
    "vehicle": ("vehicle", None),
    "tic-tac-toe": ("tic-tac-toe", None),
    "diabetes": ("diabetes", 4),
}
_REFIT_COLOUR = "#009e73"  # the method's own is too close to the orange of the hard vote
_RETRAINED_COLOUR = "#7b61d9"
_VERDICTS = {
    "better": "Retraining beats the refit",
    "worse": "The refit beats retraining",
    None: "Retraining and the refit are too close to call",
}


@dataclass(frozen=True, eq=False)
class Candidate:
    """One way to make a small forest from the trees of the large one."""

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


def true_class_proba(screen: Screen, selection: Selection) -> Floats:
    """Return the probability that the kept trees give to the true class of each test row."""
    fold, test = screen.fold, screen.fold.split.test
    (shares,) = fold.shares([selection], test)
    return np.asarray(shares[np.arange(len(test)), fold.truth[test]])


class Shipping(Lesson):
    """The lesson that compares five small forests by the Brier score of their probabilities."""

    id = "shipping"
    name = "Shipping"
    title = "Shipping a smaller forest"
    task = "Drag down to 3 trees. Then see if the refit beats retraining on other data."
    menu = Menu(
        "Forest",
        {
            "diabetes-deep": "Diabetes",
            "vehicle": "Vehicle",
            "tic-tac-toe": "Tic-tac-toe",
            "diabetes": "Diabetes, shallow",
        },
        "diabetes-deep",
    )
    values = (2, 3, 5, 7, 10, 15, 20, 30)
    start = 10
    answers = ("most", "some", "none")

    def view(self, value: int) -> View:
        return forest_view(*_FORESTS[self.option], self.seed, value)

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

    @cached_property
    def retrained(self) -> dict[int, Retrained]:
        """Return the scores of the retrained forest, for each size on the slider."""
        return Retrained.of(self.screen, self.values)

    @cached_property
    def curves(self) -> dict[str, list[float]]:
        """Return each small forest's Brier scores along the slider, rounded as they are printed."""
        kept = {each.name: [each.score(k) for k in self.values] for each in self.candidates}
        return kept | {"Retrained": [round(self.retrained[k].brier, 3) for k in self.values]}

    def scores(self, size: int) -> list[float]:
        """Return the Brier scores at one size of the four candidates and the retrained forest."""
        return [curve[self.values.index(size)] for curve in self.curves.values()]

    @property
    def full_score(self) -> float:
        """Return the whole forest's Brier score, rounded as it is printed."""
        return round(self.screen.full_score(), 3)

    def gap_closed(self, size: int, score: float) -> float | None:
        """Return the share of the gap from the first trees to the forest that a Brier score closes.

        Return None if the first trees already score as well as the forest.
        """
        first = self.candidates[1].score(size)
        return (first - score) / (first - self.full_score) if first > self.full_score else None

    def verdict(self, size: int) -> str:
        """Say whether the refit or retraining is better, by the 95% interval of their gap."""
        return _VERDICTS[direction(self.retrained[size].from_refit, self.screen.metric)]

    def question(self) -> Question:
        k = self.start
        _, first, _, refit, retrained = self.scores(k)
        closed = self.gap_closed(k, retrained) or 0
        return Question(
            f"A [random forest] of {MEMBERS} trees is too large to ship. The [Brier score] is "
            f"{self.full_score:.3f} for all {MEMBERS} trees and {first:.3f} for the first {k}, and "
            f"lower is better. A [refit] of {k} trees, which mimics all {MEMBERS}, has a Brier "
            f"score of {refit:.3f}. Or we could [retrain|retraining] a new forest, with as few "
            "leaves as the refit.",
            f"How much of the gap from the first {k} trees to all {MEMBERS} does retraining close?",
            self._answers("At least half", "Less than half", "None"),
            "most" if closed >= 0.5 else "some" if closed > 0 else "none",
            f"The Brier score is {first:.3f} for the first {k} trees, {retrained:.3f} for a "
            f"retrained forest of that size, and {self.full_score:.3f} for all {MEMBERS}.",
        )

    def notes(self, value: int) -> list[str]:
        hard, first, chosen, refit, retrained = self.scores(value)
        return [
            f"**{self.verdict(value)}.** The [Brier score] is {refit:.3f} for a [refit] of {value} "
            f"trees, and {retrained:.3f} for a [retrained|retraining] forest of that size.",
            f"**Stopping early is free.** The Brier score is {first:.3f} for the first {value} "
            f"trees, and {chosen:.3f} for EigCons's {value}.",
            f"**[Hard votes|hard vote] are coarse.** With them, the first {value} trees have a "
            f"Brier score of {hard:.3f}.",
        ]

    def teaser(self) -> Scene:
        height = (self.candidates[1].score(self.values[0]) + self.full_score) / 2
        marks = [question_mark(np.log10(self.start), height, "Retrained?")]
        caption = "“First k” takes the trees in the order that they were grown, with no choosing."
        panel = self._curve(with_legend=True)
        return teaser_scene(panel, ("line-1", "line-3", "whole"), marks, caption)

    def figure(self) -> Scene:
        return Scene(
            [self._curve(), self._probabilities()],
            Slider("Keep", self.values, [counted(k, "tree") for k in self.values], False, 0.7),
            [
                f"Brier scores at the size of {k} trees ({self.retrained[k].leaves:,} leaves), "
                f"against {self.full_score:.3f} for all {MEMBERS}"
                for k in self.values
            ],
            [
                Readout(name, colour, [f"{score:.3f}" for score in curve])
                for (name, curve), colour in zip(self.curves.items(), self._colours, strict=True)
            ],
        )

    @property
    def _colours(self) -> list[str]:
        return [*(each.colour for each in self.candidates), _RETRAINED_COLOUR]

    def _curve(self, with_legend: bool = False) -> Panel:
        """Return the scores against size. After the guess, the read-outs are its legend."""
        sizes, colours = list(self.values), self._colours
        scores = np.array(list(self.curves.values()))
        figure = chart(
            [
                *(
                    line(f"line-{index}", name, sizes, scores[index], colours[index])
                    | {"showlegend": with_legend}
                    for index, name in enumerate(self.curves)
                ),
                line("whole", f"All {MEMBERS}", sizes, [self.full_score] * len(sizes), INK, "dash"),
                dots("now", "Trees, score", INK, 11, color=colours) | {"showlegend": False},
            ],
            xaxis={"title": "Size, in trees kept", "type": "log", "tickvals": sizes},
            yaxis={
                "title": "Brier score",
                "range": padded(min(scores.min(), self.full_score), scores.max()),
            },
        )
        frames = [
            {"data.6.x": [k] * len(colours), "data.6.y": column}
            for k, column in zip(sizes, scores.T, strict=True)
        ]
        caption = "Lower is better. Mean of 3 splits' test rows."
        return Panel("brier", figure, "Quality of the probabilities", caption, 6, 0.94, frames)

    def _probabilities(self) -> Panel:
        hard, _, _, refit = self.candidates
        whole = true_class_proba(self.screen, self.screen.full.selection(0, MEMBERS))
        figure = chart(
            [
                dots("hard", hard.name, faded(hard.colour, 0.6), 6) | {"x": whole},
                dots("refit", refit.name, faded(refit.colour, 0.6), 6) | {"x": whole},
                line("same", "The same", [0, 1], [0, 1], INK, "dash") | {"showlegend": False},
            ],
            legend={**LEGEND_ON_TOP, "itemsizing": "constant"},
            xaxis=percent_axis(f"From all {MEMBERS} trees", [-0.03, 1.03], dtick=0.25),
            yaxis=percent_axis("From the kept trees", [-0.03, 1.03], dtick=0.25),
        )
        frames: list[Frame] = [
            {"data.0.y": hard.true_class_proba(k), "data.1.y": refit.true_class_proba(k)}
            for k in self.values
        ]
        caption = "Split 1's test rows. Hard votes fall in stripes."
        return Panel("given", figure, "Probability of the true class", caption, 6, 0.94, frames)
