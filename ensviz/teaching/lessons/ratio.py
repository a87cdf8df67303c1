"""Teach lesson 3: a well-chosen part of an ensemble can beat the whole."""

from dataclasses import replace

import numpy as np

from ensviz._utils.arrays import Ints
from ensviz._utils.lazy import cached_property
from ensviz.experiment import View
from ensviz.experiment.viewing.summary import keep_text
from ensviz.figures.curve import curve_panel
from ensviz.figures.scene import Frame, Menu, Panel, Scene, Slider
from ensviz.figures.style import LEGEND_ON_TOP, MUTED, faded, padded
from ensviz.pruning import get_method
from ensviz.pruning.diversity import label_kappa
from ensviz.pruning.votes import predict_many
from ensviz.tables.wording import counted
from ensviz.teaching.lessons.lesson import Lesson, Question
from ensviz.teaching.lessons.phrases import by_sign, first_trees, gain
from ensviz.teaching.lessons.plotting import chart, dots, percent_axis, question_mark, teaser_scene

_LEVEL = 0.5  # a change of at most this many percentage points counts as none


class Ratio(Lesson):
    """The lesson that plots test error against the number of trees kept."""

    id = "ratio"
    name = "Ratio"
    title = "Fewer can be better"
    task = "Find how few chosen trees still beat all 100. Then switch the method to Random."
    menu = Menu(
        "Method",
        {name: get_method(name).label for name in ("eigcons", "oo", "epic", "random")},
        "eigcons",
    )
    values = range(1, 101)
    start = 30
    answers = ("rises", "level", "falls")

    def view(self, value: int) -> View:
        methods = (self.option, "unpruned")
        return View.of(
            data="tic-tac-toe", seed=self.seed, methods=methods, ratio=value / 100, fair=False
        )

    def error(self, size: int, method: str | None = None) -> float:
        """Return the test error at `size` of `method`, or by default of the chosen method."""
        return self._errors[method or self.option][size - 1]

    @cached_property
    def _errors(self) -> dict[str, list[float]]:
        curves = self.screen.curves
        return {name: [each.score for each in self.screen.outcomes(name)] for name in curves}

    @cached_property
    def changed(self) -> Ints:
        """Count, at each size, the test answers that pruning fixes and those that it breaks.

        The result has shape (2, sizes), and is summed over the splits.
        """
        counts = np.zeros((2, len(self.values)), dtype=int)
        for split, fold in enumerate(self.screen.folds):
            votes, curve = fold.votes("test"), self.screen.curves[self.option]
            path = [curve.selection(split, size) for size in self.values]
            right = predict_many(votes, path) == votes.truth
            counts += [(right & ~right[-1]).sum(axis=1), (~right & right[-1]).sum(axis=1)]
        return counts

    def question(self) -> Question:
        full, pruned = self.screen.full_score(), self.error(self.start)
        points = gain(full, pruned)
        how = "at random" if self.option == "random" else "by their votes on the [pruning rows]"
        return Question(
            f"The vote of 100 trees has a [test error] of {full:.1%}. Now for [pruning]: we pick "
            f"{self.start} of the trees {how}, and throw away the rest. Keeping {self.start} of "
            f"100 trees is a [pruning ratio] of {self.start}%.",
            f"What happens to the test error when we cut 100 trees to {self._chosen(self.start)}?",
            self._answers("It rises", "It hardly moves", "It falls"),
            "level" if abs(points) <= _LEVEL else "falls" if points > 0 else "rises",
            f"The [test error] is {full:.1%} with all 100 trees, and {pruned:.1%} with "
            f"{self.start} trees.",
        )

    def notes(self, value: int) -> list[str]:
        fixed, broken = self.changed[:, value - 1].tolist()
        best = min(self.values, key=self.error)
        turned = (
            f"**Pruning turns some votes.** Over 6 [splits|split], keeping {value} of 100 trees "
            f"mends {counted(fixed, 'test answer')} and spoils {broken}."
        )
        return [
            self._moral(value),
            turned if value < self.values[-1] else "**Keeping every tree** changes no test answer.",
            f"**The test error is lowest with {counted(best, 'tree')},** but [test rows] must not "
            "choose. Fix the [pruning ratio] beforehand, or from the [pruning rows].",
        ]

    def _chosen(self, size: int | str) -> str:
        how = "at random" if self.option == "random" else f"by {self.menu.options[self.option]}"
        return f"{size} chosen {how}"

    def _moral(self, size: int) -> str:
        kept, first, full = self.error(size), self.error(size, "unpruned"), self.screen.full_score()
        if self.option == "random":
            lucky = gain(full, kept) > _LEVEL
            lead = "This is a lucky draw" if lucky else "Having fewer trees does not help by itself"
            rival = f"{full:.1%} with all 100"
        else:
            leads = "Choosing pays", "Choosing is no help", "Choosing hurts"
            lead, rival = (
                by_sign(gain(first, kept), *leads),
                f"{first:.1%} with {first_trees(size)}",
            )
        chosen = self._chosen(counted(size, "tree"))
        return f"**{lead}.** The test error is {kept:.1%} with {chosen}, and {rival}."

    def teaser(self) -> Scene:
        height = (self.error(1, "unpruned") + self.screen.full_score()) / 2
        marks = [question_mark(self.start, height, f"{self.start} chosen trees?")]
        caption = "“First k” takes the trees in the order that they were grown, with no choosing."
        return teaser_scene(self._curve(), ("line-unpruned", "Full-ensemble"), marks, caption)

    def figure(self) -> Scene:
        full, label = self.screen.full_score(), self.menu.options[self.option]
        return Scene(
            [self._curve(), self._members()],
            Slider("Keep", self.values, [keep_text(self.screen, k) for k in self.values]),
            [
                f"{label} keeps {k} of 100 trees: test error {self.error(k):.1%}, "
                f"against {full:.1%} for all 100"
                for k in self.values
            ],
        )

    def _curve(self) -> Panel:
        panel = curve_panel(self.screen, self.values, height_fraction=1)
        panel.figure.layout.legend = LEGEND_ON_TOP
        caption = "Mean of 6 splits. Band: the 95% interval of the change from all the trees."
        return replace(
            panel,
            title="Error against size",
            caption=caption,
            span=7,
            clickable=False,
            zoom_group="",
        )

    def _members(self) -> Panel:
        votes = self.screen.fold.votes("pruning")
        errors = votes.errors
        likeness = (label_kappa(votes).sum(axis=1) - 1) / (votes.n_members - 1)
        hover = {"hovertemplate": "Tree %{customdata}: kappa %{x:.2f}, error %{y}<extra></extra>"}
        figure = chart(
            [
                dots("dropped", "Dropped", faded(MUTED, 0.5), 8) | hover,
                dots("kept", "Kept", get_method(self.option).colour, 11) | hover,
            ],
            xaxis={
                "title": "Mean kappa with the others",
                "range": padded(likeness.min(), likeness.max()),
            },
            yaxis=percent_axis("Error on the pruning rows", padded(errors.min(), errors.max())),
        )

        def frame(size: int) -> Frame:
            kept = self.screen.selection(self.option, size).dense(votes.n_members) > 0
            columns = {"x": likeness, "y": errors, "customdata": np.arange(votes.n_members)}
            return {
                f"data.{trace}.{name}": column[members]
                for trace, members in enumerate((~kept, kept))
                for name, column in columns.items()
            }

        caption = "A dot is a tree, on split 1. Left is unusual."
        return Panel("trees", figure, "Who is kept", caption, 5, 1, list(map(frame, self.values)))
