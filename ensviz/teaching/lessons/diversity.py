"""Teach lesson 2: worse members can make a better vote, and the kappa-error diagram shows why."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ensviz._utils.lazy import cached_property
from ensviz.experiment import Screen, View
from ensviz.figures.diagram import Diagram
from ensviz.figures.scene import Frame, Menu, Panel, Readout, Scene, Slider
from ensviz.figures.style import BETTER, INK, LEGEND_ON_TOP, MUTED, WORSE, faded, padded
from ensviz.pruning.diversity import Pairs, label_kappa
from ensviz.teaching.lessons.lesson import Lesson, Question
from ensviz.teaching.lessons.phrases import by_sign, fall_text, gain
from ensviz.teaching.lessons.plotting import STILL_HEIGHT, chart, dots, percent_axis, question_mark

_MEMBERS = 60
_COLOURS = ("#7b61d9", "#009e73")
_OUTCOMES = {
    "Share of test rows: both right": BETTER,
    "they disagree": MUTED,
    "same wrong label": WORSE,
}


@dataclass(frozen=True, eq=False)
class EnsembleScores:
    """The test scores of one of the lesson's two ensembles, averaged over the splits."""

    name: str
    screen: Screen
    pairs: Pairs  # on the first split
    kappa: float
    tree_error: float
    vote_error: float

    @classmethod
    def of(cls, name: str, screen: Screen) -> Self:
        """Score the ensemble of `screen`."""
        votes = [fold.votes("test") for fold in screen.folds]
        kappa = np.mean([label_kappa(each)[np.triu_indices(_MEMBERS, 1)] for each in votes])
        error = np.mean([each.errors for each in votes])
        pairs = Diagram(screen).pairs
        return cls(name, screen, pairs, float(kappa), float(error), screen.full_score())

    def outcomes(self, pair: int) -> list[float]:
        """Return the share of test rows on which a pair of trees has each of `_OUTCOMES`."""
        votes = self.screen.fold.votes("test")
        first, second = self.pairs.first[pair], self.pairs.second[pair]
        agree, wrong = votes.codes[:, first] == votes.codes[:, second], votes.wrong[:, first]
        return [float(rows.mean()) for rows in (agree & ~wrong, ~agree, agree & wrong)]


class Diversity(Lesson):
    """The lesson that compares bagging with an ensemble of more varied trees."""

    id = "diversity"
    name = "Diversity"
    title = "Accuracy against diversity"
    task = (
        "Drag the slider from diverse pairs to alike ones. Then see if every rival beats bagging."
    )
    menu = Menu(
        "Rival",
        {"random-forest": "Random forest", "extra-trees": "Extra trees", "adaboost": "AdaBoost"},
        "random-forest",
    )
    values = range(1, 26)  # pairs, evenly spaced in kappa
    start = 5
    answers = ("bagging", "rival", "level")

    def view(self, value: int) -> View:
        shared: dict[str, Any] = {"methods": ("unpruned",), "ratio": 1.0, "fair": False}
        return View.of(
            data="vowel", ensemble=self.option, members=_MEMBERS, seed=self.seed, **shared
        )

    @cached_property
    def ensembles(self) -> tuple[EnsembleScores, EnsembleScores]:
        """Return the scores of bagging and of the chosen rival."""
        bagging = self.run(self.screen.view.replaced(ensemble="bagging"))
        return EnsembleScores.of("Bagging", bagging), EnsembleScores.of(
            self.menu.options[self.option], self.screen
        )

    @cached_property
    def picks(self) -> list[tuple[EnsembleScores, int]]:
        """Return the pair of trees for each slider value, from most diverse to most alike."""
        kappa = np.concatenate([side.pairs.kappa for side in self.ensembles])
        marks = np.linspace(kappa.min(), kappa.max(), len(self.values))
        places = (divmod(int(abs(kappa - mark).argmin()), len(kappa) // 2) for mark in marks)
        return [(self.ensembles[side], pair) for side, pair in places]

    def question(self) -> Question:
        bagging, rival = self.ensembles
        lead = gain(bagging.vote_error, rival.vote_error)
        return Question(
            f"Two [ensembles|ensemble] of {_MEMBERS} trees learn to tell 11 vowels apart. One tree "
            f"from [bagging] errs on {bagging.tree_error:.1%} of the [test rows], and one from its "
            f"rival, [{rival.name}], on {rival.tree_error:.1%}. The [kappa-error diagram] "
            "also shows how alike the trees are.",
            f"Which vote of {_MEMBERS} trees errs less: bagging or {rival.name}?",
            self._answers("Bagging", rival.name, "They tie"),
            by_sign(lead, "rival", "level", "bagging"),
            f"The [test error] of the vote of {_MEMBERS} trees is {rival.vote_error:.1%} for "
            f"{rival.name}, and {bagging.vote_error:.1%} for [bagging].",
        )

    def notes(self, value: int) -> list[str]:
        bagging, rival = self.ensembles
        trees = gain(bagging.tree_error, rival.tree_error)
        votes = gain(bagging.vote_error, rival.vote_error)
        if trees >= 0:
            moral = (
                "Trees need not be worse to differ" if votes > 0 else "Good trees are not enough"
            )
        else:
            moral = "Worse trees, better vote" if votes > 0 else "Diversity is no guarantee"
        return [
            f"**Low dots are accurate.** The mean test error of one tree is {rival.tree_error:.1%} "
            f"for {rival.name}, and {bagging.tree_error:.1%} for bagging.",
            f"**Dots to the left are diverse.** The mean [kappa] of two trees is {rival.kappa:.2f} "
            f"for {rival.name}, and {bagging.kappa:.2f} for bagging.",
            f"**{moral}.** From bagging to {rival.name}, the test error of {_MEMBERS} trees "
            f"{fall_text(votes)}.",
        ]

    def teaser(self) -> Scene:
        diagram = replace(self._diagram(), frames=(), height_fraction=STILL_HEIGHT)
        return Scene([diagram, replace(self._bars(revealed=False), height_fraction=STILL_HEIGHT)])

    def figure(self) -> Scene:
        shares = np.array([side.outcomes(pair) for side, pair in self.picks])
        return Scene(
            [self._diagram(), self._bars(revealed=True)],
            Slider(
                "Pair",
                self.values,
                [f"kappa {side.pairs.kappa[pair]:.2f}" for side, pair in self.picks],
                seconds_per_step=0.4,
            ),
            [
                f"{side.name}, trees {side.pairs.first[pair]} and {side.pairs.second[pair]}: "
                f"kappa {side.pairs.kappa[pair]:.2f}, mean test error {side.pairs.error[pair]:.1%}"
                for side, pair in self.picks
            ],
            [
                Readout(label, colour, [f"{share:.0%}" for share in column])
                for (label, colour), column in zip(_OUTCOMES.items(), shares.T, strict=True)
            ],
        )

    def _diagram(self) -> Panel:
        traces = [
            dots(f"cloud-{index}", side.name, faded(colour, 0.55), 5)
            | {"x": side.pairs.kappa, "y": side.pairs.error}
            for index, (side, colour) in enumerate(zip(self.ensembles, _COLOURS, strict=True))
        ]
        ring = dots("pair", "This pair", INK, 18, symbol="circle-open-dot", line={"width": 3})
        kappa, error = (np.concatenate([trace[axis] for trace in traces]) for axis in "xy")
        figure = chart(
            [{**trace, "type": "scattergl"} for trace in (*traces, ring | {"showlegend": False})],
            legend={**LEGEND_ON_TOP, "itemsizing": "constant"},
            xaxis={
                "title": "← diverse      Kappa      alike →",
                "range": padded(kappa.min(), kappa.max()),
                "hoverformat": ".2f",
            },
            yaxis=percent_axis("Mean test error of the pair", padded(error.min(), error.max())),
        )
        frames: list[Frame] = [
            {"data.2.x": [side.pairs.kappa[pair]], "data.2.y": [side.pairs.error[pair]]}
            for side, pair in self.picks
        ]
        caption = "A dot is a pair of trees, on split 1."
        return Panel("diagram", figure, "Kappa-error diagram", caption, 8, 0.94, frames)

    def _bars(self, revealed: bool) -> Panel:
        traces = [
            {
                "type": "bar",
                "uid": f"bars-{index}",
                "name": side.name,
                "x": [0, 1] if revealed else [0],
                "y": [side.tree_error, side.vote_error] if revealed else [side.tree_error],
                "marker": {"color": colour, "line": {"width": 0}},
                "texttemplate": "%{y:.1%}",
                "textposition": "outside",
                "constraintext": "none",
                "hovertemplate": f"{side.name}: %{{y:.1%}}<extra></extra>",
            }
            for index, (side, colour) in enumerate(zip(self.ensembles, _COLOURS, strict=True))
        ]
        top = max(side.tree_error for side in self.ensembles)
        figure = chart(
            traces,
            showlegend=False,
            bargap=0.12,
            margin={"l": 4, "r": 4},
            annotations=[] if revealed else [question_mark(1, top / 3)],
            xaxis={"range": [-0.5, 1.5], "tickvals": [0, 1], "ticktext": ["One tree", "The vote"]},
            yaxis={"range": [0, 1.12 * top], "visible": False},
        )
        return Panel("votes", figure, "Test error", "Mean of 6 splits.", 4, 0.94)
