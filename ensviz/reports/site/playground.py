"""Build the site's Playground page, for a grid of settings."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product

from ensviz._utils.cache import Cache
from ensviz._utils.errors import InputError
from ensviz.figures.scene import Scene
from ensviz.reports.site.choice_tree import FIGURE, DataFile, Leaf, LinkedScene, Pick, control
from ensviz.teaching.playground.problem import make_problem
from ensviz.teaching.playground.scenes import default_method, methods_of, scene_of
from ensviz.teaching.playground.view import OPTIONS, PlaygroundView

NOISES, DEPTHS = (0.1, 0.2), (4, 8)
# These views accept any method, so the site offers two. The other views offer all of theirs.
_SAMPLE_METHODS = dict.fromkeys(("regions", "wheel"), ("eigcons", "cs-omp"))

BODY = (
    f"<div class='toolbar'>{control('view', 'View', 'tabs')}{control('shape', 'Data', 'select')}"
    f"{control('noise', 'Noise')}{control('depth', 'Tree depth')}</div><div data-leaf></div>"
)
RESETS = {"view": ["step", "method"], "method": ["step"]}


def leaves(shape: str, seed: int) -> Iterator[Leaf]:
    """Yield a state of the playground for each noise, depth, view and method, on one shape."""
    for noise, depth in product(NOISES, DEPTHS):
        cache = Cache()
        for view in OPTIONS["view"]:
            choices = PlaygroundView(view, shape, noise, depth=depth, seed=seed)
            scenes = dict(_scenes(choices, cache))
            labels = {name: methods_of(view)[name] for name in scenes}
            for method, scene in scenes.items():
                yield _leaf(replace(choices, method=method), scene, labels)


def _scenes(choices: PlaygroundView, cache: Cache) -> Iterator[tuple[str, Scene]]:
    """Yield each method's scene, skipping methods that cannot run with these settings."""
    for method in _SAMPLE_METHODS.get(choices.view, methods_of(choices.view)):
        with suppress(InputError):
            problem = make_problem(replace(choices, method=method), method, cache)
            yield method, scene_of(replace(problem, pairs_clickable=False))


def _leaf(choices: PlaygroundView, scene: Scene, labels: dict[str, str]) -> Leaf:
    scene = replace(scene, menu=scene.menu and replace(scene.menu, options=labels))
    if choices.view == "regions" and scene.slider is not None:
        ratios = [size / choices.members for size in scene.slider.values]
        shown = LinkedScene(scene, choices.size, "ratio", ratios, menu="method")
    else:
        shown = LinkedScene(scene, choices.step, "step", menu="method")
    view, method, usual = choices.view, str(choices.method), PlaygroundView()
    picks = [
        Pick("view", view, OPTIONS["view"][view], view == usual.view),
        Pick("shape", choices.shape, OPTIONS["shape"][choices.shape]),
        Pick("noise", str(choices.noise), str(choices.noise), choices.noise == usual.noise),
        Pick("depth", str(choices.depth), str(choices.depth), choices.depth == usual.depth),
        Pick("method", method, labels[method], method == default_method(view)),
    ]
    return Leaf("playground", picks, DataFile.of(FIGURE, shown))
