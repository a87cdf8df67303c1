"""Show the roulette wheel spin by spin, with each drawn pair in the kappa-error diagram."""

from typing import Any

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.errors import NotApplicableError
from ensviz.figures.diagram import HOVER, Diagram
from ensviz.figures.scene import Panel, Readout, Scene, Slider, pair_points
from ensviz.figures.style import INK, MUTED, PAPER, faded, figure, padded
from ensviz.pruning.diversity import Pairs, Wheel
from ensviz.pruning.ties import ranking
from ensviz.pruning.votes import Selection
from ensviz.teaching.playground.problem import ToyProblem
from ensviz.teaching.playground.regions import trees
from ensviz.teaching.playground.steps.plotting import HIGHLIGHTED, TIGHT_MARGIN, axis, patch

# One spin at a time, and then many.
SPINS = (*range(31), *range(40, 101, 10), 150, 200, 300, 500, 1000)
_TOP, _BOTTOM = 0.66, 0.34
_LEAST_LABELLED = 0.018  # a thinner slice has no room for its number


def wheel_scene(problem: ToyProblem) -> Scene:
    """Build the "Roulette wheel" scene, whose slider is the number of spins so far.

    Raise NotApplicableError if the method keeps only one member.
    """
    found = problem.selection(problem.choices.size)
    if len(found) < 2:
        raise NotApplicableError(
            f"{problem.method.label} keeps one tree here, and one tree has no pair to draw: "
            "keep more, or choose another method under Decision regions."
        )
    # Heaviest first. The order of the members has no bearing on the draws.
    order = ranking(found.weights)
    kept = Selection(found.members[order], found.weights[order])
    spins = Wheel(problem.n_members, SPINS[-1], problem.choices.seed).spin(kept)
    diagram = Diagram(problem.screen)
    weights = kept.dense(problem.n_members)
    drawn = [Pairs.drawn(spins[:n], diagram.kappa, diagram.errors, weights) for n in SPINS]
    latest = [Pairs.drawn(spins[:n][-1:], diagram.kappa, diagram.errors, weights) for n in SPINS]
    possible = len(kept) * (len(kept) - 1) // 2
    return Scene(
        [
            _wheel(problem, kept, spins),
            _drawn_pairs(problem, diagram, kept, drawn, latest),
            _shares(problem, kept, spins),
        ],
        Slider("Spins", SPINS, [f"{n:,}" for n in SPINS], stepper=True, seconds_per_step=0.6),
        headlines=[
            f"{problem.method.label} keeps {trees(len(kept))}. Step forward to spin the wheel",
            *(_about(n, spins[n - 1], pair) for n, pair in zip(SPINS[1:], latest[1:], strict=True)),
        ],
        readouts=[
            Readout(
                "Pairs drawn", problem.method.colour, [f"{len(p)} of {possible:,}" for p in drawn]
            ),
            Readout("Mean kappa of the draws", MUTED, [_mean(p, p.kappa, ".2f") for p in drawn]),
            Readout("Mean error", MUTED, [_mean(p, p.error, ".1%") for p in drawn]),
        ],
    )


def _about(spin: int, members: Ints, pair: Pairs) -> str:
    return (
        f"Spin {spin:,} draws trees {members[0]} and {members[1]}: "
        f"kappa {pair.kappa[0]:.2f}, weighted error {pair.error[0]:.1%}"
    )


def _mean(pairs: Pairs, values: Floats, form: str) -> str:
    return format(np.average(values, weights=pairs.count), form) if len(pairs) else "…"


def _wheel(problem: ToyProblem, kept: Selection, spins: Ints) -> Panel:
    widths = 360 * kept.weights
    middles = np.zeros(problem.n_members)
    middles[kept.members] = np.cumsum(widths) - widths / 2
    ring = {"type": "barpolar", "base": 0.52, "hoverinfo": "skip"}
    edge = {"color": PAPER, "width": 1.5 if len(kept) < 50 else 0.5}
    shades = [faded(problem.method.colour, (0.5, 0.26)[turn % 2]) for turn in range(len(kept))]
    roomy = kept.members[kept.weights >= _LEAST_LABELLED]
    needle = {
        "type": "scatterpolar",
        "mode": "lines+markers",
        "line": {"color": INK, "width": 3},
        "marker": {
            "color": INK,
            "symbol": ["circle", "arrow"],
            "size": [12, 14],
            "angleref": "previous",
            "opacity": 1,
            "line": {"width": 0},
        },
        "hoverinfo": "skip",
    }
    traces = [
        {
            **ring,
            "uid": "slices",
            "r": np.full(len(kept), 0.48),
            "theta": middles[kept.members],
            "width": widths,
            "customdata": np.column_stack([kept.members, kept.weights]),
            "marker": {"color": shades, "line": edge},
            "hoverinfo": None,
            "hovertemplate": "Tree %{customdata[0]}: weight %{customdata[1]:.3f}<extra></extra>",
        },
        {**ring, "uid": "hit", "marker": HIGHLIGHTED},
        {
            "type": "scatterpolar",
            "mode": "text",
            "r": np.full(len(roomy), 1.13),
            "theta": middles[roomy],
            "text": roomy.astype(str),
            "hoverinfo": "skip",
        },
        needle,
        needle,
    ]
    polar = {
        "barmode": "overlay",
        "bgcolor": PAPER,
        "radialaxis": {"visible": False, "range": [0, 1.22]},
        "angularaxis": {"visible": False, "direction": "clockwise", "rotation": 90},
    }
    margin = dict.fromkeys("lrtb", 4)
    chart = figure(traces, polar=polar, showlegend=False, dragmode=False, margin=margin)
    dense = 360 * kept.dense(problem.n_members)
    frames = [patch(3, r=[0, 0.48], theta=[0, 0])]
    for pair in spins[np.array(SPINS[1:]) - 1]:
        first, second = middles[pair].tolist()
        frames.append(
            patch(1, r=[0.48, 0.48], theta=middles[pair], width=dense[pair])
            | patch(3, r=[0, 0.66], theta=[first, first])
            | patch(4, r=[0, 0.66], theta=[second, second])
        )
    caption = "Both needles spin again if they share a slice."
    return Panel("wheel", chart, "A slice a tree, as large as its weight", caption, 5, _TOP, frames)


def _drawn_pairs(
    problem: ToyProblem, diagram: Diagram, kept: Selection, drawn: list[Pairs], latest: list[Pairs]
) -> Panel:
    weights, colour = kept.dense(problem.n_members), problem.method.colour
    both = np.column_stack([kept.members[side] for side in np.triu_indices(len(kept), 1)])
    possible = Pairs.drawn(both, diagram.kappa, diagram.errors, weights)
    # Thousands of specks would hide the draws, and slow every step.
    specks = slice(None if len(possible) <= 600 else 0)
    bubbles = {
        "sizemode": "area",
        "color": faded(colour, 0.55),
        "line": {"color": colour, "width": 1},
    }
    halo = {**HIGHLIGHTED, "size": 15}
    traces: list[dict[str, Any]] = [
        {
            "uid": "possible",
            "x": possible.kappa[specks],
            "y": possible.error[specks],
            "marker": {"color": faded(MUTED, 0.6), "size": 4},
            "hoverinfo": "skip",
        },
        {
            "uid": "drawn",
            "marker": bubbles,
            "hovertemplate": HOVER + "<br>Times drawn: %{customdata[6]}<extra></extra>",
        },
        {"uid": "latest", "marker": halo, "hoverinfo": "skip"},
    ]
    axes = diagram.axes(weighted=True)
    axes["xaxis"]["range"] = padded(possible.kappa.min(), possible.kappa.max(), 0.08)
    axes["yaxis"]["range"] = padded(possible.error.min(), possible.error.max(), 0.12)
    chart = figure([{"mode": "markers", **trace} for trace in traces], showlegend=False, **axes)
    frames = []
    for pairs, last in zip(drawn, latest, strict=True):
        points = pair_points(pairs, diagram.errors, weights)
        counts = points["customdata"][:, -1]
        # One draw is 12 pixels across, until the commonest pair would pass 48.
        scale = {"marker.size": counts, "marker.sizeref": max(1, counts.max(initial=0) / 16) / 72}
        frames.append(patch(1, **points, **scale) | patch(2, x=last.kappa, y=last.error))
    caption = "Area shows how often. Yellow is the latest. Our reading of the paper."
    return Panel("landings", chart, "Where the pairs land", caption, 7, _TOP, frames)


def _shares(problem: ToyProblem, kept: Selection, spins: Ints) -> Panel:
    names, w = kept.members.astype(str), kept.weights
    # A member's chance is the sum of w_i w_j over its pairs, divided by the sum over all pairs.
    chance = 2 * w * (1 - w) / (1 - w @ w)
    mark = {"symbol": "line-ew", "size": min(26, 500 // len(w)), "line": {"color": INK, "width": 2}}
    chart = figure(
        [
            {
                "type": "bar",
                "uid": "seen",
                "x": names,
                "marker": {"color": faded(problem.method.colour, 0.7)},
                "hovertemplate": "Tree %{x}: in %{y:.1%} of the spins<extra></extra>",
            },
            {
                "uid": "chance",
                "x": names,
                "y": chance,
                "mode": "markers",
                "marker": mark,
                "hovertemplate": "Tree %{x}: a chance of %{y:.1%}<extra></extra>",
            },
        ],
        xaxis=axis("", type="category", range=[-0.6, len(w) - 0.4], tickangle=0, automargin=False),
        yaxis=axis("", tickformat=".0%", rangemode="tozero", nticks=4),
        showlegend=False,
        margin={**TIGHT_MARGIN, "b": 22},
    )
    times = [np.bincount(spins[:n].ravel(), minlength=problem.n_members) for n in SPINS]
    frames = [
        patch(0, y=count[kept.members] / max(n, 1)) for n, count in zip(SPINS, times, strict=True)
    ]
    title = "The share of the spins that drew each tree"
    caption = "With more spins, the bars settle on the lines: the chances that the weights give."
    return Panel("shares", chart, title, caption, height_fraction=_BOTTOM, frames=frames)
