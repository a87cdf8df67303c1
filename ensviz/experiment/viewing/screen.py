"""Combine a `Result` with a `View`, to give the numbers that pages, figures and reports show."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ensviz._utils.arrays import Ints, Labels
from ensviz._utils.lazy import cached_property
from ensviz.evaluation.scores import Metric
from ensviz.experiment.fold import Fold
from ensviz.experiment.paths import Curve
from ensviz.experiment.result import FAIR_LABEL, FULL_LABEL, Result
from ensviz.experiment.runner import run
from ensviz.experiment.spec import Experiment
from ensviz.experiment.viewing.view import View
from ensviz.pruning import Method, get_method
from ensviz.pruning.metrics import METRICS
from ensviz.pruning.votes import Selection
from ensviz.tables import Dataset, shared_dataset
from ensviz.tables.wording import quoted

Runner = Callable[[Experiment, Dataset], Result]
_IMBALANCED = 0.2  # classes are imbalanced if fewer rows than this lie outside the largest


class Majority(NamedTuple):
    """Describe the baseline that always predicts the largest class."""

    label: str
    error: float

    @classmethod
    def of(cls, labels: Labels, truth: Ints, tests: Sequence[Ints]) -> Self:
        """Find the largest class among the codes `truth`, and its mean error over `tests`."""
        code = int(np.bincount(truth).argmax())
        return cls(str(labels[code]), float(np.mean([np.mean(truth[at] != code) for at in tests])))

    def note(self, metric: str) -> str:
        """Return a sentence if `metric` is the error, and this class makes that say little."""
        if metric != "error" or self.error >= _IMBALANCED:
            return ""
        return (
            f"The classes are imbalanced: always predicting {quoted(self.label)} errs on only "
            f"{self.error:.1%} of the rows, so error hides the rarer classes."
        )


@dataclass(frozen=True)
class Outcome:
    """Summarise one method at one size, averaged over the splits."""

    method: Method
    kept: float  # the mean number of members actually kept
    score: float
    spread: float | None  # the standard deviation between splits; None for a single split
    change: float  # the score minus the full ensemble's
    size: int  # the requested size
    stopped: bool  # whether the method had stopped adding members before this size
    nodes: float  # the mean over the splits, or 0 where the members are not trees
    # Half the width of the change's 95% interval. None on the pruning rows, or for too few rows.
    margin: float | None

    @property
    def interval(self) -> tuple[float, float] | tuple[None, None]:
        """Return the ends of the change's 95% interval."""
        change, margin = self.change, self.margin
        return (None, None) if margin is None else (change - margin, change + margin)


@dataclass(frozen=True, eq=False)
class Screen(Result):
    """Extend a `Result` with the display settings in `view`.

    A screen is cheap to build, so a change of ratio or metric just builds another.
    """

    view: View

    @classmethod
    def run(
        cls,
        view: View,
        dataset: Dataset | None = None,
        runner: Runner = run,
        recommends: bool = False,
    ) -> Self:
        """Run the experiment that `view` needs, on `dataset` or else the bundled one it names.

        With `recommends`, each method is also rehearsed, so that a size can be recommended.
        """
        dataset = view.grouped(shared_dataset(view.experiment.data) if dataset is None else dataset)
        result = runner(view.to_run(dataset, recommends), dataset)
        # The data or the server may override these settings, and the view must record what ran.
        ran = {name: getattr(result.experiment, name) for name in ("members", "prune_on", "splits")}
        return cls(**vars(result), view=view.replaced(**ran))

    def key(self, *ignored: str) -> Hashable:
        """Return a cache key for this screen that omits the view's fields in `ignored`."""
        view = tuple(item for item in vars(self.view).items() if item[0] not in ignored)
        return self.experiment, self.dataset.fingerprint, self.dataset.group_name, view

    @property
    def focus(self) -> Method | None:
        """Return the method that the headline, the diagrams and the model download show.

        It is the one that the user picked, or else the first. It is never chosen by its test score.
        """
        asked = [method for method in self.methods if method.id == self.view.show]
        return next(iter(asked + self.methods), None)

    @property
    def metric(self) -> Metric:
        """Return the metric that the view shows."""
        return METRICS[self.view.metric]

    @property
    def split(self) -> int:
        """Return the index of the split that the diagrams show, counted from 0."""
        return min(self.view.split, len(self.folds)) - 1

    @property
    def fold(self) -> Fold:
        """Return the fold that the diagrams show."""
        return self.folds[self.split]

    def selection(self, method: str, size: int | None = None) -> Selection:
        """Return a method's selection on the displayed split, by default at the view's size."""
        return self.curves[method].selection(self.split, size or self.view.size)

    def full_score(self, rows: str | None = None) -> float:
        """Return the full ensemble's mean score, by default on the view's rows."""
        return float(self.full.scores(self.view.metric, rows or self.view.rows).mean())

    def baselines(self, rows: str | None = None) -> dict[str, tuple[float, float | None]]:
        """Return the mean and standard deviation of each baseline's score, by label.

        The baselines are the full ensemble and, on the test rows, the fair baseline.
        """
        metric, rows = self.view.metric, rows or self.view.rows
        scores = {FULL_LABEL: self.full.scores(metric, rows)[:, 0]}
        if self.fair is not None and rows == "test":
            scores[FAIR_LABEL] = self.fair.scores(metric)[:, 0]
        return {
            name: (float(each.mean()), float(each.std(ddof=1)) if len(each) > 1 else None)
            for name, each in scores.items()
        }

    def outcomes(self, method: str, rows: str | None = None, auto: bool = False) -> list[Outcome]:
        """Return a method's outcome at each size on its curve, or at its automatic size."""
        curve = (self.auto if auto else self.curves)[method]
        return self._outcomes(method, curve, rows, slice(None))

    def outcome(self, method: str, size: int | None = None, rows: str | None = None) -> Outcome:
        """Return a method's outcome at one size, by default the view's."""
        index = self.curves[method].index(size or self.view.size)
        return self._outcomes(method, self.curves[method], rows, slice(index, index + 1))[0]

    @property
    def pin(self) -> Outcome | None:
        """Return the outcome that the user pinned for comparison, or None."""
        pinned = self.view.pinned
        return self.outcome(*pinned) if pinned and pinned[0] in self.curves else None

    def _outcomes(self, method: str, curve: Curve, rows: str | None, part: slice) -> list[Outcome]:
        scores = curve.scores(self.view.metric, rows or self.view.rows)[:, part]
        means, blank = scores.mean(axis=0), [None] * scores.shape[1]
        sizes = curve.sizes[part]
        columns = (
            curve.kept[:, part].mean(axis=0).tolist(),
            means.tolist(),
            scores.std(axis=0, ddof=1).tolist() if len(scores) > 1 else blank,
            (means - self.full_score(rows)).tolist(),
            sizes.tolist(),
            (sizes > curve.last_change).tolist(),
            curve.nodes[:, part].mean(axis=0).tolist(),
            self.margins(curve, rows, part),
        )
        about = get_method(method)
        return [Outcome(about, *each) for each in zip(*columns, strict=True)]

    def margins(
        self, curve: Curve, rows: str | None = None, part: slice = np.s_[:]
    ) -> list[float | None]:
        """Return half the width of the change's interval at each size, or None if it has none.

        The pruning rows get none, because they chose the members.
        """
        if curve.margins is None or (rows or self.view.rows) != "test":
            return [None] * len(curve.sizes[part])
        return [None if math.isnan(each) else each for each in curve.margins[part].tolist()]

    def recommended_size(self, method: str) -> int | None:
        """Return the size to ask of a method, for a loss within the view's tolerance, or None."""
        rehearsal = self.rehearsals.get(method)
        return None if rehearsal is None else rehearsal.size_within(self.view.tolerance)

    @cached_property
    def majority(self) -> Majority:
        """Return the largest class, and the test error of always predicting it."""
        tests = [fold.split.test for fold in self.folds]
        return Majority.of(self.fold.labels, self.fold.truth, tests)

    @property
    def has_trees(self) -> bool:
        """Return whether the members are decision trees."""
        return bool(self.full.nodes.any())

    def bytes(self, outcome: Outcome | None = None) -> float:
        """Estimate the mean size in bytes of an outcome's trees, or of the full ensemble.

        This is their size when pickled as a scikit-learn model.
        """
        # Imported here, as the first screen needs neither this nor the exporters behind it.
        from ensviz.experiment.model_downloads import pickle_bytes

        whole = self.full.nodes.mean(), self.experiment.members
        nodes, trees = whole if outcome is None else (outcome.nodes, outcome.kept)
        return pickle_bytes(self.folds[0], nodes, trees)

    def cost(self, method: str, size: int) -> tuple[float | None, float | None]:
        """Return the mean number of nodes kept, and the mean seconds to predict 1,000 rows.

        Each is None where it does not apply.
        """
        curve = self.curves[method]
        index = curve.index(size)
        seconds = [
            fold.pool.seconds[path.members[index]].sum()
            for fold, path in zip(self.folds, curve.paths, strict=True)
            if fold.pool is not None
        ]
        nodes = float(curve.nodes[:, index].mean()) or None
        return nodes, float(np.mean(seconds)) if seconds else None
