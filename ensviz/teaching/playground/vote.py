"""Build the playground's simplest view: each tree on its own, beside the vote of the trees."""

import numpy as np

from ensviz.figures.scene import Frame, Panel, Scene, Slider
from ensviz.tables.wording import counted
from ensviz.teaching.playground.gallery import first_trees_panel
from ensviz.teaching.playground.pictures import dots, plane, votes_over_plane
from ensviz.teaching.playground.problem import ToyProblem

_HEIGHT = 0.97


def vote_scene(problem: ToyProblem) -> Scene:
    """Build the "Voting" scene, in which the trees join the vote one at a time. None is pruned."""
    sizes = range(1, problem.n_members + 1)
    mean_errors = np.cumsum(problem.screen.fold.errors("test")) / sizes
    return Scene(
        [first_trees_panel(problem, sizes, _HEIGHT), _vote_panel(problem, sizes)],
        Slider("Voters", sizes, [counted(k, "tree") for k in sizes], True, 0.15),
        [_headline(k, problem.error(k), own) for k, own in zip(sizes, mean_errors, strict=True)],
    )


def _headline(size: int, error: float, mean_error: float) -> str:
    if size == 1:
        return f"One tree gets {error:.1%} of new points wrong"
    return (
        f"The vote of {size} trees gets {error:.1%} of new points wrong. "
        f"Alone, they average {mean_error:.1%}"
    )


def _vote_panel(problem: ToyProblem, sizes: range) -> Panel:
    votes = votes_over_plane(problem, [problem.selection(size) for size in sizes])
    frames: list[Frame] = [
        {"layout.images.0.source": vote.picture(), "title": f"The vote of {counted(size, 'tree')}"}
        for size, vote in zip(sizes, votes, strict=True)
    ]
    chart = plane(dots(problem, "training"), [frames[0]["layout.images.0.source"]])
    caption = "Dots: training points. Faint colour: a close vote."
    return Panel("vote", chart, "", caption, 6, _HEIGHT, frames, max_aspect_ratio=1)
