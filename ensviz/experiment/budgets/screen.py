"""Combine the trials of all the splits with a `View`, to give the numbers that the page shows."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from ensviz._utils.arrays import Ints
from ensviz._utils.errors import InputError
from ensviz._utils.lazy import cached_property
from ensviz._utils.progress import stage
from ensviz.evaluation.scores import Estimate, Metric
from ensviz.experiment.budgets.applicability import IN_TARGET_UNITS, metrics_for
from ensviz.experiment.budgets.scoring import rehearsal_of, score, truth_of
from ensviz.experiment.budgets.trials import Candidate, Trial, Trials
from ensviz.experiment.paired import margin_function
from ensviz.experiment.viewing.changes import Changes, feature_use_table
from ensviz.experiment.viewing.screen import Majority
from ensviz.experiment.viewing.view import View
from ensviz.tables import Dataset

# Takes a label and the work of a slow part. If it returns False, the screen goes without that part.
IsReady = Callable[[str, Callable[[], object]], bool]


class BudgetOutcome(NamedTuple):
    """One kind of model at one budget, averaged over the splits."""

    n_bytes: float
    n_trees: float
    n_leaves: float
    score: float
    change: float  # the score minus that of the model that it is compared with
    margin: float | None  # half the width of the change's 95% interval


@dataclass(frozen=True, eq=False)
class BudgetScreen:
    """The compressed and the retrained models at every budget, under a view's metric."""

    view: View
    source: Trials
    trials: Sequence[Trial]  # for the first split alone, until the others are ready
    rehearsal: Trial | None  # the trial inside the first split that chooses the recommended budget

    @classmethod
    def run(cls, view: View, source: Trials, is_ready: IsReady = lambda *_: True) -> Self:
        """Compute the screen, or as much of it as `is_ready` allows."""
        count, extra = len(source.splits), view.max_bytes or None

        def run_splits(count: int) -> list[Trial]:
            found = []
            for index in range(count):
                with stage(None, index, count):
                    found.append(source.trial(index, extra))
            return found

        trials, rehearsal = run_splits(1), None
        if not trials[0].compressed:
            raise InputError(
                "The model is too small to be compressed: give it more or deeper trees."
            )
        if count > 1 and is_ready("The other splits", lambda: run_splits(count)):
            trials = run_splits(count)
        if is_ready("The budget to recommend", lambda: _rehearsal(source)):
            rehearsal = _rehearsal(source)
        return cls(view, source, trials, rehearsal)

    @property
    def dataset(self) -> Dataset:
        return self.source.dataset

    @property
    def key(self) -> Hashable:
        """Return a cache key for all that the screen shows, whichever budget is chosen."""
        settings = self.view.metric, self.view.tolerance, self.view.experiment.data
        parts = len(self.trials), self.rehearsal is None, self.budgets
        return self.source.key, self.dataset.title, settings, parts

    @cached_property
    def budgets(self) -> tuple[int, ...]:
        """Return the budgets that could be met on every split, in ascending order."""
        common = set.intersection(*(set(trial.compressed) for trial in self.trials))
        if not common:
            raise InputError("The splits' models are too small to share a budget: use one split.")
        return tuple(sorted(common))

    @property
    def budget(self) -> int:
        """Return the view's budget, or the nearest that can be met, or else the middle one."""
        asked, budgets = self.view.max_bytes, self.budgets
        return (
            min(budgets, key=lambda each: abs(each - asked))
            if asked
            else budgets[len(budgets) // 2]
        )

    @cached_property
    def metric(self) -> Metric:
        """Return the view's metric. One in the target's units gets decimals to suit its scale."""
        metric = metrics_for(self.dataset)[self.view.metric]
        if self.view.metric not in IN_TARGET_UNITS:
            return metric
        return replace(metric, decimals=max(0, 2 - int(np.floor(np.log10(self.full.score or 1)))))

    @cached_property
    def full(self) -> BudgetOutcome:
        """Return the outcome of the original."""
        originals = [trial.full for trial in self.trials]
        return self._outcome(originals, originals)

    def compressed(self, budget: int) -> BudgetOutcome:
        """Return the compressed model's outcome, against the original."""
        return self._outcome(self._compressed(budget), [trial.full for trial in self.trials])

    def retrained(self, budget: int, against_compressed: bool = False) -> BudgetOutcome | None:
        """Return the retrained model's outcome, or None if none is so small."""
        if any(budget not in trial.retrained for trial in self.trials):
            return None
        others = self._compressed(budget) if against_compressed else [t.full for t in self.trials]
        return self._outcome([trial.retrained[budget] for trial in self.trials], others)

    @cached_property
    def recommended(self) -> int | None:
        """Return the smallest budget whose loss should stay within the tolerance, or None."""
        if self.rehearsal is None or not self.rehearsal.compressed:
            return None
        seed = self.view.experiment.seed
        found = rehearsal_of(self.rehearsal, self.dataset, self.view.metric, seed)
        size = found.size_within(self.view.tolerance)
        return None if size is None else next((each for each in self.budgets if each >= size), None)

    @cached_property
    def majority(self) -> Majority | None:
        """Return the largest class and the error of always predicting it, unless a regression."""
        data, tests = self.dataset, [trial.test for trial in self.trials]
        return None if data.is_regression else Majority.of(data.classes, data.codes, tests)

    @property
    def tested(self) -> Ints:
        """Return the test rows of all the splits, one split after another."""
        return np.concatenate([trial.test for trial in self.trials])

    def changes(self, budget: int) -> Changes:
        """Compare the compressed model with the original, on the test rows of all the splits.

        The features in use are those of the first split's models.
        """
        data, first = self.dataset, self.trials[0]
        tested = self.tested
        sides = [trial.full for trial in self.trials], self._compressed(budget)
        values = np.stack([np.concatenate([each.values for each in side]) for side in sides])
        predicted = np.stack([np.concatenate([each.predicted for each in side]) for side in sides])
        columns, names = pd.factorize(np.array(first.features, object))
        full, small = (np.bincount(columns, side[0].feature_uses).astype(int) for side in sides)
        labels, use = (
            None if data.is_regression else data.classes,
            feature_use_table(full, small, list(names)),
        )
        return Changes(data, labels, tested, truth_of(data)[tested], values, predicted, use)

    def _compressed(self, budget: int) -> list[Candidate]:
        return [trial.compressed[budget] for trial in self.trials]

    def _outcome(self, models: Sequence[Candidate], others: Sequence[Candidate]) -> BudgetOutcome:
        ours, theirs = (list(map(self._score, side, self.trials)) for side in (models, others))
        changes = [own.influence - other.influence for own, other in zip(ours, theirs, strict=True)]
        value, other = (float(np.mean([each.value for each in side])) for side in (ours, theirs))
        sizes = np.mean([(each.n_bytes, each.n_trees, each.n_leaves) for each in models], axis=0)
        n_bytes, n_trees, n_leaves = sizes.tolist()
        is_same_model = models == others
        margin = self._margin_from(changes, is_same_model)
        return BudgetOutcome(n_bytes, n_trees, n_leaves, value, value - other, margin)

    def _score(self, model: Candidate, trial: Trial) -> Estimate:
        if model not in self._scores:
            self._scores[model] = score(self.view.metric, model, truth_of(self.dataset)[trial.test])
        return self._scores[model]

    @cached_property
    def _scores(self) -> dict[Candidate, Estimate]:
        return {}

    @cached_property
    def _margin_from(self) -> Callable[..., float | None]:
        counts_rows = metrics_for(self.dataset)[self.view.metric].percent
        return margin_function([t.test for t in self.trials], self.dataset.groups, counts_rows)


def _rehearsal(source: Trials) -> Trial | None:
    with suppress(InputError):  # with too few rows, there is only no mark
        return source.rehearsal()
    return None
