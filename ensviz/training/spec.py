"""Define which ensemble to train: its kind, its base learner and, for trees, their depth."""

from dataclasses import dataclass
from numbers import Integral

from ensviz._utils.errors import InputError, unknown
from ensviz.training.learners import LEARNERS, Learner, Parameters, get_learner

KINDS = {
    "bagging": "Bagging",
    "random-subspace": "Random subspace",
    "random-forest": "Random forest",
    "extra-trees": "Extra trees",
    "adaboost": "AdaBoost",
}
# Its trees add up to one score and do not vote, so it can be compressed but not pruned.
GRADIENT_BOOSTING = "gradient-boosting"
ALL_KINDS = KINDS | {GRADIENT_BOOSTING: "Gradient boosting"}
_FORESTS = ("random-forest", "extra-trees")


def learners_for(kind: str) -> tuple[str, ...]:
    """Return the ids of the base learners that this kind of ensemble can use."""
    if kind == GRADIENT_BOOSTING:
        return ("tree",)
    if kind not in KINDS:
        raise unknown("ensemble", kind, KINDS)
    return tuple(n for n in LEARNERS if kind not in _FORESTS or get_learner(n).makes_forests)


@dataclass(frozen=True)
class EnsembleSpec:
    """Describe an ensemble by ids from `ALL_KINDS` and `LEARNERS`, and check that they fit."""

    kind: str = "bagging"
    learner: str = "tree"
    depth: int | None = None  # None grows trees in full

    def __post_init__(self) -> None:
        allowed = learners_for(self.kind)
        if self.base.id not in allowed:
            raise InputError(f"The {self.kind} ensemble is made of trees, not {self.learner}.")
        if self.depth is None:
            return
        if not self.base.has_depth:
            raise InputError(f"Only the tree learner has a depth to set, not {self.learner}.")
        if isinstance(self.depth, bool) or not isinstance(self.depth, Integral) or self.depth < 1:
            raise InputError(f"The depth must be a whole number from 1 up, not {self.depth!r}.")

    @property
    def base(self) -> Learner:
        """Return the base learner's entry in the registry."""
        return get_learner(self.learner)

    @property
    def parameters(self) -> Parameters:
        """Return the settings that this kind of ensemble passes to its base learner."""
        return Parameters(self.depth, self.is_forest, self.kind == "extra-trees")

    @property
    def grows_trees(self) -> bool:
        """Return whether the members are decision trees."""
        return self.base.is_tree

    @property
    def is_forest(self) -> bool:
        """Return whether this is a random forest or extra trees."""
        return self.kind in _FORESTS

    def check_prunable(self) -> None:
        """Raise InputError unless the members vote."""
        if self.kind == GRADIENT_BOOSTING:
            raise InputError(
                "Gradient boosting's trees do not vote, so they cannot be pruned: shrink such a "
                "model with compress, or in the dashboard's view “As you would ship it”."
            )

    @property
    def is_boosted(self) -> bool:
        """Return whether the members are trained in sequence by AdaBoost."""
        return self.kind == "adaboost"
