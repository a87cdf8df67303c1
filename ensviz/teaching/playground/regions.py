"""Build the playground's main view: the decision regions before and after pruning.

Below them are a gallery of the members, the kappa-error diagram, and one pair in detail.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ensviz.experiment.viewing.summary import keep_text
from ensviz.figures.curve import curve_panel
from ensviz.figures.diagram import Diagram
from ensviz.figures.kappa import diagram_panels
from ensviz.figures.scene import Frame, Panel, Readout, Scene, Slider
from ensviz.figures.style import HIGHLIGHT, INK, PAPER
from ensviz.pruning import get_method
from ensviz.pruning.votes import Selection, predict_many
from ensviz.teaching.playground.gallery import gallery_panel
from ensviz.teaching.playground.pair import pair_panel
from ensviz.teaching.playground.pictures import DISAGREE, dots, hatching, plane, votes_over_plane
from ensviz.teaching.playground.problem import ToyProblem

# The first two rows fill the screen, and the pair lies below.
_TOP, _GALLERY, _PAIR = 0.615, 0.385, 0.95


def regions_scene(problem: ToyProblem) -> Scene:
    """Build the "Decision regions" scene. It holds every size, so it serves every ratio."""
    screen, method = problem.screen, problem.method
    sizes = screen.curves[method.id].sizes.tolist()
    if method.own_size:
        sizes = [len(problem.selection(1))]
    selections = _shared([problem.selection(size) for size in sizes])
    slider = Slider(
        "Keep", sizes, [keep_text(screen, size) for size in sizes], seconds_per_step=0.15
    )
    return Scene(
        [
            *_vote_panels(problem, selections),
            _curve(problem, sizes),
            gallery_panel(problem, selections, _GALLERY),
            *_pair_panels(problem, sizes),
        ],
        None if method.own_size else slider,
        headlines=[_headline(problem, size) for size in sizes],
        readouts=_readouts(problem, sizes, selections),
    )


def error_comparison(problem: ToyProblem, size: int) -> str:
    """Compare pruned and full error, such as "test error 4.1%, against 7.0% for all 100"."""
    error, full = f"{problem.error(size):.1%}", f"{problem.screen.full_score():.1%}"
    loses = problem.error(size) > problem.screen.full_score() and error != full
    against = "worse than" if loses else "against"
    return f"test error {error}, {against} {full} for all {problem.n_members}"


def trees(count: int) -> str:
    """Return a count of trees in words, such as "1 tree" or "3 trees"."""
    return f"{count} tree{'s' * (count != 1)}"


def _headline(problem: ToyProblem, size: int) -> str:
    kept = len(problem.selection(size))
    verb = "chooses to keep" if problem.method.own_size else "stops at" if kept < size else "keeps"
    return f"{problem.method.label} {verb} {trees(kept)}: {error_comparison(problem, size)}"


def _shared(selections: list[Selection]) -> list[Selection]:
    """Make equal selections the same object, so that their picture is drawn only once."""
    first: dict[bytes, Selection] = {}
    return [first.setdefault(s.members.tobytes() + s.weights.tobytes(), s) for s in selections]


def _vote_panels(problem: ToyProblem, selections: Sequence[Selection]) -> list[Panel]:
    distinct = list(dict.fromkeys(selections))
    votes = votes_over_plane(problem, [problem.full_selection, *distinct])
    full = next(votes)
    marks: dict[Selection, Frame] = {}
    frames: dict[Selection, Frame] = {}
    for selection, vote in zip(distinct, votes, strict=True):
        marks[selection] = {"layout.images.1.source": hatching(vote.winner != full.winner)}
        frames[selection] = {
            **marks[selection],
            "layout.images.0.source": vote.picture(),
            "title": f"Pruned to {trees(len(selection))}",
        }
    rows = problem.choices.dots
    chart = plane(dots(problem, rows), [full.picture(), hatching(full.winner != full.winner)])
    left = Panel(
        "full",
        chart,
        f"All {problem.n_members} trees vote",
        f"Faint: near tie. Dots: {rows} points.",
        span=4,
        height_fraction=_TOP,
        max_aspect_ratio=1,
        frames=[marks[selection] for selection in selections],
    )
    caption = "Hatched: where the two votes disagree."
    return [
        left,
        replace(left, id="pruned", caption=caption, frames=[frames[s] for s in selections]),
    ]


def _curve(problem: ToyProblem, sizes: Sequence[int]) -> Panel:
    panel = curve_panel(problem.screen, sizes, _TOP)
    # The readouts above are its legend.
    panel.figure.update_layout(showlegend=False, margin={"l": 36, "r": 6}, yaxis_title=None)
    caption = "Below the dashed line, fewer beat all."
    return replace(panel, title="Test error", caption=caption, span=4, max_aspect_ratio=1)


def _readouts(
    problem: ToyProblem, sizes: Sequence[int], selections: Sequence[Selection]
) -> list[Readout]:
    screen, test = problem.screen, problem.screen.fold.votes("test")
    right = predict_many(test, [problem.full_selection, *selections]) == test.truth
    fixed, broken = (right[1:] & ~right[0]).sum(axis=1), (right[0] & ~right[1:]).sum(axis=1)
    unpruned = get_method("unpruned")
    readouts = [
        Readout(
            problem.method.label, problem.method.colour, [f"{problem.error(k):.1%}" for k in sizes]
        ),
        Readout(
            unpruned.label,
            unpruned.colour,
            [
                f"{screen.outcome(unpruned.id, len(each)).score:.1%} with the first {len(each)}"
                for each in selections
            ],
        ),
        Readout(
            f"Of {test.n_rows:,} test points, pruning",
            DISAGREE,
            [f"mends {a:,} and spoils {b:,}" for a, b in zip(fixed, broken, strict=True)],
        ),
    ]
    return readouts[::2] if problem.method is unpruned else readouts


def _pair_panels(problem: ToyProblem, sizes: Sequence[int]) -> list[Panel]:
    """Return the kappa-error diagram and the picked pair, which by default is the least alike."""
    diagram = Diagram(problem.screen)
    pairs, lowest = diagram.pairs, np.argmin(diagram.pairs.kappa)
    pair = problem.choices.pair or (int(pairs.first[lowest]), int(pairs.second[lowest]))
    standard, _ = diagram_panels(problem.screen, problem.method, sizes, _PAIR)
    spot = {"x": diagram.kappa[pair], "y": diagram.errors[list(pair)].mean()}
    standard.figure.add_annotation(
        **spot,
        text=f"{pair[0]} and {pair[1]}",
        ax=45 if spot["x"] < np.mean(diagram.x_range) else -45,
        ay=35 if spot["y"] > np.mean(diagram.y_range) else -35,
        arrowhead=2,
        arrowwidth=1.5,
        arrowcolor=INK,
        bgcolor=PAPER,
        bordercolor=HIGHLIGHT,
        borderwidth=2,
    )
    title = "Kappa-error diagram" + ": click a pair" * problem.pairs_clickable
    distinct = {id(frame): {**frame, "title": title} for frame in standard.frames}
    return [
        replace(
            standard,
            caption="A dot is a pair. Low is accurate, left is diverse.",
            span=5,
            frames=[distinct[id(frame)] for frame in standard.frames],
            clickable=problem.pairs_clickable,
        ),
        pair_panel(problem, pair, _PAIR),
    ]
