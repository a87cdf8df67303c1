"""Define `Experiment`, the settings that say what to train, how to prune and how to score."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from ensviz._utils.errors import InputError
from ensviz.experiment.fields import Checked, check_range
from ensviz.experiment.own_model import AnyModelData, ModelData
from ensviz.pruning import get_method
from ensviz.pruning.metrics import METRICS
from ensviz.tables import Dataset
from ensviz.training.spec import EnsembleSpec

MAX_MEMBERS = 2000


@dataclass(frozen=True)
class Experiment(Checked):
    """Hold every setting that affects the results, and no other, so that it is a cache key.

    The field names are public: they are also the keywords, the flags and the URL parameters.
    """

    data: str = "tic-tac-toe"
    # The ensemble and the protocol: a change here may need training.
    ensemble: str = "bagging"
    learner: str = "tree"
    depth: int | None = None
    members: int = 100
    seed: int = 0
    splits: str = "six"
    shares: tuple[int, int, int] = (1, 1, 1)  # training : pruning : test
    prune_on: str = "held-out"
    fair: bool = True  # also train on the pruning rows, for the fair baseline
    # Pruning.
    methods: tuple[str, ...] = ("eigcons", "oo", "epic", "cs-omp", "unpruned")
    solver: str = "direct"  # the solver that EigCons uses
    auto_size: bool = False  # also find each method's size="auto"
    vote: str = "hard"  # whether members give a label each, or their probabilities
    # These (method, size) pairs are computed besides the usual curves. Not public: `at` sets it.
    extra: tuple[tuple[str, int], ...] = ()
    # Whether to score the probabilities too. Not public: `scoring` sets it.
    all_metrics: bool = False
    # The metric whose changes get intervals, and whether it also gets a recommended size for each
    # method. Not public: `judging` sets them.
    judged_metric: str | None = None
    recommends: bool = False

    CHOICES: ClassVar[Mapping[str, Mapping[str, str]]] = {
        "splits": {"six": "6 splits", "one": "1 split"},
        "prune_on": {"held-out": "Held-out", "training": "Training"},
        "vote": {"hard": "Hard", "soft": "Soft"},
        "solver": {"direct": "Direct", "power": "Algorithm 1"},
    }
    RANGES: ClassVar[Mapping[str, tuple[int, int]]] = {
        "members": (2, MAX_MEMBERS),
        "depth": (1, 50),
        "seed": (0, 2**32 - 1),
    }

    def __post_init__(self) -> None:
        # Lists, as JSON gives them back, become tuples: an experiment must hash.
        methods = (self.methods,) if isinstance(self.methods, str) else self.methods
        object.__setattr__(self, "methods", tuple(dict.fromkeys(methods)))
        object.__setattr__(self, "shares", tuple(self.shares))
        super().__post_init__()
        for method in self.methods:
            get_method(method)
        if len(self.shares) != 3:
            raise InputError("The shares must be three numbers: training, pruning and test.")
        for share in self.shares:
            check_range("each share", share, 1, 100)
        _ = self.spec

    @property
    def spec(self) -> EnsembleSpec:
        """Return the settings that describe the ensemble to train."""
        return EnsembleSpec(self.ensemble, self.learner, self.depth)

    @property
    def methods_to_run(self) -> tuple[str, ...]:
        """Return the ids in `methods`, followed by any others that `extra` needs."""
        return tuple(dict.fromkeys((*self.methods, *(method for method, _ in self.extra))))

    @property
    def unpruned(self) -> Self:
        """Return a copy that only trains and scores the full ensemble."""
        extras: dict[str, Any] = {"fair": False, "auto_size": False, "recommends": False}
        return replace(self, methods=(), extra=(), solver="direct", **extras)

    def options_for(self, method: str) -> dict[str, Any]:
        """Return the keyword options that this experiment passes to a method."""
        return {"solver": self.solver} if method == "eigcons" else {}

    def at(self, size: int, *others: tuple[str, int]) -> Self:
        """Return a copy that also computes each method at `size`, and each pair in `others`.

        Most methods are computed at every size anyway. The copy then equals this experiment, and so
        shares its cached results.
        """
        wanted = {*((method, size) for method in self.methods), *others}
        missing = (
            (method, size)
            for method, size in wanted
            if method not in self.methods
            or size not in get_method(method).curve_sizes(self.members)
        )
        return replace(self, extra=tuple(sorted(missing)))

    def scoring(self, metric: str) -> Self:
        """Return a copy that computes `metric`. The metrics of labels are always computed."""
        return replace(self, all_metrics=METRICS[metric].of_probabilities)

    def judging(self, metric: str, recommends: bool = False) -> Self:
        """Return a copy that computes `metric`, with an interval for each change in it."""
        return replace(self.scoring(metric), judged_metric=metric, recommends=recommends)

    @property
    def needs_probabilities(self) -> bool:
        """Return whether the vote or any method needs the members' probabilities."""
        return self.vote == "soft" or any(get_method(m).needs_proba for m in self.methods_to_run)

    def on(self, dataset: Dataset) -> Self:
        """Return this experiment adjusted to `dataset`.

        A table of predictions or a fitted model fixes the number of members. Nothing is trained
        then, so pruning uses held-out rows and there is no fair baseline.
        """
        if trains_on(dataset):
            return self
        if isinstance(dataset, AnyModelData) and not isinstance(dataset, ModelData):
            raise InputError("This model has no members that vote, so it can only be compressed.")
        members = (
            len(dataset.ensemble.voters) if isinstance(dataset, ModelData) else dataset.X.shape[1]
        )
        return replace(self, members=members, prune_on="held-out", fair=False)


def trains_on(dataset: Dataset) -> bool:
    """Return whether an ensemble must be trained, as the data bring no votes or model."""
    return not (dataset.holds_votes or isinstance(dataset, AnyModelData))
