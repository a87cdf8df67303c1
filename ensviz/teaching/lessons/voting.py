"""Teach lesson 1: a vote helps for as long as its members err on different rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ensviz._utils.arrays import Bools, Floats
from ensviz._utils.lazy import cached_property
from ensviz.experiment import View
from ensviz.figures.scene import Frame, Menu, Panel, Scene, Slider
from ensviz.figures.style import BETTER, INK, MUTED, WORSE, faded
from ensviz.tables.wording import counted
from ensviz.teaching.lessons.lesson import Lesson, Question
from ensviz.teaching.lessons.phrases import fall_text, gain
from ensviz.teaching.lessons.plotting import (
    chart,
    dots,
    line,
    percent_axis,
    question_mark,
    teaser_scene,
)

_MAX_TREES, _FEW_TREES = 99, 21
_ALMOST_NONE = 0.01


def observed_distribution(wrong: Bools) -> Floats:
    """Return the share of rows on which 0, 1, 2, ... members err. `wrong` is (rows, members)."""
    return np.bincount(wrong.sum(axis=1), minlength=wrong.shape[1] + 1) / len(wrong)


def independent_distribution(wrong: Bools) -> Floats:
    """Return what `observed_distribution` would be if the members erred independently.

    Each member keeps its own error rate, so this is a Poisson binomial distribution.
    """
    distribution = np.ones(1)
    for error in wrong.mean(axis=0):
        distribution = np.convolve(distribution, [1 - error, error])
    return np.asarray(distribution, dtype=float)


def majority_error(distribution: Floats) -> float:
    """Return the share of rows on which most members err, for an odd number of members.

    With two classes, that is the error of their vote.
    """
    return float(distribution[len(distribution) // 2 :].sum())


class Voting(Lesson):
    """The lesson that compares a real vote with one of members that err independently."""

    id = "voting"
    name = "Voting"
    title = "Why voting helps, up to a point"
    task = "Press play, and watch the share of rows that the vote gets wrong. Then try Diabetes."
    # Two classes and an odd number of voters, so that a vote is wrong exactly when most are.
    menu = Menu(
        "Data",
        {"tic-tac-toe": "Tic-tac-toe", "ionosphere": "Ionosphere", "diabetes": "Diabetes"},
        "tic-tac-toe",
    )
    values = range(1, _MAX_TREES + 1, 2)
    start = _MAX_TREES
    answers = ("none", "same", "between")

    def view(self, value: int) -> View:
        return View.of(
            data=self.option, seed=self.seed, methods=("unpruned",), ratio=value / 100, fair=False
        )

    @cached_property
    def real(self) -> dict[int, Floats]:
        """Return the observed distribution of errors, for each number of trees."""
        return self._distributions(observed_distribution)

    @cached_property
    def independent(self) -> dict[int, Floats]:
        """Return the distribution that independent trees would have, for each number of trees."""
        return self._distributions(independent_distribution)

    def _distributions(self, distribution: Callable[[Bools], Floats]) -> dict[int, Floats]:
        wrong = [fold.votes("test").wrong for fold in self.screen.folds]
        return {
            k: np.mean([distribution(each[:, :k]) for each in wrong], axis=0) for k in self.values
        }

    def error(self, size: int) -> float:
        """Return the test error of the first `size` trees."""
        return self.screen.outcome("unpruned", size).score

    def question(self) -> Question:
        one, most = self.error(1), self.error(_MAX_TREES)
        if_independent = majority_error(self.independent[_MAX_TREES])
        right = "none" if most < _ALMOST_NONE else "between" if most < one else "same"
        return Question(
            f"We grow decision trees by [bagging]. One tree gets {one:.1%} of the [test rows] "
            "wrong. If trees erred independently, like tossed coins, the vote of "
            f"{_MAX_TREES} trees would get {_error_text(if_independent)} of the test rows wrong.",
            f"How often is the vote of {_MAX_TREES} real trees wrong?",
            self._answers("Almost never", "As often as one tree", "Somewhere in between"),
            right,
            f"The [test error] is {most:.1%} for the vote of {_MAX_TREES} trees, and {one:.1%} for "
            "one tree.",
        )

    def notes(self, value: int) -> list[str]:
        one, few, most = self.error(1), self.error(_FEW_TREES), self.error(_MAX_TREES)
        early, late = gain(one, few), gain(few, most)
        return [
            f"**A vote cancels scattered mistakes.** From 1 tree to {_FEW_TREES}, the test error "
            f"{fall_text(early).replace('points', '[points|percentage point]')}.",
            f"**{'Then the gain levels off' if early > late else 'The gain goes on'}.** From "
            f"{_FEW_TREES} trees to {_MAX_TREES}, the test error {fall_text(late)}.",
            "**Trees share their mistakes:** they have the same [training rows], and some rows "
            "are hard for all. More of the same cannot fix that. An [ensemble] needs [diversity].",
        ]

    def teaser(self) -> Scene:
        marks = [question_mark(0.88 * _MAX_TREES, self.error(1) / 2, f"{_MAX_TREES} real trees?")]
        caption = "The dot is one real tree. The line is what independent trees would do."
        return teaser_scene(self._curve(), ("independent", "now"), marks, caption)

    def figure(self) -> Scene:
        return Scene(
            [self._curve(), self._rows()],
            Slider("Voters", self.values, [counted(k, "tree") for k in self.values], False, 0.15),
            [self._headline(k) for k in self.values],
        )

    def _headline(self, size: int) -> str:
        real = f"Test error of {counted(size, 'tree')}: {self.error(size):.1%}"
        ideal = _error_text(majority_error(self.independent[size]))
        return real if size == 1 else f"{real}, but {ideal} if they erred independently"

    def _curve(self) -> Panel:
        sizes, real = list(self.values), [self.error(k) for k in self.values]
        ideal = [majority_error(self.independent[k]) for k in sizes]
        traces = [
            line("real", "Real trees", sizes, real, BETTER),
            line("independent", "If independent", sizes, ideal, INK, "dash"),
            dots("now", "Trees, error", BETTER, 14) | {"showlegend": False},
        ]
        top = max(real + ideal)
        figure = chart(
            traces,
            xaxis={"title": "Trees voting", "range": [-3, _MAX_TREES + 4]},
            yaxis=percent_axis("Test error", [-0.03 * top, 1.08 * top]),
        )
        frames = [{"data.2.x": [k], "data.2.y": [y]} for k, y in zip(sizes, real, strict=True)]
        caption = "Mean of 6 splits. Odd sizes, so no ties."
        return Panel("error", figure, "Error of the vote", caption, 6, 1, frames)

    def _rows(self) -> Panel:
        def area(uid: str, name: str, colour: str) -> dict[str, Any]:
            filled = {"fill": "tozeroy", "fillcolor": faded(colour, 0.8), "hoverinfo": "skip"}
            return {"uid": uid, "name": name, "mode": "none", **filled}

        ideal = line("independent", "If independent", [], [], INK, "dash")
        half = {"type": "line", "x0": 0, "x1": 1, "y0": 0.5, "y1": 0.5}
        label = {"x": 1, "y": 0.5, "xanchor": "right", "yanchor": "bottom", "showarrow": False}
        figure = chart(
            [
                area("wrong", "Vote wrong", WORSE),
                area("right", "Vote right", BETTER),
                ideal | {"showlegend": False},
            ],
            shapes=[{**half, "line": {"color": MUTED, "width": 1.5}}],
            annotations=[{**label, "text": "Half the trees"}],
            xaxis=percent_axis("Test rows, hardest first", [0, 1.02], dtick=0.25),
            yaxis=percent_axis("Trees that are wrong", [0, 1.02], dtick=0.25),
        )
        caption = "Dashed: if the trees erred independently."
        frames = [self._rows_frame(k) for k in self.values]
        return Panel("rows", figure, "Where the mistakes fall", caption, 6, 1, frames)

    def _rows_frame(self, size: int) -> Frame:
        x, y = _staircase(self.real[size])
        ideal_x, ideal_y = _staircase(self.independent[size])
        # Tails thinner than a row would only draw a spike up the axis.
        seen = ideal_x > 1 / len(self.screen.dataset.y)
        seen[:-1:2] = seen[1::2]
        parts = (x[y > 0.5], y[y > 0.5]), (x[y < 0.5], y[y < 0.5]), (ideal_x[seen], ideal_y[seen])
        return {
            f"data.{trace}.{axis}": values
            for trace, part in enumerate(parts)
            for axis, values in zip("xy", part, strict=True)
        }


def _staircase(distribution: Floats) -> tuple[Floats, Floats]:
    """Return the corners of a step plot of the distribution, with the hardest rows first.

    Each step's height is the share of members that err, and its width is the share of rows.
    """
    edges = np.concatenate([[0], np.cumsum(distribution[::-1])])
    return np.repeat(edges, 2)[1:-1], np.repeat(np.linspace(1, 0, len(distribution)), 2)


def _error_text(error: float) -> str:
    return f"{error:.1%}" if error >= 0.001 else "under 0.1%"
