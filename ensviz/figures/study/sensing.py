"""Draw the kappa-error diagrams for the reproduction of the compressed-sensing paper."""

from dataclasses import replace

from ensviz.experiment import Screen
from ensviz.figures.kappa import diagram_panels
from ensviz.figures.scene import Scene
from ensviz.pruning import get_method

DIAGRAMS_NOTE = (
    "500 bagged C4.5 trees on diabetes, pruned by CS-OMP until no tree improves the fit. Our "
    "copy of the paper lacks the formula for the roulette wheel, so the wheel is our reading."
)


def diagrams_scene(screen: Screen) -> Scene:
    """Return CS-OMP's two diagrams, for the number of members that the view keeps."""
    panels = diagram_panels(screen, get_method("cs-omp"), [screen.view.size])
    return Scene([replace(panel, height_px=460) for panel in panels])
