"""Teach lesson 6: the gain from pruning depends on how it is measured."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ensviz._utils.arrays import Floats
from ensviz._utils.errors import InputError
from ensviz._utils.lazy import cached_property
from ensviz.experiment import Screen, View
from ensviz.experiment.result import FAIR_LABEL
from ensviz.experiment.viewing.summary import change_text
from ensviz.figures.scene import Frame, Menu, Panel, Scene, Slider
from ensviz.figures.style import BETTER, INK, MUTED, PAPER, WORSE, faded, padded
from ensviz.pruning import get_method
from ensviz.teaching.lessons.lesson import Lesson, Question
from ensviz.teaching.lessons.phrases import by_sign, fall_text, gain
from ensviz.teaching.lessons.plotting import (
    chart,
    dots,
    line,
    percent_axis,
    question_mark,
    teaser_scene,
)

_KEPT = 30
_FROM_SIZE = 5  # smaller ensembles err so much that they would flatten the rest of the curve


@dataclass(frozen=True, eq=False)
class Measurement:
    """The gain from pruning, measured in one of the lesson's four ways."""

    name: str
    opening: str
    curves: Floats  # (splits, sizes) the pruned ensemble's error
    rivals: Floats  # (splits,) the error of the ensemble that it is set against
    rival_name: str = "all 100"

    @property
    def error(self) -> float:
        """Return the pruned ensemble's error, averaged over the splits."""
        return float(self.curves[:, _KEPT - 1].mean())

    @property
    def rival(self) -> float:
        """Return the rival ensemble's error, averaged over the splits."""
        return float(self.rivals.mean())

    @property
    def gain(self) -> float:
        """Return the mean gain over the rival, in percentage points."""
        return gain(self.rival, self.error)

    @property
    def gains(self) -> list[float]:
        """Return the gain over the rival on each split, in percentage points."""
        return list(map(gain, self.rivals, self.curves[:, _KEPT - 1]))


class Pitfalls(Lesson):
    """The lesson that measures one pruned ensemble in four ways, each stricter than the last."""

    id = "fooling"
    name = "Pitfalls"
    title = "How to fool yourself"
    task = "Step through the four checks. Does the gain from pruning survive them on other data?"
    menu = Menu(
        "Data",
        {"tic-tac-toe": "Tic-tac-toe", "diabetes": "Diabetes", "balance-scale": "Balance scale"},
        "tic-tac-toe",
    )
    values = range(1, 5)
    start = 1
    answers = ("most", "some", "none")
    answer_waits = True

    def view(self, value: int) -> View:
        changes: list[dict[str, Any]] = [{"rows": "pruning"}, {"splits": "one"}, {}, {"fair": True}]
        plain = View.of(
            data=self.option, seed=self.seed, methods=("eigcons",), ratio=_KEPT / 100, fair=False
        )
        return plain.replaced(**changes[value - 1])

    @cached_property
    def screen(self) -> Screen:
        """Run the experiment of the last check, whose results cover the other three too."""
        return self.run(self.view(self.values[-1]))

    @cached_property
    def measurements(self) -> list[Measurement]:
        """Return the gain on the pruning rows, one split, six splits and the fair baseline."""
        screen = self.screen
        curve, full = screen.curves["eigcons"], screen.full
        test, rivals = curve.scores(), full.scores()[:, 0]
        if screen.fair is None:
            raise InputError(screen.refusals[FAIR_LABEL])
        seen = curve.scores(rows="pruning"), full.scores(rows="pruning")[:, 0]
        return [
            Measurement("Pruning rows", "On the rows that chose the trees", *seen),
            Measurement("One split", "On one split's test rows", test[:1], rivals[:1]),
            Measurement("Six splits", "On six splits' test rows", test, rivals),
            Measurement(
                FAIR_LABEL,
                "On test rows, with equal data",
                test,
                screen.fair.scores()[:, 0],
                "the fair baseline",
            ),
        ]

    def question(self) -> Question:
        claim, *_, fair = self.measurements
        return Question(
            f"A report says that keeping {_KEPT} of 100 trees takes the error on the [pruning "
            f"rows] from {claim.rival:.1%} to {claim.error:.1%}. We check it on [test rows], over "
            "six [splits|split], against the [fair baseline].",
            f"How much of the reported gain of {claim.gain:.1f} points, from keeping {_KEPT} of "
            "100 trees, is left in a fair test?",
            self._answers("At least half", "Less than half", "None"),
            "none" if fair.gain <= 0 else "most" if fair.gain >= claim.gain / 2 else "some",
            f"From the fair baseline to {_KEPT} chosen trees, the test error "
            f"{fall_text(fair.gain)}.",
        )

    def notes(self, value: int) -> list[str]:
        """Return the notes on one check, which give away nothing about the later ones."""
        claim, one, six, fair = self.measurements
        pruning = f"from 100 trees to {_KEPT}"
        flatter = "flatter pruning" if claim.gain > six.gain else "did not flatter it this time"
        winner = by_sign(fair.gain, "Pruning wins", "It is a draw", "The fair baseline wins")
        return [
            [
                f"**This is the report's figure.** On the [pruning rows], the error "
                f"{fall_text(claim.gain)} {pruning}.",
                "**The pruning rows chose the trees,** so they cannot also judge them. The next "
                "check uses [test rows].",
            ],
            [
                f"**[Test rows] chose nothing.** On the test rows of one [split], the error "
                f"{fall_text(one.gain)} {pruning}.",
                "**One split is one draw.** Other test rows could give another figure, so the next "
                "check uses six splits.",
            ],
            [
                f"**The six [splits|split] differ.** The gain in test error {pruning} lies between "
                f"{_signed(min(six.gains))} and {_signed(max(six.gains))} points.",
                f"**The [pruning rows] {flatter}.** The mean gain {pruning} is "
                f"{_signed(six.gain)} points on test rows, and {_signed(claim.gain)} on pruning "
                "rows.",
            ],
            [
                "**Pruning used extra rows.** So the [fair baseline] trains its 100 trees on the "
                "[pruning rows] too.",
                f"**{winner}.** The test error is {fair.error:.1%} for the {_KEPT} chosen trees, "
                f"and {fair.rival:.1%} for the fair baseline's 100.",
            ],
        ][value - 1]

    def teaser(self) -> Scene:
        marks = [*self._names(), *(question_mark(0, row) for row in (1, 2, 3))]
        caption = "The report's claim, and the three checks that we are about to make."
        return teaser_scene(self._gains(), ("gains",), marks, caption)

    def figure(self) -> Scene:
        return Scene(
            [self._gains(), self._curves()],
            Slider("Check", self.values, [each.name for each in self.measurements], True, 2.0),
            [
                f"{each.opening}: {_KEPT} trees err on {each.error:.1%}, "
                f"and {each.rival_name} on {each.rival:.1%}"
                for each in self.measurements
            ],
        )

    def _names(self, shown: int = 0) -> list[dict[str, Any]]:
        """Return a label for each bar. The first `shown` labels also give the gain."""
        place = {"xref": "paper", "x": 0, "xanchor": "left", "showarrow": False, "bgcolor": PAPER}
        return [
            {
                **place,
                "y": row - 0.36,
                "text": each.name
                + (f": <b>{_signed(each.gain)}</b>" if row < max(1, shown) else ""),
                "font": {"size": 15},
            }
            for row, each in enumerate(self.measurements)
        ]

    def _gains(self) -> Panel:
        bars = {
            "type": "bar",
            "uid": "gains",
            "name": "Mean",
            "orientation": "h",
            "width": 0.42,
            "marker": {"line": {"width": 0}},
            "hovertemplate": "%{x:+.1f} points<extra></extra>",
            "showlegend": False,
        }
        splits = dots("splits", "One split", INK, 8, opacity=0.75)
        # The axis is symmetric, so that it does not give the answer away.
        reach = max(abs(points) for each in self.measurements for points in each.gains)
        figure = chart(
            [bars, splits | {"hovertemplate": "One split: %{x:+.1f} points<extra></extra>"}],
            showlegend=False,
            xaxis={
                "title": "Points of error saved",
                "range": padded(-reach, reach),
                "zeroline": True,
                "zerolinecolor": MUTED,
            },
            yaxis={"range": [3.4, -0.65], "visible": False},
            margin={"l": 8},
        )
        frames = [self._gains_frame(shown) for shown in self.values]
        caption = "A dot is one split. Right of 0, pruning wins."
        return Panel("gains", figure, "What pruning gains", caption, 6, 1, frames)

    def _gains_frame(self, shown: int) -> Frame:
        reports = self.measurements[:shown]
        return {
            "data.0.x": [each.gain for each in reports],
            "data.0.y": list(range(shown)),
            "data.0.marker.color": [
                faded(BETTER if each.gain > 0 else WORSE, 0.9 if each is reports[-1] else 0.55)
                for each in reports
            ],
            "data.1.x": [points for each in reports for points in each.gains],
            "data.1.y": [row for row, each in enumerate(reports) for _ in each.gains],
            "layout.annotations": self._names(shown),
        }

    def _curves(self) -> Panel:
        colour, sizes = get_method("eigcons").colour, np.arange(_FROM_SIZE, 101)
        means = [each.curves.mean(axis=0)[sizes - 1] for each in self.measurements]
        top = max(
            *(float(mean.max()) for mean in means), *(each.rival for each in self.measurements)
        )
        low = min(
            *(float(mean.min()) for mean in means), *(each.rival for each in self.measurements)
        )
        figure = chart(
            [
                line("pruned", "EigCons", sizes, [], colour),
                line("rival", "Rival", [0, 100], [], INK, "dash"),
                dots("kept", "Trees, error", colour, 14) | {"x": [_KEPT], "showlegend": False},
            ],
            xaxis={"title": "Trees kept", "range": [0, 101]},
            yaxis=percent_axis("Error", padded(low, top, min_padding=0.003)),
        )
        frames = [
            {
                "title": f"Error at each size: {each.name.lower()}",
                "data.0.y": mean,
                "data.1.y": [each.rival] * 2,
                "data.1.name": each.rival_name.removeprefix("the ").capitalize(),
                "data.2.y": [each.error],
            }
            for each, mean in zip(self.measurements, means, strict=True)
        ]
        caption = "The same trees, measured four ways."
        return Panel("curves", figure, "", caption, 6, 1, frames)


def _signed(points: float) -> str:
    return change_text(points / 100)
