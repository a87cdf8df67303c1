"""Hold a study's finished trials in memory: a `Record` for each data set, within a `Study`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz.study.plan import FAIR, FULL, Plan

ABSENT = -1  # stands for a number that was not computed


@dataclass(frozen=True, eq=False)
class Record:
    """The test scores of every method, at every size, in some trials on one data set.

    Errors are kept as counts of wrong answers, which are exact and compress well. Wherever a
    method's name is asked for, the baselines FULL and FAIR are accepted too.
    """

    methods: tuple[str, ...]  # sorted
    trials: Ints  # (trials,) each trial's number
    n_test_rows: Ints  # (trials, splits)
    baseline_wrong: (
        Ints  # (trials, splits, 2) wrong answers of the full ensemble and the fair baseline
    )
    wrong: Ints  # (trials, splits, methods, members) wrong answers at each size
    kept: Ints  # shaped like `wrong`: how many members were actually kept
    seconds: Floats  # (trials, methods) time to select on one split, or ABSENT if not yet tried
    refusals: Mapping[str, str]  # the reason, for each method that could not run in some trial
    # For each metric but the error: two arrays of scores, shaped like `baseline_wrong` and `wrong`.
    other_metrics: Mapping[str, tuple[Floats, Floats]] = field(default_factory=dict)

    @classmethod
    def join(cls, records: Sequence[Self]) -> Self:
        """Concatenate the trials of several records, keeping the metrics that all of them have."""
        return cls._combine(records, np.concatenate)

    def trial(self, index: int) -> Self:
        """Return a record of the single trial at position `index`."""
        return self._combine([self], lambda arrays: arrays[0][index : index + 1])

    def updated(self, newer: Self) -> Self:
        """Return this record with its values replaced by any that `newer` has.

        Both must cover the same trials and methods.
        """
        return self._combine([newer, self], lambda two: np.where(two[0] == ABSENT, two[1], two[0]))

    @classmethod
    def _combine(cls, records: Sequence[Self], merge: Callable[[Sequence[Any]], Any]) -> Self:
        arrays = {
            name: merge([getattr(each, name) for each in records])
            for name in ("trials", "n_test_rows", "baseline_wrong", "wrong", "kept", "seconds")
        }
        others = {
            metric: tuple(
                map(merge, zip(*(each.other_metrics[metric] for each in records), strict=True))
            )
            for metric in records[0].other_metrics
            if all(metric in each.other_metrics for each in records)
        }
        refusals = {name: why for each in records[::-1] for name, why in each.refusals.items()}
        return cls(records[0].methods, refusals=refusals, other_metrics=others, **arrays)

    def with_methods(self, names: Sequence[str]) -> Self:
        """Return this record for the methods `names`. A new method's values are ABSENT."""
        methods = tuple(sorted(names))
        if methods == self.methods:
            return self
        indices = [self.methods.index(name) if name in self.methods else -1 for name in methods]

        def spread(array: Any, axis: int = 2) -> Any:
            blank = np.full_like(array.take([0], axis), ABSENT)
            return np.concatenate([array, blank], axis).take(indices, axis)

        others = {name: (whole, spread(each)) for name, (whole, each) in self.other_metrics.items()}
        wrong, kept, seconds = spread(self.wrong), spread(self.kept), spread(self.seconds, 1)
        return replace(
            self, methods=methods, wrong=wrong, kept=kept, seconds=seconds, other_metrics=others
        )

    @property
    def metrics(self) -> list[str]:
        """Return the ids of the stored metrics."""
        return ["error", *self.other_metrics]

    def pending_methods(self, metric: str) -> list[str]:
        """List the methods that must still run for every trial to have `metric`."""
        waiting = (self.seconds == ABSENT).any(axis=0) | (metric not in self.metrics)
        return [name for name, waits in zip(self.methods, waiting, strict=True) if waits]

    def has(self, name: str) -> bool:
        """Return whether a method ran in every trial.

        A method that ran in only some is left out, since its mean could be over easier splits.
        """
        return bool(len(self.sizes(name)))

    @property
    def selected_once(self) -> bool:
        """Return whether the methods ran at only one size."""
        return int((self.kept != ABSENT).any(axis=(0, 1, 2)).sum()) == 1

    def sizes(self, name: str) -> Ints:
        """Return the sizes at which a method ran in every trial."""
        counts = self._select(name, self.baseline_wrong, self.wrong)
        return np.flatnonzero((counts != ABSENT).all(axis=(0, 1))) + 1

    def curve(self, name: str, metric: str = "error") -> Floats:
        """Return a method's test scores, with shape (trials, splits, sizes)."""
        at = self.sizes(name) - 1
        if metric == "error":
            wrong: Ints = self._select(name, self.baseline_wrong, self.wrong)[:, :, at]
            return wrong / self.n_test_rows[:, :, None]
        return np.asarray(self._select(name, *self.other_metrics[metric])[:, :, at])

    def scores(self, name: str, size: int, metric: str = "error") -> Floats:
        """Return a method's test scores at `size`, with shape (trials, splits)."""
        return self.curve(name, metric)[:, :, int(self._curve_indices(name, np.array(size)))]

    def mean_scores(self, name: str, sizes: Ints, metric: str = "error") -> Floats:
        """Return a method's mean test score at each of `sizes`."""
        return np.asarray(
            self.curve(name, metric).mean(axis=(0, 1))[self._curve_indices(name, sizes)]
        )

    def mean_kept(self, name: str, size: int) -> float:
        """Return the mean number of members that a method keeps when it is asked for `size`."""
        if name in (FULL, FAIR):
            return float(self.kept.shape[-1])
        index = int(self.sizes(name)[self._curve_indices(name, np.array(size))]) - 1
        return float(self.kept[:, :, self.methods.index(name), index].mean())

    def mean_seconds(self, method: str) -> float:
        """Return the mean time that a method takes to select on one split."""
        return float(self.seconds[:, self.methods.index(method)].mean())

    def _curve_indices(self, name: str, sizes: Ints) -> Ints:
        """Locate `sizes` on a method's curve. A size that was not run uses the next one down."""
        return np.maximum(0, np.searchsorted(self.sizes(name), sizes, side="right") - 1)

    def _select(self, name: str, whole: Ints | Floats, curves: Ints | Floats) -> Any:
        if name in (FULL, FAIR):
            return whole[:, :, [(FULL, FAIR).index(name)]]
        return curves[:, :, self.methods.index(name)]


@dataclass(frozen=True, eq=False)
class Study:
    """A plan, with the trials of it that have finished."""

    plan: Plan
    records: Mapping[str, Record]  # by data set, once it has a finished trial
    versions: tuple[Mapping[str, str], ...]  # each set of package versions that has run trials
    failures: Mapping[str, str]  # the reason for each "data set, trial N" that failed last time

    @property
    def done(self) -> int:
        """Count the units in which every method has been tried."""
        records = (each for each in self.records.values() if self.plan.metric in each.metrics)
        return sum(int((each.seconds != ABSENT).all(axis=1).sum()) for each in records)

    @property
    def total(self) -> int:
        """Count the units that the plan asks for."""
        return sum(each.trials for each in self.plan.data)

    @property
    def metrics(self) -> list[str]:
        """Return the ids of the metrics that every finished trial has."""
        each = [record.metrics for record in self.records.values()] or [["error"]]
        return [name for name in each[0] if all(name in metrics for metrics in each)]

    @property
    def problems(self) -> list[str]:
        """Return a warning for each cause of failed or skipped work, and for mixed versions."""
        causes: dict[str, list[str]] = {}
        for unit, why in self.failures.items():
            causes.setdefault(why, []).append(unit)
        lines = [f"Failed on {_first_three(units, '; ')}: {why}" for why, units in causes.items()]
        refused: dict[str, list[str]] = {}
        for name, record in self.records.items():
            for why in record.refusals.values():
                refused.setdefault(why, []).append(name)
        lines += [
            f"Left out on {_first_three(names, ', ')}: {why}" for why, names in refused.items()
        ]
        if len(self.versions) > 1:
            lines.append("The trials were run with more than one set of package versions.")
        return lines


def _first_three(names: Sequence[str], comma: str) -> str:
    return comma.join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
