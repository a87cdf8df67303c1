"""Show an ordering method pick by pick: why each member won, and how it changes the vote."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from ensviz._utils.arrays import Bools, Floats, Ints
from ensviz.figures.scene import Panel, Readout, Scene
from ensviz.figures.style import HIGHLIGHT, INK, MUTED, figure, padded
from ensviz.model.voting import TIE
from ensviz.pruning import get_method
from ensviz.pruning.methods.greedy_steps import (
    Rule,
    Step,
    complementarity_rule,
    greedy_steps,
    margin_rule,
    reduce_error_rule,
)
from ensviz.pruning.methods.ordering import epic_scores, kappa_partners, oo_scores
from ensviz.pruning.ties import prefixes, ranking
from ensviz.pruning.votes import Votes, predict_many
from ensviz.teaching.playground.pictures import dots, member_picture, plane, votes_over_plane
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

_CANDIDATES = 12
_TOP, _BOTTOM = 0.37, 0.63


@dataclass(frozen=True)
class _Ordering:
    """How one method picks its next member, and the words that explain it."""

    steps: Callable[[Votes], Iterator[Step]]
    measure: str  # what is measured of each candidate
    why: str  # why the winner won
    form: str  # the format of a value
    sign: int = 1  # -1 if the highest value wins, in which case a cost is a negated score


def _greedy(rule: Rule) -> Callable[[Votes], Iterator[Step]]:
    return partial(greedy_steps, rule=rule)


def _scored_once(
    method: str, costs: Callable[[Votes], Floats | Ints], votes: Votes
) -> Iterator[Step]:
    """Yield the steps of a method that scores each member once, and picks in that order."""
    waiting = costs(votes).astype(float)
    for pick in get_method(method).run(votes, [votes.n_members])[0].members.tolist():
        yield Step(waiting.copy(), pick)
        waiting[pick] = np.inf


ORDERINGS = {
    "reduce-error": _Ordering(
        _greedy(reduce_error_rule),
        "The vote’s pruning error if this tree joins",
        "it leaves the vote with the fewest mistakes",
        ".1%",
    ),
    "complementarity": _Ordering(
        _greedy(complementarity_rule),
        "Pruning points on which both the vote and this tree err",
        "it errs least where the vote errs",
        ".1%",
    ),
    "margin": _Ordering(
        _greedy(margin_rule),
        "How far the vote is from a small lead for the truth at every point, if this tree joins",
        "it brings the vote nearest to a safe lead everywhere",
        ".3f",
    ),
    "oo": _Ordering(
        partial(_scored_once, "oo", lambda votes: -oo_scores(votes)),
        "How far this tree points towards getting every point right",
        "it leans furthest the way the vote must move",
        ".1f",
        sign=-1,
    ),
    "epic": _Ordering(
        partial(_scored_once, "epic", lambda votes: -epic_scores(votes)),
        "Credit for being right, most of all against the majority",
        "it has the most credit of those left",
        ",.0f",
        sign=-1,
    ),
    "kappa": _Ordering(
        partial(_scored_once, "kappa", lambda votes: kappa_partners(votes)[1]),
        "This tree’s lowest kappa with any other",
        "it is in the least alike pair left",
        ".2f",
    ),
}


def ordering_scene(problem: ToyProblem) -> Scene:
    """Build the "Ordering" scene. Step i shows pick i + 1, and the last step sums up."""
    ordering, k = ORDERINGS[problem.method.id], problem.choices.size
    votes = problem.screen.fold.votes("pruning")
    steps = list(islice(ordering.steps(votes), k))
    picks, sizes = [step.pick for step in steps], [*range(1, k + 1), k]
    wrong = predict_many(votes, prefixes(picks, sizes[:-1])) != votes.truth
    colour = problem.method.colour
    return Scene(
        [
            _candidates(problem, ordering, steps),
            _new_member(problem, picks, wrong, votes.wrong),
            _vote(problem, picks, wrong),
            _errors(problem, sizes),
        ],
        stepper([*(f"Pick {size} of {k}" for size in sizes[:-1]), "The vote"], 1.4),
        headlines=[
            *(_why(ordering, step) for step in steps),
            f"Keep the first {trees(k)} picked: {error_comparison(problem, k)}",
        ],
        readouts=[
            Readout("Pruning error", MUTED, [f"{problem.error(n, 'pruning'):.1%}" for n in sizes]),
            Readout("Test error", colour, [f"{problem.error(n):.1%}" for n in sizes]),
            Readout("Picked", HIGHLIGHT, [_listed(picks[:n]) for n in sizes]),
        ],
    )


def _listed(picks: list[int], most: int = 8) -> str:
    return "… " * (len(picks) > most) + ", ".join(map(str, picks[-most:]))


def _why(ordering: _Ordering, step: Step) -> str:
    level = int((step.costs <= step.costs[step.pick] + TIE).sum()) - 1
    tie = f" (tied with {level} more)" if level else ""
    return f"Tree {step.pick} wins: {ordering.why}{tie}"


def _candidates(problem: ToyProblem, ordering: _Ordering, steps: list[Step]) -> Panel:
    labelled = {"mode": "markers+text", "textposition": "top center", "hoverinfo": "skip"}
    chart = figure(
        [
            {**labelled, "uid": "rivals", "marker": {"color": INACTIVE, "size": 11}},
            {**labelled, "uid": "winner", "marker": {**HIGHLIGHTED, "size": 17}},
            {
                "type": "bar",
                "uid": "kept",
                "marker": {"color": problem.method.colour},
                "hovertemplate": "Tree %{x}: pruning error %{y:.1%}<extra></extra>",
            },
        ],
        xaxis=axis("", type="category", categoryorder="array", showgrid=False, automargin=False),
        yaxis=axis("", showticklabels=False, showgrid=False),
        showlegend=False,
        margin={**TIGHT_MARGIN, "l": 8, "b": 24},
    )
    frames = []
    for step in steps:
        waiting = np.flatnonzero(np.isfinite(step.costs))
        rivals = [t for t in waiting[ranking(-step.costs[waiting])].tolist() if t != step.pick]
        best = [step.pick, *rivals][:_CANDIDATES]
        names, values = [f"Tree {t}" for t in best], ordering.sign * step.costs[best]
        texts = [format(value, ordering.form) for value in values]
        room = np.ptp(values) or 1.0
        frames.append(
            {
                "layout.xaxis.categoryarray": names,
                "layout.xaxis.range": [-0.5, len(best) - 0.5],
                "layout.yaxis.range": [values.min() - room / 4, values.max() + room / 2],
                **patch(0, x=names[1:], y=values[1:], text=texts[1:]),
                **patch(1, x=names[:1], y=values[:1], text=[f"<b>{texts[0]}</b>"]),
            }
        )
    frames.append(_summary_frame(problem, [step.pick for step in steps]))
    wins = "lowest" if ordering.sign == 1 else "highest"
    ties = "more accurate of a pair" if problem.method.id == "kappa" else "lowest number"
    caption = f"The best candidates left. The {wins} wins, and a tie goes to the {ties}."
    return Panel(
        "candidates", chart, ordering.measure, caption, height_fraction=_TOP, frames=frames
    )


def _summary_frame(problem: ToyProblem, picks: list[int]) -> dict[str, Any]:
    names, errors = list(map(str, picks)), problem.screen.fold.errors("pruning")[picks]
    return {
        "title": "The kept trees in the order picked, and each one’s own pruning error",
        "caption": f"The best tree alone has {problem.screen.fold.errors('pruning').min():.1%}. "
        "A weaker one can earn its place by erring elsewhere.",
        "layout.xaxis.categoryarray": names,
        "layout.xaxis.tickangle": 0,
        "layout.yaxis": axis("", tickformat=".0%", rangemode="tozero", nticks=4),
        **patch(2, x=names, y=errors),
    }


def _rings() -> dict[str, Any]:
    ring = {"symbol": "circle-open", "color": INK, "size": 13, "line": {"width": 1.5}}
    return {"uid": "rings", "mode": "markers", "marker": ring, "hoverinfo": "skip"}


def _ringed(problem: ToyProblem, points: Bools) -> dict[str, Any]:
    x, y = problem.points("pruning")[0][points].T
    return patch(problem.n_classes, x=x, y=y)


def _new_member(problem: ToyProblem, picks: list[int], vote_wrong: Bools, wrong: Bools) -> Panel:
    frames = []
    for turn, pick in enumerate(picks):
        # No vote comes before the first pick, so its own mistakes are ringed.
        ringed = vote_wrong[max(0, turn - 1)]
        mends = np.count_nonzero(ringed & ~wrong[:, pick])
        caption = f"Rings: {ringed.sum()} wrong so far. It gets {mends} right."
        frames.append(
            {
                "title": f"Tree {pick} on its own",
                "caption": caption if turn else "Rings: its mistakes.",
                "layout.images.0.source": member_picture(problem, pick),
                **_ringed(problem, ringed),
            }
        )
    chart = plane([*dots(problem, "pruning"), _rings()], [frames[0]["layout.images.0.source"]])
    return Panel(
        "newcomer",
        chart,
        span=4,
        height_fraction=_BOTTOM,
        frames=[*frames, frames[-1]],
        max_aspect_ratio=1,
    )


def _vote(problem: ToyProblem, picks: list[int], wrong: Bools) -> Panel:
    votes = votes_over_plane(problem, prefixes(picks, range(1, len(picks) + 1)))
    frames = [
        {
            "title": f"The vote of {trees(size)}",
            "caption": f"Rings: {ringed.sum()} of {len(ringed)} pruning points wrong.",
            "layout.images.0.source": vote.picture(),
            **_ringed(problem, ringed),
        }
        for size, (vote, ringed) in enumerate(zip(votes, wrong, strict=True), 1)
    ]
    chart = plane([*dots(problem, "pruning"), _rings()], [frames[0]["layout.images.0.source"]])
    return Panel(
        "vote",
        chart,
        span=4,
        height_fraction=_BOTTOM,
        frames=[*frames, frames[-1]],
        max_aspect_ratio=1,
    )


def _errors(problem: ToyProblem, sizes: list[int]) -> Panel:
    k, full = sizes[-1], problem.screen.full_score()
    x = np.arange(1, k + 1)
    curve = problem.screen.curves[problem.method.id]
    lines = {rows: curve.scores("error", rows)[0, :k] for rows in ("pruning", "test")}
    traces = [
        {
            "uid": rows,
            "mode": "lines+markers",
            "line": {"color": colour, "width": 2},
            "hovertemplate": f"%{{x}} trees: {rows} error %{{y:.1%}}<extra></extra>",
        }
        for rows, colour in zip(lines, (MUTED, problem.method.colour), strict=True)
    ]
    across = {"type": "line", "xref": "paper", "x0": 0, "x1": 1}
    dashed = {"color": INK, "dash": "dash", "width": 1.5}
    top = max(full, *(float(line.max()) for line in lines.values()))
    chart = figure(
        traces,
        shapes=[{**across, "y0": full, "y1": full, "line": dashed}],
        xaxis=axis("Trees picked", range=padded(1, k, min_padding=0.5), **integer_ticks(k)),
        yaxis=axis("", range=padded(0, top), tickformat=".1~%"),
        showlegend=False,
        margin={**TIGHT_MARGIN, "l": 36},
    )
    frames = [
        patch(0, x=x[:n], y=lines["pruning"][:n]) | patch(1, x=x[:n], y=lines["test"][:n])
        for n in sizes
    ]
    caption = f"Grey: pruning. Dashed: all {problem.n_members}, on test."
    return Panel("progress", chart, "Error so far", caption, 4, _BOTTOM, frames, max_aspect_ratio=1)
