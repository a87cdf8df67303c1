"""List the playground's views, with the methods that each can show, and build their scenes."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace

from ensviz._utils.cache import Cache
from ensviz._utils.errors import NotApplicableError
from ensviz.figures.scene import Menu, Scene
from ensviz.pruning import METHODS, get_method
from ensviz.teaching.playground.problem import ToyProblem, make_problem
from ensviz.teaching.playground.regions import regions_scene
from ensviz.teaching.playground.steps.eigcons import eigcons_scene
from ensviz.teaching.playground.steps.ordering import ORDERINGS, ordering_scene
from ensviz.teaching.playground.steps.sensing import PURSUITS, sensing_scene
from ensviz.teaching.playground.steps.wheel import wheel_scene
from ensviz.teaching.playground.view import STEP_VIEWS, PlaygroundView
from ensviz.teaching.playground.vote import vote_scene


@dataclass(frozen=True)
class _View:
    scene: Callable[[ToyProblem], Scene]
    default: str
    methods: Collection[str]
    others: str = ""  # why the view cannot show other methods


_VIEWS: Mapping[str, _View] = {
    "vote": _View(
        vote_scene, "unpruned", ["unpruned"], "prunes the trees, and here all of them vote"
    ),
    "regions": _View(regions_scene, "eigcons", METHODS),
    "eigcons": _View(eigcons_scene, "eigcons", ["eigcons"], "takes other steps"),
    "sensing": _View(sensing_scene, "cs-omp", PURSUITS, "does not fit the labels tree by tree"),
    "ordering": _View(
        ordering_scene, "reduce-error", ORDERINGS, "does not rank the trees by a score, once each"
    ),
    "wheel": _View(wheel_scene, "cs-omp", METHODS),
}


def default_method(view: str) -> str:
    """Return the id of the method that a view shows unless another is chosen."""
    return _VIEWS[view].default


def methods_of(view: str) -> dict[str, str]:
    """Return the label of each method that a view can show, by the method's id."""
    methods = map(get_method, _VIEWS[view].methods)
    return {each.id: each.label for each in methods if not each.needs_trees}


def problem_for(choices: PlaygroundView, cache: Cache) -> tuple[ToyProblem, str]:
    """Return the problem for these settings, and a notice for the user or "".

    If the view cannot show the chosen method, its default method is used, and the notice says why.
    """
    view = _VIEWS[choices.view]
    method, why = choices.method or view.default, ""
    instead = f"This view shows {get_method(view.default).label} instead."
    if method not in view.methods:
        method, why = view.default, f"{get_method(method).label} {view.others}. {instead}"
    try:
        return make_problem(choices, method, cache), why
    except NotApplicableError as error:
        return make_problem(choices, view.default, cache), f"{error} {instead}"


def scene_choices(problem: ToyProblem) -> PlaygroundView:
    """Return the problem's settings, with those that its scene ignores at their defaults.

    The result is the scene's cache key.
    """
    choices = replace(problem.choices, method=problem.method.id, step=0)
    if choices.view not in STEP_VIEWS:
        choices = replace(choices, ratio=PlaygroundView.ratio)
    if choices.view != "regions":
        choices = replace(choices, dots=PlaygroundView.dots, pair=None)
    return choices


def scene_of(problem: ToyProblem) -> Scene:
    """Build the scene of the problem's view, with a menu of the methods that it can show."""
    view, labels = _VIEWS[problem.choices.view], methods_of(problem.choices.view)
    menu = Menu("Method", labels, problem.method.id) if len(labels) > 1 else None
    return replace(view.scene(problem), menu=menu, meta=scene_choices(problem).to_query())
