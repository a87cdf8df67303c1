"""Teach lesson 5: trying every subset is exact but too slow, and a relaxation comes close."""

from dataclasses import dataclass
from math import comb
from typing import Any

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.lazy import cached_property
from ensviz.experiment import View
from ensviz.figures.scene import Frame, Menu, Panel, Readout, Scene, Slider
from ensviz.figures.style import INK, MUTED, faded, padded
from ensviz.model.voting import TIE
from ensviz.pruning import get_method
from ensviz.pruning.methods.eigcons import relaxed_scores
from ensviz.pruning.methods.optimum import sdp_relaxation
from ensviz.pruning.objective import lower_bound, objective_value, overlap
from ensviz.teaching.lessons.lesson import Lesson, Question
from ensviz.teaching.lessons.plotting import chart, dots, line, question_mark, teaser_scene

_MEMBERS, _BINS = 20, 48
_BEST = "#009e73"
_YEAR = 365.25 * 24 * 3600


def all_subset_objectives(T: Floats) -> tuple[Floats, Ints]:
    """Return w'Tw and sum(w) for every vector w of zeros and ones.

    Each half of w is enumerated on its own and the halves are then combined, which saves memory.
    """
    half = len(T) // 2
    a, b = ((np.arange(2**n)[:, None] >> np.arange(n)) & 1 for n in (half, len(T) - half))
    own_a, own_b = (a @ T[:half, :half] * a).sum(axis=1), (b @ T[half:, half:] * b).sum(axis=1)
    values = own_a[:, None] + own_b + 2 * a @ T[:half, half:] @ b.T
    return values.ravel(), (a.sum(axis=1)[:, None] + b.sum(axis=1)).ravel()


@dataclass(frozen=True, eq=False)
class RelaxedSolution:
    """The subset that a relaxation finds at one size, compared with every subset of that size."""

    scores: Floats  # (members,) before rounding
    kept: Ints
    objective: float
    rank: int  # 1 is the best
    best_kept: Ints
    best: float
    bounds: dict[str, float]  # by method
    counts: Ints  # the histogram of every set's objective
    edges: Floats


class Relaxation(Lesson):
    """The lesson that ranks the subset from EigCons or SDP among all possible subsets."""

    id = "relaxation"
    name = "Relaxation"
    title = "Hard problems and relaxations"
    task = "Switch the method to SDP, and compare its relaxed scores and its lower bound."
    menu = Menu("Method", {"eigcons": "EigCons", "sdp": "SDP"}, "eigcons")
    values = range(2, 17)
    start = 8
    answers = ("top", "quarter", "lower")

    def view(self, value: int) -> View:
        return View.of(
            data="tic-tac-toe",
            members=_MEMBERS,
            seed=self.seed,
            splits="one",
            fair=False,
            methods=(self.option, *(self.menu.options.keys() - {self.option}), "exact"),
            ratio=value / _MEMBERS,
        )

    @cached_property
    def solutions(self) -> dict[int, RelaxedSolution]:
        """Return the chosen method's solution at each size on the slider."""
        votes = self.screen.fold.votes("pruning")
        T = overlap(votes)
        every, sizes = all_subset_objectives(T)
        selections = get_method(self.option).run(votes, self.values)
        solutions = {}
        for k, selection in zip(self.values, selections, strict=True):
            sdp, rivals = sdp_relaxation(votes, k), every[sizes == k]
            objective, best = (
                objective_value(T, selection.members),
                self.screen.selection("exact", k),
            )
            solutions[k] = RelaxedSolution(
                sdp.scores if self.option == "sdp" else relaxed_scores(T, k),
                selection.members,
                objective,
                1 + int((rivals < objective - TIE).sum()),
                best.members,
                objective_value(T, best.members),
                {"eigcons": lower_bound(votes, k), "sdp": sdp.bound},
                *np.histogram(rivals, _BINS),
            )
        return solutions

    @property
    def _label(self) -> str:
        return self.menu.options[self.option]

    def question(self) -> Question:
        sets, rank = comb(_MEMBERS, self.start), self.solutions[self.start].rank
        return Question(
            f"There are {sets:,} ways to keep {self.start} of {_MEMBERS} trees. Each has an "
            f"[objective]: lower is better. Exact search tries them all. [{self._label}] solves an "
            "easier problem, a [relaxation], and rounds the answer.",
            f"Among all sets of {self.start} of {_MEMBERS} trees, where does {self._label}'s set "
            "rank?",
            self._answers("In the best 1%", "In the best quarter", "Lower than that"),
            "top" if rank <= sets / 100 else "quarter" if rank <= sets / 4 else "lower",
            f"By its [objective], {self._label}'s set of {self.start} trees is number {rank:,} of "
            f"{sets:,}.",
        )

    def notes(self, value: int) -> list[str]:
        solution = self.solutions[value]
        shared = len(np.intersect1d(solution.kept, solution.best_kept))
        years = comb(100, 30) / 1e9 / _YEAR
        return [
            f"**Exact search does not scale.** At a billion sets a second, trying every 30 of 100 "
            f"trees would take {years / 1e6:,.0f} million years.",
            f"**Relax, then round.** The {value} trees with the highest scores include {shared} of "
            f"the best set's {value}.",
            f"**A [relaxation] gives a [lower bound].** The objective of {value} trees is at least "
            f"{solution.bounds['eigcons']:.2f} by [EigCons], and {solution.bounds['sdp']:.2f} by "
            f"the slower [SDP], while the best set has {solution.best:.2f}.",
        ]

    def teaser(self) -> Scene:
        solution = self.solutions[self.start]
        mark = question_mark(np.median(solution.edges), 0.5, f"Where is {self._label}'s set?")
        caption = "Lower is better. Each step up the scale is ten times as many sets."
        step = self.values.index(self.start)
        return teaser_scene(self._sets(), ("sets",), [mark | {"yref": "paper"}], caption, step)

    def figure(self) -> Scene:
        solutions = self.solutions.values()
        numbers = [
            ("Objective: lower bound", INK, [each.bounds[self.option] for each in solutions]),
            ("best set", _BEST, [each.best for each in solutions]),
            (
                f"{self._label}'s set",
                get_method(self.option).colour,
                [each.objective for each in solutions],
            ),
        ]
        return Scene(
            [self._sets(), self._scores()],
            Slider(
                "Keep", self.values, [f"{k} of {_MEMBERS} trees" for k in self.values], False, 0.5
            ),
            [
                f"Of the {comb(_MEMBERS, k):,} sets of {k} trees, {self._label}'s "
                + ("is the best" if each.rank == 1 else f"ranks number {each.rank:,}")
                for k, each in self.solutions.items()
            ],
            [Readout(name, colour, [f"{x:.2f}" for x in row]) for name, colour, row in numbers],
        )

    def _sets(self) -> Panel:
        bars = {
            "type": "bar",
            "uid": "sets",
            "marker": {"color": faded(MUTED, 0.55), "line": {"width": 0}},
            "hovertemplate": "%{y:,} sets near %{x:.2f}<extra></extra>",
            "showlegend": False,
        }
        marks = [
            line("bound", "Bound", [], [], INK, "dash"),
            line("best", "Best", [], [], _BEST),
            line("found", self._label, [], [], get_method(self.option).colour),
        ]
        figure = chart(
            [bars, *(mark | {"hovertemplate": "%{x:.2f}"} for mark in marks)],
            bargap=0.08,
            xaxis={"title": "Objective on the pruning rows", "showgrid": False},
            yaxis={"title": "Sets", "type": "log", "dtick": 1, "tickformat": ",d"},
        )
        frames = [self._sets_frame(each) for each in self.solutions.values()]
        caption = "Lower is better, but test error may not follow."
        return Panel("sets", figure, "Every possible set", caption, 6, 0.94, frames)

    def _sets_frame(self, solution: RelaxedSolution) -> Frame:
        edges, top = solution.edges, 2.0 * solution.counts.max()
        frame = {
            "data.0.x": (edges[:-1] + edges[1:]) / 2,
            "data.0.y": solution.counts,
            "layout.xaxis.range": padded(min(solution.bounds.values()), edges[-1], 0.04),
            "layout.yaxis.range": np.log10([0.5, top]).tolist(),
        }
        # The last is shorter, so that both show when it finds the best set.
        marks = (
            (solution.bounds[self.option], top),
            (solution.best, top),
            (solution.objective, top**0.6),
        )
        for trace, (x, height) in enumerate(marks, start=1):
            frame |= {f"data.{trace}.x": [x, x], f"data.{trace}.y": [0.5, height]}
        return frame

    def _scores(self) -> Panel:
        colour = get_method(self.option).colour
        bars = [
            {
                "type": "bar",
                "uid": name.lower(),
                "name": name,
                "marker": {"color": fill, "line": {"width": 0}},
                "hovertemplate": "Tree %{customdata}: score %{y:.2f}<extra></extra>",
                "showlegend": name == "Kept",
            }
            for name, fill in (("Kept", colour), ("Dropped", faded(MUTED, 0.55)))
        ]
        stars = dots("best", "In the best set", _BEST, 11, symbol="star")
        scores = np.array([each.scores for each in self.solutions.values()])
        low, high = min(0, scores.min()), max(1, scores.max())
        figure = chart(
            [*bars, stars | {"hovertemplate": "Tree %{customdata}<extra></extra>"}],
            barmode="overlay",
            xaxis={"title": "Trees, highest score first", "showticklabels": False},
            yaxis={"title": "Relaxed score", "range": [low - 0.05, high + 0.14]},
        )
        frames = [_scores_frame(each) for each in self.solutions.values()]
        caption = "A real choice would have only 0s and 1s."
        return Panel("scores", figure, "Before rounding", caption, 6, 0.94, frames)


def _scores_frame(solution: RelaxedSolution) -> Frame:
    order = np.argsort(-solution.scores, kind="stable")
    kept, scores = np.isin(order, solution.kept), solution.scores[order]
    above = np.maximum(scores, 0) + 0.07
    frame: dict[str, Any] = {}
    parts = (kept, scores), (~kept, scores), (np.isin(order, solution.best_kept), above)
    for trace, (shown, heights) in enumerate(parts):
        columns = {"x": np.arange(len(order)), "y": heights, "customdata": order}
        frame |= {f"data.{trace}.{name}": column[shown] for name, column in columns.items()}
    return frame
