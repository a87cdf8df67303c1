"""Show EigCons step by step: the errors, the overlap matrix, the iterations and the rounding."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz.figures.scene import Frame, Panel, Readout, Scene
from ensviz.figures.style import HIGHLIGHT, INK, MUTED, PAPER, WORSE, faded, figure, message, padded
from ensviz.pruning.methods.eigcons import keep_largest, power_iterates, relaxed_scores
from ensviz.pruning.objective import objective_value, overlap
from ensviz.pruning.ties import ranking
from ensviz.teaching.playground.problem import ToyProblem
from ensviz.teaching.playground.regions import error_comparison, trees
from ensviz.teaching.playground.steps.plotting import INACTIVE, TIGHT_MARGIN, axis, patch, stepper

_FIRST_ITERATES, _LATER_ITERATES = 6, 8
_SAME = 1e-6  # scores this close count as equal
_FLOOR = 1e-12  # for the logarithmic axis
_MARGIN = {**TIGHT_MARGIN, "l": 56}


@dataclass(frozen=True, eq=False)
class _Stage:
    kind: str  # "errors", "overlap", "iterate", "direct", "sorted" or "cut"
    name: str
    headline: str
    scores: Floats | None = None
    iteration: int = -1  # the latest iteration, or -1 before the first


def eigcons_scene(problem: ToyProblem) -> Scene:
    """Build the "EigCons" scene, whose iterations are those of the paper's Algorithm 1."""
    walkthrough = _Walkthrough(problem)
    stages = walkthrough.stages()
    values = [s.scores if s.scores is None else s.scores @ walkthrough.T @ s.scores for s in stages]
    even = walkthrough.T.sum() * (walkthrough.k / walkthrough.m) ** 2
    colour = problem.method.colour
    return Scene(
        [
            panel(stages)
            for panel in (
                walkthrough.errors,
                walkthrough.overlaps,
                walkthrough.scores,
                walkthrough.settling,
            )
        ],
        stepper([stage.name for stage in stages], 0.9),
        headlines=[stage.headline for stage in stages],
        readouts=[
            Readout("Overlap wᵀTw with all scores equal", MUTED, [f"{even:.1f}"] * len(stages)),
            Readout(
                "with these scores", colour, ["…" if v is None else f"{v:.1f}" for v in values]
            ),
            Readout(
                f"with the {walkthrough.k} kept",
                INK,
                ["…"] * (len(stages) - 1)
                + [f"{objective_value(walkthrough.T, walkthrough.kept):.1f}"],
            ),
        ],
    )


class _Walkthrough:
    """The intermediate results of EigCons on one problem, with a method for each panel."""

    def __init__(self, problem: ToyProblem) -> None:
        self.problem, self.m, self.k = problem, problem.n_members, problem.choices.size
        self.votes = problem.screen.fold.votes("pruning")
        self.T = overlap(self.votes)
        self.iterates = np.array(list(power_iterates(self.T, self.k)))
        self.direct = relaxed_scores(self.T, self.k)
        self.gaps = np.abs(self.iterates - self.direct).max(axis=1)
        self.order = ranking(self.direct)
        self.kept = keep_largest(self.direct, self.k).members

    def stages(self) -> list[_Stage]:
        k, last = self.k, len(self.iterates) - 1
        later = np.geomspace(_FIRST_ITERATES, max(last, 1), _LATER_ITERATES).round().astype(int)
        shown = np.unique(np.clip([*range(_FIRST_ITERATES), *later], 0, last)).tolist()
        errors = "Trees err on different points, and a vote fails only where most err together"
        pairs = f"Score every pair by the mistakes it shares. We want {k} that overlap least"
        if self.gaps[-1] < _SAME:
            direct = "One eigendecomposition reaches the same scores directly, for every size"
        else:
            direct = "Algorithm 1 stopped short here. The direct solver finds the true optimum"
        ranked = "Sort the trees by score: the highest tend to err where the crowd does not"
        cut = f"Keep the top {trees(k)}: {error_comparison(self.problem, k)}"
        return [
            _Stage("errors", "Who errs where", errors),
            _Stage("overlap", "The overlap matrix", pairs),
            *(
                _Stage("iterate", f"Iteration {i:,}", self._about(i), self.iterates[i], i)
                for i in shown
            ),
            _Stage("direct", "The direct solution", direct, self.direct, last),
            _Stage("sorted", "Sorted by score", ranked, self.direct, last),
            _Stage("cut", f"The cut at {k}", cut, self.direct, last),
        ]

    def _about(self, iteration: int) -> str:
        if iteration == 0:
            return "Trying every set is too slow, so relax “in or out” to a score for each tree"
        same = np.isin(keep_largest(self.iterates[iteration], self.k).members, self.kept).sum()
        return (
            f"Iteration {iteration:,} of Algorithm 1 moves score away from overlap: "
            f"{same} of the final {self.k} now lead"
        )

    def _members(self, stage: _Stage) -> Ints:
        return self.order if stage.kind in ("sorted", "cut") else np.arange(self.m)

    def _across(self, stage: _Stage) -> dict[str, Any]:
        """Return the part of a frame that puts the trees on the x axis in this stage's order."""
        names = self._members(stage).astype(str).tolist()
        by_score = stage.kind in ("sorted", "cut")
        return {
            "data.0.x": names,
            "layout.xaxis.categoryarray": names,
            "layout.xaxis.title.text": "Tree, from the highest score down" if by_score else "Tree",
            "layout.shapes.0.visible": stage.kind == "cut",
        }

    def _tree_axis(self, ticks: int = 20) -> dict[str, Any]:
        every = {
            "tick0": 0,
            "dtick": max(1, round(self.m / ticks)),
            "tickangle": 0,
            "showgrid": False,
        }
        ends = [-0.5, self.m - 0.5]
        return axis("Tree", type="category", categoryorder="array", range=ends, **every)

    def _box(self, **height: Any) -> dict[str, Any]:
        """Return a rectangle around the kept trees, which is hidden until the last stage."""
        line = {"color": INK, "width": 2}
        tall = height or {"yref": "paper", "y0": 0, "y1": 1}
        return {"x0": -0.5, "x1": self.k - 0.5, "line": line, "visible": False, **tall}

    def errors(self, stages: list[_Stage]) -> Panel:
        wrong = self.votes.wrong[ranking(self.votes.wrong.sum(axis=1))].astype(np.uint8)
        wrong = wrong[: max(1, wrong.any(axis=1).sum())]
        hover = "Tree %{x} on the point ranked %{y}: %{z} mistakes<extra></extra>"
        chart = figure(
            [_heatmap(hover) | {"y0": 1}],
            xaxis=self._tree_axis(),
            yaxis=axis("Pruning point", autorange="reversed", showgrid=False),
            shapes=[self._box()],
            margin=_MARGIN,
        )
        easy = self.votes.n_rows - self.votes.wrong.any(axis=1).sum()
        caption = f"A mark is a mistake. Hardest points are on top. No tree errs on {easy} more."
        frames = _shared_frames(
            stages, lambda s: {**self._across(s), "data.0.z": wrong[:, self._members(s)]}
        )
        return Panel("errors", chart, "Who errs where", caption, span=8, frames=frames)

    def overlaps(self, stages: list[_Stage]) -> Panel:
        def frame(stage: _Stage) -> Frame:
            if stage.kind == "errors":
                return _placeholder("Step forward to compare them") | {"data.0.visible": False}
            members, across = self._members(stage), self._across(stage)
            return {
                **across,
                "data.0.z": self.T[np.ix_(members, members)],
                "data.0.y": across["data.0.x"],
                "layout.yaxis.categoryarray": across["data.0.x"],
                "layout.xaxis.title.text": "Tree",
            }

        chart = figure(
            [_heatmap("Trees %{x} and %{y}: %{z:.2f}<extra></extra>")],
            xaxis=self._tree_axis(5),
            yaxis=self._tree_axis(5) | {"range": [self.m - 0.5, -0.5]},
            shapes=[self._box(y0=-0.5, y1=self.k - 0.5)],
            annotations=[message("")],
            margin=TIGHT_MARGIN,
        )
        caption = "Stronger colour is more mistakes shared."
        frames = _shared_frames(stages, frame)
        return Panel("overlap", chart, "The overlap matrix T", caption, span=4, frames=frames)

    def scores(self, stages: list[_Stage]) -> Panel:
        def frame(stage: _Stage) -> Frame:
            if stage.scores is None:
                return _placeholder("Then each tree gets a score")
            members, across = self._members(stage), self._across(stage)
            names, scores = np.array(across["data.0.x"]), stage.scores[members]
            lit = np.isin(members, keep_largest(stage.scores, self.k).members)
            return {
                **across,
                **patch(0, x=names[~lit], y=scores[~lit]),
                **patch(1, x=names[lit], y=scores[lit]),
                **patch(2, x=names, y=self.direct[members]),
            }

        bars = {"type": "bar", "hovertemplate": "Tree %{x}: score %{y:.3f}<extra></extra>"}
        aim = {"color": INK, "symbol": "circle", "size": 4}
        every = np.array([stage.scores for stage in stages if stage.scores is not None])
        chart = figure(
            [
                {**bars, "uid": "rest", "marker": {"color": INACTIVE}},
                {**bars, "uid": "kept", "marker": {"color": self.problem.method.colour}},
                {"uid": "direct", "mode": "markers", "marker": aim, "hoverinfo": "skip"},
            ],
            xaxis=self._tree_axis(),
            yaxis=axis("Score w", range=padded(min(0, every.min()), every.max())),
            shapes=[self._box()],
            annotations=[message("")],
            barmode="overlay",
            showlegend=False,
            margin=_MARGIN,
        )
        caption = f"Blue: the {self.k} highest so far. Dots: the direct solution."
        frames = [frame(stage) for stage in stages]
        return Panel("scores", chart, "The relaxed scores", caption, span=8, frames=frames)

    def settling(self, stages: list[_Stage]) -> Panel:
        shown = sorted({stage.iteration for stage in stages} - {-1})
        gaps = self.gaps.clip(_FLOOR)

        def frame(stage: _Stage) -> Frame:
            if stage.scores is None:
                return _placeholder("Then they settle")
            past = [i for i in shown if i <= stage.iteration]
            return patch(0, x=past, y=gaps[past]) | patch(1, x=past[-1:], y=gaps[past[-1:]])

        now = {"color": HIGHLIGHT, "size": 11, "line": {"color": PAPER, "width": 1}}
        decades = padded(np.log10(gaps.min()), np.log10(gaps.max()), min_padding=0.5)
        chart = figure(
            [
                {
                    "mode": "lines+markers",
                    "line": {"color": self.problem.method.colour, "width": 2},
                },
                {"mode": "markers", "marker": now, "hoverinfo": "skip"},
            ],
            xaxis=axis("Iteration", range=padded(0, max(4, shown[-1]))),
            yaxis=axis("", type="log", range=decades, exponentformat="power", nticks=5),
            annotations=[message("")],
            showlegend=False,
            margin=TIGHT_MARGIN,
        ).update_traces(hovertemplate="Iteration %{x}: %{y:.2g}<extra></extra>", selector=0)
        caption = "The largest gap from bar to dot."
        frames = [frame(stage) for stage in stages]
        return Panel("settling", chart, "Algorithm 1 settles", caption, span=4, frames=frames)


def _heatmap(hover: str) -> dict[str, Any]:
    scale = [[0, faded(WORSE, 0.03)], [1, faded(WORSE, 0.95)]]
    look = {"colorscale": scale, "zmin": 0, "zmax": 1, "showscale": False}
    return {"type": "heatmap", "uid": "matrix", "hovertemplate": hover, **look}


def _placeholder(text: str) -> dict[str, Any]:
    """Return a frame that shows only `text`, for a chart whose step has not come yet."""
    return {
        "layout.annotations.0.text": text,
        "layout.annotations.0.font.color": MUTED,
        "layout.xaxis.visible": False,
        "layout.yaxis.visible": False,
        "caption": "",
    }


def _shared_frames(stages: list[_Stage], frame: Callable[[_Stage], Frame]) -> list[Frame]:
    """Return a frame for each stage. The iterations share one, as the matrices do not change."""
    looks = ["overlap" if s.kind in ("iterate", "direct") else s.kind for s in stages]
    made = {look: frame(stage) for look, stage in dict(zip(looks, stages, strict=True)).items()}
    return [made[look] for look in looks]
