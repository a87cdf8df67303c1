"""Show a greedy sparse solver step by step, as members join and Fw approaches the labels y."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz.figures.scene import Frame, Panel, Readout, Scene
from ensviz.figures.style import HIGHLIGHT, INK, MUTED, faded, figure, padded
from ensviz.pruning.methods.sensing import inner_products, selections_from_pursuit, sensing_problem
from ensviz.pruning.solvers.pursuit import Step, faces_pursuit, matching_pursuit
from ensviz.pruning.votes import Selection, predict_many
from ensviz.teaching.playground.pictures import COLOURS
from ensviz.teaching.playground.problem import ToyProblem
from ensviz.teaching.playground.regions import error_comparison, trees
from ensviz.teaching.playground.steps.plotting import (
    HIGHLIGHTED,
    INACTIVE,
    TIGHT_MARGIN,
    axis,
    integer_ticks,
    patch,
    stepper,
)

# Each method's solver, and why a member joins.
PURSUITS = {
    "cs-omp": (matching_pursuit, "it best matches what is still unexplained"),
    "cs-pfp": (faces_pursuit, "its face of the polytope is the first one met"),
}


def sensing_scene(toy: ToyProblem) -> Scene:
    """Build the "Compressed sensing" scene.

    Step 0 has no member, each later step adds one, and the last turns the weights into a vote.
    """
    pursuit = _Pursuit(toy)
    steps, k, kept = pursuit.steps, toy.choices.size, pursuit.selection
    ending = f"Keep these {len(kept)}" if len(kept) > 1 else "Keep this one"
    if not steps:
        ending = "No tree matches y, so the most accurate is kept"
    elif pursuit.ended:
        ending = f"No other tree helps, so it stops at {len(kept)}"
    counts = [0, *(len(step.support) for step in steps), len(kept)]
    residuals = [f"{residual:.3f}" for residual in pursuit.residuals]
    test = toy.screen.fold.votes("test")
    so_far = [*(Selection.of(step.support, step.weights) for step in steps), kept]
    errors = (predict_many(test, so_far) != test.truth).mean(axis=1)
    return Scene(
        [pursuit.fit(), pursuit.residual(), pursuit.matches(), pursuit.weights()],
        stepper(["The target", *(f"Tree {step.joined} joins" for step in steps), "The vote"], 1.2),
        headlines=[
            "The aim: rebuild the true labels y as Fw, a weighted sum of a few trees’ votes",
            *(_about(step, PURSUITS[toy.method.id][1]) for step in steps),
            f"{ending}: {error_comparison(toy, k)}",
        ],
        readouts=[
            Readout("In the sum", toy.method.colour, [trees(count) for count in counts]),
            Readout("Residual", MUTED, [*residuals, residuals[-1]]),
            Readout("Test error of their vote", INK, ["…", *(f"{e:.1%}" for e in errors)]),
        ],
    )


def _about(step: Step, why: str) -> str:
    if not step.dropped:
        return f"Tree {step.joined} joins, as {why}"
    gone = f"tree {step.dropped[0]}" if len(step.dropped) == 1 else trees(len(step.dropped))
    return f"Tree {step.joined} joins, and refitting the weights pushes out {gone}"


def _dashes(starts: Floats | Ints, ends: Floats | Ints) -> Floats:
    """Return one coordinate of separate line segments, with a NaN between each two."""
    return np.column_stack([starts, ends, np.full(len(starts), np.nan)]).astype(float).ravel()


def _repeat_last(frames: Sequence[Frame]) -> list[Frame]:
    """Repeat the last frame, for a chart that does not change in the final step."""
    return [*frames, frames[-1]]


class _Pursuit:
    """The steps that the solver takes on one problem, with a method for each panel."""

    def __init__(self, toy: ToyProblem) -> None:
        self.toy, self.m, k = toy, toy.n_members, toy.choices.size
        self.votes = toy.screen.fold.votes("pruning")
        self.problem = sensing_problem(self.votes)
        every = list(PURSUITS[toy.method.id][0](self.problem))
        self.steps = list(takewhile(lambda step: len(step.support) <= k, every))
        self.selection: Selection = selections_from_pursuit(every, [k], self.problem)[0]
        self.ended = len(self.steps) == len(every) and len(self.selection) < k
        self.residuals = [self.problem.energy**0.5, *(step.residual for step in self.steps)]
        self.path: Floats = np.zeros((len(self.steps) + 1, self.m))  # the weights after each step
        for row, step in zip(self.path[1:], self.steps, strict=True):
            row[step.support] = step.weights

    def _step_axis(self) -> dict[str, Any]:
        last = max(1, len(self.steps))
        return axis("Step", range=padded(0, last, 0.04), **integer_ticks(last))

    def fit(self) -> Panel:
        votes = self.votes
        classes = self.toy.points("pruning")[1]
        order = np.lexsort((votes.wrong.sum(axis=1), classes))
        two = votes.n_classes == 2
        # With more classes y is a corner of a simplex, and we draw the part of Fw along it.
        y = (2.0 * votes.truth - 1 if two else np.ones(votes.n_rows))[order]
        agrees = inner_products(1.0 - votes.wrong[order], votes.n_classes)
        fits, x, classes = y * (self.path @ agrees.T), np.arange(votes.n_rows), classes[order]
        labels = range(self.toy.n_classes)
        # One line with gaps draws far faster than a bar or a mark for each point.
        stems = {"color": faded(MUTED, 0.45), "width": 1.5}
        target = {"x": _dashes(x - 0.5, x + 0.5), "y": _dashes(y, y), "mode": "lines"}
        traces: list[dict[str, Any]] = [
            {"uid": "residual", "x": _dashes(x, x), "mode": "lines", "line": stems},
            {"uid": "y", **target, "line": {"color": INK, "width": 2}},
        ]
        traces += [
            {
                "uid": f"fit-{label}",
                "x": x[classes == label],
                "mode": "markers",
                "marker": {"color": COLOURS[label], "size": 6},
            }
            for label in labels
        ]
        chart = figure(
            [trace | {"hoverinfo": "skip"} for trace in traces],
            xaxis=axis("Pruning points by class, easiest first", range=[-2, len(x) + 1]),
            yaxis=axis(
                "y and Fw" if two else "True class",
                range=padded(min(fits.min(), y.min()), max(fits.max(), 1)),
                zeroline=True,
                zerolinecolor=MUTED,
            ),
            showlegend=False,
            margin=TIGHT_MARGIN,
        ).update_xaxes(showgrid=False)
        frames = [
            patch(0, y=_dashes(y, fit)) | {f"data.{2 + c}.y": fit[classes == c] for c in labels}
            for fit in fits
        ]
        caption = "Line: the truth y. Dots: the sum Fw. Grey: the residual."
        caption += " Across 0, the vote is wrong." if two else ""
        return Panel(
            "fit", chart, "Fw closes in on y", caption, span=8, frames=_repeat_last(frames)
        )

    def residual(self) -> Panel:
        line = {"color": self.toy.method.colour, "width": 2}
        hover = "Step %{x}: %{y:.3f}<extra></extra>"
        chart = figure(
            [
                {"uid": "residual", "mode": "lines+markers", "line": line, "hovertemplate": hover},
                {"mode": "markers", "marker": {**HIGHLIGHTED, "size": 11}, "hoverinfo": "skip"},
            ],
            xaxis=self._step_axis(),
            yaxis=axis("", range=[-0.03, 1.06]),
            showlegend=False,
            margin={**TIGHT_MARGIN, "l": 32},
        )
        frames = [
            patch(0, x=list(range(i + 1)), y=self.residuals[: i + 1]) | patch(1, x=[i], y=[now])
            for i, now in enumerate(self.residuals)
        ]
        caption = "Root mean square of y − Fw."
        return Panel(
            "residual", chart, "The residual", caption, span=4, frames=_repeat_last(frames)
        )

    def matches(self) -> Panel:
        bars = {"type": "bar", "hovertemplate": "Tree %{x}: %{y:.3f}<extra></extra>"}
        star = {"mode": "markers+text", "textposition": "top center", "cliponaxis": False}
        chart = figure(
            [
                {**bars, "uid": "all", "x": np.arange(self.m), "marker": {"color": INACTIVE}},
                {**bars, "uid": "winner", "marker": {"color": HIGHLIGHT}, "width": 1},
                {**star, "marker": {**HIGHLIGHTED, "size": 11}, "hoverinfo": "skip"},
            ],
            xaxis=axis("Tree", range=[-1, self.m], **integer_ticks(self.m)),
            yaxis=axis("Match"),
            barmode="overlay",
            showlegend=False,
            margin={**TIGHT_MARGIN, "t": 16},
        )
        frames = [{"title": "How well each tree matches y", "data.0.y": self.problem.target}]
        for step in self.steps:
            won = {"x": [step.joined], "y": [step.correlations[step.joined]]}
            frames.append(
                {
                    "title": f"Why tree {step.joined}: its match with the residual",
                    "data.0.y": step.correlations,
                }
                | patch(1, **won)
                | patch(2, **won, text=[str(step.joined)])
            )
        support = np.flatnonzero(self.path[-1])
        left = self.problem.correlations(support, self.path[-1, support])
        frames.append({"title": "What the others could still add", "data.0.y": left.round(9)})
        caption = "Only a tree above 0 can shrink the residual."
        return Panel("matches", chart, caption=caption, span=6, frames=frames)

    def weights(self) -> Panel:
        """Return the panel that traces each member's weight over the steps."""
        joined = list(dict.fromkeys(step.joined for step in self.steps))
        colour = self.toy.method.colour
        hover = "Tree %{customdata}: weight %{y:.3f}<extra></extra>"
        line = {"mode": "lines", "hoverinfo": "skip"}
        chart = figure(
            [
                {**line, "uid": "paths", "line": {"color": faded(colour, 0.6), "width": 1.5}},
                {**line, "uid": "newest", "line": {"color": HIGHLIGHT, "width": 3}},
                {
                    "uid": "kept",
                    "mode": "markers+text",
                    "textposition": "middle right",
                    "marker": {"color": colour, "size": 7},
                    "hovertemplate": hover,
                },
            ],
            xaxis=self._step_axis() | {"range": [0, 1.08 * (len(self.steps) + 1)]},
            yaxis=axis(
                "Weight", range=padded(0, max(self.path.max(), self.selection.weights.max()))
            ),
            showlegend=False,
            margin=TIGHT_MARGIN,
        )
        path = np.vstack([self.path, self.selection.dense(self.m)])
        frames = [self._weights_frame(path[: i + 1], joined) for i in range(len(path))]
        for frame, step in zip(frames[1:], self.steps, strict=False):
            i = frame["data.2.x"][0]
            frame |= patch(1, x=[i - 1, i], y=path[i - 1 : i + 1, step.joined])
        frames[-1]["caption"] = "Scaled to sum to 1, these are the weights in the vote."
        caption = "A line a tree. Every step fits them all again."
        return Panel("weights", chart, "The weights along the path", caption, 6, frames=frames)

    def _weights_frame(self, path: Floats, joined: list[int]) -> dict[str, Any]:
        now = len(path) - 1
        # One trace holds every line, from the step before it joins, with a gap after each.
        x, y = [np.empty(0)], [np.empty(0)]
        for t in joined:
            if len(alive := np.flatnonzero(path[:, t])):
                span = np.arange(alive[0] - 1, min(alive[-1] + 1, now) + 1)
                x.append(np.append(span, np.nan))
                y.append(np.append(path[span, t], np.nan))
        members = np.flatnonzero(path[-1])
        weights = path[-1, members]
        return patch(0, x=np.concatenate(x), y=np.concatenate(y)) | patch(
            2,
            x=[now] * len(members),
            y=weights,
            customdata=members,
            text=_spaced_labels(members.tolist(), weights, 0.09 * float(self.path.max())),
        )


def _spaced_labels(members: list[int], heights: Floats, room: float) -> list[str]:
    """Label each member with its number, unless that would overlap the label above it."""
    labels, above = [""] * len(members), np.inf
    for place in np.argsort(-heights):
        if above - heights[place] >= room:
            labels[place], above = f" {members[place]}", heights[place]
    return labels
