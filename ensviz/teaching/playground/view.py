"""Hold the state of the Playground page, which its URL carries."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from ensviz._utils.errors import InputError
from ensviz.experiment import Experiment
from ensviz.experiment.viewing.links import PageView
from ensviz.model.sizes import count_for
from ensviz.pruning import get_method
from ensviz.teaching.playground.shapes import SHAPES
from ensviz.training import KINDS, learners_for

POINTS_UNIT = 50
# For each setting, the label of each of its values.
OPTIONS: Mapping[str, Mapping[str, str]] = {
    "view": {
        "vote": "Voting",
        "regions": "Decision regions",
        "eigcons": "EigCons",
        "sensing": "Compressed sensing",
        "ordering": "Ordering",
        "wheel": "Roulette wheel",
    },
    "shape": {name: title for name, (title, _, _) in SHAPES.items()},
    "ensemble": KINDS,
    "learner": {"tree": "CART", "c45": "C4.5"},
    "dots": {"training": "Training", "pruning": "Pruning", "test": "Test"},
}
STEP_VIEWS = ("eigcons", "sensing", "ordering", "wheel")  # each follows a method to one size
RANGES: Mapping[str, tuple[float, float]] = {
    "noise": (0.0, 0.4),
    "label_noise": (0.0, 0.4),
    "points": (POINTS_UNIT, 10 * POINTS_UNIT),
    "depth": (1, 12),
    "members": (2, 100),
    "seed": Experiment.RANGES["seed"],
    "step": (0, 10_000),
}


def _read_pair(text: str) -> tuple[int, int]:
    first, second = sorted(map(int, text.split(",")))
    return first, second


@dataclass(frozen=True)
class PlaygroundView(PageView):
    """Every setting that decides what the playground shows."""

    view: str = "regions"
    shape: str = "moons"
    noise: float = 0.1
    label_noise: float = 0.0
    points: int = 200  # for training, and as many again for pruning
    ensemble: str = "bagging"
    depth: int = 4
    members: int = 100
    seed: int = 0
    method: str | None = None  # None means the view's default method
    ratio: float = 0.2
    dots: str = "pruning"  # the points drawn over the regions
    pair: tuple[int, int] | None = None  # picked in the kappa-error diagram
    step: int = 0  # the current step of a step-by-step view
    learner: str = "tree"

    CHOICES = OPTIONS
    RANGES = RANGES
    ALWAYS = ("view", "shape", "noise", "points", "depth", "members", "seed", "ratio")
    READERS: ClassVar[Mapping[str, Callable[[str], Any]]] = {"ratio": float, "pair": _read_pair}

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.points % POINTS_UNIT:
            raise InputError(f"Points must be a multiple of {POINTS_UNIT}.")
        if self.method is not None:
            get_method(self.method)
        count_for(self.ratio, self.members)
        if self.pair and not 0 <= self.pair[0] < self.pair[1] < self.members:
            raise InputError(
                f"The pair must be two different members from 0 to {self.members - 1}."
            )

    @property
    def size(self) -> int:
        """Return the number of members that the ratio keeps."""
        return count_for(self.ratio, self.members)

    @property
    def grows_c45(self) -> bool:
        """Return whether the members are C4.5 trees, which take no depth. Forests use CART."""
        return self.learner == "c45" and "c45" in learners_for(self.ensemble)

    def changed(self, **changes: Any) -> Self:
        """Return these settings with `changes`.

        The picked pair is cleared if the ensemble changes, and the step returns to 0 if the view or
        the method does.
        """
        if replace(replace(self, pair=None), **changes).trees != self.trees:
            changes.setdefault("pair", None)
        if changes.keys() & {"view", "method"}:
            changes.setdefault("step", 0)
        return replace(self, **changes)

    @property
    def trees(self) -> Self:
        """Return these settings with those that do not affect training at their defaults.

        Two results are equal exactly when the settings give the same ensemble.
        """
        shown = ("view", "method", "ratio", "dots", "pair", "step")
        return replace(self, **{name: getattr(PlaygroundView, name) for name in shown})
